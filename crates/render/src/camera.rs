//! Where a picture is taken from.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4, Vec2, Vec4};
use primrow_scene::Container;
use primrow_scene::schema::camera as fields;
use primrow_shaders::constant;

use crate::Extent;

const CLIPPING_PLANES: usize = constant!(CLIPPING_PLANES, "render/clipping.wgsl") as usize;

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
    /// In stops: each doubles the light in the picture.
    pub exposure: f64,
    /// In scene units. With 0, everything is sharp. Only
    /// [`capture_blurred`](crate::Rendering::capture_blurred) heeds it, and the two below.
    pub lens_radius: f64,
    /// The depth at which things are sharp.
    pub focus_distance: f64,
    /// When the shutter opens and closes, in time codes from the frame.
    pub shutter: [f64; 2],
    /// Along the camera's [`axes`](Self::axes). Those that it lacks are zero.
    clipping_planes: [Vec4; CLIPPING_PLANES],
    /// Whether a picture of any shape shows just the window, as a host's projection has it.
    pub(crate) is_stretched: bool,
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
            exposure: 0.0,
            lens_radius: 0.0,
            focus_distance: eye.distance(target),
            shutter: [0.0; 2],
            clipping_planes: [Vec4::ZERO; CLIPPING_PLANES],
            is_stretched: false,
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

    /// Reads a `Camera` prim and names what is left out of it, or says what is wrong with it.
    pub(crate) fn read(
        data: &Container,
        transform: DAffine3,
    ) -> Result<(Self, Vec<&'static str>), CameraError> {
        let orthographic = data.get(fields::PROJECTION) == Some(fields::ORTHOGRAPHIC);
        let lens = if orthographic { 10.0 } else { data.get(fields::FOCAL_LENGTH).unwrap_or(50.0) };
        let window = DVec2::new(
            data.get(fields::HORIZONTAL_APERTURE).unwrap_or(20.955),
            data.get(fields::VERTICAL_APERTURE).unwrap_or(15.2908),
        );
        let shift = [fields::HORIZONTAL_APERTURE_OFFSET, fields::VERTICAL_APERTURE_OFFSET];
        let shift = DVec2::from(shift.map(|field| data.get(field).unwrap_or(0.0)));
        let range = data.get(fields::CLIPPING_RANGE).unwrap_or(Vec2::new(1.0, 1e6)).as_dvec2();

        // Its measures are in its own space, so a set that is scaled with its camera looks the same.
        let DMat3 { x_axis, y_axis, z_axis } = transform.matrix3;
        let scale = [x_axis, y_axis, z_axis].map(DVec3::length);
        let scale = DVec3::from(scale.map(|length| if length > 0.0 { length } else { 1.0 }));
        let to_window = scale.truncate() / if orthographic { 1.0 } else { scale.z };
        let mut camera = Self {
            transform,
            orthographic,
            window: window / lens * to_window,
            shift: shift / lens * to_window,
            near: range.x * scale.z,
            far: range.y * scale.z,
            ..Self::look_at(DVec3::Z, DVec3::ZERO, DVec3::Y, 1.0)
        };
        camera.check()?;

        let unread = [
            camera.read_exposure(data),
            camera.read_focus(data, lens, scale),
            camera.read_shutter(data),
            camera.read_clipping_planes(data, scale),
        ];
        Ok((camera, unread.into_iter().filter_map(Result::err).collect()))
    }

    /// As `UsdGeomCamera::ComputeLinearExposureScale` has it.
    fn read_exposure(&mut self, data: &Container) -> Result<(), &'static str> {
        let factor = |field| data.get::<f64>(field).unwrap_or(1.0);
        let speed = data.get(fields::EXPOSURE_ISO).unwrap_or(100.0) / 100.0;
        let gain = speed * factor(fields::EXPOSURE_TIME) * factor(fields::EXPOSURE_RESPONSIVITY);
        let gain = gain / factor(fields::EXPOSURE_F_STOP).powi(2);
        let stops = data.get(fields::EXPOSURE).unwrap_or(0.0) + gain.log2();
        self.exposure =
            stops.is_finite().then_some(stops).ok_or("exposure, which is not finite")?;
        Ok(())
    }

    fn read_focus(
        &mut self,
        data: &Container,
        focal_length: f64,
        scale: DVec3,
    ) -> Result<(), &'static str> {
        let f_stop = data.get(fields::F_STOP).unwrap_or(0.0);
        let distance = data.get(fields::FOCUS_DISTANCE).unwrap_or(0.0) * scale.z;
        // The focal length is in tenths of a unit.
        let radius = 0.1 * focal_length.abs() / (2.0 * f_stop) * scale.x;
        if f_stop > 0.0 && distance > 0.0 {
            if self.orthographic || !(radius / distance).is_finite() {
                return Err("fStop");
            }
            self.lens_radius = radius;
            self.focus_distance = distance;
        }
        Ok(())
    }

    fn read_shutter(&mut self, data: &Container) -> Result<(), &'static str> {
        let [open, close] =
            [fields::SHUTTER_OPEN, fields::SHUTTER_CLOSE].map(|it| data.get(it).unwrap_or(0.0));
        if !(0.0..f64::INFINITY).contains(&(close - open)) {
            return Err("shutter, which must open before it closes");
        }
        self.shutter = [open, close];
        Ok(())
    }

    fn read_clipping_planes(&mut self, data: &Container, scale: DVec3) -> Result<(), &'static str> {
        let planes = data.get(fields::CLIPPING_PLANES).unwrap_or_default();
        // The camera's axes are right-handed even where its transform mirrors.
        let mirror = DVec3::new(self.transform.matrix3.determinant().signum(), 1.0, 1.0);
        let scale = (scale * mirror).as_vec3().extend(1.0);
        let usable = planes.iter().map(|plane| plane / scale).filter(|plane| plane.is_finite());
        let kept = self.clipping_planes.iter_mut().zip(usable).map(|(to, it)| *to = it).count();
        if kept < planes.len() { Err("clippingPlanes past the first six") } else { Ok(()) }
    }

    pub(crate) fn has_clipping_planes(&self) -> bool {
        self.clipping_planes != [Vec4::ZERO; CLIPPING_PLANES]
    }

    /// In the world's axes, about the camera's position.
    pub(crate) fn clipping_planes(&self) -> [[f32; 4]; CLIPPING_PLANES] {
        let axes = self.axes().as_mat3();
        self.clipping_planes.map(|plane| (axes * plane.truncate()).extend(plane.w).into())
    }

    pub(crate) fn has_depth_of_field(&self) -> bool {
        self.lens_radius > 0.0 && self.focus_distance > 0.0 && !self.orthographic
    }

    /// The view from a point of the lens, given in the unit disc. What is in focus stays in place.
    pub(crate) fn through_lens(mut self, point: DVec2) -> Self {
        if self.has_depth_of_field() {
            let offset = point * self.lens_radius;
            self.transform.translation += self.axes() * offset.extend(0.0);
            self.shift -= offset / self.focus_distance;
            for plane in &mut self.clipping_planes {
                plane.w += plane.truncate().dot(offset.as_vec2().extend(0.0));
            }
        }
        self
    }

    pub(crate) fn check(&self) -> Result<(), CameraError> {
        if !self.transform.is_finite() {
            Err(CameraError::Transform)
        } else if !(self.window.is_finite()
            && self.shift.is_finite()
            && self.window.max_element() > 0.0)
        {
            Err(CameraError::Lens)
        } else if !(self.near.is_finite() && self.far > self.near.max(self.least_near())) {
            Err(CameraError::ClippingRange)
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
        if self.is_stretched { self.window } else { size * (self.window / size).max_element() }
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
