//! The examples of deformers in `assets/`.

use primrow::render::Settings;
use primrow::{OpenOptions, SceneFile, Setup};
use primrow_tests::{Tolerance, assert_matches_baseline, compare};

use super::{Shot, Studio};

/// Devices place the skin's samples differently, which shows along its edge and in its shadow.
const FUR: Tolerance = Tolerance { per_pixel: 8, share: 0.02, ceiling: 80, perceptual: None };

fn shoot(
    studio: &mut Studio,
    name: &str,
    time: f64,
    allow_kernels: bool,
    show_weights: bool,
) -> Shot {
    let file = format!("{}/../assets/{name}.usda", env!("CARGO_MANIFEST_DIR"));
    let file = SceneFile::open(file, &OpenOptions::default()).unwrap();
    file.set_time(time);
    let mut setup = Setup::default();
    let mut settings = Settings::new([240, 135]);
    (setup.allow_kernels, settings.show_weights) = (allow_kernels, show_weights);
    studio.capture(&mut studio.runtime(&setup, &file, settings))
}

#[test]
fn a_wipe_raises_the_skin_and_the_fur_rides_it() {
    let mut studio = Studio::new();
    let [before, during] = [0.0, 24.0].map(|time| shoot(&mut studio, "wipe", time, false, false));
    assert_eq!(during.warnings, [""; 0]);
    assert!(compare(&before.image(), &during.image(), FUR).is_err());
    assert_matches_baseline("wipe", &during.image(), &studio.device.name(), FUR);

    let weights = shoot(&mut studio, "wipe", 24.0, false, true);
    let middle = weights.light(133, 88);
    let end = weights.light(47, 48);
    assert!(middle.x > 2.0 * middle.z && end.z > 2.0 * end.x, "{middle} is red, and {end} blue");
}

#[test]
fn a_kernel_ripples_the_skin_only_with_permission() {
    let mut studio = Studio::new();
    let [refused, allowed] =
        [false, true].map(|allow| shoot(&mut studio, "ripple", 0.0, allow, false));
    refused.assert_warns(&["/World/Skin", "--allow-kernels"]);
    assert_eq!(allowed.warnings, [""; 0]);
    assert!(compare(&refused.image(), &allowed.image(), FUR).is_err());
    assert_matches_baseline("ripple", &allowed.image(), &studio.device.name(), FUR);
}
