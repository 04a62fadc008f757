//! Expression variables, and the expressions in backquotes that use them.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use openusd::sdf::{self, expr};
use primrow_scene::Value;

use crate::datum::Datum;
use crate::layer::{Entry, Metadata};

/// The evaluator recurses, and real expressions are a line long.
const LONGEST: usize = 2000;

/// Those of one layer stack.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variables {
    values: Option<Arc<BTreeMap<String, sdf::Value>>>,
    /// Stands for the last stack to have added any, beyond the stage's. As in USD, a file is
    /// another stack for each such source that refers to it.
    pub(super) source: u64,
}

impl Variables {
    /// Those of a stack's root layer, beneath these, which come from the stack that refers to it.
    /// `source` stands for that stack.
    pub(super) fn over(&self, root: &Metadata, source: u64) -> Self {
        let own =
            root.settings.dictionary("expressionVariables").into_iter().flat_map(|own| &own.0);
        let own = own.filter_map(|(name, entry)| Some((name.to_string(), value(entry)?)));
        let values: BTreeMap<_, _> = own.chain(self.all()).collect();
        match values.len() == self.values.as_ref().map_or(0, |outer| outer.len()) {
            true => self.clone(),
            false => Self { values: Some(Arc::new(values)), source },
        }
    }

    fn all(&self) -> impl Iterator<Item = (String, sdf::Value)> {
        self.values.iter().flat_map(|values| (**values).clone())
    }

    /// `text` itself unless it is an expression. One that gives nothing gives the empty string.
    pub fn evaluate(&self, text: &Arc<str>) -> Result<Arc<str>, ExpressionError> {
        if !expr::is_expression(text) {
            return Ok(text.clone());
        }
        if text.len() > LONGEST {
            return Err(ExpressionError::TooLong);
        }
        let result = expr::evaluate_string(text, &self.all().collect());
        match result.errors.first() {
            Some(cause) => {
                Err(ExpressionError::Failed { text: text.clone(), cause: cause.to_string() })
            }
            None => Ok(result.value.unwrap_or_default().into()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ExpressionError {
    #[error("an expression is longer than {LONGEST} bytes; shorten it")]
    TooLong,
    #[error("the expression {text} fails: {cause}")]
    Failed { text: Arc<str>, cause: String },
}

impl Hash for Variables {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.values.as_ref().map(|all| format!("{all:?}")).hash(state);
    }
}

fn value(entry: &Entry) -> Option<sdf::Value> {
    let Entry::Datum(datum) = entry else { return None };
    Some(match datum.clone().into_value()? {
        Value::String(text) => sdf::Value::String(text.to_string()),
        Value::Bool(flag) => sdf::Value::Bool(flag),
        Value::Int(int) => sdf::Value::Int64(int),
        Value::Strings(texts) => {
            sdf::Value::StringVec(texts.iter().map(|t| t.to_string()).collect())
        }
        Value::Bools(flags) => sdf::Value::BoolVec(flags.to_vec()),
        Value::Ints(_) if let Datum::Longs(longs) = datum => sdf::Value::Int64Vec(longs.to_vec()),
        Value::Ints(ints) => sdf::Value::Int64Vec(ints.iter().copied().map(i64::from).collect()),
        _ => return None,
    })
}
