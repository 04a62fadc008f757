//! What a user's own WGSL compiles to, and how its faults are reported.

use primrow_shaders::{Binding, Stage, compile};

const KERNEL: &str = "@compute @workgroup_size(64) fn main() { store_u32(4u, 1u); }";

#[test]
fn entry_points_and_bindings_are_described() {
    let shader = compile(
        "own.wgsl",
        "#include \"runtime/shape.wgsl\"
        #include \"runtime/bounds.wgsl\"
        @group(1) @binding(1) var linear: sampler;
        @group(1) @binding(0) var image: texture_2d<f32>;
        @vertex fn corner() -> @builtin(position) vec4f { return vec4f(load_ShapeRow(4u).min, 1.0); }
        @fragment fn shade() -> @location(0) vec4f { return textureSample(image, linear, vec2f()); }",
    )
    .unwrap();

    let entries: Vec<_> = shader.entries.iter().map(|entry| (&*entry.name, entry.stage)).collect();
    assert_eq!(entries, [("corner", Stage::Vertex), ("shade", Stage::Fragment)]);
    assert_eq!(*shader.bindings, [Binding::Texture, Binding::Sampler]);
    assert!(shader.entries[0].variants.is_sorted_by(|fewer, more| fewer.len() < more.len()));
}

#[test]
fn a_sample_mask_may_be_the_result_or_a_part_of_it() {
    let wgsl = "
        struct Out { @location(0) color: vec4f, @builtin(sample_mask) mask: u32 }
        @fragment fn alone(@builtin(position) at: vec4f) -> @builtin(sample_mask) u32 {
            if at.x < 1.0 { return 0u; }
            return 5u;
        }
        @fragment fn part() -> Out { return Out(vec4f(1.0), 5u); }
        @fragment fn same_part() -> Out { return Out(); }";
    assert_eq!(compile("own.wgsl", wgsl).unwrap().entries.len(), 3);
}

#[test]
fn the_hash_follows_the_text() {
    let hash = |wgsl: &str| compile("own.wgsl", wgsl).unwrap().hash;
    assert_eq!(hash(KERNEL), hash(KERNEL));
    assert_ne!(hash(KERNEL), hash(&KERNEL.replace("1u", "2u")));
}

#[test]
fn faults_are_reported_with_their_line() {
    let cases = [
        ("fn broken() { let x = missing; }", "missing"),
        ("#include \"nowhere.wgsl\"", "no file nowhere.wgsl"),
        ("#define X", "is not #include or #record"),
        ("#record\nstruct Flags { on: bool }", "can't hold a `bool`"),
        ("#record aligned\nstruct Pair { a: u32, b: u32 }", "pad it to a multiple of 4"),
        ("@compute @workgroup_size(8, 8) fn square() {}", "one power of two"),
        ("@fragment fn writer() { store_u32(4u, 1u); }", "only kernels may do"),
    ];
    for (wgsl, cause) in cases {
        // The include stands before the fault, and must not shift its line.
        let text = format!("#include \"runtime/shape.wgsl\"\n{KERNEL}\n{wgsl}");
        let error = compile("own.wgsl", &text).unwrap_err().to_string();
        assert!(error.starts_with("own.wgsl:3: ") && error.contains(cause), "{error}");
    }
}
