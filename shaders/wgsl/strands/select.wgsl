// Chooses how many strands each job draws, and numbers the threads that draw them: `measure`,
// `choose`, `count` and `place`, in that order. The choice depends on this frame alone.

#include "strands/spline.wgsl"
#include "strands/detail.wgsl"
#include "strands/samples.wgsl"
#include "strands/shadow_map.wgsl"

// Strands are left out only once this many would cross each pixel of a groom's outline, whose mean
// colour then varies little with the choice.
const CROSSINGS = 32.0;
// Nor are any left out if the rest would have to be wider than this, in pixels and in texels.
const WIDEST_FOR_CAMERA = 0.7;
const WIDEST_FOR_MAPS = 1.0;
// The camera sees at least this many strands of a groom, however small it is.
const FEWEST = 8.0;

// A groom that covers its outline more often than this is opaque many times over. It is thinned, and
// what remains is made denser. For the camera that is done only to strands wider than a pixel, so
// that a groom with absurd widths, or none, costs a bounded time.
const MOST_LAYERS = vec2f(128.0, 24.0);

// Strands that cover their outline this often are all but opaque, so in a groom that has at least half
// as many again, the rest are drawn late. Of 6, 10 and 16, this was the fastest on an H200.
const EARLY_LAYERS = 10.0;

// The segments that each dispatch may draw. Past it, all jobs take a coarser level of detail.
const BUDGET = vec3f(268435456.0, 2097152.0, 524288.0);

// Fewer segments than this don't fill a GPU, so it waits for the longest. This is long, in pixels.
const FEW_SEGMENTS = 16384u;
const LONG_SEGMENT = 128.0;

// The segments that stand for a groom when it is measured. An error changes the cost, not the coverage.
const PROBES = 16u;

// The least side of a job's own tile. Below it the shared tile will do. No map has room for more
// tiles of this side than `StrandCounters` can list.
const LEAST_TILE = 20u;

var<workgroup> uninit_sizes: array<vec4u, JOBS_PER_GROUP>;

// It is empty while the shape is on its way to the device.
fn groom_of(job: u32) -> GroomRow {
    let shape = instance_at(load_u32(frame.rows + job)).shape;
    if shape_at(shape).points == 0u {
        return GroomRow();
    }
    return load_GroomRow(look_at(shape).table);
}

fn counter(field: u32) -> u32 {
    return frame.counters + field;
}

// The mean area of the outline of a job's box: a quarter of its surface.
fn outline(job: StrandJob) -> f32 {
    let size = job.max - job.min;
    return dot(size, size.yzx) * 0.5;
}

// The end of the prefix for samples or texels of this size. A small picture averages several of them
// in each pixel, so it needs fewer strands in each.
fn prefix_for(job: StrandJob, strands: f32, is_points: bool, pixel: f32, widest: f32) -> f32 {
    let enough = CROSSINGS / f32(scene.scale) * outline(job) / (pixel * max(job.length, pixel));
    // A point is widened both ways.
    let share = job.bulk / (pixel * widest);
    let narrow = strands * select(share, share * share, is_points);
    return min(max(enough, narrow) / (1.0 - 0.5 * FADE), end_of_all(strands));
}

// The mean length and width of a row's strands.
fn probe(row: u32, groom: GroomRow) -> vec2f {
    let probes = min(groom.segments, PROBES);
    let stride = groom.segments / max(probes, 1u);
    var sums = vec2f(0.0);
    for (var index = 0u; index < probes; index++) {
        let stroke = stroke_at(row, index * stride + hash(index) % stride);
        let width = 2.0 * radius_at(stroke, 0.5);
        let middle = position_at(stroke, 0.5);
        let chords = distance(position_at(stroke, 0.0), middle) + distance(middle, position_at(stroke, 1.0));
        // A user's kernel may leave points that aren't numbers, which must not take the rest with them.
        if chords * width < 3e38 {
            sums += select(chords, 0.25 * PI * width, is_point(stroke)) * vec2f(1.0, width);
        }
    }
    let segments_each = f32(groom.segments) / f32(max(groom.strands, 1u));
    return vec2f(sums.x / f32(max(probes, 1u)) * segments_each, sums.y / max(sums.x, 1e-30));
}

@compute @workgroup_size(64)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let index = thread_index(id);
    if index >= frame.job_count {
        return;
    }
    let row = load_u32(frame.rows + index);
    let instance = instance_at(row);
    let shape = shape_at(instance.shape);
    let groom = groom_of(index);
    let volume = volume_of(instance, shape);
    let box = box_around(volume);

    // Without a finite box a job can be neither placed nor allowed to spoil the maps.
    var job = StrandJob();
    if shape.points != 0u && all(box.max - box.min < vec3f(1e18)) {
        let size = probe(row, groom);
        let strands = f32(groom.strands);
        job.min = box.min;
        job.max = box.max;
        job.length = size.x;
        job.width = size.y;
        job.bulk = max(size.y, 0.5 * shape.max_width * width_scale(instance));
        // A ribbon also sweeps the fans at its joints, which count if it is wider than it is long.
        let swept = job.length + select(job.width, 0.0, shape_kind(shape.flags) == POINTS);
        job.layers = strands * swept * job.width / max(outline(job), 1e-30);
        job.thinning = max(job.layers / MOST_LAYERS, vec2f(1.0));

        // Reading first spares most jobs the atomics.
        let known = load_bounds(counter(StrandCounters_bounds));
        if !(all(known.min <= box.min) && all(known.max >= box.max)) {
            grow_bounds(counter(StrandCounters_bounds), box);
        }

        let camera = load_View(scene.globals + Globals_camera);
        if is_in_view(volume, camera.clip) {
            let nearest = max(span(box, global(Globals_forward).xyz).x, max(global(Globals_range).x, 1e-9));
            let pixel = camera.pixel * select(1.0, nearest, camera.source.w != 0.0);
            // Points are often a surface, which would show holes.
            var end = end_of_all(strands);
            if !has(ALL_STRANDS) && shape_kind(shape.flags) == CURVES {
                end = clamp(prefix_for(job, strands, false, pixel, WIDEST_FOR_CAMERA), min(FEWEST, end), end);
            }
            job.thinning.x = min(job.thinning.x, max(job.width / pixel, 1.0));
            job.ends.x = end / job.thinning.x;
            job.widest.x = shape.max_width * width_scale(instance) / pixel;
            job.widest.x = max(job.widest.x, f32(is_hairline(shape)) * f32(scene.scale));

            // Only the kernel for wide strands can share a segment among threads.
            if groom.segments < FEW_SEGMENTS && job.length * strands > LONG_SEGMENT * pixel * f32(groom.segments) {
                job.widest.x = max(job.widest.x, 2.0 * WIDEST_LINES.x);
            }

            let picture = f32(frame.size.x) * f32(frame.size.y) * pixel * pixel;
            job.presence = u32(4096.0 * saturate(outline(job) / picture));
            if job.presence != 0u {
                atomic_add(counter(StrandCounters_presence), job.presence);
            }
        }
    }
    store_StrandJob(frame.jobs + index * StrandJob_WORDS, job);
}

fn longest_side(box: Bounds) -> f32 {
    let size = box.max - box.min;
    return max(max(size.x, size.y), max(size.z, 1e-12));
}

// Fits the maps' shared tiles, gives each job a tile in proportion to its size in the picture, and
// adds up what the jobs would like to draw.
@compute @workgroup_size(64)
fn choose(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let index = thread_index(id);
    let everything = load_bounds(counter(StrandCounters_bounds));
    if has(STRAND_SHADOWS) && index < frame.light_maps + SKY_MAPS {
        store_MapView(frame.map_views + index * MapView_WORDS, fit_map(index, map_source(index), everything, frame.map_side));
    }
    if index >= frame.job_count {
        return;
    }

    var job = job_at(index);
    let groom = groom_of(index);
    let strands = f32(groom.strands);
    if has(STRAND_SHADOWS) && job.bulk > 0.0 {
        var texel = longest_side(everything) / f32(frame.map_side);
        let share = f32(job.presence) / f32(max(load_u32(counter(StrandCounters_presence)), 1u));
        let tile = u32(f32(frame.map_side) * sqrt(share)) / SKY_SHRINK * SKY_SHRINK;
        if frame.map_parts > 1u && tile >= LEAST_TILE {
            job.tile = tile;
            store_u32(counter(StrandCounters_tiled) + atomic_add(counter(StrandCounters_tiled_count), 1u), index);
            texel = min(texel, longest_side(Bounds(job.min, job.max)) / f32(tile));
        }
        let is_points = groom.points_each == 1u;
        job.ends.y = prefix_for(job, strands, is_points, texel, WIDEST_FOR_MAPS) / job.thinning.y;
        job.ends.z = prefix_for(job, strands, is_points, texel * f32(SKY_SHRINK), WIDEST_FOR_MAPS) / job.thinning.y;
        job.widest = vec3f(job.widest.x, 2.0 * job.bulk / texel, 2.0 * job.bulk / (texel * f32(SKY_SHRINK)));
        store_StrandJob(frame.jobs + index * StrandJob_WORDS, job);
    }

    let wanted = vec3u(min(job.ends / max(strands, 1.0), vec3f(1.0)) * f32(groom.segments));
    for (var dispatch = 0u; dispatch < 3u; dispatch++) {
        atomic_add(counter(StrandCounters_wanted_high) + dispatch, wanted[dispatch] >> 8u);
        atomic_add(counter(StrandCounters_wanted_low) + dispatch, wanted[dispatch] & 255u);
    }
}

// A job's threads in each dispatch, and the texels of its tile.
fn sizes_of(index: u32) -> vec4u {
    let job = job_at(index);
    let groom = groom_of(index);
    return vec4u(
        segments_before(groom, strands_before(job.ends.x, index, groom.strands)),
        segments_before(groom, strands_before(job.ends.y, index, groom.strands)),
        segments_before(groom, strands_before(job.ends.z, index, groom.strands)),
        job.tile * job.tile,
    );
}

fn group_sums(group: u32) -> u32 {
    return frame.counters + StrandCounters_WORDS + 4u * group;
}

fn command_address(dispatch: u32, is_lines: bool) -> u32 {
    return counter(StrandCounters_commands) + 8u * dispatch + 4u * u32(is_lines);
}

// Holds the jobs to the budget, chooses their kernels, and sums their sizes for each workgroup.
@compute @workgroup_size(64)
fn count(@builtin(global_invocation_id) id: vec3u) {
    open_frame();
    let index = thread_index(id);
    if index >= frame.job_count {
        return;
    }
    let wanted = 256.0 * vec3f(load_vec3u(counter(StrandCounters_wanted_high))) + vec3f(load_vec3u(counter(StrandCounters_wanted_low)));
    var job = job_at(index);
    job.ends = select(job.ends, job.ends * BUDGET / wanted, wanted > BUDGET);
    let groom = groom_of(index);
    let row = load_u32(frame.rows + index);
    let may_be_lines = groom.points_each != 1u && !is_flat_ribbon(shape_at(instance_at(row).shape)) && stops_of(row) == 0u;
    for (var dispatch = 0u; dispatch < 3u; dispatch++) {
        let end = job.ends[dispatch];
        if end > 0.0 {
            let widening = widening_for(groom.strands, end, job.thinning[min(dispatch, 1u)]).area;
            // The kernel for lines doesn't heed clipping planes.
            let is_clipped = has(CLIPPED) && dispatch == FOR_CAMERA;
            let is_lines = may_be_lines && !is_clipped && job.widest[dispatch] * widening <= WIDEST_LINES[dispatch];
            job.lines |= u32(is_lines) << dispatch;
            store_u32(command_address(dispatch, is_lines) + 3u, 1u);
        }
    }
    job.first_late = 0xffffffffu;
    if is_drawn_as_lines(job, FOR_CAMERA) && job.layers > 1.5 * EARLY_LAYERS {
        let early = min(job.ends.x, f32(groom.strands)) * EARLY_LAYERS / job.layers;
        job.first_late = segments_before(groom, u32(early));
        store_u32(counter(StrandCounters_late_command) + 3u, 1u);
    }
    store_StrandJob(frame.jobs + index * StrandJob_WORDS, job);

    let sizes = sizes_of(index);
    for (var part = 0u; part < 4u; part++) {
        atomic_add(group_sums(index / JOBS_PER_GROUP) + part, sizes[part]);
    }
    atomic_add(counter(StrandCounters_strands_drawn), strands_before(job.ends.x, index, groom.strands));
}

// For workgroups of 64.
fn store_command(address: u32, threads: u32) {
    let rows = (threads + THREADS_PER_ROW - 1u) / THREADS_PER_ROW;
    store_vec3u(address, vec3u((min(threads, THREADS_PER_ROW) + 63u) / 64u, rows, 1u));
}

// Each kernel that has a job gets all the threads, and those of other jobs end at once.
fn store_commands(dispatch: u32, threads: u32) {
    for (var kernel = 0u; kernel < 2u; kernel++) {
        let address = command_address(dispatch, kernel == 1u);
        store_command(address, threads * load_u32(address + 3u));
    }
}

// Gives each job the sum of the sizes before it. Atomics would be simpler, but a fragment's key
// holds its thread, and keys must be the same in every run.
@compute @workgroup_size(64)
fn place(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    open_frame();
    let index = thread_index(id);
    var earlier = vec4u(0u);
    for (var group = lane; group < min(index, frame.job_count) / JOBS_PER_GROUP; group += JOBS_PER_GROUP) {
        earlier += load_aligned_vec4u(group_sums(group));
    }
    uninit_sizes[lane] = earlier;
    workgroupBarrier();
    var start = vec4u(0u);
    for (var other = 0u; other < JOBS_PER_GROUP; other++) {
        start += uninit_sizes[other];
    }
    workgroupBarrier();

    var sizes = vec4u(0u);
    if index < frame.job_count {
        sizes = sizes_of(index);
    }
    uninit_sizes[lane] = sizes;
    workgroupBarrier();
    for (var other = 0u; other < lane; other++) {
        start += uninit_sizes[other];
    }

    if index <= frame.job_count {
        store_aligned_vec4u(frame.starts + 4u * index, start);
    }
    if index == frame.job_count {
        store_commands(FOR_CAMERA, start.x);
        let has_late = load_u32(counter(StrandCounters_late_command) + 3u);
        store_command(counter(StrandCounters_horizon_command), has_late * tiles_across() * tiles_down());
        store_command(counter(StrandCounters_late_command), has_late * (start.x + SIFTED - 1u) / SIFTED * 64u);
        store_commands(FOR_LIGHTS, start.y * frame.map_parts);
        store_commands(FOR_SKY, start.z * frame.map_parts * SKY_MAPS);
    }
}
