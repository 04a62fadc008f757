//! The measures of a `Cube`, `Sphere`, `Cylinder`, `Cone`, `Capsule` or `Plane`.

use crate::{Container, Token};

schema! {
    fields {
        /// All of the measures.
        SHAPE: Container = "shape";
        /// A cube's edge. Default: 2.
        SIZE: f64 = "shape" / "size";
        /// Default: 0.5 for a capsule, else 1.
        RADIUS: f64 = "shape" / "radius";
        /// In place of that in a `Cylinder_1` or a `Capsule_1`, at the positive end of the axis.
        RADIUS_TOP: f64 = "shape" / "radiusTop";
        /// The same at the negative end.
        RADIUS_BOTTOM: f64 = "shape" / "radiusBottom";
        /// Without a capsule's caps. Default: 1 for a capsule, else 2.
        HEIGHT: f64 = "shape" / "height";
        /// Of a plane. Default: 2.
        WIDTH: f64 = "shape" / "width";
        /// Of a plane. Default: 2.
        LENGTH: f64 = "shape" / "length";
        /// The spine, or a plane's normal. Default: Z.
        AXIS: Token = "shape" / "axis";
    }
    tokens {
        X = "X";
        Y = "Y";
        Z = "Z";
    }
}
