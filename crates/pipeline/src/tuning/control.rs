//! A setting as a control, and its address in a file.

use std::path::PathBuf;

use ecotone_core::Colour;
use ecotone_core::shape::Shape;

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
    /// The stage's kind, if these are its own settings.
    pub kind: Option<&'static str>,
    /// What to [remove](Value::Remove) to take out the stage, or the use of a group. `None` within a group.
    pub entry: Option<Address>,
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
    /// What to [remove](Value::Remove) to take it out of its list or its map, if it is written in one.
    pub entry: Option<Address>,
    /// How it is written.
    pub shape: Shape,
    /// Its default, if that is a number.
    pub default: Option<f64>,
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

impl Control {
    /// The ends for a slider, where it holds the number `saved` in its file: its limits, narrowed to a few times that and
    /// its default. Wide limits only guard against nonsense. `None` if nothing tells its scale.
    pub fn useful_range(&self, saved: f64) -> Option<[f64; 2]> {
        const HEADROOM: f64 = 3.0;
        let [least, most] = [self.min.unwrap_or(f64::MIN), self.max.unwrap_or(f64::MAX)];
        let scale = HEADROOM * saved.abs().max(self.default.unwrap_or_default().abs());
        if most - least <= HEADROOM || (scale == 0.0 && most - least <= 360.0) {
            return Some([least, most]);
        }
        let mut round =
            (-6..12).flat_map(|power| [1, 2, 3, 5].map(|digit| format!("{digit}e{power}").parse::<f64>()));
        let end = round.find_map(|end| end.ok().filter(|end| *end >= scale && scale > 0.0))?;
        let is_signed = saved <= 0.0 || self.min.is_some_and(|least| least < 0.0);
        Some([least.max(if is_signed { -end } else { 0.0 }), most.min(end)])
    }

    /// It and all that lie within it.
    pub fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::all)).collect()
    }
}

/// What a control holds, or a change to the parts of one.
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
    /// Any value, as it is written.
    Ron(String),
    /// One more item at the end of a list, or one more `"name": value` of a map, as it is written.
    Append(String),
    /// Nothing: the item or the entry is taken out.
    Remove,
}

impl Value {
    /// Whether it adds or removes parts, after which addresses may mean other things.
    pub fn is_structural(&self) -> bool {
        matches!(self, Self::Ron(_) | Self::Append(_) | Self::Remove)
    }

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
            Self::Ron(text) | Self::Append(text) => text.clone(),
            Self::Remove => String::new(),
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

    /// The address of its `stages`.
    pub fn stages(pipeline: impl Into<PathBuf>) -> Self {
        Self { file: pipeline.into(), steps: vec![Step::Field("stages".to_owned(), Some("{}".to_owned()))] }
    }

    /// That of all of a file of any format, whose value is its [text](Value::Text).
    pub fn whole(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), steps: Vec::new() }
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
