//! primrow's own deformers, each in its own folder.
//!
//! A deformer imports the [contract](crate::contract) and the helpers, and never the chain or
//! another deformer. To add one, write its folder and enter it in this file.

mod blend;
mod displace;
mod display;
mod fill;
pub(crate) mod hair;
pub(crate) mod host_points;
pub(crate) mod kernel;
mod simulation;
pub(crate) mod skin;
mod strand_scale;
pub(crate) mod subdivide;
pub(crate) mod weights;

use std::sync::Arc;

use crate::contract::AnyDeformer;

/// The deformers of a default stage. Links run by their [`Order`](crate::Order); this list only
/// breaks ties.
pub(crate) fn built_in(host_inputs: host_points::Inputs) -> Vec<Arc<dyn AnyDeformer>> {
    vec![
        Arc::new(skin::Skinning::default()),
        Arc::new(host_points::HostPoints::new(host_inputs)),
        Arc::new(hair::Hair::default()),
        Arc::new(weights::WeightMaps::default()),
        Arc::new(strand_scale::StrandScale::default()),
        Arc::new(simulation::Simulation::default()),
        Arc::new(fill::Fill::default()),
        Arc::new(blend::Blend::default()),
        Arc::new(displace::Displace::default()),
        Arc::new(kernel::Kernels::default()),
        Arc::new(subdivide::Subdivision::default()),
        Arc::new(display::Display),
    ]
}
