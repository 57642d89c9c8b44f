//! What a value is compared with, and which comparisons hold beside it.

use foldhash::{HashMap, HashSet};

use super::{Role, Statement, Word};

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

/// The words of each `let`, so that a name can be looked through, be it a condition or a value.
pub(crate) struct Lets<'a>(HashMap<&'a str, &'a [Word<'a>]>);

impl<'a> Lets<'a> {
    /// The first of a name counts.
    pub fn new(statements: impl IntoIterator<Item = &'a Statement<'a>>) -> Self {
        let mut lets = HashMap::default();
        for statement in statements {
            if let Some(name) = statement.name().filter(|word| word.role == Role::Let) {
                lets.entry(name.text).or_insert(statement.words.as_slice());
            }
        }
        Self(lets)
    }

    /// What a condition says that a field is.
    pub fn values(&self, field: &str, condition: &[Word<'_>]) -> Vec<String> {
        let mut values = Vec::new();
        for words in self.expanded(condition) {
            values.extend(
                unnegated(words).filter(|(_, it)| it.text == field).flat_map(|(at, _)| self.compared_with(words, at)),
            );
        }
        values
    }

    /// The strings that stand after the field at `index` and its `==`, `in` or `has`.
    pub fn compared_with(&self, words: &[Word<'_>], index: usize) -> Vec<String> {
        let Some([Word { text: "==" | "in" | "has", .. }, rest @ ..]) = words.get(index + 1..) else {
            return Vec::new();
        };
        let is_list = rest.first().is_some_and(|word| word.text == "[");
        let side = rest.iter().take(if is_list { rest.len() } else { 1 });
        let side = side.take_while(|word| word.text != "]" && !matches!(word.role, Role::Keyword | Role::Operator));
        let parts = self.expanded(rest.get(..side.count()).unwrap_or_default());
        parts.into_iter().flatten().filter(|word| word.role == Role::String).map(Word::value).collect()
    }

    /// These words, and those of each `let` that they name, however indirectly.
    fn expanded<'w>(&'w self, words: &'w [Word<'w>]) -> Vec<&'w [Word<'w>]> {
        let (mut all, mut pending, mut seen) = (Vec::new(), vec![words], HashSet::default());
        while let Some(words) = pending.pop() {
            all.push(words);
            let names = unnegated(words).filter(|(_, word)| word.role == Role::Name && seen.insert(word.text));
            pending.extend(names.filter_map(|(_, word)| self.0.get(word.text).copied()));
        }
        all
    }
}

/// Each with its index.
fn unnegated<'w>(words: &'w [Word<'w>]) -> impl Iterator<Item = (usize, &'w Word<'w>)> {
    let is_negated =
        |index: usize| index.checked_sub(1).and_then(|it| words.get(it)).is_some_and(|it| it.text == "not");
    words.iter().enumerate().filter(move |(index, _)| !is_negated(*index))
}
