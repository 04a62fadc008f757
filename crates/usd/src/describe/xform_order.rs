//! A prim's `xformOpOrder`.

use primrow_scene::Token;

use crate::names::NAMES;
use crate::time::XformOp;

/// One `xformOpOrder`, parsed.
#[derive(Default)]
pub struct Order {
    pub resets: bool,
    /// Each with its attribute.
    pub ops: Vec<(XformOp, Token)>,
    pub unknown: Vec<Token>,
}

impl Order {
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
