//! What is done to a cached stage's field once it has been interpolated for a reader.

use ecotone_core::host::{AnyLayer, Detail, Domain, Share};
use ecotone_core::{Field, Grid, Rect};

use super::state::Executor;
use crate::error::Result;
use crate::graph::Port;
use crate::schedule::{Block, Demand};

impl Executor {
    /// A port's layer, with its input's detail and within its range, if its stage asks for those.
    pub(super) fn finished(&self, port: Port, layer: AnyLayer, within: Option<Rect>) -> Result<AnyLayer> {
        let job = &self.graph().node(port.stage).job;
        let Some(mut field) = layer.get::<Field>().cloned() else { return Ok(layer) };
        if let (Some(detail), Domain::Region(step)) =
            (job.detail.filter(|it| it.output == port.output), job.domain)
            && step != field.grid().step
            && !field.grid().is_empty()
        {
            field = self.detailed(port.stage, &field, detail, step, self.alone(port.stage, within)?)?;
        }
        if let Some((_, [least, most])) = job.ranges.iter().find(|(output, _)| *output == port.output) {
            field = field.map(|value| value.max(*least).min(*most));
        }
        Ok(AnyLayer::new(field))
    }

    /// The input on the field's own grid, plus what the stage made of it on its grid of `step`.
    fn detailed(
        &self,
        stage: usize,
        field: &Field,
        detail: Detail,
        step: f64,
        within: Option<Rect>,
    ) -> Result<Field> {
        let grid = field.grid();
        let demand = |read: usize, grid: Grid| Demand {
            port: self.graph().node(stage).reads[read].0,
            block: Some(Block::flat(grid)),
        };
        // The stage's result goes on outward from the edges of its region, so its input must do the same.
        let mut coarse = Grid::cover(grid.area(), step).grow(2);
        if let Some(region) = within.or(self.graph().world().bounds) {
            coarse = nearest_part(Grid::cover(region, step), coarse);
        }
        let mut demands = vec![demand(detail.input, grid), demand(detail.input, coarse)];
        if let Share::Read(read) = detail.lost {
            demands.push(demand(read, grid));
        }
        self.warm_up(demands.iter().map(|demand| demand.port))?;
        let inputs = self.gather(&demands, within)?;
        let input = |number: usize| {
            inputs[number].cut(grid.into()).get::<Field>().cloned().expect("a handle has its layer's type")
        };

        let kept =
            field.zip(&input(1), |made, given| made - given).zip(&input(0), |change, fine| fine + change);
        let lost = match detail.lost {
            Share::Constant(share) => field.map(|_| share),
            Share::Read(_) => input(2),
        };
        Ok(Field::combine([&kept, field, &lost], self.simd(), |[kept, smooth, lost]| {
            let lost = lost.clamp(0.0, 1.0);
            kept * (1.0 - lost) + smooth * lost
        }))
    }
}

/// The part of `whole` that a grid overlaps, or else that lies nearest to it.
fn nearest_part(whole: Grid, grid: Grid) -> Grid {
    let span = |first: i64, count: usize, own: i64, own_count: usize| {
        let [first, last] =
            [first, first + count as i64 - 1].map(|at| at.clamp(own, own + own_count as i64 - 1));
        (first, (last - first + 1) as usize)
    };
    let (x0, width) = span(grid.x0, grid.width, whole.x0, whole.width);
    let (y0, height) = span(grid.y0, grid.height, whole.y0, whole.height);
    Grid { x0, y0, width, height, ..grid }
}
