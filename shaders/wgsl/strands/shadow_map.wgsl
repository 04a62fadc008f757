// How much hair lies between a point and a light, after Lokovic and Veach, "Deep Shadow Maps" (2000).
//
// Each light that casts a shadow has a map, and so has each of a few directions of the sky. A texel
// holds the depths at which the optical depth along it passes each of `LEVELS`, and its total. So
// its precision lies where hair begins to be dense, however far in front of that a stray one hangs.
//
// A map's shared tile spans all strands, and gives the shadows on meshes and between grooms. With
// several jobs, each that is large in the picture has a finer tile of its own, for its shadow
// on itself and on its skin.

#include "render/views.wgsl"
#include "strands/frame.wgsl"

const SKY_MAPS = 8u;
// The sides of the sky's tiles are those of a light's, divided by this.
const SKY_SHRINK = 2u;
// The slices of depth that strands are first added into.
const LIGHT_SLICES = 96u;
const SKY_SLICES = 48u;

// A strand is spread over two slices, so it shades itself until about this many grains away.
const LIFT = 1.2;

const LEVELS = array(0.0, 0.1, 0.3, 0.8, 2.0, 5.0, 14.0);

#record aligned
struct MapView {
    view: View,
    // From distance, or from depth under a distant light, to a share of the way through the slices.
    slicing: vec2f,
    // The least distance that the tile resolves.
    grain: f32,
    side: u32,
}

fn is_sky(map: u32) -> bool {
    return map >= frame.light_maps;
}

fn slices_in(map: u32) -> u32 {
    return select(LIGHT_SLICES, SKY_SLICES, is_sky(map));
}

// From a length in a light's texels to one in this map's.
fn shrink_of(map: u32) -> u32 {
    return select(1u, SKY_SHRINK, is_sky(map));
}

fn texels_in(map: u32) -> u32 {
    let side = frame.map_side / shrink_of(map);
    return side * side * frame.map_parts;
}

fn first_texel(map: u32) -> u32 {
    let lights = min(map, frame.light_maps);
    return (lights * SKY_SHRINK * SKY_SHRINK + map - lights) * texels_in(frame.light_maps);
}

// A spiral that covers the sphere evenly, from the zenith down.
fn sky_direction(index: u32) -> vec3f {
    let height = 1.0 - (2.0 * f32(index) + 1.0) / f32(SKY_MAPS);
    let angle = f32(index) * 2.39996323;
    return basis_around(global(Globals_up).xyz) * vec3f(sqrt(1.0 - height * height) * vec2f(cos(angle), sin(angle)), height);
}

fn map_source(map: u32) -> vec4f {
    if is_sky(map) {
        return vec4f(sky_direction(map - frame.light_maps), 0.0);
    }
    return load_aligned_vec4f(scene.globals + Globals_WORDS + map * LightRow_WORDS);
}

// `light_side` is in a light's texels.
fn fit_map(map: u32, source: vec4f, box: Bounds, light_side: u32) -> MapView {
    let side = light_side / shrink_of(map);
    let slices = f32(slices_in(map));
    if source.w == 0.0 {
        let view = distant_view(source, box, box, f32(side));
        let depth = 1.0 / length(transpose(view.clip)[2].xyz);
        return MapView(view, vec2f(-1.0, 1.0), max(depth / slices, 1.5 * view.pixel), side);
    }
    let view = local_view(source, box, f32(side));
    let forward = transpose(view.clip)[3];
    let range = max(span(box, forward.xyz) + forward.w, vec2f(0.0));
    let depth = 1.1 * (range.y - range.x) + 4.0 * view.pixel * range.y + 1e-12;
    let first = 0.5 * (range.x + range.y - depth);
    let texel = view.pixel * 0.5 * (range.x + range.y);
    return MapView(view, vec2f(view.clip[3].z, -first) / depth, max(depth / slices, 1.5 * texel), side);
}

// A part of a map.
struct Tile {
    fit: MapView,
    // Counted from the start of its map.
    first: u32,
}

fn shared_tile(map: u32) -> Tile {
    return Tile(load_MapView(frame.map_views + map * MapView_WORDS), 0u);
}

// A groom is small beside its distance to a light, which is taken to be far away.
fn own_tile(map: u32, index: u32, job: StrandJob) -> Tile {
    let source = load_aligned_vec4f(frame.map_views + map * MapView_WORDS + View_source);
    let direction = unit(toward(source, 0.5 * (job.min + job.max)) + vec3f(0.0, 1e-12, 0.0));
    let first = texels_in(map) / 2u + starts_of(index).w / (shrink_of(map) * shrink_of(map));
    return Tile(fit_map(map, vec4f(direction, 0.0), Bounds(job.min, job.max), job.tile), first);
}

fn share_of_slices(fit: MapView, depth: f32) -> f32 {
    return fit.slicing.x * select(depth, 1.0 / depth, fit.view.source.w != 0.0) + fit.slicing.y;
}

// The share of light that passes through a texel as far as `share` of its slices.
fn passing(texel: vec4u, share: f32) -> f32 {
    let a = vec4f(unpack2x16unorm(texel.x), unpack2x16unorm(texel.y));
    let b = vec4f(unpack2x16unorm(texel.z), unpack2x16unorm(texel.w));
    let total = b.w * LEVELS[6];
    let near = saturate((share - a.xyz) / (a.yzw - a.xyz + 1e-6));
    let far = saturate((share - vec3f(a.w, b.xy)) / (b.xyz - vec3f(a.w, b.xy) + 1e-6));
    let low = min(vec4f(LEVELS[0], LEVELS[1], LEVELS[2], LEVELS[3]), vec4f(total));
    let high = min(vec4f(LEVELS[3], LEVELS[4], LEVELS[5], LEVELS[6]), vec4f(total));
    return exp(-dot(near, low.yzw - low.xyz) - dot(far, high.yzw - high.xyz));
}

// Where a point lies in a tile.
struct Spot {
    is_inside: bool,
    // In texels, from the centre of the first.
    place: vec2f,
    // Of the slices.
    share: f32,
}

fn spot_in(tile: Tile, position: vec3f) -> Spot {
    let clip = tile.fit.view.clip * vec4f(position, 1.0);
    let place = (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * f32(tile.fit.side) - 0.5;
    return Spot(all(abs(clip.xy) < vec2f(clip.w)), place, share_of_slices(tile.fit, clip.z / clip.w));
}

// The address of the first texel of a square of `taps` whose corner is nearest to `corner`, and how far
// past that texel the corner lies.
struct Square {
    address: u32,
    after: vec2f,
}

fn square_at(map: u32, tile: Tile, corner: vec2f, taps: u32) -> Square {
    let side = tile.fit.side;
    let place = clamp(corner, vec2f(0.0), vec2f(f32(side - taps) + 0.999));
    return Square(frame.map_texels + 4u * (first_texel(map) + tile.first + u32(place.y) * side + u32(place.x)), fract(place));
}

// The share of the light that meets no strand, filtered over 2×2 texels.
fn passing_to(map: u32, tile: Tile, spot: Spot) -> f32 {
    if !spot.is_inside {
        return 1.0;
    }
    let square = square_at(map, tile, spot.place, 2u);
    let upper_left = load_aligned_vec4u(square.address);
    let upper_right = load_aligned_vec4u(square.address + 4u);
    let lower_left = load_aligned_vec4u(square.address + 4u * tile.fit.side);
    let lower_right = load_aligned_vec4u(square.address + 4u * tile.fit.side + 4u);
    if (upper_left.w | upper_right.w | lower_left.w | lower_right.w) == 0u {
        return 1.0;
    }
    let upper = mix(passing(upper_left, spot.share), passing(upper_right, spot.share), square.after.x);
    let lower = mix(passing(lower_left, spot.share), passing(lower_right, spot.share), square.after.x);
    return mix(upper, lower, square.after.y);
}

// The same under a quadratic spline over 3×3, which hides the texels where a shadow's edge is hard.
fn smoothly_passing_to(map: u32, tile: Tile, spot: Spot) -> f32 {
    if !spot.is_inside {
        return 1.0;
    }
    let square = square_at(map, tile, spot.place - 0.5, 3u);
    let first = 0.5 * (1.0 - square.after) * (1.0 - square.after);
    let third = 0.5 * square.after * square.after;
    var hidden = 0.0;
    for (var tap = 0u; tap < 9u; tap++) {
        let at = vec2u(tap % 3u, tap / 3u);
        let texel = load_aligned_vec4u(square.address + 4u * (at.y * tile.fit.side + at.x));
        if texel.w != 0u {
            let weights = select(select(1.0 - first - third, first, at == vec2u(0u)), third, at == vec2u(2u));
            hidden += weights.x * weights.y * (1.0 - passing(texel, spot.share));
        }
    }
    return saturate(1.0 - hidden);
}

// The optical depth of the strands between a strand of a job and the source of a map. Each tile
// misses what is nearer than its grain, so the greater of the two is the better.
//
// The point is first moved toward the source, so that the strand doesn't shade itself.
fn depth_toward(map: u32, index: u32, job: StrandJob, position: vec3f, radius: f32) -> f32 {
    var passing = 1.0;
    for (var part = 0u; part <= u32(job.tile != 0u); part++) {
        var tile = shared_tile(map);
        if part == 1u {
            tile = own_tile(map, index, job);
        }
        let lifted = position + unit(toward(tile.fit.view.source, position)) * (radius + LIFT * tile.fit.grain);
        passing = min(passing, passing_to(map, tile, spot_in(tile, lifted)));
    }
    return -log(passing);
}
