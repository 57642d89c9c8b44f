//! What util-linux's `getopt` prints for known arguments, so that `eval set -- "$(getopt …)"` keeps them known.

use crate::actions::programs::Arg;
use crate::model::SymbolicText;
use crate::text::quote::single_quoted;

/// The options that a script takes. A `:` after one gives it a value, and `::` a value only in the same word.
#[derive(Default)]
struct Options<'a> {
    letters: &'a str,
    names: Vec<&'a str>,
    /// A long option may have one dash.
    is_alternative: bool,
}

/// `None` for all but the plain uses: an error, an abbreviation and the form without `-o` are left unknown.
pub(super) fn getopt(words: &[Arg]) -> Option<SymbolicText> {
    let words: Vec<&str> = words.iter().map(|word| word.text.known()).collect::<Option<_>>()?;
    let mut words = words.into_iter();
    let options = own_options(&mut words)?;
    let (mut printed, mut operands) = (Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        if word == "--" {
            operands.extend(words.by_ref().map(single_quoted));
        } else if let Some(long) = word.strip_prefix("--") {
            let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
            let listed = options.names.iter().find(|listed| listed.trim_end_matches(':') == name)?;
            printed.push(format!("--{name}"));
            match (listed.strip_prefix(name)?, value) {
                ("", None) => {}
                ("", Some(_)) => return None,
                (":", None) => printed.push(single_quoted(words.next()?)),
                (_, value) => printed.push(single_quoted(value.unwrap_or_default())),
            }
        } else if let Some(mut letters) = word.strip_prefix('-').filter(|it| !it.is_empty()).map(str::chars) {
            if options.is_alternative && word.len() > 2 {
                return None;
            }
            while let Some(letter) = letters.next() {
                let (_, after) = options.letters.split_once(letter).filter(|_| letter != ':')?;
                printed.push(format!("-{letter}"));
                if after.starts_with(':') {
                    let is_in_word = after.starts_with("::") || !letters.as_str().is_empty();
                    printed.push(single_quoted(if is_in_word { letters.as_str() } else { words.next()? }));
                    break;
                }
            }
        } else {
            operands.push(single_quoted(word));
        }
    }
    printed.push("--".to_owned());
    printed.append(&mut operands);
    Some(SymbolicText::literal(format!(" {}\n", printed.join(" "))))
}

/// Reads `getopt`'s own words, up to the `--`.
fn own_options<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Options<'a>> {
    let (mut options, mut letters) = (Options::default(), None);
    loop {
        let word = words.next()?;
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") => (flag, Some(value)),
            _ => (word, None),
        };
        let mut value = || value.or_else(|| words.next());
        match flag {
            "--" => break,
            "-a" | "--alternative" => options.is_alternative = true,
            "-q" | "--quiet" => {}
            "-n" | "--name" => _ = value()?,
            "-o" | "--options" => letters = value(),
            "-l" | "--long" | "--longoptions" => options.names.extend(value()?.split([',', ' ', '\t', '\n'])),
            _ => return None,
        }
    }
    // Either sign changes where the operands go.
    Some(Options { letters: letters.filter(|letters| !letters.starts_with(['+', '-']))?, ..options })
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn prints_what_the_real_one_does() {
    let own = ["-n", "x", "-o", "vo:d::", "--long", "all,out:,debug::", "--"];
    let given = ["", "a -v b", "-vo x", "-ox -d -d2 y", "--out=a --out b --debug c --debug=1", "it's - -- -v --all"];
    let words = |given: &'static str| own.into_iter().chain(given.split_whitespace());
    let ours = |given| getopt(&words(given).map(Arg::new).collect::<Vec<_>>());
    for given in given {
        let real = std::process::Command::new("getopt").args(words(given)).output().unwrap().stdout;
        assert_eq!(ours(given).unwrap().known(), str::from_utf8(&real).ok(), "{given}");
    }
    for given in ["-x", "-o", "--al", "--all=1"] {
        assert_eq!(ours(given), None, "{given}");
    }
}
