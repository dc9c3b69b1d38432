//! Habits from other languages and countries, and what to write instead.

use std::ops::RangeInclusive;

/// What to write instead, if a syntax error at a byte of a line comes from a common slip.
pub(crate) fn cure(line: &str, column: usize) -> Option<String> {
    let at_the_error = decimal_commas(line).find(|(bytes, _)| bytes.contains(&column));
    at_the_error.map(|(_, cure)| cure).or_else(|| stray_hash(line).map(str::to_owned))
}

/// Each comma between two digits: the bytes from there to just past the number, and the cure.
pub(crate) fn decimal_commas(text: &str) -> impl Iterator<Item = (RangeInclusive<usize>, String)> {
    let is_digit = |c: char| c.is_ascii_digit();
    text.match_indices(',').filter_map(move |(comma, _)| {
        let (before, after) = (&text[..comma], &text[comma + 1..]);
        let whole = &before[before.trim_end_matches(is_digit).len()..];
        let fraction = &after[..after.len() - after.trim_start_matches(is_digit).len()];
        let mut cure = format!("if `{whole},{fraction}` is one number, write `{whole}.{fraction}`");
        if fraction.len() == 3 && whole != "0" {
            cure += &format!(" or `{whole}{fraction}`");
        }
        (!whole.is_empty() && !fraction.is_empty()).then_some((comma..=comma + 1 + fraction.len(), cure))
    })
}

/// The cure for a `#` outside quotes that starts neither an attribute nor a raw text.
fn stray_hash(line: &str) -> Option<&'static str> {
    let unquoted: String = line.split('"').step_by(2).collect();
    let (before, after) = unquoted.split("//").next()?.split_once('#')?;
    match before.trim_end().ends_with(':') {
        _ if after.starts_with('!') || line.contains("r#\"") => None,
        true => Some("a colour goes in quotes, as in \"#4f7942\""),
        false => Some("a comment starts with `//`, not `#`"),
    }
}
