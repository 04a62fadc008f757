//! Which strands are simulated, where their nodes lie, and how the others follow them.

use primrow_bridge::geometry::{Bounds, Content, Wrap};
use primrow_gpu::{Address, Block, Gpu};
use primrow_groom::{GuideWeights, Strands, authored_guides, pick_guides, weigh_guides};
use primrow_scene::schema::{primvars, sim};
use primrow_scene::{Container, DataSource};
use rayon::prelude::*;

use super::{cuts, frames};
use crate::compare::same;
use crate::contract::Build;
use crate::shared::hair_schema::FillAmount;
use crate::shared::surface_points;

/// The guides whose nodes are interleaved, so that neighbouring threads read neighbouring words.
const BUNDLE: usize = primrow_shaders::constant!(BUNDLE, "sim/common.wgsl") as usize;

/// A follower counts each guide's segments in 10 bits.
const MAX_STRAND_POINTS: usize = 1024;

/// A node takes 48 bytes in each state and 112 while it is stepped: over 3 GB in all at this many.
const MAX_NODES: usize = 8 << 20;

/// Why curves can't be simulated.
#[derive(Debug, thiserror::Error)]
pub(super) enum GuidesError {
    #[error("it is not curves")]
    NotCurves,
    #[error("periodic curves have no root and no tip")]
    Periodic,
    #[error("strand {0} has over {MAX_STRAND_POINTS} points; resample it")]
    LongStrand(usize),
    #[error("the guides have over {MAX_NODES} points; choose fewer")]
    TooManyNodes,
    #[error("no guide has a length")]
    NoLength,
    #[error(transparent)]
    Strands(#[from] primrow_groom::Error),
}

primrow_shaders::record!(struct Guide, "sim/common.wgsl");

primrow_shaders::record!(struct Follower, "sim/follow.wgsl");

/// All that decides the guides.
struct Choice {
    starts: Content<u32>,
    points: Option<DataSource>,
    /// `hairProc:guides`, and Unreal's marks.
    settings: [Option<DataSource>; 2],
    is_filled: bool,
}

pub(super) struct Guides {
    choice: Choice,
    guides: Vec<Guide>,
    followers: Vec<Follower>,
    /// Two points for each guide, which span its frame.
    frames: Vec<[u32; 2]>,
    /// The diagonal of the box around the prim at the start.
    pub size: f32,
    /// The nodes of a state, with those that pad its bundles.
    pub nodes: u32,
    /// The points of the finest guide.
    pub longest: u32,
    /// Three of the prim's points that span it.
    pub triangle: [u32; 3],
    pub warning: Option<String>,
    resident: Option<[Block; 3]>,
}

/// The tables on the device.
pub(super) struct Tables {
    pub guides: Address,
    pub guide_count: u32,
    pub followers: Address,
    pub follower_count: u32,
    pub frames: Address,
}

impl Choice {
    fn read(cx: &Build<'_>) -> Result<Self, GuidesError> {
        let data = cx.prim.data;
        let curves = cx.prim.shape.curves().ok_or(GuidesError::NotCurves)?;
        if curves.wrap() == Wrap::Periodic {
            return Err(GuidesError::Periodic);
        }
        Ok(Self {
            starts: curves.starts().clone(),
            points: data.source(primvars::POINTS).cloned(),
            settings: [sim::GUIDES, sim::GROOM_GUIDE].map(|field| data.source(field).cloned()),
            is_filled: FillAmount::read(data).is_some(),
        })
    }

    /// A live simulation keeps its guides while their points are edited.
    fn is(&self, other: &Self, is_live: bool) -> bool {
        (&self.starts, self.is_filled) == (&other.starts, other.is_filled)
            && self.settings.iter().zip(&other.settings).all(|(a, b)| same(a.as_ref(), b.as_ref()))
            && (is_live || same(self.points.as_ref(), other.points.as_ref()))
    }
}

impl Guides {
    /// Whether these are still the guides of the link's prim.
    pub fn hold(&self, is_live: bool, cx: &Build<'_>) -> bool {
        Choice::read(cx).is_ok_and(|choice| self.choice.is(&choice, is_live))
    }

    pub fn new(cx: &Build<'_>) -> Result<Self, GuidesError> {
        let choice = Choice::read(cx)?;
        let counts: Vec<_> = choice.starts.windows(2).map(|it| (it[1] - it[0]) as i32).collect();
        if let Some(strand) = counts.iter().position(|&count| count as usize > MAX_STRAND_POINTS) {
            return Err(GuidesError::LongStrand(strand));
        }
        let strands = Strands::new(surface_points::points_at_start(&cx.prim, cx), &counts)?;

        let (mut chosen, warning) = choose(&strands, cx.prim.data, choice.is_filled);
        chosen.retain(|&strand| strands.range(strand as usize).len() > 1);
        // A bundle takes as long as its finest guide, so like goes with like.
        chosen.sort_by_key(|&strand| (strands.range(strand as usize).len(), strand));
        chosen.dedup();
        let (guides, nodes) = lay_out(&strands, &chosen)?;

        let weights = weigh_guides(&strands, &strands.select(&chosen));
        let follower = |(strand, weights)| follow(&strands, strand, weights, &guides);
        let followers = weights.par_iter().enumerate().map(follower).collect();
        let longest = guides.last().map_or(0, |guide| guide.count);
        let triangle = cuts::spanning_triangle(&strands);
        let frames = frames::spanning_points(&strands, &chosen);
        let size = Bounds::of(strands.points()).map_or(0.0, |it| it.min.distance(it.max));
        Ok(Self {
            choice,
            guides,
            followers,
            frames,
            size,
            nodes,
            longest,
            triangle,
            warning,
            resident: None,
        })
    }

    pub fn count(&self) -> u32 {
        self.guides.len() as u32
    }

    /// The points of each guide, among the prim's.
    pub fn ranges(&self) -> impl Iterator<Item = std::ops::Range<u32>> {
        self.guides.iter().map(|guide| guide.point..guide.point + guide.count)
    }

    pub fn resident(&mut self, gpu: &Gpu) -> primrow_gpu::Result<Tables> {
        let [guides, followers, frames] = match &mut self.resident {
            Some(blocks) => blocks,
            none => none.insert([
                gpu.upload(&self.guides)?,
                gpu.upload(&self.followers)?,
                gpu.upload(&self.frames)?,
            ]),
        };
        Ok(Tables {
            guides: guides.address(),
            guide_count: self.guides.len() as u32,
            frames: frames.address(),
            followers: followers.address(),
            follower_count: self.followers.len() as u32,
        })
    }
}

/// The strands that are listed, else those that are marked, else some that stand for the rest.
fn choose(strands: &Strands, data: &Container, is_filled: bool) -> (Vec<u32>, Option<String>) {
    let total = strands.len();
    let mut warning = None;
    let listed = data.get(sim::GUIDE_INDICES).unwrap_or_default();
    if let Some(index) = listed.iter().find(|&&index| index as usize >= total) {
        warning = Some(format!(
            "hairProc:guides:indices holds {index}, but there are {total} strands; it is ignored"
        ));
    } else if !listed.is_empty() {
        return (listed.iter().map(|&index| index as u32).collect(), None);
    }

    let pick = || {
        let usual = if is_filled { total } else { (total / 8).clamp(1024, 16_384) };
        let count = data.get(sim::GUIDE_COUNT).filter(|&count| count > 0);
        pick_guides(strands, count.map_or(usual, |count| count as usize))
    };
    (authored_guides(strands, data).unwrap_or_else(pick), warning)
}

fn lay_out(strands: &Strands, chosen: &[u32]) -> Result<(Vec<Guide>, u32), GuidesError> {
    let mut guides = Vec::new();
    let mut nodes = 0;
    for bundle in chosen.chunks(BUNDLE) {
        guides.extend(bundle.iter().zip(nodes as u32..).map(|(&strand, node)| {
            let range = strands.range(strand as usize);
            Guide { node, point: range.start as u32, count: range.len() as u32, strand }
        }));
        nodes += BUNDLE * guides[guides.len() - 1].count as usize;
        if nodes > MAX_NODES {
            return Err(GuidesError::TooManyNodes);
        }
    }
    if guides.is_empty() {
        return Err(GuidesError::NoLength);
    }
    Ok((guides, nodes as u32))
}

fn follow(strands: &Strands, strand: usize, weights: &GuideWeights, all: &[Guide]) -> Follower {
    let range = strands.range(strand);
    let guides = weights.guides.map(|guide| all[guide as usize]);
    let [first, second, third] = weights.weights;
    // Ten bits for each guide, the first in the lowest.
    let segments = guides.iter().rev().fold(0, |packed, guide| packed << 10 | (guide.count - 1));
    Follower {
        point: range.start as u32,
        count: range.len() as u32,
        strand: strand as u32,
        weights: bytemuck::cast(
            [second, third].map(|weight| (weight * f32::from(u16::MAX)) as u16),
        ),
        nodes: guides.map(|guide| guide.node),
        segments: if first > 0.0 { segments } else { 0 },
    }
}
