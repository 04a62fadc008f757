//! A deformer with the type of its links hidden.

use std::any::Any;

use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Result};
use primrow_scene::LocatorSet;

use crate::{Build, Deformer, Job, Request, Run};

pub(crate) type AnyLink = Box<dyn Any + Send + Sync>;

pub(crate) trait Kind: Any + Send + Sync {
    fn locators(&self) -> LocatorSet;
    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>);
    fn build(
        &self,
        previous: Option<AnyLink>,
        cx: &mut Build<'_>,
    ) -> std::result::Result<AnyLink, String>;
    fn run(&self, jobs: Vec<Job<'_, AnyLink>>, cx: &mut Run<'_>) -> Result<Finished>;
    fn reset(&self);
}

/// The future of some jobs, and the channels of each.
pub(crate) type Finished = (GpuFuture, Vec<crate::link::Channels>);

const OWN_TYPE: &str = "a link returns to the deformer that built it";

impl<D: Deformer> Kind for D {
    fn locators(&self) -> LocatorSet {
        Deformer::locators(self)
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        Deformer::find(self, prim, requests);
    }

    fn build(
        &self,
        previous: Option<AnyLink>,
        cx: &mut Build<'_>,
    ) -> std::result::Result<AnyLink, String> {
        let previous = previous.map(|link| *link.downcast().expect(OWN_TYPE));
        Ok(Box::new(Deformer::build(self, previous, cx)?))
    }

    fn run(&self, jobs: Vec<Job<'_, AnyLink>>, cx: &mut Run<'_>) -> Result<Finished> {
        let typed =
            jobs.into_iter().map(|job| job.map(|link| link.downcast_mut().expect(OWN_TYPE)));
        let mut jobs: Vec<_> = typed.collect();
        let future = Deformer::run(self, &mut jobs, cx)?;
        Ok((future, jobs.into_iter().map(|job| job.channels).collect()))
    }

    fn reset(&self) {
        Deformer::reset(self);
    }
}
