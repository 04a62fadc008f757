#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    primrow_fuzz::open_usd("scene.glb", bytes, primrow_usd::Options::default());
});
