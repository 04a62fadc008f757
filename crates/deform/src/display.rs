//! The last link of a rigged prim, which has its colours, normals, widths and weights drawn.

use std::sync::{Arc, LazyLock};

use primrow_bridge::PulledPrim;
use primrow_bridge::geometry::{Interpolation, Shape};
use primrow_gpu::{GpuFuture, Result};
use primrow_runtime::{Overlay, Varying};
use primrow_scene::schema::{hair, rig, types};
use primrow_scene::{Container, LocatorSet, Token};

use crate::chain::from_runtime;
use crate::stated::Stated;
use crate::strand_scale::ScaleLink;
use crate::{Build, Deformer, Job, Order, Request, Run, stated, weights};

const ORDER: Order = Order(Order::SUBDIVISION.0 + 1);

/// The channel of a colour for each point. No map has this name, since it has a space.
pub(crate) fn colors() -> Token {
    static NAME: LazyLock<Token> = LazyLock::new(|| Token::new("drawn colours"));
    *NAME
}

/// The channel of the widths of curves.
pub(crate) fn widths() -> Token {
    static NAME: LazyLock<Token> = LazyLock::new(|| Token::new("drawn widths"));
    *NAME
}

/// The channel of a normal for each corner of a mesh.
pub(crate) fn normals() -> Token {
    static NAME: LazyLock<Token> = LazyLock::new(|| Token::new("drawn normals"));
    *NAME
}

pub(crate) struct Display;

pub(crate) struct DisplayLink {
    /// What is drawn. An overlay lasts only as long as it does.
    shape: Arc<Shape>,
    weights: Option<(Token, Interpolation)>,
    widths: Option<(Interpolation, f32)>,
}

impl DisplayLink {
    /// What each value of the channel of widths belongs to, if that is drawn.
    pub fn widths(&self) -> Option<Interpolation> {
        self.widths.map(|widths| widths.0)
    }
}

impl Deformer for Display {
    type Link = DisplayLink;

    fn locators(&self) -> LocatorSet {
        [rig::RIG, hair::HAIR].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        let data = prim.data;
        let is_scaled =
            || data.source(rig::HAIR_WIDTH_SCALE).is_some() || weights::shown(data).is_some();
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
        let widths = prim.links::<ScaleLink>().find_map(|(_, it)| it.widths(prim.shape.curves()?));
        let link =
            DisplayLink { shape: prim.shape.clone(), weights: weights::shown(prim.data), widths };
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
            let varying = |(name, interpolation)| {
                Some(Varying { address: job.input.channel(name)?, interpolation })
            };
            let mut overlay = Overlay::default();
            overlay.colors = varying((colors(), Interpolation::Vertex));
            overlay.normals = varying((normals(), Interpolation::FaceVarying));
            // A link of the program's own may have made other points than the weights belong to.
            let strands = job.link.shape.curves().map_or(0, |curves| curves.ranges().len() as u32);
            let fits = |&(name, rate): &(Token, Interpolation)| {
                let count = if rate == Interpolation::Uniform { strands } else { job.count };
                job.input.channel_of(name, count).is_some()
            };
            overlay.weights = job.link.weights.filter(fits).and_then(varying);
            overlay.widths =
                job.link.widths.and_then(|(rate, most)| Some((varying((widths(), rate))?, most)));
            cx.geometry.overlay(shape, overlay).map_err(from_runtime)?;
        }
        Ok(cx.gpu.future())
    }
}

fn check_the_list(data: &Container, cx: &mut Build<'_>) {
    let known = [rig::BLEND, rig::DISPLACE, rig::KERNEL];
    if data.get(rig::DEFORMERS).is_none() && known.iter().any(|&kind| data.source(kind).is_some()) {
        cx.warn(
            "no deformer runs, since there is no primrow:deformers; list them there as kind:name tokens",
        );
    }
    // A displacement needs no property, so a misspelt name would move every point by one unit.
    for Stated { kind, name, .. } in stated::all(data).filter(|it| it.kind == rig::DISPLACE.name())
    {
        if data.source(rig::DISPLACE).is_some() && stated::properties(data, kind, name).is_none() {
            cx.warn(format!("the displacement {name:?} has no properties; check its name"));
        }
    }
    // A kind that isn't built in may be the program's own, but then it has properties.
    let known = known.map(|kind| kind.name());
    for entry in stated::all(data).filter(|entry| !known.contains(&entry.kind)) {
        if stated::properties(data, entry.kind, entry.name).is_none() {
            cx.warn(format!(
                "primrow:deformers lists the kind {:?}, which is not blend, displace or kernel",
                entry.kind
            ));
        }
    }
}
