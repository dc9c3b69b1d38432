//! Drawn rivers and lakes, as constraints on the found ones.
//!
//! They are burned into the ground that the rain is routed over, as a GIS burns in known streams. Each river becomes a
//! trench that falls all the way to a lake, the sea or the edge, so it gathers tributaries, and is shaped and carved as any
//! other is. [`basins`] finds the lakes' cells and levels, [`chains`] lays the rivers' cells and gives each a way out, and
//! [`burn`] gives those their heights.

mod basins;
mod burn;
mod chains;

use std::collections::BTreeMap;

pub(crate) use basins::Basin;
use chains::Chains;
use ecotone_core::math::smoothstep;
use ecotone_core::{Context, Field, Geometry, Range, Result, Selection, Setup, Shapes, Vertex};
use ecotone_sampling::{KeepOut, clipped, resampled};

/// Found water stays this many metres from what it must keep out of, which leaves room for its banks.
const DRY_MARGIN: f32 = 20.0;
/// It is kept out by raising that ground this many metres, over a slope this many metres wide beyond the margin.
const DRY_RISE: f32 = 60.0;
const DRY_SLOPE_WIDTH: f32 = 12.0;
/// The raised ground is a dome of this slope, so that no stream gathers on top of it.
const DOME_SLOPE: f32 = 0.2;
const DOME_REACH: f64 = 200.0;

/// What a `Rivers` stage has taken of a drawing.
pub(crate) struct Sketch {
    rivers: Shapes,
    /// The km² that flow into each at its head.
    inflows: Vec<f32>,
    lakes: Shapes,
    /// Each one's level and depth, where they are given.
    measures: Vec<[Option<f32>; 2]>,
    keep_out: KeepOut,
}

/// A [`Sketch`] in one region.
pub(crate) struct Guides {
    /// The ground, with the lakes dug and what is to stay dry raised.
    pub(crate) ground: Field,
    /// That, with the rivers' trenches.
    pub(crate) burned: Field,
    pub(crate) basins: Vec<Basin>,
    /// The first cell of each drawn river, and the km² that flow in there.
    pub(crate) heads: BTreeMap<usize, f32>,
    /// Where a drawn river passes through each of its cells.
    pub(crate) spots: BTreeMap<usize, [f64; 2]>,
    /// The drawn points, at which a river does not swing aside.
    pub(crate) pins: Vec<[f64; 2]>,
    /// Whether each cell is to stay dry. Empty if none is.
    pub(crate) dry: Vec<bool>,
}

impl Sketch {
    /// From the stage's settings of these names. `unit_width` is that of a river that drains 1 km².
    pub(crate) fn new(
        setup: &mut Setup<'_>,
        [drawn, lakes, keep_out]: [Option<&Selection>; 3],
        unit_width: f32,
    ) -> Result<Self> {
        let rivers = setup.optional_shapes(drawn, "drawn")?;
        let inflows = rivers.iter().map(|river| {
            river.expect(&[Geometry::Line])?;
            river.truth("exact")?;
            let widths =
                river.number("width", Range::new(0.0, 400.0))?.unwrap_or_default() as f32 / unit_width;
            Ok(widths * widths)
        });
        let inflows = inflows.collect::<Result<_>>().map_err(|error| error.at("drawn"))?;

        let lakes = setup.optional_shapes(lakes, "lakes")?;
        let measures = lakes.iter().map(|lake| {
            lake.expect(&[Geometry::Polygon, Geometry::Point])?;
            let level = lake.number("level", Range::new(-1e5, 1e5))?;
            if level.is_none() && lake.geometry() == Geometry::Point {
                return Err(lake.error("needs a `level`: the height to which water rises around it"));
            }
            Ok([level, lake.number("depth", Range::new(0.1, 1000.0))?]
                .map(|metres| metres.map(|it| it as f32)))
        });
        let measures = measures.collect::<Result<_>>().map_err(|error| error.at("lakes"))?;
        Ok(Self { rivers, inflows, lakes, measures, keep_out: KeepOut::new(setup, keep_out)? })
    }

    /// Fits it to a region's ground, and reports what does not fit.
    pub(crate) fn guides(&self, ground: &Field, sea: f32, context: &Context<'_>) -> Result<Guides> {
        let grid = ground.grid();
        let to_dry = self.keep_out.distances(grid, DOME_REACH);
        let near_lakes = self.lakes.near(grid.area());
        let basins = near_lakes.map(|(place, lake)| Basin::new(lake, self.measures[place], ground, sea));
        let mut basins: Vec<Basin> =
            basins.filter_map(|basin| basin.inspect_err(|error| context.report(error)).ok()).collect();
        basins::part(&mut basins, context);

        let mut heights =
            to_dry.as_ref().map_or_else(|| ground.clone(), |to_dry| ground.zip(to_dry, raised)).into_vec();
        let mut chains = Chains::new(grid, sea, &basins);
        let mut rivers: Vec<_> =
            self.rivers.near(grid.area()).map(|(place, river)| (river, self.inflows[place])).collect();
        // The longest first, so that it is the others that end where two meet.
        rivers.sort_by_cached_key(|(river, _)| std::cmp::Reverse(chains::length_of(river).to_bits()));
        for (river, inflow) in &rivers {
            context.progress(0.0)?;
            chains.lay(river, *inflow, ground, context);
        }
        chains.lead_out(&heights, &basins, context)?;

        let burned = burn::burn(&chains, &mut basins, &heights);
        basins.iter().for_each(|basin| basin.dig(&mut heights));
        let pins = rivers.iter().flat_map(|(river, _)| match river.truth("exact") {
            Ok(Some(true)) => clipped(&river.outlines()[0], grid.area())
                .iter()
                .flat_map(|part| spread(part, grid.step))
                .collect(),
            _ => river.points()[0].clone(),
        });
        Ok(Guides {
            ground: Field::new(grid, heights),
            burned: Field::new(grid, burned),
            pins: pins.collect(),
            dry: to_dry
                .iter()
                .flat_map(Field::values)
                .map(|distance| distance < DRY_MARGIN + DRY_SLOPE_WIDTH + grid.step as f32)
                .collect(),
            heads: chains.heads,
            spots: chains.spots,
            basins,
        })
    }
}

/// Points along a line, about `spacing` metres apart.
fn spread(line: &[[f64; 2]], spacing: f64) -> Vec<[f64; 2]> {
    let line: Vec<Vertex> = line.iter().map(|[x, y]| Vertex::new(*x, *y, 0.0, 0.0)).collect();
    resampled(&line, spacing).iter().map(Vertex::point).collect()
}

/// The ground's height as found water sees it, at some metres from what it must keep out of.
fn raised(height: f32, to_dry: f32) -> f32 {
    match to_dry < DRY_MARGIN + DRY_SLOPE_WIDTH {
        true => {
            height
                + DRY_RISE * smoothstep(DRY_MARGIN + DRY_SLOPE_WIDTH, DRY_MARGIN, to_dry)
                + DOME_SLOPE * (DRY_MARGIN - to_dry).max(0.0)
        }
        false => height,
    }
}
