//! The WGSL that gives every shader the heap.

use crate::shader::THREADS_PER_ROW;

/// The prelude for a heap of up to `pages` pages.
///
/// Each page is declared several times on one binding, once for each way of accessing it. With
/// `read_only`, loads go through declarations that a vertex or fragment shader may use. Only with
/// `int64` does it mention `u64`, which not every device has.
pub(super) fn prelude(pages: usize, read_only: bool, int64: bool) -> String {
    let load_access = if read_only { "read" } else { "read_write" };
    let mut views = vec![
        ("words", load_access, "u32"),
        ("quads", load_access, "vec4u"),
        ("atomics", "read_write", "atomic<u32>"),
    ];
    if read_only {
        views.extend([("out_words", "read_write", "u32"), ("out_quads", "read_write", "vec4u")]);
    }
    if int64 {
        views.push(("pairs", "read_write", "atomic<u64>"));
    }

    let mut text = format!("const THREADS_PER_ROW = {THREADS_PER_ROW}u;\n");
    for page in 0..pages {
        for (view, access, element) in &views {
            text += &format!(
                "@group(0) @binding({page}) var<storage, {access}> heap_{view}_{page}: array<{element}>;\n"
            );
        }
    }

    let out = if read_only { "out_" } else { "" };
    let mut declare = |signature: &str, body: &str| text += &paged(signature, body, pages);
    declare("load_u32(address: u32) -> u32", "return heap_words_#[word];");
    declare("load_aligned_vec4u(address: u32) -> vec4u", "return heap_quads_#[word >> 2u];");
    declare("store_u32(address: u32, value: u32)", &format!("heap_{out}words_#[word] = value;"));
    declare(
        "store_aligned_vec4u(address: u32, value: vec4u)",
        &format!("heap_{out}quads_#[word >> 2u] = value;"),
    );
    for operation in ["Add", "Min", "Max", "Or"] {
        declare(
            &format!("atomic_{}(address: u32, value: u32) -> u32", operation.to_lowercase()),
            &format!("return atomic{operation}(&heap_atomics_#[word], value);"),
        );
    }
    if int64 {
        declare(
            "atomic_max_u64(address: u32, value: u64) -> u64",
            "return atomicMax(&heap_pairs_#[word >> 1u], value);",
        );
    }

    text + include_str!("prelude.wgsl")
}

/// A function that runs `body` on the page of `address`: `#` is the page and `word` the offset.
fn paged(signature: &str, body: &str, pages: usize) -> String {
    let on_page = |page: usize| body.replace('#', &page.to_string());
    if pages == 1 {
        return format!("fn {signature} {{ let word = address; {} }}\n", on_page(0));
    }

    // Once there is a second page the first is full, so its length is the page size.
    let cases: String =
        (1..pages).map(|page| format!("case {page}u {{ {} }}\n", on_page(page))).collect();
    format!(
        "fn {signature} {{
            let page_words = arrayLength(&heap_words_0);
            let word = address & (page_words - 1u);
            switch address >> firstTrailingBit(page_words) {{ {cases} default {{ {} }} }}
        }}\n",
        on_page(0)
    )
}
