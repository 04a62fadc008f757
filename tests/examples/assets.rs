//! `cargo xtask assets`: writes the generated scenes in `assets/` again.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("../assets");
    primrow_tests::write_pelt(&assets.join("pelt.usda"))?;
    primrow_tests::write_tubes(&assets.join("tubes.usda"))
}
