//! The names of numbered files.

use std::path::PathBuf;

use crate::parse::BadValue;

/// Names tell times apart to this many decimals, which is the least step of a range of frames.
const DECIMALS: usize = 6;

/// A file name in which each run of `#` stands for the frame number.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Taken as it is.
    prefix: String,
    text: String,
}

impl Pattern {
    /// Parses names that end in one of `extensions`.
    pub fn parser(
        extensions: &'static [&'static str],
    ) -> impl Fn(&str) -> Result<Self, BadValue> + Clone {
        move |text| {
            let pattern = Some(Self::after("", text));
            let known = pattern.filter(|it| extensions.iter().any(|extension| it.is(extension)));
            known.ok_or(BadValue::Extension(extensions))
        }
    }

    pub fn after(prefix: &str, text: &str) -> Self {
        Self { prefix: prefix.into(), text: text.into() }
    }

    pub fn is(&self, extension: &str) -> bool {
        self.text.rsplit_once('.').is_some_and(|(_, own)| own.eq_ignore_ascii_case(extension))
    }

    pub fn is_numbered(&self) -> bool {
        self.text.contains('#')
    }

    /// The name for a time. Zeros pad its whole part to the length of the run.
    pub fn at(&self, time: f64) -> PathBuf {
        let number = format!("{:.DECIMALS$}", time.abs());
        let number = number.trim_end_matches('0').trim_end_matches('.');
        let sign = if time < 0.0 && number != "0" { "-" } else { "" };
        let whole = number.find('.').unwrap_or(number.len()) + sign.len();

        let mut name = self.prefix.clone();
        let mut rest = self.text.as_str();
        while let Some((before, after)) = rest.split_once('#') {
            rest = after.trim_start_matches('#');
            let zeros = "0".repeat((1 + after.len() - rest.len()).saturating_sub(whole));
            name.extend([before, sign, &zeros, number]);
        }
        (name + rest).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_run_becomes_the_padded_frame_number() {
        let pattern = Pattern::after("#", "#/f.###.png");
        let names = [(7.0, "#7/f.007"), (1200.0, "#1200/f.1200"), (-2.5, "#-2.5/f.-02.5")];
        for (time, name) in
            names.into_iter().chain([(0.1 * 3.0, "#0.3/f.000.3"), (-0.0, "#0/f.000")])
        {
            assert_eq!(pattern.at(time), PathBuf::from(format!("{name}.png")));
        }
    }
}
