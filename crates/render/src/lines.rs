//! Rivers, roads and named places, over a map.

use ecotone_core::math::smoothstep;
use ecotone_core::{Colour, Path};
use ecotone_runtime::scenery::colour::{encoded, linear, mix};
use glam::Vec2;

use crate::frame::Frame;
use crate::labels::Labels;
use crate::picture::{BACKGROUND, Picture};

/// A place's x, y and radius, its name and its colour.
pub(crate) type Place = ([f64; 3], String, Colour);

/// Mixes a colour into the pixels within `radius` pixels of a segment.
fn stroke(
    frame: Frame,
    map: &mut Picture,
    [from, to]: [[f64; 2]; 2],
    radius: f32,
    colour: Colour,
    strength: f32,
) {
    let [from, to] = [from, to].map(|[x, y]| Vec2::from(frame.pixel_at(x, y)));
    let span = |a: f32, b: f32, count: usize| {
        (a.min(b) - radius - 1.0) as usize..((a.max(b) + radius + 2.0) as usize).min(count)
    };
    let run = to - from;
    for row in span(from.y, to.y, frame.height) {
        for column in span(from.x, to.x, frame.width) {
            let offset = Vec2::new(column as f32, row as f32) - from;
            let t = (offset.dot(run) / run.length_squared().max(1e-9)).clamp(0.0, 1.0);
            let share = strength * smoothstep(radius + 0.4, radius - 0.6, offset.distance(t * run));
            let pixel = &mut map.pixels[row * frame.width + column];
            *pixel = encoded(mix(linear(Colour(*pixel)), linear(colour), share));
        }
    }
}

/// Each path comes with whether the map has shown it by its water or its texture. If so, it is drawn only while it is too
/// thin for that.
pub(crate) fn draw_paths<'a>(
    frame: Frame,
    map: &mut Picture,
    paths: impl Iterator<Item = (&'a Path, Colour, bool)>,
) {
    for (path, colour, is_shown) in paths {
        for pair in path.vertices.windows(2) {
            let (pixels, hidden) = (pair[0].width / frame.pixel as f32, is_shown && !path.spans);
            let strength =
                if hidden { smoothstep(4.0, 2.0, pixels) * smoothstep(0.0, 0.4, pixels) } else { 1.0 };
            let ends = [pair[0], pair[1]].map(|it| [it.x, it.y]);
            stroke(frame, map, ends, (pixels / 2.0).max(0.8), colour, strength);
        }
    }
}

/// The largest are named first.
pub(crate) fn draw_places(frame: Frame, map: &mut Picture, mut places: Vec<Place>, labels: &mut Labels) {
    places.sort_by(|a, b| b.0[2].total_cmp(&a.0[2]).then(a.0[0].total_cmp(&b.0[0])).then(a.1.cmp(&b.1)));
    for ([x, y, radius], name, colour) in places {
        let (pixels, [column, row]) = ((radius / frame.pixel) as f32, frame.pixel_at(x, y));
        if pixels < 20.0 {
            stroke(frame, map, [[x, y]; 2], 6.0, Colour(BACKGROUND), 1.0);
            stroke(frame, map, [[x, y]; 2], 4.0, colour, 1.0);
        }
        labels.write(map, column as usize, (row - pixels.max(6.0)) as usize, &name, |_, _| true);
    }
}
