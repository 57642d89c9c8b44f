//! A regex on `cmd` where the parsed fields would do better.

use super::by_fields::{self, Phrase};
use super::{Cost, Lint, Linter};
use crate::actions::programs::{self, flag_spellings};
use crate::authoring::analysis::example::{Example, TrialEngine};
use crate::authoring::analysis::logic::RuleLogic;
use crate::authoring::analysis::strings::Pattern;
use crate::authoring::analysis::witness::commands;
use crate::compiler::diag::{Diagnostic, Help, Severity, Span};
use crate::compiler::ir::{Atom, Phase, Regex, Test, Verdict};
use crate::compiler::{self, Origin, Trust};
use crate::model::{Call, Command, FieldName, Flag};
use crate::sys::Disk;
use crate::text::quote::example_word;

/// Flags that may stand right after a program that has them.
const LEADING_FLAGS: &[&str] = &["-C .", "-chdir=x", "--context x", "-n x", "--profile x", "-R", "-q", "-v"];
/// Programs whose name holds another's, so that a regex for the one may be meant for them too.
const RELATIVES: &[&str] =
    &["bash", "zsh", "python3", "pip3", "pipx", "rmdir", "mkfs.ext4", "scp", "gawk", "egrep", "ncat", "umount", "pnpm"];

pub(super) const LINT: Lint = Lint {
    name: "fragile-cmd-regex",
    severity: Severity::Warning,
    cost: Cost::Proving,
    summary: "A regex on `cmd` also hits harmless text, or misses another spelling of the same command",
    why: "`cmd` is text, so the regex finds a word that is only printed or searched for, and misses `-r -f` for \
          `-rf`. `program`, `subcommand` and `flags` see what runs, however it is spelt. A missed spelling is a \
          warning; a harmless hit alone is advice. Only a regex that starts with a known program is looked at. A \
          condition is suggested only if it has been run against each command that the regex spells out.",
    bad: "when cmd matches /rm -rf/ then block",
    good: "when program == \"rm\" and flags has \"-r\" and flags has \"-f\" then block",
    check: |linter| linter.each_rule(rule),
};

fn rule(linter: &mut Linter<'_>, rule: RuleLogic<'_>) -> Option<Diagnostic> {
    if rule.rule.phase != Phase::Before || rule.rule.effect.verdict() <= Some(Verdict::Allow) {
        return None;
    }
    linter.atoms(rule.rule.when).into_iter().find_map(|(id, atom, is_for)| match atom {
        Atom::Test { field, test: Test::Matches(regex), .. } if is_for && field.root == FieldName::Cmd => {
            let place = linter.place_of(id, rule);
            let written_out = place.filter(|&place| linter.locator.text(place).starts_with("cmd "));
            Some(fragility(linter, rule, regex, written_out)?.at(place.unwrap_or(linter.notes(rule).when)))
        }
        _ => None,
    })
}

fn fragility(linter: &mut Linter<'_>, rule: RuleLogic<'_>, regex: &Regex, place: Option<Span>) -> Option<Diagnostic> {
    let (listing, pattern) = (linter.listing, Pattern::Matches(regex.clone()));
    let call = |text: &str| Example::from(Call::terminal(text));
    let is_hit = |text: &str| listing.matches(&call(text)).contains(&rule.index);
    let phrases = pattern.syntax().and_then(|syntax| by_fields::phrases(&syntax)).unwrap_or_default();
    let samples: Vec<_> = phrases.iter().map(Phrase::text).chain(pattern.samples()).collect();
    let meant: Vec<_> =
        samples.iter().map(|text| text.trim()).filter(|text| is_a_command(text) && is_hit(text)).collect();
    let first = *meant.first()?;
    let mut spellings = meant.iter().flat_map(|&text| respellings(text).into_iter().map(move |other| (text, other)));
    // What another rule stops just as firmly is not missed.
    let is_as_strict = |index: &usize| {
        let other = linter.encoded.rules.get(*index).and_then(|other| other.verdict(Phase::Before));
        *index == rule.index || other >= rule.rule.effect.verdict()
    };
    let missed = spellings.find(|(_, other)| !listing.matches(&call(other)).iter().any(is_as_strict));
    let harmless = [format!("echo {}", example_word(first)), format!("grep {} notes.txt", example_word(first))];
    let harmless = harmless.into_iter().find(|text| pattern.fits(&text.replace('\'', "")) && is_hit(text));
    let mut finding = match (&missed, &harmless) {
        (Some(_), _) => LINT.finding("this regex misses another spelling of the same command"),
        (None, Some(_)) => {
            Diagnostic { severity: Severity::Advice, ..LINT.finding("this regex also hits harmless text") }
        }
        (None, None) => return None,
    };
    finding.notes.extend(missed.map(|(text, other)| format!("it hits `{text}`, but not `{other}`")));
    finding.notes.extend(harmless.map(|text| format!("it also hits `{text}`")));
    let condition = suggestion(&phrases, &pattern);
    let help = Help::from(match &condition {
        Some(condition) if phrases.iter().any(|phrase| !phrase.text().contains([' ', '|'])) => {
            format!("to match the program, and not its name among the words of another, write `{condition}`")
        }
        Some(condition) => format!("to match what runs, write `{condition}`"),
        None => {
            "`program`, `subcommand`, `flags` and `operands` see what runs; `policyc explain` shows them for a command"
                .to_owned()
        }
    });
    let edit = place.zip(condition).filter(|(place, _)| !linter.locator.is_bound(*place));
    Some(finding.help(edit.into_iter().fold(help, |help, (place, condition)| help.replacing(place, condition))))
}

/// Whether it starts with a program that the shell reader knows. Any other word may be mere text.
fn is_a_command(text: &str) -> bool {
    let program = text.split([' ', '|']).next().unwrap_or_default();
    program.len() > 1 && program.ends_with(|c: char| c.is_ascii_alphanumeric()) && programs::is_listed(program)
}

/// Other texts that run the same command.
fn respellings(text: &str) -> Vec<String> {
    let words: Vec<_> = text.split(' ').collect();
    let Some((&program, rest)) = words.split_first().filter(|_| !text.contains(['|', ';', '&'])) else {
        return Vec::new();
    };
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
    let is_its_own = |flag: &&&str| flag.split([' ', '=']).next().and_then(|it| flag_spellings(program, it)).is_some();
    let leading =
        LEADING_FLAGS.iter().filter(|_| !rest.is_empty() && !programs::is_wrapper(program)).filter(is_its_own);
    texts.extend(leading.map(|flag| with(0, &format!("{program} {flag}"))));
    texts.push(with(0, &format!("/usr/bin/{program}")));
    let is_same = |a: &Command, b: &Command| {
        let has_flag = |flag: &Flag| b.flags.iter().any(|other| other.names().any(|name| flag.name == name));
        (&a.program, &a.subcommand, &a.operands) == (&b.program, &b.subcommand, &b.operands)
            && a.flags.iter().all(has_flag)
    };
    let own = commands(text);
    texts
        .retain(|other| own.first().zip(commands(other).first()).is_some_and(|(own, other)| is_same(&own.0, &other.0)));
    texts
}

/// The condition by fields, if the engine shows that it takes each of these commands that the regex does.
fn suggestion(phrases: &[Phrase], pattern: &Pattern) -> Option<String> {
    let condition = by_fields::condition(phrases)?;
    let origin = Origin::Text { name: "suggestion".into(), text: format!("when {condition} then block") };
    let trials = TrialEngine::new(&compiler::compile(&origin, &Disk, Trust::Full).policy?);
    let is_taken = |text: &String| {
        let decision = trials.run(&Call::terminal(text).into()).map(|trial| trial.decision);
        decision.is_some_and(|it| it.verdict == Verdict::Block && it.rule.is_some() && it.unsure.is_none())
    };
    let is_kept = |text: String| {
        let words: Vec<_> = text.split([' ', '|']).collect();
        let programs =
            commands(&text).into_iter().map(|(command, _)| command.program.shown().into_owned()).collect::<Vec<_>>();
        let relatives = programs.iter().flat_map(|program| {
            let longer = RELATIVES.iter().filter(move |other| other.contains(program.as_str()));
            longer.map(|other| text.replacen(program.as_str(), other, 1))
        });
        let longer = (words.len() > 1).then(|| format!("{text} example"));
        let mut hits = relatives.chain(longer).filter(|other| pattern.fits(other));
        is_a_command(&text)
            && is_taken(&text)
            && respellings(&text).iter().all(is_taken)
            && hits.all(|it| is_taken(&it))
    };
    phrases.iter().map(Phrase::text).all(is_kept).then_some(condition)
}
