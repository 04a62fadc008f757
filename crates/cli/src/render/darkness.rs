//! Notices a scene that its own lights leave black.

use anyhow::Result;
use primrow::Shot;
use primrow::render::{Picture, Rendering};

use crate::session::Session;

pub const HINT: &str =
    "warning: the scene's lights leave it black; try --default-lights, or --exposure";

/// Just above the plain background, in sRGB.
const BACKGROUND: u8 = 70;
const BLACK: u8 = 8;

/// The greatest channel of each pixel that is not transparent.
fn levels(picture: &Picture) -> impl Iterator<Item = u8> {
    let pixels = picture.color.as_chunks::<4>().0.iter().filter(|[.., alpha]| *alpha > 0);
    pixels.map(|&[red, green, blue, _]| red.max(green).max(blue))
}

/// Whether it has black, and little else but the background.
pub fn is_black(picture: &Picture) -> bool {
    let mut counts = [0_usize; 256];
    levels(picture).for_each(|level| counts[usize::from(level)] += 1);
    let Some(brightest) = counts.iter().rposition(|&count| count > 0) else { return false };
    let black: usize = counts[..=BLACK.into()].iter().sum();
    // Edges lie between the two.
    let between: usize = counts[..brightest].iter().skip(usize::from(BLACK) + 1).sum();
    brightest <= BACKGROUND.into() && black > between / 2
}

/// Whether the default lights would show something. This draws another frame.
pub fn is_due_to_lights(session: &mut Session, mut shot: Shot) -> Result<bool> {
    if !std::mem::replace(&mut session.runtime.render_settings()?.scene_lights, false) {
        return Ok(false);
    }
    shot.blur_samples = 1;
    let picture = session.capture(&mut shot)?.wait(&session.submitter)?;
    session.runtime.render_settings()?.scene_lights = true;
    Ok(levels(&picture).any(|level| level > BACKGROUND))
}
