// Loads a file, plays it to its middle and reads its deformed points back. Then
// pushes a mesh of its own, and finds the buffer that holds it.
//
//     cargo build --release -p primrow-capi
//     cc crates/capi/examples/readback.c -Icrates/capi/include -Ltarget/release -lprimrow_c
//     LD_LIBRARY_PATH=target/release ./a.out assets/tubes.usda

#include <primrow.h>
#include <stdio.h>
#include <stdlib.h>

static void check(PrimrowStatus status) {
    if (status != PRIMROW_STATUS_OK) {
        fprintf(stderr, "error %d: %s\n", (int)status, primrow_last_error());
        exit(1);
    }
}

static void play_file(const PrimrowDevice *device, const char *file) {
    PrimrowScene *scene;
    PrimrowRuntime *runtime;
    check(primrow_scene_open(file, &scene));
    check(primrow_runtime_new(scene, device, NULL, &runtime));
    check(primrow_runtime_step(runtime));

    PrimrowTimeline timeline;
    check(primrow_scene_timeline(scene, &timeline));
    check(primrow_scene_set_time(scene, (timeline.start + timeline.end) / 2));

    const PrimrowDeformed *prims;
    size_t count;
    check(primrow_runtime_read_deformed(runtime, 0, &prims, &count));
    for (const PrimrowDeformed *prim = prims; prim < prims + count; prim++) {
        if (prim->point_count > 0) {
            const float *last = prim->points + 3 * (prim->point_count - 1);
            printf("%s ends at %.3f %.3f %.3f\n", prim->path, last[0], last[1], last[2]);
        }
    }

    primrow_runtime_free(runtime);
    primrow_scene_free(scene);
}

static void set_array(PrimrowBatch *batch, const char *locator, PrimrowType element,
                      const void *data, size_t count) {
    const PrimrowValue value = {element, true, count, data};
    check(primrow_batch_set(batch, "/Square", locator, &value));
}

static void push_square(const PrimrowDevice *device) {
    const float points[] = {0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0};
    const int32_t counts[] = {4}, corners[] = {0, 1, 2, 3};

    PrimrowBatch *batch;
    check(primrow_batch_new(&batch));
    check(primrow_batch_add(batch, "/Square", "Mesh"));
    set_array(batch, "primvars/points/value", PRIMROW_TYPE_VEC3, points, 4);
    set_array(batch, "mesh/faceVertexCounts", PRIMROW_TYPE_INT, counts, 1);
    set_array(batch, "mesh/faceVertexIndices", PRIMROW_TYPE_INT, corners, 4);

    PrimrowScene *scene;
    PrimrowRuntime *runtime;
    check(primrow_scene_new(&scene));
    check(primrow_scene_apply(scene, batch));
    check(primrow_runtime_new(scene, device, NULL, &runtime));
    check(primrow_runtime_step(runtime));

    const PrimrowOutput *parts;
    size_t count;
    check(primrow_runtime_outputs(runtime, PRIMROW_ARRAY_INDICES, "/Square", &parts, &count));
    for (const PrimrowOutput *part = parts; part < parts + count; part++) {
        printf("/Square has %d indices in a buffer\n", (int)(part->size / part->stride));
    }

    primrow_runtime_free(runtime);
    primrow_scene_free(scene);
    primrow_batch_free(batch);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s FILE\n", argv[0]);
        return 2;
    }
    PrimrowDevice *device;
    check(primrow_device_open(NULL, &device));
    play_file(device, argv[1]);
    push_square(device);
    primrow_device_free(device);
    return 0;
}
