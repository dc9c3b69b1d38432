//! Reads any text as a tree of brackets, however half-typed it is.
//!
//! A bracket that is never closed would swallow the rest of the file. So a record also ends at a map's key, a map or a list at
//! a record's field, and each at the closing bracket of one around it. A text that is never closed ends with its line.

use std::ops::Range;

/// Brackets any deeper are passed over. A sound file has at most half as many.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token {
    Word,
    Text,
    Open(char),
    /// With the bracket that it closes.
    Close(char),
    Colon,
    Comma,
    End,
}

/// A word or a text, brackets, or a word and then brackets.
#[derive(Clone, Debug, Default)]
pub(super) struct Loose {
    pub(super) bytes: Range<usize>,
    /// The word or the text, which may be empty.
    pub(super) head: Range<usize>,
    /// What lies between its brackets, if it has any.
    pub(super) inside: Option<Range<usize>>,
    pub(super) entries: Vec<Entry>,
}

/// `key: value`, or a value alone. A value that is yet to be typed is empty.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// With the end of its colon.
    pub(super) key: Option<(Loose, usize)>,
    pub(super) value: Loose,
}

impl Loose {
    pub(super) fn parse(text: &str) -> Self {
        let is_sound = ron::from_str::<&ron::value::RawValue>(text).is_ok();
        Parser { tokens: tokens(text, is_sound), next: 0, open: Vec::new() }.value()
    }

    /// Whether a cursor is in its head, or at either end of that.
    pub(super) fn touches(&self, at: usize) -> bool {
        (self.head.start..=self.head.end).contains(&at)
    }

    /// Whether a cursor is between its brackets.
    pub(super) fn encloses(&self, at: usize) -> bool {
        self.inside.as_ref().is_some_and(|inside| (inside.start..=inside.end).contains(&at))
    }
}

/// Only in a file that is sound may a text run over several lines.
fn tokens(text: &str, is_sound: bool) -> Vec<(Token, Range<usize>)> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let (token, length) = match first {
            '/' if rest.starts_with("//") => (None, through("\n")),
            '/' if rest.starts_with("/*") => (None, through("*/")),
            '#' if rest.starts_with("#!") => (None, through("]")),
            '"' => (Some(Token::Text), text_length(rest, is_sound)),
            'r' if rest[1..].trim_start_matches('#').starts_with('"') => {
                (Some(Token::Text), raw_text_length(rest))
            }
            '(' | '[' | '{' => (Some(Token::Open(first)), 1),
            ')' => (Some(Token::Close('(')), 1),
            ']' => (Some(Token::Close('[')), 1),
            '}' => (Some(Token::Close('{')), 1),
            ':' => (Some(Token::Colon), 1),
            ',' => (Some(Token::Comma), 1),
            _ => {
                let is_end =
                    |(at, c): &(usize, char)| *at > 0 && (c.is_whitespace() || "()[]{}:,\"/".contains(*c));
                (Some(Token::Word), rest.char_indices().find(is_end).map_or(rest.len(), |(at, _)| at))
            }
        };
        let start = text.len() - rest.len();
        tokens.extend(token.map(|token| (token, start..start + length)));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    tokens
}

fn text_length(quoted: &str, may_span_lines: bool) -> usize {
    let mut chars = quoted.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        match c {
            '"' => return at + 1,
            '\\' => _ = chars.next(),
            '\r' | '\n' if !may_span_lines => return at,
            _ => {}
        }
    }
    quoted.len()
}

fn raw_text_length(raw: &str) -> usize {
    let (opening, rest) = raw.split_once('"').unwrap_or_default();
    let closing = format!("\"{}", &opening[1..]);
    rest.find(&closing).map_or(raw.len(), |at| opening.len() + 1 + at + closing.len())
}

struct Parser {
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
    /// The brackets around the next token.
    open: Vec<char>,
}

impl Parser {
    fn peek(&self, ahead: usize) -> Token {
        self.tokens.get(self.next + ahead).map_or(Token::End, |(token, _)| *token)
    }

    fn here(&self) -> usize {
        self.tokens[self.next].1.start
    }

    fn take(&mut self) -> Range<usize> {
        self.next += 1;
        self.tokens[self.next - 1].1.clone()
    }

    fn value(&mut self) -> Loose {
        let first = self.peek(0);
        let head =
            if matches!(first, Token::Word | Token::Text) { self.take() } else { self.here()..self.here() };
        let mut value = Loose { bytes: head.clone(), head, ..Loose::default() };
        if let (Token::Open(bracket), Token::Open(_)) | (Token::Open(bracket @ '('), Token::Word) =
            (self.peek(0), first)
        {
            let start = self.take().end;
            if self.open.len() < MAX_DEPTH {
                self.open.push(bracket);
                value.entries = self.entries(bracket);
                self.open.pop();
                value.inside = Some(start..self.here());
                value.bytes.end =
                    if self.peek(0) == Token::Close(bracket) { self.take().end } else { self.here() };
            }
        }
        value
    }

    fn entries(&mut self, bracket: char) -> Vec<Entry> {
        let mut entries = Vec::new();
        loop {
            let belongs_in = |own: char| bracket != own && self.open.contains(&own);
            match (self.peek(0), self.peek(1)) {
                (Token::End, _) => return entries,
                (Token::Close(closed), _) if self.open.contains(&closed) => return entries,
                (Token::Text, Token::Colon) if belongs_in('{') => return entries,
                (Token::Word, Token::Colon) if belongs_in('(') => return entries,
                (Token::Close(_) | Token::Colon | Token::Comma, _) => self.next += 1,
                (Token::Word | Token::Text, Token::Colon) => {
                    let key = Some((self.value(), self.take().end));
                    let is_next_key = self.peek(1) == Token::Colon;
                    let empty = self.here()..self.here();
                    let value = if is_next_key {
                        Loose { bytes: empty.clone(), head: empty, ..Loose::default() }
                    } else {
                        self.value()
                    };
                    entries.push(Entry { key, value });
                }
                _ => entries.push(Entry { key: None, value: self.value() }),
            }
        }
    }
}
