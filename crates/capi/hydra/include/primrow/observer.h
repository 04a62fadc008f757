// Feeds a Hydra scene index to primrow.
#pragma once

#include <primrow/mirror.h>

#include <pxr/imaging/hd/sceneIndexObserver.h>

namespace primrow {

/// Keeps a `Mirror` of every prim of a scene index, and of every later change.
class Observer final : public PXR_NS::HdSceneIndexObserver {
public:
    explicit Observer(const PXR_NS::HdSceneIndexBaseRefPtr &input);
    Observer(const Observer &) = delete;
    Observer &operator=(const Observer &) = delete;
    ~Observer() override;

    /// Sends the changes since the last call as one batch. Call it before each frame.
    void Flush() { _mirror.Flush(); }

    /// The scene, for `primrow_runtime_new`.
    const PrimrowScene *Scene() const { return _mirror.Scene(); }

    void PrimsAdded(const PXR_NS::HdSceneIndexBase &, const AddedPrimEntries &) override;
    void PrimsRemoved(const PXR_NS::HdSceneIndexBase &, const RemovedPrimEntries &) override;
    void PrimsDirtied(const PXR_NS::HdSceneIndexBase &, const DirtiedPrimEntries &) override;
    void PrimsRenamed(const PXR_NS::HdSceneIndexBase &, const RenamedPrimEntries &) override;

private:
    PXR_NS::HdSceneIndexBaseRefPtr _input;
    Mirror _mirror;
};

} // namespace primrow
