#include "translate.h"

#include "value.h"

#include <pxr/base/gf/matrix4d.h>
#include <pxr/imaging/hd/primvarSchema.h>
#include <pxr/imaging/hd/retainedDataSource.h>

#include <algorithm>

PXR_NAMESPACE_USING_DIRECTIVE

namespace primrow {
namespace {

/// A type of prim. Hydra keeps its data in a container that is named like the type.
struct Kind {
    const char *hydra, *primrow, *container;
    /// What translates its data, unless it is a gprim or an instancer.
    void (*translate)(const HdContainerDataSourceHandle &, std::vector<Field> *) = nullptr;
};

constexpr Kind kinds[] = {
    {"mesh", "Mesh", "mesh"},
    {"basisCurves", "BasisCurves", "basisCurves"},
    {"points", "Points", nullptr},
    {"instancer", "PointInstancer", nullptr},
    {"cube", "Cube", "shape"},
    {"sphere", "Sphere", "shape"},
    {"cylinder", "Cylinder", "shape"},
    {"cone", "Cone", "shape"},
    {"capsule", "Capsule", "shape"},
    {"plane", "Plane", "shape"},
    {"nurbsCurves", "NurbsCurves", "nurbs"},
    {"nurbsPatch", "NurbsPatch", "nurbs"},
    {"material", "Material", nullptr, TranslateMaterial},
    {"camera", "Camera", nullptr, TranslateCamera},
    {"distantLight", "DistantLight", nullptr, TranslateLight},
    {"sphereLight", "SphereLight", nullptr, TranslateLight},
    {"rectLight", "RectLight", nullptr, TranslateLight},
    {"diskLight", "DiskLight", nullptr, TranslateLight},
    {"cylinderLight", "CylinderLight", nullptr, TranslateLight},
    {"domeLight", "DomeLight", nullptr, TranslateLight},
};

const Kind *KindOf(const TfToken &type) {
    const auto isIt = [&](const Kind &kind) { return type == kind.hydra; };
    const Kind *kind = std::find_if(std::begin(kinds), std::end(kinds), isIt);
    return kind == std::end(kinds) ? nullptr : kind;
}

template <class T> HdSampledDataSourceHandle Constant(const T &value) {
    return HdRetainedSampledDataSource::New(VtValue(value));
}

/// One prim's translation, part by part.
struct Translator {
    const HdSceneIndexBase &scene;
    const SdfPath &path;
    const HdContainerDataSourceHandle &data;
    std::vector<Field> &fields;

    /// Clears a locator, and then fills it with a leaf or a tree.
    void Replace(const std::string &to, const HdDataSourceBaseHandle &source) {
        fields.push_back({to, nullptr});
        Copy(to, source);
    }

    void Copy(const std::string &to, const HdDataSourceBaseHandle &source) {
        if (const auto leaf = HdSampledDataSource::Cast(source)) {
            fields.push_back({to, leaf});
        } else if (const auto container = HdContainerDataSource::Cast(source)) {
            for (const TfToken &name : container->GetNames()) {
                Copy(to + "/" + name.GetString(), container->Get(name));
            }
        }
    }

    /// Hydra groups what primrow keeps side by side.
    void Topology(const Kind &kind) {
        fields.push_back({kind.container, nullptr});
        const HdContainerDataSourceHandle own = ContainerAt(data, kind.hydra);
        for (const TfToken &name : own ? own->GetNames() : TfTokenVector()) {
            const bool isGroup = name == "topology" || name == "subdivisionTags";
            Copy(kind.container + (isGroup ? "" : "/" + name.GetString()), own->Get(name));
        }
        Replace("doubleSided", SourceAt(own, "doubleSided"));
    }

    /// Flattened matrices are relative to the world or, inside a prototype, to the instance.
    void Transform() {
        const bool isInstanced = ValueAt(data, "instancedBy/paths").GetArraySize() > 0;
        Replace("resetXformStack", Constant(!isInstanced));
        Replace("xform", SourceAt(data, "xform/matrix"));

        // There primrow multiplies by the nearest ancestor that has a transform.
        for (SdfPath above = path; isInstanced && !IsPrototypeRoot(scene.GetPrim(above), above);) {
            above = above.GetParentPath();
            if (const HdSceneIndexPrim prim = scene.GetPrim(above); KindOf(prim.primType)) {
                Replace("xform", Constant(Matrix(data) * Matrix(prim.dataSource).GetInverse()));
                break;
            }
        }
    }

    void Primvar(const TfToken &name, const HdContainerDataSourceHandle &primvars) {
        const std::string to = "primvars/" + name.GetString();
        fields.push_back({to, nullptr});
        const HdPrimvarSchema primvar(HdContainerDataSource::Cast(primvars->Get(name)));
        const HdSampledDataSourceHandle value = primvar.GetIndexedPrimvarValue();

        // UsdImaging lists normals and widths that nobody authored, as empty arrays.
        std::vector<HdSampledDataSource::Time> times;
        const auto isEmpty = [](const VtValue &v) {
            return v.IsArrayValued() && !v.GetArraySize();
        };
        if (!value || (!value->GetContributingSampleTimesForInterval(-1, 1, &times) &&
                       isEmpty(value->GetValue(0)))) {
            return;
        }
        Copy(to + "/value", value);
        Copy(to + "/indices", primvar.GetIndices());
        Copy(to + "/interpolation", primvar.GetInterpolation());
        Copy(to + "/elementSize", primvar.GetElementSize());
    }

    void Primvars(const HdDataSourceLocatorSet &dirty) {
        static const HdDataSourceLocator all = At("primvars"),
                                         computed = At("extComputationPrimvars");
        const HdContainerDataSourceHandle primvars = ContainerAt(data, "primvars");
        TfTokenVector names;
        if (dirty.Contains(all) || !primvars) {
            fields.push_back({"primvars", nullptr});
            names = primvars ? primvars->GetNames() : names;
        } else {
            for (const HdDataSourceLocator &locator : dirty.Intersection(all)) {
                names.push_back(locator.GetElement(1));
            }
            if (dirty.Intersects(computed)) {
                names.insert(names.end(), {TfToken("points"), TfToken("normals")});
            }
        }
        std::sort(names.begin(), names.end());
        names.erase(std::unique(names.begin(), names.end()), names.end());
        for (const TfToken &name : names) {
            Primvar(name, primvars);
        }
    }

    /// What the adapter passes through lies at the same locators on both sides.
    void PassThrough(const HdDataSourceLocator &root, const HdDataSourceLocatorSet &dirty) {
        if (dirty.Contains(root)) {
            return Replace(root.GetString(), HdContainerDataSource::Get(data, root));
        }
        for (const HdDataSourceLocator &locator : dirty.Intersection(root)) {
            Replace(locator.GetString(), HdContainerDataSource::Get(data, locator));
        }
    }

    static GfMatrix4d Matrix(const HdContainerDataSourceHandle &of) {
        return ValueAt(of, "xform/matrix").GetWithDefault(GfMatrix4d(1));
    }

    /// A source that names no roots instances single prims.
    static bool IsPrototypeRoot(const HdSceneIndexPrim &prim, const SdfPath &at) {
        using Paths = VtArray<SdfPath>;
        const auto roots =
            ValueAt(prim.dataSource, "instancedBy/prototypeRoots").GetWithDefault<Paths>();
        return std::none_of(roots.begin(), roots.end(),
                            [&](const SdfPath &root) { return at != root && at.HasPrefix(root); });
    }
};

} // namespace

Translation Translate(const HdSceneIndexBase &scene, const SdfPath &path,
                      const HdDataSourceLocatorSet &dirty) {
    const HdSceneIndexPrim prim = scene.GetPrim(path);
    const HdContainerDataSourceHandle &data = prim.dataSource;
    const auto isDirty = [&](const char *at) { return dirty.Intersects(At(at)); };

    Translation result;
    Translator to{scene, path, data, result.fields};
    if (isDirty("instancedBy")) {
        const bool isRoot = ValueAt(data, "instancedBy/paths").GetArraySize() > 0 &&
                            Translator::IsPrototypeRoot(prim, path);
        to.Replace("prototype", isRoot ? Constant(true) : nullptr);
    }
    const Kind *kind = KindOf(prim.primType);
    if (!kind) {
        return result;
    }

    result.kind = kind->primrow;
    if (isDirty("xform") || isDirty("instancedBy")) {
        to.Transform();
    }
    if (isDirty("visibility")) {
        to.Replace("visibility", SourceAt(data, "visibility/visibility"));
    }
    if (isDirty("purpose")) {
        const auto purpose = ValueAt(data, "purpose/purpose").GetWithDefault<TfToken>();
        const bool isDefault = purpose.IsEmpty() || purpose == "geometry";
        to.Replace("purpose", isDefault ? nullptr : Constant(purpose));
    }

    if (kind->translate) {
        if (isDirty("material") || isDirty("light") || isDirty("camera")) {
            kind->translate(data, &result.fields);
        }
        return result;
    }
    if (prim.primType == "instancer") {
        if (isDirty("instancerTopology") || isDirty("primvars")) {
            TranslateInstancer(data, &result.fields);
        }
        return result;
    }
    if (kind->container && isDirty(kind->hydra)) {
        to.Topology(*kind);
    }
    if (prim.primType == "mesh" && (isDirty("mesh") || isDirty("geomSubset"))) {
        TranslateSubsets(scene, path, &result.fields);
    }
    if (isDirty("materialBindings")) {
        to.Replace("materialBinding", MaterialBinding(data));
    }
    if (isDirty("primvars") || isDirty("extComputationPrimvars")) {
        to.Primvars(dirty);
    }
    to.PassThrough(At("hairProc"), dirty);
    to.PassThrough(At("primrow"), dirty);
    return result;
}

bool IsTranslated(const HdDataSourceLocatorSet &dirty) {
    static const HdDataSourceLocatorSet read = [] {
        HdDataSourceLocatorSet set;
        for (const char *name :
             {"xform", "visibility", "purpose", "instancedBy", "instancerTopology", "primvars",
              "extComputationPrimvars", "hairProc", "primrow", "sceneGlobals", "materialBindings",
              "light"}) {
            set.insert(At(name));
        }
        for (const Kind &kind : kinds) {
            set.insert(At(kind.hydra));
        }
        return set;
    }();
    return dirty.Intersects(read);
}

} // namespace primrow
