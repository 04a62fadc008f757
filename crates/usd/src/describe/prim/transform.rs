//! A prim's `xformOp`s.

use std::rc::Rc;

use foldhash::HashMap;
use glam::{DMat4, DVec3, Vec3};
use primrow_scene::schema::prim::{RESET_XFORM_STACK, XFORM};
use primrow_scene::schema::types;
use primrow_scene::{Array, DataSource, Token, Value};
use smallvec::SmallVec;

use super::Describer;
use crate::compose::{Attribute, PrimView};
use crate::datum::Datum;
use crate::describe::sharing::Entries;
use crate::describe::xform_order::Order;
use crate::names::NAMES;
use crate::time::{Formula, Signal, Transform, XformOp};

/// A scene has few different orders.
pub type Orders = HashMap<Array<Token>, Rc<Order>>;

impl<'a> Describer<'a> {
    pub fn transform(&mut self, view: &PrimView<'a>, entries: &mut Entries) {
        let order = self.order(view);
        for entry in &order.unknown {
            self.warn(format_args!(
                "xformOpOrder holds {entry}, which is no known op and is ignored"
            ));
        }
        if order.resets {
            entries.push((RESET_XFORM_STACK.name(), true.into()));
        }

        // Most exporters write one matrix, which the scene then shares with the layer.
        let pole = self.pole(view);
        if let ([(XformOp::MATRIX, name)], None) = (&order.ops[..], &pole)
            && let Some(datum) = view.attribute(*name).and_then(Attribute::constant)
            && let Datum::Value(matrix @ Value::Matrix(_)) = &*datum
        {
            return entries.push((XFORM.name(), DataSource::Value(matrix.clone())));
        }

        let ops: SmallVec<[(XformOp, Signal); 4]> = order.signals(view).chain(pole).collect();
        let source = if ops.iter().any(|(_, signal)| signal.varies()) {
            self.computed(Formula::Transform(Transform(ops.into_vec())))
        } else {
            let matrices = ops.iter().filter_map(|(op, signal)| op.matrix(signal, 0.0));
            matrices.reduce(|outer: DMat4, inner| outer * inner).map(Into::into)
        };
        entries.extend(source.map(|source| (XFORM.name(), source)));
    }

    fn order(&mut self, view: &PrimView<'a>) -> Rc<Order> {
        Order::with_entries(view, |entries| match self.orders.get(entries) {
            Some(known) => known.clone(),
            None => {
                self.orders.entry(entries.clone()).or_insert(Rc::new(Order::parse(entries))).clone()
            }
        })
    }

    /// The scene's domes have their pole along Y. A `DomeLight_1` may have it along Z, as it does
    /// by default on a stage where Z is up.
    fn pole(&self, view: &PrimView<'a>) -> Option<(XformOp, Signal)> {
        let up = || self.cx.up_axis();
        if is_unrotated_blender_world(view) && up()?.as_str() == "Z" {
            let (op, _) = XformOp::parse("xformOp:rotateXYZ")?;
            return Some((op, Signal::Constant(Datum::Vector(DVec3::new(90.0, 0.0, 90.0)))));
        }
        if view.prim.kind != NAMES.dome_light_1 {
            return None;
        }
        let own = view.uniform::<Token>("poleAxis").filter(|axis| axis.as_str() != "scene");
        let axis = own.or_else(up)?;
        let (op, _) = XformOp::parse("xformOp:rotateX").filter(|_| axis.as_str() == "Z")?;
        Some((op, Signal::Constant(Datum::Value(Value::Float(90.0)))))
    }
}

/// Blender 5.0 can export its world with a rotation of zero, which would lay the sky on its side.
/// In Blender the pole is Z, and the middle of the image is +X.
fn is_unrotated_blender_world(view: &PrimView<'_>) -> bool {
    view.prim.kind == types::DOME_LIGHT
        && view.path.name().as_str() == "env_light"
        && view.uniform("xformOp:rotateXYZ") == Some(Vec3::ZERO)
        && !view.attribute("xformOp:rotateXYZ".into()).is_some_and(|it| it.signal().varies())
}
