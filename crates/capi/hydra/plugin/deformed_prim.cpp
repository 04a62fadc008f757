#include "deformed_prim.h"

#include "../observer/value.h"

#include <pxr/imaging/hd/containerDataSourceEditor.h>
#include <pxr/imaging/hd/primvarSchema.h>
#include <pxr/imaging/hd/retainedDataSource.h>
#include <pxr/imaging/hd/tokens.h>

PXR_NAMESPACE_USING_DIRECTIVE

namespace primrow {
namespace {

/// The deformed points at any shutter offset, for motion blur.
class Points final : public HdVec3fArrayDataSource {
public:
    HD_DECLARE_DATASOURCE(Points);

    VtValue GetValue(Time offset) override { return VtValue(GetTypedValue(offset)); }

    VtVec3fArray GetTypedValue(Time offset) override {
        const std::optional<Deformed> deformed = _evaluator->Find(_path, offset);
        return deformed ? deformed->points : _known;
    }

    bool GetContributingSampleTimesForInterval(Time start, Time end,
                                               std::vector<Time> *times) override {
        *times = {start, end};
        return start < end;
    }

private:
    Points(std::shared_ptr<Evaluator> evaluator, SdfPath path, VtVec3fArray known)
        : _evaluator(std::move(evaluator)), _path(std::move(path)), _known(std::move(known)) {}

    std::shared_ptr<Evaluator> _evaluator;
    SdfPath _path;
    /// What stands in if the device fails later on.
    VtVec3fArray _known;
};

class Prim final : public HdContainerDataSource {
public:
    HD_DECLARE_DATASOURCE(Prim);

    TfTokenVector GetNames() override { return _input->GetNames(); }

    HdDataSourceBaseHandle Get(const TfToken &name) override {
        // The authored bounds no longer hold, and nothing may be applied a second time.
        const bool isVoid = name == "extent" || name == "extComputationPrimvars" ||
                            name == "hairProc" || name == "primrow";
        const bool isGeometry = isVoid || name == "primvars" || name == "basisCurves";
        const auto deformed = isGeometry ? _evaluator->Find(_path, 0) : std::nullopt;
        if (!deformed) {
            return _input->Get(name);
        }
        if (isVoid) {
            return nullptr;
        }
        const auto authored = HdContainerDataSource::Cast(_input->Get(name));
        return name == "primvars" ? _Primvars(authored, *deformed) : _Curves(authored, *deformed);
    }

private:
    Prim(HdContainerDataSourceHandle input, std::shared_ptr<Evaluator> evaluator, SdfPath path)
        : _input(std::move(input)), _evaluator(std::move(evaluator)), _path(std::move(path)) {}

    HdContainerDataSourceHandle _Primvars(const HdContainerDataSourceHandle &authored,
                                          const Deformed &deformed) const {
        std::map<TfToken, HdDataSourceBaseHandle> primvars = deformed.primvars;
        const auto &tokens = *HdPrimvarSchemaTokens;
        primvars[HdTokens->points] =
            HdPrimvarSchema::Builder()
                .SetPrimvarValue(Points::New(_evaluator, _path, deformed.points))
                .SetInterpolation(HdPrimvarSchema::BuildInterpolationDataSource(tokens.vertex))
                .SetRole(HdPrimvarSchema::BuildRoleDataSource(tokens.point))
                .Build();

        for (const TfToken &name : authored ? authored->GetNames() : TfTokenVector()) {
            const auto primvar = HdContainerDataSource::Cast(authored->Get(name));
            const bool fits = deformed.curveVertexCounts.empty() ||
                              ValueAt(primvar, "interpolation") == tokens.constant;
            const bool followsPoints = name == HdTokens->normals || name == HdTokens->velocities ||
                                       name == HdTokens->accelerations;
            if (fits && !followsPoints) {
                primvars.emplace(name, primvar);
            }
        }

        TfTokenVector names;
        std::vector<HdDataSourceBaseHandle> sources;
        for (const auto &[name, source] : primvars) {
            names.push_back(name);
            sources.push_back(source);
        }
        return HdRetainedContainerDataSource::New(names.size(), names.data(), sources.data());
    }

    static HdContainerDataSourceHandle _Curves(const HdContainerDataSourceHandle &authored,
                                               const Deformed &deformed) {
        if (!authored || deformed.curveVertexCounts.empty()) {
            return authored;
        }
        const auto counts =
            HdRetainedTypedSampledDataSource<VtIntArray>::New(deformed.curveVertexCounts);
        return HdContainerDataSourceEditor(authored)
            .Set(At("topology/curveVertexCounts"), counts)
            .Finish();
    }

    HdContainerDataSourceHandle _input;
    std::shared_ptr<Evaluator> _evaluator;
    SdfPath _path;
};

} // namespace

HdContainerDataSourceHandle DeformedPrim(const HdContainerDataSourceHandle &input,
                                         const std::shared_ptr<Evaluator> &evaluator,
                                         const SdfPath &path) {
    return Prim::New(input, evaluator, path);
}

} // namespace primrow
