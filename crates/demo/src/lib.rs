//! The scene of `primrow demo`: three hopping creatures with simulated fur, on a lit backdrop.
//!
//! It is made with primrow's public API alone, and so also shows how to generate a groom.

mod body;
mod coat;
mod creature;
mod math;
mod prims;
mod set;

use std::path::Path;

use primrow::author::{OutputError, Outputs};
use primrow::glam::vec3;
use primrow::usd::write::{Metadata, WriteError};

use self::coat::Palette;
use self::creature::{Creature, FRAMES};

/// Why the scene was not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file was refused, or could not be stored.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// The layer's text could not be written.
    #[error(transparent)]
    Layer(#[from] WriteError),
    /// The fur could not be grown.
    #[error(transparent)]
    Groom(#[from] primrow::groom::Error),
}

/// Writes the scene as a text layer, with this many strands in all.
pub fn write(file: &Path, strands: usize) -> Result<(), Error> {
    let metadata = Metadata::new()
        .set("doc", "Three hopping creatures with simulated fur. Made by `primrow demo`.")
        .set("defaultPrim", "World")
        .set("upAxis", "Y")
        .set("metersPerUnit", 1)
        .set("startTimeCode", 0)
        .set("endTimeCode", FRAMES - 1)
        .set("timeCodesPerSecond", 24);
    let outputs = Outputs::default();
    let draft = outputs.draft(file)?;
    let mut layer = draft.layer(&metadata)?;
    layer.def("Xform", "World", Metadata::NONE);
    set::write(&mut layer);
    for creature in family(strands) {
        creature.write(&mut layer)?;
    }
    layer.finish()?;
    Ok(draft.commit()?)
}

fn family(strands: usize) -> [Creature; 3] {
    [
        Creature {
            name: "Ember",
            position: vec3(0.0, 0.0, 0.0),
            heading: -8.0,
            size: 1.0,
            lead: 0,
            strands: strands * 6 / 10,
            palette: Palette {
                root: vec3(0.3, 0.02, 0.005),
                coat: vec3(0.8, 0.13, 0.012),
                tip: vec3(0.95, 0.42, 0.09),
                face: vec3(0.9, 0.72, 0.52),
            },
        },
        Creature {
            name: "Mint",
            position: vec3(-0.42, 0.0, 0.08),
            heading: 12.0,
            size: 0.56,
            lead: 39,
            strands: strands / 5,
            palette: Palette {
                root: vec3(0.0, 0.08, 0.1),
                coat: vec3(0.015, 0.33, 0.34),
                tip: vec3(0.25, 0.72, 0.55),
                face: vec3(0.72, 0.84, 0.7),
            },
        },
        Creature {
            name: "Plum",
            position: vec3(0.43, 0.0, 0.05),
            heading: -20.0,
            size: 0.62,
            lead: 6,
            strands: strands / 5,
            palette: Palette {
                root: vec3(0.12, 0.01, 0.12),
                coat: vec3(0.42, 0.045, 0.3),
                tip: vec3(0.9, 0.3, 0.42),
                face: vec3(0.88, 0.7, 0.68),
            },
        },
    ]
}
