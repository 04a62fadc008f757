// From the scene's light to the display's. Both are linear, with the primaries of Rec. 709.

// Sobotka's AgX: a sigmoid over 16.5 stops, in a gamut that is drawn in so that bright colours fade
// to white.
fn agx(color: vec3f) -> vec3f {
    let inset = mat3x3f(0.842479, 0.042328, 0.042376, 0.078434, 0.878469, 0.078434, 0.079224, 0.079166, 0.879143);
    let outset = mat3x3f(1.196879, -0.052897, -0.052972, -0.098021, 1.151903, -0.098043, -0.099030, -0.098961, 1.151074);
    let stops = clamp(log2(max(inset * color, vec3f(1e-10)) / 0.18), vec3f(-10.0), vec3f(6.5));

    // The curve has a slope of 2 at middle grey. Toe and shoulder each have a power, and a scale that
    // makes them end at 0 and 1.
    let is_toe = stops < vec3f(0.0);
    let power = select(vec3f(3.25), vec3f(3.0), is_toe);
    let end = 2.0 * select(vec3f(6.5), vec3f(10.0), is_toe) / 16.5;
    let scale = pow(pow(vec3f(0.5), -power) - pow(end, -power), -1.0 / power);
    let line = 2.0 * stops / 16.5;
    let curve = 0.5 + line / pow(1.0 + pow(abs(line) / scale + 1e-10, power), 1.0 / power);
    return pow(max(outset * curve, vec3f(1e-10)), vec3f(2.2));
}

// Khronos' PBR Neutral, in the symbols of its specification.
fn pbr_neutral(color: vec3f) -> vec3f {
    const F90 = 0.04;
    const KS = 0.8 - F90;
    const KD = 0.15;

    let x = min(min(min(color.r, color.g), color.b), 2.0 * F90);
    let lowered = color - (x - x * x / (4.0 * F90));
    let p = max(max(lowered.r, lowered.g), lowered.b);
    if p <= KS {
        return lowered;
    }
    let pn = 1.0 - (1.0 - KS) * (1.0 - KS) / (p + 1.0 - 2.0 * KS);
    let g = 1.0 / (KD * (p - pn) + 1.0);
    return mix(vec3f(pn), lowered * (pn / p), g);
}
