//! Code that is easy to misread, and faulty code.

use super::{PROJECT, inner_actions};

/// The names that the file removes, with `?` for each part that is unseen.
fn removed(name: &str, code: &str) -> String {
    let (command, start) = match name {
        "a.py" => ("python3 a.py".to_owned(), "from os import remove as rm\n"),
        _ => (format!("bun {name}"), "const fs = require('fs'), rm = fs.unlinkSync;\n"),
    };
    let actions = inner_actions(&command, PROJECT, &[(name, &format!("{start}{code}"))]);
    let names = actions.iter().map(|action| match &action.command {
        Some(command) => command.cmd.trim_start_matches("rm -- "),
        None => "?",
    });
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn sound_code_is_read_as_its_interpreter_reads_it() {
    for (name, code, expected) in [
        ("a.py", r"rm('a' + r'\\' + 'b')", r"a\\b"),
        ("a.py", "rm(*[*map(str, ['a'])])", "a"),
        ("a.py", "type(rm).x = rm('a')", "a"),
        ("a.py", r#"rm(f"{"a"}{'}'}")"#, "a}"),
        ("a.py", "rm('a' if 1else'b')", "a"),
        ("a.py", "x = 'rm(1)' # rm('a')\rrm('b')", "b"),
        ("a.py", "if False:\n\tpass\n        rm('a')\nrm('b')", "b"),
        ("a.js", "await (0, rm)('a')", "a"),
        ("a.js", "let x = 4 / 2; rm('a'); x /= 2", "a"),
        ("a.js", "x = [1][0] / rm('a') / x.in / rm('b') / 2", "a b"),
        ("a.js", "if (x) /rm('a')/.test(x); rm('b')", "b"),
        ("a.js", "// a comment\u{2028}rm('a')", "a"),
        ("a.js", "x = `${`${rm('a')}`} rm('b')`", "a"),
        ("a.js", "function f() { return\nrm('a') } f(); rm('b')", "b"),
        ("a.js", "x = a < b > (rm('a'))", "a"),
        ("a.ts", "function f(this: A, name: string) { rm(name) } f('a')", "a"),
        ("a.ts", "const x = { y: { z: true } }; if (!x.y!.z) rm('a'); else rm('b')", "b"),
        ("a.ts", "const x = y! / rm('a') / 2", "a"),
        ("a.ts", "interface A<in out T> {} let x: A<A<1>>= rm('a')", "a"),
        ("a.ts", "namespace N { export const p = 'a' } rm(N.p)", "a"),
        ("a.ts", "rm('a' satisfies a.b.C)", "a"),
        ("a.ts", "import other = require('fs'); other.unlinkSync('a')", "a"),
    ] {
        assert_eq!(removed(name, code), expected, "{code}");
    }
}

#[test]
fn a_fault_is_unseen_and_the_code_around_it_still_counts() {
    for (name, code) in [
        ("a.py", "rm('a')\nx = = 1\nrm('b')"),
        ("a.py", "rm('a') ?\nrm('b')"),
        ("a.py", "rm('a')\nx = 'open\nrm('b')"),
        ("a.py", "rm('a')\nif x ? y:\n    rm('b')"),
        ("a.py", "rm('a'))\nrm('b')"),
        ("a.js", "rm('a'); x = = 1; rm('b')"),
        ("a.js", "rm('a')\nx = 'open\nrm('b')"),
        ("a.js", "if (x) { rm('a') ) }\nrm('b')"),
        ("a.js", "rm('a'); if (x) { rm('b')"),
        ("a.js", "rm('a'); x = {} / 2 / 1\nrm('b')"),
        ("a.tsx", "rm('a')\nconst x = <p a='b'>it's {1}</p>\nrm('b')"),
    ] {
        assert_eq!(removed(name, code), "? a b", "{code}");
    }
}

#[test]
fn each_start_of_a_sample_is_read_to_its_end() {
    for (name, code) in [("a.py", include_str!("samples/python.txt")), ("a.ts", include_str!("samples/typescript.txt"))]
    {
        for end in (0..code.len()).step_by(7) {
            let names = removed(name, &format!("rm('first')\n{}", code.get(..end).unwrap()));
            assert!(names.contains("first"), "{end}: {names}");
        }
    }
}

#[test]
fn a_target_that_holds_further_targets_does_not_double_the_work() {
    let code = format!("rm('a'); {}0{}", "x[".repeat(35), "] += 1".repeat(35));
    assert!(removed("a.js", &code).starts_with("a ?"));
}
