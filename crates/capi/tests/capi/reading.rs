//! What C can learn of a file's scene, and pictures of it.

use std::ffi::CString;

use super::*;

const SCENE: &str = r#"#usda 1.0
def Xform "Set" (variantSets = "paint"; variants = { string paint = "red" }) {
    variantSet "paint" = {
        "red" { over "Paint" { over "Surface" { color3f inputs:diffuseColor = (1, 0, 0) } } }
        "blue" { over "Paint" { over "Surface" { color3f inputs:diffuseColor = (0, 0, 1) } } }
    }
    def Mesh "Wall" (apiSchemas = ["MaterialBindingAPI"]) {
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [0, 1, 2, 3]
        point3f[] points = [(-9, -9, 0), (0, -9, 0), (0, 9, 0), (-9, 9, 0)]
        texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1), (0, 1)] (interpolation = "vertex")
        float[] primvars:age = [7] (interpolation = "constant")
        rel material:binding = </Set/Paint>
    }
    def Material "Paint" {
        token outputs:surface.connect = </Set/Paint/Surface.outputs:surface>
        def Shader "Surface" {
            uniform token info:id = "UsdPreviewSurface"
            token outputs:surface
        }
    }
}
def DistantLight "Sun" {
    float inputs:intensity = 2
    float inputs:angle = 0
}
def DomeLight "Sky" {
    token visibility = "invisible"
    asset inputs:texture:file = @./sky.png@
}
def Camera "Eye" {
    double3 xformOp:translate = (0, 0, 5)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
"#;

fn open(folder: &tempfile::TempDir) -> Box<PrimrowScene> {
    let name = folder.path().join("set.usda");
    fs::write(&name, SCENE).unwrap();
    fs::write(folder.path().join("sky.png"), b"bytes").unwrap();
    let name = CString::new(name.to_str().unwrap()).unwrap();
    make(|out| unsafe { primrow_scene_open(name.as_ptr(), out) })
}

fn select(scene: &PrimrowScene, choice: &CStr) -> PrimrowStatus {
    unsafe {
        primrow_scene_select_variant(
            Some(scene),
            c"/Set".as_ptr(),
            c"paint".as_ptr(),
            choice.as_ptr(),
        )
    }
}

#[test]
fn prims_variants_materials_and_files_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let scene = open(&folder);
    let mut reader = make(|out| primrow_reader_new(Some(&scene), out));
    let prims = listed(|out, count| unsafe {
        primrow_reader_prims(Some(&mut reader), c"/Set".as_ptr(), out, count)
    });
    let prims: Vec<_> =
        prims.iter().map(|it| format!("{} {}", text(it.kind), text(it.path))).collect();
    assert_eq!(
        prims,
        ["Xform /Set", "Material /Set/Paint", " /Set/Paint/Surface", "Mesh /Set/Wall"]
    );

    ok(select(&scene, c"blue"));
    refused(select(&scene, c"green"), "green");
    refused(select(&Pushed::new().scene, c"blue"), "only USD files");
    let [set] = listed(|out, count| primrow_reader_variant_sets(Some(&mut reader), out, count))[..]
    else {
        panic!("there is one set")
    };
    let choices = unsafe { std::slice::from_raw_parts(set.choices, set.choice_count) };
    assert_eq!(Vec::from_iter(choices.iter().copied().map(text)), ["blue", "red"]);
    assert_eq!([set.path, set.name, set.selection].map(text), ["/Set", "paint", "blue"]);

    let fields = listed(|out, count| unsafe {
        primrow_reader_fields(
            Some(&mut reader),
            c"/Set/Paint".as_ptr(),
            c"material".as_ptr(),
            out,
            count,
        )
    });
    assert!(fields.iter().all(|it| text(it.locator).starts_with("material/")));
    let color = fields.iter().find(|it| text(it.locator) == "material/diffuseColor").unwrap().value;
    assert_eq!((color.element, color.is_array), (PRIMROW_TYPE_VEC3, false));
    assert_eq!(unsafe { *color.data.cast::<[f32; 3]>() }, [0.0, 0.0, 1.0]);

    let mut file = |at: &CStr, out: Out<'_, _>, count: Out<'_, _>| unsafe {
        primrow_reader_file(Some(&mut reader), c"/Sky".as_ptr(), at.as_ptr(), out, count)
    };
    assert_eq!(list(|out, count| file(c"light/texture/file", out, count)), b"bytes");
    refused(
        file(c"light/tex", Some(&mut MaybeUninit::uninit()), Some(&mut MaybeUninit::uninit())),
        "names no file",
    );
}

#[test]
fn a_runtime_gives_lights_cameras_arrays_and_changes() {
    let folder = tempfile::tempdir().unwrap();
    let scene = open(&folder);
    let device = make(|out| unsafe { primrow_device_open(ptr::null(), out) });
    let names = [c"age".as_ptr()];
    let setup = PrimrowSetup {
        primvars: names.as_ptr(),
        primvar_count: 1,
        tangents: true,
        changes: true,
        inventory: true,
        ..blank()
    };
    let short = PrimrowSetup { size: 8, ..setup };
    let out = &mut MaybeUninit::uninit();
    refused(
        unsafe { primrow_runtime_new_with(Some(&scene), Some(&device), &short, Some(out)) },
        "size of 8",
    );
    let mut runtime =
        make(|out| unsafe { primrow_runtime_new_with(Some(&scene), Some(&device), &setup, out) });
    ok(primrow_runtime_step(Some(&mut runtime)));

    let [sun] = listed(|out, count| primrow_runtime_lights(Some(&mut runtime), out, count))[..]
    else {
        panic!("one light is visible")
    };
    assert_eq!((text(sun.kind), sun.color), ("DistantLight".to_owned(), [2.0; 3]));
    let eye = listed(|out, count| primrow_runtime_cameras(Some(&mut runtime), out, count))[0];
    assert_eq!((text(eye.path), eye.matrix[14]), ("/Eye".to_owned(), 5.0));

    let changes = unsafe { &*get(|out| primrow_runtime_changes(Some(&mut runtime), out)) };
    assert_eq!((changes.shape_count, changes.instance_run_count, changes.path_count), (1, 1, 3));
    let row = unsafe { *changes.shapes };
    let arrays = listed(|out, count| unsafe {
        primrow_runtime_shape(Some(&mut runtime), ptr::null(), row, out, count)
    });
    let bytes = |name: &str| {
        let array = arrays.iter().find(|it| text(it.name) == name).unwrap();
        assert_eq!((array.part_count, text(array.material)), (1, "/Set/Paint".to_owned()));
        (unsafe { *array.parts }.size, array.interpolation)
    };
    let found = ["indices", "normals", "tangents", "uvs", "primvars/age"].map(bytes);
    assert_eq!(found, [(24, -1), (48, 3), (64, 3), (32, 3), (4, 0)]);

    ok(select(&scene, c"blue"));
    ok(primrow_runtime_step(Some(&mut runtime)));
    let changes = unsafe { &*get(|out| primrow_runtime_changes(Some(&mut runtime), out)) };
    assert_eq!((changes.shape_count, changes.path_count), (0, 1));
    assert_eq!(text(unsafe { *changes.paths }), "/Set/Paint");
}

#[test]
fn a_picture_shows_the_variant_that_is_selected() {
    let folder = tempfile::tempdir().unwrap();
    let scene = open(&folder);
    let device = make(|out| unsafe { primrow_device_open(ptr::null(), out) });
    let mut runtime = make(|out| primrow_runtime_new(Some(&scene), Some(&device), None, out));
    let settings = PrimrowRenderSettings {
        width: 8,
        height: 4,
        transparent: true,
        no_shadows: true,
        ..blank()
    };
    for (choice, channel) in [(c"red", 0), (c"blue", 2)] {
        ok(select(&scene, choice));
        let pixels = list(|out, count| unsafe {
            primrow_runtime_render(Some(&mut runtime), &settings, out, count)
        });
        let pixels = pixels.as_chunks::<4>().0;
        assert_eq!((pixels.len(), pixels[0][3], pixels[7][3]), (32, 255, 0));
        assert!(pixels[0][channel] > 200 && pixels[0][2 - channel] < 100, "{:?}", pixels[0]);
    }

    let lost = PrimrowRenderSettings { camera: c"/Sun".as_ptr(), ..settings };
    let out = &mut MaybeUninit::uninit();
    let count = &mut MaybeUninit::uninit();
    refused(
        unsafe { primrow_runtime_render(Some(&mut runtime), &lost, Some(out), Some(count)) },
        "no usable camera",
    );
}
