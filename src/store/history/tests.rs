//! History against a plain model, and after a writer has been stopped at any byte.

use jiff::Timestamp;
use serde_json::json;

use super::*;
use crate::Call;
use crate::engine::{Sealed, split};
use crate::eval::History;
use crate::ir::Verdict;
use crate::load::{self, Disk, LayerKind, Layers, Loaded, Origin, Trust};
use crate::store::{Snapshot, Witness};

fn layers(text: &str) -> Vec<Arc<Layer>> {
    let compilation = load::compile(&Origin::Text { name: "a.policy".into(), text: text.into() }, &Disk, Trust::Full);
    let policy = compilation.policy.as_ref().unwrap_or_else(|| panic!("{}", compilation.summary()));
    Layers::fixed([(LayerKind::Chosen, Loaded::new(policy, &[]).map(Arc::new))]).in_force("/")
}

/// Records a call, and returns the policy's first total before it, as text.
fn pass(store: &mut Store, layers: &[Arc<Layer>], call: &Call, verdict: Verdict) -> Result<String, String> {
    let witness = Witness::new(&Sealed);
    let scene = Scene::new(call, &witness, 0)?;
    let policy = &layers[0].loaded.as_ref()?.policy;
    let split = split(&scene, &policy.summary.tools)?;
    let mut visit = store.visit(layers, &scene)?;
    let total = visit.earlier(policy, &policy.summary.queries[0])?;
    visit.record(verdict, &Snapshot::of(&scene, &witness, layers), &|query| query.share(&scene, &split, None))?;
    Ok(total.to_string())
}

fn total(store: &mut Store, layers: &[Arc<Layer>]) -> Result<String, String> {
    pass(store, layers, &Call::new("look", json!({})), Verdict::Block)
}

fn parts(store: &mut Store) -> &mut [Vec<u8>; 3] {
    store.memory.sessions.values_mut().next().unwrap()
}

struct Made {
    call: Call,
    second: i64,
    amount: i64,
    succeeded: Option<bool>,
}

#[test]
fn totals_agree_with_a_plain_list_of_calls() {
    let policy = |extra: &str, narrowing: &str| {
        layers(&format!(r#"when sum(args.n where tool == "pay" {extra} {narrowing}) > 1 then block"#))
    };
    let policies = [
        (policy("", ""), false, i64::MAX, false),
        (policy("and succeeded", "within 1m"), true, 60, false),
        (policy("", "within 5m"), false, 300, false),
        (policy("and succeeded", r#"since tool == "reset""#), true, i64::MAX, true),
    ];
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut store, mut made, mut second) = (Store::in_memory(split), Vec::<Made>::new(), 0);
        for step in 0..300 {
            second += random.i64(0..12);
            let (layers, needs_success, window, resets) = &policies[(step / 7 + random.usize(0..2)) % policies.len()];
            let earlier = Some(random.usize(0..made.len().max(1)))
                .filter(|&at| made.get(at).is_some_and(|it| it.succeeded.is_none()) && random.u8(0..3) > 0);
            let amount = random.i64(1..100);
            let mut call = earlier.map_or_else(
                || {
                    Call::new(if random.u8(0..20) == 0 { "reset" } else { "pay" }, json!({"n": amount}))
                        .id(step.to_string())
                },
                |at| made[at].call.clone(),
            );
            call.time = Timestamp::from_second(second).ok();
            let others =
                made.iter().enumerate().filter(|&(at, it)| Some(at) != earlier && second - it.second < *window);
            let expected = others.fold(0, |sum, (_, it)| match it.call.tool.as_str() {
                "reset" if *resets => 0,
                "pay" if !needs_success || it.succeeded == Some(true) => sum + it.amount,
                _ => sum,
            });
            let verdict = if random.u8(0..5) == 0 { Verdict::Block } else { Verdict::Allow };
            match earlier {
                Some(at) if random.bool() => {
                    let succeeded = *made[at].succeeded.insert(random.bool());
                    call = call.result(json!({"ok": succeeded}));
                }
                _ if verdict == Verdict::Block => {}
                Some(at) => {
                    let retried = made.remove(at);
                    made.push(Made { second, ..retried });
                }
                None => made.push(Made { call: call.clone(), second, amount, succeeded: None }),
            }
            assert_eq!(pass(&mut store, layers, &call, verdict), Ok(expected.to_string()), "seed {seed}, step {step}");
        }
    }
}

const COUNT: &str = r#"when count(tool == "pay") > 1 then block"#;

fn paid(times: usize) -> (Store, Vec<Arc<Layer>>) {
    let (mut store, layers) = (Store::in_memory(split), layers(COUNT));
    for number in 0..times {
        pass(&mut store, &layers, &Call::new("pay", json!({})).id(number.to_string()), Verdict::Allow).unwrap();
    }
    (store, layers)
}

fn restored(state: [Vec<u8>; 3]) -> Store {
    let mut store = paid(1).0;
    *parts(&mut store) = state;
    store.memory.other_bytes = 0;
    store
}

/// The files are written in this order, each from its start to its end.
#[test]
fn a_writer_stopped_at_any_byte_loses_no_earlier_call() {
    let (old, new) = (parts(&mut paid(7).0).clone(), parts(&mut paid(8).0).clone());
    let layers = layers(COUNT);
    for part in 0..3 {
        let first_change = old[part].iter().zip(&new[part]).take_while(|(old, new)| old == new).count();
        for written in first_change..new[part].len() {
            let mut state = old.clone();
            state[..part].clone_from_slice(&new[..part]);
            state[part] = [&new[part][..written], old[part].get(written..).unwrap_or_default()].concat();
            let mut store = restored(state);
            let expected = if part == 0 { "7" } else { "8" };
            assert_eq!(total(&mut store, &layers).as_deref(), Ok(expected), "part {part}, byte {written}");
            assert_eq!(total(&mut store, &layers).as_deref(), Ok(expected), "part {part}, byte {written}");
        }
    }
}

#[test]
fn no_flipped_bit_or_lost_tail_lowers_a_total() {
    let (whole, layers) = (parts(&mut paid(5).0).clone(), layers(COUNT));
    for part in 0..3 {
        for byte in (0..whole[part].len()).step_by(3) {
            let (mut flipped, mut cut) = (whole.clone(), whole.clone());
            flipped[part][byte] ^= 4;
            cut[part].truncate(byte);
            for state in [flipped, cut] {
                match total(&mut restored(state), &layers) {
                    Ok(total) => assert_eq!(total, "5", "part {part}, byte {byte}"),
                    Err(cause) => assert!(part == 0 && cause.contains("reset"), "part {part}, byte {byte}: {cause}"),
                }
            }
        }
    }
}

#[test]
fn a_later_rule_gets_a_range_for_what_was_not_kept() {
    let (mut store, first) = paid(1);
    let bulky = Call::new("write_file", json!({"path": "/srv/a", "content": "x".repeat(5000)}));
    let patch = format!("*** Begin Patch\n*** Update File: /srv/b\n+{}\n*** End Patch", "x".repeat(5000));
    let deep = (0..120).fold(json!(1), |inner, _| json!([inner]));
    for call in [bulky, Call::new("patch", json!({"patch": patch})), Call::new("nest", json!({"n": deep}))] {
        pass(&mut store, &first, &call, Verdict::Allow).unwrap();
    }
    for (query, expected) in [
        (r#"count(writes under "/srv")"#, "2"),
        (r#"count(args.content contains "key")"#, "between 0 and 1"),
        (r#"count(tool == "pay" and env.CI)"#, "between 0 and 1"),
        (r#"count(tool == "pay" and user == "root")"#, "between 0 and 1"),
        (r#"sum(args.n where tool == "nest")"#, "unknown"),
    ] {
        assert_eq!(total(&mut store, &layers(&format!("when {query} > 1 then block"))).as_deref(), Ok(expected));
    }
    pass(&mut store, &first, &Call::terminal(format!("echo {}", "x".repeat(70_000))), Verdict::Allow).unwrap();
    assert_eq!(total(&mut store, &layers(r#"when seen(program == "ls") then block"#)).as_deref(), Ok("unknown"));
}

#[test]
fn the_fleets_log_sheds_calls_older_than_any_window() {
    let mut store = Store::in_memory(split);
    let layers = layers(r#"when count(tool == "pay" within 1h across fleet) > 1 then block"#);
    let pay = |store: &mut Store, day: i64, note: &str| {
        let call = Call { time: Timestamp::from_second(day * 86_400).ok(), ..Call::new("pay", json!({"note": note})) };
        pass(store, &layers, &call, Verdict::Allow).unwrap()
    };
    let calls_kept = |store: &Store| {
        std::fs::read_to_string(store.folder.as_ref().unwrap().join("fleet/calls")).unwrap().lines().count() - 1
    };
    (0..20).for_each(|_| drop(pay(&mut store, 0, &"x".repeat(60_000))));
    let mut store = store.within(0);
    assert_eq!((pay(&mut store, 59, "").as_str(), calls_kept(&store)), ("0", 21));
    assert_eq!([(); 3].map(|()| pay(&mut store, 61, "")), ["0", "1", "2"]);
    assert_eq!(calls_kept(&store), 4);
}

#[test]
fn history_that_outgrows_memory_moves_to_a_folder_that_goes_with_it() {
    let (store, layers) = paid(30);
    let mut store = store.within(1000);
    assert_eq!(total(&mut store, &layers).as_deref(), Ok("30"));
    let folder = store.folder.clone().unwrap();
    assert!(folder.exists() && store.memory.sessions.is_empty());
    drop(store);
    assert!(!folder.exists());
}

#[test]
fn mangled_stores_never_panic() {
    let [log, index, head] = parts(&mut paid(5).0).clone();
    let lines: Vec<_> = log.split(|&byte| byte == b'\n').skip(1).filter_map(|line| line.get(17..)).collect();
    let without_marks = |bytes: &[u8]| bytes.iter().map(|&byte| byte.min(0xFE)).collect::<Vec<_>>();
    let sample = [lines.join(&b'\n'), without_marks(&index), without_marks(&head[8..])].join(&0xFF);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut bytes = sample.clone();
        bytes[random.usize(..sample.len())] = random.u8(..);
        crate::store::fuzz(&bytes);
    }
}
