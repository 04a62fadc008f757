//! What a scene offers, found once each time that its files are read.

use std::sync::Arc;

use primrow::SceneFile;
use primrow::scene::schema::{hair, rig, types};
use primrow::scene::{Path, SceneIndex, traverse};
use primrow::usd::VariantSet;

pub struct Survey {
    pub scene: Arc<dyn SceneIndex>,
    /// Whether a layer can lie over it.
    pub is_usd: bool,
    pub prims: usize,
    pub variant_sets: Vec<VariantSet>,
    pub payloads: Vec<(Path, bool)>,
    /// The prims with hair, weight maps or deformers.
    pub controlled: Vec<Path>,
    pub skeletons: Vec<Path>,
}

impl Survey {
    pub fn of(file: &SceneFile) -> Self {
        let scene = file.index();
        let mut survey = Self {
            scene: scene.clone(),
            is_usd: file.usd().is_some(),
            prims: 0,
            variant_sets: file.usd().map(|usd| usd.variant_sets()).unwrap_or_default(),
            payloads: file.usd().map(|usd| usd.payloads()).unwrap_or_default(),
            controlled: Vec::new(),
            skeletons: Vec::new(),
        };
        for (path, prim) in traverse(&*scene.view(), Path::ROOT) {
            survey.prims += usize::from(path != Path::ROOT);
            if [hair::HAIR, rig::RIG].iter().any(|&it| prim.data.source(it).is_some()) {
                survey.controlled.push(path);
            }
            if prim.kind == types::SKELETON {
                survey.skeletons.push(path);
            }
        }
        survey
    }
}
