// Turns one piece of a strand, straight in the picture, into fragments with analytic coverage.
//
// The includer declares `fn fragment(pixel: vec2u, depth: f32, alpha: f32)`.
//
// The pieces of a strand divide the pixels among themselves, so a joint is neither a gap nor drawn
// twice. Only a strand's two ends fade.

// One end of a piece, in pixels.
struct End {
    place: vec2f,
    depth: f32,
    radius: f32,
    opacity: f32,
    // The w of clip space.
    distance: f32,
    // The normal of the line that parts this piece from the next, pointing along the strand.
    cut: vec2f,
    // Half the length over which the strand fades here: 0 at a joint.
    ramp: f32,
}

// The columns that one thread walks: every `stride`th, from the `first`.
struct Share {
    first: u32,
    stride: u32,
}

// Below this radius a piece is a line, whose pixels are parted by columns.
const THIN = 0.5;

fn transposed(end: End, swap: bool) -> End {
    var result = end;
    result.place = select(end.place, end.place.yx, swap);
    result.cut = select(end.cut, end.cut.yx, swap);
    return result;
}

// Opacity is linear along the strand, not across the picture.
fn opacity_between(a: End, b: End, t: f32) -> f32 {
    let weight = t * a.distance;
    return mix(a.opacity, b.opacity, weight / (weight + (1.0 - t) * b.distance));
}

// How much of a pixel lies within both ends, from how far inside each its centre is.
fn within_ends(inside: vec2f, ramps: vec2f) -> f32 {
    let shares = select(saturate(inside / (2.0 * ramps) + 0.5), vec2f(1.0), ramps == vec2f(0.0));
    return shares.x + shares.y - 1.0;
}

// The pixels whose centres lie from `low` up to `high`, among `count`.
fn centers_within(low: f32, high: f32, count: f32) -> vec2u {
    return vec2u(clamp(ceil(vec2f(low, high) - 0.5), vec2f(0.0), vec2f(count)));
}

// Walks the longer axis. A line is spread over a pixel's height at least, and fades to match, so
// the coverages in each column add up to its true height there.
fn walk_line(start: End, end: End, size: vec2f, share: Share) {
    let way = end.place - start.place;
    let is_steep = abs(way.y) > abs(way.x);
    var a = transposed(start, is_steep);
    var b = transposed(end, is_steep);
    if b.place.x < a.place.x {
        let first = a;
        a = b;
        b = first;
    }
    let limits = select(size, size.yx, is_steep);
    let per_column = 1.0 / max(b.place.x - a.place.x, 1e-6);
    let slope = (b.place.y - a.place.y) * per_column;
    let stretch = sqrt(1.0 + slope * slope);
    let ramps = vec2f(a.ramp, b.ramp) / stretch;

    let columns = centers_within(a.place.x - ramps.x, b.place.x + ramps.y, limits.x);
    for (var column = columns.x + share.first; column < columns.y; column += share.stride) {
        let x = f32(column) + 0.5;
        let t = saturate((x - a.place.x) * per_column);
        let y = a.place.y + (x - a.place.x) * slope;
        let depth = mix(a.depth, b.depth, t);
        let half_height = mix(a.radius, b.radius, t) * stretch;
        let reach = max(half_height, 0.5);
        let ends = within_ends(vec2f(x - a.place.x, b.place.x - x), ramps);
        let strength = opacity_between(a, b, t) * ends * half_height / reach;

        let rows = centers_within(y - reach - 0.5, y + reach + 0.5, limits.y);
        for (var row = rows.x; row < rows.y; row++) {
            let covered = min(y + reach, f32(row + 1u)) - max(y - reach, f32(row));
            fragment(select(vec2u(column, row), vec2u(row, column), is_steep), depth, covered * strength);
        }
    }
}

// The share of a pixel that a disc covers, whose centre is `offset` away.
fn disc_coverage(offset: vec2f, radius: f32) -> f32 {
    let area = PI * radius * radius;
    if area < 1.0 {
        let tent = saturate(1.0 - abs(offset));
        return area * tent.x * tent.y;
    }
    // An edge that fades over a pixel adds a twelfth to the square of the radius.
    return saturate(sqrt(radius * radius - 1.0 / 12.0) + 0.5 - length(offset));
}

// Walks what lies within the radius of a piece and between its two cuts, which gives a corner a
// round outside. A point is a piece of no length, whose cuts are out of reach.
fn walk_ribbon(start: End, end: End, is_point: bool, size: vec2f, share: Share) {
    let reach = max(max(start.radius, end.radius), 0.5) + 0.5;
    let extent = abs(end.place - start.place);
    // Columns follow one another along the longer of length and width.
    let is_steep = (extent.y > extent.x) != (2.0 * reach > max(extent.x, extent.y));
    let a = transposed(start, is_steep);
    let b = transposed(end, is_steep);
    let limits = select(size, size.yx, is_steep);
    let way = b.place - a.place;
    let per_length = 1.0 / max(dot(way, way), 1e-12);
    let side = select(vec2f(-way.y, way.x) * sqrt(per_length), vec2f(0.0, 1.0), is_point);
    let ramps = vec2f(a.ramp, b.ramp);

    // Four half planes bound the rows of each column: x * normals_x + y * normals_y + offsets >= 0.
    let normals_x = vec4f(side.x, -side.x, a.cut.x, -b.cut.x);
    let exact_y = vec4f(side.y, -side.y, a.cut.y, -b.cut.y);
    let normals_y = select(exact_y, vec4f(1e-6), abs(exact_y) < vec4f(1e-6));
    let offsets = vec4f(reach, reach, ramps.x + 0.1, dot(way, b.cut) + ramps.y + 0.1);
    let low = min(a.place, b.place) - reach;
    let high = max(a.place, b.place) + reach;

    let columns = centers_within(low.x, high.x, limits.x);
    for (var column = columns.x + share.first; column < columns.y; column += share.stride) {
        let x = f32(column) + 0.5;
        let bounds = a.place.y - ((x - a.place.x) * normals_x + offsets) / normals_y;
        let floors = select(vec4f(low.y), bounds, normals_y > vec4f(0.0));
        let ceilings = select(bounds, vec4f(high.y), normals_y > vec4f(0.0));
        let rows = centers_within(
            max(max(floors.x, floors.y), max(max(floors.z, floors.w), low.y)),
            min(min(ceilings.x, ceilings.y), min(min(ceilings.z, ceilings.w), high.y)),
            limits.y,
        );
        for (var row = rows.x; row < rows.y; row++) {
            let center = vec2f(x, f32(row) + 0.5);
            let t = saturate(dot(center - a.place, way) * per_length);
            let offset = center - a.place - way * t;
            let radius = mix(a.radius, b.radius, t);
            let drawn = max(radius, 0.5);
            var covered = disc_coverage(offset, radius);
            if !is_point {
                // The nudge keeps a pixel centre that lies just on a cut clear of rounding.
                let inside = vec2f(dot(center - a.place, a.cut), dot(b.place - center, b.cut)) + vec2f(1e-3, -1e-3);
                let ends = within_ends(inside, ramps) * f32(all(inside >= -ramps));
                covered = saturate(drawn + 0.5 - length(offset)) * ends * radius / drawn;
            }
            if covered > 0.0 {
                let pixel = select(vec2u(column, row), vec2u(row, column), is_steep);
                fragment(pixel, mix(a.depth, b.depth, t), covered * opacity_between(a, b, t));
            }
        }
    }
}
