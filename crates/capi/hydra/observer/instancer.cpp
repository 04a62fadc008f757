// Hydra lists the instances of each prototype; primrow, the prototype of each instance.

#include "translate.h"
#include "value.h"

#include <pxr/base/gf/matrix4d.h>
#include <pxr/base/gf/quatd.h>
#include <pxr/base/gf/quatf.h>
#include <pxr/base/gf/quath.h>
#include <pxr/base/gf/vec3f.h>
#include <pxr/base/vt/types.h>
#include <pxr/imaging/hd/instancerTopologySchema.h>
#include <pxr/imaging/hd/primvarsSchema.h>
#include <pxr/imaging/hd/retainedDataSource.h>
#include <pxr/imaging/hd/tokens.h>

PXR_NAMESPACE_USING_DIRECTIVE

namespace primrow {
namespace {

template <class T> VtArray<T> Column(const HdPrimvarsSchema &primvars, const TfToken &name) {
    const HdSampledDataSourceHandle source = primvars.GetPrimvar(name).GetFlattenedPrimvarValue();
    return source ? VtValue::Cast<VtArray<T>>(source->GetValue(0))
                        .template GetWithDefault<VtArray<T>>()
                  : VtArray<T>();
}

template <class T> void Put(const std::string &at, const T &value, std::vector<Field> *fields) {
    fields->push_back({at, HdRetainedSampledDataSource::New(VtValue(value))});
}

/// A column that is too short leaves the rest of the instances as they are, as in Storm.
VtMatrix4dArray Transforms(const HdPrimvarsSchema &primvars, const std::vector<size_t> &instances) {
    const auto &names = *HdInstancerTokens;
    const auto matrices = Column<GfMatrix4d>(primvars, names.instanceTransforms);
    const auto scales = Column<GfVec3f>(primvars, names.instanceScales);
    const auto halfRotations = Column<GfQuath>(primvars, names.instanceRotations);
    const auto rotations = Column<GfQuatf>(primvars, names.instanceRotations);
    const auto translations = Column<GfVec3f>(primvars, names.instanceTranslations);

    VtMatrix4dArray transforms;
    transforms.reserve(instances.size());
    for (const size_t i : instances) {
        GfMatrix4d matrix = i < matrices.size() ? matrices[i] : GfMatrix4d(1);
        if (i < scales.size()) {
            matrix *= GfMatrix4d().SetScale(GfVec3d(scales[i]));
        }
        if (i < rotations.size() || i < halfRotations.size()) {
            matrix *=
                GfMatrix4d().SetRotate(rotations.empty() ? GfQuatd(halfRotations[i])
                                                         : GfQuatd(rotations[i]));
        }
        if (i < translations.size()) {
            matrix *= GfMatrix4d().SetTranslate(GfVec3d(translations[i]));
        }
        transforms.push_back(matrix);
    }
    return transforms;
}

template <class T>
void PutTint(const HdPrimvarsSchema &primvars, const TfToken &name,
             const std::vector<size_t> &instances, std::vector<Field> *fields) {
    const VtArray<T> column = Column<T>(primvars, name);
    if (column.empty()) {
        return;
    }
    const bool isConstant =
        ValueAt(primvars.GetPrimvar(name).GetContainer(), "interpolation") == TfToken("constant");
    VtArray<T> tints;
    for (const size_t i : instances) {
        tints.push_back(column[isConstant ? 0 : std::min(i, column.size() - 1)]);
    }
    Put("primvars/" + name.GetString() + "/value", tints, fields);
    Put("primvars/" + name.GetString() + "/interpolation", TfToken("vertex"), fields);
}

} // namespace

void TranslateInstancer(const HdContainerDataSourceHandle &data, std::vector<Field> *fields) {
    const auto topology = HdInstancerTopologySchema::GetFromParent(data);
    const auto mask = ValueAt(topology.GetContainer(), "mask").GetWithDefault<VtBoolArray>();
    const auto prototypes =
        ValueAt(topology.GetContainer(), "prototypes").GetWithDefault<VtArray<SdfPath>>();

    VtIntArray protoIndices;
    std::vector<size_t> instances;
    for (size_t prototype = 0; prototype < prototypes.size(); prototype++) {
        const HdIntArrayDataSourceHandle list = topology.GetInstanceIndices().GetElement(prototype);
        const VtIntArray indices = list ? list->GetTypedValue(0) : VtIntArray();
        for (const int index : indices) {
            if (index >= 0 && (size_t(index) >= mask.size() || mask[index])) {
                protoIndices.push_back(int(prototype));
                instances.push_back(index);
            }
        }
    }

    const auto primvars = HdPrimvarsSchema::GetFromParent(data);
    fields->insert(fields->end(), {{"instancer", nullptr}, {"primvars", nullptr}});
    Put("instancer/prototypes", prototypes, fields);
    Put("instancer/protoIndices", protoIndices, fields);
    Put("instancer/transforms", Transforms(primvars, instances), fields);
    PutTint<GfVec3f>(primvars, HdTokens->displayColor, instances, fields);
    PutTint<float>(primvars, HdTokens->displayOpacity, instances, fields);
}

} // namespace primrow
