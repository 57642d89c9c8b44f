//! Literals in the form that their field needs, and the values that a field can never have.

use super::value::{Operand, Value, kind_of};
use super::{Checker, in_quotes};
use crate::actions::programs;
use crate::compiler::diag::{Diagnostic, Help, Span, code};
use crate::compiler::ir::{Element, Literal, PathSpec, Regex, Test};
use crate::compiler::meant::{self, Part};
use crate::model::field::Content;
use crate::model::glob::{PatternError, string_globs};
use crate::model::{AddressRange, Field, FieldName, Os, Type, hosts, web};
use crate::text::suggest::quoted;

/// Programs with subcommands, whose names are seldom another program's subcommand.
const PROGRAMS: [&str; 10] =
    ["git", "gh", "docker", "kubectl", "helm", "terraform", "aws", "npm", "cargo", "systemctl"];

/// Of a command in the place of a program, no more words are read.
const MAX_WORDS: usize = 32;

pub(super) fn impossible(message: impl Into<String>, span: Span, help: impl Into<Help>) -> Diagnostic {
    Diagnostic::error(code::IMPOSSIBLE_VALUE, message).at(span).help(help)
}

/// Flags that are written together so often that no program is likely to have them as one.
pub(crate) fn is_common_cluster(text: &str) -> bool {
    matches!(text, "-rf" | "-fr" | "-Rf" | "-fR" | "-fd" | "-df" | "-fdx" | "-xdf" | "-la" | "-it")
}

impl Checker<'_> {
    /// Converts every item, even after one has failed.
    pub(super) fn each<T>(
        &mut self,
        items: &[Operand],
        convert: impl Fn(&mut Self, &Operand) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut converted = Vec::with_capacity(items.len());
        for item in items {
            if self.has_given_up() {
                return None;
            }
            converted.extend(convert(self, item));
        }
        (converted.len() == items.len()).then_some(converted)
    }

    pub(super) fn of_one_kind(&mut self, items: &[Operand]) -> Option<()> {
        let mut items = items.iter().filter(|item| !item.value.is_project());
        let Some(first) = items.next() else { return Some(()) };
        let Some(other) = items.find(|item| item.value.kind() != first.value.kind()) else { return Some(()) };
        let error = Diagnostic::error(code::TYPE_MISMATCH, "the choices are not of one type");
        let error = error.label(other.span, other.value.kind()).label(first.span, first.value.kind());
        self.fail(error.help("write a comparison for each type, and join them with `or`"))
    }

    pub(super) fn text_in<'v>(&mut self, field: &Field, item: &'v Operand) -> Option<&'v str> {
        if let Value::String(text) = &item.value {
            return Some(text);
        }
        let written = self.text(item.span);
        let help = match &item.value {
            _ if field.root == FieldName::Weekday => "write a day such as \"mon\" or \"sun\"".to_owned(),
            Value::Bool(_) if field.root == FieldName::Env => {
                format!("write just `{field}`, which holds for 1, true, yes and on")
            }
            Value::Bool(_) => format!("write just `{field}` to ask whether it is set"),
            Value::Regex(_) => format!("write `{field} matches {written}`"),
            Value::Number(_) | Value::Date(_) | Value::Time(_) | Value::Duration(_) => {
                format!("put it in quotes: `\"{written}\"`")
            }
            _ => format!("`{field}` is {}; text goes in double quotes", kind_of(field.ty())),
        };
        self.fail(self.expected("a string", item).help(help))
    }

    pub(super) fn regex_in(&mut self, item: &Operand) -> Option<Regex> {
        match &item.value {
            Value::Regex(regex) => Some(Regex::clone(regex)),
            _ => self.fail(self.expected("a regex", item).help("a regex stands between slashes: `/…/`")),
        }
    }

    /// The right side of `==` or `in`.
    pub(super) fn exact(&mut self, field: &Field, item: &Operand) -> Option<Literal> {
        match (field.ty(), &item.value) {
            (Type::Path | Type::Domain, _) => self.ancestor(field, item),
            (Type::Address, _) => self.one_address(field, item),
            _ if field.is_length() => self.ordered(field, item),
            (Type::Int, _) => self.port(field, item),
            (Type::Date | Type::Time, _) | (Type::Json, Value::Number(_)) => self.ordered(field, item),
            (Type::Json, Value::Bool(value)) => Some(Literal::Bool(*value)),
            _ => {
                let text = self.text_in(field, item)?;
                self.check_name(field.root, text, item.span)?;
                Some(Literal::String(if field.root.is_in_lower_case() { text.to_lowercase() } else { text.to_owned() }))
            }
        }
    }

    /// The right side of `<` and its kin.
    pub(super) fn ordered(&mut self, field: &Field, item: &Operand) -> Option<Literal> {
        match (field.ty(), &item.value) {
            (Type::Date, Value::Date(days)) => Some(Literal::Date(*days)),
            (Type::Date, _) => {
                self.fail(self.expected("a date", item).help("write it without quotes, as in 2027-03-31"))
            }
            (Type::Time, _) => self.time_of_day(item),
            (_, Value::Number(number)) => Some(Literal::Number(*number)),
            (_, Value::String(_)) if self.is_line(item) => self
                .fail(self.expected("a number", item).help("a file's lines are strings; write numbers in the policy")),
            (_, Value::Date(_) | Value::Time(_)) => {
                let kind = item.value.kind();
                let help = format!("JSON holds {kind} as text, which has no order; use `starts_with` or `matches`");
                self.fail(self.expected("a number", item).help(help))
            }
            _ => self.fail(self.expected("a number", item).help("write it without quotes or units")),
        }
    }

    /// A path, a domain or a range of addresses.
    pub(super) fn ancestor(&mut self, field: &Field, item: &Operand) -> Option<Literal> {
        if field.ty() == Type::Domain {
            let text = self.text_in(field, item)?;
            let domain = if self.is_line(item) {
                self.listed_domain(text, item.span)
            } else {
                self.domain(field, text, item.span)
            };
            return domain.map(Literal::String);
        }
        if field.ty() == Type::Address {
            return self.range(field, item).map(Literal::Range);
        }
        if item.value.is_project() {
            return Some(Literal::Path(PathSpec::PROJECT));
        }
        let text = self.text_in(field, item)?;
        self.check_path(text, item.span)?;
        if text.contains('*') {
            let write = |operator, value: &str, more| {
                self.rewrite(item.span, vec![Part::new(field.to_string(), operator, value)], ["", more])
            };
            let help = match text.trim_end_matches('*').strip_suffix('/').filter(|folder| !folder.contains('*')) {
                Some("") => write("under", "/", ", which takes in all that lies below"),
                Some(folder) => write("under", folder, ", which takes in all that lies below"),
                None if text.contains('/') => write("like", text, ""),
                None => write("like", &format!("**/{text}"), "").sure_if(false),
            };
            return self.fail(impossible("only `like` reads `*` as a wildcard", item.span, help));
        }
        self.pattern(PathSpec::path(text), item.span).map(Literal::Path)
    }

    fn check_path(&mut self, text: &str, span: Span) -> Option<()> {
        if text.contains("://") {
            return self.fail(impossible("this is a URL, not a path", span, "use the field `domain` or `url`"));
        }
        let Some(variable) = text.strip_prefix('$') else { return Some(()) };
        let (name, below) = variable.split_at(variable.find('/').unwrap_or(variable.len()));
        let help = match name.trim_matches(['{', '}']) {
            "HOME" => self.respell(span, &format!("~{below}"), ""),
            "PWD" | "PROJECT" | "CLAUDE_PROJECT_DIR" => {
                "a relative path starts at `project`, so leave the variable out".into()
            }
            name => format!("compare with the variable itself, as in `under env.{name}`").into(),
        };
        self.fail(impossible("variables are not expanded in a policy's paths", span, help))
    }

    fn domain(&mut self, field: &Field, text: &str, span: Span) -> Option<String> {
        let write = |name: &str, operator, value: &str, around| {
            self.rewrite(span, vec![Part::new(name, operator, value)], around)
        };
        let name = field.to_string();
        let bare = text.trim_start_matches(['*', '.']);
        let help = match web::normal_domain(bare) {
            Some(domain) if bare == text => return Some(domain),
            Some(domain) => write(&name, "under", &domain, ["", ", which takes in every subdomain"]),
            // `ip outside …` would pass every name, which `domain outside …` does not.
            None if AddressRange::parse(text).is_ok() && text.contains('/') && self.comparing.is_none() => format!(
                "only `ip` takes a range, and a name has no `ip`; write `domain and not ip under {}`",
                in_quotes(text)
            )
            .into(),
            None if AddressRange::parse(text).is_ok() && text.contains('/') => {
                write("ip", "under", text, ["for a range of addresses, ", ""]).sure_if(field.root == FieldName::Domain)
            }
            None if text.contains('*') => write(&name, "like", text, ["", ""]),
            None => match web::domain_of(text) {
                Some(domain) => {
                    self.respell(span, &domain, "; for the rest of a URL, use the field `url`").sure_if(false)
                }
                None => "write a name such as \"example.com\", or an address such as \"10.0.0.1\" or \"[::1]\"".into(),
            },
        };
        self.fail(impossible(format!("{} is no domain", quoted(text)), span, help))
    }

    fn pattern<T>(&mut self, parsed: Result<T, PatternError>, span: Span) -> Option<T> {
        let report = |error: PatternError| {
            self.report(Diagnostic {
                help: error.help().map(str::to_owned),
                ..Diagnostic::error(code::BAD_PATTERN, error.to_string()).at(span)
            });
        };
        parsed.map_err(report).ok()
    }

    pub(super) fn globs(&mut self, field: &Field, items: &[Operand]) -> Option<Test> {
        let ty = field.ty();
        // Braces multiply a glob, so its cost is taken before they are written out.
        let text_of = |checker: &mut Self, item: &Operand| {
            let text = checker.text_in(field, item)?;
            let choices = |group: &str| 1 + group.split('}').next().unwrap_or_default().matches(',').count();
            let copies =
                text.split('{').skip(1).map(choices).fold(1, usize::saturating_mul).max(text.matches(',').count());
            checker.spend(copies.min(1024) * item.value.size(), item.span)?;
            Some(if field.root.is_in_lower_case() { text.to_lowercase() } else { text.to_owned() })
        };
        Some(if ty == Type::Path {
            let globs = self.each(items, |checker, item| {
                let text = text_of(checker, item)?;
                checker.check_path(&text, item.span)?;
                checker.pattern(PathSpec::globs(&text), item.span)
            });
            Test::PathLike(globs?.concat())
        } else {
            let globs = self.each(items, |checker, item| {
                let text = text_of(checker, item)?;
                if field.root == FieldName::Tool {
                    checker.check_server_name(text.split('[').next().unwrap_or_default(), item.span)?;
                }
                checker.pattern(string_globs(&text), item.span)
            });
            Test::Like(globs?.concat())
        })
    }

    /// The right side of `contains`, `starts_with` or `ends_with`.
    pub(super) fn fragment(&mut self, field: &Field, item: &Operand, is_start: bool) -> Option<String> {
        let text = self.text_in(field, item)?;
        match field.ty() {
            Type::Path if is_start && !text.starts_with('/') => {
                let help =
                    self.rewrite(item.span, vec![Part::new(field.to_string(), "under", text)], ["", ""]).sure_if(false);
                self.fail(impossible(format!("`{field}` is absolute, so it always starts with `/`"), item.span, help))
            }
            Type::Path if text.starts_with("~/") => {
                let help =
                    self.rewrite(item.span, vec![Part::new(field.to_string(), "under", text)], ["", ""]).sure_if(false);
                self.fail(impossible(format!("`{field}` is absolute, so it holds no `~`"), item.span, help))
            }
            _ if field.root.is_in_lower_case() => Some(text.to_lowercase()),
            _ if field.root == FieldName::Tool => self.check_server_name(text, item.span).map(|()| text.to_owned()),
            _ => Some(text.to_owned()),
        }
    }

    fn check_server_name(&mut self, text: &str, span: Span) -> Option<()> {
        if !text.starts_with("mcp__") || !text.contains(['-', '.']) {
            return Some(());
        }
        let error = Diagnostic::error(code::HOST_SPELLING, "an MCP tool's name has `_` for each `-` and `.`").at(span);
        self.fail(
            error.help(
                Help::from(format!("write {}", self.text(span).replace(['-', '.'], "_")))
                    .replacing(self.locator.word_in(span, text), text.replace(['-', '.'], "_"))
                    .sure_if(true),
            ),
        )
    }

    /// The right side of `has` or `only`.
    pub(super) fn element(&mut self, field: &Field, item: &Operand) -> Option<Element> {
        match &item.value {
            Value::Regex(regex) => Some(Element::Matches(Regex::clone(regex))),
            _ => self.exact(field, item).map(Element::Equal),
        }
    }

    /// Refuses a string that the field can never be, or hold as an element.
    pub(super) fn check_name(&mut self, root: FieldName, text: &str, span: Span) -> Option<()> {
        let name = root.info().name;
        let error = match root {
            FieldName::Tool => return self.check_tool_name(text, span),
            FieldName::Host if hosts::named(text).is_none() => {
                let names = hosts::names();
                let longer = names.iter().find(|host| text.len() > 2 && host.starts_with(&text.to_lowercase()));
                let place = self.locator.word_in(span, text);
                let help = match longer {
                    Some(host) => Help::did_you_mean(place, host),
                    None if text.contains('.') => "`host` is the agent's host; for a URL's, use `domain`".into(),
                    None => Help::choose_from(place, text, &names),
                };
                Diagnostic::error(code::UNKNOWN_VALUE, format!("there is no host called {}", quoted(text)))
                    .at(span)
                    .help(help)
            }
            FieldName::Os if Os::named(text).is_none() => {
                let help = Help::choose_from(self.locator.word_in(span, text), text, &Os::NAMES);
                Diagnostic::error(code::UNKNOWN_VALUE, format!("there is no system called {}", quoted(text)))
                    .at(span)
                    .help(help)
            }
            FieldName::Program if text.contains(' ') => {
                let mut words = text.split_whitespace().take(MAX_WORDS);
                let program = words.next().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
                let mut parts = meant::parts(program, &[], &words.collect::<Vec<_>>());
                parts.insert(0, Part::new("program", "==", program));
                let is_plain = !text.contains(['|', ';', '&', '>', '<', '*', '$', '"', '\'', '\\']);
                let is_sure = is_plain && !program.is_empty() && !programs::is_wrapper(program);
                impossible("`program` is one word", span, self.rewrite(span, parts, ["", ""]).sure_if(is_sure))
            }
            _ if root.info().content == Content::BaseName
                && let Some((_, base)) = text.rsplit_once('/') =>
            {
                impossible(format!("`{name}` holds base names, without a folder"), span, self.respell(span, base, ""))
            }
            FieldName::Program if text.contains('*') => impossible(
                "only `like` reads `*` as a wildcard",
                span,
                self.rewrite(span, vec![Part::new("program", "like", text)], ["", ""]),
            ),
            // Only `lint` knows which program the rule is about, and so what should stand here.
            FieldName::Subcommand if text.split_once(' ').is_some_and(|it| PROGRAMS.contains(&it.0)) => {
                let warning =
                    Diagnostic::warning(code::UNLIKELY_VALUE, "`subcommand` does not hold the program's name");
                self.report(warning.at(span).help("`policyc lint` shows the condition that matches this command"));
                return Some(());
            }
            FieldName::Method | FieldName::Scheme | FieldName::Statements => return self.check_word(root, text, span),
            FieldName::Weekday => return self.weekday(text, span).map(drop),
            FieldName::PushesTo | FieldName::Packages => return self.check_element(root, text, span),
            FieldName::Repo => return self.check_repo(text, span),
            FieldName::Flags => {
                self.check_flag(text, span);
                return Some(());
            }
            _ => return Some(()),
        };
        self.fail(error)
    }

    /// Only warns, since programs spell their flags in every way there is.
    pub(super) fn check_flag(&mut self, text: &str, span: Span) {
        let (message, help) = match text.split_once('=') {
            Some((flag, value)) => (
                "a flag's name does not hold its value",
                format!("write `flag[{}] == {}`", in_quotes(flag), in_quotes(value)),
            ),
            None if is_common_cluster(text) => {
                let each: Vec<_> = text.chars().skip(1).map(|letter| format!("flags has \"-{letter}\"")).collect();
                ("clusters of flags are split", format!("write `{}`", each.join(" and ")))
            }
            None if text.starts_with(['-', '+']) => return,
            None if let Some(name) = text.strip_prefix(['–', '—']) => {
                ("the flag starts with a typographic dash", format!("write {}", in_quotes(&format!("--{name}"))))
            }
            None => {
                let dashes = if text.chars().count() == 1 { "-" } else { "--" };
                ("a flag's name starts with its dashes", format!("write {}", in_quotes(&format!("{dashes}{text}"))))
            }
        };
        self.report(Diagnostic::warning(code::UNLIKELY_VALUE, message).at(span).help(help));
    }
}
