//! Every payload, under a policy whose messages show what the rules saw. Cursor's are constructed from its code, and
//! the others captured.

use crate::{assert_passes, guarded_by};

const POLICY: &str = r#"
rule command: when cmd then block "{host_tool} is {tool}, and runs `{cmd}` in {cwd}"
rule read:    when reads then block "{host_tool} is {tool}, and reads {reads}"
rule write:   when writes then block "{host_tool} is {tool}, and writes {writes}"
rule fetch:   when url then block "{host_tool} is {tool}, and fetches {url}"
rule other:   when not (cmd or path or url) then block "{host_tool} is {tool}"
rule hide:    after host != "mcp" then redact /SECRET123|hunter2|echo:hi|notes.txt/
rule worked:  after succeeded then warn "{tool} succeeded"
"#;

#[test]
fn every_captured_payload() {
    let (strict, lenient) = (guarded_by(POLICY), guarded_by("default allow"));
    insta::glob!("payloads/*.json", |path| {
        let name = path.file_name().unwrap().to_str().unwrap();
        let host =
            crate::HOSTS.into_iter().find(|host| host.starts_with(name.split(['-', '_']).next().unwrap())).unwrap();
        let payload = std::fs::read(path).unwrap();
        assert_passes(host, &lenient.run(&["hook", host], &payload));

        let run = strict.run(&["hook", host], &payload);
        let reply = if run.stdout.is_empty() { String::new() } else { format!("{:#}\n", crate::reply(&run)) };
        let input = crate::arguments(&mut serde_json::from_slice(&payload).unwrap()).take();
        let shown = format!("{input}\n--- stdout\n{reply}--- stderr\n{}--- exit {}", run.stderr, run.code);
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!("reply", shown);
        });
    });
}
