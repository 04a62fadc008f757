//! Blends, displacements and kernels, their order, and what [weight maps](super::weights) do to hair.
//!
//! A prim may have several deformers of a kind. Each is a container under [`BLEND`], [`DISPLACE`]
//! or [`KERNEL`], which its name picks, and runs only if [`DEFORMERS`] lists it.

use std::sync::Arc;

use crate::{Array, Asset, Container, Path, Token};

schema! {
    fields {
        /// All of the properties under `primrow:`.
        RIG: Container = "primrow";
        /// The deformers that run, first to last, each as `kind:name`, such as `blend:smile`.
        DEFORMERS: Array<Token> = "primrow" / "deformers";
        /// The blends by name.
        BLEND: Container = "primrow" / "blend";
        /// The displacements by name.
        DISPLACE: Container = "primrow" / "displace";
        /// The kernels by name.
        KERNEL: Container = "primrow" / "kernel";

        /// In any deformer: the name of one of the prim's weight maps. Absent: 1 everywhere.
        WEIGHTS: Token = "weights";
        /// In a blend or a kernel: multiplies the weights. Default: 1.
        ENVELOPE: f32 = "envelope";
        /// In a blend: the prim whose points, in its own space, are blended toward.
        TARGET: Path = "target";
        /// In a displacement: [`NORMAL`] (the default) or [`VECTOR`].
        MODE: Token = "mode";
        /// In a displacement: the distance at weight 1. Default: 1.
        AMOUNT: f32 = "amount";
        /// In a kernel: its WGSL file.
        FILE: Arc<dyn Asset> = "file";
        /// In a kernel: instead of a file, the name under which the program gave its source.
        ID: Token = "id";
        /// In a kernel: the primvars that it reads.
        INPUTS: Array<Token> = "inputs";
        /// In a kernel: its parameters by name.
        PARAMS: Container = "params";
        /// In a kernel: what it writes. Default: `points`.
        OUTPUT: Token = "output";

        /// The map that a renderer shows as colours. Default: the first in use, else the first by name.
        SHOWN_WEIGHTS: Token = "primrow" / "shownWeights";

        /// On a mesh: how often it is subdivided, whatever the program's own setting.
        REFINE_LEVEL: i64 = "primrow" / "refineLevel";

        /// On hair: what scales each strand about its root, at weight 1. Default: 1.
        HAIR_LENGTH_SCALE: f32 = "hairProc" / "lengthScale";
        /// On hair: what scales each strand's widths, at weight 1. Default: 1.
        HAIR_WIDTH_SCALE: f32 = "hairProc" / "widthScale";
        /// On hair: the map of [`HAIR_LENGTH_SCALE`], on the hair itself or else on a target.
        HAIR_LENGTH_WEIGHTS: Token = "hairProc" / "lengthWeights";
        /// On hair: the map of [`HAIR_WIDTH_SCALE`].
        HAIR_WIDTH_WEIGHTS: Token = "hairProc" / "widthWeights";
        /// On hair: the map that says how much of the simulation each strand shows.
        HAIR_SIM_WEIGHTS: Token = "hairProc" / "simWeights";
        /// On hair: whether it rides on its targets as they are drawn when refined. Default: true.
        HAIR_FOLLOW_REFINED: bool = "hairProc" / "followRefined";
    }
    tokens {
        /// Along the normal, by the weight.
        NORMAL = "normal";
        /// By the map's colour, as a vector in the prim's space.
        VECTOR = "vector";
    }
}
