//! What `sim/dynamics.wgsl` needs: the held style, twist, friction, and the grid of hair's density.

use glam::{DMat4, Vec4};
use primrow_gpu::{Address, Result};

use super::SimLink;
use super::settings::Settings;
use super::states::State;
use crate::contract::{Run, Scratch};
use crate::transforms;

const GRID_NODE_WORDS: u32 = primrow_shaders::constant!(GRID_NODE_WORDS, "sim/volume.wgsl");

/// Up to this many guides get the coarser grid, so that a cell still holds several.
const FEW_GUIDES: u32 = 512;

/// The greatest pressure, in cells a second squared. It is held for a frame, so too much overshoots:
/// at twice this, single strands of a limp ponytail never come to rest.
const MOST_PRESSURE: f64 = 288.0;

/// Regular frames come at least this often in a second. A longer one gets less pressure.
const LEAST_RATE: f64 = 16.0;

primrow_shaders::record!(pub(super) struct Dynamics, "sim/dynamics.wgsl");

impl Dynamics {
    /// The row for the frame that leads from `before` to `after`, and its empty grid if it has one.
    /// `frames` is the address of the guides' frames.
    pub fn new(
        settings: &Settings,
        link: &SimLink,
        before: Option<&State>,
        after: &State,
        frames: Address,
        cx: &mut Run<'_>,
    ) -> Result<(Self, Option<Scratch>)> {
        let clock = &link.history.clock;
        let side = if link.guides.count() > FEW_GUIDES { 32 } else { 16 };
        let scale = before.unwrap_or(after).world.determinant().abs().cbrt();
        let cell = f64::from(link.guides.size) * scale / f64::from(side);
        let is_wanted = settings.volume > 0.0 || settings.self_friction > 0.0;
        let has_grid = is_wanted && before.is_some() && (1e-15..1e15).contains(&cell);
        let grid =
            has_grid.then(|| cx.scratch(side * side * side * GRID_NODE_WORDS)).transpose()?;
        if let Some(grid) = &grid {
            cx.gpu.fill(grid.address(), grid.words(), 0)?;
        }

        let motions = match settings.friction > 0.0 {
            true => obstacle_motions(before.unwrap_or(after), after, clock.steps),
            false => Vec::new(),
        };
        let pressure = MOST_PRESSURE * (clock.rate / LEAST_RATE).min(1.0).powi(2);
        let row = Self {
            frames,
            hold_style: settings.hold_style as f32,
            twist: settings.twist as f32,
            friction: settings.friction as f32,
            obstacle_motions: cx.table(&motions)?,
            grid: grid.as_ref().map_or(0, Scratch::address),
            side,
            cell: if has_grid { cell as f32 } else { 1.0 },
            pressure: (settings.volume * pressure * cell * clock.step().powi(2)) as f32,
            self_friction: (1.0 - (-settings.self_friction / clock.rate).exp()) as f32,
        };
        Ok((row, grid))
    }
}

/// For each obstacle, the matrix from a point, seen from the hair's origin, to the step in the world
/// that the obstacle takes there.
fn obstacle_motions(before: &State, after: &State, steps: u32) -> Vec<[Vec4; 3]> {
    let from_hair = DMat4::from_translation(after.world.w_axis.truncate());
    let motion = |(index, &now): (usize, &DMat4)| {
        let earlier = before.obstacles.get(index).copied().unwrap_or(now);
        let motion = (now - earlier) * transforms::inverse(now) * from_hair / f64::from(steps);
        transforms::rows(
            Some(motion).filter(transforms::fits_single_precision).unwrap_or(DMat4::ZERO),
        )
    };
    after.obstacles.iter().enumerate().map(motion).collect()
}
