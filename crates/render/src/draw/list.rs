//! The order of the passes that make a picture.

use primrow_gpu::Error;
use primrow_runtime::Result;

use super::passes::{BUILT_IN, BuiltIn};
use crate::{FrameImage, FramePass};

pub(crate) enum Entry {
    BuiltIn(&'static BuiltIn),
    Own(&'static str, Box<dyn FramePass>),
}

impl Entry {
    pub fn name(&self) -> &'static str {
        match self {
            Self::BuiltIn(pass) => pass.name,
            Self::Own(name, _) => name,
        }
    }
}

/// The passes, in the order in which they run.
pub(crate) struct PassList(pub Vec<Entry>);

impl Default for PassList {
    fn default() -> Self {
        Self(BUILT_IN.iter().map(Entry::BuiltIn).collect())
    }
}

impl PassList {
    pub fn insert(
        &mut self,
        name: &'static str,
        after: &str,
        pass: Box<dyn FramePass>,
    ) -> Result<()> {
        let refuse = |cause| Err(Error::Misuse(format!("the pass {name} {cause}")).into());
        if self.position(name).is_some() {
            return refuse("exists already".to_owned());
        }
        let Some(before) = self.position(after) else {
            let names: Vec<_> = self.0.iter().map(Entry::name).collect();
            return refuse(format!("can't follow {after}: choose from {}", names.join(", ")));
        };

        let follows = |other| self.position(other).is_some_and(|other| other <= before);
        for image in pass.reads().iter().chain(pass.writes()) {
            match image {
                FrameImage::Color if !follows("resolve") || follows("display") => {
                    return refuse(
                        "uses the colour: put it between resolve and display".to_owned(),
                    );
                }
                FrameImage::Ids if !follows("ids") => {
                    return refuse("uses the ids: put it after ids".to_owned());
                }
                _ => {}
            }
        }
        self.0.insert(before + 1, Entry::Own(name, pass));
        Ok(())
    }

    pub fn remove(&mut self, name: &str) -> Option<Box<dyn FramePass>> {
        let is_it = |entry: &Entry| matches!(entry, Entry::Own(own, _) if *own == name);
        match self.0.remove(self.0.iter().position(is_it)?) {
            Entry::Own(_, pass) => Some(pass),
            Entry::BuiltIn(_) => None,
        }
    }

    pub fn has_own(&self) -> bool {
        self.0.len() > BUILT_IN.len()
    }

    pub fn uses(&self, image: FrameImage) -> bool {
        self.0.iter().any(|entry| match entry {
            Entry::Own(_, pass) => pass.reads().contains(&image) || pass.writes().contains(&image),
            Entry::BuiltIn(_) => false,
        })
    }

    pub fn reset(&mut self) {
        for entry in &mut self.0 {
            if let Entry::Own(_, pass) = entry {
                pass.reset();
            }
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|entry| entry.name() == name)
    }
}
