//! Prints any benchmark's results: as a table, as JSON, or as a plot.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::plot;
use crate::terminal::plain;

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
pub struct ReportFlags {
    /// Prints JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Also draws the times against the sizes that were swept
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,
}

impl ReportFlags {
    /// Prints the result of one run, or those of a sweep as `runs`. `x` is the key that varies.
    pub fn print(&self, results: &[impl Serialize], x: &str) -> Result<()> {
        let value = match results {
            [result] => json!(result),
            _ => json!({ "runs": results }),
        };
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{value:#}")?;
        } else {
            write_table(&mut out, &results.iter().map(|result| json!(result)).collect::<Vec<_>>())?;
        }
        self.plot.as_ref().map_or(Ok(()), |file| plot::write(file, &value, x))
    }
}

/// One column for each result, and then each list that they hold as a table of its own.
fn write_table(out: &mut impl Write, results: &[Value]) -> io::Result<()> {
    let mut rows = Vec::<Vec<String>>::new();
    let mut lists = Vec::new();
    for result in results.iter().filter_map(Value::as_object) {
        for (index, (name, value)) in scalars(result, "", &mut lists).into_iter().enumerate() {
            match rows.get_mut(index) {
                Some(row) => row.push(cell(value)),
                None => rows.push(vec![name, cell(value)]),
            }
        }
    }
    let is_machine = |row: &mut Vec<String>| ["device", "cpu", "threads"].contains(&&*row[0]);
    for row in rows.extract_if(.., is_machine) {
        writeln!(out, "{:8}{}", row[0], row[1])?;
    }
    write_columns(out, &rows)?;

    for list in lists {
        let entries = || list.iter().filter_map(Value::as_object);
        let header = entries().take(1).map(|entry| entry.keys().cloned().collect());
        let cells = entries().map(|entry| entry.values().map(cell).collect());
        write_columns(out, &header.chain(cells).collect::<Vec<_>>())?;
    }
    Ok(())
}

fn scalars<'a>(
    object: &'a Map<String, Value>,
    prefix: &str,
    lists: &mut Vec<&'a [Value]>,
) -> Vec<(String, &'a Value)> {
    let mut found = Vec::new();
    for (key, value) in object {
        match value {
            Value::Object(inner) => found.extend(scalars(inner, &format!("{prefix}{key}."), lists)),
            Value::Array(list) => lists.push(list),
            _ => found.push((format!("{prefix}{key}"), value)),
        }
    }
    found
}

/// Numbers keep four figures.
fn cell(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => plain(text),
        (_, Some(number)) if value.is_f64() && number != 0.0 => {
            let decimals = (3.0 - number.abs().log10().floor()).clamp(0.0, 6.0) as usize;
            format!("{number:.decimals$}")
        }
        _ => value.to_string(),
    }
}

fn write_columns(out: &mut impl Write, rows: &[Vec<String>]) -> io::Result<()> {
    let width = |column| rows.iter().filter_map(|row| row.get(column)).map(String::len).max();
    writeln!(out)?;
    for row in rows {
        for (column, text) in row.iter().enumerate() {
            let width = width(column).unwrap_or(0);
            match column {
                0 => write!(out, "{text:width$}")?,
                _ => write!(out, "  {text:>width$}")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
