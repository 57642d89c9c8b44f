//! Python's expressions, from the syntax tree to the IR.

use super::statements::Lowering;
use crate::actions::scripts::escapes::{Stray, unescaped};
use crate::actions::scripts::ir::{Binding, Call, Expr, Operator, Pattern};
use crate::actions::scripts::tree::Node;

/// More loops and conditions than any comprehension has.
const MAX_CLAUSES: usize = 16;

impl Lowering {
    pub fn expression(&mut self, node: Node<'_>) -> Expr {
        self.known_expression(node).unwrap_or_else(|| Expr::Unknown(self.all(node)))
    }

    fn known_expression(&mut self, node: Node<'_>) -> Option<Expr> {
        Some(match node.kind() {
            "identifier" if let Some(magic) = super::ipython::line(node.text(), || node.site()) => magic,
            "identifier" if node.text().has_wildcard() => Expr::UNKNOWN,
            "identifier" => Expr::name(node.word()),
            "none" => Expr::Null,
            "true" | "false" => Expr::Bool(node.kind() == "true"),
            "integer" => Expr::Number(node.text().parse()?),
            "unary_operator" => Expr::Number(node.text().parse()?),
            "string" => self.string(node),
            "concatenated_string" => Expr::Template(self.all(node)),
            "list" | "tuple" | "set" | "expression_list" => Expr::List(self.all(node)),
            "list_splat" | "dictionary_splat" => Expr::Spread(Box::new(self.lower(node.first()?))),
            "dictionary" => Expr::Map(node.children().into_iter().map(|entry| self.entry(entry)).collect()),
            "list_comprehension" | "set_comprehension" | "generator_expression" | "dictionary_comprehension" => {
                self.comprehension(node)?
            }
            "parenthesized_expression" | "await" => self.lower(node.first()?),
            "attribute" => self.field(node, "object").member(node.field("attribute")?.word()),
            "subscript" => self.subscript(node)?,
            "call" => self.call(node)?,
            "not_operator" => self.field(node, "argument").negated(),
            "binary_operator" | "boolean_operator" => {
                operation(self.field(node, "left"), node.field("operator")?.word(), self.field(node, "right"))
            }
            "comparison_operator" => {
                let ([left, right], [sign]) =
                    (node.children().try_into().ok()?, node.fields("operators").try_into().ok()?);
                operation(self.lower(left), sign.kind(), self.lower(right))
            }
            "conditional_expression" => {
                let [value, condition, otherwise] = node.children().try_into().ok()?;
                Expr::when(self.lower(condition), self.lower(value), self.lower(otherwise))
            }
            "named_expression" => {
                Expr::assign(self.pattern(node.field("name")?, Binding::Function), self.field(node, "value"))
            }
            "as_pattern" => Expr::assign(self.pattern(node.field("alias")?, Binding::Function), Expr::UNKNOWN),
            "lambda" => self.function(node, "", false, false),
            "yield" => {
                self.yields = true;
                let value = node.first().map_or(Expr::Null, |value| self.lower(value));
                value.yielded(node.has_token("from"), node.site())
            }
            _ => return None,
        })
    }

    fn entry(&mut self, node: Node<'_>) -> (Expr, Expr) {
        match node.kind() {
            "pair" => (self.field(node, "key"), self.field(node, "value")),
            _ => (self.lower(node), Expr::Null),
        }
    }

    fn string(&mut self, node: Node<'_>) -> Expr {
        let children = node.children();
        let prefix = children.first().map(|start| start.word().to_ascii_lowercase()).unwrap_or_default();
        let mut parts = Vec::new();
        for part in children {
            match part.kind() {
                "string_content" => {
                    let mut text =
                        if prefix.contains('r') { part.text().to_owned() } else { unescaped(part.text(), Stray::Kept) };
                    if prefix.contains('f') {
                        text = text.replace("{{", '{').replace("}}", '}');
                    }
                    parts.push(Expr::text(&text.replace("\r\n", '\n')));
                }
                "interpolation" => {
                    let value = self.field(part, "expression");
                    parts.push(match (part.field("type_conversion").map(Node::word), part.field("format_specifier")) {
                        (None | Some("!s"), None) if !part.has_token("=") => value,
                        (Some("!r"), None) => Expr::Builtin("shell-quote", vec![value], part.site()),
                        _ => Expr::Unknown(vec![value]),
                    });
                }
                _ => {}
            }
        }
        match parts.as_slice() {
            [Expr::Text(text)] => Expr::Text(text.clone()),
            _ => Expr::Template(parts),
        }
    }

    fn subscript(&mut self, node: Node<'_>) -> Option<Expr> {
        let key = node.field("subscript")?;
        let object = self.field(node, "value");
        if key.kind() != "slice" {
            return Some(Expr::Index(Box::new(object), Box::new(self.lower(key))));
        }
        let mut bounds = vec![object, Expr::Null];
        for token in key.tokens() {
            match bounds.last_mut().filter(|_| token.kind() != ":") {
                Some(bound) => *bound = self.lower(token),
                None => bounds.push(Expr::Null),
            }
        }
        Some(if bounds.len() == 3 { Expr::Builtin("slice", bounds, node.site()) } else { Expr::Unknown(bounds) })
    }

    fn call(&mut self, node: Node<'_>) -> Option<Expr> {
        let (function, list) = (node.field("function")?, node.field("arguments")?);
        if function.word() == "super" {
            return Some(Expr::name("super"));
        }
        let mut call =
            Call { callee: self.lower(function), arguments: Vec::new(), keywords: Vec::new(), site: node.site() };
        for argument in if list.kind() == "argument_list" { list.children() } else { vec![list] } {
            match argument.kind() {
                "keyword_argument" => {
                    let name = argument.field("name").map(Node::word).unwrap_or_default();
                    call.keywords.push((name.into(), self.field(argument, "value")));
                }
                "dictionary_splat" => call.keywords.push(("".into(), self.lower(argument))),
                _ => call.arguments.push(self.lower(argument)),
            }
        }
        Some(Expr::Call(Box::new(call)))
    }

    /// `[f(x) for x in xs if c]` is a loop that fills a list.
    fn comprehension(&mut self, node: Node<'_>) -> Option<Expr> {
        const MADE: &str = "<made>";
        let (body, clauses) = (node.field("body")?, node.children());
        let clauses = clauses.get(1..).filter(|clauses| clauses.len() <= MAX_CLAUSES)?;
        let (empty, mut round) = if body.kind() == "pair" {
            let (key, value) = self.entry(body);
            (Expr::Map(Vec::new()), Expr::assign(Pattern::Entry(Expr::name(MADE), key), value))
        } else {
            (Expr::List(Vec::new()), Expr::Builtin("push", vec![Expr::name(MADE), self.lower(body)], node.site()))
        };
        for clause in clauses.iter().rev() {
            round = match clause.field("left") {
                Some(left) => Expr::each(self.pattern(left, Binding::Block), self.field(*clause, "right"), round),
                None => Expr::when(self.block(*clause), round, Expr::Null),
            };
        }
        Some(
            Expr::Block(vec![
                Expr::assign(Pattern::Variable(MADE.into(), Binding::Block), empty),
                round,
                Expr::name(MADE),
            ])
            .scoped(),
        )
    }
}

pub(super) fn operation(left: Expr, sign: &str, right: Expr) -> Expr {
    match sign {
        "/" => left.binary(Operator::Divide, right),
        "%" => left.binary(Operator::Modulo, right),
        "is" => left.binary(Operator::Equal, right),
        "is not" => left.binary(Operator::Equal, right).negated(),
        "in" => left.binary(Operator::In, right),
        "not in" => left.binary(Operator::In, right).negated(),
        // The flags of `os.open` are letters of a mode.
        "|" => Expr::Builtin("flags", vec![left, right], Default::default()),
        _ => left.signed(sign, right),
    }
}
