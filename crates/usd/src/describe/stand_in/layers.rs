//! The text of each kind of stand-in.

use glam::{DMat4, DVec3, Vec2, Vec3};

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

/// The corners of a card, counter-clockwise from its front.
const CORNERS: [Vec2; 4] =
    [Vec2::new(-1.0, -1.0), Vec2::new(1.0, -1.0), Vec2::new(1.0, 1.0), Vec2::new(-1.0, 1.0)];

impl Card {
    /// The card of a box or a cross. `picture` is a texture's path, with the side that it is given for.
    pub fn in_bounds(
        &self,
        [min, max]: Bounds,
        is_box: bool,
        color: Vec3,
        picture: Option<(&Self, &str)>,
    ) -> String {
        let outward = self.right.cross(self.up) * if is_box { 1.0 } else { CROSS_OFFSET };
        let corners = CORNERS.map(|corner| outward + self.right * corner.x + self.up * corner.y);
        let points = corners.map(|corner| min + (max - min) * (0.5 + 0.5 * corner));
        let side = picture.map_or(self, |(side, _)| side);
        let places = corners.map(|corner| Vec2::new(corner.dot(side.right), corner.dot(side.up)));
        self.layer(points, places, color, picture.map(|(_, file)| file))
    }

    /// The card that fills the view of the camera that took its picture, unless that has none. As in
    /// Hydra, it lies at a depth of 0, and the screen's y runs down.
    pub fn in_view(&self, world_to_screen: DMat4, color: Vec3, file: &str) -> Option<String> {
        let to_world = world_to_screen.try_inverse()?;
        let on_screen = CORNERS.map(|corner| DVec3::new(corner.x.into(), (-corner.y).into(), 0.0));
        let points = on_screen.map(|corner| to_world.project_point3(corner).as_vec3());
        let front = (points[1] - points[0]).cross(points[3] - points[0]).try_normalize()?;
        let offset = front * (0.5 * CROSS_OFFSET * points[0].distance(points[2]));
        let points = points.map(|point| point + offset);
        let is_finite = points.iter().all(|point| point.is_finite());
        is_finite.then(|| self.layer(points, CORNERS, color, Some(file)))
    }

    /// `places` are those of the points in the picture, from -1 to 1.
    fn layer(
        &self,
        points: [Vec3; 4],
        places: [Vec2; 4],
        color: Vec3,
        file: Option<&str>,
    ) -> String {
        let points = points.map(tuple);
        let uvs = places.map(|place| <(f32, f32)>::from(0.5 + 0.5 * place));
        let look = file.map_or_else(|| plain(color), |file| textured(self.name, file, color));
        let geometry = format!(
            r#"int[] faceVertexCounts = [4]
            int[] faceVertexIndices = [0, 1, 2, 3]
            uniform token subdivisionScheme = "none"
            point3f[] points = {points:?}
            texCoord2f[] primvars:st = {uvs:?} (interpolation = "vertex")"#
        );
        layer("Mesh", self.name, &geometry, &look)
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
