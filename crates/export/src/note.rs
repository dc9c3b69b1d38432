//! The note in each export, with its steps, its numbers and what it leaves out.

use std::fmt::Display;

use ecotone_core::Rect;

use crate::instances::{InstanceLayer, Kind};
use crate::options::Target;
use crate::scene::Scene;

pub(crate) const FILE: &str = "IMPORT.md";

/// Unless the user chose the outputs, a format that holds each instance at length takes no layer of more than this.
const MAX_UNASKED_INSTANCES: usize = 1_000_000;

pub(crate) struct Note {
    body: String,
    /// The JSON files.
    pub(crate) records: Vec<String>,
    unused: Vec<String>,
    /// What is as it should be, but not as the world has it.
    pub(crate) changes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// A user's name, or a file's, in backticks that it cannot leave.
pub(crate) fn code(name: impl Display) -> String {
    format!("`{}`", name.to_string().replace(|c: char| c.is_control() || "`|".contains(c), "_"))
}

pub(crate) fn list(names: impl IntoIterator<Item = impl Display>) -> String {
    names.into_iter().map(code).collect::<Vec<_>>().join(", ")
}

/// Numbers to type, without the last digits of rounding.
pub(crate) fn numbers<const N: usize>(numbers: [f64; N]) -> String {
    numbers.map(|number| tidy(number).to_string()).join(", ")
}

pub(crate) fn corners(Rect { x0, y0, x1, y1 }: Rect) -> Rect {
    Rect::new(tidy(x0), tidy(y0), tidy(x1), tidy(y1))
}

pub(crate) fn tidy(number: f64) -> f64 {
    (number * 1e6).round() / 1e6 + 0.0
}

impl Note {
    pub(crate) fn new(scene: &Scene, unused: Vec<String>) -> Self {
        let target = match scene.options.target {
            Target::Gltf => "glTF",
            Target::Unity => "Unity",
            Target::Unreal => "Unreal",
            Target::Godot => "Godot",
        };
        let (seed, area, step) = (code(&scene.about.seed), scene.window.area, scene.window.grid.step);
        let sea =
            scene.about.world.sea_level.map(|sea| format!(" The sea is at {sea} m.")).unwrap_or_default();
        let body = format!(
            "# An Ecotone world for {target}\n\nSeed {seed}; the area {area}, at a step of {step} m.{sea}\n"
        );
        Self { body, records: Vec::new(), unused, changes: Vec::new(), warnings: Vec::new() }
    }

    pub(crate) fn say(&mut self, paragraph: impl Display) {
        self.body += &format!("\n{paragraph}\n");
    }

    pub(crate) fn table<const N: usize>(
        &mut self,
        head: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let all = [head.map(str::to_owned), head.map(|_| "---".to_owned())].into_iter().chain(rows);
        self.say(all.map(|row| format!("| {} |", row.join(" | "))).collect::<Vec<_>>().join("\n"));
    }

    /// The layers that are not too crowded, with a warning for each other.
    pub(crate) fn uncrowded<'a>(&mut self, scene: &'a Scene) -> Vec<&'a InstanceLayer> {
        let (kept, left): (Vec<_>, Vec<_>) =
            scene.instance_layers.iter().partition(|it| scene.chosen || it.count() <= MAX_UNASKED_INSTANCES);
        self.warnings.extend(left.iter().map(|it| {
            format!("{} is left out: it has {} instances, over {MAX_UNASKED_INSTANCES}; use a smaller --area, or name it in --only", code(&it.name), it.count())
        }));
        kept
    }

    /// Says which kinds are drawn by stand-ins. `model` is the field of `models` that would replace them.
    pub(crate) fn stand_ins<'a>(&mut self, model: &str, kinds: impl Iterator<Item = &'a Kind>) {
        let titles: std::collections::BTreeSet<String> = kinds.map(|kind| kind.entry.title()).collect();
        if !titles.is_empty() {
            self.say(format!("These kinds have stand-in shapes, until the pipeline's `models` says what `{model}` is to draw: {}.", list(titles)));
        }
    }

    pub(crate) fn text(&self) -> String {
        let mut text = self.body.clone();
        if !self.records.is_empty() {
            text += &format!(
                "\n## Data\n\nThese hold the world's own metres, x east, y north and z up: {}.\n",
                list(&self.records)
            );
        }
        let unused = format!("This format has no place for {}; `--to npy` has", list(&self.unused));
        let gaps: String = self
            .warnings
            .iter()
            .chain(&self.changes)
            .chain((!self.unused.is_empty()).then_some(&unused))
            .map(|gap| format!("- {gap}.\n"))
            .collect();
        if !gaps.is_empty() {
            text += &format!("\n## Left out or changed\n\n{gaps}");
        }
        text
    }
}
