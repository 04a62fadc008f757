//! The prims of a scene, by the paths that pictures and points know them by.

use primrow::Path;
use primrow::scene::SceneView;
use primrow::scene::schema::instancer;
use pyo3::PyResult;

use crate::error::failed;

/// Instances of instances multiply. This is the text of some ten million paths.
const MAX_BYTES: usize = 1 << 29;

/// Each path with its type, parents first. A native instance has the prims of its prototype.
pub fn list(view: &dyn SceneView) -> PyResult<Vec<(String, &'static str)>> {
    let mut found: Vec<(String, _)> = Vec::new();
    let mut bytes = 0;
    // Each prim comes with the place of its parent among those that were found.
    let children = |path, parent| view.children(path).into_iter().rev().map(move |it| (it, parent));
    let mut pending = Vec::from_iter(children(Path::ROOT, None::<usize>));
    while let Some((path, parent)) = pending.pop() {
        let prim = view.prim(path).filter(|prim| prim.data.get(instancer::PROTOTYPE) != Some(true));
        let Some(prim) = prim else { continue };
        let text = format!("{}/{}", parent.map_or("", |place| &found[place].0), path.name());
        bytes += text.len();
        if bytes > MAX_BYTES {
            return Err(failed("the scene has too many prims to list: open a part with mask"));
        }
        let source = prim.data.get(instancer::INSTANCE_OF).unwrap_or(path);
        pending.extend(children(source, Some(found.len())));
        found.push((text, prim.kind.as_str()));
    }
    Ok(found)
}
