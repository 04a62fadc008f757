//! Turns every strand as its guides are turned.

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, Mat3};
use primrow_gpu::{Address, Result};
use primrow_scene::Path;
use primrow_scene::schema::rig;

use super::settings::{Reader, Settings};
use super::{SimLink, Simulation};
use crate::{Job, Run, spaces};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TurnsJob {
    states: [Address; 2],
    to_local: [Mat3; 2],
    phase: f32,
    turns: Address,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FollowJob {
    followers: Address,
    turns: Address,
    input: Address,
    output: Address,
    strength: f32,
    weights: Address,
    obstacles: Address,
    obstacle_count: u32,
    margin: f32,
}

impl Simulation {
    /// Writes the jobs' points. They have caught up with the run's time.
    pub(super) fn follow(&self, jobs: &mut [Job<'_, SimLink>], cx: &mut Run<'_>) -> Result<()> {
        let offset = cx.offset();
        let Some(time) = jobs.first().map(|job| job.link.now + offset) else { return Ok(()) };
        self.pose(&Vec::from_iter(&*jobs), time, cx)?;

        let (mut turnings, mut followings, mut held) = (Vec::new(), Vec::new(), Vec::new());
        for job in jobs {
            let link = &mut *job.link;
            let moment = link.clock.moment(time);
            link.states.visit(*moment.frames.start());
            let states = [moment.frames.start(), moment.frames.end()]
                .map(|&frame| link.states.get(frame).expect("the job has caught up"));
            let turns = held.push_mut(cx.scratch(4 * link.guides.nodes)?).address();
            let row = TurnsJob {
                states: states.map(|state| state.memory.address()),
                to_local: states.map(|it| DMat3::from_mat4(spaces::inverse(it.world)).as_mat3()),
                phase: moment.phase as f32,
                turns,
            };
            turnings.push((row, link.guides.nodes));

            let obstacles = link.colliders.iter().map(|collider| {
                collider
                    .obstacle(offset)
                    .at(collider.placement(link.space, offset, cx), DVec3::ZERO)
            });
            let obstacles: Vec<_> = obstacles.collect();
            let scale = cx.transform(link.space, Path::ROOT, offset).determinant().abs().cbrt();
            let settings = Settings::read(&mut Reader::new(&job.data, offset), link.units);
            let [_, (followers, threads)] = link.guides.resident(cx.gpu)?;
            let row = FollowJob {
                followers,
                turns,
                input: job.input.address,
                output: job.output,
                strength: settings.strength as f32,
                weights: job.input.channel(rig::HAIR_SIM_WEIGHTS.name()).unwrap_or(0),
                obstacles: cx.table(&obstacles)?,
                obstacle_count: obstacles.len() as u32,
                margin: if scale > 1e-12 { (settings.margin / scale) as f32 } else { 0.0 },
            };
            followings.push((row, threads));
        }
        let _scope = cx.gpu.scope("follow guides")?;
        cx.dispatch(&self.turns, &turnings)?;
        cx.dispatch(&self.follow, &followings)
    }
}

#[cfg(test)]
mod tests {
    use primrow_shaders::assert_layout;

    use super::*;

    #[test]
    fn the_jobs_lie_as_their_kernels_expect() {
        assert_layout!(TurnsJob { states, to_local, phase, turns }, "sim/turns.wgsl");
        assert_layout!(
            FollowJob {
                followers,
                turns,
                input,
                output,
                strength,
                weights,
                obstacles,
                obstacle_count,
                margin
            },
            "guides/follow.wgsl"
        );
    }
}
