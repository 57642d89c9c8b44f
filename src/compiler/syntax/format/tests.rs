//! Any spacing of a policy's tokens formats to a fixed point with the same meaning and comments.

use fastrand::Rng;

use super::format;
use crate::compiler::{self, Origin, Trust, packs};
use crate::sys::Disk;

/// A random policy as its tokens.
struct Generator {
    rng: Rng,
    tokens: Vec<String>,
}

impl Generator {
    /// Adds one of the choices. Spaces part its tokens, and `·` is a space within one.
    fn any(&mut self, choices: &[&str]) {
        let choice = choices[self.rng.usize(..choices.len())];
        self.tokens.extend(choice.split_whitespace().map(|token| token.replace('·', " ")));
    }

    fn condition(&mut self, depth: u32) {
        match self.rng.u32(..if depth == 0 { 2 } else { 6 }) {
            0 => self.any(&[
                r#"cmd matches /a#b\/[^/·]"/i"#,
                r#"args.a[0].b >= -1.5"#,
                r##"args["a-b"] != "#·é\"""##,
                r#"writes outside [ project , "/tmp" , ]"#,
                "unknown writes",
                "date < 2027-01-31",
                "env.CI",
                r#"count ( program == "x" within 1m across fleet ) > 3"#,
                r#"sum ( args.n where tool == "pay" since cwd under "/srv" ) <= 10"#,
            ]),
            1 => {
                self.any(&["program in [", "program not in ["]);
                (0..self.rng.u32(..20)).for_each(|_| self.any(&[r#""shutdown" ,"#, r#""x" ,"#]));
                self.any(&["]", r#""last" ]"#]);
            }
            2 => {
                self.any(&["(", "not (", "not not ("]);
                self.condition(depth - 1);
                self.any(&[")"]);
            }
            _ => {
                self.condition(depth - 1);
                self.any(&["and", "or"]);
                self.condition(depth - 1);
            }
        }
    }

    fn statement(&mut self, number: u32) {
        match self.rng.u32(..6) {
            0 => {
                self.any(&[&format!("let name{number} =")]);
                self.condition(3);
            }
            1 => {
                self.any(&[&format!("tool tool{number} {{")]);
                self.any(&["}", r#"a : "x" | "y" , b ? : [ int ] }"#, "a : shell b : json , }"]);
            }
            2 => {
                self.any(&[&format!("test \"{number}\" {{")]);
                for _ in 0..self.rng.u32(..5) {
                    self.any(&[
                        "wait 2m",
                        r#"terminal "echo·#·a" => allow"#,
                        r#"a { "b" : [ 1 , { } , null ] } with cwd = "/a" , env.X = "1" returns [ ] => result true"#,
                    ]);
                }
                self.any(&["}"]);
            }
            3 => {
                self.any(&[r#"assert "a" : when"#]);
                self.condition(2);
                self.any(&["then at least approve", "then allow"]);
            }
            _ => {
                self.any(&[&format!("rule r-{number} : when"), &format!("shadow rule r-{number} : when")]);
                self.condition(3);
                if self.rng.bool() {
                    self.any(&["unless"]);
                    self.condition(2);
                }
                self.any(&["then block", r#"then warn "{path}·{{x}}""#, r#"then respond { "a" : [ 1.10 ] , }"#]);
                self.any(&["", "", &format!(r#"waive r-{number} when env.X until 2027-01-01 "why""#)]);
            }
        }
    }

    fn spaced(&mut self, blanks: &[&str]) -> String {
        let mut text = String::new();
        for (index, token) in self.tokens.iter().enumerate() {
            let blank = blanks[self.rng.usize(..blanks.len())];
            text += &blank.replace('N', &index.to_string());
            text += token;
        }
        text
    }
}

/// All that decides a call or runs in a test, without its place in the text.
fn meaning(text: &str) -> String {
    let origin = Origin::Text { name: "a.policy".into(), text: text.into() };
    let (policy, _) = compiler::compile(&origin, &Disk, Trust::Full).into_result().unwrap();
    let all = format!(
        "{:?}",
        (policy.conds.iter().collect::<Vec<_>>(), policy.rules, policy.tools, policy.assertions, policy.tests)
    );
    let mut parts = all.split("Span {");
    parts.next().into_iter().chain(parts.map(|part| part.split_once('}').unwrap().1)).collect()
}

fn comments(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.split_once("#comment")).map(|(_, number)| number.trim()).collect()
}

#[test]
fn keeps_meaning_and_comments_and_settles_at_once() {
    for seed in 0..200 {
        let mut generator = Generator { rng: Rng::with_seed(seed), tokens: Vec::new() };
        (0..3).for_each(|number| generator.statement(number));
        let mut blanks = vec![" "; 20];
        blanks.extend(["\t", "\n", "\n\n\n", " #comment N \n", "\n\n#comment N\n", "\n #comment N\n\n"]);
        let text = generator.spaced(&blanks);
        let formatted = format(&text).unwrap_or_else(|errors| panic!("seed {seed}: {errors:?}\n{text}"));
        assert_eq!(format(&formatted).unwrap(), formatted, "seed {seed}");
        assert_eq!(meaning(&formatted), meaning(&text), "seed {seed}");
        assert_eq!(comments(&formatted), comments(&text), "seed {seed}");
        let (one_line, many_lines) = (generator.spaced(&[" "]), generator.spaced(&["  ", "\n", "\t"]));
        assert_eq!(format(&one_line).unwrap(), format(&many_lines).unwrap(), "seed {seed}");
    }
}

#[test]
fn every_pack_formats_to_a_fixed_point() {
    for pack in packs::PACKS {
        let formatted = format(pack.text).unwrap();
        assert_eq!(format(&formatted).unwrap(), formatted, "{}", pack.name);
    }
}
