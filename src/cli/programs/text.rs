//! `policyc programs` for people.

use std::io::{self, Write};

use super::{Example, Subject, areas, wording};
use crate::actions::programs::catalog::{self, Flag, Form, Next, Property};
use crate::actions::programs::is_wrapper;
use crate::cli::page::Page;
use crate::text::quote::json_string;
use crate::text::suggest;

type Rows = Vec<(String, String)>;

pub(super) fn list(page: &mut Page<impl Write>) -> io::Result<()> {
    for (title, mut names) in areas() {
        names.sort_by_key(|name| name.to_lowercase());
        page.line("", title)?;
        page.hanging("  ", "  ", &names.join(" "))?;
    }
    page.blank()?;
    page.line("", "`policyc programs NAME` shows what the fields hold for one of these, or for any other program.")
}

pub(super) fn show(page: &mut Page<impl Write>, subject: &Subject<'_>) -> io::Result<()> {
    let Subject { name, program, form, unlisted, suggestions, .. } = subject;
    let title = format!("{name} {}", form.subcommand);
    let choices = suggest::either(suggestions.iter().map(|it| suggest::quoted(it)));
    let help = if choices.is_empty() { String::new() } else { format!("; did you mean {choices}?") };
    match (program, unlisted.map(suggest::quoted)) {
        (None, _) => {
            page.line("", &format!("{} is not among the programs that policyc knows{help}", suggest::quoted(name)))?;
            page.line("", "Rules on it work all the same:")?;
        }
        (_, Some(word)) => {
            let help = if help.is_empty() { ", but rules on it work" } else { &help };
            page.line("", &format!("{} ({word} is not listed{help})", title.trim()))?;
        }
        _ => page.line("", title.trim())?,
    }
    page.table("  ", &fields(subject))?;
    targets(page, subject)?;
    subcommands(page, form)?;
    if let Next::UpToVerb(verbs) = &form.next {
        section(page, "verbs", &[], &verbs.iter().map(|verb| (*verb).to_owned()).collect::<Vec<_>>())?;
    }
    let (inherited, own): (Vec<_>, Vec<_>) = form.flags.iter().partition(|flag| flag.is_inherited);
    let is_only_before =
        !form.subcommands.is_empty() && form.operands.is_empty() && !form.properties.has(Property::Global);
    flags(page, if is_only_before { "flags before the subcommand" } else { "flags" }, &own)?;
    match program
        .map(|it| &it.root)
        .filter(|root| !form.subcommand.is_empty() && !root.properties.has(Property::Global))
    {
        Some(root) => flags(page, "flags before the subcommand", &root.flags.iter().collect::<Vec<_>>())?,
        None => flags(page, &format!("flags of {name}"), &inherited)?,
    }
    example(page, &subject.example)
}

pub(super) fn example(page: &mut Page<impl Write>, example: &Example) -> io::Result<()> {
    page.blank()?;
    page.line("", &format!("example, for `{}`", example.command))?;
    let rule = format!("when {} then approve", example.parts.join(" and "));
    if page.fits("  ", &rule) {
        return page.line("  ", &rule);
    }
    // A line that ended within a string could not be copied into a policy.
    for (at, part) in example.parts.iter().enumerate() {
        page.hanging(if at == 0 { "  when " } else { "    and " }, "      ", part)?;
    }
    page.line("  ", "then approve")
}

pub(super) fn section(
    page: &mut Page<impl Write>,
    title: &str,
    rows: &[(String, String)],
    others: &[String],
) -> io::Result<()> {
    if rows.is_empty() && others.is_empty() {
        return Ok(());
    }
    page.blank()?;
    page.line("", title)?;
    page.packed("  ", others)?;
    page.table("  ", rows)
}

fn fields(Subject { name, program, form, .. }: &Subject<'_>) -> Rows {
    let others: Vec<_> =
        program.iter().flat_map(|it| &it.names).filter(|&other| other != name).map(|it| json_string(it)).collect();
    let mut names = json_string(name);
    if !others.is_empty() {
        names += &format!(". These work alike, but a rule must name them too: {}", others.join(", "));
    }
    let own = json_string(&form.subcommand);
    let mut subcommand = match (wording::further_words(form), form.subcommand.is_empty()) {
        (None, true) => "always absent: use `operands`".to_owned(),
        (None, false) => own,
        (Some(words), true) => words,
        (Some(words), false) if form.next == Next::Listed => format!("{own}, with {words}"),
        (Some(words), false) => {
            format!("{own}, with {words}: `starts_with {}` takes in all", json_string(&format!("{} ", form.subcommand)))
        }
    };
    if matches!(form.next, Next::Words(_)) && !form.subcommands.is_empty() {
        subcommand += ", listed below or not";
    }
    if let [_, aliases @ ..] = form.words.as_slice()
        && !aliases.is_empty()
    {
        subcommand += &format!(". Also when typed as {}", suggest::either(aliases.iter().map(|it| format!("`{it}`"))));
    }
    let flags = match (form.flags.is_empty(), form.properties.has(Property::SingleDash)) {
        (true, false) => "each flag as it is typed; `-ab` is `-a` and `-b`",
        (false, false) => "each flag, listed or not; the spellings that `|` joins are one. `-ab` is `-a` and `-b`",
        (_, true) => "each flag, listed or not, with one dash even if it is typed with two",
    };
    let value = match form.flags.is_empty() {
        true => "what follows its `=`, or else the next word, which is then an operand too",
        false => "a flag's last value, and \"\" if it has none",
    };
    let rows = [
        ("program", names),
        ("subcommand", subcommand),
        ("flags", flags.into()),
        ("flag[\"…\"]", value.into()),
        ("operands", operands(name, form)),
    ];
    let further = program.iter().flat_map(|it| {
        [
            (it.has_packages, "packages", "the names of what it fetches, where it does"),
            (it.has_profile, "profile", "its context, account or workspace, where it has one"),
            (
                it.has_pushes && ["", "push"].contains(&&*form.subcommand),
                "pushes_to",
                "the remote branches that a push changes",
            ),
            (is_wrapper(name), "via", "has its name in the actions of the command that it runs"),
            (it.has_sql, "statements", "the verbs of the SQL that it runs, where it does; `sql` has the text"),
        ]
    });
    let further = further.filter(|(has, ..)| *has).map(|(_, field, words)| (field, words.to_owned()));
    rows.into_iter().chain(further).map(|(field, words)| (field.to_owned(), words)).collect()
}

fn operands(name: &str, form: &Form) -> String {
    if form.next == Next::Guessed {
        return "the words that are no flags, with the subcommand first".to_owned();
    }
    // A rule that was written when the subcommand was shorter still finds the rest of it here.
    let first = catalog::read(name, &form.subcommand.split_whitespace().collect::<Vec<_>>()).first_reading;
    let before: Vec<_> = first.iter().flat_map(|it| &it.operands).map(|word| json_string(&word.shown())).collect();
    match before.is_empty() {
        true => "the other words, without the values of listed flags".to_owned(),
        false => format!("{}, and then the words that are neither flags nor their values", before.join(", ")),
    }
}

fn targets(page: &mut Page<impl Write>, Subject { program, form, .. }: &Subject<'_>) -> io::Result<()> {
    let is_recursive = form.properties.has(Property::Recursive);
    let mut rows: Rows =
        form.operands.iter().map(|it| (wording::usage(it), wording::target(it, is_recursive))).collect();
    if rows.iter().all(|(_, target)| target.is_empty()) {
        rows.clear();
    }
    rows.iter_mut().filter(|(_, target)| target.is_empty()).for_each(|(_, target)| *target = "no target".to_owned());
    let remarks = program.iter().flat_map(|it| {
        [
            (it.follows_code, "under `inspect code`, the code that it runs has actions of its own"),
            (it.has_handler, "it may have more than are listed here; `policyc explain 'COMMAND'` shows them"),
        ]
    });
    let remarks = wording::effects(form.properties).chain(remarks.filter(|(has, _)| *has).map(|(_, words)| words));
    let remarks: Vec<_> = remarks.collect();
    if !rows.is_empty() || !remarks.is_empty() {
        page.blank()?;
        page.line("", "targets")?;
    }
    page.table("  ", &rows)?;
    remarks.iter().try_for_each(|remark| page.line("  ", remark))
}

/// All that lie below the form, each as `subcommand` holds it.
fn subcommands(page: &mut Page<impl Write>, form: &Form) -> io::Result<()> {
    let mut below: Vec<_> = form.family().into_iter().skip(1).collect();
    below.sort_by_key(|it| &it.subcommand);
    let row = |form: &Form| {
        let aliases = form.words.get(1..).filter(|it| !it.is_empty()).map(|it| format!("also typed {}", it.join(", ")));
        let targets = Some(wording::targets(&form.operands, form.properties)).filter(|it| !it.is_empty());
        let more = match form.next {
            Next::Words(count) => " …".repeat(count),
            Next::UpToVerb(_) => " …".to_owned(),
            _ => String::new(),
        };
        (
            json_string(&format!("{}{more}", form.subcommand)),
            aliases.into_iter().chain(targets).collect::<Vec<_>>().join("; "),
        )
    };
    let (plain, rows): (Rows, Rows) = below.into_iter().map(row).partition(|(_, words)| words.is_empty());
    let has_more = plain.iter().chain(&rows).any(|(name, _)| name.contains('…'));
    let title = if has_more { "subcommands, where … is a further word" } else { "subcommands" };
    section(page, title, &rows, &plain.into_iter().map(|(name, _)| name).collect::<Vec<_>>())
}

fn flags(page: &mut Page<impl Write>, title: &str, flags: &[&Flag]) -> io::Result<()> {
    let each = flags.iter().map(|flag| (wording::flag_usage(flag), wording::flag_effect(flag)));
    let (plain, rows): (Rows, Rows) = each.partition(|(_, effect)| effect.is_empty());
    section(page, title, &rows, &plain.into_iter().map(|(usage, _)| usage).collect::<Vec<_>>())
}
