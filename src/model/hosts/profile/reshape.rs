//! Arguments whose shape differs from the portable one, and not only their name.

use serde_json::Value;

use super::Args;
use crate::model::json;

/// Each is an action, and no call may have this many.
pub(crate) const MAX_LISTED: usize = 100_000;

pub(crate) fn names_only(args: &mut Args) -> Result<(), String> {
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
    all: &str,
    values: impl IntoIterator<Item = Value>,
) -> Result<(), String> {
    let values: Vec<Value> = values.into_iter().take(MAX_LISTED).collect();
    if values.len() == MAX_LISTED {
        return Err(format!("the call reaches the limit of {MAX_LISTED} {all}"));
    }
    if let Some(value) = values.first() {
        args.insert(first.into(), value.clone());
        args.insert(all.into(), values.into());
    }
    Ok(())
}
