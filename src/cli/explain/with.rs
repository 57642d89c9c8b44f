//! `--with`: what a test's `with` sets. The compiler reads it, so the two cannot drift apart.
//!
//! A shell takes quotes away, so a text that is no setting as it stands is tried again with its values in quotes.

use std::path::Path;

use crate::cli::Failure;
use crate::compiler::check::settings::{self, Fault};
use crate::model::field::{Keys, With};
use crate::model::{Call, FieldName};
use crate::sys::places;
use crate::text::quote::json_string;
use crate::text::suggest::quoted;

const HELP_WIDTH: usize = 68;

pub(super) fn help() -> String {
    let spelt = |name: &str| match FieldName::named(name).map(|root| root.info().keys) {
        Some(Keys::One | Keys::Any) => format!("{name}.NAME"),
        _ => name.to_owned(),
    };
    let names: Vec<_> = settings::names().into_iter().map(spelt).collect();
    let names = textwrap::fill(&format!("{}, or 'file PATH=TEXT'", names.join(", ")), HELP_WIDTH);
    format!("Set what a test's `with` sets; may be repeated:\n{names}")
}

/// As in a test, `cwd` starts at the project and does not move it.
pub(super) fn applied(texts: &[String], mut call: Call) -> Result<Call, Failure> {
    let (cwd, host) = (call.cwd.take(), call.host.clone());
    for text in texts {
        call = one(text, &call)?;
    }
    call.cwd = match call.cwd.take() {
        Some(given) => {
            let home = call.env.iter().flatten().rfind(|(name, _)| name == "HOME").map(|(_, home)| home.into());
            let folder = match Path::new(&given).strip_prefix("~") {
                Ok(below) => home.unwrap_or_else(places::home).join(below),
                Err(_) if given.contains(':') => given.into(),
                Err(_) => Path::new(call.project.as_deref().unwrap_or(".")).join(given),
            };
            Some(folder.display().to_string())
        }
        None => cwd,
    };
    Ok(match std::mem::replace(&mut call.host, host) {
        Some(given) => call.host(given),
        None => call,
    })
}

fn one(text: &str, call: &Call) -> Result<Call, Failure> {
    let each_by_itself = |_| {
        pieces(text).into_iter().try_fold(call.clone(), |call, piece| {
            settings::applied(piece, call.clone())
                .or_else(|fault| with_quotes(piece).map_or(Err(fault), |quoted| settings::applied(&quoted, call)))
        })
    };
    settings::applied(text, call.clone()).or_else(each_by_itself).map_err(|fault| {
        let cause = match fault {
            Fault::Syntax => "write NAME=VALUE, as in branch=main, or 'file PATH=TEXT'".to_owned(),
            Fault::Setting(error) => {
                error.help.iter().fold(error.message.clone(), |all, help| format!("{all}; {help}"))
            }
        };
        Failure::misuse(format!("cannot use --with {}: {cause}", quoted(text)))
    })
}

/// Splits at each comma before which a setting ends. The text of a file takes all the rest.
fn pieces(text: &str) -> Vec<&str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (comma, _) in text.match_indices(',') {
        let (Some(piece), Some(rest)) = (text.get(start..comma), text.get(comma + 1..)) else { continue };
        let name = rest.split_once('=').filter(|(name, _)| !name.contains(',')).map(|(name, _)| name.trim());
        let starts_a_setting = name.is_some_and(|name| file_in(name).is_some() || root_of(name).is_some());
        if starts_a_setting && file_in(piece).is_none() {
            pieces.push(piece);
            start = comma + 1;
        }
    }
    pieces.extend(text.get(start..));
    pieces
}

fn file_in(setting: &str) -> Option<&str> {
    setting.trim_start().strip_prefix("file ").map(str::trim).filter(|rest| !rest.is_empty() && !rest.starts_with('='))
}

fn root_of(name: &str) -> Option<FieldName> {
    FieldName::named(name.split(['.', '[']).next()?)
}

/// `None` if the value has quotes or brackets already, and so its fault is another.
fn with_quotes(setting: &str) -> Option<String> {
    let (name, value) = setting.split_once('=')?;
    let value = if name.ends_with(' ') { value.trim_start() } else { value };
    if let Some(path) = file_in(name) {
        let has_quotes = path.starts_with('"');
        let path = if has_quotes { path.to_owned() } else { json_string(path) };
        return (!has_quotes || !value.starts_with('"')).then(|| format!("file {path} = {}", json_string(value)));
    }
    let value = match root_of(name.trim()).map(|root| root.info().with) {
        _ if value.starts_with(['"', '\'']) => return None,
        Some(With::Groups | With::Context) if value.starts_with(['[', '{']) => return None,
        Some(With::Groups) => serde_json::Value::from_iter(value.split_terminator(',').map(str::trim)).to_string(),
        _ => json_string(value),
    };
    Some(format!("{name} = {value}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::Origin;
    use crate::compiler::ir::TestStep;
    use crate::runtime::layers::Request;

    /// The call of a test's step, in a form that can be compared.
    fn in_a_test(settings: &str) -> String {
        let text = format!("test \"t\" {{ terminal \"ls\" with {settings} => allow }}");
        let policy = Request::new(&Origin::Text { name: "p.policy".into(), text }).compile().policy.expect(settings);
        let TestStep::Call { call, .. } = &policy.tests[0].steps[0] else { panic!("no call") };
        format!("{call:?}")
    }

    fn by_the_flag(settings: &str) -> String {
        format!("{:?}", applied(&[settings.to_owned()], Call::terminal("ls")).unwrap())
    }

    #[test]
    fn the_flag_sets_all_that_a_test_sets() {
        for name in settings::names() {
            let info = FieldName::named(name).unwrap().info();
            let (bare, written) = match name {
                "date" => ("2027-03-31", "2027-03-31"),
                "time" => ("09:30", "09:30"),
                "weekday" => ("sat", r#""sat""#),
                "host" => ("codex", r#""codex""#),
                "os" => ("macos", r#""macos""#),
                "repo" => ("h.example/o/n", r#""h.example/o/n""#),
                "cwd" => ("/a b", r#""/a b""#),
                "groups" => ("sre,dev", r#"["sre", "dev"]"#),
                _ => ("a b", r#""a b""#),
            };
            let target = if info.keys == Keys::None { name.to_owned() } else { format!("{name}.NAME") };
            let expected = in_a_test(&format!("{target} = {written}"));
            assert_ne!(expected, format!("{:?}", Call::terminal("ls")), "{name}");
            assert_eq!(by_the_flag(&format!("{target} = {written}")), expected);
            assert_eq!(by_the_flag(&format!("{target}={bare}")), expected);
            assert!(help().split_whitespace().any(|it| it == format!("{target},")), "{name}");
        }
    }

    #[test]
    fn values_need_no_quotes() {
        for (bare, written) in [
            ("env.CI=1", r#"env.CI = "1""#),
            ("env.A=", r#"env.A = """#),
            ("env.A=b=c,d #e", r#"env.A = "b=c,d #e""#),
            (r#"env.A={"b": 1}"#, r#"env.A = "{\"b\": 1}""#),
            ("context.a.b=5", "context.a.b = 5"),
            ("branch = main", r#"branch = "main""#),
            ("branch=main, groups=a,b,user=\"x\"", r#"branch = "main", groups = ["a", "b"], user = "x""#),
            ("groups=", "groups = []"),
            ("file a.sh=echo \"a\",user=b\nls", r#"file "a.sh" = "echo \"a\",user=b\nls""#),
            ("branch=a => allow }", r#"branch = "a => allow }""#),
        ] {
            assert_eq!(by_the_flag(bare), in_a_test(written), "{bare}");
            assert_eq!(by_the_flag(written), in_a_test(written));
        }
    }
}
