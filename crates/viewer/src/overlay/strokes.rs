//! The table of all lines to draw: a stroke for each instance that has some.

use std::collections::HashSet;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use primrow::bridge::{InstanceRow, RowReader, ShapeId, Transform, Visibility};
use primrow::deform::Deform;
use primrow::gpu::{Address, Block, Result};
use primrow::scene::Path;
use primrow::scene::schema::{hair, sim};

use super::Subject;
use super::edges::{self, EdgeCache, Edges};
use super::skeletons::Skeletons;
use crate::display::Shading;

/// As in `lines.wgsl`.
const SHAPE_POINTS: Address = 0;
const BOX_CORNERS: Address = 1;

const ROW_WORDS: u32 = (size_of::<InstanceRow>() / 4) as u32;

/// The end of `Stroke` in `lines.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Style {
    color: [u8; 4],
    width: f32,
    hidden: f32,
    fading: f32,
}

const BOUNDS: Style = Style { color: [255; 4], width: 1.0, hidden: 0.15, fading: 0.0 };
const ON_SHADED: Style = Style { color: [14, 18, 30, 235], hidden: 0.0, fading: 8.0, ..BOUNDS };
const WIRE: Style = Style { color: [205, 210, 220, 255], hidden: 0.08, ..BOUNDS };
const COLLIDER: Style = Style { color: [0, 220, 255, 255], hidden: 0.1, ..BOUNDS };
const GUIDE: Style = Style { color: [120, 255, 60, 255], hidden: 0.03, ..BOUNDS };
/// Bones lie inside their mesh, so they show through it.
const BONE: Style = Style { color: [255, 70, 200, 255], width: 2.5, hidden: 1.0, ..BOUNDS };
const JOINT: Style = Style { width: 7.0, ..BONE };
/// The colour of the selection's outline.
const SELECTED: [u8; 4] = [255, 195, 39, 255];

/// `Stroke` of `lines.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Stroke {
    instance: Address,
    edges: Address,
    points: Address,
    style: Style,
}

pub struct Strokes {
    table: Block,
    /// Neighbouring strokes with as many edges each, which one draw takes.
    pub runs: Vec<(u32, Range<u32>)>,
    _held: Vec<Block>,
}

impl Strokes {
    pub fn new(
        subject: &Subject<'_>,
        cache: &mut EdgeCache,
        skeletons: &mut Skeletons,
    ) -> Result<Self> {
        cache.begin();
        let display = subject.display;
        let mut builder = Builder { subject, cache, strokes: Vec::new(), held: Vec::new() };
        if display.shading != Shading::Shaded || display.bounds {
            builder.add_instances()?;
        }
        // The wireframe stays beneath the other lines, which keep their order.
        builder.strokes.sort_unstable_by_key(|(count, it)| (it.points, *count));
        if display.colliders {
            builder.add_colliders()?;
        }
        if display.guides {
            builder.add_guides()?;
        }
        if display.skeletons {
            builder.add_skeletons(skeletons)?;
        }

        let mut runs = Vec::new();
        let mut start = 0;
        for run in builder.strokes.chunk_by(|a, b| a.0 == b.0) {
            let end = start + run.len() as u32;
            runs.push((run[0].0, start..end));
            start = end;
        }
        let table: Vec<_> = builder.strokes.iter().map(|(_, stroke)| *stroke).collect();
        Ok(Self { table: subject.runtime.gpu().upload(&table)?, runs, _held: builder.held })
    }

    pub fn address(&self) -> Address {
        self.table.address()
    }
}

struct Builder<'a> {
    subject: &'a Subject<'a>,
    cache: &'a mut EdgeCache,
    /// Each with its number of edges.
    strokes: Vec<(u32, Stroke)>,
    held: Vec<Block>,
}

impl Builder<'_> {
    fn add(&mut self, instance: Address, edges: Edges, points: Address, style: Style) {
        if edges.count > 0 {
            let stroke = Stroke { instance, edges: edges.address, points, style };
            self.strokes.push((edges.count, stroke));
        }
    }

    fn upload<T: Pod>(&mut self, data: &[T]) -> Result<&Block> {
        Ok(self.held.push_mut(self.subject.runtime.gpu().upload(data)?))
    }

    /// The wireframes and the boxes of all that is drawn.
    fn add_instances(&mut self) -> Result<()> {
        let Subject { runtime, display, selection, .. } = *self.subject;
        let bridge = runtime.bridge();
        let tables = runtime.geometry().tables();
        let reader = RowReader::shared(runtime.world(), bridge.prims());
        let own = bridge.instances().entities().iter().zip(0..tables.instances.len);
        let own = own.filter_map(|(&entity, slot)| {
            let address = tables.instances.address + slot * ROW_WORDS;
            Some((address, reader.as_ref()?.row(entity).shape, bridge.prims().path(entity)?))
        });
        let instanced = bridge.instancers().rows().iter().zip(bridge.instancers().paths());
        let instanced = instanced.zip(0..tables.instanced.len).map(|((row, path), slot)| {
            (tables.instanced.address + slot * ROW_WORDS, row.shape, path)
        });

        let box_edges = Edges::of(self.upload(&edges::BOX)?);
        let selected: HashSet<_> = selection.iter().copied().collect();
        for (instance, shape, path) in own.chain(instanced) {
            let Some(shape) = ShapeId::new(shape).and_then(|id| runtime.geometry().shape(id))
            else {
                continue;
            };
            let is_selected =
                !selected.is_empty() && path.ancestors().any(|above| selected.contains(&above));
            let style = match display.shading {
                Shading::Wireframe => Some(WIRE),
                Shading::WireframeOnShaded if shape.mesh().is_some() => Some(ON_SHADED),
                _ => None,
            };
            if let Some(mut style) = style {
                if is_selected && display.selection_outline {
                    style.color = SELECTED;
                }
                let edges = self.cache.get(shape, runtime.gpu())?;
                self.add(instance, edges, SHAPE_POINTS, style);
            }
            if display.bounds && (is_selected || selected.is_empty()) {
                self.add(instance, box_edges, BOX_CORNERS, BOUNDS);
            }
        }
        Ok(())
    }

    /// What simulated hair stays out of, whether that is visible or not.
    fn add_colliders(&mut self) -> Result<()> {
        let Subject { runtime, file, survey, .. } = *self.subject;
        let scene = file.index();
        let mut seen = HashSet::new();
        for &groom in &survey.controlled {
            let data = scene.view().prim(groom).unwrap_or_default().data.clone();
            if data.get(sim::ENABLED) != Some(true) || !self.is_drawn(groom) {
                continue;
            }
            let has_targets = data.get(sim::COLLIDE_WITH_TARGET) != Some(false);
            let lists = [data.get(hair::TARGET).filter(|_| has_targets), data.get(sim::COLLIDERS)];
            for &path in lists.iter().flatten().flat_map(|list| list.iter()) {
                let Some(row) = self.row(path).filter(|_| seen.insert(path)) else { continue };
                let shape = ShapeId::new(row.shape).and_then(|id| runtime.geometry().shape(id));
                if let Some(shape) = shape.filter(|shape| shape.mesh().is_some()) {
                    let edges = self.cache.get(shape, runtime.gpu())?;
                    let instance = self.upload(&[row])?.address();
                    self.add(instance, edges, SHAPE_POINTS, COLLIDER);
                }
            }
        }
        Ok(())
    }

    fn add_guides(&mut self) -> Result<()> {
        let Subject { runtime, survey, .. } = *self.subject;
        let Some(deform) = runtime.stage::<Deform>() else { return Ok(()) };
        for &groom in &survey.controlled {
            let Some(row) = self.row(groom).filter(|_| self.is_drawn(groom)) else { continue };
            let Some((points, strands)) = deform.guides(groom) else { continue };
            let count = strands.iter().map(|strand| strand.len() as u32).sum();
            let edges = Edges::of(self.upload(&edges::of_strands(strands.into_iter(), count))?);
            let instance = self.upload(&[row])?.address();
            self.add(instance, edges, points, GUIDE);
        }
        Ok(())
    }

    fn add_skeletons(&mut self, skeletons: &mut Skeletons) -> Result<()> {
        let Subject { runtime, file, survey, .. } = *self.subject;
        for &path in &survey.skeletons {
            // Exporters often hide the skeleton itself, so it shows with the prim above it.
            let above = path.parent().and_then(|parent| self.visibility(parent));
            let shows = above.is_none_or(|it| it.is_visible() && !it.is_in_prototype());
            let entity = runtime.bridge().prims().entity(path).filter(|_| shows);
            let Some(transform) = entity.and_then(|it| runtime.world().get::<Transform>(it)) else {
                continue;
            };
            let Some((joints, bones)) = skeletons.pose(file, path) else { continue };

            let world = transform.world();
            let high = world.translation.as_vec3();
            let row = InstanceRow {
                x_axis: world.matrix3.x_axis.as_vec3(),
                y_axis: world.matrix3.y_axis.as_vec3(),
                z_axis: world.matrix3.z_axis.as_vec3(),
                high,
                low: (world.translation - high.as_dvec3()).as_vec3(),
                ..InstanceRow::default()
            };
            let instance = self.upload(&[row])?.address();
            let points = self.upload(&joints)?.address();
            for (edges, style) in [(bones, BONE), (&edges::dots(0..joints.len() as u32), JOINT)] {
                let edges = Edges::of(self.upload(edges)?);
                self.add(instance, edges, points, style);
            }
        }
        Ok(())
    }

    /// The row that a gprim has, or would have if it were drawn.
    fn row(&self, path: Path) -> Option<InstanceRow> {
        let runtime = self.subject.runtime;
        let prims = runtime.bridge().prims();
        let row = RowReader::shared(runtime.world(), prims)?.row(prims.entity(path)?);
        (row.shape != 0).then_some(row)
    }

    fn visibility(&self, path: Path) -> Option<Visibility> {
        let runtime = self.subject.runtime;
        runtime.world().get(runtime.bridge().prims().entity(path)?).copied()
    }

    fn is_drawn(&self, path: Path) -> bool {
        self.visibility(path).is_some_and(Visibility::is_drawn)
    }
}
