// What a runtime draws, in a form that doesn't depend on the prims' paths or
// order.
#pragma once

#include <primrow/handles.h>

#include <pxr/base/gf/vec3d.h>

#include <string>
#include <vector>

struct Draw {
    std::string path;
    /// In the world.
    std::vector<PXR_NS::GfVec3d> points;
    std::vector<uint32_t> triangles, curves;
    PXR_NS::GfVec3d color;
};

using Draws = std::vector<Draw>;

/// Runs a frame, and reads it back. A warning is a failure.
Draws ReadDraws(PrimrowRuntime *runtime);

/// Names the draws that either side has and the other lacks. Empty if there are
/// none.
std::string Differences(const Draws &actual, Draws expected);
