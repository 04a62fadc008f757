//! Settings of the whole scene, on the root prim.

use glam::Vec2;

use crate::{Path, Token};

schema! {
    fields {
        /// The current time code, from which sampled leaves count their offsets. Default: 0.
        TIME: f64 = "globals" / "time";
        /// The first time code. Default: 0.
        START_TIME: f64 = "globals" / "startTimeCode";
        /// The last time code. Default: 0.
        END_TIME: f64 = "globals" / "endTimeCode";
        /// Default: 24.
        TIME_CODES_PER_SECOND: f64 = "globals" / "timeCodesPerSecond";
        /// The rate of playback. Default: 24.
        FRAMES_PER_SECOND: f64 = "globals" / "framesPerSecond";
        /// `Y` (the default) or `Z`.
        UP_AXIS: Token = "globals" / "upAxis";
        /// Default: 0.01.
        METERS_PER_UNIT: f64 = "globals" / "metersPerUnit";
        /// The name of the root prim that a reference to the scene means.
        DEFAULT_PRIM: Token = "globals" / "defaultPrim";
        /// The camera of the scene's render settings.
        CAMERA: Path = "globals" / "camera";
        /// The width and height that they ask for, in pixels.
        RESOLUTION: Vec2 = "globals" / "resolution";
        /// Whether they turn depth of field off.
        DISABLE_DEPTH_OF_FIELD: bool = "globals" / "disableDepthOfField";
        /// Whether they turn motion blur off.
        DISABLE_MOTION_BLUR: bool = "globals" / "disableMotionBlur";
    }
}
