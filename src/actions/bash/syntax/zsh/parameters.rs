//! zsh's own forms of a parameter: `${(f)x}`, `${${x:t}:r}`, `$=x`, `$x[1]` and `$x:h`.

use super::globs::delimited;
use crate::actions::bash::limits::Limit;
use crate::actions::bash::syntax::word::{Quoting, Scanner, Until};
use crate::actions::bash::syntax::{Parameter, Word, from_source, name_length};
use crate::model::SymbolicText;

const PREFIXES: [char; 4] = ['=', '~', '^', '+'];
/// These drop or pair items, or replace whole ones.
const FILTERS: [&str; 6] = [":#", ":|", ":*", ":^^", ":^", ":/"];

#[derive(Debug, Default)]
pub(in crate::actions::bash) struct ZshParameter {
    /// The letters in parentheses, and any of `= ~ ^ +`.
    pub flags: String,
    /// The values of the flags `s` and `j`.
    pub separator: Option<SymbolicText>,
    pub joiner: Option<SymbolicText>,
    /// What stands in the place of a name.
    pub inner: Option<Word>,
    /// The operator and the operand of a filter such as `:#`.
    pub filter: Option<(&'static str, Word)>,
    /// As typed: `:h:t`.
    pub modifiers: SymbolicText,
}

impl Scanner<'_, '_, '_> {
    /// What follows a `$` without braces, if only zsh reads it so.
    pub fn short_zsh_parameter(&mut self) -> Result<Option<Parameter>, Limit> {
        let named = self.rest.trim_start_matches(PREFIXES);
        let flags = self.rest.get(..self.rest.len() - named.len()).unwrap_or_default();
        let counted = named.strip_prefix('#').filter(|name| name_length(name) > 0);
        let name = counted.unwrap_or(named);
        let length = name_length(name).max(usize::from(name.starts_with(|c: char| c.is_ascii_digit())));
        let after = name.get(length..).unwrap_or_default();
        let is_zsh =
            !flags.is_empty() || counted.is_some() || starts_index(after) || !ending_modifiers(after).is_empty();
        self.session.has_zsh_syntax |= is_zsh && length > 0;
        if !(is_zsh && length > 0 && self.session.is_zsh) {
            return Ok(None);
        }
        self.rest = after;
        let index = if starts_index(after) { self.index()?.map(Word::into_vec) } else { None };
        let modifiers = from_source(self.take(ending_modifiers(self.rest).len())).to_owned();
        Ok(Some(Parameter {
            prefix: counted.map(|_| '#'),
            name: from_source(name.get(..length).unwrap_or_default()).to_owned(),
            index,
            zsh: Some(Box::new(ZshParameter { flags: flags.to_owned(), modifiers, ..ZshParameter::default() })),
            ..Parameter::default()
        }))
    }

    /// The flags that follow `${`.
    pub fn zsh_flags(&mut self) -> Option<Box<ZshParameter>> {
        if !self.rest.starts_with(PREFIXES) && !self.rest.starts_with('(') || !self.reads_what_bash_refuses() {
            return None;
        }
        let mut zsh = Box::<ZshParameter>::default();
        if self.eat("(") {
            while let Some(flag) = self.rest.chars().next().filter(|c| *c != ')') {
                zsh.flags.push_str(self.take(flag.len_utf8()));
                // Padding takes up to three values, all within the same delimiters.
                let opener = self.rest.chars().next().filter(|_| "sjlrZ_gI".contains(flag));
                while let Some((value, rest)) =
                    opener.filter(|it| self.rest.starts_with(*it)).and_then(|_| delimited(self.rest))
                {
                    self.session.complete &= !value.contains(['`', '(']) || matches!(flag, 's' | 'j');
                    let value = if zsh.flags.contains('p') { value.replace("\\n", "\n") } else { value.to_owned() };
                    match flag {
                        's' => zsh.separator = Some(SymbolicText::from_encoded(value)),
                        'j' => zsh.joiner = Some(SymbolicText::from_encoded(value)),
                        _ => {}
                    }
                    self.rest = rest;
                }
            }
            self.require(")");
        }
        zsh.flags.push_str(self.take(self.rest.len() - self.rest.trim_start_matches(PREFIXES).len()));
        Some(zsh)
    }

    /// Reads the expansion that stands in the place of a name, if one does.
    pub fn inner_zsh_expansion(&mut self, parameter: &mut Parameter, quoted: bool) -> Result<bool, Limit> {
        if !["${", "$(", "\"", "`"].iter().any(|it| self.rest.starts_with(it)) || !self.reads_what_bash_refuses() {
            return Ok(false);
        }
        let mut inner = Word::new();
        if self.rest.starts_with('"') {
            self.double_quoted(&mut inner)?;
        } else {
            self.expansion(if quoted { Quoting::Double } else { Quoting::None }, &mut inner)?;
        }
        parameter.zsh.get_or_insert_default().inner = Some(inner);
        Ok(true)
    }

    /// Reads modifiers or a filter, if one is next. To bash, either is an offset.
    pub fn zsh_operator(&mut self, parameter: &mut Parameter) -> Result<(), Limit> {
        let (modifiers, rest) = split_modifiers(self.rest);
        if !modifiers.is_empty() && rest.starts_with('}') {
            self.session.has_zsh_syntax = true;
            self.session.complete &= self.session.is_zsh || !modifiers.contains('s');
            if self.session.is_zsh {
                parameter.zsh.get_or_insert_default().modifiers = from_source(self.take(modifiers.len())).to_owned();
            }
        } else if let Some(filter) = FILTERS.into_iter().find(|filter| self.rest.starts_with(filter))
            && self.reads_what_bash_refuses()
        {
            self.take(filter.len());
            let operand = self.parts(Quoting::None, Until::AnyOf(&['}']))?;
            parameter.zsh.get_or_insert_default().filter = Some((filter, operand));
        }
        Ok(())
    }

    /// Notes a form that is an error to bash. Returns whether the text is read as zsh.
    fn reads_what_bash_refuses(&mut self) -> bool {
        self.session.has_zsh_syntax = true;
        self.session.complete &= self.session.is_zsh;
        self.session.is_zsh
    }
}

/// Whether a subscript starts the text, and not a class of a glob or a regex.
fn starts_index(text: &str) -> bool {
    let near = text.get(..text.floor_char_boundary(64)).unwrap_or_default();
    let Some((index, _)) = near.strip_prefix('[').and_then(|rest| rest.split_once(']')) else { return false };
    let is_place =
        |it: &str| it.parse::<i32>().is_ok() || it.strip_prefix('$').is_some_and(|it| name_length(it) == it.len());
    matches!(index, "@" | "*")
        || index.split(',').all(is_place)
        || (index.len() > 3 && name_length(index) == index.len())
}

/// The modifiers that start the text, unless they only start a longer word: `$image:latest`.
fn ending_modifiers(text: &str) -> &str {
    let (modifiers, rest) = split_modifiers(text);
    if rest.starts_with(char::is_alphanumeric) { "" } else { modifiers }
}

/// The modifiers that start the text, and the rest.
pub(super) fn split_modifiers(text: &str) -> (&str, &str) {
    let mut rest = text;
    while let Some((_, after)) = split_modifier(rest) {
        rest = after;
    }
    // By length, since the rest may be megabytes.
    text.split_at_checked(text.len() - rest.len()).unwrap_or_default()
}

/// The first modifier without its colon, and the rest: `h`, `gs/a/b/`.
pub(in crate::actions::bash) fn split_modifier(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix(':')?;
    let Some(edit) = text.strip_prefix("s/").or_else(|| text.strip_prefix("gs/")) else {
        return text.starts_with(['h', 't', 'r', 'e', 'a', 'A', 'P', 'l', 'u', 'q', 'Q']).then(|| text.split_at(1));
    };
    let is_plain = |c: char| !"/}) \t\n$`'\"\\".contains(c);
    let rest = edit.trim_start_matches(is_plain).strip_prefix('/')?.trim_start_matches(is_plain);
    text.split_at_checked(text.len() - rest.strip_prefix('/').unwrap_or(rest).len())
}
