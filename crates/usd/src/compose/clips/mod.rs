//! Value clips. Each set is stitched into one layer of ordinary time samples, which then has its
//! say just after the layer that names the clips.

mod definition;
mod stitch;
mod timing;

use std::sync::Arc;

use foldhash::HashMap;

use self::definition::Definition;
use super::{Opinion, Opinions, Site, Sites};
use crate::library::{LayerFile, Library};

/// The layers that were stitched, and their faults, by the printed form of their definitions.
#[derive(Default)]
pub(super) struct Clips(HashMap<String, (Option<Arc<LayerFile>>, Vec<String>)>);

impl Clips {
    /// Adds the sets that a prim's own opinions define. Returns what is wrong with them.
    pub fn add(
        &mut self,
        sites: &mut Sites,
        library: &Library,
        opinions: &mut Opinions,
    ) -> Vec<String> {
        let mut problems = Vec::new();
        // From the weakest on, so that the places of the others hold.
        for set in definition::sets(sites, opinions).into_iter().rev() {
            let anchor = sites.site(opinions[set.anchor]);
            let (file, faults) = match set.definition {
                Ok(definition) => self.stitched(library, &anchor.file, &definition),
                Err(fault) => (None, vec![fault]),
            };
            problems.extend(faults.iter().map(|fault| format!("clip set {}: {fault}", set.name)));

            let Some(file) = file else { continue };
            let spec = file.layer.root();
            let site = Site { file, time: anchor.time, paths: Vec::new(), is_clips: true };
            opinions.insert(set.anchor + 1, Opinion { site: sites.add(site), spec });
        }
        problems
    }

    fn stitched(
        &mut self,
        library: &Library,
        anchor: &LayerFile,
        definition: &Definition,
    ) -> (Option<Arc<LayerFile>>, Vec<String>) {
        let known = self.0.entry(format!("{:?} {definition:?}", anchor.location));
        let stitch = || {
            let mut faults = Vec::new();
            let file = stitch::stitch(library, &anchor.location, definition, &mut faults);
            (file.map(Arc::new), faults)
        };
        known.or_insert_with(stitch).clone()
    }
}

/// Puts the clips that a prim inherits among the opinions that the stage found for it.
pub(super) fn carry_over(sites: &Sites, inherited: &[Opinion], composed: &mut Opinions) {
    let mut place = 0;
    for &opinion in inherited {
        if sites.site(opinion).is_clips {
            composed.insert(place, opinion);
            place += 1;
        } else if let Some(same) = composed.iter().position(|&other| sites.is_same(opinion, other))
        {
            place = same + 1;
        }
    }
}
