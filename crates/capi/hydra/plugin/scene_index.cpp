// The scene index that gives any Hydra renderer the points that primrow deformed.

#include "../observer/value.h"
#include "deformed_prim.h"

#include <pxr/imaging/hd/dataSourceTypeDefs.h>
#include <pxr/imaging/hd/filteringSceneIndex.h>
#include <pxr/imaging/hd/sceneIndexPlugin.h>
#include <pxr/imaging/hd/sceneIndexPluginRegistry.h>
#include <pxr/imaging/hd/sceneIndexPrimView.h>
#include <pxr/imaging/hd/tokens.h>

PXR_NAMESPACE_USING_DIRECTIVE

namespace primrow {
namespace {

using Notices = HdSceneIndexObserver;

/// Adds the targets of every relationship in a tree.
void FindInputs(const HdDataSourceBaseHandle &source, SdfPathSet *inputs) {
    if (const auto relationship = HdPathArrayDataSource::Cast(source)) {
        for (const SdfPath &target : relationship->GetTypedValue(0)) {
            inputs->insert(target.GetPrimPath());
        }
    } else if (const auto container = HdContainerDataSource::Cast(source)) {
        for (const TfToken &name : container->GetNames()) {
            FindInputs(container->Get(name), inputs);
        }
    }
}

/// Mirrors only the prims that have deformers, and those that the deformers read.
class DeformingSceneIndex final : public HdSingleInputFilteringSceneIndexBase {
public:
    explicit DeformingSceneIndex(const HdSceneIndexBaseRefPtr &input)
        : HdSingleInputFilteringSceneIndexBase(input),
          _evaluator(std::make_shared<Evaluator>(input)) {
        SetDisplayName("primrow's deformers");
        for (const SdfPath &path : HdSceneIndexPrimView(input)) {
            _Survey(path);
        }
    }

    HdSceneIndexPrim GetPrim(const SdfPath &path) const override {
        HdSceneIndexPrim prim = _GetInputSceneIndex()->GetPrim(path);
        if (prim.dataSource && _inputs.count(path)) {
            prim.dataSource = DeformedPrim(prim.dataSource, _evaluator, path);
        }
        return prim;
    }

    SdfPathVector GetChildPrimPaths(const SdfPath &path) const override {
        return _GetInputSceneIndex()->GetChildPrimPaths(path);
    }

private:
    void _PrimsAdded(const HdSceneIndexBase &, const Notices::AddedPrimEntries &entries) override {
        SdfPathVector changed;
        for (const auto &[path, type] : entries) {
            if (HdPrimTypeIsGprim(type) || _inputs.count(path)) {
                _Survey(path);
            }
            if (_inputs.count(path) || _readers.count(path) || _evaluator->mirror.Contains(path)) {
                _evaluator->mirror.Add(path);
                changed.push_back(path);
            }
        }
        const Notices::DirtiedPrimEntries effects = _Effects(std::move(changed));
        _SendPrimsAdded(entries);
        _SendPrimsDirtied(effects);
    }

    void _PrimsRemoved(const HdSceneIndexBase &,
                       const Notices::RemovedPrimEntries &entries) override {
        SdfPathVector changed;
        for (const auto &[root] : entries) {
            _evaluator->mirror.Remove(root);
            for (const SdfPath &path : _Beneath(_inputs, root)) {
                _Forget(path);
            }
            const SdfPathVector read = _Beneath(_readers, root);
            changed.insert(changed.end(), read.begin(), read.end());
        }
        const Notices::DirtiedPrimEntries effects = _Effects(std::move(changed));
        _SendPrimsRemoved(entries);
        _SendPrimsDirtied(effects);
    }

    void _PrimsDirtied(const HdSceneIndexBase &,
                       const Notices::DirtiedPrimEntries &entries) override {
        static const HdDataSourceLocatorSet deformers = {At("hairProc"), At("primrow")};
        Notices::DirtiedPrimEntries all = entries;
        SdfPathVector changed;
        for (const auto &[path, locators] : entries) {
            if (locators.Intersects(deformers)) {
                // What was deformed so far may not be from now on.
                if (_inputs.count(path)) {
                    all.emplace_back(path, _Outputs(path));
                }
                _Survey(path);
            }
            if (const SdfPath prim = _evaluator->mirror.Dirty(path, locators); !prim.IsEmpty()) {
                changed.push_back(prim);
            }
        }
        const Notices::DirtiedPrimEntries effects = _Effects(std::move(changed));
        all.insert(all.end(), effects.begin(), effects.end());
        _SendPrimsDirtied(all);
    }

    /// Notes whether a prim has deformers, and mirrors it with all that they read.
    void _Survey(const SdfPath &path) {
        _Forget(path);
        const HdSceneIndexPrim prim = _GetInputSceneIndex()->GetPrim(path);
        if (!HdPrimTypeIsGprim(prim.primType)) {
            return;
        }
        for (const char *name : {"hairProc", "primrow"}) {
            if (const HdDataSourceBaseHandle source = SourceAt(prim.dataSource, name)) {
                FindInputs(source, &_inputs[path]);
            }
        }
        if (!_inputs.count(path)) {
            return;
        }

        if (SourceAt(prim.dataSource, "hairProc/fill")) {
            _filled.insert(path);
        }
        _Mirror(SdfPath::AbsoluteRootPath());
        _Mirror(path);
        for (const SdfPath &input : _inputs[path]) {
            _readers[input].insert(path);
            _Mirror(input);
        }
    }

    void _Mirror(const SdfPath &path) {
        if (!_evaluator->mirror.Contains(path)) {
            _evaluator->mirror.Add(path);
        }
    }

    void _Forget(const SdfPath &path) {
        if (auto entry = _inputs.extract(path)) {
            for (const SdfPath &input : entry.mapped()) {
                _readers[input].erase(path);
            }
            _filled.erase(path);
        }
    }

    /// Forgets the results if anything changed, and dirties the deformed prims that it reaches.
    Notices::DirtiedPrimEntries _Effects(SdfPathVector pending) {
        if (!pending.empty()) {
            _evaluator->Invalidate();
        }
        Notices::DirtiedPrimEntries effects;
        for (SdfPathSet seen; !pending.empty();) {
            const SdfPath path = pending.back();
            pending.pop_back();
            if (!seen.insert(path).second) {
                continue;
            }
            if (_inputs.count(path)) {
                effects.emplace_back(path, _Outputs(path));
            }
            if (const auto readers = _readers.find(path); readers != _readers.end()) {
                pending.insert(pending.end(), readers->second.begin(), readers->second.end());
            }
        }
        return effects;
    }

    HdDataSourceLocatorSet _Outputs(const SdfPath &path) const {
        HdDataSourceLocatorSet locators = {At("primvars"), At("extent")};
        if (_filled.count(path)) {
            locators.insert(At("basisCurves/topology"));
        }
        return locators;
    }

    static SdfPathVector _Beneath(const std::map<SdfPath, SdfPathSet> &map, const SdfPath &root) {
        SdfPathVector paths;
        for (auto at = map.lower_bound(root); at != map.end() && at->first.HasPrefix(root); ++at) {
            paths.push_back(at->first);
        }
        return paths;
    }

    std::shared_ptr<Evaluator> _evaluator;
    /// What each prim with deformers reads, and the other way round.
    std::map<SdfPath, SdfPathSet> _inputs, _readers;
    /// The guides whose strands replace them, and so change the topology.
    SdfPathSet _filled;
};

} // namespace

class SceneIndexPlugin final : public HdSceneIndexPlugin {
protected:
    using HdSceneIndexPlugin::_AppendSceneIndex;

    HdSceneIndexBaseRefPtr _AppendSceneIndex(const HdSceneIndexBaseRefPtr &input,
                                             const HdContainerDataSourceHandle &) override {
        return TfCreateRefPtr(new DeformingSceneIndex(input));
    }
};

} // namespace primrow

PXR_NAMESPACE_OPEN_SCOPE

TF_REGISTRY_FUNCTION(TfType) { HdSceneIndexPluginRegistry::Define<primrow::SceneIndexPlugin>(); }

// For every renderer, and ahead of their own filters, which may change curves and shapes.
TF_REGISTRY_FUNCTION(HdSceneIndexPlugin) {
    HdSceneIndexPluginRegistry::GetInstance().RegisterSceneIndexForRenderer(
        "", TfToken("primrow::SceneIndexPlugin"), nullptr, 0,
        HdSceneIndexPluginRegistry::InsertionOrderAtStart);
}

PXR_NAMESPACE_CLOSE_SCOPE
