//! Changes of time, reloads, variants, payloads and overrides.

use primrow_scene::schema::{globals, prim, shape};
use primrow_scene::{Locator, Notice, Path, RecordingObserver};
use primrow_usd::{Options, UsdScene};

use crate::{Folder, assert_says, cases, data, prims, warnings};

fn dirtied(path: &str, locator: impl Into<Locator>) -> Notice {
    Notice::Dirtied { paths: [path.into()].into(), locators: [locator.into()].into() }
}

const PAIR: &str = "
def Sphere \"Still\" {
    double radius = 1
}
def Sphere \"Growing\" {
    double radius.timeSamples = {0: 1, 10: 2, 20: 2}
    token visibility = \"inherited\"
}";

#[test]
fn time_dirties_only_what_varies_between_the_two_times() {
    let scene = Folder::new().open(PAIR).unwrap();
    let observer = RecordingObserver::new(&*scene);
    let clock = dirtied("/", globals::TIME);
    scene.set_time(12.0);
    assert_eq!(observer.take(), [dirtied("/Growing", shape::RADIUS), clock.clone()]);
    scene.set_time(30.0);
    assert_eq!(observer.take(), [clock]);
    scene.set_time(30.0);
    scene.set_time(f64::NAN);
    assert_eq!(observer.take(), []);
}

#[test]
fn a_reload_tells_of_just_what_differs_and_a_failed_one_changes_nothing() {
    let folder = Folder::new();
    folder.layer("pair.usda", PAIR);
    let scene = folder.open("(subLayers = [@pair.usda@])").unwrap();
    let observer = RecordingObserver::new(&*scene);
    assert!(!scene.reload().unwrap());

    let changed = PAIR.replace("radius = 1", "radius = 4");
    folder.layer("pair.usda", &changed);
    assert!(scene.reload().unwrap());
    assert_eq!(observer.take(), [dirtied("/Still", shape::RADIUS)]);

    let good = prims(&scene);
    folder.layer("pair.usda", &changed[..40]);
    assert_says(scene.reload().unwrap_err(), &["pair.usda:5:"]);
    assert_eq!((prims(&scene), observer.take()), (good, vec![]));

    folder.layer("pair.usda", PAIR);
    assert!(scene.reload().unwrap());
    assert_eq!(data(&scene, "/Still").get(shape::RADIUS), Some(1.0));
}

#[test]
fn a_reload_of_some_files_looks_at_no_other() {
    let folder = Folder::new();
    let save = |name: &str, radius| {
        let body = format!("def Sphere \"{name}\" {{ double radius = {radius}; }}");
        folder.layer(&format!("{name}.usda"), &body)
    };
    let [first, second] = ["First", "Second"].map(|name| save(name, 1));
    let scene = folder.open("(subLayers = [@First.usda@, @Second.usda@])").unwrap();
    let radii = || ["/First", "/Second"].map(|path| data(&scene, path).get(shape::RADIUS).unwrap());

    save("First", 2);
    save("Second", 3);
    assert!(!scene.reload_files(&[first.with_file_name("Unrelated.usda")]).unwrap());
    assert!(scene.reload_files(&[first.with_file_name("./First.usda")]).unwrap());
    assert_eq!(radii(), [2.0, 1.0]);

    folder.layer("First.usda", "def {");
    let both = [first, second];
    assert_says(scene.reload_files(&both).unwrap_err(), &["First.usda"]);
    save("First", 4);
    assert!(scene.reload_files(&both).unwrap());
    assert_eq!(radii(), [4.0, 3.0]);
}

#[test]
fn a_layer_that_is_deleted_stays_in_the_scene_until_nothing_uses_it() {
    let folder = Folder::new();
    let pair = folder.layer("pair.usda", PAIR);
    let scene = folder.open("def \"A\" (references = @pair.usda@</Still>) {}").unwrap();
    let good = prims(&scene);
    std::fs::remove_file(&pair).unwrap();
    assert_says(scene.reload().unwrap_err(), &["pair.usda"]);
    assert_eq!(prims(&scene), good);

    folder.layer("scene.usda", "def \"A\" {}");
    assert!(scene.reload().unwrap());
    assert!(!scene.files().contains(&pair));
}

#[test]
fn a_mask_opens_only_the_files_that_it_needs() {
    let folder = Folder::new();
    let [used, unused] = ["used.usda", "unused.usda"].map(|name| folder.layer(name, PAIR));
    let body = "def \"Set\" {
        def \"A\" (references = @used.usda@</Still>) { def \"Inner\" {} }
        def \"B\" (references = @unused.usda@</Still>) {}
    }";
    let open =
        |prim| UsdScene::open_with(folder.layer("set.usda", body), Options::default().mask(prim));
    let scene = open("/Set/A").unwrap();
    assert_eq!(Vec::from_iter(prims(&scene).into_keys()), ["/", "/Set", "/Set/A", "/Set/A/Inner"]);
    assert!(scene.files().contains(&used) && !scene.files().contains(&unused));
    assert_says(open("/Set/C").unwrap_err(), &["no prim at /Set/C"]);
}

#[test]
fn a_fallback_selects_a_variant_only_where_nothing_else_does() {
    let set = "variantSet \"lod\" = { \"low\" { double size = 1 } \"high\" { double size = 2 } }";
    let file = Folder::new();
    let body = format!(
        "def Cube \"Open\" (variantSets = \"lod\") {{ {set} }}
         def Cube \"Fixed\" (variantSets = \"lod\"; variants = {{ string lod = \"high\" }}) {{ {set} }}"
    );
    let options = Options::default().variant_fallback("lod", "none").variant_fallback("lod", "low");
    let scene = UsdScene::open_with(file.layer("scene.usda", &body), options).unwrap();
    assert_eq!(
        ["/Open", "/Fixed"].map(|it| data(&scene, it).get(shape::SIZE)),
        [Some(1.0), Some(2.0)]
    );
}

#[test]
fn a_missing_file_is_watched_and_read_once_it_is_there() {
    let folder = Folder::new();
    let scene = folder.open("def \"A\" (references = @./late.usda@</Still>) {}").unwrap();
    assert_eq!(warnings(&scene).len(), 1);
    assert!(scene.files().contains(&folder.layer("late.usda", PAIR)));
    assert!(scene.reload().unwrap());
    assert_eq!((data(&scene, "/A").get(shape::RADIUS), warnings(&scene)), (Some(1.0), vec![]));
}

#[test]
fn variants_and_payloads_switch_with_few_notices() {
    let scene = UsdScene::open(cases().join("composition.usda")).unwrap();
    let observer = RecordingObserver::new(&*scene);
    let before = prims(&scene);

    scene.select_variant("/Large", "trim", "plain").unwrap();
    assert_eq!(observer.take(), [Notice::Removed([Path::new("/Large/Flag")].into())]);
    assert!(scene.select_variant("/Large", "trim", "gold").is_err());
    scene.select_variant("/Large", "trim", "flag").unwrap();
    assert_eq!(prims(&scene), before);

    assert!(scene.payloads().contains(&("/Large".into(), true)));
    scene.set_loaded("/Large", false).unwrap();
    assert!(scene.payloads().contains(&("/Large".into(), false)));
    assert!(!prims(&scene).contains_key("/Large/Body") && prims(&scene).contains_key("/Late/Body"));
    let bare = UsdScene::open_with(
        cases().join("composition.usda"),
        Options::default().without_payloads(),
    );
    assert!(!prims(&bare.unwrap()).contains_key("/Large/Body"));
    scene.set_loaded("/Large", true).unwrap();
    assert_eq!(prims(&scene), before);
}

#[test]
fn an_override_outlasts_reloads_and_reaches_into_an_instance() {
    let folder = Folder::new();
    let body = "
        class \"Asset\" {
            def Sphere \"Ball\" {}
        }
        def \"A\" (instanceable = true\nreferences = </Asset>) {}
        def \"B\" (instanceable = true\nreferences = </Asset>) {}";
    let scene = folder.open(body).unwrap();
    scene.set_override("/A/Ball", prim::VISIBILITY, false).unwrap();
    folder.layer("scene.usda", &body.replace("Sphere", "Cube"));
    assert!(scene.reload().unwrap());

    assert_eq!(data(&scene, "/A/Ball").get(prim::VISIBILITY), Some(false));
    assert!(!prims(&scene).contains_key("/B/Ball"), "the other is an instance still");
    scene.clear_override("/A/Ball", Locator::ALL);
    assert_eq!(data(&scene, "/A/Ball").get(prim::VISIBILITY), None);
    assert!(scene.set_override("/A/Nothing", prim::VISIBILITY, false).is_err());
}

#[test]
fn an_override_that_fails_keeps_the_one_before_it() {
    let folder = Folder::new();
    let ball = "def Sphere \"Ball\" {}";
    let scene = folder.open(ball).unwrap();
    scene.set_override("/Ball", shape::RADIUS, 2.0).unwrap();

    folder.layer("scene.usda", "");
    scene.reload().unwrap();
    assert!(scene.set_override("/Ball", shape::RADIUS, 3.0).is_err());
    folder.layer("scene.usda", ball);
    scene.reload().unwrap();
    assert_eq!(data(&scene, "/Ball").get(shape::RADIUS), Some(2.0));
}
