//! The paths and URLs that a program's words name.

use super::Interpreter;
use crate::actions::bash::limits::Limit;
use crate::actions::bash::stream::{Stream, has_foreign_source};
use crate::actions::programs::{Invocation, Property, Role, Use, is_url};
use crate::model::wild::{self, UNKNOWN, UNKNOWN_TEXT};
use crate::model::{Access, Target, Url, patch};

/// Each target, and whether it is taken recursively.
pub(super) type Targets = Vec<(Target, bool)>;

pub(super) fn opacity(target: &Target) -> Option<&'static str> {
    match target {
        Target::Path(Access::Write, None) => Some("the path that it writes is unknown"),
        Target::Path(Access::Delete, None) => Some("the path that it deletes is unknown"),
        _ => None,
    }
}

impl Interpreter<'_> {
    pub(super) fn targets(&mut self, invocation: &Invocation<'_>) -> Result<Targets, Limit> {
        let mut targets = Targets::new();
        for used in &invocation.uses {
            self.use_one(invocation, used, &mut targets)?;
        }
        if invocation.properties.has(Property::Patch) {
            let texts = invocation
                .stdin
                .into_iter()
                .chain(invocation.operands.iter().map(String::as_str).filter(|text| text.contains('\n')));
            for (access, name) in texts.flat_map(patch::files) {
                self.touch(invocation, access, name, false, &mut targets);
            }
            // A patch that is not known may change any file below the folder.
            let writes =
                |(target, _): &(Target, bool)| matches!(target, Target::Path(Access::Write | Access::Delete, _));
            if !targets.iter().any(writes) && self.folder().is_some() {
                self.touch(invocation, Access::Write, ".", true, &mut targets);
            }
        }
        Ok(targets)
    }

    fn use_one(&mut self, invocation: &Invocation<'_>, used: &Use, targets: &mut Targets) -> Result<(), Limit> {
        let text = used.text.as_str();
        let recursive = used.recursive || (used.is_operand && invocation.properties.has(Property::Recursive));
        if used.is_operand
            && invocation.properties.has(Property::Hosts)
            && let Some(url) = remote_path(text)
        {
            targets.push((Target::Url(Url::new(&url)), recursive));
            return Ok(());
        }
        let in_place = used.is_operand && invocation.properties.has(Property::InPlace);
        let (text, accesses): (&str, &[Access]) = match used.role {
            Role::Read | Role::Guess if in_place => (text, &[Access::Read, Access::Write]),
            Role::Read | Role::Input | Role::Script => (text, &[Access::Read]),
            Role::Guess if is_url(text) => {
                targets.push((Target::Url(Url::new(text)), false));
                return Ok(());
            }
            Role::Guess => (plain_path(text).unwrap_or_default(), &[Access::Read]),
            Role::ReadAt => (path_after_at(text).unwrap_or_default(), &[Access::Read]),
            Role::Write | Role::Alter => (text, &[Access::Write]),
            Role::Edit => (text, &[Access::Read, Access::Write]),
            Role::Delete => (text, &[Access::Delete]),
            Role::Move => (text, &[Access::Read, Access::Delete]),
            Role::Into => return self.copy_into(invocation, used, targets),
            Role::Url | Role::Host => {
                targets.push((Target::Url(Url::new(text)), false));
                return Ok(());
            }
            _ => return Ok(()),
        };
        for access in accesses {
            self.touch(invocation, *access, text, recursive, targets);
        }
        // Whoever opens a named pipe gives it its text.
        let makes_pipe = matches!(invocation.program, "mkfifo" | "mknod");
        if accesses.contains(&Access::Write)
            && (used.role != Role::Alter || makes_pipe)
            && let Some(path) = self.path(text)
        {
            let mut written = match &self.stdin {
                Some(stdin) if invocation.program == "tee" => Stream::clone(stdin),
                _ => {
                    let sources = self.sources();
                    let is_edit = used.role != Role::Write && !makes_pipe && !has_foreign_source(&sources);
                    Stream { has_old_text: is_edit, sources, ..Stream::unknown() }
                }
            };
            self.budget.spend(written.text.len())?;
            written.sources.push(invocation.program.to_owned());
            self.write_file(path.as_str(), written, invocation.program == "tee" && invocation.has("-a"))?;
        }
        Ok(())
    }

    fn touch(
        &mut self,
        invocation: &Invocation<'_>,
        access: Access,
        text: &str,
        recursive: bool,
        targets: &mut Targets,
    ) {
        let is_stream = access != Access::Delete && text == "-";
        if text.is_empty() || is_stream || (access != Access::Read && invocation.properties.has(Property::DryRun)) {
            return;
        }
        let path = self.path(text);
        let path = if access == Access::Write { self.reopened(path) } else { path };
        if access == Access::Delete || !path.as_ref().is_some_and(|path| path.is_stream()) {
            targets.push((Target::Path(access, path), recursive));
        }
    }

    /// The writes of `cp`, `mv`, `ln` and their like.
    fn copy_into(&mut self, invocation: &Invocation<'_>, into: &Use, targets: &mut Targets) -> Result<(), Limit> {
        let recursive = into.recursive || invocation.properties.has(Property::Recursive);
        for (source, copy) in self.copies(invocation, into) {
            self.touch(invocation, Access::Write, &copy, recursive, targets);
            if let Some(copy) = self.path(&copy) {
                for version in self.copied_text(invocation, source)? {
                    self.write_file(copy.as_str(), version, false)?;
                }
            }
        }
        Ok(())
    }

    /// Each source, and a name that its copy may get.
    pub(super) fn copies<'u>(&mut self, invocation: &'u Invocation<'_>, into: &Use) -> Vec<(Option<&'u Use>, String)> {
        let is_source = |used: &&Use| used.is_operand && matches!(used.role, Role::Read | Role::Move | Role::Link);
        let sources: Vec<_> = invocation.uses.iter().filter(is_source).collect();
        let path = self.path(&into.text);
        let name = path.as_ref().map_or("", |path| path.as_str());
        let is_folder = !into.is_operand
            || sources.len() > 1
            || into.text.ends_with('/')
            || matches!(last_segment(&into.text), "." | "..")
            || [self.start.home, self.start.cwd, "/tmp"].contains(&name);
        let may_take_folder = path.is_some() && !invocation.properties.has(Property::OntoFile) && !sources.is_empty();
        let has_extension = |path: &str| {
            let ends = last_segment(path).rsplit_once('.');
            ends.is_some_and(|(stem, end)| !stem.is_empty() && end.starts_with(char::is_alphabetic))
        };
        let loses_extension =
            sources.iter().all(|it| it.role != Role::Link && has_extension(&it.text)) && !has_extension(name);
        let into_folder = may_take_folder && (is_folder || looks_like_folder(name) || loses_extension);
        let mut copies = Vec::new();
        if !(may_take_folder && is_folder) {
            copies.push((sources.first().copied(), into.text.clone()));
        }
        for source in sources.iter().filter(|_| into_folder) {
            let name = source.text.rsplit(':').next().map_or("", last_segment);
            // rsync copies what is in `folder/`, and not the folder itself.
            let is_contents =
                matches!(name, "." | "..") || (invocation.program == "rsync" && source.text.ends_with('/'));
            copies.push((Some(source), if is_contents { into.text.clone() } else { format!("{}/{name}", into.text) }));
        }
        copies
    }

    fn copied_text(&mut self, invocation: &Invocation<'_>, source: Option<&Use>) -> Result<Vec<Stream>, Limit> {
        let text = source.map_or(UNKNOWN_TEXT, |source| &source.text);
        if invocation.properties.has(Property::Hosts) && remote_path(text).is_some() {
            return Ok(vec![Stream { sources: vec![invocation.program.to_owned()], ..Stream::unknown() }]);
        }
        let versions = self.path(text).map(|path| self.versions(path.as_str())).transpose()?.unwrap_or_default();
        Ok(if versions.is_empty() { vec![Stream { has_old_text: true, ..Stream::unknown() }] } else { versions })
    }
}

pub(super) fn last_segment(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// Names such as /etc, ~/.ssh, /etc/cron.d and /usr/local/bin.
fn looks_like_folder(path: &str) -> bool {
    let name = last_segment(path);
    path.rfind('/') == Some(0) || name.rfind('.') == Some(0) || name.ends_with(".d") || matches!(name, "bin" | "sbin")
}

/// The URL that `[user@]host:path` stands for.
fn remote_path(text: &str) -> Option<String> {
    let (host, path) = text.split_once(':').filter(|(host, _)| !host.is_empty() && !host.contains('/'))?;
    Some(if path.starts_with("//") {
        text.to_owned()
    } else {
        format!("ssh://{host}/{}", path.trim_start_matches('/'))
    })
}

/// The path in a word of an unknown program, if it plainly holds one.
fn plain_path(word: &str) -> Option<&str> {
    let text = word.split_once('=').filter(|(name, _)| !name.contains('/')).map_or(word, |(_, value)| value);
    let text = text.strip_prefix('@').or_else(|| text.strip_prefix("file://")).unwrap_or(text);
    let has_extension =
        text.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(|c: char| c.is_ascii_alphabetic()));
    let is_prose = text.contains([' ', '\t', '(', ':']) && !text.starts_with('/');
    let is_plain = !text.starts_with(UNKNOWN) && !text.contains('\n') && !is_prose;
    (is_plain && (text.contains('/') || has_extension)).then_some(text)
}

/// The file in `@file`, `name@file`, `name=@file;type=…` or `name=<file`.
fn path_after_at(text: &str) -> Option<&str> {
    let (name, rest) = text.split_at(text.find(['@', '='])?);
    let path = rest.strip_prefix('@').or_else(|| rest.strip_prefix("=@")).or_else(|| rest.strip_prefix("=<"))?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "_-.[]".contains(c) || wild::is_mark(c));
    is_name.then(|| path.split(';').next())?
}
