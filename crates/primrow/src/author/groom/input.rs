//! The curves and the meshes of a file, where they stand at one time.

use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use glam::{DMat4, Vec3};
use primrow_formats::Format;
use primrow_groom::Surface;
use primrow_scene::filter::Flattening;
use primrow_scene::schema::{hair, instancer, prim, primvars, skel, types};
use primrow_scene::{Array, Container, Path, Prim, SceneIndex, SceneView, Token, traverse};

use crate::author::Monitor;
use crate::author::error::{Error, Result, TargetError};
use crate::{OpenOptions, SceneFile, Timeline};

/// An open file, with inherited values and world transforms worked out.
pub struct Input {
    pub file: PathBuf,
    /// All the files that it is made of.
    pub files: Vec<PathBuf>,
    /// The time code at which it is read.
    pub time: f64,
    start: f64,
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
#[derive(Clone)]
pub struct TargetMesh {
    pub prim: Gprim,
    /// At rest, in the mesh's own space.
    pub surface: Surface,
    /// Whether that is another rest than the hair schema would take, so that it must be written.
    pub has_own_rest: bool,
}

impl Input {
    pub fn open(file: &FilePath, options: &OpenOptions) -> Result<Self> {
        let opened = SceneFile::open(file, options)?;
        let Timeline { time, start, .. } = opened.timeline();
        let scene = Flattening::with_transforms(opened.index());
        Ok(Self { file: file.into(), files: opened.files(), time, start, scene })
    }

    pub fn is_usd(&self) -> bool {
        Format::of(&self.file).is_none()
    }

    /// Whether it is `file`, by whatever name.
    pub fn is_file(&self, file: &FilePath) -> bool {
        self.file.canonicalize().is_ok_and(|name| file.canonicalize().is_ok_and(|it| it == name))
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

    /// The prims of a type that are drawn, outside instances.
    pub fn drawn(&self, kind: Token) -> Vec<Gprim> {
        self.find(kind, &[]).into_iter().flatten().filter(Gprim::is_drawn).collect()
    }

    /// `target` as it is drawn at this time, after its blend shapes and its skinning.
    pub fn posed(&self, target: &TargetMesh) -> TargetMesh {
        let Gprim { data, world, .. } = &target.prim;
        let points = data.get(primvars::POINTS).unwrap_or_default();
        let skinned = data.get(skel::SKELETON).and_then(|skeleton| {
            let to_mesh = world.inverse() * self.world(skeleton);
            primrow_deform::skinned_points(&points, data, &self.prim(skeleton)?.data, to_mesh)
        });
        self.target(target.prim.clone(), skinned.unwrap_or(points))
            .unwrap_or_else(|_| target.clone())
    }

    /// A mesh before skinning. One of several is taken at its `primvars:rest`, if it has any.
    fn unposed(&self, prim: Gprim, is_alone: bool) -> Result<TargetMesh, TargetError> {
        let rest = prim.data.get(hair::TARGET_REST).filter(|it| !it.is_empty() && !is_alone);
        let points = rest.or_else(|| prim.data.get(primvars::POINTS)).unwrap_or_default();
        self.target(prim, points)
    }

    fn target(&self, prim: Gprim, points: Array<Vec3>) -> Result<TargetMesh, TargetError> {
        let usual_rest = prim.data.get(hair::TARGET_REST).filter(|it| !it.is_empty());
        let at_start = || prim.data.get_at(primvars::POINTS, self.start - self.time);
        let has_own_rest = usual_rest.or_else(at_start).is_none_or(|rest| rest != points);

        let surface = Surface::read_posed(&prim.data, 0.0, points)?;
        let has_area = surface.area() > 0.0;
        if !has_area {
            return Err(primrow_groom::Error::NoArea.into());
        }
        if !prim.world.determinant().is_normal() {
            return Err(TargetError::SingularTransform);
        }
        Ok(TargetMesh { prim, surface, has_own_rest })
    }

    /// The meshes at or beneath `roots` that have an area. Others are left out with a warning.
    pub fn targets(&self, roots: &[Path], monitor: &mut dyn Monitor) -> Result<Vec<TargetMesh>> {
        let meshes = self.find(types::MESH, roots)?;
        let is_alone = meshes.len() == 1;
        let mut targets = Vec::new();
        let mut faults = Vec::new();
        for mesh in meshes {
            let path = mesh.path;
            match self.unposed(mesh, is_alone) {
                Ok(target) => targets.push(target),
                Err(cause) => faults.push((path, cause)),
            }
        }
        for (mesh, cause) in faults {
            if targets.is_empty() {
                return Err(Error::NoTargets { file: self.file.clone(), mesh, cause });
            }
            // Exporters leave empty meshes behind, which nobody meant to carry hair.
            let points = self.prim(mesh).and_then(|prim| prim.data.get(primvars::POINTS));
            if points.is_some_and(|points| !points.is_empty()) {
                monitor.warn(mesh, &cause.to_string());
            }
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

/// Whether a prim is drawn only as instances, which a layer can't give hair.
fn is_instanced(view: &dyn SceneView, path: Path) -> bool {
    path.ancestors().filter_map(|path| view.prim(path)).any(|prim| {
        prim.kind == types::POINT_INSTANCER || prim.data.get(instancer::PROTOTYPE) == Some(true)
    })
}
