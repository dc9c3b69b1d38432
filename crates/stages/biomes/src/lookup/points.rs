//! The `RegionPoints` stage.

use ecotone_core::{
    BiomeTable, Error, Field, Grid, Input, Job, Legend, Reach, Result, Setup, Site, Sites, Stage, settings,
};

const MAX_POINTS: usize = 1 << 22;

/// Points on a jittered grid, each with the biome that a lookup table gives for the climate there.
///
/// They are sites, so `PointBlend`, `Voronoi` and `BiomeInstances` all read them.
#[settings]
pub(crate) struct RegionPoints {
    /// The table.
    table: Input<BiomeTable>,
    /// The elevations.
    elevation: Input<Field>,
    /// The moistures.
    moisture: Input<Field>,
    /// The temperatures.
    temperature: Input<Field>,
    /// The distance between points, in metres.
    #[setting(default = 200, min = 1, max = 1000000)]
    spacing: f64,
    /// From 0, a square grid, to 1, anywhere in its square.
    #[setting(default = 0.9, min = 0, max = 1)]
    jitter: f64,
}

impl Stage for RegionPoints {
    type Output = Sites;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Sites>> {
        let (world, key) = (setup.world(), setup.seed().key("points"));
        let tiling = world.wrap.tiling(self.spacing);
        let size = tiling.width.max(tiling.height);
        let mut entries = setup.legend(&self.table).to_vec();
        entries.iter_mut().for_each(|entry| entry.width = size as f32);
        let (legend, table) = (Legend::new(entries)?, setup.read(&self.table, Reach::NONE));
        let reach = Reach::NONE.at_step(world.fit(self.spacing / 2.0));
        let (fields, own_legend) = (
            [&self.elevation, &self.moisture, &self.temperature].map(|field| setup.read(field, reach)),
            legend.clone(),
        );
        let job = Job::area(move |context| {
            if Grid::cover(context.area(), size).len() > MAX_POINTS {
                return Err(Error::new(format!(
                    "one chunk holds over {MAX_POINTS} points; use a wider `spacing` or a smaller chunk"
                )));
            }
            let points = tiling
                .points(key, context.area(), self.jitter)
                .filter(|(_, x, y)| context.area().contains(*x, *y));
            let sites = points.map(|(key, x, y)| {
                let class = context.get(table).class(fields.map(|field| context.get(field).sample(x, y)));
                Site::new(key.bits() >> 1, class, x, y, size)
            });
            Ok(Sites::new(own_legend.clone(), sites.collect()))
        });
        Ok(job.with_legend(legend))
    }
}
