//! Collects, from chunks in any order, as much of a world as a picture can show.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use ecotone_core::host::AnyLayer;
use ecotone_core::{
    BiomeInstances, BiomeTable, Cells, Colour, Field, Footprint, Grid, Instances, Key, Layer, Legend, Look,
    Mix, Path, Paths, Raster, Sites, Weights, Window,
};
use ecotone_engine::{Layers, Plan, Role, Roles, Source};
use ecotone_runtime::scenery::colour::{Rgb, encoded, linear};

use crate::frame::{Frame, stand_in_of};
use crate::labels::Labels;
use crate::lines::Place;
use crate::map::BaseLayers;
use crate::margin::Map;
use crate::{labels, lines, map, margin, slices};

/// Copies every `stride`th sample of a chunk's raster into those that are `kept` on `grid`.
pub(crate) fn keep<T: Copy + Default>(raster: &Raster<T>, stride: i64, grid: Grid, kept: &mut [T]) {
    let part = thinned(raster.grid(), stride);
    for row in part.y0..part.y0 + part.height as i64 {
        for column in part.x0..part.x0 + part.width as i64 {
            kept[grid.index(column, row)] = raster.at(column * stride, row * stride);
        }
    }
}

/// What the chunks have added up to.
#[derive(Default)]
struct Collected {
    base: BaseLayers,
    /// The biome instance at each kept sample, and the names and colours of those.
    ids: Vec<u64>,
    names: BTreeMap<u64, (String, Colour)>,
    table: Option<BiomeTable>,
    /// By output and id.
    paths: BTreeMap<(String, u64), (Path, Colour)>,
    places: Vec<Place>,
}

/// A picture in the making.
pub struct Canvas {
    frame: Frame,
    /// The samples that are kept of each raster.
    grid: Grid,
    stride: i64,
    /// The outputs that give the ground's values, the water's depth and the colours.
    field: Option<String>,
    water: Option<String>,
    weights: Option<String>,
    biome_instances: Option<String>,
    /// Whether the field is drawn as ground, and whether the colours are its paint.
    is_ground: bool,
    is_textured: bool,
    roles: Roles,
    /// The output, if there is only one.
    alone: Option<String>,
    seed: String,
    sea_level: Option<f32>,
    span: Option<[f32; 2]>,
    collected: Mutex<Collected>,
}

impl Canvas {
    /// An empty picture of a plan, which shows each output by its role.
    pub fn new(source: &dyn Source, plan: &Plan) -> Self {
        Self::within(source, plan, Frame::new(plan.window.area, plan.window.grid.step))
    }

    /// The same, with pixels so many metres across.
    pub fn sized(source: &dyn Source, plan: &Plan, pixel: f64) -> Self {
        Self::within(source, plan, Frame::of_pixels(plan.window.area, pixel))
    }

    /// Has the colours of values and of the sea span at least these, so that maps of different areas match.
    #[must_use]
    pub fn spanning(self, span: Option<[f32; 2]>) -> Self {
        Self { span, ..self }
    }

    /// With `false`, leaves out the names and the marks of places, which would crowd a small picture.
    #[must_use]
    pub fn labelled(self, is_labelled: bool) -> Self {
        Self { frame: Frame { text: if is_labelled { self.frame.text } else { 0 }, ..self.frame }, ..self }
    }

    /// The map of a field that is not an output, such as a slice of the one called `name`.
    pub fn of_field(source: &dyn Source, name: &str, window: Window, field: Field, pixel: f64) -> Map {
        let mut canvas = Self::sized(source, &Plan::new(window, vec![name.to_owned()], 1), pixel);
        canvas.field = canvas.alone.clone();
        canvas.collected.get_mut().unwrap_or_else(PoisonError::into_inner).base.values =
            vec![0.0; canvas.grid.len()];
        canvas.add(&Layers::new(window, [(name.to_owned(), AnyLayer::new(field))]));
        canvas.finish()
    }

    fn within(source: &dyn Source, plan: &Plan, frame: Frame) -> Self {
        let samples = plan.window.grid;
        let stride = frame.stride(samples.step).min(samples.width.min(samples.height).max(1) as i64);
        let alone = (plan.outputs.len() == 1).then(|| plan.outputs[0].clone());
        let stand_in = alone.as_ref().and_then(|name| stand_in_of(source, name, plan));
        let shown_as = |layer: &str| alone.clone().filter(|_| stand_in == Some(layer));
        let roles = source.roles_in(plan);
        let field = roles.relief().or(shown_as(Field::NAME));
        let weights = roles.colours().map(str::to_owned).or(shown_as(Weights::NAME));
        let water = roles.water_over_relief().map(str::to_owned);
        // A lone field is a picture of values, unless it is known to be a ground.
        let is_ground = field.is_some() && (alone.is_none() || roles.certain(Role::Ground).is_some());
        let grid = thinned(samples, stride);
        let base = BaseLayers {
            values: vec![0.0; if field.is_some() { grid.len() } else { 0 }],
            depths: vec![0.0; if water.is_some() { grid.len() } else { 0 }],
            tints: vec![[0; 3]; if weights.is_some() { grid.len() } else { 0 }],
            instance_tops: vec![0; frame.width * frame.height],
            ..BaseLayers::default()
        };
        let about = source.about();
        Self {
            frame,
            grid,
            stride,
            field,
            weights,
            water,
            biome_instances: roles.output(Role::BiomeInstances),
            is_ground,
            is_textured: roles.has(Role::Textures),
            roles,
            alone,
            seed: about.seed.clone(),
            sea_level: about.world.sea_level,
            span: None,
            collected: Mutex::new(Collected { base, ..Collected::default() }),
        }
    }

    /// Takes one chunk of the plan. Any thread may call this.
    pub fn add(&self, layers: &Layers) {
        let collected = &mut *self.collected.lock().unwrap_or_else(PoisonError::into_inner);
        for (name, layer) in layers.iter() {
            let layer = &layer.shown();
            if let Some(field) = layer.get::<Field>().filter(|_| self.field.as_deref() == Some(name)) {
                keep(field, self.stride, self.grid, &mut collected.base.values);
            } else if let Some(depths) = layer.get::<Field>().filter(|_| self.water.as_deref() == Some(name))
            {
                keep(depths, self.stride, self.grid, &mut collected.base.depths);
            } else if let Some(paths) = layer.get::<Paths>() {
                collected.paths.extend(
                    paths.iter().map(|it| ((name.to_owned(), it.id), (it.clone(), paths.kind(it).colour))),
                );
                collected.base.kinds =
                    if self.alone.is_some() { paths.legend().clone() } else { collected.base.kinds.clone() };
            } else if let Some(weights) =
                layer.get::<Weights>().filter(|_| self.weights.as_deref() == Some(name))
            {
                self.tint(weights, layers, &mut collected.base);
                collected.base.classes = weights.legend().clone();
            } else if let Some(biome_instances) =
                layer.get::<BiomeInstances>().filter(|_| self.biome_instances.as_deref() == Some(name))
            {
                collected.ids.resize(self.grid.len(), 0);
                keep(biome_instances.ids(), self.stride, self.grid, &mut collected.ids);
                collected.names.extend(biome_instances.present().iter().map(|it| {
                    (it.id, (it.name.clone(), biome_instances.legend()[usize::from(it.class)].colour))
                }));
            } else if let Some(table) = layer.get::<BiomeTable>().filter(|_| self.alone.is_some()) {
                collected.table = Some(table.clone());
            } else if let Some(legend) = self.mark(layer, collected).filter(|_| self.alone.is_some()) {
                collected.base.kinds = legend.clone();
            }
        }
    }

    /// Keeps the colours of a chunk's classes, and counts their shares of its land.
    fn tint(&self, weights: &Weights, layers: &Layers, base: &mut BaseLayers) {
        let colours: Vec<Rgb> = weights.legend().iter().map(|entry| linear(entry.colour)).collect();
        let ground: Option<&Field> = self.field.as_ref().and_then(|name| layers.get(name).ok());
        let shore = ground.zip(self.sea_level.filter(|_| self.is_ground));
        base.cover.resize(colours.len(), 0);
        let (part, mut last) = (thinned(weights.mixes().grid(), self.stride), None);
        for row in part.y0..part.y0 + part.height as i64 {
            for column in part.x0..part.x0 + part.width as i64 {
                let [x, y] = [column, row].map(|index| index * self.stride);
                let mix: Mix = weights.mixes().at(x, y);
                let mean = || encoded([0, 1, 2].map(|at| mix.mean(|class| colours[usize::from(class)][at])));
                let (_, tint) =
                    *last.insert(last.filter(|(own, _)| *own == mix).unwrap_or_else(|| (mix, mean())));
                base.tints[self.grid.index(column, row)] = tint;
                if shore.is_none_or(|(ground, sea)| ground.at(x, y) >= sea) {
                    mix.iter().for_each(|(class, share)| {
                        base.cover[usize::from(class)] += u64::from((65_535.0 * share) as u16)
                    });
                }
            }
        }
    }

    /// The finished map.
    pub fn finish(mut self) -> Map {
        let mut collected = std::mem::take(self.collected.get_mut().unwrap_or_else(PoisonError::into_inner));
        if let Some(table) = collected.table.take() {
            return Map { picture: slices::draw(&table), key: margin::Key::default(), margin: None };
        }
        let (mut ids, names) = (std::mem::take(&mut collected.ids), std::mem::take(&mut collected.names));
        // Biomes go on under the sea, but a map names only the land.
        ids.iter_mut()
            .zip(&collected.base.values)
            .filter(|(_, height)| self.sea_level.is_some_and(|sea| **height < sea))
            .for_each(|(id, _)| *id = 0);
        let (paths, places) = (std::mem::take(&mut collected.paths), std::mem::take(&mut collected.places));
        let settings = map::Settings {
            frame: self.frame,
            grid: self.grid,
            field: self.field.as_deref(),
            is_ground: self.is_ground,
            is_textured: self.is_textured,
            sea_level: self.sea_level,
            span: self.span,
        };
        let (mut map, key) = map::draw(&settings, collected.base);
        let mut labels = Labels::new(self.frame);
        let shown = |output: &str| match self.roles.of(output) {
            Some(Role::Rivers) => self.water.is_some(),
            _ => self.is_textured,
        };
        let paths = paths.iter().map(|((output, _), (path, colour))| (path, *colour, shown(output)));
        lines::draw_paths(self.frame, &mut map, paths);
        if self.frame.text > 0 {
            lines::draw_places(self.frame, &mut map, places, &mut labels);
        }
        if !ids.is_empty() {
            let (Frame { area, pixel, .. }, ids) = (self.frame, Raster::new(self.grid, ids));
            let id_at = |column: usize, row: usize| {
                let (x, y) = ids.clamp(area.x0 + column as f64 * pixel, area.y1 - (row + 1) as f64 * pixel);
                ids.nearest(x, y)
            };
            labels::draw(self.frame, self.alone.is_some(), &mut map, id_at, &names, &mut labels);
        }
        let peak = key.peak.map(|peak| format!("  ·  highest {peak:.0} m")).unwrap_or_default();
        let [width, height] = [self.frame.area.width(), self.frame.area.height()].map(margin::distance);
        let details = format!("{width} × {height}{peak}  ·  north is up");
        let caption = margin::Caption { subject: self.alone, seed: self.seed, details };
        Map { picture: map, key, margin: Some((caption, self.frame)) }
    }

    /// Draws a layer of points, and returns its legend.
    fn mark<'a>(
        &self,
        layer: &'a AnyLayer,
        Collected { base: BaseLayers { instance_tops, .. }, places, .. }: &mut Collected,
    ) -> Option<&'a Legend> {
        let pixel = self.frame.pixel;
        if let Some(instances) = layer.get::<Instances>() {
            if instances.is_in_volume() && self.alone.is_none() {
                return None;
            }
            let least = if self.alone.is_some() { 0.0 } else { self.frame.least_width() };
            for instance in
                instances.iter().filter(|instance| f64::from(instances.kind(instance).width) >= least)
            {
                let (entry, key) = (instances.kind(instance), Key::default().with(instance.id));
                let radius = f64::from(entry.width * instance.scale) / 2.0;
                if entry.look == Look::Label {
                    let name = instances.name(instance).unwrap_or(&entry.name).to_owned();
                    places.push(([instance.x, instance.y, instance.collision.into()], name, entry.colour));
                    continue;
                }
                let tone = 0.86 + 0.28 * key.with(0).unit();
                let colour = Colour(entry.colour.0.map(|channel| (f32::from(channel) * tone) as u8));
                if let Some(footprint) = instances.footprint(instance) {
                    self.roof(instance_tops, footprint, colour);
                // An instance smaller than a pixel is drawn as often as it would cover one.
                } else if self.alone.is_some()
                    || f64::from(key.unit()) < 3.0 * radius * radius / (pixel * pixel)
                {
                    self.dome(instance_tops, instance.x, instance.y, radius, colour);
                }
            }
            return Some(instances.legend());
        }
        self.alone.as_ref()?;
        let (legend, sites): (&Legend, Vec<_>) = match (layer.get::<Sites>(), layer.get::<Cells>()) {
            (Some(sites), _) => (sites.legend(), sites.iter().map(|site| (site, &[][..])).collect()),
            (_, cells) => {
                (cells?.legend(), cells?.iter().map(|cell| (&cell.site, &cell.outline[..])).collect())
            }
        };
        for (site, outline) in sites {
            self.dome(
                instance_tops,
                site.x,
                site.y,
                (site.size / 20.0).max(3.0 * pixel),
                legend[usize::from(site.class)].colour,
            );
            for (from, to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
                let dots =
                    (((to[0] - from[0]).abs() + (to[1] - from[1]).abs()) / pixel).clamp(1.0, 1e5) as u32;
                for [x, y] in (0..dots).map(|dot| {
                    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * f64::from(dot) / f64::from(dots))
                }) {
                    self.dome(instance_tops, x, y, 1.2 * pixel, Colour([0x40; 3]));
                }
            }
        }
        Some(legend)
    }

    /// A dome about as tall as it is wide. It covers at least the pixel that its centre is in.
    fn dome(&self, instance_tops: &mut [u64], x: f64, y: f64, radius: f64, colour: Colour) {
        let pixel = self.frame.pixel;
        let reach = radius / pixel;
        self.raise(instance_tops, [x, y], radius, colour, |dx, dy| {
            let inside = reach * reach - dx * dx - dy * dy;
            (inside > 0.0 || (dx.abs() <= 0.5 && dy.abs() <= 0.5))
                .then(|| 0.9 * radius + 0.9 * pixel * inside.max(0.0).sqrt())
        });
    }

    /// A hipped roof over a footprint. A narrow one, such as a fence's, is a pixel wide.
    fn roof(&self, instance_tops: &mut [u64], footprint: Footprint, colour: Colour) {
        let (pixel, [x, y], [forward, across]) =
            (self.frame.pixel, footprint.at([0.0; 2]), footprint.half_sides());
        let half_width = forward.min(across);
        let margin = (pixel / 2.0 - half_width).max(0.0);
        self.raise(instance_tops, [x, y], footprint.radius() + margin, colour, |dx, dy| {
            let outside = footprint.outside([x + dx * pixel, y + dy * pixel]);
            (outside < margin).then(|| half_width - 0.8 * outside.min(0.0))
        });
    }

    /// Draws what lies within `radius` metres of a spot. `top` gives its height at an offset in pixels, if it is there.
    #[inline(always)]
    fn raise(
        &self,
        instance_tops: &mut [u64],
        [x, y]: [f64; 2],
        radius: f64,
        Colour([red, green, blue]): Colour,
        top: impl Fn(f64, f64) -> Option<f64>,
    ) {
        let Frame { area, pixel, width, height, .. } = self.frame;
        let (x, y, reach) = ((x - area.x0) / pixel, (y - area.y0) / pixel, radius / pixel);
        for row in (y - reach) as usize..((y + reach + 1.0) as usize).min(height) {
            for column in (x - reach) as usize..((x + reach + 1.0) as usize).min(width) {
                if let Some(top) = top(column as f64 + 0.5 - x, row as f64 + 0.5 - y) {
                    let held = &mut instance_tops[row * width + column];
                    *held = (*held).max(
                        u64::from((top.max(1e-3) as f32).to_bits()) << 32
                            | u64::from(u32::from_be_bytes([0, red, green, blue])),
                    );
                }
            }
        }
    }
}

/// Every `stride`th sample of a grid, counted from the world's origin.
fn thinned(grid: Grid, stride: i64) -> Grid {
    let next = |index: i64| (index + stride - 1).div_euclid(stride);
    let (x0, y0) = (next(grid.x0), next(grid.y0));
    let (x1, y1) = (next(grid.x0 + grid.width as i64), next(grid.y0 + grid.height as i64));
    Grid { step: grid.step * stride as f64, x0, y0, width: (x1 - x0) as usize, height: (y1 - y0) as usize }
}
