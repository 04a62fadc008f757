//! An attribute's spline.

use super::Parser;
use super::scanner::{Kind, Result};
use super::values::Type;
use crate::datum::Scalar;
use crate::time::Signal;
use crate::time::spline::{Extrapolation, InnerLoops, Knot, Loop, Segment, Spline, Tangent};

impl<'a> Parser<'a> {
    pub(super) fn spline(&mut self, kind: Type<'a>) -> Result<Option<Signal>> {
        let scalar = kind.numeric.map_or(Scalar::Double, |numeric| numeric.0);
        let mut spline = Spline::default();
        let brace = self.scanner.mark(b'{')?;
        while self.scanner.has_item(b'}') {
            if self.scanner.takes_word("hermite") {
                spline.is_hermite = true;
            } else if self.takes_label("pre") {
                spline.before = self.extrapolation()?;
            } else if self.takes_label("post") {
                spline.after = self.extrapolation()?;
            } else if self.takes_label("loop") {
                let &[start, end, before, after, rise] = &self.arguments()?[..] else {
                    return Err(brace.mistake("a spline's loop has five numbers"));
                };
                spline.loops = Some(InnerLoops { start, end, before, after, rise });
            } else if !self.scanner.takes_word("bezier") {
                spline.knots.push(self.knot(scalar)?);
            }
        }
        spline.into_signal().map_err(|cause| brace.mistake(cause))
    }

    /// Passes a word and its colon, which the scanner would take for the start of a longer name.
    fn takes_label(&mut self, word: &str) -> bool {
        let rest = self.scanner.text[self.scanner.place..].strip_prefix(word);
        let rest = rest.and_then(|rest| rest.trim_start().strip_prefix(':'));
        rest.inspect(|rest| self.scanner.place = self.scanner.text.len() - rest.len()).is_some()
    }

    fn extrapolation(&mut self) -> Result<Extrapolation> {
        self.scanner.takes_word("loop");
        let word = self.scanner.next()?;
        let argument = self.arguments()?.first().copied();
        Ok(match word.text {
            "none" => Extrapolation::None,
            "held" => Extrapolation::Held,
            "linear" => Extrapolation::Linear,
            "sloped" => Extrapolation::Sloped(argument.unwrap_or(0.0)),
            "repeat" => Extrapolation::Loop(Loop::Repeat, argument),
            "reset" => Extrapolation::Loop(Loop::Reset, argument),
            "oscillate" => Extrapolation::Loop(Loop::Oscillate, argument),
            _ => return Err(word.is_not("`none`, `held`, `linear`, `sloped` or `loop`")),
        })
    }

    fn knot(&mut self, scalar: Scalar) -> Result<Knot> {
        let mut knot = Knot { time: self.real()?, ..Knot::default() };
        self.scanner.mark(b':')?;
        knot.value = scalar.round(self.real()?);
        if self.scanner.takes(b'&') {
            knot.value_before =
                Some(std::mem::replace(&mut knot.value, scalar.round(self.real()?)));
        }
        while self.scanner.takes(b';') {
            if self.scanner.sees(b'{') {
                self.scanner.skip_value()?;
            } else if self.scanner.takes_word("pre") {
                knot.tangent_before = self.tangent()?;
            } else if self.scanner.takes_word("post") {
                let word = self.scanner.next()?;
                knot.segment = match word.text {
                    "none" => Segment::None,
                    "held" => Segment::Held,
                    "linear" => Segment::Linear,
                    "curve" => Segment::Curve,
                    _ => return Err(word.is_not("`none`, `held`, `linear` or `curve`")),
                };
                knot.tangent_after = self.tangent()?;
            }
        }
        Ok(knot)
    }

    fn tangent(&mut self) -> Result<Tangent> {
        Ok(match self.arguments()?[..] {
            [] => Tangent::default(),
            [slope] => Tangent { width: 0.0, slope },
            [width, slope, ..] => Tangent { width, slope },
        })
    }

    /// The numbers in parentheses, if any come next. A word there names how they were found.
    fn arguments(&mut self) -> Result<Vec<f64>> {
        let mut numbers = Vec::new();
        let is_there = self.scanner.takes(b'(');
        while is_there && self.scanner.has_item(b')') {
            let argument = self.scanner.next()?;
            match argument.text.parse() {
                Ok(number) => numbers.push(number),
                Err(_) if argument.kind == Kind::Word => {}
                Err(_) => return Err(argument.is_not("a number or `)`")),
            }
        }
        Ok(numbers)
    }
}
