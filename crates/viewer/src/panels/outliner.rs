//! The tree of prims. Only the rows in view are laid out.

use egui::{Align2, FontId, Rect, ScrollArea, Sense, Shape, TextEdit, Ui, pos2, vec2};
use primrow::scene::Path;
use primrow::scene::schema::prim::VISIBILITY;

use super::grouped;
use crate::document::Document;
use crate::proxies;
use crate::worker::{Command, Steer};

const ROW: f32 = 20.0;
const INDENT: f32 = 12.0;

enum Click {
    Arrow,
    Eye { shows: bool },
    Name,
    NameTwice,
}

pub fn show(ui: &mut Ui, document: &mut Document) {
    let Document { outline, survey, .. } = document;
    ui.add_space(4.0);
    let search = TextEdit::singleline(&mut outline.query).hint_text("Search prims");
    if ui.add(search.desired_width(f32::INFINITY)).changed() {
        outline.invalidate();
    }
    let revealed = outline.advance(&*survey.scene.view());
    if outline.is_walking() {
        ui.ctx().request_repaint();
    }

    let [found, all] = [outline.rows().len(), survey.prims].map(|it| grouped(it as u64));
    ui.weak(match (outline.is_searching(), outline.is_walking()) {
        (true, true) => "Searching…".into(),
        (true, false) => format!("Matches: {found} of {all}"),
        (false, _) => format!("Prims: {all}"),
    });

    let mut area = ScrollArea::vertical().id_salt(outline.query.as_str()).auto_shrink(false);
    if let Some(row) = revealed {
        let centred = row as f32 * ROW - ui.available_height() / 2.0;
        area = area.vertical_scroll_offset(centred.max(0.0));
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut clicked = None;
    area.show_rows(ui, ROW, outline.rows().len(), |ui, range| {
        for &path in document.outline.rows().get(range).unwrap_or_default() {
            clicked = row(ui, document, path).map(|click| (path, click)).or(clicked.take());
        }
    });

    let toggles = ui.input(|input| input.modifiers.shift || input.modifiers.command);
    match clicked {
        Some((path, Click::Arrow)) => document.outline.toggle(path),
        Some((path, Click::Name)) => document.select(Some(path), toggles),
        Some((_, Click::NameTwice)) => document.send(Command::Steer(Steer::Frame)),
        Some((path, Click::Eye { shows })) => document.set(path, VISIBILITY, shows),
        None => {}
    }
}

fn row(ui: &mut Ui, document: &Document, path: Path) -> Option<Click> {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::CLICK);
    let prim = document.prim(path)?;
    let visuals = ui.visuals();
    let painter = ui.painter();

    if document.selection.contains(&path) {
        painter.rect_filled(rect, 2.0, visuals.selection.bg_fill);
    } else if response.hovered() {
        painter.rect_filled(rect, 2.0, visuals.widgets.hovered.weak_bg_fill);
    }
    let hides = |path| document.prim(path).is_some_and(|it| it.data.get(VISIBILITY) == Some(false));
    let shows = !path.ancestors().any(hides);
    // Fading, unlike a grey, can be read on a selected row too.
    let color = visuals.widgets.inactive.text_color().gamma_multiply(if shows { 1.0 } else { 0.5 });

    let depth = if document.outline.is_searching() { 0 } else { path.depth() - 1 };
    let indent = (depth as f32 * INDENT).min(rect.width() / 2.0);
    let arrow = Rect::from_min_size(rect.min + vec2(indent, 0.0), vec2(16.0, ROW));
    let has_arrow = !document.outline.is_searching()
        && !proxies::children(&*document.survey.scene.view(), path).is_empty();
    if has_arrow {
        let corners = [vec2(-2.0, -4.0), vec2(4.0, 0.0), vec2(-2.0, 4.0)];
        let is_open = document.outline.is_open(path);
        let corners =
            corners.map(|it| arrow.center() + if is_open { vec2(-it.y, it.x) } else { it });
        painter.add(Shape::convex_polygon(corners.into(), color, egui::Stroke::NONE));
    }

    // The scroll bar floats over the right edge.
    let eye = Rect::from_min_size(pos2(rect.right() - 30.0, rect.top()), vec2(20.0, ROW));
    let is_hidden = prim.data.get(VISIBILITY) == Some(false);
    if is_hidden || response.hovered() {
        painter.text(eye.center(), Align2::CENTER_CENTER, "👁", FontId::proportional(13.0), color);
    }
    if is_hidden {
        painter.line_segment(
            [eye.center() + vec2(-6.0, 6.0), eye.center() + vec2(6.0, -6.0)],
            (1.5, color),
        );
    }

    let painter = painter.with_clip_rect(rect.with_max_x(eye.left()));
    let name = painter.text(
        arrow.right_center(),
        Align2::LEFT_CENTER,
        path.name(),
        FontId::proportional(13.0),
        color,
    );
    // Matches often share a name, and have no tree around them.
    let note = match path.ancestors().nth(1).filter(|&parent| parent != Path::ROOT) {
        Some(parent) if document.outline.is_searching() => format!("in {}", parent.name()),
        _ => prim.kind.to_string(),
    };
    let after = name.right_center() + vec2(8.0, 0.5);
    painter.text(
        after,
        Align2::LEFT_CENTER,
        note,
        FontId::proportional(11.0),
        color.gamma_multiply(0.65),
    );

    let is_over = |part: Rect| response.hover_pos().is_some_and(|pointer| part.contains(pointer));
    let on_eye = is_over(eye);
    let on_arrow = has_arrow && is_over(arrow);
    let response = response.on_hover_ui(|ui| {
        _ = ui.label(if on_eye { "Hide or show".into() } else { path.to_string() })
    });
    response.clicked().then(|| match (on_eye, on_arrow, response.double_clicked()) {
        (true, ..) => Click::Eye { shows: is_hidden },
        (_, true, _) => Click::Arrow,
        (.., true) => Click::NameTwice,
        _ => Click::Name,
    })
}
