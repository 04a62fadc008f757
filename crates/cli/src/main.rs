//! The `primrow` program.

mod bake;
mod bench;
mod demo;
mod devices;
mod flags;
mod groom;
mod inspect;
mod memory;
mod parse;
mod render;
mod session;
mod terminal;
#[cfg(feature = "viewer")]
mod view;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

/// Keeps a USD scene resident on a Vulkan GPU, with its hair deformed there.
#[derive(Parser)]
#[command(
    name = "primrow",
    version,
    after_help = "\
Examples:
  primrow demo
  primrow view scene.usdz
  primrow render scene.usdc --frames 1:48 -o frames/f.##.png

Exit status: 0 done, 1 failed, 2 wrong usage."
)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Render(render::Render),
    #[cfg(feature = "viewer")]
    View(view::View),
    Inspect(inspect::Inspect),
    #[command(subcommand)]
    Groom(groom::Groom),
    Bake(bake::Bake),
    #[command(subcommand)]
    Bench(bench::Bench),
    /// Lists Vulkan devices, and why any can't be used
    Devices,
    /// Prints a script that completes primrow's commands in a shell
    #[command(after_help = "Example:\n  source <(primrow completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    // This comes first: mimalloc returns nothing until the first memory that was freed is due.
    memory::return_after(memory::SOON);
    let command = Program::parse().command;
    // A benchmark of a generated scene loads it again and again, into the memory of the last load.
    if matches!(&command, Command::Bench(bench) if !bench.has_file()) {
        memory::return_after(memory::USUAL);
    }
    let outcome = match command {
        Command::Render(command) => command.run(),
        Command::Demo(command) => command.run(),
        #[cfg(feature = "viewer")]
        Command::View(command) => command.run(),
        Command::Inspect(command) => command.run(),
        Command::Groom(command) => command.run(),
        Command::Bake(command) => command.run(),
        Command::Bench(command) => command.run(),
        Command::Devices => devices::run(),
        Command::Completions { shell } => print_completions(shell),
    };
    let Err(mut error) = outcome else { return ExitCode::SUCCESS };
    // The libraries' errors name their files, so a bare one comes from printing the results.
    if let Some(cause) = error.downcast_ref::<io::Error>() {
        if cause.kind() == io::ErrorKind::BrokenPipe {
            // A reader such as `head` has seen all that it wants.
            return ExitCode::SUCCESS;
        }
        error = error.context("cannot write to standard output");
    }
    terminal::error(&error);
    ExitCode::FAILURE
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Program::command(), "primrow", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
