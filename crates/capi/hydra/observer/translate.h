// From Hydra's schemas to primrow's.
#pragma once

#include <pxr/imaging/hd/sceneIndex.h>

#include <string>
#include <vector>

namespace primrow {

/// A leaf of a primrow prim. With no source, all that lies at the locator is cleared.
struct Field {
    std::string locator;
    PXR_NS::HdSampledDataSourceHandle source;
};

struct Translation {
    /// primrow's type, which is empty for a prim that it has no use for.
    const char *kind = "";
    /// In the order in which they are to be set.
    std::vector<Field> fields;
};

/// Translates the parts of a prim that `dirty` touches.
Translation Translate(const PXR_NS::HdSceneIndexBase &scene, const PXR_NS::SdfPath &path,
                      const PXR_NS::HdDataSourceLocatorSet &dirty);

/// Whether a change at these locators can matter to primrow.
bool IsTranslated(const PXR_NS::HdDataSourceLocatorSet &dirty);

/// Adds the arrays and colours of a `PointInstancer`, for Hydra's instancer of any origin.
void TranslateInstancer(const PXR_NS::HdContainerDataSourceHandle &data,
                        std::vector<Field> *fields);

/// The path of a gprim's or a subset's material, if it has one.
PXR_NS::HdSampledDataSourceHandle MaterialBinding(const PXR_NS::HdContainerDataSourceHandle &data);

/// Replaces a mesh's subsets, which in Hydra are its children.
void TranslateSubsets(const PXR_NS::HdSceneIndexBase &scene, const PXR_NS::SdfPath &mesh,
                      std::vector<Field> *fields);

/// Each replaces all of the prim's own data.
void TranslateMaterial(const PXR_NS::HdContainerDataSourceHandle &data, std::vector<Field> *fields);
void TranslateLight(const PXR_NS::HdContainerDataSourceHandle &data, std::vector<Field> *fields);
void TranslateCamera(const PXR_NS::HdContainerDataSourceHandle &data, std::vector<Field> *fields);

} // namespace primrow
