//! Times against size, on logarithmic axes, as SVG.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use plotters::prelude::*;
use primrow::author::Outputs;
use serde_json::Value;

/// Okabe and Ito's colours, which most colour-blind readers can tell apart.
const COLORS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

struct Line {
    name: String,
    points: Vec<(f64, f64)>,
}

/// Draws every `_ms` key of the `runs` or `cases` in `results` against their key `x`.
pub fn write(file: &Path, results: &Value, x: &str) -> Result<()> {
    let runs = results["runs"].as_array().or(results["cases"].as_array());
    let lines = lines(runs.map_or(&[], Vec::as_slice), x);
    ensure!(!lines.is_empty(), "there is nothing to plot: give several sizes, with commas between");

    let machine = if results["runs"].is_array() { &results["runs"][0] } else { results };
    let title = ["device", "cpu"].map(|key| machine[key].as_str().unwrap_or_default()).join(", ");
    let svg = draw(&lines, &title, x)?;
    // A scene file makes no sweep, so a benchmark that gets here has read none.
    Ok(Outputs::default().write(file, |out| out.write_all(svg.as_bytes()))?)
}

fn lines(runs: &[Value], x: &str) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for run in runs {
        let pattern = run["pattern"].as_str().map(|pattern| format!(", {pattern}"));
        for (key, value) in run.as_object().into_iter().flatten() {
            let point = run[x].as_f64().zip(value.as_f64()).filter(|(x, y)| *x > 0.0 && *y > 0.0);
            let (Some(name), Some(point)) = (key.strip_suffix("_ms"), point) else { continue };
            let name = name.replace('_', " ") + pattern.as_deref().unwrap_or_default();
            match lines.iter_mut().find(|line| line.name == name) {
                Some(line) => line.points.push(point),
                None => lines.push(Line { name, points: vec![point] }),
            }
        }
    }
    lines
}

fn draw(lines: &[Line], title: &str, x: &str) -> Result<String> {
    let span = |pick: fn(&(f64, f64)) -> f64| -> Range<f64> {
        let values = || lines.iter().flat_map(|line| &line.points).map(pick);
        values().fold(f64::MAX, f64::min) / 1.5..values().fold(0.0, f64::max) * 1.5
    };
    let label = |number: &f64| (*number as f32).to_string();

    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, (760, 480)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .caption(title, ("sans-serif", 15))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(64)
        .build_cartesian_2d(span(|p| p.0).log_scale(), span(|p| p.1).log_scale())?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 15))
        .x_desc(x)
        .y_desc("milliseconds")
        .x_label_formatter(&label)
        .y_label_formatter(&label)
        .draw()?;

    for (index, line) in lines.iter().enumerate() {
        let style =
            COLORS[index % COLORS.len()].stroke_width(2 + 2 * (index / COLORS.len()) as u32);
        chart
            .draw_series(LineSeries::new(line.points.iter().copied(), style).point_size(3))?
            .label(&line.name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(("sans-serif", 15))
        .background_style(WHITE.mix(0.85))
        .draw()?;
    page.present()?;
    drop((chart, page));
    Ok(svg)
}
