//! Finds a program's entry. The table is plain text, so a process pays only for the entries that it uses.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::entry::Entry;
use super::first_release;
use crate::model::os::fold_case;

/// The text of each file in `table/`. `build.rs` lists them.
pub(super) static AREAS: &[&str] = include!(concat!(env!("OUT_DIR"), "/areas.rs"));
/// For each name, sorted: its hash, and the area and offset of its header.
static HEADERS: &[(u64, u8, u32)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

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
    header(program)
        .or_else(|| header(&format!("{}.*", program.split_once('.')?.0)))
        .or_else(|| if unversioned == program { None } else { header(unversioned) })
}

fn header(name: &str) -> Option<&'static str> {
    let place = HEADERS.binary_search_by_key(&xxh3_64(name.as_bytes()), |(hash, ..)| *hash).ok()?;
    let &(_, area, offset) = HEADERS.get(place)?;
    let text = AREAS.get(usize::from(area))?.get(offset as usize..)?;
    own_names(text).split('|').any(|own| own == name).then_some(text)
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
                    faults.extend(program.fault().map(|word| format!("{names}: cannot read `{word}`")));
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
    fn every_file_is_an_area() {
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/actions/programs/table")).unwrap() {
            let path = file.unwrap().path();
            let is_area = AREAS.contains(&std::fs::read_to_string(&path).unwrap().as_str());
            assert_eq!(is_area, path.extension().unwrap() == "txt", "{path:?}");
        }
    }

    #[test]
    fn a_version_is_no_part_of_the_name() {
        assert_eq!(search("python3.12"), search("python"));
        assert!(search("python").is_some());
        assert_eq!(search("rmx"), None);
    }
}
