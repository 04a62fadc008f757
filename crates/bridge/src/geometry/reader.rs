//! From a prim's data to its shape.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use glam::Vec3;
use primrow_scene::read::primvar::PrimvarReader;
use primrow_scene::schema::{mesh, prim, primvars, rig, types};
use primrow_scene::{Array, Container, Path, SceneView, Token};

use super::convert::converted;
use super::faces::Authored;
use super::implicit::Tessellation;
use super::moved::{authored_points, moved};
use super::normals::smooth;
use super::primvar::{self, Element, Layout, is_tint};
use super::seen::{PointsKey, Seen, SeenByAll};
use super::shape::Parts;
use super::{
    Bounds, Content, Curves, Faces, Interpolation, MaterialReads, Mesh, NamedPrimvar, Normals,
    Primvar, PrimvarError, Shape, ShapeError, ShapeRead, Topology, constant_tint,
};
use crate::Tint;

/// The most points that one gprim may have. A larger one is left out, with a warning.
pub const MAX_POINTS: usize = 250_000_000;

/// The types whose authored points are those that are drawn.
const AS_AUTHORED: [Token; 3] = [types::MESH, types::BASIS_CURVES, types::POINTS];

/// What exporters call the primvar of tangents. USD has no name for it.
const TANGENTS: [&str; 3] = ["tangents", "tangent", "tangentu"];

/// Reads shapes from one state of a scene, and shares its work among prims that look alike.
pub struct ShapeReader<'a> {
    scene: &'a dyn SceneView,
    /// Earlier results, by the address of their points.
    seen: HashMap<usize, Seen<'a>>,
    seen_by_all: Option<&'a SeenByAll>,
    last: usize,
    faces: Option<Arc<Faces>>,
    materials: HashMap<Path, MaterialReads>,
    kept: Vec<Token>,
}

impl<'a> ShapeReader<'a> {
    /// A reader that looks materials up in `scene`.
    pub fn new(scene: &'a dyn SceneView) -> Self {
        Self {
            scene,
            seen: HashMap::default(),
            seen_by_all: None,
            last: 0,
            faces: None,
            materials: HashMap::default(),
            kept: Vec::new(),
        }
    }

    /// This reader, with these among the [primvars](Shape::primvars) that shapes hold. A deformer
    /// that makes one shape from another passes that one's names on.
    #[must_use]
    pub fn keeping(self, names: impl IntoIterator<Item = Token>) -> Self {
        Self { kept: names.into_iter().collect(), ..self }
    }

    /// This reader, sharing its work with others that keep the same primvars of the same scene.
    pub(crate) fn sharing(self, all: &'a SeenByAll) -> Self {
        Self { seen_by_all: Some(all), ..self }
    }

    /// Reads a gprim. `previous`, its shape before a change, spares work on what stayed the same.
    pub fn read(
        &mut self,
        kind: Token,
        data: &'a Container,
        previous: Option<&Shape>,
    ) -> ShapeRead {
        self.read_change(kind, data, previous, false)
    }

    /// The same. `is_only_moved` promises that `previous` was read with no problems, and that
    /// nothing but the points has changed since.
    pub(crate) fn read_change(
        &mut self,
        kind: Token,
        data: &'a Container,
        previous: Option<&Shape>,
        is_only_moved: bool,
    ) -> ShapeRead {
        let tint = constant_tint(data);
        let key = PointsKey::of(data);
        // A prim's past decides where its normals are computed, and no race between threads may.
        let all = self.seen_by_all.filter(|_| previous.is_none());
        if let Some(read) = self.read_alike(all, key, kind, data, tint) {
            return read;
        }

        if let Some(mesh) = previous.and_then(Shape::mesh) {
            self.faces = Some(mesh.faces.clone());
        }
        let movable = previous.filter(|_| is_only_moved && AS_AUTHORED.contains(&kind));
        let read = match movable.and_then(|previous| moved(previous, data)) {
            Some(shape) => ShapeRead { shape: Some(Arc::new(shape)), tint, problems: Vec::new() },
            None => self.read_anew(kind, data, tint, previous, None),
        };
        let seen = Seen { kind, data: Cow::Borrowed(data), read: read.clone() };
        all.inspect(|all| all.insert(key, &seen));
        self.seen.insert(key.address, seen);
        self.last = key.address;
        read
    }

    /// The shape of an earlier prim that looks the same, with this one's material.
    #[inline]
    fn read_alike(
        &mut self,
        all: Option<&SeenByAll>,
        key: PointsKey,
        kind: Token,
        data: &Container,
        tint: Tint,
    ) -> Option<ShapeRead> {
        let alike = |seen: &Seen<'_>| seen.matches(kind, data, tint).then(|| seen.read.clone());
        let own = |address| alike(self.seen.get(&address)?);
        let others = || alike(&*all?.get(key)?);
        let mut read = own(key.address).or_else(|| own(self.last)).or_else(others)?;

        let material = data.get(prim::MATERIAL_BINDING);
        if let Some(shape) = read.shape.as_mut().filter(|shape| shape.material() != material) {
            *shape = Arc::new(self.rebound(shape, material?)?);
        }
        Some(ShapeRead { tint, ..read })
    }

    /// `shape` with another material in place of its own, if both read the same primvars. Each
    /// reference has such a copy of its asset's material.
    fn rebound(&mut self, shape: &Shape, material: Path) -> Option<Shape> {
        // Without a material a shape shows its display colour, and holds other arrays.
        shape.material()?;
        let parts = Parts { material: Some(material), ..shape.parts.clone() };
        let rebound = Shape::new(parts, shape.reads.clone());
        (self.reads(rebound.materials()) == shape.reads).then_some(rebound)
    }

    /// Reads a gprim whose `point_count` points a deformer makes on the device. Its faces count
    /// as convex, and [`Normals::Smooth`] comes empty.
    pub fn read_generated(
        &mut self,
        kind: Token,
        data: &Container,
        point_count: usize,
    ) -> ShapeRead {
        self.read_anew(kind, data, constant_tint(data), None, Some(point_count))
    }

    fn read_anew(
        &mut self,
        kind: Token,
        data: &Container,
        tint: Tint,
        previous: Option<&Shape>,
        generated: Option<usize>,
    ) -> ShapeRead {
        let read = converted(kind, data).and_then(|converted| {
            let (kind, data) = converted.as_ref().map_or((kind, data), |it| (it.kind, &it.data));
            let mut prim = PrimReader { data, tint, previous, problems: Vec::new() };
            Ok((self.shape(kind, &mut prim, generated)?, prim.problems))
        });
        match read {
            Ok((shape, problems)) => ShapeRead { shape: shape.map(Arc::new), tint, problems },
            Err(cause) => ShapeRead {
                shape: None,
                tint,
                problems: vec![format!("{cause}, so the prim is not drawn")],
            },
        }
    }

    fn shape(
        &mut self,
        kind: Token,
        prim: &mut PrimReader<'_>,
        generated: Option<usize>,
    ) -> Result<Option<Shape>, ShapeError> {
        let data = prim.data;
        let implicit = is_implicit(kind).then(|| Tessellation::new(kind, data));
        let points: Option<Array<Vec3>> = match (&implicit, generated) {
            (_, Some(_)) => None,
            (Some(implicit), _) => Some(implicit.points[..].into()),
            _ => Some(authored_points(data)?),
        };
        let count = points.as_ref().map_or(generated.unwrap_or(0), |points| points.len());
        if count == 0 {
            return Ok(None);
        }
        if count > MAX_POINTS {
            return Err(ShapeError::TooManyPoints { count, limit: MAX_POINTS });
        }
        let bounds =
            Bounds::of(points.as_deref().unwrap_or(&[Vec3::ZERO])).ok_or(ShapeError::NotFinite)?;

        let mut parts = Parts {
            topology: Topology::Points,
            point_count: count as u32,
            points: points.map(Content::new),
            bounds,
            widths: None,
            ribbon_normals: None,
            colors: None,
            opacities: None,
            uvs: None,
            uvs_name: None,
            lacks_color: false,
            is_displaced: false,
            primvars: Vec::new(),
            material: data.get(prim::MATERIAL_BINDING),
        };
        let reads = match kind {
            types::POINTS | types::BASIS_CURVES => self.strands(kind, prim, &mut parts)?,
            _ => self.mesh(kind, prim, implicit, &mut parts)?,
        };
        Ok(Some(Shape::new(parts, reads)))
    }

    fn strands(
        &mut self,
        kind: Token,
        prim: &mut PrimReader<'_>,
        parts: &mut Parts,
    ) -> Result<MaterialReads, ShapeError> {
        let count = parts.point_count as usize;
        let one = (Interpolation::Constant, 1);
        let each = (Interpolation::Vertex, count);
        let mut layout = [one, one, each, each, each];
        if kind == types::BASIS_CURVES {
            let curves = Curves::read(prim.data)?;
            if curves.point_count() != count {
                let sum = curves.point_count();
                return Err(ShapeError::CurvePointCount { sum, count });
            }
            layout = curves.layout();
            parts.topology = Topology::Curves(Arc::new(curves));
        }
        let reads = self.reads(parts.material.into_iter());
        parts.widths = prim.primvar(primvars::WIDTHS.name(), &layout);
        if kind == types::BASIS_CURVES {
            parts.ribbon_normals = prim.primvar(primvars::NORMALS.name(), &layout);
        } else if prim.data.source(rig::DEFORMERS).is_none() {
            // A displacement or a kernel may read them.
            prim.note_unread(primvars::NORMALS.name(), &reads, "points are drawn as balls");
        }
        prim.look(&reads, &self.kept, &layout, parts);
        // Strands are rasterized before they are shaded, with the opacities that lie here.
        if let Some(name) = reads.opacities {
            parts.opacities = prim.primvar(name, &layout);
        }
        Ok(reads)
    }

    fn mesh(
        &mut self,
        kind: Token,
        prim: &mut PrimReader<'_>,
        implicit: Option<Tessellation>,
        parts: &mut Parts,
    ) -> Result<MaterialReads, ShapeError> {
        let data = prim.data;
        let count = parts.point_count as usize;
        let authored =
            implicit.as_ref().map_or_else(|| Authored::read(data), Tessellation::topology);
        let known = self.faces.take().filter(|faces| faces.authored == authored);
        let faces = match known {
            Some(faces) => faces,
            None => Arc::new(Faces::new(authored)?),
        };
        self.faces = Some(faces.clone());
        if faces.points_needed > count {
            let index = faces.points_needed - 1;
            return Err(ShapeError::IndexPastPoints { index, count });
        }
        if faces.has_strays {
            prim.problems
                .push("a hole or a subset names a face that there isn't, which is ignored".into());
        }

        // Primvars that vary on an implicit shape are laid out for USD's own tessellation.
        let layout = if implicit.is_some() {
            [(Interpolation::Constant, 1); 5]
        } else {
            faces.layout(count)
        };
        let reads = self.reads(parts.material.into_iter().chain(faces.subset_materials()));
        // Faces with no material show the display colour.
        let shown = MaterialReads { colors: parts.material.and(reads.colors), ..reads.clone() };
        prim.look(&shown, &self.kept, &layout, parts);
        if reads.needs_tangent {
            let outcome = "its material takes tangents from the texture coordinates";
            TANGENTS.iter().for_each(|&name| prim.note_unread(name.into(), &reads, outcome));
        }
        if implicit.is_some() {
            prim.note_flattened(parts);
        }

        let is_polygonal =
            matches!(data.get(mesh::SUBDIVISION_SCHEME), Some(mesh::NONE | mesh::BILINEAR));
        let given = match implicit {
            Some(shape) => Some(Primvar {
                values: Content::new(shape.normals),
                interpolation: Interpolation::Vertex,
            }),
            // USD ignores a subdivision surface's normals. Exporters that name no scheme mean theirs.
            None if !is_polygonal && data.source(mesh::SUBDIVISION_SCHEME).is_some() => None,
            None => prim.primvar(primvars::NORMALS.name(), &layout),
        };
        let varying = [
            given.as_ref().map(|primvar| primvar.interpolation),
            parts.colors.as_ref().map(|primvar| primvar.interpolation),
            parts.opacities.as_ref().map(|primvar| primvar.interpolation),
            parts.uvs.as_ref().map(|primvar| primvar.interpolation),
        ];
        let by_corner = varying
            .into_iter()
            .chain(parts.primvars.iter().map(|primvar| Some(primvar.interpolation)))
            .any(|i| matches!(i, Some(Interpolation::Uniform | Interpolation::FaceVarying)));
        let normals = match given {
            Some(normals) => Normals::Authored(normals),
            // Displacement needs a direction for each point.
            None if is_polygonal && !reads.displaces => Normals::Flat,
            None => Normals::Smooth(match &parts.points {
                Some(points) => smooth(&faces, points, data, prim.previous),
                None => Content::new(Array::default()),
            }),
        };

        let submeshes = faces.submeshes(parts.points.as_deref(), by_corner);
        let double_sided = data.get(prim::DOUBLE_SIDED).unwrap_or(kind == types::PLANE);
        parts.topology =
            Topology::Mesh(Mesh { faces, submeshes, by_corner, normals, double_sided });
        Ok(reads)
    }

    fn reads(&mut self, materials: impl Iterator<Item = Path>) -> MaterialReads {
        let read = |path| {
            let material = self.scene.prim(path).filter(|prim| prim.kind == types::MATERIAL);
            material.map(|material| MaterialReads::of(&material.data)).unwrap_or_default()
        };
        materials
            .map(|path| self.materials.entry(path).or_insert_with(|| read(path)).clone())
            .collect()
    }
}

fn is_implicit(kind: Token) -> bool {
    !AS_AUTHORED.contains(&kind)
}

/// Reads one prim's primvars. One that is unusable is left out, and the rest are drawn.
struct PrimReader<'a> {
    data: &'a Container,
    tint: Tint,
    previous: Option<&'a Shape>,
    problems: Vec<String>,
}

impl PrimReader<'_> {
    fn primvar<T: Element>(&mut self, name: Token, layout: &Layout) -> Option<Primvar<T>> {
        let read = primvar::read(self.data, name, layout);
        self.unless_faulty(name, read)
    }

    fn unless_faulty<T>(
        &mut self,
        name: Token,
        read: Result<Option<T>, PrimvarError>,
    ) -> Option<T> {
        read.unwrap_or_else(|cause| {
            let problem = format!("the primvar {name} {cause}, so it is ignored");
            if !self.problems.contains(&problem) {
                self.problems.push(problem);
            }
            None
        })
    }

    /// Warns of a primvar that is there, unless a material reads it by its name.
    fn note_unread(&mut self, name: Token, reads: &MaterialReads, outcome: &str) {
        if PrimvarReader::find(self.data, name).is_some() && !reads.others.contains(&name) {
            self.problems.push(format!("the primvar {name} is not read, so {outcome}"));
        }
    }

    /// Warns if an implicit shape has several values of anything that is drawn.
    fn note_flattened(&mut self, parts: &Parts) {
        let counts = [
            parts.colors.as_ref().map(|it| it.values.len()),
            parts.opacities.as_ref().map(|it| it.values.len()),
            parts.uvs.as_ref().map(|it| it.values.len()),
        ];
        let others = parts.primvars.iter().map(|it| it.numbers.len() / it.size as usize);
        if counts.into_iter().flatten().chain(others).any(|count| count > 1) {
            let problem = "only the first value of each primvar is used; make the shape a mesh";
            self.problems.push(problem.to_owned());
        }
    }

    fn look(&mut self, reads: &MaterialReads, kept: &[Token], layout: &Layout, parts: &mut Parts) {
        let display_color = primvars::DISPLAY_COLOR.name();
        parts.colors = reads.colors.and_then(|name| self.primvar(name, layout));
        if parts.colors.is_none() && self.tint.color.is_none() {
            parts.colors = self.primvar(display_color, layout);
        }
        if self.tint.opacity.is_none() {
            parts.opacities = self.primvar(primvars::DISPLAY_OPACITY.name(), layout);
        }
        parts.uvs = reads.uvs.and_then(|name| self.primvar(name, layout));
        parts.uvs_name = reads.uvs;
        parts.is_displaced = reads.displaces;
        parts.lacks_color =
            reads.has_color_fallback && parts.colors.is_none() && self.tint.color.is_none();
        // A tint belongs to the instance, and must not make shapes differ.
        let tint = self.tint;
        let kept =
            kept.iter().filter(|&&name| !reads.others.contains(&name) && !is_tint(tint, name));
        for &name in reads.others.iter().chain(kept) {
            let read = NamedPrimvar::read(self.data, name, layout);
            parts.primvars.extend(self.unless_faulty(name, read));
        }
    }
}
