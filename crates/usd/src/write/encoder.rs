//! What the text and the binary format each do with a layer's content.

use std::fmt::Debug;
use std::io;

use super::value::{Literal, Metadata};

/// An attribute's type, as USD declares it, and its name.
#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub type_name: &'a str,
    pub name: &'a str,
}

/// All has been checked by the time that it comes here.
pub trait Encoder: Debug + Send + Sync {
    /// Whether it writes a [packed](Literal::packed) value without spelling it.
    fn takes_packed(&self) -> bool;

    /// It comes first.
    fn layer_metadata(&mut self, metadata: &Metadata) -> io::Result<()>;

    fn open_prim(
        &mut self,
        specifier: &str,
        type_name: &str,
        name: &str,
        metadata: &Metadata,
    ) -> io::Result<()>;

    fn open_variant_set(&mut self, name: &str) -> io::Result<()>;

    fn open_variant(&mut self, name: &str, metadata: &Metadata) -> io::Result<()>;

    fn close(&mut self) -> io::Result<()>;

    fn attribute(
        &mut self,
        declaration: Declaration<'_>,
        default: Option<&dyn Literal>,
        metadata: &Metadata,
    ) -> io::Result<()>;

    fn open_samples(&mut self, declaration: Declaration<'_>) -> io::Result<()>;

    fn sample(
        &mut self,
        declaration: Declaration<'_>,
        time: f64,
        value: &dyn Literal,
    ) -> io::Result<()>;

    fn close_samples(&mut self, declaration: Declaration<'_>) -> io::Result<()>;

    fn connect(&mut self, declaration: Declaration<'_>, source: &str) -> io::Result<()>;

    fn relationship(&mut self, name: &str, targets: &[&str]) -> io::Result<()>;

    /// Writes the rest, and waits until it is on the disk.
    fn finish(&mut self) -> io::Result<()>;
}

pub fn refusal(reason: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, reason.to_string())
}
