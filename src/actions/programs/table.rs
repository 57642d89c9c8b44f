//! Finds a program's entry. The table is plain text, so a process pays only for the entries that it uses.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::entry::Entry;
use super::first_release;
use crate::model::os::fold_case;

pub(super) const AREAS: &[&str] = &[
    include_str!("table/files.txt"),
    include_str!("table/shells.txt"),
    include_str!("table/text.txt"),
    include_str!("table/git.txt"),
    include_str!("table/wrappers.txt"),
    include_str!("table/system.txt"),
    include_str!("table/packages.txt"),
    include_str!("table/network.txt"),
    include_str!("table/archives.txt"),
    include_str!("table/disks.txt"),
    include_str!("table/databases.txt"),
    include_str!("table/containers.txt"),
    include_str!("table/forges.txt"),
    include_str!("table/cloud.txt"),
    include_str!("table/macos.txt"),
    include_str!("table/infrastructure.txt"),
    include_str!("table/platforms.txt"),
    include_str!("table/storage.txt"),
    include_str!("table/secrets.txt"),
    include_str!("table/devices.txt"),
    include_str!("table/windows.txt"),
];

/// Input can make up names without end; a long-lived process remembers only so many.
const MAX_REMEMBERED: usize = 4096;
const MAX_NAME_BYTES: usize = 64;

thread_local! {
    static REMEMBERED: RefCell<HashMap<Box<str>, Option<Rc<Entry>>>> = RefCell::default();
}

/// Some systems find a program in any letter case, so the table does.
pub(super) fn lookup(program: &str) -> Option<Rc<Entry>> {
    if program.len() > MAX_NAME_BYTES {
        return None;
    }
    REMEMBERED.with_borrow_mut(|remembered| {
        if let Some(entry) = remembered.get(program) {
            return entry.clone();
        }
        if remembered.len() >= MAX_REMEMBERED {
            remembered.clear();
        }
        let entry = search_in_any_case(program).and_then(|text| {
            let mut entry = entry(text).ok()?;
            entry.first_release = first_release::Then::of(own_names(text));
            Some(Rc::new(entry))
        });
        remembered.insert(program.into(), entry.clone());
        entry
    })
}

fn search_in_any_case(program: &str) -> Option<&'static str> {
    search(program).or_else(|| Some(fold_case(program)).filter(|it| it != program).and_then(|it| search(&it)))
}

/// The names, joined by `|`, in the program's own header. After `like`, its entry has the other's.
pub(super) fn header_names(program: &str) -> Option<&'static str> {
    search_in_any_case(program).map(own_names)
}

fn own_names(text: &str) -> &str {
    text.split_once(':').map_or(text, |(names, _)| names)
}

/// Whether the table has the name in just this letter case, as it has `Rscript`.
pub(super) fn has_spelling(program: &str) -> bool {
    program.len() <= MAX_NAME_BYTES && search(program).is_some()
}

/// The entry whose header opens the text. The error is the word at fault.
fn entry(text: &'static str) -> Result<Entry, &'static str> {
    let header = text.lines().next().ok_or(text)?;
    let Some((_, rest)) = header.split_once(": like(") else { return Entry::parse(text) };
    let (other, additions) = rest.split_once(')').ok_or(header)?;
    let mut entry = Entry::parse(search(other).ok_or(other)?)?;
    entry.describe(additions)?;
    Ok(entry)
}

/// The table from the program's header on. `python3.12` falls back to `python`, and `mkfs.xfs` to `mkfs.*`.
fn search(program: &str) -> Option<&'static str> {
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    header(AREAS, program)
        .or_else(|| header(AREAS, &format!("{}.*", program.split_once('.')?.0)))
        .or_else(|| if unversioned == program { None } else { header(AREAS, unversioned) })
}

pub(super) fn header(areas: &[&'static str], name: &str) -> Option<&'static str> {
    if name.is_empty() || name.contains(['|', ' ', '\n', ':', '#']) {
        return None;
    }
    let finder = memchr::memmem::Finder::new(name);
    areas.iter().find_map(|area| {
        finder.find_iter(area.as_bytes()).find_map(|at| {
            let (before, rest) = area.split_at_checked(at)?;
            if !rest.get(name.len()..)?.starts_with(['|', ':']) || !(at == 0 || before.ends_with(['|', '\n'])) {
                return None;
            }
            let line = area.get(before.rfind('\n').map_or(0, |end| end + 1)..)?;
            let (names, _) = line.split_once(':')?;
            (!names.contains([' ', '#']) && names.split('|').any(|other| other == name)).then_some(line)
        })
    })
}

/// Each program's names, and the table from its header on.
pub(crate) fn programs() -> Vec<(&'static str, &'static str)> {
    AREAS.iter().flat_map(|area| programs_in(area)).collect()
}

pub(super) fn programs_in(area: &'static str) -> Vec<(&'static str, &'static str)> {
    let mut programs = Vec::new();
    let mut rest = area;
    for line in area.split_inclusive('\n') {
        programs.extend(line.split(':').next().filter(|names| !names.contains([' ', '#', '\n'])).zip(Some(rest)));
        rest = rest.strip_prefix(line).unwrap_or_default();
    }
    programs
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_entry_is_well_formed_and_found_under_each_name() {
        let mut faults = Vec::new();
        let mut seen = HashSet::new();
        for (names, text) in programs() {
            for name in names.split('|') {
                if !seen.insert(name) || search(name) != Some(text) {
                    faults.push(format!("{name}: listed twice"));
                }
            }
            match entry(text) {
                Err(word) => faults.push(format!("{names}: cannot read `{word}`")),
                Ok(program) => {
                    faults.extend(program.faulty_flag().map(|word| format!("{names}: cannot read `{word}`")));
                    if text.lines().next().unwrap().contains("like(")
                        && text.lines().nth(1).is_some_and(|next| next.starts_with(' '))
                    {
                        faults.push(format!("{names}: flags after `like`"));
                    }
                    let names_code = |entry: &&Entry| {
                        !entry.handlers.is_empty() || !entry.set_up.is_empty() || entry.output != Default::default()
                    };
                    if program.family().iter().skip(1).any(names_code) {
                        faults.push(format!("{names}: a subcommand names code"));
                    }
                    if !program.installer.is_empty() && !super::super::packages::is_installer(program.installer) {
                        faults.push(format!("{names}: no installer is called {}", program.installer));
                    }
                    if !program.profile.is_empty() && !super::super::profiles::is_way(program.profile) {
                        faults.push(format!("{names}: no profile is called {}", program.profile));
                    }
                    for entry in program.family() {
                        if !entry.dialect.is_empty() && !crate::actions::sql::is_dialect(entry.dialect) {
                            faults.push(format!("{names}: no dialect is called {}", entry.dialect));
                        }
                        let mut spellings = HashSet::new();
                        let all = entry.flags().iter().flat_map(|flag| flag.spellings.split('|'));
                        faults.extend(all.filter(|s| !spellings.insert(*s)).map(|s| format!("{names}: {s} twice")));
                    }
                }
            }
        }
        assert!(seen.contains("rm"));
        assert_eq!(faults, Vec::<String>::new());
    }

    #[test]
    fn a_version_is_no_part_of_the_name() {
        assert_eq!(search("python3.12"), search("python"));
        assert!(search("python").is_some());
        assert_eq!(search("rmx"), None);
    }
}
