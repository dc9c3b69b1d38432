//! The `Tunnels` stage.

use ecotone_core::{
    Colour, Context, Entry, Field, Input, Instances, Job, Legend, Path, Paths, Range, Reach, Rect, Result,
    Role, Setup, Stage, Vertex, settings,
};

use crate::cover::Cover;
use crate::digger::{Digger, Dimensions};
use crate::maze::{Junction, Layout, Maze, Way};

/// The legend, by [`Way::kind`].
const KINDS: [&str; 3] = ["tunnel", "ramp", "entrance"];
/// Metres between the samples at which the ground is read, unless the world's step is wider.
const GROUND_STEP: f64 = 4.0;

/// How far a way strays beyond the box around its two junctions, in cells.
const MAX_STRAY: f64 = 0.5;
/// How far an entrance reaches from its junction, in cells and then in metres.
const MAX_ENTRANCE_CELLS: f64 = 1.2;
const MAX_ENTRANCE_METRES: f64 = 10.0;
/// The cells around an area in which a way that touches it can start.
const SEARCH_CELLS: f64 = 2.5;
/// The cells around an area that are read: to the far end of a ramp that just touches it, and the ground that the
/// height of that goes by.
const REACH_CELLS: f64 = 3.6;
/// Metres added to both of those, for the margins that do not grow with a cell.
const SLACK: f64 = 30.0;

/// Lays out tunnels that all join one another, in storeys, with entrances from the hillsides.
///
/// Each path's `z` is its floor. Storeys follow the ground, spiralling where that is steep, and they dive
/// under valleys and under `cover`. No entrance opens under cover or the sea. `Caves` bores them.
#[settings]
pub(crate) struct Tunnels {
    /// The heights.
    ground: Input<Field>,
    /// The metres of rock to leave whole, from the ground down, such as `Cover` gives.
    cover: Option<Input<Field>>,
    /// The rivers, lakes and roads that keep the default `Cover` under them.
    #[setting(default = [], default_to = [Rivers, Roads], unless = "cover")]
    paths: Vec<Input<Paths>>,
    /// The places that do.
    #[setting(default = [], default_to = [Places], unless = "cover")]
    places: Vec<Input<Instances>>,
    /// The metres between junctions.
    #[setting(default = 90, min = 20, max = 1000)]
    spacing: f64,
    /// How many storeys there are.
    #[setting(default = 2, min = 1, max = 32)]
    storeys: u32,
    /// The least metres from the ground down to the top storey's junctions.
    #[setting(default = 24, min = 0, max = 10000)]
    depth: f32,
    /// The metres from each storey down to the next.
    #[setting(default = 36, min = 1, max = 1000)]
    gap: f32,
    /// How wide they are, in metres. They are 0.85 times as high.
    #[setting(default = (4.5, 8), min = 3, max = 40)]
    width: Range,
    /// The share of the spare ways between neighbouring junctions that are bored too, which makes loops.
    #[setting(default = 0.25, min = 0, max = 1)]
    loops: f32,
    /// The share of the top storey's junctions that look for a way out.
    #[setting(default = 0.2, min = 0, max = 1)]
    entrances: f64,
}

impl Stage for Tunnels {
    type Output = Paths;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Paths>> {
        let Self { spacing, storeys, depth, gap, width, loops, entrances, .. } = self;
        let world = setup.world();
        let maze = Maze::new(Layout { spacing, storeys, loops, entrances }, world, setup.seed().key("maze"));
        let dimensions = Dimensions { depth, gap, width };

        let reach = Reach::metres(REACH_CELLS * maze.longer_side() + 3.0 * width.max + SLACK)
            .at_step(world.fit(GROUND_STEP).max(world.step));
        let ground = setup.read(&self.ground, reach);
        let cover = self.cover.as_ref().map(|cover| setup.read(cover, reach));
        let covering = Cover::usual(&self.paths, &self.places).map(|cover| cover.declare(setup, reach));

        let legend = Legend::new(KINDS.map(|name| Entry::new(name, Colour([0x5a, 0x46, 0x3c]))).into())?;
        let kinds = legend.clone();
        let job = Job::area(move |context| {
            let ground = context.get(ground);
            let given = cover.map(|cover| context.get(cover).clone());
            let usual = covering.as_ref().map(|covering| covering.over(context, ground.grid()));
            let cover = given.into_iter().chain(usual).reduce(|a, b| a.zip(&b, f32::max));
            let digger = Digger { maze: &maze, dimensions, ground, cover: cover.as_ref() };
            Ok(Paths::new(kinds.clone(), paths(&digger, context)?))
        });
        Ok(job.with_legend(legend))
    }
}

/// Every way that may touch the run's area, whole.
fn paths(digger: &Digger<'_>, context: &Context<'_>) -> Result<Vec<Path>> {
    let maze = digger.maze;
    let area = context.area();
    let (columns, rows) =
        maze.cells(area.grow(SEARCH_CELLS * maze.longer_side() + digger.dimensions.width.max + SLACK));
    let mut paths = Vec::new();
    for row in rows.clone() {
        context.progress((row - rows.start) as f32 / (rows.end - rows.start) as f32)?;
        for junction in columns.clone().flat_map(|column| maze.junctions_in(column, row)) {
            dig_from(digger, junction, area, &mut paths);
        }
    }
    Ok(paths)
}

/// Adds the ways of one junction that may touch `area`. Digging is costly, so the others are ruled out by their ends.
fn dig_from(digger: &Digger<'_>, from: Junction, area: Rect, paths: &mut Vec<Path>) {
    let maze = digger.maze;
    let may_touch = |to: Junction, stray: f64| {
        let bounds =
            Rect::between(maze.position(from), maze.position(to)).grow(stray + digger.dimensions.width.max);
        !bounds.intersect(area.grow(1.0)).is_empty()
    };
    for (way, to) in maze.ways(from) {
        if may_touch(to, MAX_STRAY * maze.longer_side()) {
            paths.push(path(maze, from, way, digger.tunnel(from, way, to)));
        }
    }
    if maze.leads_out(from)
        && may_touch(from, MAX_ENTRANCE_CELLS * maze.longer_side() + MAX_ENTRANCE_METRES)
        && let Some(vertices) = digger.entrance(from)
    {
        paths.push(path(maze, from, Way::Entrance, vertices));
    }
}

fn path(maze: &Maze, from: Junction, way: Way, vertices: Vec<Vertex>) -> Path {
    let mut path = Path::new(maze.id(from, way), way.kind(), vertices);
    let start = if way == Way::Entrance { "surface" } else { "junction" };
    path.ends = [start, "junction"].map(str::to_owned);
    path
}
