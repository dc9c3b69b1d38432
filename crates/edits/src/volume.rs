//! What edits do to a volume.

use ecotone_core::math::length;
use ecotone_core::{Field, Grid, Layer, Legend, Levels, Raster, Stack, Volume, Window};
use ecotone_engine::{Port, Result};

use crate::editor::Editor;
use crate::stroke::{self, Action, Stroke};
use crate::targets::VOLUME_MARGIN;

/// The steps from a surface at which densities stop growing.
const DENSITY_REACH: f32 = 3.0;
/// Over this many steps of radius, reading the ground to narrow a change's heights costs as much as it saves.
const MAX_NARROWED_RADIUS: f64 = 128.0;
/// The steps under the ground at which its material is read: far enough to round to a solid sample.
const TOPSOIL_DEPTH: f64 = 0.6;
/// The steps under a lowered ground at which air means that a cave is open.
const BREACH_DEPTH: f64 = 0.3;

/// A volume being changed: each level's densities and materials, with the samples beyond its box.
struct Voxels {
    grid: Grid,
    levels: Levels,
    slices: Vec<(Vec<f32>, Vec<u16>)>,
}

impl Voxels {
    /// Changes a column's densities between two heights. What turns solid is made of `filling`.
    fn change(&mut self, at: usize, [bottom, top]: [f32; 2], filling: u16, change: impl Fn(f32, f32) -> f32) {
        let part = Levels::within([bottom.into(), top.into()], self.grid.step).intersect(self.levels);
        for level in 0..part.count {
            let (densities, materials) = &mut self.slices[(part.first - self.levels.first) as usize + level];
            let density = change(densities[at], part.z(level) as f32);
            if density != densities[at] {
                densities[at] = Volume::quantise(density, self.grid.step as f32);
                materials[at] = match (densities[at] > 0.0, materials[at]) {
                    (false, _) => Volume::AIR,
                    (true, Volume::AIR) => filling,
                    (true, own) => own,
                };
            }
        }
    }

    /// Subtracts a ball whose middle is at this height.
    fn hollow(&mut self, stroke: &Stroke, middle: f32) {
        let radius = stroke.radius as f32;
        let reach = stroke.radius + f64::from(DENSITY_REACH) * self.grid.step;
        for (at, [east, north]) in self.grid.around(stroke.x, stroke.y, reach) {
            self.change(at, [middle - reach as f32, middle + reach as f32], Volume::AIR, |density, z| {
                density.min(length(length(east, north), z - middle) - radius)
            });
        }
    }

    /// Moves a column's top. Lowering cuts into any cave under it; where a cave is open already, nothing is heaped up.
    fn shift(&mut self, at: usize, old: f32, new: f32, top: u16) {
        let step = self.grid.step as f32;
        if new < old {
            self.change(at, [new - DENSITY_REACH * step, old + DENSITY_REACH * step], top, |density, z| {
                density.min(new - z)
            });
        } else if new > old && top != Volume::AIR {
            self.change(at, [old - 2.0 * step, new + DENSITY_REACH * step], top, |density, z| {
                let heap = (new - z).min(z - old + 2.0 * step);
                if z >= old { heap } else { density.max(heap) }
            });
        }
    }
}

fn extremes(heights: impl Iterator<Item = f32>) -> [f64; 2] {
    heights.map(f64::from).fold([f64::MAX, f64::MIN], |[least, most], it| [least.min(it), most.max(it)])
}

impl Editor<'_> {
    /// The unedited volume from some steps under the lower of two grounds to a step over the higher.
    fn surface_slab(&self, port: Port, [a, b]: [&Field; 2]) -> Result<Volume> {
        let ([least, most], step) = (extremes(a.values().chain(b.values())), a.grid().step);
        self.plain(port, Window::from(a.grid()).with_heights(Some([least - 2.0 * step, most + step])))
    }

    /// The heights between which a stroke changes anything underground, given those before it. `None` where
    /// finding out would cost as much as it saves.
    pub(crate) fn changed_heights(mut self, stroke: &Stroke) -> Option<[f64; 2]> {
        let step = self.step();
        let [bottom, top] = match stroke.action {
            Action::Hollow(z) => [-stroke.radius, stroke.radius].map(|by| f64::from(z) + by),
            _ if stroke.moves_ground() && stroke.radius <= MAX_NARROWED_RADIUS * step => {
                let first: Field =
                    self.plain(self.targets.ground?, Grid::cover(stroke.area(), step).grow(2).into()).ok()?;
                self.strokes.retain(|earlier| earlier.number < stroke.number);
                let old = stroke::ground(&first, &self.strokes);
                let new = stroke::ground(&old, &[*stroke]);
                let [least, most] = extremes(first.values().chain(old.values()).chain(new.values()));
                // The floor of a pit moves with the ground.
                let pits = self.strokes.iter().filter(|earlier| matches!(earlier.action, Action::Hollow(_)));
                [least - pits.map(|pit| 2.0 * pit.radius).sum::<f64>(), most]
            }
            _ => return None,
        };
        Some([bottom - VOLUME_MARGIN * step, top + VOLUME_MARGIN * step])
    }

    /// A volume after the strokes.
    pub(crate) fn volume(&self, port: Port, before: &Volume) -> Result<Volume> {
        if before.density().levels().is_empty() {
            return Ok(before.clone());
        }
        let ground = self.touched_ground(before.grid().grow(1), 0)?;
        let ground = ground.filter(|_| self.strokes.iter().any(Stroke::moves_ground));
        let surface_slab = ground.as_ref().map(|ground| self.surface_slab(port, [ground; 2])).transpose()?;
        if let Some((ground, [_, top])) = ground.as_ref().zip(self.executor.graph().node(port.stage).depth())
            && extremes(stroke::ground(ground, &self.strokes).values())[1] >= top
        {
            let message = "the edited ground rises above `heights`, so the volume lacks its top";
            self.executor.report(port.stage, [message.to_owned()]);
        }
        Ok(self.sculpted(before, ground.as_ref().zip(surface_slab.as_ref())))
    }

    /// The volume after the strokes. Those that move the ground act where it is given, with the volume around it.
    fn sculpted(&self, before: &Volume, surface: Option<(&Field, &Volume)>) -> Volume {
        let (grid, levels) = (before.grid().grow(1), before.density().levels());
        let slices = before.density().slices().iter().zip(before.materials().slices());
        let mut voxels =
            Voxels { grid, levels, slices: slices.map(|(a, b)| (a.to_vec(), b.to_vec())).collect() };
        // Each column's ground, how far under that digging has left its top, and the material there.
        let mut tops = vec![None; grid.len()];
        if let Some((ground, surface_slab)) = surface {
            let part = ground.grid();
            for (at, height) in ground.values().enumerate() {
                let (column, row) = (part.x0 + (at % part.width) as i64, part.y0 + (at / part.width) as i64);
                let under = surface_slab.materials().nearest(f64::from(height) - TOPSOIL_DEPTH * grid.step);
                tops[grid.index(column, row)] = Some((height, 0.0, under.at(column, row)));
            }
        }
        for stroke in &self.strokes {
            match stroke.action {
                Action::Hollow(z) => voxels.hollow(stroke, z),
                _ if stroke.moves_ground() => {}
                _ => continue,
            }
            for (at, share) in stroke.samples(grid) {
                let Some((height, dug, top)) = &mut tops[at] else { continue };
                let old = std::mem::replace(height, stroke.moved(*height, share));
                voxels.shift(at, old - *dug, *height - *dug, *top);
                if let Action::Hollow(z) = stroke.action {
                    *dug = *height - stroke.cut(z, *height - *dug, share);
                }
            }
        }
        let (densities, materials): (Vec<_>, Vec<_>) =
            voxels.slices.into_iter().map(|(a, b)| (Field::new(grid, a), Raster::new(grid, b))).unzip();
        Volume::new(
            grid,
            Stack::from_fn(Legend::default(), levels, |level| densities[level].clone()),
            Stack::from_fn(before.legend().clone(), levels, |level| materials[level].clone()),
        )
    }

    /// 1 where digging has broken the ground's surface, or lowering has cut into a cave; 0 elsewhere.
    pub(crate) fn opened(&self, grid: Grid) -> Result<Field> {
        let none = Field::new(grid, vec![0.0; grid.len()]);
        let Some(port) = self.targets.volume else { return Ok(none) };
        let Some(before) = self.touched_ground(grid, 2)? else { return Ok(none) };
        let (part, old) = (before.grid(), before.to_vec());
        let (mut new, mut opened) = (old.clone(), vec![0.0; part.len()]);
        for stroke in &self.strokes {
            if let Action::Hollow(z) = stroke.action {
                // A wall that comes within two steps moves the surface.
                let reach = stroke.radius + 2.0 * part.step;
                for (at, [east, north]) in part.around(stroke.x, stroke.y, reach) {
                    opened[at] =
                        f32::from(length(length(east, north), new[at] - z) < reach as f32).max(opened[at]);
                }
            } else if stroke.moves_ground() {
                stroke.samples(part).for_each(|(at, share)| new[at] = stroke.moved(new[at], share));
            }
        }
        let lowered: Vec<usize> = (0..part.len()).filter(|at| new[*at] < old[*at]).collect();
        if !lowered.is_empty() {
            let surface_slab = self.surface_slab(port, [&before, &Field::new(part, new.clone())])?;
            let volume = self.sculpted(&surface_slab, Some((&before, &surface_slab)));
            for (at, [x, y]) in lowered.into_iter().map(|at| (at, part.point(at))) {
                let is_air = volume.sample(x, y, f64::from(new[at]) - BREACH_DEPTH * part.step) < 0.0;
                opened[at] = f32::from(is_air).max(opened[at]);
            }
        }
        Ok(Field::stitch(&[&none, &Field::new(part, opened)], grid.into()))
    }
}
