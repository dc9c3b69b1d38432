//! Descriptions of settings, which `#[settings]` writes and the loader and the reference read.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use crate::Role;

/// A type that can be written in a pipeline. Implement it with [`settings`](crate::settings).
pub trait Setting: DeserializeOwned {
    /// How a value is written.
    fn shape() -> Shape;
}

/// How a setting is written.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// `()`.
    Nothing,
    /// `true` or `false`.
    Bool,
    /// A whole number from 0 to `u32::MAX`.
    Count,
    /// An instance's id: a whole number from 0 to `u64::MAX`, with or without quotes.
    Id,
    /// A finite number.
    Number,
    /// A quoted text.
    Text,
    /// A [`Property`](crate::Property): a number, a quoted text, `true` or `false`.
    Property,
    /// An [`Expression`](crate::Expression).
    Expression,
    /// A [`Colour`](crate::Colour).
    Colour,
    /// An [`Asset`](crate::Asset).
    File,
    /// A [`Range`](crate::Range).
    Range,
    /// [`Sides`](crate::Sides).
    Sides,
    /// A [`Param`](crate::Param).
    Param,
    /// An [`Input`](crate::Input) of the named layer type.
    Input(&'static str),
    /// A value that may be left out.
    Optional(Box<Shape>),
    /// `[a, b, c]`.
    List(Box<Shape>),
    /// `(a, b)`.
    Pair(Box<Shape>),
    /// `{"name": value}`.
    Map(Box<Shape>),
    /// A struct.
    Record(Record),
    /// An enum.
    Choice {
        /// The enum's name.
        name: &'static str,
        /// What may be chosen.
        variants: Vec<Record>,
    },
}

/// How the members of a record follow its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `Name`.
    Bare,
    /// `Name(1, 2)`.
    Positional,
    /// `Name(a: 1, b: 2)`.
    Named,
}

/// A struct, or one variant of an enum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// Its name in Rust and in RON.
    pub name: &'static str,
    /// Its doc comment.
    pub doc: &'static str,
    /// How its members are written.
    pub form: Form,
    /// Its fields.
    pub members: Vec<Member>,
}

impl Record {
    #[doc(hidden)]
    pub fn new(name: &'static str, doc: &'static str, form: Form, members: Vec<Member>) -> Self {
        Self { name, doc, form, members }
    }
}

/// One field of a record.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// Its name; empty in a positional record.
    pub name: &'static str,
    /// Its doc comment.
    pub doc: &'static str,
    /// How it is written.
    pub shape: Shape,
    /// The RON that stands in when it is left out.
    pub default: Option<&'static str>,
    /// The least that a number in it may be.
    pub min: Option<f64>,
    /// The most that a number in it may be.
    pub max: Option<f64>,
    /// The roles whose layers stand in when it is left out.
    pub default_to: &'static [Role],
    /// The field beside it that must be empty for those to do so.
    pub unless: Option<&'static str>,
    /// The role that it gives to what it names.
    pub confers: Option<Role>,
    /// What to call the two parts of a pair in it, or itself if it has no name.
    pub labels: &'static [&'static str],
}

#[doc(hidden)]
impl Member {
    pub fn new(name: &'static str, doc: &'static str, shape: Shape) -> Self {
        Self {
            name,
            doc,
            shape,
            default: None,
            min: None,
            max: None,
            default_to: &[],
            unless: None,
            confers: None,
            labels: &[],
        }
    }

    pub fn default(self, ron: &'static str) -> Self {
        Self { default: Some(ron), ..self }
    }

    pub fn min(self, min: f64) -> Self {
        Self { min: Some(min), ..self }
    }

    pub fn max(self, max: f64) -> Self {
        Self { max: Some(max), ..self }
    }

    pub fn default_to(self, roles: &'static [Role]) -> Self {
        Self { default_to: roles, ..self }
    }

    pub fn unless(self, field: &'static str) -> Self {
        Self { unless: Some(field), ..self }
    }

    pub fn labels(self, labels: &'static [&'static str]) -> Self {
        Self { labels, ..self }
    }

    pub fn confers(self, role: Role) -> Self {
        Self { confers: Some(role), ..self }
    }
}

macro_rules! shapes {
    ($($type:ty $(where $inner:ident)? => $shape:expr,)*) => {$(
        impl$(<$inner: Setting>)? Setting for $type {
            fn shape() -> Shape {
                $shape
            }
        }
    )*};
}

shapes! {
    () => Shape::Nothing,
    bool => Shape::Bool,
    u32 => Shape::Count,
    u64 => Shape::Id,
    f32 => Shape::Number,
    f64 => Shape::Number,
    String => Shape::Text,
    crate::Expression => Shape::Expression,
    crate::Property => Shape::Property,
    crate::Colour => Shape::Colour,
    crate::Asset => Shape::File,
    crate::Range => Shape::Range,
    crate::Sides => Shape::Sides,
    crate::Param => Shape::Param,
    Option<T> where T => Shape::Optional(Box::new(T::shape())),
    Vec<T> where T => Shape::List(Box::new(T::shape())),
    (T, T) where T => Shape::Pair(Box::new(T::shape())),
    BTreeMap<String, T> where T => Shape::Map(Box::new(T::shape())),
}

impl<L: crate::Layer> Setting for crate::Input<L> {
    fn shape() -> Shape {
        Shape::Input(L::NAME)
    }
}
