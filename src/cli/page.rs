//! Text that fits the terminal.

use std::io::{self, Write};

use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::text::printable;

/// Also the width where there is no terminal.
const USUAL_WIDTH: usize = 100;
const MIN_WIDTH: usize = 40;
/// A label in a table may push its text aside by this much.
const MAX_LABEL_WIDTH: usize = 30;

/// Wraps each line, and spells out what a terminal would obey or hide.
pub(super) struct Page<W> {
    out: W,
    width: usize,
}

impl Page<io::BufWriter<io::StdoutLock<'static>>> {
    pub fn stdout() -> Self {
        let given = std::env::var("COLUMNS").ok().and_then(|it| it.trim().parse().ok()).filter(|&it| it > 0);
        let measured = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
        let width = given.or_else(measured).unwrap_or(USUAL_WIDTH).max(MIN_WIDTH);
        Self { out: io::BufWriter::new(io::stdout().lock()), width }
    }
}

impl<W: Write> Page<W> {
    /// For text that has a layout of its own.
    pub fn raw(&mut self) -> &mut W {
        &mut self.out
    }

    pub fn blank(&mut self) -> io::Result<()> {
        writeln!(self.out)
    }

    pub fn fits(&self, margin: &str, text: &str) -> bool {
        display_width(margin) + display_width(&printable(text)) <= self.width
    }

    /// Further lines are indented a little more than the first.
    pub fn line(&mut self, margin: &str, text: &str) -> io::Result<()> {
        self.hanging(margin, &format!("{margin}  "), text)
    }

    pub fn hanging(&mut self, first: &str, further: &str, text: &str) -> io::Result<()> {
        // A flag or a path is not broken at its dashes and slashes, so it can be copied and searched for.
        let options = Options::new(self.width)
            .initial_indent(first)
            .subsequent_indent(further)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        textwrap::wrap(&printable(text), options).iter().try_for_each(|line| writeln!(self.out, "{}", line.trim_end()))
    }

    /// As many items on each line as fit. Only one that is longer than a line is broken.
    pub fn packed(&mut self, margin: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        let mut line = String::new();
        for item in items {
            let item = item.as_ref();
            if !line.is_empty() && !self.fits(margin, &format!("{line}  {item}")) {
                self.line(margin, &std::mem::take(&mut line))?;
            }
            line.extend([if line.is_empty() { "" } else { "  " }, item]);
        }
        if line.is_empty() { Ok(()) } else { self.line(margin, &line) }
    }

    /// Two columns. A long label gets a line of its own.
    pub fn table(&mut self, margin: &str, rows: &[(String, String)]) -> io::Result<()> {
        let widths = rows.iter().map(|(label, _)| display_width(&printable(label)));
        let column = widths.filter(|&it| it <= MAX_LABEL_WIDTH.min(self.width / 3)).max().unwrap_or(2);
        let indent = format!("{margin}{:column$}  ", "");
        for (label, text) in rows {
            let label = printable(label);
            match column.checked_sub(display_width(&label)) {
                Some(gap) => self.hanging(&format!("{margin}{label}{:gap$}  ", ""), &indent, text)?,
                None => self.line(margin, &label).and_then(|()| self.hanging(&indent, &indent, text))?,
            }
        }
        Ok(())
    }
}
