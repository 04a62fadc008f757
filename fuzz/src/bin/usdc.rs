#![no_main]

use primrow_usd::Options;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    primrow_fuzz::open_usd("scene.usdc", bytes, Options::default());

    // A large file is read in pages, and under a mask all its arrays stay in it.
    let mut large = bytes.to_vec();
    large.resize(bytes.len() + (257 << 10), 0);
    primrow_fuzz::open_usd("scene.usdc", &large, Options::default().mask("/"));
});
