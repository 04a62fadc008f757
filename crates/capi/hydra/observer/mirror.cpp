#include <primrow/mirror.h>

#include "translate.h"
#include "value.h"

#include <pxr/base/tf/hash.h>
#include <pxr/imaging/hdsi/extComputationPrimvarPruningSceneIndex.h>

#include <cmath>

PXR_NAMESPACE_USING_DIRECTIVE

namespace primrow {
namespace {

/// A data source, with the scene index that it may refer to.
struct Animation {
    HdSceneIndexBaseRefPtr scene;
    HdSampledDataSourceHandle source;
};

void Sample(void *user, double offset, PrimrowSample *sample) noexcept {
    const VtValue value = static_cast<Animation *>(user)->source->GetValue(offset);
    WithValue(value, [&](const PrimrowValue &found) { primrow_sample_set(sample, &found); });
}

void Release(void *user) noexcept { delete static_cast<Animation *>(user); }

bool IsAnimated(const HdSampledDataSourceHandle &source) {
    std::vector<HdSampledDataSource::Time> times;
    return source->GetContributingSampleTimesForInterval(-1, 1, &times);
}

void Set(PrimrowBatch *batch, const std::string &path, const std::string &at,
         const VtValue &value) {
    WithValue(value, [&](const PrimrowValue &found) {
        Check(primrow_batch_set(batch, path.c_str(), at.c_str(), &found));
    });
}

} // namespace

// Skinning reaches Hydra as a computation, which this turns back into points.
Mirror::Mirror(const HdSceneIndexBaseRefPtr &input)
    : _input(HdSiExtComputationPrimvarPruningSceneIndex::New(input)),
      _scene(Make<PrimrowScene>(primrow_scene_new)) {}

void Mirror::Add(const SdfPath &path) {
    _prims.insert(path);
    _changes[path] = {true, HdDataSourceLocatorSet::UniversalSet()};
    _DirtySubsets(path.GetParentPath());
}

void Mirror::Remove(const SdfPath &path) {
    const auto [first, last] = SdfPathFindPrefixedRange(_prims.begin(), _prims.end(), path);
    if (first != last) {
        std::for_each(first, last, [&](const SdfPath &gone) { _changes.erase(gone); });
        _prims.erase(first, last);
        _removed.push_back(path);
        _DirtySubsets(path.GetParentPath());
    }
}

SdfPath Mirror::Dirty(const SdfPath &path, const HdDataSourceLocatorSet &locators) {
    static const HdDataSourceLocator computation = At("extComputation");
    if (!locators.Contains(HdDataSourceLocator::EmptyLocator()) &&
        locators.Intersects(computation)) {
        return Dirty(path.GetParentPath(), {At("extComputationPrimvars")});
    }
    // UsdImaging dirties a subset's `indices` and `type` without the container that they lie in.
    static const HdDataSourceLocatorSet subset = {At("geomSubset"), At("indices"), At("type"),
                                                  At("materialBindings")};
    if (Contains(path) && locators.Intersects(subset)) {
        _DirtySubsets(path.GetParentPath());
    }
    if (!Contains(path) || !IsTranslated(locators)) {
        return {};
    }
    _changes[path].locators.insert(locators);
    return path;
}

// A notice doesn't say whether a prim is a subset, and the scene may not be read until the flush.
void Mirror::_DirtySubsets(const SdfPath &parent) {
    static const HdDataSourceLocator subsets = At("geomSubset");
    if (Contains(parent)) {
        _changes[parent].locators.insert(subsets);
    }
}

void Mirror::Flush() {
    if (_changes.empty() && _removed.empty()) {
        return;
    }
    const Owned<PrimrowBatch> batch = Make<PrimrowBatch>(primrow_batch_new);
    for (const SdfPath &path : _removed) {
        Check(primrow_batch_remove(batch.get(), PathText(path).c_str()));
    }

    const std::optional<double> before = _time;
    const HdDataSourceLocator globals = At("sceneGlobals");
    for (const auto &[path, change] : _changes) {
        if (change.locators.Intersects(globals)) {
            _ReadGlobals(path, batch.get());
        }
    }
    _edits += _time == before;

    for (const auto &[path, change] : _changes) {
        if (path.IsAbsoluteRootPath()) {
            continue;
        }
        const Translation prim = Translate(*_input, path, change.locators);
        if (change.isAdded) {
            Check(primrow_batch_add(batch.get(), PathText(path).c_str(), prim.kind));
        }
        for (const Field &field : prim.fields) {
            if (field.source || !change.isAdded) {
                _Send(path, field, batch.get());
            }
        }
    }
    Check(primrow_scene_apply(_scene.get(), batch.get()));
    _changes.clear();
    _removed.clear();
}

// Hydra has these on the root. The plugin's adapter repeats them on each prim that is deformed.
void Mirror::_ReadGlobals(const SdfPath &path, PrimrowBatch *batch) {
    const HdContainerDataSourceHandle globals =
        ContainerAt(_input->GetPrim(path).dataSource, "sceneGlobals");
    for (const std::string name :
         {"currentFrame", "startTimeCode", "endTimeCode", "timeCodesPerSecond", "framesPerSecond",
          "metersPerUnit", "upAxis"}) {
        const VtValue value = ValueAt(globals, name);
        const double number = value.GetWithDefault<double>();
        if (value.IsEmpty() || !std::isfinite(number)) {
            continue;
        }
        if (name == "currentFrame") {
            _time = number;
        } else if (name == "startTimeCode") {
            _startTime = number;
        }
        Set(batch, "/", "globals/" + (name == "currentFrame" ? "time" : name), value);
    }
}

void Mirror::_Send(const SdfPath &path, const Field &field, PrimrowBatch *batch) const {
    const std::string text = PathText(path);
    if (!field.source) {
        Check(primrow_batch_set(batch, text.c_str(), field.locator.c_str(), nullptr));
    } else if (!IsAnimated(field.source)) {
        Set(batch, text, field.locator, field.source->GetValue(0));
    } else {
        // Hydra dirties an edit and a change of time alike, and both may come in one batch. The
        // value at the start, which hair takes for its rest, tells whether what is bound holds.
        const VtValue start = field.source->GetValue(_startTime - _time.value_or(_startTime));
        const size_t startHash = start.CanHash() ? start.GetHash() : 0;
        const uint64_t identity = TfHash::Combine(_edits, path, field.locator, startHash);
        const PrimrowSampler sampler{Sample, Release, new Animation{_input, field.source},
                                     identity};
        Check(primrow_batch_set_sampler(batch, text.c_str(), field.locator.c_str(), sampler));
    }
}

} // namespace primrow
