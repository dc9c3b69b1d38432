//! The cells at which a level's runoff ends.

use super::frame::Frame;
use super::lakes::WET;
use super::streams::Outlet;
use super::valleys::Valleys;

/// A cell within this many cells of a link is on it. Over √½, no way down slips between two.
const ON_LINK: f32 = 0.72;
/// At the coarsest level, each block of about this many cells a side has a sink, unless it or a margin around it has an outlet.
const BLOCK: f64 = 10.0;
const BLOCK_MARGIN: usize = 4;
/// A dry hollow that is this many cells from any stream, at a level whose cells are this many metres apart or more, may be a sink.
const SINK_CLEARANCE: f32 = 2.0;
const MIN_SINK_STEP: f32 = 250.0;
/// The chance that it is, where there is no rain at all.
const SINK_CHANCE: f32 = 0.3;

/// The sea, what is beyond a finite world, and the cells on streams and shores. `squares` are the squared cells to those.
pub(super) fn find(frame: &Frame, coast: &[f32], valleys: &Valleys, squares: &[f32]) -> Vec<Outlet> {
    let (grid, sea, extent) = (frame.grid, frame.sea(), frame.world.extent());
    let nearest = valleys.nearest();
    let mut outlets = Vec::with_capacity(grid.len());
    for row in 0..grid.height {
        outlets.extend((0..grid.width).map(|column| match row * grid.width + column {
            cell if coast[cell] < sea => Outlet::Sea,
            _ if !extent.contains(grid.x(column), grid.y(row)) => Outlet::Edge,
            cell if squares[cell] < ON_LINK * ON_LINK => Outlet::Link(nearest[cell]),
            _ => Outlet::None,
        }));
    }
    outlets
}

/// Land that is too far from any sea for the coarsest level to reach drains to an inland one, in each block's lowest cell.
pub(super) fn add_inland_seas(frame: &Frame, heights: &[f32], outlets: &mut [Outlet]) {
    let grid = frame.grid;
    let blocks = frame.world.wrap.tiling(BLOCK * grid.step);
    // The runs of columns, or of rows, that share a block. Those at the rim may be cut short, far out in the halo.
    let runs = |count: usize, block_of: &dyn Fn(usize) -> i64| {
        let all: Vec<usize> = (BLOCK_MARGIN..count - BLOCK_MARGIN).collect();
        all.chunk_by(|a, b| block_of(*a) == block_of(*b))
            .map(|run| run[0]..run[0] + run.len())
            .collect::<Vec<_>>()
    };
    let nudge = grid.step / 64.0;
    let across = runs(grid.width, &|column| blocks.cell(grid.x(column) + nudge, 0.0).0);
    let along = runs(grid.height, &|row| blocks.cell(0.0, grid.y(row) + nudge).1);
    for (rows, columns) in along.iter().flat_map(|rows| across.iter().map(move |columns| (rows, columns))) {
        let cells = |margin: usize| {
            let rows = rows.start - margin..rows.end + margin;
            rows.flat_map(move |row| {
                (columns.start - margin..columns.end + margin).map(move |column| row * grid.width + column)
            })
        };
        if cells(BLOCK_MARGIN).all(|cell| matches!(outlets[cell], Outlet::None | Outlet::Sink)) {
            cells(0)
                .min_by(|a, b| heights[*a].total_cmp(&heights[*b]))
                .into_iter()
                .for_each(|cell| outlets[cell] = Outlet::Sink);
        }
    }
}

/// In dry country, some hollows keep what drains to them. `abundance` is the stage's `lakes`.
pub(super) fn add_dry_sinks(
    frame: &Frame,
    [heights, rain, squares]: [&[f32]; 3],
    abundance: f32,
    outlets: &mut [Outlet],
) {
    let width = frame.grid.width;
    for cell in frame.cells(usize::MAX).filter(|cell| frame.step >= MIN_SINK_STEP && rain[*cell] < WET[0]) {
        let mut around =
            [1, width - 1, width, width + 1].into_iter().flat_map(|offset| [cell - offset, cell + offset]);
        if outlets[cell] == Outlet::None
            && squares[cell] > SINK_CLEARANCE * SINK_CLEARANCE
            && around.all(|other| heights[other] > heights[cell] && outlets[other] == Outlet::None)
            && frame.cell_key(cell).with(4).unit()
                < abundance * SINK_CHANCE * (1.0 - 0.5 * rain[cell] / WET[0])
        {
            outlets[cell] = Outlet::Sink;
        }
    }
}
