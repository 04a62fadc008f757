//! What the tests share.

use std::ops::Deref;
use std::sync::LazyLock;

use bytemuck::Pod;
use primrow_gpu::{
    Address, Block, Counters, Device, Frame, Gpu, GpuOptions, Image, Kernel, Result, Submitter,
    UploadMethod,
};

pub const METHODS: [UploadMethod; 4] =
    [UploadMethod::Auto, UploadMethod::Regions, UploadMethod::Scatter, UploadMethod::Whole];

/// Turns each word `x` of a range into `3x + 1`: running it twice, or out of order, shows.
static STEP: LazyLock<Kernel> = LazyLock::new(|| {
    kernel(
        "var<immediate> range: vec2u;
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u) {
            let address = range.x + thread_index(id);
            if thread_index(id) < range.y { store_u32(address, load_u32(address) * 3u + 1u); }
        }",
    )
});

pub fn kernel(wgsl: &str) -> Kernel {
    Kernel::new(&primrow_shaders::compile("test.wgsl", wgsl).unwrap())
}

/// The CPU reference for [`Rig::step`].
pub fn step(word: u32) -> u32 {
    word.wrapping_mul(3).wrapping_add(1)
}

pub fn sequence(len: u32) -> Vec<u32> {
    (1..=len).collect()
}

/// Pages of 1,024 words, and staging chunks of 64.
pub fn tiny() -> GpuOptions {
    sized(4096, 256)
}

pub fn sized(page_bytes: u64, staging_bytes: u64) -> GpuOptions {
    let mut options = GpuOptions::default();
    options.page_bytes = page_bytes;
    options.staging_bytes = staging_bytes;
    options
}

pub fn by(method: UploadMethod, mut options: GpuOptions) -> GpuOptions {
    options.upload_method = method;
    options
}

/// A heap with a submitter.
pub struct Rig {
    pub gpu: Gpu,
    pub submitter: Submitter,
}

impl Rig {
    pub fn new(device: &Device) -> Self {
        Self::with(device, GpuOptions::default())
    }

    pub fn with(device: &Device, options: GpuOptions) -> Self {
        let gpu = Gpu::new(device, options).unwrap();
        Self { gpu, submitter: Submitter::new(device).unwrap() }
    }

    pub fn frame(&mut self) -> Frame {
        self.gpu.encode(self.submitter.begin().unwrap()).unwrap()
    }

    /// Submits what is queued, and doesn't wait for it.
    pub fn submit(&mut self) -> u64 {
        let frame = self.frame();
        self.submitter.submit(frame).unwrap()
    }

    pub fn run(&mut self) -> Counters {
        self.submitter.run(&self.gpu).unwrap()
    }

    pub fn step(&self, address: Address, words: u32) -> Result<()> {
        self.gpu.dispatch(&STEP, &[address, words], words)
    }

    pub fn fetch<T: Pod>(&mut self, address: Address, len: usize) -> Vec<T> {
        let readback = self.gpu.read(address, len).unwrap();
        self.run();
        readback.get().unwrap().to_vec()
    }

    pub fn contents(&mut self, block: &Block) -> Vec<u32> {
        self.fetch(block.address(), block.words() as usize)
    }

    pub fn texels(&mut self, image: &Image) -> Vec<[u8; 4]> {
        let readback = self.gpu.read_image(image).unwrap();
        self.run();
        readback.get().unwrap().as_chunks().0.to_vec()
    }
}

impl Deref for Rig {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &self.gpu
    }
}
