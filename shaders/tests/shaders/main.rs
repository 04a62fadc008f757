//! The compiler of shaders, and the declarations that hosts include.

mod compile;
mod declarations;
