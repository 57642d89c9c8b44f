//! What a browser is told to open, run, upload or save. Clicks and keys have no equivalent.

use serde_json::Value;

use super::equivalents::{Equivalents, Given};

/// A `method` of the Chrome DevTools Protocol, with its `params`.
pub(crate) fn devtools(command: Given<'_>, found: &mut Equivalents) -> Option<()> {
    let (method, params) = (command.text("method")?, command.object("params"));
    let params = Given(&params);
    // Elsewhere a URL only picks a cookie or a script.
    let requests =
        ["Page.navigate", "Target.createTarget", "Network.loadNetworkResource", "Fetch.continueRequest", "PWA.launch"];
    if let Some(url) = params.text("url").filter(|_| requests.contains(&method)) {
        open(url, found);
    }
    let scripts = ["expression", "functionDeclaration", "source", "scriptSource", "scriptToEvaluateOnLoad"];
    scripts.iter().filter_map(|name| params.text(name)).for_each(|script| found.code(script));
    let dragged = Given(params.get("data").unwrap_or(&Value::Null));
    params.texts("files").iter().chain(&dragged.texts("files")).for_each(|path| found.read(path));
    found.write(params.text("downloadPath")?, None);
    Some(())
}

pub(crate) fn open(url: &str, found: &mut Equivalents) {
    if url != "about:blank" {
        found.fetch(url.strip_prefix("view-source:").unwrap_or(url));
    }
}
