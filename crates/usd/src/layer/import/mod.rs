//! Other formats as layers, so that they open, stream, reload and compose as USD's own do.

#[cfg(feature = "alembic")]
mod alembic;
#[cfg(any(feature = "alembic", feature = "gltf"))]
mod budget;
#[cfg(any(feature = "alembic", feature = "gltf"))]
#[cfg_attr(not(all(feature = "alembic", feature = "gltf")), allow(dead_code))]
mod draft;
#[cfg(feature = "gltf")]
mod gltf;

use primrow_scene::decode_text;

use super::{Input, Layer, MAGIC};
use crate::Error;

const HDF5: &str = "it is an HDF5 archive, and primrow reads only Ogawa; convert it with \
                    `abcconvert -toOgawa OLD.abc NEW.abc`, or export it again as Ogawa";

/// Reads a file that is not USD; none if it is, or is named as if it were.
pub fn read(input: &Input) -> Option<Result<Layer, Error>> {
    let mut head = vec![0; input.blob.len().min(64) as usize];
    input.blob.read_at(0, &mut head).ok()?;
    let text = decode_text(&head);
    // The reader of text has the advice for a Git LFS pointer.
    let is_usd =
        head.starts_with(MAGIC) || text.contains("#usda") || text.starts_with("version https");
    let name = input.name.trim_end_matches(']').to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let refuse = |reason| Err(Error::unsupported(&input.name, reason));

    Some(match extension {
        _ if is_usd => return None,
        "abc" if head.starts_with(b"\x89HDF") => refuse(HDF5),
        #[cfg(feature = "alembic")]
        _ if extension == "abc" || head.starts_with(b"Ogawa") => alembic::read(input),
        #[cfg(feature = "gltf")]
        _ if matches!(extension, "gltf" | "glb") || head.starts_with(b"glTF") => gltf::read(input),
        "abc" => refuse("build primrow with its `alembic` feature"),
        "gltf" | "glb" => refuse("build primrow with its `gltf` feature"),
        "usd" | "usda" | "usdc" | "usdz" | "mtlx" => return None,
        "obj" | "hair" | "tfx" => {
            refuse("USD can't refer to this format; `primrow groom` converts it")
        }
        _ => refuse(
            "it is a file of an unknown kind; primrow reads USD, Alembic, glTF, OBJ, .mtlx, .hair \
             and .tfx",
        ),
    })
}
