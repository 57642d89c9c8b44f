//! The table of what a language's libraries do. `README.md` describes the notation.
//!
//! The table is plain text, so a process pays only for the sections that it meets.

use std::cell::RefCell;
use std::sync::LazyLock;

use compact_str::CompactString;
use foldhash::HashMap;
use memchr::memmem;

const HEADING: &str = "\n## ";
const MAX_REMEMBERED: usize = 1024;
/// No row has a longer name.
const MAX_MEMBER_BYTES: usize = 128;

thread_local! {
    /// By the address of a section's rows, and the member. A script asks for the same few again and again.
    static REMEMBERED: RefCell<HashMap<(*const u8, CompactString), Option<Row>>> = RefCell::default();
}

pub(super) struct Library {
    sections: HashMap<&'static str, Section>,
}

/// The members of one module or type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Section {
    /// The first of its names.
    pub name: &'static str,
    rows: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Row {
    /// The member is this section.
    Section(&'static str),
    /// Its steps run when it is read.
    Property(Steps),
    Function {
        parameters: &'static str,
        steps: Steps,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Steps {
    steps: &'static str,
    /// The section of the object that the last step's value becomes the subject of.
    pub result: Option<&'static str>,
}

impl Library {
    pub fn new(table: &'static str) -> Self {
        let mut sections = HashMap::default();
        let starts: Vec<_> = memmem::find_iter(table.as_bytes(), HEADING).chain([table.len()]).collect();
        let each = starts.array_windows().filter_map(|&[start, end]| table.get(start + HEADING.len()..end));
        for (names, rows) in each.filter_map(|section| section.split_once('\n')) {
            let section = Section { name: names.split(' ').next().unwrap_or_default(), rows };
            sections.extend(names.split(' ').map(|name| (name, section)));
        }
        Self { sections }
    }

    pub fn section(&self, name: &str) -> Option<Section> {
        self.sections.get(name).copied()
    }

    /// The section's row for a member. A row `include = other` adds that section's rows.
    pub fn row(&self, section: Section, member: &str) -> Option<Row> {
        if member.len() > MAX_MEMBER_BYTES {
            return None;
        }
        let included = || section.includes().filter_map(|name| self.section(name));
        let search = || section.row(member).or_else(|| included().find_map(|other| other.row(member)));
        REMEMBERED.with_borrow_mut(|remembered| {
            if remembered.len() >= MAX_REMEMBERED {
                remembered.clear();
            }
            *remembered.entry((section.rows.as_ptr(), member.into())).or_insert_with(search)
        })
    }

    #[cfg(test)]
    pub fn rows(&self) -> impl Iterator<Item = (&'static str, Option<Row>)> {
        let lines = self.sections.values().flat_map(|section| section.rows.lines());
        lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| (line, Row::parse(split_names(line).1)))
    }
}

impl Section {
    fn includes(self) -> impl Iterator<Item = &'static str> {
        const START: &str = "include = ";
        static FINDER: LazyLock<memmem::Finder<'_>> = LazyLock::new(|| memmem::Finder::new(START));
        FINDER.find_iter(self.rows.as_bytes()).filter_map(move |at| {
            let (before, line) = self.rows.split_at_checked(at)?;
            line.lines().next()?.strip_prefix(START).filter(|_| before.is_empty() || before.ends_with('\n'))
        })
    }

    fn row(self, member: &str) -> Option<Row> {
        if member.is_empty() || member == "include" {
            return None;
        }
        memmem::find_iter(self.rows.as_bytes(), member).find_map(|at| {
            let (before, _) = self.rows.split_at_checked(at)?;
            if !before.is_empty() && !before.ends_with(['\n', '|']) {
                return None;
            }
            let line = self.rows.get(before.rfind('\n').map_or(0, |end| end + 1)..)?.lines().next()?;
            let (names, rest) = split_names(line);
            names.split('|').any(|name| name == member).then(|| Row::parse(rest))?
        })
    }
}

fn split_names(line: &'static str) -> (&'static str, &'static str) {
    line.split_at(line.find(['(', ':', ' ']).unwrap_or(line.len()))
}

impl Row {
    fn parse(rest: &'static str) -> Option<Self> {
        if let Some(section) = rest.strip_prefix(" = ") {
            return Some(Self::Section(section));
        }
        let (head, body) = rest.split_once(':')?;
        let (steps, result) = body.split_once(" -> ").map_or((body, None), |(steps, result)| (steps, Some(result)));
        let steps = Steps { steps, result };
        match head {
            "" => Some(Self::Property(steps)),
            _ => Some(Self::Function { parameters: head.strip_prefix('(')?.strip_suffix(')')?, steps }),
        }
    }
}

impl Steps {
    pub fn each(self) -> impl Iterator<Item = &'static str> {
        self.steps.split("; ").map(str::trim).filter(|step| !step.is_empty())
    }
}
