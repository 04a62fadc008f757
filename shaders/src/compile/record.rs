//! `#record` structs: their packed layout, and the WGSL that loads and stores them.

/// A struct whose fields lie in the heap without padding.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub file: String,
    pub line: usize,
    pub name: String,
    aligned: bool,
    shape: Shape,
}

/// Why a struct can't be a record.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RecordError {
    #[error("#record must stand just before a struct")]
    NoStruct,
    #[error("`{0}` has no type")]
    NoType(String),
    #[error("`{field}`: a record can't hold a `{type_name}`")]
    BadType { field: String, type_name: String },
    #[error("`{name}` has {words} words: pad it to a multiple of 4")]
    Unaligned { name: String, words: usize },
}

/// A WGSL type, seen as a tree of 32-bit words.
#[derive(Clone, Debug)]
struct Shape {
    type_name: String,
    /// Each part with the suffix that selects it (`.field` or `[0]`). A scalar has none.
    parts: Vec<(String, Shape)>,
}

impl Record {
    /// Parses the struct at the start of `text`, whose fields may be of the `known` records.
    pub fn parse(
        (file, line): (&str, usize),
        text: &str,
        aligned: bool,
        known: &[Record],
    ) -> Result<Self, RecordError> {
        let code: String = text
            .lines()
            .flat_map(|line| line.split("//").next())
            .flat_map(str::split_whitespace)
            .collect();
        let (name, body) = code
            .strip_prefix("struct")
            .and_then(|rest| rest.split_once('}')?.0.split_once('{'))
            .ok_or(RecordError::NoStruct)?;

        let mut parts = Vec::new();
        for field in split_fields(body) {
            let (field, type_name) =
                field.split_once(':').ok_or_else(|| RecordError::NoType(field.into()))?;
            let shape = Shape::parse(type_name, known).ok_or_else(|| RecordError::BadType {
                field: field.into(),
                type_name: type_name.into(),
            })?;
            parts.push((format!(".{field}"), shape));
        }

        let shape = Shape { type_name: name.to_owned(), parts };
        if aligned && !shape.words().is_multiple_of(4) {
            return Err(RecordError::Unaligned { name: name.into(), words: shape.words() });
        }
        Ok(Self { file: file.to_owned(), line, name: name.to_owned(), aligned, shape })
    }

    pub fn words(&self) -> usize {
        self.shape.words()
    }

    /// Each field's name and offset in words.
    pub fn fields(&self) -> impl Iterator<Item = (&str, usize)> {
        self.shape.parts.iter().scan(0, |next, (suffix, shape)| {
            let offset = *next;
            *next += shape.words();
            Some((&suffix[1..], offset))
        })
    }

    /// The fields of a Rust struct with the same layout, each after `visibility`.
    #[allow(dead_code, reason = "only the build script calls it")]
    pub fn rust_fields(&self, visibility: &str) -> String {
        let field = |(suffix, shape): &(String, Shape)| {
            format!("{visibility} {}: {},", &suffix[1..], shape.rust_type())
        };
        self.shape.parts.iter().map(field).collect()
    }

    /// The record's constants, loader and storer.
    pub fn declarations(&self) -> String {
        let name = &self.name;
        let mut text = format!("const {name}_WORDS = {}u;\n", self.words());
        for (field, offset) in self.fields() {
            text += &format!("const {name}_{field} = {offset}u;\n");
        }

        let (width, access) = if self.aligned { (4, "aligned_vec4u") } else { (1, "u32") };
        let mut loads = String::new();
        let mut stores = String::new();
        for (index, words) in self.shape.flatten("value").chunks(width).enumerate() {
            let address = format!("address + {}u", index * width);
            let value = if self.aligned { "vec4u" } else { "u32" };
            loads += &format!("let w{index} = load_{access}({address});\n");
            stores += &format!("store_{access}({address}, {value}({}));\n", words.join(", "));
        }

        let mut words = (0..).map(|word| match self.aligned {
            true => format!("w{}[{}]", word / 4, word % 4),
            false => format!("w{word}"),
        });
        let value = self.shape.construct(&mut words);
        text += &format!("fn load_{name}(address: u32) -> {name} {{ {loads} return {value}; }}\n");
        text + &format!("fn store_{name}(address: u32, value: {name}) {{ {stores} }}\n")
    }
}

impl Shape {
    fn parse(type_name: &str, known: &[Record]) -> Option<Self> {
        if let Some(record) = known.iter().find(|record| record.name == type_name) {
            return Some(record.shape.clone());
        }

        // All other types are rows of equal parts: `mat3x4f` is three `vec4f`, and that is four `f32`.
        let (element, count) = if matches!(type_name, "u32" | "i32" | "f32") {
            return Some(Self { type_name: type_name.to_owned(), parts: Vec::new() });
        } else if let Some(rest) = type_name.strip_prefix("array<") {
            let (element, count) = rest.strip_suffix('>')?.rsplit_once(',')?;
            (element.to_owned(), count.trim_end_matches('u'))
        } else if let Some(rest) = type_name.strip_prefix("mat") {
            let (columns, column) = rest.split_once('x')?;
            (format!("vec{column}"), columns)
        } else {
            let (count, scalar) = type_name.strip_prefix("vec")?.split_at_checked(1)?;
            let scalar = scalar.trim_matches(['<', '>']).trim_end_matches("32");
            (format!("{scalar}32"), count)
        };

        let element = Self::parse(&element, known)?;
        let count = count.parse::<u8>().ok().filter(|&count| count > 0)?;
        let parts = (0..count).map(|index| (format!("[{index}]"), element.clone())).collect();
        Some(Self { type_name: type_name.to_owned(), parts })
    }

    fn words(&self) -> usize {
        self.parts.iter().map(|(_, part)| part.words()).sum::<usize>().max(1)
    }

    /// `glam`'s four-wide types are aligned to 16 bytes, which a packed record can't promise, so
    /// arrays stand for them. A record within another keeps its name.
    fn rust_type(&self) -> String {
        match (self.type_name.as_str(), self.parts.first()) {
            ("vec2f", _) => "::glam::Vec2".to_owned(),
            ("mat3x3f", _) => "::glam::Mat3".to_owned(),
            ("vec3f", _) => "::glam::Vec3".to_owned(),
            (_, Some((suffix, element))) if suffix.starts_with('[') => {
                format!("[{}; {}]", element.rust_type(), self.parts.len())
            }
            (name, _) => name.to_owned(),
        }
    }

    /// An expression that builds a value from the next `words`.
    fn construct(&self, words: &mut dyn Iterator<Item = String>) -> String {
        if self.parts.is_empty() {
            return format!("bitcast<{}>({})", self.type_name, words.next().unwrap_or_default());
        }
        let parts: Vec<_> = self.parts.iter().map(|(_, part)| part.construct(words)).collect();
        format!("{}({})", self.type_name, parts.join(", "))
    }

    /// An expression for each word of `value`.
    fn flatten(&self, value: &str) -> Vec<String> {
        if self.parts.is_empty() {
            return vec![format!("bitcast<u32>({value})")];
        }
        let parts = self.parts.iter();
        parts.flat_map(|(suffix, part)| part.flatten(&format!("{value}{suffix}"))).collect()
    }
}

/// Splits at the commas that are outside angle brackets.
fn split_fields(body: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == ',' && depth == 0
    };
    body.split(is_separator).filter(|field| !field.is_empty())
}
