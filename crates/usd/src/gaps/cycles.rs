//! Foresees the prims that a stage can't be asked about.
//!
//! Before it composes a prim, a stage visits the classes that the prim and its parent name, and
//! theirs in turn. It doesn't notice when they lead back, so the same walk is made here first.

use foldhash::HashMap;
use openusd::sdf::{Path, Value};

use super::nodes::Layers;

/// Whether the walk from each prim ends. It doesn't while it is under way.
#[derive(Default)]
pub struct Walks(HashMap<Path, bool>);

impl Walks {
    pub fn ends(&mut self, layers: &Layers<'_>, prim: &Path) -> bool {
        let Some(parent) = prim.parent().filter(|parent| !parent.is_abs_root()) else {
            return true;
        };
        if let Some(&known) = self.0.get(prim) {
            return known;
        }
        self.0.insert(prim.clone(), false);
        let ends = self.ends(layers, &parent)
            && classes(layers, prim, &parent).iter().all(|class| self.ends(layers, class));
        self.0.insert(prim.clone(), ends);
        ends
    }
}

/// Each as it is written, and as any arc above the prim would map it.
fn classes(layers: &Layers<'_>, prim: &Path, parent: &Path) -> Vec<Path> {
    let Ok(index) = layers.stage.prim_index(parent.clone()).graph() else { return Vec::new() };
    let name = prim.name().unwrap_or_default().into();
    let mut written = Vec::new();
    for node in index.nodes() {
        for (file, _) in layers.of(node) {
            let Some(outer) = file.layer.find(node.path().as_str()) else { continue };
            for spec in file.layer.child(outer, name).into_iter().chain([outer]) {
                for (_, arcs) in file.layer.spec(spec).fields.metadata().structure() {
                    if let Value::PathListOp(classes) = arcs {
                        written.extend(classes.iter().cloned());
                    }
                }
            }
        }
    }
    let mut mapped = Vec::new();
    let above = std::iter::successors(Some(parent.clone()), Path::parent);
    for above in above.take_while(|above| !above.is_abs_root() && !written.is_empty()) {
        let Ok(index) = layers.stage.prim_index(above).graph() else { continue };
        for map in index.all_nodes().map(|node| node.map_to_root()) {
            mapped.extend(written.iter().filter_map(|class| map.map_source_to_target(class)));
        }
    }
    [written, mapped].concat()
}
