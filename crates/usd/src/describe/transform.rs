//! A prim's `xformOp`s.

use std::rc::Rc;

use foldhash::HashMap;
use glam::DMat4;
use primrow_scene::schema::prim::{RESET_XFORM_STACK, XFORM};
use primrow_scene::{Array, Token, Value};

use super::prim::Describer;
use super::sharing::Entries;
use crate::compose::PrimView;
use crate::layer::Datum;
use crate::names::NAMES;
use crate::time::{Formula, Transform, XformOp};

/// One `xformOpOrder`, parsed.
#[derive(Default)]
pub struct Order {
    resets: bool,
    /// Each with its attribute.
    ops: Vec<(XformOp, Token)>,
    unknown: Vec<Token>,
}

/// A scene has few different orders.
pub type Orders = HashMap<Array<Token>, Rc<Order>>;

impl Order {
    fn parse(entries: &[Token]) -> Self {
        let mut order = Self::default();
        for &entry in entries {
            match XformOp::parse(entry.as_str()).map(|(op, attribute)| (op, Token::new(attribute)))
            {
                _ if entry == NAMES.reset_xform_stack => {
                    order = Self { resets: true, ..Self::default() }
                }
                Some((op, name))
                    if order.ops.pop_if(|last| last.1 == name && op.undoes(last.0)).is_some() => {}
                Some(op) => order.ops.push(op),
                None => order.unknown.push(entry),
            }
        }
        order
    }
}

impl<'a> Describer<'a> {
    pub fn transform(&mut self, view: &PrimView<'a>, entries: &mut Entries) {
        let order = view.attribute(NAMES.xform_op_order).map(|order| order.first());
        let Some(Datum::Value(Value::Tokens(order))) = order else { return };
        let order = match self.orders.get(order) {
            Some(known) => known.clone(),
            None => {
                self.orders.entry(order.clone()).or_insert(Rc::new(Order::parse(order))).clone()
            }
        };
        for entry in &order.unknown {
            self.warn(format_args!(
                "xformOpOrder holds {entry}, which is no known op and is ignored"
            ));
        }
        if order.resets {
            entries.push((RESET_XFORM_STACK.name(), true.into()));
        }

        let ops = || order.ops.iter().filter_map(|&(op, name)| Some((op, view.attribute(name)?)));
        let source = if ops().all(|(_, attribute)| attribute.constant().is_some()) {
            let matrices = ops().filter_map(|(op, attribute)| op.matrix(&attribute.signal(), 0.0));
            matrices.reduce(|outer: DMat4, inner| outer * inner).map(Into::into)
        } else {
            let ops = ops().map(|(op, attribute)| (op, attribute.signal())).collect();
            self.computed(Formula::Transform(Transform(ops)))
        };
        entries.extend(source.map(|source| (XFORM.name(), source)));
    }
}
