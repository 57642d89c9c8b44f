//! Programs that move data over a network, and the files that they name only by implication.

use super::super::Use;
use super::{Role, Usage, inside};
use crate::model::{web, wild};

pub(super) fn curl(usage: &mut Usage<'_>) {
    let local_role = if usage.has("--upload-file") { Role::Write } else { Role::Read };
    for url in usage.uses.iter_mut().filter(|it| it.role == Role::Url) {
        if let Some(path) = web::local_file(&url.text) {
            (url.role, url.text) = (local_role, path);
        }
    }
    let folder = usage.value("--output-dir").map(str::to_owned);
    for output in usage.values("--output") {
        let is_output = |it: &&mut Use| it.role == Role::Write && it.text == output && output != "-";
        if let Some(file) = usage.uses.iter_mut().find(is_output).filter(|_| folder.is_some()) {
            file.text = inside(folder.as_deref(), &output);
        }
    }
    if usage.has("--remote-name") {
        save_under_remote_names(usage, folder.as_deref(), usage.has("--remote-header-name"));
    }
}

pub(super) fn wget(usage: &mut Usage<'_>) {
    if usage.has_any(&["--output-document", "--spider", "--help"]) {
        return;
    }
    let folder = usage.value("--directory-prefix").map(str::to_owned);
    if usage.has_any(&["--recursive", "--mirror", "--input-file"]) {
        usage.add_tree(Role::Alter, folder.as_deref().unwrap_or("."));
    } else {
        save_under_remote_names(usage, folder.as_deref(), usage.has("--content-disposition"));
    }
}

fn save_under_remote_names(usage: &mut Usage<'_>, folder: Option<&str>, server_picks: bool) {
    for url in [usage.operands.clone(), usage.values("--url")].concat() {
        let address = url.split(['?', '#', wild::ANY_CHAR]).next().unwrap_or_default();
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let name = match address.rsplit_once('/') {
            _ if server_picks => wild::UNKNOWN_TEXT,
            Some((_, name)) if !name.is_empty() => name,
            None if wild::has_unknown(address) => wild::UNKNOWN_TEXT,
            _ => "index.html",
        };
        // Whatever the name is, it has no slash.
        let name = name.replace(wild::UNKNOWN, wild::ANY_NAME.encode_utf8(&mut [0; 4]));
        usage.add(Role::Write, &inside(Some(folder.unwrap_or(".")), &name));
    }
}

/// `http [METHOD] URL [ITEM…]`, where an item may be `field@file` or `field=@file`.
pub(super) fn httpie(usage: &mut Usage<'_>) {
    let operands = usage.operands.clone();
    let mut rest = operands.iter().skip_while(|word| word.bytes().all(|byte| byte.is_ascii_uppercase()));
    match rest.next() {
        Some(url) if url.starts_with(':') => usage.add(Role::Url, &format!("localhost{url}")),
        Some(url) => usage.add(Role::Url, url),
        None => {}
    }
    rest.for_each(|item| usage.add(Role::ReadAt, item));
}

/// With `--delete`, anything in the copy of each source may go.
pub(super) fn rsync(usage: &mut Usage<'_>) {
    let operands = usage.operands.clone();
    let is_remote = |path: &str| path.split('/').next().is_some_and(|start| start.contains(':'));
    let Some((target, sources)) = operands.split_last().filter(|(it, _)| usage.has("--delete") && !is_remote(it))
    else {
        return;
    };
    for source in sources {
        let name = source.rsplit(['/', ':']).next().unwrap_or_default();
        usage.add_tree(Role::Delete, &format!("{target}/{name}/{}", wild::ANY_NAME));
    }
}

/// Each operand is `TYPE:parameters,options`. Data flows both ways, unless `-u` or `-U` says otherwise.
pub(super) fn socat(usage: &mut Usage<'_>) {
    let source = [usage.has("-u"), usage.has("-U")].iter().position(|&given| given);
    for (index, address) in usage.operands.clone().iter().enumerate() {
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
        usage.add(role, parameters);
    }
}
