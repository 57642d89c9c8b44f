//! Fields, and the names that policies declare.

use lsp_types::CompletionItemKind as Kind;

use super::{Item, Site, words};
use crate::lsp::features::hover::{describe_declaration, describe_field, describe_tool, type_of};
use crate::lsp::features::scope::{Argument, Declaration, Tool};
use crate::lsp::outline::Role;
use crate::model::FieldName;
use crate::model::field::With;

fn field(field: FieldName) -> Item {
    Item::new(field.info().name, Kind::FIELD).detail(type_of(field)).documentation(describe_field(field))
}

fn declared(declaration: &Declaration<'_>, kind: Kind) -> Item {
    Item::new(declaration.name(), kind).detail(declaration.file.name()).documentation(describe_declaration(declaration))
}

/// What a test's `with` can set.
pub(super) fn settings() -> Vec<Item> {
    let fields = FieldName::ALL.iter().copied().filter(|it| !matches!(it.info().with, With::No));
    fields.map(field).chain(words(["file"])).collect()
}

impl Site<'_> {
    pub(super) fn fields_and_lets(&self) -> Vec<Item> {
        let is_this = |it: &Declaration<'_>| it.file.is_own && it.statement.range() == self.statement.range();
        let (packs, own): (Vec<_>, Vec<_>) =
            self.scope.declared(Role::Let).filter(|it| !is_this(it)).partition(|it| it.file.is_pack);
        let lets = |lets: Vec<Declaration<'_>>| lets.iter().map(|it| declared(it, Kind::VARIABLE)).collect::<Vec<_>>();
        lets(own).into_iter().chain(FieldName::ALL.iter().copied().map(field)).chain(lets(packs)).collect()
    }

    /// What can follow `root` and a dot: a tool's arguments, or else the keys that the policy has elsewhere.
    pub(super) fn keys(&self, root: &str) -> Vec<Item> {
        let arguments = if root == "args" { self.arguments() } else { Vec::new() };
        if !arguments.is_empty() {
            return arguments;
        }
        let files = self.scope.files.iter().filter(|file| !file.is_pack);
        let typed = self.statement.words.get(self.index).map(|word| word.text);
        let words = files.flat_map(|file| &file.outline.statements).flat_map(|statement| &statement.words);
        let names = words.filter(|word| word.role == Role::Name && Some(word.text) != typed);
        let keys = names.filter_map(|word| word.text.strip_prefix(root)?.strip_prefix('.')?.split('.').next());
        keys.filter(|key| !key.is_empty()).map(|key| Item::new(key, Kind::PROPERTY)).collect()
    }

    pub(super) fn arguments(&self) -> Vec<Item> {
        let tools = self.scope.tools_at(self.statement, self.index);
        let arguments = tools.iter().flat_map(|tool| tool.arguments.iter().map(move |argument| (tool, argument)));
        let item = |(tool, it): (&Tool<'_>, &Argument<'_>)| {
            Item::new(&it.name, Kind::PROPERTY).detail(format!("{}{}, of {}", it.name, it.signature, tool.name))
        };
        arguments.map(item).collect()
    }

    pub(super) fn tools(&self) -> Vec<Item> {
        self.scope
            .tools()
            .iter()
            .map(|tool| Item::new(&tool.name, Kind::CLASS).documentation(describe_tool(tool)))
            .collect()
    }

    /// A waiver cannot name a final rule, and can name all of a file's at once.
    pub(super) fn rules(&self, is_for_waiver: bool) -> Vec<Item> {
        let is_final = |it: &Declaration<'_>| it.statement.words.iter().take(2).any(|word| word.text == "final");
        let rules = self.scope.declared(Role::Rule);
        let rules: Vec<_> = rules.filter(|it| if is_for_waiver { !is_final(it) } else { it.file.is_used }).collect();
        let files = rules.iter().map(|it| it.file).filter(|file| is_for_waiver && !file.is_own);
        let prefixes = files.map(|file| Item::new(format!("{}.*", file.stem()), Kind::MODULE).detail(file.name()));
        let opaque = Item::new("opaque", Kind::FUNCTION).detail("built in");
        rules.iter().map(|it| declared(it, Kind::FUNCTION)).chain(prefixes).chain([opaque]).collect()
    }
}
