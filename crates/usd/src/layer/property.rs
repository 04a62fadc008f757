//! Attributes and relationships.

use std::fmt;
use std::sync::Arc;

use primrow_scene::Token;

use super::{Dictionary, Entry, ListEdit, Target};
use crate::datum::Datum;
use crate::time::Signal;

/// What an attribute can hold that is not read, for a warning.
pub mod unread {
    pub const ARRAY_EDIT: &str = "array edit";
    pub const ANIMATION_BLOCK: &str = "animation block";
    pub const UNKNOWN_TYPE: &str = "unknown type";
}

/// A default that stays in its file until it is needed.
pub trait Deferred: fmt::Debug + Send + Sync {
    fn get(&self) -> &Signal;
}

/// The forms of an attribute's value, from the weakest.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Form {
    #[default]
    None,
    Default,
    Spline,
    Samples,
}

/// An attribute or a relationship.
#[derive(Debug, Default)]
pub struct Property {
    /// In the layer's own time.
    value: Option<Signal>,
    pub form: Form,
    pub interpolation: Option<Token>,
    rare: Option<Box<RareFields>>,
}

/// The fields that few properties have.
#[derive(Debug, Default)]
pub struct RareFields {
    pub is_relationship: bool,
    pub is_asset: bool,
    /// A relationship's targets, or an attribute's connections.
    pub targets: ListEdit<Target>,
    pub settings: Dictionary,
    pub unread: Option<&'static str>,
    deferred: Option<Arc<dyn Deferred>>,
}

impl Property {
    #[inline]
    pub fn value(&self) -> Option<&Signal> {
        self.value.as_ref().or_else(|| Some(self.rare()?.deferred.as_ref()?.get()))
    }

    /// The value, if it is time samples.
    pub fn samples(&self) -> Option<&Signal> {
        self.value.as_ref().filter(|_| self.form == Form::Samples)
    }

    pub fn is_asset(&self) -> bool {
        self.rare().is_some_and(|rare| rare.is_asset)
    }

    #[inline]
    pub fn rare(&self) -> Option<&RareFields> {
        self.rare.as_deref()
    }

    pub fn rare_mut(&mut self) -> &mut RareFields {
        self.rare.get_or_insert_default()
    }

    /// Takes a value, unless it has one of a stronger form.
    pub fn set(&mut self, form: Form, value: Option<Signal>) {
        if value.is_some() && form >= self.form {
            self.value = value;
            self.form = form;
        }
    }

    pub fn set_default(&mut self, value: Datum) {
        self.set(Form::Default, Some(Signal::Constant(value)));
    }

    pub fn defer_default(&mut self, value: Arc<dyn Deferred>) {
        if self.form == Form::None {
            self.rare_mut().deferred = Some(value);
            self.form = Form::Default;
        }
    }

    pub fn add_setting(&mut self, key: Token, value: Entry) {
        match (key.as_str(), value) {
            ("interpolation", Entry::Datum(name)) => self.interpolation = name.token(),
            (_, value) => self.rare_mut().settings.0.push((key, value)),
        }
    }
}
