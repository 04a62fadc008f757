//! End-to-end tests, in one binary so that they link once.

mod assets;
mod cases;
mod comparison;
mod faults;
mod outputs;
mod render;
mod schema;
