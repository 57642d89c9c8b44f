//! Strands' `cron`, as the command that it schedules.

use crate::model::hosts::profile::equivalents::{Equivalents, Given};
use crate::text::quote::shell_word;

/// Stands for the schedule of a job that keeps its own.
const ANY_SCHEDULE: &str = "* * * * *";

pub(super) fn find(args: Given<'_>, found: &mut Equivalents) -> Option<()> {
    let part = |name| args.text(name).unwrap_or_default();
    // The tool joins the parts unchecked, so the command may start in the schedule or end in the description.
    let line = |schedule: &str| match args.text("description") {
        Some(description) => format!("{schedule} {} # {description}", part("command")),
        None => format!("{schedule} {}", part("command")),
    };
    let line = match args.text("action")?.to_lowercase().as_str() {
        "add" => line(args.text("schedule")?),
        "edit" => line(args.get("schedule").map_or(ANY_SCHEDULE, |_| part("schedule"))),
        "raw" => part("command").to_owned(),
        _ => return None,
    };
    let script = script_of(&line.split(['\r', '\n']).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" "))?;
    found.partly().script(&script);
    found.sharing(&["command"]);
    Some(())
}

/// What a line of a crontab has the shell do.
fn script_of(line: &str) -> Option<String> {
    let line = line.trim();
    let fields = match line.chars().next()? {
        '#' => return None,
        '@' => 1,
        '*' | '0'..='9' | '-' | '~' => 5,
        _ => {
            let (name, value) = line.split_once('=')?;
            let unquoted = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
            return Some(format!("export {}", shell_word(&format!("{}={}", unquoted(name), unquoted(value)))));
        }
    };
    let job = (0..fields).try_fold(line, |rest, _| Some(rest.split_once([' ', '\t'])?.1.trim_start()))?;
    Some(match split_at_percent(job) {
        (command, None) => command,
        (command, Some(input)) => format!("sh -c {} <<< {}", shell_word(&command), shell_word(&input)),
    })
}

/// The first `%` without a backslash ends the command. The rest is its input, with `%` for a line break.
fn split_at_percent(job: &str) -> (String, Option<String>) {
    let (mut command, mut input) = (String::new(), None::<String>);
    let mut letters = job.chars();
    while let Some(letter) = letters.next() {
        if letter == '%' && input.is_none() {
            input = Some(String::new());
            continue;
        }
        let text = input.as_mut().unwrap_or(&mut command);
        match letter {
            '%' => text.push('\n'),
            '\\' => match letters.next() {
                Some('%') => text.push('%'),
                escaped => text.extend(['\\'].into_iter().chain(escaped)),
            },
            _ => text.push(letter),
        }
    }
    (command, input)
}
