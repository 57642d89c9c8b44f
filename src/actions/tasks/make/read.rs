//! Reading a makefile line by line: conditionals, `define`, `include` and the other directives.

use std::mem::replace;

use super::functions::as_glob;
use super::lists::may_fit;
use super::syntax::{
    Assignment, Modifiers, Operator, collapsed, compared, logical_lines, starts_with_operator, without_comment,
};
use super::variables::Rank;
use super::{Line, Make, Outcome};
use crate::actions::tasks::UNPARSED;
use crate::actions::tasks::file::{File, expanded};
use crate::actions::tasks::text::{as_typed, file_name, first_word, has_substance, has_unknown, is_known, resolved};

/// Where the reader is in one conditional.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// A later one may be taken.
    Waiting,
    Done,
}

impl Make<'_> {
    pub(super) fn read_file(&mut self, name: &str, file: &File) -> Outcome {
        self.is_incomplete |= !file.is_readable();
        self.makefiles.push(name.to_owned());
        self.set(Assignment { name: "MAKEFILE_LIST", operator: Operator::Append, value: name }, Rank::File)?;
        let outer = replace(&mut self.line, Line { file: file.path.clone(), ..Line::default() });
        let was_private = replace(&mut self.variables.are_private, holds_settings(name));
        self.deeper(|make| make.read(file.text(), true))?;
        self.variables.are_private = was_private;
        self.line = outer;
        Ok(())
    }

    /// Text that is not a file's, as for `$(eval)`, keeps the number of the current line.
    pub(super) fn read(&mut self, text: &str, is_file: bool) -> Outcome {
        let outer = self.line.clone();
        let mut branches = Vec::new();
        // The rule to which a line that starts with a tab belongs.
        let mut rule = None;
        let mut lines = logical_lines(text);
        while let Some((before, whole)) = lines.next() {
            self.process.spend(32 + 2 * whole.len())?;
            let is_read = branches.last().is_none_or(|branch| *branch == Branch::Taken);
            let number = if is_file { before + 1 } else { outer.number };
            let line = |text: &str| Line { file: outer.file.clone(), number, text: text.into() };
            let prefix = self.variables.all.get(".RECIPEPREFIX").and_then(|it| it.value.chars().next()).unwrap_or('\t');
            if let Some((rule, command)) = rule.zip(whole.strip_prefix(prefix)) {
                if is_read {
                    self.rules.add_line(rule, line(&command.replace(&format!("\n{prefix}"), "\n")));
                }
                continue;
            }
            let joined = collapsed(whole);
            let code = without_comment(&joined);
            let code = code.trim_start();
            if code.is_empty() {
                continue;
            }
            self.line = line(code);
            if is_file {
                self.doubt = Default::default();
            }
            let (modifiers, statement) = Modifiers::of(code);
            let (word, rest) = first_word(statement);
            if word == "define" && !starts_with_operator(rest) {
                let body = definition(&mut lines, prefix);
                if is_read {
                    rule = None;
                    self.define(rest, &body, modifiers)?;
                }
            } else if let Some(assignment) = Assignment::of(statement) {
                if is_read {
                    rule = None;
                    self.assign(assignment, modifiers)?;
                }
            } else if !self.conditional(code, &mut branches)? && is_read {
                rule = if self.directive(statement, modifiers)? { None } else { self.rule(whole.trim_start())? };
            }
        }
        self.line = outer;
        Ok(())
    }

    fn define(&mut self, header: &str, value: &str, modifiers: Modifiers) -> Outcome {
        let plain = Assignment { name: header.trim(), operator: Operator::Recursive, value };
        self.assign(Assignment { value, ..Assignment::of(header).unwrap_or(plain) }, modifiers)
    }

    /// Returns whether the line is part of a conditional.
    fn conditional(&mut self, line: &str, branches: &mut Vec<Branch>) -> Outcome<bool> {
        let (word, rest) = first_word(line);
        let branch = match (word, branches.last()) {
            ("ifeq" | "ifneq" | "ifdef" | "ifndef", None | Some(Branch::Taken)) => self.branch(line)?,
            ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) => Branch::Done,
            ("else", Some(_)) => match branches.pop() {
                Some(Branch::Waiting) if rest.is_empty() => Branch::Taken,
                Some(Branch::Waiting) => self.branch(rest)?,
                _ => Branch::Done,
            },
            ("endif", Some(_)) => return Ok(branches.pop().is_some()),
            _ => return Ok(false),
        };
        branches.push(branch);
        Ok(true)
    }

    fn branch(&mut self, condition: &str) -> Outcome<Branch> {
        let (word, rest) = first_word(condition);
        self.variables.unset.clear();
        let holds = match (word, compared(rest)) {
            ("ifdef" | "ifndef", _) => self.is_defined(rest)? == (word == "ifdef"),
            ("ifeq" | "ifneq", Some((left, right))) => self.are_equal(left, right)? == (word == "ifeq"),
            _ => self.unseen(UNPARSED).map(|()| true)?,
        };
        self.variables.has_asked_for_unset |= !self.variables.unset.is_empty();
        Ok(if holds { Branch::Taken } else { Branch::Waiting })
    }

    fn is_defined(&mut self, name: &str) -> Outcome<bool> {
        let name = self.expand(name)?;
        match self.variable(name.trim())? {
            Some(variable) if variable.is_recursive && has_substance(&variable.value) => Ok(true),
            _ => Ok(self.expand_if_any(&format!("$({})", name.trim()))?.is_some()),
        }
    }

    fn are_equal(&mut self, left: &str, right: &str) -> Outcome<bool> {
        let ((left, mut doubt), (right, other)) = (self.expand_apart(left)?, self.expand_apart(right)?);
        doubt.add(&other);
        if !doubt.may_shrink && is_known(&left) && is_known(&right) {
            return Ok(left == right);
        }
        self.process.spend(left.len().saturating_mul(right.len()).min(1 << 20))?;
        if !doubt.may_shrink && !may_fit(&left, &right) {
            return Ok(false);
        }
        let (short, long) = if left.len() < right.len() { (&left, &right) } else { (&right, &left) };
        Ok(self.passes.guess((doubt.causes, long.as_str(), short.as_str())))
    }

    /// Returns whether the statement is one.
    fn directive(&mut self, statement: &str, modifiers: Modifiers) -> Outcome<bool> {
        let (word, rest) = first_word(statement);
        match (word, modifiers.exports) {
            ("", Some(exports)) => self.variables.exports_all = exports,
            (_, Some(exports)) => {
                let names = self.expand(statement)?;
                // `export $(shell sed 's/=.*//' .env)` names all that it has just included.
                self.variables.exports_all |= exports && has_unknown(&names);
                for name in names.split_ascii_whitespace() {
                    self.variables.exported.insert(name.to_owned(), exports);
                    // That defines it, so a later `?=` does nothing.
                    if !self.is_incomplete && self.variable(name)?.is_none() {
                        self.set(Assignment { name, operator: Operator::Simple, value: "" }, Rank::File)?;
                    }
                }
            }
            ("undefine", _) => {
                let name = self.expand(rest)?;
                if modifiers.overrides || self.contested(name.trim())?.is_some_and(|it| it.rank <= Rank::File) {
                    self.variables.all.remove(name.trim());
                    self.variables.exported.remove(name.trim());
                    self.variables.undefined.insert(name.trim().to_owned());
                }
            }
            ("include" | "-include" | "sinclude", _) => {
                let names = self.expand(rest)?;
                self.include(&names, word != "include")?;
            }
            ("load" | "-load", _) if !rest.starts_with(':') => self.unseen("it loads a library into make")?,
            ("vpath", _) => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn include(&mut self, names: &str, is_optional: bool) -> Outcome {
        // A compiler writes these, one for each source, and they only list headers.
        let is_of_headers = |name: &str| [".d", ".dep", ".Po", ".Plo"].iter().any(|end| name.ends_with(end));
        for name in names.split_ascii_whitespace().filter(|name| !is_of_headers(name)) {
            let name = as_glob(&self.with_home(name)?);
            if !is_known(&name) && is_known(&as_typed(&name)) {
                self.include_all(&as_typed(&name))?;
                continue;
            }
            if !is_known(&name) {
                self.is_incomplete = true;
                self.unseen("it is not known which makefile it includes")?;
                continue;
            }
            let folders = [self.folder].into_iter().chain(self.options.include_folders.iter().map(String::as_str));
            let mut paths = folders.map(|folder| resolved(&resolved(self.folder, folder), &name));
            self.locate();
            match paths.find_map(|path| File::open(self.process, &path).transpose()).transpose()? {
                Some(file) => self.read_file(&name, &file)?,
                None if is_optional || self.absent.contains(&name) => self.makefiles.push(name),
                // An earlier command may generate it, so make is not taken to stop.
                None => {
                    self.is_incomplete = true;
                    self.makefiles.push(name);
                    self.unseen("a file that it includes is not there yet")?;
                }
            }
        }
        Ok(())
    }

    fn include_all(&mut self, pattern: &str) -> Outcome {
        self.locate();
        let folder = [self.folder, "/"].concat();
        for path in expanded(self.process, &resolved(self.folder, pattern))? {
            if let Some(file) = File::open(self.process, &path)? {
                self.is_incomplete |= !file.is_readable();
                self.read_file(path.strip_prefix(&folder).unwrap_or(&path), &file)?;
            }
        }
        Ok(())
    }
}

/// The lines up to the `endef` that belongs to a `define`.
fn definition<'a>(lines: &mut impl Iterator<Item = (usize, &'a str)>, prefix: char) -> String {
    let mut depth = 1_usize;
    let body = lines.map(|(_, line)| collapsed(line)).take_while(|line| {
        match first_word(line.trim_start()).0 {
            _ if line.starts_with(prefix) => {}
            "define" => depth += 1,
            word if word == "endef" || word.starts_with("endef#") => depth -= 1,
            _ => {}
        }
        depth > 0
    });
    body.collect::<Vec<_>>().join("\n")
}

/// Such as `.env`, `prod.env` and `secrets.mk`.
fn holds_settings(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let is_makefile = name.contains("make") || name.ends_with(".mk") || name.ends_with(".mak");
    name.split(['.', '_', '-']).any(|part| part.starts_with("secret") || matches!(part, "credentials" | "envrc"))
        || (name.contains("env") && !is_makefile)
}
