//! Draw modes: the cards, box or axes that take the place of a model's children.
//!
//! A stand-in is written as text layers, so that its prims are described as any others are.

mod bounds;
mod layers;

use std::sync::Arc;

use glam::Vec3;
use primrow_scene::Token;
use primrow_scene::read::image_file;

use self::bounds::Bounds;
pub use self::bounds::PrototypeBounds;
use self::layers::{CARDS, Card};
use super::Context;
use crate::compose::{Composed, PrimView};
use crate::datum::Datum;
use crate::hash::fingerprint;
use crate::kinds::{Class, class};
use crate::layer::parse_text;
use crate::library::{FileId, LayerFile};
use crate::names::NAMES;

/// What a prim asks for, or inherits.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct DrawMode {
    /// Such as `cards`; none for the model itself.
    pub name: Option<Token>,
    /// Whether the cards that face up and down are left out.
    pub has_simple_cards: bool,
}

impl DrawMode {
    /// That of a prim which inherits this one.
    #[inline]
    pub fn of(self, view: &PrimView<'_>) -> Self {
        let own = |name| view.uniform::<Token>(name).filter(|it| it.as_str() != "inherited");
        let is_simple = own(NAMES.card_visibility).map(|it| it.as_str() == "simple");
        Self {
            name: own(NAMES.draw_mode).or(self.name).filter(|name| name.as_str() != "default"),
            has_simple_cards: is_simple.unwrap_or(self.has_simple_cards),
        }
    }
}

/// What making a stand-in turns up.
#[derive(Default, PartialEq)]
pub struct Report {
    pub problems: Vec<String>,
    /// Those that were looked for, to place its cards by.
    pub files: Vec<FileId>,
}

/// What holds a model's children in its draw mode, if it can have that.
pub fn make<'a>(
    cx: &Context<'a>,
    view: &PrimView<'a>,
    mode: DrawMode,
    known: &mut PrototypeBounds,
) -> Option<(Option<Arc<Composed>>, Report)> {
    let name = mode.name.filter(|_| applies(view))?;
    let color = view.uniform("model:drawModeColor").filter(|color: &Vec3| color.is_finite());
    let color = color.unwrap_or(Vec3::splat(0.18));
    let mut model = Model { cx, view, mode, color, report: Report::default() };
    let Some(texts) = model.texts(name, known) else {
        model
            .report
            .problems
            .push(format!("its drawMode is {name}, but the model is drawn in full"));
        return Some((None, model.report));
    };

    let mut files = Vec::new();
    for (text, anchor) in texts {
        let location = anchor.location.clone();
        let checksum = fingerprint(&text);
        match parse_text(text.as_bytes(), "its stand-in") {
            Ok(layer) => files.push(LayerFile { id: anchor.id, location, layer, checksum }),
            Err(cause) => model.report.problems.push(format!("a part is left out: {cause}")),
        }
    }
    Some((Some(Arc::new(Composed::holding(view.path, files))), model.report))
}

/// Hydra draws a component, or a model that asks for it, in the mode that it has or inherits.
fn applies(view: &PrimView<'_>) -> bool {
    let kind = || view.prim.metadata().find_map(|metadata| metadata.settings.token("kind"));
    view.uniform(NAMES.apply_draw_mode).unwrap_or_else(|| kind() == Some("component".into()))
}

/// Some text, with the layer from which the files that it names are looked for.
type Anchored<'a, T> = (T, &'a LayerFile);

struct Model<'a, 'v> {
    cx: &'v Context<'a>,
    view: &'v PrimView<'a>,
    mode: DrawMode,
    color: Vec3,
    report: Report,
}

impl<'a> Model<'a, '_> {
    fn texts(
        &mut self,
        mode: Token,
        known: &mut PrototypeBounds,
    ) -> Option<Vec<Anchored<'a, String>>> {
        let root_layer = &*self.cx.composition.root_layer;
        let geometry = self.view.uniform::<Token>("model:cardGeometry").unwrap_or_default();
        Some(match (mode.as_str(), geometry.as_str()) {
            // Its own geometry would stay.
            _ if class(self.view.prim.kind) == Class::Gprim => return None,
            ("origin", _) => vec![(layers::axes(self.color), root_layer)],
            ("bounds", _) => {
                let edges = self.bounds(mode, known).map(|it| layers::edges(it, self.color));
                Vec::from_iter(edges.zip(Some(root_layer)))
            }
            ("cards", "fromTexture") => self.cards_from_textures(),
            ("cards", geometry) => {
                let bounds = self.bounds(mode, known);
                bounds.map(|it| self.cards(it, geometry == "box")).unwrap_or_default()
            }
            _ => return None,
        })
    }

    fn bounds(&mut self, mode: Token, known: &mut PrototypeBounds) -> Option<Bounds> {
        let measured = bounds::of_model(self.cx, self.view, known);
        let fault = match measured.bounds {
            None => "it has no bounds to draw",
            _ if measured.has_detached_parts => "its bounds leave out what resets its transform",
            bounds => return bounds,
        };
        let problem = format!("its drawMode is {mode}, but {fault}; give it an extentsHint");
        self.report.problems.push(problem);
        measured.bounds
    }

    /// The cards that may show, each with its place among all.
    fn sides(&self) -> impl Iterator<Item = (usize, &'static Card)> + use<> {
        let up = self.cx.up_axis().map_or("Y", Token::as_str);
        let hidden = self.mode.has_simple_cards.then_some(up);
        let all: &'static [Card] = &CARDS;
        all.iter().enumerate().filter(move |(_, card)| hidden != Some(&card.name[..1]))
    }

    fn texture(&self, card: &Card) -> Option<Anchored<'a, Arc<str>>> {
        let name = format!("model:cardTexture{}", card.name);
        let attribute = self.view.attribute(name.as_str().into())?;
        let Datum::Asset(name) = &*attribute.first() else { return None };
        let name = attribute.site.variables.evaluate(name).ok().filter(|name| !name.is_empty())?;
        Some((name, &*attribute.site.file))
    }

    fn cards(&self, bounds: Bounds, is_box: bool) -> Vec<Anchored<'a, String>> {
        let textures = CARDS.each_ref().map(|card| self.texture(card));
        let has_textures = textures.iter().any(Option::is_some);
        let text = |(index, card): (usize, &Card)| {
            // A side with no texture shows that of the opposite side, as if seen through.
            let source = [index, index ^ 1].into_iter().find(|&side| textures[side].is_some());
            let texture = source.and_then(|side| textures[side].as_ref());
            let picture = source.map(|side| &CARDS[side]).zip(texture.map(|it| &*it.0));
            let anchor = texture.map_or(&*self.cx.composition.root_layer, |it| it.1);
            (source.is_some() || !has_textures)
                .then(|| (card.in_bounds(bounds, is_box, self.color, picture), anchor))
        };
        self.sides().filter_map(text).collect()
    }

    fn cards_from_textures(&mut self) -> Vec<Anchored<'a, String>> {
        let mut texts = Vec::new();
        for (_, card) in self.sides() {
            let Some((name, anchor)) = self.texture(card) else { continue };
            let file = self.cx.library.find(&anchor.location, &name, &mut self.report.files);
            let bytes = file.and_then(|file| file.asset().read().ok());
            let matrix = bytes.as_deref().and_then(image_file::world_to_screen);
            match matrix.and_then(|matrix| card.in_view(matrix, self.color, &name)) {
                Some(text) => texts.push((text, anchor)),
                None => self.report.problems.push(format!(
                    "its card {} is left out, since {name} {}",
                    card.name,
                    if bytes.is_some() {
                        "has no usable worldtoscreen matrix"
                    } else {
                        "can't be read"
                    },
                )),
            }
        }
        if texts.is_empty() && self.report.problems.is_empty() {
            self.report
                .problems
                .push("its cards are fromTexture, but it has no texture".to_owned());
        }
        texts
    }
}
