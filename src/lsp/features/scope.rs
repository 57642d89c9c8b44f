//! The names that a document can use, read from outlines, so that they are there while a statement is unfinished.

use std::ops::Range;

use foldhash::HashSet;

use super::View;
use crate::compiler::check::type_name;
use crate::compiler::diag::{Source, SourceId, Span};
use crate::compiler::id::Id;
use crate::compiler::{Compilation, packs};
use crate::lsp::outline::{Head, Outline, Role, Statement, Word, subject};
use crate::lsp::workspace::file_of;
use crate::model::tools;

pub(super) struct File<'a> {
    pub policy: &'a Compilation,
    pub id: SourceId,
    pub source: &'a Source,
    pub outline: Outline<'a>,
    pub is_pack: bool,
    /// It is the document itself.
    pub is_own: bool,
    /// It is the document or one that this uses. The others come with its users, and only their rules can be named.
    pub is_used: bool,
}

impl File<'_> {
    /// `std.git`, or the last part of its path.
    pub fn name(&self) -> &str {
        self.source.name.rsplit('/').next().unwrap_or_default()
    }

    pub fn stem(&self) -> &str {
        if self.is_pack { self.name().trim_start_matches("std.") } else { self.name().trim_end_matches(".policy") }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Declaration<'a> {
    pub file: &'a File<'a>,
    pub statement: &'a Statement<'a>,
    pub word: &'a Word<'a>,
}

impl Declaration<'_> {
    pub fn span(&self) -> Span {
        Span::new(self.file.id, self.word.range())
    }

    /// As the document has to write it.
    pub fn name(&self) -> String {
        let is_root = self.file.id == SourceId::ROOT;
        match self.word.role {
            Role::Rule if !self.file.is_own && !is_root => format!("{}.{}", self.file.stem(), self.word.text),
            _ => self.word.value(),
        }
    }

    /// The statement, with the comments just above it.
    pub fn text(&self) -> &str {
        let (Range { mut start, end }, text) = (self.statement.range(), &self.file.source.text);
        let comments = &self.file.outline.comments;
        for comment in comments.iter().take(comments.partition_point(|comment| comment.end <= start)).rev() {
            let between = text.get(comment.end..start).unwrap_or_default();
            let before = text.get(..comment.start).unwrap_or_default().trim_end_matches([' ', '\t']);
            let has_own_line = before.is_empty() || before.ends_with('\n');
            if !has_own_line || !between.trim().is_empty() || between.matches('\n').count() > 1 {
                break;
            }
            start = comment.start;
        }
        text.get(start..end).unwrap_or_default()
    }
}

pub(super) struct Argument<'a> {
    pub name: String,
    /// As in a declaration: `?: [string]`.
    pub signature: String,
    pub choices: Vec<String>,
    /// `None` for a built-in tool's.
    pub word: Option<Word<'a>>,
}

pub(super) struct Tool<'a> {
    pub name: String,
    pub arguments: Vec<Argument<'a>>,
    pub declaration: Option<Declaration<'a>>,
}

/// Those of a `tool` statement.
pub(super) fn arguments<'a>(statement: &Statement<'a>) -> Vec<Argument<'a>> {
    let mut arguments = Vec::<Argument<'a>>::new();
    for word in statement.words.iter().filter(|_| statement.head == Head::Tool) {
        if word.role == Role::Argument {
            let (signature, choices) = Default::default();
            arguments.push(Argument { name: word.value(), signature, choices, word: Some(*word) });
        } else if let Some(argument) = arguments.last_mut() {
            argument.choices.extend((word.role == Role::String).then(|| word.value()));
            argument.signature.push_str(match word.text {
                "," | "}" => "",
                ":" => ": ",
                "|" => " | ",
                text => text,
            });
        }
    }
    arguments
}

pub(super) struct Scope<'a> {
    /// In the order in which a name is looked for.
    pub files: Vec<File<'a>>,
}

impl<'a> Scope<'a> {
    pub fn new(view: &View<'a>) -> Self {
        let (mut files, mut seen) = (Vec::new(), HashSet::default());
        for &(policy, own) in &view.policies {
            for (id, source) in SourceId::all(policy.sources.len()).zip(&policy.sources) {
                let file = file_of(source);
                if (id == own || !view.workspace.graph.is_list(&file)) && seen.insert(file) {
                    let (outline, is_pack) = (Outline::new(&source.text), packs::find(&source.name).is_some());
                    let (is_own, is_used) = (id == own, own == SourceId::ROOT);
                    files.push(File { policy, id, source, outline, is_pack, is_own, is_used });
                }
            }
        }
        files.sort_by_key(|file| (!file.is_own, file.is_pack));
        Self { files }
    }

    /// The `let`s, the rules or the tools.
    pub fn declared(&self, role: Role) -> impl Iterator<Item = Declaration<'_>> {
        self.files.iter().filter(move |file| file.is_used || role == Role::Rule).flat_map(move |file| {
            file.outline.statements.iter().filter_map(move |statement| {
                statement.name().filter(|word| word.role == role).map(|word| Declaration { file, statement, word })
            })
        })
    }

    pub fn find(&self, role: Role, name: &str) -> Option<Declaration<'_>> {
        self.declared(role).find(|declaration| declaration.name() == name)
    }

    pub fn tools(&self) -> Vec<Tool<'_>> {
        let declared = self.declared(Role::Tool);
        let declared =
            declared.map(|it| Tool { name: it.name(), arguments: arguments(it.statement), declaration: Some(it) });
        let built_in = tools::built_in().into_iter().map(|tool| {
            let arguments = tool.args.iter().map(|it| Argument {
                name: it.name.to_string(),
                signature: format!("{}: {}", if it.optional { "?" } else { "" }, type_name(&it.ty)),
                choices: Vec::new(),
                word: None,
            });
            Tool { arguments: arguments.collect(), name: tool.name, declaration: None }
        });
        declared.chain(built_in).collect()
    }

    /// The tools that the word at `index` is about, or all if its statement names none.
    pub fn tools_at(&self, statement: &Statement<'_>, index: usize) -> Vec<Tool<'_>> {
        let step = statement.words.iter().take(index).rfind(|word| word.role == Role::ToolName);
        let names = step.map_or_else(|| self.values_at("tool", statement, index), |word| vec![word.value()]);
        self.tools().into_iter().filter(|tool| names.is_empty() || names.contains(&tool.name)).collect()
    }

    /// What the statement says that a field is, where the word at `index` counts. A waiver goes by its rule.
    pub fn values_at(&self, field: &str, statement: &Statement<'_>, index: usize) -> Vec<String> {
        let lets = subject::Lets::new(self.declared(Role::Let).map(|it| it.statement));
        let values = lets.values(field, &subject::conjoined(&statement.words, index));
        let waived = statement.words.get(1).filter(|word| word.role == Role::RuleName && values.is_empty());
        match waived.and_then(|word| self.find(Role::Rule, &word.value())) {
            Some(rule) => lets.values(field, &rule.statement.words),
            None => values,
        }
    }
}

/// The field that a value is meant for. A `let`'s values are meant for what the `let` is compared with.
pub(super) fn field_at<'a>(outline: &Outline<'a>, statement: &Statement<'a>, index: usize) -> Option<Word<'a>> {
    subject::field_of(&statement.words, index).copied().or_else(|| {
        let name = statement.name().filter(|word| word.role == Role::Let)?.text;
        outline.statements.iter().find_map(|user| {
            let index = user.words.iter().position(|word| word.role == Role::Name && word.text == name)?;
            subject::field_of(&user.words, index).copied()
        })
    })
}
