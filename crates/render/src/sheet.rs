//! Several small pictures in one.

use ecotone_core::math::{floor, libm};
use ecotone_core::{Colour, Field};
use ecotone_engine::{Request, Result, Source};
use ecotone_runtime::scenery::colour::{encoded, linear, mix, ramp};

use crate::canvas::Canvas;
use crate::frame::preview_plan;
use crate::margin::{Map, shortened};
use crate::picture::{BACKGROUND, Picture, measure};

/// From the least change to the most.
const CHANGES: [u32; 3] = [0xffe14d, 0xff7a1a, 0xe8124e];
/// The height of a caption's line, and the gap between pictures.
const LINE: usize = 20;

/// A map of a request, so many pixels along its longer side. Under 600, it has no names.
pub fn thumbnail(source: &dyn Source, request: &Request, pixels: usize) -> Result<Map> {
    let area = source.plan(request)?.window.area;
    let pixel = area.width().max(area.height()) / pixels as f64;
    let plan = preview_plan(source, request, Some(pixel))?;
    let canvas = Canvas::sized(source, &plan, pixel).labelled(pixels >= 600);
    source.stream(&plan, &|_, layers| {
        canvas.add(&layers);
        Ok(())
    })?;
    Ok(canvas.finish())
}

/// Pictures in rows, each over its caption, whose lines are wrapped to fit.
pub fn sheet(panels: &[(String, Picture)]) -> Picture {
    let [width, height] = [0, 1].map(|axis| panels.iter().map(|(_, it)| it.size()[axis]).max().unwrap_or(1));
    let width = width.max(8 * LINE);
    let captions: Vec<Vec<String>> = panels.iter().map(|(caption, _)| wrapped(caption, width)).collect();
    let pitch = [width + LINE, height + LINE * (1 + captions.iter().map(Vec::len).max().unwrap_or(0))];
    // About three wide for two high, with the last row as full as can be.
    let columns = (1.5 * (panels.len() * pitch[1]) as f64 / pitch[0] as f64).sqrt().ceil().max(1.0) as usize;
    let rows = panels.len().div_ceil(columns).max(1);
    let columns = panels.len().div_ceil(rows).max(1);
    let mut sheet = Picture::new(columns * pitch[0] + LINE, rows * pitch[1] + LINE / 2, BACKGROUND);
    for (number, ((_, picture), caption)) in panels.iter().zip(captions).enumerate() {
        let (x, y) = (LINE + number % columns * pitch[0], LINE + number / columns * pitch[1]);
        sheet.paste(x, y + height - picture.size()[1], picture);
        for (row, line) in caption.iter().enumerate() {
            sheet.text(x, y + height + LINE / 5 + row * LINE, LINE * 4 / 5, line);
        }
    }
    sheet
}

/// At most three lines.
fn wrapped(caption: &str, width: usize) -> Vec<String> {
    let (mut lines, fits) = (Vec::<String>::new(), |line: &str| measure(LINE * 4 / 5, line) <= width);
    for word in caption.split_whitespace().map(|word| shortened(word, width / LINE * 2)) {
        match lines.last_mut().filter(|line| fits(&format!("{line} {word}"))) {
            Some(line) => *line = format!("{line} {word}"),
            None => lines.push(word),
        }
    }
    if lines.len() > 3 {
        lines.truncate(3);
        lines[2].push('…');
    }
    lines
}

impl Map {
    /// The map in grey, with the cells of `changes` that are above 0 from yellow to red. Red is near the largest.
    pub fn marked(&self, changes: &Field) -> Picture {
        let (mut picture, cells) = (self.picture.clone(), changes.grid());
        let Some((_, frame)) = self.margin else { return picture };
        let mut sizes: Vec<f32> = changes.values().filter(|change| *change > 0.0).collect();
        sizes.sort_by(f32::total_cmp);
        let large = sizes.get(sizes.len() * 98 / 100).copied().unwrap_or(1.0);
        // A few changes are drawn larger, or they would be lost.
        let beyond =
            frame.pixel * [3000, 300, 30, 30].iter().filter(|few| sizes.len() < **few).count() as f64;
        for (at, pixel) in picture.pixels.iter_mut().enumerate() {
            let (x, y) = (
                frame.area.x0 + (at % frame.width) as f64 * frame.pixel,
                frame.area.y1 - (at / frame.width + 1) as f64 * frame.pixel,
            );
            // Every cell under the pixel, so that no small change is lost.
            let span = |from: f64, first: i64, count: usize| {
                let [least, most] =
                    [from - beyond, from + 0.999 * frame.pixel + beyond].map(|end| floor(end / cells.step));
                least.max(first)..=most.min(first + count as i64 - 1)
            };
            let under = span(y, cells.y0, cells.height)
                .flat_map(|row| span(x, cells.x0, cells.width).map(move |column| changes.at(column, row)));
            let (change, [red, green, blue]) = (under.fold(0.0, f32::max), linear(Colour(*pixel)));
            let grey = [0.55 * (0.3 * red + 0.6 * green + 0.1 * blue); 3];
            let share = libm::sqrtf(change / large).min(1.0);
            *pixel = encoded(if change > 0.0 {
                mix(grey, ramp(&CHANGES, share), 0.5 + 0.45 * share)
            } else {
                grey
            });
        }
        picture
    }
}
