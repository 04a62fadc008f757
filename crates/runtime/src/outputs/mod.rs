//! The buffers that a host's own renderer draws from.

mod shape;

use std::ops::Range;
use std::sync::LazyLock;

use bevy_ecs::entity::Entity;
use primrow_bridge::geometry::Interpolation;
use primrow_bridge::{Gprim, ShapeId};
use primrow_gpu::{Access, Address, HeapView, Segment};
use primrow_scene::Path;
use primrow_shaders::Layout;

pub use self::shape::ShapeOutputs;
use crate::{Runtime, Table};

static SHAPE: LazyLock<&Layout> = LazyLock::new(|| record("runtime/shape.wgsl", "ShapeRow"));
static INSTANCE: LazyLock<&Layout> =
    LazyLock::new(|| record("runtime/instance.wgsl", "InstanceRow"));
static POINT: Layout =
    Layout { file: "", name: "vec3f", size: 12, fields: &[("x", 0), ("y", 4), ("z", 8)] };
static INDEX: Layout = Layout { file: "", name: "u32", size: 4, fields: &[] };
static ID: Layout = Layout { file: "", name: "vec2u", size: 8, fields: &[("x", 0), ("y", 4)] };
/// Of one to four numbers.
static FLOATS: [&Layout; 4] = [
    &Layout { file: "", name: "f32", size: 4, fields: &[] },
    &Layout { file: "", name: "vec2f", size: 8, fields: &[("x", 0), ("y", 4)] },
    &POINT,
    &Layout {
        file: "",
        name: "vec4f",
        size: 16,
        fields: &[("x", 0), ("y", 4), ("z", 8), ("w", 12)],
    },
];

/// One array on the device. It holds until the next frame is recorded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Where it starts in the heap, for shaders that include primrow's declarations.
    pub address: Address,
    /// The number of elements.
    pub len: u32,
    /// The name, size and fields of an element. Elements are packed.
    pub layout: &'static Layout,
    /// The stages and accesses that write it: the first half of a barrier before it is read.
    pub access: Access,
    /// A number that changes whenever the array moves, to another buffer or within one.
    pub generation: u64,
    /// What each element belongs to, if the array is a primvar.
    pub interpolation: Option<Interpolation>,
    heap: HeapView,
}

impl Output {
    /// Its buffer and range. An empty array has none, and neither has one that crosses pages.
    pub fn segment(&self) -> Option<Segment> {
        let mut segments = self.segments();
        segments.next().filter(|_| segments.next().is_none())
    }

    /// Its buffers and ranges, in order. Only an array that outgrows a page has several.
    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        self.heap.segments(self.address, self.len * (self.layout.size / 4) as u32)
    }
}

/// What the last frame changed: see [`Outputs::changes`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// The shapes that came or went, or whose arrays were replaced.
    pub shapes: Vec<ShapeId>,
    /// The other shapes whose points or primvars a deformer wrote. Their topology is the same.
    pub deformed: Vec<ShapeId>,
    /// The rows of [`Outputs::instances`] that were written, in order. Rows may also have been cut
    /// from its end.
    pub instances: Vec<Range<u32>>,
    /// The same for [`Outputs::instanced`].
    pub instanced: Vec<Range<u32>>,
}

/// What the last frame left on the device: see [`Runtime::outputs`].
///
/// A prim that doesn't exist, has no such array or is still loading gives `None`.
pub struct Outputs<'a> {
    runtime: &'a Runtime,
    heap: HeapView,
}

impl Runtime {
    /// The buffers to draw from, once a frame has been recorded.
    ///
    /// ```
    /// # use primrow_gpu::{Access, Submitter, testing::TestDevice};
    /// # use primrow_runtime::{Options, Runtime};
    /// # use primrow_scene::{Prim, RetainedScene, schema::types};
    /// # let device = TestDevice::new();
    /// # let mut submitter = Submitter::new(&device)?;
    /// # let scene = RetainedScene::new();
    /// # let mut runtime = Runtime::new(scene.clone(), &device, Options::default())?;
    /// scene.edit(|edit| edit.add("/Box", Prim::new(types::CUBE)));
    /// let mut frame = runtime.frame(submitter.begin()?)?;
    /// frame.wait(&frame.future(), Access::DRAW)?;
    ///
    /// let points = runtime.outputs().and_then(|outputs| outputs.points("/Box".into())).unwrap();
    /// // Each face of a cube has four points of its own.
    /// assert_eq!((points.len, points.segment().unwrap().size), (24, 288));
    /// // Record draws in `frame.command_buffer()` here.
    /// submitter.submit(frame)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn outputs(&self) -> Option<Outputs<'_>> {
        let heap = self.gpu().heap().filter(|_| !self.is_broken())?;
        Some(Outputs { runtime: self, heap })
    }
}

impl Outputs<'_> {
    /// The pages that hold every output, with their descriptor set.
    pub fn heap(&self) -> &HeapView {
        &self.heap
    }

    /// The [`ShapeRow`](crate::ShapeRow)s, which instance rows refer to by index.
    pub fn shapes(&self) -> Output {
        self.array(self.runtime.geometry().tables().shapes, &SHAPE)
    }

    /// An [`InstanceRow`](primrow_bridge::InstanceRow) for each gprim that is drawn in its place.
    pub fn instances(&self) -> Output {
        self.array(self.runtime.geometry().tables().instances, &INSTANCE)
    }

    /// The instance rows that instancers and native instances make.
    pub fn instanced(&self) -> Output {
        self.array(self.runtime.geometry().tables().instanced, &INSTANCE)
    }

    /// For each row of [`instances`](Self::instances), that of the same instance in the frame
    /// before; a new instance has its current one. It needs
    /// [`Options::instance_history`](crate::Options::instance_history), as the next three do.
    pub fn previous_instances(&self) -> Option<Output> {
        Some(self.array(self.runtime.geometry().instances().own.previous()?, &INSTANCE))
    }

    /// The same for [`instanced`](Self::instanced).
    pub fn previous_instanced(&self) -> Option<Output> {
        Some(self.array(self.runtime.geometry().instances().instanced.previous()?, &INSTANCE))
    }

    /// For each row of [`instances`](Self::instances), 64 bits that stay the same for as long as
    /// the instance exists, whichever row it moves to. They are those of its prim's entity.
    pub fn instance_ids(&self) -> Option<Output> {
        Some(self.array(self.runtime.geometry().instances().own.ids()?, &ID))
    }

    /// The same for [`instanced`](Self::instanced): see
    /// [`Instancers::ids`](primrow_bridge::Instancers::ids).
    pub fn instanced_ids(&self) -> Option<Output> {
        Some(self.array(self.runtime.geometry().instances().instanced.ids()?, &ID))
    }

    /// What differs from the frame that was recorded before, with
    /// [`Options::changes`](crate::Options::changes). After a failed frame or a move, everything does.
    pub fn changes(&self) -> Option<Changes> {
        let geometry = self.runtime.geometry();
        let replaced = geometry.changed();
        self.runtime.options().changes.then(|| Changes {
            shapes: geometry.ids_in(replaced).collect(),
            deformed: geometry.deformed().filter(|id| !replaced.contains(id.index())).collect(),
            instances: geometry.instances().own.changed(),
            instanced: geometry.instances().instanced.changed(),
        })
    }

    /// A gprim's own row of [`instances`](Self::instances), which takes its points to the world.
    pub fn instance(&self, path: Path) -> Option<Output> {
        let table = self.runtime.geometry().tables().instances;
        let slot = self.runtime.bridge().instances().slot(self.entity(path)?);
        let slot = slot.filter(|&slot| slot < table.len)?;
        self.present(table.address + slot * (INSTANCE.size / 4) as u32, 1, &INSTANCE)
    }

    /// A gprim's points, deformed if they are. Hair lies in its target's space.
    pub fn points(&self, path: Path) -> Option<Output> {
        self.shape_of(path)?.points()
    }

    /// The same in the frame before, if those are [kept](crate::Options::previous_points).
    pub fn previous_points(&self, path: Path) -> Option<Output> {
        self.shape_of(path)?.previous_points()
    }

    /// The `u32` indices of a mesh, in [parts](crate::Triangles) that each lie in one buffer.
    ///
    /// They index its points, unless it has [`corner_points`](Self::corner_points).
    pub fn indices(&self, path: Path) -> impl Iterator<Item = Output> {
        let parts = self.shape_id(path).map_or(&[][..], |id| self.runtime.geometry().triangles(id));
        parts.iter().filter_map(|part| self.present(part.indices, part.count * 3, &INDEX))
    }

    /// The point of each corner, for a mesh whose primvars make its indices count corners.
    pub fn corner_points(&self, path: Path) -> Option<Output> {
        self.shape_of(path)?.corner_points()
    }

    /// The first point of each curve, and then the number of points.
    pub fn curve_starts(&self, path: Path) -> Option<Output> {
        self.shape_of(path)?.curve_starts()
    }

    fn entity(&self, path: Path) -> Option<Entity> {
        self.runtime.bridge().prims().entity(path)
    }

    fn shape_id(&self, path: Path) -> Option<ShapeId> {
        self.runtime.world().get::<Gprim>(self.entity(path)?)?.shape_id()
    }

    fn present(&self, address: Address, len: u32, layout: &'static Layout) -> Option<Output> {
        (address != 0).then(|| self.array(Table { address, len }, layout))
    }

    fn array(&self, Table { address, len }: Table, layout: &'static Layout) -> Output {
        // An array moves when its address changes, or when the buffers behind all addresses do.
        let generation = self.heap.generation() << Address::BITS | u64::from(address);
        Output {
            address,
            len,
            layout,
            access: Access::QUEUED,
            generation,
            interpolation: None,
            heap: self.heap.clone(),
        }
    }
}

fn record(file: &str, name: &str) -> &'static Layout {
    Layout::find(file, name).expect("the shaders declare the runtime's rows")
}
