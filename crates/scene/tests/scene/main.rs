//! Scene indices, seen from outside.

mod notices;
mod replay;
