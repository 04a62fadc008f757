//! `PrimrowKernelAPI`: a user's WGSL function, run for each point.

mod bindings;
mod error;
mod interface;
mod sandbox;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;
use primrow_bridge::PulledPrim;
use primrow_gpu::{GpuFuture, Result};
use primrow_scene::schema::rig;
use primrow_scene::{Container, LocatorSet, Path, Token};

use self::bindings::Bindings;
use self::error::{CompileError, Error};
use self::interface::{Interface, Output};
use self::sandbox::Compiled;
use crate::contract::{Build, Deformer, Job, Request, Run, listed};
use crate::shared::current_time;

/// The results of compiling that are kept. Each save of a file that is being edited adds one.
const KEPT: usize = 256;

/// All that decides the result of compiling.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    /// The name of a file, or the id of one of the program's own kernels.
    name: String,
    /// The version of a file.
    version: Option<u64>,
    interface: Interface,
}

type Outcome = OnceLock<Result<Arc<Compiled>, Arc<CompileError>>>;

/// The deformer that runs users' kernels. By default it runs none that come from a scene's files.
///
/// A kernel is one WGSL function, `fn deform(index: u32)`. It can read its prim's declared inputs
/// and nothing else, whether it comes from a file or from the program.
///
/// ```
/// use primrow_deform::{Deform, Kernels};
///
/// // For prims with `token primrow:kernel:NAME:id = "lift"`.
/// let lift = "fn deform(i: u32) -> vec3f { return in_points(i) + vec3f(0, params.height, 0); }";
/// let deform = Deform::default().with(Kernels::default().with_source("lift", lift));
/// ```
#[derive(Default)]
pub struct Kernels {
    allows_files: bool,
    sources: HashMap<Token, String>,
    /// Failures too, or an animated prim would try in each frame. The `io::Error` in one is never
    /// changed, so no panic can leave it broken.
    compiled: AssertUnwindSafe<Mutex<HashMap<Key, Arc<Outcome>>>>,
}

impl Kernels {
    /// Says whether the WGSL files that a scene names may run.
    #[must_use]
    pub fn allowing_files(self, allows_files: bool) -> Self {
        Self { allows_files, ..self }
    }

    /// Adds a kernel of the program's own, which a prim picks by its `id`. It needs no permission.
    #[must_use]
    pub fn with_source(mut self, id: &str, wgsl: impl Into<String>) -> Self {
        self.sources.insert(Token::new(id), wgsl.into());
        self
    }

    fn prepare(
        &self,
        previous: Option<&KernelLink>,
        cx: &mut Build<'_>,
    ) -> Result<KernelLink, Error> {
        let properties = listed::properties(cx.prim.data, rig::KERNEL.name(), cx.request.name)
            .cloned()
            .unwrap_or_default();
        if listed::name(&properties, rig::ID).is_none() && !self.allows_files {
            return Err(Error::NotAllowed);
        }
        let (bindings, interface) =
            Bindings::read(&properties, &cx.prim, previous.map(|old| &old.bindings))?;
        let compiled = self.compile(&properties, interface)?;
        let mut time = None;
        if compiled.reads_time {
            // The root has the time, so watching it builds the link in every frame.
            cx.watch(Path::ROOT);
            time = Some(current_time(cx.scene));
        }
        Ok(KernelLink { compiled, bindings, time })
    }

    fn compile(
        &self,
        properties: &Container,
        interface: Interface,
    ) -> Result<Arc<Compiled>, Error> {
        if let Some(id) = listed::name(properties, rig::ID) {
            let source = self.sources.get(&id).ok_or(Error::UnknownId(id))?;
            let key = Key { name: id.as_str().to_owned(), version: None, interface };
            return self.compile_once(&key, || Ok(source.clone()));
        }
        let file = properties.get(rig::FILE).ok_or(Error::NoFile)?;
        let key = Key { name: file.name().to_owned(), version: Some(file.version()), interface };
        self.compile_once(&key, || match file.read() {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            Err(cause) => Err(CompileError::Unreadable { file: key.name.clone(), cause }),
        })
    }

    /// The first link to need a kernel compiles it outside the lock, and the others wait for it.
    fn compile_once(
        &self,
        key: &Key,
        read: impl FnOnce() -> Result<String, CompileError>,
    ) -> Result<Arc<Compiled>, Error> {
        let is_in_use = |outcome: &Outcome| matches!(outcome.get(), Some(Ok(compiled)) if Arc::strong_count(compiled) > 1);
        let outcome = {
            let mut all = self.compiled.lock();
            if all.len() >= KEPT {
                all.retain(|_, outcome| is_in_use(outcome));
            }
            all.entry(key.clone()).or_default().clone()
        };
        let compile = || Ok(Arc::new(sandbox::compile(&key.name, &read()?, &key.interface)?));
        Ok(outcome.get_or_init(compile).clone()?)
    }
}

/// One kernel on one prim.
pub struct KernelLink {
    compiled: Arc<Compiled>,
    bindings: Bindings,
    /// The current time code, if the kernel reads it.
    time: Option<f64>,
}

impl Deformer for Kernels {
    type Link = KernelLink;

    fn locators(&self) -> LocatorSet {
        [rig::RIG].into()
    }

    fn find(&self, prim: &PulledPrim<'_>, requests: &mut Vec<Request>) {
        requests.extend(Request::listed(prim.data, rig::KERNEL.name()).map(|entry| entry.0));
    }

    fn build(
        &self,
        previous: Option<KernelLink>,
        cx: &mut Build<'_>,
    ) -> Result<KernelLink, String> {
        let link = self
            .prepare(previous.as_ref(), cx)
            .map_err(|cause| format!("the kernel {:?} is left out: {cause}", cx.request.name))?;
        if previous.is_some_and(|old| {
            Arc::ptr_eq(&old.compiled, &link.compiled)
                && old.time == link.time
                && old.bindings.is_same(&link.bindings)
        }) {
            cx.unchanged();
        }
        if link.bindings.output != Output::Points {
            cx.keep_points();
        }
        Ok(link)
    }

    fn run(&self, jobs: &mut [Job<'_, KernelLink>], cx: &mut Run<'_>) -> Result<GpuFuture> {
        let mut batches: Vec<(Arc<Compiled>, Vec<_>)> = Vec::new();
        for job in jobs {
            let output = match job.link.bindings.channel() {
                Some((channel, width)) => job.output_for(channel, width * job.count, cx)?,
                None => job.output,
            };
            let KernelLink { compiled, bindings, time } = job.link;
            let time = time.map_or(0.0, |time| time + cx.offset()) as f32;
            let work = (bindings.row(&job.input, output, time, cx)?, job.count);
            match batches.iter_mut().find(|batch| Arc::ptr_eq(&batch.0, compiled)) {
                Some(batch) => batch.1.push(work),
                None => batches.push((compiled.clone(), vec![work])),
            }
        }
        batches.iter().try_for_each(|(compiled, work)| cx.dispatch(&compiled.kernel, work))?;
        Ok(cx.gpu.future())
    }
}
