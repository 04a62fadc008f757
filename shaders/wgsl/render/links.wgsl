// Light and shadow linking. Each distinct collection has a bit, which is set for the rows outside it.

#include "render/globals.wgsl"

// The bits of the row that is being shaded.
var<private> unlinked: u32;

fn links_missed_by(row: u32) -> u32 {
    if !has(LINKS) {
        return 0u;
    }
    return load_u32(load_u32(scene.globals + Globals_links) + row);
}

// Call this before shading a row. Otherwise every light shines on it.
fn open_links(row: u32) {
    unlinked = links_missed_by(row);
}

fn casts_shadow_of(row: u32, light: u32) -> bool {
    return !has(LINKS) || (links_missed_by(row) & load_u32(light_address(light) + LightRow_shadow_link)) == 0u;
}
