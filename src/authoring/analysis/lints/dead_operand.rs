//! A word that is sought among the operands, and that the program has elsewhere.

use super::commands::{self, ANY_PROGRAM, Choice, Miss, choices, shown};
use super::dead_flag::contexts;
use super::dead_subcommand::late_verbs;
use super::sites::{Site, tested};
use super::vocabulary::{self, Kind};
use super::{Cost, Lint, Linter};
use crate::actions::programs;
use crate::actions::programs::catalog::{Next, Role, Takes};
use crate::compiler::diag::{Diagnostic, Help, Severity, Span};
use crate::compiler::ir::{Comparison, Element, Literal, Test};
use crate::compiler::meant::{self, ANY_WORD, Choices, Part};
use crate::model::{Field, FieldName, Key};
use crate::text::quote::json_string;
use crate::text::suggest::quoted;

pub(super) const LINT: Lint = Lint {
    name: "dead-operand",
    severity: Severity::Warning,
    cost: Cost::Cheap,
    summary: "`operands` is searched for a subcommand, a flag or a flag's value",
    why: "The operands are what is left once the subcommand, the flags and their values are taken out. So `operands has \
          \"delete\"` misses `kubectl delete`. A word that may be an operand, and may as well be the value of a flag that \
          the rule names, gets advice.",
    bad: "when program == \"kubectl\" and operands has \"delete\" then block",
    good: "when program == \"kubectl\" and subcommand == \"delete\" then block",
    check,
};

fn check(linter: &mut Linter<'_>) {
    linter.each_site(joined);
    commands::check(linter, &LINT, &[FieldName::Operands], |linter, site, program, choice| {
        judge(linter, site, program, choice).or_else(|| as_place(linter, site, program, choice))
    });
}

fn judge<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, choice: &Choice) -> Option<Miss> {
    let Some(value) = choice.exact() else { return as_pattern(linter, site, program, choice) };
    let words: Vec<_> = value.split_whitespace().collect();
    let contexts = contexts(linter, site, program);
    let before = contexts.first()?;
    if value == "--" && program != ANY_PROGRAM && !programs::is_wrapper(program) && !programs::is_interpreter(program) {
        let parts = vec![Part::new("cmd", "contains", " -- ")];
        let message = "`--` ends the flags, and is no operand".to_owned();
        return Some(Miss {
            is_sure: false,
            ..Miss::new(program, &[before, &["--", ANY_WORD][..]].concat(), message, parts)
        });
    }
    if value.starts_with('-') {
        // The words of a script or a wrapped command, and all after `--`, are operands whatever they look like.
        let is_passed_on = |before: &Vec<&str>| {
            let command = linter.table.read(program, &[before, &[ANY_WORD; 3][..], &words].concat());
            meant::operands(&command).iter().any(|it| Some(&&*it.shown()) == words.first())
        };
        let takes_any = site.around.pins.subcommands.is_none() && !before.is_empty();
        let is_listed = linter.table.flag(program, value).is_some();
        let is_passed_on = contexts.iter().any(is_passed_on);
        let is_own = (is_listed && value.len() > 2 || value.parse::<i8>().is_ok()) && !site.reads_cmd_too;
        if program == ANY_PROGRAM || matches!(value, "-" | "--") || takes_any && !is_listed || is_passed_on && !is_own {
            return None;
        }
        let message = format!(
            "in {}, {} is a flag and no operand",
            shown(program, &[before, &words[..]].concat()),
            quoted(value)
        );
        let parts = meant::parts(program, before, &words);
        let miss = Miss { is_sure: is_listed, ..Miss::new(program, &[before, &words[..]].concat(), message, parts) };
        return Some(if is_passed_on { miss.into_advice() } else { miss });
    }
    if vocabulary::is_module(program, value) {
        let words = ["-m", value];
        let message = format!("in {}, {} is the flag's value and no operand", shown(program, &words), quoted(value));
        let miss = Miss::new(program, &words, message, vec![Part::flag_value("-m", value)]);
        // It is an operand in `python -m uv pip`.
        let has_other = site.siblings(linter.policy).any(|it| it.1.0.root == FieldName::Flag);
        return (!has_other).then_some(Miss { is_sure: false, ..miss });
    }
    let as_subcommand = site.around.pins.subcommands.is_none().then(|| as_subcommand(linter, site, program, &words));
    let as_value = || as_value(linter, site, program, before, value);
    as_subcommand.flatten().or_else(as_value).or_else(|| as_sql(linter, site, program, value))
}

/// `operands has /^delete-/` for `aws`.
fn as_pattern<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, choice: &Choice) -> Option<Miss> {
    let starts = choice.starts();
    let in_sql = || if let [only] = starts.as_slice() { as_sql(linter, site, program, only) } else { None };
    if site.around.pins.subcommands.is_some() {
        return in_sql();
    }
    let late = late_verbs(program, &starts, "contains").map(|miss| Miss { is_sure: false, ..miss });
    late.or_else(in_sql).or_else(|| as_first_verb(linter, site, program, choice))
}

/// `operands has /^flush/` for `redis-cli`.
fn as_first_verb<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, choice: &Choice) -> Option<Miss> {
    let Test::Has(elements) = &choice.test else { return None };
    let [Element::Matches(regex)] = elements.as_slice() else { return None };
    let has_other_test = site.siblings(linter.policy).any(|it| it.1.0.root == FieldName::Subcommand);
    linter.table.program(program).filter(|it| it.has_subcommands() && !it.follows_code && !has_other_test)?;
    // A regex that finds a part of a word, or any word, is not about verbs.
    let is_whole = |verb: &str| verb.get(1..).is_some_and(|rest| !choice.fits_text(rest));
    let verb = vocabulary::all(Kind::Verb).find(|verb| verb.len() > 3 && choice.fits_text(verb) && is_whole(verb))?;
    let message = format!("in {}, {} is the subcommand and no operand", shown(program, &[verb]), quoted(verb));
    let part = Part { field: "subcommand".into(), operator: "matches", values: vec![regex.to_string()] };
    Some(Miss::new(program, &[verb], message, vec![part]).into_advice())
}

/// `operands has "prod"`, which misses `kubectl -n prod`.
fn as_place<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, choice: &Choice) -> Option<Miss> {
    let place = choice.texts.iter().find(|text| vocabulary::has(Kind::Place, text))?;
    let flag = vocabulary::all(Kind::PlaceFlag).find_map(|it| it.strip_prefix(program)?.strip_prefix('+'))?;
    // In `kubectl delete namespace prod`, it is an operand.
    let is_further = |field: &Field| matches!(field.root, FieldName::Operands | FieldName::Flag | FieldName::Cmd);
    if !site.field.keys.is_empty() || site.siblings(linter.policy).filter(|it| is_further(it.1.0)).count() > 1 {
        return None;
    }
    let part = match &choice.test {
        Test::Has(elements) if let [Element::Matches(regex)] = elements.as_slice() => {
            Part { operator: "matches", values: vec![regex.to_string()], ..Part::flag_value(flag, place) }
        }
        _ => Part::flag_value(flag, place),
    };
    let words = [flag, place.as_str()];
    let message = format!("in {}, {} is the flag's value and no operand", shown(program, &words), quoted(place));
    Some(Miss::new(program, &words, message, vec![part]).into_advice())
}

/// `operands has /DROP/` for a client that takes its SQL after a flag.
fn as_sql<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, text: &str) -> Option<Miss> {
    let verb = text.split(' ').next()?.to_lowercase();
    let entry = linter.table.program(program).filter(|it| it.root.operands.iter().all(|it| it.role != Role::Sql))?;
    let flag = entry.root.flags.iter().find(|flag| flag.value.role == Role::Sql)?.name();
    let is_sql = vocabulary::has(Kind::Sql, &verb);
    let message = format!("SQL is the value of {} or the input, and no operand", quoted(flag));
    let miss = Miss::new(program, &[flag, text], message, vec![Part::new("statements", "has", &verb)]);
    (is_sql && site.field.keys.is_empty()).then_some(Miss { is_sure: false, ..miss })
}

/// `operands has "delete"`, in a condition that names no subcommand.
fn as_subcommand<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, words: &[&str]) -> Option<Miss> {
    let (entry, word) = (linter.table.program(program)?, *words.first()?);
    let read = linter.table.read(program, words);
    if read.subcommand.is_none() || meant::operands(&read).iter().any(|it| it.known() == Some(word)) {
        return None;
    }
    let is_first = site.field.keys == [Key::Index(0)];
    let is_verb = vocabulary::is_verb(word);
    let listed = linter.table.find_form(program, |form| form.words.contains(&word).then(|| form.subcommand.clone()));
    let is_on_top = entry.root.subcommands.iter().any(|form| form.words.contains(&word));
    let has_other_test = site.siblings(linter.policy).any(|it| it.1.0.root == FieldName::Subcommand);
    // In `go run ./goose reset`, another comparison accounts for an earlier operand.
    let is_noun_first = vocabulary::has(Kind::NounFirst, program);
    let is_earlier = |test: &&Test| entry.root.next == Next::Listed || sought(test).is_none() && !is_noun_first;
    if site.siblings(linter.policy).any(|(other, (field, tests, _))| {
        other.span != site.comparison.span && field.root == FieldName::Operands && tests.iter().any(is_earlier)
    }) {
        return None;
    }
    if is_noun_first
        && !is_verb
        && (vocabulary::is_group(word) || is_first && !has_other_test && vocabulary::is_noun(word))
    {
        let message = format!("{} belongs to the subcommand of {}, and is no operand", quoted(word), quoted(program));
        let part =
            if is_first && !has_other_test { Part::group(word) } else { Part::new("subcommand", "contains", word) };
        let is_sure = is_first && !has_other_test || vocabulary::has(Kind::Group, word);
        return Some(Miss { is_sure, ..Miss::new(program, words, message, vec![part]) });
    }
    if !is_verb && !(is_on_top && (is_first || !has_other_test && !vocabulary::has(Kind::Word, word))) {
        return None;
    }
    let is_deep = !is_on_top
        && (listed.is_some() || !matches!(entry.root.next, Next::Words(1)) || meant::is_group(program, word));
    let (words, parts) = match listed.as_deref() {
        _ if !is_deep || is_first => (words.to_vec(), meant::parts(program, &[], words)),
        Some(listed) => (listed.split(' ').collect(), vec![Part::new("subcommand", "ends_with", &format!(" {word}"))]),
        None => (vec![ANY_WORD, word], vec![Part::new("subcommand", "ends_with", &format!(" {word}"))]),
    };
    let message =
        format!("in {}, {} belongs to the subcommand and is no operand", shown(program, &words), quoted(word));
    let miss = Miss::new(program, &words, message, parts);
    // After `npm run`, any word is an operand.
    let runs_scripts = entry.follows_code && entry.root.subcommands.iter().any(|form| form.words.contains(&"run"));
    Some(match () {
        () if runs_scripts && !is_on_top || has_other_test && !is_deep => miss.into_advice(),
        () => Miss { keeps_value: runs_scripts, is_sure: is_verb || is_first, ..miss },
    })
}

/// `flags has "-X" and operands has "DELETE"`.
fn as_value<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, before: &[&str], value: &str) -> Option<Miss> {
    let asked = site.siblings(linter.policy).filter(|it| it.1.0.root == FieldName::Flags).flat_map(|it| it.1.1);
    let asked = asked.filter_map(|test| if let Test::Has(elements) = test { Some(elements) } else { None }).flatten();
    let mut asked =
        asked.filter_map(|it| if let Element::Equal(Literal::String(name)) = it { Some(name.as_str()) } else { None });
    let is_method = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"].contains(&value);
    let of_method = linter.table.find_form(program, |form| {
        form.flags.iter().find(|flag| is_method && flag.value.role == Role::Method).map(|flag| flag.name())
    });
    let takes_value = |name: &&str| linter.table.flag(program, name).is_some_and(|flag| flag.takes == Takes::One);
    let flag = of_method.or_else(|| asked.find(takes_value))?;
    let words = [before, &[flag, value]].concat();
    let message = format!("in {}, {} is the flag's value and no operand", shown(program, &words), quoted(value));
    let miss = Miss::new(program, &words, message, vec![Part::flag_value(flag, value)]);
    Some(if of_method.is_some() { miss } else { miss.into_advice() })
}

/// The subcommand that `word` makes of `words`, if it is plainly meant as a part of it.
fn longer(linter: &Linter<'_>, program: &str, words: &[&str], word: &str, is_first: bool) -> Option<Vec<Part>> {
    let all = [words, &[word]].concat();
    let command = linter.table.read(program, &all);
    let is_listed = linter.table.program(program)?.find(&all).1.is_empty();
    let is_taken = !word.starts_with('-') && meant::operands(&command).is_empty();
    let is_word = word.chars().all(|c| c.is_ascii_lowercase() || c == '-')
        && !word.split('-').any(|part| vocabulary::has(Kind::Place, part));
    // After a group that is nothing by itself, the next word is most likely what is meant.
    let is_next = is_word && (vocabulary::has(Kind::Word, word) || meant::is_group(program, &words.join(" ")));
    let is_plain = is_listed || is_first || vocabulary::is_verb(word) || is_next;
    let mut parts = (is_taken && is_plain).then(|| meant::parts(program, &[], &all))?;
    // In `gcloud compute instances delete`, further groups stand before the verb.
    let has_depth = matches!(linter.table.program(program)?.root.next, Next::UpToVerb(_));
    if let ([only], [group], true) = (parts.as_mut_slice(), words, has_depth && !is_first && vocabulary::is_verb(word))
    {
        let values = [format!("{group} {word}"), format!("{group} * {word}")];
        *only = Part {
            field: "subcommand".into(),
            operator: "like",
            values: values.iter().map(|it| json_string(it)).collect(),
        };
    }
    Some(parts)
}

/// The values of a comparison of `operands`, if they are all plain.
fn sought<'a>(test: &'a Test) -> Option<Vec<&'a str>> {
    let text = |value: &'a Literal| if let Literal::String(text) = value { Some(text.as_str()) } else { None };
    match test {
        Test::OneOf(values) => values.iter().map(text).collect(),
        Test::Has(elements) => {
            elements.iter().map(|it| if let Element::Equal(it) = it { text(it) } else { None }).collect()
        }
        _ => None,
    }
}

/// The comparison of `operands` beside a site of `subcommand` whose every value lengthens this subcommand.
fn lengthening<'a>(
    linter: &Linter<'a>,
    site: &Site<'a>,
    program: &str,
    words: &[&str],
) -> Option<(&'a Comparison, Vec<Vec<Part>>)> {
    site.siblings(linter.policy).find_map(|(comparison, (field, tests, negated))| {
        let is_first = field.keys == [Key::Index(0)];
        let is_meant = field.root == FieldName::Operands && (field.keys.is_empty() || is_first) && !negated;
        let values = sought(tests.first().filter(|_| is_meant && !comparison.values.is_empty())?)?;
        let parts: Option<_> = values.iter().map(|word| longer(linter, program, words, word, is_first)).collect();
        Some((comparison, parts?))
    })
}

pub(super) fn joins_a_sibling<'a>(linter: &Linter<'a>, site: &Site<'a>, program: &str, words: &[&str]) -> bool {
    site.comparison.values.len() == 1 && !site.negated && lengthening(linter, site, program, words).is_some()
}

/// `subcommand == "stash" and operands has "drop"`, which are one subcommand.
fn joined<'a>(linter: &Linter<'a>, site: &Site<'a>) -> Option<Diagnostic> {
    if site.field.root != FieldName::Subcommand || site.negated || site.comparison.values.len() != 1 {
        return None;
    }
    let choices = choices(linter, site);
    let words: Vec<_> = choices.first()?.exact()?.split_whitespace().collect();
    let programs = site.around.pins.programs.as_ref()?;
    let each: Vec<_> =
        programs.iter().map(|program| lengthening(linter, site, program, &words)).collect::<Option<_>>()?;
    let (operands, _) = *each.first()?;
    let whole: Choices = each.into_iter().flat_map(|(_, parts)| parts).collect();
    let message =
        format!("after {}, this word belongs to the subcommand and is no operand", shown(programs.first()?, &words));
    let own = site.comparison.span;
    let is_known = |word: &str| {
        vocabulary::is_verb(word)
            || programs
                .iter()
                .any(|it| linter.table.find_form(it, |form| form.words.contains(&word).then_some(())).is_some())
    };
    let sought = tested(linter.policy, operands).and_then(|(_, tests, _)| sought(tests.first()?)).unwrap_or_default();
    let is_sure = site.only_restricts(linter.policy) && sought.into_iter().all(is_known);
    let mut help = Help::from(format!("in place of both, write `{}`", whole.text()));
    if let Some(removed) = with_its_and(linter, site, operands.span).filter(|_| !linter.has_comment(own)) {
        let is_shared = [own, operands.span].iter().any(|span| linter.shared.contains(span));
        help = help.replacing(own, whole.in_place(false)).replacing(removed, "").sure_if(is_sure && !is_shared);
    }
    Some(LINT.finding(message).at(operands.span).label(own, "so it never holds together with this").help(help))
}

/// A comparison with the `and` that joins it to the one before it, or else to the one after it.
fn with_its_and<'a>(linter: &Linter<'a>, site: &Site<'a>, part: Span) -> Option<Span> {
    let others = || site.siblings(linter.policy).map(|it| it.0.span).filter(|it| it.source == part.source);
    let is_and = |start: u32, end: u32| linter.locator.text(Span { start, end, ..part }).trim() == "and";
    let from_before =
        others().find(|other| is_and(other.end, part.start)).map(|other| Span { start: other.end, ..part });
    let to_next =
        || others().find(|other| is_and(part.end, other.start)).map(|other| Span { end: other.start, ..part });
    from_before.or_else(to_next).filter(|_| !linter.has_comment(part))
}
