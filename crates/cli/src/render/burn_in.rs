//! A name and a frame number, drawn along the bottom of a picture.

use ab_glyph_rasterizer::{Point, Rasterizer, point};
use primrow::render::Picture;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, MetadataProvider};

use super::pattern::Pattern;
use crate::terminal::plain;

/// The text is as high as this share of the picture, and never too small to read.
const TEXT_SHARE: f32 = 1.0 / 40.0;
const MIN_TEXT_PIXELS: f32 = 10.0;

/// In units of the text's size. Every character of the font has the same width.
const ADVANCE: f32 = 0.602;
const BAND_HEIGHT: f32 = 1.6;
const BASELINE: f32 = 1.15;

/// How much of the picture the black band hides.
const BAND_OPACITY: f32 = 0.6;

/// Draws `name` at the left and `number` at the right, in white on a dark band.
pub fn draw(picture: &mut Picture, name: &str, number: f64) {
    let font = FontRef::new(epaint_default_fonts::HACK_REGULAR).expect("the font is valid");
    let [width, height] = picture.size.map(|side| side as usize);
    let size = (height as f32 * TEXT_SHARE).max(MIN_TEXT_PIXELS).round();
    let rows = ((size * BAND_HEIGHT) as usize).min(height);
    // One column stays free at each side.
    let columns = ((width as f32 / (size * ADVANCE)) as usize).saturating_sub(2);
    let number = Pattern::after("", "####").at(number);
    let line = lay_out(&spelled(name, &font), &number.to_string_lossy(), columns);

    let mut pen = Pen::new([width, rows]);
    let outlines = font.outline_glyphs();
    let charmap = font.charmap();
    for (column, character) in (1_u16..).zip(line) {
        pen.origin = point(f32::from(column) * size * ADVANCE, (size * BASELINE).round());
        if let Some(outline) = charmap.map(character).and_then(|glyph| outlines.get(glyph)) {
            let settings = (Size::new(size), LocationRef::default());
            outline.draw(settings, &mut pen).expect("the font is valid");
        }
    }

    let band = &mut picture.color.as_chunks_mut::<4>().0[(height - rows) * width..];
    pen.coverage.for_each_pixel(|index, ink| band[index] = inked(band[index], ink.min(1.0)));
}

/// The characters to draw. One that has no glyph, or that would only steer others, is an escape.
fn spelled(text: &str, font: &FontRef<'_>) -> Vec<char> {
    let charmap = font.charmap();
    let spell = |character: char| match charmap.map(character) {
        Some(_) => vec![character],
        None => character.escape_unicode().collect(),
    };
    plain(text).chars().flat_map(spell).collect()
}

/// One character for each column. A name that is too long loses its middle.
fn lay_out(name: &[char], number: &str, columns: usize) -> Vec<char> {
    let room = columns.saturating_sub(number.len() + 1);
    let mut line = match room {
        _ if name.len() <= room => name.to_vec(),
        0 => Vec::new(),
        _ => [&name[..room / 2], &['…'], &name[name.len() - (room - 1) / 2..]].concat(),
    };
    line.resize(columns.saturating_sub(number.len()), ' ');
    line.extend(number.chars());
    line
}

/// A pixel with straight alpha, beneath the band and as much white as `ink` says.
fn inked(pixel: [u8; 4], ink: f32) -> [u8; 4] {
    let [red, green, blue, alpha] = pixel.map(|level| f32::from(level) / 255.0);
    let shows = (1.0 - BAND_OPACITY) * (1.0 - ink);
    let opacity = 1.0 - shows + shows * alpha;
    let mixed = |level: f32| (ink + shows * alpha * level) / opacity;
    [mixed(red), mixed(green), mixed(blue), opacity].map(|level| (level * 255.0).round() as u8)
}

/// Takes outlines, whose Y runs up from their origin, into the rows of the band.
struct Pen {
    coverage: Rasterizer,
    origin: Point,
    start: Point,
    last: Point,
}

impl Pen {
    fn new([width, height]: [usize; 2]) -> Self {
        let zero = point(0.0, 0.0);
        Self { coverage: Rasterizer::new(width, height), origin: zero, start: zero, last: zero }
    }

    /// What would pass the band's sides is pressed against them, since it would spill into the next row.
    fn place(&self, x: f32, y: f32) -> Point {
        let (width, height) = self.coverage.dimensions();
        let x = (self.origin.x + x).clamp(0.0, (width - 1) as f32);
        point(x, (self.origin.y - y).clamp(0.0, height as f32))
    }

    /// Moves on, and returns where the pen was.
    fn advance(&mut self, to: Point) -> Point {
        std::mem::replace(&mut self.last, to)
    }
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.start = self.place(x, y);
        self.last = self.start;
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let from = self.advance(self.place(x, y));
        self.coverage.draw_line(from, self.last);
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        let from = self.advance(self.place(x, y));
        self.coverage.draw_quad(from, self.place(control_x, control_y), self.last);
    }

    fn curve_to(&mut self, x0: f32, y0: f32, x1: f32, y1: f32, x: f32, y: f32) {
        let from = self.advance(self.place(x, y));
        self.coverage.draw_cubic(from, self.place(x0, y0), self.place(x1, y1), self.last);
    }

    fn close(&mut self) {
        let from = self.advance(self.start);
        self.coverage.draw_line(from, self.start);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_is_spelled_out_and_leaves_room_for_the_number() {
        let font = FontRef::new(epaint_default_fonts::HACK_REGULAR).unwrap();
        let line =
            |name, columns| String::from_iter(lay_out(&spelled(name, &font), "0012", columns));
        assert_eq!(line("%{n}:'é'", 14), "%{n}:'é'  0012");
        assert_eq!(line("a\n髪", 16), r"a\n\u{9aea} 0012");
        assert_eq!(line("abcdefghij", 11), "abc…ij 0012");
        assert_eq!(line("abc", 6), "… 0012");
        assert_eq!(line("abc", 0), "0012");
    }
}
