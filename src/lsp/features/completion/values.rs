//! What can stand in quotes.

use lsp_types::CompletionItemKind as Kind;

use super::{Item, Site, precedents};
use crate::actions::programs::catalog;
use crate::compiler::check::SEVERITIES;
use crate::lsp::features::programs;
use crate::lsp::features::scope::field_at;
use crate::lsp::outline::{Role, Slot, subject};
use crate::model::{Os, WEEKDAYS, hosts};

fn plain<T: Into<String>>(values: impl IntoIterator<Item = T>) -> Vec<Item> {
    values.into_iter().map(|value| Item::new(value, Kind::VALUE)).collect()
}

impl Site<'_> {
    pub(super) fn values(&self) -> Vec<Item> {
        let previous = |back: usize| self.before().nth_back(back).map_or("", |word| word.text);
        match self.slot {
            Slot::Used => self.files(),
            Slot::Waived | Slot::Decider => self.rules(self.slot == Slot::Waived),
            Slot::MetadataValue if previous(1) == "severity" => plain(SEVERITIES),
            Slot::Call if matches!(previous(0), "{" | ",") && self.is_in_arguments() => self.arguments(),
            Slot::Call if previous(0) == ":" && self.is_in_arguments() => self.choices(previous(1).trim_matches('"')),
            Slot::Operand | Slot::Call => match subject::indexed_by(&self.statement.words, self.index) {
                Some(field) if field.text == "flag" => self.flags(true),
                Some(field) => self.keys(field.text),
                None => field_at(&self.view.outline, self.statement, self.index)
                    .map(|field| self.values_of(field.text))
                    .unwrap_or_default(),
            },
            _ => Vec::new(),
        }
    }

    fn values_of(&self, field: &str) -> Vec<Item> {
        match field {
            "program" | "via" | "fed_by" => {
                let listed = plain(catalog::names().filter(|name| !name.contains('*')));
                listed.into_iter().chain(precedents::of("program", None, &[])).collect()
            }
            "subcommand" => self.subcommands(),
            "flags" => self.flags(false),
            "method" | "statements" => precedents::of(field, None, &[]),
            "tool" => self.tools(),
            "host" => plain(hosts::names()),
            "os" => plain(Os::NAMES),
            "weekday" => plain(WEEKDAYS),
            _ => field.strip_prefix("args.").map(|argument| self.choices(argument)).unwrap_or_default(),
        }
    }

    fn subcommands(&self) -> Vec<Item> {
        let names = self.scope.values_at("program", self.statement, self.index);
        let mut items = Vec::new();
        for (name, program) in programs::named(&names) {
            items.extend(program.root.family().into_iter().filter(|form| !form.subcommand.is_empty()).map(|form| {
                let item = Item::new(&form.subcommand, Kind::VALUE).detail(programs::command(&name, form));
                if names.is_empty() { item } else { item.documentation(programs::describe_form(&name, form)) }
            }));
        }
        for name in &names {
            // A pack may name several programs at once, and a form that only one of them has.
            let can_be_held = |item: &Item| {
                let found = catalog::read(name, &item.label.split(' ').collect::<Vec<_>>()).subcommand;
                found.is_some_and(|found| found.known() == Some(item.label.as_str()))
            };
            items.extend(precedents::of("subcommand", Some(name), &[]).into_iter().filter(can_be_held));
        }
        items
    }

    fn flags(&self, only_with_values: bool) -> Vec<Item> {
        let subcommands = self.scope.values_at("subcommand", self.statement, self.index);
        let (names, mut items) = (self.scope.values_at("program", self.statement, self.index), Vec::new());
        for (name, program) in programs::named(&names) {
            for form in programs::forms(&program, &subcommands) {
                for flag in form.flags.iter().filter(|flag| !only_with_values || programs::takes_a_value(flag)) {
                    let detail = format!("{} {}", programs::command(&name, form), flag.spellings.join(", "));
                    items.extend(
                        flag.spellings.iter().map(|spelling| Item::new(*spelling, Kind::VALUE).detail(&detail)),
                    );
                }
            }
        }
        for name in names.iter().filter(|_| !only_with_values) {
            items.extend(precedents::of("flags", Some(name), &subcommands));
        }
        items
    }

    fn choices(&self, argument: &str) -> Vec<Item> {
        let arguments = self.scope.tools_at(self.statement, self.index).into_iter().flat_map(|tool| tool.arguments);
        plain(arguments.filter(|it| it.name == argument).flat_map(|it| it.choices))
    }

    /// Whether the word stands right in the object after a step's tool.
    fn is_in_arguments(&self) -> bool {
        let step: Vec<_> = self.before().rev().take_while(|word| word.role != Role::ToolName).collect();
        let count = |marks: [&str; 2]| step.iter().filter(|word| marks.contains(&word.text)).count();
        count(["{", "["]) == count(["}", "]"]) + 1 && step.iter().all(|word| !matches!(word.text, "with" | "returns"))
    }

    /// The policies in the document's folder and below it.
    fn files(&self) -> Vec<Item> {
        let own = &self.view.document.id;
        let others = self.view.workspace.graph.policies().filter(|(id, _)| *id != own && id.path().is_file());
        let paths = others.filter_map(|(id, _)| id.path().strip_prefix(own.path().parent()?).ok()?.to_str());
        paths.map(|path| Item::new(path, Kind::FILE)).collect()
    }
}
