//! What a value is compared with, and which comparisons hold beside it.

use super::{Role, Word};

/// The field that the value at `index` is compared with or is set to. The value need not be there yet.
pub(crate) fn field_of<'w, 'a>(words: &'w [Word<'a>], index: usize) -> Option<&'w Word<'a>> {
    if let Some([operator, field]) = words.get(index + 1..index + 3)
        && operator.text == "in"
        && field.role == Role::Name
    {
        return Some(field);
    }
    let mut before = words.get(..index)?.iter().rev().peekable();
    if before.peek().is_some_and(|word| matches!(word.text, "[" | ",")) {
        while before.next_if(|it| matches!(it.role, Role::String | Role::Regex | Role::Name | Role::Mark)).is_some() {}
    }
    before.next().filter(|word| word.role == Role::Operator)?;
    before.next_if(|word| word.text == "not");
    // An index, as in `via[0]`, may stand between.
    before.take(4).take_while(|word| !matches!(word.text, ")" | "and" | "or")).find(|word| word.role == Role::Name)
}

/// The field that the value at `index` is a key of, as in `flag["--name"]`.
pub(crate) fn indexed_by<'w, 'a>(words: &'w [Word<'a>], index: usize) -> Option<&'w Word<'a>> {
    match words.get(..index)? {
        [.., field, bracket] if field.role == Role::Name && bracket.text == "[" => Some(field),
        _ => None,
    }
}

/// The words of a condition that no `or` parts from the one at `index`.
pub(crate) fn conjoined<'a>(words: &[Word<'a>], index: usize) -> Vec<Word<'a>> {
    let (before, after) = words.split_at_checked(index).unwrap_or((words, &[]));
    let mut kept = one_side(before.iter().rev(), ")", "(");
    kept.reverse();
    kept.extend(one_side(after.iter(), "(", ")"));
    kept
}

fn one_side<'w, 'a: 'w>(words: impl Iterator<Item = &'w Word<'a>>, enters: &str, leaves: &str) -> Vec<Word<'a>> {
    let (mut depth, mut is_parted) = (0_usize, false);
    let kept = words.filter(|word| {
        match word.text {
            text if text == enters => depth += 1,
            text if text == leaves && depth > 0 => depth -= 1,
            text if text == leaves || text == "unless" => is_parted = false,
            "or" if depth == 0 => is_parted = true,
            _ => {}
        }
        !is_parted
    });
    kept.copied().collect()
}

/// The strings and names that stand after `FIELD ==` and `FIELD in`.
pub(crate) fn equated<'a>(words: &[Word<'a>], field: &str) -> Vec<Word<'a>> {
    let mut values = Vec::new();
    for index in 0..words.len() {
        let Some([name, operator, rest @ ..]) = words.get(index..) else { break };
        let is_negated = index.checked_sub(1).and_then(|it| words.get(it)).is_some_and(|word| word.text == "not");
        if name.text == field && matches!(operator.text, "==" | "in") && !is_negated {
            let is_list = rest.first().is_some_and(|word| word.text == "[");
            let side = rest.iter().take(if is_list { rest.len() } else { 1 });
            let side = side.take_while(|word| word.text != "]" && !matches!(word.role, Role::Keyword | Role::Operator));
            values.extend(side.filter(|word| matches!(word.role, Role::String | Role::Name)));
        }
    }
    values
}
