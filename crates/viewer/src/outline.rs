//! The rows of the outliner: the open part of the tree, or the prims that match a search.

use std::collections::HashSet;

use primrow::scene::{Path, SceneView};

use crate::proxies;

/// The prims that one frame looks at: a few milliseconds. A million take a second of frames.
const PRIMS_PER_FRAME: usize = 16_384;

/// Rows are found a slice in each frame, and until that is over the old ones fill in.
#[derive(Default)]
pub struct Outline {
    pub query: String,
    open: HashSet<Path>,
    rows: Vec<Path>,
    walk: Option<Walk>,
    /// The prim to scroll to once it has a row.
    revealed: Option<Path>,
}

/// A depth-first walk of the tree that is under way.
struct Walk {
    /// The rows so far.
    found: Vec<Path>,
    /// The prims that it has yet to visit, with the next one last.
    pending: Vec<Path>,
}

impl Outline {
    pub fn rows(&self) -> &[Path] {
        &self.rows
    }

    pub fn is_walking(&self) -> bool {
        self.walk.is_some()
    }

    pub fn is_searching(&self) -> bool {
        !self.query.trim().is_empty()
    }

    pub fn is_open(&self, path: Path) -> bool {
        self.open.contains(&path)
    }

    pub fn toggle(&mut self, path: Path) {
        if !self.open.remove(&path) {
            self.open.insert(path);
        }
        self.invalidate();
    }

    /// Opens the way down to a prim.
    pub fn reveal(&mut self, path: Path) {
        self.open.extend(path.ancestors().skip(1));
        self.revealed = Some(path);
        self.invalidate();
    }

    /// Starts over, after a change to the query or to the tree.
    pub fn invalidate(&mut self) {
        self.walk = Some(Walk { found: Vec::new(), pending: vec![Path::ROOT] });
    }

    /// Does one frame's share of the walk. When it ends, gives the row to scroll to, if any.
    pub fn advance(&mut self, scene: &dyn SceneView) -> Option<usize> {
        let query = self.query.trim().to_lowercase();
        let Walk { found, pending } = self.walk.as_mut()?;
        for _ in 0..PRIMS_PER_FRAME {
            let Some(path) = pending.pop() else { break };
            if path != Path::ROOT && matches(path, &query) {
                found.push(path);
            }
            // A search finds the prims of instances once, in their prototype.
            if !query.is_empty() {
                pending.extend(scene.children(path).into_iter().rev());
            } else if path == Path::ROOT || self.open.contains(&path) {
                pending.extend(proxies::children(scene, path).into_iter().rev());
            }
        }

        self.rows = self.walk.take_if(|walk| walk.pending.is_empty())?.found;
        let revealed = self.revealed.take()?;
        revealed.ancestors().find_map(|path| self.rows.iter().position(|&row| row == path))
    }
}

/// A query with a slash is looked for in the path, and any other in the name.
fn matches(path: Path, query: &str) -> bool {
    match query.contains('/') {
        true => path.to_string().to_lowercase().contains(query),
        false => query.is_empty() || path.name().as_str().to_lowercase().contains(query),
    }
}

#[cfg(test)]
mod tests {
    use primrow::scene::{Prim, RetainedScene, SceneIndex};

    use super::*;

    #[test]
    fn a_search_is_spread_over_frames_and_a_revealed_prim_gets_its_row() {
        let scene = RetainedScene::new();
        let path = |index: usize| Path::new(&format!("/World/g{}/Leaf{index}", index / 100));
        scene.edit(|edit| (0..20_000).for_each(|index| edit.add(path(index), Prim::default())));
        let view = scene.view();

        let mut outline = Outline::default();
        outline.reveal(path(205).child("Missing"));
        assert_eq!((outline.advance(&*view), outline.rows().len()), (Some(9), 301));

        for (query, expected) in [("leaf19999", 1), ("/G7/", 100)] {
            outline.query = query.into();
            outline.invalidate();
            outline.advance(&*view);
            assert!(outline.is_walking());
            outline.advance(&*view);
            assert_eq!((outline.is_walking(), outline.rows().len()), (false, expected));
        }
    }
}
