//! Conditions.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{LongList, Membership, PathSpec, Regex};
use crate::compiler::id::{Id, IndexSet, id};
use crate::model::{AddressRange, Day, Field, SymbolicText, TimeOfDay};

id!(pub(crate) CondId);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Cond {
    Atom(Atom),
    Not(CondId),
    /// True if empty.
    All(Vec<CondId>),
    /// False if empty.
    Any(Vec<CondId>),
    /// A maybe becomes a no.
    Surely(CondId),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Atom {
    /// `negated` is `!=`, `not in` or `outside`. They differ from `not` where the value is absent
    /// or unknown.
    Test { field: Field, test: Test, negated: bool },
    /// Two fields of one type: `args.owner != context.user`, `writes under cwd`.
    Fields { left: Field, relation: Relation, right: Field, negated: bool },
    /// `seen(C)` is `count(C) >= 1`.
    Total { query: Query, compare: Compare, limit: Limit },
    /// `rule` is the full name of the rule that holds it.
    Chance { rule: String, probability: Number },
}

impl Atom {
    /// Those that it reads itself, and not through the conditions of a total.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        let fields = match self {
            Self::Test { field, .. } => [Some(field), None, None],
            Self::Fields { left, right, .. } => [Some(left), Some(right), None],
            Self::Total { query, limit: Limit::Field(field), .. } => {
                [query.sum.as_ref(), query.by.as_ref(), Some(field)]
            }
            Self::Total { query, .. } => [query.sum.as_ref(), query.by.as_ref(), None],
            Self::Chance { .. } => [None; 3],
        };
        fields.into_iter().flatten()
    }
}

/// What a total is compared with.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Limit {
    Number(Number),
    /// JSON of the call that is being decided.
    Field(Field),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Test {
    /// The bare field.
    Holds,
    Unknown,
    /// `==` and `in`.
    OneOf(Vec<Literal>),
    /// Never `Equal` or `NotEqual`.
    Order(Compare, Literal),
    Matches(Regex),
    /// On anything but a path. Globs from [`string_globs`](crate::model::glob::string_globs).
    Like(Vec<SymbolicText>),
    PathLike(Vec<PathSpec>),
    /// These three hold if any of the strings fits.
    Contains(Vec<String>),
    StartsWith(Vec<String>),
    EndsWith(Vec<String>),
    /// The literals are all paths, all ranges, or all domains as strings.
    Under(Vec<Literal>),
    Has(Vec<Element>),
    Only(Vec<Element>),
    /// One of the tests above, with the members of a long list as its literals.
    Listed(Membership, LongList),
}

impl Test {
    /// The same test with only this item of its list. `None` past the end, and unless any one item makes it hold.
    pub fn of_item(&self, at: usize) -> Option<Self> {
        fn one<T: Clone>(items: &[T], at: usize) -> Option<Vec<T>> {
            items.get(at..=at).map(<[T]>::to_vec)
        }
        match self {
            Self::OneOf(items) => one(items, at).map(Self::OneOf),
            Self::Like(items) => one(items, at).map(Self::Like),
            Self::PathLike(items) => one(items, at).map(Self::PathLike),
            Self::Contains(items) => one(items, at).map(Self::Contains),
            Self::StartsWith(items) => one(items, at).map(Self::StartsWith),
            Self::EndsWith(items) => one(items, at).map(Self::EndsWith),
            Self::Under(items) => one(items, at).map(Self::Under),
            Self::Has(items) => one(items, at).map(Self::Has),
            Self::Holds | Self::Unknown | Self::Order(..) | Self::Matches(_) | Self::Only(_) | Self::Listed(..) => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Literal {
    /// A domain is normalised by `call::web::normal_domain`.
    String(String),
    Number(Number),
    Bool(bool),
    Date(Day),
    Time(TimeOfDay),
    /// Against a path field, and after `under` against a JSON or string field.
    Path(PathSpec),
    /// Against an address. After `==` and `in` it holds just one.
    Range(AddressRange),
}

/// What `has` and `only` look for.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Element {
    Equal(Literal),
    Matches(Regex),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Compare {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Compare {
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Relation {
    /// Never `NotEqual`, which is a negated `Equal`.
    Compare(Compare),
    /// The right side is a list or a JSON array.
    In,
    Under,
    Contains,
    StartsWith,
    EndsWith,
}

/// Whole numbers stay exact, since ids pass 2^53.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Number {
    Whole(i128),
    /// The bits of an `f64` that is not NaN and that `Whole` cannot hold.
    Fraction(u64),
}

impl Number {
    /// Reads a number in JSON's syntax.
    pub fn parse(text: &str) -> Option<Self> {
        match text.parse() {
            Ok(whole) => Some(Self::Whole(whole)),
            Err(_) => text.parse::<f64>().ok().filter(|value| !value.is_nan()).map(Self::from),
        }
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Fraction(bits) => f64::from_bits(bits),
        }
    }

    pub fn order(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Whole(left), Self::Whole(right)) => left.cmp(&right),
            _ => self.as_f64().total_cmp(&other.as_f64()),
        }
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        if value.fract() == 0.0 && value.abs() < 1e38 {
            Self::Whole(value as i128)
        } else {
            Self::Fraction(value.to_bits())
        }
    }
}

/// What `seen`, `count` and `sum` ask of history.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Query {
    pub cond: CondId,
    /// The field that `sum` adds up; `None` counts.
    pub sum: Option<Field>,
    /// Only the actions that have the asking one's value in this field count.
    pub by: Option<Field>,
    pub within_seconds: Option<u64>,
    pub since: Option<CondId>,
    pub across_fleet: bool,
    /// Inner actions may count.
    pub inspects: bool,
}

/// The table of a policy's conditions. Its index has only their places, so none is held twice.
#[derive(Debug, Clone, Default)]
pub(crate) struct Conds(IndexSet<Cond>);

impl Conds {
    /// The id of this condition, which is stored if it is new.
    pub fn intern(&mut self, cond: Cond) -> CondId {
        CondId::at(self.0.insert_full(cond).0)
    }

    pub fn get(&self, id: CondId) -> Option<&Cond> {
        self.0.get_index(id.index())
    }

    /// In the order of their ids, so parts come before the whole.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Cond> {
        self.0.iter()
    }
}
