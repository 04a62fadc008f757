// The point at which a network is evaluated, and the constants that it reads.
//
// The files of this folder are parts of shaders that are made at run time. The generated part
// declares `surface_here`, `displacement_here`, `DISPLACES`, `IS_HAIR` and `PRIMVAR_COUNT`.
//
// Every value but a matrix is a `vec4f`. A single number fills all four, so that one expression
// serves each of a node's types. The compiler drops the components that nothing reads.

#include "render/primvars.wgsl"

const MAX_PRIMVARS = 8u;

// A network's row is a `MaterialRow`, which draws until its shader is compiled and gives strands their
// opacity. The address of each primvar's `PrimvarKey` follows that, and then the values.
const KEYS_OFFSET = MaterialRow_WORDS;
const VALUES_OFFSET = KEYS_OFFSET + MAX_PRIMVARS;

// There is one for each name, so that its address stands for the name.
#record
struct PrimvarKey {
    // What instancers give each of their rows, as four numbers or NaN.
    by_row: u32,
    rows: u32,
}

// One of the primvars of a shape. A key of 0 ends the list.
#record aligned
struct PrimvarRow {
    key: u32,
    values: u32,
    size: u32,
    interpolation: u32,
}

struct Primvars {
    values: array<vec4f, MAX_PRIMVARS>,
    // A bit for each that is there, and `HAS_DISPLAY_COLOR`.
    found: u32,
}

const HAS_DISPLAY_COLOR = 256u;

struct ShadingPoint {
    material: u32,
    row: u32,
    // About the camera, in the world's axes.
    position: vec3f,
    object_position: vec3f,
    normal: vec3f,
    // The tangent where texture coordinates give none.
    tangent: vec3f,
    // How the position changes from pixel to pixel. Zero but on a mesh.
    steps: mat2x3f,
    // The display colour and opacity.
    display: vec4f,
    primvars: Primvars,
}

var<private> here: ShadingPoint;

fn value(index: u32) -> vec4f {
    return load_aligned_vec4f(here.material + VALUES_OFFSET + 4u * index);
}

fn has_primvar(index: u32) -> bool {
    return (here.primvars.found & (1u << index)) != 0u;
}

fn eye_here() -> vec3f {
    return unit(toward(global(Globals_camera + View_source), here.position));
}

fn read_element(primvar: PrimvarRow, index: u32) -> vec4f {
    let address = primvar.values + index * primvar.size;
    switch primvar.size {
        case 1u { return vec4f(load_f32(address)); }
        case 2u { return vec4f(load_vec2f(address), 0.0, 1.0); }
        case 3u { return vec4f(load_vec3f(address), 1.0); }
        default { return load_vec4f(address); }
    }
}

fn read_primvar(primvar: PrimvarRow, site: Site) -> vec4f {
    let blend = mix_of(site, primvar.interpolation);
    let first = read_element(primvar, blend.indices.x);
    if !site.is_between || primvar.interpolation <= UNIFORM {
        return first;
    }
    let second = read_element(primvar, blend.indices.y);
    let third = read_element(primvar, blend.indices.z);
    return mat4x4f(first, second, third, read_element(primvar, blend.indices.w)) * blend.weights;
}

// A shape's own primvar wins over that of its instancer.
fn primvars_at(material: u32, row: u32, instance: InstanceRow, site: Site) -> Primvars {
    let look = look_at(instance.shape);
    var primvars = Primvars();
    // The row holds this grey if no instancer gives it a colour.
    let is_colorless = look.lacks_color != 0u && all(instance.color == vec3f(0.5));
    primvars.found = select(HAS_DISPLAY_COLOR, 0u, is_colorless);

    for (var index = 0u; index < PRIMVAR_COUNT; index++) {
        let key = load_u32(material + KEYS_OFFSET + index);
        var address = look.primvars;
        while address != 0u && load_u32(address) != key {
            address = select(address + PrimvarRow_WORDS, 0u, load_u32(address) == 0u);
        }
        let column = load_PrimvarKey(key);
        // This wraps round for a row that no instancer made.
        let instanced_row = row - scene.instance_count;
        if address != 0u {
            primvars.values[index] = read_primvar(load_PrimvarRow(address), site);
            primvars.found |= 1u << index;
        } else if instanced_row < column.rows {
            let bits = load_aligned_vec4u(column.by_row + 4u * instanced_row);
            // Drivers may assume that no float is NaN, so its bits are tested.
            if (bits.x & 0x7fffffffu) <= 0x7f800000u {
                primvars.values[index] = bitcast<vec4f>(bits);
                primvars.found |= 1u << index;
            }
        }
    }
    return primvars;
}

fn display_at(instance: InstanceRow, shape: ShapeRow, material: u32, site: Site) -> vec4f {
    var opacity = instance.opacity;
    if shape.opacities != 0u {
        opacity = read_f32(shape.opacities, site, opacities_interpolation(shape.flags));
    }
    return vec4f(color_at(instance, shape, material, site), opacity);
}

// A weight map takes the place of a material's own colour.
fn unless_weight(color: vec3f) -> vec3f {
    return select(color, shown(here.display.rgb), is_weight(here.display.rgb));
}

// What curves take of a material.
struct FiberLook {
    color: vec3f,
    roughness: f32,
    emission: vec3f,
}
