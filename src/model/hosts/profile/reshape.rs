//! Arguments whose shape differs from the portable one, and not only their name.

use serde_json::Value;

use super::Args;
use crate::model::json;

/// Each is an action, and no call may have this many.
pub(crate) const MAX_LISTED: usize = 100_000;

/// Why a tool's arguments have no portable form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ReshapeError {
    #[error("the tool's arguments must be a JSON object")]
    NotAnObject,
    #[error("`{portable}` and `{own}` differ; send one of them, or name the `host`")]
    Clash { portable: &'static str, own: &'static str },
    #[error("`{0}` and `{1}` differ; send one of them")]
    Differ(&'static str, &'static str),
    #[error("`{0}` must be a string")]
    NotAString(&'static str),
    #[error("each item of `{0}` must be a string, or an object with a `{0}`")]
    BadItem(&'static str),
    #[error("`{argument}` has no `{member}`")]
    NoMember { argument: &'static str, member: &'static str },
    #[error("the path is percent-encoded many times over")]
    EncodedOften,
    #[error("the call reaches the limit of {MAX_LISTED} {0}")]
    TooMany(&'static str),
}

pub(crate) fn names_only(args: &mut Args) -> Result<(), ReshapeError> {
    args.insert("names_only".into(), true.into());
    Ok(())
}

/// A list, one item alone, or a list written as JSON text: hosts take all three.
pub(crate) fn items(value: Option<&Value>) -> Vec<Value> {
    match value {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::Array(items)) => items.clone(),
        Some(single) => match single.as_str().and_then(json::embedded) {
            Some(Value::Array(items)) => items,
            _ => vec![single.clone()],
        },
    }
}

pub(crate) fn set_first_and_all(
    args: &mut Args,
    first: &str,
    all: &'static str,
    values: impl IntoIterator<Item = Value>,
) -> Result<(), ReshapeError> {
    let values: Vec<Value> = values.into_iter().take(MAX_LISTED).collect();
    if values.len() == MAX_LISTED {
        return Err(ReshapeError::TooMany(all));
    }
    if let Some(value) = values.first() {
        args.insert(first.into(), value.clone());
        args.insert(all.into(), values.into());
    }
    Ok(())
}
