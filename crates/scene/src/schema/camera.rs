//! A `Camera`. It looks down its -Z axis; lens measures are in tenths of a scene unit.

use glam::{Vec2, Vec4};

use crate::{Array, Container, Token};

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
        /// In the camera's space. A point shows if its dot product with each is not negative.
        CLIPPING_PLANES: Array<Vec4> = "camera" / "clippingPlanes";
        /// The focal length over the lens's diameter. Default: 0, for no depth of field.
        F_STOP: f64 = "camera" / "fStop";
        /// In scene units. Default: 0.
        FOCUS_DISTANCE: f64 = "camera" / "focusDistance";
        /// In time codes from the frame. Default: 0.
        SHUTTER_OPEN: f64 = "camera" / "shutter:open";
        /// In time codes from the frame. Default: 0.
        SHUTTER_CLOSE: f64 = "camera" / "shutter:close";
        /// In stops. Default: 0.
        EXPOSURE: f64 = "camera" / "exposure";
        /// The picture is proportional to it. Default: 1.
        EXPOSURE_TIME: f64 = "camera" / "exposure:time";
        /// The picture is proportional to it. Default: 100.
        EXPOSURE_ISO: f64 = "camera" / "exposure:iso";
        /// The picture is inversely proportional to its square. Default: 1.
        EXPOSURE_F_STOP: f64 = "camera" / "exposure:fStop";
        /// The picture is proportional to it. Default: 1.
        EXPOSURE_RESPONSIVITY: f64 = "camera" / "exposure:responsivity";
    }
    tokens {
        PERSPECTIVE = "perspective";
        ORTHOGRAPHIC = "orthographic";
    }
}
