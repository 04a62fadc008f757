//! Refinement, against OpenSubdiv and against its own invariants.

mod properties;
mod reference;
