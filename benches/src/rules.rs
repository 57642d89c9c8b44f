//! Equality rules in each engine's library: JSON text in, a verdict out.
//!
//! Rule i blocks one tool with one program and one flag. Half of the calls meet a rule.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cedar_policy as cedar;
use regorus::languages::rego::compiler::Compiler;
use regorus::rvm::vm::RegoVM;
use serde_json::{Value, json};

use crate::bench::median;

/// Says whether a call is blocked.
type Engine = Box<dyn FnMut(&str) -> Result<bool>>;
type Load = fn(&[Rule]) -> Result<Engine>;
type Rule = [String; 3];

const SIZES: [usize; 4] = [10, 100, 1_000, 10_000];
const CALLS: usize = 64;

pub fn run(_: &crate::bench::Bench) -> Result<()> {
    let engines: [(&str, Load); 4] = [
        ("policyc", policyc),
        ("Cedar", cedar),
        ("regorus, a rule each", rego_rules),
        ("regorus, lookup table", rego_table),
    ];
    println!("{:<22}{}", "µs a call; rules:", SIZES.map(|size| format!("{size:>20}")).concat());
    let mut own = Vec::new();
    for (name, load) in engines {
        print!("{name:<22}");
        for (column, size) in SIZES.into_iter().enumerate() {
            let rules: Vec<_> = (0..size).map(rule).collect();
            let Ok(engine) = load(&rules) else {
                print!("{:>20}", "does not compile");
                continue;
            };
            let micros = measure(engine, size)?;
            match own.get(column) {
                Some(own) => print!("{:>20}", format!("{micros:.1} ({:.1}x)", micros / own)),
                None => {
                    print!("{micros:>20.2}");
                    own.push(micros);
                }
            }
        }
        println!();
    }
    ensure!(own.len() == SIZES.len());
    println!("policyc grows {:.2}x from 10 to 10,000 rules", own[SIZES.len() - 1] / own[0]);
    Ok(())
}

fn rule(i: usize) -> Rule {
    [format!("tool{}", i % 50), format!("program{i}"), format!("flag{}", i % 7)]
}

fn measure(mut engine: Engine, size: usize) -> Result<f64> {
    let call = |n: usize| {
        let [tool, program, flag] = rule(n * 7919 % size);
        let flag = if n.is_multiple_of(2) { flag } else { "other".into() };
        json!({"tool": tool, "args": {"program": program, "flag": flag}}).to_string()
    };
    let calls: Vec<_> = (0..CALLS).map(call).collect();
    let (start, mut rounds) = (Instant::now(), Vec::new());
    while rounds.len() < 3 || start.elapsed() < Duration::from_secs(1) {
        let round = Instant::now();
        for (n, call) in calls.iter().enumerate() {
            ensure!(engine(call)? == n.is_multiple_of(2), "wrong verdict for {call}");
        }
        rounds.push(round.elapsed().as_secs_f64() * 1e6 / CALLS as f64);
    }
    Ok(median(rounds))
}

fn lines(rules: &[Rule], line: impl Fn(&str, &str, &str) -> String) -> String {
    rules.iter().map(|[tool, program, flag]| line(tool, program, flag) + "\n").collect()
}

fn policyc(rules: &[Rule]) -> Result<Engine> {
    let text = lines(rules, |tool, program, flag| {
        format!(r#"when tool == "{tool}" and args.program == "{program}" and args.flag == "{flag}" then block"#)
    });
    let policy = policyc::Policy::parse("rules.policy", &text)?;
    Ok(Box::new(move |call| Ok(policy.decide(&policyc::Call::from_json(call)?).verdict() == policyc::Verdict::Block)))
}

fn cedar(rules: &[Rule]) -> Result<Engine> {
    let text = lines(rules, |tool, program, flag| {
        let condition = format!(
            r#"context.tool == "{tool}" && context.args.program == "{program}" && context.args.flag == "{flag}""#
        );
        format!("forbid(principal, action, resource) when {{ {condition} }};")
    });
    let policies: cedar::PolicySet = (text + "permit(principal, action, resource);").parse()?;
    let uid: cedar::EntityUid = r#"Agent::"a""#.parse()?;
    let (authorizer, entities) = (cedar::Authorizer::new(), cedar::Entities::empty());
    Ok(Box::new(move |call| {
        let context = cedar::Context::from_json_str(call, None)?;
        let request = cedar::Request::new(uid.clone(), uid.clone(), uid.clone(), context, None)?;
        Ok(authorizer.is_authorized(&request, &policies, &entities).decision() == cedar::Decision::Deny)
    }))
}

fn rego_rules(rules: &[Rule]) -> Result<Engine> {
    let text = lines(rules, |tool, program, flag| {
        format!(
            r#"deny if {{ input.tool == "{tool}"; input.args.program == "{program}"; input.args.flag == "{flag}" }}"#
        )
    });
    rego(&text, &json!({}))
}

fn rego_table(rules: &[Rule]) -> Result<Engine> {
    let mut data = json!({});
    for [tool, program, flag] in rules {
        data["table"][tool][program][flag] = true.into();
    }
    rego("deny if data.table[input.tool][input.args.program][input.args.flag]", &data)
}

fn rego(rules: &str, data: &Value) -> Result<Engine> {
    const ENTRY: &str = "data.guard.deny";
    let mut engine = regorus::Engine::new();
    engine.add_policy("guard.rego".into(), format!("package guard\ndefault deny := false\n{rules}"))?;
    let program = Compiler::compile_from_policy(&engine.compile_with_entrypoint(&ENTRY.into())?, &[ENTRY])?;
    let mut machine = RegoVM::new();
    machine.set_max_instructions(usize::MAX);
    machine.load_program(program);
    machine.set_data(regorus::Value::from_json_str(&data.to_string())?)?;
    Ok(Box::new(move |call| {
        machine.set_input(regorus::Value::from_json_str(call)?);
        Ok(machine.execute_entry_point_by_index(0)? == regorus::Value::from(true))
    }))
}
