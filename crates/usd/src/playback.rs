//! What a change of time dirties, and what it reads.

use std::sync::Arc;

use primrow_scene::Path;
use primrow_scene::schema::globals;
use rayon::prelude::*;

use crate::cache::Cache;
use crate::describe::Description;
use crate::threads::Pool;
use crate::time::{Formula, Schedule, Signal, Spans};

pub struct Playback {
    pub schedule: Schedule,
    /// The signals whose samples are in files. A thread that reads ahead holds them too.
    streamed: Arc<[(Signal, Spans)]>,
}

impl Playback {
    pub fn new(description: &Description) -> Self {
        let mut prims =
            Vec::from_iter(description.findings.iter().filter(|it| !it.1.varying.is_empty()));
        prims.sort_unstable_by_key(|(path, _)| path.index());
        let signals = prims.iter().flat_map(|(_, found)| &found.streamed);
        let streamed = signals.map(|it| (it.clone(), Spans::new(it.changes().collect()))).collect();
        let varying = prims.into_iter().map(|(path, found)| (*path, found.varying.clone()));
        let clock = (Path::ROOT, vec![(globals::TIME.locator(), Formula::Time.changes())]);
        Self { schedule: Schedule::new(varying.chain([clock]).collect()), streamed }
    }

    /// Reads in parallel the samples that `time` needs, and that `before` didn't, as far as the
    /// cache holds them. That also tells which files can't be read any more.
    pub fn preload(&self, cache: &Cache, before: Option<f64>, time: f64) {
        if self.streamed.is_empty() {
            return;
        }
        let has_room = cache.has_room();
        let is_due = |changes: &Spans| before.is_none_or(|before| changes.between(before, time));
        let due = self.streamed.par_iter().filter(|(_, changes)| is_due(changes) && has_room());
        Pool::Scene.run(|| due.for_each(|(signal, _)| signal.preload(time)));
    }

    /// Reads the samples of `next` on another thread, unless the last such thread is still at work.
    pub fn read_ahead(&self, cache: &Arc<Cache>, time: f64, next: f64) {
        if self.streamed.is_empty() || Arc::strong_count(&self.streamed) > 1 {
            return;
        }
        let streamed = self.streamed.clone();
        let cache = cache.clone();
        // Without a thread, the samples are read when their time comes.
        let _ = std::thread::Builder::new().name("primrow-read-ahead".into()).spawn(move || {
            let has_room = cache.has_room();
            let due = streamed.iter().filter(|(_, changes)| changes.between(time, next));
            due.take_while(|_| has_room()).for_each(|(signal, _)| signal.preload(next));
        });
    }
}
