//! The shaders of networks: each is compiled once, and serves every material of its shape.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use primrow_gpu::{Kernel, Pipeline};
use primrow_shaders::{CompileError, Shader};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::pipelines::{Step, Style, network_pipelines};
use crate::look::NetworkMaps;

/// Compiles while frames go on. It is not the frames' own pool, whose tasks would wait behind it.
static BACKGROUND: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let threads = rayon::current_num_threads().div_ceil(2);
    let builder = ThreadPoolBuilder::new().thread_name(|_| "primrow shaders".to_owned());
    builder.num_threads(threads).build().ok()
});

pub(super) enum Compiled {
    Mesh(Vec<(Step, Style, Pipeline)>),
    Strands { shade: Kernel, stops: Kernel },
}

/// One network's shader, for meshes or for strands.
pub(super) struct NetworkShader {
    source: Arc<str>,
    is_mesh: bool,
    displaces: bool,
    is_started: AtomicBool,
    compiled: OnceLock<Result<Compiled, CompileError>>,
}

impl NetworkShader {
    pub fn new(network: &NetworkMaps, is_mesh: bool) -> Self {
        Self {
            source: network.source.clone(),
            is_mesh,
            displaces: network.displaces,
            is_started: AtomicBool::new(false),
            compiled: OnceLock::new(),
        }
    }

    /// None until it is compiled.
    pub fn outcome(&self) -> Option<&Result<Compiled, CompileError>> {
        self.compiled.get()
    }

    /// Compiles it, or waits for the thread that does.
    pub fn finish(&self) {
        self.compiled.get_or_init(|| {
            let entries = if self.is_mesh { "mesh" } else { "strands" };
            let text = format!("{}#include \"material/{entries}.wgsl\"\n", self.source);
            let folder = cache_folder();
            let shader: Shader =
                primrow_shaders::compile_cached("network", &text, "network_", folder.as_deref())?;
            Ok(match self.is_mesh {
                true => Compiled::Mesh(network_pipelines(&shader, self.displaces)),
                false => Compiled::Strands {
                    shade: Kernel::named(&shader, "network_strands"),
                    stops: Kernel::named(&shader, "network_stops"),
                },
            })
        });
    }

    /// Has another thread compile it.
    pub fn start(self: &Arc<Self>) {
        if self.is_started.swap(true, Ordering::Relaxed) {
            return;
        }
        let shader = Arc::downgrade(self);
        match &*BACKGROUND {
            // An edit may have made it useless while it waited.
            Some(pool) => pool.spawn(move || _ = shader.upgrade().inspect(|it| it.finish())),
            None => self.finish(),
        }
    }
}

/// Where compiled shaders are kept. An empty `PRIMROW_CACHE` keeps none.
fn cache_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    if let Some(folder) = variable("PRIMROW_CACHE") {
        return Some(folder).filter(|folder| !folder.as_os_str().is_empty());
    }
    let caches = if cfg!(windows) {
        variable("LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        variable("HOME").map(|home| home.join("Library/Caches"))
    } else {
        let named = variable("XDG_CACHE_HOME").filter(|folder| folder.is_absolute());
        named.or_else(|| variable("HOME").map(|home| home.join(".cache")))
    };
    Some(caches?.join("primrow"))
}
