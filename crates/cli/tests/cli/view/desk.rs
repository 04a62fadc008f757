//! A private X server with the viewer on it, a hand to drive it, and its screen to look at.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use tempfile::TempDir;

/// Long enough for a busy machine to compile shaders in software.
const PATIENCE: Duration = Duration::from_secs(180);

/// A process that ends with the test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Desk {
    viewer: Process,
    _server: Process,
    display: String,
    folder: TempDir,
}

impl Desk {
    /// Shows `scene` as `scene.usda`, under validation, with `scale` pixels to a point.
    pub fn open(scene: &str, scale: u32) -> Self {
        Self::open_with(scene, scale, |viewer| _ = viewer.arg("--validate"))
    }

    /// The same, with whatever `prepare` adds to the command in place of validation.
    pub fn open_with(scene: &str, scale: u32, prepare: impl FnOnce(&mut Command)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("scene.usda"), scene).unwrap();

        let screen = format!("{}x{}x24", 1280 * scale, 760 * scale);
        let server = Command::new("Xvfb")
            .args([
                "-displayfd",
                "1",
                "-nolisten",
                "tcp",
                "-noreset",
                "-screen",
                "0",
                &screen,
                "-fbdir",
            ])
            .arg(folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut server = Process(server.expect("this test needs Xvfb: run `cargo xtask test`"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next();
        let display = format!(":{}", number.expect("Xvfb did not start").unwrap());

        let mut viewer = crate::command(folder.path(), &["view", "scene.usda"]);
        prepare(&mut viewer);
        let viewer = viewer
            .env("DISPLAY", &display)
            .env("WINIT_X11_SCALE_FACTOR", scale.to_string())
            .env("XDG_STATE_HOME", folder.path())
            .env_remove("WAYLAND_DISPLAY")
            .stderr(fs::File::create(folder.path().join("stderr")).unwrap())
            .spawn();
        Self { viewer: Process(viewer.unwrap()), _server: server, display, folder }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Runs `xdotool` with these words.
    #[track_caller]
    pub fn act(&self, words: &str) {
        let status =
            Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &self.display).status();
        assert!(
            status.expect("this test needs xdotool: run `cargo xtask test`").success(),
            "{words}"
        );
    }

    /// The same for a command that takes the viewer's window.
    #[track_caller]
    pub fn act_on_window(&self, words: &str) {
        self.act(&format!("search --name primrow {words}"));
    }

    /// Waits for a screen that `accept` takes, and keeps it as `out/viewer/NAME.png`.
    #[track_caller]
    pub fn wait_for(&mut self, name: &str, accept: impl Fn(&RgbImage) -> bool) -> RgbImage {
        let start = Instant::now();
        let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../out/viewer");
        loop {
            // Two equal looks are not of a picture that is half copied.
            let screen = self.screen();
            let is_accepted = accept(&screen) && accept(&self.screen());
            if is_accepted
                || start.elapsed() > PATIENCE
                || self.viewer.0.try_wait().unwrap().is_some()
            {
                fs::create_dir_all(&kept).unwrap();
                screen.save(kept.join(format!("{name}.png"))).unwrap();
                assert!(is_accepted, "see out/viewer/{name}.png. {}", self.stderr());
                return screen;
            }
            sleep(Duration::from_millis(100));
        }
    }

    /// Waits until the viewer's main thread has not woken for a second.
    #[track_caller]
    pub fn wait_until_asleep(&self) {
        let wakings = || {
            let status =
                fs::read_to_string(format!("/proc/{}/status", self.viewer.0.id())).unwrap();
            let facts = status.lines().filter(|line| line.contains("ctxt_switches"));
            let stat = fs::read_to_string(format!("/proc/{}/stat", self.viewer.0.id())).unwrap();
            // The times of all its threads, in user and in kernel mode.
            facts.chain(stat.split(' ').skip(13).take(2)).collect::<Vec<_>>().join(" ")
        };
        let start = Instant::now();
        while (wakings(), sleep(Duration::from_secs(1))).0 != wakings() {
            assert!(start.elapsed() < PATIENCE, "a still scene keeps the viewer busy");
        }
    }

    /// Quits, and asserts that nothing was amiss, in the validation layers' eyes too.
    #[track_caller]
    pub fn quit_by(&mut self, words: &str) {
        self.act(words);
        let (status, stderr) = self.wait_for_end();
        assert_eq!(status, Some(0), "{stderr}");
    }

    /// The viewer's exit status, and what it has said.
    #[track_caller]
    pub fn wait_for_end(&mut self) -> (Option<i32>, String) {
        let start = Instant::now();
        while self.viewer.0.try_wait().unwrap().is_none() {
            assert!(start.elapsed() < PATIENCE, "the viewer does not quit");
            sleep(Duration::from_millis(50));
        }
        (self.viewer.0.wait().unwrap().code(), self.stderr())
    }

    fn stderr(&self) -> String {
        fs::read_to_string(self.folder().join("stderr")).unwrap()
    }

    /// Reads the server's frame buffer, which is a file in the format of `xwd`.
    fn screen(&self) -> RgbImage {
        let dump = fs::read(self.folder().join("Xvfb_screen0")).unwrap();
        let word = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]);
        let header = word(0);
        let width = word(4);
        let height = word(5);
        let colors = word(19);
        let mut pixels = dump[(header + 12 * colors) as usize..].to_vec();
        for index in 0..(width * height) as usize {
            let blue = pixels[4 * index];
            let green = pixels[4 * index + 1];
            let red = pixels[4 * index + 2];
            pixels[3 * index..][..3].copy_from_slice(&[red, green, blue]);
        }
        RgbImage::from_raw(width, height, pixels).unwrap()
    }
}

/// The pixels of about one colour: how many there are, and their middle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Patch {
    pub area: u64,
    pub x: u64,
    pub y: u64,
}

impl Patch {
    pub fn of(screen: &RgbImage, Rgb([red, green, blue]): Rgb<u8>) -> Self {
        let mut sum = Self::default();
        let bytes = screen.as_raw();
        let width = u64::from(screen.width());
        for index in 0..width * u64::from(screen.height()) {
            let at = 3 * index as usize;
            if bytes[at].abs_diff(red) < 6
                && bytes[at + 1].abs_diff(green) < 6
                && bytes[at + 2].abs_diff(blue) < 6
            {
                sum =
                    Self { area: sum.area + 1, x: sum.x + index % width, y: sum.y + index / width };
            }
        }
        Self { x: sum.x / sum.area.max(1), y: sum.y / sum.area.max(1), ..sum }
    }
}
