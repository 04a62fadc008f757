//! `primrow bench`.

mod deformers;
mod draw;
mod frame;
mod plot;
mod report;
mod scene;
mod upload;

use anyhow::Result;

/// Measures
#[derive(clap::Subcommand)]
pub enum Bench {
    Frame(frame::Frame),
    Load(scene::Load),
    Update(scene::Update),
    Upload(upload::Upload),
    Draw(draw::Draw),
    Hair(deformers::Hair),
    Blend(deformers::Blend),
}

impl Bench {
    pub fn has_file(&self) -> bool {
        match self {
            Self::Frame(bench) => bench.file.is_some(),
            Self::Load(scene::Load { subject, .. })
            | Self::Update(scene::Update { subject, .. }) => subject.file.is_some(),
            _ => false,
        }
    }

    pub fn run(self) -> Result<()> {
        match self {
            Self::Frame(bench) => bench.run(),
            Self::Load(bench) => bench.run(),
            Self::Update(bench) => bench.run(),
            Self::Upload(bench) => bench.run(),
            Self::Draw(bench) => bench.run(),
            Self::Hair(bench) => bench.run(),
            Self::Blend(bench) => bench.run(),
        }
    }
}
