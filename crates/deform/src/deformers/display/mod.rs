//! The last link of a rigged prim, which has its colours, normals, widths and weights drawn.

use std::sync::Arc;

use primrow_bridge::PulledPrim;
use primrow_bridge::geometry::{Interpolation, Shape};
use primrow_gpu::{GpuFuture, Result};
use primrow_runtime::{Overlay, Varying};
use primrow_scene::schema::{hair, rig, types};
use primrow_scene::{Container, LocatorSet};
use smallvec::SmallVec;

use crate::contract::listed::{self, Entry};
use crate::contract::{Build, Channel, Deformer, Job, Order, Request, Run, Widths, to_gpu_error};
use crate::shared::map_uses::{self, MapUse};

const ORDER: Order = Order(Order::SUBDIVISION.0 + 1);

pub(crate) struct Display;

pub(crate) struct DisplayLink {
    /// What is drawn. An overlay lasts only as long as it does.
    shape: Arc<Shape>,
    weights: Option<MapUse>,
    widths: Option<Widths>,
}

impl Deformer for Display {
    type Link = DisplayLink;

    fn locators(&self) -> LocatorSet {
        [rig::RIG, hair::HAIR].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        let data = prim.data;
        let is_scaled =
            || data.source(rig::HAIR_WIDTH_SCALE).is_some() || map_uses::shown(data).is_some();
        if data.source(rig::RIG).is_some() || (prim.kind == types::BASIS_CURVES && is_scaled()) {
            requests.push(Request::new(ORDER));
        }
    }

    fn build(
        &self,
        previous: Option<DisplayLink>,
        cx: &mut Build<'_>,
    ) -> Result<DisplayLink, String> {
        let prim = cx.prim;
        check_the_list(prim.data, cx);
        let widths = prim.widths();
        let link =
            DisplayLink { shape: prim.shape.clone(), weights: map_uses::shown(prim.data), widths };
        if previous.is_some_and(|old| {
            Arc::ptr_eq(&old.shape, &link.shape)
                && (old.weights, old.widths) == (link.weights, link.widths)
        }) {
            cx.unchanged();
        }
        cx.keep_points();
        Ok(link)
    }

    fn run(&self, jobs: &mut [Job<'_, DisplayLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        for job in jobs {
            let Some(shape) = job.shape else { continue };
            let varying = |channel, interpolation| {
                Some(Varying { address: job.input.find(channel)?, interpolation })
            };
            // A link of the program's own may have made other points than the weights belong to.
            let strands = job.link.shape.curves().map_or(0, |curves| curves.ranges().len() as u32);
            let weights = |map: MapUse| {
                let count = if map.is_at_roots() { strands } else { job.count };
                let address = job.input.find_sized(map.channel(), count)?;
                Some(Varying { address, interpolation: map.interpolation() })
            };
            let widths = |Widths { interpolation, greatest }| {
                Some((varying(Channel::Widths, interpolation)?, greatest))
            };

            let mut overlay = Overlay::default();
            overlay.colors = varying(Channel::Colors, Interpolation::Vertex);
            overlay.normals = varying(Channel::Normals, Interpolation::FaceVarying);
            overlay.weights = job.link.weights.and_then(weights);
            overlay.widths = job.link.widths.and_then(widths);
            cx.geometry.overlay(shape, overlay).map_err(to_gpu_error)?;
        }
        Ok(cx.gpu.future())
    }
}

fn check_the_list(data: &Container, cx: &mut Build<'_>) {
    let known = [rig::BLEND, rig::DISPLACE, rig::KERNEL];
    if data.get(rig::DEFORMERS).is_none() && known.iter().any(|&kind| data.source(kind).is_some()) {
        cx.warn(
            "no deformer runs, since there is no primrow:deformers; list them there \
             as kind:name tokens",
        );
    }
    // A displacement needs no property, so a misspelt name would move every point by one unit.
    for Entry { kind, name, .. } in
        listed::entries(data).filter(|it| it.kind == rig::DISPLACE.name())
    {
        if data.source(rig::DISPLACE).is_some() && listed::properties(data, kind, name).is_none() {
            cx.warn(format!("the displacement {name:?} has no properties; check its name"));
        }
    }
    // An entry that no deformer took up may be meant for another program, but then it has
    // properties.
    let orders: SmallVec<[Order; 16]> =
        cx.links_of(cx.prim.path).map(|link| link.request.order).collect();
    for entry in listed::entries(data) {
        let is_taken_up = orders.binary_search(&entry.order).is_ok();
        if !is_taken_up && listed::properties(data, entry.kind, entry.name).is_none() {
            cx.warn(format!(
                "primrow:deformers lists the kind {:?}, which is not blend, displace or kernel",
                entry.kind
            ));
        }
    }
}
