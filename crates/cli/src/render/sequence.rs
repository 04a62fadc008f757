//! The pictures of a range of frames.

use anyhow::Result;
use indicatif::ProgressBar;
use primrow::Shot;
use primrow::author::Frames;
use primrow::render::{Capture, Picture};

use super::darkness;
use crate::session::Session;
use crate::terminal;

const NOTHING_TO_DRAW: &str = "warning: there is nothing to draw; try another --time, or --purpose default,render,proxy,guide";

/// Gives each frame's number with its picture. The device draws the next meanwhile.
pub struct Sequence<'a> {
    session: &'a mut Session,
    /// Time codes, unless the shot is a turntable.
    frames: Frames,
    progress: &'a ProgressBar,
    shot: Shot,
    started: u32,
    /// Whether every picture so far has been black.
    is_black: bool,
    /// Whether any frame so far has had something to draw.
    has_drawn: bool,
    ahead: Option<Result<(f64, Capture)>>,
}

impl<'a> Sequence<'a> {
    pub fn new(
        session: &'a mut Session,
        frames: Frames,
        shot: Shot,
        progress: &'a ProgressBar,
    ) -> Self {
        Self {
            session,
            frames,
            progress,
            shot,
            started: 0,
            is_black: true,
            has_drawn: false,
            ahead: None,
        }
    }

    /// Says so if the scene's lights have left every picture black.
    pub fn finish(self) -> Result<()> {
        if self.is_black && darkness::is_due_to_lights(self.session, self.shot)? {
            self.progress.suspend(|| terminal::note(darkness::HINT));
        }
        Ok(())
    }

    fn start_next(&mut self) -> Option<Result<(f64, Capture)>> {
        let index = Some(self.started).filter(|&index| index < self.frames.count())?;
        let number = self.frames.time(index);
        self.started += 1;

        match &mut self.shot.turntable {
            Some(degrees) => *degrees = 360.0 * f64::from(index) / f64::from(self.frames.count()),
            None => self.session.file.set_time(number),
        }
        let capture = match self.session.capture(&mut self.shot) {
            Ok(capture) => capture,
            Err(error) => return Some(Err(error)),
        };
        let Session { runtime, warnings, .. } = self.session;
        let tables = runtime.geometry().tables();
        self.has_drawn |= tables.instances.len + tables.instanced.len > 0;
        self.progress.suspend(|| {
            warnings.print_new(runtime);
            if !self.has_drawn && self.started == self.frames.count() {
                terminal::note(NOTHING_TO_DRAW);
            }
        });
        Some(Ok((number, capture)))
    }
}

impl Iterator for Sequence<'_> {
    type Item = Result<(f64, Picture)>;

    fn next(&mut self) -> Option<Self::Item> {
        let current = self.ahead.take().or_else(|| self.start_next())?;
        Some(current.and_then(|(number, capture)| {
            self.ahead = self.start_next();
            let picture = capture.wait(&self.session.submitter)?;
            self.progress.inc(1);
            self.is_black = self.is_black && darkness::is_black(&picture);
            Ok((number, picture))
        }))
    }
}
