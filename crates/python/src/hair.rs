//! Curves in memory, bound to a mesh there.

use primrow::glam::DMat4;
use primrow::groom::{self, Anchor, Strands, Surface, Target};
use primrow::scene::Container;
use primrow::scene::schema::hair;
use primrow::{Path, Prim};

/// Binds `curves`, which lie in the space of the mesh at `target`, and returns any warnings.
///
/// The anchors and the rest pose are written out. Edits have no history, so curves that were left to
/// be bound on load would be bound anew to each shape of the mesh, and stay where they are.
pub fn bind(
    curves: &mut Prim,
    target: Path,
    mesh: &Container,
) -> Result<Vec<String>, groom::Error> {
    let surface = Surface::read(mesh, 0.0)?;
    let rest = surface.points().clone();
    let strands = Strands::read(&curves.data, 0.0)?;
    let targets = [Target::new(surface, mesh.clone(), DMat4::IDENTITY)];
    let binding = groom::bind(&strands, &curves.data, DMat4::IDENTITY, &targets)?;

    let anchors = || binding.anchors.iter();
    let column = |of: fn(&Anchor) -> u32| Vec::from_iter(anchors().map(|it| of(it) as i32));
    curves.data = (curves.data)
        .with(hair::TARGET, vec![target])
        .with(hair::REST, rest)
        .with(hair::PRIM, column(|anchor| anchor.face))
        .with(hair::SUBFACE, column(|anchor| anchor.subface))
        .with(hair::PARAMUV, Vec::from_iter(anchors().map(|anchor| anchor.uv)));
    Ok(binding.warnings())
}
