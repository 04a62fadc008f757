//! Rotates the segments of every strand as those of its guides are rotated.

use glam::{DMat3, DVec3};
use primrow_gpu::Result;
use primrow_scene::Path;

use super::guides::Tables;
use super::settings::{Reader, Settings};
use super::{SimLink, Simulation};
use crate::contract::{Channel, Job, Run, StrandEffect};
use crate::transforms;

primrow_shaders::record!(struct RotationsJob, "sim/rotations.wgsl");

primrow_shaders::record!(struct FollowJob, "sim/follow.wgsl");

impl Simulation {
    /// Writes the jobs' points. They have caught up with the run's time.
    pub(super) fn follow(&self, jobs: &mut [Job<'_, SimLink>], cx: &mut Run<'_>) -> Result<()> {
        let offset = cx.offset();
        let Some(time) = jobs.first().map(|job| job.link.history.now + offset) else {
            return Ok(());
        };
        self.pose(&Vec::from_iter(&*jobs), time, cx)?;

        let mut rotation_work = Vec::new();
        let mut follow_work = Vec::new();
        let mut held = Vec::new();
        for job in jobs {
            let link = &mut *job.link;
            let moment = link.history.clock.moment(time);
            link.history.states.visit(*moment.frames.start());
            let states = [moment.frames.start(), moment.frames.end()]
                .map(|&frame| link.history.states.get(frame).expect("the job has caught up"));
            let rotations = held.push_mut(cx.scratch(4 * link.guides.nodes)?).address();
            let row = RotationsJob {
                states: states.map(|state| state.memory.address()),
                to_local: states
                    .map(|it| DMat3::from_mat4(transforms::inverse(it.world)).as_mat3()),
                phase: moment.phase as f32,
                rotations,
            };
            rotation_work.push((row, link.guides.nodes));

            let obstacles = link.colliders.iter().map(|collider| {
                collider
                    .obstacle(offset)
                    .at(collider.transform_to(link.space, offset, cx), DVec3::ZERO)
            });
            let obstacles: Vec<_> = obstacles.collect();
            // The margin is in the world's units, and the kernel works in the hair's space.
            let scale = cx.transform(link.space, Path::ROOT, offset).determinant().abs().cbrt();
            let settings = Settings::read(&mut Reader::new(&job.data, offset), link.units);
            let Tables { followers, follower_count, .. } = link.guides.resident(cx.gpu)?;
            let row = FollowJob {
                followers,
                rotations,
                input: job.input.address,
                output: job.output,
                strength: settings.strength as f32,
                weights: job
                    .input
                    .find(Channel::StrandWeights(StrandEffect::Simulation))
                    .unwrap_or(0),
                obstacles: cx.table(&obstacles)?,
                obstacle_count: obstacles.len() as u32,
                margin: if scale > 1e-12 { (settings.margin / scale) as f32 } else { 0.0 },
            };
            follow_work.push((row, follower_count));
        }
        let _scope = cx.gpu.scope("follow guides")?;
        cx.dispatch(&self.rotations, &rotation_work)?;
        cx.dispatch(&self.follow, &follow_work)
    }
}
