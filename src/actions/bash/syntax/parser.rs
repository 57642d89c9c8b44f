//! Runs `shuck` within our limits.

use std::panic::catch_unwind;

use shuck_ast::WordPart;
use shuck_parser::parser::{ParseResult, Parser};
use shuck_parser::{ShellDialect, ShellProfile};

use super::deep::without_deep_bodies;
use super::lower::Lowering;
use super::word::Scanner;
use super::{Dialect, List, Parsed, Word, direct, prepare, prepare_zsh};
use crate::actions::bash::limits::{Budget, Limit};
use crate::model::SymbolicStr;

/// Enough for as many commands and words as a call may have.
const FUEL: usize = 800_000;
/// Text that nests no deeper is parsed on the caller's stack.
const SHALLOW: usize = 8;
const DEEP_STACK_BYTES: usize = 16 << 20;
const MAX_CHAIN_PASSES: usize = 8;
const MAX_SALVAGE_TRIES: usize = 4;

/// What the parse of a text shares with the parses of its substitutions.
pub(super) struct Session<'b> {
    pub budget: &'b mut Budget,
    pub complete: bool,
    /// The text is read as zsh reads it.
    pub is_zsh: bool,
    /// It has something that zsh reads otherwise than bash.
    pub has_zsh_syntax: bool,
    /// It is read by [`direct`], and so are its substitutions.
    pub is_direct: bool,
    has_deep_stack: bool,
    /// The length of the text whose statements get a location. Every text within it is shorter.
    pub located_length: Option<usize>,
}

/// With `is_located`, notes where each statement is. The text is read as zsh only if bash's reading calls for that.
pub(in crate::actions::bash) fn parse(
    text: &SymbolicStr,
    dialect: Dialect,
    is_located: bool,
    budget: &mut Budget,
) -> Result<Parsed<List>, Limit> {
    // The limits on a large command are checked on the way to `shuck`.
    let is_bounded = is_located || text.encoded().len() <= prepare::LARGE_BYTES;
    match is_bounded.then(|| read_directly(text, is_located, budget)).flatten() {
        Some(parsed) => Ok(parsed),
        None => parse_with_shuck(text, dialect, is_located, budget),
    }
}

/// It spends nothing unless it succeeds.
pub(super) fn read_directly(text: &SymbolicStr, is_located: bool, budget: &mut Budget) -> Option<Parsed<List>> {
    let mut left = budget.clone();
    let read = |session: &mut Session<'_>| {
        session.located_length = is_located.then_some(text.encoded().len());
        direct::read(text.encoded(), session)
    };
    let tree = with_enough_stack(&mut left, read).ok()?.tree?;
    *budget = left;
    Some(Parsed { tree, complete: true, in_zsh: None, is_for_zsh: false })
}

pub(super) fn parse_with_shuck(
    text: &SymbolicStr,
    dialect: Dialect,
    is_located: bool,
    budget: &mut Budget,
) -> Result<Parsed<List>, Limit> {
    let mut read = |text: &str, is_zsh: bool| {
        with_enough_stack(budget, |session| {
            session.is_zsh = is_zsh;
            session.located_length = is_located.then_some(text.len());
            Ok((session.list(text)?, session.has_zsh_syntax))
        })
    };
    let text = text.encoded();
    let Parsed { tree: (tree, differs), complete, .. } = read(text, false)?;
    if dialect == Dialect::Bash || (complete && !differs) {
        return Ok(Parsed { tree, complete, in_zsh: None, is_for_zsh: false });
    }
    let mut other = read(text, true)?;
    if let Some(long_forms) = prepare_zsh::with_long_forms(text).filter(|_| !other.complete) {
        let mut again = read(&long_forms, true)?;
        again.tree.1 = true;
        other = if again.complete { again } else { other };
    }
    let (in_zsh, has_zsh_syntax) = other.tree;
    // A gap in the reading of bash is not closed by a parser that has merely not noticed it.
    Ok(if other.complete && has_zsh_syntax && (!complete || dialect == Dialect::Zsh) {
        Parsed { tree: in_zsh, complete: true, in_zsh: None, is_for_zsh: true }
    } else {
        Parsed { tree, complete, in_zsh: differs.then_some(in_zsh), is_for_zsh: false }
    })
}

/// Reads text in which only `$`, backticks and backslashes are special, as in a heredoc.
pub(in crate::actions::bash) fn parse_expansions(
    text: &SymbolicStr,
    budget: &mut Budget,
) -> Result<Parsed<Word>, Limit> {
    with_enough_stack(budget, |session| Scanner::new(text.encoded(), session).heredoc())
}

/// `shuck` may take 1.5 MB of stack, so deep text is parsed again on a thread of its own.
fn with_enough_stack<T: Send>(
    budget: &mut Budget,
    read: impl Fn(&mut Session<'_>) -> Result<T, Limit> + Sync,
) -> Result<Parsed<T>, Limit> {
    let depth = budget.depth;
    let mut attempt = |has_deep_stack| {
        budget.depth = depth;
        let mut session = Session {
            budget,
            complete: true,
            is_zsh: false,
            has_zsh_syntax: false,
            is_direct: false,
            has_deep_stack,
            located_length: None,
        };
        read(&mut session).map(|tree| Parsed { tree, complete: session.complete, in_zsh: None, is_for_zsh: false })
    };
    match attempt(false) {
        Err(Limit::Nesting | Limit::ParserDepth) => std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn_scoped(scope, || attempt(true));
            thread.ok().and_then(|thread| thread.join().ok()).unwrap_or(Err(Limit::ParserDepth))
        }),
        result => result,
    }
}

impl Session<'_> {
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Limit>) -> Result<T, Limit> {
        self.enter()?;
        let result = read(self);
        self.budget.leave();
        result
    }

    pub fn enter(&mut self) -> Result<(), Limit> {
        self.budget.enter()?;
        if self.budget.depth > SHALLOW && !self.has_deep_stack { Err(Limit::Nesting) } else { Ok(()) }
    }

    pub fn list(&mut self, text: &str) -> Result<List, Limit> {
        self.budget.spend_on_parsing(text)?;
        let Some(result) = self.shuck(text)? else {
            self.complete = false;
            return Ok(List::new());
        };
        let Some(fault) = result.diagnostics.first().map(|fault| fault.span.start.offset()) else {
            self.complete &= result.is_ok();
            // Short forms and braces without a `;` show only in that bash's grammar refuses them.
            if self.is_zsh && !self.has_zsh_syntax {
                self.is_zsh = false;
                self.has_zsh_syntax = self.shuck(text)?.is_some_and(|in_bash| !in_bash.is_ok());
                self.is_zsh = true;
            }
            return Lowering::new(text, self).file(&result.file.body.stmts);
        };
        self.complete = false;
        // `shuck` drops the whole line of a fault, but the commands that parse should still count.
        let spaced = text.replace("((", "( (").replace("$( (", "$((");
        if spaced != text
            && let Some(list) = self.clean_list(&spaced)?
        {
            return Ok(list);
        }
        let statements = result.file.body.stmts.as_slice();
        let before_fault = text.get(..fault).unwrap_or(text);
        for (end, _) in before_fault.rmatch_indices([';', '&', '|']).take(MAX_SALVAGE_TRIES) {
            if let Some(mut list) = self.clean_list(text.get(..end).unwrap_or_default().trim_end_matches(['&', '|']))? {
                let later = statements.partition_point(|statement| statement.span.start.offset() < end);
                list.extend(Lowering::new(text, self).file(statements.get(later..).unwrap_or_default())?);
                return Ok(list);
            }
        }
        Lowering::new(text, self).file(statements)
    }

    fn clean_list(&mut self, text: &str) -> Result<Option<List>, Limit> {
        self.budget.spend_on_parsing(text)?;
        let result = self.shuck(text)?.filter(ParseResult::is_ok);
        result.map(|result| Lowering::new(text, self).file(&result.file.body.stmts)).transpose()
    }

    /// `shuck` refuses a chain of more than 1,000 operators. There it gets a `;` of the same
    /// length, and the lowering finds the true operator in the source.
    fn shuck(&mut self, text: &str) -> Result<Option<ParseResult>, Limit> {
        let depth = if self.has_deep_stack { usize::MAX } else { SHALLOW };
        let mut text = without_deep_bodies(prepare::for_shuck(text)?);
        if self.is_zsh {
            text = prepare_zsh::for_shuck(&text).into();
        }
        let dialect = if self.is_zsh { ShellDialect::Zsh } else { ShellDialect::Bash };
        for _ in 0..MAX_CHAIN_PASSES {
            let profile = || ShellProfile::native(dialect);
            let Ok(result) = catch_unwind(|| Parser::with_limits_and_profile(&text, depth, FUEL, profile()).parse())
            else {
                return Ok(None);
            };
            let mut was_cut = false;
            for fault in &result.diagnostics {
                if fault.message.contains("fuel exhausted") {
                    return Err(Limit::ParserWork);
                } else if fault.message.contains("too long") {
                    was_cut |= cut_chain(text.to_mut(), fault.span.start.offset());
                } else if fault.message.contains("too deep") {
                    return Err(Limit::ParserDepth);
                }
            }
            if !was_cut {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    /// How much of the text after a `$(` comes before its `)`.
    pub fn body_length(&mut self, body: &str) -> Result<Option<usize>, Limit> {
        if let Some((plain, rest)) =
            body.find(['(', ')', '\'', '"', '`', '\\', '#', '<', '{']).and_then(|at| body.split_at_checked(at))
            && rest.starts_with(')')
            && !plain.contains("case")
        {
            return Ok(Some(plain.len()));
        }
        // A growing window keeps a long text with many substitutions linear.
        let mut size = 128;
        loop {
            let window = body.get(..body.floor_char_boundary(size)).unwrap_or(body);
            self.budget.spend_on_parsing(window)?;
            let source = ["$( ", &without_deep_bodies(prepare::for_shuck(window)?)].concat();
            let word = catch_unwind(|| Parser::parse_word_string(&source)).ok();
            let first = word.as_ref().and_then(|word| word.parts.first());
            let end = first
                .filter(|part| matches!(part.kind, WordPart::CommandSubstitution { .. }))
                .and_then(|part| part.span.end.offset().checked_sub("$( )".len()));
            let closes = |end: &usize| body.get(*end..).is_some_and(|rest| rest.starts_with(')'));
            match end.filter(closes) {
                Some(end) if end + 1 < window.len() => return Ok(Some(end)),
                end if window.len() == body.len() => return Ok(end),
                _ => size *= 4,
            }
        }
    }
}

/// Turns the chain operator at or just before this offset into `;`.
fn cut_chain(text: &mut String, offset: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(offset) else { return false };
    let before = before.trim_end();
    let pipe = ["|&", "|"].into_iter().find(|pipe| after.starts_with(pipe)).map(|pipe| offset..offset + pipe.len());
    let guard = (before.ends_with("&&") || before.ends_with("||")).then(|| before.len() - 2..before.len());
    let Some(operator) = pipe.or(guard) else { return false };
    text.replace_range(operator.clone(), if operator.len() == 2 { "; " } else { ";" });
    true
}
