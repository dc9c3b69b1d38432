//! Layers as a few lines of text that a reviewer can read.

use std::collections::BTreeMap;

use ecotone::{
    BiomeInstances, BiomeTable, Cells, Field, Instances, Layers, Legend, Paths, Pool, Raster, Rect, Sites,
    Stack, Volume, Weights,
};
use ecotone_core::host::AnyLayer;

const COLUMNS: usize = 32;
const ROWS: usize = 10;
/// From low to high. No blank, so that no line ends in one.
const SHADES: &[u8] = b".:-=+*#%@";

/// A hash of every bit of a layer.
pub fn digest(layer: &AnyLayer) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&layer.encode()))
}

/// For each layer: its digest, which pins every bit, and counts, ranges and a tiny map, which show
/// what changed when the digest does. North is up.
pub fn describe(layers: &Layers) -> String {
    let one = |(name, layer): (&str, &AnyLayer)| {
        let details = None
            .or_else(|| layer.get().map(field))
            .or_else(|| layer.get().map(weights))
            .or_else(|| layer.get().map(biome_instances))
            .or_else(|| layer.get().map(|stack| middle(stack, field)))
            .or_else(|| layer.get().map(|stack| middle(stack, weights)))
            .or_else(|| layer.get().map(|stack| middle(stack, biome_instances)))
            .or_else(|| layer.get().map(volume))
            .or_else(|| layer.get().map(paths))
            .or_else(|| {
                layer.get().map(|table: &BiomeTable| counts(table.legend(), table.classes().iter().copied()))
            })
            .or_else(|| layer.get().map(|layer| instances(layer, layers.window().area)))
            .or_else(|| {
                layer.get().map(|Pool(legend)| format!("{}\n", legend.names().collect::<Vec<_>>().join(", ")))
            })
            .or_else(|| {
                layer.get().map(|sites: &Sites| counts(sites.legend(), sites.iter().map(|site| site.class)))
            })
            .or_else(|| {
                layer
                    .get()
                    .map(|cells: &Cells| counts(cells.legend(), cells.iter().map(|cell| cell.site.class)))
            });
        format!(
            "== {name} ({}), digest {}\n{}",
            layer.layer_type().name,
            digest(layer),
            details.unwrap_or_default()
        )
    };
    layers.iter().map(one).collect::<Vec<_>>().join("\n")
}

/// Draws a character for each column and row, counted from the south-west.
fn map(letter: impl Fn(usize, usize) -> u8) -> String {
    (0..ROWS)
        .rev()
        .flat_map(|row| {
            (0..COLUMNS).map(|column| char::from(letter(column, row))).chain(['\n']).collect::<Vec<_>>()
        })
        .collect()
}

fn raster_map<T: Copy + Default>(raster: &Raster<T>, letter: impl Fn(T) -> u8) -> String {
    let grid = raster.grid();
    let middle = |index: usize, count: usize, samples: usize| (2 * index + 1) * samples / (2 * count);
    let size = format!("{} x {} samples at {} m\n", grid.width, grid.height, grid.step);
    if grid.is_empty() {
        size
    } else {
        size + &map(|column, row| {
            letter(raster.row(middle(row, ROWS, grid.height))[middle(column, COLUMNS, grid.width)])
        })
    }
}

fn shade(share: f32) -> u8 {
    SHADES[((share * SHADES.len() as f32) as usize).min(SHADES.len() - 1)]
}

fn field(field: &Field) -> String {
    let (least, most) =
        field.values().fold((f32::MAX, f32::MIN), |(least, most), value| (least.min(value), most.max(value)));
    let mean = field.values().map(f64::from).sum::<f64>() / field.grid().len() as f64;
    format!(
        "least {least:.3}, mean {mean:.3}, most {most:.3}\n{}",
        raster_map(field, |value| shade((value - least) / (most - least)))
    )
}

fn weights(weights: &Weights) -> String {
    let letter = |class: u16| b'a' + (class % 26) as u8;
    let share = |class: u16| {
        100.0 * weights.share(class).values().map(f64::from).sum::<f64>()
            / weights.mixes().grid().len() as f64
    };
    let present = (0..).zip(weights.legend().names()).zip(weights.present()).filter(|(_, present)| *present);
    let lines: String = present
        .map(|((class, name), _)| format!("{} = {name}: {:.1}%\n", char::from(letter(class)), share(class)))
        .collect();
    lines + &raster_map(weights.mixes(), |mix| letter(mix.dominant()))
}

fn biome_instances(layer: &BiomeInstances) -> String {
    let present = layer.present();
    let letter =
        |id: u64| present.iter().position(|it| it.id == id).map_or(b'.', |at| b'a' + (at % 26) as u8);
    let lines: String = present
        .iter()
        .take(26)
        .map(|it| {
            format!(
                "{} = {}, {:?}, beside {}\n",
                char::from(letter(it.id)),
                it.name,
                it.choices,
                it.borders.len()
            )
        })
        .collect();
    lines + &raster_map(layer.ids(), letter)
}

fn middle<S>(stack: &Stack<S>, slice: fn(&S) -> String) -> String {
    let (levels, middle) = (stack.levels(), stack.levels().count / 2);
    let shown = stack.slices().get(middle).map(slice).unwrap_or_default();
    format!("{} levels from {} m; at {} m:\n{shown}", levels.count, levels.z(0), levels.z(middle))
}

/// Its materials' counts, and a cut from west to east.
fn volume(volume: &Volume) -> String {
    let (grid, levels) = (volume.grid(), volume.levels());
    let size =
        format!("{} x {} x {} samples from {} m\n", grid.width, grid.height, levels.count, levels.z(0));
    if grid.is_empty() || levels.is_empty() {
        return size;
    }
    let inner = volume.materials().map(levels, |slice| slice.view(grid));
    let is_air = |column: usize, row: usize| {
        let slice = &inner.slices()[(2 * row + 1) * levels.count / (2 * ROWS)];
        slice.row(grid.height / 2)[(2 * column + 1) * grid.width / (2 * COLUMNS)] == Volume::AIR
    };
    size + &counts(volume.legend(), inner.slices().iter().flat_map(Raster::values))
        + &map(|column, row| if is_air(column, row) { b'.' } else { b'#' })
}

fn counts(legend: &Legend, numbers: impl Iterator<Item = u16>) -> String {
    let (mut each, mut counts) = (vec![0; legend.len()], BTreeMap::<&str, usize>::new());
    numbers.for_each(|number| each[usize::from(number)] += 1);
    for (name, count) in legend.names().zip(each).filter(|(_, count)| *count > 0) {
        *counts.entry(name).or_default() += count;
    }
    counts.iter().map(|(name, count)| format!("{name}: {count}\n")).collect()
}

fn paths(paths: &Paths) -> String {
    let mut kinds: BTreeMap<&str, (usize, f64)> = BTreeMap::new();
    for path in paths.iter() {
        let (count, length) = kinds.entry(&paths.kind(path).name).or_default();
        (*count, *length) = (*count + 1, *length + path.length());
    }
    kinds.iter().map(|(name, (count, length))| format!("{name}: {count}, {length:.0} m in all\n")).collect()
}

fn instances(instances: &Instances, area: Rect) -> String {
    let mut density = [[0.0_f32; COLUMNS]; ROWS];
    for instance in instances.iter() {
        let column = ((instance.x - area.x0) / area.width() * COLUMNS as f64) as usize;
        let row = ((instance.y - area.y0) / area.height() * ROWS as f64) as usize;
        density[row.min(ROWS - 1)][column.min(COLUMNS - 1)] += 1.0;
    }
    let most = density.as_flattened().iter().fold(1.0, |most, count| count.max(most));
    counts(instances.legend(), instances.iter().map(|instance| instance.kind))
        + &map(|column, row| shade(density[row][column] / most))
}
