//! A subcommand that the program never has.

use super::commands::patterns::{as_regex, escaped, regex};
use super::commands::{self, ANY_PROGRAM, Choice, Miss, shown};
use super::sites::Site;
use super::vocabulary::{self, Kind};
use super::{Cost, Lint, Linter};
use crate::actions::programs::catalog::Next;
use crate::compiler::diag::Severity;
use crate::compiler::ir::Test;
use crate::compiler::meant::{self, ANY_WORD, Part};
use crate::model::FieldName;
use crate::text::quote::json_string;
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "dead-subcommand",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "`subcommand` never holds this for the program: `make deploy`, `npm i`, `npm run deploy`, `aws iam`",
    why: "Each program has its own idea of a subcommand. `make` has none, that of `npm i` is `install`, that of `npm run \
          deploy` is `run`, and that of `aws iam create-user` has both words. The command that the rule names is read as \
          a call would be, and the fix is made of its fields. A value that matches some of what it seems to, such as \
          `git remote` but not `git remote add`, gets advice. `policyc programs NAME` shows how a program is read.",
    bad: "when program == \"make\" and subcommand == \"deploy\" then block",
    good: "when program == \"make\" and operands has \"deploy\" then block",
    check: |linter| commands::check(linter, &LINT, &[FieldName::Subcommand], judge),
};

fn judge<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, choice: &Choice) -> Option<Miss> {
    match choice.exact() {
        Some(value) if program == ANY_PROGRAM => with_its_program(linter, value),
        Some(value) => exact(linter, site, program, choice, value),
        None if program == ANY_PROGRAM => None,
        None => search(linter, site, program, choice),
    }
}

/// `subcommand == "git push"`, in a condition that names no program.
fn with_its_program(linter: &Linter<'_>, value: &str) -> Option<Miss> {
    let words: Vec<_> = value.split_whitespace().collect();
    let (program, rest) = words.split_first().filter(|(_, rest)| !rest.is_empty())?;
    linter.table.program(program).filter(|it| it.has_subcommands() && vocabulary::has(Kind::Tool, program))?;
    let parts = [vec![Part::new("program", "==", program)], meant::parts(program, &[], rest)].concat();
    Some(Miss { is_sure: false, ..Miss::new(program, rest, NO_PROGRAM.to_owned(), parts) })
}

const NO_PROGRAM: &str = "`subcommand` does not hold the program's name";

fn exact<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, choice: &Choice, value: &str) -> Option<Miss> {
    let words: Vec<_> = value.split_whitespace().collect();
    if let [first, rest @ ..] = words.as_slice()
        && *first == program
        && !rest.is_empty()
    {
        return Some(Miss::new(program, rest, NO_PROGRAM.to_owned(), meant::parts(program, &[], rest)));
    }
    let command = linter.table.read(program, &words);
    if value.contains('*') && command.subcommand.is_some() && !matches!(choice.test, Test::Like(_)) {
        let (text, parts) = (value.replace('*', ANY_WORD), vec![Part::new("subcommand", "like", value)]);
        let words: Vec<_> = text.split_whitespace().collect();
        return Some(Miss::new(program, &words, "only `like` reads `*` as a wildcard".to_owned(), parts));
    }
    if vocabulary::is_late_verb(program, value) {
        return late_verbs(program, &[value], "ends_with");
    }
    if vocabulary::has_for(Kind::Script, program, value) {
        let message =
            format!("{} is no command, so this misses {}", shown(program, &words), shown(program, &["run", value]));
        return Some(Miss::new(program, &["run", value], message, meant::parts(program, &[], &["run", value])));
    }
    if choice.fits(site.field, &command) {
        return group(linter, site, program, &words).or_else(|| later_target(program, &words));
    }
    let message = match &command.subcommand {
        Some(real) => format!("the subcommand of {} is {}", shown(program, &words), quoted(&real.shown())),
        None => format!("{} has no subcommand", shown(program, &words)),
    };
    let (as_flag, has_sql) = (format!("--{value}"), linter.table.program(program).is_some_and(|it| it.has_sql));
    let (parts, is_sure) = match words.as_slice() {
        [word] if word.starts_with('-') => super::dead_flag::instead(linter, program, word),
        [first, ..] if vocabulary::is_module(program, first) => {
            (meant::parts(program, &[], &[&["-m"], &words[..]].concat()), true)
        }
        [first, ..] if command.subcommand.is_none() && has_sql && vocabulary::has(Kind::Sql, &first.to_lowercase()) => {
            (vec![Part::new("statements", "has", &first.to_lowercase())], false)
        }
        [_] if command.subcommand.is_none()
            && !vocabulary::has(Kind::Assigning, program)
            && linter.table.flag(program, &as_flag).is_some() =>
        {
            (vec![Part::new("flags", "has", &as_flag)], false)
        }
        // A word in capitals, such as `POST`, is mostly the value of some flag.
        _ => {
            let is_shouted = command.subcommand.is_none() && value.chars().all(|it| it.is_ascii_uppercase());
            (meant::parts(program, &[], &words), !value.contains('*') && !is_shouted)
        }
    };
    Some(Miss { is_sure, ..Miss::new(program, &words, format!("{message}, so this never matches"), parts) })
}

/// `subcommand == "merge"` for `gh`.
pub(super) fn late_verbs(program: &str, verbs: &[&str], operator: &'static str) -> Option<Miss> {
    let words = [ANY_WORD, *verbs.first()?];
    let message = format!("in {}, the verb is the end of the subcommand", shown(program, &words));
    let values = verbs.iter().map(|verb| json_string(&format!(" {verb}"))).collect();
    let miss = Miss::new(program, &words, message, vec![Part { field: "subcommand".into(), operator, values }]);
    verbs.iter().all(|verb| vocabulary::is_late_verb(program, verb)).then_some(miss)
}

/// A value that fits only the command without further words, such as `aws iam`.
fn group<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, words: &[&str]) -> Option<Miss> {
    let (entry, value, last) = (linter.table.program(program)?, words.join(" "), *words.last()?);
    let (form, rest) = entry.find(words);
    let below = form.subcommands.iter().filter(|_| rest.is_empty()).filter_map(|it| it.words.first().copied());
    let is_longer =
        |word: &&str| meant::subcommands(&linter.table.read(program, &[words, &[word]].concat())).all(|it| it != value);
    let next = below.chain([ANY_WORD]).find(is_longer)?;
    let longer = [words, &[next]].concat();
    let (bare, full) = (shown(program, words), shown(program, &longer));
    let message = format!("this matches only a bare {bare}, and not {full}");
    let miss = Miss::new(program, &longer, message, vec![Part::group(&value)]);
    let works_alone = match &form.next {
        _ if vocabulary::has(Kind::Alone, last) || vocabulary::has_for(Kind::Alone, program, last) => true,
        Next::UpToVerb(_) => words.len() > 1 && !vocabulary::is_noun(last),
        _ => !meant::is_group(program, &value),
    };
    // Whoever names a longer subcommand knows of them, and a word with operands beside it needs no second.
    let knows = || {
        linter.names_a_subcommand_below(&value)
            || site
                .siblings(linter.policy)
                .any(|it| it.1.0.root != FieldName::Program && it.1.0.root != FieldName::Subcommand)
                && next != ANY_WORD
    };
    match works_alone {
        true if next == ANY_WORD && vocabulary::has(Kind::Alone, last) || knows() => None,
        true => Some(miss.into_advice()),
        // `dead-operand` has the better fix for `subcommand == "s3" and operands has "rm"`.
        false => (!super::dead_operand::joins_a_sibling(linter, site, program, words)).then_some(miss),
    }
}

/// `gradle clean publish` runs both, and its subcommand is the first.
fn later_target(program: &str, words: &[&str]) -> Option<Miss> {
    let ([target], true) = (words, vocabulary::has(Kind::Builder, program)) else { return None };
    let words = ["clean", target];
    let message = format!("`subcommand` is only the first target, so this misses {}", shown(program, &words));
    Some(Miss {
        keeps_value: false,
        ..Miss::new(program, &words, message, vec![Part::new("operands", "has", target)]).into_advice()
    })
}

/// `starts_with` and its kin, globs and regexes.
fn search<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, choice: &Choice) -> Option<Miss> {
    let in_operands = |regex: String| Part { field: "operands".into(), operator: "has", values: vec![regex] };
    let first = choice.texts.first().map_or(ANY_WORD, String::as_str);
    let words: Vec<_> = first.split_whitespace().collect();
    if linter.table.program(program).is_some_and(|it| !it.has_subcommands()) {
        let message = format!("{} has no subcommands, so this never matches", quoted(program));
        let parts = as_regex(&choice.test).filter(|_| words.len() == 1).map(in_operands);
        return Some(Miss::new(program, &words, message, parts.into_iter().collect()));
    }
    let is_anchored = choice.texts.iter().all(|text| !choice.fits_text(&format!("{ANY_WORD} {text}")));
    if let Some(miss) = late_verbs(program, &choice.starts(), "contains").filter(|_| is_anchored) {
        return Some(Miss { is_sure: matches!(choice.test, Test::StartsWith(_)), ..miss });
    }
    let fits = |text: String| {
        let words: Vec<_> = text.split_whitespace().collect();
        choice.fits(site.field, &linter.table.read(program, &words))
    };
    let is_alive = |text: &String| {
        let ends = ["", ANY_WORD, &format!(" {ANY_WORD}")].map(|end| format!("{text}{end}"));
        ends.iter().any(|it| fits(it.clone()) || fits(format!("{ANY_WORD} {it}")))
    };
    let is_listed =
        || linter.table.find_form(program, |form| choice.fits_text(&form.subcommand).then_some(())).is_some();
    if choice.texts.is_empty() || choice.texts.iter().any(is_alive) || is_listed() {
        return None;
    }
    let real = linter.table.read(program, &words).subcommand?;
    let message = format!(
        "the subcommand of {} is {}, so this never matches",
        shown(program, &words),
        quoted(&real.shown().replace(ANY_WORD, "…"))
    );
    // The last word may go on, as it may in the value.
    let is_open = choice.fits_text(&format!("{first}{ANY_WORD}")) && !first.ends_with(' ');
    let is_glob = matches!(choice.test, Test::Like(_));
    let parts_of = |text: &String| {
        let text = if is_glob && is_open { text.strip_suffix(ANY_WORD).unwrap_or(text) } else { text };
        let words: Vec<_> = text.split_whitespace().collect();
        let mut parts = meant::parts(program, &[], &words);
        match (parts.last_mut().filter(|_| is_open && !text.ends_with(' ')), words.last()) {
            (Some(last), Some(word)) if last.field == "operands" => {
                *last = in_operands(regex(&format!("^{}", escaped(word))))
            }
            (Some(last), _) if last.field == "subcommand" && last.operator == "==" => last.operator = "starts_with",
            _ => {}
        }
        parts
    };
    let mut each = choice.texts.iter().map(parts_of);
    let merged = each.next().and_then(|first| each.try_fold(first, with_last_value));
    Some(Miss {
        is_sure: matches!(choice.test, Test::StartsWith(_)),
        ..Miss::new(program, &words, message, merged.unwrap_or_default())
    })
}

/// One list for both, if they differ only in their last value.
fn with_last_value(mut parts: Vec<Part>, mut other: Vec<Part>) -> Option<Vec<Part>> {
    let (added, (last, start)) = (other.pop()?, parts.split_last_mut()?);
    (*start == *other && (&last.field, last.operator) == (&added.field, added.operator))
        .then(|| last.values.extend(added.values))?;
    Some(parts)
}
