//! A command whose words can come out in several ways is run once for each.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{Failed, Interpreter, join};
use crate::actions::bash::limits::Limit;
use crate::actions::bash::state::Join;

/// Beyond this many runs of one command, a further choice is taken as unknown.
const MAX_RUNS: usize = 256;
/// The same for inner code, counting the runs of the commands around it. Each command still gets the second number.
const MAX_INNER_RUNS: usize = 64;
const MIN_INNER_RUNS: usize = 16;

/// The choices made in this run of a command. They advance like the wheels of an odometer.
#[derive(Clone, Default)]
pub(super) struct Choices {
    /// Each pick, and how many there are to pick from.
    picks: Vec<(usize, usize)>,
    made: usize,
    /// How many runs the commands around this one have, as far as is known yet; 0 in the outer text.
    around: usize,
    /// Its words are of no interest, so none is worth a further run.
    pub are_idle: bool,
    /// This run, or one around it, is for the empty value of a variable that has others too.
    pub has_picked_empty: bool,
    /// Whether this run is zsh's, once that has been asked.
    pub is_zsh: Option<bool>,
}

impl Choices {
    /// Whether this command, or one around it, is run for other values too.
    pub fn are_several(&self) -> bool {
        self.runs() > 1 || self.around > 1
    }

    fn runs(&self) -> usize {
        self.picks.iter().take(self.made).fold(1, |runs, (_, count)| runs.saturating_mul(*count))
    }

    fn has_room_for(&self, count: usize) -> bool {
        let runs = self.runs().saturating_mul(count);
        match MAX_INNER_RUNS.checked_div(self.around) {
            None => runs <= MAX_RUNS,
            Some(_) if self.are_idle => false,
            Some(most) => runs <= most.max(MIN_INNER_RUNS) || (self.made == 0 && runs <= MAX_RUNS),
        }
    }

    fn advance(&mut self) -> bool {
        (self.made, self.is_zsh) = (0, None);
        while let Some((pick, count)) = self.picks.pop() {
            if pick + 1 < count {
                self.picks.push((pick + 1, count));
                return true;
            }
        }
        false
    }
}

impl Interpreter<'_> {
    /// Picks one of so many; later runs get the others. `None` if there are too many runs already.
    pub fn choose(&mut self, count: usize) -> Option<usize> {
        if count <= 1 {
            return Some(0);
        } else if !self.choices.has_room_for(count) {
            return None;
        }
        let Choices { picks, made, .. } = &mut self.choices;
        if *made == picks.len() {
            picks.push((0, count));
        }
        *made += 1;
        picks.get(*made - 1).map(|(pick, _)| *pick).filter(|pick| *pick < count)
    }

    pub(super) fn each_possibility(&mut self, mut run: impl FnMut(&mut Self) -> Failed) -> Failed {
        let around = if self.is_inner() { self.choices.runs().saturating_mul(self.choices.around.max(1)) } else { 0 };
        let has_picked_empty = self.choices.has_picked_empty;
        let outer = std::mem::replace(&mut self.choices, Choices { around, has_picked_empty, ..Choices::default() });
        let (before, first_step, first_action) = (self.state.clone(), self.step, self.actions.len());
        let earlier_output = self.output.as_mut().map(std::mem::take);
        let mut failed = run(self)?;
        let mut printed = self.output.as_mut().map(std::mem::take).unwrap_or_default();
        let has_choices = !self.choices.picks.is_empty();
        while self.choices.advance() {
            self.choices.has_picked_empty = has_picked_empty;
            let succeeded = std::mem::replace(&mut self.state, before.clone());
            let last_step = std::mem::replace(&mut self.step, first_step);
            let also_failed = run(self)?;
            self.step = self.step.max(last_step);
            self.merge(&succeeded)?;
            join(&mut self.budget, &mut failed, &also_failed, Join::All)?;
            let also_printed = self.output.as_mut().map(std::mem::take).unwrap_or_default();
            if also_printed != printed {
                printed.or(also_printed);
            }
        }
        if has_choices && self.is_inner() {
            self.drop_repeats(first_action)?;
        }
        self.choices = outer;
        self.output = earlier_output;
        if let Some(output) = &mut self.output {
            output.append(printed);
        }
        Ok(failed)
    }

    /// Most of a command's runs do the same, and each action costs a walk through the rules.
    fn drop_repeats(&mut self, first_action: usize) -> Result<(), Limit> {
        let actions = self.actions.split_off(first_action.min(self.actions.len()));
        let cost = actions.len() * 64;
        let mut places: HashMap<_, usize> = HashMap::default();
        for action in actions {
            let cmd = action.command.as_ref().map(|command| xxh3_64(command.cmd.as_bytes()));
            let key = (action.step, cmd, action.target.clone(), action.frame.cwd.as_ref().map(|it| it.fingerprint()));
            if places.get(&key).and_then(|at| self.actions.get(*at)) != Some(&action) {
                places.insert(key, self.actions.len());
                self.actions.push(action);
            }
        }
        self.budget.spend(cost)
    }
}
