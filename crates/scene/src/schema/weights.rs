//! `PrimrowWeightMapAPI`: a weight or a colour for each point, which [deformers](super::rig) read.
//!
//! A prim may have several maps. Each is a container under [`WEIGHTS`], which its name picks.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use crate::{Array, Asset, Container, Path, Token};

schema! {
    fields {
        /// The maps by name.
        WEIGHTS: Container = "primrow" / "weights";

        /// In a map: how a point gets its coordinate. Default: [`UV`].
        MAPPING: Token = "mapping";
        /// In a map: the curve or the `NurbsPatch` that coordinates are measured on.
        DRIVER: Path = "driver";
        /// In a map: the primvar that the mapping [`UV`] reads. Default: `st`.
        UVS: Token = "uvs";
        /// In a map: where the angle of [`CURVE_SPACE`] is 0, in the driver's space. Default: Y.
        UP: Vec3 = "up";

        /// In a map: multiplies the coordinate. Default: 1.
        SCALE: Vec2 = "scale";
        /// In a map: then rotates it counter-clockwise, in degrees.
        ROTATE: f32 = "rotate";
        /// In a map: is then added to it.
        TRANSLATE: Vec2 = "translate";
        /// In a map: what lies beyond 0 and 1. Default: [`CLAMP`].
        WRAP: Token = "wrap";

        /// In a map: what turns a coordinate into a weight. Default: [`RAMP`].
        SOURCE: Token = "source";
        /// In a map: the part of the coordinate that a ramp reads, [`U`] (the default) or [`V`].
        AXIS: Token = "axis";
        /// In a map: where a ramp's keys are, in any order.
        POSITIONS: Array<f32> = "positions";
        /// In a map: a value ramp's keys.
        VALUES: Array<f32> = "values";
        /// In a map: a colour ramp's keys.
        COLORS: Array<Vec3> = "colors";
        /// In a map: what a ramp does between keys. Default: [`LINEAR`].
        INTERPOLATION: Token = "interpolation";
        /// In a map: an image. A run of `#` in its file name stands for the frame number.
        FILE: Arc<dyn Asset> = "file";
        /// In a map: the frame of an image sequence. Default: the current time code.
        FRAME: f64 = "frame";
        /// In a map: the primvar that the source [`FROM_PRIMVAR`] reads.
        PRIMVAR: Token = "primvar";

        /// In a map: the part of a colour that is its weight. Default: [`LUMINANCE`].
        CHANNEL: Token = "channel";
        /// In a map: multiplies what the source gives. Default: 1.
        GAIN: f32 = "gain";
        /// In a map: is then added to it.
        BIAS: f32 = "bias";
    }
    tokens {
        /// The prim's own texture coordinates.
        UV = "uv";
        /// The parameter of the nearest point on a curve, from 0 to 1.
        CURVE = "curve";
        /// The same, and the angle around the curve, from 0 to 1.
        CURVE_SPACE = "curveSpace";
        /// The parameters of the nearest point on a `NurbsPatch`, from 0 to 1.
        SURFACE = "surface";

        CLAMP = "clamp";
        REPEAT = "repeat";
        MIRROR = "mirror";
        BLACK = "black";

        RAMP = "ramp";
        COLOR_RAMP = "colorRamp";
        TEXTURE = "texture";
        FROM_PRIMVAR = "primvar";

        U = "u";
        V = "v";

        STEP = "step";
        LINEAR = "linear";
        SMOOTH = "smooth";
        SPLINE = "spline";

        LUMINANCE = "luminance";
        RED = "r";
        GREEN = "g";
        BLUE = "b";
        ALPHA = "a";
    }
}
