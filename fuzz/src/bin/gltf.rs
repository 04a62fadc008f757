#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    primrow_fuzz::open_usd("scene.gltf", bytes, primrow_usd::Options::default());
});
