#include "value.h"

#include <pxr/base/gf/matrix4d.h>
#include <pxr/base/gf/vec2f.h>
#include <pxr/base/gf/vec3f.h>
#include <pxr/base/gf/vec4f.h>
#include <pxr/base/vt/array.h>
#include <pxr/usd/sdf/assetPath.h>

#include <algorithm>

PXR_NAMESPACE_USING_DIRECTIVE

namespace primrow {
namespace {

using Use = std::function<void(const PrimrowValue &)>;

std::string Text(const TfToken &token) { return token.GetString(); }
std::string Text(const std::string &text) { return text; }
std::string Text(const SdfPath &path) { return PathText(path.GetPrimPath()); }
std::string Text(const SdfAssetPath &asset) {
    return asset.GetResolvedPath().empty() ? asset.GetAssetPath() : asset.GetResolvedPath();
}

/// Lends a value of `T`, or an array of them. Returns whether it is either.
template <class T, PrimrowType element> bool Lend(const VtValue &value, const Use &use) {
    const bool isArray = value.IsHolding<VtArray<T>>();
    if (!isArray && !value.IsHolding<T>()) {
        return false;
    }
    const T *data = isArray ? value.UncheckedGet<VtArray<T>>().cdata() : &value.UncheckedGet<T>();
    const size_t count = isArray ? value.GetArraySize() : 1;
    if (count == 0) {
        return true;
    }

    if constexpr (element < PRIMROW_TYPE_TOKEN) {
        use({element, isArray, count, data});
    } else {
        std::vector<std::string> texts(count);
        std::vector<const char *> pointers(count);
        for (size_t i = 0; i < count; i++) {
            texts[i] = Text(data[i]);
            pointers[i] = texts[i].c_str();
        }
        if (element == PRIMROW_TYPE_TOKEN || !std::count(texts.begin(), texts.end(), "")) {
            use({element, isArray, count, pointers.data()});
        }
    }
    return true;
}

/// The same for a value of another precision.
template <class T, PrimrowType element> bool LendCast(const VtValue &value, const Use &use) {
    return Lend<T, element>(
        value.IsArrayValued() ? VtValue::Cast<VtArray<T>>(value) : VtValue::Cast<T>(value), use);
}

} // namespace

HdDataSourceLocator At(const std::string &text) {
    const TfTokenVector names = TfToTokenVector(TfStringTokenize(text, "/"));
    return HdDataSourceLocator(names.size(), names.data());
}

HdDataSourceBaseHandle SourceAt(const HdContainerDataSourceHandle &data, const std::string &at) {
    return HdContainerDataSource::Get(data, At(at));
}

HdContainerDataSourceHandle ContainerAt(const HdContainerDataSourceHandle &data,
                                        const std::string &at) {
    return HdContainerDataSource::Cast(SourceAt(data, at));
}

VtValue ValueAt(const HdContainerDataSourceHandle &data, const std::string &at) {
    const HdSampledDataSourceHandle source = HdSampledDataSource::Cast(SourceAt(data, at));
    return source ? source->GetValue(0) : VtValue();
}

std::string PathText(const SdfPath &path) { return TfStringReplace(path.GetAsString(), ".", "/"); }

void WithValue(const VtValue &value, const Use &use) {
    for (const auto lend : {
             Lend<bool, PRIMROW_TYPE_BOOL>,
             Lend<int, PRIMROW_TYPE_INT>,
             Lend<double, PRIMROW_TYPE_DOUBLE>,
             Lend<GfMatrix4d, PRIMROW_TYPE_MATRIX>,
             Lend<TfToken, PRIMROW_TYPE_TOKEN>,
             Lend<std::string, PRIMROW_TYPE_TOKEN>,
             Lend<SdfPath, PRIMROW_TYPE_PATH>,
             Lend<SdfAssetPath, PRIMROW_TYPE_ASSET>,
             LendCast<float, PRIMROW_TYPE_FLOAT>,
             LendCast<GfVec2f, PRIMROW_TYPE_VEC2>,
             LendCast<GfVec3f, PRIMROW_TYPE_VEC3>,
             LendCast<GfVec4f, PRIMROW_TYPE_VEC4>,
         }) {
        if (lend(value, use)) {
            return;
        }
    }
}

} // namespace primrow
