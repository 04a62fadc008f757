//! Lists what `tests/composition/random_scenes.py` compares, for each file named on standard input.
//!
//! A line for each defined prim, also inside instances, gives its path, type, API schemas and
//! `primrow:` properties. A last line gives the seconds that opening took, or the error.

use std::time::Instant;

use primrow::scene::schema::{instancer, prim};
use primrow::scene::{Locator, Path, SceneIndex, SceneView, Value};
use primrow::usd::{Options, UsdScene};

fn main() -> std::io::Result<()> {
    for file in std::io::stdin().lines() {
        let start = Instant::now();
        match UsdScene::open_with(file?, Options::default().time(7.25).variant_fallback("w", "y")) {
            Ok(scene) => {
                let seconds = start.elapsed().as_secs_f64();
                list(&*scene.view(), Path::ROOT, Path::ROOT);
                println!("end {seconds}");
            }
            Err(error) => println!("error {error}"),
        }
    }
    Ok(())
}

/// Lists the children of `parent`, which stands at `place` on the stage.
fn list(view: &dyn SceneView, parent: Path, place: Path) {
    for path in view.children(parent) {
        let Some(found) = view.prim(path) else { continue };
        if found.data.get(instancer::PROTOTYPE).is_some() {
            continue;
        }
        let value = |name| found.data.source(Locator::new(name))?.value(0.0);
        let number = match value("primrow/number").as_deref() {
            Some(Value::Float(number)) => format!("{number}"),
            _ => "-".into(),
        };
        let targets = match value("primrow/target").as_deref() {
            Some(Value::Paths(paths)) => paths.iter().map(Path::to_string).collect(),
            _ => Vec::new(),
        };
        let schemas = found.data.get(prim::API_SCHEMAS).unwrap_or_default();
        let schemas: Vec<_> = schemas.iter().map(|name| name.as_str()).collect();
        let place = place.child(path.name());
        println!("{place}|{}|{}|{}|{number}", found.kind, schemas.join(","), targets.join(","));
        list(view, found.data.get(instancer::INSTANCE_OF).unwrap_or(path), place);
    }
}
