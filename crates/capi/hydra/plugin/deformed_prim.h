// A prim's data, with the deformers' results in place of what is authored.
#pragma once

#include "evaluator.h"

namespace primrow {

/// Nothing is evaluated until the geometry is read. A prim that isn't deformed stays as it is.
PXR_NS::HdContainerDataSourceHandle DeformedPrim(const PXR_NS::HdContainerDataSourceHandle &input,
                                                 const std::shared_ptr<Evaluator> &evaluator,
                                                 const PXR_NS::SdfPath &path);

} // namespace primrow
