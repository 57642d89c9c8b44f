//! What keeps Cursor from running a hook. It discards a whole file for one fault.

use std::sync::LazyLock;

use regex::Regex;

use crate::hosts::setup::{Installed, Loaded, Scope};
use crate::model::json;

pub(super) fn switched_off(loaded: &Loaded<'_>, hook: &Installed<'_>) -> Option<String> {
    let file = hook.file;
    let is_linked = |path: &std::path::Path| path.starts_with(loaded.project) && path.is_symlink();
    let fault = if file.get("/version").as_u64().is_none_or(|version| version == 0) {
        "it has no `version`; install again"
    } else if hook.scope == Scope::Project && file.path.ancestors().take(2).any(is_linked) {
        "it is behind a symlink"
    } else if !survives_comments(&file.text) {
        r"Cursor takes `//` for a comment even inside a string; write `/\/`"
    } else {
        return None;
    };
    Some(format!("the file is discarded, since {fault}"))
}

fn survives_comments(text: &str) -> bool {
    static COMMENT: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"//.*|/\*(?s:.*?)\*/").ok());
    let has_none = !text.contains("//") && !text.contains("/*");
    has_none || COMMENT.as_ref().is_some_and(|comment| json::parse(&comment.replace_all(text, "")).is_ok())
}
