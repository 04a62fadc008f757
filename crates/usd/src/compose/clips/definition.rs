//! What a prim's `clips` metadata says.

use crate::compose::index::{Id, Index};
use crate::compose::{Opinion, Site};
use crate::datum::Datum;
use crate::layer::{Dictionary, Entry};
use crate::limits;
use crate::time::grouped;

/// One set of clips. Its times are those of the layer that names the files.
#[derive(Debug)]
pub struct Definition {
    pub assets: Vec<String>,
    /// Whether the assets come from a template, whose files need not all exist.
    pub is_template: bool,
    /// The prim in each clip that stands for the one that has the set.
    pub prim: String,
    /// From each time on, a place in `assets`.
    pub active: Vec<(f64, usize)>,
    /// Times, and what each is in the clip. Empty: the same.
    pub times: Vec<(f64, f64)>,
    pub manifest: Option<String>,
    /// Whether an attribute that a clip lacks glides on between its neighbours.
    pub interpolates_missing: bool,
}

pub struct Set {
    pub name: &'static str,
    /// The node, and the place among its opinions, of the one that names the files.
    pub anchor: (Id, usize),
    pub definition: Result<Definition, ClipError>,
}

fn written(opinion: &Opinion) -> Option<&Dictionary> {
    opinion.metadata().settings.dictionary("clips")
}

/// A prim's sets, strongest first.
pub fn sets(index: &Index) -> Vec<Set> {
    if index.opinions().all(|opinion| written(opinion).is_none()) {
        return Vec::new();
    }
    // Each opinion of each set, with the set's rank at that node.
    let mut all = Vec::new();
    for (id, node) in index.nodes.iter().enumerate() {
        let sets = node.opinions.iter().filter_map(written).flat_map(|sets| &sets.0);
        let mut names: Vec<&str> = sets.map(|(name, _)| name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        for opinion in node.opinions.iter().rev() {
            opinion.metadata().clip_sets.apply_as(&mut names, |name| Some(name.as_str()));
        }
        for (rank, name) in names.into_iter().enumerate() {
            for (place, opinion) in node.opinions.iter().enumerate() {
                let keys = written(opinion).and_then(|sets| sets.dictionary(name));
                all.extend(keys.map(|keys| (name, (((id, place), rank), (keys, &*opinion.site)))));
            }
        }
    }

    // Opinions fill in each other's keys, so that a shot can retime an asset's clips.
    let set = |(name, opinions): (_, Vec<(_, _)>)| {
        let (places, keys): (Vec<((Id, usize), usize)>, _) = opinions.into_iter().unzip();
        let keys = Keys(keys);
        let files = ["assetPaths", "templateAssetPath"].map(|key| keys.place(key));
        let first = files.into_iter().flatten().min()?;
        let (anchor, rank) = places[first];
        Some((rank, Set { name, anchor, definition: keys.definition(first) }))
    };
    let mut found: Vec<_> = grouped(all.into_iter()).into_iter().filter_map(set).collect();
    found.sort_by_key(|(rank, set)| (set.anchor, *rank));
    found.into_iter().map(|(_, set)| set).collect()
}

/// What each layer says about one set, strongest first.
struct Keys<'a>(Vec<(&'a Dictionary, &'a Site)>);

impl Keys<'_> {
    fn place(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|(keys, _)| keys.get(key).is_some())
    }

    fn get(&self, key: &str) -> Option<&Entry> {
        self.0[self.place(key)?].0.get(key)
    }

    fn text(&self, key: &str) -> Option<String> {
        let text = self.0[self.place(key)?].0.token(key)?.to_string();
        (!text.is_empty()).then_some(text)
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.0[self.place(key)?].0.number(key)
    }

    /// Pairs in order of their first number, a time, which becomes that of the layer at `anchor`.
    fn pairs(&self, key: &str, anchor: usize) -> Vec<(f64, f64)> {
        let (Some(place), Some(Entry::Pairs(pairs))) = (self.place(key), self.get(key)) else {
            return Vec::new();
        };
        let own = self.0[place].1.time;
        let anchor = self.0[anchor].1.time;
        let convert =
            |time| if own == anchor { time } else { anchor.inverse().apply(own.apply(time)) };
        let mut pairs: Vec<_> = pairs.iter().map(|&[time, other]| (convert(time), other)).collect();
        pairs.retain(|pair| pair.0.is_finite() && pair.1.is_finite());
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        pairs
    }

    fn definition(&self, anchor: usize) -> Result<Definition, ClipError> {
        let mut definition = Definition {
            assets: Vec::new(),
            is_template: false,
            prim: self.text("primPath").ok_or(ClipError::NoPrim)?,
            active: Vec::new(),
            times: Vec::new(),
            manifest: self.text("manifestAssetPath"),
            interpolates_missing: self.number("interpolateMissingClipValues") == Some(1.0),
        };
        match self.get("assetPaths") {
            Some(Entry::Datum(Datum::Assets(assets))) => {
                definition.assets = assets.iter().map(ToString::to_string).collect();
                definition.times = self.pairs("times", anchor);
                for (time, clip) in self.pairs("active", anchor) {
                    if !(0.0..assets.len() as f64).contains(&clip) {
                        return Err(ClipError::NoClip(clip));
                    }
                    definition.active.push((time, clip as usize));
                }
            }
            _ => self.expand_template(&mut definition)?,
        }
        Ok(definition)
    }

    fn expand_template(&self, definition: &mut Definition) -> Result<(), ClipError> {
        let numbers = ["templateStartTime", "templateEndTime", "templateStride"];
        let (Some(template), [Some(start), Some(end), Some(stride)]) =
            (self.text("templateAssetPath"), numbers.map(|key| self.number(key)))
        else {
            return Err(ClipError::IncompleteTemplate);
        };
        // The margin keeps an end that the stride reaches but for rounding.
        let steps = ((end - start) / stride + 1e-6).floor();
        if stride <= 0.0 || !(0.0..limits::CLIPS as f64).contains(&steps) {
            return Err(ClipError::TemplateRange);
        }

        let lead = self.number("templateActiveOffset").unwrap_or(0.0);
        definition.is_template = true;
        for step in 0..=steps as usize {
            let time = start + stride * step as f64;
            let name = numbered(&template, time).ok_or(ClipError::NoNumber)?;
            definition.assets.push(name);
            definition.active.push((time + lead, step));
            definition.times.push((time, time));
        }
        if lead != 0.0 {
            let [before, after] = [start - lead.abs(), end + lead.abs()];
            definition.times.insert(0, (before, before));
            definition.times.push((after, after));
        }
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ClipError {
    #[error("it has no primPath, and is ignored")]
    NoPrim,
    #[error("there is no clip {0}, so the set is ignored")]
    NoClip(f64),
    #[error("its template lacks a start, an end or a stride, and is ignored")]
    IncompleteTemplate,
    #[error("its template must name from 1 to {} clips", limits::CLIPS)]
    TemplateRange,
    #[error("its template has no `#`, and is ignored")]
    NoNumber,
}

/// `clip.###.usd` or `clip.###.##.usd` with a time in place of the marks.
fn numbered(template: &str, time: f64) -> Option<String> {
    let name = template.rfind('/').map_or(0, |slash| slash + 1);
    let (before, marks) = template.split_at(name + template[name..].find('#')?);
    let rest = marks.trim_start_matches('#');
    let whole = marks.len() - rest.len();
    Some(match rest.strip_prefix('.').filter(|rest| rest.starts_with('#')) {
        Some(fraction) => {
            let after = fraction.trim_start_matches('#');
            let digits = (fraction.len() - after.len()).min(32);
            let width = whole.min(32) + 1 + digits;
            format!("{before}{time:0width$.digits$}{after}")
        }
        None => format!("{before}{:01$}{rest}", time as i64, whole.min(32)),
    })
}
