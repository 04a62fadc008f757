//! Points and instances that move by their velocities between samples, instead of interpolating.

use glam::{Quat, Vec3};
use primrow_scene::{Array, Value};

use crate::datum::Datum;
use crate::time::Signal;

/// The first three are also places in [`Motion::signals`].
#[derive(Clone, Copy, PartialEq)]
pub enum InstanceArray {
    Positions,
    Orientations,
    Scales,
}

#[derive(PartialEq)]
pub struct Motion {
    /// Positions, orientations, scales, velocities, accelerations and angular velocities.
    pub signals: [Signal; 6],
    pub time_codes_per_second: f64,
}

impl Motion {
    pub fn at(&self, array: InstanceArray, time: f64) -> Option<Value> {
        let [positions, orientations, _, velocities, accelerations, spins] = &self.signals;
        let velocities = rates(velocities, positions, time);
        let spins = rates(spins, orientations, time);

        let signal = &self.signals[array as usize];
        if velocities.is_none() && spins.is_none() {
            return signal.at(time).into_owned().into_value();
        }
        let elapsed = signal.span_at(time).map_or(0.0, |(start, _)| time - start);
        let seconds = (elapsed / self.time_codes_per_second) as f32;

        match (array, &*signal.held_at(time), velocities, spins) {
            (InstanceArray::Positions, Datum::Value(Value::Vec3s(held)), Some(velocities), _) => {
                let accelerations = rates(accelerations, positions, time);
                let gain = |index: usize| {
                    accelerations.as_ref().map_or(Vec3::ZERO, |all| all[index] * (0.5 * seconds))
                };
                Some(Value::Vec3s(
                    (0..held.len())
                        .map(|index| held[index] + (velocities[index] + gain(index)) * seconds)
                        .collect(),
                ))
            }
            (InstanceArray::Orientations, Datum::Value(Value::Quats(held)), _, Some(spins)) => {
                let rotated = |(&rotation, &spin): (&Quat, &Vec3)| {
                    Quat::from_scaled_axis(spin * seconds.to_radians()) * rotation
                };
                Some(Value::Quats(held.iter().zip(spins.iter()).map(rotated).collect()))
            }
            (_, held, ..) => held.clone().into_value(),
        }
    }
}

/// The rates of change of `values`, if they are sampled at the same times and are as many.
fn rates(rates: &Signal, values: &Signal, time: f64) -> Option<Array<Vec3>> {
    let count = match &*values.held_at(time) {
        Datum::Value(Value::Vec3s(held)) => held.len(),
        Datum::Value(Value::Quats(held)) => held.len(),
        _ => return None,
    };
    match &*rates.held_at(time) {
        Datum::Value(Value::Vec3s(held))
            if held.len() == count && rates.span_at(time)? == values.span_at(time)? =>
        {
            Some(held.clone())
        }
        _ => None,
    }
}
