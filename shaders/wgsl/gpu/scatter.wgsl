// Moves packed rows to their places in a table.

#record
struct Scatter {
    table: u32,
    row_words: u32,
    // The table row that each packed row goes to.
    indices: u32,
    rows: u32,
    // The words of all packed rows together.
    words: u32,
}

var<immediate> scatter: Scatter;

// Where a word of the packed rows belongs.
fn destination(word: u32) -> u32 {
    let packed_row = word / scatter.row_words;
    let column = word - packed_row * scatter.row_words;
    return scatter.table + load_u32(scatter.indices + packed_row) * scatter.row_words + column;
}

@compute @workgroup_size(256)
fn words(@builtin(global_invocation_id) id: vec3u) {
    let word = thread_index(id);
    if word < scatter.words {
        store_u32(destination(word), load_u32(scatter.rows + word));
    }
}

// For rows that start at multiples of four words.
@compute @workgroup_size(256)
fn quads(@builtin(global_invocation_id) id: vec3u) {
    let word = thread_index(id) * 4u;
    if thread_index(id) < scatter.words / 4u {
        store_aligned_vec4u(destination(word), load_aligned_vec4u(scatter.rows + word));
    }
}
