//! Random shell text that is safe to run.
//!
//! A command is a marker, a function, a harmless builtin, or bash itself on more such text. No
//! value holds a slash or an operator, and every file lies in the scratch folder.

use fastrand::Rng;

/// `m0` succeeds and `m1` fails.
pub(super) const MARKERS: [&str; 2] = ["m0", "m1"];
const PRELUDE: &str = "a=x b='y z' c= p=m0 r=b; unset u; l=(i 'j k'); set -- s 't u'\n";

pub(super) struct Grammar {
    rng: Rng,
    names_made: u32,
}

impl Grammar {
    pub fn script(seed: u64) -> String {
        let mut grammar = Self { rng: Rng::with_seed(seed), names_made: 0 };
        format!("{PRELUDE}{}", grammar.list(1 + u32::from(seed.is_multiple_of(3)) + u32::from(seed.is_multiple_of(12))))
    }

    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].to_owned()
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names_made += 1;
        format!("{prefix}{}", self.names_made)
    }

    fn list(&mut self, depth: u32) -> String {
        let mut text = self.command(depth);
        for _ in 0..self.rng.usize(..3) {
            text += &self.pick(&["; ", "\n", " && ", " || ", " &&\n", " # it's $(not) run\n", " | "]);
            text += &self.command(depth);
        }
        text
    }

    fn command(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.bool() {
            return self.simple(depth);
        }
        let (body, word) = (self.list(depth - 1), self.word(0));
        let quoted = format!("'{}'", body.replace('\'', r"'\''"));
        match self.rng.usize(..21) {
            0 => format!("( {body} )"),
            1 => format!("{{ {body}; }}"),
            2 => format!("if {}; then {body}; else {}; fi", self.simple(0), self.simple(0)),
            3 => format!("for a in {word} {}; do {body}; done", self.word(0)),
            4 => format!("while {}; do {body}; break; done", self.simple(0)),
            5 => format!("case {word} in x|y*) {body};; *) {};; esac", self.simple(0)),
            6 => format!("{{ {0}() {{ local b=$1; {body}; }}; {0} {word}; }}", self.fresh("fn")),
            7 => format!("eval {quoted}"),
            8 => format!("a=$a b=$b c=$c p=$p /bin/bash -c {quoted} name {word}"),
            9 => format!("echo {quoted} | p=m1 /bin/bash"),
            10 => format!("{{ p=m0 /bin/bash <<'{0}'\n{body}\n{0}\n}}", self.fresh("END")),
            11 => format!("{{ m0 <<-{0}; m1 tail\n\t'$( {body} )' \\$(m0 data)\n\t{0}\n}}", self.fresh("END")),
            12 => format!("( trap {quoted} EXIT; {} )", self.simple(0)),
            13 => format!("{{ {{ {body}; }} & wait; }}"),
            14 => format!("( printf '%s\\n' {quoted} > {0}; . ./{0} )", self.fresh("script")),
            15 => format!("[[ -n $( {body} ) ]]"),
            16 => format!("( set -e; {body} )"),
            17 => format!("printf '%s\\n' {word} w | while read -r c; do {{ {body}; }} </dev/null; done"),
            18 => format!("{{ echo {word} > {0}; b=$(< {0}); {body}; }}", self.fresh("value")),
            19 => format!("for ((n = 0; n < 2; n++)); do m0 $n; ( {body} ); done"),
            _ => format!("{{ read -r a b <<< {word}; ! {body}; }}"),
        }
    }

    fn simple(&mut self, depth: u32) -> String {
        let word = self.word(depth);
        match self.rng.usize(..12) {
            0 => format!("{}={word}", self.pick(&["a", "b", "c", "a+", "export b", "l[1]"])),
            1 => self.pick(&["p=m1", "shift", "unset c", "l+=(w)", "l=($b)", "set -- $b q", "printf -v c %s-%s 1 2"]),
            _ => {
                let wrapper = self.pick(&["", "", "", "command ", "c=v ", "/usr/bin/env ", "2>f0 "]);
                let name =
                    self.pick(&["m0", "m1", "m0", "m\\0", "'m'1", "$'\\x6d0'", "${p:-m0}", "$(echo m1)", "{m0,w}"]);
                let redirect = self.pick(&["", "", "", " >f1", " 2>&1", " </dev/null", " &>>f0", " 3>&-"]);
                format!("{wrapper}{name} {} {word} {}{redirect}", self.fresh("tag"), self.word(0))
            }
        }
    }

    fn word(&mut self, depth: u32) -> String {
        (0..self.rng.usize(1..3)).map(|_| self.piece(depth)).collect()
    }

    fn piece(&mut self, depth: u32) -> String {
        if depth > 0 && self.rng.usize(..5) == 0 {
            let body = self.list(depth - 1);
            return match self.rng.usize(..4) {
                0 => format!("$( {body} )"),
                1 => format!("\"$( {body} )\""),
                2 => format!("${{u:-$( {body} )}}"),
                _ => format!("`{}`", body.replace('\\', r"\\").replace('`', r"\`")),
            };
        }
        self.pick(&[
            "w",
            "v.t",
            "x#y",
            "'q r'",
            "\"s t\"",
            "\"\"",
            "\\ ",
            "\\'",
            "\"\\\"\"",
            "$'\\101\\t'",
            "${a}",
            "${b}",
            "\"$b\"",
            "${c}",
            "\"$c\"",
            "${u:-d e}",
            "\"${c:-d e}\"",
            "${a:+set}",
            "${b#y}",
            "${b%% *}",
            "${b/y/n}",
            "${b:1:2}",
            "${#b}",
            "${a^^}",
            "${!r}",
            "${b// /_}",
            "\"${l[@]:1}\"",
            "\"${l[@]}\"",
            "${l[*]}",
            "${l[1]}",
            "\"$@\"",
            "\"$*\"",
            "$1",
            "${#}",
            "{d,e}",
            "{1..2}",
            "{}",
            "$((1 + 2 * 3))",
            "$(echo o  p)",
            "\"$(printf '%s,' $b)\"",
            "`echo k`",
            "k\\\nl",
        ])
    }
}
