//! Programs that run several scripts by pattern: npm-run-all with `run-s` and `run-p`, and concurrently.

use super::package::{Package, Runner};
use crate::actions::limit::Limit;
use crate::actions::process::Process;
use crate::actions::programs::Invocation;
use crate::actions::tasks::UNKNOWN_TASK;
use crate::actions::tasks::text::{as_typed, first_word, is_known, with_words};
use crate::actions::tasks::words::{Words, is_one_of, split_quoted};
use crate::text::fits_stars;
use crate::text::quote::shell_word;

pub(super) fn run_all(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<(), Limit> {
    let words: Vec<_> = invocation.words.iter().map(|word| word.text.encoded()).collect();
    let mut parts = words.splitn(2, |word| *word == "--");
    let tasks = Words::new(parts.next().unwrap_or_default().to_vec(), "--max-parallel --npm-path").operands();
    let given = parts.next().unwrap_or_default();
    let Some(package) = Package::nearest(process, None)? else { return Ok(()) };
    for task in tasks {
        let (pattern, rest) = first_word(task);
        let pattern = &as_typed(pattern);
        process.spend(rest.matches('{').count() * given.iter().map(|word| 32 + word.len()).sum::<usize>())?;
        let words = split_quoted(&filled_in(rest, given));
        let arguments = words.iter().map(String::as_str).collect();
        // They go to `npm run`, which takes the flags before a `--` for its own.
        let arguments = Words::new(arguments, "").operands();
        matching(process, &package, pattern, &arguments, |name| fits_segments(pattern, name))?;
    }
    Ok(())
}

/// `{1}` is the first word after the `--`, and `{@}` all of them.
fn filled_in(text: &str, given: &[&str]) -> String {
    let value = |inner: &str| {
        let (number, default) =
            inner.split_once(':').map_or((inner, ""), |(it, rest)| (it, rest.get(1..).unwrap_or("")));
        match number {
            "@" => Some(with_words("", given)),
            "*" => Some(shell_word(&given.join(" "))),
            _ => Some(shell_word(given.get(number.parse::<usize>().ok()?.checked_sub(1)?).unwrap_or(&default))),
        }
    };
    let mut parts = text.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}').and_then(|(inner, rest)| Some((value(inner)?, rest))) {
            Some((value, rest)) => filled.extend([if value == "''" { "" } else { &value }, rest]),
            None => filled.extend(["{", part]),
        }
    }
    filled
}

/// A `*` stops at a colon, and `**` does not.
fn fits_segments(pattern: &str, name: &str) -> bool {
    fits_stars(pattern, name) && (pattern.contains("**") || pattern.matches(':').count() == name.matches(':').count())
}

/// The operands that are shell text are the table's. These are of the form `npm:watch-*`.
pub(super) fn concurrently(invocation: &Invocation<'_>, process: &mut dyn Process) -> Result<(), Limit> {
    let tasks = invocation.operands.iter().filter_map(|operand| operand.encoded().split_once(':'));
    let tasks: Vec<_> = tasks.filter(|(tool, _)| is_one_of(tool, "npm yarn pnpm bun node deno")).collect();
    let Some(package) = (if tasks.is_empty() { None } else { Package::nearest(process, None)? }) else { return Ok(()) };
    for (_, task) in tasks {
        let (pattern, rest) = first_word(task);
        let pattern = as_typed(pattern);
        // `lint:*(!fix)` leaves out the names with `fix`.
        let (pattern, left_out) = pattern.split_once("(!").map_or((&*pattern, None), |(a, b)| (a, b.strip_suffix(')')));
        let words = split_quoted(rest);
        let arguments = Words::new(words.iter().map(String::as_str).collect(), "").operands();
        let is_left_out = |name: &str| left_out.is_some_and(|parts| parts.split('|').any(|part| name.contains(part)));
        matching(process, &package, pattern, &arguments, |name| fits_stars(pattern, name) && !is_left_out(name))?;
    }
    Ok(())
}

fn matching(
    process: &mut dyn Process,
    package: &Package,
    pattern: &str,
    arguments: &[&str],
    fits: impl Fn(&str) -> bool,
) -> Result<(), Limit> {
    if !is_known(pattern) || pattern.contains(['{', '[', '?', '(', '!']) {
        return process.unseen(UNKNOWN_TASK);
    }
    for name in package.script_names() {
        process.spend(name.len() + pattern.len())?;
        if fits(name) {
            Runner::new(process, "npm").task(package, name, arguments)?;
        }
    }
    Ok(())
}
