//! Invented names for places and biome instances.

use ecotone_core::Key;

/// One of `patterns`, with an invented word for each `{}`; with no pattern, the word alone.
pub fn invent_name(key: Key, patterns: &[String]) -> String {
    if patterns.is_empty() { word(key) } else { one_of(key, patterns).replace("{}", &word(key)) }
}

fn one_of<T>(key: Key, list: &[T]) -> &T {
    &list[(key.bits() % list.len() as u64) as usize]
}

/// An invented place name of two or three syllables; there are about 29,000, so two instances can share one.
fn word(key: Key) -> String {
    const STARTS: [&str; 32] = [
        "Al", "Ar", "Bel", "Bran", "Cal", "Cor", "Dal", "Dor", "El", "Esk", "Fal", "Fen", "Gal", "Hal",
        "Hol", "Is", "Kel", "Lan", "Lor", "Mar", "Mor", "Nor", "Ol", "Pen", "Rav", "Sel", "Tal", "Thal",
        "Ul", "Var", "Wen", "Yar",
    ];
    const VOWELS: [&str; 4] = ["a", "e", "i", "o"];
    const LINKS: [&str; 14] = ["", "", "", "l", "n", "r", "s", "m", "th", "v", "d", "nd", "rr", "ss"];
    const ENDS: [&str; 20] = [
        "a", "an", "ar", "ay", "el", "en", "ess", "eth", "ia", "ick", "il", "in", "is", "on", "or", "os",
        "ow", "um", "un", "yn",
    ];
    let link = one_of(key.with(1), &LINKS);
    let vowel = if link.is_empty() { "" } else { one_of(key.with(2), &VOWELS) };
    [one_of(key.with(0), &STARTS), vowel, link, one_of(key.with(3), &ENDS)].concat()
}
