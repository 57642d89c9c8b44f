//! Text to an AST with spans and comments, by `grammar/policy.pest`.
//!
//! A quick scan first refuses what would exhaust the stack or the memory. pest then parses one
//! statement at a time; after an error, parsing goes on at the next. pest's pairs never leave here.

pub(crate) mod ast;
mod build;
mod format;
mod literal;
mod mistake;
pub(crate) mod scan;
pub(crate) mod words;

use pest::Parser;

use self::build::Builder;
pub(crate) use self::format::format;
use self::grammar::{Grammar, Rule};
use self::scan::{Kind, Scanner, Token};
use crate::compiler::diag::{Diagnostic, MAX_ERRORS, SourceId, Span, code};
use crate::text::suggest::nearest;

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "../grammar/policy.pest"]
    pub(super) struct Grammar;
}

/// A policy that is nested this deep is refused.
pub(crate) const MAX_DEPTH: usize = 128;
/// pest holds a statement's tokens all at once, at a few hundred bytes each.
const MAX_STATEMENT_TOKENS: usize = 500_000;
/// pest copies the whole line of each error, so a huge file gets fewer reported.
const MAX_BYTES_COPIED_FOR_ERRORS: usize = 128 << 20;

pub(crate) fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(code::LIMIT, format!("the policy reaches the limit of {MAX_DEPTH} levels of nesting"))
        .at(span)
        .help("flatten it: a chain of `and` or of `or` is one level, however long")
}

/// Parses all that can be parsed, and reports the rest.
pub(crate) fn parse(text: &str, source: SourceId, diagnostics: &mut Vec<Diagnostic>) -> ast::File {
    let mut file = ast::File::default();
    let error_limit = MAX_ERRORS.min(MAX_BYTES_COPIED_FOR_ERRORS / text.len().max(1));
    let mut errors = Vec::new();
    let mut next = match survey(text, source, &mut errors) {
        Some(comments) => {
            file.comments = comments;
            Scanner::new(text, 0).code().next().map(|token| token.start)
        }
        None => {
            file.incomplete = true;
            None
        }
    };
    while let Some(start) = next {
        if errors.len() >= error_limit {
            file.incomplete = true;
            break;
        }
        next = statement(text, source, start, &mut file, &mut errors);
    }
    diagnostics.append(&mut errors);
    file
}

/// Parses the statement at `start`, and returns where the next one starts.
fn statement(
    text: &str,
    source: SourceId,
    start: usize,
    file: &mut ast::File,
    errors: &mut Vec<Diagnostic>,
) -> Option<usize> {
    let mut parse_up_to = |end: usize, errors: &mut Vec<Diagnostic>| {
        let pairs = Grammar::parse(Rule::statement, text.get(start..end).unwrap_or_default()).map_err(Box::new)?;
        let (statement, span) = Builder::new(source, start, errors).statement(pairs);
        match statement {
            Some(value) => file.statements.push(ast::Spanned { value, span }),
            None => file.incomplete = true,
        }
        Ok::<_, Box<pest::error::Error<Rule>>>(span.end as usize)
    };
    let error = match parse_up_to(text.len(), errors) {
        Ok(end) => return Scanner::new(text, end).code().next().map(|token| token.start),
        Err(error) => error,
    };
    let mistake = mistake::Mistake::new(text, source, start, &error);
    // A fault at the start of a line may well be the next statement's.
    let stands = mistake.found.is_some_and(|found| found.starts_line && parse_up_to(found.start, errors).is_ok());
    errors.push(mistake.diagnostic(stands));
    let broken = mistake.found.filter(|_| stands).map_or(start, |found| found.start);
    let mut head = Scanner::new(text, broken).code().skip_while(|token| matches!(token.text, "final" | "shadow"));
    match (head.next(), head.next()) {
        (Some(Token { text: "use", .. }), _) => file.incomplete = true,
        (_, Some(name)) => file.broken_names.push(name.text.to_owned()),
        _ => {}
    }
    next_statement(text, broken, mistake.found?.start)
}

/// The first likely start of a statement that lies after `broken` and not before `fault`.
fn next_statement(text: &str, broken: usize, fault: usize) -> Option<usize> {
    let mut tokens = Scanner::new(text, broken).code();
    let mut previous = tokens.next()?;
    while let Some(token) = tokens.next() {
        let continues = matches!(previous.text, ":" | "final" | "shadow" | "let" | "rule")
            || (previous.kind == Kind::Word && tokens.clone().next().is_none());
        if token.start >= fault && !continues && starts_statement(token, tokens.clone()) {
            return Some(token.start);
        }
        previous = token;
    }
    None
}

fn starts_statement<'a>(token: Token<'a>, mut after: impl Iterator<Item = Token<'a>>) -> bool {
    let (second, third) = (after.next().map_or("", |token| token.text), after.next().map_or("", |token| token.text));
    match token.text {
        "rule" if matches!(third, ":" | "(") => true,
        "let" if third == "=" => true,
        _ if !token.starts_line || matches!(second, ":" | "?") => false,
        "tool" => third == "{",
        word if words::STATEMENTS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word)) => true,
        word => nearest(word, ["when", "rule"]).is_some() && word != "then",
    }
}

/// Where each word, mark and literal of a text stands. Comments are left out.
pub(crate) fn token_places(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    Scanner::new(text, 0).code().map(|token| token.range())
}

/// Parses a text that is one condition.
pub(crate) fn parse_condition(text: &str, source: SourceId, diagnostics: &mut Vec<Diagnostic>) -> Option<ast::Expr> {
    survey(text, source, diagnostics)?;
    match Grammar::parse(Rule::lone_condition, text) {
        Ok(pairs) => Builder::new(source, 0, diagnostics).lone_expression(pairs),
        Err(error) => {
            diagnostics.push(mistake::Mistake::new(text, source, 0, &error).diagnostic(false));
            None
        }
    }
}

/// Parses what stands between braces in a message. Every span in the result is `span`.
pub(crate) fn parse_placeholder(text: &str, span: Span) -> Option<ast::Reference> {
    let mut errors = Vec::new();
    let pairs = Grammar::parse(Rule::placeholder, text).ok()?;
    let ast::ExprKind::Reference(mut reference) =
        Builder::new(SourceId::ROOT, 0, &mut errors).lone_expression(pairs)?.value
    else {
        return None;
    };
    reference.name.span = span;
    reference.keys.iter_mut().for_each(|key| key.span = span);
    errors.is_empty().then_some(*reference)
}

/// Finds the comments and reports odd characters. `None` if the text passes a limit.
fn survey(text: &str, source: SourceId, errors: &mut Vec<Diagnostic>) -> Option<Vec<Span>> {
    let mut comments = Vec::new();
    let (mut depth, mut tokens, mut line_is_reported) = (0_usize, 0, false);
    for token in Scanner::new(text, 0) {
        let span = Span::new(source, token.range());
        line_is_reported &= !token.starts_line;
        match (token.kind, token.text) {
            (Kind::Comment, _) => comments.push(span),
            (Kind::OddSpace, _) if !line_is_reported && errors.len() < MAX_ERRORS / 2 => {
                errors.push(mistake::odd_character(token.text, span));
                line_is_reported = true;
            }
            // No statement has more than two of these outside brackets.
            (Kind::Word, "let" | "when" | "then") | (Kind::Mark, "{") if depth == 0 => tokens = 0,
            _ => tokens += 1,
        }
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth >= MAX_DEPTH {
            errors.push(too_deep(span));
            return None;
        }
        if tokens >= MAX_STATEMENT_TOKENS {
            let message = format!("one statement reaches the limit of {MAX_STATEMENT_TOKENS} words and marks");
            errors.push(Diagnostic::error(code::LIMIT, message).at(span).help("split it: a list may hold other lists"));
            return None;
        }
    }
    Some(comments)
}
