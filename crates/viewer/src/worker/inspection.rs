//! Reads what the files say of the selected prim. That may wait for the disk, so no panel does it.

use primrow::SceneFile;
use primrow::scene::Path;

use super::messages::{Inspection, Wanted};
use crate::proxies;

/// The most prims inside materials that are read.
const SHADERS: usize = 64;

#[derive(Default)]
pub struct Inspector {
    /// What the panels were last told of, and at which time.
    told: Option<((Path, Vec<Path>), f64)>,
}

impl Inspector {
    /// Something new to tell, if there is any.
    pub fn follow(&mut self, file: &SceneFile, wanted: &Wanted) -> Option<Inspection> {
        let scene = file.usd()?;
        let asked = (wanted.inspected.clone()?, wanted.time);
        if self.told.as_ref() == Some(&asked) {
            return None;
        }
        let ((path, materials), _) = self.told.insert(asked);

        let index = file.index();
        let mut inside = Vec::new();
        let mut pending: Vec<_> = materials.iter().rev().copied().collect();
        while let Some(prim) = pending.pop().filter(|_| inside.len() < SHADERS) {
            pending.extend(proxies::children(&*index.view(), prim).into_iter().rev());
            inside.push(prim);
        }
        let shaders = inside.into_iter().filter_map(|path| Some((path, scene.authored(path)?)));
        Some(Inspection {
            path: *path,
            prim: scene.authored(*path),
            arcs: scene.arcs(*path),
            shaders: shaders.filter(|(_, prim)| prim.type_name.as_str() == "Shader").collect(),
        })
    }
}
