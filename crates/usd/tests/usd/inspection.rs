//! What the files say of one prim, and where.

use primrow_scene::schema::instancer::INSTANCE_OF;
use primrow_scene::{Path, Value};

use crate::{Folder, data};

const ASSET: &str = r#"
def Xform "Car" (variants = {string paint = "red"}; prepend variantSets = "paint") {
    def Sphere "Wheel" (inherits = </Round>) {
        double radius = 1
        rel axle = </Car.length>
    }
    variantSet "paint" = {
        "red" { over "Wheel" { double radius = 7
                               float wear = 0.5 } }
    }
}
class "Round" { int spokes = 5 }"#;

const SHOT: &str = r#"
def "Own" (references = @asset.usda@</Car>) {
    over "Wheel" {
        double radius.timeSamples = {0: 2, 10: 4}
        float wear = None
    }
}
def "Shared" (references = @asset.usda@</Car>; instanceable = true) {}"#;

fn last_part(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap()
}

#[test]
fn a_prim_tells_its_properties_and_arcs_inside_an_instance_too() {
    let folder = Folder::new();
    folder.layer("asset.usda", ASSET);
    let scene = folder.open(SHOT).unwrap();
    scene.set_time(5.0);

    let wheel = scene.authored("/Own/Wheel").unwrap();
    let [axle, radius, spokes, wear] = &wheel.properties[..] else { panic!("{wheel:?}") };
    assert!(axle.is_relationship && axle.targets == [("/Own".into(), Some("length".into()))]);
    assert_eq!((&radius.value, radius.varies), (&Some(Value::Float(3.0)), true));
    let layers = Vec::from_iter(radius.layers.iter().map(|layer| last_part(layer)));
    assert_eq!(layers, ["scene.usda", "asset.usda", "asset.usda"]);
    assert_eq!([&spokes.value, &wear.value], [&Some(Value::Int(5)), &None]);

    let arcs = |path: Path| {
        let lines = scene.arcs(path).into_iter().map(|arc| {
            let layers = Vec::from_iter(arc.layers.iter().map(|layer| last_part(layer)));
            format!("{} {} {} {}", arc.depth, arc.kind, arc.path, layers.join(" "))
        });
        lines.collect::<Vec<_>>()
    };
    let of_asset = [
        "1 reference /Car/Wheel asset.usda",
        "2 inherit /Round asset.usda",
        "2 variant /Car{paint=red}Wheel asset.usda",
    ];
    assert_eq!(
        arcs("/Own/Wheel".into()),
        [&["0 root /Own/Wheel scene.usda"], &of_asset[..]].concat()
    );

    let prototype = data(&scene, "/Shared").get(INSTANCE_OF).unwrap();
    for path in ["/Shared/Wheel".into(), prototype.child("Wheel")] {
        assert_eq!(arcs(path)[1..], of_asset);
        assert_eq!(scene.authored(path).unwrap().properties[1].value, Some(Value::Float(1.0)));
    }
    assert!(scene.authored("/Shared").unwrap().is_instance && !wheel.is_instance);
    assert!(scene.authored("/Missing").is_none() && scene.arcs("/Own/Missing").is_empty());
}
