//! The docs' links lead somewhere, and the README leads to every page.

#![allow(clippy::unwrap_used, reason = "a failure here should fail the test")]

mod support;

use std::fs;
use std::path::PathBuf;

use support::repo;

fn manual() -> impl Iterator<Item = PathBuf> {
    fs::read_dir(repo("docs")).unwrap().map(|page| page.unwrap().path())
}

/// A heading's name in a link, as GitHub makes it.
fn anchor(heading: &str) -> String {
    let heading = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    heading.chars().filter(|letter| letter.is_alphanumeric() || "-_".contains(*letter)).collect()
}

#[test]
fn every_link_names_a_file_and_a_heading_in_it() {
    let mut broken = Vec::new();
    for page in manual().chain([repo("README.md"), repo("CONTRIBUTING.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains(':')) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            if !target.exists() || !heading.is_empty() && !has_heading(fs::read_to_string(target).unwrap()) {
                broken.push(format!("{} links to {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = fs::read_to_string(repo("README.md")).unwrap();
    for page in manual() {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        assert!(readme.contains(&link), "README.md lacks {link}");
    }
}
