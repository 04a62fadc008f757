//! Which camera the picture is taken with, and how the user moves it.

use primrow::glam::DVec3;
use primrow::render::{Camera, Extent, View};
use primrow::scene::Path;

use super::messages::Steer;
use super::orbit::Orbit;
use super::player::Player;
use crate::Result;

/// What the camera frames when nothing is drawn.
const NOTHING: Extent = Extent { min: DVec3::NEG_ONE, max: DVec3::ONE };

#[derive(Clone, Copy, Default)]
#[expect(clippy::large_enum_variant, reason = "there is one for a scene")]
pub enum Navigator {
    /// The scene's own choice of camera, for as long as it has any.
    #[default]
    Auto,
    Prim(Path),
    Free(Orbit),
}

impl Navigator {
    pub fn is_free(&self) -> bool {
        matches!(self, Self::Free(_))
    }

    /// Sets the renderer's view. A scene with no camera is framed, now that the size is known.
    pub fn settle(&mut self, player: &mut Player) -> Result<()> {
        if matches!(self, Self::Auto) && player.renderer().cameras().is_empty() {
            let extent = extent(player, &[])?;
            let aspect = player.settings().aspect();
            let camera = Camera::framing(extent, player.renderer().up(), aspect);
            *self = Self::Free(Orbit::framing(camera, extent, aspect));
        }
        player.settings().view = match *self {
            Self::Auto => View::Auto,
            Self::Prim(path) => View::Prim(path),
            Self::Free(orbit) => View::Free(orbit.camera()),
        };
        Ok(())
    }

    /// The free camera takes over from a scene's camera where that stands.
    pub fn steer(&mut self, steer: Steer, player: &mut Player, selection: &[Path]) -> Result<()> {
        let mut orbit = match (steer, *self, player.renderer().camera()) {
            (Steer::LookThrough(path), ..) => {
                *self = Self::Prim(path);
                return Ok(());
            }
            (_, Self::Free(orbit), _) => orbit,
            (_, _, Some(camera)) => Orbit::from_camera(camera, extent(player, &[])?),
            (_, _, None) => return Ok(()),
        };
        match steer {
            Steer::Tumble(drag) => orbit.tumble(drag, player.renderer().up()),
            Steer::Pan(drag) => orbit.pan(drag, player.settings().size),
            Steer::Zoom(factor) => orbit.zoom(factor),
            Steer::Frame => {
                let extent = extent(player, selection)?;
                orbit = Orbit::framing(orbit.camera(), extent, player.settings().aspect());
            }
            Steer::LookThrough(_) | Steer::Free => {}
        }
        *self = Self::Free(orbit);
        Ok(())
    }
}

/// The box around `roots`, or else around everything.
fn extent(player: &mut Player, roots: &[Path]) -> Result<Extent> {
    for roots in [roots, &[Path::ROOT]].into_iter().filter(|roots| !roots.is_empty()) {
        if let Some(extent) = player.extent(roots)? {
            return Ok(extent);
        }
    }
    Ok(NOTHING)
}
