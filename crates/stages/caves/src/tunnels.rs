//! The `Tunnels` stage.

use std::f64::consts::{PI, TAU};

use ecotone_core::math::{length, lerp, libm};
use ecotone_core::{
    Colour, Entry, Field, Input, Job, Key, Legend, Path, Paths, Range, Reach, Rect, Result, Setup, Stage,
    Tiling, Vertex, WorldInfo, Wrap, settings,
};

use crate::bore::HEADROOM;

/// The metres of rock over a tunnel, beyond any cover.
const ROOF: f32 = 4.0;
/// The fall per metre at which a tunnel dives under low ground, and at which an entrance does.
const GRADES: [f32; 2] = [0.3, 0.55];
/// The fall per metre beyond which a way spirals, and the most turns that it makes.
const STEEPEST: f32 = 0.65;
const MOST_TURNS: f64 = 64.0;
/// The mouths that are tried for each entrance.
const MOUTHS: u64 = 32;
const KINDS: [&str; 3] = ["tunnel", "ramp", "entrance"];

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

/// A column, a row, and a storey counted from the top.
type Junction = [i64; 3];

/// The lattice of junctions, one in each cell of each storey.
struct Maze {
    settings: Tunnels,
    world: WorldInfo,
    tiling: Tiling,
    /// A finite world's columns and rows.
    size: Option<[i64; 2]>,
    key: Key,
}

impl Stage for Tunnels {
    type Output = Paths;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Paths>> {
        let world = setup.world();
        let sides = world.bounds.map(|bounds| [bounds.width(), bounds.height()]);
        // Cells divide a finite world, at least two each way.
        let spacing =
            sides.into_iter().flatten().fold(self.spacing, |spacing, side| spacing.min(side / 2.0)).max(20.0);
        let tiling = Wrap { x: sides.map(|[x, _]| x), y: sides.map(|[_, y]| y) }.tiling(spacing);
        let size =
            sides.map(|[x, y]| [x / tiling.width, y / tiling.height].map(|count| count.round() as i64));
        // The far end of a ramp that just touches the area, and the ground that its height goes by.
        let reach = Reach::metres(3.6 * tiling.width.max(tiling.height) + 3.0 * self.width.max + 30.0);
        let reach = reach.at_step(world.fit(4.0).max(world.step));
        let (ground, cover) =
            (setup.read(&self.ground, reach), self.cover.as_ref().map(|it| setup.read(it, reach)));
        let legend = Legend::new(KINDS.map(|name| Entry::new(name, Colour([0x5a, 0x46, 0x3c]))).into())?;
        let (maze, own) =
            (Maze { settings: self, world, tiling, size, key: setup.seed().key("maze") }, legend.clone());
        let job = Job::area(move |context| {
            let digger =
                Digger { maze: &maze, ground: context.get(ground), cover: cover.map(|it| context.get(it)) };
            Ok(Paths::new(own.clone(), digger.paths(context.area())))
        });
        Ok(job.with_legend(legend))
    }
}

impl Maze {
    fn key(&self, [column, row, storey]: Junction) -> Key {
        self.tiling.key(self.key.with(storey as u64), column, row)
    }

    fn place(&self, junction: Junction) -> [f64; 2] {
        let within = |axis: usize| {
            junction[axis] as f64 + 0.15 + 0.7 * f64::from(self.key(junction).with(axis as u64).unit())
        };
        [within(0) * self.tiling.width, within(1) * self.tiling.height]
    }

    fn exists(&self, junction: Junction) -> bool {
        let [x, y] = self.place(junction);
        junction[2] < self.settings.storeys.into() && self.world.extent().contains(x, y)
    }

    /// The ways that start at a junction, each with its number there and its other end.
    ///
    /// Every junction leads east or north, and in the last column or row, the way that it still can. That makes each
    /// storey a tree with no view beyond one cell. The first cell always has a ramp.
    fn ways(&self, from @ [column, row, storey]: Junction) -> impl Iterator<Item = (u64, Junction)> {
        let (key, home) = (self.key(from), [self.tiling.column(column), self.tiling.row(row)]);
        let [last_column, last_row] =
            [0, 1].map(|axis| self.size.is_some_and(|size| home[axis] + 1 == size[axis]));
        let east = !last_column && (last_row || key.with(2).unit() < 0.5);
        let spare = key.with(3).unit() < self.settings.loops;
        let ramp = home == [0, 0] || key.with(4).unit() < 0.16;
        let aslant = [(column, last_column, home[0]), (row, last_row, home[1])]
            .map(|(index, last, home)| index + if last { -i64::from(home > 0) } else { 1 });
        let ways = [
            (east || spare, [column + 1, row, storey]),
            (!east || spare, [column, row + 1, storey]),
            (ramp, [aslant[0], aslant[1], storey + 1]),
        ];
        (0..).zip(ways).filter(|(_, (bored, to))| *bored && self.exists(*to)).map(|(way, (_, to))| (way, to))
    }

    /// Whether a junction looks for a way out. Steps of the plastic number spread those evenly.
    fn leads_out(&self, [column, row, storey]: Junction) -> bool {
        let turn =
            self.tiling.column(column) as f64 * 0.754_877_666 + self.tiling.row(row) as f64 * 0.569_840_291;
        storey == 0 && turn.rem_euclid(1.0) < self.settings.entrances
    }
}

/// The maze, fitted to the ground of one area.
struct Digger<'a> {
    maze: &'a Maze,
    ground: &'a Field,
    cover: Option<&'a Field>,
}

impl Digger<'_> {
    fn paths(&self, area: Rect) -> Vec<Path> {
        let (maze, widest) = (self.maze, self.maze.settings.width.max);
        let cell = maze.tiling.width.max(maze.tiling.height);
        let (columns, rows) = maze.tiling.cells(area.grow(2.5 * cell + widest + 30.0));
        let storeys = 0..i64::from(maze.settings.storeys);
        let all = rows.flat_map(|row| columns.clone().map(move |column| [column, row]));
        let all = all.flat_map(|[column, row]| storeys.clone().map(move |storey| [column, row, storey]));
        let touches = |a: [f64; 2], b: [f64; 2], margin: f64| {
            let around = Rect::between(a, b).grow(margin + widest);
            !around.intersect(area.grow(1.0)).is_empty()
        };
        let mut paths = Vec::new();
        for from in all.filter(|junction| maze.exists(*junction)) {
            // Copies in a wrapping world are paths of their own.
            let id = |way: u64| maze.key.with(from[2] as u64).at(from[0], from[1]).with(way).bits() >> 1;
            let mut add = |way: u64, kind: u16, vertices: Vec<Vertex>| {
                let mut path = Path::new(id(way), kind, vertices);
                path.ends = [if kind == 2 { "surface" } else { "junction" }, "junction"].map(str::to_owned);
                paths.push(path);
            };
            for (way, to) in
                maze.ways(from).filter(|(_, to)| touches(maze.place(from), maze.place(*to), 0.5 * cell))
            {
                add(way, u16::from(way == 2), self.tunnel(maze.key(from).with(10 + way), from, to));
            }
            if maze.leads_out(from) && touches(maze.place(from), maze.place(from), 1.2 * cell + 10.0) {
                self.entrance(from, cell).into_iter().for_each(|vertices| add(3, 2, vertices));
            }
        }
        paths
    }

    /// The lowest ground and the most cover across a tunnel at a spot.
    fn across(&self, x: f64, y: f64) -> (f32, f32) {
        let radius = self.maze.settings.width.max / 2.0 + 2.0;
        let spots = (0..9).map(|at| (x + f64::from(at % 3 - 1) * radius, y + f64::from(at / 3 - 1) * radius));
        spots.fold((f32::MAX, 0.0), |(ground, cover), (x, y)| {
            (ground.min(self.ground.sample(x, y)), cover.max(self.cover.map_or(0.0, |it| it.sample(x, y))))
        })
    }

    /// The highest that a floor can be and keep its roof.
    fn limit(&self, x: f64, y: f64) -> f32 {
        let (ground, cover) = self.across(x, y);
        ground - cover - ROOF - HEADROOM * self.maze.settings.width.max as f32
    }

    fn junction(&self, junction: Junction) -> Vertex {
        let (Maze { settings, tiling, .. }, [x, y]) = (self.maze, self.maze.place(junction));
        // It lies low enough to be reached from under the low ground around it.
        let ring = (0..12).map(|at| {
            let radius = tiling.width.min(tiling.height) * if at % 2 == 0 { 0.25 } else { 0.5 };
            let (north, east) = libm::sincos(f64::from(at) * TAU / 12.0);
            self.limit(x + radius * east, y + radius * north) + GRADES[0] * radius as f32
        });
        let top = ring.fold(self.limit(x, y).min(self.ground.sample(x, y) - settings.depth), f32::min);
        let (key, storey) = (self.maze.key(junction), junction[2] as f32);
        let z = top - settings.gap * (storey + 0.2 * key.with(5).unit());
        Vertex::new(x, y, z, settings.width.at(0.5 + 0.5 * key.with(6).unit()) as f32)
    }

    /// A winding line from one end to the other, with its floor straight between theirs. One that would be
    /// too steep makes whole turns of a spiral instead.
    fn line(&self, key: Key, a: Vertex, b: Vertex) -> Vec<Vertex> {
        let (direct, widths) = (a.distance(&b).max(1e-3), self.maze.settings.width);
        let radius = 0.2 * self.maze.tiling.width.min(self.maze.tiling.height);
        let needed = f64::from((a.z - b.z).abs() / STEEPEST);
        let turns = if needed > direct { (needed / (TAU * radius)).ceil().min(MOST_TURNS) } else { 0.0 };
        let parts = ((direct + turns * TAU * radius) / 3.0) as u32 + 2;
        let inside = self.maze.world.extent().grow(-widths.max / 2.0 - 2.0);
        let point = |part: u32| {
            let t = f64::from(part) / f64::from(parts);
            let wave = |number: u64, turns: f64| {
                libm::sin(PI * t) * libm::sin(TAU * (turns * t + f64::from(key.with(number).unit())))
            };
            let (sin, cos) = libm::sincos(TAU * turns * t);
            let winding = 0.11 * wave(0, 0.8) + 0.05 * wave(1, 1.9) + 0.02 * wave(2, 4.3);
            let (along, aside) = (
                t + (1.0 - cos) * radius / direct,
                if turns > 0.0 { sin * radius / direct } else { winding },
            );
            let x = a.x + along * (b.x - a.x) - aside * (b.y - a.y);
            let y = a.y + along * (b.y - a.y) + aside * (b.x - a.x);
            let width = f64::from(lerp(a.width, b.width, t as f32));
            let width = width + (widths.max - widths.min) * (0.4 * wave(3, 2.7) - 0.35 * libm::sin(PI * t));
            Vertex::new(
                x.max(inside.x0).min(inside.x1),
                y.max(inside.y0).min(inside.y1),
                lerp(a.z, b.z, t as f32) + 2.0 * wave(4, 1.4) as f32,
                width.clamp(widths.min, widths.max) as f32,
            )
        };
        [a].into_iter().chain((1..parts).map(point)).chain([b]).collect()
    }

    /// Lowers a line's inner points to their limits, with even grades down to them where its ends allow.
    fn sink(line: &mut [Vertex], limits: &[f32]) {
        let last = line.len() - 1;
        (1..last).for_each(|at| line[at].z = line[at].z.min(limits[at]));
        let (forward, back) = ((1..last).map(|at| (at, at - 1)), (1..last).rev().map(|at| (at, at + 1)));
        let run = |a: Vertex, b: Vertex| a.distance(&b) as f32;
        for (at, before) in
            forward.clone().chain(back.clone()).filter(|(_, before)| ![0, last].contains(before))
        {
            line[at].z = line[at].z.min(line[before].z + GRADES[1] * run(line[at], line[before]));
        }
        for (at, before) in forward.chain(back) {
            line[at].z = line[at].z.max(line[before].z - run(line[at], line[before])).min(limits[at]);
        }
    }

    fn tunnel(&self, key: Key, from: Junction, to: Junction) -> Vec<Vertex> {
        let (a, b) = (self.junction(from), self.junction(to));
        let mut line = self.line(key, a, b);
        let limits: Vec<f32> = line.iter().map(|it| self.limit(it.x, it.y)).collect();
        Self::sink(&mut line, &limits);
        line
    }

    /// The best way in to a junction, if any mouth around it is clear.
    fn entrance(&self, junction: Junction, cell: f64) -> Option<Vec<Vertex>> {
        let (key, end) = (self.maze.key(junction).with(7), self.junction(junction));
        let mouth = |number: u64| {
            let (north, east) = libm::sincos(TAU * number as f64 / MOUTHS as f64);
            let away = cell * (0.45 + 0.5 * f64::from(key.with(number).unit()));
            let (x, y) = (end.x + away * east, end.y + away * north);
            let (z, rise) = self.ground.surface(x, y);
            // A mouth looks best in a slope that rises over it, and the way in should be gentle.
            let inward = -(rise[0] * east as f32 + rise[1] * north as f32);
            let score =
                inward.min(0.9) - 0.5 * (length(rise[0], rise[1]) - inward) - (z - end.z).abs() / away as f32;
            (score, Vertex::new(x, y, z - 0.4, end.width))
        };
        let inside = self.maze.world.extent().grow(-self.maze.settings.width.max - 4.0);
        let mut mouths: Vec<_> =
            (0..MOUTHS).map(mouth).filter(|(_, it)| inside.contains(it.x, it.y)).collect();
        mouths.sort_by(|a, b| b.0.total_cmp(&a.0));
        mouths.into_iter().find_map(|(_, mouth)| {
            let mut line = self.line(key, mouth, end);
            let limit =
                |it: &Vertex| self.limit(it.x, it.y).max(mouth.z - GRADES[1] * mouth.distance(it) as f32);
            let limits: Vec<f32> = line.iter().map(limit).collect();
            Self::sink(&mut line, &limits);
            let is_clear = |it: &Vertex| {
                let (ground, cover) = self.across(it.x, it.y);
                cover == 0.0 && self.maze.world.sea_level.is_none_or(|sea| ground > sea + 1.0)
            };
            line.iter().all(|it| it.z <= self.limit(it.x, it.y) || is_clear(it)).then_some(line)
        })
    }
}
