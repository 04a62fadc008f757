//! A light: UsdLux's inputs without their `inputs:`. One that has a direction shines down -Z.

use std::sync::Arc;

use glam::Vec3;

use crate::{Asset, Container};

schema! {
    fields {
        /// All of the inputs.
        LIGHT: Container = "light";
        /// Default: white.
        COLOR: Vec3 = "light" / "color";
        /// Default: 50,000 for a distant light, else 1.
        INTENSITY: f32 = "light" / "intensity";
        /// In stops. Default: 0.
        EXPOSURE: f32 = "light" / "exposure";
        /// Default: 1.
        DIFFUSE: f32 = "light" / "diffuse";
        /// Default: 1.
        SPECULAR: f32 = "light" / "specular";
        /// Whether the power is independent of the size.
        NORMALIZE: bool = "light" / "normalize";
        /// Whether [`COLOR_TEMPERATURE`] tints the colour.
        ENABLE_COLOR_TEMPERATURE: bool = "light" / "enableColorTemperature";
        /// In kelvin. Default: 6,500.
        COLOR_TEMPERATURE: f32 = "light" / "colorTemperature";
        /// A distant light's diameter, in degrees. Default: 0.53.
        ANGLE: f32 = "light" / "angle";
        /// Of a sphere light. Default: 0.5.
        RADIUS: f32 = "light" / "radius";
        /// Of a rect light. Default: 1.
        WIDTH: f32 = "light" / "width";
        /// Of a rect light. Default: 1.
        HEIGHT: f32 = "light" / "height";
        /// A dome light's latitude-longitude image.
        TEXTURE_FILE: Arc<dyn Asset> = "light" / "texture" / "file";
        /// Default: true.
        SHADOW_ENABLE: bool = "light" / "shadow" / "enable";
    }
}
