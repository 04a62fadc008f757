// Level of detail: a prefix of a groom's shuffled strands stands for all, after Cook and others,
// "Stochastic Simplification of Aggregate Detail" (2007).
//
// The last quarter of the prefix narrows to nothing, so a strand comes and goes without a pop. The
// prefix is widened until its area is that of the whole. Where strands lie independently, that
// leaves the expected coverage of every pixel as it was.

#include "render/globals.wgsl"

const FADE = 0.25;

// The end of the prefix in which none of `strands` fades.
fn end_of_all(strands: f32) -> f32 {
    return strands / (1.0 - FADE);
}

// Where a job's first strand stands among the ranks. It differs from job to job, so that of many
// tiny grooms that deserve a tenth of a strand each, one in ten draws one.
fn rank_offset(job: u32) -> f32 {
    return (f32(hash(job) >> 16u) + 0.5) / 65536.0;
}

fn strands_before(end: f32, job: u32, strands: u32) -> u32 {
    return min(u32(max(ceil(end - rank_offset(job)), 0.0)), strands);
}

fn fade_at(rank: f32, end: f32) -> f32 {
    return saturate((end - rank) / (FADE * end));
}

struct Emphasis {
    // What multiplies a strand's area.
    area: f32,
    // What multiplies the optical depth of its fragments, for what widening doesn't make up.
    density: f32,
}

// That of the strands that don't fade.
fn widening_for(strands: u32, end: f32, thinning: f32) -> Emphasis {
    // The integral of the fade over the ranks that there are.
    let last = min(f32(strands), end);
    let whole = min(last, (1.0 - FADE) * end);
    let drawn = whole + (last - whole) * 0.5 * (1.0 + fade_at(last, end));

    let shortfall = f32(strands) / drawn;
    let widening = max(shortfall / thinning, 1.0);
    return Emphasis(widening, shortfall / widening);
}

fn emphasis_of(rank: u32, job: u32, strands: u32, end: f32, thinning: f32) -> Emphasis {
    let whole = widening_for(strands, end, thinning);
    return Emphasis(whole.area * fade_at(f32(rank) + rank_offset(job), end), whole.density);
}
