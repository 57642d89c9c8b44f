//! The paths and URLs that a program's words name.

use super::{Invocation, Property, Role, Use, hosts};
use crate::model::symbolic::{UNKNOWN, is_wildcard, symbolic};
use crate::model::{Access, Path, SymbolicStr, SymbolicText, Target, Url, patch};

/// What the interpreter of the language that starts the program knows of the files around it.
pub(in crate::actions) trait Caller {
    type Error;

    /// Resolves symbolic text from the working folder; `None` if the path is unknown.
    fn path(&mut self, text: &SymbolicStr) -> Option<Path>;
    fn knows_folder(&mut self) -> bool;
    /// Whether the absolute path is known to be a folder.
    fn is_folder(&self, path: &SymbolicStr) -> bool;
    /// The file that a write reaches: `/dev/fd/3` is what the caller has open there.
    fn reopened(&mut self, path: Option<Path>) -> Option<Path>;
    /// The program writes this file, which the call may go on to read or run.
    fn note_written(&mut self, invocation: &Invocation<'_>, file: &Use) -> Result<(), Self::Error>;
    /// The program gives `copy` the text of `source`.
    fn note_copied(
        &mut self,
        invocation: &Invocation<'_>,
        source: Option<&Use>,
        copy: &SymbolicStr,
    ) -> Result<(), Self::Error>;
}

/// Each target, and whether it is taken recursively.
type Targets = Vec<(Target, bool)>;

pub(in crate::actions) fn opacity(target: &Target) -> Option<&'static str> {
    match target {
        Target::Path(Access::Write, None) => Some("the path that it writes is unknown"),
        Target::Path(Access::Delete, None) => Some("the path that it deletes is unknown"),
        _ => None,
    }
}

/// Never empty: a program that names nothing has [`Target::None`].
pub(in crate::actions) fn targets<C: Caller>(caller: &mut C, invocation: &Invocation<'_>) -> Result<Targets, C::Error> {
    let mut targets = Targets::new();
    for used in &invocation.uses {
        use_one(caller, invocation, used, &mut targets)?;
    }
    if invocation.properties.has(Property::Patch) {
        for (access, name) in invocation.patches().flat_map(|text| patch::files(text.encoded())) {
            touch(caller, invocation, access, SymbolicStr::from_encoded(name), false, &mut targets);
        }
        // A patch that is not known may change any file below the folder.
        let writes = |(target, _): &(Target, bool)| matches!(target, Target::Path(Access::Write | Access::Delete, _));
        if !targets.iter().any(writes) && caller.knows_folder() {
            touch(caller, invocation, Access::Write, SymbolicStr::constant("."), true, &mut targets);
        }
    }
    if targets.is_empty() {
        targets.push((Target::None, invocation.properties.has(Property::Recursive)));
    }
    Ok(targets)
}

fn use_one<C: Caller>(
    caller: &mut C,
    invocation: &Invocation<'_>,
    used: &Use,
    targets: &mut Targets,
) -> Result<(), C::Error> {
    let text = used.text.as_symbolic();
    let recursive = used.recursive || (used.is_operand && invocation.properties.has(Property::Recursive));
    if used.is_operand
        && invocation.properties.has(Property::Hosts)
        && let Some(url) = remote_path(text)
    {
        targets.push((Target::Url(invocation.url(&url)), recursive));
        return Ok(());
    }
    let in_place = used.is_operand && invocation.properties.has(Property::InPlace);
    let (text, accesses): (&SymbolicStr, &[Access]) = match used.role {
        Role::Read | Role::Guess if in_place => (text, &[Access::Read, Access::Write]),
        Role::Read | Role::Input | Role::Script => (text, &[Access::Read]),
        Role::Guess if hosts::is_remote(text) => return contact(invocation, used, targets),
        Role::Guess => (plain_path(text).unwrap_or_default(), &[Access::Read]),
        Role::ReadAt => (path_after_at(text).unwrap_or_default(), &[Access::Read]),
        Role::Write | Role::Alter => (text, &[Access::Write]),
        Role::Edit => (text, &[Access::Read, Access::Write]),
        Role::Delete => (text, &[Access::Delete]),
        Role::Move => (text, &[Access::Read, Access::Delete]),
        Role::Into => return copy_into(caller, invocation, used, targets),
        Role::Url | Role::Host | Role::Server | Role::Database | Role::Image | Role::Module | Role::Package => {
            return contact(invocation, used, targets);
        }
        Role::Relay => {
            targets.extend(hosts::named_by(used.role, text).iter().map(|url| (Target::Url(Url::new(url)), false)));
            return Ok(());
        }
        _ => return Ok(()),
    };
    for access in accesses {
        touch(caller, invocation, *access, text, recursive, targets);
    }
    if accesses.contains(&Access::Write) {
        caller.note_written(invocation, used)?;
    }
    Ok(())
}

fn contact<E>(invocation: &Invocation<'_>, used: &Use, targets: &mut Targets) -> Result<(), E> {
    let urls = hosts::named_by(used.role, &used.text);
    targets.extend(urls.iter().map(|url| (Target::Url(invocation.url(url)), false)));
    Ok(())
}

fn touch(
    caller: &mut impl Caller,
    invocation: &Invocation<'_>,
    access: Access,
    text: &SymbolicStr,
    recursive: bool,
    targets: &mut Targets,
) {
    let is_stream = access != Access::Delete && text == "-";
    if text.is_empty() || is_stream || (access != Access::Read && invocation.properties.has(Property::DryRun)) {
        return;
    }
    let path = caller.path(text);
    let path = if access == Access::Write { caller.reopened(path) } else { path };
    if access == Access::Delete || !path.as_ref().is_some_and(|path| path.is_stream()) {
        targets.push((Target::Path(access, path), recursive));
    }
}

/// The writes of `cp`, `mv`, `ln` and their like.
fn copy_into<C: Caller>(
    caller: &mut C,
    invocation: &Invocation<'_>,
    into: &Use,
    targets: &mut Targets,
) -> Result<(), C::Error> {
    let recursive = into.recursive || invocation.properties.has(Property::Recursive);
    for (source, copy) in copies(caller, invocation, into) {
        touch(caller, invocation, Access::Write, &copy, recursive, targets);
        caller.note_copied(invocation, source, &copy)?;
    }
    Ok(())
}

/// Each source, and a name that its copy may get.
pub(in crate::actions) fn copies<'u>(
    caller: &mut impl Caller,
    invocation: &'u Invocation<'_>,
    into: &Use,
) -> Vec<(Option<&'u Use>, SymbolicText)> {
    let is_source = |used: &&Use| used.is_operand && matches!(used.role, Role::Read | Role::Move | Role::Link);
    let sources: Vec<_> = invocation.uses.iter().filter(is_source).collect();
    let path = caller.path(&into.text);
    let name = path.as_ref().map(Path::text).unwrap_or_default();
    let is_folder = !into.is_operand
        || sources.len() > 1
        || invocation.properties.has(Property::KeepsParents)
        || into.text.ends_with('/')
        || last_segment(&into.text).is_one_of(&[".", ".."])
        || name == "/tmp"
        || caller.is_folder(name);
    let may_take_folder = path.is_some() && !invocation.properties.has(Property::OntoFile) && !sources.is_empty();
    let loses_extension =
        sources.iter().all(|it| it.role != Role::Link && has_extension(&it.text)) && !has_extension(name);
    let into_folder = may_take_folder && (is_folder || looks_like_folder(name) || loses_extension);
    let mut copies = Vec::new();
    if !(may_take_folder && is_folder) {
        copies.push((sources.first().copied(), into.text.clone()));
    }
    for source in sources.iter().filter(|_| into_folder) {
        let keeps_parents = invocation.properties.has(Property::KeepsParents);
        let name = if keeps_parents { &source.text } else { last_segment(source.text.after_last(':')) };
        // rsync copies what is in `folder/`, and not the folder itself.
        let is_contents = name.is_one_of(&[".", ".."])
            || (invocation.properties.has(Property::SlashContents) && source.text.ends_with('/'));
        copies.push((Some(source), if is_contents { into.text.clone() } else { symbolic![&into.text, "/", name] }));
    }
    copies
}

pub(in crate::actions) fn last_segment(path: &SymbolicStr) -> &SymbolicStr {
    path.trim_end_matches('/').after_last('/')
}

fn has_extension(path: &SymbolicStr) -> bool {
    let ends = last_segment(path).rsplit_once('.');
    ends.is_some_and(|(stem, end)| !stem.is_empty() && end.starts_with(char::is_alphabetic))
}

/// Names such as /etc, ~/.ssh, /etc/cron.d and /usr/local/bin.
fn looks_like_folder(path: &SymbolicStr) -> bool {
    let name = last_segment(path);
    let is_at_top = path.rfind('/') == Some(0) && (path.has_unknown() || !has_extension(path));
    is_at_top || name.rfind('.') == Some(0) || name.ends_with(".d") || name.is_one_of(&["bin", "sbin"])
}

/// The URL that `[user@]host:path` stands for.
pub(in crate::actions) fn remote_path(text: &SymbolicStr) -> Option<SymbolicText> {
    // An IPv6 address stands in brackets.
    let colon = text.before('/').find("]:").map(|at| at + 1).or_else(|| text.find(':'))?;
    let (host, path) = text.split_at(colon);
    let path = path.strip_prefix(':').filter(|_| !host.is_empty() && !host.contains('/'))?;
    Some(if path.starts_with("//") {
        text.to_owned()
    } else if let Some(module) = path.strip_prefix(':') {
        symbolic!["rsync://", host, "/", module]
    } else {
        symbolic!["ssh://", host, "/", path.trim_start_matches('/')]
    })
}

/// The path in a word of an unknown program, if it plainly holds one.
fn plain_path(word: &SymbolicStr) -> Option<&SymbolicStr> {
    let text = word.split_once('=').filter(|(name, _)| !name.contains('/')).map_or(word, |(_, value)| value);
    let text = text.strip_prefix('@').or_else(|| text.strip_prefix("file://")).unwrap_or(text);
    let has_extension =
        text.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(|c: char| c.is_ascii_alphabetic()));
    let is_prose = text.contains([' ', '\t', '(', ':']) && !text.starts_with('/');
    let is_plain = !text.starts_with(UNKNOWN) && !text.contains('\n') && !is_prose;
    (is_plain && (text.contains('/') || has_extension)).then_some(text)
}

/// The file in `@file`, `name@file`, `name=@file;type=…` or `name=<file`.
fn path_after_at(text: &SymbolicStr) -> Option<&SymbolicStr> {
    let (name, rest) = text.split_at(text.find(['@', '='])?);
    let path = rest.strip_prefix('@').or_else(|| rest.strip_prefix("=@")).or_else(|| rest.strip_prefix("=<"))?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "_-.[]".contains(c) || is_wildcard(c));
    is_name.then(|| path.strip_prefix('"').map_or(path.before(';'), |quoted| quoted.before('"')))
}
