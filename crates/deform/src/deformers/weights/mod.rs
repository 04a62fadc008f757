//! `PrimrowWeightMapAPI`, in three steps, so that only what changed runs again.
//!
//! A [`mapping`] gives each site a coordinate, once. A [`source`] turns that into a weight, on the
//! device. Other links [use](map_uses) the weights as one packed array, which is a channel.

mod error;
mod mapping;
mod ramp;
mod sites;
mod source;
mod texture;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Vec2;
use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Kernel, Result};
use primrow_scene::schema::{hair, nurbs, rig, types, weights};
use primrow_scene::{Container, LocatorSet, Path, SceneView, Token};
use primrow_shaders::rig::SOURCE;

use self::error::Error;
use self::mapping::Mapping;
use self::sites::{Binding, Kind, Sites, Target};
use self::source::{Arrays, Data, Source};
use crate::compare::same_topology;
use crate::contract::{Build, Channel, Deformer, Job, Order, Request, RestTarget, Run, listed};
use crate::shared::current_time;
use crate::shared::map_uses::{self, Form, MapUse};
use crate::shared::upload::Upload;

/// Maps of strands come once the hair is bound, and maps of points just before what reads them.
const AT_ROOTS: Order = Order(Order::HAIR.0 + 500);
const AT_POINTS: Order = Order(Order::listed(0).0 - 1);

/// The deformer that evaluates weight maps. Clones share their count of mappings.
///
/// A link of your own that `primrow:deformers` lists, and that has a property `weights`, finds
/// that map in the [channel](crate::Points::channel) of the map's name: one `f32` for each point.
#[derive(Clone)]
pub struct WeightMaps {
    kernel: Kernel,
    ramp_kernel: Kernel,
    mappings: Arc<AtomicU64>,
}

impl Default for WeightMaps {
    fn default() -> Self {
        Self {
            kernel: Kernel::named(&SOURCE, "main"),
            ramp_kernel: Kernel::named(&SOURCE, "ramp_weights"),
            mappings: Arc::default(),
        }
    }
}

/// One map of one prim, in one form.
pub struct MapLink {
    size: Size,
    channel: Channel,
    /// None if the map is unusable. Then its weights are zero.
    map: Option<Map>,
}

#[derive(Clone, Copy, PartialEq)]
struct Size {
    /// The numbers to write for each site.
    width: u32,
    sites: u32,
}

struct Map {
    properties: Container,
    sites: Sites,
    /// None for a source that needs no coordinates.
    mapped: Option<(Mapping, Arc<Upload<Vec2>>)>,
    /// None while it is unusable, which leaves the coordinates cached.
    source: Option<Source>,
    /// The latest source of another time, whose image the next may need too.
    sampled: Option<Data>,
}

impl Deformer for WeightMaps {
    type Link = MapLink;

    fn locators(&self) -> LocatorSet {
        [rig::RIG, hair::HAIR, nurbs::NURBS].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        if prim.data.child(rig::RIG.name()).is_none() && prim.kind != types::BASIS_CURVES {
            return;
        }
        requests.extend(map_uses::all(prim.data).into_iter().map(request));
    }

    fn build(&self, previous: Option<MapLink>, cx: &mut Build<'_>) -> Result<MapLink, String> {
        let mut uses = map_uses::all(cx.prim.data).into_iter();
        let used =
            uses.find(|&one| request(one) == *cx.request).ok_or("a weight map is not used")?;
        let size = match (used.form, cx.prim.shape.curves()) {
            (Form::Roots(_), Some(curves)) => {
                Size { width: 1, sites: curves.ranges().len() as u32 }
            }
            (Form::Roots(_), None) => {
                return Err(format!("hairProc:{} applies only to curves", cx.request.name));
            }
            (Form::Weights, _) => Size { width: 1, sites: cx.prim.shape.point_count() },
            (Form::Colors, _) => Size { width: 3, sites: cx.prim.shape.point_count() },
        };

        let previous = previous.filter(|old| old.size == size);
        let old = previous.as_ref().and_then(|old| old.map.as_ref());
        let mut fault = None;
        let map = self.read(used, old, &mut fault, cx).map_err(|cause| fault = Some(cause)).ok();
        if let Some(cause) = fault {
            cx.warn(format!("the weight map {:?} is zero everywhere: {cause}", used.map));
        }
        if previous.is_some() && map.as_ref().and_then(Map::key) == old.and_then(Map::key) {
            cx.unchanged();
        }
        cx.keep_points();
        Ok(MapLink { size, channel: used.channel(), map })
    }

    fn run(&self, jobs: &mut [Job<'_, MapLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let mut work = Vec::new();
        let mut ramps = Vec::new();
        for job in jobs.iter_mut().filter(|job| job.is_changed) {
            let Size { width, sites: count } = job.link.size;
            let output = job.output_for(job.link.channel, width * count, cx)?;
            let Some((source, map)) =
                job.link.map.as_mut().and_then(|map| Some((map.source_at(cx)?, map)))
            else {
                cx.gpu.fill(output, width * count, 0)?;
                continue;
            };
            let coordinates =
                map.mapped.as_ref().map_or(Ok(0), |mapped| mapped.1.address(cx.gpu))?;
            let row = source.row(Arrays { coordinates, output, output_width: width }, cx)?;
            match width == 1 && source.is_quick_ramp() {
                true => ramps.push((row, count.div_ceil(4))),
                false => work.push((row, count)),
            }
        }
        let _scope = cx.gpu.scope("weights")?;
        cx.dispatch(&self.kernel, &work)?;
        cx.dispatch(&self.ramp_kernel, &ramps)?;
        Ok(cx.gpu.future())
    }
}

impl WeightMaps {
    /// How often the coordinates of a map have been worked out.
    pub fn mappings(&self) -> u64 {
        self.mappings.load(Ordering::Relaxed)
    }

    /// A fault of the source alone goes to `fault`, and leaves the rest of the map standing.
    fn read(
        &self,
        used: MapUse,
        old: Option<&Map>,
        fault: &mut Option<Error>,
        cx: &mut Build<'_>,
    ) -> Result<Map, Error> {
        let (properties, sites, space) = locate(used, cx)?;
        let mut map = Map { properties, sites, mapped: None, source: None, sampled: None };
        if source::primvar_of(&map.properties).is_none() {
            let mapping = Mapping::read(&map.properties, space, cx)?;
            let cached = old
                .filter(|old| old.sites.is_same(&map.sites, mapping.primvar()))
                .and_then(|old| old.mapped.as_ref());
            let coordinates = match cached.filter(|cached| cached.0.is_same(&mapping)) {
                Some(cached) => cached.1.clone(),
                None => {
                    let coordinates = mapping.map(&map.sites)?;
                    self.mappings.fetch_add(1, Ordering::Relaxed);
                    Arc::new(Upload::new(coordinates))
                }
            };
            map.mapped = Some((mapping, coordinates));
        }
        if source::follows_time(&map.properties) {
            cx.watch(Path::ROOT);
        }
        let old_data = old.and_then(|old| Some((&old.source.as_ref()?.data, &old.sites)));
        map.source =
            map.read_source(0.0, cx.scene, old_data).map_err(|cause| *fault = Some(cause)).ok();
        Ok(map)
    }
}

impl Map {
    /// Equal for maps that give the same values.
    fn key(&self) -> Option<(&Source, Option<*const Upload<Vec2>>)> {
        Some((self.source.as_ref()?, self.mapped.as_ref().map(|mapped| Arc::as_ptr(&mapped.1))))
    }

    fn read_source(
        &self,
        offset: f64,
        scene: &dyn SceneView,
        old: Option<(&Data, &Sites)>,
    ) -> Result<Source, Error> {
        let data = match (source::primvar_of(&self.properties), old) {
            (Some(name), Some((Data::Primvar(old_name, values), sites))) if name == *old_name => {
                let is_kept = self.sites.is_still(name) && self.sites.is_same(sites, Some(name));
                let values = if is_kept {
                    values.clone()
                } else {
                    self.sites.primvar(name, offset)?.or_kept(Some(values))
                };
                Data::Primvar(name, values)
            }
            (Some(name), _) => Data::Primvar(name, Arc::new(self.sites.primvar(name, offset)?)),
            (None, _) => {
                Data::read(&self.properties, offset, current_time(scene), old.map(|old| old.0))?
            }
        };
        Source::read(&self.properties, offset, data)
    }

    fn source_at(&mut self, cx: &Run<'_>) -> Option<Source> {
        if cx.offset() == 0.0 {
            return self.source.clone();
        }
        let known = self.sampled.as_ref().or(self.source.as_ref().map(|source| &source.data));
        let source =
            self.read_source(cx.offset(), cx.scene, known.map(|data| (data, &self.sites))).ok()?;
        self.sampled = Some(source.data.clone());
        Some(source)
    }
}

/// The link that evaluates a map in one form. Each form has a name of its own, so that a link keeps
/// what it has cached when the prim's other links come and go.
fn request(used: MapUse) -> Request {
    match used.form {
        Form::Weights => Request::new(AT_POINTS).named(used.map),
        Form::Colors => Request::new(AT_POINTS).named(Token::new(&format!("{} colors", used.map))),
        Form::Roots(effect) => Request::new(AT_ROOTS).named(effect.map_field().name()),
    }
}

/// A map's properties, its sites, and the prim in whose space those lie.
fn locate(used: MapUse, cx: &mut Build<'_>) -> Result<(Container, Sites, Path), Error> {
    let prim = cx.prim;
    if !same_topology(prim.shape, prim.authored) {
        return Err(Error::OtherTopology);
    }
    let attachment = used.is_at_roots().then(|| prim.attachment()).flatten();
    let targets = attachment.as_ref().map_or(&[][..], |attachment| &attachment.targets);
    let paths = || targets.iter().map(|target| target.path);
    let target_data: Vec<Container> =
        paths().map(|path| cx.watch(path).unwrap_or_default().data.clone()).collect();

    let map_of = |(path, data)| {
        Some((path, listed::properties(data, weights::WEIGHTS.name(), used.map)?.clone()))
    };
    let on_targets = || paths().zip(&target_data).find_map(map_of);
    let found = map_of((prim.path, prim.data)).or_else(on_targets);
    let (space, properties) = found.ok_or(Error::NoMap(used.map))?;

    let is_map_on_target = space != prim.path;
    let target = |(target, data): (&RestTarget<'_>, Container)| {
        let between = if is_map_on_target && target.path != space {
            cx.transform(target.path, space, cx.start_offset())
        } else {
            Default::default()
        };
        Target { data, rest: target.surface.clone(), to_map: between * target.alignment.inverse() }
    };
    let targets = targets.iter().zip(target_data).map(target).collect();
    let kind = match used.form {
        Form::Roots(_) => Kind::Roots(attachment.map(|attachment| Binding {
            anchors: attachment.anchors.clone(),
            targets,
            is_map_on_target,
        })),
        Form::Weights | Form::Colors => Kind::Points,
    };
    Ok((properties, Sites { data: prim.data.clone(), shape: prim.authored.clone(), kind }, space))
}
