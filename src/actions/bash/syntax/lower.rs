//! `shuck`'s tree to ours.

use std::sync::Arc;

use shuck_ast::{self as shuck, BinaryOp, BuiltinCommand, CompoundCommand, DeclOperand, Span, Stmt, StmtSeq};
use smallvec::smallvec;

use super::coverage::Coverage;
use super::parser::Session;
use super::prepare_zsh::number_range;
use super::word::Scanner;
use super::{
    Arm, Assignment, Command, Function, Link, List, Location, Part, Redirect, RedirectKind, Statement, Word,
    from_source, heredoc,
};
use crate::actions::bash::limits::Limit;
use crate::actions::process::MAX_WRITTEN_BYTES;

pub(super) struct Lowering<'a, 's, 'b> {
    source: &'a str,
    pub session: &'s mut Session<'b>,
    coverage: Coverage,
}

impl<'a, 's, 'b> Lowering<'a, 's, 'b> {
    pub fn new(source: &'a str, session: &'s mut Session<'b>) -> Self {
        Self { source, session, coverage: Coverage::default() }
    }

    pub fn file(mut self, statements: &[Stmt]) -> Result<List, Limit> {
        let list = self.list(statements)?;
        self.session.complete &= self.coverage.accounts_for(self.source, self.session.is_zsh);
        Ok(list)
    }

    /// The source text here, which now counts as accounted for.
    pub fn claim(&mut self, span: Span) -> &'a str {
        let range = span.start.offset()..span.end.offset();
        let text = self.source.get(range.clone());
        self.session.complete &= text.is_some();
        self.coverage.claim(range);
        text.unwrap_or_default()
    }

    fn scan(&mut self, span: Span) -> Scanner<'a, '_, 'b> {
        Scanner::new(self.claim(span), self.session)
    }

    pub fn word(&mut self, word: &shuck::Word) -> Result<Word, Limit> {
        self.word_at(word.span.start.offset()).map(|(word, _)| word)
    }

    /// The word that starts here, and where bash ends it.
    fn word_at(&mut self, start: usize) -> Result<(Word, usize), Limit> {
        let rest = self.source.get(start..).unwrap_or_default();
        let (word, length) = Scanner::new(rest, self.session).first_word()?;
        self.coverage.claim(start..start + length);
        Ok((word, start + length))
    }

    fn simple(&mut self, simple: &shuck::SimpleCommand) -> Result<Command, Limit> {
        let has_name = simple.name.span.start.offset() < simple.name.span.end.offset();
        let (mut words, mut read_to) = (Vec::with_capacity(simple.args.len() + 1), 0);
        for Span { start, end } in
            has_name.then_some(&simple.name).into_iter().chain(&simple.args).map(|word| word.span)
        {
            // `shuck` cuts `{}'a'` in two, and takes the 3 of `3<<EOF` for a word.
            let is_descriptor = self.source.get(end.offset()..).is_some_and(|rest| rest.starts_with("<<"))
                && self.descriptor_before(end.offset()).is_some();
            if start.offset() >= read_to && !is_descriptor {
                let (word, end) = self.word_at(start.offset())?;
                words.push(word);
                read_to = end;
            }
        }
        // `shuck` starts a subshell in `ls (a|b)`, which is an error to bash and a glob to zsh.
        let after = self.source.get(read_to..).filter(|_| has_name).unwrap_or_default();
        self.session.complete &= !after.trim_start_matches([' ', '\t']).starts_with('(');
        self.zsh_command_word(&mut words);
        Ok(Command::Simple { assignments: self.assignments(&simple.assignments)?, words })
    }

    pub fn list(&mut self, statements: &[Stmt]) -> Result<List, Limit> {
        let mut list = List::with_capacity(statements.len());
        let mut link = Link::Then;
        let mut right_sides = Vec::new();
        for whole in statements {
            let mut next = Some((link, whole));
            while let Some((link, mut statement)) = next {
                let mut negated = statement.negated;
                while let shuck::Command::Binary(binary) = &statement.command {
                    self.session.complete &= statement.redirects.is_empty();
                    let link = match binary.op {
                        BinaryOp::And => Link::And,
                        BinaryOp::Or => Link::Or,
                        BinaryOp::Pipe | BinaryOp::PipeAll => Link::Pipe,
                    };
                    right_sides.push((link, &*binary.right));
                    statement = &binary.left;
                    negated ^= statement.negated;
                }
                list.push(self.statement(statement, link, negated)?);
                next = right_sides.pop();
            }
            let background = matches!(whole.terminator, Some(shuck::StmtTerminator::Background(_)));
            if let Some(last) = list.last_mut() {
                last.background = background;
            }
            // A long chain was cut here for the parser's sake.
            link = match whole.terminator_span.and_then(|span| self.source.get(span.start.offset()..)) {
                Some(rest) if rest.starts_with("&&") => Link::And,
                Some(rest) if rest.starts_with("||") => Link::Or,
                Some(rest) if rest.starts_with('|') => Link::Pipe,
                _ => Link::Then,
            };
        }
        Ok(list)
    }

    pub fn inner(&mut self, statements: &[Stmt]) -> Result<List, Limit> {
        self.session.enter()?;
        let list = self.list(statements);
        self.session.budget.leave();
        list
    }

    fn statement(&mut self, statement: &Stmt, link: Link, negated: bool) -> Result<Statement, Limit> {
        let command = match &statement.command {
            shuck::Command::Simple(simple) => self.simple(simple)?,
            shuck::Command::Builtin(builtin) => self.builtin(builtin)?,
            shuck::Command::Decl(declaration) => self.declaration(declaration)?,
            shuck::Command::Compound(compound) => self.compound(compound)?,
            shuck::Command::Function(function) => {
                let names: Vec<_> = function.header.entries.iter().map(|entry| self.claim(entry.word.span)).collect();
                // The body is a compound command, which counts the level.
                let body = self.list(std::slice::from_ref(&function.body))?;
                Command::Function(Arc::new(Function { name: names.into_iter().map(from_source).collect(), body }))
            }
            shuck::Command::AnonymousFunction(function) => self.anonymous_function(function)?,
            shuck::Command::Binary(_) => self.not_bash(),
        };
        let redirects = statement.redirects.iter().map(|redirect| self.redirect(redirect)).collect::<Result<_, _>>()?;
        Ok(Statement { link, negated, background: false, command, redirects, location: self.location(statement.span) })
    }

    fn location(&self, span: Span) -> Option<Box<Location>> {
        self.session.located_length.filter(|length| *length == self.source.len())?;
        Some(location(span.line(), self.source.get(span.start.offset()..span.end.offset())?))
    }

    pub fn not_bash(&mut self) -> Command {
        self.session.complete = false;
        Command::Group(List::new())
    }

    fn assignments(&mut self, assignments: &[shuck::Assignment]) -> Result<Vec<Assignment>, Limit> {
        assignments.iter().map(|assignment| self.scan(assignment.span).assignment()).collect()
    }

    fn builtin(&mut self, builtin: &BuiltinCommand) -> Result<Command, Limit> {
        let (name, first, rest, assignments, span) = match builtin {
            BuiltinCommand::Break(it) => ("break", &it.depth, &it.extra_args, &it.assignments, it.span),
            BuiltinCommand::Continue(it) => ("continue", &it.depth, &it.extra_args, &it.assignments, it.span),
            BuiltinCommand::Return(it) => ("return", &it.code, &it.extra_args, &it.assignments, it.span),
            BuiltinCommand::Exit(it) => ("exit", &it.code, &it.extra_args, &it.assignments, it.span),
        };
        // The tree has no place for the name.
        let from = assignments.last().map_or(span.start, |last| last.span.end).offset();
        if let Some(at) = self.source.get(from..).and_then(|rest| rest.find(name)) {
            self.coverage.claim(from + at..from + at + name.len());
        }
        let mut words = vec![smallvec![Part::Bare(from_source(name).to_owned())]];
        for word in first.iter().chain(rest) {
            words.push(self.word(word)?);
        }
        Ok(Command::Simple { assignments: self.assignments(assignments)?, words })
    }

    fn declaration(&mut self, declaration: &shuck::DeclClause) -> Result<Command, Limit> {
        let mut words = vec![self.scan(declaration.variant_span).word()?];
        for operand in &declaration.operands {
            words.push(match operand {
                DeclOperand::Flag(word) | DeclOperand::Dynamic(word) => self.word(word)?,
                DeclOperand::Name(name) => self.scan(name.span).word()?,
                DeclOperand::Assignment(it) => smallvec![Part::Assignment(Box::new(self.scan(it.span).assignment()?))],
            });
        }
        Ok(Command::Simple { assignments: self.assignments(&declaration.assignments)?, words })
    }

    fn compound(&mut self, compound: &CompoundCommand) -> Result<Command, Limit> {
        Ok(match compound {
            CompoundCommand::BraceGroup(body) => Command::Group(self.inner(&body.stmts)?),
            CompoundCommand::Subshell(body) => Command::Subshell(self.inner(&body.stmts)?),
            CompoundCommand::Coproc(it) => {
                let name = it.name_span.map(|span| from_source(self.claim(span)).to_owned());
                Command::Coproc { name, body: self.inner(std::slice::from_ref(&it.body))? }
            }
            CompoundCommand::Time(it) => {
                let mut body = self.inner(it.command.as_deref().map_or(&[], std::slice::from_ref))?;
                // Bash skips a `--`, and other shells run the program `time`, which has options.
                if let Some(Statement { command: Command::Simple { words, .. }, .. }) = body.first_mut()
                    && matches!(words.first().and_then(|word| word.first()), Some(Part::Bare(text)) if text.starts_with('-'))
                {
                    words.insert(0, smallvec![Part::Bare("time".into())]);
                }
                Command::Timed(body)
            }
            CompoundCommand::If(it) => {
                let mut branches = vec![(self.inner(&it.condition.stmts)?, self.inner(&it.then_branch.stmts)?)];
                for (condition, body) in &it.elif_branches {
                    branches.push((self.inner(&condition.stmts)?, self.inner(&body.stmts)?));
                }
                Command::If {
                    branches,
                    otherwise: self.inner(it.else_branch.as_ref().map_or(&[], |body| &body.stmts))?,
                }
            }
            CompoundCommand::While(it) => self.repeat(&it.condition, false, &it.body)?,
            CompoundCommand::Until(it) => self.repeat(&it.condition, true, &it.body)?,
            CompoundCommand::For(it) => match it.targets.as_slice() {
                [target] => self.each(target.span, it.words.as_deref(), false, &it.body)?,
                _ => self.loop_over_several(it)?,
            },
            CompoundCommand::Select(it) => self.each(it.variable_span, Some(&it.words), true, &it.body)?,
            CompoundCommand::ArithmeticFor(it) => self.counting_loop(it)?,
            CompoundCommand::Case(it) => self.case(it)?,
            CompoundCommand::Conditional(it) => Command::Test(
                self.scan(Span::from_positions(it.left_bracket_span.start, it.right_bracket_span.end)).loose()?,
            ),
            CompoundCommand::Arithmetic(it) => self.arithmetic(it)?,
            CompoundCommand::Repeat(it) => self.repeat_times(it)?,
            CompoundCommand::Foreach(it) => self.each(it.variable_span, Some(&it.words), false, &it.body)?,
            CompoundCommand::Always(it) => self.always(it)?,
        })
    }

    fn repeat(&mut self, condition: &StmtSeq, until: bool, body: &StmtSeq) -> Result<Command, Limit> {
        Ok(Command::While { condition: self.inner(&condition.stmts)?, until, body: self.inner(&body.stmts)? })
    }

    fn each(
        &mut self,
        name: Span,
        words: Option<&[shuck::Word]>,
        selects: bool,
        body: &StmtSeq,
    ) -> Result<Command, Limit> {
        let name = from_source(self.claim(name)).to_owned();
        let words = words.map(|words| words.iter().map(|word| self.word(word)).collect()).transpose()?;
        Ok(Command::For { name, words, selects, body: self.inner(&body.stmts)? })
    }

    /// `for ((a; b; c))` is `((a)); while ((b; c))`, as far as commands and variables go.
    fn counting_loop(&mut self, it: &shuck::ArithmeticForCommand) -> Result<Command, Limit> {
        let start = Span::from_positions(it.left_paren_span.end, it.first_semicolon_span.start);
        let each_round = Span::from_positions(it.first_semicolon_span.end, it.right_paren_span.start);
        let start = plain(Command::Arithmetic(self.scan(start).arithmetic()?));
        let condition = vec![plain(Command::Arithmetic(self.scan(each_round).arithmetic()?))];
        let body = self.inner(&it.body.stmts)?;
        Ok(Command::Group(vec![start, plain(Command::While { condition, until: false, body })]))
    }

    fn case(&mut self, it: &shuck::CaseCommand) -> Result<Command, Limit> {
        let mut arms = Vec::new();
        for item in &it.cases {
            let patterns =
                item.patterns.iter().map(|pattern| self.scan(pattern.span).word()).collect::<Result<_, _>>()?;
            let falls_through = !matches!(item.terminator, shuck::CaseTerminator::Break);
            arms.push(Arm { patterns, body: self.inner(&item.body.stmts)?, falls_through });
        }
        Ok(Command::Case { subject: self.word(&it.word)?, arms })
    }

    /// `((a); (b))` is two subshells to bash, and arithmetic to `shuck`.
    fn arithmetic(&mut self, it: &shuck::ArithmeticCommand) -> Result<Command, Limit> {
        // Where the two differ, `shuck`'s end is wrong too.
        let start = it.left_paren_span.start.offset();
        let rest = self.source.get(start..).unwrap_or_default();
        let Some(inside) = closing_parenthesis(rest).and_then(|end| rest.get(1..end)) else {
            return Ok(self.not_bash());
        };
        self.coverage.claim(start..start + inside.len() + 2);
        if closing_parenthesis(inside).is_some_and(|end| end + 1 == inside.len()) {
            return Scanner::new(inside, self.session).arithmetic().map(Command::Arithmetic);
        }
        self.session.nested(|session| session.list(inside)).map(Command::Subshell)
    }

    /// The number that is a word of its own and ends here.
    fn descriptor_before(&self, offset: usize) -> Option<u32> {
        let before = self.source.get(..offset)?;
        let start = before.trim_end_matches(|c: char| c.is_ascii_digit());
        let stands_alone =
            start.is_empty() || start.ends_with([' ', '\t', '\n', ';', '|', '(']) || start.ends_with("&&");
        before.strip_prefix(start).filter(|_| stands_alone)?.parse().ok()
    }

    fn redirect(&mut self, redirect: &shuck::Redirect) -> Result<Redirect, Limit> {
        use shuck::RedirectKind as Theirs;
        let operator = self.source.get(redirect.span.start.offset()..).unwrap_or_default();
        let (kind, usual) = match redirect.kind {
            Theirs::Output | Theirs::Clobber | Theirs::OutputBoth => (RedirectKind::Write, 1),
            Theirs::Append => (RedirectKind::Append, 1),
            Theirs::DupOutput => (RedirectKind::CopyOutput, 1),
            Theirs::Input => (RedirectKind::Read, 0),
            Theirs::ReadWrite => (RedirectKind::ReadWrite, 0),
            Theirs::DupInput => (RedirectKind::CopyInput, 0),
            Theirs::HereDoc | Theirs::HereDocStrip => (RedirectKind::Heredoc, 0),
            Theirs::HereString => (RedirectKind::HereString, 0),
        };
        let given = redirect.fd.and_then(|number| number.try_into().ok());
        let number = given.or_else(|| self.descriptor_before(redirect.span.start.offset())).unwrap_or(usual);
        let word = match &redirect.target {
            // The 1 of `2>&1` has no place of its own.
            shuck::RedirectTarget::Word(word) if word.span.end.offset() == 0 => {
                self.word_at(redirect.span.start.offset() + operator.find('&').map_or(0, |at| at + 1))?.0
            }
            shuck::RedirectTarget::Word(word) => self.word(word)?,
            shuck::RedirectTarget::Heredoc(heredoc) => self.heredoc(heredoc, redirect.kind == Theirs::HereDocStrip)?,
        };
        let clobbers = operator.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, '&' | '>' | ' '));
        self.session.has_zsh_syntax |= clobbers.starts_with('!') || number_range(operator).is_some();
        let variable = redirect.fd_var.as_ref().map(|name| from_source(name.as_str()).to_owned());
        Ok(Redirect { descriptor: variable.is_none().then_some(number), variable, kind, word })
    }

    fn heredoc(&mut self, it: &shuck::Heredoc, strips_tabs: bool) -> Result<Word, Limit> {
        let (delimiter, expands) = heredoc::delimiter(&self.scan(it.delimiter.span).word()?);
        let start = it.body.span.start.offset();
        let Some((before, rest)) = self.source.split_at_checked(start).filter(|(_, rest)| !rest.is_empty()) else {
            return Ok(Word::new());
        };
        let body = heredoc::body(rest, delimiter.encoded(), expands, strips_tabs);
        // If the parser ended it elsewhere, the claims overlap or leave a gap.
        self.coverage.claim(start..start + body.length);
        self.session.complete &= before.ends_with('\n');
        body.into_word(expands, self.session)
    }
}

pub(super) fn location(line: usize, statement: &str) -> Box<Location> {
    let start = statement.get(..statement.floor_char_boundary(MAX_WRITTEN_BYTES)).unwrap_or_default();
    Box::new(Location { line, written: from_source(start.trim_end_matches([';', '&', '|', ' ', '\n'])).to_owned() })
}

/// A statement that stands in no source text.
pub(super) fn plain(command: Command) -> Statement {
    Statement { link: Link::Then, negated: false, background: false, command, redirects: Vec::new(), location: None }
}

/// Where the parenthesis that starts the text is closed.
pub(super) fn closing_parenthesis(text: &str) -> Option<usize> {
    let mut open = 0;
    text.find(|c| {
        open += i64::from(c == '(') - i64::from(c == ')');
        open == 0
    })
}
