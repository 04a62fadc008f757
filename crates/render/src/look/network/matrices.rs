//! The nodes of MaterialX's standard library whose ids end in a type of matrix.

use super::definition::{Definition, Output, node};

const ONE: &str = "in=@I";
const TERMS: &str = "in1=@I in2=@0";
const FACTORS: &str = "in1=@I in2=@I";
const COMPARISON: &str = "value1=1 value2=0 in1=@0 in2=@0";

const fn matrix(name: &'static str, inputs: &'static str, code: &'static str) -> Definition {
    node(name, inputs, code).giving(Output::Matrix)
}

#[rustfmt::skip]
pub(super) const MATRICES: &[Definition] = &[
    matrix("constant", "value=@I", "$value"),
    matrix("dot", ONE, "$in"),
    matrix("creatematrix", "in1=1,0,0 in2=0,1,0 in3=0,0,1 in4=0,0,0", "mat4x4f($#in1, $#in2, $#in3, $+in4)"),
    matrix("add", TERMS, "$in1 + $in2"),
    matrix("subtract", TERMS, "$in1 - $in2"),
    // MaterialX's vectors are rows, so the first factor acts first.
    matrix("multiply", FACTORS, "$in2 * $in1"),
    matrix("divide", FACTORS, "inverse_matrix($in2) * $in1"),
    matrix("transpose", ONE, "transpose($in)"),
    matrix("invertmatrix", ONE, "inverse_matrix($in)"),
    matrix("ifgreater", COMPARISON, "select_matrix($in2, $in1, $value1.x > $value2.x)"),
    matrix("ifgreatereq", COMPARISON, "select_matrix($in2, $in1, $value1.x >= $value2.x)"),
    matrix("ifequal", "value1=0 value2=0 in1=@0 in2=@0", "select_matrix($in2, $in1, $value1.x == $value2.x)"),
    matrix("switch", "in1=@0 in2=@0 in3=@0 in4=@0 in5=@0 in6=@0 in7=@0 in8=@0 in9=@0 in10=@0 which=0",
        "array($in1, $in2, $in3, $in4, $in5, $in6, $in7, $in8, $in9, $in10)[u32(clamp($which.x, 0.0, 9.0))]"),
    node("determinant", ONE, "vec4f(determinant($in))").sized(1),
    node("extract", "in=@I index=0", "$in[u32(clamp($index.x, 0.0, 3.0))]").sized(4),
];
