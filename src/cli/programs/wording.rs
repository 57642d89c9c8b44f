//! The table's notation in the words of a policy.

use crate::actions::programs::catalog::{Flag, Form, Next, Operand, Properties, Property, Role, Takes};
use crate::text::suggest::counted;

/// What a rule sees of an operand or of a flag's value.
pub(super) struct Meaning {
    /// What stands for it in a usage line.
    pub placeholder: &'static str,
    /// The fields that hold it, beside `operands` or `flag`.
    pub fields: &'static [&'static str],
    pub remark: &'static str,
}

pub(super) fn meaning(role: Role) -> Meaning {
    const CONTACT: &[&str] = &["url", "domain"];
    let (placeholder, fields, remark): (_, &[_], _) = match role {
        Role::Text => ("WORD", &[], ""),
        Role::Pattern => ("PATTERN", &[], ""),
        Role::Link | Role::List => ("PATH", &[], ""),
        Role::Guess => ("WORD", &["reads", "url"], "if it is plainly a path or a URL"),
        Role::Read | Role::Input => ("PATH", &["reads"], ""),
        Role::ReadAt => ("@PATH", &["reads"], ""),
        Role::Write | Role::Alter => ("PATH", &["writes"], ""),
        Role::Edit => ("PATH", &["reads", "writes"], ""),
        Role::Delete => ("PATH", &["deletes"], ""),
        Role::Move => ("PATH", &["reads", "deletes"], ""),
        Role::Into => ("DESTINATION", &["writes"], ""),
        Role::Url => ("URL", CONTACT, ""),
        Role::Host | Role::Server | Role::Relay => ("HOST", CONTACT, ""),
        Role::Database => ("DATABASE", CONTACT, "if it names a host"),
        Role::Image => ("IMAGE", CONTACT, "if it names a host"),
        Role::Module | Role::Package => ("PACKAGE", CONTACT, "if it names a host"),
        Role::Port => ("PORT", &["port"], ""),
        Role::Method => ("METHOD", &["method"], ""),
        Role::Sql | Role::FirstSql | Role::SentSql => ("SQL", &["sql", "statements"], ""),
        Role::Chdir => ("FOLDER", &[], "where its relative paths start"),
        Role::Assign => ("NAME=VALUE", &["vars"], "of the command that it runs"),
        Role::Command => ("COMMAND", &[], "runs, as an action of its own"),
        Role::Code => ("CODE", &[], "runs as shell text, with actions of its own"),
        Role::Script => ("SCRIPT", &["reads"], "and is run"),
        Role::Inline => ("CODE", &[], "runs"),
    };
    Meaning { placeholder, fields, remark }
}

pub(super) fn usage(operand: &Operand) -> String {
    format!("{}{}", meaning(operand.role).placeholder, if operand.repeats { "…" } else { "" })
}

/// "`deletes`, recursively". Empty if it is no target.
pub(super) fn target(operand: &Operand, is_recursive: bool) -> String {
    let Meaning { fields, remark, .. } = meaning(operand.role);
    let fields: Vec<_> = fields.iter().map(|field| format!("`{field}`")).collect();
    let text = format!("{} {remark}", fields.join(if operand.role == Role::Guess { " or " } else { " and " }));
    let is_path = ["`reads`", "`writes`", "`deletes`"].iter().any(|field| text.contains(field));
    format!("{}{}", text.trim(), if is_path && (operand.recursive || is_recursive) { ", recursively" } else { "" })
}

/// "PATH…: `reads`; DESTINATION: `writes`", without the words that policyc can only guess at.
pub(super) fn targets(operands: &[Operand], properties: Properties) -> String {
    let is_recursive = properties.has(Property::Recursive);
    let each = operands.iter().filter(|it| it.role != Role::Guess).map(|it| (usage(it), target(it, is_recursive)));
    each.filter(|(_, target)| !target.is_empty())
        .map(|(usage, target)| format!("{usage}: {target}"))
        .collect::<Vec<_>>()
        .join("; ")
}

/// What a program, a subcommand or a flag changes about the targets.
pub(super) fn effects(properties: Properties) -> impl Iterator<Item = &'static str> {
    [
        (Property::Recursive, "sets `recursive`"),
        (Property::DryRun, "nothing is written or deleted"),
        (Property::Inert, "nothing is run"),
        (Property::InPlace, "what it reads is also in `writes`"),
        (Property::Here, "without a path it may work on `.`"),
        (Property::Hosts, "a remote path is in `url`"),
        (Property::Patch, "the files that its patch changes are in `writes`"),
        (Property::Remote, "its command runs on another machine or in a container"),
        (Property::Sends, "sets `sent_to`"),
    ]
    .into_iter()
    .filter(move |(property, _)| properties.has(*property))
    .map(|(_, words)| words)
}

/// "-o|--output PATH".
pub(super) fn flag_usage(flag: &Flag) -> String {
    let value = if flag.value.role == Role::Text { "VALUE" } else { meaning(flag.value.role).placeholder };
    let value = match flag.takes {
        Takes::Nothing => String::new(),
        Takes::Attached if flag.spellings.last().is_some_and(|it| it.len() == 2) => format!("[{value}]"),
        Takes::Attached => format!("[={value}]"),
        Takes::One => format!(" {value}"),
        Takes::Two => format!(" NAME {value}"),
    };
    flag.spellings.join("|") + &value
}

/// Empty if the flag bears on no target.
pub(super) fn flag_effect(flag: &Flag) -> String {
    let operands = flag.operands.as_deref().map(|operands| match targets(operands, Properties::default()) {
        none if none.is_empty() => "the operands are then no targets".to_owned(),
        targets => format!("the operands are then {targets}"),
    });
    let each =
        std::iter::once(target(&flag.value, false)).chain(effects(flag.properties).map(str::to_owned)).chain(operands);
    each.filter(|it| !it.is_empty()).collect::<Vec<_>>().join("; ")
}

/// The words that `subcommand` holds after those of the form. `None` if there are none.
pub(super) fn further_words(form: &Form) -> Option<String> {
    Some(match &form.next {
        Next::Nothing => return None,
        Next::Listed => "the next word, if it is listed below".to_owned(),
        Next::Words(1) => "the next word".to_owned(),
        Next::Words(count) => format!("the next {}", counted(*count, "word")),
        Next::UpToVerb(_) => "all words up to the first verb".to_owned(),
        Next::Guessed => "the first operand, if it is a plain word without `/`, `.` or `=`".to_owned(),
    })
}
