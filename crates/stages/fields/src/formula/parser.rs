//! A recursive-descent parser, which adds each operation to the program as soon as it has the operands.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::{Error, Result, nearest_name};

use super::operations::Operation;
use super::program::{Program, Source, Value};
use super::tokens::{self, Kind, Token};

const MAX_BYTES: usize = 16_384;
/// The most brackets, signs and powers that a value may lie within.
const MAX_DEPTH: usize = 64;

/// The operators that stand between two values, from the loosest. `^` is tighter than a sign, so it is not here.
const LEVELS: [&[&str]; 5] = [&["||"], &["&&"], COMPARISONS, &["+", "-"], &["*", "/", "%"]];
const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];
/// What other languages call some functions and operators.
const SYNONYMS: [(&str, &str); 7] = [
    ("log", "`ln`, `log2` or `log10`"),
    ("mix", "`lerp`"),
    ("saturate", "`clamp(v, 0, 1)`"),
    ("length", "`hypot`"),
    ("and", "`&&`"),
    ("or", "`||`"),
    ("not", "`!`"),
];

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Number(f64),
    Source(Source),
    /// A measure that other worlds have.
    Lacking,
    /// A constant or a parameter that is no number.
    Other,
}

/// A formula's program, and the names that it uses.
pub(super) fn compile<'a>(
    formula: &'a str,
    meanings: &BTreeMap<&str, Meaning>,
) -> Result<(Program, BTreeSet<&'a str>)> {
    if formula.len() > MAX_BYTES {
        return Err(Error::new(format!(
            "this is over the limit of {MAX_BYTES} bytes; split it into several stages"
        )));
    }
    let tokens = tokens::split(formula)?;
    let mut parser =
        Parser { tokens, next: 0, depth: 0, meanings, used: BTreeSet::new(), program: Program::default() };
    let result = parser.binary(0)?;
    if parser.peek().kind != Kind::End {
        return Err(parser.stray("an operator such as `*`"));
    }
    Ok((parser.program.finish(result), parser.used))
}

struct Parser<'a, 'm> {
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
    meanings: &'m BTreeMap<&'m str, Meaning>,
    used: BTreeSet<&'a str>,
    program: Program,
}

fn operation(name: &str) -> Option<Operation> {
    let name = if name == "%" { "mod" } else { name };
    Operation::ALL.iter().copied().find(|operation| operation.name() == name)
}

fn functions() -> impl Iterator<Item = &'static str> {
    Operation::ALL.iter().map(|operation| operation.name()).filter(|name| tokens::is_name(name))
}

/// The error for a word of another language.
fn synonym(token: &Token<'_>) -> Option<Error> {
    let (word, cure) = SYNONYMS.into_iter().find(|(word, _)| *word == token.text)?;
    Some(token.error(format!("write {cure} for `{word}`")))
}

impl<'a> Parser<'a, '_> {
    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.next]
    }

    /// Takes the next token if it is one of some signs.
    fn take(&mut self, signs: &[&str]) -> Option<Token<'a>> {
        let token = Some(self.peek()).filter(|token| signs.contains(&token.text))?.clone();
        self.next += 1;
        Some(token)
    }

    /// Values joined by the operators of one level, and of those that are tighter.
    fn binary(&mut self, level: usize) -> Result<Value> {
        let Some(signs) = LEVELS.get(level) else { return self.signed() };
        let mut left = self.binary(level + 1)?;
        while let Some(operation) = self.take(signs).and_then(|sign| operation(sign.text)) {
            let right = self.binary(level + 1)?;
            left = self.program.push(operation, &[left, right]);
            if *signs == COMPARISONS && signs.contains(&self.peek().text) {
                return Err(self.peek().error("comparisons do not chain; write `a < b && b < c`"));
            }
        }
        Ok(left)
    }

    /// A power with any signs before it. Every recursion passes through here.
    fn signed(&mut self) -> Result<Value> {
        if self.depth > MAX_DEPTH {
            return Err(self
                .peek()
                .error(format!("the formula is nested over the limit of {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let value = match self.take(&["-", "+", "!"]) {
            Some(sign) => {
                let operands = [Value::Number(0.0), self.signed()?];
                self.program.push(operation(sign.text).unwrap_or(Operation::Equal), &operands)
            }
            None => self.power()?,
        };
        self.depth -= 1;
        Ok(value)
    }

    fn power(&mut self) -> Result<Value> {
        let base = self.atom()?;
        if self.take(&["^"]).is_none() {
            return Ok(base);
        }
        let exponent = self.signed()?;
        Ok(self.program.push(Operation::Power, &[base, exponent]))
    }

    fn atom(&mut self) -> Result<Value> {
        if let Some(opening) = self.take(&["("]) {
            let value = self.binary(0)?;
            return self.close(&opening).map(|()| value);
        }
        let token = self.peek().clone();
        if matches!(token.kind, Kind::Sign | Kind::End) {
            return Err(token.expected("a number, a name or `(`"));
        }
        self.next += 1;
        match token.kind {
            Kind::Number(number) => Ok(Value::Number(number)),
            _ => match self.take(&["("]) {
                Some(opening) => self.call(&token, &opening),
                None => self.name(&token),
            },
        }
    }

    fn name(&mut self, token: &Token<'a>) -> Result<Value> {
        self.used.insert(token.text);
        match self.meanings.get(token.text) {
            Some(Meaning::Number(number)) => Ok(Value::Number(*number)),
            Some(Meaning::Source(source)) => Ok(self.program.source(*source, token.bytes.clone())),
            Some(Meaning::Other) => Err(token.error(format!(
                "`{}` is not a number here; if it is a field, name it in `inputs`",
                token.text
            ))),
            Some(Meaning::Lacking) => Err(token.error(format!("this world has no `{}`", token.text))),
            None if operation(token.text).is_some() => {
                Err(token.error(format!("`{}` is a function, and needs brackets", token.text)))
            }
            None => Err(synonym(token).unwrap_or_else(|| {
                // Any one letter is a near miss of any other.
                let nearest =
                    nearest_name(token.text, self.meanings.keys().copied()).filter(|_| token.text.len() > 2);
                let hint = nearest.map(|nearest| format!("did you mean `{nearest}`? ")).unwrap_or_default();
                token.error(format!(
                    "unknown name `{}`; {hint}a stage must first be named in `inputs`",
                    token.text
                ))
            })),
        }
    }

    fn call(&mut self, name: &Token<'_>, opening: &Token<'_>) -> Result<Value> {
        let Some(function) = operation(name.text) else {
            return Err(match self.meanings.contains_key(name.text) {
                true => name.error(format!("`{}` is no function; to multiply, write `*`", name.text)),
                false => synonym(name)
                    .unwrap_or_else(|| name.error(Error::unknown("function", name.text, functions()))),
            });
        };
        let mut operands = vec![self.binary(0)?];
        while self.take(&[","]).is_some() {
            operands.push(self.binary(0)?);
        }
        self.close(opening)?;
        if operands.len() != function.operands().len() {
            let form = format!("{}({})", name.text, function.operands().join(", "));
            return Err(name.error(format!("expected `{form}`, but it is given {}", operands.len())));
        }
        Ok(self.program.push(function, &operands))
    }

    fn close(&mut self, opening: &Token<'_>) -> Result<()> {
        match self.take(&[")"]) {
            Some(_) => Ok(()),
            None if self.peek().kind == Kind::End => Err(opening.error("this bracket is never closed")),
            None => Err(self.stray("an operator or `)`")),
        }
    }

    /// The error for a token that follows a whole value.
    fn stray(&self, expected: &str) -> Error {
        let token = self.peek();
        let is_number = |at: usize| matches!(self.tokens[at].kind, Kind::Number(_));
        if token.text == "," && is_number(self.next - 1) && is_number(self.next + 1) {
            return token.error("write a decimal point, not a comma");
        }
        if token.text == ")" {
            return token.error("this bracket closes nothing");
        }
        synonym(token).unwrap_or_else(|| token.expected(expected))
    }
}
