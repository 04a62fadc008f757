//! What a baked prim says besides its geometry.

use primrow_scene::schema::{curves, hair, mesh, rig, sim, skel};
use primrow_scene::{Container, Locator, Path, SceneView, Token};
use primrow_usd::write::{LayerWriter, Metadata};

/// The settings that would deform a prim again, each with its type.
const SETTINGS: [(Locator, &str); 9] = [
    (sim::ENABLED.locator(), "bool"),
    (sim::FILL_PER_TRIANGLE.locator(), "int"),
    (sim::FILL_STRANDS.locator(), "int"),
    (rig::HAIR_LENGTH_SCALE.locator(), "float"),
    (rig::HAIR_WIDTH_SCALE.locator(), "float"),
    (rig::HAIR_LENGTH_WEIGHTS.locator(), "token"),
    (rig::HAIR_WIDTH_WEIGHTS.locator(), "token"),
    (rig::HAIR_SIM_WEIGHTS.locator(), "token"),
    (rig::HAIR_FOLLOW_REFINED.locator(), "bool"),
];

/// Hides all that would move the baked points, in primrow or in another program.
pub fn switch_off(writer: &mut LayerWriter, authored: &Container, is_reshaped: bool) {
    let mut block = |kind, name: &str| writer.attribute(kind, name, None::<bool>);
    block("vector3f[]", "velocities");
    block("vector3f[]", "accelerations");
    for (at, kind) in SETTINGS.into_iter().filter(|(at, _)| authored.source(*at).is_some()) {
        block(kind, &Vec::from_iter(at.names().iter().map(|name| name.as_str())).join(":"));
    }

    if authored.source(skel::SKINNING).is_some() {
        block("int[]", "primvars:skel:jointIndices");
        block("float[]", "primvars:skel:jointWeights");
        block("uniform token[]", "skel:blendShapes");
        writer.relationship("skel:skeleton", &[]);
        writer.relationship("skel:blendShapeTargets", &[]);
    }
    if authored.source(hair::TARGET).is_some() {
        writer.relationship("hairProc:target", &[]);
    }
    if authored.source(rig::REFINE_LEVEL).is_some()
        || (is_reshaped && authored.source(mesh::MESH).is_some())
    {
        writer.attribute("uniform int", "primrow:refineLevel", 0);
    }
    if authored.source(rig::DEFORMERS).is_some() {
        writer.attribute("uniform token[]", "primrow:deformers", Vec::<&str>::new());
    }
}

/// The names of a mesh's subsets, which the scene holds as prims with no type.
pub fn subsets(scene: &dyn SceneView, path: Path) -> Vec<Token> {
    let is_folded = |child: &Path| scene.prim(*child).is_some_and(|it| it.kind == Token::EMPTY);
    scene.children(path).into_iter().filter(is_folded).map(Path::name).collect()
}

/// Gives a refined mesh subsets of its new faces in place of the `old` ones.
pub fn replace_subsets(writer: &mut LayerWriter, refined: &Container, old: &[Token]) {
    if refined.source(curves::CURVES).is_some() {
        return;
    }
    for name in old {
        writer.over(name.as_str(), Metadata::NONE);
        writer.attribute("int[]", "indices", Vec::<i32>::new());
        writer.end();
    }
    for (index, subset) in refined.get(mesh::SUBSETS).unwrap_or_default().iter().enumerate() {
        let schemas = Metadata::new().prepend("apiSchemas", &["MaterialBindingAPI"]);
        writer.def("GeomSubset", &format!("refined_subset_{index}"), &schemas);
        writer.attribute("uniform token", "familyName", "materialBind");
        writer.attribute(
            "int[]",
            "indices",
            &*subset.get(mesh::SUBSET_INDICES).unwrap_or_default(),
        );
        if let Some(material) = subset.get(mesh::SUBSET_MATERIAL) {
            writer.relationship("material:binding", &[&material.to_string()]);
        }
        writer.end();
    }
}
