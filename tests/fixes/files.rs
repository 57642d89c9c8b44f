//! `--fix` changes the edited text, and nothing else of a file.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use crate::FILE;
use crate::support::Sandbox;

const WRONG: &str = "# für 🦀\nwhen program == \"npm\"\n  and subcommand == \"i\" then deny\n";
const RIGHT: &str = "# für 🦀\nwhen program == \"npm\"\n  and subcommand == \"install\" then block\n";

#[test]
fn the_encoding_and_the_line_ends_stay() {
    let forms: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.trim_end().replacen('\n', "\r\n", 1).into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for saved in forms {
        let sandbox = Sandbox::new();
        let path = sandbox.write("my policies/a.policy", saved(WRONG));
        let run = sandbox.run(&["lint", "--fix", "--deny-warnings"], "");
        assert!(run.code == 0 && run.stdout.contains("made 2 fixes"), "{run:?}");
        assert_eq!(fs::read(path).unwrap(), saved(RIGHT));
    }
}

#[test]
fn a_used_file_is_replaced_once_through_its_link_and_keeps_its_mode() {
    let sandbox = Sandbox::new();
    let real = sandbox.write("shared/rules.policy", WRONG);
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink(&real, sandbox.path().join("link.policy")).unwrap();
    let main = sandbox.write(FILE, "use \"link.policy\"");
    let inodes = || [&real, &main].map(|path| fs::metadata(path).unwrap().ino());
    let before = inodes();
    assert_eq!(sandbox.run(&["lint", "--fix"], "").code, 0);
    assert_eq!(fs::read_to_string(&real).unwrap(), RIGHT);
    assert!(sandbox.path().join("link.policy").is_symlink());
    assert_eq!(fs::metadata(&real).unwrap().mode() & 0o777, 0o640);
    assert!(inodes()[0] != before[0] && inodes()[1] == before[1]);
}

#[test]
fn a_used_file_is_fixed_only_if_that_loosens_none_of_its_users() {
    let library = "let adds = program == \"npm\" and subcommand == \"i\"\nwhen adds and flags has \"-g\" then approve";
    for (other, is_fixed) in [
        ("", true),
        ("default block", false),
        ("default approve when adds then allow", false),
        ("default block when no_such_name then block", false),
    ] {
        let sandbox = Sandbox::new();
        let path = sandbox.write("lib.policy", library);
        sandbox.write("one.policy", "use \"lib.policy\"");
        sandbox.write("other.policy", format!("use \"lib.policy\" {other}"));
        let run = sandbox.run(&["lint", "--fix"], "");
        assert_eq!(fs::read_to_string(path).unwrap() != library, is_fixed, "{other}: {run:?}");
    }
}

#[test]
fn a_read_only_file_is_named_and_no_file_is_written() {
    let sandbox = Sandbox::new();
    let paths = ["a.policy", "b.policy"].map(|name| sandbox.write(name, WRONG));
    fs::set_permissions(&paths[1], Permissions::from_mode(0o444)).unwrap();
    let run = sandbox.run(&["lint", "--fix"], "");
    assert!(run.code != 0 && run.stderr.contains("b.policy: it is read-only"), "{run:?}");
    assert_eq!(paths.map(|path| fs::read_to_string(path).unwrap()), [WRONG; 2]);
}

#[test]
fn the_owner_stays() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(FILE, WRONG);
    // Only root can make it another's.
    let owner = chown(&path, Some(54321), None).map_or(fs::metadata(&path).unwrap().uid(), |()| 54321);
    sandbox.run(&["lint", "--fix"], "");
    assert_eq!((fs::read_to_string(&path).unwrap().as_str(), fs::metadata(&path).unwrap().uid()), (RIGHT, owner));
}

#[test]
fn nothing_is_written_without_the_flag_and_json_keeps_stdout_to_itself() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(FILE, WRONG);
    assert!(sandbox.run(&["lint"], "").stdout.ends_with("`--fix` mends 1\n"));
    assert_eq!(fs::read_to_string(&path).unwrap(), WRONG);
    let run = sandbox.run(&["lint", "--fix", "--format", "json"], "");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()["errors"], 0);
    assert_eq!(run.stderr.lines().count(), 2, "{run:?}");
}

#[test]
fn more_findings_than_a_run_reports_are_all_fixed() {
    let sandbox = Sandbox::new();
    let rules = |form: &str| -> String {
        (0..500).map(|n| format!("when program == \"make\" and {form} \"t{n}\" then block\n")).collect()
    };
    let path = sandbox.write(FILE, rules("subcommand =="));
    sandbox.run(&["lint", "--fix"], "");
    assert_eq!(fs::read_to_string(path).unwrap(), rules("operands has"));
}
