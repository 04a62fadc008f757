// A plain copy, 16 bytes to a thread: the floor that benchmarks hold kernels against.

struct Copy {
    source: u32,
    output: u32,
    threads: u32,
}

var<immediate> copy: Copy;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = thread_index(id);
    if index < copy.threads {
        store_aligned_vec4u(copy.output + 4u * index, load_aligned_vec4u(copy.source + 4u * index));
    }
}
