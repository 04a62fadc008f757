// What the nodes of a network do, where that takes more than one expression.

#include "material/matrices.wgsl"
#include "material/noise.wgsl"
#include "material/point.wgsl"

fn vector(xyz: vec3f) -> vec4f {
    return vec4f(xyz, 1.0);
}

fn pair(xy: vec2f) -> vec4f {
    return vec4f(xy, 0.0, 1.0);
}

fn is_set(flag: vec4f) -> bool {
    return flag.x != 0.0;
}

fn number(flag: bool) -> vec4f {
    return vec4f(f32(flag));
}

// Division by zero gives zero, since one NaN would spread through the whole picture's filters.
fn quotient(above: vec4f, below: vec4f) -> vec4f {
    return select(above / below, vec4f(0.0), below == vec4f(0.0));
}

fn wrapped(x: vec4f, period: vec4f) -> vec4f {
    return x - period * floor(quotient(x, period));
}

fn signed_power(base: vec4f, exponent: vec4f) -> vec4f {
    return sign(base) * pow(max(abs(base), vec4f(1e-30)), exponent);
}

// WGSL's `pow` is undefined for a negative base, even with a whole exponent.
fn power(base: vec4f, exponent: vec4f) -> vec4f {
    let is_odd = fract(exponent * 0.5) == vec4f(0.5);
    let size = pow(max(abs(base), vec4f(1e-30)), exponent);
    return select(size, size * sign(base), is_odd);
}

fn remapped(x: vec4f, from_low: vec4f, from_high: vec4f, gamma: vec4f, low: vec4f, high: vec4f) -> vec4f {
    return mix(low, high, signed_power(quotient(x - from_low, from_high - from_low), quotient(vec4f(1.0), gamma)));
}

fn smooth_step(x: vec4f, low: vec4f, high: vec4f) -> vec4f {
    let t = select(saturate(quotient(x - low, high - low)), vec4f(1.0), x >= high);
    return t * t * (3.0 - 2.0 * t);
}

fn clamped_if(flag: vec4f, x: vec4f, low: vec4f, high: vec4f) -> vec4f {
    return select(x, min(max(x, low), high), is_set(flag));
}

fn component(x: vec4f, index: f32) -> f32 {
    return x[u32(clamp(index, 0.0, 3.0))];
}

// Counter-clockwise.
fn rotated_2d(xy: vec2f, degrees: f32) -> vec2f {
    let angle = radians(degrees);
    return xy * cos(angle) + vec2f(-xy.y, xy.x) * sin(angle);
}

// Clockwise, in radians.
fn about_middle(uv: vec4f, angle: f32) -> vec4f {
    return pair(rotated_2d(uv.xy - 0.5, -degrees(angle)) + 0.5);
}

// Clockwise about the axis, as MaterialX's own shaders have it.
fn rotated_3d(x: vec3f, degrees: f32, axis: vec3f) -> vec3f {
    let angle = radians(degrees);
    let along = unit(axis);
    return x * cos(angle) + cross(x, along) * sin(angle) + along * dot(along, x) * (1.0 - cos(angle));
}

// The coordinates of an image that is scaled, rotated and moved about a pivot: in that order for
// an `order` of 0, and else in the opposite one.
fn placed_2d(uv: vec4f, pivot: vec4f, scale: vec4f, degrees: f32, offset: vec4f, order: f32) -> vec4f {
    let scaled_first = rotated_2d(quotient(uv - pivot, scale).xy, -degrees) - offset.xy;
    let moved_first = quotient(pair(rotated_2d((uv - pivot - offset).xy, -degrees)), scale).xy;
    return pair(select(moved_first, scaled_first, order == 0.0) + pivot.xy);
}

fn rgb_to_hsv(color: vec4f) -> vec4f {
    let high = max(color.r, max(color.g, color.b));
    let range = high - min(color.r, min(color.g, color.b));
    let turns = (color.gbr - color.brg) / max(range, 1e-20) + vec3f(0.0, 2.0, 4.0);
    let hue = select(select(turns.z, turns.y, color.g == high), turns.x, color.r == high);
    return vec4f(fract(hue / 6.0), select(0.0, range / high, high > 0.0), high, color.a);
}

fn hsv_to_rgb(hsv: vec4f) -> vec4f {
    let pure = saturate(abs(fract(hsv.x + vec3f(0.0, 2.0, 1.0) / 3.0) * 6.0 - 3.0) - 1.0);
    return vec4f(hsv.z * mix(vec3f(1.0), pure, hsv.y), hsv.a);
}

fn hsv_adjusted(color: vec4f, amount: vec3f) -> vec4f {
    return hsv_to_rgb(rgb_to_hsv(color) * vec4f(1.0, amount.yz, 1.0) + vec4f(amount.x, 0.0, 0.0, 0.0));
}

fn saturated(color: vec4f, amount: f32, weights: vec3f) -> vec4f {
    return vec4f(mix(vec3f(dot(color.rgb, weights)), color.rgb, amount), color.a);
}

// `tone` holds the gamma, the lift, the gain and the exposure; `contrast` the amount and its pivot.
fn corrected(color: vec4f, hue: f32, saturation: f32, tone: vec4f, contrast: vec2f) -> vec4f {
    let tinted = saturated(hsv_adjusted(color, vec3f(hue, 1.0, 1.0)), saturation, vec3f(0.2722, 0.6741, 0.0537));
    let curved = signed_power(tinted, quotient(vec4f(1.0), tone.xxxx)).rgb;
    let graded = (curved * (1.0 - tone.y) + tone.y) * tone.z;
    return vec4f(((graded - contrast.y) * contrast.x + contrast.y) * exp2(tone.w), color.a);
}

fn overlaid(top: vec4f, bottom: vec4f) -> vec4f {
    return select(2.0 * top * bottom, 1.0 - 2.0 * (1.0 - top) * (1.0 - bottom), bottom >= vec4f(0.5));
}

// Two premultiplied layers that overlap no more than they must.
fn disjoint_over(top: vec4f, bottom: vec4f) -> vec4f {
    return top + bottom * saturate((1.0 - top.a) / max(bottom.a, 1e-20));
}

// Planck's law at the wavelengths of red, green and blue, beside that of daylight.
fn blackbody(kelvins: f32) -> vec3f {
    let energies = 1.4388e7 / vec3f(610.0, 550.0, 465.0);
    let color = (exp(energies / 6504.0) - 1.0) / (exp(energies / max(kelvins, 800.0)) - 1.0);
    return color / dot(color, vec3f(0.2126, 0.7152, 0.0722));
}

// How far a gradient has come from one stop to the next: evenly for a `mode` of 0, smoothly for 1,
// and in one step for 2.
fn ramp_share(x: f32, start: f32, end: f32, mode: f32) -> f32 {
    let even = select(saturate((x - start) / max(end - start, 1e-20)), 1.0, x >= end);
    return select(select(floor(even), even * even * (3.0 - 2.0 * even), mode == 1.0), even, mode == 0.0);
}

fn ramp(x: f32, mode: f32, count: f32, stops: array<f32, 10>, colors: array<vec4f, 10>) -> vec4f {
    var color = colors[0];
    for (var index = 1u; index < u32(clamp(count, 1.0, 10.0)); index++) {
        color = mix(color, colors[index], ramp_share(x, stops[index - 1u], stops[index], mode));
    }
    return color;
}

// Along u, round the middle, out from it in circles, or out from it in squares.
fn ramp_position(uv: vec2f, shape: f32) -> f32 {
    let offset = uv - 0.5;
    let positions = vec4f(uv.x, atan2(offset.x, offset.y + 1e-20) / (2.0 * PI) + 0.5, length(offset) * 1.414, 2.0 * max(abs(offset.x), abs(offset.y)));
    return component(positions, shape);
}

fn distance_to_line(x: vec2f, start: vec2f, end: vec2f) -> f32 {
    let way = end - start;
    return distance(x, start + way * saturate(dot(x - start, way) / max(dot(way, way), 1e-20)));
}

// From -1 to 1 across each tile. Staggering moves every other row by half a tile.
fn within_tile(uv: vec2f, staggered: vec4f) -> vec2f {
    let shift = select(0.0, fract(floor(uv.y) * 0.5), is_set(staggered));
    return fract(uv + vec2f(shift, 0.0)) * 2.0 - 1.0;
}

fn latitude_longitude(direction: vec3f, degrees: f32) -> vec4f {
    let longitude = degrees / 360.0 - atan2(direction.x, direction.z + 1e-30) / (2.0 * PI);
    return pair(vec2f(longitude, asin(clamp(direction.y, -1.0, 1.0)) / PI) + 0.5);
}

// Its corners lie along v.
fn is_in_hexagon(offset: vec2f, inner_radius: f32) -> bool {
    return max(abs(offset.x), dot(abs(offset), vec2f(0.5, 0.8660254))) <= inner_radius;
}

fn is_in_cloverleaf(offset: vec2f, radius: f32) -> bool {
    let folded = 2.0 * abs(offset);
    return length(vec2f(max(folded.x, folded.y) - radius, min(folded.x, folded.y))) <= radius;
}

fn distance_to_diagonals(x: vec2f) -> f32 {
    return 0.70710678 * abs(abs(x.x) - abs(x.y));
}

fn triplanar(x: vec4f, y: vec4f, z: vec4f, normal: vec3f, blend: f32) -> vec4f {
    let weights = pow(max(abs(unit(normal)), vec3f(1e-6)), vec3f(1.0 / clamp(blend, 0.03, 1.0)));
    return mat3x4f(x, y, z) * weights / (weights.x + weights.y + weights.z);
}

// Spaces are numbered: model, object, world.
fn is_world(space: vec4f) -> bool {
    return space.x == 2.0;
}

fn object_axes() -> mat3x3f {
    return instance_axes(instance_at(here.row));
}

// The inverse of the transpose, which is what transforms normals.
fn normal_axes(axes: mat3x3f) -> mat3x3f {
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    return cofactors * (1.0 / determinant(axes));
}

fn transformed_vector(x: vec3f, from_world: bool, to_world: bool) -> vec3f {
    if from_world == to_world {
        return x;
    }
    return select(x * normal_axes(object_axes()), object_axes() * x, to_world);
}

fn transformed_normal(x: vec3f, from_world: bool, to_world: bool) -> vec3f {
    if from_world == to_world {
        return x;
    }
    return unit(select(x * object_axes(), normal_axes(object_axes()) * x, to_world));
}

fn transformed_point(x: vec3f, from_world: bool, to_world: bool) -> vec3f {
    let instance = instance_at(here.row);
    let origin = instance.high + instance.low;
    return transformed_vector(x - origin * f32(from_world), from_world, to_world) + origin * f32(to_world);
}

// The ways in which u and v grow, across the normal.
fn tangents_along(uv: mat2x4f) -> mat2x3f {
    let winding = sign(uv[0].x * uv[1].y - uv[0].y * uv[1].x);
    let along_u = here.steps * vec2f(uv[1].y, -uv[0].y) * winding;
    let along_v = here.steps * vec2f(-uv[1].x, uv[0].x) * winding;
    let flat = along_u - here.normal * dot(here.normal, along_u);
    let tangent = select(unit(flat), here.tangent, all(flat == vec3f(0.0)));
    let across = cross(here.normal, tangent);
    return mat2x3f(tangent, select(across, -across, dot(across, along_v) < 0.0));
}

fn normal_mapped(texel: vec3f, scale: vec2f, normal: vec3f, tangent: vec3f, bitangent: vec3f) -> vec3f {
    let local = select(texel * 2.0 - 1.0, vec3f(0.0, 0.0, 1.0), all(texel == vec3f(0.0)));
    return unit(mat3x3f(tangent, bitangent, normal) * (local * vec3f(scale, 1.0)));
}

// A normal map's texel, from how a height and its coordinates change between pixels. The factor is
// MaterialX's, whose first filter was a Sobel kernel.
fn height_to_normal(height: mat2x4f, uv: mat2x4f, scale: f32) -> vec3f {
    let area = uv[0].x * uv[1].y - uv[0].y * uv[1].x;
    let rise = height[0].x * vec2f(uv[1].y, -uv[1].x) + height[1].x * vec2f(-uv[0].y, uv[0].x);
    let slope = quotient(pair(rise), vec4f(area)).xy * (scale / 16.0);
    return unit(vec3f(-slope, 1.0)) * 0.5 + 0.5;
}

// Steps with which an image is read from a mip level whose texels are at least `size` across.
fn blurred(steps: mat2x4f, size: f32) -> mat2x4f {
    if size > min(length(steps[0].xy), length(steps[1].xy)) {
        let widest = max(size, max(length(steps[0].xy), length(steps[1].xy)));
        return mat2x4f(vec4f(widest, 0.0, 0.0, 0.0), vec4f(0.0, widest, 0.0, 0.0));
    }
    return steps;
}

// Images have their origin at the bottom.
fn read_image(image: texture_2d<f32>, wrap: sampler, uv: vec2f, steps: mat2x4f) -> vec4f {
    let flip = vec2f(1.0, -1.0);
    return textureSampleGrad(image, wrap, uv * flip + vec2f(0.0, 1.0), steps[0].xy * flip, steps[1].xy * flip);
}

// How far a place lies outside the UDIM tile with this corner.
fn distance_to_tile(uv: vec2f, corner: vec2f) -> f32 {
    return distance(uv - corner, saturate(uv - corner));
}

// A pixel on a triangle's edge is shaded at its centre, which may lie off the tile by this much.
fn tile_margin(steps: mat2x4f) -> f32 {
    return min(length(steps[0].xy) + length(steps[1].xy), 0.1) + 1e-5;
}

// Whether the image covers a place. `ends` is 1 along an axis on which it ends at its edges.
fn is_on_image(uv: vec2f, ends: vec2f) -> bool {
    return all((uv - saturate(uv)) * ends == vec2f(0.0));
}

// Three values hold the columns of the matrix, and the first one's last number the gamma.
fn to_rec709(color: vec4f, first: u32) -> vec4f {
    let primaries = mat3x3f(value(first).xyz, value(first + 1u).xyz, value(first + 2u).xyz);
    return vec4f(primaries * signed_power(color, value(first).wwww).rgb, color.a);
}

// The widths of a highlight along the tangent and across it.
fn stretched_alpha(roughness: f32, anisotropy: f32) -> vec2f {
    let aspect = sqrt(1.0 - clamp(anisotropy, 0.0, 0.98));
    return min(roughness * roughness * vec2f(1.0 / aspect, aspect), vec2f(1.0));
}

// The same as OpenPBR has them.
fn open_pbr_alpha(roughness: f32, anisotropy: f32) -> vec2f {
    let ratio = 1.0 - anisotropy;
    return vec2f(1.0, ratio) * (roughness * roughness * sqrt(2.0 / (1.0 + ratio * ratio)));
}

// The index that, with no extinction, reflects this much head on.
fn ior_reflecting(reflectance: vec3f) -> vec3f {
    let amplitude = sqrt(clamp(reflectance, vec3f(0.0), vec3f(0.99)));
    return (1.0 + amplitude) / (1.0 - amplitude);
}

// Chiang and others, "A Practical and Controllable Hair and Fur Model for Production Path Tracing"
// (2016), equation 9: a groom's colour is exp(-this * sqrt(absorption)).
fn hair_albedo_factor(azimuthal_roughness: f32) -> f32 {
    let b = azimuthal_roughness;
    return 5.969 + b * (-0.215 + b * (2.532 + b * (-10.73 + b * (5.574 + b * 0.245))));
}

fn hair_absorption(color: vec3f, azimuthal_roughness: f32) -> vec3f {
    let root = log(clamp(color, vec3f(0.001), vec3f(1.0))) / hair_albedo_factor(azimuthal_roughness);
    return root * root;
}

fn melanin_absorption(concentration: f32, redness: f32, eumelanin: vec3f, pheomelanin: vec3f) -> vec3f {
    let melanin = -log(max(1.0 - concentration, 1e-4));
    let floor = vec3f(1e-6);
    return max(-melanin * mix(log(max(eumelanin, floor)), log(max(pheomelanin, floor)), redness), vec3f(0.0));
}

// Their equations 7 and 8: the variance along a fibre, and the scale round it.
fn hair_roughness(longitudinal: f32, azimuthal: f32) -> vec2f {
    let b = clamp(vec2f(longitudinal, azimuthal), vec2f(0.001), vec2f(1.0));
    let width = 0.726 * b.x + 0.812 * b.x * b.x + 3.7 * pow(b.x, 20.0);
    return vec2f(width * width, 0.265 * b.y + 1.194 * b.y * b.y + 5.372 * pow(b.y, 22.0));
}
