//! Large and hostile text, on the 2 MB stack that a thread gets by default.

use super::{actions_of, for_shuck};
use crate::actions::bash::Limit;

/// How many actions the text has, and how many of them are opaque.
fn counted(text: String) -> Result<(usize, usize), Limit> {
    let count = move || actions_of(&text).map(|all| (all.len(), all.iter().filter(|it| it.opaque.is_some()).count()));
    std::thread::Builder::new().stack_size(2 << 20).spawn(count).unwrap().join().unwrap()
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    format!("{}one{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn long_chains_are_followed() {
    for operator in ["; ", "\n", " && ", " || ", " | ", " & "] {
        let text = vec!["one a"; 5000].join(operator);
        assert_eq!([for_shuck(&text), text].map(counted), [Ok((5000, 0)); 2], "{operator}");
    }
    let assignments: Vec<_> = (0..5000).map(|n| format!("v{n}=$(echo {n})")).collect();
    assert_eq!(counted(assignments.join(" && ") + " && rm $v0"), Ok((5001, 0)));
}

#[test]
fn a_long_chain_keeps_its_operators() {
    let piped = format!("echo one{} | sh", " | cat".repeat(2500));
    for text in [for_shuck(&piped), piped] {
        assert_eq!(actions_of(&text).unwrap().last().unwrap().command.as_ref().unwrap().cmd, "one");
    }
    let guarded = vec!["cd /a && cd /b"; 1500].join(" && ");
    for text in [for_shuck(&guarded), guarded] {
        assert_eq!(actions_of(&text).unwrap().len(), 3000);
    }
}

#[test]
fn a_large_heredoc_is_data() {
    let body = "some text; rm -r / && more text that fills the line\n".repeat(200_000);
    for delimiter in ["'EOF'", "EOF"] {
        assert_eq!(counted(format!("cat > notes <<{delimiter}\n{body}EOF")), Ok((2, 0)));
    }
}

#[test]
fn half_a_million_variables_in_a_heredoc_fit_the_budget() {
    let body = "some text $x here.\n\n".repeat(500_000);
    assert_eq!(counted(format!("cat > notes <<EOF\n{body}EOF")), Ok((2, 0)));
}

#[test]
fn quotes_and_expansions_are_bounded_outside_heredocs() {
    let (quotes, expansions) = ("a''".repeat(210_000), "$a".repeat(410_000));
    assert_eq!(counted(format!("one {quotes}")), Err(Limit::ParserWork));
    assert_eq!(counted(format!("one {expansions}")), Err(Limit::ParserWork));
    assert_eq!(counted(format!("a=({})", "a ".repeat(110_000))), Err(Limit::Words));
    assert_eq!(counted(format!("one <<'EOF'\n{quotes}{expansions}\nEOF")), Ok((1, 0)));
    let not_a_heredoc = counted(format!("# <<EOF {}\n(one); two 'a; b'", "x".repeat(210_000)));
    assert!(not_a_heredoc.is_ok_and(|(_, opaque)| opaque > 0));
}

#[test]
fn nesting_ends_at_64_levels() {
    let ours =
        [("sudo ", ""), ("eval ", ""), (": ${a:+", "}"), ("echo $(", ")"), ("echo \"$(", ")\""), ("cat <(", ")")];
    // `shuck` has a stack budget of its own, which an unoptimised build spends early.
    let deepest = if cfg!(debug_assertions) { 20 } else { 63 };
    let shucks = [("( ", " )"), ("{ ", "; }"), ("if a; then ", "; fi")];
    for (open, close) in ours.into_iter().chain(shucks) {
        let is_ours = ours.contains(&(open, close));
        let within = [nested(open, close, 63), for_shuck(&nested(open, close, if is_ours { 63 } else { deepest }))];
        assert_eq!(within.map(|text| counted(text).map(|(_, opaque)| opaque)), [Ok(0); 2], "{open}");
        for text in [64, 3000].map(|depth| nested(open, close, depth)) {
            for refusal in [for_shuck(&text), text].map(counted) {
                assert!(refusal == Err(Limit::Nesting) || !is_ours && refusal == Err(Limit::ParserDepth), "{open}");
            }
        }
    }
    assert_eq!(counted("x='eval $x'; eval $x".into()), Err(Limit::Nesting));
    assert_eq!(counted("echo '. ./s' > s; . ./s".into()), Err(Limit::Nesting));
    assert_eq!(counted(format!("echo {}", nested("{a,", "}", 100))), Err(Limit::Nesting));
}

#[test]
fn a_quoted_parenthesis_hides_nothing_deep_down() {
    for innermost in
        ["one ')'; two", "one \")\"; two", "one \\); two", "case a in a) two;; esac", "one # )\ntwo", "one '('; two"]
    {
        for depth in 7..12 {
            let text = format!("{}{innermost}{}; three", "echo $(".repeat(depth), ")".repeat(depth));
            for actions in [&text, &for_shuck(&text)].map(|text| actions_of(text).unwrap()) {
                let runs = |name| actions.iter().any(|it| it.command.as_ref().is_some_and(|it| it.cmd == name));
                assert!(runs("two") && runs("three") || actions.iter().any(|it| it.opaque.is_some()), "{text}");
            }
        }
    }
}

#[test]
fn links_that_grow_a_path_end_as_unknown() {
    assert_eq!(counted("ln -s a/b a; rm a/c".into()).map(|(_, opaque)| opaque), Ok(1));
}

#[test]
fn doubling_is_refused() {
    let functions: String = (1..40).map(|n| format!("f{n}() {{ f{0}; f{0}; }}; ", n - 1)).collect();
    for (text, limit) in [
        (format!("a=x; {}", "a=$a$a; ".repeat(60)), Limit::Size),
        (format!("a=(x); {}", "a=(${a[@]} ${a[@]}); ".repeat(60)), Limit::Words),
        (format!("echo {}", "{a,b}".repeat(60)), Limit::Words),
        ("echo {1..999999999}".to_owned(), Limit::Words),
        (format!("{functions}f39"), Limit::Actions),
        (format!("echo x > f; {}", "cat f f >> f; ".repeat(60)), Limit::Size),
        ("for a in {a..z}{a..z}; do rm {a..z}{a..z}; done".to_owned(), Limit::Actions),
    ] {
        assert_eq!(counted(text.clone()), Err(limit), "{text}");
    }
}

#[test]
fn folders_do_not_double() {
    let text: String = (0..200).map(|n| format!("cd d{n}; ")).collect();
    let (actions, _) = counted(text + "one").unwrap();
    assert!(actions < 200 * 20, "{actions}");
}

#[test]
fn a_line_that_may_be_printed_twice_is_followed_once() {
    assert_eq!(counted("one $(if true; then echo a; else echo a; fi)".into()), Ok((8, 0)));
    let fib = "fib() { [ $1 -lt 2 ] && echo $1 || echo $(( $(fib $(($1-1))) + $(fib $(($1-2))) )); }; fib 5";
    let (actions, opaque) = counted(fib.into()).unwrap();
    assert!(actions < 10_000 && opaque == 0, "{actions}, {opaque}");
}

#[test]
fn an_endless_cluster_of_flags_is_opaque() {
    assert_eq!(counted(format!("x=r; {} ls -$x", "x=$x$x; ".repeat(20))), Ok((1, 1)));
}

#[test]
fn rows_of_zsh_s_forms_and_of_wrappers_end() {
    for (open, close) in
        [("${", "}"), ("${(f)", "}"), ("=(", ")"), ("() { ", " }"), ("repeat 1 ", ""), ("acme -- env ", "")]
    {
        let outcome = counted(format!("a *.c(N); {}", nested(open, close, 3000)));
        assert!(outcome.is_err() || outcome.is_ok_and(|(_, opaque)| opaque > 0), "{open}");
    }
    assert_eq!(counted(format!("a{}", " *.c(N) $x:h (a|b)/c".repeat(2000))).map(|(_, opaque)| opaque), Ok(0));
    assert!(counted(format!("a{}", " ${(s<)x}".repeat(5000))).is_ok());
    assert_eq!(counted("pnpm ".repeat(20_000)), Ok((1, 0)));
    assert_eq!(counted(format!("awk '{}'", "{print > a} ".repeat(5000))), Ok((1, 1)));
}
