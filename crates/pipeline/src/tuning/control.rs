//! A setting as a control, and its address in a file.

use std::path::PathBuf;

use ecotone_core::Colour;

/// The controls for one stage in one file, or for the `world` field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Group {
    /// The stage's name; `None` for the `world` field.
    pub stage: Option<String>,
    /// The biome whose section this is; `None` for the stage's own settings.
    pub biome: Option<String>,
    /// The use of a group whose parameters these are, if the stage lies in one.
    pub group: Option<String>,
    /// The controls.
    pub controls: Vec<Control>,
}

/// One setting.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Control {
    /// Its field's name, its key, or what tells it apart in its list.
    pub label: String,
    /// Its field's doc comment.
    pub doc: String,
    /// Where it is, or would be, written.
    pub address: Address,
    /// Whether the file says it. If not, it has its default.
    pub is_written: bool,
    /// The least that its numbers may be.
    pub min: Option<f64>,
    /// The most that they may be.
    pub max: Option<f64>,
    /// Its value, unless it is only its `children`.
    pub value: Option<Value>,
    /// The other values that it is offered: a choice's bare variants, or a start for an option, or none of one.
    pub offers: Vec<Value>,
    /// A record's fields, a list's items or a map's entries.
    pub children: Vec<Control>,
}

/// What a control holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An option that is left out.
    None,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Count(u32),
    /// A number.
    Number(f64),
    /// A least and a most.
    Range([f64; 2]),
    /// A colour.
    Colour(Colour),
    /// A text: a name, a file or an input.
    Text(String),
    /// The name of a choice's variant.
    Variant(&'static str),
}

impl Value {
    pub(super) fn to_ron(&self) -> String {
        match self {
            Self::None => "None".to_owned(),
            Self::Bool(value) => value.to_string(),
            Self::Count(value) => value.to_string(),
            Self::Number(value) => value.to_string(),
            Self::Range([least, most]) if least == most => least.to_string(),
            Self::Range([least, most]) => format!("({least}, {most})"),
            Self::Colour(colour) => format!("{:?}", String::from(*colour)),
            // Rust's escapes are RON's.
            Self::Text(text) => format!("{text:?}"),
            Self::Variant(name) => (*name).to_owned(),
        }
    }
}

/// A place in a file, by names and numbers, so that it holds while other values change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub(super) file: PathBuf,
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Step {
    /// A record's field, and what stands in if it is left out.
    Field(String, Option<String>),
    Key(String),
    Item(usize),
}

impl Address {
    /// The address of a pipeline's seed.
    pub fn seed(pipeline: impl Into<PathBuf>) -> Self {
        Self { file: pipeline.into(), steps: vec![Step::Field("seed".to_owned(), None)] }
    }

    /// The file.
    pub fn file(&self) -> &std::path::Path {
        &self.file
    }

    /// Whether another address is this one, or lies within its value.
    pub fn holds(&self, other: &Self) -> bool {
        self.file == other.file && other.steps.starts_with(&self.steps)
    }

    pub(super) fn then(&self, step: Step) -> Self {
        Self { file: self.file.clone(), steps: self.steps.iter().cloned().chain([step]).collect() }
    }
}
