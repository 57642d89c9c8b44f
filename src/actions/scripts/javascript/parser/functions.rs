//! The syntax of functions and classes, and of the patterns that bind names.

use super::Parser;
use crate::actions::scripts::tree::descent::{Class, Mark};

impl<'a> Parser<'a> {
    pub(super) fn is_at_function(&self) -> bool {
        self.word == "function" || self.word == "async" && self.next_word() == "function" && !self.next().starts_line
    }

    pub(super) fn function(&mut self, kind: &'a str) -> Option<()> {
        let mark = self.mark();
        self.keep_if("async");
        self.advance();
        self.keep_if("*");
        if self.is(Class::Name) {
            self.leaf("identifier").field("name");
        }
        self.rest_of_function(mark, [kind, "function_signature"])
    }

    /// From after its name. The second kind is for one of TypeScript's that has no body.
    pub(super) fn rest_of_function(&mut self, mark: Mark, [whole, signature]: [&'a str; 2]) -> Option<()> {
        self.signature()?;
        let kind = if self.word != "{" && self.has_types() {
            self.semicolon().map(|()| signature)?
        } else {
            self.read("body", Self::block).map(|()| whole)?
        };
        self.close(mark, kind);
        Some(())
    }

    fn signature(&mut self) -> Option<()> {
        self.type_parameters()?;
        let mark = self.mark();
        self.expect("(")?;
        self.items(")", Self::parameter)?;
        self.close(mark, "formal_parameters").field("parameters");
        self.annotation()
    }

    fn parameter(&mut self) -> Option<()> {
        let mark = self.mark();
        while self.word == "@" {
            self.decorator()?;
        }
        // It only gives the type of `this`, and takes no argument.
        if self.eat("this") {
            return self.annotation();
        }
        while matches!(self.word, "public" | "private" | "protected" | "readonly" | "override") && self.is_modifier() {
            self.keep_as("accessibility_modifier", 1);
        }
        self.read("pattern", Self::pattern)?;
        self.optional_mark();
        self.annotation()?;
        if self.eat("=") {
            self.read("value", Self::assignment)?;
        }
        self.close(mark, "required_parameter");
        Some(())
    }

    pub(super) fn is_at_arrow(&mut self) -> bool {
        if self.is(Class::Name) && self.next_word() == "=>" {
            return true;
        }
        if !matches!(self.word, "(" | "<" | "async") {
            return false;
        }
        self.would_read(|parser| {
            if parser.eat("async") && parser.is(Class::Name) {
                parser.advance();
            } else {
                parser.type_parameters()?;
                (parser.word == "(").then(|| parser.skip_group())??;
                parser.annotation()?;
            }
            parser.expect("=>")
        })
    }

    pub(super) fn arrow(&mut self) -> Option<()> {
        let mark = self.mark();
        if self.next_word() != "=>" {
            self.keep_if("async");
        }
        if self.is(Class::Name) {
            self.leaf("identifier").field("parameter");
        } else {
            self.signature()?;
        }
        self.expect("=>")?;
        self.read("body", if self.word == "{" { Self::block } else { Self::assignment })?;
        self.close(mark, "arrow_function");
        Some(())
    }

    pub(super) fn decorator(&mut self) -> Option<()> {
        let mark = self.mark();
        self.advance();
        self.nested(Self::postfix)?;
        self.close(mark, "decorator");
        Some(())
    }

    pub(super) fn class(&mut self, kind: &'a str) -> Option<()> {
        let mark = self.mark();
        self.expect("class")?;
        if self.is(Class::Name) && !matches!(self.word, "extends" | "implements") {
            self.leaf("identifier").field("name");
        }
        self.type_parameters()?;
        let heritage = self.mark();
        if self.eat("extends") {
            self.nested(Self::postfix)?;
            self.close(heritage, "class_heritage");
            self.type_parameters()?;
        }
        self.supertypes("implements")?;
        self.read("body", |parser| parser.braced("class_body", Self::member))?;
        self.close(mark, kind);
        Some(())
    }

    fn member(&mut self) -> Option<()> {
        let mark = self.mark();
        match (self.word, self.next_word()) {
            (";", _) => return self.expect(";"),
            ("@", _) => return self.decorator(),
            ("static", "{") => {
                self.advance();
                self.block()?;
                self.close(mark, "class_static_block");
                return Some(());
            }
            _ => {}
        }
        self.modifiers();
        if self.word == "[" && self.word_at(self.place() + 2) == ":" {
            self.discard(mark);
            self.skip_group()?;
            self.annotation()?;
            return self.semicolon();
        }
        self.read("name", Self::key)?;
        self.optional_mark();
        if matches!(self.word, "(" | "<") {
            return self.rest_of_function(mark, ["method_definition", "method_signature"]);
        }
        self.annotation()?;
        if self.eat("=") {
            self.read("value", Self::assignment)?;
        }
        self.close(mark, "field_definition");
        self.semicolon()
    }

    /// Keeps the words before a member's name.
    #[rustfmt::skip]
    pub(super) fn modifiers(&mut self) {
        while self.word == "*" || matches!(
            self.word,
            "async" | "get" | "set" | "static" | "accessor" | "public" | "private" | "protected" | "readonly"
                | "abstract" | "override" | "declare"
        ) && self.is_modifier() {
            self.keep();
        }
    }

    /// Each of those words may also be the name itself.
    fn is_modifier(&self) -> bool {
        matches!(self.next().class, Class::Name | Class::Text | Class::Number) || matches!(self.next_word(), "[" | "*")
    }

    /// The name of a member.
    pub(super) fn key(&mut self) -> Option<()> {
        let mark = self.mark();
        match self.token.class {
            Class::Name | Class::Number => self.leaf("property_identifier"),
            Class::Text => self.leaf("string"),
            _ => {
                self.expect("[")?;
                self.assignment()?;
                self.expect("]")?;
                self.close(mark, "computed_property_name")
            }
        };
        Some(())
    }

    /// What a declaration binds.
    pub(super) fn binding(&mut self) -> Option<()> {
        if self.is(Class::Name) { self.name("identifier").map(drop) } else { self.pattern() }
    }

    /// The same, or a member that is assigned to.
    pub(super) fn pattern(&mut self) -> Option<()> {
        self.nested(|parser| {
            let mark = parser.mark();
            let kind = if parser.eat("...") {
                parser.pattern().map(|()| "rest_pattern")?
            } else if parser.eat("{") {
                parser.items("}", Self::member_pattern).map(|()| "object_pattern")?
            } else if parser.eat("[") {
                // The commas count the places.
                while !parser.eat("]") {
                    if !parser.keep_if(",") {
                        parser.pattern_with_default("assignment_pattern")?;
                    }
                }
                "array_pattern"
            } else {
                return parser.postfix();
            };
            parser.close(mark, kind);
            Some(())
        })
    }

    fn pattern_with_default(&mut self, kind: &'a str) -> Option<()> {
        let mark = self.mark();
        self.pattern()?;
        if self.eat("=") {
            self.field("left");
            self.read("right", Self::assignment)?;
            self.close(mark, kind);
        }
        Some(())
    }

    fn member_pattern(&mut self) -> Option<()> {
        if self.word_at(self.after_group(self.place())) != ":" {
            return self.pattern_with_default("object_assignment_pattern");
        }
        let mark = self.mark();
        self.read("key", Self::key)?;
        self.advance();
        self.read("value", |parser| parser.pattern_with_default("assignment_pattern"))?;
        self.close(mark, "pair_pattern");
        Some(())
    }
}
