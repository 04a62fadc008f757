//! A camera that rotates about a point in front of it.

use primrow::glam::{DMat3, DVec2, DVec3};
use primrow::render::{Camera, Extent};

/// A drag of 720 points is a full circle, as in usdview.
const RADIANS_PER_POINT: f64 = std::f64::consts::TAU / 720.0;

#[derive(Clone, Copy, Debug)]
pub struct Orbit {
    camera: Camera,
    /// To the pivot.
    distance: f64,
}

impl Orbit {
    /// Starts where `camera` is, and rotates about the depth of `extent`.
    pub fn from_camera(mut camera: Camera, extent: Extent) -> Self {
        camera.transform.matrix3 = camera.axes();
        let depth = (camera.transform.translation - extent.center()).dot(camera.axes().z_axis);
        let least = 0.1 * extent.min.distance(extent.max);
        let distance = Some(depth.max(least)).filter(|distance| *distance > 0.0).unwrap_or(1.0);
        Self { camera, distance }
    }

    /// Keeps the direction of `camera`, and fills the picture with `extent`.
    pub fn framing(camera: Camera, extent: Extent, aspect: f64) -> Self {
        Self::from_camera(camera.fitted_to(extent, aspect), extent)
    }

    /// The camera, with a clipping range that hides nothing.
    pub fn camera(&self) -> Camera {
        let mut camera = self.camera;
        camera.near = self.distance * if camera.orthographic { -1e6 } else { 1e-3 };
        camera.far = f64::INFINITY;
        camera
    }

    pub fn tumble(&mut self, drag: DVec2, up: DVec3) {
        let angles = -drag * RADIANS_PER_POINT;
        let axes = self.camera.axes();
        let pivot = self.pivot();
        let rotation =
            DMat3::from_axis_angle(up, angles.x) * DMat3::from_axis_angle(axes.x_axis, angles.y);
        self.camera.transform.matrix3 = rotation * axes;
        self.stand_off(pivot);
    }

    /// Moves sideways, so that the pivot follows a drag of so many pixels.
    pub fn pan(&mut self, drag: DVec2, size: [u32; 2]) {
        let [from, to] = [DVec2::ZERO, drag].map(|pixel| {
            let (origin, direction) = self.camera.ray(pixel, size);
            origin + direction * self.distance
        });
        self.camera.transform.translation += from - to;
    }

    /// Makes what is at the pivot look `factor` times as large.
    pub fn zoom(&mut self, factor: f64) {
        let pivot = self.pivot();
        // Any nearer, and rounding would lose the way back.
        let least = 1e-9 * (1.0 + pivot.length());
        let distance = (self.distance / factor).min(1e15).max(least);
        if self.camera.orthographic {
            self.camera.window *= distance / self.distance;
        }
        self.distance = distance;
        self.stand_off(pivot);
    }

    fn pivot(&self) -> DVec3 {
        self.camera.transform.translation - self.camera.axes().z_axis * self.distance
    }

    fn stand_off(&mut self, pivot: DVec3) {
        self.camera.transform.translation = pivot + self.camera.axes().z_axis * self.distance;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pivot_stays_in_the_middle_until_a_pan_moves_it_with_the_pointer() {
        let extent = Extent { min: DVec3::splat(4.0), max: DVec3::splat(6.0) };
        for orthographic in [false, true] {
            let mut camera = Camera::look_at(DVec3::X, DVec3::ZERO, DVec3::Z, 0.6);
            camera.orthographic = orthographic;
            let mut orbit = Orbit::framing(camera, extent, 2.0);
            orbit.tumble(DVec2::new(70.0, -30.0), DVec3::Z);
            orbit.zoom(1.7);
            orbit.pan(DVec2::new(50.0, 10.0), [200, 100]);

            let camera = orbit.camera();
            let on_screen = camera
                .clip([200, 100])
                .project_point3(extent.center() - camera.transform.translation);
            assert!(on_screen.truncate().abs_diff_eq(DVec2::new(0.5, -0.2), 1e-9), "{on_screen}");
            assert!(camera.axes().x_axis.z.abs() < 1e-12, "the horizon is not level");
        }
    }
}
