//! Each name of an entry does what its other names do.

use crate::actions::bash::actions;
use crate::actions::bash::run::is_builtin;
use crate::actions::programs;
use crate::model::SymbolicStr;

/// Between them, these reach the handlers, and what the interpreter asks of an entry. `§` is the program.
const PROBES: [&str; 16] = [
    "§ a.gz b/ c",
    "§ -d a.gz",
    "§ -d recurse a b",
    "§ -m pip install a",
    "§ -c one -c two -e three -e four --eval five --eval six",
    "§ -oe pipefail -c 'touch a'",
    "§ . -name a -delete",
    "§ run a.py",
    "§ exec a@1 -- touch a",
    "§ xf a if=b of=c",
    "touch $(§ a) $(§ -d a) $(§ -v a) $(§ -f a) $(§)",
    "eval \"$(§ init)\"; eval \"$(§ completion)\"",
    "python -c \"a = $(§ a)\"",
    "echo 'touch a' | § -a b; . b",
    "export PAGER='touch a'; § b",
    "ln -s /a b; § c b",
];

/// All that the text does, with the program's name left out.
fn effects(probe: &str, name: &str) -> Vec<String> {
    let text = probe.replace('§', name);
    let list = actions(&text, super::start("/p", "/h")).unwrap();
    let shown = list.iter().map(|action| {
        let command = action.command.as_ref().map(|it| (&it.subcommand, &it.flags, &it.operands));
        format!("{:?}", (&action.target, action.recursive, action.opaque, action.runs, command))
    });
    shown.collect()
}

#[test]
fn every_name_of_an_entry_behaves_alike() {
    let mut drifted = Vec::new();
    for (names, _) in programs::entries() {
        let mut names: Vec<_> = names
            .split('|')
            .filter(|name| !is_builtin(SymbolicStr::constant(name)))
            .map(|it| it.replace('*', "x"))
            .collect();
        // `[[` and `time` are syntax, and `exec` changes the shell.
        names.retain(|name| !matches!(name.as_str(), "[[" | "time" | "exec" | "coproc"));
        let Some(first) = names.first().cloned() else { continue };
        if first.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            names.push(format!("{first}9.12"));
        }
        for probe in PROBES {
            let expected = effects(probe, &first);
            let others = names.iter().skip(1).filter(|name| effects(probe, name) != expected);
            drifted.extend(others.map(|name| format!("{name} and {first}: {probe}")));
        }
    }
    assert_eq!(drifted, Vec::<String>::new());
}

#[test]
fn an_alias_gets_its_program_s_handler() {
    for (probe, name, expected) in [
        ("§ -m pip install a", "python3.12", "Some(\"install\")"),
        ("§ -cmd one -cmd two", "sqlite", "one\\n;two"),
        ("§ -d a.gz", "pigz", "\"/p/a\""),
        ("§ a -delete", "gfind", "Delete"),
    ] {
        let found = effects(probe, name).concat();
        assert!(found.contains(expected), "{name}: {found}");
    }
}
