//! Makes one window of an edited world.
//!
//! Flat rasters that follow from the ground or the biomes are made again from the edited ones. Everything else is
//! made as if there were no edits, and then patched. That keeps each edit's effect small: a scatter that saw the
//! new ground would shuffle its neighbours for hundreds of metres.

use std::cell::RefCell;
use std::collections::BTreeSet;

use ecotone_core::host::AnyLayer;
use ecotone_core::{Field, Grid, Instances, Layer, Rect, Volume, Weights, Window};

use super::Roles;
use super::stroke::{self, Action, Stroke};
use crate::world::Port;
use crate::{Error, Result, World};

pub(super) struct Editor<'a> {
    pub(super) world: &'a World,
    pub(super) roles: Roles,
    /// In order, with the copies that a wrapping world has.
    pub(super) strokes: Vec<Stroke>,
    /// The numbers of the removals that met their instance.
    pub(super) found: RefCell<BTreeSet<usize>>,
}

impl Editor<'_> {
    /// The ports in a window, all made at `step`.
    pub(super) fn make(&self, ports: &[Port], window: Window, step: f64) -> Result<Vec<AnyLayer>> {
        let (world, roles) = (self.world, &self.roles);
        let is_remade = |port: &Port| {
            let touches = |stroke: &Stroke| {
                let changed = roles.changed(world, stroke, *port, step);
                changed.is_some_and(|area| !area.intersect(window.area).is_empty())
            };
            roles.is_remade(world, *port) && self.strokes.iter().any(touches)
        };
        let (remade, patched): (Vec<Port>, Vec<Port>) = ports.iter().partition(|port| is_remade(port));
        let lens = |reader: Option<usize>, port: Port, layer: AnyLayer| {
            let sees = roles.sees_edits(reader);
            match (layer.get::<Field>(), layer.get::<Weights>()) {
                (Some(ground), _) if sees && Some(port) == roles.ground => {
                    AnyLayer::new(stroke::ground(ground, &self.strokes))
                }
                (_, Some(biomes)) if sees && Some(port) == roles.biomes => {
                    AnyLayer::new(stroke::biomes(biomes, &self.strokes))
                }
                _ => layer,
            }
        };
        let mut made: Vec<_> =
            remade.iter().zip(world.evaluate(&remade, step, window, Some(&lens))?).collect();
        let regrown = self.regrown(&patched, window)?;
        let plain = world.evaluate(&patched, step, window, None)?;
        let lie = self.lie(&plain, window)?;
        for (port, layer) in patched.iter().zip(plain) {
            let layer = match (layer.get::<Field>(), layer.get::<Volume>(), layer.get::<Instances>()) {
                _ if roles.is_remade(world, *port) => layer,
                (Some(depths), ..) if Some(*port) == roles.water => AnyLayer::new(self.water(depths)?),
                (Some(holes), ..) if Some(*port) == roles.holes => {
                    AnyLayer::new(holes.zip(&self.opened(holes.grid())?, f32::max))
                }
                (_, Some(volume), _) => AnyLayer::new(self.volume(*port, volume)?),
                (.., Some(things)) => {
                    AnyLayer::new(self.instances(*port, things, &regrown, lie.as_ref(), window)?)
                }
                _ => layer,
            };
            made.push((port, layer));
        }
        Ok(ports
            .iter()
            .filter_map(|port| made.iter().find(|(own, _)| *own == port))
            .map(|(_, it)| it.clone())
            .collect())
    }

    /// One layer as it is with no edits.
    pub(super) fn plain<L: Layer>(&self, port: Port, window: Window) -> Result<L> {
        self.world.ready([port].into_iter())?;
        let layer = self.world.evaluate(&[port], window.grid.step, window, None)?.pop();
        layer
            .and_then(|layer| layer.get().cloned())
            .ok_or_else(|| Error::Request(format!("expected a {}", L::NAME)))
    }

    /// The smallest area around the strokes that pass a test and reach into `area`.
    pub(super) fn around(&self, area: Rect, test: impl Fn(&Stroke) -> bool) -> Option<Rect> {
        let areas = self.strokes.iter().filter(|stroke| test(stroke)).map(Stroke::area);
        areas.filter(|own| !own.intersect(area).is_empty()).reduce(|a, b| a.union(b))
    }

    /// The ground before any edit, on the part of a grid that edits move or hollow. `None` if there is no such part.
    pub(super) fn touched_ground(&self, grid: Grid, margin: usize) -> Result<Option<Field>> {
        let is_earthwork =
            |stroke: &Stroke| stroke.moves_ground() || matches!(stroke.action, Action::Hollow(_));
        let around = self.around(grid.grow(1 + margin).area(), is_earthwork);
        let part = around.map(|area| Grid::cover(area, grid.step).grow(margin).intersect(grid));
        let part = part.filter(|part| !part.is_empty()).zip(self.roles.ground);
        part.map(|(part, port)| self.plain(port, part.into())).transpose()
    }

    /// Water keeps its surface, and the sea fills what is lowered under it.
    fn water(&self, depths: &Field) -> Result<Field> {
        let Some(before) = self.touched_ground(depths.grid(), 0)? else { return Ok(depths.clone()) };
        let (after, sea) = (stroke::ground(&before, &self.strokes), self.world.about.world.sea_level);
        let surfaces = before
            .zip(depths, |ground, depth| if depth > 0.0 { ground + depth } else { sea.unwrap_or(f32::MIN) });
        let changed = after.zip(&before, |after, before| (after != before).then_some(after));
        let changed = changed.zip(&surfaces, |after, surface| after.map(|after| (surface - after).max(0.0)));
        let patch = changed.zip(depths, |changed, depth| changed.unwrap_or(depth));
        Ok(Field::stitch(&[depths, &patch], depths.grid().into()))
    }
}
