//! A deformer with the type of its links hidden, so that one chain can hold links of all kinds.

use std::any::Any;

use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Result};
use primrow_scene::{Container, LocatorSet};

use super::Deformer;
use super::build::Build;
use super::channel::Channels;
use super::exports::{AnyLink, Exports};
use super::job::Job;
use super::request::Request;
use super::run::Run;

/// The methods of [`Deformer`], for boxed links.
pub(crate) trait AnyDeformer: Any + Send + Sync {
    fn locators(&self) -> LocatorSet;

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>);

    fn build(&self, previous: Option<BoxedLink>, cx: &mut Build<'_>) -> Result<BoxedLink, String>;

    /// Hands back what each job has that is of use in the next frame too.
    fn run(
        &self,
        jobs: Vec<Job<'_, BoxedLink>>,
        cx: &mut Run<'_>,
    ) -> Result<(GpuFuture, Vec<(Container, Channels)>)>;

    fn reset(&self);

    fn survives_renames(&self) -> bool;
}

pub(crate) type BoxedLink = Box<dyn AnyLink>;

/// A link of the deformer `D`. It is empty only while it is built again, and so keeps its box.
struct LinkOf<D: Deformer>(Option<D::Link>);

impl<D: Deformer> AnyLink for LinkOf<D> {
    fn value(&self) -> &dyn Any {
        self.0.as_ref().expect(FILLED)
    }

    fn exports(&self) -> Option<&dyn Exports> {
        D::exports(self.0.as_ref()?)
    }
}

const OWN_TYPE: &str = "a link returns to the deformer that built it";
const FILLED: &str = "nothing sees a link while it is built";

impl<D: Deformer> LinkOf<D> {
    fn place(link: &mut BoxedLink) -> &mut Option<D::Link> {
        &mut (&mut **link as &mut dyn Any).downcast_mut::<Self>().expect(OWN_TYPE).0
    }

    fn inside(link: &mut BoxedLink) -> &mut D::Link {
        Self::place(link).as_mut().expect(FILLED)
    }
}

impl<D: Deformer> AnyDeformer for D {
    fn locators(&self) -> LocatorSet {
        Deformer::locators(self)
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        Deformer::find(self, prim, requests);
    }

    fn build(&self, previous: Option<BoxedLink>, cx: &mut Build<'_>) -> Result<BoxedLink, String> {
        let mut link = previous.unwrap_or_else(|| Box::new(LinkOf::<D>(None)));
        let place = LinkOf::<D>::place(&mut link);
        *place = Some(Deformer::build(self, place.take(), cx)?);
        Ok(link)
    }

    fn run(
        &self,
        jobs: Vec<Job<'_, BoxedLink>>,
        cx: &mut Run<'_>,
    ) -> Result<(GpuFuture, Vec<(Container, Channels)>)> {
        let mut jobs: Vec<_> = jobs.into_iter().map(|job| job.map(LinkOf::<D>::inside)).collect();
        let future = Deformer::run(self, &mut jobs, cx)?;
        Ok((future, jobs.into_iter().map(|job| (job.data, job.channels)).collect()))
    }

    fn reset(&self) {
        Deformer::reset(self);
    }

    fn survives_renames(&self) -> bool {
        Deformer::survives_renames(self)
    }
}
