// Runs primrow's deformers when a renderer first asks for their results.
#pragma once

#include <primrow/mirror.h>

#include <pxr/base/gf/vec3f.h>
#include <pxr/base/vt/array.h>
#include <pxr/base/vt/types.h>

#include <mutex>
#include <unordered_map>

namespace primrow {

/// A prim after its deformers.
struct Deformed {
    PXR_NS::VtVec3fArray points;
    /// Empty, unless other curves replace the authored ones.
    PXR_NS::VtIntArray curveVertexCounts;
    /// Those that deformers made or changed.
    std::map<PXR_NS::TfToken, PXR_NS::HdDataSourceBaseHandle> primvars;
};

/// Opens no device until something is deformed. Any thread may call `Find`, between edits.
class Evaluator {
public:
    explicit Evaluator(const PXR_NS::HdSceneIndexBaseRefPtr &input) : mirror(input) {}

    /// A prim at a shutter offset. It is absent if nothing deforms it, or if the device failed.
    std::optional<Deformed> Find(const PXR_NS::SdfPath &path, float offset);

    /// Forgets the results, after a change to the mirror.
    void Invalidate() { _results.clear(); }

    Mirror mirror;

private:
    using Results = std::unordered_map<std::string, Deformed>;

    Results _Evaluate(float offset);
    void _ReportWarnings();

    std::mutex _mutex;
    std::map<float, Results> _results;
    Owned<PrimrowRuntime> _runtime;
    std::set<std::string> _warnings;
    std::string _failure;
};

} // namespace primrow
