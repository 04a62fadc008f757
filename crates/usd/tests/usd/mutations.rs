//! Damaged files are read or refused: they never panic, hang or abort.

use std::fs;

use fastrand::Rng;
use primrow_usd::{Options, UsdScene};

use crate::{Folder, assert_says, cases, prims, scenes_in, warnings};

pub fn mutate(rng: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    for _ in 0..rng.u8(1..4) {
        let start = rng.usize(..bytes.len());
        let span = start..bytes.len().min(start + rng.usize(1..9));
        match rng.u8(..8) {
            0 => bytes.truncate(start + 1),
            1 if span.len() < bytes.len() => drop(bytes.drain(span)),
            2 => bytes[span].fill([0, 0x7f, 0xff][rng.usize(..3)]),
            3 => bytes.copy_within(span.clone(), rng.usize(..=start)),
            4 => bytes[start] = *rng.choice(b"0123456789-.,()[]{}<>@\"/").unwrap(),
            _ => bytes[start] ^= 1 << rng.u8(..8),
        }
    }
    bytes
}

/// Returns how many of the damaged files were read, and how many were refused.
fn try_mutations(scenes: &std::path::Path, prefix: &str, rounds: u64) -> (u32, u32) {
    let folder = Folder::new();
    for part in scenes_in(&cases().join("parts")) {
        let name = format!("parts/{}", part.file_name().unwrap().display());
        folder.write(&name, fs::read(part).unwrap());
    }
    let mut read = 0;
    let mut refused = 0;
    for file in scenes_in(scenes) {
        let name = file.file_name().unwrap().display();
        let bytes = fs::read(&file).unwrap();
        for seed in 0..rounds {
            let damaged = mutate(&mut Rng::with_seed(seed), bytes.clone());
            let file = folder.write(&format!("{prefix}{name}"), damaged);
            match UsdScene::open(&file) {
                Ok(scene) => {
                    scene.set_time(4.5);
                    // Printing evaluates every leaf. No damage makes a reading depend on chance.
                    let again = UsdScene::open_with(&file, Options::default().time(4.5)).unwrap();
                    let [first, second] = [&scene, &again].map(|it| format!("{:?}", prims(it)));
                    assert!(first == second, "{name}, seed {seed}");
                    warnings(&scene).iter().for_each(|warning| assert_says(warning, &[]));
                    read += 1;
                }
                Err(error) => {
                    assert_says(&error, &[&name.to_string()]);
                    refused += 1;
                }
            }
        }
    }
    (read, refused)
}

#[test]
fn text_layers() {
    let (read, refused) = try_mutations(&cases(), "", 60);
    assert!(read > 100 && refused > 100, "{read} read, {refused} refused");
}

#[test]
fn binary_layers_and_packages() {
    let (read, refused) = try_mutations(&cases().join("binary"), "binary/", 400);
    assert!(read > 100 && refused > 100, "{read} read, {refused} refused");
}
