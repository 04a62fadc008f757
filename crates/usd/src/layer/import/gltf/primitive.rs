//! One primitive of a mesh, as the attributes of a prim.

use glam::{DVec2, DVec3, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};
use primrow_scene::schema::primvars::{CONSTANT, VERTEX};
use primrow_scene::{Array, Token, Value};

use super::accessor::Numbers;
use super::document::{Document, Fault, Result};
use crate::layer::import::draft::{Spec, set_element_size};

/// The sets of texture coordinates, and of four joints, that are read.
const MOST_SETS: u32 = 8;

/// glTF's lines and points have no width. They get this share of their primitive's size.
const WIDTH_SHARE: f32 = 1e-3;

/// All nodes that show a mesh share these arrays.
pub struct Shape {
    pub kind: &'static str,
    pub has_colors: bool,
    /// The offsets of each morph target.
    pub morphs: Vec<Array<Vec3>>,
    attributes: Vec<(&'static str, Value)>,
    primvars: Vec<(String, Token, Value)>,
    influences: usize,
}

/// The name of a set of texture coordinates.
pub fn uv_name(set: u64) -> String {
    if set == 0 { "st".into() } else { format!("st{set}") }
}

/// Reads the arrays that have a value for each vertex.
struct Vertices<'a> {
    document: &'a Document<'a>,
    primitive: &'a Primitive,
    count: usize,
    /// The vertices in the order in which the prim needs them, if it has no indices of its own.
    order: Option<Vec<i32>>,
}

impl Vertices<'_> {
    fn attribute(&self, semantic: Semantic, widths: &[usize]) -> Result<Option<Numbers>> {
        self.primitive.attributes.get(&Valid(semantic)).map(|&it| self.read(it, widths)).transpose()
    }

    fn read(&self, accessor: Index<Accessor>, widths: &[usize]) -> Result<Numbers> {
        let numbers = self.document.numbers(accessor, widths)?;
        if numbers.count() != self.count {
            return Err(Fault::Part(
                "accessor",
                accessor.value(),
                "has not one value for each vertex",
            ));
        }
        let Some(order) = &self.order else { return Ok(numbers) };
        self.document.budget.spend(order.len(), numbers.width * size_of::<f64>())?;
        Ok(numbers.gather(order))
    }
}

fn vectors(numbers: &Numbers) -> Array<Vec3> {
    numbers.elements().map(|it| DVec3::from_slice(it).as_vec3()).collect()
}

impl Shape {
    /// None if it has no positions. `tint` is its material's base colour, which multiplies its own.
    pub fn read(
        document: &Document<'_>,
        mesh: usize,
        primitive: &Primitive,
        tint: Vec3,
    ) -> Result<Option<Self>> {
        let Some(&positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else {
            return Ok(None);
        };
        let Valid(mode) = primitive.mode else {
            return Err(Fault::Part("mesh", mesh, "has a primitive of an unknown mode"));
        };
        let positions = document.numbers(positions, &[3])?;
        let count = positions.count();
        let indices: Vec<i32> = match primitive.indices {
            Some(it) => document.numbers(it, &[1])?.values.iter().map(|&it| it as i32).collect(),
            None => (0..count as i32).collect(),
        };
        if indices.iter().any(|&index| index as usize >= count) {
            return Err(Fault::Part("mesh", mesh, "has an index past its last vertex"));
        }

        let mut shape = Self {
            kind: "Points",
            has_colors: false,
            morphs: Vec::new(),
            attributes: Vec::new(),
            primvars: Vec::new(),
            influences: 0,
        };
        let order = shape.topology(mode, indices);
        let points = vectors(&order.as_ref().map_or(positions.clone(), |it| positions.gather(it)));
        if order.is_some() {
            let corner = |pick| points.iter().copied().reduce(pick).unwrap_or_default();
            let [low, high] = [Vec3::min as fn(_, _) -> _, Vec3::max].map(corner);
            let widths = vec![WIDTH_SHARE * low.distance(high)];
            shape.primvars.push(("widths".into(), CONSTANT, widths.into()));
        }
        shape.attributes.push(("points", points.into()));

        let vertices = Vertices { document, primitive, count, order };
        shape.look(&vertices, tint)?;
        shape.skin(&vertices, mesh)?;
        for target in primitive.targets.iter().flatten() {
            let offsets = target.positions.map(|it| vertices.read(it, &[3])).transpose()?;
            shape.morphs.push(offsets.as_ref().map(vectors).unwrap_or_default());
        }
        Ok(Some(shape))
    }

    /// Returns the order of the vertices, unless the prim is a mesh.
    fn topology(&mut self, mode: Mode, mut indices: Vec<i32>) -> Option<Vec<i32>> {
        let triangles: Vec<[i32; 3]> = match mode {
            Mode::Points => return Some(indices),
            Mode::Lines => return Some(self.lines(indices.as_chunks().0.iter().copied())),
            Mode::LineStrip | Mode::LineLoop => {
                indices.extend(indices.first().copied().filter(|_| mode == Mode::LineLoop));
                return Some(self.lines(indices.array_windows().copied()));
            }
            Mode::Triangles => indices.as_chunks().0.into(),
            Mode::TriangleFan => {
                indices.array_windows().map(|&[_, b, c]| [indices[0], b, c]).collect()
            }
            Mode::TriangleStrip => {
                let wound = |(n, &[a, b, c]): (usize, &[i32; 3])| {
                    if n % 2 == 0 { [a, b, c] } else { [a, c, b] }
                };
                indices.array_windows().enumerate().map(wound).collect()
            }
        };
        self.kind = "Mesh";
        self.attributes.extend([
            ("subdivisionScheme", Token::new("none").into()),
            ("faceVertexCounts", vec![3; triangles.len()].into()),
            ("faceVertexIndices", triangles.into_flattened().into()),
        ]);
        None
    }

    /// A line that starts where the last one ends continues its curve.
    fn lines(&mut self, lines: impl Iterator<Item = [i32; 2]>) -> Vec<i32> {
        let mut counts = Vec::new();
        let mut order = Vec::new();
        for [start, end] in lines {
            match counts.last_mut() {
                Some(count) if order.last() == Some(&start) => *count += 1,
                _ => {
                    counts.push(2);
                    order.push(start);
                }
            }
            order.push(end);
        }
        self.kind = "BasisCurves";
        self.attributes.push(("type", Token::new("linear").into()));
        self.attributes.push(("curveVertexCounts", counts.into()));
        order
    }

    fn look(&mut self, vertices: &Vertices<'_>, tint: Vec3) -> Result<()> {
        let mut add = |name: &str, values: Value| self.primvars.push((name.into(), VERTEX, values));
        if let Some(normals) = vertices.attribute(Semantic::Normals, &[3])? {
            add("normals", vectors(&normals).into());
        }
        for set in 0..MOST_SETS {
            if let Some(uvs) = vertices.attribute(Semantic::TexCoords(set), &[2])? {
                // glTF's V runs down an image, and USD's up.
                let uvs = uvs.elements().map(|uv| DVec2::new(uv[0], 1.0 - uv[1]).as_vec2());
                add(&uv_name(set.into()), Array::from_iter(uvs).into());
            }
        }
        if let Some(colors) = vertices.attribute(Semantic::Colors(0), &[3, 4])? {
            add(
                "displayColor",
                Array::from_iter(vectors(&colors).iter().map(|it| it * tint)).into(),
            );
            self.has_colors = true;
        }
        Ok(())
    }

    fn skin(&mut self, vertices: &Vertices<'_>, mesh: usize) -> Result<()> {
        let mut sets = Vec::new();
        for set in 0..MOST_SETS {
            let Some(joints) = vertices.attribute(Semantic::Joints(set), &[4])? else { break };
            let weights = vertices.attribute(Semantic::Weights(set), &[4])?;
            sets.push([
                joints,
                weights.ok_or(Fault::Part("mesh", mesh, "has joints but no weights"))?,
            ]);
        }
        let Some([first, _]) = sets.first() else { return Ok(()) };

        let mut joints = Vec::new();
        let mut weights = Vec::new();
        for vertex in 0..first.count() {
            let own =
                |part: usize| sets.iter().flat_map(move |set| &set[part].values[4 * vertex..][..4]);
            // Quantized weights don't quite add up to 1.
            let total = own(1).sum::<f64>().max(1e-9);
            joints.extend(own(0).map(|&joint| joint as i32));
            weights.extend(own(1).map(|weight| (weight / total) as f32));
        }
        self.influences = 4 * sets.len();
        self.primvars.push(("skel:jointIndices".into(), VERTEX, joints.into()));
        self.primvars.push(("skel:jointWeights".into(), VERTEX, weights.into()));
        Ok(())
    }

    /// Its joints count only on a node that `is_skinned`.
    pub fn write(&self, is_skinned: bool, spec: &mut Spec) {
        for (name, value) in &self.attributes {
            spec.set(name, value.clone());
        }
        for (name, interpolation, value) in &self.primvars {
            let is_of_skin = name.starts_with("skel:");
            if is_skinned || !is_of_skin {
                let primvar = spec.set(&format!("primvars:{name}"), value.clone());
                primvar.interpolation = Some(*interpolation);
                if is_of_skin {
                    set_element_size(primvar, self.influences);
                }
            }
        }
    }
}
