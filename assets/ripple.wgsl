// Rings that spread from a centre, one every 24 time codes, and fade as they go.

const TAU = 6.2831853;

fn deform(index: u32) -> vec3f {
    let point = in_points(index);
    let reach = distance(point, params.centre);
    let wave = cos(TAU * (reach / params.wavelength - time_code() / 24.0));
    return point + in_normals(index) * params.height * wave / (1.0 + reach);
}
