//! Takes simulations to the frames that are wanted, one frame at a time.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3};
use primrow_gpu::Result;
use primrow_scene::Path;
use primrow_scene::schema::sim;

use super::colliders::Obstacle;
use super::cuts::{CutJob, SPAN_WORDS};
use super::dynamics::Dynamics;
use super::guides::Tables;
use super::history::History;
use super::settings::{GRAVITY, Reader, Settings};
use super::states::State;
use super::{SimLink, Simulation};
use crate::contract::{Job, Points, Run, Scratch};

/// The words of a node in a state, and while it is stepped: the planes of `sim/frame.wgsl`.
const STATE_WORDS: u32 = 3 * 4;
const WORK_WORDS: u32 = 7 * 4;

/// lavapipe ends a thread's loops after 65,535 rounds in all, so long work takes several
/// dispatches.
const ROUNDS: u32 = 60_000;

/// A bounded replay ends a piece after this many frames, or this many steps of single nodes. Those
/// are 25 frames of 16,000 guides, far from the two seconds after which Windows resets a device.
const PIECE_FRAMES: u32 = 64;
const PIECE_NODE_STEPS: u64 = 64 << 20;

/// How often each of the three waves of a gust passes, a second. They share no period.
const GUST_RATES: DVec3 = DVec3::new(0.53, 1.19, 2.31);

primrow_shaders::record!(struct AdvanceJob, "sim/frame.wgsl");

primrow_shaders::record!(struct RetimeJob, "sim/retime.wgsl");

// The settings, with time counted in steps.
primrow_shaders::record!(struct Physics, "sim/frame.wgsl");

/// A row of the kernels that take a groom to its next frame.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row(AdvanceJob, Dynamics, CutJob);

/// The next frame of one job.
struct Due {
    job: usize,
    frame: i64,
    time: f64,
}

/// One groom's way to its next frame.
struct Advance {
    row: AdvanceJob,
    dynamics: Dynamics,
    cut: CutJob,
    threads: u32,
    steps_at_once: u32,
    state: State,
    _work: Scratch,
    grid: Option<Scratch>,
}

impl Simulation {
    /// Simulates until every job has the frames around the run's time. Grooms that need the same
    /// time next go there together. Returns whether they have: a bounded replay may end before.
    pub(super) fn catch_up(&self, jobs: &mut [Job<'_, SimLink>], cx: &mut Run<'_>) -> Result<bool> {
        if cx.replay().is_suspended {
            // Work that is left keeps the links due.
            cx.replay().frames_left += 1;
            return Ok(false);
        }
        let is_bounded = cx.replay().is_bounded && !cx.is_sample();
        let mut frames = 0;
        let mut node_steps = 0;
        loop {
            let next = |(index, job): (usize, &Job<'_, SimLink>)| {
                let History { clock, states, now, .. } = &job.link.history;
                let frame = states.next(clock.moment(now + cx.offset()).frames, clock.preroll)?;
                Some(Due { job: index, frame, time: clock.time(frame) })
            };
            let mut due: Vec<_> = jobs.iter().enumerate().filter_map(next).collect();
            let Some(time) = due.iter().map(|it| it.time).min_by(f64::total_cmp) else {
                return Ok(true);
            };
            if is_bounded && (frames >= PIECE_FRAMES || node_steps >= PIECE_NODE_STEPS) {
                let left = |it: &Due| {
                    let History { clock, now, .. } = &jobs[it.job].link.history;
                    clock.moment(*now).frames.end().abs_diff(it.frame) + 1
                };
                cx.replay().frames_left += due.iter().map(left).max().unwrap_or(1);
                return Ok(false);
            }
            due.retain(|it| it.time == time);

            let offset = time - jobs[0].link.history.now;
            let points =
                self.pose(&Vec::from_iter(due.iter().map(|it| &jobs[it.job])), time, cx)?;
            let retimed = due.iter().filter_map(|it| retime(jobs[it.job].link, it.frame));
            cx.dispatch(&self.retime, &Vec::from_iter(retimed))?;
            let mut advances = Vec::new();
            for (&Due { job, frame, .. }, points) in due.iter().zip(&points) {
                advances.push(prepare(&mut jobs[job], frame, points, offset, cx)?);
            }
            self.step(&advances, cx)?;
            frames += 1;
            node_steps += advances
                .iter()
                .map(|it| u64::from(it.row.nodes) * u64::from(it.row.steps))
                .sum::<u64>();
            for (Due { job, frame, .. }, advance) in due.into_iter().zip(advances) {
                jobs[job].link.history.states.insert(frame, advance.state);
            }
        }
    }

    /// Brings the jobs' fields to `time`, and returns their styled points at that time.
    pub(super) fn pose(
        &self,
        jobs: &[&Job<'_, SimLink>],
        time: f64,
        cx: &mut Run<'_>,
    ) -> Result<Vec<Points>> {
        let mut points: Vec<_> = jobs.iter().map(|job| job.input.clone()).collect();
        let mut fields = Vec::new();
        for job in jobs {
            for collider in &job.link.colliders {
                if let Some(field) = collider.field().filter(|field| !field.shows(time)) {
                    fields.push(field);
                    points.push(job.inputs[collider.input].clone());
                }
            }
        }

        let now = jobs.first().map_or(time, |job| job.link.history.now);
        if time != now + cx.offset() {
            points = cx.sample(&Vec::from_iter(points.iter().map(|it| it.tap)), time - now)?;
        }
        let meshes = points.split_off(jobs.len());

        self.fields.build(&Vec::from_iter(fields.into_iter().zip(&meshes)), time, cx)?;
        Ok(points)
    }

    fn step(&self, advances: &[Advance], cx: &mut Run<'_>) -> Result<()> {
        let _scope = cx.gpu.scope("simulate")?;
        let whole = |it: &Advance| (Row(it.row, it.dynamics, it.cut), it.threads);
        let with_grids = advances.iter().filter(|it| it.grid.is_some());
        cx.dispatch(&self.splat, &Vec::from_iter(with_grids.map(whole)))?;
        cx.dispatch(&self.begin, &Vec::from_iter(advances.iter().map(whole)))?;
        for part in 0.. {
            // A first state is the style itself, and takes no step.
            let share = |&Advance { row, dynamics, cut, threads, steps_at_once, .. }: &Advance| {
                let [first_step, end_step] =
                    [part, part + 1].map(|it| row.steps.min(it * steps_at_once));
                let row = AdvanceJob { first_step, end_step, ..row };
                (row.before != 0 && first_step < end_step)
                    .then_some((Row(row, dynamics, cut), threads))
            };
            match Vec::from_iter(advances.iter().filter_map(share)) {
                work if work.is_empty() => break,
                work => cx.dispatch(&self.steps, &work)?,
            }
        }
        Ok(())
    }
}

/// The work that converts the state before `frame` to that frame's steps, if it has others.
fn retime(link: &mut SimLink, frame: i64) -> Option<(RetimeJob, u32)> {
    let step = link.history.clock.step();
    let state = link.history.states.get_mut(frame - 1)?;
    let ratio = (step / std::mem::replace(&mut state.step, step)) as f32;
    let row = RetimeJob { state: state.memory.address(), ratio };
    (ratio != 1.0).then_some((row, link.guides.nodes))
}

fn prepare(
    job: &mut Job<'_, SimLink>,
    frame: i64,
    points: &Points,
    offset: f64,
    cx: &mut Run<'_>,
) -> Result<Advance> {
    let Tables { guides, guide_count: threads, frames, .. } = job.link.guides.resident(cx.gpu)?;
    let link = &*job.link;
    let clock = &link.history.clock;
    let nodes = link.guides.nodes;
    let colliders = &link.colliders;
    let state = State {
        memory: cx.scratch(nodes * STATE_WORDS + SPAN_WORDS)?,
        world: cx.transform(link.space, Path::ROOT, offset),
        obstacles: colliders.iter().map(|it| it.transform_to(Path::ROOT, offset, cx)).collect(),
        step: clock.step(),
    };
    let known = link.history.states.get(frame - 1);
    let work = cx.scratch(nodes * WORK_WORDS)?;
    let before = known.unwrap_or(&state);

    let settings = Settings::read(&mut Reader::new(&job.data, offset), link.units);
    let row = AdvanceJob {
        guides,
        nodes,
        points: points.address,
        to_world: DMat3::from_mat4(state.world).as_mat3(),
        shift: (state.world.w_axis - before.world.w_axis).truncate().as_vec3(),
        before: known.map_or(0, |state| state.memory.address()),
        after: state.memory.address(),
        work: work.address(),
        first_step: 0,
        end_step: 0,
        steps: clock.steps,
        obstacles: cx.table(&obstacles(link, [before, &state], offset))?,
        obstacle_count: colliders.len() as u32,
        physics: Physics::new(&settings, link, frame),
    };
    let (dynamics, grid) = Dynamics::new(&settings, link, known, &state, frames, cx)?;
    // An upper bound: at each node, a step loops once in each sweep and once for each obstacle, or
    // three times with friction.
    let for_obstacles = row.obstacle_count * if settings.friction > 0.0 { 3 } else { 1 };
    let rounds_per_step = link.guides.longest * (5 + for_obstacles);
    let steps_at_once = (ROUNDS / rounds_per_step).max(1);
    let is_marked = clock.has_cut_at(frame, &job.data.get(sim::CUTS).unwrap_or_default());
    let cut = CutJob::new(link.guides.triangle, settings.teleport_angle, is_marked);
    Ok(Advance { row, dynamics, grid, cut, threads, steps_at_once, state, _work: work })
}

/// The obstacles at the end of each step. They move in straight lines, as the roots do, but for
/// the targets: the kernel moves the hair to where those are at the end of the frame.
fn obstacles(link: &SimLink, [before, after]: [&State; 2], offset: f64) -> Vec<Obstacle> {
    let untransformed: Vec<_> = link.colliders.iter().map(|it| it.obstacle(offset)).collect();
    let has_same_colliders = before.obstacles.len() == after.obstacles.len();
    let earlier = if has_same_colliders { &before.obstacles } else { &after.obstacles };

    let mut all = Vec::new();
    let steps = link.history.clock.steps;
    for step in 1..=steps {
        for (index, collider) in link.colliders.iter().enumerate() {
            let to_go = f64::from(steps - step) / f64::from(steps);
            let to_go = if collider.is_target() { 0.0 } else { to_go };
            let transform =
                after.obstacles[index] + (earlier[index] - after.obstacles[index]) * to_go;
            let origin = after.world.w_axis.lerp(before.world.w_axis, to_go).truncate();
            all.push(untransformed[index].at(transform, origin));
        }
    }
    all
}

impl Physics {
    fn new(settings: &Settings, link: &SimLink, frame: i64) -> Self {
        let clock = &link.history.clock;
        let step = clock.step();
        let metre = link.units.metre;
        // The wind holds for a frame, so it is that of the frame's middle.
        let seconds = clock.epoch + (frame as f64 - 0.5) / clock.rate;
        Self {
            margin: settings.margin as f32,
            metre: metre as f32,
            weight: (GRAVITY * metre * step * step) as f32,
            style: settings.style as f32,
            bend: settings.bend as f32,
            stretch: settings.stretch as f32,
            damping: settings.damping as f32,
            gravity: (settings.gravity * step * step).as_vec3(),
            wind: (settings.wind * step).as_vec3(),
            gust: settings.gust as f32,
            gust_phases: (GUST_RATES * seconds).fract().as_vec3(),
            drag: (settings.drag * step) as f32,
            teleport: (settings.teleport_speed * step) as f32,
        }
    }
}
