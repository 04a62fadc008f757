// A copy in primrow of chosen prims of a Hydra scene.
#pragma once

#include <primrow/handles.h>

#include <pxr/imaging/hd/sceneIndex.h>

#include <map>
#include <optional>

namespace primrow {

struct Field;

/// Gathers changes without reading the scene, and sends them to primrow as one batch.
///
/// The input is flattened, as UsdImaging's and any renderer's is. Animated values are read during
/// primrow's frames, from any thread: flush before each frame, and don't edit during one.
class Mirror {
public:
    explicit Mirror(const PXR_NS::HdSceneIndexBaseRefPtr &input);

    /// Adds or resyncs a prim.
    void Add(const PXR_NS::SdfPath &path);

    /// Removes a prim and all beneath it.
    void Remove(const PXR_NS::SdfPath &path);

    /// Returns the prim that this changes in primrow, or an empty path if there is none.
    PXR_NS::SdfPath Dirty(const PXR_NS::SdfPath &path,
                          const PXR_NS::HdDataSourceLocatorSet &locators);

    bool Contains(const PXR_NS::SdfPath &path) const { return _prims.count(path) != 0; }

    /// Pulls what changed, and applies it to the scene. Throws `primrow::Error`.
    void Flush();

    /// The scene, for `primrow_runtime_new`.
    const PrimrowScene *Scene() const { return _scene.get(); }

private:
    struct Change {
        bool isAdded = false;
        PXR_NS::HdDataSourceLocatorSet locators;
    };

    void _DirtySubsets(const PXR_NS::SdfPath &parent);
    void _ReadGlobals(const PXR_NS::SdfPath &path, PrimrowBatch *batch);
    void _Send(const PXR_NS::SdfPath &path, const Field &field, PrimrowBatch *batch) const;

    PXR_NS::HdSceneIndexBaseRefPtr _input;
    Owned<PrimrowScene> _scene;
    PXR_NS::SdfPathSet _prims;
    PXR_NS::SdfPathVector _removed;
    std::map<PXR_NS::SdfPath, Change> _changes;

    std::optional<double> _time;
    double _startTime = 0;
    /// Counts the batches that were no change of time, and so may have edited an animation.
    uint64_t _edits = 0;
};

} // namespace primrow
