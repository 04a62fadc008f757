//! A load so large that prims are pulled while others are spawned.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use primrow_bridge::{Apply, Interest, Manager, Payload, PrimInfo, Priority, Pull};
use primrow_gpu::testing::TestDevice;
use primrow_scene::schema::{instancer, prim, types};
use primrow_scene::{Edit, LocatorSet, Path, Prim};

use crate::Rig;
use crate::prims::{at, cube, strip};

const PRIMS: u32 = 20_000;

/// Counts the prims that it is shown with their own entities, in the world that has them.
struct Witness(Arc<AtomicUsize>);

impl Manager for Witness {
    type Row = ();

    fn interest(&self) -> Interest {
        Interest::new(Priority::DEFORMERS, LocatorSet::default())
    }

    fn pull(&self, pull: &Pull<'_>, _: &mut Payload<()>) {
        for prim in pull.prims() {
            assert_eq!(pull.world.get::<PrimInfo>(prim.entity).unwrap().path, prim.path);
            self.0.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn apply(&mut self, _: Payload<()>, _: &mut Apply<'_>) {}
}

/// Parents that are there before the load.
fn old_prims(edit: &mut Edit<'_>) {
    edit.add("/Moved", Prim::new(types::XFORM).with(prim::XFORM, at(100.0)));
    edit.add("/Hidden", Prim::new(types::XFORM).with(prim::VISIBILITY, false));
    edit.add("/Moved/Retyped/Old", cube(3.0));
    edit.add("/Part/Cube", cube(0.5));
}

/// Prims beneath old and new parents, of which `groups` in 100 are no gprims.
fn new_prims(groups: u32) -> Vec<(Path, Prim)> {
    let mut rng = Rng::with_seed(1);
    let mut paths = ["/", "/Moved", "/Hidden", "/Moved/Retyped"].map(Path::new).to_vec();
    let mut prims = vec![(paths[3], cube(7.0))];
    for index in 0..PRIMS {
        let prim = match rng.u32(..100) {
            0 => Prim::new(types::XFORM).with(instancer::INSTANCE_OF, Path::new("/Part")),
            1 => strip(1, 0.0).with(prim::PURPOSE, "unknown"),
            2 => cube(1.0).with(prim::VISIBILITY, false),
            roll if roll < groups => Prim::new(types::XFORM).with(prim::XFORM, at(2.0)),
            _ => cube(rng.u8(..).into()),
        };
        let path = paths[rng.usize(..paths.len())].child(&*format!("p{index}"));
        paths.extend(rng.bool().then_some(path));
        prims.push((path, prim));
    }
    prims
}

#[test]
fn one_large_batch_gives_what_small_ones_give() {
    let device = TestDevice::new();
    for groups in [10, 80] {
        let prims = new_prims(groups);
        let load = |batch: usize| {
            let mut rig = Rig::new(&device);
            let seen = Arc::new(AtomicUsize::new(0));
            rig.runtime.bridge_mut().add_manager(Witness(seen.clone())).unwrap();
            rig.edit(old_prims);
            seen.store(0, Ordering::Relaxed);
            for prims in prims.chunks(batch) {
                rig.edit(|edit| prims.iter().for_each(|(path, it)| edit.add(*path, it.clone())));
            }
            assert_eq!(seen.load(Ordering::Relaxed), prims.len());
            (rig.draws(), rig.warnings())
        };
        let large = load(prims.len());
        assert!(large.0.len() > 1000 && large.1.len() > 100);
        assert!(large == load(1000), "{groups} in 100 are groups");
    }
}
