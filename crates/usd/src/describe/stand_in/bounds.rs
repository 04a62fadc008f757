//! The box around a model, in its own space, at the start of the stage.

use foldhash::HashMap;
use glam::{BVec3, DMat4, Vec3};
use primrow_scene::schema::{prim, shape, types};
use primrow_scene::{Array, Path, Token};

use crate::compose::{Composed, Origins, PrimView};
use crate::describe::Context;
use crate::describe::xform_order::Order;
use crate::names::NAMES;

/// The least and the greatest corner.
pub type Bounds = [Vec3; 2];

/// Those of each prototype that was measured, for its other instances.
pub type PrototypeBounds = HashMap<Path, Option<Bounds>>;

pub fn of_model(
    cx: &Context<'_>,
    view: &PrimView<'_>,
    known: &mut PrototypeBounds,
) -> Option<Bounds> {
    let time = cx.composition.root_layer.layer.metadata().settings.number("startTimeCode");
    let mut walk = Walk { cx, time: time.unwrap_or(0.0), known };
    walk.prim(view).filter(|[min, max]| (*max - *min).is_finite())
}

struct Walk<'a> {
    cx: &'a Context<'a>,
    time: f64,
    known: &'a mut PrototypeBounds,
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
        let half = |name: Token, default| 0.5 * measure(name, default);
        let reach = match view.prim.kind {
            types::CUBE => half(shape::SIZE.name(), 2.0),
            types::SPHERE => radius(1.0),
            types::CYLINDER | types::CONE => radius(1.0).max(half(shape::HEIGHT.name(), 2.0)),
            types::CAPSULE => radius(0.5) + half(shape::HEIGHT.name(), 1.0),
            types::PLANE => half(shape::WIDTH.name(), 2.0).max(half(shape::LENGTH.name(), 2.0)),
            _ => return None,
        };
        Some([Vec3::splat(-reach), Vec3::splat(reach)])
    }

    fn beneath(&mut self, parent: &Composed) -> Option<Bounds> {
        let Some(prototype) = parent.prototype() else { return self.children(parent) };
        if let Some(&known) = self.known.get(&prototype) {
            return known;
        }
        let bounds = self.children(&self.cx.composition.prototypes.get(&prototype)?.root);
        self.known.insert(prototype, bounds);
        bounds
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
            let matrix = self.local_transform(&view);
            Some((0..8).map(move |bits| {
                matrix.transform_point3(corner(bounds, bits).as_dvec3()).as_vec3()
            }))
        });
        around(corners.flatten())
    }

    fn local_transform(&self, view: &PrimView<'_>) -> DMat4 {
        let names: Array<Token> =
            view.signal(NAMES.xform_op_order).get(self.time).unwrap_or_default();
        let ops = Order::parse(&names).ops.into_iter();
        ops.filter_map(|(op, name)| op.matrix(&view.signal(name), self.time)).product()
    }
}

fn around(points: impl Iterator<Item = Vec3>) -> Option<Bounds> {
    points.map(|point| [point; 2]).reduce(|[min, max], [point, _]| [min.min(point), max.max(point)])
}

/// The corner that has the greater coordinate along each axis whose bit is set.
pub fn corner([min, max]: Bounds, bits: u8) -> Vec3 {
    Vec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), max, min)
}
