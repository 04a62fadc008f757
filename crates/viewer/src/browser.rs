//! The state of the dialog that chooses a file.

use std::io;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 2] = ["usda", "usd"];
const SCENES: [&str; 11] =
    ["usda", "usd", "usdc", "usdz", "abc", "gltf", "glb", "mtlx", "obj", "hair", "tfx"];

#[derive(Clone)]
pub struct Entry {
    pub path: PathBuf,
    pub name: String,
    pub is_folder: bool,
}

pub struct Browser {
    /// Whether the file is to be written.
    pub saves: bool,
    pub folder: PathBuf,
    /// Folders first.
    pub entries: io::Result<Vec<Entry>>,
    /// A name in the folder, or a whole path.
    pub name: String,
    /// What has to be said about that name.
    pub remark: Option<String>,
    /// The file that the user has been told would be replaced.
    pub replaced: Option<PathBuf>,
    pub wants_focus: bool,
}

impl Browser {
    /// Starts beside `scene`, or else in the current folder.
    pub fn to_open(scene: Option<&Path>) -> Self {
        Self::beside(scene, false)
    }

    /// Suggests a name that no file has.
    pub fn to_save(scene: &Path) -> Self {
        let mut browser = Self::beside(Some(scene), true);
        let stem = scene.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.rsplit_once(".edits").map_or(&*stem, |(original, _)| original);
        let numbered = (2_u64..).map(|number| format!("{stem}.edits-{number}.usda"));
        let mut names = [format!("{stem}.edits.usda")].into_iter().chain(numbered);
        let is_free = |name: &String| browser.folder.join(name).symlink_metadata().is_err();
        browser.name = names.find(is_free).expect("they never end");
        browser
    }

    fn beside(scene: Option<&Path>, saves: bool) -> Self {
        let folder = scene.and_then(|it| Some(std::path::absolute(it).ok()?.parent()?.to_owned()));
        let folder = folder.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        Self {
            saves,
            entries: list(&folder, saves),
            folder,
            name: String::new(),
            remark: None,
            replaced: None,
            wants_focus: true,
        }
    }

    pub fn enter(&mut self, folder: &Path) {
        self.folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        self.entries = list(&self.folder, self.saves);
        self.set_name(if self.saves { self.name.clone() } else { String::new() });
    }

    pub fn set_name(&mut self, name: String) {
        self.name = name;
        self.remark = None;
        self.replaced = None;
        self.wants_focus = true;
    }

    /// Acts on the name: enters a folder, remarks on a file that won't do, or gives the file.
    pub fn confirm(&mut self) -> Option<PathBuf> {
        self.wants_focus = true;
        let mut file = self.named()?;
        if file.is_dir() {
            self.name.clear();
            self.enter(&file);
            return None;
        }
        if !self.saves {
            self.remark = (!file.exists()).then(|| format!("There is no {}.", file.display()));
            return self.remark.is_none().then_some(file);
        }
        if !has_extension(&file, &LAYERS) {
            file.as_mut_os_string().push(".usda");
        }
        if file.exists() && self.replaced.as_ref() != Some(&file) {
            self.remark = Some(format!("{} exists already.", file.display()));
            self.replaced = Some(file);
            return None;
        }
        Some(file)
    }

    fn named(&self) -> Option<PathBuf> {
        let name = Some(self.name.trim()).filter(|name| !name.is_empty())?;
        // An entry knows its path even if that is not Unicode.
        let listed = self.entries.iter().flatten().find(|entry| entry.name == self.name);
        let at_home = || Some(std::env::home_dir()?.join(Path::new(name).strip_prefix("~").ok()?));
        let listed = listed.map(|entry| entry.path.clone());
        Some(listed.or_else(at_home).unwrap_or_else(|| self.folder.join(name)))
    }
}

fn list(folder: &Path, saves: bool) -> io::Result<Vec<Entry>> {
    let known = if saves { &LAYERS[..] } else { &SCENES[..] };
    let mut entries = Vec::new();
    for entry in folder.read_dir()?.flatten() {
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().into_owned();
        // Only a link needs another look, which counts in a folder of thousands of frames.
        let is_folder =
            entry.file_type().is_ok_and(|it| it.is_dir() || it.is_symlink() && path.is_dir());
        if !name.starts_with('.') && (is_folder || has_extension(&path, known)) {
            entries.push(Entry { path, name, is_folder });
        }
    }
    entries.sort_by_cached_key(|entry| (!entry.is_folder, entry.name.to_lowercase()));
    Ok(entries)
}

fn has_extension(file: &Path, known: &[&str]) -> bool {
    file.extension().is_some_and(|own| known.iter().any(|it| own.eq_ignore_ascii_case(it)))
}
