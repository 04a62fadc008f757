//! Why an arc or a sublayer is left out. Each becomes a warning.

use std::sync::Arc;

use super::variables::ExpressionError;
use crate::Error;

/// `arc` is "reference", "payload" or "sublayer".
#[derive(Debug, thiserror::Error)]
pub enum ArcError {
    #[error("the {arc} {asset} in {layer} is missing; check the path")]
    Missing { arc: &'static str, asset: Arc<str>, layer: String },
    #[error("the sublayer {asset} of {layer} is missing; check the path")]
    MissingSublayer { asset: Arc<str>, layer: String },
    #[error("a {arc} is left out: {cause}")]
    Unreadable { arc: &'static str, cause: Error },
    #[error("a {arc} is left out: {layer} has no defaultPrim; name a prim")]
    NoDefaultPrim { arc: &'static str, layer: String },
    #[error(transparent)]
    Expression(#[from] ExpressionError),
}
