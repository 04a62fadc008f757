//! The image comparison fails when it should.

use image::Rgba;
use primrow_tests::{Baselines, RgbaImage, Tolerance, compare};

/// A grey picture of 100 pixels, the first `count` of them brighter by `error`.
fn grey(count: usize, error: u8) -> RgbaImage {
    let mut picture = RgbaImage::from_pixel(10, 10, Rgba([100, 100, 100, 255]));
    picture.pixels_mut().take(count).for_each(|pixel| pixel[1] += error);
    picture
}

#[test]
fn each_limit_holds_exactly() {
    let tolerance = Tolerance { per_pixel: 2, share: 0.05, ceiling: 40, perceptual: None };
    let passes = |count, error| compare(&grey(count, error), &grey(0, 0), tolerance).is_ok();

    assert!(passes(100, 2) && !passes(100, 3));
    assert!(passes(5, 40) && !passes(6, 40));
    assert!(!passes(1, 41));
    assert!(compare(&RgbaImage::new(2, 1), &RgbaImage::new(1, 2), tolerance).is_err());
}

#[test]
fn the_perceptual_limit_passes_moved_detail_but_not_a_tint() {
    let tolerance = Tolerance { per_pixel: 255, share: 0.0, ceiling: 255, perceptual: Some(0.02) };
    let stripes =
        |phase| RgbaImage::from_fn(8, 8, |x, _| Rgba([255 * u8::from(x % 2 == phase), 0, 0, 255]));

    assert_eq!(compare(&stripes(0), &stripes(1), tolerance), Ok(()));
    assert!(compare(&grey(100, 12), &grey(0, 0), tolerance).is_err());
}

#[test]
fn a_devices_own_baseline_comes_first_and_failures_are_kept() {
    let root = tempfile::tempdir().unwrap();
    let baselines =
        Baselines { folder: root.path().to_owned(), failures: root.path().join("failed") };
    let check = |picture, device| baselines.check("cube", &picture, device, Tolerance::EXACT);
    assert!(check(grey(0, 0), "llvmpipe (LLVM 15)").is_err(), "there is no baseline yet");

    std::fs::create_dir(root.path().join("nvidia")).unwrap();
    grey(0, 0).save(root.path().join("cube.png")).unwrap();
    grey(1, 9).save(root.path().join("nvidia/cube.png")).unwrap();
    assert_eq!(check(grey(0, 0), "llvmpipe (LLVM 15)"), Ok(()));
    assert_eq!(check(grey(1, 9), "NVIDIA H100"), Ok(()));
    assert!(check(grey(0, 0), "NVIDIA H100").is_err());

    let kept = |role| image::open(baselines.failures.join(format!("cube.{role}.png"))).unwrap();
    assert_eq!(kept("actual").into_rgba8(), grey(0, 0));
    assert_eq!(kept("expected").into_rgba8(), grey(1, 9));
    assert_eq!(kept("difference").into_rgba8().pixels().filter(|pixel| pixel[0] > 0).count(), 1);
}
