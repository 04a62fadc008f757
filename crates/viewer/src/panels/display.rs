//! The switches for how the scene is shown.

use egui::{Slider, Ui};
use primrow::bridge::Purpose;
use primrow::render::ToneMap;

use crate::display::{Display, Mask, Shading};

/// Each level has four times the faces. A command line may ask for more.
pub const MAX_REFINE: u32 = 4;

const PURPOSES: [(Purpose, &str); 4] = [
    (Purpose::Default, "Default"),
    (Purpose::Render, "Render"),
    (Purpose::Proxy, "Proxy"),
    (Purpose::Guide, "Guide"),
];

pub fn show(ui: &mut Ui, display: &mut Display) {
    let shadings = [
        (Shading::Shaded, "Shaded"),
        (Shading::WireframeOnShaded, "Wireframe on shaded"),
        (Shading::Wireframe, "Wireframe"),
    ];
    choose(ui, "Shading (W)", &mut display.shading, shadings);
    let levels = (0..=MAX_REFINE.max(display.refine)).map(|level| (level, format!(" {level} ")));
    choose(ui, "Refinement (Page Up, Page Down)", &mut display.refine, levels);

    group(ui, "Over the picture", |ui| {
        ui.checkbox(&mut display.selection_outline, "Selection outline");
        ui.checkbox(&mut display.bounds, "Bounds")
            .on_hover_text("A box around each selected shape, or around every one (B)");
        ui.checkbox(&mut display.skeletons, "Skeletons");
        ui.checkbox(&mut display.guides, "Hair guides")
            .on_hover_text("The strands that are simulated, or that a groom is filled from");
        ui.checkbox(&mut display.colliders, "Colliders")
            .on_hover_text("What simulated hair stays out of, visible or not");
    });
    let masks = [(Mask::Off, "Off"), (Mask::Dimmed, "Dimmed"), (Mask::Opaque, "Opaque")];
    choose(ui, "Mask around a scene camera's frame", &mut display.mask, masks);

    group(ui, "Exposure, in stops", |ui| {
        ui.add(Slider::new(&mut display.exposure, -10.0..=10.0).step_by(0.1).fixed_decimals(1));
        if ui.add_enabled(display.exposure != 0.0, egui::Button::new("Reset")).clicked() {
            display.exposure = 0.0;
        }
    });
    let tone_maps =
        [(ToneMap::None, "None"), (ToneMap::Agx, "AgX"), (ToneMap::PbrNeutral, "PBR Neutral")];
    choose(ui, "Tone mapping", &mut display.tone_map, tone_maps);

    group(ui, "Drawing", |ui| {
        ui.checkbox(&mut display.shadows, "Shadows");
        ui.checkbox(&mut display.scene_lights, "The scene's lights");
        ui.checkbox(&mut display.all_strands, "All strands");
        ui.checkbox(&mut display.show_weights, "Weight maps as colours");
    });
    group(ui, "Purposes", |ui| {
        let mut chosen = Vec::new();
        for (purpose, name) in PURPOSES {
            let mut is_drawn = display.purposes.contains(purpose);
            ui.checkbox(&mut is_drawn, name);
            chosen.extend(is_drawn.then_some(purpose));
        }
        display.purposes = chosen.into_iter().collect();
    });
}

fn choose<T: PartialEq>(
    ui: &mut Ui,
    title: &str,
    current: &mut T,
    choices: impl IntoIterator<Item = (T, impl Into<egui::WidgetText>)>,
) {
    group(ui, title, |ui| {
        for (choice, name) in choices {
            ui.selectable_value(current, choice, name.into());
        }
    });
}

fn group(ui: &mut Ui, title: &str, fill: impl FnOnce(&mut Ui)) {
    ui.weak(title);
    ui.horizontal_wrapped(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        fill(ui);
    });
    ui.add_space(8.0);
}
