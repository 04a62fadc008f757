//! A prim's `xformOpOrder`.

use primrow_scene::{Array, Token, Value};

use crate::compose::PrimView;
use crate::datum::Datum;
use crate::names::NAMES;
use crate::time::{Signal, XformOp};

/// One `xformOpOrder`, parsed.
#[derive(Default)]
pub struct Order {
    pub resets: bool,
    /// Each with its attribute.
    pub ops: Vec<(XformOp, Token)>,
    pub unknown: Vec<Token>,
}

impl Order {
    /// Lends a prim's entries to `read`.
    #[inline]
    pub fn with_entries<T>(view: &PrimView<'_>, read: impl FnOnce(&Array<Token>) -> T) -> T {
        let authored = view.attribute(NAMES.xform_op_order).map(|order| order.first());
        match authored.as_deref() {
            Some(Datum::Value(Value::Tokens(entries))) => read(entries),
            _ => read(&Array::default()),
        }
    }

    /// The ops that a prim has a value for, outermost first.
    #[inline]
    pub fn signals(&self, view: &PrimView<'_>) -> impl Iterator<Item = (XformOp, Signal)> {
        self.ops.iter().filter_map(|&(op, name)| Some((op, view.attribute(name)?.signal())))
    }

    pub fn parse(entries: &[Token]) -> Self {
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
