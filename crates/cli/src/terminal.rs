//! Lines for people. A scene's own text can't break a line, or send the terminal commands.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Write};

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
    note(format_args!("error: {line}"));
}

/// Prints each of a runtime's warnings once, however many frames it lasts.
#[derive(Default)]
pub struct WarningLog {
    version: u64,
    seen: HashSet<Warning>,
}

impl WarningLog {
    pub fn print_new(&mut self, runtime: &Runtime) {
        let warnings = runtime.bridge().warnings();
        if std::mem::replace(&mut self.version, warnings.version()) == warnings.version() {
            return;
        }
        for warning in warnings.list() {
            let line = format!("warning: {warning}");
            match (self.seen.insert(warning), self.seen.len()) {
                (true, ..=MAX_WARNINGS) => note(line),
                (true, count) if count == MAX_WARNINGS + 1 => {
                    note("warning: there are more; `primrow inspect --json` lists them all");
                }
                _ => {}
            }
        }
    }
}
