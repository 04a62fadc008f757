//! `cargo xtask cycles`: no modules import each other in a circle.
//!
//! The children of one module, each taken with all that lies in it, must have an order in which
//! each names only earlier ones. A child may use what its parent defines.

mod modules;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use self::modules::{Modules, Segments};

/// For each module, the siblings that it imports, with one path that does so.
type Imports = BTreeMap<Segments, BTreeMap<Segments, String>>;

pub fn check() -> io::Result<()> {
    let mut crates = Vec::from(["benches", "shaders", "xtask"].map(PathBuf::from));
    for entry in fs::read_dir("crates")? {
        crates.push(entry?.path());
    }
    let mut report = String::new();
    for folder in crates {
        let library = folder.join("src/lib.rs");
        let root = if library.exists() { library } else { folder.join("src/main.rs") };
        for cycle in cycles(&Modules::read(&root)?) {
            report += &format!("\nin {}:\n  {}", folder.display(), cycle.join("\n  "));
        }
    }
    match report.is_empty() {
        true => Ok(()),
        false => Err(io::Error::other(format!("modules import each other in a circle{report}"))),
    }
}

fn imports(modules: &Modules) -> Imports {
    let mut imports = Imports::new();
    for (name, module) in &modules.0 {
        for path in &module.paths {
            let definer = modules.definer(name, path);
            if let Some(fork) = name.iter().zip(&definer).position(|(a, b)| a != b) {
                let siblings = imports.entry(name[..=fork].to_vec()).or_default();
                let example = format!("{} uses {}", name.join("::"), path.join("::"));
                siblings.entry(definer[..=fork].to_vec()).or_insert(example);
            }
        }
    }
    imports
}

/// The shortest cycle through each module that is on one, as the imports that form it.
fn cycles(modules: &Modules) -> Vec<Vec<String>> {
    let imports = imports(modules);
    let shortest = |start: &Segments| {
        let mut reached = vec![(start, Vec::new())];
        for next in 0.. {
            let (module, way) = reached.get(next)?.clone();
            for (target, example) in imports.get(module).into_iter().flatten() {
                let way = [&way, std::slice::from_ref(example)].concat();
                if target == start {
                    return Some(way);
                }
                if reached.iter().all(|(known, _)| *known != target) {
                    reached.push((target, way));
                }
            }
        }
        None
    };
    let mut cycles = Vec::from_iter(imports.keys().filter_map(shortest));
    cycles.iter_mut().for_each(|cycle| cycle.sort());
    cycles.sort();
    cycles.dedup();
    cycles
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cycles_in(source: &str) -> Vec<Vec<String>> {
        let mut modules = Modules::default();
        modules.scan(source.parse().unwrap(), "".as_ref(), &[]).unwrap();
        cycles(&modules)
    }

    #[test]
    fn a_cycle_is_found_through_children_macros_and_re_exports() {
        let source = "pub use b::{B as Renamed};
            mod a { mod inner { use crate::{Other, Renamed}; } }
            mod b { fn f() { vec![super::c::C::new()]; } }
            mod c { use crate::a::{self, A}; }";
        let cycle = ["a::inner uses crate::Renamed", "b uses super::c::C::new", "c uses crate::a"];
        assert_eq!(cycles_in(source), [cycle]);
    }

    #[test]
    fn parents_visibility_and_tests_close_no_cycle() {
        let source = "struct Shared(a::A);
            mod a { use crate::{Shared, b::B}; }
            mod b { pub(in crate::a) struct B(super::Shared); mod tests { use crate::a::A; } }";
        assert_eq!(cycles_in(source), Vec::<Vec<String>>::new());
    }
}
