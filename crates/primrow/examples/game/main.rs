//! A small game in plain `ash`. It skins its own characters, draws its own lit scene, spawns and
//! removes furry creatures at a variable time step, and has primrow draw their hair into its targets.
//!
//! All that concerns primrow is in `game.rs`, and the prims are in `creature.rs`. The rest is what
//! any engine has already.
//!
//! ```sh
//! cargo run --release --example game -- [FOLDER [WIDTH [STRANDS [SECONDS]]]]
//! ```
#![allow(unsafe_code)]

mod creature;
mod engine;
mod game;
#[cfg(test)]
mod tests;
#[path = "../host/vulkan.rs"]
mod vulkan;

use std::path::PathBuf;

use primrow::glam::{DVec3, vec3};
use primrow::gpu::Features;

use creature::{Pose, Species};
use game::Game;
use vulkan::Vulkan;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The seconds between one spawn and the next, and between one picture and the next.
const BEAT: f64 = 0.5;

/// The oldest creature leaves when there are more than this.
const HERD: usize = 5;

/// From 11 to 23 ms, in no pattern. A game would read its clock.
fn time_step(frame: u64) -> f64 {
    0.011 + 0.012 * (frame as f64 * 0.618_034).fract()
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().unwrap_or("out/game".to_owned()));
    let mut number = |default| arguments.next().map_or(Ok(default), |text| text.parse::<u32>());
    let width = number(1280)?.clamp(16, 4096);
    let strands = number(40_000)?;
    let seconds = arguments.next().map_or(Ok(4.0), |text| text.parse())?;
    std::fs::create_dir_all(&folder)?;

    let vulkan = Vulkan::new(Features::required(), None)?;
    let species = Species::new(strands as usize)?;
    let mut game = Game::new(&vulkan, &species, [width, width * 9 / 16])?;
    let coats = [vec3(0.55, 0.2, 0.05), vec3(0.8, 0.72, 0.55), vec3(0.1, 0.06, 0.04)];
    let mut beats = 0;
    while game.time < seconds {
        if game.time >= BEAT * beats as f64 {
            if game.creatures.len() == HERD {
                game.remove(0);
            }
            let born = game.time;
            let motion = move |time| Pose::hopping(time - born, beats as f64);
            game.spawn(coats[beats % coats.len()], Box::new(motion));
            beats += 1;
        }

        let angle = 0.15 * game.time - 0.3;
        game.eye = DVec3::new(3.0 * angle.sin(), 1.3, 3.0 * angle.cos());
        game.frame(time_step(game.frames))?;

        if game.time >= BEAT * beats as f64 {
            let file = folder.join(format!("game.{beats:02}.png"));
            game.engine.picture()?.save(&file)?;
            println!("{}", file.display());
        }
    }
    for warning in game.runtime.bridge().warnings().list() {
        eprintln!("{warning}");
    }
    Ok(())
}
