//! What a stage reports when its settings or its inputs will not do.

use std::fmt;
use std::ops::Range;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A complaint from a stage. The engine adds the stage's name and the source line.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    message: String,
    field: Option<String>,
    biome: Option<String>,
    bytes: Option<Range<usize>>,
}

impl Error {
    /// An error that says `message`.
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), field: None, biome: None, bytes: None }
    }

    /// An error for a `name` that is not among `known`, suggesting the nearest that is.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let mut known: Vec<&str> = known.into_iter().collect();
        known.sort_unstable();
        known.dedup();
        let hint = match nearest_name(name, known.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if known.is_empty() => "there are none".to_owned(),
            None => format!("expected one of `{}`", known.join("`, `")),
        };
        Self::new(format!("unknown {what} `{name}`; {hint}"))
    }

    /// Blames a field, such as `"spacing"` or `"items[2]"`. A second call names the enclosing field.
    #[must_use]
    pub fn at(mut self, field: impl fmt::Display) -> Self {
        self.field = Some(match self.field {
            Some(inner) => format!("{field}.{inner}"),
            None => field.to_string(),
        });
        self
    }

    /// Blames the stage's section in this biome's file, not the pipeline.
    #[must_use]
    pub fn in_biome(mut self, biome: &str) -> Self {
        self.biome = Some(biome.to_owned());
        self
    }

    /// Blames some bytes of the text that is the field's value, such as one word of a formula.
    #[must_use]
    pub fn within(mut self, bytes: Range<usize>) -> Self {
        self.bytes = Some(bytes);
        self
    }

    /// The bytes at fault in the field's text.
    pub fn bytes(&self) -> Option<Range<usize>> {
        self.bytes.clone()
    }

    /// The path of the field at fault.
    pub fn field(&self) -> Option<&str> {
        self.field.as_deref()
    }

    /// The biome whose section is at fault.
    pub fn biome(&self) -> Option<&str> {
        self.biome.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The known name that `name` is likely a slip for: one edit in three letters, whatever the case.
pub fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.trim().to_lowercase();
    known
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|(edits, candidate)| *edits <= (candidate.chars().count() / 3).max(1))
        .min()
        .map(|(_, candidate)| candidate)
}
