//! Cameras and lights. Both look down -Z, as USD's do.

use glam::Vec2;
use gltf::json::{Camera, Index, serialize};
use primrow_scene::Path;

use super::document::{Document, Fault, Result};
use super::material::Fields;
use crate::layer::import::draft::Draft;
use crate::layer::list::Edit;

/// 50 mm, in the tenths of a metre that USD measures a lens in. Only its ratio to the aperture shows.
const FOCAL_LENGTH: f32 = 0.5;

/// Blender multiplies its watts by this to export lumens.
const LUMENS_PER_WATT: f32 = 683.0;

/// The radius in metres of the sphere that stands for a point.
const BULB_RADIUS: f32 = 0.01;

pub fn camera(
    document: &Document<'_>,
    index: Index<Camera>,
    node: Path,
    draft: &mut Draft,
) -> Result<()> {
    let camera = document.get("camera", index)?;
    let path = draft.define(node, camera.name.as_deref().unwrap_or("Camera"), "Camera");
    let spec = draft.spec(path);
    let (aperture, range) = match (&camera.perspective, &camera.orthographic) {
        (Some(lens), _) => {
            let height = 2.0 * FOCAL_LENGTH * (lens.yfov / 2.0).tan();
            let width = height * lens.aspect_ratio.unwrap_or(16.0 / 9.0);
            (Vec2::new(width, height), Vec2::new(lens.znear, lens.zfar.unwrap_or(1e6)))
        }
        (None, Some(lens)) => {
            spec.token("projection", "orthographic");
            (20.0 * Vec2::new(lens.xmag, lens.ymag), Vec2::new(lens.znear, lens.zfar))
        }
        (None, None) => return Err(Fault::Part("camera", index.value(), "has no projection")),
    };
    spec.set("focalLength", FOCAL_LENGTH);
    spec.set("horizontalAperture", aperture.x);
    spec.set("verticalAperture", aperture.y);
    spec.set("clippingRange", range);
    Ok(())
}

/// The light of `KHR_lights_punctual` on a node, if it has one.
pub fn light(document: &Document<'_>, node: usize, path: Path, draft: &mut Draft) -> Result<()> {
    let root = &document.root;
    let Some(used) =
        root.nodes[node].extensions.as_ref().and_then(|it| it.khr_lights_punctual.as_ref())
    else {
        return Ok(());
    };
    let light = serialize::to_value(document.get("light", used.light)?);
    let light =
        Fields(light.map_err(|_| Fault::Part("light", used.light.value(), "has an unknown type"))?);
    let is_from_blender = root.asset.generator.as_ref().is_some_and(|it| it.contains("Blender"));
    let intensity =
        light.number("/intensity", 1.0) / if is_from_blender { LUMENS_PER_WATT } else { 1.0 };

    let is_distant = light.0["type"] == "directional";
    let kind = if is_distant { "DistantLight" } else { "SphereLight" };
    let path = draft.define(path, light.0["name"].as_str().unwrap_or("Light"), kind);
    let spec = draft.spec(path);
    spec.set("inputs:color", light.vector("/color", 1.0).truncate());
    spec.set("inputs:normalize", true);
    if is_distant {
        spec.set("inputs:intensity", intensity);
        return Ok(());
    }
    // A normalized intensity is spread over the sphere's area, of which a quarter faces any one way.
    spec.set("inputs:intensity", 4.0 * intensity);
    spec.set("inputs:radius", BULB_RADIUS);
    if light.0["type"] == "spot" {
        let outer = light.number("/spot/outerConeAngle", std::f32::consts::FRAC_PI_4);
        let inner = light.number("/spot/innerConeAngle", 0.0);
        spec.metadata.api_schemas.push(Edit::Set, vec!["ShapingAPI".into()]);
        spec.set("inputs:shaping:cone:angle", outer.to_degrees());
        spec.set("inputs:shaping:cone:softness", 1.0 - inner / outer.max(1e-6));
    }
    Ok(())
}
