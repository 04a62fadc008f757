// What the kernels that draw strands share in one picture.
//
// A strand is a curve, or a point, which counts as a curve of one segment and no length. A job is
// one row of strands: a groom, or one instance of it. A kernel that draws has a thread for each
// segment that the jobs have chosen, and finds its job by `starts`.

#include "render/globals.wgsl"

// Strands are drawn for the camera, for the lights' shadow maps and for the sky's, each at a level
// of detail of its own. These index the vectors below.
const FOR_CAMERA = 0u;
const FOR_LIGHTS = 1u;
const FOR_SKY = 2u;

// A job whose strands are no wider than this, in each dispatch's pixels, is drawn as lines.
const WIDEST_LINES = vec3f(1.5, 3.0, 3.0);

#record aligned
struct StrandFrame {
    // The samples across and down.
    size: vec2u,
    job_count: u32,
    // The row of each job.
    rows: u32,
    jobs: u32,
    // For each job, and then for the end: its first thread in the three dispatches, and the first
    // texel of its tile.
    starts: u32,
    counters: u32,
    queue: u32,
    // The two arrays of `strands/samples.wgsl`. The shadow maps' slices lie there before them.
    gates: u32,
    layers: u32,
    // Two words for each tile of samples.
    horizons: u32,
    // For each bin, the number of its texture from 1, or 0.
    textures: u32,
    // The rest is for `strands/shadow_map.wgsl`. The side is that of a light's shared tile.
    map_side: u32,
    light_maps: u32,
    // 1 if a map is its shared tile alone, and 2 if the jobs' own tiles take as much again.
    map_parts: u32,
    map_views: u32,
    map_texels: u32,
    // For `strands/stops.wgsl`: the address of each row's stops or null, and the steps between those
    // of a segment. With no steps, no row has any.
    stops: u32,
    stop_steps: u32,
    padding: u32,
}

#record aligned
struct StrandJob {
    // The box around it.
    min: vec3f,
    // The mean length and width of its strands.
    length: f32,
    max: vec3f,
    width: f32,
    // The rank at which strands have faded out, for each dispatch.
    ends: vec3f,
    // The side of its own tile in a light's map, or 0.
    tile: u32,
    // By how much it is thinned without being widened, for the camera and for the maps.
    thinning: vec2f,
    // The width that widening must respect: half that of its widest strand, or the mean if more.
    bulk: f32,
    // Its share of the picture's area, in 4,096ths.
    presence: u32,
    // Its greatest width in each dispatch's pixels, before it is widened.
    widest: vec3f,
    // A bit for each dispatch that draws it as lines.
    lines: u32,
    // How many times over its strands cover its outline.
    layers: f32,
    // Its threads from this one on are drawn for the camera later, and only if they can show.
    first_late: u32,
    padding: vec2u,
}

#record aligned
struct StrandCounters {
    // The box around all jobs, as `runtime/bounds.wgsl` stores one.
    bounds: array<vec4u, 2>,
    // The segments wanted for each dispatch are 256 times the first sum, and the second.
    wanted_high: vec3u,
    presence: u32,
    wanted_low: vec3u,
    strands_drawn: u32,
    // For each dispatch, the indirect command for jobs of any kind, and then that for lines. The last
    // word of each says whether it has a job.
    commands: array<vec4u, 6>,
    // Those for the horizons and for late lines. The last word of the second says whether there are any.
    horizon_command: vec4u,
    late_command: vec4u,
    // For each dispatch that can queue pieces: the command that draws them, the entries that
    // were asked for, and the pieces that asked for several.
    queues: array<array<u32, 5>, 20>,
    // The jobs that have a tile of their own, in no order.
    tiled_count: u32,
    tiled: array<u32, 255>,
}

// The segments that a workgroup sifts when it draws late lines.
const SIFTED = 512u;

// The sums of `starts` for each workgroup of jobs follow the counters.
const JOBS_PER_GROUP = 64u;

var<private> frame: StrandFrame;

// Call this first. In a variable the fields stay in registers, though a loop writes the heap.
fn open_frame() {
    frame = load_StrandFrame(scene.strands);
}

fn job_at(index: u32) -> StrandJob {
    return load_StrandJob(frame.jobs + index * StrandJob_WORDS);
}

fn is_drawn_as_lines(job: StrandJob, dispatch: u32) -> bool {
    return ((job.lines >> dispatch) & 1u) != 0u;
}

fn starts_of(job: u32) -> vec4u {
    return load_aligned_vec4u(frame.starts + 4u * job);
}

// The job that a thread of a dispatch belongs to.
fn job_of(dispatch: u32, thread: u32) -> u32 {
    var low = 0u;
    var high = frame.job_count - 1u;
    while low < high {
        let middle = (low + high + 1u) / 2u;
        if load_u32(frame.starts + 4u * middle + dispatch) <= thread {
            low = middle;
        } else {
            high = middle - 1u;
        }
    }
    return low;
}
