//! A rule as it stands in its file.

use std::io::{self, Write};

use crate::cli::page::Page;
use crate::compiler::diag::{Locator, Source};
use crate::compiler::ir::Rule;
use crate::text::shortened;
use crate::text::suggest::counted;

const MAX_LINE_CHARS: usize = 200;

pub(super) fn show(page: &mut Page<impl Write>, sources: &[Source], rule: &Rule, max_lines: usize) -> io::Result<()> {
    page.blank()?;
    if rule.only_raises {
        return page.line("", "the rule is built in: it asks about each action that cannot be seen through");
    }
    let locator = Locator::new(sources);
    let (first, mut lines) = (locator.line(rule.span), locator.text(rule.span).lines());
    page.line("", &format!("{}:{first}", locator.name(rule.span)))?;
    for (number, line) in (first..).zip(lines.by_ref().take(max_lines)) {
        let line = line.replace('\t', "    ");
        page.hanging(&format!("{number:>5} │ "), "      │     ", &shortened(&line, MAX_LINE_CHARS))?;
    }
    match lines.count() {
        0 => Ok(()),
        more => page.line("      │ ", &format!("… {}", counted(more, "more line"))),
    }
}
