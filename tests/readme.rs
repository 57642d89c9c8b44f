//! The README's policy works as it says, and the docs' links lead somewhere.

mod support;

use std::fs;

use support::{Sandbox, repo};

#[test]
fn the_policy_lints_clean_and_passes_its_test() {
    let readme = fs::read_to_string(repo("README.md")).unwrap();
    let policy = readme.split_once("```policy\n").unwrap().1.split_once("```").unwrap().0;
    let sandbox = Sandbox::new();
    sandbox.write(".policyc/main.policy", policy);
    let lint = sandbox.run(&["lint", "--deny-warnings", ".policyc"], "");
    assert_eq!(lint.code, 0, "{lint:?}");
    let test = sandbox.run(&["test", ".policyc"], "");
    assert!(test.stdout.contains("1 passed, 0 failed"), "{test:?}");
}

#[test]
fn every_link_names_a_file() {
    let pages = fs::read_dir(repo("docs")).unwrap().map(|page| page.unwrap().path());
    for page in pages.chain([repo("README.md"), repo("CONTRIBUTING.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.is_empty() && !link.contains(':')) {
            assert!(page.with_file_name(link).exists(), "{} links to {link}", page.display());
        }
    }
}
