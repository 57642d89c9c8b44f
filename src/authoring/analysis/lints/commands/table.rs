//! What one run of the lints asks of the program table, remembered and counted.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::choice::fits;
use crate::actions::programs::catalog::{self, Flag, Form, Next, Program};
use crate::authoring::analysis::lints::sites::{Site, tested};
use crate::compiler::id::Id;
use crate::compiler::ir::{Policy, Term, TermId};
use crate::model::{Command, FieldName};

/// Lists of programs, subcommands and values multiply, so the work has a bound that is linear in the policy's size.
const STEPS_AT_LEAST: usize = 2_000_000;
const STEPS_A_TERM: usize = 400;
const STEPS_A_READING: usize = 20;

pub(in crate::authoring::analysis::lints) struct Table<'a> {
    policy: &'a Policy,
    programs: RefCell<HashMap<String, Option<Rc<Program>>>>,
    steps: Cell<usize>,
}

impl<'a> Table<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Self { policy, programs: RefCell::default(), steps: Cell::new(0) }
    }

    pub fn spend(&self, steps: usize) {
        self.steps.update(|spent| spent + steps);
    }

    pub fn is_spent(&self) -> bool {
        self.steps.get() > STEPS_AT_LEAST + STEPS_A_TERM * self.policy.notes.terms.len()
    }

    /// `None` unless the table says how the program's words are sorted.
    pub fn program(&self, name: &str) -> Option<Rc<Program>> {
        let find = || catalog::program(name).filter(|it| it.root.next != Next::Guessed).map(Rc::new);
        self.programs.borrow_mut().entry(name.to_owned()).or_insert_with(find).clone()
    }

    pub fn read(&self, program: &str, words: &[&str]) -> Command {
        self.spend(STEPS_A_READING);
        catalog::read(program, words)
    }

    /// The program alone and each listed subcommand.
    pub fn find_form<T>(&self, program: &str, find: impl FnMut(&Form) -> Option<T>) -> Option<T> {
        self.program(program)?.root.family().into_iter().find_map(find)
    }

    /// A flag of the program or of any of its subcommands.
    pub fn flag(&self, program: &str, name: &str) -> Option<Flag> {
        self.find_form(program, |form| form.flag(name).cloned())
    }

    /// Whether another value, or a comparison beside the site, does for this command what the site was meant to do.
    pub fn is_made_up_for(&self, site: &Site<'_>, program: &str, words: &[&str]) -> bool {
        let command = self.read(program, words);
        site.tests.iter().any(|test| fits(site.field, test, &command))
            || site.parents().any(|it| self.holds(Some(it.term), &command) == Some(it.tightens == site.restricts()))
    }

    /// `None` if more words, or anything but words, could change the answer.
    fn holds(&self, term: Option<TermId>, command: &Command) -> Option<bool> {
        self.spend(1);
        let junction = |parts: &[Option<TermId>], decisive: bool| {
            let each: Vec<_> = parts.iter().map(|part| self.holds(*part, command)).collect();
            if each.contains(&Some(decisive)) { Some(decisive) } else { (!each.contains(&None)).then_some(!decisive) }
        };
        match self.policy.notes.terms.get(term.filter(|_| !self.is_spent())?.index())? {
            Term::Comparison(comparison) => {
                let (field, tests, negated) = tested(self.policy, comparison)?;
                self.spend(comparison.values.len());
                let fits = tests.iter().any(|test| fits(field, test, command));
                (fits || field.root == FieldName::Program).then_some(fits != negated)
            }
            Term::Not(part) => self.holds(*part, command).map(|holds| !holds),
            Term::Surely(part) => self.holds(*part, command),
            Term::All(parts) => junction(parts, false),
            Term::Any(parts) => junction(parts, true),
            Term::Total { .. } => None,
        }
    }
}
