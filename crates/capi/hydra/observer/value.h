// Reads Hydra's values, and lends them to the C interface.
#pragma once

#include <primrow.h>

#include <pxr/imaging/hd/dataSource.h>
#include <pxr/usd/sdf/path.h>

#include <functional>
#include <string>

namespace primrow {

/// The locator with the names between the slashes of `text`.
PXR_NS::HdDataSourceLocator At(const std::string &text);

/// What lies at a locator, if anything of that kind does. `data` may be null.
PXR_NS::HdDataSourceBaseHandle SourceAt(const PXR_NS::HdContainerDataSourceHandle &data,
                                        const std::string &at);
PXR_NS::HdContainerDataSourceHandle ContainerAt(const PXR_NS::HdContainerDataSourceHandle &data,
                                                const std::string &at);
PXR_NS::VtValue ValueAt(const PXR_NS::HdContainerDataSourceHandle &data, const std::string &at);

/// A path as primrow spells it, where a prim that is named like a property is a child.
std::string PathText(const PXR_NS::SdfPath &path);

/// Calls `use` with the value, unless it is empty or primrow has no type for it.
void WithValue(const PXR_NS::VtValue &value, const std::function<void(const PrimrowValue &)> &use);

} // namespace primrow
