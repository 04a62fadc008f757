//! `HairGuidesAPI`: fills the triangles of a scalp with strands, from a guide at each vertex.

mod look;

use std::sync::Arc;

use glam::Vec3;
use primrow_bridge::PulledPrim;
use primrow_bridge::geometry::{Curves, Shape, ShapeReader};
use primrow_gpu::{Block, GpuFuture, Kernel, Result};
use primrow_runtime::measure;
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::{curves, mesh, primvars, sim, types};
use primrow_scene::{Array, Container, DataSource, LocatorSet};
use primrow_shaders::guides::FILL;
use primrow_shaders::runtime::MEASURE;

use crate::compare::same;
use crate::contract::{Build, Deformer, InputError, Job, Order, Request, Run, Upstream};
use crate::shared::hair_schema::{self, FillAmount};
use crate::shared::map_uses;
use crate::shared::surface_points::{self, TrianglePoint};
use look::Look;

/// The most points that one prim is filled with: 600 MB of them.
const MAX_POINTS: u64 = 50_000_000;

/// The deformer of guides that have a `hairProc:fill:perTriangle` or `hairProc:fill:strands`.
///
/// Curve `i` is the guide of point `i` of the targets, taken in order. Each strand is a fixed
/// blend of the guides at the corners of its triangle.
pub(crate) struct Fill {
    resample: Kernel,
    blend: Kernel,
    weights: Kernel,
    measure: Kernel,
}

impl Default for Fill {
    fn default() -> Self {
        let [resample, blend, weights] =
            ["resample", "blend", "weights"].map(|entry| Kernel::named(&FILL, entry));
        Self { resample, blend, weights, measure: Kernel::new(&MEASURE) }
    }
}

/// One filled groom.
pub(crate) struct FillLink {
    guides: Arc<Curves>,
    amount: FillAmount,
    /// The guides' points, and the topology of each target.
    sources: Vec<Option<DataSource>>,
    strands: Arc<[TrianglePoint]>,
    /// The points of each strand.
    points: u32,
    look: Look,
    /// The strands' topology and primvars.
    made: Container,
    shape: Arc<Shape>,
    /// The strands, and where each guide starts.
    resident: Option<[Block; 2]>,
}

/// Why guides are not filled.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("it is not curves")]
    NotCurves,
    #[error("hairProc:fill is negative")]
    Negative,
    #[error(transparent)]
    Target(#[from] InputError),
    #[error(
        "there are {guides} for the {points} points of the targets; make one at each, in order"
    )]
    GuideCount { guides: usize, points: usize },
    #[error("guide {0} has no point; give it one")]
    EmptyGuide(usize),
    #[error(
        "{strands} strands of {points} points are past the limit of {MAX_POINTS} points; ask \
         hairProc:fill for fewer"
    )]
    TooMany { strands: u64, points: u32 },
    #[error("the targets have no triangle with an area")]
    NoArea,
    /// The problems that reading the strands as a shape found.
    #[error("{}", .0.join("; "))]
    Shape(Vec<String>),
}

primrow_shaders::record!(struct FillJob, "guides/fill.wgsl");

impl Deformer for Fill {
    type Link = FillLink;

    fn locators(&self) -> LocatorSet {
        [sim::FILL].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        let is_set = |field| prim.data.get(field).is_some_and(|count: i64| count != 0);
        let is_asked = |_: &_| is_set(sim::FILL_STRANDS) || is_set(sim::FILL_PER_TRIANGLE);
        if let Some(targets) = hair_schema::targets(prim).filter(is_asked) {
            requests.push(Request::new(Order::GUIDES).reading(&targets));
        }
    }

    fn build(&self, previous: Option<FillLink>, cx: &mut Build<'_>) -> Result<FillLink, String> {
        build(previous, cx).map_err(|cause| format!("only the guides are drawn: {cause}"))
    }

    fn run(&self, jobs: &mut [Job<'_, FillLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let mut resamples = vec![];
        let mut blends = vec![];
        let mut boxes = vec![];
        let mut held = vec![];
        let mut maps = Vec::new();
        for job in jobs {
            let FillLink { guides, strands, points, resident, .. } = &mut *job.link;
            let [strands, starts] = match resident {
                Some(blocks) => blocks,
                none => none.insert([cx.gpu.upload(strands)?, cx.gpu.upload(guides.starts())?]),
            };

            let mut input = job.input.address;
            let points = *points;
            let count = guides.ranges().len() as u32 * points;
            // The blend pairs points by their number, so all guides need as many.
            if count != job.input.count {
                let output = held.push_mut(cx.scratch(3 * count)?).address();
                resamples.push((
                    FillJob { table: starts.address(), input, output, points, count },
                    count,
                ));
                input = output;
            }
            let table = strands.address();
            let output = job.output;
            let count = job.count;
            blends.push((FillJob { table, input, output, points, count }, count.div_ceil(4)));

            // A blend lies among its guides, so their box holds it.
            if job.bounds != 0 {
                boxes.push(measure(job.input.address, job.input.count, job.bounds));
            }

            let guides = guides.ranges().len() as u32;
            let count = count / points;
            for channel in map_uses::drawn_at_roots(&job.data) {
                if let Some(input) = job.input.find_sized(channel, guides) {
                    let output = job.output_for(channel, count, cx)?;
                    maps.push((FillJob { table, input, output, points: 1, count }, count));
                }
            }
        }
        let _scope = cx.gpu.scope("fill")?;
        cx.dispatch(&self.resample, &resamples)?;
        cx.dispatch(&self.blend, &blends)?;
        cx.dispatch(&self.weights, &maps)?;
        cx.dispatch(&self.measure, &boxes)?;
        Ok(cx.gpu.future())
    }
}

fn build(previous: Option<FillLink>, cx: &mut Build<'_>) -> Result<FillLink, Error> {
    let data = cx.prim.shape_data();
    let guides = cx.prim.shape.curves().ok_or(Error::NotCurves)?;
    let amount = FillAmount::read(cx.prim.data).ok_or(Error::Negative)?;
    let targets = targets(guides, cx)?;
    let topologies = targets.iter().map(|target| target.data.source(mesh::MESH));
    let sources = [data.source(primvars::POINTS)].into_iter().chain(topologies);
    let sources: Vec<_> = sources.map(Option::<&DataSource>::cloned).collect();

    let previous = previous.filter(|old| {
        (&old.guides, old.amount, old.sources.len()) == (guides, amount, sources.len())
            && old.sources.iter().zip(&sources).all(|(a, b)| same(a.as_ref(), b.as_ref()))
    });
    let (strands, points) = match &previous {
        Some(old) => (old.strands.clone(), old.points),
        None => lay_out(guides, &targets, amount, cx)?,
    };

    let look = Look::of(cx.prim.shape);
    let link = match previous {
        Some(old) if old.look == look => {
            cx.unchanged();
            FillLink { sources, ..old }
        }
        old => {
            let counts = vec![points as i32; strands.len()];
            let made = look.blend(guides, &strands, points);
            let made = made.with(curves::CURVE_VERTEX_COUNTS, counts);
            let kind = types::BASIS_CURVES;
            let count = strands.len() * points as usize;
            let names = cx.prim.shape.primvars().iter().map(|primvar| primvar.name);
            let read = ShapeReader::new(cx.scene).keeping(names).read_generated(
                kind,
                &over(&made, data),
                count,
            );
            let shape = read.shape.ok_or(Error::Shape(read.problems))?;
            let guides = guides.clone();
            let resident = old.and_then(|old| old.resident);
            FillLink { guides, amount, sources, strands, points, look, made, shape, resident }
        }
    };
    cx.set_shape(link.shape.clone(), over(&link.made, data));
    cx.grow_bounds();
    Ok(link)
}

/// The guides' data, with what was `made` in place of all that varies over them.
fn over(made: &Container, guides: &Container) -> Container {
    let all = guides.container(primvars::PRIMVARS).into_iter().flat_map(Container::iter);
    let is_constant = |primvar| PrimvarReader::new(primvar).interpolation() == primvars::CONSTANT;
    let kept = all.filter(|(name, source)| {
        name.as_str() != "points" && source.as_container().is_some_and(is_constant)
    });
    let kept: Container = kept.map(|(name, source)| (name, source.clone())).collect();
    made.over(&guides.with(primvars::PRIMVARS, kept))
}

fn targets<'a>(guides: &Curves, cx: &Build<'a>) -> Result<Vec<Upstream<'a>>, Error> {
    let targets = (0..cx.request.inputs.len()).map(|index| cx.try_input(index));
    let targets: Vec<_> = targets.collect::<Result<_, _>>()?;
    let points: usize = targets.iter().map(|target| target.authored.point_count() as usize).sum();
    match guides.ranges().len() {
        count if count == points => Ok(targets),
        guides => Err(Error::GuideCount { guides, points }),
    }
}

/// Spreads the strands, and says how many points each has: as many as the finest guide.
fn lay_out(
    guides: &Curves,
    targets: &[Upstream<'_>],
    amount: FillAmount,
    cx: &Build<'_>,
) -> Result<(Arc<[TrianglePoint]>, u32), Error> {
    if let Some(guide) = guides.ranges().position(|range| range.is_empty()) {
        return Err(Error::EmptyGuide(guide));
    }
    let mut triangles = Vec::new();
    let mut first = 0;
    for target in targets {
        let own =
            surface_points::triangles(target, &surface_points::points_at_start(target, cx), cx);
        triangles.extend(own.into_iter().map(|triangle| triangle.map(|corner| first + corner)));
        first += target.authored.point_count();
    }

    let (count, shares) = if amount.is_per_triangle {
        (amount.count.saturating_mul(triangles.len() as u64), vec![1.0; triangles.len()])
    } else {
        let points = surface_points::points_at_start(&cx.prim, cx);
        let roots: Array<Vec3> = guides.ranges().map(|it| points[it.start as usize]).collect();
        (amount.count, surface_points::areas(&triangles, &roots))
    };
    let points = guides.ranges().map(|range| range.len() as u32).fold(2, u32::max);
    if count.max(first.into()).saturating_mul(points.into()) > MAX_POINTS {
        return Err(Error::TooMany { strands: count, points });
    }
    match surface_points::spread(&triangles, &shares, count as usize, amount.seed) {
        strands if strands.is_empty() => Err(Error::NoArea),
        strands => Ok((strands.into(), points)),
    }
}
