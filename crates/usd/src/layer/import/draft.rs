//! A layer that is put together by path, in any order.

use foldhash::{HashMap, HashSet};
use primrow_scene::{Path, Token, Value};

use crate::datum::Datum;
use crate::layer::list::Edit;
use crate::layer::{
    Builder, Entry, Form, Layer, Metadata, PrimFields, Property, Specifier, Target,
};
use crate::time::Signal;

/// What a draft says about one prim or variant.
#[derive(Default)]
pub struct Spec {
    name: Token,
    pub specifier: Specifier,
    pub kind: Token,
    pub metadata: Metadata,
    properties: Vec<(Token, Property)>,
    children: Vec<Path>,
}

#[derive(Default)]
pub struct Draft {
    specs: HashMap<Path, Spec>,
    /// For each name that was asked for twice, the last number that was tried after it.
    numbers: HashMap<Path, u32>,
    warnings: Vec<String>,
    warned: HashSet<String>,
}

impl Draft {
    /// The spec at `path`. It starts as an `over`, and so do its missing ancestors.
    pub fn spec(&mut self, path: Path) -> &mut Spec {
        let missing = path.ancestors().take_while(|step| !self.specs.contains_key(step));
        for step in Vec::from_iter(missing).into_iter().rev() {
            self.specs.insert(step, Spec { name: step.name(), ..Spec::default() });
            if let Some(parent) = step.parent() {
                self.specs.entry(parent).or_default().children.push(step);
            }
        }
        self.specs.entry(path).or_default()
    }

    /// Defines a new child of `parent`, with a name as near to `name` as USD and its siblings allow.
    pub fn define(&mut self, parent: Path, name: &str, kind: &str) -> Path {
        let name = identifier(name);
        let wanted = parent.child(name.as_str());
        let mut path = wanted;
        while self.specs.contains_key(&path) {
            let number = self.numbers.entry(wanted).or_insert(1);
            *number += 1;
            path = parent.child(format!("{name}_{number}").as_str());
        }
        let spec = self.spec(path);
        spec.specifier = Specifier::Def;
        spec.kind = kind.into();
        path
    }

    /// Sets a plain value of the layer's own metadata.
    pub fn setting(&mut self, key: &str, value: impl Into<Value>) {
        let entry = Entry::Datum(Datum::Value(value.into()));
        self.spec(Path::ROOT).metadata.settings.0.push((key.into(), entry));
    }

    /// Says once that something is left out.
    pub fn warn(&mut self, message: impl ToString) {
        let message = message.to_string();
        if self.warned.insert(message.clone()) {
            self.warnings.push(message);
        }
    }

    /// `file` is the name that its warnings give.
    pub fn finish(mut self, file: &str) -> Layer {
        let mut builder = Builder::default();
        // The ranks of the open specs, each with its children that are still to come.
        let mut open = Vec::new();
        let mut next = Some((0, Path::ROOT));
        loop {
            if let Some((rank, path)) = next {
                let spec = self.specs.remove(&path).unwrap_or_default();
                let is_variant = spec.name.as_str().starts_with('{');
                let rank = if is_variant { Builder::VARIANT } else { rank };
                let Spec { name, specifier, kind, metadata, properties, children } = spec;
                builder.open(
                    name,
                    PrimFields { specifier, type_name: kind, metadata: metadata.shared() },
                );
                for (name, property) in properties {
                    let stored = builder.store(property);
                    // The readers keep far below the limit on properties.
                    _ = builder.attach(name, stored);
                }
                open.push((rank, (0..).zip(children)));
            }
            let Some((rank, children)) = open.last_mut() else { break };
            next = children.next();
            if next.is_none() {
                builder.close(*rank);
                open.pop();
            }
        }
        let mut layer = builder.finish();
        layer.warnings = self.warnings.iter().map(|warning| format!("{file}: {warning}")).collect();
        layer
    }
}

impl Spec {
    /// Adds an attribute, in place of any of its name.
    pub fn signal(&mut self, name: &str, signal: Signal) -> &mut Property {
        let property = self.property(name);
        property.set(if signal.is_sampled() { Form::Samples } else { Form::Default }, Some(signal));
        property
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> &mut Property {
        self.signal(name, Signal::Constant(Datum::Value(value.into())))
    }

    pub fn token(&mut self, name: &str, text: &str) {
        self.set(name, Token::new(text));
    }

    pub fn relationship(&mut self, name: &str, prims: &[Path]) {
        let targets = prims.iter().map(|&prim| Target { prim, property: None });
        let rare = self.property(name).rare_mut();
        rare.is_relationship = true;
        rare.targets.push(Edit::Set, targets.collect());
    }

    pub fn property(&mut self, name: &str) -> &mut Property {
        let name = Token::new(name);
        self.properties.retain(|(other, _)| *other != name);
        &mut self.properties.push_mut((name, Property::default())).1
    }
}

/// Says that each element of a primvar is `size` values.
pub fn set_element_size(property: &mut Property, size: usize) {
    let size = Entry::Datum(Datum::Value(Value::Int(size as i64)));
    property.add_setting("elementSize".into(), size);
}

/// `name` with an underscore for each character that USD allows in no name.
pub fn identifier(name: &str) -> String {
    let allowed = |c| if unicode_ident::is_xid_continue(c) { c } else { '_' };
    let name: String = name.chars().take(256).map(allowed).collect();
    let starts_well = name.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c));
    if starts_well { name } else { format!("_{name}") }
}

/// The time code of a time in seconds. Files round their times, so one that is nearly a whole frame
/// is that frame.
pub fn time_code(seconds: f64, rate: f64) -> f64 {
    let code = seconds * rate;
    if (code - code.round()).abs() < 1e-4 { code.round() } else { code }
}
