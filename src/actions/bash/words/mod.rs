//! Words as bash makes them: braces, tildes, expansions, splitting and globs.

mod arithmetic;
mod braces;
mod condition;
mod fields;
mod parameter;
mod pattern;
mod shell;
mod zsh;

pub(super) use condition::{FILE_TESTS, Truth};
use fields::{Fields, Mode};
use foldhash::HashSet;
pub(super) use shell::Shell;

use super::limits::{Limit, MAX_WORDS};
use super::state::{ARGUMENTS, Value};
use super::stream::{Certainty, Stream};
use super::syntax::{Assigned, Assignment, Expansion, ExpansionKind, List, Parameter, Part, Word, split_name};
use crate::actions::programs::{self, Arg, ExpandsTo, Output};
use crate::model::path::tilde_folders;
use crate::model::symbolic::{ANY_NAME, CLASS, STAR, UNKNOWN, UNKNOWN_TEXT, is_wildcard, symbolic};
use crate::model::{SymbolicStr, SymbolicText};

/// A part of a word, once braces have cut it up.
#[derive(Clone, Copy)]
enum Piece<'w> {
    Bare(&'w SymbolicStr),
    Other(&'w Part),
}

fn pieces(word: &[Part]) -> Vec<Piece<'_>> {
    word.iter().map(|part| if let Part::Bare(text) = part { Piece::Bare(text) } else { Piece::Other(part) }).collect()
}

/// The name that is cut from another, in inner code. `${f%.tar}` of `*.tar` is not all that is in the folder, so where
/// the cut leaves a bare `*`, the name is unknown.
pub(super) fn one_name(whole: &SymbolicStr, cut: SymbolicText) -> SymbolicText {
    let is_all = |text: &SymbolicStr| [STAR, ANY_NAME].iter().any(|star| text.after_last('/').chars().eq([*star]));
    match cut.strip_suffix([STAR, ANY_NAME]) {
        Some(folder) if is_all(&cut) && !is_all(whole) => symbolic![folder, UNKNOWN],
        _ => cut,
    }
}

fn first_parameter(word: &[Part]) -> Option<&Parameter> {
    let Part::Expansion(first) = word.first()? else { return None };
    if let ExpansionKind::Parameter(parameter) = &first.kind { Some(parameter) } else { None }
}

fn has_braces(word: &Word) -> bool {
    word.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{')))
}

/// Whether it is all from programs such as `dirname` and `pwd`, whose output their words settle.
fn is_settled_output(printed: &Stream) -> bool {
    use Output::{Basename, Dirname, Folder, Getopt, Git, Readlink, Realpath, TemporaryName};
    let is_settled = |program: &SymbolicText| {
        *program == "cd"
            || matches!(
                programs::output(program),
                Basename | Dirname | Folder | Getopt | Git | Readlink | Realpath | TemporaryName
            )
    };
    printed.certainty == Certainty::Exact && printed.sources.iter().all(is_settled)
}

/// Expands words in a shell.
pub(super) struct Expander<'s, S> {
    pub shell: &'s mut S,
}

impl<S: Shell> Expander<'_, S> {
    fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T, Limit>) -> Result<T, Limit> {
        self.shell.budget().enter()?;
        let result = run(self);
        self.shell.budget().leave();
        result
    }

    /// The words of a command.
    pub(super) fn words(&mut self, words: &[Word]) -> Result<Vec<Arg>, Limit> {
        // With room for a name that was expanded apart.
        let mut fields = Fields::new(Mode::Words, words.len() + 1);
        for word in words {
            let count = fields.count();
            match word.as_slice() {
                [Part::Quoted(text)] => fields.whole(Arg::new(text.clone())),
                [Part::Bare(text)] if !text.contains(['{', '~', '*', '?', '[', '(']) => {
                    fields.whole(Arg::new(text.clone()))
                }
                [Part::Assignment(assignment)] => fields.whole(self.declared(assignment)?),
                _ if has_braces(word) => {
                    for choice in braces::expand(word, self.shell.budget())? {
                        let pieces: Vec<_> = choice.iter().map(braces::Token::piece).collect();
                        self.pieces(&pieces, &mut fields)?;
                        fields.end_word();
                    }
                }
                _ => self.pieces(&pieces(word), &mut fields)?,
            }
            fields.end_word();
            if word.len() > 1 && fields.count() == count + 1 && self.shell.is_inner() {
                self.settle_folder(word, &mut fields);
            }
            if fields.count() > MAX_WORDS {
                return Err(Limit::Words);
            }
        }
        let mut args = fields.into_args();
        self.shell.budget().spend(args.iter().map(|arg| arg.text.len() + size_of::<Arg>()).sum())?;
        for arg in args.iter_mut().filter(|arg| arg.text.contains([STAR, '^'])) {
            if self.shell.is_set("shopt globstar") {
                arg.text = arg.text.replace(&*symbolic![STAR, STAR], UNKNOWN);
            }
            self.zsh_glob(arg);
            if self.shell.is_set("shopt dotglob") || self.shell.is_set("GLOBIGNORE") {
                arg.text = arg.text.replace(STAR, ANY_NAME);
            }
        }
        Ok(args)
    }

    /// Whether the word starts with a variable that cannot be missing.
    pub(super) fn starts_with_filled_variable(&self, word: &[Part]) -> bool {
        let has_text = |part: &Part| matches!(part, Part::Bare(text) | Part::Quoted(text) if !text.is_empty());
        first_parameter(word).is_some_and(|it| match it.operator {
            ":?" => true,
            ":-" | ":=" => it.operand.iter().any(has_text) || self.starts_with_filled_variable(&it.operand),
            "" => self.shell.is_filled(&it.name),
            _ => false,
        })
    }

    /// In inner code, says what is known of the folder in a word such as `$dir/*`, which has just been added.
    fn settle_folder(&mut self, word: &Word, fields: &mut Fields) {
        let Some(parameter) = first_parameter(word) else { return };
        if self.starts_with_filled_variable(word) {
            fields.forget_unknown_folder();
        }
        // Values are not tied to the branches that set them, so the empty one may never get here.
        let name = if parameter.name.parse::<u32>().is_some() { ARGUMENTS } else { &parameter.name };
        let is_empty = |value: &Value| match value {
            Value::Array(items) => items.iter().any(|item| item.is_empty()),
            value => value.is_empty(),
        };
        if self.shell.has_picked_empty()
            && parameter.operator.is_empty()
            && self.shell.possible_values(name).iter().all(is_empty)
        {
            fields.doubt_root();
        }
    }

    /// A word that is neither split nor a glob.
    pub(super) fn text(&mut self, word: &[Part]) -> Result<SymbolicText, Limit> {
        self.single(word, Mode::Text).map(|arg| arg.text)
    }

    pub(super) fn assigned_text(&mut self, word: &Word) -> Result<SymbolicText, Limit> {
        self.single(word, Mode::Assigned).map(|arg| arg.text)
    }

    /// Items with keys lose their order, so an unknown item follows them.
    pub(super) fn array_items(&mut self, words: &[Word]) -> Result<Vec<SymbolicText>, Limit> {
        let has_key = |word: &Word| matches!(word.first(), Some(Part::Bare(text)) if text.starts_with('['));
        let items = self.words(words)?.into_iter().map(|arg| arg.text);
        if !words.iter().any(has_key) {
            return Ok(items.collect());
        }
        let items: Vec<_> = items.collect();
        for (key, _) in items.iter().filter_map(|item| item.rsplit_once("]=")) {
            self.arithmetic(key.trim_start_matches(['[', CLASS]))?;
        }
        let value = |item: SymbolicText| item.split_once("]=").map_or(item.clone(), |(_, value)| value.to_owned());
        Ok(items.into_iter().map(value).chain([UNKNOWN_TEXT.to_owned()]).collect())
    }

    fn single(&mut self, word: &[Part], mode: Mode) -> Result<Arg, Limit> {
        self.joined(&pieces(word), mode)
    }

    fn joined(&mut self, pieces: &[Piece<'_>], mode: Mode) -> Result<Arg, Limit> {
        let mut fields = Fields::new(mode, 1);
        self.pieces(pieces, &mut fields)?;
        fields.end_word();
        Ok(fields.into_args().pop().unwrap_or_default())
    }

    /// An operand of `export` or its like. No word can hold an array, so that is assigned here.
    fn declared(&mut self, assignment: &Assignment) -> Result<Arg, Limit> {
        let name = symbolic![&assignment.name, if assignment.append { "+=" } else { "=" }];
        if let (Assigned::Scalar(word), None) = (&assignment.value, &assignment.index) {
            // Braces make several assignments, of which the last one holds.
            let last = if has_braces(word) { braces::expand(word, self.shell.budget())?.pop() } else { None };
            let value = match last {
                Some(last) => {
                    self.joined(&last.iter().map(braces::Token::piece).collect::<Vec<_>>(), Mode::Assigned)?
                }
                None => self.single(word, Mode::Assigned)?,
            };
            return Ok(Arg {
                typed: value.typed.map(|typed| name.shown().into_owned() + &typed),
                ..Arg::new(symbolic![&name, value.text])
            });
        }
        let value = self.shell.assigned(assignment)?;
        self.shell.assign(&assignment.name, value)?;
        Ok(Arg::new(symbolic![name, "(…)"]))
    }

    fn pieces(&mut self, pieces: &[Piece<'_>], fields: &mut Fields) -> Result<(), Limit> {
        for (index, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Bare(text) if text.contains('~') => {
                    self.tildes(text, index == 0, index + 1 == pieces.len(), fields)?
                }
                Piece::Bare(text) => fields.bare(text),
                Piece::Other(Part::Bare(text) | Part::Quoted(text)) => {
                    self.shell.budget().spend(text.len())?;
                    fields.quoted(text);
                }
                Piece::Other(Part::Expansion(expansion)) => self.expansion(expansion, fields)?,
                Piece::Other(Part::Assignment(_)) => fields.quoted(UNKNOWN_TEXT),
            }
        }
        Ok(())
    }

    /// A tilde is live at the start of a word, and in an assignment after `=` or `:`.
    fn tildes(
        &mut self,
        text: &SymbolicStr,
        starts_word: bool,
        ends_word: bool,
        fields: &mut Fields,
    ) -> Result<(), Limit> {
        let (name, after_name) = split_name(text);
        let value_start = (starts_word && !name.is_empty() && after_name.starts_with('=')).then_some(name.len() + 1);
        let is_assignment = value_start.is_some() || fields.mode == Mode::Assigned;
        let (head, mut rest) = text.split_at(value_start.unwrap_or(0));
        fields.bare(head);
        let mut is_live = starts_word;
        while !rest.is_empty() {
            let end = rest.find(|c| c == '/' || (c == ':' && (is_assignment || is_live && rest.starts_with("~:"))));
            let (prefix, after) = rest.split_at(end.unwrap_or(rest.len()));
            let user = prefix.strip_prefix('~').filter(|_| is_live && (ends_word || end.is_some()));
            match user.map(|user| self.home_of(user)).transpose()?.flatten() {
                Some(home) => fields.quoted(&home),
                None => fields.bare(prefix),
            }
            let (separator, after) = after.split_at(after.len().min(1));
            fields.bare(separator);
            is_live = is_assignment && separator == ":";
            rest = after;
        }
        Ok(())
    }

    /// The text may have changed the variables that a tilde stands for.
    fn home_of(&mut self, user: &SymbolicStr) -> Result<Option<SymbolicText>, Limit> {
        let home = match user.known() {
            Some("") if self.shell.value("HOME")? != Value::Unset => self.shell.value_text("HOME")?,
            Some("+") => self.shell.value_text("PWD")?,
            Some("-") => self.shell.value_text("OLDPWD")?,
            _ => {
                let cwd = self.shell.folder();
                let homes = tilde_folders(user, self.shell.home(), cwd.as_deref().unwrap_or(UNKNOWN_TEXT));
                if homes.is_empty() {
                    return Ok(None);
                }
                let pick = self.shell.choose(homes.len()).and_then(|pick| homes.get(pick));
                pick.map_or(UNKNOWN_TEXT, SymbolicText::as_symbolic).to_owned()
            }
        };
        self.shell.budget().spend(home.len())?;
        Ok(Some(home))
    }

    fn expansion(&mut self, expansion: &Expansion, fields: &mut Fields) -> Result<(), Limit> {
        let text = match &expansion.kind {
            ExpansionKind::Parameter(parameter) => return self.parameter(parameter, expansion, fields),
            ExpansionKind::Command(list) => return self.substitution(list, expansion, fields),
            ExpansionKind::Arithmetic(word) => {
                let expression = self.nested(|expander| expander.text(word))?;
                self.number_text(&expression)?
            }
            ExpansionKind::InputFrom(list) => self.shell.input_from(list)?,
            ExpansionKind::OutputTo(list) => self.shell.output_to(list)?,
        };
        self.insert(&text, expansion, fields)
    }

    fn substitution(&mut self, list: &List, expansion: &Expansion, fields: &mut Fields) -> Result<(), Limit> {
        let is_one_word = expansion.quoted || fields.mode != Mode::Words;
        let printed = self.shell.output_of(list)?;
        let text = if printed.certainty == Certainty::Exact || (printed.certainty == Certainty::Listing && !is_one_word)
        {
            printed.text.trim_end_matches('\n').replace('\0', "")
        } else {
            // Each choice runs the command again with all its substitutions, so repeats multiply at every level.
            let mut seen = HashSet::default();
            let items: Vec<&SymbolicStr> = printed.items().filter(|item| seen.insert(*item)).collect();
            self.shell.choose(items.len()).and_then(|pick| items.get(pick)).map_or(UNKNOWN_TEXT, |item| item).to_owned()
        };
        self.shell.note_output(&text, &printed.sources);
        *self.shell.guessing() |= text != UNKNOWN_TEXT && (text.is_empty() || !is_settled_output(&printed));
        let (count, expands_to) = (fields.count(), fields.expands_to);
        self.insert(&text, expansion, fields)?;
        // The unknown part is a folder of `PATH`, which the text does not choose.
        let is_found_program = matches!(printed.sources.as_slice(), [only] if programs::output(only) == Output::Which)
            && text.chars().filter(|c| is_wildcard(*c)).count() == 1;
        if is_found_program && !is_one_word && fields.count() == count {
            fields.expands_to = expands_to.max(ExpandsTo::Matches);
        }
        Ok(())
    }

    /// Adds the result of an expansion, split into words unless it is quoted.
    fn insert(&mut self, text: &SymbolicStr, expansion: &Expansion, fields: &mut Fields) -> Result<(), Limit> {
        self.shell.budget().spend(text.len())?;
        if fields.mode == Mode::Words && self.shell.may_be_missing(text) {
            fields.start_output();
        }
        if text == UNKNOWN_TEXT {
            if !expansion.quoted {
                fields.may_expand_to(ExpandsTo::AnyWords);
            }
            fields.unknown(&expansion.typed);
        } else if expansion.quoted {
            fields.quoted(text);
        } else if fields.mode == Mode::Words && self.splits(text, expansion, fields) {
            let separators = match self.shell.value("IFS")? {
                Value::Text(separators) => separators,
                _ => SymbolicStr::constant(" \t\n").into(),
            };
            if separators.has_wildcard() {
                fields.may_expand_to(ExpandsTo::AnyWords);
                fields.unknown(&expansion.typed);
            } else {
                fields.split(text, &separators)?;
            }
        } else {
            fields.bare(text);
        }
        fields.end_output();
        Ok(())
    }
}
