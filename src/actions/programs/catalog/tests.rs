//! Holds the catalog against the code that reads real commands.

use super::*;

fn subcommand(program: &str, words: &[&str]) -> String {
    read(program, words).subcommand.map(|it| it.shown().into_owned()).unwrap_or_default()
}

#[test]
fn each_form_says_what_the_reader_does() {
    let mut faults = Vec::new();
    for name in names() {
        let program = program(name).unwrap();
        assert!(program.names.contains(&name), "{name}");
        for form in program.root.family() {
            let path: Vec<_> = form.subcommand.split_whitespace().collect();
            for word in &form.words {
                let typed = [&path[..path.len() - 1], &[word]].concat();
                if subcommand(name, &typed) != form.subcommand {
                    faults.push(format!("{name} {typed:?} is `{}`", subcommand(name, &typed)));
                }
            }
            let more = ["aa", "bb", "cc", "dd"];
            let taken = match form.next {
                Next::Nothing | Next::Listed => 0,
                Next::Guessed => 1,
                Next::Words(count) => count,
                Next::UpToVerb(_) => more.len(),
            };
            let found = subcommand(name, &[&path[..], &more].concat());
            if found != [&path[..], &more[..taken]].concat().join(" ") {
                faults.push(format!("{name} {path:?} takes {:?}, but gives `{found}`", form.next));
            }
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}

#[test]
fn aliases_and_inherited_flags_are_found() {
    let npm = program("npm").unwrap();
    let (form, rest) = npm.find(&["i", "left-pad"]);
    assert_eq!((form.subcommand.as_str(), rest), ("install", &["left-pad"][..]));
    let kubectl = program("oc").unwrap();
    let flag = kubectl.find(&["delete"]).0.flag("-n").unwrap();
    assert_eq!((flag.name(), flag.takes, flag.is_inherited), ("--namespace", Takes::One, true));
    assert!(program("git").unwrap().find(&["push"]).0.flag("-C").is_none());
    assert!(!program("make").unwrap().has_subcommands());
    assert!(program("python3.12").unwrap().names.contains(&"python"));
    assert!(program("no-such-program").is_none());
}
