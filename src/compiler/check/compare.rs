//! Comparisons: which operators go with which types, and the atoms that they become.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::rc::Rc;

use super::arguments::Pinned;
use super::condition::Condition;
use super::value::{Operand, Value, kind_of, size_of_all};
use super::{Checker, in_quotes, lines};
use crate::compiler::diag::{Diagnostic, Help, Span, code};
use crate::compiler::ir::{Atom, Compare, Cond, CondId, Limit, Number, Relation, Test};
use crate::compiler::syntax::ast::{Comparison, Operator, Spanned};
use crate::model::field::Content;
use crate::model::{Field, FieldName, Type, web};

/// The fields of the first release. A policy may well compare the name of a later one as plain text.
const FIRST_FIELDS: &str = "tool host host_tool args result context env project session agent user date cmd program \
    subcommand flags operands flag vars via fed_by stdin cwd branch reads writes deletes path url domain recursive \
    opaque fork_bomb succeeded";

/// A comparison with its sides worked out.
#[derive(Clone, Copy)]
struct Sides<'a> {
    left: &'a Operand,
    operator: Spanned<Operator>,
    right: &'a Operand,
    span: Span,
}

impl<'a> Checker<'a> {
    pub(super) fn comparison(&mut self, comparison: &'a Comparison, span: Span) -> Option<Condition> {
        let (left, right) = (self.operand(&comparison.left), self.operand(&comparison.right));
        let (left, right) = (&left?, &right?);
        let sides = Sides { left, operator: comparison.operator, right, span };
        let is_subject = |side: &Operand| match side.value {
            Value::Field(_) => 2 - u8::from(side.value.is_project()),
            Value::Condition(_) => 2,
            Value::Total(_) => 3,
            _ => 0,
        };
        match mirrored(sides.operator.value) {
            Some(value) if is_subject(right) > is_subject(left) => {
                self.compare(Sides { left: right, operator: Spanned { value, ..sides.operator }, right: left, span })
            }
            _ => self.compare(sides),
        }
    }

    fn compare(&mut self, sides: Sides<'_>) -> Option<Condition> {
        let Sides { left, right, span, .. } = sides;
        let operator = sides.operator.value;
        let is_bool = |value: &Value| match value {
            Value::Field(field) => field.ty() == Type::Bool,
            value => matches!(value, Value::Condition(_)),
        };
        match (&left.value, operator, &right.value) {
            (Value::Null, ..) | (.., Value::Null) => {
                let field = self.text(left.span);
                let error =
                    Diagnostic::error(code::TYPE_MISMATCH, "nothing can be compared with `null`").at(right.span);
                self.fail(
                    error.help(format!("write `{field}` to ask whether it is set, and `not {field}` for the opposite")),
                )
            }
            (subject, Operator::Equal | Operator::NotEqual, Value::Bool(value)) if is_bool(subject) => {
                let holds = self.truth_of(left)?;
                if *value == (operator == Operator::Equal) {
                    Some(Rc::unwrap_or_clone(holds))
                } else {
                    self.not(&holds, span)
                }
            }
            (Value::Total(total), Operator::In | Operator::NotIn, Value::List(list)) if list.fields.is_empty() => {
                self.spend(list.literals.len() * size_of::<Cond>(), span)?;
                let tests = self.each(&list.literals, |checker, item| match item.value {
                    Value::Number(limit) => Some(Spanned {
                        value: Rc::new(checker.total_test(total, Compare::Equal, Limit::Number(limit))),
                        span,
                    }),
                    _ => checker.fail(checker.expected("a number", item).help("write it without quotes or units")),
                })?;
                let any = self.any(&tests, span)?;
                if operator == Operator::In { Some(any) } else { self.not(&any, span) }
            }
            (Value::Total(total), _, limit) => match (order_of(operator), limit) {
                (Some(compare), Value::Number(limit)) => Some(self.total_test(total, compare, Limit::Number(*limit))),
                (Some(compare), Value::Field(field)) if field.ty() == Type::Json => {
                    self.one_value(field, "a limit", right.span)?;
                    let number = Operand { value: Value::Number(Number::Whole(0)), span: left.span };
                    let test = self.total_test(total, compare, Limit::Field(Field::clone(field)));
                    Some(test.reading(field, right.span, Some((Operator::Less, &number))))
                }
                (Some(_), Value::Total(_)) => {
                    let error = Diagnostic::error(code::BAD_HISTORY, "one total cannot be compared with another");
                    self.fail(error.at(span).help("for an order of events, write `seen(… since …)`"))
                }
                _ => {
                    self.fail(self.mismatch(sides).help("compare it with a number, as in `> 10` or `> context.limit`"))
                }
            },
            (Value::Field(field), _, Value::Field(other)) if !is_path_literal(field, operator, &right.value) => {
                let other = Spanned { value: other.clone(), span: right.span };
                self.field_with_field(field, &other, operator, sides)
            }
            (Value::Field(field), ..) => self.field_with_values(field, sides),
            (value, Operator::In | Operator::NotIn, Value::Field(list))
                if has_elements(list) && !matches!(value, Value::List(_)) =>
            {
                let operator = Spanned { value: Operator::Has, ..sides.operator };
                let has = self.field_with_values(list, Sides { left: right, operator, right: left, span })?;
                if sides.operator.value == Operator::In { Some(has) } else { self.not(&has, span) }
            }
            _ => match constant_outcome(sides) {
                Some(outcome) => Some(self.constant(outcome)),
                None => {
                    let (left, right) = (self.text(left.span), self.text(right.span));
                    let help = match (&sides.right.value, operator) {
                        (Value::Field(_), Operator::In) => {
                            format!("for a part of a string, write `{right} contains {left}`")
                        }
                        (_, Operator::Has | Operator::Contains) => {
                            format!("to look in a list, write `{right} in {left}`")
                        }
                        _ => "put a field on the left; its name takes no quotes".to_owned(),
                    };
                    self.fail(self.mismatch(sides).help(help))
                }
            },
        }
    }

    fn mismatch(&self, Sides { left, operator, right, .. }: Sides<'_>) -> Diagnostic {
        let (left_kind, right_kind) = (left.value.kind(), right.value.kind());
        let fault = match operator.value {
            _ if left_kind != right_kind => format!("cannot compare {left_kind} with {right_kind}"),
            _ if !matches!(left.value, Value::Field(_) | Value::Total(_)) => "needs a field on its left".to_owned(),
            Operator::In | Operator::NotIn if left_kind != "a list" => "needs a list on its right".to_owned(),
            Operator::Matches => "needs a regex on its right".to_owned(),
            _ => format!("does not work on {left_kind}"),
        };
        let message = format!("{} {fault}", self.quote(operator.span));
        Diagnostic::error(code::TYPE_MISMATCH, message).label(right.span, right_kind).label(left.span, left_kind)
    }

    fn field_with_field(
        &mut self,
        field: &Field,
        other: &Spanned<Rc<Field>>,
        operator: Operator,
        sides: Sides<'_>,
    ) -> Option<Condition> {
        let (left, right) = if operator == Operator::Has { (&*other.value, field) } else { (field, &*other.value) };
        let (left_type, right_type) = (left.ty(), right.ty());
        let is_text = |ty: Type| matches!(ty, Type::String | Type::Path | Type::Domain | Type::Json);
        let are_numbers = [left_type, right_type].iter().all(|ty| matches!(ty, Type::Int | Type::Json));
        let (fit, relation) = match operator {
            Operator::Equal | Operator::NotEqual => {
                let same = left_type == right_type && left_type != Type::List || are_numbers;
                (
                    same || is_free_text(left) && is_text(right_type) || is_free_text(right) && is_text(left_type),
                    Relation::Compare(Compare::Equal),
                )
            }
            Operator::In | Operator::NotIn | Operator::Has => (is_text(left_type) && has_elements(right), Relation::In),
            Operator::Under | Operator::Outside => (
                can_be_under(left)
                    && can_be_under(right)
                    && (left_type == right_type || is_free_text(left) || is_free_text(right)),
                Relation::Under,
            ),
            Operator::Contains => (is_text(left_type) && is_text(right_type), Relation::Contains),
            Operator::StartsWith => (is_text(left_type) && is_text(right_type), Relation::StartsWith),
            Operator::EndsWith => (is_text(left_type) && is_text(right_type), Relation::EndsWith),
            _ => match order_of(operator) {
                Some(order) => (
                    left_type == right_type && matches!(left_type, Type::Date | Type::Time) || are_numbers,
                    Relation::Compare(order),
                ),
                None => (false, Relation::In),
            },
        };
        if !fit {
            let right = Operand { value: Value::Field(other.value.clone()), span: other.span };
            let help = "two fields must be of one type, and a pattern must be written in the policy; text goes in double quotes";
            return self.fail(self.mismatch(Sides { right: &right, ..sides }).help(help));
        }
        self.spend(size_of::<Cond>(), sides.span)?;
        let id = self.atom(Atom::Fields {
            left: left.clone(),
            relation,
            right: right.clone(),
            negated: is_negated(operator),
        });
        Some(Condition::new(id).reading(field, sides.left.span, None).reading(&other.value, other.span, None))
    }

    fn field_with_values(&mut self, field: &Field, sides: Sides<'_>) -> Option<Condition> {
        let Sides { left, right, span, .. } = sides;
        let operator = sides.operator.value;
        if let Some(help) = self.misfit(field, sides) {
            return self.fail(self.mismatch(sides).help(help));
        }
        let list = if let Value::List(list) = &right.value { Some(list) } else { None };
        // Only a `let` shares a list, and it keeps the address taken until checking ends.
        let key = list
            .filter(|list| Rc::strong_count(list) > 1)
            .map(|list| (Rc::as_ptr(list).addr(), field.clone(), operator));
        self.comparing = (!is_negated(operator)).then_some((span, right.span));
        let id = match key.as_ref().and_then(|key| self.list_tests.get(key)) {
            Some(known) => *known,
            None => self.literal_test(field, operator, right),
        };
        self.comparing = None;
        self.list_tests.extend(key.map(|key| (key, id)));
        let mut test = Condition::new(id?).reading(field, left.span, Some((operator, right)));
        let Some(list) = list.filter(|list| !list.fields.is_empty()) else {
            if *field == FieldName::Tool.into() && matches!(operator, Operator::Equal | Operator::In) {
                test.tools = Pinned::named(right.literals());
            }
            self.comparison_term(&mut test, span, left.span, Some(right));
            return Some(test);
        };
        let each = match operator {
            Operator::In => Operator::Equal,
            Operator::NotIn => Operator::NotEqual,
            other => other,
        };
        let mut parts: Vec<_> = (!list.literals.is_empty()).then_some(test).into_iter().collect();
        for other in &list.fields {
            parts.push(self.field_with_field(field, other, each, sides)?);
        }
        let parts: Vec<_> = parts.into_iter().map(|part| Spanned { value: Rc::new(part), span }).collect();
        if is_negated(operator) { self.all(&parts, span) } else { self.any(&parts, span) }
    }

    /// What to write instead, if the operator does not go with the field or the shape of the value.
    fn misfit(&self, field: &Field, sides: Sides<'_>) -> Option<Help> {
        use Operator::{
            Contains, EndsWith, Equal, Has, In, Like, Matches, NotEqual, NotIn, Only, Outside, StartsWith, Under,
        };
        let (ty, operator, value) = (field.ty(), sides.operator.value, &sides.right.value);
        let with = |operator: &str| {
            format!("write `{} {operator} {}`", self.text(sides.left.span), self.text(sides.right.span))
        };
        // In `"-f" == flags`, the sides have been swapped.
        let place = (sides.left.span.start < sides.right.span.start).then_some(sides.operator.span);
        let offer = |operator: &str| Help::from(with(operator)).replacing(place, operator);
        let write = |operator: &str| offer(operator).sure_if(true);
        let is_list = matches!(value, Value::List(_));
        let words = match (ty, operator) {
            (Type::Bool, _) => format!("write just `{field}` or `not {field}`"),
            (Type::Time, _) if order_of(operator).is_none() || is_list => {
                "compare it with times, as in `time >= 09:00 and time < 17:00`".to_owned()
            }
            (Type::Address, Under | Outside) => return None,
            (Type::Address, In | NotIn) if !is_list => {
                return Some(write(if operator == In { "under" } else { "outside" }));
            }
            (Type::Address, _) if !matches!(operator, Equal | NotEqual | In | NotIn) => {
                format!("compare it with a range, as in `{field} under \"10.0.0.0/8\"`")
            }
            (_, Matches | Like | Contains | StartsWith | EndsWith | Under | Outside | Has | Only)
                if field.is_length() =>
            {
                format!("compare it with a number, as in `{field} > 10`")
            }
            (Type::Int, Matches | Like | Contains | StartsWith | EndsWith | Under | Outside | Has | Only) => {
                format!("compare it with numbers, as in `{field} in [80, 443]` or `{field} < 1024`")
            }
            (Type::List | Type::Json, Has | Only) => return None,
            (Type::List, In) => {
                let help = format!("{} if some element must fit, or `only` if all must", with("has"));
                return Some(Help::from(help).replacing(place, "has"));
            }
            (Type::List, NotEqual | NotIn) => format!("write `not {field} has {}`", self.text(sides.right.span)),
            (Type::List, Equal | Contains | Matches) => return Some(write("has")),
            (Type::List, _) if field.root == FieldName::Operands => {
                "write `operands has /regex/`; for paths, use `path`, `reads` or `writes`".to_owned()
            }
            (Type::List, _) => format!("write `{field} has /regex/`"),
            (_, Has | Only) if is_list => return Some(write("in")),
            (_, Equal | Has | Only | In | Like | Contains) if matches!(value, Value::Regex(_)) => {
                return Some(write("matches"));
            }
            (_, Has | Only) => return Some(offer("contains")),
            (_, Equal) if is_list => return Some(write("in")),
            (_, NotEqual) if is_list => return Some(write("not in")),
            (Type::Path, In | NotIn) if !is_list => {
                return Some(write(if operator == In { "under" } else { "outside" }));
            }
            (_, In | NotIn) if !is_list => {
                let operator = if operator == In { "==" } else { "!=" };
                let help = format!("{}, or put the choices in square brackets", with(operator));
                return Some(Help::from(help).replacing(place, operator));
            }
            (_, Equal | NotEqual | In | NotIn) => return None,
            _ if field.root == FieldName::Weekday && order_of(operator).is_some() => {
                "name the days, as in `weekday in [\"sat\", \"sun\"]`".to_owned()
            }
            (Type::Date, Matches | Like | Contains | StartsWith | EndsWith | Under | Outside) => {
                "compare it with a date, as in `date < 2027-03-31`".to_owned()
            }
            (_, Under | Outside) if field.root == FieldName::Url => {
                "use the field `domain`, or write `url starts_with …`".to_owned()
            }
            (_, Under | Outside) if field.root == FieldName::Operands => {
                "for paths, use `path`, `reads` or `writes`, which know the command's folder".to_owned()
            }
            (_, Under | Outside) if !can_be_under(field) => {
                format!("`under` and `outside` are for paths and domains; use `in` or `starts_with` on {}", kind_of(ty))
            }
            (_, Matches) if let Value::String(text) = value => {
                format!("a regex stands between slashes; for plain text, write `{field} contains {}`", in_quotes(text))
            }
            (_, Matches | Like | Contains | StartsWith | EndsWith | Under | Outside) => return None,
            (Type::Json | Type::Date | Type::Time | Type::Int, _) if !is_list => return None,
            _ => "only numbers in `args`, `context` or `result`, totals and dates have an order; for digits in text, \
                  use `matches`"
                .to_owned(),
        };
        Some(words.into())
    }

    fn literal_test(&mut self, field: &Field, operator: Operator, right: &Operand) -> Option<CondId> {
        let items = right.literals();
        // Only its stored form is kept of a long list, which is then paid for.
        let may_be_stored = lines::may_be_stored(field, operator, right);
        self.spend(if may_be_stored { items.len() } else { size_of_all(items) }, right.span)?;
        let are_domains = matches!(operator, Operator::Under | Operator::Outside)
            && is_free_text(field)
            && !items.is_empty()
            && match right.file() {
                // The other lines are then bad ones.
                Some(_) if is_named_as_address(field) => {
                    items.iter().any(|item| looks_like_domain(item, lines::bare_domain))
                }
                _ => items.iter().all(|item| looks_like_domain(item, |text| text.into())),
            };
        if are_domains && !is_named_as_address(field) {
            let warning =
                Diagnostic::warning(code::UNLIKELY_VALUE, "this is read as a path in the project").at(right.span);
            self.report(
                warning.help(
                    "for a path, start it with `./`; for a domain, declare the argument as `url` and use `domain`",
                ),
            );
        }
        let test = match operator {
            Operator::Equal | Operator::NotEqual | Operator::In | Operator::NotIn => {
                self.of_one_kind(items)?;
                Test::OneOf(self.each(items, |checker, item| checker.exact(field, item))?)
            }
            Operator::Under | Operator::Outside if are_domains && is_named_as_address(field) => {
                Test::Under(self.each(items, |checker, item| checker.ancestor(&FieldName::Domain.into(), item))?)
            }
            Operator::Under | Operator::Outside => {
                Test::Under(self.each(items, |checker, item| checker.ancestor(field, item))?)
            }
            Operator::Like => self.globs(field, items)?,
            Operator::Contains => {
                Test::Contains(self.each(items, |checker, item| checker.fragment(field, item, false))?)
            }
            Operator::StartsWith => {
                Test::StartsWith(self.each(items, |checker, item| checker.fragment(field, item, true))?)
            }
            Operator::EndsWith => {
                Test::EndsWith(self.each(items, |checker, item| checker.fragment(field, item, false))?)
            }
            Operator::Has => Test::Has(self.each(items, |checker, item| checker.element(field, item))?),
            Operator::Only => Test::Only(self.each(items, |checker, item| checker.element(field, item))?),
            Operator::Matches => {
                let tests = self.each(items, |checker, item| {
                    let test = Test::Matches(checker.regex_in(item)?);
                    Some(checker.atom(Atom::Test { field: field.clone(), test, negated: false }))
                })?;
                return Some(if let [only] = tests[..] { only } else { self.policy.conds.intern(Cond::Any(tests)) });
            }
            _ => Test::Order(order_of(operator)?, self.ordered(field, right)?),
        };
        if may_be_stored {
            return self.stored_test(field, test, is_negated(operator), right);
        }
        Some(self.atom(Atom::Test { field: field.clone(), test, negated: is_negated(operator) }))
    }
}

fn is_negated(operator: Operator) -> bool {
    matches!(operator, Operator::NotEqual | Operator::NotIn | Operator::Outside)
}

fn has_elements(field: &Field) -> bool {
    matches!(field.ty(), Type::List | Type::Json)
}

fn is_free_text(field: &Field) -> bool {
    field.root.info().content == Content::Free && !field.is_length()
}

/// Whether its own name says that a field holds a URL or a host.
fn is_named_as_address(field: &Field) -> bool {
    let name = field.to_string().to_lowercase();
    ["url", "uri", "host", "domain", "endpoint"].iter().any(|word| name.contains(word))
}

/// A name such as `example.com`, which could be a file's too.
fn looks_like_domain(item: &Operand, bare: fn(&str) -> Cow<'_, str>) -> bool {
    let Value::String(text) = &item.value else { return false };
    let text = &*bare(text);
    let has_top_level = text.rsplit_once('.').is_some_and(|(name, top)| !name.is_empty() && top.len() > 1);
    has_top_level && web::normal_domain(text).is_some_and(|domain| domain.eq_ignore_ascii_case(text))
}

fn can_be_under(field: &Field) -> bool {
    matches!(field.ty(), Type::Path | Type::Domain) || is_free_text(field)
}

/// Whether `project` on the right can be a literal, which the decision tree can index.
fn is_path_literal(field: &Field, operator: Operator, right: &Value) -> bool {
    let is_path = field.ty() == Type::Path;
    right.is_project()
        && match operator {
            Operator::Under | Operator::Outside => is_path || is_free_text(field),
            Operator::Equal | Operator::NotEqual | Operator::In | Operator::NotIn => is_path,
            _ => false,
        }
}

pub(super) fn order_of(operator: Operator) -> Option<Compare> {
    Some(match operator {
        Operator::Equal => Compare::Equal,
        Operator::NotEqual => Compare::NotEqual,
        Operator::Less => Compare::Less,
        Operator::AtMost => Compare::AtMost,
        Operator::Greater => Compare::Greater,
        Operator::AtLeast => Compare::AtLeast,
        _ => return None,
    })
}

/// The operator that says the same with the sides swapped.
fn mirrored(operator: Operator) -> Option<Operator> {
    Some(match operator {
        Operator::Equal | Operator::NotEqual => operator,
        Operator::Less => Operator::Greater,
        Operator::AtMost => Operator::AtLeast,
        Operator::Greater => Operator::Less,
        Operator::AtLeast => Operator::AtMost,
        _ => return None,
    })
}

/// The outcome of a comparison without fields, as in `mode == "strict"` where `mode` is a `let`.
fn constant_outcome(Sides { left, operator, right, .. }: Sides<'_>) -> Option<bool> {
    let order = |other: &Operand| match (&left.value, &other.value) {
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        (Value::Number(left), Value::Number(right)) => Some(left.order(*right)),
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        (Value::Date(left), Value::Date(right)) => Some(left.cmp(right)),
        (Value::Time(left), Value::Time(right)) => Some(left.cmp(right)),
        _ => None,
    };
    // `"program" == "rm"` is a field's name in quotes, and would silently never hold.
    if matches!(&left.value, Value::String(text) if FIRST_FIELDS.split(' ').any(|name| name == &**text)) {
        return None;
    }
    match (operator.value, &right.value) {
        (Operator::In | Operator::NotIn, Value::List(list)) if list.fields.is_empty() => {
            let orders: Vec<_> = list.literals.iter().map(order).collect::<Option<_>>()?;
            Some(orders.contains(&Ordering::Equal) == (operator.value == Operator::In))
        }
        (operator, _) => Some(order_of(operator)?.accepts(order(right)?)),
    }
}
