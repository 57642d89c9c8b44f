//! The syntax of Python's expressions, by precedence climbing.

use super::Parser;
use crate::actions::scripts::tree::descent::{Class, Mark};

/// How tightly operators bind.
const OR: u8 = 1;
const AND: u8 = 2;
const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const BIT_OR: u8 = 5;
const SUM: u8 = 9;
const UNARY: u8 = 11;
const POWER: u8 = 12;
const AWAIT: u8 = 13;

fn precedence(word: &str) -> u8 {
    match word {
        "or" => OR,
        "and" => AND,
        "==" | "!=" | "<" | ">" | "<=" | ">=" | "<>" | "in" | "is" | "not" => COMPARISON,
        "|" => BIT_OR,
        "^" => 6,
        "&" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => SUM,
        "*" | "/" | "//" | "%" | "@" => 10,
        "**" => POWER,
        _ => 0,
    }
}

/// The keywords that start no expression.
#[rustfmt::skip]
pub(super) fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "and" | "as" | "assert" | "break" | "class" | "continue" | "def" | "del" | "elif" | "else" | "except" | "finally"
            | "for" | "from" | "global" | "if" | "import" | "in" | "is" | "nonlocal" | "or" | "pass" | "raise" | "return"
            | "try" | "while" | "with"
    )
}

impl<'a> Parser<'a> {
    /// One, or several with commas.
    pub(super) fn expressions(&mut self) -> Option<()> {
        self.listed(Self::element, "expression_list")
    }

    fn listed(&mut self, item: fn(&mut Self) -> Option<()>, kind: &'a str) -> Option<()> {
        let mark = self.mark();
        item(self)?;
        if self.word == "," {
            while self.eat(",") && self.starts_expression() {
                item(self)?;
            }
            self.close(mark, kind);
        }
        Some(())
    }

    fn starts_expression(&self) -> bool {
        match self.token.class {
            Class::Name => !is_reserved(self.word),
            Class::Sign => matches!(self.word, "(" | "[" | "{" | "-" | "+" | "~" | "*" | "..."),
            class => matches!(class, Class::Number | Class::Quote),
        }
    }

    /// An expression, or what unpacks one.
    pub(super) fn element(&mut self) -> Option<()> {
        self.starred(Self::expression)
    }

    /// What can be assigned to. It ends before `in`.
    pub(super) fn target(&mut self) -> Option<()> {
        self.starred(|parser| parser.operation(BIT_OR))
    }

    fn starred(&mut self, value: fn(&mut Self) -> Option<()>) -> Option<()> {
        let (mark, kind) = match self.word {
            "*" => (self.mark(), "list_splat"),
            "**" => (self.mark(), "dictionary_splat"),
            _ => return value(self),
        };
        self.advance();
        value(self)?;
        self.close(mark, kind);
        Some(())
    }

    pub(super) fn expression(&mut self) -> Option<()> {
        let mark = self.mark();
        let kind = match self.word {
            "lambda" => self.nested(Self::lambda).map(|()| "lambda")?,
            "yield" => {
                self.advance();
                if self.keep_if("from") || self.starts_expression() {
                    self.nested(Self::expressions)?;
                }
                "yield"
            }
            _ => {
                self.operation(OR)?;
                if self.eat(":=") {
                    self.field("name");
                    self.read("value", |parser| parser.nested(Self::expression)).map(|()| "named_expression")?
                } else if self.eat("if") {
                    self.operation(OR)?;
                    self.expect("else")?;
                    self.nested(Self::expression).map(|()| "conditional_expression")?
                } else {
                    return Some(());
                }
            }
        };
        self.close(mark, kind);
        Some(())
    }

    fn lambda(&mut self) -> Option<()> {
        self.advance();
        let mark = self.mark();
        self.items(":", |parser| parser.parameter(false))?;
        self.close(mark, "lambda_parameters").field("parameters");
        self.read("body", Self::expression)
    }

    pub(super) fn sum(&mut self) -> Option<()> {
        self.operation(SUM)
    }

    /// An expression whose operators bind at least so tightly.
    fn operation(&mut self, least: u8) -> Option<()> {
        self.nested(|parser| {
            let mark = parser.mark();
            parser.operand()?;
            loop {
                let own = precedence(parser.word);
                if own < least {
                    return Some(());
                } else if own == COMPARISON {
                    parser.comparisons(mark)?;
                    continue;
                }
                parser.field("left");
                parser.keep().field("operator");
                parser.operation(if own == POWER { UNARY } else { own + 1 })?;
                parser.field("right");
                parser.close(mark, if own <= AND { "boolean_operator" } else { "binary_operator" });
            }
        })
    }

    /// A chain such as `a < b < c` is one node.
    fn comparisons(&mut self, mark: Mark) -> Option<()> {
        while precedence(self.word) == COMPARISON {
            match (self.word, self.next_word()) {
                ("not", "in") => self.keep_as("not in", 2).field("operators"),
                ("is", "not") => self.keep_as("is not", 2).field("operators"),
                ("not", _) => return None,
                _ => self.keep().field("operators"),
            }
            self.operation(BIT_OR)?;
        }
        self.close(mark, "comparison_operator");
        Some(())
    }

    fn operand(&mut self) -> Option<()> {
        let mark = self.mark();
        let (kind, least) = match self.word {
            "not" => ("not_operator", NOT),
            "-" | "+" | "~" => ("unary_operator", UNARY),
            "await" if self.is_keyword_here() || matches!(self.next_word(), "(" | "[" | "{") => ("await", AWAIT),
            _ => return self.primary(),
        };
        self.advance();
        self.operation(least)?;
        self.field("argument");
        self.close(mark, kind);
        Some(())
    }

    fn primary(&mut self) -> Option<()> {
        let mark = self.mark();
        self.atom()?;
        loop {
            let kind = match self.word {
                "." => {
                    self.field("object");
                    self.advance();
                    self.name("identifier")?.field("attribute");
                    "attribute"
                }
                "(" => {
                    self.field("function");
                    self.read("arguments", Self::arguments).map(|()| "call")?
                }
                "[" => {
                    self.field("value");
                    self.advance();
                    self.items("]", |parser| parser.read("subscript", Self::slice)).map(|()| "subscript")?
                }
                _ => return Some(()),
            };
            self.close(mark, kind);
        }
    }

    /// Or a plain index.
    fn slice(&mut self) -> Option<()> {
        let mark = self.mark();
        if self.word != ":" {
            self.element()?;
        }
        if self.word == ":" {
            while self.keep_if(":") {
                if self.starts_expression() {
                    self.expression()?;
                }
            }
            self.close(mark, "slice");
        }
        Some(())
    }

    pub(super) fn arguments(&mut self) -> Option<()> {
        self.group(")", Self::argument, ["argument_list", "argument_list", "generator_expression"])
    }

    fn argument(&mut self) -> Option<()> {
        if self.next_word() != "=" {
            return self.element();
        }
        let mark = self.mark();
        self.name("identifier")?.field("name");
        self.advance();
        self.read("value", Self::expression)?;
        self.close(mark, "keyword_argument");
        Some(())
    }

    pub(super) fn single(&mut self, kind: &'a str) -> Option<()> {
        self.leaf(kind);
        Some(())
    }

    fn atom(&mut self) -> Option<()> {
        match (self.token.class, self.word) {
            // The lowering takes what is no whole number for unknown.
            (Class::Number, _) => self.single("integer"),
            (Class::Quote, _) => self.strings(),
            (_, "None") => self.single("none"),
            (_, "True") => self.single("true"),
            (_, "False") => self.single("false"),
            (Class::Name, word) if !is_reserved(word) => self.single("identifier"),
            (_, "...") => self.single("ellipsis"),
            (_, "(") if self.next_word() == ")" => self.group(")", Self::element, ["tuple"; 3]),
            (_, "(") => self.group(")", Self::element, ["parenthesized_expression", "tuple", "generator_expression"]),
            (_, "[") => self.group("]", Self::element, ["list", "list", "list_comprehension"]),
            (_, "{") if self.starts_dictionary() => {
                self.group("}", Self::entry, ["dictionary", "dictionary", "dictionary_comprehension"])
            }
            (_, "{") => self.group("}", Self::element, ["set", "set", "set_comprehension"]),
            _ => None,
        }
    }

    /// A colon after the first item tells it from a set.
    fn starts_dictionary(&self) -> bool {
        let mut place = self.place() + 1;
        if matches!(self.word_at(place), "}" | "**") {
            return true;
        }
        while place < self.token.partner as usize && !matches!(self.word_at(place), ":" | "," | "for" | "lambda") {
            place = self.after_group(place);
        }
        self.word_at(place) == ":"
    }

    fn entry(&mut self) -> Option<()> {
        if self.word == "**" {
            return self.element();
        }
        let mark = self.mark();
        self.read("key", Self::expression)?;
        self.expect(":")?;
        self.read("value", Self::expression)?;
        self.close(mark, "pair");
        Some(())
    }

    /// What stands in brackets. Its kind depends on whether that has no comma, has one, or is a comprehension.
    fn group(&mut self, closer: &str, item: fn(&mut Self) -> Option<()>, kinds: [&'a str; 3]) -> Option<()> {
        let (mark, [plain, several, comprehension]) = (self.mark(), kinds);
        self.advance();
        if self.word != closer {
            item(self)?;
        }
        let kind = if self.eat(",") {
            self.items(closer, item).map(|()| several)?
        } else if self.eat(closer) {
            plain
        } else {
            self.field("body");
            while !self.eat(closer) {
                if self.word == "if" { self.condition_clause()? } else { self.loop_clause()? }
            }
            comprehension
        };
        self.close(mark, kind);
        Some(())
    }

    pub(super) fn condition_clause(&mut self) -> Option<()> {
        let mark = self.mark();
        self.advance();
        if self.next_word() == ":=" {
            self.expression()?
        } else {
            self.operation(OR)?
        }
        self.close(mark, "if_clause");
        Some(())
    }

    fn loop_clause(&mut self) -> Option<()> {
        let mark = self.mark();
        self.eat("async");
        self.loop_head(|parser| parser.operation(OR))?;
        self.close(mark, "for_in_clause");
        Some(())
    }

    /// `for a, b in items`.
    pub(super) fn loop_head(&mut self, items: fn(&mut Self) -> Option<()>) -> Option<()> {
        self.expect("for")?;
        self.read("left", |parser| parser.listed(Self::target, "pattern_list"))?;
        self.expect("in")?;
        self.read("right", items)
    }

    fn strings(&mut self) -> Option<()> {
        let mark = self.mark();
        self.string()?;
        if self.is(Class::Quote) {
            while self.is(Class::Quote) {
                self.string()?;
            }
            self.close(mark, "concatenated_string");
        }
        Some(())
    }

    fn string(&mut self) -> Option<()> {
        let mark = self.mark();
        self.leaf("string_start");
        while !self.is(Class::EndQuote) {
            if self.is(Class::Text) { self.single("string_content")? } else { self.interpolation()? }
        }
        self.advance();
        self.close(mark, "string");
        Some(())
    }

    fn interpolation(&mut self) -> Option<()> {
        let mark = self.mark();
        self.expect("{")?;
        self.read("expression", Self::expressions)?;
        self.keep_if("=");
        if self.word == "!" {
            self.keep_as("type_conversion", 2).field("type_conversion");
        }
        if self.is(Class::Text) {
            self.leaf("format_specifier").field("format_specifier");
        }
        self.expect("}")?;
        self.close(mark, "interpolation");
        Some(())
    }
}
