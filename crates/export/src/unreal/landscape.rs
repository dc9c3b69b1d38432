//! A landscape's pictures, written a row of components at a time. Pairs count east and south from the terrain's north-west.
//!
//! A component's shader samples each layer that any of its vertices has, so each keeps only its commonest. Its edge is also its
//! neighbour's, and has only the layers that both keep. So that they always share one, all keep the terrain's commonest paint.

use ecotone_engine::Result;
use ecotone_runtime::scenery::ground::{GridPoint, Ground};
use ecotone_runtime::scenery::paint::{Layers, Shares, commonest};
use rayon::prelude::*;

use crate::ground::HeightEncoding;
use crate::note::Note;
use crate::out::{OutputFolder, cells};
use crate::paint::Merged;
use crate::picture::PngStream;
use crate::terrain::Terrain;

/// The pictures that are no layer's. The last has the heights again, as the script needs them: the high byte red, the low one green.
pub(super) const OWN_PICTURES: [&str; 3] = ["heightmap", "holes", "heightmap_rg"];

/// The components of all the landscapes.
pub(super) struct Layout<'a> {
    terrain: &'a Terrain,
    /// The quads along one.
    side: usize,
    counts: [usize; 2],
    encoding: HeightEncoding,
    /// The paints that each keeps, a row at a time.
    kept: Vec<Vec<usize>>,
}

/// One vertex.
#[derive(Clone, Copy)]
struct Vertex {
    height: u16,
    is_hidden: bool,
    /// By paint.
    shares: Shares,
}

pub(super) struct Landscape {
    pub(super) folder: String,
    /// Its first component, and how many it has.
    pub(super) first: [usize; 2],
    pub(super) components: [usize; 2],
}

impl<'a> Layout<'a> {
    pub(super) fn new(
        terrain: &'a Terrain,
        side: usize,
        encoding: HeightEncoding,
        limit: usize,
        note: &mut Note,
    ) -> Result<Self> {
        let counts = terrain.cells().map(|quads| quads.div_ceil(side));
        let mut layout = Self { terrain, side, counts, encoding, kept: Vec::new() };
        let common = commonest(&terrain.palette.covers, 1)[0];
        let choose = |component: [usize; 2]| {
            let ground = layout.read(component)?;
            let mixes = cells(side + 1, side + 1).map(|vertex| ground.mix(layout.point(component, vertex)));
            let covers = terrain.palette.covers_of(mixes);
            let others = commonest(&covers, limit).into_iter().filter(|paint| *paint != common);
            let kept: Vec<usize> = [common].into_iter().chain(others).take(limit).collect();
            Ok((Merged::of(&covers, &kept), kept))
        };
        let components: Vec<_> = cells(counts[0], counts[1]).collect();
        let (merged, kept): (Vec<_>, _) = components.into_par_iter().map(choose).collect::<Result<_>>()?;
        Merged::report(merged.into_iter(), &format!("A component keeps {limit} layers (`--layers`)"), note);
        layout.kept = kept;
        Ok(layout)
    }

    /// The terrain's sample at a component's vertex. South of the terrain it is the edge's.
    fn point(&self, [column, row]: [usize; 2], [x, y]: [usize; 2]) -> GridPoint {
        [column * self.side + x, self.terrain.cells()[1].saturating_sub(row * self.side + y)]
    }

    fn read(&self, component: [usize; 2]) -> Result<Ground> {
        self.terrain.read(self.point(component, [0, self.side]), [self.side; 2])
    }

    /// The layers of a component's vertices that lie at its start (0), within it (1) or at its end (2), along each axis.
    fn layers(&self, component: [usize; 2], zone: [usize; 2]) -> Layers {
        let kept = |[column, row]: [usize; 2]| &self.kept[row * self.counts[0] + column];
        let [column, row] =
            [0, 1].map(|axis| (component[axis] + zone[axis]).saturating_sub(1).min(self.counts[axis] - 1));
        let sharing = [[column, component[1]], [component[0], row], [column, row]];
        let shared = kept(component)
            .iter()
            .copied()
            .filter(|paint| sharing.iter().all(|other| kept(*other).contains(paint)));
        // In one order from either side, so that a tie falls the same way.
        let mut shared: Vec<usize> = shared.collect();
        shared.sort_unstable();
        self.terrain.palette.keeping(shared)
    }

    /// A component's vertices with those of its far edges, a row at a time.
    fn vertices(&self, component: [usize; 2]) -> Result<Vec<Vertex>> {
        let ground = self.read(component)?;
        let zones: Vec<Layers> = cells(3, 3).map(|zone| self.layers(component, zone)).collect();
        let vertex = |at: [usize; 2]| {
            let point = self.point(component, at);
            let [across, down] = at.map(|at| usize::from(at > 0) + usize::from(at == self.side));
            let layers = &zones[3 * down + across];
            let Shares(shares) = layers.shares(ground.mix(point));
            Vertex {
                height: self.encoding.sample(ground.height(point)),
                is_hidden: component[1] * self.side + at[1] > self.terrain.cells()[1]
                    || ground.is_hole(point),
                shares: Shares(
                    shares.map(|(layer, share)| (layers.paints[usize::from(layer)] as u16, share)),
                ),
            }
        };
        Ok(cells(self.side + 1, self.side + 1).map(vertex).collect())
    }
}

impl Landscape {
    /// Writes its pictures, and returns its first height, by which the script knows that they reach Unreal unchanged.
    pub(super) fn write(&self, layout: &Layout<'_>, out: &OutputFolder, layers: &[&str]) -> Result<u16> {
        let size = self.components.map(|count| count * layout.side + 1);
        let path = |name: &str| format!("{}/{name}.png", self.folder);
        let mut heights = PngStream::new(out, &path(OWN_PICTURES[0]), size)?;
        let mut holes = PngStream::new(out, &path(OWN_PICTURES[1]), size)?;
        let mut split_heights = PngStream::new(out, &path(OWN_PICTURES[2]), size)?;
        let mut weights =
            layers.iter().map(|name| PngStream::new(out, &path(name), size)).collect::<Result<Vec<_>>>()?;
        let mut first = None;
        for row in 0..self.components[1] {
            let band = self.band(layout, row)?;
            first.get_or_insert(band[0].height);
            heights.add(&Vec::from_iter(band.iter().map(|it| it.height.to_be_bytes())))?;
            holes.add(&Vec::from_iter(band.iter().map(|it| [u8::MAX * u8::from(it.is_hidden)])))?;
            split_heights
                .add(&Vec::from_iter(band.iter().map(|it| [(it.height >> 8) as u8, it.height as u8, 0])))?;
            for (paint, picture) in weights.iter_mut().enumerate() {
                picture.add(&band.par_iter().map(|it| [it.shares.of(paint)]).collect::<Vec<_>>())?;
            }
        }
        heights.finish()?;
        split_heights.finish()?;
        weights.into_iter().chain([holes]).try_for_each(PngStream::finish)?;
        Ok(first.unwrap_or_default())
    }

    /// The vertices of one row of its components. An edge that two share comes with the later.
    fn band(&self, layout: &Layout<'_>, row: usize) -> Result<Vec<Vertex>> {
        let read = |column: usize| layout.vertices([self.first[0] + column, self.first[1] + row]);
        let components: Vec<_> = (0..self.components[0]).into_par_iter().map(read).collect::<Result<_>>()?;
        let own = |number: usize, axis: usize| layout.side + usize::from(number + 1 == self.components[axis]);
        let mut band = Vec::with_capacity(own(row, 1) * (self.components[0] * layout.side + 1));
        for [column, y] in cells(self.components[0], own(row, 1)) {
            band.extend(&components[column][y * (layout.side + 1)..][..own(column, 0)]);
        }
        Ok(band)
    }
}
