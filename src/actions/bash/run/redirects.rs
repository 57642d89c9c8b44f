//! Redirects, and the text that they put into files.

use std::fmt::Display;
use std::mem::replace;
use std::rc::Rc;

use super::contents::text_of;
use super::descriptors::OpenFile;
use super::{Failed, Interpreter, join};
use crate::actions::bash::flow_graph::Node;
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::{Join, NUMBER, Value};
use crate::actions::bash::stream::{Stream, add_sources};
use crate::actions::bash::syntax::{List, Part, Redirect, RedirectKind};
use crate::actions::programs::opacity;
use crate::model::symbolic::{UNKNOWN_TEXT, symbolic};
use crate::model::{Access, Action, Destination, Frame, SymbolicStr, SymbolicText, Target, Url};

/// Further texts of one file become one unknown text.
const MAX_VERSIONS: usize = 16;

/// Where a command's output goes.
enum Sink {
    Unchanged,
    Nowhere,
    /// The error output or the terminal, which the agent sees too.
    Errors,
    /// A descriptor that may lead back to where it went before.
    Elsewhere,
    File {
        path: SymbolicText,
        append: bool,
    },
}

impl Interpreter<'_> {
    pub(super) fn redirected(&mut self, redirects: &[Redirect], run: impl FnOnce(&mut Self) -> Failed) -> Failed {
        if redirects.is_empty() {
            return run(self);
        }
        let (outer, outer_files) = (self.stdin.clone(), self.open_files.len());
        let (mut sink, mut targets) = (Sink::Unchanged, Vec::new());
        let mut earlier_sinks = Vec::new();
        for redirect in redirects {
            let mut next = Sink::Unchanged;
            self.open(redirect, &mut next, &mut targets)?;
            if !matches!(next, Sink::Unchanged) {
                earlier_sinks.push(replace(&mut sink, next));
            }
        }
        let outer_ends = (self.flows.ends.stdin, self.flows.ends.stdout);
        let input = self.redirect_flows(redirects, &sink, &targets);
        let mut frame = self.frame()?;
        let (first_step, before) = (self.step, self.state.clone());
        let mut failed = if let Sink::Unchanged = sink {
            run(self)?
        } else {
            let (failed, printed) = self.capturing(run)?;
            let others = if self.may_be_zsh() { earlier_sinks.as_slice() } else { &[] };
            // After a bare `exec`, the file gets what later commands print.
            let is_kept = self.kept_redirects.take() == Some(redirects.as_ptr());
            for sink in others.iter().chain([&sink]).filter(|_| !is_kept) {
                if let Sink::File { path, .. } = sink {
                    self.contents.note_at(path, &text_of(&printed));
                }
            }
            if self.may_be_zsh() {
                self.copy_output(&printed, earlier_sinks, self.place.piped == Some(redirects.as_ptr()))?;
            }
            match sink {
                Sink::File { path, append } => {
                    frame = Rc::new(Frame { fed_by: printed.sources.clone(), ..Frame::clone(&frame) });
                    self.write_file(&path, printed, append)?;
                }
                Sink::Elsewhere => self.print(printed.doubted())?,
                Sink::Nowhere | Sink::Errors | Sink::Unchanged => {}
            }
            failed
        };
        let contents = self.contents.take(true);
        self.stdin = outer;
        (self.flows.ends.stdin, self.flows.ends.stdout) = outer_ends;
        self.open_files.truncate(outer_files);
        if self.is_inner() && redirects.iter().any(may_be_closed) {
            join(&mut self.budget, &mut failed, &before, Join::All)?;
        }
        if !targets.is_empty() {
            // If a file cannot be opened, the command does not run.
            join(&mut self.budget, &mut failed, &before, Join::All)?;
            let step = if self.step == first_step { self.next_step() } else { self.last_step() };
            for target in targets {
                if let Target::Path(Access::Read, _) = target {
                    self.flows.open(step, &target, input);
                }
                let (opaque, content) = (opacity(&target), contents.of(&target, &mut self.budget)?);
                self.emit(Action { step, frame: frame.clone(), target, opaque, content, ..Action::default() })?;
            }
        }
        Ok(failed)
    }

    /// Connects the command to what its redirects have opened. Returns the node of the text that they feed it.
    fn redirect_flows(&mut self, redirects: &[Redirect], sink: &Sink, targets: &[Target]) -> Node {
        let input = self.flows.node();
        if redirects.iter().any(|redirect| redirect.descriptor == Some(0)) {
            // A heredoc and `<(…)` have put their text among the words.
            self.flows.copy(self.flows.ends.words.node, input);
            self.flows.ends.stdin = Some(input);
        }
        self.flows.ends.stdout = match sink {
            Sink::Unchanged | Sink::Elsewhere => self.flows.ends.stdout,
            Sink::Errors => Node::AGENT,
            Sink::Nowhere => self.flows.node(),
            Sink::File { path, .. } => self.flows.file(path),
        };
        for target in targets {
            match target {
                Target::Path(Access::Read, Some(path)) => self.flows.read_file(path.text(), false, input),
                Target::Url(url) => {
                    self.flows.ends.stdout = self.flows.node();
                    self.flows.send(self.flows.ends.stdout, Destination::of(url));
                }
                _ => {}
            }
        }
        input
    }

    /// zsh sends the output to every file that is named for it, and into a pipe as well.
    fn copy_output(&mut self, printed: &Stream, sinks: Vec<Sink>, is_piped: bool) -> Result<(), Limit> {
        for sink in sinks {
            if let Sink::File { path, append } = sink {
                self.budget.spend(printed.text.len())?;
                self.write_file(&path, printed.clone(), append)?;
            }
        }
        if is_piped { self.print(printed.clone().doubted()) } else { Ok(()) }
    }

    /// A bare `exec` redirects the shell itself.
    pub(super) fn keep_redirects(&mut self, redirects: &[Redirect]) {
        self.kept_redirects = Some(redirects.as_ptr());
        if redirects.iter().any(|redirect| redirect.descriptor == Some(0)) {
            self.stdin = Some(Rc::new(Stream::unknown()));
        }
    }

    fn open(&mut self, redirect: &Redirect, sink: &mut Sink, targets: &mut Vec<Target>) -> Result<(), Limit> {
        use RedirectKind::{Append, CopyInput, CopyOutput, HereString, Heredoc, Read, ReadWrite, Write};
        let (is_input, is_output) = (redirect.descriptor == Some(0), redirect.descriptor == Some(1));
        if let Some(name) = &redirect.variable {
            self.expand().variable_name(name)?;
            self.assign(name.before('['), Value::text(NUMBER))?;
        }
        if matches!(redirect.kind, Heredoc | HereString) {
            let mut text = self.expand().text(&redirect.word)?;
            if redirect.kind == HereString {
                text.push('\n');
            }
            let stream = Stream { sources: self.substituted.clone(), ..Stream::exact(text) };
            match redirect.descriptor {
                Some(0) => self.stdin = Some(Rc::new(stream)),
                Some(number) => self.write_file(&descriptor_file(number), stream, false)?,
                None => {}
            }
            return Ok(());
        }
        let names = self.flows.ends.words.names.len();
        let words = self.expand().words(std::slice::from_ref(&redirect.word))?;
        self.flows.ends.words.names.truncate(names);
        for word in words {
            let text = word.text.as_symbolic();
            let is_descriptor = text.trim_end_matches('-').chars().all(|c| c.is_ascii_digit());
            if redirect.kind == CopyInput || (redirect.kind == CopyOutput && (is_descriptor || !is_output)) {
                let copied = text.trim_end_matches('-').parse();
                let file = match copied {
                    Some(number) => self.open_file(number),
                    None => (text.has_wildcard() && !self.open_files.is_empty()).then_some(None),
                };
                self.open_files.extend(file.map(|path| OpenFile { descriptor: redirect.descriptor, path }));
                match text.known().unwrap_or_default() {
                    "0" if is_input => {}
                    "1" if is_output => {}
                    "2" if is_output => *sink = Sink::Errors,
                    "-" if is_output => *sink = Sink::Nowhere,
                    "-" if is_input => self.stdin = None,
                    _ if is_output => *sink = Sink::Elsewhere,
                    _ if is_input => self.stdin = Some(Rc::new(Stream::unknown())),
                    _ => {}
                }
            } else if let Some(url) = socket(text) {
                targets.push(Target::Url(Url::new(&url)));
                if is_input {
                    self.stdin = Some(Rc::new(Stream::unknown()));
                }
            } else if !text.is_empty() {
                let named = self.path(text);
                let opened = self.reopened(named.clone());
                if redirect.kind == Read && !opened.as_ref().is_some_and(|path| path.is_stream()) {
                    self.open_files.push(OpenFile { descriptor: redirect.descriptor, path: opened.clone() });
                }
                let path = if redirect.kind == Read { named } else { opened };
                let name = path.as_ref().map_or(UNKNOWN_TEXT, |path| path.text());
                if is_input && !is_stdin(name) {
                    self.stdin = Some(Rc::new(self.file_text(name)?));
                } else if is_output && !name.is_one_of(&["/dev/stdout", "/dev/fd/1"]) {
                    *sink = match name.known().unwrap_or_default() {
                        "/dev/null" => Sink::Nowhere,
                        "/dev/stderr" | "/dev/tty" => Sink::Errors,
                        _ => Sink::File { path: name.to_owned(), append: redirect.kind == Append },
                    };
                } else if redirect.kind != Read && path.as_ref().is_some_and(|path| !path.is_stream()) {
                    self.write_file(name, Stream::unknown(), false)?;
                }
                if !path.as_ref().is_some_and(|path| path.is_stream()) {
                    if matches!(redirect.kind, Read | ReadWrite) {
                        targets.push(Target::Path(Access::Read, path.clone()));
                    }
                    if matches!(redirect.kind, Write | Append | ReadWrite | CopyOutput) {
                        targets.push(Target::Path(Access::Write, path));
                    }
                }
            }
        }
        Ok(())
    }

    /// `$(< file)` prints the file without any command.
    pub(super) fn print_input(&mut self, redirects: &[Redirect]) -> Failed {
        self.redirected(redirects, |interpreter| {
            interpreter.flows.copy(interpreter.flows.ends.stdin, interpreter.flows.ends.stdout);
            interpreter.print(interpreter.stdin.as_deref().cloned().unwrap_or_else(Stream::unknown))?;
            interpreter.may_fail()
        })
    }

    /// Runs the commands of `<(…)`, and returns the name of their output.
    pub fn input_from(&mut self, list: &List) -> Result<SymbolicText, Limit> {
        let words = self.flows.words();
        let printed = self.printing_to(words, |interpreter| interpreter.output_of(list))?;
        add_sources(&mut self.substituted, &printed.sources);
        let name = descriptor_file(63 + self.files.len());
        self.write_file(&name, printed, false)?;
        Ok(name)
    }

    /// Runs the commands of `>(…)`, and returns the name of their input.
    pub fn output_to(&mut self, list: &List) -> Result<SymbolicText, Limit> {
        let stdin = Stream { sources: self.sources(), ..Stream::unknown() };
        let outer = self.stdin.replace(Rc::new(stdin));
        // The command writes to it by a redirect or, as `tee` does, by itself.
        let pipe = self.flows.file(&descriptor_file(62));
        let outer_input = self.flows.ends.stdin.replace(pipe);
        self.flows.copy(outer_input, pipe);
        let printed = self.output_of(list)?;
        (self.stdin, self.flows.ends.stdin) = (outer, outer_input);
        self.print(printed.doubted())?;
        Ok(descriptor_file(62))
    }

    /// A write may not happen, so the file's earlier texts still count.
    pub(super) fn write_file(&mut self, path: &SymbolicStr, stream: Stream, append: bool) -> Result<(), Limit> {
        self.file_names.insert(path.after_last('/').to_owned());
        let versions = self.files.entry(path.to_owned()).or_default();
        self.budget.spend(path.len() + if append { stream.text.len() * versions.len() } else { 0 })?;
        if append {
            if versions.is_empty() {
                // What was in the file before is not seen, like that of any other file.
                versions.push(Stream { has_old_text: true, ..Stream::default() });
            }
            versions.iter_mut().for_each(|version| version.append_to_file(stream.clone()));
        } else if !versions.contains(&stream) {
            let is_full = versions.len() >= MAX_VERSIONS;
            versions.truncate(MAX_VERSIONS);
            versions.push(if is_full { Stream::unknown() } else { stream });
        }
        Ok(())
    }

    /// Each text that this call may have put at a path, which may be a glob.
    pub(super) fn versions(&mut self, path: &SymbolicStr) -> Result<Vec<Stream>, Limit> {
        // In inner code, an unknown `"$dir/x.sh"` is not taken for each file of that name.
        let versions: Vec<Stream> = if path.has_wildcard() && !(self.is_inner() && path.has_unknown()) {
            self.budget.spend(self.files.len() * 256)?;
            let may_be_it =
                |name: &SymbolicStr| crate::model::glob::overlaps(path, crate::model::glob::Reading::Subject, name);
            let mut files: Vec<_> = self.files.iter().filter(|(name, _)| may_be_it(name)).collect();
            files.sort_by_key(|(name, _)| *name);
            files.into_iter().flat_map(|(_, versions)| versions.iter().cloned()).collect()
        } else {
            self.files.get(path).cloned().unwrap_or_default()
        };
        self.budget.spend(versions.iter().map(|version| version.text.len()).sum())?;
        Ok(versions)
    }

    /// What reading a file gives.
    pub(super) fn file_text(&mut self, path: &SymbolicStr) -> Result<Stream, Limit> {
        if path == "/dev/null" {
            return Ok(Stream::default());
        }
        let mut versions = if path.has_wildcard() { Vec::new() } else { self.versions(path)? }.into_iter();
        let Some(mut text) = versions.next() else { return Ok(Stream::on_disk(Some(path))) };
        if replace(&mut text.has_old_text, false) {
            text = text.doubted();
        }
        versions.for_each(|version| text.append(version.doubted()));
        Ok(text)
    }
}

pub(super) fn is_stdin(path: &SymbolicStr) -> bool {
    path.is_one_of(&["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"])
}

/// Whether it copies a descriptor that may not be open, or closes one that the command needs.
fn may_be_closed(redirect: &Redirect) -> bool {
    matches!(redirect.kind, RedirectKind::CopyInput | RedirectKind::CopyOutput)
        && !matches!(redirect.word.as_slice(), [Part::Bare(number)] if number.is_one_of(&["0", "1", "2"]))
}

fn descriptor_file(number: impl Display) -> SymbolicText {
    SymbolicText::literal(format!("/dev/fd/{number}"))
}

/// The URL of bash's `/dev/tcp/host/port`.
fn socket(path: &SymbolicStr) -> Option<SymbolicText> {
    let (protocol, address) = path.strip_prefix("/dev/")?.split_once('/')?;
    protocol.is_one_of(&["tcp", "udp"]).then(|| match address.split_once('/') {
        Some((host, port)) => symbolic![protocol, "://", host, ":", port],
        None => symbolic![protocol, "://", address],
    })
}
