//! Scalps that the host deforms, in a buffer of its own.

use fastrand::Rng;
use glam::Vec3;
use primrow_deform::{clear_host_points, read_deformed, set_host_points};
use primrow_gpu::{Gpu, GpuOptions, HostBuffer};
use primrow_scene::schema::{hair, primvars};

use crate::scenes::{groom, tube, tube_points};
use crate::session::{Session, assert_close, widen};

/// A scalp that stands still, with hair.
fn still_scalp() -> Session {
    let session = Session::new();
    let scalp = tube(&session.clock, true).with(primvars::POINTS, tube_points(0.0));
    session.add("/Hair", groom(&[("/Scalp", &scalp)], 200, 2..=9, &mut Rng::with_seed(1)));
    session.add("/Scalp", scalp);
    session
}

/// A heap of its own stands in for the host's buffer.
struct Host(Gpu);

impl Host {
    fn new(session: &Session) -> Self {
        Self(Gpu::new(&session.device, GpuOptions::default()).unwrap())
    }

    /// Writes each point with `gap` words of something else after it, and hands them over.
    #[allow(unsafe_code)]
    fn give(&self, session: &mut Session, path: &str, points: &[Vec3], gap: usize) {
        let vertex = |point: &Vec3| point.to_array().into_iter().chain(vec![f32::NAN; gap]);
        let block = self.0.upload(&Vec::from_iter(points.iter().flat_map(vertex))).unwrap();
        session.submitter.run(&self.0).unwrap();
        let heap = self.0.heap().unwrap();
        let at = heap.segments(block.address(), block.words()).next().unwrap();
        // SAFETY: the page lives until the test ends, and only the next call writes it again.
        let vertices = unsafe { HostBuffer::new(at.buffer, at.offset, at.size) };
        set_host_points(&mut session.runtime, path.into(), vertices, 12 + 4 * gap as u32).unwrap();
    }
}

#[test]
fn hair_follows_the_hosts_vertices_as_it_follows_the_same_points_in_the_scene() {
    let mut session = still_scalp();
    let mut reference = still_scalp();
    reference.set("/Scalp", hair::TARGET_REST, tube_points(0.0));
    let host = Host::new(&session);
    for (time, gap) in [(3.0, 0), (5.0, 5), (7.0, 1)] {
        host.give(&mut session, "/Scalp", &tube_points(time), gap);
        assert!(session.runtime.has_changes());
        reference.set("/Scalp", primvars::POINTS, tube_points(time));
        assert_close(&session.points("/Hair"), &reference.points("/Hair"), 1e-6);
        assert_eq!(session.draw("/Scalp").shape.points, tube_points(time));
    }

    // Only tables of jobs are uploaded, and a frame with no new pose does nothing.
    host.give(&mut session, "/Scalp", &tube_points(8.0), 0);
    let sent = session.frame();
    assert!(sent.upload_bytes < 12 * tube_points(0.0).len() as u64, "{sent:?}");
    assert_eq!(session.frame(), Default::default());

    // An edit runs the chain again, from primrow's own copy.
    session.set("/Scalp", primvars::POINTS, tube_points(1.0));
    assert_eq!(session.draw("/Scalp").shape.points, tube_points(8.0));
    clear_host_points(&mut session.runtime, "/Scalp".into()).unwrap();
    assert_eq!(session.draw("/Scalp").shape.points, tube_points(1.0));
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn an_earlier_time_lies_between_the_last_two_poses() {
    let mut session = still_scalp();
    let host = Host::new(&session);
    for time in [2.0, 6.0] {
        session.set_time(time);
        host.give(&mut session, "/Scalp", &tube_points(time), time as usize);
        session.frame();
    }
    let prims = read_deformed(&mut session.runtime, &mut session.submitter, -1.0).unwrap();
    let between = |(a, b): (Vec3, Vec3)| a.lerp(b, 0.75);
    let expected: Vec<_> =
        tube_points(2.0).into_iter().zip(tube_points(6.0)).map(between).collect();
    assert_close(&widen(&prims[1].points), &widen(&expected), 1e-6);
}

#[test]
fn a_dropped_frame_loses_no_pose_and_a_new_prim_inherits_none() {
    let mut session = still_scalp();
    let host = Host::new(&session);
    host.give(&mut session, "/Scalp", &tube_points(4.0), 0);
    drop(session.runtime.frame(session.submitter.begin().unwrap()).unwrap());
    assert_eq!(session.draw("/Scalp").shape.points, tube_points(4.0));

    session.remove("/Scalp");
    session.add("/Scalp", tube(&session.clock, true));
    assert_eq!(session.draw("/Scalp").shape.points, tube_points(0.0));
}

#[test]
fn bad_input_is_named_and_leaves_the_authored_points() {
    let mut session = still_scalp();
    let host = Host::new(&session);
    let mut points = tube_points(4.0);
    host.give(&mut session, "/Scalp", &points[1..], 2);
    assert_eq!(session.draw("/Scalp").shape.points, tube_points(0.0));
    let short = "/Scalp: the host's buffer holds 55 points but the prim has 56, so it is ignored";
    assert_eq!(session.warnings(), [short]);

    points[9].y = f32::INFINITY;
    host.give(&mut session, "/Scalp", &points, 0);
    points[9] = tube_points(0.0)[9];
    assert_eq!(session.draw("/Scalp").shape.points, points);

    host.give(&mut session, "/Typo", &points, 0);
    session.frame();
    let stray = "/: the host gave points for /Typo, which is no mesh, curves or points";
    assert_eq!(session.warnings(), [stray]);
}
