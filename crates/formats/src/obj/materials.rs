//! The `.mtl` files that an OBJ file names, as materials.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;
use std::{fs, io};

use glam::{Vec2, Vec3};
use primrow_scene::schema::material::{self, SURFACE};
use primrow_scene::{Asset, Container, Field, Locator, Token, decode_text};

use super::fault::Quoted;
use super::text;

/// Statements that change nothing in a surface of this model.
const IGNORED: [&str; 8] = ["ka", "ks", "illum", "tf", "map_ka", "sharpness", "aniso", "anisor"];

/// The statements of one number.
const NUMBERS: [(&str, Field<f32>); 6] = [
    ("d", material::OPACITY),
    ("ni", material::IOR),
    ("pr", material::ROUGHNESS),
    ("pm", material::METALLIC),
    ("pc", material::CLEARCOAT),
    ("pcr", material::CLEARCOAT_ROUGHNESS),
];

/// The statements of a texture, each with its input and the channel that it reads.
const MAPS: [(&str, Locator, Token); 6] = [
    ("map_kd", material::DIFFUSE_COLOR.locator(), material::RGB),
    ("map_ke", material::EMISSIVE_COLOR.locator(), material::RGB),
    ("map_d", material::OPACITY.locator(), material::R),
    ("map_pr", material::ROUGHNESS.locator(), material::R),
    ("map_pm", material::METALLIC.locator(), material::R),
    ("norm", material::NORMAL.locator(), material::RGB),
];

/// The materials of all files so far, by name.
#[derive(Default)]
pub struct Library {
    pub materials: HashMap<String, Container>,
    pub warnings: BTreeSet<String>,
}

impl Library {
    /// Reads the files of a `mtllib` statement: one name, which may have spaces, or else several.
    pub fn read(&mut self, folder: &Path, names: &str) {
        let is_one = resolve(folder, names).is_file();
        for name in if is_one { vec![names] } else { names.split(' ').collect() } {
            let file = resolve(folder, name);
            match read_file(&file) {
                Ok(bytes) => self.parse(&decode_text(&bytes), file.parent().unwrap_or(folder)),
                Err(cause) => {
                    let name = Quoted::new(name);
                    self.warnings.insert(format!("the materials of {name} are left out: {cause}"));
                }
            }
        }
    }

    fn parse(&mut self, text: &str, folder: &Path) {
        let mut current = None;
        let mut unread = None;
        for (line, statement) in text::statements(text) {
            let words = Vec::from_iter(statement.split_whitespace());
            let [keyword, words @ ..] = &words[..] else { continue };
            let keyword = keyword.to_ascii_lowercase();
            if keyword == "newmtl" {
                let empty = Container::default().with(SURFACE, Container::default());
                current =
                    Some(self.materials.entry(words.join(" ")).insert_entry(empty).into_mut());
            } else if let Some(data) = &mut current {
                match apply(data, &keyword, words, folder) {
                    Some(changed) => **data = changed,
                    None => _ = unread.get_or_insert((line, keyword)),
                }
            }
        }
        if let Some((line, keyword)) = unread {
            let keyword = Quoted::new(&keyword);
            self.warnings.insert(format!(
                "statements of a .mtl file are left out, first {keyword} on line {line}"
            ));
        }
    }
}

/// A material after one statement; none if that is not understood.
fn apply(data: &Container, keyword: &str, words: &[&str], folder: &Path) -> Option<Container> {
    let number = |at: usize| words.get(at)?.parse().ok().filter(|it: &f32| it.is_finite());
    let color = || Some(Vec3::new(number(0)?, number(1).or(number(0))?, number(2).or(number(0))?));
    // A texture wins over a value, in whichever order they come.
    let is_textured = |input: Token| data.container(SURFACE.locator().child(input)).is_some();

    if let Some(&(_, input, channel)) = MAPS.iter().find(|map| map.0 == keyword) {
        let mut texture = texture(input, channel, words, folder)?;
        // An opacity that names the colour's own image means its alpha.
        let color = data.container(material::DIFFUSE_COLOR).and_then(|it| it.get(material::FILE));
        if input == material::OPACITY.locator() && color == texture.get(material::FILE) {
            texture = texture.with(material::CHANNEL, material::A);
        }
        return Some(data.with_source(input, texture));
    }
    let (at, value): (_, primrow_scene::Value) = match keyword {
        "kd" => (material::DIFFUSE_COLOR.name(), color()?.into()),
        "ke" => (material::EMISSIVE_COLOR.name(), color()?.into()),
        "tr" => (material::OPACITY.name(), (1.0 - number(0)?).into()),
        "ns" if data.source(material::ROUGHNESS).is_some() => return Some(data.clone()),
        // The inverse of how Blender writes its roughness as an exponent.
        "ns" => (
            material::ROUGHNESS.name(),
            (1.0 - (number(0)? / 1000.0).clamp(0.0, 1.0).sqrt()).into(),
        ),
        _ if IGNORED.contains(&keyword) => return Some(data.clone()),
        _ => (NUMBERS.iter().find(|it| it.0 == keyword)?.1.name(), number(0)?.into()),
    };
    Some(if is_textured(at) {
        data.clone()
    } else {
        data.with_source(SURFACE.locator().child(at), value)
    })
}

/// Options such as `-s 2 2 1` come first, and the rest is the file's name.
fn texture(input: Locator, channel: Token, mut words: &[&str], folder: &Path) -> Option<Container> {
    let mut texture = Container::default();
    let mut wrap = material::REPEAT;
    while let [option, rest @ ..] = words
        && option.starts_with('-')
    {
        let numbers = Vec::from_iter(rest.iter().map_while(|word| word.parse::<f32>().ok()));
        match (*option, &numbers[..]) {
            ("-s", &[u, v, ..]) => texture = texture.with(material::UV_SCALE, Vec2::new(u, v)),
            ("-o", &[u, v, ..]) => {
                texture = texture.with(material::UV_TRANSLATION, Vec2::new(u, v))
            }
            ("-clamp", _) if rest.first() == Some(&"on") => wrap = material::CLAMP,
            _ => {}
        }
        words = rest.get(numbers.len().max(1)..)?;
    }
    if input == material::NORMAL.locator() {
        texture = texture
            .with(material::SCALE, glam::Vec4::splat(2.0))
            .with(material::BIAS, glam::Vec4::NEG_ONE);
    }
    let name = resolve(folder, &words.join(" ")).display().to_string();
    let is_color = channel == material::RGB && input != material::NORMAL.locator();
    let texture = texture
        .with(material::FILE, Arc::new(ImageFile(name)) as Arc<dyn Asset>)
        .with(material::PRIMVAR, material::ST)
        .with(material::CHANNEL, channel)
        .with(material::SOURCE_COLOR_SPACE, if is_color { material::SRGB } else { material::RAW });
    (!words.is_empty()).then(|| texture.with(material::WRAP_S, wrap).with(material::WRAP_T, wrap))
}

/// Files from Windows use its separator.
fn resolve(folder: &Path, name: &str) -> PathBuf {
    folder.join(name.replace('\\', "/"))
}

/// Anything but a regular file is refused, since reading a pipe or a device might never end.
fn read_file(file: &Path) -> io::Result<Vec<u8>> {
    if fs::metadata(file)?.is_file() {
        fs::read(file)
    } else {
        Err(io::Error::other("it is not a file"))
    }
}

struct ImageFile(String);

impl Asset for ImageFile {
    fn name(&self) -> &str {
        &self.0
    }

    fn version(&self) -> u64 {
        let modified = fs::metadata(&self.0).and_then(|metadata| metadata.modified()).ok();
        modified
            .and_then(|it| it.duration_since(UNIX_EPOCH).ok())
            .map_or(0, |it| it.as_nanos() as u64)
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        read_file(Path::new(&self.0))
    }
}
