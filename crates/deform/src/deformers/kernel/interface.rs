//! What a kernel sees, written as WGSL twice: empty, to check the kernel against, and for real.

use primrow_scene::{Token, Value};

use super::error::Error;

/// What a kernel writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Output {
    Points,
    Colors,
    Weights,
}

/// The type of a parameter or an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Int,
    /// One to four numbers.
    Floats(usize),
    Matrix,
}

impl Type {
    /// The type of a parameter, and its words.
    pub fn of(value: &Value) -> Option<(Self, Vec<u32>)> {
        let floats = |numbers: &[f32]| numbers.iter().map(|number| number.to_bits()).collect();
        Some(match value {
            &Value::Bool(value) => (Self::Int, vec![value.into()]),
            &Value::Int(value) => (Self::Int, vec![value as u32]),
            &Value::Float(value) => (Self::Floats(1), floats(&[value as f32])),
            Value::Vec2(value) => (Self::Floats(2), floats(value.as_ref())),
            Value::Vec3(value) => (Self::Floats(3), floats(value.as_ref())),
            Value::Vec4(value) => (Self::Floats(4), floats(value)),
            Value::Matrix(value) => (Self::Matrix, floats(value.as_mat4().as_ref())),
            _ => return None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Int => "i32",
            Self::Floats(count) => ["f32", "vec2f", "vec3f", "vec4f"][count - 1],
            Self::Matrix => "mat4x4f",
        }
    }

    fn words(self) -> usize {
        match self {
            Self::Int => 1,
            Self::Floats(count) => count,
            Self::Matrix => 16,
        }
    }

    fn load(self, address: &str) -> String {
        match self {
            Self::Matrix => format!(
                "mat4x4f({})",
                [0, 4, 8, 12].map(|word| format!("load_vec4f({address} + {word}u)")).join(", ")
            ),
            _ => format!("load_{}({address})", self.name()),
        }
    }
}

/// The WGSL name of a primvar or a parameter. Nothing else of the scene reaches generated code.
pub(super) fn identifier(name: Token) -> Result<String, Error> {
    let text = name.as_str();
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte));
    is_plain.then(|| text.replace(':', "_")).ok_or(Error::Identifier(name))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Interface {
    pub output: Output,
    /// The primvars, in the order of their addresses in the table.
    pub inputs: Vec<(String, Type)>,
    /// Whether `in_normals` is worked out from the points.
    pub has_surface_normals: bool,
    /// The parameters, in the order in which they follow those addresses.
    pub params: Vec<(String, Type)>,
}

impl Interface {
    /// The type that `deform` returns.
    pub fn result(&self) -> &'static str {
        if self.output == Output::Weights { "f32" } else { "vec3f" }
    }

    /// Declarations with the right types and no way to the heap.
    pub fn empty(&self) -> String {
        self.declare(|result, _| format!("{result}()"))
    }

    /// The real declarations, and the entry point.
    pub fn real(&self) -> String {
        let mut word = self.inputs.len();
        let mut loads = String::new();
        for (name, kind) in &self.params {
            loads +=
                &format!("params.{name} = {};", kind.load(&format!("primrow_row.table + {word}u")));
            word += kind.words();
        }
        let store = match self.output {
            Output::Points => "point",
            Output::Colors => "color",
            Output::Weights => "weight",
        };
        self.declare(|_, body| body.to_owned())
            + &format!(
                "#include \"rig/kernel.wgsl\"
                @compute @workgroup_size(256)
                fn primrow_main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {{
                    let job = find_job(group, lane);
                    if job.index >= job.count {{ return; }}
                    primrow_row = load_KernelRow(job.row);
                    {loads}
                    primrow_store_{store}(job.index, deform(job.index));
                }}"
            )
    }

    /// `value` makes what a function returns from its type and its real expression.
    fn declare(&self, value: impl Fn(&str, &str) -> String) -> String {
        let mut text = String::new();
        let mut declare = |head: &str, result: &str, body: &str| {
            text += &format!("fn {head} -> {result} {{ return {}; }}\n", value(result, body));
        };
        declare("point_count()", "u32", "primrow_row.count");
        declare("time_code()", "f32", "primrow_row.time");
        declare("curve_points(index: u32)", "vec2u", "primrow_curve(index)");
        declare(
            "in_points(index: u32)",
            "vec3f",
            "load_vec3f(primrow_row.input + 3u * primrow_inside(index))",
        );
        if self.has_surface_normals {
            let normal = "primrow_row.side * fan_normal(primrow_row.fans, primrow_row.input, primrow_inside(index))";
            declare("in_normals(index: u32)", "vec3f", normal);
        }
        for (slot, (name, kind)) in self.inputs.iter().enumerate() {
            let address = format!(
                "load_u32(primrow_row.table + {slot}u) + {}u * primrow_inside(index)",
                kind.words()
            );
            declare(&format!("in_{name}(index: u32)"), kind.name(), &kind.load(&address));
        }
        if !self.params.is_empty() {
            let fields: String = self
                .params
                .iter()
                .map(|(name, kind)| format!("{name}: {},", kind.name()))
                .collect();
            text += &format!("struct Params {{ {fields} }}\nvar<private> params: Params;\n");
        }
        text
    }
}
