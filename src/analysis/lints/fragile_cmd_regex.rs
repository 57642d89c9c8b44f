//! A regex on `cmd` where the parsed fields would do better.

use super::{Lint, Linter};
use crate::analysis::example::Example;
use crate::analysis::logic::RuleLogic;
use crate::analysis::strings::Pattern;
use crate::analysis::witness::{commands, quoted};
use crate::call::{Call, Command, Flag, Root, wild};
use crate::diag::{Diagnostic, Severity};
use crate::ir::{Atom, Phase, Regex, Test, Verdict, show};
use crate::shell::flag_spellings;

pub(super) const LINT: Lint = Lint {
    name: "fragile-cmd-regex",
    severity: Severity::Warning,
    summary: "A regex on `cmd` also hits harmless text, or misses another spelling of the same command",
    why: "`cmd` is text, so the regex finds a word that is only printed or searched for, and misses `-r -f` for \
          `-rf`. `program`, `subcommand` and `flags` see what runs, however it is spelt. A missed spelling is a \
          warning; a harmless hit alone is advice.",
    bad: "when cmd matches /rm -rf/ then block",
    good: "when program == \"rm\" and flags has \"-r\" and flags has \"-f\" then block",
    check: |linter| linter.each_rule(rule),
};

fn rule(linter: &mut Linter<'_>, rule: RuleLogic<'_>) -> Option<Diagnostic> {
    if rule.rule.phase != Phase::Before || rule.rule.effect.verdict() <= Some(Verdict::Allow) {
        return None;
    }
    linter.atoms(rule.rule.when).into_iter().find_map(|(id, atom, is_for)| match atom {
        Atom::Test { field, test: Test::Matches(regex), .. } if is_for && field.root == Root::Cmd => {
            let place = linter.place_of(id, rule).unwrap_or(linter.notes(rule).when);
            Some(fragility(linter, rule, regex)?.at(place))
        }
        _ => None,
    })
}

fn fragility(linter: &mut Linter<'_>, rule: RuleLogic<'_>, regex: &Regex) -> Option<Diagnostic> {
    let (listing, pattern) = (linter.listing(), Pattern::Matches(regex.clone()));
    let call = |text: &str| Example::from(Call::terminal(text));
    let is_hit = |text: &str| listing.matches(&call(text)).contains(&rule.index);
    let samples = pattern.samples();
    let meant: Vec<_> = samples.iter().map(|text| text.trim()).filter(|text| is_a_command(text) && is_hit(text)).collect();
    let first = *meant.first()?;
    let mut spellings = meant.iter().flat_map(|&text| respellings(text).into_iter().map(move |other| (text, other)));
    // What another rule stops just as firmly is not missed.
    let is_as_strict = |index: &usize| {
        let other = linter.encoded.rules.get(*index).and_then(|other| other.verdict(Phase::Before));
        *index == rule.index || other >= rule.rule.effect.verdict()
    };
    let missed = spellings.find(|(_, other)| !listing.matches(&call(other)).iter().any(is_as_strict));
    let harmless = [format!("echo {}", quoted(first)), format!("grep {} notes.txt", quoted(first))];
    let harmless = harmless.into_iter().find(|text| pattern.fits(&text.replace('\'', "")) && is_hit(text));
    let mut finding = match (&missed, &harmless) {
        (Some(_), _) => LINT.finding("this regex misses another spelling of the same command"),
        (None, Some(_)) => Diagnostic { severity: Severity::Advice, ..LINT.finding("this regex also hits harmless text") },
        (None, None) => return None,
    };
    finding.notes.extend(missed.map(|(text, other)| format!("it hits `{text}`, but not `{other}`")));
    finding.notes.extend(harmless.map(|text| format!("it also hits `{text}`")));
    Some(finding.help(format!("to match what runs, write `{}`", by_fields(&meant)?)))
}

fn is_a_command(text: &str) -> bool {
    let program = text.split([' ', '|']).next().unwrap_or_default();
    program.len() > 1
        && program.starts_with(|c: char| c.is_ascii_lowercase())
        && program.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// Other texts that run the same command.
fn respellings(text: &str) -> Vec<String> {
    let words: Vec<_> = text.split(' ').collect();
    let Some((&program, rest)) = words.split_first().filter(|_| !text.contains(['|', ';', '&'])) else { return Vec::new() };
    let with = |place: usize, word: &str| {
        let each = words.iter().enumerate().map(|(at, &own)| if at == place { word } else { own });
        each.collect::<Vec<_>>().join(" ")
    };
    let mut texts = Vec::new();
    for (place, &word) in (1..).zip(rest) {
        if let Some(spellings) = flag_spellings(program, word) {
            texts.extend(spellings.split('|').map(|other| with(place, other)));
        } else if let Some(cluster) = word.strip_prefix('-') {
            let flags: Vec<_> = cluster.chars().map(|letter| format!("-{letter}")).collect();
            let is_cluster = flags.len() > 1 && flags.iter().all(|flag| flag_spellings(program, flag).is_some());
            texts.extend(is_cluster.then(|| with(place, &flags.join(" "))));
        }
    }
    texts.extend((program == "git" && !rest.is_empty()).then(|| with(0, "git -C .")));
    texts.push(with(0, &format!("/usr/bin/{program}")));
    let is_same = |a: &Command, b: &Command| {
        let has_flag = |flag: &Flag| b.flags.iter().any(|other| other.names().any(|name| name == flag.name));
        (&a.program, &a.subcommand, &a.operands) == (&b.program, &b.subcommand, &b.operands) && a.flags.iter().all(has_flag)
    };
    let own = commands(text);
    texts.retain(|other| own.first().zip(commands(other).first()).is_some_and(|(own, other)| is_same(&own.0, &other.0)));
    texts
}

/// The condition on parsed fields that says what these commands have in common.
fn by_fields(texts: &[&str]) -> Option<String> {
    let mut bare: Vec<_> = texts.iter().filter(|text| !text.contains([' ', '|'])).map(|text| show::quoted(text)).collect();
    bare.sort();
    bare.dedup();
    if bare.len() > 1 && texts.iter().all(|text| !text.contains([' ', '|'])) {
        return Some(format!("program in [{}]", bare.join(", ")));
    }
    let commands = commands(texts.first()?);
    let (command, frame) = commands.last()?;
    let mut parts = vec![format!("program == {}", show::quoted(&command.program))];
    parts.extend(command.subcommand.iter().map(|it| format!("subcommand == {}", show::quoted(it))));
    let flags: Vec<_> = command.flags.iter().map(|flag| flag.name.clone()).collect();
    let operands: Vec<_> = command.operands.iter().filter(|it| Some(*it) != command.subcommand.as_ref()).cloned().collect();
    for (field, items) in [("flags", &flags), ("operands", &operands), ("via", &frame.via), ("fed_by", &frame.fed_by)] {
        parts.extend(items.iter().map(|item| format!("{field} has {}", show::quoted(&wild::shown(item)))));
    }
    Some(parts.join(" and "))
}
