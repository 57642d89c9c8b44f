//! Passes over TypeScript's types. They run nothing, so they make no nodes, and what stands in brackets is not read.

use super::{Parser, Syntax};
use crate::actions::scripts::tree::descent::Class;

impl Parser<'_> {
    pub(super) fn has_types(&self) -> bool {
        self.language == Syntax::TypeScript
    }

    /// Looks ahead with a rule that makes no nodes.
    pub(super) fn would_read(&mut self, rule: fn(&mut Self) -> Option<()>) -> bool {
        let start = self.place();
        let fits = rule(self).is_some();
        self.go_to(start);
        fits
    }

    /// The `?` or `!` after a name.
    pub(super) fn optional_mark(&mut self) {
        if self.has_types() && matches!(self.word, "?" | "!") && !self.token.starts_line {
            self.advance();
        }
    }

    pub(super) fn annotation(&mut self) -> Option<()> {
        if self.has_types() && self.eat(":") { self.skip_type() } else { Some(()) }
    }

    /// Or arguments: `<A, B extends C = D>`, if they are there.
    pub(super) fn type_parameters(&mut self) -> Option<()> {
        if !self.has_types() || !self.eat("<") {
            return Some(());
        }
        self.items(">", |parser| {
            while matches!(parser.word, "const" | "in" | "out") && parser.is_before_name() {
                parser.advance();
            }
            parser.skip_type()?;
            if parser.eat("=") { parser.skip_type() } else { Some(()) }
        })
    }

    /// What follows them tells them from comparisons.
    pub(super) fn is_at_type_arguments(&mut self) -> bool {
        let are_followed = |parser: &mut Self| {
            parser.type_parameters()?;
            (parser.is(Class::Quote) || matches!(parser.word, "(" | ")" | "," | ";")).then_some(())
        };
        self.has_types() && self.would_read(are_followed)
    }

    /// The types after this keyword, if it is there.
    pub(super) fn supertypes(&mut self, keyword: &str) -> Option<()> {
        let mut goes_on = self.has_types() && self.eat(keyword);
        while goes_on {
            self.type_operand()?;
            goes_on = self.eat(",");
        }
        Some(())
    }

    pub(super) fn skip_type(&mut self) -> Option<()> {
        self.nested(|parser| {
            // The last arm of a conditional type may be another, without end.
            loop {
                parser.type_union()?;
                if parser.token.starts_line && parser.word != "extends" {
                    return Some(());
                } else if parser.eat("is") {
                    continue;
                } else if !parser.eat("extends") {
                    return Some(());
                }
                parser.type_union()?;
                if !parser.eat("?") {
                    return Some(());
                }
                parser.skip_type()?;
                parser.expect(":")?;
            }
        })
    }

    fn type_union(&mut self) -> Option<()> {
        let _ = self.eat("|") || self.eat("&");
        self.type_operand()?;
        while self.eat("|") || self.eat("&") {
            self.type_operand()?;
        }
        Some(())
    }

    fn type_operand(&mut self) -> Option<()> {
        while matches!(self.word, "keyof" | "typeof" | "readonly" | "unique" | "infer" | "asserts" | "abstract" | "new")
            && (self.is_before_name() || matches!(self.next_word(), "(" | "[" | "{" | "<"))
        {
            self.advance();
        }
        self.type_parameters()?;
        if self.is_at_function_type() {
            self.skip_group()?;
            self.advance();
            return self.skip_type();
        }
        self.eat("-");
        match self.token.class {
            Class::Name => {
                if self.eat("import") {
                    self.skip_group()?
                } else {
                    self.advance()
                }
                while self.eat(".") {
                    self.advance();
                }
                if !self.token.starts_line {
                    self.type_parameters()?;
                }
            }
            Class::Number | Class::Text | Class::Quote => self.skip_group()?,
            _ => matches!(self.word, "(" | "[" | "{").then(|| self.skip_group())??,
        }
        while self.word == "[" && !self.token.starts_line {
            self.skip_group()?;
        }
        Some(())
    }

    /// In `(): (A | B) => c`, the arrow belongs to the function whose result has that type.
    fn is_at_function_type(&self) -> bool {
        let has_parameters = matches!(self.next_word(), ")" | "..." | "{" | "[")
            || matches!(self.word_at(self.place() + 2), ":" | "," | "?" | ")");
        self.word == "(" && self.word_at(self.after_group(self.place())) == "=>" && has_parameters
    }

    pub(super) fn is_at_typed_declaration(&self) -> bool {
        match self.word {
            _ if !self.has_types() => false,
            "module" => self.is_before_name() || self.next().class == Class::Text && !self.next().starts_line,
            "type" | "interface" | "enum" | "const" | "declare" | "abstract" | "namespace" => self.is_before_name(),
            _ => false,
        }
    }

    pub(super) fn typed_declaration(&mut self) -> Option<()> {
        let (mark, keyword) = (self.mark(), self.word);
        self.advance();
        let kind = match keyword {
            "abstract" => return self.class("class_declaration"),
            "const" => return self.nested(Self::typed_declaration),
            "declare" => {
                if self.eat("global") {
                    self.skip_group()?
                } else {
                    self.nested(Self::declaration)?
                }
                self.discard(mark);
                "ambient_declaration"
            }
            "namespace" | "module" => {
                self.leaf("identifier").field("name");
                while self.eat(".") {
                    self.advance();
                }
                if self.word == "{" {
                    self.read("body", Self::block)?
                } else {
                    self.semicolon()?
                }
                "internal_module"
            }
            "enum" => {
                self.name("identifier")?.field("name");
                let body = self.mark();
                self.expect("{")?;
                self.items("}", Self::enum_member)?;
                self.close(body, "enum_body").field("body");
                "enum_declaration"
            }
            "type" | "interface" => {
                self.name("identifier")?.field("name");
                self.type_parameters()?;
                self.supertypes("extends")?;
                if self.eat("=") {
                    self.skip_type()?;
                    self.semicolon()?;
                } else {
                    self.skip_group()?;
                }
                "type_alias_declaration"
            }
            _ => return None,
        };
        self.close(mark, kind);
        Some(())
    }

    fn enum_member(&mut self) -> Option<()> {
        let mark = self.mark();
        self.read("name", Self::key)?;
        if self.eat("=") {
            self.read("value", Self::assignment)?;
        }
        self.close(mark, "enum_assignment");
        Some(())
    }
}
