//! Lines for people. A scene's own text can't break a line, or send the terminal commands.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use primrow::Runtime;
use primrow::bridge::Warning;

/// More warnings than this would bury the rest of the output.
const MAX_WARNINGS: usize = 40;

/// `text` with its control characters, and those that reorder a line, written as escapes.
pub fn plain(text: impl Display) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown = |c: char| if is_unsafe(c) { c.escape_default().collect() } else { c.to_string() };
    text.to_string().chars().map(shown).collect()
}

/// A message of `primrow::author`, which may end with the name of a setting, with its flag instead.
pub fn with_flag(message: &str) -> String {
    const FLAGS: [(&str, &str); 7] = [
        ("`clip`", "--clip"),
        ("`colliders`", "--collider"),
        ("`curves`", "--curves"),
        ("`density`", "--density"),
        ("`frames`", "--frames"),
        ("`replace`", "--replace"),
        ("`strands`", "--strands"),
    ];
    let reworded = |(setting, flag)| Some([message.strip_suffix(setting)?, flag].concat());
    FLAGS.into_iter().find_map(reworded).unwrap_or_else(|| message.into())
}

/// Writes one line of progress or advice to standard error, if anyone still reads that.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "{}", plain(text));
}

/// Writes the one line that says why the program failed.
pub fn error(error: &anyhow::Error) {
    let mut line = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !line.contains(&cause) {
            line = format!("{line}: {cause}");
        }
    }
    if error.is::<primrow::author::Error>() {
        line = with_flag(&line);
    }
    note(format_args!("error: {line}"));
}

/// A bar on standard error, if that is a terminal and there are several frames.
pub fn progress_bar(frames: u32) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left");
    let bar = if frames > 1 { ProgressBar::new(frames.into()) } else { ProgressBar::hidden() };
    bar.with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}

/// Takes the frames that simulations have left, and shows them as a bar from the first call on.
pub fn simulation_progress() -> impl FnMut(u64) {
    let mut bar = None;
    move |frames_left| {
        let bar = bar.get_or_insert_with(|| progress_bar(frames_left as u32));
        bar.set_position(bar.length().unwrap_or(0).saturating_sub(frames_left));
    }
}

/// Prints each of a runtime's warnings once, however many frames it lasts.
#[derive(Default)]
pub struct WarningLog {
    version: u64,
    seen: HashSet<Warning>,
    count: usize,
}

impl WarningLog {
    pub fn print_new(&mut self, runtime: &Runtime) {
        let warnings = runtime.bridge().warnings();
        if std::mem::replace(&mut self.version, warnings.version()) == warnings.version() {
            return;
        }
        for warning in warnings.list() {
            if self.seen.insert(warning.clone()) {
                self.print(warning);
            }
        }
    }

    /// Prints a warning, unless there have been too many.
    pub fn print(&mut self, warning: impl Display) {
        match self.count {
            ..MAX_WARNINGS => note(format_args!("warning: {warning}")),
            MAX_WARNINGS => {
                note("warning: there are more; `primrow inspect --json` lists them all")
            }
            _ => {}
        }
        self.count += 1;
    }
}
