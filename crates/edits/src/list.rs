//! The list of checked edits, at about 200 bytes each.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::math::floor;
use ecotone_core::{Rect, WorldInfo};
use ecotone_engine::{Hasher, Port};
use ecotone_pipeline::VERSION;

use crate::edit::Edit;
use crate::stroke::{Action, Stroke};
use crate::water::{NARROW, furthest_effect};

/// Raise this whenever the same edits come to give another world, as a stage raises its `VERSION`.
const EDITS_VERSION: u32 = 2;
/// More steps than two strokes can be apart and still bear on one another.
const JOINING: f64 = 8.0;

#[derive(Default)]
pub(crate) struct EditList {
    entries: Vec<Entry>,
    /// Each edit as a line of RON, which is smaller than an [`Edit`] with its texts.
    lines: String,
    /// For each id of each layer, the number of the last edit that names it.
    ids: BTreeMap<Port, BTreeMap<u64, u32>>,
    /// The numbers of the earthworks, by their squares. The wide ones come first, with none.
    earthworks: BTreeSet<(Option<[i64; 2]>, u32)>,
    /// The sum of a hash of each edit with its number, so that a long list is never hashed again.
    sum: u128,
    /// How many times it has changed.
    revision: u64,
}

struct Entry {
    stroke: Stroke,
    /// A hash of the edit.
    digest: u128,
    /// The number of the last earlier edit that names the same id.
    earlier_use: Option<u32>,
}

impl Entry {
    fn term(&self) -> u128 {
        Hasher::default().count(self.stroke.number).number(self.digest).finish()
    }

    /// The layer and the id that it adds or removes.
    fn id(&self) -> Option<(Port, u64)> {
        match self.stroke.action {
            Action::Add(port, addition) => Some((port, addition.id)),
            Action::Remove(port, id) => Some((port, id)),
            _ => None,
        }
    }
}

fn parse(line: &str) -> Edit {
    ron::from_str(line).expect("an edit reads back as it was written")
}

/// The row and the column of the square that a narrow stroke's middle is in.
fn square_of(stroke: &Stroke, step: f64) -> Option<[i64; 2]> {
    (stroke.radius <= NARROW * step).then(|| [stroke.y, stroke.x].map(|at| floor(at / (NARROW * step))))
}

/// Each `step` is the world's.
impl EditList {
    pub(crate) fn push(&mut self, edit: &Edit, stroke: Stroke, step: f64) {
        if stroke.is_earthwork() {
            self.earthworks.insert((square_of(&stroke, step), stroke.number as u32));
        }
        let mut entry = Entry { stroke, digest: Hasher::default().value(edit).finish(), earlier_use: None };
        if let Some((port, id)) = entry.id() {
            entry.earlier_use = self.ids.entry(port).or_default().insert(id, stroke.number as u32);
        }
        self.lines += &format!("{edit}\n");
        self.sum = self.sum.wrapping_add(entry.term());
        self.entries.push(entry);
        self.revision += 1;
    }

    pub(crate) fn pop(&mut self, step: f64) -> Option<(Edit, Stroke)> {
        let entry = self.entries.pop()?;
        self.earthworks.remove(&(square_of(&entry.stroke, step), entry.stroke.number as u32));
        if let Some((port, id)) = entry.id() {
            let ids = self.ids.entry(port).or_default();
            ids.remove(&id);
            ids.extend(entry.earlier_use.map(|number| (id, number)));
        }
        let start = self.lines.trim_end().rfind('\n').map_or(0, |end| end + 1);
        let edit = parse(&self.lines.split_off(start));
        self.sum = self.sum.wrapping_sub(entry.term());
        self.revision += 1;
        Some((edit, entry.stroke))
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn edits(&self) -> impl Iterator<Item = Edit> {
        self.lines.lines().map(parse)
    }

    /// The text of its file, for the unedited world that has a fingerprint.
    pub(crate) fn to_ron(&self, world: u128) -> String {
        let lines: String = self.lines.lines().flat_map(|line| ["        ", line, ",\n"]).collect();
        format!(
            "Edits(\n    version: {VERSION},\n    world: \"{world:032x}\",\n    edits: [\n{lines}    ],\n)\n"
        )
    }

    pub(crate) fn strokes(&self) -> impl Iterator<Item = Stroke> + Clone {
        self.entries.iter().map(|entry| entry.stroke)
    }

    /// In order, at least the earthworks that a stroke over an area joins, directly or not, as far as it can have an effect.
    pub(crate) fn earthworks_around(&self, own: Rect, world: &WorldInfo) -> Vec<Stroke> {
        let stroke = |(_, number): &(_, u32)| self.entries[*number as usize].stroke;
        let side = NARROW * world.step;
        let mut wide = self.earthworks.range(..(Some([i64::MIN; 2]), 0)).map(stroke);
        let is_wide = own.width() > 2.0 * side
            || wide.any(|it| it.touches(own.grow(furthest_effect(it.radius, world.step))));
        if is_wide || world.wrap.any() {
            return self.strokes().filter(Stroke::is_earthwork).collect();
        }

        let limit = own.grow(furthest_effect(side, world.step));
        let mut area = own;
        loop {
            let near = area.grow(JOINING * world.step);
            let [west, south, east, north] =
                [near.x0 - side, near.y0 - side, near.x1 + side, near.y1 + side].map(|at| floor(at / side));
            let rows = (south..=north)
                .flat_map(|row| self.earthworks.range((Some([row, west]), 0)..(Some([row, east + 1]), 0)));
            let mut found: Vec<Stroke> = rows.map(stroke).filter(|it| it.touches(near)).collect();
            let joined = found.iter().fold(area, |area, it| area.union(it.area())).intersect(limit);
            if joined == area {
                found.sort_by_key(|it| it.number);
                return found;
            }
            // Going further than is needed keeps the rounds few along a chain.
            area = joined
                .grow((joined.width() - own.width()).max(joined.height() - own.height()) / 4.0)
                .intersect(limit);
        }
    }

    /// `None` if it is empty.
    pub(crate) fn fingerprint(&self) -> Option<u128> {
        (!self.entries.is_empty()).then(|| Hasher::default().number(EDITS_VERSION).number(self.sum).finish())
    }

    /// A hash of the edits that pass a test. `None` if none does.
    pub(crate) fn fingerprint_where(&self, test: impl Fn(&Stroke) -> bool) -> Option<u128> {
        let mut passing = self.entries.iter().filter(|entry| test(&entry.stroke)).peekable();
        passing.peek()?;
        Some(
            passing
                .fold(Hasher::default().number(EDITS_VERSION), |hasher, it| hasher.number(it.digest))
                .finish(),
        )
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether the last edit that names an id adds it. `None` if none names it.
    pub(crate) fn is_added(&self, port: Port, id: u64) -> Option<bool> {
        let last = *self.ids.get(&port)?.get(&id)?;
        Some(matches!(self.entries[last as usize].stroke.action, Action::Add(..)))
    }
}
