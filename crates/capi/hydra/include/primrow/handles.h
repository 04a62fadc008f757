// The C interface's objects with owners, and its failures as exceptions.
#pragma once

#include <primrow.h>

#include <memory>
#include <stdexcept>

namespace primrow {

struct Error : std::runtime_error {
    explicit Error(PrimrowStatus status) : runtime_error(primrow_last_error()), status(status) {}

    PrimrowStatus status;
};

inline void Check(PrimrowStatus status) {
    if (status != PRIMROW_STATUS_OK) {
        throw Error(status);
    }
}

struct Free {
    void operator()(PrimrowBatch *batch) const { primrow_batch_free(batch); }
    void operator()(PrimrowDevice *device) const { primrow_device_free(device); }
    void operator()(PrimrowReader *reader) const { primrow_reader_free(reader); }
    void operator()(PrimrowRuntime *runtime) const { primrow_runtime_free(runtime); }
    void operator()(PrimrowScene *scene) const { primrow_scene_free(scene); }
};

template <class T> using Owned = std::unique_ptr<T, Free>;

/// Calls a function whose last argument is the new object, as in
/// `Make<PrimrowDevice>(primrow_device_open, nullptr)`.
template <class T, class Function, class... Arguments>
Owned<T> Make(Function make, Arguments... arguments) {
    T *object = nullptr;
    Check(make(arguments..., &object));
    return Owned<T>(object);
}

} // namespace primrow
