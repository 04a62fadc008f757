#include "draws.h"

#include <pxr/base/gf/matrix4d.h>
#include <pxr/base/tf/stringUtils.h>

#include <algorithm>

PXR_NAMESPACE_USING_DIRECTIVE

namespace {

/// The scenes are some units across. Instances' orientations are halves, good
/// to three figures.
bool IsClose(const GfVec3d &a, const GfVec3d &b) { return GfIsClose(a, b, 1e-3); }

bool IsAlike(const Draw &a, const Draw &b) {
    return a.triangles == b.triangles && a.curves == b.curves && IsClose(a.color, b.color) &&
           std::equal(a.points.begin(), a.points.end(), b.points.begin(), b.points.end(), IsClose);
}

std::string Describe(const Draw &draw) {
    return draw.path + ", ending at " + TfStringify(draw.points.back()) + " in " +
           TfStringify(draw.color);
}

} // namespace

Draws ReadDraws(PrimrowRuntime *runtime) {
    primrow::Check(primrow_runtime_step(runtime));
    const PrimrowWarning *warnings;
    size_t count;
    primrow::Check(primrow_runtime_warnings(runtime, &warnings, &count));
    if (count > 0) {
        throw std::runtime_error(std::string(warnings->path) + ": " + warnings->message);
    }

    const PrimrowDraw *first;
    primrow::Check(primrow_runtime_read_draws(runtime, &first, &count));
    Draws draws;
    for (const PrimrowDraw *read = first; read < first + count; read++) {
        Draw &draw = draws.emplace_back();
        draw.path = read->path;
        draw.triangles.assign(read->triangles, read->triangles + 3 * read->triangle_count);
        draw.curves.assign(read->curves, read->curves + read->curve_count);
        draw.color.Set(read->color[0], read->color[1], read->color[2]);

        GfMatrix4d matrix;
        std::copy_n(read->matrix, 16, matrix.data());
        for (const float *p = read->points; p < read->points + 3 * read->point_count; p += 3) {
            draw.points.push_back(matrix.Transform(GfVec3d(p[0], p[1], p[2])));
        }
    }
    return draws;
}

std::string Differences(const Draws &actual, Draws expected) {
    std::string text;
    for (const Draw &draw : actual) {
        const auto isTwin = [&](const Draw &other) { return IsAlike(draw, other); };
        const auto twin = std::find_if(expected.begin(), expected.end(), isTwin);
        if (twin == expected.end()) {
            text += "\n  unexpected: " + Describe(draw);
        } else {
            expected.erase(twin);
        }
    }
    for (const Draw &draw : expected) {
        text += "\n  missing: " + Describe(draw);
    }
    return text;
}
