//! Wavefront OBJ files.

mod fault;
mod materials;
mod object;
mod text;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use glam::{Vec2, Vec3};
use primrow_scene::schema::{prim, types};
use primrow_scene::{Path, Prim, Token, decode_text};

use crate::ParseError;
use fault::{Fault, Quoted};
use materials::Library;
use object::{Corner, Object, Vertices};

/// Statements that change nothing in what is drawn here.
const IGNORED: [&str; 9] =
    ["g", "s", "usemap", "maplib", "mg", "lod", "bevel", "c_interp", "d_interp"];

/// Its materials are read only if its `folder` is known.
pub fn parse(
    file: &[u8],
    folder: Option<&std::path::Path>,
) -> Result<Vec<(Path, Prim)>, ParseError> {
    let text = decode_text(file);
    let mut parser = Parser::default();
    for (line, statement) in text::statements(&text) {
        parser
            .read(line, &statement)
            .map_err(|fault| ParseError::Line { line, problem: fault.to_string() })?;
    }
    parser.finish(folder)
}

#[derive(Default)]
struct Parser {
    vertices: Vertices,
    /// Each object, under its name as a prim.
    objects: Vec<(String, Object)>,
    /// The index of each object, by its name in the file.
    by_name: HashMap<String, usize>,
    current: Option<usize>,
    /// The rest of each `mtllib` statement.
    libraries: BTreeSet<String>,
    /// The names that `usemtl` has given, each with its number, and the number in use.
    materials: BTreeMap<String, usize>,
    material: Option<usize>,
    /// For points, UVs and normals: the largest index and its line. It may run ahead of them.
    largest: [(usize, usize); 3],
    /// The first statement that was not understood, and how many there were.
    unknown: Option<(String, usize)>,
}

impl Parser {
    fn read(&mut self, line: usize, statement: &str) -> Result<(), Fault> {
        let mut words = statement.split_whitespace();
        let Some(keyword) = words.next() else { return Ok(()) };
        let is = |name: &str| keyword.eq_ignore_ascii_case(name);

        if is("v") {
            let (numbers, count) = text::numbers::<6>(words, 3)?;
            self.vertices.points.push(Vec3::from_slice(&numbers));
            self.vertices.colors.push((count >= 6).then(|| Vec3::from_slice(&numbers[3..])));
        } else if is("vt") {
            self.vertices.uvs.push(Vec2::from(text::numbers(words, 1)?.0));
        } else if is("vn") {
            self.vertices.normals.push(Vec3::from(text::numbers(words, 3)?.0));
        } else if is("f") || is("fo") || is("l") {
            let corners =
                words.map(|word| self.corner(line, word)).collect::<Result<Vec<_>, _>>()?;
            let index = self.current.unwrap_or_else(|| self.select("Mesh"));
            let object = &mut self.objects[index].1;
            if is("l") {
                object.add_line(&corners)?
            } else {
                object.add_face(&corners, self.material)?
            }
        } else if is("o") {
            self.select(&words.collect::<Vec<_>>().join("_"));
        } else if is("mtllib") {
            self.libraries.insert(words.collect::<Vec<_>>().join(" "));
        } else if is("usemtl") {
            let next = self.materials.len();
            self.material =
                Some(*self.materials.entry(words.collect::<Vec<_>>().join(" ")).or_insert(next));
        } else if !IGNORED.into_iter().any(is) {
            let first = || (format!("{} on line {line}", Quoted::new(keyword)), 0);
            self.unknown.get_or_insert_with(first).1 += 1;
        }
        Ok(())
    }

    /// Makes the object called `name` the current one.
    fn select(&mut self, name: &str) -> usize {
        let name = if name.is_empty() { "Mesh" } else { name };
        let index = *self.by_name.entry(name.into()).or_insert_with(|| {
            self.objects.push((text::identifier(name), Object::default()));
            self.objects.len() - 1
        });
        *self.current.insert(index)
    }

    /// Reads `point`, `point/uv`, `point//normal` or `point/uv/normal`.
    fn corner(&mut self, line: usize, word: &str) -> Result<Corner, Fault> {
        let malformed = || Fault::NotCorner(Quoted::new(word));
        let mut indices = [None; 3];
        for (kind, part) in word.split('/').enumerate().filter(|(_, part)| !part.is_empty()) {
            let count = *self.vertices.counts().get(kind).ok_or_else(malformed)?;
            indices[kind] = match part.parse::<i32>().map_err(|_| malformed())? {
                0 if kind == 0 => return Err(Fault::VertexZero),
                // Some exporters write 0 for a UV or a normal that is not there.
                0 => None,
                index @ 1.. => {
                    let (largest, _) = self.largest[kind];
                    if index as usize > largest {
                        self.largest[kind] = (index as usize, line);
                    }
                    Some(index as u32 - 1)
                }
                back => match count.checked_sub(back.unsigned_abs() as usize) {
                    Some(index) => Some(index as u32),
                    None => return Err(Fault::BeforeStart(back)),
                },
            };
        }
        let [point, uv, normal] = indices;
        Ok(Corner { point: point.ok_or_else(malformed)?, uv, normal })
    }

    fn finish(self, folder: Option<&std::path::Path>) -> Result<Vec<(Path, Prim)>, ParseError> {
        let mut warnings = Vec::new();
        for (kind, name) in ["vertex", "UV", "normal"].into_iter().enumerate() {
            let (index, line) = self.largest[kind];
            let count = self.vertices.counts()[kind];
            let problem = format!("{name} {index} is used, but the file has only {count}");
            if index > count && kind == 0 {
                return Err(ParseError::Line { line, problem: problem + "; export it again" });
            } else if index > count {
                warnings
                    .push(format!("line {line}: {problem}, so it is left out; export it again"));
            }
        }
        if let Some((first, count)) = self.unknown {
            warnings.push(format!(
                "{count} statements are left out, first {first}; export polygons or polylines"
            ));
        }

        let mut prims = Vec::new();
        let mut taken = HashMap::new();
        let materials = match folder.filter(|_| !self.libraries.is_empty()) {
            Some(folder) => {
                let mut library = Library::default();
                self.libraries.iter().for_each(|names| library.read(folder, names));
                define_materials(&self.materials, library, &mut taken, &mut warnings)
            }
            None => BTreeMap::new(),
        };
        let path_of = |material| materials.get(&material).map(|(path, _): &(Path, Prim)| *path);
        for (name, object) in self.objects {
            for prim in object.into_prims(&self.vertices, &path_of) {
                prims.push((Path::ROOT.child(unique(&name, &mut taken)), prim));
            }
        }
        if prims.is_empty() {
            return Err(ParseError::Empty);
        }
        prims.extend(materials.into_values());
        if !warnings.is_empty() {
            let warnings: Vec<Arc<str>> = warnings.into_iter().map(Arc::from).collect();
            prims.insert(0, (Path::ROOT, Prim::default().with(prim::WARNINGS, warnings)));
        }
        Ok(prims)
    }
}

/// A prim beneath `/Materials` for each of the `used` materials that `library` has, by its number.
fn define_materials(
    used: &BTreeMap<String, usize>,
    mut library: Library,
    taken: &mut HashMap<String, usize>,
    warnings: &mut Vec<String>,
) -> BTreeMap<usize, (Path, Prim)> {
    let scope = Path::ROOT.child(unique("Materials", taken));
    let mut names = HashMap::new();
    let mut prims = BTreeMap::new();
    let mut missing = None;
    for (name, &number) in used {
        match library.materials.remove(name) {
            Some(data) => {
                let path = scope.child(unique(&text::identifier(name), &mut names));
                prims.insert(number, (path, Prim { kind: types::MATERIAL, data }));
            }
            None => _ = missing.get_or_insert(name),
        }
    }
    if let Some(name) = missing.filter(|_| library.warnings.is_empty()) {
        warnings.push(format!("no .mtl file defines the material {}", Quoted::new(name)));
    }
    warnings.extend(library.warnings);
    prims
}

/// `name`, with a number after it if it is taken. `taken` holds the last number tried for each.
fn unique(name: &str, taken: &mut HashMap<String, usize>) -> Token {
    let mut candidate = name.to_owned();
    while taken.contains_key(&candidate) {
        let number = taken.entry(name.into()).and_modify(|number| *number += 1).or_default();
        candidate = format!("{name}_{number}");
    }
    let token = Token::new(&candidate);
    taken.insert(candidate, 1);
    token
}
