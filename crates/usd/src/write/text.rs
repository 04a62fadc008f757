//! The text format, `.usda`.

use std::fs::File;
use std::io::{self, Write};

use super::encoder::{Declaration, Encoder};
use super::value::{Literal, Metadata, Target};

/// Text is handed to the file in pieces of about this size, which makes system calls negligible.
const FLUSH_BYTES: usize = 1 << 16;

#[derive(Debug)]
pub struct TextEncoder {
    out: File,
    text: String,
    depth: usize,
}

impl TextEncoder {
    pub fn new(out: File) -> Self {
        Self { out, text: "#usda 1.0\n".into(), depth: 0 }
    }

    fn start_property(&mut self, Declaration { type_name, name }: Declaration<'_>, suffix: &str) {
        self.indent();
        self.text.extend([type_name, " ", name, suffix]);
    }

    fn trailing_metadata(&mut self, metadata: &Metadata) {
        if !metadata.entries.is_empty() {
            self.text.push(' ');
            self.metadata(metadata);
        }
    }

    fn metadata(&mut self, metadata: &Metadata) {
        self.text.push_str("(\n");
        self.depth += 1;
        for entry in &metadata.entries {
            self.indent();
            self.text.extend([entry, "\n"]);
        }
        self.depth -= 1;
        self.indent();
        self.text.push(')');
    }

    fn open_block(&mut self, start: &str) -> io::Result<()> {
        self.text.push_str(start);
        self.depth += 1;
        self.end_line()
    }

    fn indent(&mut self) {
        // Indenting without end would make a deep hierarchy's size quadratic.
        self.text.extend(std::iter::repeat_n("    ", self.depth.min(16)));
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.text.push('\n');
        if self.text.len() >= FLUSH_BYTES {
            self.out.write_all(self.text.as_bytes())?;
            self.text.clear();
        }
        Ok(())
    }
}

impl Encoder for TextEncoder {
    fn takes_packed(&self) -> bool {
        false
    }

    fn layer_metadata(&mut self, metadata: &Metadata) -> io::Result<()> {
        if metadata.entries.is_empty() {
            return Ok(());
        }
        self.metadata(metadata);
        self.end_line()
    }

    fn open_prim(
        &mut self,
        specifier: &str,
        type_name: &str,
        name: &str,
        metadata: &Metadata,
    ) -> io::Result<()> {
        self.end_line()?;
        self.indent();
        for word in [specifier, type_name].into_iter().filter(|word| !word.is_empty()) {
            self.text.extend([word, " "]);
        }
        name.spell(&mut self.text);
        self.trailing_metadata(metadata);
        self.end_line()?;
        self.indent();
        self.open_block("{")
    }

    fn open_variant_set(&mut self, name: &str) -> io::Result<()> {
        self.indent();
        self.text.push_str("variantSet ");
        name.spell(&mut self.text);
        self.open_block(" = {")
    }

    fn open_variant(&mut self, name: &str, metadata: &Metadata) -> io::Result<()> {
        self.indent();
        name.spell(&mut self.text);
        self.trailing_metadata(metadata);
        self.open_block(" {")
    }

    fn close(&mut self) -> io::Result<()> {
        self.depth -= 1;
        self.indent();
        self.text.push('}');
        self.end_line()
    }

    fn attribute(
        &mut self,
        declaration: Declaration<'_>,
        default: Option<&dyn Literal>,
        metadata: &Metadata,
    ) -> io::Result<()> {
        self.start_property(declaration, if default.is_some() { " = " } else { "" });
        default.inspect(|value| value.spell(&mut self.text));
        self.trailing_metadata(metadata);
        self.end_line()
    }

    fn open_samples(&mut self, declaration: Declaration<'_>) -> io::Result<()> {
        self.start_property(declaration, ".timeSamples");
        self.open_block(" = {")
    }

    fn sample(&mut self, _: Declaration<'_>, time: f64, value: &dyn Literal) -> io::Result<()> {
        self.indent();
        time.spell(&mut self.text);
        self.text.push_str(": ");
        value.spell(&mut self.text);
        self.text.push(',');
        self.end_line()
    }

    fn close_samples(&mut self, _: Declaration<'_>) -> io::Result<()> {
        self.close()
    }

    fn connect(&mut self, declaration: Declaration<'_>, source: &str) -> io::Result<()> {
        self.start_property(declaration, ".connect = ");
        Target(source).spell(&mut self.text);
        self.end_line()
    }

    fn relationship(&mut self, name: &str, targets: &[&str]) -> io::Result<()> {
        self.start_property(Declaration { type_name: "rel", name }, " = ");
        match targets {
            [] => self.text.push_str("None"),
            [target] => Target(target).spell(&mut self.text),
            _ => targets.iter().copied().map(Target).collect::<Vec<_>>().spell(&mut self.text),
        }
        self.end_line()
    }

    fn finish(&mut self) -> io::Result<()> {
        self.out.write_all(self.text.as_bytes())?;
        self.out.sync_all()
    }
}
