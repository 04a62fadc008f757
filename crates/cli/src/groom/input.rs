//! The curves and the meshes of a file, where they stand at its start.

use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use primrow::formats::Format;
use primrow::glam::DMat4;
use primrow::groom::Surface;
use primrow::scene::filter::Flattening;
use primrow::scene::schema::{hair, instancer, prim, primvars, types};
use primrow::scene::{Container, Path, Prim, SceneIndex, SceneView, Token, traverse};
use primrow::{OpenOptions, SceneFile};

use crate::terminal;

pub struct Input {
    pub file: PathBuf,
    /// All the files that it is made of.
    pub files: Vec<PathBuf>,
    scene: Arc<dyn SceneIndex>,
}

/// A prim, with what it inherits.
#[derive(Clone)]
pub struct Placed {
    pub path: Path,
    pub data: Container,
    pub world: DMat4,
}

/// A mesh that can carry hair.
pub struct Carrier {
    pub prim: Placed,
    /// At rest, in the mesh's own space.
    pub surface: Surface,
    /// Whether that is another rest than the hair schema would take, so that it must be written.
    pub has_own_rest: bool,
}

impl Input {
    pub fn open(file: &FilePath) -> Result<Self> {
        let opened = SceneFile::open(file, &OpenOptions::default())?;
        let scene = Flattening::with_transforms(opened.index());
        Ok(Self { file: file.into(), files: opened.files(), scene })
    }

    pub fn is_usd(&self) -> bool {
        Format::of(&self.file).is_none()
    }

    pub fn prim(&self, path: Path) -> Option<Prim> {
        Some(self.scene.view().prim(path)?.into_owned())
    }

    pub fn world(&self, path: Path) -> DMat4 {
        self.prim(path).and_then(|prim| prim.data.get(prim::XFORM)).unwrap_or_default()
    }

    /// The prims of a type at or beneath `roots`. With no roots: all that are drawn, if any are.
    pub fn find(&self, kind: Token, roots: &[Path]) -> Result<Vec<Placed>> {
        let view = self.scene.view();
        let file = self.file.display();
        let of_kind = traverse(&*view, Path::ROOT).filter(|(_, prim)| prim.kind == kind);
        let place = |(path, prim): (Path, std::borrow::Cow<'_, Prim>)| {
            let world = prim.data.get(prim::XFORM).unwrap_or_default();
            Placed { path, data: prim.data.clone(), world }
        };
        let (copied, mut found): (Vec<_>, Vec<_>) =
            of_kind.map(place).partition(|prim| is_copied(&*view, prim.path));

        let Some(first) = found.first().map(|prim| prim.path) else {
            ensure!(
                copied.is_empty(),
                "every {kind} of {file} is instanced: export one that isn't"
            );
            bail!("{file} has no {kind} prim: check the order of the files");
        };
        for &root in roots {
            let is_there = found.iter().any(|prim| prim.path.starts_with(root));
            ensure!(is_there, "{file} has no {kind} at or beneath {root}; it has {first}, for one");
        }
        if !roots.is_empty() {
            found.retain(|prim| roots.iter().any(|&root| prim.path.starts_with(root)));
        } else if found.iter().any(Placed::is_drawn) {
            found.retain(Placed::is_drawn);
        }
        Ok(found)
    }

    /// The material of `gprim`, if another file can refer to it. If not, there is a warning.
    pub fn material(&self, gprim: &Placed) -> Option<Path> {
        let material = gprim.data.get(prim::MATERIAL_BINDING)?;
        if is_copied(&*self.scene.view(), material) {
            terminal::note(format_args!(
                "warning: {}: its material lies in an instance, and is left out; bind one again",
                gprim.path
            ));
            return None;
        }
        Some(material)
    }

    /// The meshes at or beneath `roots` that have an area. Others are left out with a warning.
    pub fn carriers(&self, roots: &[Path]) -> Result<Vec<Carrier>> {
        let meshes = self.find(types::MESH, roots)?;
        let is_alone = meshes.len() == 1;
        let mut carriers = Vec::new();
        let mut faults = Vec::new();
        for mesh in meshes {
            let path = mesh.path;
            match Carrier::read(mesh, is_alone) {
                Ok(carrier) => carriers.push(carrier),
                Err(cause) => faults.push(format!("{path}: {cause}")),
            }
        }
        if carriers.is_empty() {
            bail!("no mesh of {} can carry hair: {}", self.file.display(), faults[0]);
        }
        faults.iter().for_each(|fault| terminal::note(format_args!("warning: {fault}")));
        Ok(carriers)
    }
}

impl Placed {
    fn is_drawn(&self) -> bool {
        self.data.get(prim::VISIBILITY) != Some(false)
            && !matches!(self.data.get(prim::PURPOSE), Some(prim::PROXY | prim::GUIDE))
    }
}

impl Carrier {
    /// The schema can state the rest of a single target only. Several keep their `primvars:rest`.
    fn read(prim: Placed, is_alone: bool) -> Result<Self> {
        let points = prim.data.get(primvars::POINTS).unwrap_or_default();
        let rest = prim.data.get(hair::TARGET_REST).filter(|it| !it.is_empty() && *it != points);
        let has_own_rest = is_alone && rest.is_some();
        let rest = rest.filter(|_| !is_alone).unwrap_or(points);

        let surface = Surface::read_posed(&prim.data, 0.0, rest)?;
        (surface.area() > 0.0).then_some(()).context(primrow::groom::Error::NoArea)?;
        ensure!(prim.world.determinant().is_normal(), "it is scaled to nothing at the start time");
        Ok(Self { prim, surface, has_own_rest })
    }
}

/// Whether a prim is drawn only as copies, which a layer can't give hair.
fn is_copied(view: &dyn SceneView, path: Path) -> bool {
    path.ancestors().filter_map(|path| view.prim(path)).any(|prim| {
        prim.kind == types::POINT_INSTANCER || prim.data.get(instancer::PROTOTYPE) == Some(true)
    })
}
