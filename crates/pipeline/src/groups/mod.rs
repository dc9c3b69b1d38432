//! Groups: sub-pipelines that are written once, and used as a kind of stage is.
//!
//! `definition` reads one, and `vocabulary` says what a kind's name means: a pipeline's own group, a stage, or one of the
//! built-in groups in `library/`. `arguments` binds what a use gives, and `expand` writes it out as plain stages with names such as `north/eroded`, so nothing
//! after this crate need know of groups.

mod arguments;
mod definition;
mod expand;
mod vocabulary;

pub(crate) use definition::{Definition, Group, Parameter};
pub(crate) use expand::{Expanded, Placed, Use};
pub(crate) use vocabulary::{Meaning, Vocabulary, library};
