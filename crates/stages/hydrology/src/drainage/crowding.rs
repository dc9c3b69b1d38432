//! How near each link is to other streams. One that is crowded moves away, and swings less, so that the two do not cross.

use glam::Vec2;

use super::frame::{Frame, Spot};
use super::link::Link;

/// The cells between the middles of two links that bear on one another.
const REACH: f32 = 2.0;
/// The cells along the side of a bucket.
const BUCKET: i64 = 4;
/// A river takes no notice of a stream that has less than this share of its discharge.
const MIN_SHARE: f32 = 0.1;

/// For each link, the cells to its middle from the nearest point of any other stream, if one is near.
pub(super) fn of(frame: &Frame, links: &[Link]) -> Vec<Option<Vec2>> {
    let middles: Vec<Spot> =
        links.iter().map(|link| frame.moved(link.from.spot, link.chord(frame) / 2.0)).collect();
    let [columns, rows] = [frame.grid.width, frame.grid.height].map(|side| side as i64 / BUCKET + 2);
    let bucket = |spot: Spot| {
        let place = frame.locate(spot).0 / BUCKET;
        (place.y.clamp(0, rows - 2) * columns + place.x.clamp(0, columns - 2)) as usize
    };
    // Each bucket's last link, and for each link the one before it there.
    let mut lasts = vec![None; (columns * rows) as usize];
    let earlier: Vec<Option<usize>> =
        (0..links.len()).map(|number| lasts[bucket(middles[number])].replace(number)).collect();

    let nearest = |(link, middle): (&Link, &Spot)| {
        let first = bucket(frame.moved(*middle, Vec2::splat(-REACH)));
        let mut nearest: Option<Vec2> = None;
        for bucket in [first, first + 1, first + columns as usize, first + columns as usize + 1] {
            for number in std::iter::successors(lasts[bucket], |number| earlier[*number]) {
                let (other, apart) = (&links[number], frame.between(middles[number], *middle));
                let is_same_stream = [other.from.spot, other.to.spot].contains(&link.from.spot)
                    || other.from.spot == link.to.spot;
                if apart.length_squared() < REACH * REACH
                    && !is_same_stream
                    && other.from.discharge >= MIN_SHARE * link.from.discharge
                {
                    let chord = other.chord(frame);
                    let away = apart
                        - chord * (apart.dot(chord) / chord.length_squared().max(1e-9)).clamp(-0.5, 0.5);
                    // Ties go by direction, since the buckets lie differently in each tile.
                    let rank = |it: Vec2| [it.length_squared(), it.x, it.y];
                    nearest = nearest.filter(|nearest| rank(*nearest) < rank(away)).or(Some(away));
                }
            }
        }
        nearest
    };
    links.iter().zip(&middles).map(nearest).collect()
}
