//! JavaScript's statements, functions and patterns, from the syntax tree to the IR. Types are dropped.

use std::rc::Rc;

use super::expressions::{expression, key};
use super::modules;
use crate::actions::scripts::ir::{Binding, Expr, Function, Operator, Parameter, Pattern};
use crate::actions::scripts::tree::Node;

pub(super) fn lower(node: Node<'_>) -> Expr {
    node.nested(|| statement(node).unwrap_or_else(|| expression(node))).unwrap_or_else(|| node.too_deep())
}

pub(super) fn field(node: Node<'_>, name: &str) -> Expr {
    node.field(name).map_or(Expr::Null, lower)
}

pub(super) fn all(node: Node<'_>) -> Vec<Expr> {
    node.children().into_iter().map(lower).collect()
}

/// Imports and functions are there before anything else runs.
pub(in crate::actions::scripts) fn block(node: Node<'_>) -> Expr {
    let is_function = |node: Node<'_>| node.kind().ends_with("function_declaration");
    let mut children = node.children();
    children.sort_by_cached_key(|child| match child.kind() {
        "import_statement" => 1,
        "export_statement" if child.field("declaration").is_some_and(is_function) => 0,
        _ if is_function(*child) => 0,
        _ => 2,
    });
    Expr::Block(children.into_iter().map(lower).collect())
}

fn statement(node: Node<'_>) -> Option<Expr> {
    Some(match node.kind() {
        "expression_statement"
            if node.first().is_some_and(|it| it.kind() == "identifier" && it.text().has_unknown()) =>
        {
            Expr::Unseen("a line of the code is unknown", node.site())
        }
        "expression_statement" | "else_clause" | "finally_clause" | "ERROR" => Expr::Block(all(node)),
        "statement_block" => block(node).scoped(),
        "empty_statement"
        | "hash_bang_line"
        | "type_alias_declaration"
        | "interface_declaration"
        | "ambient_declaration"
        | "function_signature"
        | "type_annotation"
        | "type_arguments" => Expr::Null,
        "import_statement" => modules::import(node)?,
        "export_statement" => modules::export(node),
        "lexical_declaration" | "using_declaration" => declaration(node, Binding::Block),
        "variable_declaration" => declaration(node, Binding::Function),
        "function_declaration" | "generator_function_declaration" => {
            Expr::assign(pattern(node.field("name")?, Binding::Block), function(node))
        }
        "class_declaration" | "abstract_class_declaration" => {
            Expr::assign(variable(node.field("name")?, Binding::Block), class(node))
        }
        "enum_declaration" => {
            let entry =
                |it: Node<'_>| (key(it.field("name").unwrap_or(it)), it.field("value").map_or(Expr::UNKNOWN, lower));
            let entries = node.field("body")?.children().into_iter().map(entry).collect();
            Expr::assign(variable(node.field("name")?, Binding::Block), Expr::Map(entries))
        }
        // What a namespace exports goes among the module's exports.
        "internal_module" => {
            let exports = Expr::Builtin("module", Vec::new(), node.site()).member("exports");
            Expr::Block(vec![
                block(node.field("body")?),
                Expr::assign(variable(node.field("name")?, Binding::Block), exports),
            ])
        }
        "if_statement" => branch(node),
        "switch_statement" => switch(node)?,
        "for_in_statement" => {
            let binding = node.field("kind").map_or(Binding::Nearest, |_| Binding::Block);
            Expr::each(pattern(node.field("left")?, binding), field(node, "right"), field(node, "body")).scoped()
        }
        "for_statement" => counting_loop(node),
        "while_statement" => Expr::While(Box::new(field(node, "condition")), Box::new(field(node, "body"))),
        "do_statement" => {
            let leave = Expr::when(field(node, "condition"), Expr::Null, Expr::Break);
            Expr::While(Box::new(Expr::Bool(true)), Box::new(Expr::Block(vec![field(node, "body"), leave])))
        }
        "try_statement" => {
            let handler = |clause: Node<'_>| {
                let error = clause.field("parameter").map_or(Pattern::Ignored, |it| pattern(it, Binding::Block));
                Expr::Block(vec![Expr::assign(error, Expr::UNKNOWN), field(clause, "body")]).scoped()
            };
            let handlers = node.field("handler").map(handler).into_iter().collect();
            Expr::Try { body: Box::new(field(node, "body")), handlers, finally: Box::new(field(node, "finalizer")) }
        }
        "return_statement" => Expr::Return(Box::new(node.first().map_or(Expr::Null, lower))),
        "throw_statement" => Expr::Block(vec![Expr::Block(all(node)), Expr::Throw]),
        // Where a jump to a label leads is not followed, so the code after it counts too.
        "break_statement" | "continue_statement" if node.field("label").is_some() => Expr::Null,
        "break_statement" => Expr::Break,
        "continue_statement" => Expr::Continue,
        "labeled_statement" => field(node, "body"),
        _ => return None,
    })
}

fn declaration(node: Node<'_>, binding: Binding) -> Expr {
    let declare = |it: Node<'_>| Some(Expr::assign(pattern(it.field("name")?, binding), field(it, "value")));
    Expr::Block(node.children().into_iter().filter_map(declare).collect())
}

/// The plain names that a declaration binds.
pub(super) fn declared_names(node: Node<'_>) -> Vec<Node<'_>> {
    let declarators = node.children().into_iter().filter(|child| child.kind() == "variable_declarator");
    [node]
        .into_iter()
        .chain(declarators)
        .filter_map(|it| it.field("name"))
        .filter(|it| it.kind().ends_with("identifier"))
        .collect()
}

fn variable(name: Node<'_>, binding: Binding) -> Pattern {
    Pattern::Variable(name.word().into(), binding)
}

pub(super) fn pattern(node: Node<'_>, binding: Binding) -> Pattern {
    let inner = |node: Option<Node<'_>>| node.map_or(Pattern::Ignored, |node| pattern(node, binding));
    let lower = || match node.kind() {
        "identifier" | "shorthand_property_identifier_pattern" => variable(node, binding),
        "member_expression" => Pattern::Entry(field(node, "object"), node.field("property").map_or(Expr::UNKNOWN, key)),
        "subscript_expression" => Pattern::Entry(field(node, "object"), field(node, "index")),
        "array_pattern" => {
            // Each comma starts a place, which may stay empty.
            let mut places = vec![Pattern::Ignored];
            for token in node.tokens().into_iter().filter(|token| !matches!(token.kind(), "[" | "]" | "comment")) {
                match places.last_mut().filter(|_| token.kind() != ",") {
                    Some(place) => *place = pattern(token, binding),
                    None => places.push(Pattern::Ignored),
                }
            }
            Pattern::List(places)
        }
        "object_pattern" => {
            let members = node.children().into_iter().map(|part| match part.kind() {
                "pair_pattern" => (part.field("key").map(Node::word), inner(part.field("value"))),
                "object_assignment_pattern" => (part.field("left").map(Node::word), pattern(part, binding)),
                "rest_pattern" => (Some("valueOf"), inner(part.first())),
                _ => (Some(part.word()), pattern(part, binding)),
            });
            Pattern::Members(members.map(|(name, pattern)| (name.unwrap_or_default().into(), pattern)).collect())
        }
        "rest_pattern" => Pattern::Rest(Box::new(inner(node.first()))),
        "assignment_pattern" | "object_assignment_pattern" => {
            Pattern::Default(Box::new(inner(node.field("left"))), field(node, "right"))
        }
        "required_parameter" | "optional_parameter" => match node.field("value") {
            Some(default) => {
                Pattern::Default(Box::new(inner(node.field("pattern"))), super::statements::lower(default))
            }
            None => inner(node.field("pattern")),
        },
        "parenthesized_expression" | "non_null_expression" => inner(node.first()),
        _ => Pattern::Ignored,
    };
    node.nested(lower).unwrap_or(Pattern::Ignored)
}

fn branch(node: Node<'_>) -> Expr {
    let (mut arms, mut next) = (Vec::new(), Some(node));
    while let Some(arm) = next.filter(|arm| arm.kind() == "if_statement") {
        arms.push((field(arm, "condition"), field(arm, "consequence")));
        next = arm.field("alternative").and_then(Node::first);
    }
    Expr::If(arms, Box::new(next.map_or(Expr::Null, lower)))
}

/// A loop of one round, which `break` leaves. Once a case has matched, all after it run.
fn switch(node: Node<'_>) -> Option<Expr> {
    const SUBJECT: &str = "<subject>";
    const MATCHED: &str = "<matched>";
    let set = |name: &str, binding, value| Expr::assign(Pattern::Variable(name.into(), binding), value);
    let cases = node.field("body")?.children();
    let matches = |value: Node<'_>| Expr::name(SUBJECT).binary(Operator::Equal, lower(value));
    let mut parts = Vec::new();
    for (at, case) in cases.iter().enumerate() {
        // Only as the last case is `default` sure to be reached by all that are left.
        let default = if at + 1 == cases.len() { Expr::Bool(true) } else { Expr::UNKNOWN };
        let mut body = vec![set(MATCHED, Binding::Nearest, Expr::Bool(true))];
        body.extend(case.fields("body").into_iter().map(lower));
        let condition = Expr::name(MATCHED).binary(Operator::Or, case.field("value").map_or(default, matches));
        parts.push(Expr::when(condition, Expr::Block(body), Expr::Null));
    }
    let once = Expr::each(Pattern::Ignored, Expr::List(vec![Expr::Null]), Expr::Block(parts));
    Some(
        Expr::Block(vec![
            set(SUBJECT, Binding::Block, field(node, "value")),
            set(MATCHED, Binding::Block, Expr::Bool(false)),
            once,
        ])
        .scoped(),
    )
}

/// `for (a; b; c)`. As `continue` does not skip `c`, that may also run before the body.
fn counting_loop(node: Node<'_>) -> Expr {
    let condition = node.field("condition").filter(|it| it.kind() != "empty_statement").map_or(Expr::Bool(true), lower);
    let step = Expr::when(Expr::UNKNOWN, field(node, "increment"), Expr::Null);
    let repeat = Expr::While(Box::new(Expr::Block(vec![step, condition])), Box::new(field(node, "body")));
    Expr::Block(vec![field(node, "initializer"), repeat]).scoped()
}

pub(super) fn function(node: Node<'_>) -> Expr {
    let given = node.field("parameters").map_or_else(|| node.field("parameter").into_iter().collect(), Node::children);
    let parameters = given.iter().map(|it| Parameter::One(pattern(*it, Binding::Block))).collect();
    // TypeScript's `constructor(private path)` also sets `this.path`.
    let fields = given.iter().filter(|it| it.has_token("accessibility_modifier") || it.has_token("readonly"));
    let keep = |name: Node<'_>| Expr::assign(Pattern::Entry(Expr::name("this"), key(name)), Expr::name(name.word()));
    let mut parts: Vec<_> = fields.filter_map(|it| it.field("pattern")).map(keep).collect();
    parts.push(match node.field("body") {
        Some(body) if body.kind() == "statement_block" => {
            node.nested(|| block(body)).unwrap_or_else(|| node.too_deep())
        }
        body => Expr::Return(Box::new(body.map_or(Expr::Null, lower))),
    });
    let mut body = Expr::Block(parts);
    if node.has_token("*") {
        body = body.generating();
    } else if node.has_token("async") {
        // Its caller goes on, whatever becomes of it.
        body = body.caught();
    }
    let name = node.field("name").map(Node::word).unwrap_or_default().into();
    let receiver = (node.kind() != "arrow_function").then(|| "this".into());
    Expr::Function(Rc::new(Function { name, receiver, parameters, body, is_getter: node.has_token("get") }))
}

pub(super) fn class(node: Node<'_>) -> Expr {
    let heritage = node.children().into_iter().find(|child| child.kind() == "class_heritage").and_then(Node::first);
    let base = heritage.and_then(|it| if it.kind() == "extends_clause" { it.field("value") } else { Some(it) });
    let bases = base.filter(|base| base.kind() != "implements_clause").map(lower).into_iter().collect();
    let member = |member: Node<'_>| match member.field("name").or_else(|| member.field("property")) {
        Some(_) if member.has_token("set") => Expr::Builtin("call-later", vec![function(member)], member.site()),
        Some(name) if member.kind() == "method_definition" => {
            Expr::assign(variable(name, Binding::Block), function(member))
        }
        Some(name) => Expr::assign(variable(name, Binding::Block), member.field("value").map_or(Expr::UNKNOWN, lower)),
        None => lower(member),
    };
    let members = node.field("body").iter().flat_map(|body| body.children()).map(member).collect();
    Expr::Class { bases, body: Box::new(Expr::Block(members)) }
}
