//! Guards the tool calls of a Rust program: `cargo run --example embed`.

use std::error::Error;
use std::io::{self, Write};

use policyc::{Call, Policy, Verdict};
use serde_json::json;

const POLICY: &str = r#"
use std.hardline

tool refund { order: string, amount: number }

rule big-refund: when tool == "refund" and args.amount > 100
                 unless context.role == "manager"
                 then approve "a refund of {args.amount} needs a manager"
rule hide-cards: after tool == "refund" then redact /[0-9]{16}/
"#;

fn main() -> Result<(), Box<dyn Error>> {
    guard(&mut io::stdout())
}

fn guard(out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let policy = Policy::parse("shop.policy", POLICY)?;
    let refund = Call::new("refund", json!({"order": "A-17", "amount": 250}));
    let by_manager = refund.clone().context(json!({"role": "manager"}));

    for call in [&Call::terminal("nice rm -rf /usr"), &refund, &by_manager] {
        let decision = policy.decide(call);
        writeln!(out, "{}: {}", decision.verdict(), decision.message().unwrap_or("no objection"))?;
    }

    // Once the tool has run, the policy decides what the agent may see of its result.
    let result = json!({"card": "4111111111111111"});
    let decision = policy.decide(&by_manager.result(result.clone()));
    match decision.verdict() {
        Verdict::Allow => writeln!(out, "{}", decision.rewritten_result().unwrap_or(&result))?,
        _ => writeln!(out, "withheld: {}", decision.message().unwrap_or_default())?,
    }
    Ok(())
}

#[test]
fn prints_each_decision() {
    let mut out = Vec::new();
    guard(&mut out).unwrap();
    let out = String::from_utf8(out).unwrap();
    let lines: Vec<_> = out.lines().collect();
    assert!(lines[0].starts_with("block: "), "{out}");
    assert_eq!(
        lines[1..],
        ["approve: a refund of 250 needs a manager", "allow: no objection", r#"{"card":"[redacted]"}"#]
    );
}
