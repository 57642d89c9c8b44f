//! What a command prints, where its words tell. The program's entry picks the rule, with `prints(…)`.

use super::Interpreter;
use super::getopt::getopt;
use super::printf::{echo, printf};
use super::redirects::is_stdin;
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::NUMBER;
use crate::actions::bash::stream::{Stream, add_sources};
use crate::actions::bash::words::one_name;
use crate::actions::programs::{Arg, Invocation, Output, Property, Role, last_segment};
use crate::model::symbolic::{ANY_NAME, CLASS, STAR, UNKNOWN, UNKNOWN_TEXT, symbolic};
use crate::model::{SymbolicStr, SymbolicText};

impl Interpreter<'_> {
    /// Prints the text as the output of this program, and so of all that feed it.
    pub(super) fn print_as(&mut self, program: &SymbolicStr, mut printed: Stream) -> Result<(), Limit> {
        add_sources(&mut printed.sources, &self.sources());
        add_sources(&mut printed.sources, &[program.to_owned()]);
        self.print(printed)
    }

    pub(super) fn printed(&mut self, invocation: &Invocation<'_>) -> Result<Stream, Limit> {
        let printed = self.printed_text(invocation)?;
        if matches!(invocation.output, Output::Printf | Output::Basename | Output::Dirname) {
            invocation.operands.iter().for_each(|operand| self.note_derived(operand, printed.text.trim_end()));
        }
        Ok(printed)
    }

    fn printed_text(&mut self, invocation: &Invocation<'_>) -> Result<Stream, Limit> {
        let operands = invocation.operands.as_slice();
        let lines = |line: &dyn Fn(&SymbolicStr) -> SymbolicText| {
            Stream::exact(operands.iter().map(|text| as_line(line(text))).collect::<SymbolicText>())
        };
        if let Some(listing) = &invocation.listing {
            return Ok(Stream::listing(listing.clone()));
        }
        Ok(match invocation.output {
            _ if invocation.properties.has(Property::Rewrites) => Stream::unknown(),
            _ if invocation.properties.has(Property::Quiet) => Stream::default(),
            _ if invocation.properties.has(Property::Lists) => listing(invocation),
            // Like the text of a sourced file, it is trusted and not seen.
            _ if invocation.prints_set_up() => Stream::default(),
            Output::Git if invocation.known_subcommand() == Some("rev-parse") => self.git_folder(invocation),
            // zsh's `echo` always reads escapes.
            Output::Echo if invocation.words.iter().any(|word| word.text.contains("\\n")) && self.is_zsh() => {
                Stream::exact(echo(&[&[Arg::new("-e")], invocation.words].concat()))
            }
            Output::Print => Stream::exact(super::zsh::print(invocation)),
            Output::Echo => Stream::exact(echo(invocation.words)),
            Output::Printf => Stream::exact(printf(operands, &mut self.budget)?),
            Output::Files => self.input_text(invocation)?,
            Output::Input => self.stdin.as_deref().cloned().unwrap_or_else(Stream::unknown),
            Output::Yes => Stream::listing(as_line(if operands.is_empty() {
                "y".into()
            } else {
                SymbolicText::join(operands, " ")
            })),
            Output::Folder => Stream::exact(symbolic![self.folder().as_deref().unwrap_or(UNKNOWN_TEXT), "\n"]),
            Output::TemporaryName => Stream::exact(as_line(self.temporary_name(invocation)?)),
            Output::Dirname => lines(&dirname),
            Output::Basename if !invocation.has("-a") && !invocation.has("-s") => {
                let whole = operands.first().filter(|_| self.is_inner());
                Stream::exact(as_line(whole.map_or_else(|| basename(operands), |it| one_name(it, basename(operands)))))
            }
            Output::Which => lines(&|name| symbolic!["/", UNKNOWN, "/", name]),
            Output::Location if invocation.has("-v") || invocation.has("-p") || invocation.has("-P") => {
                lines(&|name| symbolic![UNKNOWN, "/", name])
            }
            Output::Realpath | Output::Readlink if is_canonical(invocation) => {
                let paths = operands
                    .iter()
                    .map(|text| self.path(text).map_or(UNKNOWN_TEXT.to_owned(), |path| path.into_text()));
                Stream::exact(paths.map(as_line).collect::<SymbolicText>())
            }
            Output::Sequence if invocation.flags.is_empty() => Stream::listing(symbolic![NUMBER, "\n"]),
            Output::Numbers if !["-l", "-a", "-d"].iter().any(|flag| invocation.has(flag)) => {
                Stream::listing(symbolic![NUMBER, "\n"])
            }
            Output::Count
                if operands.is_empty()
                    && invocation.flags.len() == 1
                    && ["-l", "-w", "-c", "-m"].iter().any(|flag| invocation.has(flag)) =>
            {
                Stream::exact(symbolic![NUMBER, "\n"])
            }
            Output::Getopt if self.is_inner() => getopt(invocation.words).map_or_else(Stream::unknown, Stream::exact),
            Output::Date => date(invocation),
            Output::Name => Stream::exact(symbolic![STAR, "\n"]),
            _ if invocation.properties.has(Property::Filter) && !invocation.properties.has(Property::Recursive) => {
                self.input_text(invocation)?.doubted()
            }
            _ => Stream::unknown(),
        })
    }

    /// The files that the program reads, one after another, or else its input.
    fn input_text(&mut self, invocation: &Invocation<'_>) -> Result<Stream, Limit> {
        let mut files: Vec<&SymbolicStr> =
            invocation.uses.iter().filter(|used| used.is_operand).map(|used| &*used.text).collect();
        if files.is_empty() {
            files.push(SymbolicStr::constant("-"));
        }
        let mut text = Stream::default();
        for file in files {
            let part = if is_stdin(file) {
                self.stdin.as_deref().cloned().unwrap_or_else(Stream::unknown)
            } else {
                let path = self.path(file);
                self.file_text(path.as_ref().map_or(UNKNOWN_TEXT, |path| path.text()))?
            };
            self.budget.spend(part.text.len())?;
            text.append(part);
        }
        Ok(text)
    }

    /// Within the project, the top of the repository is taken to be the project's root.
    fn git_folder(&mut self, invocation: &Invocation<'_>) -> Stream {
        let project = self.start.project;
        let asks_for_top = matches!(invocation.flags.as_slice(), [.., last] if last.name == "--show-toplevel")
            && invocation.flags.iter().rev().skip(1).all(|flag| flag.name == "-C")
            && invocation.operands.is_empty();
        let is_elsewhere = self.place.remote || self.is_set("GIT_DIR") || self.is_set("GIT_WORK_TREE");
        if asks_for_top && !is_elsewhere && self.folder().is_some_and(|folder| folder.is_under(project)) {
            Stream::exact(symbolic![project, "\n"])
        } else {
            Stream::unknown()
        }
    }

    /// The template stands for the fresh name.
    fn temporary_name(&mut self, invocation: &Invocation<'_>) -> Result<SymbolicText, Limit> {
        let template = invocation.operands.first();
        let name = symbolic![
            template.map_or(SymbolicStr::constant("tmp.XXXXXXXXXX"), SymbolicText::as_symbolic),
            invocation.value("--suffix").unwrap_or_default(),
        ];
        let folder = match invocation.value("-p").or(invocation.value("--tmpdir")) {
            Some(folder) => folder.to_owned(),
            None if template.is_some() && !invocation.has("-t") && !invocation.has("--tmpdir") => return Ok(name),
            None => self.value_text("TMPDIR")?,
        };
        Ok(if folder.is_empty() { symbolic!["/tmp/", name] } else { symbolic![folder, "/", name] })
    }
}

fn as_line(mut text: SymbolicText) -> SymbolicText {
    text.push('\n');
    text
}

fn is_canonical(invocation: &Invocation<'_>) -> bool {
    let resolves = invocation.output == Output::Realpath || ["-f", "-e", "-m"].iter().any(|flag| invocation.has(flag));
    resolves && !invocation.has("--relative-to") && !invocation.has("--relative-base")
}

/// The names that `ls`, `grep -l` or `git ls-files` may print.
fn listing(invocation: &Invocation<'_>) -> Stream {
    let mut text = SymbolicText::new();
    for used in invocation.uses.iter().filter(|used| used.is_operand && matches!(used.role, Role::Read | Role::List)) {
        let name = used.text.as_symbolic();
        let is_file = used.role == Role::Read && !used.recursive && !invocation.properties.has(Property::Recursive);
        text.push(match name.known() {
            _ if is_file || (invocation.output == Output::Ls && (invocation.has("-d") || name.has_wildcard())) => {
                symbolic![name, "\n"]
            }
            _ if used.recursive || invocation.properties.has(Property::Recursive) => {
                symbolic![name, "/", UNKNOWN, "/", ANY_NAME, "\n"]
            }
            // Of a folder, `ls` prints the bare names.
            Some(".") => symbolic![if invocation.has("-a") || invocation.has("-A") { ANY_NAME } else { STAR }, "\n"],
            _ => symbolic![name, "\n", ANY_NAME, "\n"],
        });
    }
    if text.is_empty() { Stream::unknown() } else { Stream::listing(text) }
}

fn dirname(path: &SymbolicStr) -> SymbolicText {
    match path.trim_end_matches('/').rsplit_once('/') {
        _ if last_segment(path).has_unknown() => UNKNOWN_TEXT,
        Some((folder, _)) if !folder.trim_end_matches('/').is_empty() => folder.trim_end_matches('/'),
        _ if path.starts_with('/') => SymbolicStr::constant("/"),
        _ => SymbolicStr::constant("."),
    }
    .to_owned()
}

fn basename(operands: &[SymbolicText]) -> SymbolicText {
    let path = operands.first().map(SymbolicText::as_symbolic).unwrap_or_default();
    let name = last_segment(path);
    match operands.get(1).and_then(|suffix| name.strip_suffix(suffix.as_symbolic())) {
        _ if name.is_empty() && !path.is_empty() => "/".into(),
        _ if name.has_unknown() => symbolic![ANY_NAME],
        Some(stem) if !stem.is_empty() => stem.to_owned(),
        _ => name.to_owned(),
    }
}

/// A date without a slash, as in the name of a backup, is neither a path of its own nor code.
fn date(invocation: &Invocation<'_>) -> Stream {
    let format =
        invocation.words.iter().find_map(|word| word.text.strip_prefix('+')).unwrap_or(SymbolicStr::constant("%a"));
    let (start, fields) = format.split_once('%').unwrap_or((format, SymbolicStr::constant("")));
    let is_plain = format.chars().all(|c| c.is_ascii_alphanumeric() || "%-_:. ".contains(c))
        && fields.split('%').all(|field| field.starts_with(|c| "YymdHMSsNFTjaAbBzZ3".contains(c)));
    if !is_plain {
        Stream::unknown()
    } else if fields.starts_with(['a', 'A', 'b', 'B', 'z', 'Z']) {
        Stream::exact(symbolic![start, CLASS, "+0-9A-Z-]", STAR, "\n"])
    } else {
        Stream::exact(symbolic![start, NUMBER, "\n"])
    }
}
