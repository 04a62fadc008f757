//! Balls that show a document's materials.

use std::f32::consts::{PI, TAU};

use glam::Vec3;

/// Faces round a ball, and from pole to pole: its outline is smooth in a picture 2,000 pixels high.
const AROUND: usize = 128;
const ALONG: usize = 64;

/// The text of a ball of radius 1 for each of the materials, in rows.
pub fn row_of(materials: &[String]) -> String {
    let columns = (materials.len() as f32).sqrt().ceil() as usize;
    let mut text = format!("class Mesh \"Ball\" {{\n{}}}\ndef Xform \"Balls\" {{\n", mesh());
    for (index, name) in materials.iter().enumerate() {
        let x = 2.4 * (index % columns) as f32;
        let y = -2.4 * (index / columns) as f32;
        text += &format!(
            "def Mesh \"{name}\" (inherits = </Ball>\napiSchemas = [\"MaterialBindingAPI\"]) {{
                rel material:binding = </MaterialX/Materials/{name}>
                float3 xformOp:translate = ({x}, {y}, 0)
                uniform token[] xformOpOrder = [\"xformOp:translate\"]
            }}\n"
        );
    }
    text + "}\n"
}

/// Its seam is at the back.
fn mesh() -> String {
    let mut points = Vec::new();
    let mut uvs = Vec::new();
    let mut corners = Vec::new();
    for row in 0..=ALONG {
        for column in 0..=AROUND {
            let u = column as f32 / AROUND as f32;
            let v = row as f32 / ALONG as f32;
            let radius = (PI * v).sin();
            let point =
                -Vec3::new((TAU * u).sin() * radius, (PI * v).cos(), (TAU * u).cos() * radius);
            points.push(format!("({}, {}, {})", point.x, point.y, point.z));
            uvs.push(format!("({u}, {v})"));
            if row < ALONG && column < AROUND {
                let first = row * (AROUND + 1) + column;
                let above = first + AROUND + 1;
                corners.push(format!("{first}, {}, {}, {above}", first + 1, above + 1));
            }
        }
    }
    let counts = vec!["4"; corners.len()].join(", ");
    let [points, uvs, corners] = [points, uvs, corners].map(|list| list.join(", "));
    format!(
        "uniform token subdivisionScheme = \"none\"
        int[] faceVertexCounts = [{counts}]
        int[] faceVertexIndices = [{corners}]
        point3f[] points = [{points}]
        normal3f[] normals = [{points}]
        texCoord2f[] primvars:st = [{uvs}] (interpolation = \"vertex\")\n"
    )
}
