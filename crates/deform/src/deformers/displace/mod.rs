//! `PrimrowDisplaceAPI`: points move along their normals, or by a map's colour as a vector.

use std::sync::Arc;

use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Kernel, Result};
use primrow_scene::schema::{primvars, rig};
use primrow_scene::{LocatorSet, Token};

use crate::contract::{Build, Channel, Deformer, Job, Request, Run, listed};
use crate::shared::fans::Fans;
use crate::shared::point_input::PointInput;
use crate::shared::strength::{NotFinite, Strength};
use crate::shared::values::PrimvarError;

pub(crate) struct Displace(Kernel);

impl Default for Displace {
    fn default() -> Self {
        Self(Kernel::new(&primrow_shaders::rig::DISPLACE))
    }
}

pub(crate) struct DisplaceLink {
    strength: Strength,
    direction: Direction,
}

enum Direction {
    /// The smooth normal of a mesh, as the earlier links leave it.
    Surface(Fans),
    /// The authored normals of curves or points.
    Normals(PointInput),
    /// The colours of the map of this name.
    Colors(Token),
}

/// Why a displacement is left out.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("the mode {0:?} is not normal or vector")]
    UnknownMode(Token),
    #[error("the mode vector needs weights")]
    NoVectors,
    #[error("the normals are not triples of numbers")]
    NormalsNotVectors,
    #[error(transparent)]
    Normals(#[from] PrimvarError),
    #[error(transparent)]
    Amount(#[from] NotFinite),
}

primrow_shaders::record!(struct DisplaceRow, "rig/displace.wgsl");

impl Deformer for Displace {
    type Link = DisplaceLink;

    fn locators(&self) -> LocatorSet {
        [rig::RIG].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        requests.extend(Request::listed(prim.data, rig::DISPLACE.name()).map(|entry| entry.0));
    }

    fn build(
        &self,
        previous: Option<DisplaceLink>,
        cx: &mut Build<'_>,
    ) -> Result<DisplaceLink, String> {
        let link = read(previous.as_ref().map(|old| &old.direction), cx);
        let link = link.map_err(|cause| {
            format!("the displacement {:?} is left out: {cause}", cx.request.name)
        })?;
        if previous.is_some_and(|old| {
            old.strength.is_same(&link.strength) && old.direction.is_same(&link.direction)
        }) {
            cx.unchanged();
        }
        Ok(link)
    }

    fn run(&self, jobs: &mut [Job<'_, DisplaceLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let mut work = Vec::new();
        for job in jobs {
            let (amount, weights) =
                job.link.strength.at(cx.offset(), &job.input, job.count).unwrap_or_default();
            let input = job.input.address;
            let output = job.output;
            let row = DisplaceRow { input, fans: 0, vectors: 0, weights, output, amount };
            let row = match &mut job.link.direction {
                Direction::Surface(fans) => {
                    DisplaceRow { fans: fans.address(cx)?, amount: amount * fans.side(), ..row }
                }
                Direction::Normals(normals) => DisplaceRow { vectors: normals.address(cx)?, ..row },
                Direction::Colors(map) => match job.input.find(Channel::MapColors(*map)) {
                    Some(vectors) => DisplaceRow { vectors, ..row },
                    None => DisplaceRow { amount: 0.0, ..row },
                },
            };
            work.push((row, job.count));
        }
        cx.dispatch(&self.0, &work)?;
        Ok(cx.gpu.future())
    }
}

impl Direction {
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Surface(a), Self::Surface(b)) => a == b,
            (Self::Normals(a), Self::Normals(b)) => Arc::ptr_eq(&a.values, &b.values),
            (Self::Colors(a), Self::Colors(b)) => a == b,
            _ => false,
        }
    }
}

fn read(previous: Option<&Direction>, cx: &Build<'_>) -> Result<DisplaceLink, Error> {
    let properties = listed::properties(cx.prim.data, rig::DISPLACE.name(), cx.request.name)
        .cloned()
        .unwrap_or_default();
    let mut map = listed::name(&properties, rig::WEIGHTS);
    let (old_fans, old_normals) = match previous {
        Some(Direction::Surface(fans)) => (Some(fans), None),
        Some(Direction::Normals(normals)) => (None, Some(normals)),
        _ => (None, None),
    };
    let mode = properties.get(rig::MODE).unwrap_or(rig::NORMAL);
    let direction = match (mode, Fans::of(cx.prim.shape, old_fans)) {
        (rig::VECTOR, _) => Direction::Colors(map.take().ok_or(Error::NoVectors)?),
        (rig::NORMAL, Some(fans)) => Direction::Surface(fans),
        (rig::NORMAL, None) => {
            let normals = PointInput::read(&cx.prim, primvars::NORMALS.name(), old_normals)?;
            if normals.values.width != 3 {
                return Err(Error::NormalsNotVectors);
            }
            Direction::Normals(normals)
        }
        _ => return Err(Error::UnknownMode(mode)),
    };
    let strength = Strength::read_with(&properties, rig::AMOUNT, map.map(Channel::Named))?;
    Ok(DisplaceLink { strength, direction })
}
