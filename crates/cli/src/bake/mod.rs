//! `primrow bake`.

mod attributes;
mod instances;
mod tracks;

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use primrow::deform::read_deformed;
use primrow::formats::Format;
use primrow::scene::schema::{globals, skel};
use primrow::scene::{Container, Path, SceneView};
use primrow::usd::write::{Metadata, Target};

use self::instances::Instances;
use self::tracks::{Spool, Tracks};
use crate::layer::{self, Attribute, Layer};
use crate::output::Outputs;
use crate::render::{Frames, progress_bar};
use crate::session::{SceneFlags, Session};
use crate::terminal;

/// Writes a layer over a scene with its deformed points, which any USD program shows
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  primrow bake shot.usda -o baked.usda
  primrow bake shot.usda --frames 1001:1048:0.5 -o cache/baked.usda")]
pub struct Bake {
    /// A USD file
    file: PathBuf,
    /// The layer to write. It names FILE as its sublayer
    #[arg(short, long, value_name = "OUT.usda", value_parser = layer::text_layer)]
    output: PathBuf,
    /// A range of time codes; both ends count [default: each frame of the scene]
    #[arg(long, value_name = "A:B[:STEP]", allow_hyphen_values = true)]
    frames: Option<Frames>,
    #[command(flatten)]
    scene: SceneFlags,
}

/// What became of one prim.
#[derive(Default)]
struct Baked {
    tracks: Tracks,
    /// Its data in the latest frame, if a deformer changed its topology.
    reshaped: Option<Container>,
}

impl Bake {
    pub fn run(self) -> Result<()> {
        let file = self.file.display();
        ensure!(
            Format::of(&self.file).is_none(),
            "{file} is not USD: bind it with `primrow groom`"
        );
        let mut session = Session::open(&self.file, &self.scene, self.frames.map(|it| it.time(0)))?;
        let outputs = Outputs::sparing(session.file.files());
        outputs.check([self.output.clone()])?;
        let frames = self.frames.map_or_else(|| all_frames(&session), Ok)?;

        let mut spool = Spool::beside(&self.output)?;
        let baked = record(&mut session, frames, &mut spool)?;
        if baked.is_empty() {
            terminal::note(format_args!("warning: nothing in {file} is deformed"));
        }
        self.write(&outputs, &*session.file.index().view(), &baked, &spool)?;

        let prims = baked.len();
        let frames = frames.count();
        let output = self.output.display();
        let summary = format!("wrote {output}: {prims} prims, {frames} frames");
        Ok(writeln!(io::stdout(), "{}", terminal::plain(summary))?)
    }

    fn write(
        &self,
        outputs: &Outputs,
        scene: &dyn SceneView,
        baked: &HashMap<Path, Baked>,
        spool: &Spool,
    ) -> Result<()> {
        let mut settings = authored(scene, Path::ROOT);
        if let Some(frames) = self.frames {
            let [first, last] = [0, frames.count() - 1].map(|index| frames.time(index));
            settings = settings.with(globals::START_TIME, first.min(last));
            settings = settings.with(globals::END_TIME, first.max(last));
        }
        let mut layer = Layer::create(outputs, &self.output, &settings, Some(&self.file))?;

        let instances = Instances::new(scene);
        let mut amend = |path, change: &dyn Fn(Metadata) -> Metadata| {
            let metadata = layer.on_the_way.entry(path).or_default();
            *metadata = change(std::mem::take(metadata));
        };
        for (instance, source) in instances.heirs(baked.keys().copied()) {
            amend(instance, &|it| it.prepend("inherits", &[Target(&source.to_string())]));
        }
        let variants = self.scene.open_options(None).variants;
        let mut selections = HashMap::<_, BTreeMap<_, _>>::new();
        for (path, set, choice) in &variants {
            selections.entry(*path).or_default().insert(set.as_str(), choice.as_str());
        }
        for (path, chosen) in selections {
            amend(path, &|it| it.variants(&Vec::from_iter(chosen.clone())));
        }
        for &path in baked.keys() {
            // Only a prim that has the schema can leave the skeleton that it inherits.
            if authored(scene, path).source(skel::SKINNING).is_some() {
                amend(instances.written(path), &|it| it.prepend("apiSchemas", &["SkelBindingAPI"]));
            }
        }

        let passed = layer.on_the_way.keys().map(|&path| (path, None));
        let prims = baked.iter().map(|prim| (instances.written(*prim.0), Some(prim)));
        let mut all: Vec<_> = passed.chain(prims).collect();
        all.sort_by_cached_key(|(path, _)| layer::in_order(*path));
        for (written, prim) in all {
            let writer = layer.enter(written);
            let Some((&path, Baked { tracks, reshaped })) = prim else { continue };
            attributes::switch_off(writer, &authored(scene, path), reshaped.is_some());
            tracks.write(writer, spool)?;
            if let Some(data) = reshaped {
                attributes::replace_subsets(writer, data, &attributes::subsets(scene, path));
            }
        }
        layer.finish()
    }
}

fn authored(scene: &dyn SceneView, path: Path) -> Container {
    scene.prim(path).map(|prim| prim.data.clone()).unwrap_or_default()
}

fn all_frames(session: &Session) -> Result<Frames> {
    let timeline = session.file.timeline();
    let root = authored(&*session.file.index().view(), Path::ROOT);
    // Some exporters state their frame rate as the rate of time codes alone.
    let unstated = if (24.0..=120.0).contains(&timeline.rate) { timeline.rate } else { 24.0 };
    let step = timeline.rate / root.get(globals::FRAMES_PER_SECOND).unwrap_or(unstated);
    let range = format!("{}:{}:{step}", timeline.start, timeline.end.max(timeline.start));
    range.parse().map_err(|cause| anyhow::anyhow!("cannot bake {range}: {cause}; give --frames"))
}

/// Plays the frames, and keeps what the deformers make of each prim.
fn record(
    session: &mut Session,
    frames: Frames,
    spool: &mut Spool,
) -> Result<HashMap<Path, Baked>> {
    let mut baked = HashMap::<_, Baked>::new();
    let progress = progress_bar(frames.count());
    let scene = session.file.index();
    for (frame, time) in (0..).zip(frames.times()) {
        session.file.set_time(time);
        for prim in read_deformed(&mut session.runtime, &mut session.submitter, 0.0)? {
            let Baked { tracks, reshaped } = baked.entry(prim.path).or_default();
            let before = authored(&*scene.view(), prim.path);
            for attribute in layer::changed(&prim.data, &before, prim.shape.is_some()) {
                tracks.add(attribute, (frame, time), spool)?;
            }
            *reshaped = prim.shape.map(|_| prim.data);
        }
        progress.suspend(|| session.warnings.print_new(&session.runtime));
        progress.inc(1);
    }

    // A prim shows as authored in the frames in which its deformers are off.
    for (frame, time) in (0..).zip(frames.times()) {
        for (&path, Baked { tracks, .. }) in baked.iter_mut().filter(|it| it.1.tracks.lacks(frame))
        {
            session.file.set_time(time);
            for attribute in Attribute::all(&authored(&*scene.view(), path)) {
                tracks.fill_gap(attribute, (frame, time), spool)?;
            }
        }
    }
    Ok(baked)
}
