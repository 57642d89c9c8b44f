//! A moment at which the clock is as a model wants it, in every zone that the model asks about.

use jiff::Timestamp;

use super::constraints::Constraints;
use crate::authoring::analysis::logic::{Bound, Fact, Measure};
use crate::compiler::ir::Number;
use crate::model::field::Source;
use crate::model::{Day, FieldName, Moment, TimeOfDay, Zone};
use crate::runtime::engine::TEST_TIME;

/// The clocks of any two zones differ by a multiple of this.
const QUARTER_HOUR: usize = 15;

/// A bound on `date`, `time` or `weekday`.
struct Wish {
    root: FieldName,
    zone: Zone,
    least: i32,
    is_reached: bool,
}

impl Wish {
    fn holds_at(&self, now: Timestamp) -> bool {
        let value = match self.root {
            FieldName::Time => self.zone.time(now).minutes().into(),
            FieldName::Weekday => self.zone.day(now).weekday() as i32,
            _ => self.zone.day(now).number(),
        };
        (value >= self.least) == self.is_reached
    }
}

/// `None` if none has to be named, or if none fits.
pub(super) fn moment(constraints: &Constraints<'_>) -> Option<Moment> {
    let (wishes, zone) = (wishes(constraints), &constraints.logic.zone);
    let (test_day, first_day) = (zone.day(TEST_TIME), constraints.logic.first_day);
    // The day of tests goes without saying. One that has to be named is never in the past.
    let today = constraints.logic.today;
    let is_considered = |day: Day| if day == test_day { Some(day) >= first_day } else { day >= today };
    let usual = if is_considered(test_day) { test_day } else { today.max(test_day) };
    let bounds = |root| wishes.iter().filter(move |wish| wish.root == root).map(|wish| wish.least);

    // A day is better left as it is. Else the edges are tried, and then the weeks around them.
    let edges = bounds(FieldName::Date).flat_map(|day| [day, day + 1, day - 1]);
    let only_the_weekday = usual == test_day && bounds(FieldName::Date).next().is_none();
    let start = if only_the_weekday { test_day } else { usual.max(today) };
    let weeks = [start.number()].into_iter().chain(bounds(FieldName::Date)).flat_map(|day| day..day + 8);
    let earlier = bounds(FieldName::Date).flat_map(|day| (day - 8..day - 1).rev());
    let days = [usual.number()].into_iter().chain(edges).chain(weeks).chain(earlier).map(Day::from_number);

    let edges = bounds(FieldName::Time).flat_map(|minutes| [minutes, minutes - 1]);
    let minutes = edges.filter_map(|it| it.try_into().ok()).chain((0..TimeOfDay::MINUTES_A_DAY).step_by(QUARTER_HOUR));
    let needs_a_time = wishes.iter().any(|wish| wish.root == FieldName::Time || wish.zone != *zone);
    let times: Vec<_> =
        [None].into_iter().chain(minutes.map(TimeOfDay::from_minutes).filter(|_| needs_a_time)).collect();

    let at = |day: Day, time| Moment {
        zone: zone.clone(),
        date: (day != test_day && !only_the_weekday).then_some(day),
        weekday: (day != test_day && only_the_weekday).then(|| day.weekday()),
        time,
    };
    let fits = |moment: &Moment| {
        let now = moment.instant(TEST_TIME);
        wishes.iter().all(|wish| wish.holds_at(now))
    };
    let days = days.filter(|&day| only_the_weekday || is_considered(day));
    let mut moments = days.flat_map(|day| times.iter().map(move |&it| (day, it)));
    let (day, time) = moments.find(|&(day, time)| fits(&at(day, time)))?;
    // Even where a test need not say when, a call on the wire must.
    let is_any_moment = (day, time) == (test_day, None) && wishes.iter().all(|wish| wish.root == FieldName::Date);
    (!is_any_moment).then(|| at(day, time))
}

fn wishes(constraints: &Constraints<'_>) -> Vec<Wish> {
    let wish = |&(fact, is_reached): &(Fact, bool)| {
        let Fact::AtLeast(Measure::Date(id) | Measure::Number(id), Bound { number: Number::Whole(least), .. }) = fact
        else {
            return None;
        };
        let field = Some(constraints.logic.field(id)).filter(|field| field.root.info().source == Source::Clock)?;
        Some(Wish { root: field.root, zone: field.zone(), least: least.try_into().ok()?, is_reached })
    };
    constraints.model.needed.iter().filter_map(wish).collect()
}
