//! The pictures of a range of frames.

use anyhow::Result;
use indicatif::ProgressBar;
use primrow::author::Frames;
use primrow::render::{Capture, Picture, Rendering};
use primrow::scene::Path;

use super::darkness;
use crate::session::Session;
use crate::terminal;

/// The time codes from one picture to the next past which simulations go there in pieces.
const LONG_STEP: f64 = 32.0;

const NOTHING_TO_DRAW: &str = "warning: there is nothing to draw; try another --time, or --purpose default,render,proxy,guide";

/// Gives each time with its picture. The device draws the next while the caller encodes one.
pub struct Sequence<'a> {
    session: &'a mut Session,
    frames: Frames,
    progress: &'a ProgressBar,
    blur_samples: u32,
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
        blur_samples: u32,
        progress: &'a ProgressBar,
    ) -> Self {
        Self {
            session,
            frames,
            progress,
            blur_samples,
            started: 0,
            is_black: true,
            has_drawn: false,
            ahead: None,
        }
    }

    /// Says so if the scene's lights have left every picture black.
    pub fn finish(self) -> Result<()> {
        if self.is_black && darkness::is_due_to_lights(self.session)? {
            self.progress.suspend(|| terminal::note(darkness::HINT));
        }
        Ok(())
    }

    fn start_next(&mut self) -> Option<Result<(f64, Capture)>> {
        let time = (self.started < self.frames.count()).then(|| self.frames.time(self.started))?;
        self.started += 1;

        self.session.file.set_time(time);
        // A blurred picture is several frames, so simulations go the long way before it.
        if (self.started == 1 || self.frames.step().abs() > LONG_STEP)
            && let Err(error) =
                self.session.seek(|runtime, submitter| runtime.extent(submitter, &[Path::ROOT]))
        {
            return Some(Err(error));
        }

        let Session { file, runtime, submitter, warnings } = self.session;
        let mut seek = |offset| file.set_time(time + offset);
        let capture = runtime.capture_blurred(submitter, self.blur_samples, &mut seek);
        let tables = runtime.geometry().tables();
        self.has_drawn |= capture.is_err() || tables.instances.len + tables.instanced.len > 0;
        self.progress.suspend(|| {
            warnings.print_new(runtime);
            if !self.has_drawn && self.started == self.frames.count() {
                terminal::note(NOTHING_TO_DRAW);
            }
        });
        Some(capture.map(|capture| (time, capture)).map_err(Into::into))
    }
}

impl Iterator for Sequence<'_> {
    type Item = Result<(f64, Picture)>;

    fn next(&mut self) -> Option<Self::Item> {
        let current = self.ahead.take().or_else(|| self.start_next())?;
        Some(current.and_then(|(time, capture)| {
            self.ahead = self.start_next();
            let picture = capture.wait(&self.session.submitter)?;
            self.progress.inc(1);
            self.is_black = self.is_black && darkness::is_black(&picture);
            Ok((time, picture))
        }))
    }
}
