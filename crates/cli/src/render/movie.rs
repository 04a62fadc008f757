//! H.264 movies, which `ffmpeg` encodes from raw frames.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;

use anyhow::{Context, Result, anyhow, bail};
use primrow::author::Outputs;
use primrow::render::Picture;

use super::animation::Plan;

/// Colour at half the resolution is all that every player reads, and needs sides that are even.
const FILTERS: &str =
    "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p";

/// Quick enough to keep up with a GPU, and fine enough to judge hair by.
const CODEC: [&str; 6] = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "16"];

/// Without these, players guess the colours from the picture's size.
const COLOR_TAGS: [&str; 8] = [
    "-colorspace",
    "bt709",
    "-color_primaries",
    "bt709",
    "-color_trc",
    "iec61966-2-1",
    "-color_range",
    "tv",
];

/// ffmpeg writes to its standard output, which is the draft, so it never sees a name of the user's.
/// Linux lets it open that again and seek, to put the index first. Elsewhere it writes fragments.
const DESTINATION: [&str; 3] = match cfg!(target_os = "linux") {
    true => ["-movflags", "+faststart", "file:/proc/self/fd/1"],
    false => ["-movflags", "+frag_keyframe+empty_moov", "pipe:1"],
};

/// Makes sure that there is an `ffmpeg` to run.
pub fn find_ffmpeg() -> Result<()> {
    match Command::new("ffmpeg").arg("-version").output() {
        Ok(_) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("an .mp4 needs ffmpeg, which is not on the PATH: install it, or write a .gif")
        }
        Err(error) => bail!("an .mp4 needs ffmpeg, which can't be run: {error}"),
    }
}

/// The red, green and blue of each pixel.
pub fn pack(picture: Picture) -> Result<Vec<[u8; 3]>> {
    let pixels = picture.color.as_chunks::<4>().0;
    Ok(pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect())
}

/// Writes the movie `name` of frames from [`pack`].
pub fn write(
    outputs: &Outputs,
    name: &Path,
    plan: &Plan,
    frames: impl Iterator<Item = Result<Vec<[u8; 3]>>>,
) -> Result<()> {
    let cannot_write = |cause| anyhow!("cannot write {}: {cause:#}", name.display());
    let draft = outputs.draft(name)?;
    let mut ffmpeg = start(plan, draft.file()).map_err(cannot_write)?;
    let mut messages = ffmpeg.stderr.take().expect("it is piped");

    let (fed, status, said) = thread::scope(|scope| {
        // If nobody read them, ffmpeg would wait for room for its messages.
        let listener = scope.spawn(move || {
            let mut said = Vec::new();
            _ = messages.read_to_end(&mut said);
            said
        });
        let fed = feed(&mut ffmpeg, frames);
        if fed.is_err() {
            _ = ffmpeg.kill();
        }
        (fed, ffmpeg.wait(), listener.join().unwrap_or_default())
    });

    let took_all = fed?;
    let status = status.context("ffmpeg was lost").map_err(cannot_write)?;
    if !(status.success() && took_all) {
        let said = String::from_utf8_lossy(&said).replace(DESTINATION[2], "the movie");
        // The first line has the cause, and the rest its consequences.
        let cause = said.lines().next().map_or_else(|| status.to_string(), str::to_owned);
        return Err(cannot_write(anyhow!("ffmpeg failed: {cause}")));
    }
    Ok(draft.commit()?)
}

fn start(plan: &Plan, draft: &File) -> Result<Child> {
    let [width, height] = plan.size;
    // Past these, ffmpeg's ratios and a movie's time base overflow.
    let rate = plan.seconds.recip().clamp(0.01, 1000.0);
    let mut command = Command::new("ffmpeg");
    // Without `-xerror`, it takes a disk that fills up at the very end for a success.
    command.args(["-loglevel", "error", "-xerror", "-y"]);
    command.args(["-f", "rawvideo", "-pixel_format", "rgb24"]);
    command.args(["-video_size", &format!("{width}x{height}"), "-framerate", &rate.to_string()]);
    command.args(["-i", "pipe:0", "-vf", FILTERS]).args(CODEC).args(COLOR_TAGS);
    command.args(["-f", "mp4"]).args(DESTINATION);
    command.stdin(Stdio::piped()).stdout(draft.try_clone()?).stderr(Stdio::piped());
    command.spawn().context("ffmpeg can't be run")
}

/// Returns whether ffmpeg took every frame. It ends when its input does, however this program ends.
fn feed(ffmpeg: &mut Child, frames: impl Iterator<Item = Result<Vec<[u8; 3]>>>) -> Result<bool> {
    let mut input = ffmpeg.stdin.take().expect("it is piped");
    for frame in frames {
        if input.write_all(frame?.as_flattened()).is_err() {
            return Ok(false);
        }
    }
    Ok(true)
}
