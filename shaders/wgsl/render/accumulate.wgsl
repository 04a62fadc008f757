// Adds a sample of the lens and the shutter to those before it, and leaves their mean in the picture.

@group(1) @binding(0) var picture: texture_storage_2d<rgba16float, read_write>;
@group(1) @binding(1) var sums: texture_storage_2d<rgba32float, read_write>;

struct Progress {
    earlier_samples: u32,
}

var<immediate> progress: Progress;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(picture);
    let pixel = vec2u(thread_index(id) % size.x, thread_index(id) / size.x);
    if pixel.y >= size.y {
        return;
    }
    var sum = textureLoad(picture, pixel);
    if progress.earlier_samples > 0u {
        sum += textureLoad(sums, pixel);
    }
    textureStore(sums, pixel, sum);
    textureStore(picture, pixel, sum / f32(progress.earlier_samples + 1u));
}
