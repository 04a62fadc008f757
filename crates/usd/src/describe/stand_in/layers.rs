//! The text of each kind of stand-in.

use glam::Vec3;

use super::bounds::{Bounds, corner};

/// One side of a model's box, with the directions in which its picture runs right and up.
pub struct Card {
    pub name: &'static str,
    right: Vec3,
    up: Vec3,
}

/// Opposite sides are neighbours. Each picture is unmirrored from outside.
pub const CARDS: [Card; 6] = [
    Card { name: "XPos", right: Vec3::Y, up: Vec3::Z },
    Card { name: "XNeg", right: Vec3::NEG_Y, up: Vec3::Z },
    Card { name: "YPos", right: Vec3::NEG_X, up: Vec3::Z },
    Card { name: "YNeg", right: Vec3::X, up: Vec3::Z },
    Card { name: "ZPos", right: Vec3::X, up: Vec3::Y },
    Card { name: "ZNeg", right: Vec3::X, up: Vec3::NEG_Y },
];

/// The two cards of a cross lie so far from the middle, as a share of the way to the box's side.
/// Both sides of a face are drawn, so at one depth they would fight.
const CROSS_OFFSET: f32 = 0.002;

impl Card {
    /// `picture` is a texture's path, with the side that it is given for.
    pub fn layer(
        &self,
        [min, max]: Bounds,
        is_box: bool,
        color: Vec3,
        picture: Option<(&Self, &str)>,
    ) -> String {
        let name = self.name;
        let outward = self.right.cross(self.up) * if is_box { 1.0 } else { CROSS_OFFSET };
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
        let corners = corners.map(|(x, y)| outward + self.right * x + self.up * y);
        let points = corners.map(|corner| tuple(min + (max - min) * (0.5 + 0.5 * corner)));
        let side = picture.map_or(self, |(side, _)| side);
        let uvs = corners
            .map(|corner| (0.5 + 0.5 * corner.dot(side.right), 0.5 + 0.5 * corner.dot(side.up)));
        let look = match picture {
            Some((_, file)) => textured(name, file, color),
            None => plain(color),
        };
        let geometry = format!(
            r#"int[] faceVertexCounts = [4]
            int[] faceVertexIndices = [0, 1, 2, 3]
            uniform token subdivisionScheme = "none"
            point3f[] points = {points:?}
            texCoord2f[] primvars:st = {uvs:?} (interpolation = "vertex")"#
        );
        layer("Mesh", name, &geometry, &look)
    }
}

/// The twelve edges of a box.
pub fn edges(bounds: Bounds, color: Vec3) -> String {
    let from = |bits: u8| {
        [1, 2, 4]
            .into_iter()
            .filter(move |axis| bits & axis == 0)
            .map(move |axis| [bits, bits | axis])
    };
    lines("Bounds", (0..8).flat_map(from).flatten().map(|bits| corner(bounds, bits)), color)
}

/// The model's three axes, a unit long.
pub fn axes(color: Vec3) -> String {
    lines("Origin", Vec3::AXES.into_iter().flat_map(|axis| [Vec3::ZERO, axis]), color)
}

fn lines(name: &str, ends: impl Iterator<Item = Vec3>, color: Vec3) -> String {
    let points = Vec::from_iter(ends.map(tuple));
    let counts = vec![2; points.len() / 2];
    let geometry = format!(
        r#"uniform token type = "linear"
        int[] curveVertexCounts = {counts:?}
        point3f[] points = {points:?}"#
    );
    layer("BasisCurves", name, &geometry, &plain(color))
}

/// A gprim with a material of its own, which keeps the model's from it.
fn layer(kind: &str, name: &str, geometry: &str, shaders: &str) -> String {
    format!(
        r#"#usda 1.0
        def {kind} "{name}" (apiSchemas = ["MaterialBindingAPI"]) {{
            {geometry}
            rel material:binding = <Look>
            def Material "Look" {{
                token outputs:surface.connect = <Surface.outputs:surface>
                {shaders}
            }}
        }}"#
    )
}

fn plain(color: Vec3) -> String {
    surface(&format!("color3f inputs:diffuseColor = {:?}", tuple(color)))
}

fn surface(inputs: &str) -> String {
    format!(
        r#"def Shader "Surface" {{
            uniform token info:id = "UsdPreviewSurface"
            {inputs}
        }}"#
    )
}

/// As in Hydra, the texture's alpha cuts the card out at 0.1.
fn textured(name: &str, file: &str, fallback: Vec3) -> String {
    let file = file.replace('\\', "/").replace("@@@", "\\@@@");
    let (red, green, blue) = tuple(fallback);
    let surface = surface(&format!(
        "color3f inputs:diffuseColor.connect = </{name}/Look/Picture.outputs:rgb>
        float inputs:opacity.connect = </{name}/Look/Picture.outputs:a>
        float inputs:opacityThreshold = 0.1"
    ));
    format!(
        r#"{surface}
        def Shader "Picture" {{
            uniform token info:id = "UsdUVTexture"
            asset inputs:file = @@@{file}@@@
            float2 inputs:st.connect = </{name}/Look/Reader.outputs:result>
            float4 inputs:fallback = ({red}, {green}, {blue}, 1)
            token inputs:wrapS = "clamp"
            token inputs:wrapT = "clamp"
        }}
        def Shader "Reader" {{
            uniform token info:id = "UsdPrimvarReader_float2"
            string inputs:varname = "st"
        }}"#
    )
}

/// It prints as USD writes a vector.
fn tuple(vector: Vec3) -> (f32, f32, f32) {
    vector.into()
}
