//! Meshes, curves and points, and their parameters as primvars.

use primrow_scene::schema::primvars::{CONSTANT, FACE_VARYING, UNIFORM, VARYING, VERTEX};
use primrow_scene::{Path, Token};

use super::archive::{Compound, Property};
use super::ogawa::Result;
use super::signals::Signals;
use crate::layer::import::draft::{Draft, identifier, set_element_size};

/// Alembic's names of arrays, and USD's.
const ARRAYS: [(&str, &str); 11] = [
    ("P", "points"),
    (".faceCounts", "faceVertexCounts"),
    (".faceIndices", "faceVertexIndices"),
    (".holes", "holeIndices"),
    (".creaseIndices", "creaseIndices"),
    (".creaseLengths", "creaseLengths"),
    (".creaseSharpnesses", "creaseSharpnesses"),
    (".cornerIndices", "cornerIndices"),
    (".cornerSharpnesses", "cornerSharpnesses"),
    ("nVertices", "curveVertexCounts"),
    (".faces", "indices"),
];

/// The parameters that schemas have of their own, and their names as primvars.
const PARAMETERS: [(&str, &str); 4] =
    [("uv", "st"), ("N", "normals"), ("width", "widths"), (".widths", "widths")];

/// The array that has one entry for each element of an interpolation.
const COUNTED: [(&str, Token); 4] = [
    ("P", VERTEX),
    (".faceIndices", FACE_VARYING),
    (".faceCounts", UNIFORM),
    ("nVertices", UNIFORM),
];

/// One object's schema on its way into a prim.
pub struct Geometry<'a, 'b> {
    pub schema: &'a Compound,
    pub path: Path,
    pub signals: &'a mut Signals<'b>,
    pub draft: &'a mut Draft,
}

impl Geometry<'_, '_> {
    /// Copies the arrays and the parameters, whatever the kind of object.
    pub fn copy(&mut self) -> Result<()> {
        for (from, to) in ARRAYS {
            if let Some(samples) = self.schema.samples(from) {
                self.draft.spec(self.path).signal(to, self.signals.arrays(samples)?);
            }
        }
        let schema = self.schema;
        let all = |name| schema.compound(name).into_iter().flat_map(|compound| &compound.0);
        // Maya's exporter puts Unreal's attributes among the user's properties.
        let of_groom = all(".userProperties").filter(|it| it.name.starts_with("groom_"));
        for parameter in of_groom.chain(all(".arbGeomParams")) {
            let is_color = matches!(&*parameter.name, "Cd" | "Cs");
            self.primvar(
                parameter,
                &if is_color { "displayColor".into() } else { identifier(&parameter.name) },
            )?;
        }
        for (from, to) in PARAMETERS {
            if let Some(parameter) = schema.get(from) {
                self.primvar(parameter, to)?;
            }
        }
        Ok(())
    }

    pub fn polygons(&mut self) {
        let spec = self.draft.spec(self.path);
        spec.token("orientation", "leftHanded");
        // Exporters leave out the normals of a smooth mesh, and USD's default scheme is smooth.
        if self.schema.get("N").is_some() {
            spec.token("subdivisionScheme", "none");
        }
    }

    pub fn subdivision_surface(&mut self) -> Result<()> {
        let spec = self.draft.spec(self.path);
        spec.token("orientation", "leftHanded");
        let scheme = self.signals.text(self.schema.samples(".scheme"))?;
        if matches!(&*scheme, "loop" | "bilinear") {
            spec.token("subdivisionScheme", &scheme);
        }
        // These are numbered as in RenderMan.
        let boundaries = ["none", "edgeAndCorner", "edgeOnly"];
        let face_varying = ["all", "cornersPlus1", "none", "boundaries"];
        for (from, to, choices) in [
            (".interpolateBoundary", "interpolateBoundary", &boundaries[..]),
            (".faceVaryingInterpolateBoundary", "faceVaryingLinearInterpolation", &face_varying),
        ] {
            let code = self.signals.numbers(self.schema.samples(from))?;
            if let Some(choice) = code.first().and_then(|&code| choices.get(code as usize)) {
                spec.token(to, choice);
            }
        }
        Ok(())
    }

    pub fn curves(&mut self) -> Result<()> {
        let codes = self.signals.numbers(self.schema.samples("curveBasisAndType"))?;
        let [kind, is_periodic, basis] = [0, 1, 2].map(|at| codes.get(at).map(|&code| code as u8));
        let basis = match (kind, basis) {
            // Blender calls its Catmull-Rom curves linear.
            (_, Some(3)) => Some("catmullRom"),
            (Some(1) | None, _) => None,
            (_, Some(1)) => Some("bezier"),
            (_, Some(4 | 5)) => {
                self.draft.warn("Hermite and power curves are drawn as lines through their points");
                None
            }
            _ => Some("bspline"),
        };
        let knots = self.schema.samples(".knots").filter(|_| basis == Some("bspline"));
        if !self.signals.numbers(knots)?.is_empty() {
            self.draft
                .warn("the knots of curves are left out, and they are drawn as cubic B-splines");
        }

        let spec = self.draft.spec(self.path);
        spec.token("type", if basis.is_some() { "cubic" } else { "linear" });
        basis.inspect(|basis| spec.token("basis", basis));
        // A strand must reach its root, which a spline does only if it is pinned.
        match basis {
            _ if is_periodic == Some(1) => spec.token("wrap", "periodic"),
            Some("catmullRom" | "bspline") => spec.token("wrap", "pinned"),
            _ => {}
        }
        Ok(())
    }

    /// A parameter is an array, or a compound of values and their indices.
    fn primvar(&mut self, parameter: &Property, name: &str) -> Result<()> {
        let part = |name| parameter.compound()?.samples(name);
        let Some(values) = parameter.samples().or(part(".vals")) else { return Ok(()) };
        let indices = part(".indices");
        let listed = indices.unwrap_or(values);
        let count = listed.data_type.count(self.signals.file, listed.stored[0])?;
        if count == 0 && listed.stored.len() == 1 {
            return Ok(());
        }
        let array_extent = parameter.tags.get("arrayExtent").and_then(|it| it.parse().ok());
        let array_extent = usize::from(array_extent.unwrap_or(1_u16).max(1));
        let count = if indices.is_some() { count } else { count / array_extent };
        let interpolation = self.interpolation(parameter.tags.get("geoScope"), count)?;

        let spec = self.draft.spec(self.path);
        let primvar = spec.signal(&format!("primvars:{name}"), self.signals.arrays(values)?);
        primvar.interpolation = Some(interpolation);
        match array_extent * values.data_type.values_per_element() {
            1 => {}
            size => set_element_size(primvar, size),
        }
        if let Some(indices) = indices {
            spec.signal(&format!("primvars:{name}:indices"), self.signals.arrays(indices)?);
        }
        Ok(())
    }

    /// Exporters often state no scope, or a wrong one. The number of values then tells.
    fn interpolation(&self, scope: Option<&str>, count: usize) -> Result<Token> {
        let stated = match scope {
            Some("uni") => UNIFORM,
            Some("var") => VARYING,
            Some("vtx") => VERTEX,
            Some("fvr") => FACE_VARYING,
            _ => CONSTANT,
        };
        let mut fitting = Vec::from_iter((count == 1).then_some(CONSTANT));
        for (array, interpolation) in COUNTED {
            if let Some(samples) = self.schema.samples(array)
                && samples.data_type.count(self.signals.file, samples.stored[0])? == count
            {
                fitting.push(interpolation);
            }
        }
        Ok(if fitting.contains(&stated) { stated } else { *fitting.first().unwrap_or(&stated) })
    }
}
