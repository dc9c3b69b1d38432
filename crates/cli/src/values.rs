//! Reads the values of flags.

use std::path::PathBuf;

use ecotone::Rect;

/// The most seeds in one list.
const MAX_SEEDS: u64 = 1_000_000;

pub(crate) fn numbers(text: &str) -> Result<Vec<f64>, String> {
    text.split(',').map(number).collect()
}

/// Without a height, that of a person's eyes.
pub(crate) fn viewpoint(text: &str) -> Result<[f64; 3], String> {
    match numbers(text)?[..] {
        ref all if all.iter().any(|number| number.abs() > 1e9) => {
            Err("each number must be within 1000000000 of 0".to_owned())
        }
        [x, y] => Ok([x, y, 1.7]),
        [x, y, above] if above >= 0.0 => Ok([x, y, above]),
        _ => Err("expected x, y and a height of 0 or more, such as 2000,500,300".to_owned()),
    }
}

pub(crate) fn size(text: &str) -> Result<[usize; 2], String> {
    match numbers(&text.replace(['x', 'X'], ","))?[..] {
        [width, height] if [width, height].iter().all(|side| (1.0..=4096.0).contains(side)) => {
            Ok([width as usize, height as usize])
        }
        _ => Err("expected two numbers from 1 to 4096, such as 1920,1080".to_owned()),
    }
}

pub(crate) fn sun(text: &str) -> Result<[f32; 2], String> {
    match numbers(text)?[..] {
        [bearing, height] if (1.0..=90.0).contains(&height) => Ok([(bearing % 360.0) as f32, height as f32]),
        _ => Err("expected a bearing, and a height from 1 to 90, such as 225,30".to_owned()),
    }
}

pub(crate) fn number(text: &str) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| format!("`{text}` is not a finite number"))
}

pub(crate) fn length(text: &str) -> Result<f64, String> {
    Some(number(text)?).filter(|length| *length > 0.0).ok_or_else(|| "it must be above 0".to_owned())
}

pub(crate) fn area(text: &str) -> Result<Rect, String> {
    match numbers(text)?[..] {
        [x0, y0, x1, y1] if x0 < x1 && y0 < y1 => Ok(Rect::new(x0, y0, x1, y1)),
        [_, _, _, _] => Err("X0 must be under X1, and Y0 under Y1".to_owned()),
        _ => Err("expected four numbers, such as 0,0,1024,1024".to_owned()),
    }
}

pub(crate) fn height(text: &str) -> Result<f64, String> {
    Some(number(text)?).filter(|z| z.abs() <= 1e5).ok_or_else(|| "it must be within 100000 of 0".to_owned())
}

pub(crate) fn heights(text: &str) -> Result<[f64; 2], String> {
    match numbers(text)?[..] {
        [bottom, top] if bottom < top => Ok([bottom, top]),
        _ => Err("expected two numbers, the lower first, such as -64,64".to_owned()),
    }
}

pub(crate) fn line(text: &str) -> Result<[f64; 4], String> {
    match numbers(text)?[..] {
        [x0, y0, x1, y1] if (x1 - x0).abs() + (y1 - y0).abs() >= 0.001 => Ok([x0, y0, x1, y1]),
        _ => Err("expected two different points, such as 0,256,512,256".to_owned()),
    }
}

pub(crate) fn time(text: &str) -> Result<f64, String> {
    match text.trim().to_lowercase().as_str() {
        "winter" => Ok(0.0),
        "spring" => Ok(0.33),
        "summer" => Ok(0.5),
        "autumn" | "fall" => Ok(0.8),
        other => (number(other).ok().filter(|time| (0.0..=1.0).contains(time)))
            .ok_or_else(|| "expected spring, summer, autumn, winter, or a number from 0 to 1".to_owned()),
    }
}

pub(crate) fn png_path(text: &str) -> Result<PathBuf, String> {
    Some(PathBuf::from(text))
        .filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("png")))
        .ok_or_else(|| "the name must end in .png".to_owned())
}

/// An x and a y, and perhaps a z.
#[derive(Clone, Copy)]
pub(crate) struct Point(pub(crate) [f64; 2], pub(crate) Option<f64>);

pub(crate) fn point(text: &str) -> Result<Point, String> {
    match numbers(text)?[..] {
        [x, y] => Ok(Point([x, y], None)),
        [x, y, z] => Ok(Point([x, y], Some(z))),
        _ => Err("expected x and y, and perhaps a height, such as 2000,500".to_owned()),
    }
}

pub(crate) fn pair(text: &str) -> Result<[f64; 2], String> {
    numbers(text)?.try_into().map_err(|_| "expected x and y, such as 2000,500".to_owned())
}

pub(crate) fn shares(text: &str) -> Result<[f32; 2], String> {
    match numbers(text)?[..] {
        [least] if (0.0..=1.0).contains(&least) => Ok([least as f32, 1.0]),
        [least, most] if 0.0 <= least && least <= most && most <= 1.0 => Ok([least as f32, most as f32]),
        _ => Err("expected the least share and perhaps the most, from 0 to 1, such as 0.4,0.6".to_owned()),
    }
}

#[derive(Clone)]
pub(crate) struct Seeds(pub(crate) Vec<String>);

/// Texts and ranges of whole numbers, with both their ends, between commas.
pub(crate) fn seeds(text: &str) -> Result<Seeds, String> {
    let mut seeds = Vec::new();
    for part in text.split(',').map(str::trim) {
        let end = |text: &str| text.trim_start_matches('=').trim().parse::<u64>().ok();
        match part.split_once("..").map(|(first, last)| (end(first), end(last))) {
            Some((Some(first), Some(last)))
                if first <= last && last - first < MAX_SEEDS - seeds.len() as u64 =>
            {
                seeds.extend((first..=last).map(|seed| seed.to_string()))
            }
            None if !part.is_empty() && (seeds.len() as u64) < MAX_SEEDS => seeds.push(part.to_owned()),
            _ => return Err(format!("expected up to {MAX_SEEDS} seeds, such as 1..12 or oak,ash,7")),
        }
    }
    Ok(Seeds(seeds))
}

pub(crate) fn name(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.trim().to_owned())
}

/// A path and a value, around the first `=`.
pub(crate) fn assignment(text: &str) -> Result<(String, String), String> {
    let parts = text.split_once('=').filter(|(path, _)| !path.trim().is_empty());
    parts
        .map(|(path, value)| (path.trim().to_owned(), value.to_owned()))
        .ok_or("expected STAGE.FIELD=VALUE".to_owned())
}

/// An image's name, and what its channels hold.
pub(crate) fn packing(text: &str) -> Result<(String, Vec<String>), String> {
    let (name, channels) =
        assignment(text).map_err(|_| "expected a name and channels, such as masks=wet,sun,0")?;
    Ok((name, channels.split(',').map(|channel| channel.trim().to_owned()).collect()))
}

pub(crate) fn named_range(text: &str) -> Result<(String, [f64; 2]), String> {
    let (name, range) =
        assignment(text).map_err(|_| "expected a field and a range, such as height=-50,600")?;
    Ok((name, heights(&range)?))
}
