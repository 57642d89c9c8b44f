//! A comparison of two policies for a terminal, a program and a pull request.

use serde_json::{Value, json};

use super::acceptance::Acceptance;
use crate::authoring::analysis::diff::{DecisionSummary, Direction, Group, OtherEffects, Report, Reviewed};
use crate::authoring::analysis::folded;
use crate::cli::common::decision_json;
use crate::compiler::Origin;
use crate::compiler::ir::Phase;
use crate::text::printable;
use crate::text::suggest::counted;

pub(super) struct Summary<'a> {
    pub report: &'a Report,
    pub new: &'a Origin,
    pub assumptions: &'a [String],
    pub only_stricter: bool,
    /// The version that does not exist.
    pub missing: Option<&'a Origin>,
    /// `None` if there is nothing to accept.
    pub acceptance: Option<&'a Acceptance>,
    pub lists_groups: bool,
}

/// An edit or a group of calls, with its examples.
struct Entry {
    label: String,
    text: String,
    lines: Vec<String>,
}

fn word(direction: Direction) -> &'static str {
    match direction {
        Direction::Looser => "looser",
        Direction::Stricter => "stricter",
    }
}

fn described(decision: &DecisionSummary) -> String {
    match &decision.rule {
        Some(rule) => format!("{} by {rule}", decision.treatment()),
        None if decision.is_unreadable => format!("{}, since the call does not fit its tool", decision.treatment()),
        None => format!("{} by default", decision.treatment()),
    }
}

fn change(group: &Group) -> String {
    let phase = if group.phase == Phase::After { ", after the call" } else { "" };
    format!("{} -> {}{phase}", described(&group.old), described(&group.new))
}

fn test_lines(test: &[String]) -> Vec<String> {
    folded(test).iter().map(|line| printable(line).into_owned()).collect()
}

/// The verb for one edit, and for several.
fn verbs(direction: Direction) -> (&'static str, &'static str) {
    match direction {
        Direction::Looser => ("loosens", "loosen"),
        Direction::Stricter => ("tightens", "tighten"),
    }
}

fn edit_entry(reviewed: &Reviewed) -> Entry {
    let shown = Direction::ALL.into_iter().filter(|&it| reviewed.shows(it)).map(|it| verbs(it).0.to_owned());
    let open = Direction::ALL.into_iter().filter(|&it| reviewed.leaves_open(it));
    let said = shown.chain(open.map(|it| format!("may {}", verbs(it).1)));
    let otherwise = if reviewed.other_effects == OtherEffects::Same { "no verdict" } else { "another effect" };
    let label = said.reduce(|one, other| format!("{one} and {other}")).unwrap_or(format!("changes {otherwise}"));
    let with_the_past = |(test, was): (&Vec<String>, String)| {
        let mut lines = test_lines(test);
        lines.last_mut().into_iter().for_each(|last| *last += &printable(&format!("  # was {was}")));
        lines
    };
    let past = |group: &Group| described(&group.old) + if group.is_unsure { "; rests on a maybe" } else { "" };
    let examples = reviewed.examples.iter().map(|group| (&group.test, past(group)));
    let rewritten = reviewed.rewritten.iter().map(|it| (&it.test, it.was.clone()));
    let text = format!("{} ({})", reviewed.edit.description, reviewed.edit.place());
    Entry { label, text, lines: examples.chain(rewritten).flat_map(with_the_past).collect() }
}

fn edit_json(reviewed: &Reviewed) -> Value {
    let unknown: Vec<_> = Direction::ALL.into_iter().filter(|&direction| reviewed.leaves_open(direction)).collect();
    let effect = match Direction::ALL.map(|direction| reviewed.shows(direction)) {
        [true, true] => "both",
        [true, false] => "looser",
        _ if unknown.contains(&Direction::Looser) => "unknown",
        [false, true] => "stricter",
        [false, false] if !unknown.is_empty() => "unknown",
        [false, false] if reviewed.other_effects == OtherEffects::Same => "none",
        [false, false] => "other",
    };
    let examples: Vec<_> = reviewed.examples.iter().map(group_json).collect();
    let mut edit = json!(reviewed.edit);
    let more = [("effect", json!(effect)), ("unknown", json!(unknown)), ("examples", json!(examples))];
    edit.as_object_mut().into_iter().for_each(|edit| edit.extend(more.clone().map(|(key, it)| (key.to_owned(), it))));
    edit
}

fn group_json(group: &Group) -> Value {
    let mut change = json!({
        "direction": group.direction,
        "phase": if group.phase == Phase::After { "after" } else { "before" },
        "old": decision_json(group.old.treatment(), group.old.rule.as_deref()),
        "new": decision_json(group.new.treatment(), group.new.rule.as_deref()),
        "call": group.dated.as_ref().unwrap_or(&group.example).wire(),
        "test": group.test,
    });
    let files = group.example.files();
    if let Some(change) = change.as_object_mut().filter(|_| !files.is_empty()) {
        change.insert("files".to_owned(), files.iter().cloned().collect());
    }
    change
}

impl Summary<'_> {
    fn result(&self) -> &'static str {
        match (self.report.groups.is_empty(), self.report.unknown.is_empty()) {
            (false, _) => "changed",
            (true, false) => "unknown",
            (true, true) => "unchanged",
        }
    }

    /// `found` words the changes that are shown in one direction.
    fn conclusion(&self, found: impl Fn(Direction) -> Option<String>) -> String {
        let [looser, stricter] = Direction::ALL.map(|direction| match found(direction) {
            Some(text) => text,
            None if self.report.may_get(direction) => {
                format!("it is unknown whether any call gets {}", word(direction))
            }
            None => format!("no call gets {}", word(direction)),
        });
        let text = match self.result() {
            "unchanged" => "no verdict changes".to_owned(),
            "unknown" if Direction::ALL.into_iter().all(|it| found(it).is_none()) => {
                format!("unknown: {looser}; {stricter}")
            }
            _ => format!("{looser}; {stricter}"),
        };
        if self.report.other_effects.is_empty() { text } else { format!("{text}, but other effects differ") }
    }

    fn groups_found(&self, direction: Direction) -> Option<String> {
        match self.report.groups.iter().filter(|group| group.direction == direction).count() {
            0 => None,
            1 => Some(format!("1 group of calls gets {}", word(direction))),
            count => Some(format!("{} of calls get {}", counted(count, "group"), word(direction))),
        }
    }

    fn headline(&self) -> String {
        let text =
            self.conclusion(|direction| match self.report.edits.iter().filter(|it| it.shows(direction)).count() {
                0 => self.groups_found(direction),
                1 => Some(format!("1 edit {}", verbs(direction).0)),
                count => Some(format!("{count} edits {}", verbs(direction).1)),
            });
        if self.acceptance.is_some_and(|it| it.is_accepted) { format!("accepted: {text}") } else { text }
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        let groups = self.report.groups.iter().filter(|group| self.lists_groups || !group.is_explained);
        let groups = groups.map(|group| {
            let untraced = if group.is_explained { "" } else { ", not traced to one edit" };
            Entry {
                label: format!("{}{untraced}", word(group.direction)),
                text: change(group),
                lines: test_lines(&group.test),
            }
        });
        // Whatever loosens comes before the edits that do not.
        let (looser, stricter): (Vec<_>, Vec<_>) = groups.partition(|it| it.label.starts_with(word(Direction::Looser)));
        let may_loosen = |it: &&Reviewed| it.shows(Direction::Looser) || it.leaves_open(Direction::Looser);
        let edits = self.report.edits.iter();
        let first = edits.clone().take_while(may_loosen).map(edit_entry);
        first.chain(looser).chain(edits.skip_while(may_loosen).map(edit_entry)).chain(stricter)
    }

    /// How to accept the change, and the text to copy.
    fn advice(&self) -> Option<(String, String)> {
        let (how, text) = self.acceptance.filter(|it| self.only_stricter && !it.is_accepted)?.instruction();
        Some((format!("to accept exactly this change once it is reviewed, {how}:"), printable(&text).into_owned()))
    }

    fn caveats(&self) -> Vec<String> {
        let mut caveats: Vec<_> = self.assumptions.iter().map(|text| format!("assuming: {text}")).collect();
        caveats.extend(
            self.missing.map(|origin| format!("{origin} does not exist, and counts as a policy without rules")),
        );
        caveats.extend(self.report.ignores_past_days.then(|| "days before today are not considered".to_owned()));
        caveats.extend(self.report.ignores_file_values.then(|| {
            "only one policy inspects code; the values that a sourced file makes known are not considered".to_owned()
        }));
        let is_unsure = self.only_stricter && self.report.rewrites_less;
        caveats.extend(
            is_unsure
                .then(|| "results may be rewritten less than before, which is not known to be stricter".to_owned()),
        );
        caveats
    }

    pub fn human(&self) -> String {
        let mut lines = Vec::new();
        for entry in self.entries() {
            lines.push(format!("{}: {}", entry.label, entry.text));
            lines.extend(entry.lines.iter().map(|line| format!("    {line}")));
        }
        lines.extend((!lines.is_empty()).then(String::new));
        lines.extend(
            self.report.unknown.iter().map(|open| format!("unknown, {}: {}", word(open.direction), open.about)),
        );
        lines.extend(self.report.other_effects.iter().map(|effect| format!("other effect: {effect}")));
        lines.extend(self.caveats().into_iter().chain([self.headline()]));
        lines.extend(self.advice().into_iter().flat_map(|(how, text)| [how, format!("    {text}")]));
        lines.iter().map(|line| format!("{}\n", printable(line))).collect()
    }

    pub fn json(&self) -> Value {
        let unknown =
            self.report.unknown.iter().map(|open| json!({ "direction": open.direction, "about": open.about }));
        json!({
            "version": 1,
            "result": self.result(),
            "summary": self.conclusion(|direction| self.groups_found(direction)),
            "assumptions": self.assumptions,
            "edits": self.report.edits.iter().map(edit_json).collect::<Vec<_>>(),
            "changes": self.report.groups.iter().map(group_json).collect::<Vec<_>>(),
            "unknown": unknown.collect::<Vec<_>>(),
            "other_effects": self.report.other_effects,
            "acceptance": self.acceptance.map(|it| json!({ "id": it.id, "accepted": it.is_accepted })),
        })
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("### policyc diff: {}\n\nIn {}:\n", self.headline(), code(&self.new.to_string()));
        for entry in self.entries() {
            text += &format!("\n**{}:** {}\n", entry.label, code(&entry.text));
            text.extend((!entry.lines.is_empty()).then(|| fenced(&entry.lines.join("\n"))));
        }
        let unknown =
            self.report.unknown.iter().map(|open| (format!("unknown, {}", word(open.direction)), open.about.clone()));
        let others = self.report.other_effects.iter().map(|effect| ("other effect".to_owned(), effect.clone()));
        let notes = self.caveats().into_iter().map(|caveat| ("note".to_owned(), caveat));
        let items: String =
            unknown.chain(others).chain(notes).map(|(kind, item)| format!("- **{kind}:** {}\n", code(&item))).collect();
        text.extend((!items.is_empty()).then(|| format!("\n{items}")));
        text.extend(self.advice().map(|(how, line)| format!("\n**Next:** {how}\n{}", fenced(&line))));
        text
    }
}

fn fenced(lines: &str) -> String {
    let fence = backticks_around(lines, 3);
    format!("\n{fence}\n{lines}\n{fence}\n")
}

/// More backticks than any run in the text.
fn backticks_around(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

/// Inside a code span, no text can become a link, a mention or HTML.
fn code(text: &str) -> String {
    let (ticks, gap) = (backticks_around(text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{gap}{}{gap}{ticks}", printable(text))
}
