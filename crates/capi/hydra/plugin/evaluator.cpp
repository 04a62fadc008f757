#include "evaluator.h"

#include "../observer/value.h"

#include <pxr/base/gf/vec2f.h>
#include <pxr/base/tf/getenv.h>
#include <pxr/base/work/withScopedParallelism.h>
#include <pxr/imaging/hd/primvarSchema.h>
#include <pxr/imaging/hd/retainedDataSource.h>

PXR_NAMESPACE_USING_DIRECTIVE

namespace primrow {
namespace {

template <class T> VtArray<T> Copy(const float *values, size_t count) {
    const T *first = reinterpret_cast<const T *>(values);
    return VtArray<T>(first, first + count);
}

template <class T> HdSampledDataSourceHandle Values(const PrimrowPrimvar &primvar) {
    return HdRetainedTypedSampledDataSource<VtArray<T>>::New(
        Copy<T>(primvar.values, primvar.value_count));
}

HdContainerDataSourceHandle Convert(const PrimrowPrimvar &primvar) {
    const HdSampledDataSourceHandle values = primvar.components == 1   ? Values<float>(primvar)
                                             : primvar.components == 2 ? Values<GfVec2f>(primvar)
                                                                       : Values<GfVec3f>(primvar);
    HdPrimvarSchema::Builder builder;
    builder.SetInterpolation(
        HdPrimvarSchema::BuildInterpolationDataSource(TfToken(primvar.interpolation)));
    if (primvar.index_count == 0) {
        return builder.SetPrimvarValue(values).Build();
    }
    const VtIntArray indices(primvar.indices, primvar.indices + primvar.index_count);
    builder.SetIndices(HdRetainedTypedSampledDataSource<VtIntArray>::New(indices));
    return builder.SetIndexedPrimvarValue(values).Build();
}

Deformed Convert(const PrimrowDeformed &prim) {
    Deformed result;
    result.points = Copy<GfVec3f>(prim.points, prim.point_count);
    result.curveVertexCounts.assign(prim.vertex_counts, prim.vertex_counts + prim.element_count);
    for (size_t i = 0; i < prim.primvar_count; i++) {
        result.primvars[TfToken(prim.primvars[i].name)] = Convert(prim.primvars[i]);
    }
    return result;
}

} // namespace

std::optional<Deformed> Evaluator::Find(const SdfPath &path, float offset) {
    const std::lock_guard lock(_mutex);
    const auto [results, isNew] = _results.try_emplace(offset);
    if (isNew) {
        try {
            // Otherwise this thread could take up another prim's task, and wait for its own lock.
            results->second = WorkWithScopedParallelism([&] { return _Evaluate(offset); });
            _failure.clear();
        } catch (const Error &error) {
            _runtime.reset();
            if (std::exchange(_failure, error.what()) != error.what()) {
                TF_WARN("primrow leaves its prims undeformed: %s", error.what());
            }
        }
    }
    const auto found = results->second.find(PathText(path));
    return found == results->second.end() ? std::nullopt : std::optional(found->second);
}

Evaluator::Results Evaluator::_Evaluate(float offset) {
    mirror.Flush();
    if (!_runtime) {
        const std::string name = TfGetenv("PRIMROW_DEVICE");
        const auto device =
            Make<PrimrowDevice>(primrow_device_open, name.empty() ? nullptr : name.c_str());
        _runtime = Make<PrimrowRuntime>(primrow_runtime_new, mirror.Scene(), device.get(), nullptr);
    }

    const PrimrowDeformed *prims;
    size_t count;
    Check(primrow_runtime_read_deformed(_runtime.get(), offset, &prims, &count));
    _ReportWarnings();

    Results results;
    for (size_t i = 0; i < count; i++) {
        results.emplace(prims[i].path, Convert(prims[i]));
    }
    return results;
}

void Evaluator::_ReportWarnings() {
    const PrimrowWarning *warnings;
    size_t count;
    Check(primrow_runtime_warnings(_runtime.get(), &warnings, &count));

    std::set<std::string> lines;
    for (size_t i = 0; i < count; i++) {
        const std::string line = std::string(warnings[i].path) + ": " + warnings[i].message;
        if (lines.insert(line).second && !_warnings.count(line)) {
            TF_WARN("primrow: %s", line.c_str());
        }
    }
    _warnings = std::move(lines);
}

} // namespace primrow
