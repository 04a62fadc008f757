//! The scene model: a sparse tree of prims, sampled on demand.
//!
//! A [`SceneIndex`] answers "what is at this path" and "what are its children" through a
//! [`SceneView`], and tells each [`Observer`] what changed. Changes are pushed; values are pulled.
//! Replaying the [`Notice`]s gives exactly what a fresh traversal gives.
//!
//! ```
//! use primrow_scene::schema::{shape, types};
//! use primrow_scene::{Path, Prim, RetainedScene, SceneIndex};
//!
//! let scene = RetainedScene::new();
//! let ball = Path::new("/World/Ball");
//! scene.edit(|edit| edit.add(ball, Prim::new(types::SPHERE).with(shape::RADIUS, 2.0)));
//!
//! let view = scene.view();
//! assert_eq!(view.prim(ball).unwrap().data.get(shape::RADIUS), Some(2.0));
//! ```

mod convert;
mod field;
pub mod filter;
mod index;
mod interner;
mod locator;
mod notice;
mod path;
mod path_map;
mod path_pool;
mod path_tree;
mod pixels;
#[doc(hidden)]
pub mod read;
mod recording;
mod retained;
pub mod schema;
mod source;
mod text;
mod token;
mod value;

pub use field::Field;
pub use index::{Prim, SceneIndex, SceneView, traverse};
pub use locator::{Locator, LocatorSet};
pub use notice::{Notice, Observer, Observers};
pub use path::Path;
pub use path_map::PathMap;
pub use path_pool::PathPool;
pub use path_tree::PathTree;
pub use pixels::{PixelCountError, Pixels};
pub use recording::RecordingObserver;
pub use retained::{Edit, EditError, RetainedScene};
pub use source::{Container, DataSource, FromSource, Sampled};
#[doc(hidden)]
pub use text::decode_text;
pub use token::Token;
pub use value::{Array, Asset, Value};
