//! `policyc programs` for a PowerShell cmdlet, whose words are not read as those of a program.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::example::Example;
use super::{json, text};
use crate::actions::cmdlets::{self, Cmdlet, Parameter};
use crate::cli::page::Page;
use crate::model::SymbolicStr;
use crate::text::quote::json_string;
use crate::text::suggest::slip_of;

pub(super) struct Subject {
    /// What `program` holds.
    name: String,
    /// The alias by which it was asked for.
    alias: Option<String>,
    /// `None` if it only has the shape of a cmdlet's name.
    pub listed: Option<Cmdlet>,
}

impl Subject {
    pub fn named(typed: &str) -> Option<Self> {
        let typed = SymbolicStr::literal(typed);
        let listed = Cmdlet::named(&typed);
        let name = match listed {
            Some(cmdlet) => cmdlet.name.to_owned(),
            None => cmdlets::in_usual_case(&typed).filter(|_| cmdlets::is_cmdlet(&typed))?.shown().into_owned(),
        };
        let alias = Some(typed.shown().into_owned()).filter(|typed| !typed.eq_ignore_ascii_case(&name));
        Some(Self { name, alias, listed })
    }

    fn parameters(&self) -> impl Iterator<Item = Parameter> {
        self.listed.into_iter().flat_map(Cmdlet::parameters)
    }

    fn suggestion(&self) -> Option<&'static str> {
        slip_of(&self.name, cmdlets::names()).filter(|_| self.listed.is_none())
    }

    fn aliases(&self) -> Vec<&'static str> {
        self.listed.into_iter().flat_map(Cmdlet::aliases).collect()
    }

    fn example(&self) -> Example {
        let switch = self.parameters().find(|it| !it.takes_value).map(|it| flag(&it));
        let mut example =
            Example { command: self.name.clone(), parts: vec![format!("program == {}", json_string(&self.name))] };
        example.command.extend(switch.iter().map(|it| format!(" {it}")));
        example.parts.extend(switch.iter().map(|it| format!("flags has {}", json_string(it))));
        example
    }

    pub fn show(&self, page: &mut Page<impl Write>) -> io::Result<()> {
        let (mut program, aliases) = (json_string(&self.name), self.aliases());
        if !aliases.is_empty() {
            program += &format!(". Also when typed in PowerShell as {}", aliases.join(", "));
        }
        let note = match (self.listed, &self.alias, self.suggestion()) {
            (Some(_), None, _) => String::new(),
            (Some(_), Some(alias), _) => format!("; in cmd and bash, `program` holds {}", json_string(alias)),
            (None, _, Some(near)) => format!(" that is not listed; did you mean `{near}`?"),
            (None, _, None) => " that is not listed; rules on it work all the same".to_owned(),
        };
        let flags = match self.listed {
            Some(_) => "each parameter; a listed one by its full name, however it is typed",
            None => "each parameter as it is typed",
        };
        page.line("", &format!("{}, a PowerShell cmdlet{note}", self.name))?;
        let rows = [
            ("program", program.as_str()),
            ("subcommand", "always absent: use `operands`"),
            ("flags", flags),
            ("flag[\"…\"]", "a parameter's value, if its name is typed"),
            ("operands", "the values that are given by position"),
        ];
        page.table("  ", &rows.map(|(field, words)| (field.to_owned(), words.to_owned())))?;
        if self.listed.is_some() {
            page.blank()?;
            page.line("", "targets")?;
            page.line(
                "  ",
                "they are in the actions that follow it, if it has any; `policyc explain 'COMMAND'` shows them",
            )?;
        }
        let usage = |it: Parameter| format!("{}{}", flag(&it), if it.takes_value { " VALUE" } else { "" });
        text::section(page, "flags", &[], &self.parameters().map(usage).collect::<Vec<_>>())?;
        text::example(page, &self.example())
    }

    pub fn json(&self) -> Value {
        let flag = |it: Parameter| {
            let value = if it.takes_value { "one" } else { "none" };
            json!({ "spellings": [flag(&it)], "value": value, "fields": [], "description": "" })
        };
        let command = json!({
            "subcommand": null,
            "aliases": self.aliases(),
            "next": { "kind": "none" },
            "operands": [],
            "flags": self.parameters().map(flag).collect::<Value>(),
            "subcommands": [],
        });
        let names = self.listed.map(|it| it.name);
        json::one(&self.name, names.as_slice(), self.suggestion(), &command, &self.example())
    }
}

fn flag(parameter: &Parameter) -> String {
    format!("-{}", parameter.name())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_matches_its_command() {
        let names = cmdlets::names().chain(["remove-AzVM"]);
        let examples = names.map(|name| Subject::named(name).unwrap().example());
        let in_powershell = |it: Example| Example { command: format!("pwsh -c '{}'", it.command), ..it };
        let faults: Vec<_> = examples.map(in_powershell).filter(|it| !it.is_true()).map(|it| it.command).collect();
        assert!(faults.is_empty(), "{faults:#?}");
    }
}
