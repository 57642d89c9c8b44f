//! zsh's own compound commands, as those of bash that run the same programs.

use std::sync::Arc;

use shuck_ast as shuck;

use smallvec::smallvec;

use crate::actions::bash::limits::Limit;
use crate::actions::bash::syntax::lower::{Lowering, plain};
use crate::actions::bash::syntax::{
    Assigned, Assignment, Command, Expansion, ExpansionKind, Function, Parameter, Part, Word, from_source,
};
use crate::model::SymbolicText;

/// zsh's name for a function that has none.
const ANONYMOUS: &str = "(anon)";
/// The variable for what a loop has no name for.
const SPARE: &str = "_";

impl Lowering<'_, '_, '_> {
    /// Notices `repeat 3 ls` and `{ls}`, which are simple commands to bash, and drops those braces.
    pub fn zsh_command_word(&mut self, words: &mut [Word]) {
        let is_closed = matches!(words.last().and_then(|it| it.last()), Some(Part::Bare(end)) if end.ends_with('}'));
        let Some(Part::Bare(name)) = words.first_mut().and_then(|word| word.first_mut()) else { return };
        let opened = name.strip_prefix('{').filter(|rest| is_closed && !rest.contains(',') && !rest.contains(".."));
        self.session.has_zsh_syntax |= *name == "repeat" || opened.is_some();
        if let Some(rest) = opened.filter(|_| self.session.is_zsh) {
            *name = rest.to_owned();
            if let Some(Part::Bare(end)) = words.last_mut().and_then(|word| word.last_mut()) {
                end.truncate(end.len().saturating_sub(1));
            }
        }
    }

    /// `() { … } a b` defines a function and calls it.
    pub fn anonymous_function(&mut self, it: &shuck::AnonymousFunctionCommand) -> Result<Command, Limit> {
        self.session.has_zsh_syntax = true;
        let body = self.list(std::slice::from_ref(&it.body))?;
        let mut words = vec![smallvec![Part::Quoted(ANONYMOUS.into())]];
        for word in &it.args {
            words.push(self.word(word)?);
        }
        let function = Command::Function(Arc::new(Function { name: ANONYMOUS.into(), body }));
        Ok(Command::Group(vec![plain(function), plain(Command::Simple { assignments: Vec::new(), words })]))
    }

    /// `repeat N` is a loop over a glob: one of any length.
    pub fn repeat_times(&mut self, it: &shuck::RepeatCommand) -> Result<Command, Limit> {
        self.session.has_zsh_syntax = true;
        let count = plain(Command::Arithmetic(self.word(&it.count)?));
        let (words, body) = (Some(vec![smallvec![Part::Bare("*".into())]]), self.inner(&it.body.stmts)?);
        Ok(Command::Group(vec![count, plain(Command::For { name: SPARE.into(), words, selects: false, body })]))
    }

    pub fn always(&mut self, it: &shuck::AlwaysCommand) -> Result<Command, Limit> {
        self.session.has_zsh_syntax = true;
        let [body, afterwards] = [self.inner(&it.body.stmts)?, self.inner(&it.always_body.stmts)?];
        Ok(Command::Group(vec![plain(Command::Group(body)), plain(Command::Group(afterwards))]))
    }

    /// In `for key value in …`, each name may get any of the words.
    pub fn loop_over_several(&mut self, it: &shuck::ForCommand) -> Result<Command, Limit> {
        let Some(words) = it.words.as_ref().filter(|_| self.session.is_zsh) else { return Ok(self.not_bash()) };
        self.session.has_zsh_syntax = true;
        let value = Assigned::Array(words.iter().map(|word| self.word(word)).collect::<Result<_, _>>()?);
        let assignments = vec![Assignment { name: SPARE.into(), index: None, append: false, value }];
        let depth = self.session.budget.depth;
        it.targets.iter().try_for_each(|_| self.session.enter())?;
        let mut body = self.inner(&it.body.stmts)?;
        self.session.budget.depth = depth;
        for target in it.targets.iter().rev() {
            let name = from_source(self.claim(target.span)).to_owned();
            body = vec![plain(Command::For { name, words: Some(vec![all_items(SPARE.into())]), selects: false, body })];
        }
        body.insert(0, plain(Command::Simple { assignments, words: Vec::new() }));
        Ok(Command::Group(body))
    }
}

/// `"${name[@]}"`
fn all_items(name: SymbolicText) -> Word {
    let parameter = Parameter { name, index: Some(vec![Part::Quoted("@".into())]), ..Parameter::default() };
    let expansion = Expansion { kind: ExpansionKind::Parameter(parameter), quoted: true, typed: "$_".into() };
    smallvec![Part::Expansion(Box::new(expansion))]
}
