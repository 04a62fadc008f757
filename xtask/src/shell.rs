//! Runs other programs.

use std::ffi::OsStr;
use std::io;
use std::process::Command;

/// Shows a command and runs it. Any exit status but 0 is an error.
pub fn run<'a>(program: &str, arguments: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
    run_with(&[], program, arguments)
}

/// As [`run`], with more variables in the environment.
pub fn run_with<'a>(
    variables: &[(&str, &OsStr)],
    program: &str,
    arguments: impl IntoIterator<Item = &'a str>,
) -> io::Result<()> {
    let arguments: Vec<_> = arguments.into_iter().collect();
    let line = format!("{program} {}", arguments.join(" "));
    eprintln!("$ {line}");

    let status = Command::new(program).args(arguments).envs(variables.iter().copied()).status();
    match status.map_err(|error| io::Error::other(format!("can't run {program}: {error}")))? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("`{line}` failed with {status}"))),
    }
}

/// What a command prints, if it succeeds.
pub fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
