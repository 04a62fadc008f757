//! Why hair can't be drawn as a host asks.

use primrow_gpu::{HostImage, vk};

use crate::lighting::MAX_LIGHTS;

/// Why a call of [`HairDrawing`](crate::HairDrawing) was refused. It comes inside
/// [`Error::Stage`](primrow_runtime::Error::Stage). Nothing was recorded, and the frame can go on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum HostError {
    /// The runtime lacks the stage.
    #[error("hair is drawn by a HairRenderer: add one to the runtime before its frame")]
    NoRenderer,
    /// Motion vectors were asked of a runtime that forgets its last frame.
    #[error("motion vectors need the frame before: set previous_points and instance_history")]
    NoHistory,
    /// A view's matrices are not those of a camera.
    #[error("the matrices of {view} can't be used: {cause}")]
    View {
        /// Which view.
        view: &'static str,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// An image doesn't suit its part.
    #[error("the {image} image {cause}")]
    Image {
        /// Which image.
        image: &'static str,
        /// What is wrong with it.
        cause: String,
    },
    /// A light has a number that is not finite, or a direction of no length.
    #[error("light {0} has a number that is not finite, or a direction of no length")]
    Light(usize),
    /// The same of a field of the pass.
    #[error("the pass's {0} is not finite, or is a direction of no length")]
    Field(&'static str),
    /// More than [`MAX_LIGHTS`] lights have [`self_shadows`](crate::HostLight::self_shadows).
    #[error("{0} lights have self_shadows, and at most {MAX_LIGHTS} may: turn off the faintest")]
    TooManyShadows(usize),
}

impl HostError {
    /// Checks that an image has the usages, and a format of depths or of colours to match them.
    pub(crate) fn check_image(
        name: &'static str,
        image: &HostImage,
        usage: vk::ImageUsageFlags,
    ) -> Result<(), Self> {
        let desc = image.desc();
        let wants_depth = !usage.contains(vk::ImageUsageFlags::COLOR_ATTACHMENT);
        let cause = if desc.size.contains(&0) {
            "is empty".to_owned()
        } else if desc.is_depth() != wants_depth {
            let wanted = if wants_depth { "depths" } else { "colours" };
            format!("has the format {:?}, which is not one of {wanted}", desc.format)
        } else if !desc.usage.contains(usage) {
            format!("lacks the usage {:?}", usage & !desc.usage)
        } else {
            return Ok(());
        };
        Err(Self::Image { image: name, cause })
    }
}

impl From<HostError> for primrow_runtime::Error {
    fn from(error: HostError) -> Self {
        Self::Stage(Box::new(error))
    }
}
