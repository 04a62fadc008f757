//! Changes to the primvars of a groom that is being bound.

use glam::{DMat3, DMat4, Vec3};
use primrow_scene::schema::primvars;
use primrow_scene::{Array, Container, Value};

/// Takes widths and normals into the space that `matrix` leads to, where that changes them.
pub fn transformed(data: &Container, matrix: DMat4) -> Container {
    let linear = DMat3::from_mat4(matrix);
    let mut data = data.clone();
    // A width has no direction, so it takes the geometric mean of the three scales.
    let scale = linear.determinant().abs().cbrt() as f32;
    let normal_matrix = linear.inverse().transpose();
    for primvar in [primvars::WIDTHS, primvars::NORMALS] {
        let at = primvar.locator().child(primvars::VALUE.name());
        let values: Value = match data.source(at).and_then(|source| source.get_at(0.0)) {
            Some(Value::Floats(widths)) if (scale - 1.0).abs() > 1e-6 => {
                widths.iter().map(|width| width * scale).collect::<Array<_>>().into()
            }
            Some(Value::Vec3s(normals)) if !linear.abs_diff_eq(DMat3::IDENTITY, 1e-9) => {
                let transform =
                    |it: &Vec3| (normal_matrix * it.as_dvec3()).as_vec3().normalize_or(*it);
                normals.iter().map(transform).collect::<Array<_>>().into()
            }
            _ => continue,
        };
        data = data.with_source(at, values);
    }
    data
}

/// Scales the widths so that the greatest is `width`. Curves with none get it everywhere.
pub fn with_width(data: &Container, width: f32) -> Container {
    let at = primvars::WIDTHS.locator().child(primvars::VALUE.name());
    let widths: Array<f32> = data.source(at).and_then(|it| it.get_at(0.0)).unwrap_or_default();
    let greatest = widths.iter().copied().fold(0.0, f32::max);
    match greatest.is_normal() {
        true => {
            data.with_source(at, Array::from_iter(widths.iter().map(|it| it / greatest * width)))
        }
        false => data.with(primvars::WIDTHS, primvars::primvar(vec![width], primvars::CONSTANT)),
    }
}

/// Inverts V of the root UVs, so that they name the places at which the strands are bound.
pub fn with_inverted_v(data: &Container) -> Container {
    let invert = |name: &str| {
        let at = primvars::PRIMVARS.locator().child(name).child(primvars::VALUE.name());
        let uvs: Value = match data.source(at)?.get_at(0.0)? {
            Value::Vec2s(uvs) => {
                Array::from_iter(uvs.iter().map(|uv| uv.with_y(1.0 - uv.y))).into()
            }
            Value::Vec3s(uvs) => {
                Array::from_iter(uvs.iter().map(|uv| uv.with_y(1.0 - uv.y))).into()
            }
            _ => return None,
        };
        Some(data.with_source(at, uvs))
    };
    invert("surface_uv_coordinate").or_else(|| invert("groom_root_uv")).unwrap_or(data.clone())
}
