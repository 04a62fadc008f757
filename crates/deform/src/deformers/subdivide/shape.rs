//! What is drawn for a refined mesh: its faces, subsets, holes and primvars.

use std::ops::{Add, Mul, RangeInclusive};
use std::sync::{Arc, OnceLock};

use glam::Vec3;
use primrow_bridge::geometry::{Mesh, Shape, ShapeReader};
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::{mesh, primvars, types};
use primrow_scene::{Array, Container, DataSource, Locator, Sampled, SceneView, Token, Value};
use primrow_subdiv::{Linear, Refinement};

use super::MeshData;
use super::error::Error;

/// What names the cage's points, and so says nothing of the refined mesh.
const CAGE_TAGS: [Locator; 5] = [
    mesh::CREASE_INDICES.locator(),
    mesh::CREASE_LENGTHS.locator(),
    mesh::CREASE_SHARPNESSES.locator(),
    mesh::CORNER_INDICES.locator(),
    mesh::CORNER_SHARPNESSES.locator(),
];

/// Whether two cages give the same refined shape, wherever their points are.
pub(super) fn look_alike(a: &Shape, b: &Shape) -> bool {
    let same_mesh = |(a, b): (&Mesh, &Mesh)| {
        a.double_sided == b.double_sided && (Arc::ptr_eq(&a.faces, &b.faces) || a.faces == b.faces)
    };
    (a.uvs(), a.colors(), a.opacities(), a.material())
        == (b.uvs(), b.colors(), b.opacities(), b.material())
        && a.primvars() == b.primvars()
        && a.is_displaced() == b.is_displaced()
        && a.mesh().zip(b.mesh()).is_some_and(same_mesh)
}

pub(super) fn refined(
    MeshData { shape: cage, data }: &MeshData,
    refinement: &Arc<Refinement>,
    is_creased: bool,
    scene: &dyn SceneView,
) -> Result<MeshData, Error> {
    let faces = |faces: &[i32]| -> Array<i32> {
        faces
            .iter()
            .flat_map(|&face| refinement.children(face as usize))
            .map(|face| face as i32)
            .collect()
    };
    let subset = |subset: &Container| {
        subset.with(
            mesh::SUBSET_INDICES,
            faces(&subset.get(mesh::SUBSET_INDICES).unwrap_or_default()),
        )
    };
    let counts = vec![refinement.face_size() as i32; refinement.face_count()];
    let indices: &[i32] = bytemuck::cast_slice(refinement.corner_points());
    let holes: Array<i32> = refinement.holes().map(|face| face as i32).collect();
    let subsets: Vec<_> = data.get(mesh::SUBSETS).iter().flatten().map(subset).collect();
    let untagged = CAGE_TAGS.into_iter().fold(data.clone(), |data, tag| data.without(tag));
    let mut refined = untagged
        .with(mesh::FACE_VERTEX_COUNTS, counts)
        .with(mesh::FACE_VERTEX_INDICES, indices)
        .with(mesh::HOLE_INDICES, holes)
        .with(mesh::SUBSETS, subsets)
        .with(primvars::PRIMVARS, refined_primvars(data, refinement));

    if is_creased {
        // These only make room for the device's. USD heeds the normals of polygons alone.
        let normals = vec![Vec3::Z; refinement.corner_points().len()];
        refined = refined
            .with(mesh::SUBDIVISION_SCHEME, mesh::NONE)
            .with(primvars::NORMALS, primvars::primvar(normals, primvars::FACE_VARYING));
    }
    let names = cage.primvars().iter().map(|primvar| primvar.name);
    let read = ShapeReader::new(scene).keeping(names).read_generated(
        types::MESH,
        &refined,
        refinement.point_count(),
    );
    Ok(MeshData { shape: read.shape.ok_or(Error::Shape(read.problems))?, data: refined })
}

fn refined_primvars(data: &Container, refinement: &Arc<Refinement>) -> Container {
    let linear = match data.get(mesh::FACE_VARYING_LINEAR_INTERPOLATION).map(Token::as_str) {
        Some("none") => Linear::None,
        Some("cornersOnly") => Linear::CornersOnly,
        Some("cornersPlus2") => Linear::CornersPlus2,
        Some("boundaries") => Linear::Boundaries,
        Some("all") => Linear::All,
        _ => Linear::CornersPlus1,
    };
    let refine = |(name, primvar): (Token, &DataSource)| {
        // USD has subdivision surfaces ignore authored normals, and the device makes the points.
        let is_kept =
            ![primvars::NORMALS.name(), primvars::POINTS.locator().names()[1]].contains(&name);
        let primvar = primvar.as_container().filter(|_| is_kept)?;
        let rate = PrimvarReader::new(primvar).interpolation();
        if rate == primvars::CONSTANT {
            return Some((name, primvar.clone().into()));
        }
        let primvar = primvar.clone();
        let refinement = refinement.clone();
        let values =
            Arc::new(OnDemand { primvar, rate, linear, refinement, values: OnceLock::new() });
        Some((name, primvars::primvar(DataSource::Sampled(values), rate).into()))
    };
    data.container(primvars::PRIMVARS)
        .into_iter()
        .flat_map(Container::iter)
        .filter_map(refine)
        .collect()
}

/// A primvar that is refined only if a material, the display or a host reads it.
struct OnDemand {
    primvar: Container,
    rate: Token,
    linear: Linear,
    refinement: Arc<Refinement>,
    values: OnceLock<Option<Value>>,
}

impl Sampled for OnDemand {
    fn value(&self, _: f64) -> Option<Value> {
        let refine = || match self.primvar.get(primvars::VALUE)? {
            Value::Floats(values) => self.refine(&values).map(Value::from),
            Value::Doubles(values) => self
                .refine(&values.iter().map(|&value| value as f32).collect::<Vec<_>>())
                .map(Value::from),
            Value::Vec2s(values) => self.refine(&values).map(Value::from),
            Value::Vec3s(values) => self.refine(&values).map(Value::from),
            Value::Vec4s(values) => self.refine(&values).map(Value::from),
            Value::Ints(values) if self.rate == primvars::UNIFORM => {
                Some(self.by_face(&self.flattened(&values)?.1).into())
            }
            // What can't be blended would no longer fit the mesh.
            _ => None,
        };
        self.values.get_or_init(refine).clone()
    }

    fn sample_offsets(&self, _: RangeInclusive<f64>) -> Vec<f64> {
        Vec::new()
    }
}

impl OnDemand {
    /// The primvar's indices, and the `values` that they pick.
    fn flattened<T: Copy>(&self, values: &[T]) -> Option<(Array<i32>, Vec<T>)> {
        let indices = PrimvarReader::new(&self.primvar).indices(values.len()).ok()?;
        let indices = indices.unwrap_or_else(|| (0..values.len() as i32).collect());
        let flat = indices.iter().map(|&index| values[index as usize]).collect();
        Some((indices, flat))
    }

    fn by_face<T: Copy>(&self, values: &[T]) -> Vec<T> {
        let children = |(face, &value)| self.refinement.children(face).map(move |_| value);
        values.iter().enumerate().flat_map(children).collect()
    }

    /// None for a primvar that doesn't fit its cage, of which the prim has a warning already.
    fn refine<T>(&self, values: &[T]) -> Option<Vec<T>>
    where
        T: Copy + Default + Add<Output = T> + Mul<f32, Output = T>,
    {
        let refinement = &self.refinement;
        let (indices, flat) = self.flattened(values)?;
        let points = refinement.levels().first()?.source_count() as usize;
        match self.rate {
            _ if flat.len() == 1 => Some(flat),
            primvars::UNIFORM => Some(self.by_face(&flat)),
            primvars::FACE_VARYING => {
                let channel = refinement.face_varying(&indices, values.len(), self.linear).ok()?;
                let refined = channel.values(values);
                Some(channel.indices().iter().map(|&index| refined[index as usize]).collect())
            }
            _ if flat.len() < points => None,
            primvars::VARYING => Some(
                refinement.varying().iter().fold(flat, |all, level| level.apply::<T, f32>(&all)),
            ),
            _ => Some(refinement.vertex(&flat)),
        }
    }
}
