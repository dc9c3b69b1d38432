//! Instances as CSV.

use std::io::{self, Write};

use ecotone_core::{Instance, Instances};

const HEADER: [&str; 15] = [
    "id",
    "kind",
    "x",
    "y",
    "z",
    "yaw",
    "scale",
    "spacing",
    "collision",
    "variant",
    "sink",
    "up_x",
    "up_y",
    "up_z",
    "name",
];

/// A spreadsheet would run a cell that starts like a formula; after an apostrophe it shows it.
pub(crate) fn as_text(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{name}") } else { name.to_owned() }
}

/// Writes the instances of some chunks of one layer, sorted by id. Numbers read back exactly.
pub(crate) fn write_csv(parts: &[Instances], out: impl Write) -> io::Result<()> {
    let legend = parts.first().map(|part| &part.legend()[..]).unwrap_or_default();
    let names: Vec<[String; 2]> =
        legend.iter().map(|entry| [as_text(&entry.name), as_text(&entry.variant)]).collect();
    let mut sorted: Vec<(u64, &Instance, &Instances)> =
        parts.iter().flat_map(|part| part.iter().map(move |item| (item.id, item, part))).collect();
    // Copies in a wrapping world share an id.
    sorted.sort_unstable_by(|a, b| {
        a.0.cmp(&b.0).then_with(|| a.1.y.total_cmp(&b.1.y).then(a.1.x.total_cmp(&b.1.x)))
    });
    let mut csv = csv::WriterBuilder::new().buffer_capacity(1 << 20).from_writer(out);
    csv.write_record(HEADER)?;
    for (id, it, part) in sorted {
        let ([kind, variant], [east, north, up]) = (&names[usize::from(it.kind)], it.up());
        // At a fixed width, ids sort alike as numbers and as text.
        let id = format!("{id:019}");
        csv.serialize((
            id,
            kind,
            it.x,
            it.y,
            it.z,
            it.yaw,
            it.scale,
            it.spacing,
            it.collision,
            variant,
            it.sink,
            east,
            north,
            up,
            part.name(it).map(as_text),
        ))?;
    }
    csv.flush()
}
