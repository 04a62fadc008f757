//! The chain itself, with kinds of link that are made outside the crate.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use parking_lot::Mutex;
use primrow_bridge::PulledPrim;
use primrow_bridge::geometry::{Shape, ShapeReader};
use primrow_deform::{Build, Deform, Deformer, Job, Order, Request, Run, read_deformed};
use primrow_gpu::{GpuFuture, Kernel, Result};
use primrow_runtime::Options;
use primrow_scene::schema::{primvars, types};
use primrow_scene::{Array, Container, Field, Locator, LocatorSet, Path, Prim, Token};

use crate::rigs::Author;
use crate::session::{Session, with};

const KERNEL: &str = r#"
#include "runtime/jobs.wgsl"

#record
struct Row { input: u32, other: u32, output: u32, factor: f32 }

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = find_job(group, lane);
    if thread.index < thread.count {
        let row = load_Row(thread.row);
        let point = load_vec3f(row.input + 3u * thread.index) * row.factor;
        store_vec3f(row.output + 3u * thread.index, point + load_vec3f(row.other));
    }
}"#;

/// For each container in `scale`, in order: multiplies the points by its `factor`, and adds the
/// first point of its `other`. It logs the links of each run.
#[derive(Clone, Default)]
struct Scale(Arc<Mutex<Vec<Vec<String>>>>);

fn factor(data: &Container, name: Token, offset: f64) -> Option<f32> {
    data.get_at(Field::new(Locator::new("scale").child(name).child("factor")), offset)
}

impl Deformer for Scale {
    type Link = (Token, f32);

    fn locators(&self) -> LocatorSet {
        ["scale"].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        let links = prim.data.container("scale").into_iter().flat_map(Container::iter);
        for ((name, link), index) in links.zip(0..) {
            let other = link.as_container().unwrap().get(Field::<Path>::new("other"));
            requests.push(Request::new(Order::listed(index)).named(name).reading(other.as_slice()));
        }
    }

    fn build(
        &self,
        old: Option<Self::Link>,
        cx: &mut Build<'_>,
    ) -> std::result::Result<Self::Link, String> {
        let link =
            (cx.request.name, factor(cx.prim.data, cx.request.name, 0.0).ok_or("no factor")?);
        if old == Some(link) {
            cx.unchanged();
        }
        Ok(link)
    }

    fn run(&self, jobs: &mut [Job<'_, Self::Link>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let mut names: Vec<_> =
            jobs.iter().map(|job| format!("{}.{}", job.path, job.link.0)).collect();
        names.sort();
        self.0.lock().push(names);

        let row = |job: &Job<'_, Self::Link>| {
            let factor = factor(&job.data, job.link.0, cx.offset()).unwrap();
            let other = job.inputs.first().map_or(0, |other| other.address);
            ([job.input.address, other, job.output, factor.to_bits()], job.count)
        };
        let work: Vec<_> = jobs.iter().map(row).collect();
        cx.dispatch(&Kernel::new(&primrow_shaders::compile("scale.wgsl", KERNEL).unwrap()), &work)?;
        Ok(cx.gpu.future())
    }
}

/// Follows a prim's points with the same points one time code earlier, which doubles their number.
struct Trail;

impl Deformer for Trail {
    type Link = Arc<Shape>;

    fn locators(&self) -> LocatorSet {
        ["trail"].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        requests.extend(prim.data.source("trail").map(|_| Request::new(Order::SUBDIVISION)));
    }

    fn build(
        &self,
        old: Option<Arc<Shape>>,
        cx: &mut Build<'_>,
    ) -> std::result::Result<Arc<Shape>, String> {
        let count = 2 * cx.prim.shape.point_count();
        let read = || {
            ShapeReader::new(cx.scene)
                .read_generated(cx.prim.kind, cx.prim.data, count as usize)
                .shape
        };
        let shape = old.filter(|old| old.point_count() == count).or_else(read).unwrap();
        cx.set_shape(shape.clone(), cx.prim.data.clone());
        Ok(shape)
    }

    fn run(&self, jobs: &mut [Job<'_, Arc<Shape>>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let taps: Vec<_> = jobs.iter().map(|job| job.input.tap).collect();
        for (job, earlier) in jobs.iter().zip(cx.sample(&taps, cx.offset() - 1.0)?) {
            let words = 3 * job.input.count;
            cx.gpu.copy(job.input.address, job.output, words)?;
            cx.gpu.copy(earlier.address, job.output + words, words)?;
        }
        Ok(cx.gpu.future())
    }
}

fn session() -> (Session, Scale) {
    let scale = Scale::default();
    (Session::with(Deform::default().with(Trail).with(scale.clone()), Options::default()), scale)
}

/// One point at X = 1, with links given by name, factor and other prim.
fn dot(links: &[(&str, f32, &str)]) -> Prim {
    let prim = Prim::new(types::POINTS).with(primvars::POINTS, [Vec3::X]);
    links.iter().fold(prim, |prim, &(name, factor, other)| {
        let others: Array<Path> = (!other.is_empty()).then(|| other.into()).into_iter().collect();
        let prim = with(prim, &*format!("scale/{name}/factor"), factor);
        with(prim, &*format!("scale/{name}/other"), others)
    })
}

fn xs(session: &mut Session) -> Vec<f64> {
    session.draws().iter().flat_map(|draw| draw.world_points()).map(|point| point.x).collect()
}

impl Scale {
    fn take(&self) -> Vec<String> {
        self.0.lock().drain(..).map(|run| run.join(" ")).collect()
    }
}

#[test]
fn links_run_in_order_share_dispatches_and_run_again_only_when_they_must() {
    let (mut session, log) = session();
    session.add("/A", dot(&[("p", 2.0, ""), ("q", 3.0, "/B"), ("r", 10.0, "")]));
    session.add("/B", dot(&[("p", 5.0, ""), ("q", 1.0, "/C")]));
    session.add("/C", dot(&[]));
    assert_eq!(xs(&mut session), [120.0, 6.0, 1.0]);
    assert_eq!(log.take(), ["/A.p /B.p", "/B.q", "/A.q", "/A.r"]);
    assert!(
        session.runtime.stage::<Deform>().unwrap().future("/A".into()).unwrap().status().is_ok()
    );

    session.set("/A", "scale/r/factor", 100.0);
    assert_eq!(xs(&mut session), [1200.0, 6.0, 1.0]);
    assert_eq!(log.take(), ["/A.r"]);

    session.set("/C", primvars::POINTS, vec![Vec3::X * 2.0]);
    assert_eq!(xs(&mut session), [1300.0, 7.0, 2.0]);
    assert_eq!(log.take(), ["/B.q", "/A.q", "/A.r"]);

    session.set("/C", primvars::WIDTHS, primvars::primvar(2.0, primvars::CONSTANT));
    assert_eq!(xs(&mut session), [1300.0, 7.0, 2.0]);
    assert_eq!(log.take(), [""; 0]);

    session.set("/A", "scale/r/factor", Token::new("many"));
    assert_eq!(xs(&mut session), [13.0, 7.0, 2.0]);
    assert_eq!(session.warnings(), ["/A: no factor"]);
}

#[test]
fn a_cycle_is_cut_and_named_until_it_is_mended() {
    let (mut session, _) = session();
    session.add("/A", dot(&[("p", 2.0, ""), ("q", 1.0, "/B")]));
    session.add("/B", dot(&[("q", 1.0, "/C")]));
    session.add("/C", dot(&[("q", 1.0, "/A")]));
    session.add("/D", dot(&[("q", 1.0, "/A")]));
    assert_eq!(xs(&mut session), [2.0, 1.0, 1.0, 3.0]);
    let warnings = session.warnings();
    assert_eq!(warnings.len(), 3);
    assert!(
        warnings[0].contains("/A follows /B, which follows /C, which follows /A;"),
        "{warnings:?}"
    );

    session.add("/C", dot(&[]));
    assert_eq!(xs(&mut session), [4.0, 2.0, 1.0, 5.0]);
    assert_eq!(session.warnings(), [""; 0]);
}

#[test]
fn a_link_can_change_the_topology_and_sample_what_leads_to_it() {
    let (mut session, _) = session();
    let growing = session.clock.animate(|time| vec![Vec3::X * time as f32]);
    session.add(
        "/A",
        with(
            with(dot(&[("p", 0.0, "/B")]), "scale/p/factor", session.clock.animate(|t| t)),
            "trail",
            true,
        ),
    );
    session.add("/B", with(dot(&[("p", 10.0, "")]), primvars::POINTS, growing));
    session.set_time(3.0);
    assert_eq!(xs(&mut session), [33.0, 22.0, 30.0]);

    let later = read_deformed(&mut session.runtime, &mut session.submitter, 2.0).unwrap();
    assert_eq!(*later[0].points, [Vec3::X * 55.0, Vec3::X * 44.0]);
    assert_eq!(later[0].shape.as_ref().unwrap().point_count(), 2);
}

#[test]
fn shutter_samples_follow_the_scene_and_cost_nothing_while_it_stands() {
    let (mut session, _) = session();
    session.runtime.stage_mut::<Deform>().unwrap().set_shutter(&[-0.25, 0.25]);
    session.add("/A", with(dot(&[("p", 0.0, "")]), "scale/p/factor", session.clock.animate(|t| t)));
    for time in [1.0, 2.0] {
        session.set_time(time);
        session.frame();
        assert_eq!(session.frame().dispatches, 0);

        let gpu = session.runtime.gpu();
        let deform = session.runtime.stage::<Deform>().unwrap();
        let samples = deform.shutter_samples().iter();
        let reads: Vec<_> =
            samples.map(|prims| gpu.read::<f32>(prims[0].points.address, 1).unwrap()).collect();
        session.submitter.run(gpu).unwrap();
        let found: Vec<_> = reads.iter().map(|read| f64::from(read.get().unwrap()[0])).collect();
        assert_eq!(found, [time - 0.25, time + 0.25]);
    }
}

#[test]
fn a_dropped_frame_or_a_new_device_loses_nothing() {
    let (mut session, _) = session();
    session.add("/A", dot(&[("p", 2.0, ""), ("q", 3.0, "")]));
    drop(session.runtime.frame(session.submitter.begin().unwrap()).unwrap());
    assert_eq!(session.points("/A"), [DVec3::X * 6.0]);

    session.runtime.move_to(&session.device).unwrap();
    session.set("/A", "scale/q/factor", 4.0);
    assert_eq!(session.points("/A"), [DVec3::X * 8.0]);
    session.runtime.move_to(&session.device).unwrap();
    assert_eq!(session.points("/A"), [DVec3::X * 8.0]);
}

#[test]
fn random_rewiring_equals_a_fresh_load() {
    let (mut session, _) = session();
    let mut random = fastrand::Rng::with_seed(1);
    for step in 0..120 {
        let [path, other] = [0; 2].map(|_| ["/A", "/B", "/C", "/D"][random.usize(..4)]);
        let links = [("p", random.u8(1..3).into(), ""), ("q", 2.0, other)];
        match random.u8(..6) {
            0 => session.remove(path),
            1 => session.add(path, with(dot(&links[..1]), "trail", true)),
            _ => session.add(path, dot(&links[random.usize(..2)..random.usize(1..=2)])),
        }
        if step % 6 == 5 {
            session
                .assert_equals_a_fresh_load(Deform::default().with(Trail).with(Scale::default()));
        } else if random.bool() {
            session.frame();
        }
    }
}

/// Takes up each `idle:NAME` of the list, and does nothing.
struct Idle;

impl Deformer for Idle {
    type Link = ();

    fn locators(&self) -> LocatorSet {
        ["primrow"].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        requests.extend(Request::listed(prim.data, "idle".into()).map(|(request, _)| request));
    }

    fn build(&self, _: Option<()>, cx: &mut Build<'_>) -> Result<(), String> {
        cx.keep_points();
        Ok(())
    }

    fn run(&self, _: &mut [Job<'_, ()>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        Ok(cx.gpu.future())
    }
}

#[test]
fn a_listed_kind_with_no_properties_is_reported_only_if_no_deformer_takes_it_up() {
    let mut session = Session::with(Deform::default().with(Idle), Options::default());
    session.add("/A", dot(&[]).deformers(&["idle:a", "idel:b"]));
    session.frame();
    let unknown = r#"the kind "idel", which is not blend, displace or kernel"#;
    assert_eq!(session.warnings(), [format!("/A: primrow:deformers lists {unknown}")]);
}
