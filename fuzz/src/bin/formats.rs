#![no_main]

use primrow_formats::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["groom.hair", "groom.tfx", "mesh.obj"] {
        let file = primrow_fuzz::write(name, bytes);
        if let Some(Ok(scene)) = Format::of(&file).map(|format| format.open(&file)) {
            primrow_fuzz::read_all(&*scene);
        }
    }
});
