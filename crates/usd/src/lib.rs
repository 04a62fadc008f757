//! USD files as a live scene index, and a writer of layers.
//!
//! A [`UsdScene`] reads a `.usda`, `.usdc`, `.usd` or `.usdz` file with all that it refers to, and
//! presents it as [the scene's schemas](primrow_scene::schema) say. `docs/usd.md` lists what is
//! supported.
//!
//! ```
//! use primrow_scene::SceneIndex;
//! use primrow_scene::schema::shape;
//! use primrow_usd::UsdScene;
//!
//! # let folder = tempfile::tempdir()?;
//! # let file = folder.path().join("ball.usda");
//! let text = r#"#usda 1.0
//! def Sphere "Ball" {
//!     double radius.timeSamples = {0: 1, 10: 3}
//! }"#;
//! std::fs::write(&file, text)?;
//!
//! let scene = UsdScene::open(&file)?;
//! scene.set_time(5.0);
//! let view = scene.view();
//! assert_eq!(view.prim("/Ball".into()).unwrap().data.get(shape::RADIUS), Some(2.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blob;
mod cache;
mod compose;
mod datum;
mod describe;
mod error;
mod file;
mod hash;
mod kinds;
mod layer;
mod library;
mod limits;
mod names;
mod options;
mod playback;
mod prims;
mod root_metadata;
mod scene;
mod sequence;
mod stage;
mod threads;
mod time;
mod udim;
pub mod write;

pub use compose::{AuthoredPrim, AuthoredProperty, PrimArc, VariantSet};
pub use error::Error;
pub use options::Options;
pub use scene::UsdScene;
