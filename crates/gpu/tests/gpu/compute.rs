//! Kernels that a frame records: storage images, textures, stored sizes and 64-bit atomics.

use primrow_gpu::testing::TestDevice;
use primrow_gpu::{Compute, Error, ImageDesc, Resource, TextureSet, Threads, Use, vk};

use crate::rig::{Rig, kernel};

const PAINT: &str = "@group(1) @binding(0) var image: texture_storage_2d<r32uint, write>;
    var<immediate> base: u32;
    @compute @workgroup_size(4)
    fn main(@builtin(global_invocation_id) id: vec3u) { textureStore(image, id.xy, vec4u(base + id.x)); }";

/// It also writes a command for two workgroups after what it reads.
const SAMPLE: &str = "@group(1) @binding(0) var image: texture_2d<u32>;
    var<immediate> to: u32;
    @compute @workgroup_size(4)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        store_u32(to + id.x, textureLoad(image, id.xy, 0).x);
        store_vec3u(to + 4u, vec3u(2u, 1u, 1u));
    }";

const COUNT: &str = "var<immediate> to: u32;
    @compute @workgroup_size(4) fn main() { atomic_add(to, 1u); }";

#[test]
fn kernels_pass_images_and_sizes_on_and_wait_only_where_they_must() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let [one, other] =
        [0; 2].map(|_| rig.create_image(ImageDesc::storage([4, 1], vk::Format::R32_UINT)).unwrap());
    let block = rig.upload(&[0_u32; 8]).unwrap();
    let set = |resource| TextureSet::new(&device, vec![resource]).unwrap();

    let mut frame = rig.frame();
    let mut barriers_of =
        |wgsl, textures: Option<TextureSet>, threads, uses: &[Use], constant: u32| {
            let before = frame.counters().barriers;
            let work =
                Compute { kernel: &kernel(wgsl), textures: textures.as_ref(), threads, uses };
            frame.compute(&work, &constant).unwrap();
            frame.counters().barriers - before
        };
    let four = Threads::AtLeast(4);
    let at = block.address();
    let barriers = [
        barriers_of(PAINT, Some(set(Resource::Storage(one.clone()))), four, &[one.written()], 10),
        barriers_of(
            PAINT,
            Some(set(Resource::Storage(other.clone()))),
            four,
            &[other.written()],
            20,
        ),
        barriers_of(
            SAMPLE,
            Some(set(Resource::Texture(one.clone()))),
            four,
            &[one.read(), Use::HEAP_WRITTEN],
            at,
        ),
        barriers_of(COUNT, None, Threads::Stored(at + 4), &[Use::HEAP_WRITTEN], at + 7),
    ];
    assert_eq!(barriers, [1, 0, 1, 1]);

    let words = frame.read::<u32>(at, 8).unwrap();
    rig.submitter.submit(frame).unwrap();
    rig.submitter.wait(words.future()).unwrap();
    assert_eq!(words.get().unwrap(), [10, 11, 12, 13, 2, 1, 1, 8]);
}

#[test]
fn an_image_bound_in_the_wrong_way_is_refused() {
    let device = TestDevice::new();
    let mut rig = Rig::new(&device);
    let image = rig.create_image(ImageDesc::storage([4, 1], vk::Format::R32_UINT)).unwrap();
    let mut frame = rig.frame();
    for (wgsl, resource, cause) in [
        (PAINT, Some(Resource::Texture(image.clone())), "STORAGE_IMAGE at binding 0"),
        (SAMPLE, Some(Resource::Storage(image.clone())), "SAMPLED_IMAGE at binding 0"),
        (PAINT, None, "needs a texture set"),
    ] {
        let set = resource.map(|resource| TextureSet::new(&device, vec![resource]).unwrap());
        let threads = Threads::AtLeast(4);
        let work = Compute { kernel: &kernel(wgsl), textures: set.as_ref(), threads, uses: &[] };
        let error = frame.compute(&work, &0_u32).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn wide_atomics_work_where_they_are_enabled_and_are_refused_elsewhere() {
    let greatest = kernel(
        "var<immediate> to: u32;
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u) {
            atomic_max_u64(to, (u64(id.x % 10u) << 32u) | u64(id.x));
        }",
    );
    let run = |device: TestDevice| -> Result<Vec<u32>, Error> {
        let mut rig = Rig::new(&device);
        let block = rig.upload(&[0_u32; 2])?;
        rig.dispatch(&greatest, &block.address(), 64)?;
        let words = rig.gpu.read::<u32>(block.address(), 2)?;
        rig.submitter.run(&rig.gpu)?;
        Ok(words.get()?.to_vec())
    };
    assert_eq!(run(TestDevice::new()), Ok(vec![59, 9]));
    let lacking = Error::Unsupported(vec!["shaderBufferInt64Atomics".to_owned()]);
    assert_eq!(run(TestDevice::with_required_features_only()), Err(lacking));
}
