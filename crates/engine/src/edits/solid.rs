//! What edits do to a volume.

use ecotone_core::math::length;
use ecotone_core::{Field, Grid, Layer, Legend, Levels, Raster, Stack, Volume, Window};

use super::editor::Editor;
use super::stroke::{self, Action, Stroke};
use crate::Result;
use crate::world::Port;

/// A volume being changed: each level's densities and materials, with the samples beyond its box.
struct Clay {
    grid: Grid,
    levels: Levels,
    slices: Vec<(Vec<f32>, Vec<u16>)>,
}

impl Clay {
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

    fn hollow(&mut self, stroke: &Stroke, middle: f32) {
        // Densities reach three steps into the rock.
        let (radius, reach) = (stroke.radius as f32, stroke.radius + 3.0 * self.grid.step);
        for (at, [east, north]) in self.grid.around(stroke.x, stroke.y, reach) {
            self.change(at, [middle - reach as f32, middle + reach as f32], Volume::AIR, |density, z| {
                density.min(length(length(east, north), z - middle) - radius)
            });
        }
    }

    /// Moves a column's top. Lowering cuts into any cave under it; where it is open already, nothing is heaped up.
    fn shift(&mut self, at: usize, old: f32, new: f32, top: u16) {
        let step = self.grid.step as f32;
        if new < old {
            self.change(at, [new - 3.0 * step, old + 3.0 * step], top, |density, z| density.min(new - z));
        } else if new > old && top != Volume::AIR {
            self.change(at, [old - 2.0 * step, new + 3.0 * step], top, |density, z| {
                let heap = (new - z).min(z - old + 2.0 * step);
                if z >= old { heap } else { density.max(heap) }
            });
        }
    }
}

impl Editor<'_> {
    /// The unedited volume from some steps under a ground to a step over it.
    fn crust(&self, port: Port, ground: &Field) -> Result<Volume> {
        let (least, most) = ground.values().fold((f32::MAX, f32::MIN), |(a, b), it| (a.min(it), b.max(it)));
        let heights = [f64::from(least) - 2.0 * ground.grid().step, f64::from(most) + ground.grid().step];
        self.plain(port, Window::from(ground.grid()).with_heights(Some(heights)))
    }

    pub(super) fn volume(&self, port: Port, before: &Volume) -> Result<Volume> {
        let (grid, levels) = (before.grid().grow(1), before.density().levels());
        if levels.is_empty() {
            return Ok(before.clone());
        }
        let slices = before.density().slices().iter().zip(before.materials().slices());
        let mut clay = Clay { grid, levels, slices: slices.map(|(a, b)| (a.to_vec(), b.to_vec())).collect() };
        // Each column's height, and the material at its top.
        let mut tops = vec![(0.0, Volume::AIR); grid.len()];
        if let Some(ground) =
            self.touched_ground(grid, 0)?.filter(|_| self.strokes.iter().any(Stroke::moves_ground))
        {
            let (crust, part) = (self.crust(port, &ground)?, ground.grid());
            for (at, height) in ground.values().enumerate() {
                let (column, row) = (part.x0 + (at % part.width) as i64, part.y0 + (at / part.width) as i64);
                let under = crust.materials().nearest(f64::from(height) - 0.6 * grid.step);
                tops[grid.index(column, row)] = (height, under.at(column, row));
            }
        }
        for stroke in &self.strokes {
            if let Action::Hollow(z) = stroke.action {
                clay.hollow(stroke, z);
            }
            for (at, share) in stroke.samples(grid).take_while(|_| stroke.moves_ground()) {
                let (old, top) = tops[at];
                tops[at].0 = stroke.moved(old, share);
                clay.shift(at, old, tops[at].0, top);
            }
        }
        let (densities, materials): (Vec<_>, Vec<_>) =
            clay.slices.into_iter().map(|(a, b)| (Field::new(grid, a), Raster::new(grid, b))).unzip();
        Ok(Volume::new(
            grid,
            Stack::from_fn(Legend::default(), levels, |level| densities[level].clone()),
            Stack::from_fn(before.legend().clone(), levels, |level| materials[level].clone()),
        ))
    }

    /// 1 where edits have left air in place of the ground's surface, and 0 elsewhere.
    pub(super) fn opened(&self, grid: Grid) -> Result<Field> {
        let none = Field::new(grid, vec![0.0; grid.len()]);
        let Some(port) = self.roles.volume else { return Ok(none) };
        let Some(before) = self.touched_ground(grid, 0)? else { return Ok(none) };
        let (after, part) = (stroke::ground(&before, &self.strokes), before.grid());
        let (volume, heights) = (self.volume(port, &self.crust(port, &after)?)?, after.to_vec());
        let mut opened = vec![0.0; part.len()];
        for stroke in &self.strokes {
            for (at, share) in stroke.samples(part) {
                let ([x, y], height) = (part.point(at), heights[at]);
                let is_open = match stroke.action {
                    Action::Hollow(z) => {
                        length(share * stroke.radius as f32, height - z)
                            < (stroke.radius + part.step / 2.0) as f32
                    }
                    _ => stroke.moves_ground() && volume.sample(x, y, f64::from(height) - part.step) < 0.0,
                };
                opened[at] = f32::from(is_open).max(opened[at]);
            }
        }
        Ok(Field::stitch(&[&none, &Field::new(part, opened)], grid.into()))
    }
}
