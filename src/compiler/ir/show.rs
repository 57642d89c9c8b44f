//! Conditions as policy text, for messages.

use std::fmt::{self, Display, Formatter};

use super::{
    Atom, Compare, Cond, CondId, Element, Limit, Literal, Lookup, Membership, Number, PathSpec, Query, Regex, Relation,
    Test,
};
use crate::model::Anchor;
use crate::text::quote::json_string;
use crate::text::shortened;

/// How much of a condition is shown.
#[derive(Clone, Copy)]
struct Extent<'a> {
    /// A `let` that is used twice at each level would otherwise double the text at each level.
    length: usize,
    /// The places of those items of a list that are shown.
    items: &'a [usize],
}

const FULL: Extent<'_> = Extent { length: 600, items: &[0, 1, 2, 3, 4, 5, 6, 7] };
const BRIEF: Extent<'_> = Extent { length: 60, items: &[0, 1, 2] };
/// One pattern or string can be longer than all the rest.
const MAX_BRIEF_CHARS: usize = 160;

/// A condition with its `let`s written out. Long conditions and lists are cut short.
pub(crate) fn cond(conds: &dyn Lookup, id: CondId) -> String {
    let mut text = String::new();
    write(conds, id, Binding::Or, FULL, &mut text);
    text
}

/// The same in a line or so. Of a list it shows the items at these places, or else the first few.
pub(crate) fn brief(conds: &dyn Lookup, id: CondId, items: &[usize]) -> String {
    let mut text = String::new();
    write(conds, id, Binding::Or, if items.is_empty() { BRIEF } else { Extent { items, ..BRIEF } }, &mut text);
    shortened(&text, MAX_BRIEF_CHARS).into_owned()
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Or,
    And,
    Not,
}

fn write(conds: &dyn Lookup, id: CondId, outer: Binding, extent: Extent<'_>, out: &mut String) {
    let (parts, own, word) = match conds.cond(id) {
        None => return out.push('?'),
        Some(Cond::Atom(atom)) => return out.push_str(&self::atom(conds, atom, extent)),
        Some(prefixed @ (Cond::Not(inner) | Cond::Surely(inner))) => {
            out.push_str(if matches!(prefixed, Cond::Not(_)) { "not " } else { "surely " });
            return write(conds, *inner, Binding::Not, extent, out);
        }
        Some(Cond::All(parts)) if parts.is_empty() => return out.push_str("true"),
        Some(Cond::Any(parts)) if parts.is_empty() => return out.push_str("false"),
        Some(Cond::All(parts)) => (parts, Binding::And, " and "),
        Some(Cond::Any(parts)) => (parts, Binding::Or, " or "),
    };
    out.push_str(if outer > own { "(" } else { "" });
    for (index, &part) in parts.iter().enumerate() {
        let is_full = out.len() > extent.length;
        if is_full && out.trim_end_matches(')').ends_with('…') {
            break;
        }
        out.push_str(if index > 0 { word } else { "" });
        if is_full {
            out.push('…');
            break;
        }
        write(conds, part, own, extent, out);
    }
    out.push_str(if outer > own { ")" } else { "" });
}

fn atom(conds: &dyn Lookup, atom: &Atom, extent: Extent<'_>) -> String {
    match atom {
        Atom::Test { field, test, negated } => match (test, negated) {
            (Test::OneOf(items), true) if items.len() == 1 => format!("{field} != {}", extent.list(items)),
            (Test::OneOf(items), true) => format!("{field} not in {}", extent.list(items)),
            (Test::Under(items), true) => format!("{field} outside {}", extent.list(items)),
            (Test::Listed(Membership::OneOf, list), true) => {
                format!("{field} not in lines {}", json_string(&list.file))
            }
            (Test::Listed(Membership::Under, list), true) => {
                format!("{field} outside lines {}", json_string(&list.file))
            }
            (_, true) => format!("not {}", tested(field, test, extent)),
            (_, false) => tested(field, test, extent),
        },
        Atom::Fields { left, relation, right, negated } => {
            let word = match (relation, negated) {
                (Relation::Compare(Compare::Equal), true) => "!=",
                (Relation::Compare(compare), _) => compare.symbol(),
                (Relation::In, false) => "in",
                (Relation::In, true) => "not in",
                (Relation::Under, false) => "under",
                (Relation::Under, true) => "outside",
                (Relation::Contains, _) => "contains",
                (Relation::StartsWith, _) => "starts_with",
                (Relation::EndsWith, _) => "ends_with",
            };
            format!("{left} {word} {right}")
        }
        Atom::Total { query, compare, limit } => match (&query.sum, compare, limit) {
            (None, Compare::AtLeast, Limit::Number(Number::Whole(1))) => {
                format!("seen({})", asked(conds, query, extent))
            }
            (None, ..) => format!("count({}) {} {limit}", asked(conds, query, extent), compare.symbol()),
            (Some(field), ..) => {
                format!("sum({field} where {}) {} {limit}", asked(conds, query, extent), compare.symbol())
            }
        },
        Atom::Chance { probability, .. } => format!("chance({probability})"),
    }
}

fn tested(field: &dyn Display, test: &Test, extent: Extent<'_>) -> String {
    let strings = |items: &[String]| extent.list(&items.iter().map(|item| json_string(item)).collect::<Vec<_>>());
    match test {
        Test::Holds => field.to_string(),
        Test::Unknown => format!("unknown {field}"),
        Test::OneOf(items) if items.len() == 1 => format!("{field} == {}", extent.list(items)),
        Test::OneOf(items) => format!("{field} in {}", extent.list(items)),
        Test::Order(compare, literal) => format!("{field} {} {literal}", compare.symbol()),
        Test::Matches(regex) => format!("{field} matches {regex}"),
        Test::Like(globs) => format!(
            "{field} like {}",
            strings(&globs.iter().map(|glob| glob.shown().replace("**", "*")).collect::<Vec<_>>())
        ),
        Test::PathLike(globs) => format!("{field} like {}", extent.list(globs)),
        Test::Contains(items) => format!("{field} contains {}", strings(items)),
        Test::StartsWith(items) => format!("{field} starts_with {}", strings(items)),
        Test::EndsWith(items) => format!("{field} ends_with {}", strings(items)),
        Test::Under(items) => format!("{field} under {}", extent.list(items)),
        Test::Has(items) => format!("{field} has {}", extent.list(items)),
        Test::Only(items) => format!("{field} only {}", extent.list(items)),
        Test::Listed(membership, list) => {
            let word = match membership {
                Membership::OneOf => "in",
                Membership::Under => "under",
                Membership::Has => "has",
                Membership::Only => "only",
            };
            format!("{field} {word} lines {}", json_string(&list.file))
        }
    }
}

fn asked(conds: &dyn Lookup, query: &Query, extent: Extent<'_>) -> String {
    let mut text = String::new();
    write(conds, query.cond, Binding::Or, extent, &mut text);
    text.extend(query.by.as_ref().map(|field| format!(" by {field}")));
    if let Some(seconds) = query.within_seconds {
        let mut units = [(86_400, 'd'), (3_600, 'h'), (60, 'm')].into_iter();
        let (size, unit) = units.find(|(size, _)| seconds % size == 0).unwrap_or((1, 's'));
        text += &format!(" within {}{unit}", seconds / size);
    }
    if let Some(since) = query.since {
        text += " since ";
        write(conds, since, Binding::Or, extent, &mut text);
    }
    if query.across_fleet {
        text += " across fleet";
    }
    text
}

/// One item, or the first few in brackets.
pub(crate) fn list<T: Display>(items: &[T]) -> String {
    FULL.list(items)
}

impl Extent<'_> {
    fn list<T: Display>(self, items: &[T]) -> String {
        if let [item] = items {
            return item.to_string();
        }
        let mut shown: Vec<_> = self.items.iter().filter_map(|&at| items.get(at)).map(T::to_string).collect();
        if items.len() > shown.len() {
            shown.push("…".into());
        }
        format!("[{}]", shown.join(", "))
    }
}

impl Compare {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }
}

impl Display for Literal {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::String(text) => out.write_str(&json_string(text)),
            Self::Number(number) => number.fmt(out),
            Self::Bool(value) => value.fmt(out),
            Self::Date(day) => day.fmt(out),
            Self::Time(time) => time.fmt(out),
            Self::Path(path) => path.fmt(out),
            Self::Range(range) => out.write_str(&json_string(&range.to_string())),
        }
    }
}

impl Display for Element {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equal(literal) => literal.fmt(out),
            Self::Matches(regex) => regex.fmt(out),
        }
    }
}

impl Display for Number {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => whole.fmt(out),
            Self::Fraction(_) => self.as_f64().fmt(out),
        }
    }
}

impl Display for Limit {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Field(field) => field.fmt(out),
        }
    }
}

impl Display for Regex {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let pattern = self.pattern.replace("\\/", "/").replace('/', "\\/");
        write!(out, "/{pattern}/{}", if self.ignore_case { "i" } else { "" })
    }
}

impl Display for PathSpec {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let below = "/..".repeat(self.up as usize) + &self.rest.shown();
        let text = match self.anchor {
            Anchor::Project if below.is_empty() => return out.write_str("project"),
            Anchor::Project => below.trim_start_matches('/').to_owned(),
            Anchor::Home => format!("~{below}"),
            Anchor::Root if below.is_empty() => "/".to_owned(),
            Anchor::Root => below,
        };
        out.write_str(&json_string(&text))
    }
}
