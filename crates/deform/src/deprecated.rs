//! Released names that have been replaced.

use primrow_scene::{Container, Token};

use crate::contract::{Order, Request};

impl Order {
    /// The former name of [`Order::listed`].
    #[deprecated = "use `Order::listed`"]
    pub const fn stated(index: u16) -> Self {
        Self::listed(index)
    }
}

impl Request {
    /// The former name of [`Request::listed`].
    #[deprecated = "use `Request::listed`"]
    pub fn stated(data: &Container, kind: Token) -> impl Iterator<Item = (Self, Container)> {
        Self::listed(data, kind)
    }
}
