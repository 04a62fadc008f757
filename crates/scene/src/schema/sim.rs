//! `HairSimulationAPI` and `HairGuidesAPI`: hair that swings, and hair that is made from guides.
//!
//! Vectors and lengths are in the world's axes and the stage's units. Stiffnesses are multiples of
//! a strand's weight on Earth, so they don't depend on those units.

use glam::Vec3;

use crate::{Array, Container, Path};

schema! {
    fields {
        /// All of the simulation's settings.
        SIM: Container = "hairProc" / "sim";
        /// Whether the curves are simulated. Default: false.
        ENABLED: bool = "hairProc" / "sim" / "enabled";
        /// How much of the simulated motion shows, from 0 to 1. Default: 1.
        STRENGTH: f64 = "hairProc" / "sim" / "strength";

        /// The pull toward the styled shape. Default: 3.
        STYLE: f64 = "hairProc" / "sim" / "style";
        /// The resistance to bending. Default: 0.1.
        BEND: f64 = "hairProc" / "sim" / "bend";
        /// The resistance to stretching. Default: 1000.
        STRETCH: f64 = "hairProc" / "sim" / "stretch";
        /// The damping ratio of a strand's swing: at 1 it does not overshoot. Default: 0.2.
        DAMPING: f64 = "hairProc" / "sim" / "damping";
        /// The share of the sag at the start that the style is pre-stressed against. At 1 the
        /// modelled shape is the one at rest under gravity. Default: 0.
        HOLD_STYLE: f64 = "hairProc" / "sim" / "holdStyle";
        /// The resistance to twisting, which holds the pitch of curls. Default: 0.
        TWIST: f64 = "hairProc" / "sim" / "twist";
        /// How firmly hair keeps its styled volume, from 0 to 1. Default: 0.
        VOLUME: f64 = "hairProc" / "sim" / "volume";
        /// The rate, a second, at which hair takes on the velocity of hair around it. Default: 0.
        SELF_FRICTION: f64 = "hairProc" / "sim" / "selfFriction";
        /// The coefficient of friction against colliders and targets. Default: 0.
        FRICTION: f64 = "hairProc" / "sim" / "friction";

        /// In units a second squared. Default: Earth's, down the up axis.
        GRAVITY: Vec3 = "hairProc" / "sim" / "gravity";
        /// The air's velocity, in units a second. Default: none.
        WIND: Vec3 = "hairProc" / "sim" / "wind";
        /// How much the wind varies, as a share of its speed. Default: 0.5.
        GUST: f64 = "hairProc" / "sim" / "gust";
        /// The rate, a second, at which hair takes on the air's velocity. Default: 2.
        DRAG: f64 = "hairProc" / "sim" / "drag";

        /// The spheres, capsules and meshes that hair stays out of.
        COLLIDERS: Array<Path> = "hairProc" / "sim" / "colliders";
        /// Whether hair stays out of its targets too. Default: true.
        COLLIDE_WITH_TARGET: bool = "hairProc" / "sim" / "collideWithTarget";
        /// The distance that hair keeps from them all. Default: 1 mm.
        MARGIN: f64 = "hairProc" / "sim" / "margin";

        /// The time code at which the simulation starts. Default: the scene's start.
        START_TIME: f64 = "hairProc" / "sim" / "startTime";
        /// The seconds for which hair settles before the start. Default: 1.
        PREROLL: f64 = "hairProc" / "sim" / "preroll";
        /// Rounded up to a whole number for each of the scene's frames. Default: 240.
        STEPS_PER_SECOND: f64 = "hairProc" / "sim" / "stepsPerSecond";
        /// A change of a root's velocity within one frame that counts as a jump, in units a
        /// second. Default: 10 m/s.
        TELEPORT_SPEED: f64 = "hairProc" / "sim" / "teleportSpeed";
        /// A sudden rotation of the groom within one frame that counts as a cut, in degrees. At 180
        /// no rotation or scale does. Default: 45.
        TELEPORT_ANGLE: f64 = "hairProc" / "sim" / "teleportAngle";
        /// The first time code of each new shot. Hair goes through a cut undisturbed.
        CUTS: Array<f64> = "hairProc" / "sim" / "cuts";
        /// Whether edits take effect from the current frame on, with no replay. An edit that moves
        /// a target is then motion, and does not bind hair again. Default: false.
        LIVE: bool = "hairProc" / "sim" / "live";

        /// All that chooses the guides of a dense groom.
        GUIDES: Container = "hairProc" / "guides";
        /// The strands that are simulated. Default: those that [`GROOM_GUIDE`] marks.
        GUIDE_INDICES: Array<i32> = "hairProc" / "guides" / "indices";
        /// How many guides are picked where none is authored. Default: one strand in 8, from
        /// 1,024 to 16,384.
        GUIDE_COUNT: i64 = "hairProc" / "guides" / "count";
        /// Unreal's primvar that marks guides.
        GROOM_GUIDE: Container = "primvars" / "groom_guide";

        /// All that fills the targets' triangles with strands. Curve `i` is the guide of point `i`.
        FILL: Container = "hairProc" / "fill";
        /// The number of strands in each triangle.
        FILL_PER_TRIANGLE: i64 = "hairProc" / "fill" / "perTriangle";
        /// The number of strands in all, shared out by area. It overrides [`FILL_PER_TRIANGLE`].
        FILL_STRANDS: i64 = "hairProc" / "fill" / "strands";
        /// Another seed puts the strands elsewhere. Default: 0.
        FILL_SEED: i64 = "hairProc" / "fill" / "seed";
    }
}
