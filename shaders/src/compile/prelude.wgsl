fn thread_index(id: vec3u) -> u32 { return id.y * THREADS_PER_ROW + id.x; }

fn load_i32(address: u32) -> i32 { return bitcast<i32>(load_u32(address)); }
fn load_f32(address: u32) -> f32 { return bitcast<f32>(load_u32(address)); }
fn load_vec2u(address: u32) -> vec2u { return vec2u(load_u32(address), load_u32(address + 1u)); }
fn load_vec3u(address: u32) -> vec3u { return vec3u(load_vec2u(address), load_u32(address + 2u)); }
fn load_vec4u(address: u32) -> vec4u { return vec4u(load_vec3u(address), load_u32(address + 3u)); }
fn load_vec2f(address: u32) -> vec2f { return bitcast<vec2f>(load_vec2u(address)); }
fn load_vec3f(address: u32) -> vec3f { return bitcast<vec3f>(load_vec3u(address)); }
fn load_vec4f(address: u32) -> vec4f { return bitcast<vec4f>(load_vec4u(address)); }
fn load_aligned_vec4f(address: u32) -> vec4f { return bitcast<vec4f>(load_aligned_vec4u(address)); }

fn store_i32(address: u32, value: i32) { store_u32(address, bitcast<u32>(value)); }
fn store_f32(address: u32, value: f32) { store_u32(address, bitcast<u32>(value)); }
fn store_vec2u(address: u32, value: vec2u) { store_u32(address, value.x); store_u32(address + 1u, value.y); }
fn store_vec3u(address: u32, value: vec3u) { store_vec2u(address, value.xy); store_u32(address + 2u, value.z); }
fn store_vec4u(address: u32, value: vec4u) { store_vec3u(address, value.xyz); store_u32(address + 3u, value.w); }
fn store_vec2f(address: u32, value: vec2f) { store_vec2u(address, bitcast<vec2u>(value)); }
fn store_vec3f(address: u32, value: vec3f) { store_vec3u(address, bitcast<vec3u>(value)); }
fn store_vec4f(address: u32, value: vec4f) { store_vec4u(address, bitcast<vec4u>(value)); }
fn store_aligned_vec4f(address: u32, value: vec4f) { store_aligned_vec4u(address, bitcast<vec4u>(value)); }
