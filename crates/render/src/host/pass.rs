//! One call that draws hair into a host's picture.

use glam::{Vec2, Vec3};
use primrow_gpu::vk::{Format, ImageUsageFlags as Usage};
use primrow_gpu::{Device, HostImage};

use super::{HostError, HostLight, HostView};

/// What [`HairDrawing::draw_hair`](crate::HairDrawing::draw_hair) draws into, and under what light.
///
/// Its images have one size and one number of samples.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HairPass {
    /// What the images were drawn with.
    pub view: HostView,
    /// Hair's linear light is blended over it. It has the usage `COLOR_ATTACHMENT`, and any format
    /// that the device blends into.
    pub color: HostImage,
    /// That of the opaque scene, which hides hair. It has the usages `DEPTH_STENCIL_ATTACHMENT` and
    /// `SAMPLED`. A stencil is left alone.
    pub depth: HostImage,
    /// Where motion vectors go, if they are wanted.
    pub motion: Option<HairMotion>,
    /// Each is worked out at every pixel of hair, so give those that reach it.
    pub lights: Vec<HostLight>,
    /// The ambient light from above, as a white matt surface shows it. At first there is none.
    pub sky: Vec3,
    /// That from below.
    pub ground: Vec3,
    /// Which way is above: at first +Y.
    pub up: Vec3,
    /// Whether hair writes its depth, as it does at first.
    pub writes_depth: bool,
    /// The share of a pixel that hair must cover to write its depth and motion there: at first half.
    pub solid_coverage: f32,
    /// Whether hair shades hair at all, under the ambient light too. It does at first.
    pub self_shadows: bool,
    /// As [`Settings::all_strands`](crate::Settings::all_strands).
    pub all_strands: bool,
}

/// Motion vectors for a temporal filter: from each pixel of hair to where that hair was in the frame
/// before. They need [`Options::previous_points`](primrow_runtime::Options::previous_points) and
/// [`Options::instance_history`](primrow_runtime::Options::instance_history).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HairMotion {
    /// It has the usage `COLOR_ATTACHMENT`, and a format of signed numbers such as `R16G16_SFLOAT`.
    /// Where hair writes, any channels past the second become 0.
    pub image: HostImage,
    /// The pass's view in the frame before.
    pub previous: HostView,
    /// What is written for a step of the image's whole width to the right, and whole height down:
    /// at first 1. The image's size gives pixels, and a negative scale the other direction.
    pub scale: Vec2,
}

impl HairMotion {
    /// Vectors in texture coordinates.
    pub fn new(image: HostImage, previous: HostView) -> Self {
        Self { image, previous, scale: Vec2::ONE }
    }
}

impl HairPass {
    /// With no light yet, and no motion vectors.
    pub fn new(view: HostView, color: HostImage, depth: HostImage) -> Self {
        Self {
            view,
            color,
            depth,
            motion: None,
            lights: Vec::new(),
            sky: Vec3::ZERO,
            ground: Vec3::ZERO,
            up: Vec3::Y,
            writes_depth: true,
            solid_coverage: 0.5,
            self_shadows: true,
            all_strands: false,
        }
    }

    /// Checks all but its views and lights.
    pub(crate) fn check(&self, device: &Device) -> Result<(), HostError> {
        let depth_usage = Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED;
        HostError::check_image("depth", &self.depth, depth_usage)?;
        self.check_target("colour", &self.color)?;
        let unsuited = |image, format| {
            let cause = format!("has the format {format:?}, which the device doesn't blend into");
            Err(HostError::Image { image, cause })
        };
        if !self.color.is_blendable(device) {
            return unsuited("colour", self.color.desc().format);
        }
        if let Some(motion) = &self.motion {
            self.check_target("motion", &motion.image)?;
            // Nothing is blended here, but of the formats that don't blend only these take floats.
            let format = motion.image.desc().format;
            let is_wide = matches!(format, Format::R32G32_SFLOAT | Format::R32G32B32A32_SFLOAT);
            if !is_wide && !motion.image.is_blendable(device) {
                return unsuited("motion", format);
            }
            if motion.image.overlaps(&self.color) {
                let cause = "is the colour image too".to_owned();
                return Err(HostError::Image { image: "motion", cause });
            }
        }

        let fields = [
            ("sky", self.sky.is_finite()),
            ("ground", self.ground.is_finite()),
            ("up", self.up.try_normalize().is_some()),
            ("solid_coverage", self.solid_coverage.is_finite()),
            ("scale of motion", self.motion.is_none_or(|motion| motion.scale.is_finite())),
        ];
        let fault = fields.into_iter().find(|(_, is_good)| !is_good);
        fault.map_or(Ok(()), |(name, _)| Err(HostError::Field(name)))
    }

    fn check_target(&self, name: &'static str, image: &HostImage) -> Result<(), HostError> {
        HostError::check_image(name, image, Usage::COLOR_ATTACHMENT)?;
        let [own, depth] = [image, &self.depth].map(|it| (it.desc().size, it.desc().samples));
        if own == depth {
            return Ok(());
        }
        let [own, depth] = [own, depth]
            .map(|([width, height], samples)| format!("{width}×{height} with {samples} samples"));
        Err(HostError::Image { image: name, cause: format!("is {own}, and the depth {depth}") })
    }
}
