//! Heights as text: ESRI ASCII grids, and lists of x, y and z that lie on a grid.

use std::collections::BTreeMap;

use super::number;
use crate::Samples;
use crate::georeference::Transform;
use crate::pixels::{MAX_PIXELS, Pixels, Result, check_size};

/// The words that start the lines of an ESRI grid's header.
const KEYS: [&str; 10] = [
    "ncols",
    "nrows",
    "xllcorner",
    "xllcenter",
    "yllcorner",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
];
/// How far a point may lie from its pixel, in pixels, as coordinates are rounded when written.
const MAX_STRAY: f64 = 0.2;
/// The most pixels for each point. Scattered points lie on a grid too, that of their last digit, but a far emptier one.
const MAX_EMPTINESS: usize = 20;
const NOT_A_GRID: &str =
    "its points do not lie on a regular grid; make a raster of them first, as gdal_grid does";

pub(super) fn decode(text: &str) -> Result<Pixels> {
    let first = text.split_whitespace().next().unwrap_or_default().to_lowercase();
    if KEYS.contains(&first.as_str()) { esri(text) } else { xyz(text) }
}

fn esri(text: &str) -> Result<Pixels> {
    let parse = |word: &str| match word {
        "null" | "*" => Ok(f64::NAN),
        _ => number(word).ok_or_else(|| format!("expected a number, found `{word:.40}`")),
    };
    let mut words = text.trim_end_matches('\u{1a}').split_whitespace().peekable();
    let mut header = BTreeMap::new();
    while let Some(key) =
        words.peek().and_then(|word| KEYS.into_iter().find(|key| key.eq_ignore_ascii_case(word)))
    {
        header.insert(key, parse(words.nth(1).unwrap_or_default())?);
    }
    let field = |keys: &[&str]| {
        keys.iter()
            .find_map(|key| header.get(key).copied())
            .ok_or_else(|| format!("its header lacks `{}`", keys[0]))
    };
    let (width, height) = (field(&["ncols"])? as usize, field(&["nrows"])? as usize);
    check_size(width, height)?;
    let steps = [field(&["cellsize", "dx"])?.abs(), field(&["cellsize", "dy"])?.abs()];
    let corner = |corner: &str, centre: &str, step: f64| {
        field(&[corner]).or(field(&[centre]).map(|at| at - step / 2.0)).unwrap_or(0.0)
    };
    let [west, south] =
        [corner("xllcorner", "xllcenter", steps[0]), corner("yllcorner", "yllcenter", steps[1])];

    let no_data = header.get("nodata_value").map(|value| *value as f32);
    let mut values = Vec::new();
    for word in words {
        let value = parse(word)? as f32;
        values.push(if Some(value) == no_data { f32::NAN } else { value });
    }
    if values.len() != width * height {
        return Err(format!("it has {} values, but its header says {width} x {height}", values.len()).into());
    }
    let transform = Transform::north_up([west, south + steps[1] * height as f64], steps);
    Ok(Pixels { transform: Some(transform), ..Pixels::new(width, 1, Samples::Float, values) })
}

/// Points in any order. A pixel that has none is a void.
fn xyz(text: &str) -> Result<Pixels> {
    let points = points(text)?;
    let [x, y] = [0, 1].map(|axis| Axis::through(points.iter().map(|point| point[axis])));
    let (x, y) = x.zip(y).ok_or(NOT_A_GRID)?;
    if x.count.saturating_mul(y.count) > MAX_EMPTINESS.saturating_mul(points.len()) {
        return Err(NOT_A_GRID.into());
    }
    check_size(x.count, y.count)?;

    let mut values = vec![f32::NAN; x.count * y.count];
    for [east, north, height] in points {
        let (column, row) = x.pixel(east).zip(y.pixel(north)).ok_or(NOT_A_GRID)?;
        let earlier = std::mem::replace(&mut values[(y.count - 1 - row) * x.count + column], height as f32);
        if !earlier.is_nan() && earlier != height as f32 {
            return Err(format!("it has two heights at {east}, {north}").into());
        }
    }
    let transform = Transform::north_up([x.first, y.first + y.step * (y.count - 1) as f64], [x.step, y.step])
        .by_centres();
    Ok(Pixels { transform: Some(transform), ..Pixels::new(x.count, 1, Samples::Float, values) })
}

/// What parts a row's fields; `None` for spaces. Semicolons or spaces leave the comma free to be a decimal one.
fn separator(row: &str) -> Option<char> {
    let is_one_word = |field: &str| !field.trim().contains(char::is_whitespace);
    match row {
        _ if row.contains(';') => Some(';'),
        _ if row.split(',').all(is_one_word) => Some(','),
        _ => None,
    }
}

fn fields(line: &str, separator: Option<char>) -> Vec<&str> {
    fn trim(field: &str) -> &str {
        field.trim().trim_matches('"')
    }
    match separator {
        Some(separator) => line.split(separator).map(trim).collect(),
        // A heading may have units, as in `Easting (m)`.
        None => line.split_whitespace().filter(|word| !word.starts_with(['(', '['])).map(trim).collect(),
    }
}

fn points(text: &str) -> Result<Vec<[f64; 3]>> {
    let lines = (1..).zip(text.split_terminator('\n').flat_map(|line| line.trim_end().split('\r')));
    let mut lines = lines.filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#')).peekable();
    let heading =
        lines.next_if(|(_, line)| fields(line, separator(line)).iter().all(|it| number(it).is_none()));
    let separator = lines.peek().and_then(|(_, row)| separator(row));
    let (columns, count) = match heading {
        Some((_, line)) => named_columns(&fields(line, separator)),
        None => ([0, 1, 2], 3),
    };
    let mut points = Vec::new();
    for (line_number, line) in lines {
        let fields = fields(line, separator);
        let point = columns.map(|column| match *fields.get(column)? {
            "" => Some(f64::NAN),
            field => number(field),
        });
        // With a field more than its heading has, a comma may be a decimal one.
        match point {
            [Some(x), Some(y), Some(z)]
                if (x + y).is_finite() && fields.iter().skip(count).all(|it| it.is_empty()) =>
            {
                points.push([x, y, z]);
            }
            _ => return Err(format!("expected x, y and z on line {line_number}, found `{line:.60}`").into()),
        }
    }
    Ok(points)
}

/// The columns of x, y and z by a heading, and how many columns there are.
fn named_columns(heading: &[&str]) -> ([usize; 3], usize) {
    let find = |names: &[&str]| {
        let has_name =
            |own: &&str| own.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|it| names.contains(&it));
        heading.iter().position(has_name)
    };
    let x = find(&["x", "lon", "long", "lng", "longitude", "east", "easting"]);
    let y = find(&["y", "lat", "latitude", "north", "northing"]);
    let z = find(&["z", "h", "height", "elev", "elevation", "alt", "altitude"]);
    match x.zip(y).filter(|(x, y)| x != y) {
        Some((x, y)) if heading.len() == 3 => ([x, y, 3 - x - y], 3),
        Some((x, y)) if z.is_some() => ([x, y, z.unwrap_or(2)], heading.len()),
        _ => ([0, 1, 2], 3),
    }
}

/// Evenly spaced coordinates.
#[derive(Clone, Copy)]
struct Axis {
    first: f64,
    step: f64,
    count: usize,
}

impl Axis {
    /// Each gap is counted in smallest gaps by itself, so that rounding does not add up along the axis.
    fn through(coordinates: impl Iterator<Item = f64>) -> Option<Self> {
        let mut distinct: Vec<f64> = coordinates.collect();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let gaps = || distinct.windows(2).map(|pair| pair[1] - pair[0]);
        let smallest = gaps().reduce(f64::min)?;
        let steps: f64 = gaps().map(|gap| (gap / smallest).round()).sum();
        let (first, last) = (distinct[0], distinct[distinct.len() - 1]);
        (steps < MAX_PIXELS as f64).then(|| Self {
            first,
            step: (last - first) / steps,
            count: steps as usize + 1,
        })
    }

    fn pixel(&self, coordinate: f64) -> Option<usize> {
        let place = (coordinate - self.first) / self.step;
        ((place - place.round()).abs() <= MAX_STRAY).then_some((place.round() as usize).min(self.count - 1))
    }
}
