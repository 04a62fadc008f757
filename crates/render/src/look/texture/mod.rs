//! The textures of materials: read when a picture needs them, and kept on the device alone.

mod bc7;
mod budget;
mod file;
mod host;
mod mips;
mod wide;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use image::DynamicImage;
use primrow_gpu::vk::Format;
use primrow_gpu::{Device, Error, Gpu, Image, ImageDesc, Result};
use primrow_scene::read::image_file::Header;
use primrow_scene::{Asset, Path};
use rayon::prelude::*;

use self::budget::{Layout, Quality, Storage};
pub use self::file::MAX_TEXTURE_SIZE;
pub(crate) use self::file::{ColorSpace, TextureError, load_with};
pub use self::host::HostTexture;
use self::mips::Level;
pub(crate) use self::mips::srgb_to_linear;
use self::wide::WideLevel;
pub(crate) use self::wide::to_half;

/// A batch of uploads ends past this many bytes, once each thread has a file. It is a few
/// milliseconds of copying, beside tenths of a second of decoding.
const BATCH_BYTES: u64 = 32 << 20;

/// The most texels that are decoded at once, however many threads there are: two of the largest
/// textures.
const BATCH_TEXELS: u64 = 2 * (MAX_TEXTURE_SIZE as u64).pow(2);

/// One version of one file, read in one colour space.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextureKey {
    name: String,
    version: u64,
    space: ColorSpace,
}

impl TextureKey {
    pub fn new(file: &dyn Asset, space: ColorSpace) -> Self {
        Self { name: file.name().to_owned(), version: file.version(), space }
    }

    /// Whether they differ in their version at most.
    pub fn is_same_file(&self, other: &Self) -> bool {
        self.name == other.name && self.space == other.space
    }
}

/// What a frame needs of the textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Demand {
    Nothing,
    /// To know what is wrong with them.
    Warnings,
    /// One batch more on the device. A frame holds all that it uploads in host memory, so those
    /// who can wait between frames load a batch at a time.
    Batch,
    Everything,
}

pub(crate) struct Texture {
    /// None until it is loaded. Beside an `error`, it is the last good one.
    pub image: Option<Image>,
    pub error: Option<TextureError>,
    file: Arc<dyn Asset>,
    /// The file's, once it is read.
    header: Option<Header>,
    /// What this version was last loaded for.
    layout: Option<Layout>,
    /// The materials.
    users: HashSet<Path>,
}

impl Texture {
    /// Not a host's, which may be gone once the scene no longer names it.
    fn own_image(&self) -> Option<&Image> {
        self.image.as_ref().filter(|_| HostTexture::image_of(&*self.file).is_none())
    }

    /// That of a file in which no fault has been found.
    fn good_header(&self) -> Option<Header> {
        self.header.filter(|_| self.error.is_none())
    }
}

/// The textures that some material uses.
#[derive(Default)]
pub(crate) struct Textures {
    all: HashMap<TextureKey, Texture>,
    /// Those that may have no user left. They stay until the next update, for a new one to find.
    released: Vec<TextureKey>,
    unmeasured: Vec<TextureKey>,
    /// The budget and the quality that meets it, unless textures have come or gone since.
    plan: Option<(u64, Quality)>,
    /// Those whose image is not as the plan says.
    pending: Vec<TextureKey>,
    /// What the plan leaves out.
    warning: Option<String>,
}

impl Textures {
    pub fn get(&self, key: &TextureKey) -> &Texture {
        &self.all[key]
    }

    /// Notes that a material reads a file. Until that is loaded, it shows the image of another
    /// version of it among `earlier`.
    pub fn hold(
        &mut self,
        user: Path,
        file: Arc<dyn Asset>,
        space: ColorSpace,
        earlier: &[TextureKey],
    ) -> TextureKey {
        let key = TextureKey::new(&*file, space);
        let mut versions = earlier.iter().filter(|old| old.is_same_file(&key));
        let last_good = versions.find_map(|old| self.all[old].own_image().cloned());

        let texture = self.all.entry(key.clone()).or_insert_with(|| {
            self.unmeasured.push(key.clone());
            let users = HashSet::default();
            Texture { image: None, error: None, file, header: None, layout: None, users }
        });
        texture.image = texture.image.take().or(last_good);
        texture.users.insert(user);
        key
    }

    pub fn release(&mut self, user: Path, keys: Vec<TextureKey>) {
        for key in &keys {
            self.all.get_mut(key).map(|texture| texture.users.remove(&user));
        }
        self.released.extend(keys);
    }

    /// Whether a picture would lack any.
    pub fn is_loading(&self) -> bool {
        !self.unmeasured.is_empty() || !self.pending.is_empty() || self.plan.is_none()
    }

    /// Says what was dropped to meet the budget.
    pub fn warning(&self) -> Option<&String> {
        self.warning.as_ref()
    }

    /// Reads what `demand` calls for, and adds to `affected` the materials whose textures changed.
    pub fn update(
        &mut self,
        gpu: &Gpu,
        demand: Demand,
        budget: u64,
        affected: &mut HashSet<Path>,
    ) -> Result<()> {
        self.drop_unused();
        if demand == Demand::Nothing {
            return Ok(());
        }
        self.borrow(gpu.device(), affected)?;
        self.measure(demand == Demand::Warnings, affected);
        let mut quality = self.plan(gpu.device(), budget);
        while demand != Demand::Warnings && !self.pending.is_empty() {
            self.load_batch(gpu, quality, affected)?;
            // A file that turns out to be corrupt leaves more room for the others.
            quality = self.plan(gpu.device(), budget);
            if demand == Demand::Batch {
                break;
            }
        }
        Ok(())
    }

    fn drop_unused(&mut self) {
        for key in self.released.drain(..) {
            if self.all.get(&key).is_some_and(|texture| texture.users.is_empty()) {
                self.all.remove(&key);
                self.plan = None;
            }
        }
        if self.plan.is_none() {
            self.unmeasured.retain(|key| self.all.contains_key(key));
        }
    }

    /// Takes a host's images as they are. They have no header, so no budget counts them.
    fn borrow(&mut self, device: &Device, affected: &mut HashSet<Path>) -> Result<()> {
        for key in std::mem::take(&mut self.unmeasured) {
            let Some(image) = HostTexture::image_of(&*self.all[&key].file) else {
                self.unmeasured.push(key);
                continue;
            };
            let texture = self.get_mut(&key);
            affected.extend(&texture.users);
            texture.image = match image.as_texture(device) {
                Ok(image) => Some(image),
                Err(error @ (Error::Misuse(_) | Error::Unsupported(_))) => {
                    texture.error = Some(TextureError::Unusable(error));
                    None
                }
                Err(error) => return Err(error),
            };
        }
        Ok(())
    }

    /// Finds the size of each new file. Only decoding it `in_full` finds every fault.
    fn measure(&mut self, in_full: bool, affected: &mut HashSet<Path>) {
        let keys = std::mem::take(&mut self.unmeasured);
        self.plan.take_if(|_| !keys.is_empty());
        let headers: Vec<_> =
            keys.par_iter().map(|key| file::measure(&*self.all[key].file)).collect();
        let mut unchecked = Vec::new();
        for (key, header) in keys.into_iter().zip(headers) {
            match header {
                Ok(header) => self.get_mut(&key).header = Some(header),
                Err(error) => self.fail(&key, error, affected),
            }
            if in_full && self.all[&key].error.is_none() {
                unchecked.push(key);
            }
        }

        while !unchecked.is_empty() {
            let batch = unchecked.split_off(self.batch_start(&unchecked, Quality::FULL));
            let check = |key: &TextureKey| file::decode(&*self.all[key].file).err();
            let errors: Vec<_> = batch.par_iter().map(check).collect();
            for (key, error) in batch.iter().zip(errors) {
                error.into_iter().for_each(|error| self.fail(key, error, affected));
            }
        }
    }

    /// Chooses the quality, if anything has changed, and lists what must be loaded for it.
    fn plan(&mut self, device: &Device, budget: u64) -> Quality {
        if let Some((_, quality)) = self.plan.filter(|plan| plan.0 == budget) {
            return quality;
        }
        let files: Vec<_> = self.all.values().filter_map(Texture::good_header).collect();
        let failed = self.all.values().filter(|texture| texture.error.is_some());
        let kept: u64 = failed.flat_map(|texture| &texture.image).map(image_bytes).sum();
        let quality =
            Quality::fitting(&files, budget.saturating_sub(kept), device.has_block_compression());
        self.plan = Some((budget, quality));

        let is_pending = |texture: &Texture| {
            texture.good_header().is_some_and(|file| texture.layout != Some(quality.layout(file)))
        };
        let pending = self.all.iter().filter(|(_, texture)| is_pending(texture));
        self.pending = pending.map(|(key, _)| key.clone()).collect();

        let reduced = files.iter().filter(|&&file| quality.layout(file).size != file.size).count();
        self.warning = (reduced > 0).then(|| {
            let whole = Quality { is_compressed: device.has_block_compression(), ..Quality::FULL };
            format!(
                "the textures need {} MB and their budget is {} MB, so {reduced} of {} are \
                 reduced to at most {} texels a side; raise the texture budget to see them whole",
                whole.bytes(&files).div_ceil(1 << 20),
                budget >> 20,
                files.len(),
                quality.max_side,
            )
        });
        quality
    }

    /// Where the last batch of `keys` starts.
    fn batch_start(&self, keys: &[TextureKey], quality: Quality) -> usize {
        let mut bytes = 0;
        let mut texels = 0;
        for (taken, key) in keys.iter().rev().enumerate() {
            let Some(file) = self.all[key].header else { continue };
            texels += u64::from(file.size[0]) * u64::from(file.size[1]);
            let is_full = bytes >= BATCH_BYTES && taken >= rayon::current_num_threads();
            if is_full || texels > BATCH_TEXELS {
                return keys.len() - taken;
            }
            bytes += quality.layout(file).bytes();
        }
        0
    }

    fn load_batch(
        &mut self,
        gpu: &Gpu,
        quality: Quality,
        affected: &mut HashSet<Path>,
    ) -> Result<()> {
        let batch = self.pending.split_off(self.batch_start(&self.pending, quality));
        let load = |key: &TextureKey| {
            load_with(&*self.all[key].file, |picture, header| {
                // The file may have been rewritten since it was measured, so only this header counts.
                upload(gpu, picture, key.space.is_srgb(&header), quality.layout(header))
            })
        };
        let images: Vec<_> = batch.par_iter().map(load).collect::<Result<_>>()?;
        for (key, image) in batch.iter().zip(images) {
            match image {
                Ok(image) => {
                    let texture = self.get_mut(key);
                    texture.image = Some(image);
                    texture.layout = texture.header.map(|header| quality.layout(header));
                    affected.extend(&texture.users);
                }
                Err(error) => self.fail(key, error, affected),
            }
        }
        Ok(())
    }

    fn fail(&mut self, key: &TextureKey, error: TextureError, affected: &mut HashSet<Path>) {
        self.plan = None;
        let texture = self.get_mut(key);
        texture.error = Some(error);
        affected.extend(&texture.users);
    }

    fn get_mut(&mut self, key: &TextureKey) -> &mut Texture {
        self.all.get_mut(key).expect("only textures that are held are listed")
    }
}

fn image_bytes(image: &Image) -> u64 {
    let ImageDesc { size, format, .. } = *image.desc();
    Layout { size, storage: Storage::of(format) }.bytes()
}

fn upload(gpu: &Gpu, picture: DynamicImage, is_srgb: bool, layout: Layout) -> Result<Image> {
    let image =
        gpu.create_image(ImageDesc::texture(layout.size, layout.storage.format(is_srgb)))?;
    match layout.storage {
        Storage::Bc7 | Storage::Byte => write_bytes(gpu, &image, picture, is_srgb, layout)?,
        _ => write_wide(gpu, &image, WideLevel::new(picture, is_srgb), layout)?,
    }
    Ok(image)
}

fn write_bytes(
    gpu: &Gpu,
    image: &Image,
    picture: DynamicImage,
    is_srgb: bool,
    layout: Layout,
) -> Result<()> {
    let size = [picture.width(), picture.height()];
    let mut level = Level { size, bytes: picture.into_rgba8().into_raw() };
    while level.size != layout.size {
        level = level.halved(is_srgb);
    }
    for index in 0..image.desc().levels {
        if index > 0 {
            level = level.halved(is_srgb);
        }
        let blocks = (layout.storage == Storage::Bc7).then(|| bc7::compress(&level));
        gpu.write_image(image, index, 0, blocks.as_ref().unwrap_or(&level.bytes))?;
    }
    Ok(())
}

fn write_wide(gpu: &Gpu, image: &Image, mut level: WideLevel, layout: Layout) -> Result<()> {
    while level.size != layout.size {
        level = level.halved();
    }
    for index in 0..image.desc().levels {
        if index > 0 {
            level = level.halved();
        }
        gpu.write_image(image, index, 0, &level.encoded(layout.storage))?;
    }
    Ok(())
}

/// Uploads an image that is not compressed, and has the device make its mip levels.
pub(crate) fn with_mips(gpu: &Gpu, size: [u32; 2], format: Format, texels: &[u8]) -> Result<Image> {
    let image = gpu.create_image(ImageDesc::texture(size, format))?;
    gpu.write_image(&image, 0, 0, texels)?;
    gpu.generate_mips(&image)?;
    Ok(image)
}
