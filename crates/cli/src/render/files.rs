//! The files that pictures go into. They are encoded on all cores, and stored in order.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use primrow::author::{Frames, Outputs};
use primrow::render::Picture;

use super::animation::{self, Plan};
use super::parallel::Parallel;
use super::pattern::Pattern;
use super::still::{self, IdImage, Palette};
use super::{burn_in, movie};
use crate::terminal::plain;

pub struct Files {
    pub color: Pattern,
    pub depth: Option<Pattern>,
    pub ids: Option<Pattern>,
    /// The name to draw into the colour.
    pub burn_in: Option<String>,
    pub plan: Plan,
}

/// The name and the content of a file.
type Still = (PathBuf, Vec<u8>);

/// Each frame's number, and its colour in the form that its file takes.
type Packed<'a, T> = &'a mut dyn Iterator<Item = Result<(f64, T)>>;

impl Files {
    /// Refuses names that can't hold `frames`, or that are taken.
    pub fn check(&self, outputs: &Outputs, frames: Frames) -> Result<()> {
        let aovs = || self.depth.iter().chain(&self.ids);
        let mut stills = aovs().chain(self.color.is("exr").then_some(&self.color));
        if let Some(still) = stills.find(|still| frames.count() > 1 && !still.is_numbered()) {
            bail!("{} would hold one frame only: put # in its name", still.at(0.0).display());
        }
        let names = [&self.color].into_iter().chain(aovs()).flat_map(|pattern| {
            // An animation is one file for all frames.
            let files = if pattern.is_numbered() { frames.count() } else { 1 };
            (0..files).map(move |index| pattern.at(frames.time(index)))
        });
        Ok(outputs.check(names)?)
    }

    /// Stores pictures, each of which comes with its frame's number.
    pub fn write(
        &self,
        outputs: &Outputs,
        pictures: impl Iterator<Item = Result<(f64, Picture)>>,
        progress: &ProgressBar,
    ) -> Result<()> {
        let store = |(name, bytes): Still| {
            outputs.write(&name, |out| out.write_all(&bytes))?;
            announce(&name, progress)
        };
        let name = self.color.at(0.0);
        if self.color.is("mp4") {
            self.pack(pictures, movie::pack, store, |frames| {
                movie::write(outputs, &name, &self.plan, unnumbered(frames))
            })?;
        } else if self.color.is_numbered() || self.plan.count == 1 {
            let encode = |picture| self.encode_color(picture);
            return self.pack(pictures, encode, store, |frames| {
                for frame in frames {
                    let (number, bytes) = frame?;
                    store((self.color.at(number), bytes))?;
                }
                Ok(())
            });
        } else if self.color.is("gif") {
            self.pack(pictures, animation::pack_gif, store, |frames| {
                Ok(outputs.write(&name, |out| self.plan.write_gif(out, unnumbered(frames)))?)
            })?;
        } else {
            self.pack(pictures, animation::pack_png, store, |frames| {
                Ok(outputs.write(&name, |out| self.plan.write_png(out, unnumbered(frames)))?)
            })?;
        }
        announce(&name, progress)
    }

    /// Gives `write` what `pack` makes of each picture, and `store` the depths and the ids.
    fn pack<T: Send>(
        &self,
        pictures: impl Iterator<Item = Result<(f64, Picture)>>,
        pack: impl Fn(Picture) -> Result<T> + Sync,
        store: impl Fn(Still) -> Result<()>,
        write: impl FnOnce(Packed<'_, T>) -> Result<()>,
    ) -> Result<()> {
        // Colour, linear light, depth and ids together, each before and after it is encoded.
        const BYTES_PER_PIXEL: usize = 32;

        let pack = &pack;
        let mut palette = Palette::default();
        let jobs = pictures.map(|frame| {
            // A prim's colour may depend on earlier frames, so it is chosen before they part.
            let ids = frame.as_ref().ok().and_then(|(_, picture)| picture.ids.as_ref());
            let ids = ids.filter(|_| self.ids.is_some()).map(|ids| palette.paint(&ids.paths));
            move || -> Result<_> {
                let (number, mut picture) = frame?;
                let aovs = self.encode_aovs(number, &picture, ids)?;
                if let Some(name) = &self.burn_in {
                    burn_in::draw(&mut picture, name, number);
                }
                Ok((number, aovs, pack(picture)?))
            }
        });
        let [width, height] = self.plan.size.map(|side| side as usize);
        thread::scope(|scope| {
            let results = Parallel::new(scope, jobs, width * height * BYTES_PER_PIXEL);
            write(&mut results.map(|result| {
                let (number, aovs, color) = result?;
                aovs.into_iter().try_for_each(&store)?;
                Ok((number, color))
            }))
        })
    }

    /// A file of this picture alone.
    fn encode_color(&self, picture: Picture) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.color.is("gif") {
            let plan = Plan { size: picture.size, count: 1, seconds: 0.0 };
            plan.write_gif(&mut bytes, [animation::pack_gif(picture)])?;
        } else if self.color.is("exr") {
            still::write_linear(&mut bytes, &picture)?;
        } else {
            still::write_color(&mut bytes, &picture, self.plan.count > 1)?;
        }
        Ok(bytes)
    }

    /// The depth and the prim ids, where they were asked for.
    fn encode_aovs(
        &self,
        number: f64,
        picture: &Picture,
        ids: Option<IdImage>,
    ) -> Result<Vec<Still>> {
        let mut stills = Vec::new();
        if let Some((pattern, ids)) = self.depth.as_ref().zip(picture.ids.as_ref()) {
            let mut bytes = Vec::new();
            match pattern.is("pfm") {
                true => still::write_exact_depth(&mut bytes, picture.size, &ids.depths)?,
                false => still::write_grey_depth(&mut bytes, picture.size, &ids.depths)?,
            }
            stills.push((pattern.at(number), bytes));
        }
        if let Some((pattern, image)) = self.ids.as_ref().zip(ids) {
            let mut bytes = Vec::new();
            image.write(&mut bytes, picture.size)?;
            stills.push((pattern.at(number), bytes));
        }
        Ok(stills)
    }
}

fn unnumbered<T>(frames: Packed<'_, T>) -> impl Iterator<Item = Result<T>> {
    frames.map(|frame| Ok(frame?.1))
}

/// Names a finished file on standard output. Rendering goes on when nobody reads that any more.
fn announce(file: &Path, progress: &ProgressBar) -> Result<()> {
    match progress.suspend(|| writeln!(io::stdout(), "{}", plain(file.display()))) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
