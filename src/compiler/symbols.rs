//! The symbol table: where a policy defines its names, and where it uses them.

use foldhash::HashSet;

use super::diag::Span;

/// Both lists are in the order of their spans.
#[derive(Debug, Default)]
pub(crate) struct Symbols {
    pub definitions: Vec<Definition>,
    pub references: Vec<Reference>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Definition {
    /// Of the name alone.
    pub span: Span,
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Let,
    Rule,
    Tool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reference {
    /// Of the name as it is written there, with any prefix or quotes.
    pub span: Span,
    /// The span of a [`Definition`].
    pub definition: Span,
}

impl Symbols {
    /// Drops repeated references, and those to what has no name, such as a rule that is known by its line.
    pub(super) fn new(mut definitions: Vec<Definition>, mut references: Vec<Reference>) -> Self {
        definitions.sort_unstable();
        references.retain(|it| definitions.binary_search_by_key(&it.definition, |known| known.span).is_ok());
        references.sort_unstable();
        references.dedup();
        Self { definitions, references }
    }

    /// The names of this kind that nothing refers to.
    pub fn unused(&self, kind: Kind) -> impl Iterator<Item = Span> {
        let used: HashSet<_> = self.references.iter().map(|reference| reference.definition).collect();
        self.definitions.iter().filter(move |it| it.kind == kind && !used.contains(&it.span)).map(|it| it.span)
    }
}
