//! Splits a formula into numbers, names and signs.

use std::ops::Range;

use ecotone_core::{Error, Result};

/// Each comes before any that it starts with.
const SIGNS: [&str; 18] =
    ["<=", ">=", "==", "!=", "&&", "||", "<", ">", "+", "-", "*", "/", "%", "^", "!", "(", ")", ","];
/// What other languages and word processors write, and what to write here.
const SLIPS: [(&str, &str); 9] = [
    ("**", "^"),
    ("<>", "!="),
    ("=", "=="),
    ("&", "&&"),
    ("|", "||"),
    ("?", "if(test, a, b)"),
    ("\u{2212}", "-"),
    ("\u{2013}", "-"),
    ("\u{d7}", "*"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Number(f64),
    Name,
    Sign,
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
    pub(super) bytes: Range<usize>,
}

impl Token<'_> {
    pub(super) fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).within(self.bytes.clone())
    }

    /// An error that says what should have stood in its place.
    pub(super) fn expected(&self, what: &str) -> Error {
        match self.kind {
            Kind::End => self.error(format!("expected {what}, but the formula ends")),
            _ => self.error(format!("expected {what}, found `{}`", self.text)),
        }
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_numeric()) && text.chars().all(is_in_name)
}

/// The tokens, of which the last is the [end](Kind::End).
pub(super) fn split(formula: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = formula.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = formula.len() - rest.len();
        let fault = |length: usize, message: String| Error::new(message).within(start..start + length);
        let sign = SIGNS.into_iter().find(|sign| rest.starts_with(sign));
        let slip = SLIPS
            .into_iter()
            .find(|(slip, _)| rest.starts_with(slip) && sign.is_none_or(|it| it.len() < slip.len()));
        let (kind, length) = if let Some((slip, cure)) = slip {
            return Err(fault(slip.len(), format!("write `{cure}` for `{slip}`")));
        } else if let Some(sign) = sign {
            (Kind::Sign, sign.len())
        } else if first.is_ascii_digit() || first == '.' {
            let digits = &rest[..number_length(rest)];
            let number = digits.replace('_', "").parse().ok().filter(|number: &f64| number.is_finite());
            let number = number
                .ok_or_else(|| fault(digits.len(), format!("expected a finite number, found `{digits}`")))?;
            (Kind::Number(number), digits.len())
        } else if is_in_name(first) {
            (Kind::Name, rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()))
        } else {
            return Err(fault(first.len_utf8(), format!("{first:?} has no meaning in a formula")));
        };
        tokens.push(Token { kind, text: &rest[..length], bytes: start..start + length });
        rest = rest[length..].trim_start();
    }
    tokens.push(Token { kind: Kind::End, text: "", bytes: formula.len()..formula.len() });
    Ok(tokens)
}

/// Digits and points, and then an exponent if digits follow its `e`.
fn number_length(text: &str) -> usize {
    let mantissa = text.find(|c: char| !c.is_ascii_digit() && c != '.' && c != '_').unwrap_or(text.len());
    let Some(signed) = text[mantissa..].strip_prefix(['e', 'E']) else { return mantissa };
    let exponent = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    match exponent.trim_start_matches(|c: char| c.is_ascii_digit()) {
        rest if rest.len() < exponent.len() => text.len() - rest.len(),
        _ => mantissa,
    }
}
