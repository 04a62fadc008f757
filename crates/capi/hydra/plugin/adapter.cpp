// Brings primrow's API schemas from USD into Hydra, which drops what no adapter claims.

#include <pxr/imaging/hd/containerDataSourceEditor.h>
#include <pxr/imaging/hd/retainedDataSource.h>
#include <pxr/usd/usdGeom/gprim.h>
#include <pxr/usd/usdGeom/metrics.h>
#include <pxr/usdImaging/usdImaging/apiSchemaAdapter.h>
#include <pxr/usdImaging/usdImaging/dataSourceAttribute.h>
#include <pxr/usdImaging/usdImaging/dataSourceRelationship.h>

PXR_NAMESPACE_USING_DIRECTIVE

namespace primrow {
namespace {

using StageGlobals = UsdImagingDataSourceStageGlobals;

TF_DEFINE_PRIVATE_TOKENS(tokens, (hairProc)(primrow)(sceneGlobals)(currentFrame));

bool IsOurs(const TfToken &name) { return name == tokens->hairProc || name == tokens->primrow; }

/// `hairProc:sim:wind` lies at `hairProc/sim/wind`.
HdDataSourceLocator LocatorOf(const TfToken &property) {
    const TfTokenVector names = SdfPath::TokenizeIdentifierAsTokens(property);
    return HdDataSourceLocator(names.size(), names.data());
}

/// The stage's time, also for those who keep the data source.
class Clock final : public HdDoubleDataSource {
public:
    HD_DECLARE_DATASOURCE(Clock);

    VtValue GetValue(Time offset) override { return VtValue(GetTypedValue(offset)); }
    double GetTypedValue(Time offset) override {
        return _globals.GetTime().IsNumeric() ? _globals.GetTime().GetValue() + offset : _start;
    }
    bool GetContributingSampleTimesForInterval(Time, Time, std::vector<Time> *) override {
        return false;
    }

private:
    Clock(const StageGlobals &globals, double start) : _globals(globals), _start(start) {}

    const StageGlobals &_globals;
    double _start;
};

/// Reads the prim on each request, since filters keep a prim's container across edits.
class Properties final : public HdContainerDataSource {
public:
    HD_DECLARE_DATASOURCE(Properties);

    TfTokenVector GetNames() override {
        return _HasAny() ? TfTokenVector{tokens->hairProc, tokens->primrow, tokens->sceneGlobals}
                         : TfTokenVector();
    }

    HdDataSourceBaseHandle Get(const TfToken &name) override {
        if (name == tokens->sceneGlobals && _HasAny()) {
            return _Globals();
        }
        return IsOurs(name) ? _Namespace(name) : nullptr;
    }

private:
    Properties(const UsdPrim &prim, const StageGlobals &globals) : _prim(prim), _globals(globals) {}

    std::vector<UsdProperty> _Authored(const TfToken &name) const {
        return _prim ? _prim.GetAuthoredPropertiesInNamespace(name) : std::vector<UsdProperty>();
    }

    bool _HasAny() const {
        return !_Authored(tokens->hairProc).empty() || !_Authored(tokens->primrow).empty();
    }

    HdDataSourceBaseHandle _Namespace(const TfToken &name) const {
        HdContainerDataSourceEditor editor;
        for (const UsdProperty &property : _Authored(name)) {
            // Hydra's renderers subdivide by themselves, and its subsets count the cage's faces.
            if (property.GetName() == "primrow:refineLevel") {
                continue;
            }
            const HdDataSourceLocator at = LocatorOf(property.GetName());
            if (const auto relationship = property.As<UsdRelationship>()) {
                editor.Set(at, UsdImagingDataSourceRelationship::New(relationship, _globals));
            } else if (const auto value = property.As<UsdAttribute>(); value.HasAuthoredValue()) {
                editor.Set(at,
                           UsdImagingDataSourceAttributeNew(value, _globals, _prim.GetPath(), at));
            }
        }
        return HdContainerDataSource::Get(editor.Finish(), HdDataSourceLocator(name));
    }

    /// Hydra's root knows the time only if the application tells it, and never the stage's units.
    HdDataSourceBaseHandle _Globals() const {
        const UsdStageWeakPtr stage = _prim.GetStage();
        const HdDataSourceLocator time(tokens->sceneGlobals, tokens->currentFrame);
        _globals.FlagAsTimeVarying(_prim.GetPath(), time);

        using Number = HdRetainedTypedSampledDataSource<double>;
        return HdRetainedContainerDataSource::New(
            tokens->currentFrame, Clock::New(_globals, stage->GetStartTimeCode()),
            TfToken("startTimeCode"), Number::New(stage->GetStartTimeCode()),
            TfToken("timeCodesPerSecond"), Number::New(stage->GetTimeCodesPerSecond()),
            TfToken("framesPerSecond"), Number::New(stage->GetFramesPerSecond()),
            TfToken("metersPerUnit"), Number::New(UsdGeomGetStageMetersPerUnit(stage)),
            TfToken("upAxis"),
            HdRetainedTypedSampledDataSource<TfToken>::New(UsdGeomGetStageUpAxis(stage)));
    }

    UsdPrim _prim;
    const StageGlobals &_globals;
};

} // namespace

/// Serves every schema at once. Like primrow's reader, it doesn't ask whether one is applied.
class SchemaAdapter final : public UsdImagingAPISchemaAdapter {
public:
    HdContainerDataSourceHandle GetImagingSubprimData(const UsdPrim &prim, const TfToken &subprim,
                                                      const TfToken &,
                                                      const StageGlobals &globals) override {
        const bool isGprim = subprim.IsEmpty() && prim.IsA<UsdGeomGprim>();
        return isGprim ? Properties::New(prim, globals) : nullptr;
    }

    HdDataSourceLocatorSet InvalidateImagingSubprim(const UsdPrim &, const TfToken &subprim,
                                                    const TfToken &,
                                                    const TfTokenVector &properties,
                                                    UsdImagingPropertyInvalidationType) override {
        HdDataSourceLocatorSet locators;
        for (const TfToken &property : properties) {
            const HdDataSourceLocator at = LocatorOf(property);
            if (subprim.IsEmpty() && at.GetElementCount() > 1 && IsOurs(at.GetFirstElement())) {
                locators.insert({at, HdDataSourceLocator(tokens->sceneGlobals)});
            }
        }
        return locators;
    }
};

} // namespace primrow

PXR_NAMESPACE_OPEN_SCOPE

TF_REGISTRY_FUNCTION(TfType) {
    using primrow::SchemaAdapter;
    TfType::Define<SchemaAdapter, TfType::Bases<UsdImagingAPISchemaAdapter>>()
        .SetFactory<UsdImagingAPISchemaAdapterFactory<SchemaAdapter>>();
}

PXR_NAMESPACE_CLOSE_SCOPE
