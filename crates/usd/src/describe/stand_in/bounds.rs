//! The box around a model, in its own space, at the start of the stage.

use foldhash::HashMap;
use glam::{BVec3, Vec3};
use primrow_scene::schema::{prim, shape, types};
use primrow_scene::{Array, Path, Token};

use crate::compose::{Composed, Origins, PrimView};
use crate::describe::Context;
use crate::describe::xform_order::Order;
use crate::names::NAMES;
use crate::time::Transform;

/// The least and the greatest corner.
pub type Bounds = [Vec3; 2];

/// What measuring some prims gives.
#[derive(Clone, Copy, Default)]
pub struct Measured {
    pub bounds: Option<Bounds>,
    /// Whether any was passed over because it resets the transforms above it, and so has no fixed
    /// place in the model.
    pub has_detached_parts: bool,
}

/// That of each prototype that was measured, for its other instances.
pub type PrototypeBounds = HashMap<Path, Measured>;

pub fn of_model(cx: &Context<'_>, view: &PrimView<'_>, known: &mut PrototypeBounds) -> Measured {
    let time = cx.start_time().unwrap_or(0.0);
    let mut walk = Walk { cx, time, known, has_detached_parts: false };
    let bounds = walk.prim(view).filter(|[min, max]| (*max - *min).is_finite());
    Measured { bounds, has_detached_parts: walk.has_detached_parts }
}

struct Walk<'a> {
    cx: &'a Context<'a>,
    time: f64,
    known: &'a mut PrototypeBounds,
    has_detached_parts: bool,
}

impl Walk<'_> {
    fn prim(&mut self, view: &PrimView<'_>) -> Option<Bounds> {
        let points = |name: &str| view.signal(name).get::<Array<Vec3>>(self.time);
        // A hint has a box for each purpose, of which the fourth is that of guides.
        if let Some(hint) = points("extentsHint") {
            let boxes =
                hint.as_chunks().0.iter().take(3).filter(|[min, max]| min.cmple(*max).all());
            return around(boxes.flatten().copied());
        }
        let own = points("extent")
            .or_else(|| points("points"))
            .and_then(|all| around(all.iter().copied()));
        let own = own.or_else(|| self.implicit_shape(view));
        if view.prim.kind == types::POINT_INSTANCER {
            return own.or_else(|| around(points("positions")?.iter().copied()));
        }
        around([own, self.beneath(view.prim)].into_iter().flatten().flatten())
    }

    /// A cube that holds the shape, whichever its axis.
    fn implicit_shape(&self, view: &PrimView<'_>) -> Option<Bounds> {
        let measure =
            |name: Token, default| view.signal(name).get::<f32>(self.time).unwrap_or(default);
        let radius = |default| measure(shape::RADIUS.name(), default);
        let widest = |default| {
            measure(shape::RADIUS_TOP.name(), default)
                .max(measure(shape::RADIUS_BOTTOM.name(), default))
        };
        let half = |name: Token, default| 0.5 * measure(name, default);
        let reach = match view.prim.kind {
            types::CUBE => half(shape::SIZE.name(), 2.0),
            types::SPHERE => radius(1.0),
            types::CYLINDER | types::CONE => radius(1.0).max(half(shape::HEIGHT.name(), 2.0)),
            types::CAPSULE => radius(0.5) + half(shape::HEIGHT.name(), 1.0),
            types::CYLINDER_1 => widest(1.0).max(half(shape::HEIGHT.name(), 2.0)),
            types::CAPSULE_1 => widest(0.5) + half(shape::HEIGHT.name(), 1.0),
            types::PLANE => half(shape::WIDTH.name(), 2.0).max(half(shape::LENGTH.name(), 2.0)),
            _ => return None,
        };
        Some([Vec3::splat(-reach), Vec3::splat(reach)])
    }

    fn beneath(&mut self, parent: &Composed) -> Option<Bounds> {
        let Some(prototype) = parent.prototype() else { return self.children(parent) };
        let root = &self.cx.composition.prototypes.get(&prototype)?.root;
        let outer = std::mem::take(&mut self.has_detached_parts);
        let measured = self.known.get(&prototype).copied().unwrap_or_else(|| {
            let bounds = self.children(root);
            Measured { bounds, has_detached_parts: self.has_detached_parts }
        });
        self.known.insert(prototype, measured);
        self.has_detached_parts = outer || measured.has_detached_parts;
        measured.bounds
    }

    fn children(&mut self, parent: &Composed) -> Option<Bounds> {
        let origins = Origins::default();
        let shown = parent.children.iter().filter(|child| child.is_active && child.is_defined);
        let corners = shown.filter_map(|child| {
            let view = child.view(child.path, &origins);
            let is_guide = view
                .uniform::<Token>(prim::PURPOSE.name())
                .is_some_and(|it| it.as_str() == "guide");
            let is_hidden =
                view.signal(prim::VISIBILITY.name()).get(self.time) == Some(NAMES.invisible);
            let bounds = (!is_guide && !is_hidden).then(|| self.prim(&view))??;
            let order = Order::with_entries(&view, |entries| Order::parse(entries));
            self.has_detached_parts |= order.resets;
            let ops = (!order.resets).then(|| order.signals(&view).collect())?;
            let matrix = Transform(ops).at(self.time);
            Some((0..8).map(move |bits| {
                matrix.transform_point3(corner(bounds, bits).as_dvec3()).as_vec3()
            }))
        });
        around(corners.flatten())
    }
}

fn around(points: impl Iterator<Item = Vec3>) -> Option<Bounds> {
    points.map(|point| [point; 2]).reduce(|[min, max], [point, _]| [min.min(point), max.max(point)])
}

/// The corner that has the greater coordinate along each axis whose bit is set.
pub fn corner([min, max]: Bounds, bits: u8) -> Vec3 {
    Vec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), max, min)
}
