//! A host's matrices, and the camera that they amount to.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4, Vec2};

use super::HostError;
use crate::Camera;

/// How far from square a view's axes may be, as a cosine. Matrices of `f32` stray by about 1e-7,
/// and this much moves nothing in a picture of 4,000 pixels by more than a fifth of one.
const MOST_SKEW: f64 = 1e-4;

/// The matrices with which a host draws an image.
///
/// The projection is perspective or orthographic, and of either hand. It may be off centre or
/// mirrored, and its far plane may be at infinity. Only a skewed or oblique one is refused.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostView {
    /// From the scene's world to the eye's space.
    pub view: DMat4,
    /// From there to clip space, just as the host draws with it: jitter included.
    pub projection: DMat4,
    /// Whether depth runs from 1 at the near plane to 0, and not from 0 to 1. An orthographic matrix
    /// doesn't tell.
    pub reversed_depth: bool,
    /// Whether clip space has +Y at the top of the image, as in wgpu or with a viewport of negative
    /// height. By default it is at the bottom, as in Vulkan.
    pub y_up: bool,
    /// The pixels by which the projection's jitter moves the picture, right and down. Motion vectors
    /// leave it out.
    pub jitter: Vec2,
}

/// A [`HostView`] as primrow draws it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lens {
    pub camera: Camera,
    /// Whether the host's rows run from the bottom of the camera's picture. A mirror makes them so.
    pub is_flipped: bool,
    /// Whether the host's depth falls with distance.
    pub is_reversed: bool,
    /// The host's depth is the camera's times the first, plus the second.
    pub depth: DVec2,
}

impl HostView {
    /// In Vulkan's clip space, with depth from 0 to 1 and no jitter.
    pub fn new(view: DMat4, projection: DMat4) -> Self {
        Self { view, projection, reversed_depth: false, y_up: false, jitter: Vec2::ZERO }
    }

    /// From the world to a clip space whose x and y, over w, run from 0 to 1 across and down an
    /// image of this size, with no jitter.
    pub(crate) fn unjittered(&self, size: [u32; 2]) -> DMat4 {
        let down = if self.y_up { -0.5 } else { 0.5 };
        let middle = 0.5 - self.jitter.as_dvec2() / DVec2::from(size.map(f64::from));
        let scale = DMat4::from_scale(DVec3::new(0.5, down, 1.0));
        DMat4::from_translation(middle.extend(0.0)) * scale * self.projection * self.view
    }

    /// `name` stands for the view in an error.
    pub(crate) fn lens(&self, name: &'static str) -> Result<Lens, HostError> {
        Lens::of(self).map_err(|cause| HostError::View { view: name, cause })
    }
}

impl Lens {
    /// Takes the matrix apart by its rows, each of which is a plane of the world.
    fn of(view: &HostView) -> Result<Self, &'static str> {
        let clip = view.projection * view.view;
        if !clip.is_finite() || !view.jitter.is_finite() || clip.determinant() == 0.0 {
            return Err("they are not finite, or have no inverse");
        }
        let orthographic = clip.row(3).truncate() == DVec3::ZERO;
        // With this scale, w is the distance along the camera's axis, or 1.
        let scale = if orthographic { clip.w_axis.w } else { clip.row(3).truncate().length() };
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip.row(row) / scale);
        let is_reversed = view.reversed_depth;
        let [at_near, at_far] = if is_reversed { [1.0, 0.0] } else { [0.0, 1.0] };

        let forward = if orthographic { z * (at_far - at_near) } else { w }.truncate().normalize();
        let flattened = |row: DVec4| row.truncate().reject_from_normalized(forward);
        let y = if view.y_up { y } else { -y };
        let is_flipped = flattened(x).cross(flattened(y)).dot(forward) > 0.0;
        let y = if is_flipped { -y } else { y };

        let scales = DVec2::new(flattened(x).length(), flattened(y).length());
        let [right, up] = [x, y].map(|row| flattened(row).normalize());
        let shift = -DVec2::new(x.truncate().dot(forward), y.truncate().dot(forward)) / scales;
        if right.dot(up).abs() > MOST_SKEW || (orthographic && shift.length() > MOST_SKEW) {
            return Err("the projection is skewed, or transposed");
        }
        if flattened(z).length() > MOST_SKEW * z.truncate().length() {
            return Err("the near plane is oblique, or the projection is transposed");
        }

        // An orthographic camera stands in the middle of its near plane.
        let eye = meeting_point([x, y, if orthographic { z - w * at_near } else { w }]);
        let slope = z.truncate().dot(forward);
        let (near, far, beyond) = if orthographic {
            (0.0, slope.abs().recip(), at_far)
        } else {
            // At a distance t, depth is `slope + at_eye / t`.
            let at_eye = z.dot(eye.extend(1.0));
            if (at_eye > 0.0) != is_reversed {
                return Err("the projection's depth runs the other way than reversed_depth says");
            }
            let [near, far] = [at_near, at_far].map(|depth| at_eye / (depth - slope));
            if near <= 0.0 {
                return Err("the near plane is not in front of the eye");
            }
            if far > near { (near, far, at_far) } else { (near, f64::INFINITY, slope) }
        };

        let mut camera = Camera::look_at(DVec3::Z, DVec3::ZERO, DVec3::Y, 1.0);
        let axes = DMat3::from_cols(right, up, -forward);
        camera.transform = DAffine3::from_mat3_translation(axes, eye);
        camera.orthographic = orthographic;
        camera.is_stretched = true;
        camera.window = 2.0 / scales;
        camera.shift = if orthographic { DVec2::ZERO } else { shift };
        camera.near = near;
        camera.far = far;
        camera.check().map_err(|_| "they show nothing")?;
        Ok(Self { camera, is_flipped, is_reversed, depth: DVec2::new(at_near - beyond, beyond) })
    }
}

fn meeting_point(planes: [DVec4; 3]) -> DVec3 {
    let [a, b, c] = planes.map(DVec4::truncate);
    DMat3::from_cols(a, b, c).transpose().inverse() * -DVec3::from(planes.map(|plane| plane.w))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With its depth as `slope + at_eye / distance`, for an eye that looks along `hand` times Z.
    fn perspective(hand: f64, slope: f64, at_eye: f64) -> DMat4 {
        let z_axis = DVec4::new(0.2, -0.1, slope, 1.0) * hand;
        DMat4::from_cols(DVec4::X * 1.3, DVec4::Y * 2.1, z_axis, DVec4::Z * at_eye)
    }

    fn orthographic(slope: f64, at_eye: f64) -> DMat4 {
        DMat4::from_translation(DVec3::new(0.2, 0.1, at_eye))
            * DMat4::from_scale(DVec3::new(0.3, 0.5, slope))
    }

    #[test]
    fn the_camera_of_any_projection_puts_a_point_where_the_host_does() {
        let placed = DMat4::from_translation(DVec3::new(3e5, -2.0, 7.0))
            * DMat4::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), 0.9);
        for hand in [-1.0, 1.0] {
            let projections = [
                (perspective(hand, 1.01, -0.101), false),
                (perspective(hand, -0.01, 0.101), true),
                (perspective(hand, 1.0, -0.1), false),
                (perspective(hand, 1.0 - 1e-6, -0.1), false),
                (perspective(hand, 0.0, 0.1), true),
                (orthographic(0.1 * hand, 0.2), false),
                (orthographic(-0.1 * hand, 0.9), true),
            ];
            for (projection, reversed_depth) in projections {
                for y_up in [false, true] {
                    let plain = HostView::new(placed.inverse(), projection);
                    let lens = HostView { reversed_depth, y_up, ..plain }.lens("it").unwrap();
                    let local = DVec3::new(0.4, -0.7, 3.0 * hand);
                    let point = placed.transform_point3(local) - lens.camera.transform.translation;

                    let own = lens.camera.clip([64, 48]).project_point3(point);
                    let y = if lens.is_flipped == y_up { -own.y } else { own.y };
                    let found = DVec3::new(own.x, y, own.z * lens.depth.x + lens.depth.y);
                    let wanted = projection.project_point3(local);
                    assert!(found.abs_diff_eq(wanted, 1e-7), "{found} is not {wanted}");
                    let back = placed.transform_vector3(DVec3::Z * -hand);
                    assert!(lens.camera.axes().z_axis.abs_diff_eq(back, 1e-9));
                }
            }
        }
    }

    #[test]
    fn matrices_of_no_camera_are_refused_with_the_cause() {
        let good = perspective(-1.0, 1.01, -0.101);
        let changed = |change: fn(&mut DMat4)| {
            let mut projection = good;
            change(&mut projection);
            projection
        };
        let cases = [
            (DMat4::ZERO, "no inverse"),
            (DMat4::NAN, "not finite"),
            (changed(|it| it.y_axis.x = 0.3), "skewed"),
            (changed(|it| it.x_axis.z = 0.3), "oblique"),
            (good.transpose(), "transposed"),
            (perspective(-1.0, 0.0, 0.1), "reversed_depth"),
        ];
        for (projection, cause) in cases {
            let error = HostView::new(DMat4::IDENTITY, projection).lens("it").unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
