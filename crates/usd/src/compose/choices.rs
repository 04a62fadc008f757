//! What is chosen on top of the files.

use foldhash::{HashMap, HashSet};
use primrow_scene::{Path, Token};

use crate::hash::{Spelled, fingerprint};

#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// By prim and set.
    pub variants: HashMap<(Path, Token), Token>,
    /// Sets and variants, preferred first, for where nothing selects one.
    pub fallbacks: Vec<(Token, Token)>,
    pub loaded: Subtrees,
    pub mask: Subtrees,
    /// Has even the prims with nothing to compose indexed.
    pub skips_nothing: bool,
}

/// Parts of a stage, and the prims on the way to them. It starts as the whole stage.
#[derive(Clone, Debug, Default)]
pub struct Subtrees {
    /// Whether a prim is in, with all beneath it that no other rule names.
    rules: HashMap<Path, bool>,
    /// For each prim above any rule, the rules beneath it.
    beneath: HashMap<Path, HashSet<Path>>,
}

impl Subtrees {
    pub fn set(&mut self, prim: Path, is_in: bool) {
        for rule in self.beneath.remove(&prim).into_iter().flatten() {
            self.rules.remove(&rule);
            for above in rule.ancestors() {
                self.beneath.entry(above).and_modify(|rules| _ = rules.remove(&rule));
            }
        }
        self.rules.insert(prim, is_in);
        for above in prim.ancestors().skip(1) {
            self.beneath.entry(above).or_default().insert(prim);
        }
    }

    pub fn is_everything(&self) -> bool {
        self.rules.is_empty()
    }

    pub fn contains(&self, prim: Path) -> bool {
        self.covers(prim) || self.rules_beneath(prim).any(|(_, is_in)| is_in)
    }

    fn covers(&self, prim: Path) -> bool {
        self.is_everything()
            || prim.ancestors().find_map(|path| self.rules.get(&path)) != Some(&false)
    }

    fn rules_beneath(&self, prim: Path) -> impl Iterator<Item = (Path, bool)> {
        self.beneath.get(&prim).into_iter().flatten().map(|rule| (*rule, self.rules[rule]))
    }

    /// Equal for two prims beneath which the same parts are in.
    pub fn fingerprint_beneath(&self, prim: Path) -> u64 {
        let relative = |(rule, is_in): (Path, bool)| {
            fingerprint((rule.rebased(prim, Path::ROOT).map(Spelled), is_in))
        };
        self.rules_beneath(prim).map(relative).fold(self.covers(prim).into(), u64::wrapping_add)
    }
}

/// One prim's set of variants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariantSet {
    /// The prim that has it.
    pub prim: Path,
    /// The set's name.
    pub name: Token,
    /// Its variants, in alphabetical order.
    pub choices: Vec<Token>,
    /// The one in use, if any.
    pub selection: Option<Token>,
}
