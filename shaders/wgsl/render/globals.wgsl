// What holds for a whole picture. Positions are in the world's axes, about the camera.

// A camera, or a light that casts a shadow.
#record aligned
struct View {
    // Depth is 1 at the near plane, and falls with distance.
    clip: mat4x4f,
    // The eye with w = 1, or the direction to it with w = 0.
    source: vec4f,
    // The size of a pixel where clip space has w = 1. It is 0 for a view of nothing.
    pixel: f32,
    padding: array<u32, 3>,
}

// How a light's brightness depends on the direction.
#record aligned
struct Shaping {
    axis: vec3f,
    focus: f32,
    focus_tint: vec3f,
    // Whether any of this applies.
    is_used: u32,
    // The angles from the axis at which the light starts to fade, and is gone.
    cone: vec2f,
    spare: vec2u,
    // The axis of a cylinder light; zero for the others.
    tube: vec4f,
}

#record aligned
struct LightRow {
    // As in `View`.
    source: vec4f,
    color: vec3f,
    diffuse: f32,
    // The way that a rect or disk light faces; zero for the others.
    axis: vec3f,
    specular: f32,
    radius: f32,
    padding: array<u32, 3>,
    // The bits of its collections in `render/links.wgsl`, or 0.
    link: u32,
    shadow_link: u32,
    // The first of its maps in `render/light_maps.wgsl`, and their number.
    maps: vec2u,
    shaping: Shaping,
}

// The lights follow it, those that cast shadows first, and then the views of their maps.
#record aligned
struct Globals {
    camera: View,
    // The shadow over all that is visible, and a sharper one around hair. The device fits both.
    wide: View,
    close: View,
    // The camera's direction, and its clipping range.
    forward: vec4f,
    range: vec4f,
    // Ambient light runs from `ground` to `sky` as a surface turns to face `up`.
    up: vec4f,
    sky: vec4f,
    ground: vec4f,
    // The axes of the dome with an image, and what multiplies that.
    dome_axes: array<vec4f, 3>,
    dome: vec4f,
    // Premultiplied.
    background: vec4f,
    // From a pixel to its ray.
    rays: array<vec4f, 3>,
    // The boxes that the device fits views to: around everything, what is visible, and the focus.
    boxes: array<vec4u, 6>,
    // From a pixel to the origin of its ray.
    origins: array<vec4f, 3>,
    // As `sky` and `ground`, for reflections; and what the domes with no image add to the background.
    sky_gloss: vec4f,
    ground_gloss: vec4f,
    sky_shown: vec4f,
    clipping_planes: array<vec4f, 6>,
    // The picture's, in pixels.
    size: vec2f,
    // What the clusters span. The device finds it.
    cluster_depths: vec2f,
    // It multiplies light as that is stored, so that half floats hold it whatever the scene's units.
    exposure: f32,
    // Of the dome with an image, as in `LightRow`.
    dome_diffuse: f32,
    dome_specular: f32,
    dome_link: u32,
    // Addresses, each with a flag that says whether it is set.
    links: u32,
    clusters: u32,
    light_maps: u32,
    light_map_side: u32,
}

const SHADOWS = 1u;
const DOME_IMAGE = 2u;
const SHOW_WEIGHTS = 4u;
const FOCUS_ON_STRANDS = 8u;
const FOCUS_ON_SOLIDS = 16u;
const BLENDED = 32u;
const HIGHLIGHT = 64u;
const DOME_SHOWS = 128u;
const ALL_STRANDS = 256u;
const STRAND_SHADOWS = 512u;
// No pass will look at light that the display can't show.
const FOR_DISPLAY_ONLY = 1024u;
const LINKS = 65536u;
const CLUSTERS = 131072u;
const LIGHT_MAPS = 262144u;
const CLIPPED = 524288u;
const AGX = 1048576u;
const PBR_NEUTRAL = 2097152u;
// Some light has a link or a shape. Other scenes are spared reading those.
const SELECTIVE_LIGHTS = 4194304u;

// The push constants of every kernel and draw.
#record
struct Scene {
    // The camera's position, rounded, and what rounding left.
    eye_high: vec3f,
    instances: u32,
    eye_low: vec3f,
    // The rows that instancers make.
    copies: u32,
    // Rows are numbered through those of gprims, and then those of instancers.
    instance_count: u32,
    row_count: u32,
    shapes: u32,
    looks: u32,
    shape_count: u32,
    globals: u32,
    // The view that is culled or drawn.
    view: u32,
    flags: u32,
    light_count: u32,
    samples: u32,
    // The visible rows, grouped by shape.
    list: u32,
    // For each row, its word of `counts` or 0 if it is hidden, and its place among that word's rows.
    places: u32,
    // For each shape, lane and slab: a count of visible rows, and then where they start in the list.
    counts: u32,
    slabs: u32,
    // Two words for each bin: the addresses of its commands.
    bins: u32,
    // Counters: the length of the list, and then two counts of commands for each bin.
    tallies: u32,
    // One bit for each row.
    selection: u32,
    // The samples across a pixel of the picture. Views count in samples.
    scale: u32,
    // The `StrandFrame`, or null if there are no strands.
    strands: u32,
    // For kernels that run several times: which way, on which maps or textures, and with which of
    // the queues' counters.
    step: u32,
    batch: u32,
    queue: u32,
    // The `PhasedView`, or null if nothing is culled by occlusion.
    phased_view: u32,
}

var<immediate> scene: Scene;

const PI = 3.14159265;

// Flags that an entry point knows to be clear, so that the compiler drops their code.
var<private> ruled_out: u32;

fn has(flag: u32) -> bool {
    return (scene.flags & (flag & ~ruled_out)) != 0u;
}

// The commonest shaders have a second entry point that starts with this. Code that never runs still
// takes registers on a GPU, and its full time on a device that runs both sides of every branch.
fn assume_basic_lighting() {
    ruled_out = LINKS | CLUSTERS | LIGHT_MAPS | CLIPPED | SELECTIVE_LIGHTS;
}

fn global(field: u32) -> vec4f {
    return load_aligned_vec4f(scene.globals + field);
}

fn light_address(index: u32) -> u32 {
    return scene.globals + Globals_WORDS + index * LightRow_WORDS;
}

fn exposure() -> f32 {
    return load_f32(scene.globals + Globals_exposure);
}

// The direction of the ray through a place in the picture, which is counted in pixels.
fn ray_through(place: vec2f) -> vec3f {
    return (global(Globals_rays) * place.x + global(Globals_rays + 4u) * place.y + global(Globals_rays + 8u)).xyz;
}

// From `position` to an eye or a light.
fn toward(source: vec4f, position: vec3f) -> vec3f {
    return source.xyz - position * source.w;
}

// Unlike `normalize`, this leaves zero alone.
fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-36));
}

// Two unit vectors across `axis`, and `axis`.
fn basis_around(axis: vec3f) -> mat3x3f {
    let across = unit(cross(select(vec3f(0, 1, 0), vec3f(1, 0, 0), abs(axis.y) > 0.9), axis));
    return mat3x3f(across, cross(axis, across), axis);
}

// O'Neill's PCG, as a hash.
fn hash(seed: u32) -> u32 {
    let state = seed * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}
