//! One object of an OBJ file, as prims.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use primrow_scene::schema::primvars::{self, FACE_VARYING, VERTEX, primvar};
use primrow_scene::schema::{mesh, prim, types};
use primrow_scene::{Container, Path, Prim, Value};

use super::fault::Fault;
use crate::groom::Groom;

/// The lists that all objects of a file share.
#[derive(Default)]
pub struct Vertices {
    pub points: Vec<Vec3>,
    pub colors: Vec<Option<Vec3>>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
}

impl Vertices {
    /// The numbers of points, UVs and normals.
    pub fn counts(&self) -> [usize; 3] {
        [self.points.len(), self.uvs.len(), self.normals.len()]
    }
}

/// Indices into the [`Vertices`], from 0.
#[derive(Clone, Copy)]
pub struct Corner {
    pub point: u32,
    pub uv: Option<u32>,
    pub normal: Option<u32>,
}

#[derive(Default)]
pub struct Object {
    face_counts: Vec<i32>,
    corners: Vec<Corner>,
    /// The faces of each material, by its number.
    faces: BTreeMap<Option<usize>, Vec<i32>>,
    line_counts: Vec<i32>,
    line_points: Vec<u32>,
}

impl Object {
    pub fn add_face(&mut self, corners: &[Corner], material: Option<usize>) -> Result<(), Fault> {
        if corners.len() < 3 {
            return Err(Fault::ShortFace);
        }
        self.faces.entry(material).or_default().push(self.face_counts.len() as i32);
        self.face_counts.push(corners.len() as i32);
        self.corners.extend(corners);
        Ok(())
    }

    /// Blender writes a strand one edge at a time, so a line continues the one that ends at its
    /// start.
    pub fn add_line(&mut self, corners: &[Corner]) -> Result<(), Fault> {
        let [first, rest @ ..] = corners else { return Ok(()) };
        if rest.is_empty() {
            return Err(Fault::ShortLine);
        }
        match self.line_counts.last_mut() {
            Some(count) if self.line_points.last() == Some(&first.point) => {
                *count += rest.len() as i32;
            }
            _ => {
                self.line_counts.push(corners.len() as i32);
                self.line_points.push(first.point);
            }
        }
        self.line_points.extend(rest.iter().map(|corner| corner.point));
        Ok(())
    }

    /// A mesh of the faces and curves of the lines. Every corner's point must exist.
    pub fn into_prims(
        self,
        vertices: &Vertices,
        path_of: &dyn Fn(usize) -> Option<Path>,
    ) -> impl Iterator<Item = Prim> + use<> {
        let mesh = (!self.face_counts.is_empty())
            .then(|| self.with_materials(self.mesh(vertices), path_of));
        let points = self.line_points.iter().map(|&i| vertices.points[i as usize]).collect();
        let groom = Groom { counts: self.line_counts, points, primvars: Vec::new() };
        mesh.into_iter().chain((!groom.counts.is_empty()).then(|| groom.into_prim()))
    }

    fn mesh(&self, vertices: &Vertices) -> Prim {
        let (used, indices) = compact(self.corners.iter().map(|corner| corner.point).collect());
        let points: Vec<_> = used.iter().map(|&i| vertices.points[i as usize]).collect();
        let mut prim = Prim::new(types::MESH)
            .with(mesh::FACE_VERTEX_COUNTS, self.face_counts.clone())
            .with(mesh::FACE_VERTEX_INDICES, indices)
            .with(primvars::POINTS, points);

        // Without normals, USD's default scheme is what makes a mesh look smooth.
        if let Some(normals) = self.face_varying(&vertices.normals, |corner| corner.normal, None) {
            prim = prim.with(primvars::NORMALS, normals).with(mesh::SUBDIVISION_SCHEME, mesh::NONE);
        }
        if let Some(uvs) = self.face_varying(&vertices.uvs, |corner| corner.uv, Some(Vec2::ZERO)) {
            prim.data = prim.data.with_source("primvars/st", uvs);
        }
        let colors: Option<Vec<_>> = used.iter().map(|&i| vertices.colors[i as usize]).collect();
        match colors {
            Some(colors) => prim.with(primvars::DISPLAY_COLOR, primvar(linear(colors), VERTEX)),
            None => prim,
        }
    }

    /// Binds the mesh's only material, or else gives it a subset for each.
    fn with_materials(&self, mesh: Prim, path_of: &dyn Fn(usize) -> Option<Path>) -> Prim {
        let bound = self.faces.iter().filter_map(|(&it, faces)| Some((path_of(it?)?, faces)));
        let subset = |(path, faces): &(Path, &Vec<i32>)| {
            Container::default()
                .with(mesh::SUBSET_MATERIAL, *path)
                .with(mesh::SUBSET_INDICES, faces.to_vec())
        };
        match &Vec::from_iter(bound)[..] {
            [] => mesh,
            [(only, _)] if self.faces.len() == 1 => mesh.with(prim::MATERIAL_BINDING, *only),
            several => mesh.with(mesh::SUBSETS, Vec::from_iter(several.iter().map(subset))),
        }
    }

    /// An indexed primvar; none if no corner has a value, or one lacks it and there is no `filler`.
    fn face_varying<T: Copy>(
        &self,
        values: &[T],
        index: impl Fn(&Corner) -> Option<u32>,
        filler: Option<T>,
    ) -> Option<Container>
    where
        Vec<T>: Into<Value>,
    {
        let indices = self.corners.iter().map(|corner| index(corner).unwrap_or(u32::MAX));
        let (used, indices) = compact(indices.collect());
        values.get(used[0] as usize)?;

        let value = |&index: &u32| values.get(index as usize).copied().or(filler);
        let values: Vec<T> = used.iter().map(value).collect::<Option<_>>()?;
        Some(primvar(values.into(), FACE_VARYING).with(primvars::INDICES, indices))
    }
}

/// The distinct indices in order, and each index renumbered to count among those.
fn compact(indices: Vec<u32>) -> (Vec<u32>, Vec<i32>) {
    let mut used = indices.clone();
    used.sort_unstable();
    used.dedup();
    let renumbered = indices.iter().map(|index| used.partition_point(|other| other < index) as i32);
    let renumbered = renumbered.collect();
    (used, renumbered)
}

/// Vertex colours are sRGB, and run to 1 or, from some scanners, to 255.
fn linear(colors: Vec<Vec3>) -> Vec<Vec3> {
    let white = if colors.iter().any(|color| color.max_element() > 2.0) { 255.0 } else { 1.0 };
    // The sRGB transfer function of IEC 61966-2-1.
    let decode = |c: f32| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
    colors.into_iter().map(|color| (color / white).map(decode)).collect()
}
