//! The stage's render settings: what is read of them, and what is left out.

use glam::{Vec2, Vec4};
use primrow_scene::schema::globals;
use primrow_scene::{Array, Container, FromSource, Path, Token};

use super::Context;
use super::place::Placement;
use crate::compose::PrimView;

/// The prim that the root layer names.
fn chosen(cx: &Context<'_>) -> Option<Path> {
    let metadata = &cx.composition.root_layer.layer.metadata().settings;
    let name = metadata.token("renderSettingsPrimPath").filter(|name| *name != Token::EMPTY)?;
    Some(Path::new(name.as_str()))
}

/// Adds them to the root's data. The error is the path of settings that the stage lacks.
pub fn add(cx: &Context<'_>, placement: &Placement, data: &mut Container) -> Result<(), Path> {
    let Some(path) = chosen(cx) else { return Ok(()) };
    let view = |path| placement.find(path).map(|it| it.prim.view(it.path, &it.scope.origins));
    let settings = view(path).ok_or(path)?;
    let product = first_target(&settings, "products").and_then(view);

    // What the product authors wins.
    for view in [settings].into_iter().chain(product) {
        if let Some(camera) = first_target(&view, "camera") {
            *data = data.with(globals::CAMERA, camera);
        }
        if let Some(size) = view.uniform::<Vec2>(globals::RESOLUTION.name()) {
            *data = data.with(globals::RESOLUTION, size);
        }
        for field in [globals::DISABLE_DEPTH_OF_FIELD, globals::DISABLE_MOTION_BLUR] {
            if let Some(is_disabled) = view.uniform::<bool>(field.name()) {
                *data = data.with(field, is_disabled);
            }
        }
        // The older name.
        if view.uniform("instantaneousShutter") == Some(true) {
            *data = data.with(globals::DISABLE_MOTION_BLUR, true);
        }
    }
    Ok(())
}

fn first_target(view: &PrimView<'_>, name: &str) -> Option<Path> {
    view.targets(Token::new(name)).first().map(|target| target.prim)
}

/// What a `RenderSettings` or `RenderProduct` prim asks for in vain.
pub fn warning(cx: &Context<'_>, view: &PrimView<'_>) -> Option<String> {
    if chosen(cx).is_none() {
        let advice =
            "no render settings are used; name them in the root layer's renderSettingsPrimPath";
        return (view.prim.kind.as_str() == "RenderSettings").then(|| advice.to_owned());
    }
    let is_usual = |purposes: Array<Token>| {
        let has = |name| purposes.contains(&Token::new(name));
        has("render") && !has("proxy") && !has("guide")
    };
    // The schema's default starts with `full`, and a binding for that alone has a warning of its own.
    let are_common = |purposes: Array<Token>| {
        purposes.iter().all(|it| ["", "allPurpose", "full", "preview"].contains(&it.as_str()))
    };
    let is_rec_709 = |space: Token| space == Token::EMPTY || space.as_str().contains("709");
    let unread = [
        unless(view, "pixelAspectRatio", |ratio: f64| ratio == 1.0),
        unless(view, "dataWindowNDC", |it: Vec4| it == Vec4::new(0.0, 0.0, 1.0, 1.0)),
        unless(view, "aspectRatioConformPolicy", |it: Token| it.as_str() == "expandAperture"),
        unless(view, "includedPurposes", is_usual),
        unless(view, "materialBindingPurposes", are_common),
        unless(view, "renderingColorSpace", is_rec_709),
        (view.targets(Token::new("products")).len() > 1).then_some("products after the first"),
    ];
    let unread: Vec<_> = unread.into_iter().flatten().collect();
    (!unread.is_empty()).then(|| format!("the picture ignores its {}", unread.join(", ")))
}

/// The name of an attribute that is authored, unless its value changes nothing.
fn unless<T: FromSource>(
    view: &PrimView<'_>,
    name: &'static str,
    is_harmless: impl Fn(T) -> bool,
) -> Option<&'static str> {
    (!is_harmless(view.uniform(name)?)).then_some(name)
}
