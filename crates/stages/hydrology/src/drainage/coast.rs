//! Keeps rivers and the coast in agreement, as each level's finer coast moves.
//!
//! A river cannot be ended early or made longer by more than a few cells. So where the sea comes to lie across one, the river
//! builds land; and where land comes to lie over a mouth, the tide opens a lagoon.

use ecotone_core::Grid;
use ecotone_core::math::smoothstep;

use super::frame::{Frame, Spot};
use super::link::{Link, Mouth};

/// The cells around a river within which it does so.
const REACH: f32 = 2.2;
/// The ground there moves this many times as far as it must.
const AMPLY: f32 = 1.3;
/// Land stays this share of its given height above the sea, up to this many metres.
const SHORE_SHARE: f32 = 0.3;
const SHORE_HEIGHT: f32 = 1.0;

/// Changes the metres that are `built` on the `given` ground, and this level's `ground` by as much.
pub(super) fn mend(frame: &Frame, links: &[Link], given: &[f32], built: &mut [f32], ground: &mut [f32]) {
    let before = built.to_vec();
    let above_sea = |spot: Spot| frame.sample(given, spot) + frame.sample(&before, spot) - frame.sea();
    let inland =
        links.iter().map(|link| &link.from).filter(|node| node.water > frame.sea()).map(|node| node.spot);
    for (spot, depth) in inland.map(|spot| (spot, -above_sea(spot))).filter(|(_, depth)| *depth > 0.0) {
        for (cell, share) in around(frame, spot) {
            built[cell] = built[cell].max(before[cell] + share * (AMPLY * depth + SHORE_HEIGHT));
        }
    }
    let mouths = links.iter().filter(|link| link.mouth == Mouth::Sea).map(|link| link.to.spot);
    for (spot, height) in mouths.map(|spot| (spot, above_sea(spot))).filter(|(_, height)| *height > 0.0) {
        for (cell, share) in around(frame, spot) {
            built[cell] = built[cell].min(before[cell] - share * (AMPLY * height + SHORE_HEIGHT));
        }
    }
    for ((height, built), before) in ground.iter_mut().zip(built).zip(before) {
        *height += *built - before;
    }
}

/// Each cell within the reach of a spot, with a share that fades out toward that.
fn around(frame: &Frame, spot: Spot) -> impl Iterator<Item = (usize, f32)> {
    let (grid, (place, _)) = (frame.grid, frame.locate(spot));
    let near = Grid { x0: grid.x0 + place.x, y0: grid.y0 + place.y, width: 2, height: 2, ..grid }
        .grow(2)
        .intersect(grid);
    let cells = (0..near.len())
        .map(move |at| grid.index(near.x0 + (at % near.width) as i64, near.y0 + (at / near.width) as i64));
    let shares =
        cells.map(move |cell| (cell, smoothstep(REACH, 0.5, frame.between(spot, frame.spot(cell)).length())));
    shares.filter(|(_, share)| *share > 0.0)
}

/// Keeps the land above the sea, and makes the sea level ground.
pub(super) fn keep(sea: f32, coast: &[f32], ground: &mut [f32]) {
    for (height, coast) in ground.iter_mut().zip(coast) {
        let shore = sea + (SHORE_SHARE * (coast - sea)).min(SHORE_HEIGHT);
        *height = if *coast < sea { sea } else { height.max(shore) };
    }
}
