//! A diff in words.

use std::fmt;

use ecotone_engine::About;

use super::{Counts, Diff, Difference, Status};

/// The most entries for kinds in one row.
const MOST_KINDS: usize = 3;

pub(super) fn remarks(before: &About, after: &About) -> Vec<String> {
    let facts = |about: &About| {
        [
            ("seed", about.seed.clone()),
            ("area", about.area.map_or("endless".to_owned(), |area| area.to_string())),
            ("step", format!("{} m", about.step)),
            ("sea level", about.world.sea_level.map_or("none".to_owned(), |sea| format!("{sea} m"))),
        ]
    };
    let changed = facts(before).into_iter().zip(facts(after)).filter(|(old, new)| old != new);
    changed.map(|((what, old), (_, new))| format!("The {what} went from {old} to {new}.")).collect()
}

/// Users' names stay text in Markdown.
fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        _ if letter.is_control() => " ".to_owned(),
        _ if r"\`*_[]<>|&~#@$!".contains(letter) => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Three significant digits.
fn brief(value: f32) -> String {
    format!("{value:.2e}").parse().unwrap_or(value).to_string()
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = [(self.added, "added"), (self.removed, "removed"), (self.altered, "altered")];
        let words: Vec<String> =
            all.iter().filter(|it| it.0 > 0).map(|(count, what)| format!("{count} {what}")).collect();
        write!(f, "{} (was {})", words.join(", "), self.before)
    }
}

/// By how much, in one line.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.status, self.samples) {
            (Status::Same, _) => f.write_str("the same"),
            (Status::Restyled, _) => f.write_str("only its legend changed"),
            (Status::Added, _) => f.write_str("a new output"),
            (Status::Removed, _) => f.write_str("no longer an output"),
            (Status::Reshaped, _) => f.write_str("its layer type or its heights changed"),
            (_, Some(samples)) => {
                let share = brief((100.0 * samples.changed as f64 / samples.all as f64) as f32);
                let (mean, largest, [x, y]) = (brief(samples.mean), brief(samples.largest), samples.at);
                write!(
                    f,
                    "{share}% of samples, by {mean} on average and {largest} at {},{}",
                    x as f32, y as f32
                )
            }
            _ if self.kinds.is_empty() => f.write_str("changed"),
            _ => {
                let mut kinds: Vec<_> = self.kinds.iter().collect();
                kinds.sort_by_key(|(_, it)| std::cmp::Reverse(it.added + it.removed + it.altered));
                let (most, rest) =
                    kinds.split_at(if kinds.len() > MOST_KINDS { MOST_KINDS - 1 } else { kinds.len() });
                let mut words: Vec<String> = most.iter().map(|(kind, it)| format!("{kind}: {it}")).collect();
                let others = rest.iter().map(|(_, it)| **it).reduce(Counts::plus);
                words.extend(others.map(|others| format!("{} other kinds: {others}", rest.len())));
                f.write_str(&words.join("; "))
            }
        }
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (same, changed): (Vec<_>, Vec<_>) =
            self.outputs.iter().partition(|(_, it)| it.status == Status::Same);
        let (count, all) = (changed.len(), self.outputs.len());
        writeln!(
            f,
            "{count} of {all} outputs changed in the area {}, at a step of {} m.",
            self.area, self.step
        )?;
        self.remarks.iter().try_for_each(|remark| writeln!(f, "{}", escaped(remark)))?;
        if !changed.is_empty() {
            writeln!(f, "\n| Output | Where | By how much |\n| --- | --- | --- |")?;
        }
        for (name, difference) in changed {
            let corners = |it: ecotone_core::Rect| {
                format!("{},{} to {},{}", it.x0.floor(), it.y0.floor(), it.x1.ceil(), it.y1.ceil())
            };
            let place = difference.bounds.map(corners).unwrap_or_default();
            writeln!(f, "| {} | {place} | {} |", escaped(name), escaped(&difference.to_string()))?;
        }
        let names: Vec<String> = same.iter().map(|(name, _)| escaped(name)).collect();
        if names.is_empty() { Ok(()) } else { writeln!(f, "\nThe same: {}.", names.join(", ")) }
    }
}
