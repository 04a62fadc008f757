//! Draw modes: the cards, box or axes that take the place of a model's children.
//!
//! A stand-in is written as text layers, so that its prims are described as any others are.

mod bounds;
mod layers;

use std::sync::Arc;

use glam::Vec3;
use primrow_scene::Token;

pub use self::bounds::PrototypeBounds;
use self::layers::Card;
use super::Context;
use crate::compose::{Composed, PrimView};
use crate::datum::Datum;
use crate::hash::fingerprint;
use crate::layer::parse_text;
use crate::library::LayerFile;
use crate::names::NAMES;

/// Hydra draws a component, or a model that asks for it, in the mode that it has or inherits.
pub fn applies(view: &PrimView<'_>) -> bool {
    let kind = || view.prim.metadata().find_map(|metadata| metadata.settings.token("kind"));
    view.uniform(NAMES.apply_draw_mode).unwrap_or_else(|| kind() == Some("component".into()))
}

/// What holds the model's children in a draw mode, unless the mode is unknown.
pub fn body<'a>(
    cx: &Context<'a>,
    view: &PrimView<'a>,
    mode: Token,
    known: &mut PrototypeBounds,
) -> Option<Arc<Composed>> {
    let color = view.uniform("model:drawModeColor").filter(|color: &Vec3| color.is_finite());
    let color = color.unwrap_or(Vec3::splat(0.18));
    let root_layer = &*cx.composition.root_layer;
    let mut bounds = || bounds::of_model(cx, view, known);
    let texts = match mode.as_str() {
        "origin" => vec![(layers::axes(color), root_layer)],
        "bounds" => Vec::from_iter(bounds().map(|it| (layers::edges(it, color), root_layer))),
        "cards" => bounds().map(|it| cards(cx, view, it, color)).unwrap_or_default(),
        _ => return None,
    };
    let layer = |(text, anchor): (String, &LayerFile)| {
        let layer = parse_text(text.as_bytes(), "a stand-in").ok()?;
        let checksum = fingerprint(&text);
        Some(LayerFile { id: anchor.id, location: anchor.location.clone(), layer, checksum })
    };
    Some(Arc::new(Composed::holding(view.path, texts.into_iter().filter_map(layer))))
}

/// The text of each card, with the layer from which its texture is looked for.
fn cards<'a>(
    cx: &Context<'a>,
    view: &PrimView<'a>,
    bounds: bounds::Bounds,
    color: Vec3,
) -> Vec<(String, &'a LayerFile)> {
    let texture = |card: &Card| {
        let attribute =
            view.attribute(format!("model:cardTexture{}", card.name).as_str().into())?;
        let Datum::Asset(name) = &*attribute.first() else { return None };
        let name = attribute.site.variables.evaluate(name).ok().filter(|name| !name.is_empty())?;
        Some((name, &*attribute.site.file))
    };
    let textures = layers::CARDS.each_ref().map(texture);
    let has_textures = textures.iter().any(Option::is_some);
    let is_box = view.uniform::<Token>("model:cardGeometry").is_some_and(|it| it.as_str() == "box");

    let text = |(index, card): (usize, &Card)| {
        // A side with no texture shows that of the opposite side, as if seen through.
        let source = [index, index ^ 1].into_iter().find(|&side| textures[side].is_some());
        let texture = source.and_then(|side| textures[side].as_ref());
        let picture = source.map(|side| &layers::CARDS[side]).zip(texture.map(|it| &*it.0));
        let anchor = texture.map_or(&*cx.composition.root_layer, |it| it.1);
        (source.is_some() || !has_textures)
            .then(|| (card.layer(bounds, is_box, color, picture), anchor))
    };
    layers::CARDS.iter().enumerate().filter_map(text).collect()
}
