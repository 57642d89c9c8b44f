//! The conditions under which a rule can be filed.

use serde::{Deserialize, Serialize};

use crate::compiler::ir::{Atom, Element, Literal, Number, PathSpec, Test, literals};
use crate::model::field::Indexed;
use crate::model::{Anchor, Field, FieldName, Scope, SymbolicStr, Type, symbolic};

/// Text is indexed by one run of this many bytes from each literal that it must hold.
const GRAM_BYTES: usize = 4;

/// What a switch looks at.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Probe {
    pub field: Field,
    pub kind: ProbeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum ProbeKind {
    /// The whole value. A value of another type is a maybe, so each type has its own switch.
    String,
    Number,
    /// Each element of a list.
    Members,
    /// Each leading run of a path's segments.
    Segments,
    /// Each trailing run of a domain's labels.
    Labels,
    /// Each run of [`GRAM_BYTES`] in the folded text.
    Grams,
    /// Whether there is a value.
    Presence,
}

/// A value that opens a gate.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Edge {
    Text(String),
    Number(Number),
    Folder(PathSpec),
    /// Folded text of at least [`GRAM_BYTES`].
    Literal(String),
    Present,
}

/// An atom is no unless its probe finds one of these edges, or cannot tell.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Gate {
    pub probe: Probe,
    pub edges: Vec<Edge>,
}

/// The keys of edges. Two values with one key only cost a needless candidate, so keys ignore letter case.
pub(crate) mod key {
    use xxhash_rust::xxh3::xxh3_64_with_seed;

    use super::{Anchor, GRAM_BYTES, Number};
    use crate::model::os::fold_case;

    pub const PRESENT: u64 = 0;
    /// A path is also filed under this many of the folders that hold it, from its anchor down.
    const HOLDERS: usize = 4;

    pub fn text(text: &str) -> u64 {
        xxh3_64_with_seed(fold_case(text).as_bytes(), 0)
    }

    pub fn number(number: Number) -> u64 {
        number.as_f64().to_bits()
    }

    pub fn folder(anchor: Anchor, below: &str) -> u64 {
        folders(anchor, &fold_case(below)).last().unwrap_or_default()
    }

    /// The key of each folder on the way down, each made from the one above so that a deep path stays linear.
    pub fn folders(anchor: Anchor, folded: &str) -> impl Iterator<Item = u64> {
        folded.as_bytes().split(|&byte| byte == b'/').scan(anchor as u64, |key, segment| {
            *key = xxh3_64_with_seed(segment, *key);
            Some(*key)
        })
    }

    /// The keys by which [`within`] finds this path from the folders above it.
    pub fn holders(anchor: Anchor, below: &str) -> Vec<u64> {
        folders(anchor, &fold_case(below)).take(below.matches('/').count().min(HOLDERS)).map(|key| !key).collect()
    }

    /// A key of every path inside this folder; for a deep folder, of some around it too.
    pub fn within(anchor: Anchor, folded: &str) -> u64 {
        !folders(anchor, folded).take(HOLDERS).last().unwrap_or_default()
    }

    pub fn grams(folded: &str) -> impl Iterator<Item = u64> {
        folded.as_bytes().array_windows::<GRAM_BYTES>().map(|&gram| u32::from_le_bytes(gram).into())
    }
}

impl Gate {
    pub fn of(atom: &Atom) -> Option<Self> {
        let (field, opened_by) = match atom {
            Atom::Test { field, test, negated: false } => (field, edges(field, test)),
            Atom::Test { field, .. } | Atom::Fields { left: field, .. } => (field, None),
            Atom::Total { .. } | Atom::Chance { .. } => return None,
        };
        let info = field.root.info();
        // The text as typed may fit where the action has no value.
        let rests_on_the_value = info.indexed != Indexed::WithTyped;
        // Only an action's field is no for every operator when absent.
        let needs_a_value = info.scope == Scope::Action && info.ty != Type::Bool;
        let is_bare = matches!(atom, Atom::Test { test: Test::Holds, negated: false, .. });
        let presence =
            (rests_on_the_value && (is_bare || needs_a_value)).then(|| (ProbeKind::Presence, vec![Edge::Present]));
        let (kind, mut edges) = opened_by.or(presence)?;
        edges.dedup();
        Some(Self { probe: Probe { field: field.as_spelt(), kind }, edges })
    }

    /// A second gate for an atom such as `writes under env.CODEX_HOME`, whose variable is mostly unset.
    pub fn of_variable(atom: &Atom) -> Option<Self> {
        let Atom::Fields { right, negated: false, .. } = atom else { return None };
        let probe = Probe { field: right.as_spelt(), kind: ProbeKind::Presence };
        (right.root == FieldName::Env && !right.is_length()).then(|| Self { probe, edges: vec![Edge::Present] })
    }

    /// Whether `other` is open whenever this one is, so that passing both narrows nothing.
    pub fn implies(&self, other: &Self) -> bool {
        let (own, wanted) = (&self.probe.field, &other.probe.field);
        let [own_accesses, accesses] = [own, wanted].map(|field| field.root.info().presence.accesses());
        let is_narrower = !own_accesses.is_empty() && own_accesses.iter().all(|access| accesses.contains(access));
        other.probe.kind == ProbeKind::Presence && self != other && (own == wanted || is_narrower)
    }

    /// Gates are passed in this order, so that rules share the top of the tree.
    pub fn rank(&self) -> impl Ord + use<> {
        let place = match self.probe.field.root.info().indexed {
            Indexed::Early(place) => place,
            Indexed::Plainly | Indexed::WithTyped | Indexed::WithoutGrams => u8::MAX,
        };
        // A variable that is read goes into the audit log.
        (self.probe.kind, place, self.probe.field.root == FieldName::Env, self.probe.field.clone())
    }
}

fn edges(field: &Field, test: &Test) -> Option<(ProbeKind, Vec<Edge>)> {
    fn each<T>(kind: ProbeKind, items: &[T], edge: impl Fn(&T) -> Option<Edge>) -> Option<(ProbeKind, Vec<Edge>)> {
        Some((kind, items.iter().map(edge).collect::<Option<_>>()?))
    }
    let text = |literal: &Literal| match literal {
        Literal::String(text) => Some(Edge::Text(text.clone())),
        _ => None,
    };
    let number = |literal: &Literal| match literal {
        Literal::Number(number) => Some(Edge::Number(*number)),
        _ => None,
    };
    let path = |literal: &Literal| match literal {
        Literal::Path(path) => folder(path),
        _ => None,
    };
    let held = |text: &str| {
        let folded = literals::fold(text);
        (folded.len() >= GRAM_BYTES).then(|| Edge::Literal(folded.into_owned()))
    };
    let held_by_glob = |glob: &SymbolicStr| {
        let before_any_class = glob.split(symbolic::CLASS).next()?;
        // `a/**` fits `a` too.
        held(before_any_class.known_parts().map(|part| part.trim_end_matches('/')).max_by_key(|part| part.len())?)
    };
    match (field.ty(), test) {
        (Type::Path, Test::OneOf(items) | Test::Under(items)) => each(ProbeKind::Segments, items, path),
        (Type::Path, Test::PathLike(globs)) => {
            // `**/x` starts at the root, which narrows nothing.
            let by_text = |glob: &PathSpec| glob.fits_anywhere().then(|| held_by_glob(&glob.rest)).flatten();
            let by_text = each(ProbeKind::Grams, globs, by_text).filter(|_| !globs.is_empty());
            by_text.or_else(|| each(ProbeKind::Segments, globs, folder))
        }
        (Type::Domain, Test::Under(items)) => each(ProbeKind::Labels, items, text),
        (_, Test::OneOf(items)) if !items.is_empty() => {
            each(ProbeKind::String, items, text).or_else(|| each(ProbeKind::Number, items, number))
        }
        (Type::List, Test::Has(items)) => each(ProbeKind::Members, items, |item| match item {
            Element::Equal(literal) => text(literal),
            Element::Matches(_) => None,
        }),
        (_, Test::Matches(regex)) if !regex.required.is_empty() => each(ProbeKind::Grams, &regex.required, |t| held(t)),
        (_, Test::Contains(items) | Test::StartsWith(items) | Test::EndsWith(items)) if !items.is_empty() => {
            each(ProbeKind::Grams, items, |item| held(item))
        }
        (_, Test::Like(globs)) if !globs.is_empty() => each(ProbeKind::Grams, globs, |glob| held_by_glob(glob)),
        _ => None,
    }
}

fn folder(path: &PathSpec) -> Option<Edge> {
    (path.up == 0).then(|| Edge::Folder(PathSpec { rest: path.rest.literal_folder().to_owned(), ..*path }))
}
