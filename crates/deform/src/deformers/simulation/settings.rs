//! `hairProc:sim`, with its defaults and within its limits.

use std::ops::RangeInclusive;

use glam::{DVec3, Vec3};
use primrow_scene::schema::{globals, shape, sim};
use primrow_scene::{Container, Field};

/// Earth's gravity, in metres a second squared.
pub(super) const GRAVITY: f64 = 9.80665;

/// What the stage says of its axes and units.
#[derive(Clone, Copy)]
pub(super) struct Units {
    /// The units in a metre.
    pub metre: f64,
    up: DVec3,
}

impl Units {
    pub fn read(root: &Container) -> Self {
        let size = root.get(globals::METERS_PER_UNIT).filter(|size| (1e-9..=1e9).contains(size));
        let up = if root.get(globals::UP_AXIS) == Some(shape::Z) { DVec3::Z } else { DVec3::Y };
        Self { metre: 1.0 / size.unwrap_or(0.01), up }
    }
}

/// The settings that may be animated, in the stage's units and seconds.
pub(super) struct Settings {
    pub strength: f64,
    pub style: f64,
    pub bend: f64,
    pub stretch: f64,
    pub damping: f64,
    pub hold_style: f64,
    pub twist: f64,
    pub volume: f64,
    pub self_friction: f64,
    pub friction: f64,
    pub gravity: DVec3,
    pub wind: DVec3,
    pub gust: f64,
    pub drag: f64,
    pub margin: f64,
    pub teleport_speed: f64,
    /// In degrees.
    pub teleport_angle: f64,
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, Units { metre, up }: Units) -> Self {
        Self {
            strength: reader.number(sim::STRENGTH, 1.0, 0.0..=1.0),
            style: reader.number(sim::STYLE, 3.0, 0.0..=1e4),
            bend: reader.number(sim::BEND, 0.1, 0.0..=1e3),
            stretch: reader.number(sim::STRETCH, 1000.0, 1.0..=1e5),
            damping: reader.number(sim::DAMPING, 0.2, 0.0..=100.0),
            hold_style: reader.number(sim::HOLD_STYLE, 0.0, 0.0..=1.0),
            twist: reader.number(sim::TWIST, 0.0, 0.0..=1e3),
            volume: reader.number(sim::VOLUME, 0.0, 0.0..=1.0),
            self_friction: reader.number(sim::SELF_FRICTION, 0.0, 0.0..=1e3),
            friction: reader.number(sim::FRICTION, 0.0, 0.0..=10.0),
            gravity: reader.vector(sim::GRAVITY, -GRAVITY * metre * up, 1000.0 * metre),
            wind: reader.vector(sim::WIND, DVec3::ZERO, 200.0 * metre),
            gust: reader.number(sim::GUST, 0.5, 0.0..=10.0),
            drag: reader.number(sim::DRAG, 2.0, 0.0..=1e3),
            margin: reader.number(sim::MARGIN, 0.001 * metre, 0.0..=metre),
            teleport_speed: reader.number(sim::TELEPORT_SPEED, 10.0 * metre, 0.0..=1e3 * metre),
            teleport_angle: reader.number(sim::TELEPORT_ANGLE, 45.0, 1.0..=180.0),
        }
    }
}

/// Reads settings at one time, and notes those that it had to change.
pub(super) struct Reader<'a> {
    data: &'a Container,
    offset: f64,
    pub warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(data: &'a Container, offset: f64) -> Self {
        Self { data, offset, warnings: Vec::new() }
    }

    pub fn number(&mut self, field: Field<f64>, default: f64, limits: RangeInclusive<f64>) -> f64 {
        let least = *limits.start();
        let most = *limits.end();
        let value = self.data.get_at(field, self.offset);
        let used = value.filter(|it| !it.is_nan()).map_or(default, |it| it.clamp(least, most));
        if value != Some(used) && self.is_authored(field) {
            self.warnings.push(format!(
                "hairProc:sim:{} is not a number from {least} to {most}, so it is {used}",
                field.name()
            ));
        }
        used
    }

    fn vector(&mut self, field: Field<Vec3>, default: DVec3, longest: f64) -> DVec3 {
        let value = self.data.get_at(field, self.offset).map(Vec3::as_dvec3);
        let used =
            value.filter(|it| it.is_finite()).map_or(default, |it| it.clamp_length_max(longest));
        if value != Some(used) && self.is_authored(field) {
            self.warnings.push(format!(
                "hairProc:sim:{} is not a vector of length {longest} at most, so it is {used:.2}",
                field.name()
            ));
        }
        used
    }

    fn is_authored<T>(&self, field: Field<T>) -> bool {
        self.data.source(field).is_some_and(|source| source.value(self.offset).is_some())
    }
}
