//! `primrow._native`: what the Python package in `python/primrow` is built on.
//!
//! That package has the signatures, the documentation and numpy. Arrays cross over as bytes, and
//! groups of settings as dictionaries, which `_native.pyi` describes.

mod author;
mod error;
mod hair;
mod options;
mod picture;
mod points;
mod prims;
mod scene;
mod session;
mod value;
mod work;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::author::{bake, bind, grow};
    #[pymodule_export]
    use crate::error::Error;
    #[pymodule_export]
    use crate::scene::Scene;
    #[pymodule_export]
    use crate::work::wait_for_devices;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
