//! The render passes of one picture.

use primrow_gpu::{
    DrawCount, Draws, Frame, Image, Pass, Pipeline, Raster, Result, Target, TextureSet,
};

use super::bins::Bins;
use super::globals::{Scene, Viewpoint};
use super::pipelines::{Step, pipeline};
use super::targets::{Blended, Resolved, Targets};

pub(super) struct Passes<'a> {
    pub frame: &'a mut Frame,
    pub bins: &'a Bins,
    pub targets: &'a Targets,
    pub scene: Scene,
}

impl Passes<'_> {
    pub fn shadows(&mut self) -> Result<()> {
        let maps = [
            (Step::WideShadow, Viewpoint::WideShadow),
            (Step::CloseShadow, Viewpoint::CloseShadow),
        ];
        for (map, (step, viewpoint)) in self.targets.shadows.iter().zip(maps) {
            let pass =
                Pass { name: "shadow", colors: &[], depth: Some(Target::clear_depth(map, 0.0)) };
            let scene = self.scene.seen_from(viewpoint);
            self.frame.render(&pass, |draws| draw_bins(draws, self.bins, step, &scene))?;
        }
        Ok(())
    }

    pub fn opaque(&mut self) -> Result<()> {
        let Targets { opaque, depth, blended, .. } = self.targets;
        let depth = Target::clear_depth(depth, 0.0);
        match blended {
            Some(_) => self.draw(
                "opaque",
                Step::Opaque,
                &[Target::clear(&opaque.samples, [0.0; 4])],
                depth,
            ),
            None => {
                self.draw("opaque", Step::Opaque, &[cleared_and_resolved(opaque)], depth.discard())
            }
        }
    }

    pub fn blended(&mut self) -> Result<()> {
        let Targets { opaque, depth, blended, .. } = self.targets;
        let Some(Blended { coverage, gathered, front }) = blended else { return Ok(()) };
        let (behind, depth) =
            (Target::load(&opaque.samples).resolve_to(&opaque.image), Target::load(depth));
        self.draw(
            "cover",
            Step::Cover,
            &[behind.discard(), cleared_and_resolved(coverage)],
            depth,
        )?;
        self.draw("occlude", Step::Occlude, &[], depth.resolve_to(front))?;
        self.draw("gather", Step::Gather, &[cleared_and_resolved(gathered)], depth.discard())
    }

    pub fn ids(&mut self) -> Result<()> {
        let Some([ids, depth]) = &self.targets.ids else { return Ok(()) };
        let depth = Target::clear_depth(depth, 0.0).discard();
        self.draw("ids", Step::Identify, &[Target::clear(ids, [0.0; 4])], depth)
    }

    pub fn compose(&mut self, color: &Image, textures: &TextureSet) -> Result<()> {
        let shader = &primrow_shaders::render::COMPOSE;
        let pipeline = Pipeline::new(shader, "corner", Some("compose"), Raster::default());
        let pass = Pass { name: "compose", colors: &[Target::clear(color, [0.0; 4])], depth: None };
        self.frame.render(&pass, |draws| {
            draws.bind(&pipeline, Some(textures))?;
            draws.push(&self.scene)?;
            draws.draw(0..3, 0..1)
        })
    }

    fn draw(
        &mut self,
        name: &'static str,
        step: Step,
        colors: &[Target],
        depth: Target,
    ) -> Result<()> {
        let pass = Pass { name, colors, depth: Some(depth) };
        self.frame.render(&pass, |draws| draw_bins(draws, self.bins, step, &self.scene))
    }
}

fn cleared_and_resolved(images: &Resolved) -> Target<'_> {
    Target::clear(&images.samples, [0.0; 4]).resolve_to(&images.image).discard()
}

fn draw_bins(draws: &mut Draws, bins: &Bins, step: Step, scene: &Scene) -> Result<()> {
    for (index, bin) in bins.iter() {
        for (lane, commands) in bin.commands.iter().enumerate().filter(|(_, it)| it.words() > 0) {
            let style = bin.style(lane);
            let Some(pipeline) = pipeline(step, style) else { continue };
            draws.bind(&pipeline, bin.textures.as_ref())?;
            draws.push(scene)?;

            let address = scene.tallies + 1 + 2 * index + lane as u32;
            let count = DrawCount::Stored { address, max: bin.parts };
            match style.is_mesh() {
                true => draws.draw_indexed_indirect(bin.page, commands.address(), count)?,
                false => draws.draw_indirect(commands.address(), count)?,
            }
        }
    }
    Ok(())
}
