//! JavaScript's expressions, from the syntax tree to the IR. A promise stands for its result.

use super::statements::{all, class, field, function, lower, pattern};
use crate::actions::scripts::escapes::{Stray, unescaped};
use crate::actions::scripts::ir::{Binding, Expr, Operator};
use crate::actions::scripts::tree::Node;

pub(super) fn expression(node: Node<'_>) -> Expr {
    known_expression(node).unwrap_or_else(|| Expr::Unknown(all(node)))
}

fn known_expression(node: Node<'_>) -> Option<Expr> {
    Some(match node.kind() {
        "identifier" if node.text().has_wildcard() => Expr::UNKNOWN,
        "identifier" | "shorthand_property_identifier" | "this" | "super" => Expr::name(node.word()),
        "null" | "undefined" => Expr::Null,
        "true" | "false" => Expr::Bool(node.kind() == "true"),
        "number" => Expr::Number(node.text().parse()?),
        "string" => Expr::text(&unescaped(node.text().get(1..node.text().len().saturating_sub(1))?, Stray::Dropped)),
        "template_string" => {
            let (texts, values) = template(node);
            let mut values = values.into_iter();
            Expr::Template(texts.into_iter().flat_map(|text| [Some(text), values.next()]).flatten().collect())
        }
        "regex" => Expr::Builtin("regex", vec![Expr::text(node.text())], node.site()),
        "yield_expression" => node.first().map_or(Expr::Null, lower).yielded(node.has_token("*"), node.site()),
        "array" => Expr::List(all(node)),
        "object" => Expr::Map(node.children().into_iter().map(entry).collect()),
        "spread_element" => Expr::Spread(Box::new(lower(node.first()?))),
        "parenthesized_expression"
        | "await_expression"
        | "as_expression"
        | "satisfies_expression"
        | "non_null_expression" => lower(node.first()?),
        "type_assertion" => lower(node.children().pop()?),
        "sequence_expression" => Expr::Block(all(node)),
        "meta_property" => Expr::name(node.word()),
        "member_expression" => field(node, "object").member(node.field("property")?.word()),
        "subscript_expression" => Expr::Index(Box::new(field(node, "object")), Box::new(field(node, "index"))),
        "call_expression" | "new_expression" => call(node)?,
        "unary_expression" => match node.field("operator")?.kind() {
            "!" => field(node, "argument").negated(),
            "-" => Expr::Number(node.text().parse()?),
            "typeof" => Expr::Block(vec![field(node, "argument"), Expr::UNKNOWN]),
            "delete" => Expr::assign(pattern(node.field("argument")?, Binding::Nearest), Expr::Null),
            _ => return None,
        },
        "update_expression" => Expr::assign(pattern(node.field("argument")?, Binding::Nearest), Expr::UNKNOWN),
        "binary_expression" => operation(node, node.field("operator")?.kind()),
        "ternary_expression" => {
            Expr::when(field(node, "condition"), field(node, "consequence"), field(node, "alternative"))
        }
        "assignment_expression" => Expr::assign(pattern(node.field("left")?, Binding::Nearest), field(node, "right")),
        "augmented_assignment_expression" => {
            let sign = node.field("operator")?.kind().strip_suffix('=')?;
            Expr::assign(pattern(node.field("left")?, Binding::Nearest), operation(node, sign))
        }
        "arrow_function" | "function_expression" | "function" | "generator_function" => function(node),
        "class" => class(node),
        _ => return None,
    })
}

fn operation(node: Node<'_>, sign: &str) -> Expr {
    let (left, right) = (field(node, "left"), field(node, "right"));
    match sign {
        "??" => left.binary(Operator::Default, right),
        "instanceof" => Expr::Block(vec![left, Expr::UNKNOWN]),
        _ => left.signed(sign, right),
    }
}

/// The name of a member.
pub(super) fn key(node: Node<'_>) -> Expr {
    match node.kind() {
        "computed_property_name" => node.first().map_or(Expr::UNKNOWN, lower),
        "string" => lower(node),
        _ => Expr::text(node.text()),
    }
}

fn entry(node: Node<'_>) -> (Expr, Expr) {
    let name = |name: &str| node.field(name).map_or(Expr::UNKNOWN, key);
    match node.kind() {
        "pair" => (name("key"), field(node, "value")),
        "method_definition" => (name("name"), node.nested(|| function(node)).unwrap_or_else(|| node.too_deep())),
        "shorthand_property_identifier" => (key(node), lower(node)),
        _ => (lower(node), Expr::Null),
    }
}

/// The texts of a template, and the values between them.
fn template(node: Node<'_>) -> (Vec<Expr>, Vec<Expr>) {
    let (mut texts, mut values) = (Vec::new(), Vec::new());
    let text = |bytes| Expr::text(&unescaped(node.source(bytes), Stray::Dropped));
    let (mut start, end) = (node.site().bytes.start + 1, node.site().bytes.end.saturating_sub(1));
    for part in node.children().into_iter().filter(|part| part.kind() == "template_substitution") {
        texts.push(text(start..part.site().bytes.start));
        values.push(Expr::Block(all(part)));
        start = part.site().bytes.end;
    }
    texts.push(text(start..end));
    (texts, values)
}

fn call(node: Node<'_>) -> Option<Expr> {
    let function = node.field("function").or_else(|| node.field("constructor"))?;
    let arguments = match node.field("arguments") {
        Some(tagged) if tagged.kind() == "template_string" => {
            let (texts, values) = template(tagged);
            [Expr::List(texts)].into_iter().chain(values).collect()
        }
        list => list.map(all).unwrap_or_default(),
    };
    Some(match function.kind() {
        "import" => Expr::Builtin("import", arguments, node.site()),
        "super" => Expr::name("super").member("constructor").call(arguments, node.site()),
        // Bun's shell runs only once it has all its settings, as in $`ls`.cwd(folder).
        "member_expression" if function.text().starts_with("$`") && function.field("property")?.word() == "cwd" => {
            let folder = Expr::name("Bun.Folder").call(arguments, node.site());
            let entered = Expr::Builtin("enter", vec![folder], node.site());
            Expr::Contexts(Box::new(Expr::Block(vec![entered, field(function, "object")])))
        }
        _ => lower(function).call(arguments, node.site()),
    })
}
