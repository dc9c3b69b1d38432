//! Questions that game code asks each frame. They read the tiles that are shown, and make nothing.

use ecotone_core::{Entry, Field, Instance, Instances, Rect};

use super::Level;

/// The ground at a spot.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GroundPoint<'a> {
    /// In metres.
    pub height: f32,
    /// The unit vector out of it, in the engine's axes.
    pub normal: [f32; 3],
    /// The depth of the water over it, which is 0 where it is dry.
    pub water: f32,
    /// Its main biome, if the world has biomes.
    pub biome: Option<&'a Entry>,
    /// Whether it is from one of the nearest tiles, and so the world's own. A further one's is coarser.
    pub is_exact: bool,
}

/// An instance that was looked for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Nearest<'a> {
    /// Its output.
    pub layer: &'a str,
    /// Its kind.
    pub kind: &'a Entry,
    /// Its name, if it has one, as a place does.
    pub name: Option<&'a str>,
    /// It, in the world's own metres.
    pub instance: Instance,
    /// The metres to it, seen from above.
    pub distance: f64,
}

impl Level {
    /// The ground at some metres east and north. `None` where no tile is shown.
    pub fn ground(&self, x: f64, y: f64) -> Option<GroundPoint<'_>> {
        let loaded = self.loaded.as_ref()?;
        let (tile, ready) = loaded.streamer.at(x, y).filter(|(_, ready)| ready.area().contains(x, y))?;
        let heights: &Field = ready.layers.get(loaded.catalogue.ground()).ok()?;
        let height = heights.sample(x, y);
        let (_, [east, north]) = heights.surface(x, y);
        let length = (east * east + north * north + 1.0).sqrt();
        Some(GroundPoint {
            height,
            normal: self.detail.axes.from_world([-east, -north, 1.0].map(|part| part / length)),
            water: ready.depth(x, y, height),
            biome: ready.biome(x, y),
            is_exact: tile.ring == 0,
        })
    }

    /// The nearest instance within some metres, as far as tiles have instances. `what` is an output or a kind; without it, any
    /// but undergrowth will do.
    pub fn nearest(&self, x: f64, y: f64, within: f64, what: Option<&str>) -> Option<Nearest<'_>> {
        let loaded = self.loaded.as_ref()?;
        let around = Rect::new(x, y, x, y).grow(within + 1e-6);
        let tiles = loaded.streamer.shown().filter(|(_, ready)| !ready.area().intersect(around).is_empty());
        let mut nearest: Option<Nearest<'_>> = None;
        for (layer, any) in tiles.flat_map(|(_, ready)| ready.layers.iter()) {
            let Some(all) = any.get::<Instances>() else { continue };
            let is_whole = what.map_or(!loaded.catalogue.is_undergrowth(layer), |what| what == layer);
            if !is_whole && what.is_none_or(|what| all.legend().find(what).is_none()) {
                continue;
            }
            // They lie in order from south to north.
            let band =
                all[all.partition_point(|it| it.y < around.y0)..].iter().take_while(|it| it.y <= around.y1);
            for it in band.filter(|it| is_whole || Some(all.kind(it).name.as_str()) == what) {
                let distance = it.distance(x, y);
                if distance <= within && nearest.is_none_or(|best| distance < best.distance) {
                    nearest = Some(Nearest {
                        layer,
                        kind: all.kind(it),
                        name: all.name(it),
                        instance: *it,
                        distance,
                    });
                }
            }
        }
        nearest
    }
}
