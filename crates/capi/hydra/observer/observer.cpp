#include <primrow/observer.h>

#include <pxr/imaging/hd/sceneIndexPrimView.h>

PXR_NAMESPACE_USING_DIRECTIVE

namespace primrow {

Observer::Observer(const HdSceneIndexBaseRefPtr &input) : _input(input), _mirror(input) {
    for (const SdfPath &path : HdSceneIndexPrimView(input)) {
        _mirror.Add(path);
    }
    _input->AddObserver(HdSceneIndexObserverPtr(this));
}

Observer::~Observer() { _input->RemoveObserver(HdSceneIndexObserverPtr(this)); }

void Observer::PrimsAdded(const HdSceneIndexBase &, const AddedPrimEntries &entries) {
    for (const AddedPrimEntry &entry : entries) {
        _mirror.Add(entry.primPath);
    }
}

void Observer::PrimsRemoved(const HdSceneIndexBase &, const RemovedPrimEntries &entries) {
    for (const RemovedPrimEntry &entry : entries) {
        _mirror.Remove(entry.primPath);
    }
}

void Observer::PrimsDirtied(const HdSceneIndexBase &, const DirtiedPrimEntries &entries) {
    for (const DirtiedPrimEntry &entry : entries) {
        _mirror.Dirty(entry.primPath, entry.dirtyLocators);
    }
}

void Observer::PrimsRenamed(const HdSceneIndexBase &sender, const RenamedPrimEntries &entries) {
    ConvertPrimsRenamedToRemovedAndAdded(sender, entries, this);
}

} // namespace primrow
