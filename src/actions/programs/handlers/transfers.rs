//! Programs that move data over a network, and the files that they name only by implication.

use super::super::Use;
use super::{Invocation, Role, inside};
use crate::model::symbolic::{ANY_CHAR, ANY_NAME, UNKNOWN, UNKNOWN_TEXT, symbolic};
use crate::model::{SymbolicStr, SymbolicText, web};

pub(super) fn curl(invocation: &mut Invocation<'_>) {
    let local_role = if invocation.has("--upload-file") { Role::Write } else { Role::Read };
    for url in invocation.uses.iter_mut().filter(|it| it.role == Role::Url) {
        if let Some(path) = web::local_file(url.text.encoded()) {
            url.role = local_role;
            url.text = SymbolicText::from_encoded(path);
        }
    }
    let folder = invocation.value("--output-dir").map(SymbolicStr::to_owned);
    for output in invocation.values("--output") {
        let is_output = |it: &&mut Use| it.role == Role::Write && it.text == output && output != "-";
        if let Some(file) = invocation.uses.iter_mut().find(is_output).filter(|_| folder.is_some()) {
            file.text = inside(folder.as_deref(), &output);
        }
    }
    if invocation.has("--remote-name") {
        save_under_remote_names(invocation, folder.as_deref(), invocation.has("--remote-header-name"));
    }
}

pub(super) fn wget(invocation: &mut Invocation<'_>) {
    if invocation.has_any(&["--output-document", "--spider", "--help"]) {
        return;
    }
    let folder = invocation.value("--directory-prefix").map(SymbolicStr::to_owned);
    if invocation.has_any(&["--recursive", "--mirror", "--input-file"]) {
        invocation.add_tree(Role::Alter, folder.as_deref().unwrap_or(SymbolicStr::constant(".")));
    } else {
        save_under_remote_names(invocation, folder.as_deref(), invocation.has("--content-disposition"));
    }
}

fn save_under_remote_names(invocation: &mut Invocation<'_>, folder: Option<&SymbolicStr>, server_picks: bool) {
    for url in [invocation.operands.clone(), invocation.values("--url")].concat() {
        let address = url.before(['?', '#', ANY_CHAR]);
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let name = match address.rsplit_once('/') {
            _ if server_picks => UNKNOWN_TEXT,
            Some((_, name)) if !name.is_empty() => name,
            None if address.has_unknown() => UNKNOWN_TEXT,
            _ => SymbolicStr::constant("index.html"),
        };
        // Whatever the name is, it has no slash.
        let name = name.replace(UNKNOWN, ANY_NAME);
        invocation.add(Role::Write, &inside(Some(folder.unwrap_or(SymbolicStr::constant("."))), &name));
    }
}

/// `http [METHOD] URL [ITEM…]`, where an item may be `field@file` or `field=@file`.
pub(super) fn httpie(invocation: &mut Invocation<'_>) {
    let operands = invocation.operands.clone();
    let mut rest = operands.iter().skip_while(|word| word.chars().all(|c| c.is_ascii_uppercase()));
    match rest.next() {
        Some(url) if url.starts_with(':') => invocation.add(Role::Url, &symbolic!["localhost", url]),
        Some(url) => invocation.add(Role::Url, url),
        None => {}
    }
    rest.for_each(|item| invocation.add(Role::ReadAt, item));
}

/// With `--delete`, anything in the copy of each source may go.
pub(super) fn rsync(invocation: &mut Invocation<'_>) {
    let operands = invocation.operands.clone();
    let is_remote = |path: &SymbolicStr| path.before('/').contains(':');
    let Some((target, sources)) = operands.split_last().filter(|(it, _)| invocation.has("--delete") && !is_remote(it))
    else {
        return;
    };
    for source in sources {
        let name = source.after_last(['/', ':']);
        invocation.add_tree(Role::Delete, &symbolic![target, "/", name, "/", ANY_NAME]);
    }
}

/// Each operand is `TYPE:parameters,options`. Data flows both ways, unless `-u` or `-U` says otherwise.
pub(super) fn socat(invocation: &mut Invocation<'_>) {
    let source = [invocation.has("-u"), invocation.has("-U")].iter().position(|&given| given);
    for (index, address) in invocation.operands.clone().iter().enumerate() {
        let address = address.before(',');
        let Some((kind, parameters)) =
            address.split_once(':').or(address.contains('/').then_some((SymbolicStr::constant("file"), address)))
        else {
            continue;
        };
        let role = match kind.to_ascii_lowercase().known().unwrap_or_default() {
            "tcp" | "tcp4" | "tcp6" | "tcp-connect" | "udp" | "udp4" | "udp6" | "openssl" | "ssl" => Role::Host,
            "exec" | "system" | "shell" => Role::Code,
            "file" | "open" | "gopen" if source == Some(index) => Role::Read,
            "file" | "open" | "gopen" => Role::Edit,
            "create" | "creat" => Role::Write,
            _ => Role::Text,
        };
        invocation.add(role, parameters);
    }
}
