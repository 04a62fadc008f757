//! Where a picture is taken from.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4, Vec2};
use primrow_scene::Container;
use primrow_scene::schema::camera as fields;

use crate::Extent;

/// A camera. It looks down its -Z axis, with +Y up.
///
/// A picture of another shape than the window shows all of the window, and more along one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// From the camera's space to the world's. Scale and shear play no part.
    pub transform: DAffine3,
    /// Whether rays are parallel.
    pub orthographic: bool,
    /// The window's width and height: in scene units if orthographic, else at a distance of 1.
    pub window: DVec2,
    /// How far the window's centre is from the axis, in the same measure.
    pub shift: DVec2,
    /// Nothing nearer than this is drawn.
    pub near: f64,
    /// Nothing farther than this is drawn. It may be infinite.
    pub far: f64,
}

/// Why no picture can be taken with a camera.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CameraError {
    #[error("its aperture and focal length must be positive")]
    Lens,
    #[error("its clipping range is empty")]
    ClippingRange,
    #[error("its transform is not finite")]
    Transform,
}

impl Camera {
    /// A perspective camera at `eye` that sees `fov_y` radians from top to bottom.
    pub fn look_at(eye: DVec3, target: DVec3, up: DVec3, fov_y: f64) -> Self {
        Self {
            transform: DAffine3::from_mat3_translation(axes(eye - target, up), eye),
            orthographic: false,
            window: DVec2::new(0.0, 2.0 * (fov_y / 2.0).tan()),
            shift: DVec2::ZERO,
            near: eye.distance(target) * 1e-3,
            far: f64::INFINITY,
        }
    }

    /// A view of all of `extent`, from the front and a little to the right and above, for a
    /// picture that is `aspect` times as wide as it is high.
    pub fn framing(extent: Extent, up: DVec3, aspect: f64) -> Self {
        const FOV_Y: f64 = 0.5;

        let front = DVec3::X.cross(up).normalize_or(DVec3::Z);
        let back = front + 0.4 * up.cross(front) + 0.25 * up;
        Self::look_at(back, DVec3::ZERO, up, FOV_Y).fitted_to(extent, aspect)
    }

    /// This camera, moved without rotating so that `extent` fills such a picture.
    #[must_use]
    pub fn fitted_to(mut self, extent: Extent, aspect: f64) -> Self {
        const MARGIN: f64 = 1.06;

        let axes = self.axes();
        let shape = DVec2::new(aspect, 1.0);
        let window = shape * (self.window / shape).max_element();
        let corners = || extent.corners().map(|it| axes.transpose() * (it - extent.center()));
        let spread =
            |corner: DVec3| (corner.truncate().abs() / window).max_element() * 2.0 * MARGIN;
        let or_one = |length: f64| if length > 0.0 { length } else { 1.0 };
        let distance = if self.orthographic {
            self.window = window * or_one(corners().map(spread).fold(0.0, f64::max));
            or_one(extent.min.distance(extent.max))
        } else {
            or_one(corners().map(|corner| corner.z + spread(corner)).fold(0.0, f64::max))
        };

        let eye = extent.center() + axes.z_axis * distance;
        let transform = DAffine3::from_mat3_translation(axes, eye);
        Self { transform, shift: DVec2::ZERO, near: distance * 1e-3, far: f64::INFINITY, ..self }
    }

    /// The origin and the direction of the ray through a point of a picture, which is counted in
    /// pixels from the top left corner. A step along it is one unit of depth.
    pub fn ray(&self, point: DVec2, size: [u32; 2]) -> (DVec3, DVec3) {
        let share = point / DVec2::from(size.map(f64::from)) - 0.5;
        let place = self.shift + self.fitted_window(size) * share * DVec2::new(1.0, -1.0);
        let eye = self.transform.translation;
        let axes = self.axes();
        match self.orthographic {
            true => (eye + axes * place.extend(0.0), -axes.z_axis),
            false => (eye, axes * place.extend(-1.0)),
        }
    }

    /// Reads a `Camera` prim, or says what is wrong with it.
    pub(crate) fn read(data: &Container, transform: DAffine3) -> Result<Self, CameraError> {
        let orthographic = data.get(fields::PROJECTION) == Some(fields::ORTHOGRAPHIC);
        let lens = if orthographic { 10.0 } else { data.get(fields::FOCAL_LENGTH).unwrap_or(50.0) };
        let window = DVec2::new(
            data.get(fields::HORIZONTAL_APERTURE).unwrap_or(20.955),
            data.get(fields::VERTICAL_APERTURE).unwrap_or(15.2908),
        );
        let shift = [fields::HORIZONTAL_APERTURE_OFFSET, fields::VERTICAL_APERTURE_OFFSET];
        let shift = DVec2::from(shift.map(|field| data.get(field).unwrap_or(0.0)));
        let range = data.get(fields::CLIPPING_RANGE).unwrap_or(Vec2::new(1.0, 1e6)).as_dvec2();

        let window = window / lens;
        let shift = shift / lens;
        let camera = Self { transform, orthographic, window, shift, near: range.x, far: range.y };
        camera.check().map(|()| camera)
    }

    pub(crate) fn check(&self) -> Result<(), CameraError> {
        if !(self.window.is_finite() && self.shift.is_finite() && self.window.max_element() > 0.0) {
            Err(CameraError::Lens)
        } else if !(self.near.is_finite() && self.far > self.near.max(self.least_near())) {
            Err(CameraError::ClippingRange)
        } else if !self.transform.is_finite() {
            Err(CameraError::Transform)
        } else {
            Ok(())
        }
    }

    /// The camera's right, up and back.
    pub fn axes(&self) -> DMat3 {
        axes(self.transform.matrix3.z_axis, self.transform.matrix3.y_axis)
    }

    pub(crate) fn fitted_window(&self, [width, height]: [u32; 2]) -> DVec2 {
        let size = DVec2::new(width.into(), height.into());
        size * (self.window / size).max_element()
    }

    /// From the world's axes, about the camera's position, to clip space. Depth is 1 at the near
    /// plane and falls to 0, which spreads a float's precision evenly.
    pub fn clip(&self, size: [u32; 2]) -> DMat4 {
        // Keeps an orthographic range finite, until the device narrows it to what is visible.
        const FARTHEST: f64 = 1e18;

        let near = self.near.max(self.least_near());
        let far = self.far.min(FARTHEST);
        let (depth, w) = match self.orthographic {
            true => (DVec4::new(0.0, 0.0, 1.0, far) / (far - near), DVec4::W),
            false => (DVec4::new(0.0, 0.0, 1.0, far) * near / (far - near), -DVec4::Z),
        };
        let scale = 2.0 / self.fitted_window(size);
        let x = (DVec4::X - w * self.shift.x) * scale.x;
        let y = (DVec4::Y - w * self.shift.y) * scale.y;
        DMat4::from_cols(x, y, depth, w).transpose() * DMat4::from_mat3(self.axes().transpose())
    }

    /// A perspective near plane of 0, which some exporters write, would leave no depth at all.
    fn least_near(&self) -> f64 {
        if self.orthographic { f64::MIN } else { 1e-9 }
    }
}

/// Orthonormal axes with Z along `back`, and Y as near to `up` as it can be.
fn axes(back: DVec3, up: DVec3) -> DMat3 {
    let back = back.normalize_or(DVec3::Z);
    let right = up.cross(back).try_normalize().unwrap_or_else(|| back.any_orthonormal_vector());
    DMat3::from_cols(right, back.cross(right), back)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ray_projects_to_its_pixel_and_depth_falls_from_near_to_far() {
        for orthographic in [false, true] {
            let placed = Camera::look_at(DVec3::new(1.0, 2.0, 3.0), DVec3::ZERO, DVec3::Z, 0.7);
            let shift = DVec2::new(0.1, -0.2);
            let camera = Camera { orthographic, shift, near: 2.0, far: 50.0, ..placed };
            let (origin, direction) = camera.ray(DVec2::new(30.0, 10.0), [40, 20]);
            for (distance, depth) in [(2.0, 1.0), (50.0, 0.0)] {
                let point = origin + direction * distance - camera.transform.translation;
                let found = camera.clip([40, 20]).project_point3(point);
                assert!(found.abs_diff_eq(DVec3::new(0.5, 0.0, depth), 1e-12), "{found}");
            }
        }
    }

    #[test]
    fn framing_fills_the_picture_and_cuts_nothing_off() {
        let extent = Extent { min: DVec3::new(-9.0, 0.0, 4.0), max: DVec3::new(3.0, 1.0, 6.0) };
        for (up, size) in [(DVec3::Y, [200, 100]), (DVec3::Z, [50, 100])] {
            let camera = Camera::framing(extent, up, f64::from(size[0]) / f64::from(size[1]));
            let place = |c| camera.clip(size).project_point3(c - camera.transform.translation);
            let reach = extent.corners().map(|c| place(c).truncate().abs().max_element());
            assert!((0.9..1.0).contains(&reach.fold(0.0, f64::max)));
        }
    }
}
