//! What a scene is made from, and the way from a change in it to the prims that differ.

use std::sync::Arc;

use foldhash::HashSet;
use primrow_scene::{Path, Token};

use crate::Error;
use crate::compose::{Changes, Choices, Composer, Composition, Stacks};
use crate::describe::{Context, Description, Patch};
use crate::file::Location;
use crate::library::Library;
use crate::playback::Playback;
use crate::threads::Pool;
use crate::time::Clock;

/// What is read from the files, with any number of compositions made of it.
pub struct Sources {
    pub root: Location,
    pub library: Library,
    pub stacks: Stacks,
    pub clock: Arc<Clock>,
}

impl Sources {
    pub fn compose(
        &self,
        choices: &Choices,
        changes: &Changes,
        earlier: Option<&Composition>,
    ) -> Result<Composition, Error> {
        let composer = Composer::new(&self.library, &self.stacks, choices, changes);
        let composition =
            Pool::Scene.run(|| composer.compose(&self.library.file(self.root.clone()), earlier));
        self.library.opener.close();
        self.library.take_newly_broken().map_or(composition, Err)
    }

    pub fn context<'a>(&'a self, composition: &'a Composition) -> Context<'a> {
        Context { composition, library: &self.library, clock: &self.clock }
    }
}

pub struct Stage {
    pub composition: Arc<Composition>,
    pub description: Description,
    /// Made when it is next needed.
    playback: Option<Playback>,
}

impl Stage {
    pub fn new(composition: Arc<Composition>) -> Self {
        Self { composition, description: Description::default(), playback: None }
    }

    pub fn playback(&mut self) -> &Playback {
        self.playback.get_or_insert_with(|| Playback::new(&self.description))
    }

    /// Moves on to `composition`. `needed` are prims to place even if they lie in an instance.
    pub fn update(
        &mut self,
        sources: &Sources,
        composition: Arc<Composition>,
        changes: &Changes,
        needed: &HashSet<Path>,
    ) -> Result<Patch, Error> {
        let cx = sources.context(&composition);
        let patch = Pool::Scene.run(|| self.description.update(&cx, changes, needed.clone()));
        let patch = self.finish(sources, patch, || needed.clone())?;
        self.composition = composition;
        let mut files = self.composition.files.clone();
        files.extend(self.description.files.values().flatten());
        sources.library.retain(&files);
        sources.stacks.retain(&files);
        Ok(patch)
    }

    /// Places a prim that lies in an instance or is undefined.
    pub fn reach(
        &mut self,
        sources: &Sources,
        path: Path,
        needed: impl FnOnce() -> HashSet<Path>,
    ) -> Result<Patch, Error> {
        let composition = self.composition.clone();
        composition.find(path).ok_or(Error::NoPrim(path))?;
        let cx = sources.context(&composition);
        let patch = Pool::Scene.run(|| self.description.reach(&cx, path));
        self.finish(sources, patch, needed)
    }

    /// A description that fails is left half done, so the one before it is made again.
    fn finish(
        &mut self,
        sources: &Sources,
        patch: Result<Patch, Error>,
        needed: impl FnOnce() -> HashSet<Path>,
    ) -> Result<Patch, Error> {
        if patch.is_err() {
            let cx = sources.context(&self.composition);
            let needed = needed();
            self.description = Description::default();
            Pool::Scene.run(|| self.description.update(&cx, &Changes::default(), needed))?;
        }
        sources.library.opener.close();
        patch.inspect(|patch| drop(self.playback.take_if(|_| patch.retimes)))
    }
}

/// Whether a composition uses a variant that was asked for; if not, why.
pub fn check_variant(
    stage: &Composition,
    prim: Path,
    set: Token,
    choice: Token,
) -> Result<(), Error> {
    let sets = stage.find(prim).ok_or(Error::NoPrim(prim))?.0.variant_sets();
    if sets.iter().any(|known| known.name == set && known.selection == Some(choice)) {
        return Ok(());
    }
    let choices =
        |choices: &[Token]| choices.iter().map(|c| c.as_str()).collect::<Vec<_>>().join("|");
    let listed: Vec<String> =
        sets.iter().map(|set| format!("{}={}", set.name, choices(&set.choices))).collect();
    let is_in_instance =
        |path| stage.find(path).is_some_and(|(prim, _)| prim.prototype().is_some());
    let available = match listed.is_empty() {
        true => "no variant sets".into(),
        false if prim.ancestors().skip(1).any(is_in_instance) => {
            "none to switch inside its instance".into()
        }
        false => listed.join(", "),
    };
    Err(Error::NoVariant { prim, set: set.to_string(), choice: choice.to_string(), available })
}
