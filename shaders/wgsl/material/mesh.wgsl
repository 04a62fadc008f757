// A network on meshes. Its entry points are those of `render/mesh.wgsl` that read a material.

#include "material/nodes.wgsl"
#include "render/mesh.wgsl"

struct Shaded {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    // The material with its sides, the row, and which primvars were found.
    @location(1) @interpolate(flat) ids: vec3u,
    @location(2) normal: vec3f,
    @location(3) display: vec4f,
    @location(4) object_position: vec3f,
    // Where it lay before it was displaced.
    @location(5) undisplaced: vec3f,
    @location(6) primvar_0: vec4f,
    @location(7) primvar_1: vec4f,
    @location(8) primvar_2: vec4f,
    @location(9) primvar_3: vec4f,
    @location(10) primvar_4: vec4f,
    @location(11) primvar_5: vec4f,
    @location(12) primvar_6: vec4f,
    @location(13) primvar_7: vec4f,
}

// How a value changes from pixel to pixel.
fn steps_of(x: vec4f) -> mat2x4f {
    return mat2x4f(dpdx(x), dpdy(x));
}

// The way to the pixel's neighbour in its quad, along each axis: 1 or -1.
var<private> to_neighbor: vec2f;

// A value on which derivatives depend. Lavapipe loads zeros for the pixels of a quad that lie off
// the triangle, so these take it from a neighbour.
fn value_in_quad(index: u32) -> vec4f {
    let own = value(index);
    let row = select(own, dpdxFine(own) * to_neighbor.x, own == vec4f(0.0));
    return select(row, dpdyFine(row) * to_neighbor.y, row == vec4f(0.0));
}

// One that runs round the object's own Y axis.
fn default_tangent() -> vec3f {
    let around = cross(unit(object_axes()[1]), here.normal);
    return select(unit(around), basis_around(here.normal)[0], dot(around, around) < 1e-8);
}

@vertex
fn network_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) entry: u32) -> Shaded {
    let vertex = vertex_at(index, entry);
    let instance = instance_at(vertex.row);
    let shape = shape_at(instance.shape);
    let site = corner_site(shape, look_at(instance.shape), index);

    here.material = vertex.material & ~3u;
    here.row = vertex.row;
    here.position = vertex.position;
    here.object_position = read_vec3f(shape.points, site, VERTEX);
    here.normal = vertex.normal;
    here.display = display_at(instance, shape, here.material, site);
    here.primvars = primvars_at(here.material, vertex.row, instance, site);

    var position = vertex.position;
    var clip = vertex.clip;
    if DISPLACES {
        here.tangent = default_tangent();
        // The distance is in the object's units.
        let direction = object_axes() * transformed_normal(here.normal, true, false);
        position += direction * displacement_here();
        clip = load_View(scene.view).clip * vec4f(position, 1.0);
    }
    let ids = vec3u(vertex.material, vertex.row, here.primvars.found);
    let all = here.primvars.values;
    return Shaded(
        clip, position, ids, vertex.normal, here.display, here.object_position, vertex.position,
        all[0], all[1], all[2], all[3], all[4], all[5], all[6], all[7],
    );
}

fn move_to(in: Shaded, winds_front: bool) {
    here.material = in.ids.x & ~3u;
    here.row = in.ids.y;
    to_neighbor = 1.0 - 2.0 * vec2f(vec2u(in.clip.xy) & vec2u(1u));
    here.position = in.position;
    here.object_position = in.object_position;
    here.display = in.display;
    let values = array(in.primvar_0, in.primvar_1, in.primvar_2, in.primvar_3, in.primvar_4, in.primvar_5, in.primvar_6, in.primvar_7);
    here.primvars = Primvars(values, in.ids.z);

    here.steps = mat2x3f(dpdx(in.position), dpdy(in.position));
    here.normal = shading_normal(in.normal, here.steps, in.ids.x, winds_front);
    if DISPLACES {
        // The smooth normal tilts as much as displacement has tilted the triangle.
        let before = mat2x3f(dpdx(in.undisplaced), dpdy(in.undisplaced));
        let after = shading_normal(vec3f(0.0), here.steps, in.ids.x, winds_front);
        here.normal = unit(here.normal + after - shading_normal(vec3f(0.0), before, in.ids.x, winds_front));
    }
    here.tangent = default_tangent();
}

fn alpha_of(in: Shaded, winds_front: bool) -> f32 {
    move_to(in, winds_front);
    return select(material_alpha(surface_here()), 0.0, is_clipped(in.position));
}

// Premultiplied.
fn shade_network(in: Shaded, winds_front: bool, strands: Occlusion) -> vec4f {
    move_to(in, winds_front);
    open_links(here.row);
    let surface = surface_here();
    let shadow = key_light_share(Receiver(here.position, here.normal, 0.0));
    let color = vec4f(displayable(shade_material(surface, shadow, strands)), material_alpha(surface));
    return select(color, vec4f(0.0), is_clipped(in.position));
}

@fragment
fn network_opaque(in: Shaded, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    return vec4f(shade_network(in, winds_front, received(in.clip.xyz)).rgb, 1.0);
}

@fragment
fn network_gather(in: Shaded, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    return shade_network(in, winds_front, Occlusion());
}

@fragment
fn network_gather_among_strands(in: Shaded, @builtin(front_facing) winds_front: bool) -> @location(0) vec4f {
    return behind_strands(shade_network(in, winds_front, strands_around(in.position)), in.clip.xyz);
}

@fragment
fn network_cover(in: Shaded, @builtin(front_facing) winds_front: bool) -> Cover {
    return covering(alpha_of(in, winds_front));
}

@fragment
fn network_occlude(in: Shaded, @builtin(front_facing) winds_front: bool) -> @builtin(sample_mask) u32 {
    return occluding(alpha_of(in, winds_front), in.clip.xy, bitcast<u32>(in.clip.z));
}

@fragment
fn network_cast_shadow(in: Shaded, @builtin(front_facing) winds_front: bool) {
    if alpha_of(in, winds_front) <= shadow_dither(in.clip.xy) {
        discard;
    }
}

@fragment
fn network_identify(in: Shaded, @builtin(front_facing) winds_front: bool) -> @location(0) vec2u {
    if alpha_of(in, winds_front) < FAINTEST {
        discard;
    }
    return identity(in.ids.y, in.position);
}
