//! Finds the Vulkan loader.

use std::env;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::{Error, Result};

/// Held while an instance or a device is created or destroyed. NVIDIA's driver can deadlock when
/// threads do those at once.
pub(crate) static LIFECYCLE: Mutex<()> = Mutex::new(());

/// Loads the system's Vulkan. macOS has none of its own, and doesn't look where it is installed.
pub(super) fn load() -> Result<ash::Entry> {
    let others = if cfg!(target_os = "macos") { on_macos() } else { Vec::new() };
    // SAFETY: the system's Vulkan loader is trusted, and so are the folders that it is installed to.
    unsafe { ash::Entry::load() }.or_else(|error| {
        // SAFETY: as above.
        let found = others.iter().find_map(|file| unsafe { ash::Entry::load_from(file) }.ok());
        found.ok_or_else(|| Error::NoVulkan(error.to_string()))
    })
}

/// The folders of LunarG's SDK, of Homebrew on Apple's and on Intel's processors, and of MacPorts.
/// MoltenVK alone serves as a loader with no layers, so it comes last.
fn on_macos() -> Vec<PathBuf> {
    let sdk = env::var_os("VULKAN_SDK").map(PathBuf::from).filter(|sdk| sdk.is_absolute());
    let fixed = ["/opt/homebrew", "/usr/local", "/opt/local"].map(Path::new);
    let prefixes = || sdk.as_deref().into_iter().chain(fixed);
    let files = ["lib/libvulkan.1.dylib", "lib/libMoltenVK.dylib"].into_iter();
    files.flat_map(|file| prefixes().map(move |prefix| prefix.join(file))).collect()
}
