//! Paths, the working folder, and the names that listing a folder may give.

use super::first;
use super::formats::dollar_names;
use super::text::Folded;
use crate::actions::scripts::run::names::{EXTENSION, is_listed_name};
use crate::actions::scripts::run::value::{List, Value};
use crate::actions::scripts::run::{Flow, Interpreter};
use crate::model::path::{normalise, split_tilde, tilde_folders};
use crate::model::symbolic::{ANY_CHAR, ANY_NAME, CLASS, STAR, UNKNOWN, UNKNOWN_TEXT, symbolic};
use crate::model::{Path, SymbolicStr, SymbolicText};

impl Interpreter<'_> {
    pub(super) fn path(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let [a, b, c] = first(arguments);
        Ok(Some(match name {
            "join-path" => self.join_paths(arguments, true)?,
            "append-path" => self.join_paths(arguments, false)?,
            "absolute" => self.each_text(a, |interpreter, path| Ok(interpreter.absolute(path)))?,
            "chdir" => {
                let folder = self.each_text(a, |interpreter, path| Ok(interpreter.placed(path)))?;
                self.heap.set(self.folder, folder);
                Value::Null
            }
            // With a function, only while that runs.
            "in-folder" => {
                let before = self.heap.get(self.folder).clone();
                self.builtin("chdir", std::slice::from_ref(a))?;
                if b.is_given() {
                    self.call_with(b, [a.clone()])?;
                    self.heap.set(self.folder, before);
                }
                Value::UNKNOWN
            }
            // Perl's functions take options among their paths.
            "paths" => self.mapped(a, |interpreter, item| {
                let is_option = |it: &Value| matches!(it, Value::Map(_) | Value::Number(_));
                Ok(if interpreter.heap.contents(item).iter().all(is_option) { Value::Absent } else { item.clone() })
            })?,
            "expand-user" => self.each_text(a, Self::with_home)?,
            "expand-variables" => {
                self.each_text(a, |interpreter, text| interpreter.with_variables(text).map(|it| vec![it]))?
            }
            "temporary-folder" => self.temporary_folder()?,
            "temporary-name" => {
                let folder = if a.is_given() { a.clone() } else { self.temporary_folder()? };
                let parts = [b.clone(), Value::text(SymbolicStr::constant("tmpXXXXXXXX")), c.clone()];
                let name = self.builtin("concat", &parts)?;
                self.join_paths(&[folder, name], true)?
            }
            "glob" | "glob-all" => {
                let star = if name == "glob" { STAR } else { ANY_NAME };
                let patterns = self.flattened(a);
                let pattern = self.each_text(&patterns, |_, pattern| Ok(vec![glob(pattern, star)]))?;
                let found = if b.is_given() { self.join_paths(&[b.clone(), pattern], true)? } else { pattern };
                self.heap.list(List::many(found))
            }
            "glob-each" => self.mapped(a, |interpreter, word| {
                let word = interpreter.builtin("expand-user", std::slice::from_ref(word))?;
                interpreter.each_text(&word, |_, pattern| Ok(vec![glob(pattern, STAR)]))
            })?,
            "names" => {
                let name =
                    if self.truth(a) == Some(false) { symbolic![ANY_NAME] } else { symbolic![UNKNOWN, "/", ANY_NAME] };
                self.heap.list(List::many(Value::text(&name)))
            }
            "walk" => {
                let below = self.each_text(a, |_, top| Ok(vec![joined(top, UNKNOWN_TEXT)]))?;
                let folder =
                    b.known().map_or_else(|| below.clone(), |section| self.library_object(section, below.clone()));
                let [folders, files] = [(); 2].map(|()| self.heap.list(List::many(Value::text(&symbolic![ANY_NAME]))));
                let round = self.heap.list(List::of([folder, folders, files]));
                self.heap.list(List::many(round))
            }
            _ => return Ok(None),
        }))
    }

    fn each_text(
        &mut self,
        value: &Value,
        mut make: impl FnMut(&mut Self, &SymbolicStr) -> Flow<Vec<SymbolicText>>,
    ) -> Flow {
        let mut made = Vec::new();
        for text in value.texts() {
            self.process.spend(text.len())?;
            made.extend(make(self, &text)?.iter().map(|text| Value::sourced(text, value.foreign_source())));
        }
        Ok(Value::any(made).or_unknown())
    }

    /// The value itself or, if it is a list, any of its items.
    pub(super) fn flattened(&self, value: &Value) -> Value {
        Value::any(
            self.heap.contents(value).into_iter().map(|it| if let Value::List(list) = it { list.item() } else { it }),
        )
    }

    /// Python's `join` starts again at an absolute part, and Node's does not.
    fn join_paths(&mut self, parts: &[Value], restarts: bool) -> Flow {
        let mut paths = Vec::new();
        for words in self.word_lists(parts)? {
            let mut path = SymbolicText::new();
            for part in words.iter().map(|word| &word.text) {
                path = if path.is_empty() || (restarts && part.starts_with('/')) {
                    part.clone()
                } else {
                    joined(&path, part.trim_start_matches('/'))
                };
                self.process.spend(path.len())?;
            }
            paths.push(Value::text(if path.is_empty() { SymbolicStr::constant(".") } else { &path }));
        }
        Ok(Value::any(paths).or_unknown())
    }

    /// The path from the folder in which the process started.
    pub(in crate::actions::scripts::run) fn placed(&self, path: &SymbolicStr) -> Vec<SymbolicText> {
        if path.starts_with(['/', UNKNOWN]) {
            return vec![path.to_owned()];
        }
        let place = |folder: SymbolicText| if folder == "." { path.to_owned() } else { joined(&folder, path) };
        self.heap.get(self.folder).texts().into_iter().map(place).collect()
    }

    fn absolute(&mut self, path: &SymbolicStr) -> Vec<SymbolicText> {
        let start = self.process.folder();
        let resolve = |path: SymbolicText| match Path::resolve(&path, start.as_deref()) {
            Some(absolute) if !path.starts_with(UNKNOWN) => absolute.into_text(),
            _ => path,
        };
        self.placed(path).into_iter().map(resolve).collect()
    }

    fn with_home(&mut self, path: &SymbolicStr) -> Flow<Vec<SymbolicText>> {
        let Some((user, below)) = split_tilde(path) else { return Ok(vec![path.to_owned()]) };
        let home = self.environment_variable(SymbolicStr::constant("HOME"))?.texts();
        let homes = home.iter().flat_map(|home| tilde_folders(user, home, UNKNOWN_TEXT));
        let paths: Vec<_> = homes.map(|home| symbolic![home, below]).collect();
        Ok(if paths.is_empty() { vec![path.to_owned()] } else { paths })
    }

    fn with_variables(&mut self, text: &SymbolicStr) -> Flow<SymbolicText> {
        let (start, names) = dollar_names(text);
        let mut expanded = start.to_owned();
        for (name, rest) in names {
            let value = self.environment_variable(name)?.texts();
            let value = if let [only] = value.as_slice() { only } else { UNKNOWN_TEXT };
            self.process.spend(value.len())?;
            expanded.extend([value, rest]);
        }
        Ok(expanded)
    }

    fn temporary_folder(&mut self) -> Flow {
        let set = self.environment_variable(SymbolicStr::constant("TMPDIR"))?;
        Ok(if set.known().is_some_and(|it| !it.is_empty()) { set } else { Value::text(SymbolicStr::constant("/tmp")) })
    }
}

fn joined(folder: &SymbolicStr, name: &SymbolicStr) -> SymbolicText {
    if folder.is_empty() || folder.ends_with('/') { symbolic![folder, name] } else { symbolic![folder, "/", name] }
}

/// The symbolic text of a glob, whose `*` is this wildcard. A set in brackets or braces stands for more than it does.
pub(super) fn glob(pattern: &SymbolicStr, star: char) -> SymbolicText {
    let pattern = pattern.strip_suffix("**").map_or_else(|| pattern.to_owned(), |start| symbolic![start, "**/*"]);
    let (mut glob, mut open) = (SymbolicText::new(), None);
    for c in pattern.replace("**", UNKNOWN).chars() {
        match (c, open) {
            (c, Some(close)) => open = Some(close).filter(|_| c != close),
            ('[' | '{', None) => {
                glob.push(if c == '[' { ANY_CHAR } else { star });
                open = Some(if c == '[' { ']' } else { '}' });
            }
            ('*', None) => glob.push(star),
            ('?' | CLASS, None) => glob.push(ANY_CHAR),
            (c, None) => glob.push(c),
        }
    }
    glob
}

pub(super) fn fold(name: &str, path: &SymbolicStr, other: Option<&SymbolicStr>) -> Option<Folded> {
    let trimmed = Some(path.trim_end_matches('/')).filter(|it| !it.is_empty()).unwrap_or(path);
    let other = other.unwrap_or_default();
    let (folder, last) = trimmed.split_at(trimmed.rfind('/').map_or(0, |at| at + 1));
    let (stem, extension) = last.split_at(last.rfind('.').filter(|at| *at > 0).unwrap_or(last.len()));
    let extension = if is_listed_name(last) {
        EXTENSION
    } else if last.has_unknown() {
        UNKNOWN_TEXT
    } else {
        extension
    };
    Some(match name {
        "dirname" => folder_of(path).into(),
        "parent" if folder.is_empty() && !last.has_unknown() => SymbolicStr::constant(".").into(),
        "parent" => folder_of(trimmed).into(),
        "parents" => {
            let above = |path: &&SymbolicStr| path.rfind('/').filter(|_| *path != "/" && path.is_known()).is_some();
            let all = std::iter::successors(Some(trimmed), |path| above(path).then(|| folder_of(path)));
            if trimmed.is_known() {
                Folded::Texts(all.skip(1).take(64).map(SymbolicStr::to_owned).collect())
            } else {
                Folded::Many(vec![UNKNOWN_TEXT.to_owned()])
            }
        }
        "basename" => last.strip_suffix(other).unwrap_or(last).into(),
        "stem" => stem.into(),
        "extension" => extension.into(),
        "split-extension" => Folded::Texts(vec![symbolic![folder, stem], extension.to_owned()]),
        "split-path" => Folded::Texts(vec![folder_of(path).to_owned(), path.after_last('/').to_owned()]),
        "with-name" => Folded::Text(symbolic![folder, other]),
        "with-extension" => Folded::Text(symbolic![folder, stem, other]),
        "normalise" if path.starts_with('/') => Folded::Text(normalise(path)),
        "normalise" => path.into(),
        "url-path" => path.strip_prefix("file://").unwrap_or(path).into(),
        "url-host" | "url-rest" => {
            let after = path.split_once("://").map_or(UNKNOWN_TEXT, |(_, after)| after);
            let (place, rest) = after.split_while(|c| c != '/');
            if name == "url-host" {
                place.after_last('@').before(':')
            } else if place.has_unknown() && rest.is_empty() {
                UNKNOWN_TEXT
            } else {
                rest
            }
            .into()
        }
        "url" if other.is_empty() || path.contains("://") => path.into(),
        "url" if path.starts_with('/') && !other.starts_with("file:") => {
            Folded::Text(symbolic![other.trim_end_matches('/'), path])
        }
        "url" if other.starts_with("file:") => Folded::Text(symbolic![folder_of(other), "/", path]),
        "url" => Folded::Text(joined(other, path)),
        _ => return None,
    })
}

/// All before the last slash. An unknown part may hold slashes of its own.
fn folder_of(path: &SymbolicStr) -> &SymbolicStr {
    match path.rsplit_once('/') {
        _ if let Some(at) = path.after_last('/').find(UNKNOWN) => {
            path.split_at(path.len() - path.after_last('/').len() + at + UNKNOWN.len_utf8()).0
        }
        Some((folder, _)) if folder.is_empty() => SymbolicStr::constant("/"),
        Some((folder, _)) => folder,
        None => SymbolicStr::constant(""),
    }
}
