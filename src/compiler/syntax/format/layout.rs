//! Lays pieces of text out in lines, after Wadler's "A prettier printer": a group goes on one line
//! if it fits, and otherwise breaks at each of its own gaps.

/// Lines are kept to this many characters where they can be broken.
const WIDTH: usize = 100;
const INDENT: usize = 2;
/// The width of what must never share a line with what follows it.
const UNBOUNDED: usize = WIDTH + 1;

#[derive(Debug)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    /// Spaces, unless they would start a line.
    Space(usize),
    Gap(Gap),
    /// It ends its line. `follows_code` says that it does not start one.
    Comment {
        text: &'a str,
        follows_code: bool,
    },
    EmptyLine,
    Group(Group<'a>),
}

/// A place at which a group may break.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gap {
    /// How many spaces it is when it does not break.
    pub spaces: usize,
    /// Whether the new line is indented from the line on which the group starts.
    pub indents: bool,
    /// It breaks only where the next piece would not fit, so that lines fill up.
    pub fills: bool,
}

#[derive(Debug)]
pub(super) struct Group<'a> {
    pieces: Vec<Piece<'a>>,
    width: usize,
    ends_in_comment: bool,
}

impl<'a> Group<'a> {
    pub fn new(pieces: Vec<Piece<'a>>, must_break: bool) -> Self {
        let mut group =
            Self { pieces: Vec::new(), width: if must_break { UNBOUNDED } else { 0 }, ends_in_comment: false };
        for piece in &pieces {
            group.width += piece.width() + if group.ends_in_comment { UNBOUNDED } else { 0 };
            group.ends_in_comment = piece.ends_in_comment();
        }
        Self { pieces, ..group }
    }
}

impl Piece<'_> {
    /// On one line. A comment after code may run past the line's end.
    pub fn width(&self) -> usize {
        match self {
            Self::Text(text) => text.chars().count(),
            Self::Space(spaces) | Self::Gap(Gap { spaces, .. }) => *spaces,
            Self::Comment { follows_code: true, .. } => 0,
            Self::Comment { .. } | Self::EmptyLine => UNBOUNDED,
            Self::Group(group) => group.width,
        }
    }

    fn ends_in_comment(&self) -> bool {
        matches!(self, Self::Comment { .. } | Self::Group(Group { ends_in_comment: true, .. }))
    }
}

/// The width of the pieces up to the first place at which the line can end.
fn unbroken_width(pieces: &[Piece<'_>], after: usize) -> usize {
    let mut width = 0;
    for piece in pieces {
        match piece {
            Piece::Text(_) | Piece::Space(_) => width += piece.width(),
            Piece::Group(group) => return width + unbroken_width(&group.pieces, 0),
            _ => return width,
        }
    }
    width + after
}

#[derive(Default)]
pub(super) struct Printer {
    text: String,
    column: usize,
    /// The indentation of the current line, or of the next if `line_has_ended`.
    indent: usize,
    line_has_ended: bool,
    /// Spaces that are written only if text follows on the line.
    spaces: usize,
}

impl Printer {
    /// Prints each piece from the start of a new line.
    pub fn add(&mut self, pieces: Vec<Piece<'_>>) {
        for piece in pieces {
            self.line_has_ended = true;
            self.indent = 0;
            self.group(&Group::new(vec![piece], false), 0);
        }
    }

    pub fn finish(self) -> String {
        if self.text.is_empty() { self.text } else { self.text + "\n" }
    }

    /// The column at which the next text would start.
    fn next_column(&self) -> usize {
        if self.line_has_ended { self.indent } else { self.column + self.spaces }
    }

    /// `after` is the width of what must follow on the group's last line.
    fn group(&mut self, group: &Group<'_>, after: usize) {
        let is_broken = self.next_column() + group.width + after > WIDTH;
        let base = self.indent;
        let mut pieces = group.pieces.iter();
        while let Some(piece) = pieces.next() {
            let rest = pieces.as_slice();
            match piece {
                Piece::Text(text) => self.write(text),
                Piece::Space(spaces) => self.spaces += spaces,
                Piece::Gap(gap) => {
                    let next = || rest.split_first().map_or(0, |(next, rest)| next.width() + unbroken_width(rest, 0));
                    let has_room = gap.fills && !self.line_has_ended && self.column + gap.spaces + next() <= WIDTH;
                    if is_broken && !has_room {
                        self.line_has_ended = true;
                        self.indent = base + if gap.indents { INDENT } else { 0 };
                    } else {
                        self.spaces += gap.spaces;
                    }
                }
                Piece::Comment { text, follows_code } => {
                    self.line_has_ended |= !follows_code;
                    self.spaces = 2;
                    self.write(text);
                    self.line_has_ended = true;
                }
                Piece::EmptyLine => {
                    self.text.push('\n');
                    self.line_has_ended = true;
                }
                Piece::Group(inner) => {
                    self.group(inner, if inner.ends_in_comment { 0 } else { unbroken_width(rest, after) })
                }
            }
        }
    }

    fn write(&mut self, text: &str) {
        if std::mem::take(&mut self.line_has_ended) {
            self.text.extend((!self.text.is_empty()).then_some('\n'));
            self.column = 0;
            self.spaces = self.indent;
        }
        self.text.extend(std::iter::repeat_n(' ', self.spaces));
        self.text.push_str(text);
        self.column += std::mem::take(&mut self.spaces) + text.chars().count();
    }
}
