//! The syntax of JavaScript's expressions, by precedence climbing.

use super::Parser;
use crate::actions::scripts::tree::descent::{Class, Mark};

/// How tightly operators bind.
const LOOSEST: u8 = 1;
const RELATION: u8 = 8;
const POWER: u8 = 12;

fn precedence(sign: &str) -> u8 {
    match sign {
        "??" => LOOSEST,
        "||" => 2,
        "&&" => 3,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "==" | "!=" | "===" | "!==" => 7,
        "<" | ">" | "<=" | ">=" | "in" | "instanceof" | "as" | "satisfies" => RELATION,
        "<<" | ">>" | ">>>" => 9,
        "+" | "-" => 10,
        "*" | "/" | "%" => 11,
        "**" => POWER,
        _ => 0,
    }
}

/// The keywords that start no expression.
#[rustfmt::skip]
fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "break" | "case" | "catch" | "const" | "continue" | "default" | "do" | "else" | "export" | "extends" | "finally"
            | "for" | "if" | "in" | "instanceof" | "return" | "switch" | "throw" | "try" | "var" | "while" | "with"
    )
}

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Option<()> {
        let mark = self.mark();
        self.assignment()?;
        if self.word == "," {
            while self.eat(",") {
                self.assignment()?;
            }
            self.close(mark, "sequence_expression");
        }
        Some(())
    }

    pub(super) fn parenthesized(&mut self) -> Option<()> {
        self.enclosed(["(", ")"], "parenthesized_expression")
    }

    fn enclosed(&mut self, [opener, closer]: [&str; 2], kind: &'a str) -> Option<()> {
        let mark = self.mark();
        self.expect(opener)?;
        self.expression()?;
        self.expect(closer)?;
        self.close(mark, kind);
        Some(())
    }

    /// Any expression without a comma.
    pub(super) fn assignment(&mut self) -> Option<()> {
        self.nested(|parser| if parser.is_at_arrow() { parser.arrow() } else { parser.plain_assignment() })
    }

    fn plain_assignment(&mut self) -> Option<()> {
        let mark = self.mark();
        if self.eat("yield") {
            if self.keep_if("*") || !self.token.starts_line && self.starts_operand(self.place()) {
                self.assignment()?;
            }
            self.close(mark, "yield_expression");
            return Some(());
        }
        if matches!(self.word, "[" | "{") && self.word_at(self.after_group(self.place())) == "=" {
            self.pattern()?;
        } else {
            self.operation(LOOSEST)?;
        }
        let kind = match self.operator() {
            ("?", _) => {
                self.field("condition");
                self.advance();
                self.read("consequence", Self::assignment)?;
                self.expect(":")?;
                self.read("alternative", Self::assignment).map(|()| "ternary_expression")?
            }
            // The comparisons that end so have been taken.
            (sign, count) if sign.ends_with('=') => {
                self.field("left");
                self.keep_as(sign, count).field("operator");
                self.read("right", Self::assignment)?;
                if sign == "=" { "assignment_expression" } else { "augmented_assignment_expression" }
            }
            _ => return Some(()),
        };
        self.close(mark, kind);
        Some(())
    }

    /// The current operator, and how many tokens make it.
    fn operator(&self) -> (&'a str, usize) {
        if self.word != ">" {
            return (self.word, 1);
        }
        let joined = |count: usize| {
            let place = self.place() + count;
            if self.token_at(place).start == self.token_at(place - 1).end { self.word_at(place) } else { "" }
        };
        match [joined(1), joined(2), joined(3)] {
            [">", ">", "="] => (">>>=", 4),
            [">", ">", _] => (">>>", 3),
            [">", "=", _] => (">>=", 3),
            [">", ..] => (">>", 2),
            ["=", ..] => (">=", 2),
            _ => (">", 1),
        }
    }

    /// An expression whose operators bind at least so tightly.
    fn operation(&mut self, least: u8) -> Option<()> {
        let mark = self.mark();
        self.operand()?;
        loop {
            let (sign, count) = self.operator();
            let own = precedence(sign);
            if own < least {
                return Some(());
            } else if matches!(sign, "as" | "satisfies") {
                if !self.has_types() || self.token.starts_line {
                    return Some(());
                }
                self.advance();
                self.skip_type()?;
                self.close(mark, "as_expression");
                continue;
            }
            self.field("left");
            self.keep_as(sign, count).field("operator");
            self.nested(|parser| parser.operation(if own == POWER { own } else { own + 1 }))?;
            self.field("right");
            self.close(mark, "binary_expression");
        }
    }

    fn starts_operand(&self, place: usize) -> bool {
        match (self.token_at(place).class, self.word_at(place)) {
            (Class::Name, word) => !is_reserved(word),
            (Class::Sign, sign) => matches!(sign, "(" | "[" | "{" | "!" | "~" | "-" | "+" | "++" | "--"),
            (class, _) => matches!(class, Class::Number | Class::Text | Class::Quote | Class::Regex),
        }
    }

    fn operand(&mut self) -> Option<()> {
        let mark = self.mark();
        let kind = match self.word {
            "!" | "~" | "-" | "+" | "typeof" | "void" | "delete" => "unary_expression",
            "++" | "--" => "update_expression",
            "await" if self.starts_operand(self.place() + 1) => "await_expression",
            "<" if self.has_types() => {
                self.type_parameters()?;
                return self.nested(Self::operand);
            }
            _ => {
                self.postfix()?;
                if matches!(self.word, "++" | "--") && !self.token.starts_line {
                    self.field("argument");
                    self.advance();
                    self.close(mark, "update_expression");
                }
                return Some(());
            }
        };
        self.keep().field("operator");
        self.read("argument", |parser| parser.nested(Self::operand))?;
        self.close(mark, kind);
        Some(())
    }

    /// An operand with its members and calls.
    pub(super) fn postfix(&mut self) -> Option<()> {
        let mark = self.mark();
        self.primary()?;
        self.suffixes(mark, true)
    }

    fn suffixes(&mut self, mark: Mark, takes_calls: bool) -> Option<()> {
        loop {
            let has_point = self.eat("?.") || self.eat(".");
            if self.word == "<" && self.is_at_type_arguments() {
                self.type_parameters()?;
            }
            let kind = match self.word {
                "(" if !takes_calls => return Some(()),
                "(" => {
                    self.field("function");
                    self.read("arguments", Self::arguments).map(|()| "call_expression")?
                }
                "[" => {
                    self.field("object");
                    self.advance();
                    self.read("index", Self::expression)?;
                    self.expect("]").map(|()| "subscript_expression")?
                }
                "!" if self.has_types() && !self.token.starts_line => {
                    self.advance();
                    continue;
                }
                _ if self.is(Class::Quote) => {
                    self.field("function");
                    self.read("arguments", Self::template).map(|()| "call_expression")?
                }
                _ if has_point => {
                    self.field("object");
                    self.name("property_identifier")?.field("property");
                    "member_expression"
                }
                _ => return Some(()),
            };
            self.close(mark, kind);
        }
    }

    fn arguments(&mut self) -> Option<()> {
        let mark = self.mark();
        self.advance();
        self.items(")", Self::element)?;
        self.close(mark, "arguments");
        Some(())
    }

    /// An expression, or what spreads one.
    fn element(&mut self) -> Option<()> {
        let mark = self.mark();
        let spreads = self.eat("...");
        self.assignment()?;
        if spreads {
            self.close(mark, "spread_element");
        }
        Some(())
    }

    pub(super) fn primary(&mut self) -> Option<()> {
        let mark = self.mark();
        let kind = match (self.token.class, self.word) {
            (Class::Number, _) => "number",
            (Class::Text, _) => "string",
            (Class::Regex, _) => "regex",
            (Class::Quote, _) => return self.template(),
            (_, "(") => return self.parenthesized(),
            (_, "[") => return self.array(),
            (_, "{") => {
                self.advance();
                self.items("}", Self::entry)?;
                self.close(mark, "object");
                return Some(());
            }
            (_, "class") => return self.class("class"),
            (_, "function" | "async") if self.is_at_function() => return self.function("function_expression"),
            (_, "import" | "new") if self.next_word() == "." => {
                self.go_to(self.place() + 2);
                "meta_property"
            }
            (_, "new") => return self.nested(Self::construction),
            (_, word @ ("this" | "super" | "import" | "null" | "undefined" | "true" | "false")) => word,
            (Class::Name, word) if !is_reserved(word) => "identifier",
            _ => return None,
        };
        self.advance();
        self.close(mark, kind);
        Some(())
    }

    fn construction(&mut self) -> Option<()> {
        let mark = self.mark();
        self.advance();
        let constructor = self.mark();
        self.primary()?;
        self.suffixes(constructor, false)?;
        self.field("constructor");
        if self.word == "(" {
            self.read("arguments", Self::arguments)?;
        }
        self.close(mark, "new_expression");
        Some(())
    }

    fn array(&mut self) -> Option<()> {
        let mark = self.mark();
        self.advance();
        self.items("]", |parser| if parser.word == "," { Some(()) } else { parser.element() })?;
        self.close(mark, "array");
        Some(())
    }

    fn entry(&mut self) -> Option<()> {
        if self.word == "..." {
            return self.element();
        } else if matches!(self.next_word(), "," | "}") {
            return self.name("shorthand_property_identifier").map(drop);
        }
        let mark = self.mark();
        self.modifiers();
        self.key()?;
        if !self.eat(":") {
            self.field("name");
            return self.rest_of_function(mark, ["method_definition"; 2]);
        }
        self.field("key");
        self.read("value", Self::assignment)?;
        self.close(mark, "pair");
        Some(())
    }

    fn template(&mut self) -> Option<()> {
        let mark = self.mark();
        self.advance();
        while !self.is(Class::EndQuote) {
            self.enclosed(["${", "}"], "template_substitution")?;
        }
        self.advance();
        self.close(mark, "template_string");
        Some(())
    }
}
