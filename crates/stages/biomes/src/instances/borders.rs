//! Which instances touch on the ground.
//!
//! Their sites' cells tell most of that. But the biomes are warped and blended on their way from the sites, so some meet
//! whose cells do not. An instance must list the same borders in every chunk, so the whole of it is surveyed, on a coarse
//! lattice of its own. Two instances touch if they have neighbouring samples there.

use std::collections::BTreeSet;

use ecotone_core::{Context, Grid, Handle, Input, Reach, Rect, Result, Setup, Site, Weights};
use ecotone_sampling::Warp;

/// The lattice's samples along one spacing of the sites, at most and at least.
const FINEST: f64 = 12.0;
const COARSEST: f64 = 4.0;
/// The most samples that are read beyond each side of an area.
const MAX_REACH: f64 = 320.0;
/// The columns and rows to the later samples that touch one.
const TOUCHING: [[i64; 2]; 4] = [[1, 0], [-1, 1], [0, 1], [1, 1]];
/// The samples beyond an instance that those reach, with one to spare.
const MARGIN: usize = 2;

/// The numbers of instances that touch, both ways round.
pub(crate) type Pairs = BTreeSet<[usize; 2]>;

pub(crate) struct Survey {
    biomes: Handle<Weights>,
    /// The most metres that an instance reaches beyond its sites.
    stray: f64,
    extent: Rect,
}

impl Survey {
    /// For instances whose sites span up to `widest` metres. `None` if those are too wide to survey for each chunk.
    pub(crate) fn new(
        setup: &mut Setup<'_>,
        biomes: &Input<Weights>,
        spacing: f64,
        widest: f64,
        stray: f64,
    ) -> Option<Self> {
        let world = setup.world();
        let metres = widest + 2.0 * stray;
        let step = (spacing / FINEST).max(metres / MAX_REACH);
        let reach = Reach::metres(metres).plus_samples(MARGIN + 1).at_step(world.fit(step));
        (step <= spacing / COARSEST).then(|| Self {
            biomes: setup.read(biomes, reach),
            stray,
            extent: world.extent(),
        })
    }

    /// The pairs that touch. It has all of those of the instances whose `sites` are given. `instance_at` takes a biome and a
    /// warped point.
    pub(crate) fn touching<'a>(
        &self,
        context: &Context<'_>,
        sites: impl Iterator<Item = &'a Site>,
        warp: &Warp,
        instance_at: impl Fn(u16, [f64; 2]) -> Option<usize>,
    ) -> Result<Pairs> {
        let mixes = context.get(self.biomes).mixes();
        let Some(bounds) =
            sites.map(|site| Rect::new(site.x, site.y, site.x, site.y)).reduce(|a, b| a.union(b))
        else {
            return Ok(Pairs::new());
        };
        let grid =
            Grid::cover(bounds.grow(self.stray), mixes.grid().step).grow(MARGIN).intersect(mixes.grid());
        let points = warp.points(grid, context.simd());
        let mut owners = Vec::with_capacity(grid.len());
        for (at, (mix, point)) in mixes.view(grid).values().zip(points.values()).enumerate() {
            if at % grid.width == 0 {
                context.progress(1.0)?;
            }
            let [x, y] = grid.point(at);
            owners.push(instance_at(mix.dominant(), point).filter(|_| self.extent.contains(x, y)));
        }

        let mut pairs = Pairs::new();
        for (at, own) in owners.iter().enumerate().filter_map(|(at, own)| Some((at, (*own)?))) {
            for [east, north] in TOUCHING {
                let column = ((at % grid.width) as i64 + east) as usize;
                let other =
                    owners.get((at / grid.width + north as usize) * grid.width + column.min(grid.width - 1));
                if let Some(&Some(other)) = other.filter(|other| column < grid.width && **other != Some(own))
                {
                    pairs.extend([[own, other], [other, own]]);
                }
            }
        }
        Ok(pairs)
    }
}
