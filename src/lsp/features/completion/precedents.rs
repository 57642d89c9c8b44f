//! The programs, subcommands, flags and other values that the built-in packs name.
//!
//! The program table lists only what a command cannot be read without, so it lacks `npm publish`. The packs have many
//! of the words that it lacks, and just those that rules tend to be about.

use lsp_types::CompletionItemKind as Kind;

use super::Item;
use crate::compiler::packs::PACKS;
use crate::lsp::outline::Outline;
use crate::lsp::outline::subject::{Lets, conjoined};

/// What the packs compare a field with, where they speak of this program and of no other subcommands than these.
pub(super) fn of(field: &str, program: Option<&str>, subcommands: &[String]) -> Vec<Item> {
    let mut items = Vec::new();
    for pack in PACKS.iter().filter(|pack| program.is_none_or(|name| pack.text.contains(&format!("\"{name}\"")))) {
        let outline = Outline::new(pack.text);
        let lets = Lets::new(&outline.statements);
        for words in outline.statements.iter().map(|statement| &statement.words) {
            let fits = |index: usize, program: &str| {
                let beside = conjoined(words, index);
                let named = lets.values("subcommand", &beside);
                lets.values("program", &beside).iter().any(|name| name == program)
                    && (subcommands.is_empty() || named.is_empty() || named.iter().any(|it| subcommands.contains(it)))
            };
            for (index, _) in words.iter().enumerate().filter(|(_, word)| word.text == field) {
                if program.is_none_or(|program| fits(index, program)) {
                    let item = |value| Item::new(value, Kind::VALUE).detail(format!("as in {}", pack.name));
                    items.extend(lets.compared_with(words, index).into_iter().map(item));
                }
            }
        }
    }
    items
}
