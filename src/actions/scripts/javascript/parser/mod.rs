//! The syntax of JavaScript and TypeScript, without JSX.

mod expressions;
mod functions;
mod lexer;
mod modules;
mod types;

use crate::actions::scripts::tree::Parsed;
use crate::actions::scripts::tree::descent::{Class, Descent};
use crate::model::SymbolicStr;

/// They differ where `a < b > (c)` is a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    JavaScript,
    TypeScript,
}

type Parser<'a> = Descent<'a, Syntax>;

pub(super) fn parse(source: &SymbolicStr, syntax: Syntax) -> Parsed<'_> {
    Parser::parse(syntax, source, lexer::tokens(source.encoded()), |parser| {
        parser.each_until(usize::MAX, Parser::statement)
    })
}

impl<'a> Parser<'a> {
    fn each_until(&mut self, end: usize, part: fn(&mut Self) -> Option<()>) {
        while self.place() < end && !self.is(Class::End) {
            self.recovering(part, |parser| {
                while parser.place() < end && !parser.token.starts_line && !parser.eat(";") {
                    parser.advance();
                }
            });
        }
    }

    /// A node of all the parts between two braces.
    fn braced(&mut self, kind: &'a str, part: fn(&mut Self) -> Option<()>) -> Option<()> {
        let (mark, end) = (self.mark(), self.token.partner as usize);
        self.expect("{")?;
        self.each_until(end, part);
        let closed = self.expect("}");
        self.close(mark, kind);
        closed
    }

    fn block(&mut self) -> Option<()> {
        self.braced("statement_block", Self::statement)
    }

    /// A statement within another.
    fn body(&mut self) -> Option<()> {
        self.nested(Self::statement)
    }

    fn is_at_statement_end(&self) -> bool {
        self.token.starts_line || matches!(self.word, ";" | "}")
    }

    /// It may be left out at the end of a line or a block.
    fn semicolon(&mut self) -> Option<()> {
        (self.eat(";") || self.is_at_statement_end()).then_some(())
    }

    /// Whether a name follows on the same line, which shows that the current word is a keyword here.
    fn is_before_name(&self) -> bool {
        let next = self.next();
        next.class == Class::Name && !next.starts_line && !matches!(self.next_word(), "in" | "instanceof" | "as")
    }

    fn statement(&mut self) -> Option<()> {
        let mark = self.mark();
        let kind = match self.word {
            "{" => return self.block(),
            "if" => return self.branches(),
            ";" => self.expect(";").map(|()| "empty_statement")?,
            "for" => self.for_loop()?,
            "while" | "with" => {
                let kind = if self.word == "while" { "while_statement" } else { "with_statement" };
                self.advance();
                self.read("condition", Self::parenthesized)?;
                self.read("body", Self::body).map(|()| kind)?
            }
            "do" => {
                self.advance();
                self.read("body", Self::body)?;
                self.expect("while")?;
                self.read("condition", Self::parenthesized)?;
                self.eat(";");
                "do_statement"
            }
            "switch" => {
                self.advance();
                self.read("value", Self::parenthesized)?;
                self.read("body", |parser| parser.braced("switch_body", Self::case)).map(|()| "switch_statement")?
            }
            "try" => self.attempt()?,
            "return" => self.jump("return_statement")?,
            "throw" => self.jump("throw_statement")?,
            "break" => self.jump("break_statement")?,
            "continue" => self.jump("continue_statement")?,
            "debugger" => self.jump("debugger_statement")?,
            "import" if !matches!(self.next_word(), "(" | ".") => self.import()?,
            "export" => self.export()?,
            "@" => return self.decorator(),
            _ if self.is_at_declaration() => return self.declaration(),
            _ if self.is(Class::Name) && self.next_word() == ":" => {
                self.go_to(self.place() + 2);
                self.read("body", Self::body).map(|()| "labeled_statement")?
            }
            _ => {
                self.expression()?;
                self.semicolon().map(|()| "expression_statement")?
            }
        };
        self.close(mark, kind);
        Some(())
    }

    /// What follows the keyword is a value, or for `break` and `continue` a label.
    fn jump(&mut self, kind: &'a str) -> Option<&'a str> {
        self.advance();
        if !self.is_at_statement_end() {
            self.read("label", Self::expression)?;
        }
        self.semicolon().map(|()| kind)
    }

    fn is_at_declaration(&self) -> bool {
        self.is_at_variables() || self.is_at_function() || self.word == "class" || self.is_at_typed_declaration()
    }

    fn is_at_variables(&self) -> bool {
        match self.word {
            "var" | "const" => self.next_word() != "enum",
            "let" => self.next().class == Class::Name || matches!(self.next_word(), "[" | "{"),
            "using" => self.is_before_name() && self.next_word() != "of",
            "await" => self.next_word() == "using" && self.token_at(self.place() + 2).class == Class::Name,
            _ => false,
        }
    }

    fn declaration(&mut self) -> Option<()> {
        if self.is_at_variables() {
            self.variables()?;
            self.semicolon()
        } else if self.is_at_function() {
            self.function("function_declaration")
        } else if self.word == "class" {
            self.class("class_declaration")
        } else {
            self.typed_declaration()
        }
    }

    fn variables(&mut self) -> Option<()> {
        let (mark, kind) =
            (self.mark(), if self.word == "var" { "variable_declaration" } else { "lexical_declaration" });
        self.eat("await");
        loop {
            self.advance();
            let declarator = self.mark();
            self.read("name", Self::binding)?;
            self.optional_mark();
            self.annotation()?;
            if self.eat("=") {
                self.read("value", Self::assignment)?;
            }
            self.close(declarator, "variable_declarator");
            if self.word != "," {
                self.close(mark, kind);
                return Some(());
            }
        }
    }

    /// Without recursion, since a chain of `else if` may be long.
    fn branches(&mut self) -> Option<()> {
        let mut open = Vec::new();
        loop {
            open.push((self.mark(), "if_statement"));
            self.advance();
            self.read("condition", Self::parenthesized)?;
            self.read("consequence", Self::body)?;
            if self.word != "else" {
                break;
            }
            open.push((self.mark(), "else_clause"));
            self.advance();
            if self.word != "if" {
                self.body()?;
                break;
            }
        }
        for (mark, kind) in open.into_iter().rev() {
            self.close(mark, kind).field(if kind == "else_clause" { "alternative" } else { "" });
        }
        Some(())
    }

    fn for_loop(&mut self) -> Option<&'a str> {
        self.advance();
        self.eat("await");
        let (mut place, end) = (self.place() + 1, self.token.partner as usize);
        self.expect("(")?;
        // Without its end, each of many such loops would be searched to the end of the code.
        (self.word_at(end) == ")").then_some(())?;
        while place < end && self.word_at(place) != ";" {
            place = self.after_group(place);
        }
        let kind = if place < end { self.counting_head()? } else { self.iterating_head()? };
        self.expect(")")?;
        self.read("body", Self::body).map(|()| kind)
    }

    fn counting_head(&mut self) -> Option<&'a str> {
        if self.word != ";" {
            self.read("initializer", if self.is_at_variables() { Self::variables } else { Self::expression })?;
        }
        for field in ["condition", "increment"] {
            self.expect(";")?;
            if !matches!(self.word, ";" | ")") {
                self.read(field, Self::expression)?;
            }
        }
        Some("for_statement")
    }

    fn iterating_head(&mut self) -> Option<&'a str> {
        if self.is_at_variables() {
            self.eat("await");
            self.keep().field("kind");
        }
        self.read("left", Self::pattern)?;
        (self.eat("of") || self.eat("in")).then_some(())?;
        self.read("right", Self::expression).map(|()| "for_in_statement")
    }

    fn case(&mut self) -> Option<()> {
        let mark = self.mark();
        if !self.eat("default") {
            self.expect("case")?;
            self.read("value", Self::expression)?;
        }
        self.expect(":")?;
        let ends = |parser: &Self| matches!(parser.word, "case" | "default" | "}") || parser.is(Class::End);
        while !ends(self) {
            self.recovering(Self::statement, |parser| {
                while !ends(parser) && !parser.token.starts_line && !parser.eat(";") {
                    parser.advance();
                }
            });
            self.field("body");
        }
        self.close(mark, "switch_case");
        Some(())
    }

    fn attempt(&mut self) -> Option<&'a str> {
        self.advance();
        self.read("body", Self::block)?;
        let mark = self.mark();
        if self.eat("catch") {
            if self.eat("(") {
                self.read("parameter", Self::binding)?;
                self.annotation()?;
                self.expect(")")?;
            }
            self.read("body", Self::block)?;
            self.close(mark, "catch_clause").field("handler");
        }
        let mark = self.mark();
        if self.eat("finally") {
            self.read("body", Self::block)?;
            self.close(mark, "finally_clause").field("finalizer");
        }
        Some("try_statement")
    }
}
