//! The curves and the meshes of a file, where they stand at its start.

use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use glam::DMat4;
use primrow_formats::Format;
use primrow_groom::Surface;
use primrow_scene::filter::Flattening;
use primrow_scene::schema::{hair, instancer, prim, primvars, types};
use primrow_scene::{Container, Path, Prim, SceneIndex, SceneView, Token, traverse};

use crate::author::Monitor;
use crate::author::error::{Error, Result, TargetError};
use crate::{OpenOptions, SceneFile};

/// An open file, with inherited values and world transforms worked out.
pub struct Input {
    pub file: PathBuf,
    /// All the files that it is made of.
    pub files: Vec<PathBuf>,
    scene: Arc<dyn SceneIndex>,
}

/// Curves or a mesh, with what it inherits.
#[derive(Clone)]
pub struct Gprim {
    pub path: Path,
    pub data: Container,
    pub world: DMat4,
}

/// A mesh that is fit to be the target of hair.
pub struct TargetMesh {
    pub prim: Gprim,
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

    pub fn is_same_file(&self, other: &Self) -> bool {
        let real_name = |input: &Self| input.file.canonicalize().ok();
        real_name(self).is_some_and(|name| Some(name) == real_name(other))
    }

    pub fn prim(&self, path: Path) -> Option<Prim> {
        Some(self.scene.view().prim(path)?.into_owned())
    }

    pub fn world(&self, path: Path) -> DMat4 {
        self.prim(path).and_then(|prim| prim.data.get(prim::XFORM)).unwrap_or_default()
    }

    /// The prims of a type at or beneath `roots`. With no roots: all that are drawn, if any are.
    pub fn find(&self, kind: Token, roots: &[Path]) -> Result<Vec<Gprim>> {
        let view = self.scene.view();
        let file = || self.file.clone();
        let of_kind = traverse(&*view, Path::ROOT).filter(|(_, prim)| prim.kind == kind);
        let gprims = of_kind.map(|(path, prim)| {
            let world = prim.data.get(prim::XFORM).unwrap_or_default();
            Gprim { path, data: prim.data.clone(), world }
        });
        let (instanced, mut found): (Vec<_>, Vec<_>) =
            gprims.partition(|prim| is_instanced(&*view, prim.path));

        let example = match found.first() {
            Some(first) => first.path,
            None if instanced.is_empty() => return Err(Error::NoPrims { file: file(), kind }),
            None => return Err(Error::OnlyInstances { file: file(), kind }),
        };
        for &root in roots {
            if !found.iter().any(|prim| prim.path.starts_with(root)) {
                return Err(Error::NoPrimsBeneath { file: file(), kind, root, example });
            }
        }
        if !roots.is_empty() {
            found.retain(|prim| roots.iter().any(|&root| prim.path.starts_with(root)));
        } else if found.iter().any(Gprim::is_drawn) {
            found.retain(Gprim::is_drawn);
        }
        Ok(found)
    }

    /// The material of `gprim`, if another file can refer to it. If not, there is a warning.
    pub fn material(&self, gprim: &Gprim, monitor: &mut dyn Monitor) -> Option<Path> {
        let material = gprim.data.get(prim::MATERIAL_BINDING)?;
        if is_instanced(&*self.scene.view(), material) {
            let message = "its material lies in an instance, and is left out; bind one again";
            monitor.warn(gprim.path, message);
            return None;
        }
        Some(material)
    }

    /// The meshes at or beneath `roots` that have an area. Others are left out with a warning.
    pub fn targets(&self, roots: &[Path], monitor: &mut dyn Monitor) -> Result<Vec<TargetMesh>> {
        let meshes = self.find(types::MESH, roots)?;
        let is_alone = meshes.len() == 1;
        let mut targets = Vec::new();
        let mut faults = Vec::new();
        for mesh in meshes {
            let path = mesh.path;
            match TargetMesh::read(mesh, is_alone) {
                Ok(target) => targets.push(target),
                Err(cause) => faults.push((path, cause)),
            }
        }
        for (mesh, cause) in faults {
            if targets.is_empty() {
                return Err(Error::NoTargets { file: self.file.clone(), mesh, cause });
            }
            monitor.warn(mesh, &cause.to_string());
        }
        Ok(targets)
    }
}

impl Gprim {
    fn is_drawn(&self) -> bool {
        self.data.get(prim::VISIBILITY) != Some(false)
            && !matches!(self.data.get(prim::PURPOSE), Some(prim::PROXY | prim::GUIDE))
    }
}

impl TargetMesh {
    /// The schema can state the rest of a single target only. Several keep their `primvars:rest`.
    fn read(prim: Gprim, is_alone: bool) -> Result<Self, TargetError> {
        let points = prim.data.get(primvars::POINTS).unwrap_or_default();
        let rest = prim.data.get(hair::TARGET_REST).filter(|it| !it.is_empty() && *it != points);
        let has_own_rest = is_alone && rest.is_some();
        let rest = rest.filter(|_| !is_alone).unwrap_or(points);

        let surface = Surface::read_posed(&prim.data, 0.0, rest)?;
        let has_area = surface.area() > 0.0;
        if !has_area {
            return Err(primrow_groom::Error::NoArea.into());
        }
        if !prim.world.determinant().is_normal() {
            return Err(TargetError::SingularTransform);
        }
        Ok(Self { prim, surface, has_own_rest })
    }
}

/// Whether a prim is drawn only as instances, which a layer can't give hair.
fn is_instanced(view: &dyn SceneView, path: Path) -> bool {
    path.ancestors().filter_map(|path| view.prim(path)).any(|prim| {
        prim.kind == types::POINT_INSTANCER || prim.data.get(instancer::PROTOTYPE) == Some(true)
    })
}
