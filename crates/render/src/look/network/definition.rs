//! What a kind of node takes, and the WGSL that it becomes.

/// One kind of node, for all of its types.
#[derive(Clone, Copy)]
pub(super) struct Definition {
    /// The category; for one output of several, a dot and that output's name after it.
    pub name: &'static str,
    /// `name=default` for each input, with spaces between. A default is numbers with commas between;
    /// a choice such as `b:a|b|c`, whose value is its position; or one of these:
    ///
    /// | Default | Is |
    /// | --- | --- |
    /// | `@uv` | The first texture coordinates |
    /// | `@N`, `@T`, `@B` | The normal, the tangent and the bitangent, in the world |
    /// | `@V` | The way that the eye looks, in the world |
    /// | `@P`, `@O` | The position and the normal, in the object's space |
    /// | `@closure` | A surface that reflects nothing |
    /// | `@I`, `@0` | The identity matrix, and one of zeros |
    /// | `@file` | An image, read at `coordinates` |
    pub inputs: &'static str,
    pub output: Output,
    /// An expression. Only the inputs that it names are translated.
    ///
    /// | Mark | Is |
    /// | --- | --- |
    /// | `$in` | The input `in` |
    /// | `$#in` | The same, with zeros past its last component |
    /// | `$+in` | The same, but with a last component of 1 if it has fewer than four |
    /// | `$~in` | How it changes from pixel to pixel |
    /// | `$?file` | Whether the image gave a texel |
    /// | `$SIZE` | The number of components of the node's type |
    pub code: &'static str,
    /// An expression for each `@file`.
    pub coordinates: &'static [&'static str],
}

/// What a node gives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Output {
    /// Numbers of the type in its id.
    Typed,
    Numbers(usize),
    Matrix,
    Closure,
    Preview,
}

pub(super) const fn node(
    name: &'static str,
    inputs: &'static str,
    code: &'static str,
) -> Definition {
    Definition { name, inputs, output: Output::Typed, code, coordinates: &[] }
}

impl Definition {
    pub const fn giving(self, output: Output) -> Self {
        Self { output, ..self }
    }

    pub const fn sized(self, size: usize) -> Self {
        self.giving(Output::Numbers(size))
    }

    pub const fn reading(self, coordinates: &'static [&'static str]) -> Self {
        Self { coordinates, ..self }
    }

    /// Each input's name and default.
    pub fn defaults(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        self.inputs.split_whitespace().filter_map(|input| input.split_once('='))
    }
}
