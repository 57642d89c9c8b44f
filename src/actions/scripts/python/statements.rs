//! Python's statements, functions and patterns, from the syntax tree to the IR.

use std::rc::Rc;

use crate::actions::scripts::ir::{Binding, Expr, Function, Name, Operator, Parameter, Pattern, YIELDED};
use crate::actions::scripts::tree::Node;

/// What is known of the function that is being lowered.
#[derive(Default)]
pub(super) struct Lowering {
    /// The names that `global` and `nonlocal` give to another scope.
    outer_names: Vec<(Name, Binding)>,
    pub yields: bool,
    is_class: bool,
}

impl Lowering {
    pub fn block(&mut self, node: Node<'_>) -> Expr {
        Expr::Block(node.children().into_iter().map(|child| self.lower(child)).collect())
    }

    pub fn field(&mut self, node: Node<'_>, name: &str) -> Expr {
        node.field(name).map_or(Expr::Null, |child| self.lower(child))
    }

    pub fn all(&mut self, node: Node<'_>) -> Vec<Expr> {
        node.children().into_iter().map(|child| self.lower(child)).collect()
    }

    pub fn lower(&mut self, node: Node<'_>) -> Expr {
        node.nested(|| self.statement(node).unwrap_or_else(|| self.expression(node))).unwrap_or_else(|| node.too_deep())
    }

    fn statement(&mut self, node: Node<'_>) -> Option<Expr> {
        Some(match node.kind() {
            "expression_statement"
                if node.first().is_some_and(|it| it.kind() == "identifier" && it.text().has_unknown()) =>
            {
                Expr::Unseen("a line of the code is unknown", node.site())
            }
            "block" | "expression_statement" | "ERROR" | "else_clause" | "finally_clause" => self.block(node),
            "pass_statement" | "future_import_statement" | "type_alias_statement" => Expr::Null,
            "import_statement" => Expr::Block(node.fields("name").into_iter().map(|name| self.import(name)).collect()),
            "import_from_statement" => self.import_from(node),
            "global_statement" | "nonlocal_statement" => {
                let binding = if node.kind() == "global_statement" { Binding::Module } else { Binding::Nearest };
                self.outer_names
                    .extend(node.children().into_iter().take(256).map(|name| (name.word().into(), binding)));
                Expr::Null
            }
            "assignment" => match (node.field("left"), node.field("right")) {
                (Some(left), Some(right)) => Expr::assign(self.pattern(left, Binding::Function), self.lower(right)),
                // The fields of a data class are declared by their types.
                (Some(left), None) if self.is_class => {
                    Expr::assign(self.pattern(left, Binding::Function), Expr::UNKNOWN)
                }
                _ => Expr::Null,
            },
            "augmented_assignment" => {
                let sign = node.field("operator")?.word().trim_end_matches('=');
                let value = super::expressions::operation(self.field(node, "left"), sign, self.field(node, "right"));
                Expr::assign(self.pattern(node.field("left")?, Binding::Function), value)
            }
            "if_statement" => self.branch(node),
            "match_statement" => self.choice(node),
            "for_statement" => {
                let pattern = self.pattern(node.field("left")?, Binding::Function);
                let each = Expr::each(pattern, self.field(node, "right"), self.field(node, "body"));
                self.with_else(each, node)
            }
            "while_statement" => {
                let repeat = Expr::While(Box::new(self.field(node, "condition")), Box::new(self.field(node, "body")));
                self.with_else(repeat, node)
            }
            "try_statement" => self.attempt(node),
            "with_statement" => self.with(node),
            "return_statement" => {
                let value = node.first().map_or(Expr::Null, |value| self.lower(value));
                let value = if self.yields { Expr::Block(vec![value, Expr::name(YIELDED)]) } else { value };
                Expr::Return(Box::new(value))
            }
            "raise_statement" => Expr::Block(vec![self.block(node), Expr::Throw]),
            "break_statement" => Expr::Break,
            "continue_statement" => Expr::Continue,
            "function_definition" | "class_definition" => self.definition(node, &[]),
            "decorated_definition" => {
                let decorators: Vec<_> = node.children().into_iter().filter(|it| it.kind() == "decorator").collect();
                self.definition(node.field("definition")?, &decorators)
            }
            "exec_statement" => Expr::Builtin("eval", vec![self.field(node, "code")], node.site()),
            _ => return None,
        })
    }

    fn variable(&self, name: &str, binding: Binding) -> Pattern {
        let outer = self.outer_names.iter().find(|(own, _)| **own == *name).filter(|_| binding == Binding::Function);
        Pattern::Variable(name.into(), outer.map_or(binding, |(_, binding)| *binding))
    }

    pub fn pattern(&mut self, node: Node<'_>, binding: Binding) -> Pattern {
        let lower = || match node.kind() {
            "identifier" => self.variable(node.word(), binding),
            "attribute" => {
                let name = node.field("attribute").map_or(Expr::UNKNOWN, |name| Expr::text(name.text()));
                Pattern::Entry(self.field(node, "object"), name)
            }
            "subscript" => Pattern::Entry(self.field(node, "value"), self.field(node, "subscript")),
            "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
                Pattern::List(node.children().into_iter().map(|child| self.pattern(child, binding)).collect())
            }
            "list_splat_pattern" | "list_splat" => Pattern::Rest(Box::new(self.first_pattern(node, binding))),
            "as_pattern_target" | "parenthesized_expression" | "typed_parameter" | "dictionary_splat_pattern" => {
                self.first_pattern(node, binding)
            }
            "default_parameter" | "typed_default_parameter" => {
                let name = node.field("name").map_or(Pattern::Ignored, |name| self.pattern(name, binding));
                Pattern::Default(Box::new(name), self.field(node, "value"))
            }
            _ => Pattern::Ignored,
        };
        node.nested(lower).unwrap_or(Pattern::Ignored)
    }

    fn first_pattern(&mut self, node: Node<'_>, binding: Binding) -> Pattern {
        node.first().map_or(Pattern::Ignored, |inner| self.pattern(inner, binding))
    }

    fn import(&self, node: Node<'_>) -> Expr {
        let (builtin, module, name) = match node.field("name").zip(node.field("alias")) {
            Some((module, alias)) => ("import", module, alias.word()),
            None => ("import-package", node, node.word().split('.').next().unwrap_or_default()),
        };
        let module = Expr::Builtin(builtin, vec![Expr::text(module.text())], node.site());
        Expr::assign(self.variable(name, Binding::Function), module)
    }

    fn import_from(&self, node: Node<'_>) -> Expr {
        let module = || node.field("module_name").map_or(Expr::UNKNOWN, |module| Expr::text(module.text()));
        if node.has_token("wildcard_import") {
            return Expr::Builtin(
                "import-all",
                vec![Expr::Builtin("import", vec![module()], node.site())],
                node.site(),
            );
        }
        let import = |item: Node<'_>| {
            let (name, alias) = item.field("name").zip(item.field("alias")).unwrap_or((item, item));
            let value = Expr::Builtin("import-member", vec![module(), Expr::text(name.text())], node.site());
            Expr::assign(self.variable(alias.word(), Binding::Function), value)
        };
        Expr::Block(node.fields("name").into_iter().map(import).collect())
    }

    fn branch(&mut self, node: Node<'_>) -> Expr {
        let (mut arms, mut otherwise) = (Vec::new(), Expr::Null);
        for arm in [node].into_iter().chain(node.fields("alternative")) {
            match arm.field("condition") {
                Some(condition) => arms.push((self.lower(condition), self.field(arm, "consequence"))),
                None => otherwise = self.field(arm, "body"),
            }
        }
        Expr::If(arms, Box::new(otherwise))
    }

    fn choice(&mut self, node: Node<'_>) -> Expr {
        const SUBJECT: &str = "<subject>";
        let subject = Expr::assign(Pattern::Variable(SUBJECT.into(), Binding::Block), self.field(node, "subject"));
        let mut arms = Vec::new();
        for case in node.field("body").iter().flat_map(|body| body.children()) {
            let patterns: Vec<_> = case.children().into_iter().filter(|it| it.kind() == "case_pattern").collect();
            let fits = if let [only] = patterns.as_slice() {
                self.fits(*only, &|| Expr::name(SUBJECT))
            } else {
                Expr::UNKNOWN
            };
            let guard = case.field("guard").map_or(Expr::Bool(true), |guard| self.block(guard));
            arms.push((fits.binary(Operator::And, guard), self.field(case, "consequence")));
        }
        Expr::Block(vec![subject, Expr::If(arms, Box::new(Expr::Null))]).scoped()
    }

    /// Whether a value fits the pattern of a `case`, which also binds its names. Strings and lists are decided.
    fn fits(&mut self, pattern: Node<'_>, value: &dyn Fn() -> Expr) -> Expr {
        const MAX_PARTS: usize = 16;
        let parts = pattern.children();
        let lower = || match (pattern.kind(), parts.as_slice()) {
            ("case_pattern", []) => {
                if pattern.word() == "_" {
                    Expr::Bool(true)
                } else {
                    Expr::UNKNOWN
                }
            }
            ("case_pattern", [inner]) => self.fits(*inner, value),
            ("string", _) => value().binary(Operator::Equal, self.lower(pattern)),
            ("dotted_name", [name]) => {
                Expr::Block(vec![Expr::assign(self.pattern(*name, Binding::Function), value()), Expr::Bool(true)])
            }
            ("union_pattern", _) if parts.len() <= MAX_PARTS && parts.iter().all(|it| it.kind() == "string") => {
                value().binary(Operator::In, Expr::List(self.all(pattern)))
            }
            ("list_pattern", _) if parts.len() <= MAX_PARTS => {
                let fixed = parts.iter().take_while(|it| !it.text().starts_with('*')).count();
                let length = Expr::Builtin("length", vec![value()], pattern.site());
                let start = length.signed(if fixed < parts.len() { ">=" } else { "==" }, Expr::Number(fixed as i64));
                parts
                    .iter()
                    .take(fixed)
                    .zip(0..)
                    .fold(start, |all, (part, at)| {
                        all.binary(
                            Operator::And,
                            self.fits(*part, &|| Expr::Index(Box::new(value()), Box::new(Expr::Number(at)))),
                        )
                    })
                    .binary(Operator::And, if fixed + 1 < parts.len() { Expr::UNKNOWN } else { Expr::Bool(true) })
            }
            _ => Expr::UNKNOWN,
        };
        // Each level repeats the value's expression, and so does not go deep.
        if pattern.text().len() > 512 { Expr::UNKNOWN } else { pattern.nested(lower).unwrap_or(Expr::UNKNOWN) }
    }

    /// A loop's `else` is skipped after a `break`.
    fn with_else(&mut self, repeat: Expr, node: Node<'_>) -> Expr {
        match node.field("alternative") {
            Some(otherwise) => Expr::Block(vec![repeat, Expr::when(Expr::UNKNOWN, self.lower(otherwise), Expr::Null)]),
            None => repeat,
        }
    }

    fn attempt(&mut self, node: Node<'_>) -> Expr {
        let (mut body, mut handlers, mut finally) = (Vec::new(), Vec::new(), Expr::Null);
        for part in node.children() {
            match part.kind() {
                "block" | "else_clause" => body.extend(self.all(part)),
                "finally_clause" => finally = self.lower(part),
                _ => handlers.push(self.block(part)),
            }
        }
        Expr::Try { body: Box::new(Expr::Block(body)), handlers, finally: Box::new(finally) }
    }

    fn with(&mut self, node: Node<'_>) -> Expr {
        let mut parts = Vec::new();
        for item in node.first().iter().flat_map(|clause| clause.children()).filter_map(|item| item.field("value")) {
            let target = item.field("alias").filter(|_| item.kind() == "as_pattern");
            let context = target.and(item.first()).unwrap_or(item);
            let entered = Expr::Builtin("enter", vec![self.lower(context)], context.site());
            parts
                .push(Expr::assign(target.map_or(Pattern::Ignored, |it| self.pattern(it, Binding::Function)), entered));
        }
        // A context such as `suppress` or `pytest.raises` may swallow an error.
        let swallows =
            ["suppress", "aises"].iter().any(|word| node.first().is_some_and(|it| it.text().contains(*word)));
        let body = self.field(node, "body");
        parts.push(if swallows { body.caught() } else { body });
        Expr::Contexts(Box::new(Expr::Block(parts)))
    }

    fn definition(&mut self, node: Node<'_>, decorators: &[Node<'_>]) -> Expr {
        let name = node.field("name").map(Node::word).unwrap_or_default();
        let decorator_is =
            |names: &[&str], it: &Node<'_>| names.contains(&it.word().rsplit(['.', '@']).next().unwrap_or_default());
        let has = |names: &[&str]| decorators.iter().any(|it| decorator_is(names, it));
        if has(&["setter", "deleter"]) {
            return Expr::Builtin("call-later", vec![self.function(node, name, true, false)], node.site());
        }
        let mut value = if node.kind() == "class_definition" {
            let is_base = |base: &Node<'_>| {
                base.kind() != "keyword_argument" && !matches!(base.word(), "object" | "ABC" | "abc.ABC")
            };
            let bases = node
                .field("superclasses")
                .iter()
                .flat_map(|list| list.children())
                .filter(is_base)
                .map(|it| self.lower(it))
                .collect();
            Expr::Class { bases, body: Box::new(Self { is_class: true, ..Self::default() }.field(node, "body")) }
        } else {
            self.function(node, name, self.is_class && !has(&["staticmethod"]), has(&["property", "cached_property"]))
        };
        const PLAIN: [&str; 7] = [
            "staticmethod",
            "classmethod",
            "property",
            "cached_property",
            "contextmanager",
            "dataclass",
            "abstractmethod",
        ];
        let others: Vec<_> =
            decorators.iter().filter(|it| !decorator_is(&PLAIN, it)).map(|it| self.block(*it)).collect();
        if !others.is_empty() {
            value = Expr::Builtin("decorated", [value].into_iter().chain(others).collect(), node.site());
        }
        Expr::assign(self.variable(name, Binding::Function), value)
    }

    pub fn function(&mut self, node: Node<'_>, name: &str, is_method: bool, is_getter: bool) -> Expr {
        let mut inner = Self::default();
        let mut parameters = Vec::new();
        for parameter in node.field("parameters").iter().flat_map(|list| list.children()) {
            let pattern = inner.pattern(parameter, Binding::Block);
            match parameter.kind() {
                "positional_separator" => {}
                "keyword_separator" => parameters.push(Parameter::One(Pattern::Rest(Box::new(Pattern::Ignored)))),
                _ if parameter.text().starts_with("**") => parameters.push(Parameter::Keywords(pattern)),
                _ => parameters.push(Parameter::One(pattern)),
            }
        }
        let receiver = match parameters.first() {
            Some(Parameter::One(Pattern::Variable(name, _))) if is_method => Some(name.clone()),
            _ => None,
        };
        parameters.drain(..usize::from(receiver.is_some()));
        let mut body = inner.field(node, "body");
        if node.kind() == "lambda" {
            body = Expr::Return(Box::new(body));
        } else if inner.yields {
            body = body.generating();
        } else if node.has_token("async") {
            // Its caller goes on, whatever becomes of it.
            body = Expr::Block(vec![body.caught(), Expr::Return(Box::new(Expr::Null))]);
        }
        Expr::Function(Rc::new(Function { name: name.into(), receiver, parameters, body, is_getter }))
    }
}
