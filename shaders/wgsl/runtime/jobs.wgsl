// Tells each thread of a shared dispatch which piece of work is its own:
//
//     @compute @workgroup_size(256)
//     fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
//         let job = find_job(group, lane);
//         if job.index >= job.count { return; }
//         let row = load_MyRow(job.row);
//     }
//
// Workgroups have 256 threads, and each serves one row. A row's address is a multiple of 4.

const JOB_GROUP_SIZE = 256u;

#record
struct Jobs {
    // For each row, a header of four words, then the row. The header has the row's first
    // workgroup, its number of threads, and the next row's first workgroup.
    rows: u32,
    stride: u32,
    // For each run of `1 << shift` workgroups, the row of its first. Null if there is one row.
    directory: u32,
    shift: u32,
    // The threads of the first row.
    count: u32,
    // The workgroups of all rows.
    groups: u32,
}

var<immediate> jobs: Jobs;

struct Job {
    // The address of the row.
    row: u32,
    // This thread among the row's threads, and their number.
    index: u32,
    count: u32,
}

fn find_job(id: vec3u, lane: u32) -> Job {
    let group = id.y * (THREADS_PER_ROW / JOB_GROUP_SIZE) + id.x;
    if group >= jobs.groups {
        return Job(jobs.rows + 4u, lane, 0u);
    }
    if jobs.directory == 0u {
        return Job(jobs.rows + 4u, group * JOB_GROUP_SIZE + lane, jobs.count);
    }

    let span = load_vec2u(jobs.directory + (group >> jobs.shift));
    var low = span.x;
    var high = span.y;
    while low < high {
        let middle = (low + high) / 2u;
        if group < load_u32(jobs.rows + middle * jobs.stride + 2u) {
            high = middle;
        } else {
            low = middle + 1u;
        }
    }
    let header = jobs.rows + low * jobs.stride;
    let start = load_aligned_vec4u(header);
    return Job(header + 4u, (group - start.x) * JOB_GROUP_SIZE + lane, start.y);
}
