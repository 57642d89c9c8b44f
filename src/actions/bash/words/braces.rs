//! Brace expansion: `a{b,c}` and `{1..9}`.

use super::Piece;
use crate::actions::bash::limits::{Budget, Limit, MAX_WORDS};
use crate::actions::bash::syntax::{Part, Word};
use crate::model::{SymbolicStr, SymbolicText};

#[derive(Clone)]
pub(super) enum Token<'w> {
    Bare(SymbolicText),
    Other(&'w Part),
}

impl<'w> Token<'w> {
    pub fn piece(&self) -> Piece<'_> {
        match self {
            Self::Bare(text) => Piece::Bare(text),
            Self::Other(part) => Piece::Other(part),
        }
    }

    fn is(&self, sign: &'static str) -> bool {
        matches!(self, Self::Bare(text) if *text == sign)
    }

    fn size(&self) -> usize {
        size_of::<Self>() + if let Self::Bare(text) = self { text.len() } else { 0 }
    }
}

type Tokens<'w> = Vec<Token<'w>>;

/// Each word that the braces make, in order.
pub(super) fn expand<'w>(word: &'w Word, budget: &mut Budget) -> Result<Vec<Tokens<'w>>, Limit> {
    let mut tokens = Tokens::new();
    for part in word {
        let Part::Bare(text) = part else {
            tokens.push(Token::Other(part));
            continue;
        };
        for chunk in text.split_inclusive(|c| matches!(c, '{' | ',' | '}')) {
            budget.spend(2 * size_of::<Token<'_>>())?;
            let (plain, sign) = chunk.split_at(chunk.trim_end_matches(['{', ',', '}']).len());
            tokens.extend(
                [plain, sign].into_iter().filter(|text| !text.is_empty()).map(|text| Token::Bare(text.to_owned())),
            );
        }
    }
    words(&tokens, budget)
}

fn words<'w>(mut rest: &[Token<'w>], budget: &mut Budget) -> Result<Vec<Tokens<'w>>, Limit> {
    let mut made = vec![Tokens::new()];
    while let Some((first, after)) = rest.split_first() {
        let group = if first.is("{") { group(after, budget)? } else { None };
        let (choices, length) = group.unwrap_or_else(|| (vec![vec![first.clone()]], 0));
        rest = after.get(length..).unwrap_or_default();
        if made.len().saturating_mul(choices.len()) > MAX_WORDS {
            return Err(Limit::Words);
        }
        let mut longer = Vec::with_capacity(made.len() * choices.len());
        for mut start in made {
            for (index, choice) in choices.iter().enumerate() {
                let is_last = index + 1 == choices.len();
                budget.spend(choice.iter().chain(start.iter().filter(|_| !is_last)).map(Token::size).sum())?;
                let mut word = if is_last { std::mem::take(&mut start) } else { start.clone() };
                choice.iter().for_each(|token| push(&mut word, token));
                longer.push(word);
            }
        }
        made = longer;
    }
    Ok(made)
}

fn push<'w>(word: &mut Tokens<'w>, token: &Token<'w>) {
    match (word.last_mut(), token) {
        (Some(Token::Bare(last)), Token::Bare(text)) => last.push(text),
        _ => word.push(token.clone()),
    }
}

/// The choices of the group that follows a `{`, and how many tokens it has. `None` if the brace is plain.
fn group<'w>(tokens: &[Token<'w>], budget: &mut Budget) -> Result<Option<(Vec<Tokens<'w>>, usize)>, Limit> {
    if let [Token::Bare(text), close, ..] = tokens
        && close.is("}")
        && let Some(items) = sequence(text)?
    {
        return Ok(Some((items.into_iter().map(|item| vec![Token::Bare(item)]).collect(), 2)));
    }
    let (mut open, mut start, mut ranges) = (0, 0, Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        budget.spend(8)?;
        if open == 0 && (token.is(",") || (token.is("}") && !ranges.is_empty())) {
            ranges.push(start..at);
            start = at + 1;
            if token.is("}") {
                budget.enter()?;
                let mut choices = Vec::new();
                for range in ranges {
                    choices.extend(words(tokens.get(range).unwrap_or_default(), budget)?);
                }
                budget.leave();
                return Ok(Some((choices, start)));
            }
        } else if token.is("{") {
            open += 1;
        } else if token.is("}") && open > 0 {
            open -= 1;
        }
    }
    Ok(None)
}

fn sequence(text: &SymbolicStr) -> Result<Option<Vec<SymbolicText>>, Limit> {
    let Some(text) = text.known() else { return Ok(None) };
    let (first, last, step) = match text.splitn(3, "..").collect::<Vec<_>>().as_slice() {
        [first, last] => (*first, *last, Some(1)),
        [first, last, step] => (*first, *last, step.parse::<i64>().ok()),
        _ => return Ok(None),
    };
    let letter =
        |text: &str| text.bytes().next().filter(|byte| text.len() == 1 && byte.is_ascii_alphabetic()).map(i64::from);
    let letters = letter(first).zip(letter(last));
    let Some(((from, to), step)) = letters.or(first.parse().ok().zip(last.parse().ok())).zip(step) else {
        return Ok(None);
    };
    let step = step.unsigned_abs().max(1);
    let steps = from.abs_diff(to) / step;
    if steps >= MAX_WORDS as u64 {
        return Err(Limit::Words);
    }
    let is_padded =
        |text: &str| text.trim_start_matches('-').len() > 1 && text.trim_start_matches('-').starts_with('0');
    let width = if is_padded(first) || is_padded(last) { first.len().max(last.len()).min(64) } else { 0 };
    let item = |index: u64| {
        let value = if from <= to {
            from.wrapping_add_unsigned(index * step)
        } else {
            from.wrapping_sub_unsigned(index * step)
        };
        if letters.is_some() { char::from(value as u8).to_string() } else { format!("{value:0width$}") }
    };
    Ok(Some((0..=steps).map(item).map(SymbolicText::literal).collect()))
}
