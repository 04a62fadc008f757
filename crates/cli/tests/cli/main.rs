//! The program, run as a user runs it.

mod bake;
mod deformers;
mod demo;
mod frame;
mod groom;
mod limits;
#[cfg(target_os = "linux")]
mod lost_device;
mod opening;
#[cfg(unix)]
mod outputs;
mod release;
mod render;
mod review;
mod rigged;
mod upload;
mod usage;
#[cfg(all(feature = "viewer", target_os = "linux"))]
mod view;

use std::path::Path;
use std::process::Command;

/// What a run of the program came to.
struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code().expect("the program was killed"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    fn json(&self) -> serde_json::Value {
        assert_eq!(self.status, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Asserts exit status 1, and one line that has all of `words`.
    #[track_caller]
    fn assert_fails_with(&self, words: &[&str]) {
        assert_eq!((self.status, self.stderr.lines().count()), (1, 1), "{}", self.stderr);
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{}", self.stderr);
    }
}

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_primrow"));
    command.current_dir(folder).args(arguments);
    command
}

/// The program with the words of `line`, started by a shell that first runs `prelude`.
#[cfg(unix)]
fn command_after(prelude: &str, folder: &Path, line: &str) -> Command {
    let mut command = Command::new("sh");
    let script = format!("{prelude} && exec \"$0\" {line}");
    command.current_dir(folder).args(["-c", &script, env!("CARGO_BIN_EXE_primrow")]);
    command
}

/// Runs the program in `folder`.
fn primrow(folder: impl AsRef<Path>, arguments: &[&str]) -> Outcome {
    Outcome::of(&mut command(folder.as_ref(), arguments))
}
