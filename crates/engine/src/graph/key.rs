//! Keys: hashes of all that a stage's results follow from.
//!
//! A key must be the same on every machine and in every build, so it is fed from parsed values in a fixed form, never
//! from text that a library prints. It must also ignore what cannot change a result: layout, comments, the order of
//! fields, whether a default was written out, where a file lies, and how an input is spelt.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ecotone_core::shape::{Form, Record, Shape};
use serde_json::Value;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// A hash of the running program's bytes, which stands in for the version of a stage that declares none. Copies of the
/// program on many machines agree on it. If they cannot be read, it is drawn anew, so nothing stored is ever trusted.
pub(super) static BUILD: LazyLock<u128> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(std::fs::read);
    program.map_or_else(|_| RandomState::new().hash_one(0).into(), |bytes| xxh3_128(&bytes))
});

/// Hashes a series of values, alike on every platform.
#[derive(Clone, Default)]
pub struct Hasher(Xxh3);

impl Hasher {
    /// Adds a whole number, or another hash.
    pub fn number(&mut self, number: impl Into<u128>) -> &mut Self {
        self.0.update(&number.into().to_le_bytes());
        self
    }

    /// Adds a count or an index.
    pub fn count(&mut self, count: usize) -> &mut Self {
        self.number(count as u64)
    }

    /// Adds a text. Its length goes first, so that `"ab", "c"` differs from `"a", "bc"`.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.count(text.len()).0.update(text.as_bytes());
        self
    }

    /// Adds any value, as JSON would hold it. A field that is null counts as left out.
    pub fn value(&mut self, value: &impl serde::Serialize) -> &mut Self {
        self.json(&serde_json::to_value(value).unwrap_or_default());
        self
    }

    fn json(&mut self, value: &Value) {
        match value {
            Value::Null => _ = self.text("null"),
            Value::Bool(truth) => _ = self.text("bool").number(*truth),
            Value::Number(number) => match number.as_u64() {
                Some(whole) => _ = self.text("whole").number(whole),
                None => _ = self.text("real").number(number.as_f64().unwrap_or_default().to_bits()),
            },
            Value::String(text) => _ = self.text("text").text(text),
            Value::Array(items) => {
                self.text("list").count(items.len());
                items.iter().for_each(|item| self.json(item));
            }
            Value::Object(fields) => {
                // Sorted here, because a game may turn on serde_json's `preserve_order`.
                let fields: BTreeMap<_, _> = fields.iter().filter(|(_, value)| !value.is_null()).collect();
                self.text("record").count(fields.len());
                fields.into_iter().for_each(|(name, value)| self.text(name).json(value));
            }
        }
    }

    /// The hash of all that was added.
    pub fn finish(&self) -> u128 {
        self.0.digest128()
    }
}

/// Feeds a stage's settings to its key, and their colours to its palette.
pub(super) struct SettingsHasher<'a> {
    pub(super) key: Hasher,
    pub(super) palette: Hasher,
    /// For an input's name: the key of its stage and the output's number.
    pub(super) input: &'a dyn Fn(&str) -> Option<(u128, usize)>,
    /// A hash of each file that the stage read.
    pub(super) assets: &'a BTreeMap<PathBuf, u128>,
}

impl SettingsHasher<'_> {
    /// Walks a checked value beside its shape, which alone tells a colour, a file or an input from any other text.
    pub(super) fn add(&mut self, shape: &Shape, value: &Value) {
        match (shape, value) {
            (Shape::Colour, Value::String(colour)) => _ = self.palette.text(colour),
            (Shape::File, Value::String(path)) => {
                self.key.text("file").number(self.assets.get(Path::new(path)).copied().unwrap_or_default());
            }
            (Shape::Input(_) | Shape::Param, Value::String(name)) => {
                let (key, output) = (self.input)(name).unwrap_or_default();
                self.key.text("input").number(key).count(output);
            }
            (Shape::Optional(inner), _) if !value.is_null() => self.add(inner, value),
            (Shape::List(inner) | Shape::Pair(inner), Value::Array(items)) => {
                self.key.text("list").count(items.len());
                items.iter().for_each(|item| self.add(inner, item));
            }
            (Shape::Map(inner), Value::Object(entries)) => {
                self.key.text("map").count(entries.len());
                for (name, entry) in BTreeMap::from_iter(entries) {
                    self.key.text(name);
                    self.add(inner, entry);
                }
            }
            (Shape::Record(record), _) => self.record(record, value),
            (Shape::Choice { variants, .. }, Value::Object(chosen)) => {
                for variant in variants.iter().filter(|variant| chosen.contains_key(variant.name)) {
                    self.key.text(variant.name);
                    self.record(variant, &chosen[variant.name]);
                }
            }
            _ => self.key.json(value),
        }
    }

    fn record(&mut self, record: &Record, value: &Value) {
        match (record.form, &record.members[..]) {
            (Form::Positional, [only]) => self.add(&only.shape, value),
            (Form::Positional, members) => {
                members
                    .iter()
                    .enumerate()
                    .for_each(|(number, member)| self.add(&member.shape, &value[number]));
            }
            // Options that are not given are skipped, so a stage can gain one and keep its keys.
            (_, members) => {
                let mut given: Vec<_> =
                    members.iter().filter(|member| !value[member.name].is_null()).collect();
                given.sort_by_key(|member| member.name);
                self.key.text("record").count(given.len());
                for member in given {
                    self.key.text(member.name);
                    self.add(&member.shape, &value[member.name]);
                }
            }
        }
    }
}
