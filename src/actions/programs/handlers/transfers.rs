//! Programs that move data over a network, and the files that they name only by implication.

use super::super::Use;
use super::{Invocation, Role, inside};
use crate::actions::encoded;
use crate::model::web;

pub(super) fn curl(invocation: &mut Invocation<'_>) {
    let local_role = if invocation.has("--upload-file") { Role::Write } else { Role::Read };
    for url in invocation.uses.iter_mut().filter(|it| it.role == Role::Url) {
        if let Some(path) = web::local_file(&url.text) {
            (url.role, url.text) = (local_role, path);
        }
    }
    let folder = invocation.value("--output-dir").map(str::to_owned);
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
    let folder = invocation.value("--directory-prefix").map(str::to_owned);
    if invocation.has_any(&["--recursive", "--mirror", "--input-file"]) {
        invocation.add_tree(Role::Alter, folder.as_deref().unwrap_or("."));
    } else {
        save_under_remote_names(invocation, folder.as_deref(), invocation.has("--content-disposition"));
    }
}

fn save_under_remote_names(invocation: &mut Invocation<'_>, folder: Option<&str>, server_picks: bool) {
    for url in [invocation.operands.clone(), invocation.values("--url")].concat() {
        let address = url.split(['?', '#', encoded::ANY_CHAR]).next().unwrap_or_default();
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let name = match address.rsplit_once('/') {
            _ if server_picks => encoded::UNKNOWN_TEXT,
            Some((_, name)) if !name.is_empty() => name,
            None if encoded::has_unknown(address) => encoded::UNKNOWN_TEXT,
            _ => "index.html",
        };
        // Whatever the name is, it has no slash.
        let name = name.replace(encoded::UNKNOWN, encoded::ANY_NAME.encode_utf8(&mut [0; 4]));
        invocation.add(Role::Write, &inside(Some(folder.unwrap_or(".")), &name));
    }
}

/// `http [METHOD] URL [ITEM…]`, where an item may be `field@file` or `field=@file`.
pub(super) fn httpie(invocation: &mut Invocation<'_>) {
    let operands = invocation.operands.clone();
    let mut rest = operands.iter().skip_while(|word| word.bytes().all(|byte| byte.is_ascii_uppercase()));
    match rest.next() {
        Some(url) if url.starts_with(':') => invocation.add(Role::Url, &format!("localhost{url}")),
        Some(url) => invocation.add(Role::Url, url),
        None => {}
    }
    rest.for_each(|item| invocation.add(Role::ReadAt, item));
}

/// With `--delete`, anything in the copy of each source may go.
pub(super) fn rsync(invocation: &mut Invocation<'_>) {
    let operands = invocation.operands.clone();
    let is_remote = |path: &str| path.split('/').next().is_some_and(|start| start.contains(':'));
    let Some((target, sources)) = operands.split_last().filter(|(it, _)| invocation.has("--delete") && !is_remote(it))
    else {
        return;
    };
    for source in sources {
        let name = source.rsplit(['/', ':']).next().unwrap_or_default();
        invocation.add_tree(Role::Delete, &format!("{target}/{name}/{}", encoded::ANY_NAME));
    }
}

/// Each operand is `TYPE:parameters,options`. Data flows both ways, unless `-u` or `-U` says otherwise.
pub(super) fn socat(invocation: &mut Invocation<'_>) {
    let source = [invocation.has("-u"), invocation.has("-U")].iter().position(|&given| given);
    for (index, address) in invocation.operands.clone().iter().enumerate() {
        let address = address.split(',').next().unwrap_or_default();
        let Some((kind, parameters)) = address.split_once(':').or(address.contains('/').then_some(("file", address)))
        else {
            continue;
        };
        let role = match kind.to_ascii_lowercase().as_str() {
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
