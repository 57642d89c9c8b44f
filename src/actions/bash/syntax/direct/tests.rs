//! The direct reader against `shuck`.

use super::super::Dialect;
use super::super::parser::{parse_with_shuck, read_directly};
use crate::actions::bash::limits::Budget;
use crate::model::SymbolicStr;

/// Whether both read the text.
fn both_read(text: &str) -> bool {
    let text = SymbolicStr::literal(text);
    let Some(own) = read_directly(&text, false, &mut Budget::default()) else { return false };
    let other = parse_with_shuck(&text, Dialect::Either, false, &mut Budget::default()).unwrap();
    if other.complete {
        assert_eq!(format!("{own:?}"), format!("{other:?}"), "{text:?}");
    }
    other.complete
}

#[test]
fn it_reads_the_labelled_commands_and_their_files_as_shuck_does() {
    let (mut read, mut all) = (0, 0);
    for name in ["code", "reported", "variants"] {
        let path = format!("{}/tests/commands/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
        for line in std::fs::read_to_string(path).unwrap().lines() {
            let case: serde_json::Value = serde_json::from_str(line).unwrap();
            let files = case["files"].as_object().into_iter().flatten().filter(|(name, _)| name.ends_with(".sh"));
            for text in files.map(|(_, text)| text).chain([&case["cmd"]]).filter_map(|text| text.as_str()) {
                read += usize::from(both_read(text));
                all += 1;
            }
        }
    }
    assert!(read > all * 8 / 10, "only {read} of {all}");
}

/// The interpreter's cases mostly take the direct way, so this is what holds the way through `shuck` to them.
#[test]
fn it_reads_the_interpreters_cases_as_shuck_does() {
    // There `shuck` takes the delimiter for one more command.
    let is_misread = |text: &str| text.starts_with("cat <<EOF; echo \\'");
    let (mut read, mut all) = (0, 0);
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/actions/bash/tests/cases")).unwrap() {
        for text in std::fs::read_to_string(file.unwrap().path()).unwrap().split("\n\n") {
            read += usize::from(!is_misread(text) && both_read(text.trim_end()));
            all += 1;
        }
    }
    assert!(read > all * 8 / 10, "only {read} of {all}");
}

#[test]
fn it_leaves_faults_and_other_shells_forms_alone() {
    for text in [
        "a &&",
        "if a; then fi",
        "a; ; b",
        "{ a }",
        "a )",
        "echo 'a",
        "cat <<E\na",
        "cat <<E 'a\nE\n'",
        "a >! b",
        "a &!",
        "ls <1-9>",
        "ls (a|b)",
        "repeat 2 a",
        ">a coproc b",
        "2>&1 ! a",
        "a=b time c",
        "a >2>&1",
        "a ]]b",
        "a }b{",
        r#"echo "$${a""#,
        "{a}",
        "ls | % {rm $_}",
        "echo $(ls | % {rm $_})",
        "=rm a",
        "exec {fd}>a",
        "a[1]=b",
        "echo $(a",
        "echo $(a; fi)",
        "echo $(a # )",
        "echo $(cat <<E\na\nE\n)",
        r#"echo "${x:-'}"; a; echo "'}""#,
    ] {
        assert!(read_directly(SymbolicStr::constant(text), false, &mut Budget::default()).is_none(), "{text}");
    }
}
