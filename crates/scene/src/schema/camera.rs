//! A `Camera`. It looks down its -Z axis; lens measures are in tenths of a scene unit.

use glam::Vec2;

use crate::{Container, Token};

schema! {
    fields {
        /// All of the settings.
        CAMERA: Container = "camera";
        /// Default: perspective.
        PROJECTION: Token = "camera" / "projection";
        /// Default: 50.
        FOCAL_LENGTH: f64 = "camera" / "focalLength";
        /// Default: 20.955.
        HORIZONTAL_APERTURE: f64 = "camera" / "horizontalAperture";
        /// Default: 15.2908.
        VERTICAL_APERTURE: f64 = "camera" / "verticalAperture";
        /// Default: 0.
        HORIZONTAL_APERTURE_OFFSET: f64 = "camera" / "horizontalApertureOffset";
        /// Default: 0.
        VERTICAL_APERTURE_OFFSET: f64 = "camera" / "verticalApertureOffset";
        /// Near and far, in scene units. Default: 1 and 1,000,000.
        CLIPPING_RANGE: Vec2 = "camera" / "clippingRange";
    }
    tokens {
        PERSPECTIVE = "perspective";
        ORTHOGRAPHIC = "orthographic";
    }
}
