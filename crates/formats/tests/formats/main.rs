//! Tests of the three readers.

mod fuzz;
mod grooms;
mod obj;

use primrow_formats::Format;
use primrow_scene::{Container, Field, FromSource, Path, SceneIndex};

/// The data of one prim of a file.
fn read(format: Format, bytes: &[u8], path: &str) -> Container {
    format.parse(bytes).unwrap().view().prim(Path::new(path)).unwrap().data.clone()
}

fn array<T: Clone>(data: &Container, locator: &str) -> Vec<T>
where
    primrow_scene::Array<T>: FromSource,
{
    data.get(Field::<primrow_scene::Array<T>>::new(locator)).unwrap_or_default().to_vec()
}

fn refusal(format: Format, bytes: &[u8]) -> String {
    format.parse(bytes).err().unwrap().to_string()
}
