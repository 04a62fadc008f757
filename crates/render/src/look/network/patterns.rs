//! The nodes that give numbers: USD's, and those of MaterialX's standard library.

use super::definition::{Definition, node};

const ONE: &str = "in=0";
const TWO: &str = "in1=0 in2=0";
const FACTORS: &str = "in1=0 in2=1";
const LAYERS: &str = "fg=0 bg=0 mix=1";
const COMPARISON: &str = "value1=1 value2=0 in1=0 in2=0";
const SPACE: &str = "space=object:model|object|world normal=@N tangent=@T bitangent=@B";
const SPACES: &str =
    "in=0,0,0 fromspace=object:model|object|world tospace=object:model|object|world";
const TILES: &str = "texcoord=@uv uvtiling=1,1 uvoffset=0,0 thickness=0.05 size=0.5 staggered=0";
const FRACTAL: &str = "amplitude=1 octaves=3 lacunarity=2 diminish=0.5 texcoord=@uv position=@P";
const UNIFIED: &str = "texcoord=@uv position=@P freq=1 offset=0 jitter=1 outmin=0 outmax=1 \
    clampoutput=1 octaves=3 lacunarity=2 diminish=0.5 type=0 style=0";
const HAIR_ROUGHNESS: &str = "longitudinal=0.1 azimuthal=0.2 scale_TT=0.5 scale_TRT=2";
const GLTF_PLACE: &[&str] = &["placed_2d($texcoord, $pivot, quotient(vec4f(1.0), $scale), \
    -$rotate.x, $offset * vec4f(-1.0, 1.0, 0.0, 0.0), $operationorder.x)"];

#[rustfmt::skip]
pub(super) const PATTERNS: &[Definition] = &[
    // USD's
    node("UsdUVTexture", "file=@file st=@uv fallback=0,0,0,1 scale=1 bias=0",
        "select($fallback, $file * $scale + $bias, $?file)").sized(4).reading(&["$st"]),
    node("UsdTransform2d", "in=@uv rotation=0 scale=1,1 translation=0,0",
        "pair(rotated_2d(($in * $scale).xy, $rotation.x) + $translation.xy)").sized(2),

    // Images
    node("image", "file=@file default=0 texcoord=@uv", "select($default, $file, $?file)")
        .reading(&["$texcoord"]),
    node("tiledimage",
        "file=@file default=0 texcoord=@uv uvtiling=1,1 uvoffset=0,0 realworldimagesize=1,1 realworldtilesize=1,1",
        "select($default, $file, $?file)")
        .reading(&["quotient($texcoord * $uvtiling - $uvoffset, $realworldimagesize) * $realworldtilesize"]),
    node("triplanarprojection", "filex=@file filey=@file filez=@file default=0 position=@P normal=@O blend=1 upaxis=2",
        "triplanar(select($default, $filex, $?filex), select($default, $filey, $?filey), \
            select($default, $filez, $?filez), $normal.xyz, $blend.x)")
        .reading(&[
            "select($position.zyxw, $position.yzxw, $upaxis.x == 2.0)",
            "select($position.xzyw, $position.zxyw, $upaxis.x == 0.0)",
            "select($position, pair(vec2f(-$position.y, $position.x)), $upaxis.x == 0.0)",
        ]),
    node("latlongimage", "file=@file default=0 viewdir=0,0,1 rotation=0", "select($default, $file, $?file)")
        .sized(3).reading(&["latitude_longitude($viewdir.xyz, $rotation.x)"]),
    node("blur", "in=0 size=0", ""),
    node("gltf_image", "file=@file factor=1 default=0 texcoord=@uv pivot=0,1 scale=1,1 rotate=0 offset=0,0 operationorder=0",
        "$factor * select($default, $file, $?file)").reading(GLTF_PLACE),
    node("gltf_colorimage",
        "file=@file color=1 geomcolor=1 default=0 texcoord=@uv pivot=0,1 scale=1,1 rotate=0 offset=0,0 operationorder=1",
        "$color * $geomcolor * select($default, $file, $?file)").sized(4).reading(GLTF_PLACE),
    node("gltf_normalmap",
        "file=@file default=0.5,0.5,1 texcoord=@uv pivot=0,1 scale=1,1 rotate=0 offset=0,0 operationorder=0 \
            tangent=@T bitangent=@B",
        "vector(normal_mapped(select($default, $file, $?file).xyz, vec2f(1.0), here.normal, $tangent.xyz, $bitangent.xyz))")
        .sized(3).reading(GLTF_PLACE),
    node("gltf_iridescence_thickness",
        "file=@file default=0 texcoord=@uv pivot=0,0 scale=1,1 rotate=0 offset=0,0 operationorder=0 \
            thicknessMin=100 thicknessMax=400",
        "mix($thicknessMin, $thicknessMax, select($default, $file, $?file).g)").sized(1).reading(GLTF_PLACE),

    // The scene gives these their inputs.
    node("frame", "timeCode=0", "$timeCode"),
    node("time", "timeCode=0 timeCodesPerSecond=24", "quotient($timeCode, $timeCodesPerSecond)"),

    // Geometry
    node("position", SPACE,
        "vector(select(here.object_position, here.position + scene.eye_high + scene.eye_low, is_world($space)))"),
    node("normal", SPACE, "vector(transformed_normal($normal.xyz, true, is_world($space)))"),
    node("tangent", SPACE, "vector(unit(transformed_vector($tangent.xyz, true, is_world($space))))"),
    node("bitangent", SPACE, "vector(unit(transformed_vector($bitangent.xyz, true, is_world($space))))"),
    node("viewdirection", "space=world:model|object|world",
        "vector(unit(transformed_vector(-eye_here(), true, is_world($space))))"),
    node("facingratio", "viewdirection=@V normal=@N faceforward=1 invert=0",
        "vec4f(mix(-dot($normal.xyz, $viewdirection.xyz), abs(dot($normal.xyz, $viewdirection.xyz)), $faceforward.x)) \
            * (1.0 - 2.0 * $invert) + $invert"),
    node("normalmap", "in=0.5,0.5,1 scale=1 normal=@N tangent=@T bitangent=@B",
        "vector(normal_mapped($in.xyz, $scale.xy, $normal.xyz, $tangent.xyz, $bitangent.xyz))").sized(3),
    node("heighttonormal", "in=0 scale=1 texcoord=@uv", "vector(height_to_normal($~in, $~texcoord, $scale.x))"),
    node("bump", "height=0 scale=1 normal=@N tangent=@T bitangent=@B texcoord=@uv",
        "vector(normal_mapped(height_to_normal($~height, $~texcoord, 1.0), $scale.xx, $normal.xyz, \
            $tangent.xyz, $bitangent.xyz))"),
    node("displacement", "displacement=0 scale=1", "$displacement * $scale").sized(1),

    // Procedural patterns
    node("constant", "value=0", "$value"),
    node("dot", ONE, "$in"),
    node("ramplr", "valuel=0 valuer=0 texcoord=@uv", "mix($valuel, $valuer, saturate($texcoord.x))"),
    node("ramptb", "valuet=0 valueb=0 texcoord=@uv", "mix($valueb, $valuet, saturate($texcoord.y))"),
    node("ramp4", "valuetl=0 valuetr=0 valuebl=0 valuebr=0 texcoord=@uv",
        "mix(mix($valuebl, $valuebr, saturate($texcoord.x)), mix($valuetl, $valuetr, saturate($texcoord.x)), \
            saturate($texcoord.y))"),
    node("ramp",
        "texcoord=@uv type=0 interpolation=1 num_intervals=2 interval1=0 color1=0,0,0,1 interval2=1 color2=1 \
            interval3=1 color3=1 interval4=1 color4=1 interval5=1 color5=1 interval6=1 color6=1 interval7=1 \
            color7=1 interval8=1 color8=1 interval9=1 color9=1 interval10=1 color10=1",
        "ramp(ramp_position($texcoord.xy, $type.x), $interpolation.x, $num_intervals.x, \
            array($interval1.x, $interval2.x, $interval3.x, $interval4.x, $interval5.x, $interval6.x, \
                $interval7.x, $interval8.x, $interval9.x, $interval10.x), \
            array($color1, $color2, $color3, $color4, $color5, $color6, $color7, $color8, $color9, $color10))")
        .sized(4),
    node("splitlr", "valuel=0 valuer=0 center=0.5 texcoord=@uv", "select($valuel, $valuer, $texcoord.x > $center.x)"),
    node("splittb", "valuet=0 valueb=0 center=0.5 texcoord=@uv", "select($valueb, $valuet, $texcoord.y > $center.x)"),
    node("checkerboard", "color1=1,1,1 color2=0,0,0 uvtiling=8,8 uvoffset=0,0 texcoord=@uv",
        "mix($color2, $color1, 2.0 * fract(dot(floor($texcoord * $uvtiling - $uvoffset).xy, vec2f(0.5))))"),
    node("line", "texcoord=@uv center=0,0 radius=0.1 point1=0.25,0.25 point2=0.75,0.75",
        "number(distance_to_line(($texcoord - $center).xy, $point1.xy, $point2.xy) <= $radius.x)"),
    node("circle", "texcoord=@uv center=0,0 radius=0.5", "number(distance($texcoord.xy, $center.xy) <= $radius.x)"),
    node("hexagon", "texcoord=@uv center=0,0 radius=0.5", "number(is_in_hexagon(($texcoord - $center).xy, $radius.x))"),
    node("cloverleaf", "texcoord=@uv center=0,0 radius=0.5", "number(is_in_cloverleaf(($texcoord - $center).xy, $radius.x))"),
    node("crosshatch", TILES,
        "number(distance_to_diagonals(within_tile(($texcoord * $uvtiling - $uvoffset).xy, $staggered)) <= $thickness.x)"),
    node("grid", TILES,
        "number(any(abs(within_tile(($texcoord * $uvtiling - $uvoffset).xy, $staggered)) > 1.0 - $thickness.xx))"),
    node("tiledcircles", TILES,
        "number(length(within_tile(($texcoord * $uvtiling - $uvoffset).xy, $staggered)) <= $size.x)"),

    // Noises
    node("noise2d", "amplitude=1 pivot=0 texcoord=@uv", "noise(vec3f($texcoord.xy, 0.0), $SIZE) * $amplitude + $pivot"),
    node("noise3d", "amplitude=1 pivot=0 position=@P", "noise($position.xyz, $SIZE) * $amplitude + $pivot"),
    node("fractal2d", FRACTAL,
        "fractal_noise(vec3f($texcoord.xy, 0.0), $octaves.x, $lacunarity.x, $diminish.x, $SIZE) * $amplitude"),
    node("fractal3d", FRACTAL, "fractal_noise($position.xyz, $octaves.x, $lacunarity.x, $diminish.x, $SIZE) * $amplitude"),
    node("cellnoise2d", "texcoord=@uv", "vector(cell_random(vec3f(floor($texcoord.xy), 0.0), 0u))"),
    node("cellnoise3d", "position=@P", "vector(cell_random(floor($position.xyz), 0u))"),
    node("worleynoise2d", "texcoord=@uv jitter=1 style=0", "worley_noise(vec3f($texcoord.xy, 0.0), $jitter.x, $style.x, 0)"),
    node("worleynoise3d", "position=@P jitter=1 style=0", "worley_noise($position.xyz, $jitter.x, $style.x, 1)"),
    node("unifiednoise2d", UNIFIED,
        "clamped_if($clampoutput, mix($outmin, $outmax, unified_noise(vec3f(($texcoord * $freq + $offset).xy, 0.0), \
            $type.x, $jitter.x, $style.x, vec3f($octaves.x, $lacunarity.x, $diminish.x), 0)), $outmin, $outmax)"),
    node("unifiednoise3d", UNIFIED,
        "clamped_if($clampoutput, mix($outmin, $outmax, unified_noise(($position * $freq + $offset).xyz, \
            $type.x, $jitter.x, $style.x, vec3f($octaves.x, $lacunarity.x, $diminish.x), 1)), $outmin, $outmax)"),
    node("randomfloat", "in=0 min=0 max=1 seed=0",
        "mix($min, $max, cell_random(floor(vec3f($in.x * 4096.0, $seed.x, 0.0)), 0u).x)").sized(1),
    node("randomcolor",
        "in=0 huelow=0 huehigh=1 saturationlow=0.825 saturationhigh=1 brightnesslow=1 brightnesshigh=1 seed=0",
        "hsv_to_rgb(vector(mix(vec3f($huelow.x, $saturationlow.x, $brightnesslow.x), \
            vec3f($huehigh.x, $saturationhigh.x, $brightnesshigh.x), \
            cell_random(floor(vec3f($in.x * 4096.0, $seed.x, 0.0)), 0u))))").sized(3),

    // Mathematics
    node("add", TWO, "$in1 + $in2"),
    node("subtract", TWO, "$in1 - $in2"),
    node("multiply", FACTORS, "$in1 * $in2"),
    node("divide", FACTORS, "quotient($in1, $in2)"),
    node("modulo", FACTORS, "wrapped($in1, $in2)"),
    node("power", FACTORS, "power($in1, $in2)"),
    node("safepower", FACTORS, "signed_power($in1, $in2)"),
    node("invert", "in=0 amount=1", "$amount - $in"),
    node("absval", ONE, "abs($in)"),
    node("sign", ONE, "sign($in)"),
    node("floor", ONE, "floor($in)"),
    node("ceil", ONE, "ceil($in)"),
    node("round", ONE, "floor($in + 0.5)"),
    node("fract", ONE, "fract($in)"),
    node("sin", ONE, "sin($in)"),
    node("cos", ONE, "cos($in)"),
    node("tan", ONE, "tan($in)"),
    node("asin", ONE, "asin(clamp($in, vec4f(-1.0), vec4f(1.0)))"),
    node("acos", ONE, "acos(clamp($in, vec4f(-1.0), vec4f(1.0)))"),
    node("atan2", "iny=0 inx=1", "atan2($iny, $inx + 1e-30)"),
    node("sqrt", ONE, "sqrt(max($in, vec4f()))"),
    node("ln", "in=1", "log(max($in, vec4f(1e-30)))"),
    node("exp", ONE, "exp($in)"),
    node("trianglewave", ONE, "0.5 - abs(fract(abs($in)) - 0.5)"),
    node("clamp", "in=0 low=0 high=1", "min(max($in, $low), $high)"),
    node("min", TWO, "min($in1, $in2)"),
    node("max", TWO, "max($in1, $in2)"),
    node("normalize", ONE, "quotient($in, vec4f(length($#in)))"),
    node("magnitude", ONE, "vec4f(length($#in))").sized(1),
    node("distance", TWO, "vec4f(distance($#in1, $#in2))").sized(1),
    node("dotproduct", TWO, "vec4f(dot($#in1, $#in2))").sized(1),
    node("crossproduct", TWO, "vector(cross($in1.xyz, $in2.xyz))"),
    node("reflect", "in=1,0,0 normal=@N", "vector(reflect($in.xyz, $normal.xyz))"),
    node("refract", "in=1,0,0 normal=@N ior=1", "vector(refract($in.xyz, $normal.xyz, $ior.x))"),
    node("rotate2d", "in=0 amount=0", "pair(rotated_2d($in.xy, -$amount.x))"),
    node("rotate3d", "in=0 amount=0 axis=0,1,0", "vector(rotated_3d($in.xyz, $amount.x, $axis.xyz))"),
    node("place2d", "texcoord=0,0 pivot=0,0 scale=1,1 rotate=0 offset=0,0 operationorder=0",
        "placed_2d($texcoord, $pivot, $scale, $rotate.x, $offset, $operationorder.x)"),
    node("transformmatrix", "in=0 mat=@I", "$mat * homogeneous($in, $SIZE)"),
    node("transformpoint", SPACES, "vector(transformed_point($in.xyz, is_world($fromspace), is_world($tospace)))"),
    node("transformvector", SPACES, "vector(transformed_vector($in.xyz, is_world($fromspace), is_world($tospace)))"),
    node("transformnormal", SPACES, "vector(transformed_normal($in.xyz, is_world($fromspace), is_world($tospace)))"),

    // Adjustments
    node("remap", "in=0 inlow=0 inhigh=1 outlow=0 outhigh=1",
        "mix($outlow, $outhigh, quotient($in - $inlow, $inhigh - $inlow))"),
    node("range", "in=0 inlow=0 inhigh=1 gamma=1 outlow=0 outhigh=1 doclamp=0",
        "clamped_if($doclamp, remapped($in, $inlow, $inhigh, $gamma, $outlow, $outhigh), $outlow, $outhigh)"),
    node("smoothstep", "in=0 low=0 high=1", "smooth_step($in, $low, $high)"),
    node("contrast", "in=0 amount=1 pivot=0.5", "($in - $pivot) * $amount + $pivot"),
    node("luminance", "in=0 lumacoeffs=0.2722287,0.6740818,0.0536895", "saturated($in, 0.0, $lumacoeffs.rgb)"),
    node("saturate", "in=0 amount=1 lumacoeffs=0.2722287,0.6740818,0.0536895", "saturated($in, $amount.x, $lumacoeffs.rgb)"),
    node("rgbtohsv", ONE, "rgb_to_hsv($in)"),
    node("hsvtorgb", ONE, "hsv_to_rgb($in)"),
    node("hsvadjust", "in=0 amount=0,1,1", "hsv_adjusted($in, $amount.xyz)"),
    node("colorcorrect", "in=1 hue=0 saturation=1 gamma=1 lift=0 gain=1 contrast=1 contrastpivot=0.5 exposure=0",
        "corrected($in, $hue.x, $saturation.x, vec4f($gamma.x, $lift.x, $gain.x, $exposure.x), \
            vec2f($contrast.x, $contrastpivot.x))"),
    node("blackbody", "temperature=5000", "vector(blackbody($temperature.x))").sized(3),

    // Compositing
    node("mix", "fg=0 bg=0 mix=0", "mix($bg, $fg, $mix)"),
    node("premult", "in=0,0,0,1", "vec4f($in.rgb * $in.a, $in.a)"),
    node("unpremult", "in=0,0,0,1", "vec4f(quotient($in, $in.aaaa).rgb, $in.a)"),
    node("plus", LAYERS, "$bg + $fg * $mix"),
    node("minus", LAYERS, "$bg - $fg * $mix"),
    node("difference", LAYERS, "mix($bg, abs($bg - $fg), $mix)"),
    node("burn", LAYERS, "mix($bg, 1.0 - quotient(1.0 - $bg, $fg), $mix)"),
    node("dodge", LAYERS, "mix($bg, quotient($bg, 1.0 - $fg), $mix)"),
    node("screen", LAYERS, "mix($bg, 1.0 - (1.0 - $fg) * (1.0 - $bg), $mix)"),
    node("overlay", LAYERS, "mix($bg, overlaid($fg, $bg), $mix)"),
    node("in", LAYERS, "mix($bg, $fg * $bg.a, $mix)"),
    node("out", LAYERS, "mix($bg, $fg * (1.0 - $bg.a), $mix)"),
    node("mask", LAYERS, "mix($bg, $bg * $fg.a, $mix)"),
    node("over", LAYERS, "mix($bg, $fg + $bg * (1.0 - $fg.a), $mix)"),
    node("disjointover", LAYERS, "mix($bg, disjoint_over($fg, $bg), $mix)"),
    node("matte", LAYERS, "mix($bg, mix($bg, vector($fg.rgb), $fg.a), $mix)"),
    node("inside", "in=0 mask=1", "$in * $mask"),
    node("outside", "in=0 mask=0", "$in * (1.0 - $mask)"),

    // Conditions
    node("ifgreater", COMPARISON, "select($in2, $in1, $value1.x > $value2.x)"),
    node("ifgreatereq", COMPARISON, "select($in2, $in1, $value1.x >= $value2.x)"),
    node("ifequal", "value1=0 value2=0 in1=0 in2=0", "select($in2, $in1, $value1.x == $value2.x)"),
    node("switch", "in1=0 in2=0 in3=0 in4=0 in5=0 in6=0 in7=0 in8=0 in9=0 in10=0 which=0",
        "array($in1, $in2, $in3, $in4, $in5, $in6, $in7, $in8, $in9, $in10)[u32(clamp($which.x, 0.0, 9.0))]"),
    node("and", TWO, "number(is_set($in1) && is_set($in2))").sized(1),
    node("or", TWO, "number(is_set($in1) || is_set($in2))").sized(1),
    node("xor", TWO, "number(is_set($in1) != is_set($in2))").sized(1),
    node("not", ONE, "number(!is_set($in))").sized(1),

    // Channels. The translator writes those that depend on the sizes of their inputs.
    node("convert", ONE, ""),
    node("swizzle", ONE, ""),
    node("combine2", TWO, ""),
    node("combine3", "in1=0 in2=0 in3=0", "vec4f($in1.x, $in2.x, $in3.x, 1.0)"),
    node("combine4", "in1=0 in2=0 in3=0 in4=0", "vec4f($in1.x, $in2.x, $in3.x, $in4.x)"),
    node("extract", "in=0 index=0", "vec4f(component($in, $index.x))").sized(1),
    node("separate2", ONE, "$in"),
    node("separate3", ONE, "$in"),
    node("separate4", ONE, "$in"),

    // Those that Maya puts round each image
    node("MayaND_fileTexture", "inColor=0 invert=0 colorGain=1 colorOffset=0 exposure=0",
        "select($inColor, 1.0 - $inColor, is_set($invert)) * vector(exp2($exposure.xxx)) * $colorGain + $colorOffset"),
    node("MayaND_place2dTexture",
        "uvCoord=0,0 coverage=1,1 translateFrame=0,0 rotateFrame=0 repeatUV=1,1 offset=0,0 rotateUV=0",
        "about_middle(quotient(about_middle($uvCoord, $rotateFrame.x) - $translateFrame, $coverage) * $repeatUV \
            + $offset, $rotateUV.x)"),

    // What BSDFs take
    node("roughness_anisotropy", "roughness=0 anisotropy=0",
        "pair(stretched_alpha($roughness.x, $anisotropy.x))").sized(2),
    node("glossiness_anisotropy", "glossiness=1 anisotropy=0",
        "pair(stretched_alpha(1.0 - $glossiness.x, $anisotropy.x))").sized(2),
    node("open_pbr_anisotropy", "roughness=0 anisotropy=0", "pair(open_pbr_alpha($roughness.x, $anisotropy.x))").sized(2),
    node("roughness_dual", "roughness=0", "$roughness * $roughness").sized(2),
    node("artistic_ior", "reflectivity=0.944,0.776,0.373", "vector(ior_reflecting($reflectivity.rgb))").sized(3),
    node("artistic_ior.extinction", "", "vec4f()").sized(3),
    node("deon_hair_absorption_from_melanin",
        "melanin_concentration=0.25 melanin_redness=0.5 eumelanin_color=0.657704,0.498077,0.254107 \
            pheomelanin_color=0.829444,0.67032,0.349938",
        "vector(melanin_absorption($melanin_concentration.x, $melanin_redness.x, $eumelanin_color.rgb, \
            $pheomelanin_color.rgb))").sized(3),
    node("chiang_hair_absorption_from_color", "color=1 azimuthal_roughness=0.2",
        "vector(hair_absorption($color.rgb, $azimuthal_roughness.x))").sized(3),
    node("chiang_hair_roughness", HAIR_ROUGHNESS, "pair(hair_roughness($longitudinal.x, $azimuthal.x))").sized(2),
    node("chiang_hair_roughness.roughness_TT", HAIR_ROUGHNESS,
        "pair(hair_roughness($longitudinal.x, $azimuthal.x) * vec2f($scale_TT.x * $scale_TT.x, 1.0))").sized(2),
    node("chiang_hair_roughness.roughness_TRT", HAIR_ROUGHNESS,
        "pair(hair_roughness($longitudinal.x, $azimuthal.x) * vec2f($scale_TRT.x * $scale_TRT.x, 1.0))").sized(2),
];
