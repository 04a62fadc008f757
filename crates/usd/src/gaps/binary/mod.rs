//! Checks a binary layer before `openusd` reads from it.
//!
//! `openusd` believes every count, index and offset. [`Tables`] checks the tables by decoding
//! them, and they are then used as they are: `openusd`'s own hold a string for every path, which
//! takes longer than all the rest of a load. [`Values`] reads what refers to the tables, and has
//! `openusd` decode the numbers.

mod bytes;
mod compressed;
mod tables;
mod values;

pub use bytes::{Corrupt, Result};
pub use tables::{Element, Row, Tables};
pub use values::{Budget, Packed, Values};
