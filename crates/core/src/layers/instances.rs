//! Placed things: rocks, trees, flowers.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use crate::bytes::{BATCH, Reader, Writer};
use crate::math::libm;
use crate::{Entry, Error, Footprint, Grid, Layer, Legend, Result, Window};

/// One placed thing. Lengths are in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// Unique in its layer, and the same in every run that holds the instance.
    pub id: u64,
    /// Its number in the layer's legend.
    pub kind: u16,
    /// East of the origin.
    pub x: f64,
    /// North of the origin.
    pub y: f64,
    /// The ground's height here, or in a volume, that of the surface that it is on.
    pub z: f32,
    /// Its turn about its own up axis, in degrees counter-clockwise seen from above.
    pub yaw: f32,
    /// Its size, as a multiple of its model's.
    pub scale: f32,
    /// The diameter of the disc that it keeps to itself within its layer.
    pub spacing: f32,
    /// The radius that other layers keep clear.
    pub collision: f32,
    /// How far below `z` its model's origin goes.
    pub sink: f32,
    /// The east and north parts of its unit up vector; both 0 when upright.
    pub tilt: [f32; 2],
    /// Whether its up vector points downward, as a stalactite's does.
    pub hangs: bool,
}

impl Instance {
    /// An upright instance at scale 1 that keeps nothing clear.
    pub fn new(id: u64, kind: u16, x: f64, y: f64, z: f32) -> Self {
        Self { id, kind, x, y, z, scale: 1.0, ..Self::default() }
    }

    /// Metres to a point, seen from above.
    pub fn distance(&self, x: f64, y: f64) -> f64 {
        ((self.x - x) * (self.x - x) + (self.y - y) * (self.y - y)).sqrt()
    }

    /// Its unit up vector: east, north and up.
    pub fn up(&self) -> [f32; 3] {
        let [east, north] = self.tilt;
        let up = (1.0 - east * east - north * north).max(0.0).sqrt();
        [east, north, if self.hangs { -up } else { up }]
    }

    /// Its whole turn as a unit quaternion `[x, y, z, w]`, with x east, y north and z up: its yaw, then if it hangs a
    /// half turn about x, then the least that gives it its up vector.
    pub fn rotation(&self) -> [f32; 4] {
        let ([east, north, up], (sin, cos)) = (self.up(), libm::sincosf(self.yaw.to_radians() / 2.0));
        let sign = if self.hangs { -1.0 } else { 1.0 };
        let (a, b, c) = (-sign * north, sign * east, 1.0 + sign * up);
        let turn = match self.hangs {
            false => [a * cos + b * sin, b * cos - a * sin, c * sin, c * cos],
            true => [c * cos, -c * sin, -a * sin - b * cos, b * sin - a * cos],
        };
        turn.map(|part| part / (a * a + b * b + c * c).sqrt() + 0.0)
    }

    /// Where its [rotation](Instance::rotation) points its model's x, y and z.
    pub fn axes(&self) -> [[f32; 3]; 3] {
        let [x, y, z, w] = self.rotation();
        [
            [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + z * w), 2.0 * (x * z - y * w)],
            [2.0 * (x * y - z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + x * w)],
            [2.0 * (x * z + y * w), 2.0 * (y * z - x * w), 1.0 - 2.0 * (x * x + y * y)],
        ]
    }

    /// The order that a layer keeps: from south to north, then from west to east, then by id.
    pub fn order(&self, other: &Self) -> Ordering {
        self.y.total_cmp(&other.y).then_with(|| self.x.total_cmp(&other.x)).then(self.id.cmp(&other.id))
    }

    #[inline(always)]
    fn measured(&self) -> [f32; 8] {
        let mut copy = *self;
        let [a, b, c, d, e, f, g, h] = copy.measures();
        [*a, *b, *c, *d, *e, *f, *g, *h]
    }

    #[inline(always)]
    fn measures(&mut self) -> [&mut f32; 8] {
        let Self { z, yaw, scale, spacing, collision, sink, tilt: [east, north], .. } = self;
        [z, yaw, scale, spacing, collision, sink, east, north]
    }
}

/// The instances of an area, from south to north. It derefs to a slice of them.
#[derive(Clone, Debug)]
pub struct Instances {
    legend: Legend,
    items: Arc<Vec<Instance>>,
    names: BTreeMap<u64, String>,
    in_volume: bool,
}

impl Instances {
    /// Instances, in any order, whose kinds are numbers in `legend`.
    pub fn new(legend: Legend, mut items: Vec<Instance>) -> Self {
        if !items.is_sorted_by(|a, b| a.is_plainly_before(b) || a.order(b).is_le()) {
            let given = std::mem::take(&mut items);
            Instance::extend_sorted(&mut items, &given);
        }
        Self { legend, items: Arc::new(items), names: BTreeMap::new(), in_volume: false }
    }

    /// Says whether they lie in a volume, not on the ground. A window's heights then count too.
    #[must_use]
    pub fn in_volume(self, in_volume: bool) -> Self {
        Self { in_volume, ..self }
    }

    /// Whether they lie in a volume, not on the ground.
    pub fn is_in_volume(&self) -> bool {
        self.in_volume
    }

    /// Gives names to instances, by id.
    #[must_use]
    pub fn with_names(self, mut names: BTreeMap<u64, String>) -> Self {
        let named = self.iter().take_while(|_| !names.is_empty()).map(|item| item.id).collect::<Vec<_>>();
        Self { names: named.iter().filter_map(|id| names.remove_entry(id)).collect(), ..self }
    }

    /// The name of a place, or of an animal's herd. Most instances have none.
    pub fn name(&self, instance: &Instance) -> Option<&str> {
        self.names.get(&instance.id).map(String::as_str)
    }

    /// What to call an instance in a message: its kind, and its name or the last four hexadecimal digits of its id.
    pub fn title(&self, instance: &Instance) -> String {
        let own = self.name(instance).map_or_else(|| format!("{:04x}", instance.id as u16), str::to_owned);
        let kind = &self.kind(instance).name;
        if own.starts_with(&format!("{kind} ")) { own } else { format!("{kind} {own}") }
    }

    /// The names that its instances have, by id.
    pub fn names(&self) -> &BTreeMap<u64, String> {
        &self.names
    }

    /// Those that lie between a window's south and north edges.
    fn band(&self, window: &Window) -> std::ops::Range<usize> {
        let [first, end] =
            [window.area.y0, window.area.y1].map(|edge| self.partition_point(|it| it.y < edge));
        first..end.max(first)
    }

    #[inline]
    fn lies_in(&self, item: &Instance, window: &Window) -> bool {
        let within = |[bottom, top]: [f64; 2]| (bottom..top).contains(&item.z.into());
        window.area.contains(item.x, item.y) && (!self.in_volume || window.heights.is_none_or(within))
    }

    /// The kinds that the layer can hold.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The name, variant and colour of one of this layer's instances.
    pub fn kind(&self, instance: &Instance) -> &Entry {
        &self.legend[usize::from(instance.kind)]
    }

    /// The rectangle that one of them takes, if its kind has one.
    pub fn footprint(&self, instance: &Instance) -> Option<Footprint> {
        self.kind(instance).footprint.map(|sides| Footprint::of(instance, sides))
    }
}

impl Deref for Instances {
    type Target = [Instance];

    fn deref(&self) -> &[Instance] {
        &self.items
    }
}

impl Layer for Instances {
    const NAME: &'static str = "instances";

    fn cut(&self, window: Window) -> Self {
        let inside = |item: &Instance| self.lies_in(item, &window);
        if self.iter().all(inside) {
            return self.clone();
        }
        let band = &self[self.band(&window)];
        let mut items = Vec::with_capacity(band.len());
        band.split(|item| !inside(item)).for_each(|run| items.extend_from_slice(run));
        if 2 * items.len() < items.capacity() {
            items.shrink_to_fit();
        }
        let items = Arc::new(items);
        Self { legend: self.legend.clone(), items, names: BTreeMap::new(), ..*self }
            .with_names(self.names.clone())
    }

    fn stitch(parts: &[&Self], _: Window) -> Self {
        Self::new(parts[0].legend.clone(), parts.iter().flat_map(|part| part.iter().copied()).collect())
            .with_names(parts.iter().flat_map(|part| part.names.clone()).collect())
            .in_volume(parts[0].in_volume)
    }

    fn patch(&mut self, _: Window, part: &Self, hole: Window) {
        let band = self.band(&hole);
        let (gone, mut kept): (Vec<Instance>, Vec<Instance>) =
            self[band.clone()].iter().partition(|it| self.lies_in(it, &hole));
        kept.extend(part.iter());
        kept.sort_by(Instance::order);
        Arc::make_mut(&mut self.items).splice(band, kept);
        gone.iter().for_each(|it| drop(self.names.remove(&it.id)));
        self.names.extend(part.names.clone());
    }

    fn verify(&self, _: Grid) -> Result<()> {
        let is_finite = |item: &Instance| {
            (item.x + item.y).is_finite() & item.measured().iter().fold(true, |all, it| all & it.is_finite())
        };
        let kinds = self.legend.len();
        match self.iter().find(|item| !(is_finite(item) & (usize::from(item.kind) < kinds))) {
            Some(item) if is_finite(item) => self.legend.verify([item.kind].into_iter()),
            Some(item) => Err(Error::new(format!("{item:?} is not finite"))),
            None => Ok(()),
        }
    }

    fn bytes(&self) -> usize {
        self.items.capacity() * size_of::<Instance>()
    }

    fn legends_mut(&mut self) -> Vec<&mut Legend> {
        vec![&mut self.legend]
    }

    fn encode(&self, writer: &mut Writer) {
        writer.value(&(&self.legend, self.len(), &self.names, self.in_volume));
        let count = self.len();
        writer.expect(size_of_val(&**self));
        let (hangs, id, kind) = (writer.reserve(count), writer.reserve(count), writer.reserve(count));
        let (x, y, measures) =
            (writer.reserve(count), writer.reserve(count), [(); 8].map(|()| writer.reserve(count)));
        for (first, items) in (0..).step_by(BATCH).zip(self.chunks(BATCH)) {
            writer.fill(hangs, first, items, |item| [u8::from(item.hangs)]);
            writer.fill(id, first, items, |item| item.id.to_le_bytes());
            writer.fill(kind, first, items, |item| item.kind.to_le_bytes());
            writer.fill(x, first, items, |item| item.x.to_le_bytes());
            writer.fill(y, first, items, |item| item.y.to_le_bytes());
            let values: Vec<[f32; 8]> = items.iter().map(Instance::measured).collect();
            for (measure, column) in measures.into_iter().enumerate() {
                writer.fill(column, first, &values, |values| values[measure].to_le_bytes());
            }
        }
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        let (legend, count, names, in_volume): (Legend, usize, _, bool) = reader.value()?;
        let hanging = reader.column(count, |[hangs]| hangs != 0)?;
        let (ids, kinds) =
            (reader.column(count, u64::from_le_bytes)?, reader.column(count, u16::from_le_bytes)?);
        let (xs, ys) = (reader.column(count, f64::from_le_bytes)?, reader.column(count, f64::from_le_bytes)?);
        let mut items: Vec<_> = (0..count)
            .map(|at| Instance {
                hangs: hanging[at],
                ..Instance::new(ids[at], kinds[at], xs[at], ys[at], 0.0)
            })
            .collect();
        for measure in 0..8 {
            for (item, value) in items.iter_mut().zip(reader.column(count, f32::from_le_bytes)?) {
                *item.measures()[measure] = value;
            }
        }
        Ok(Self::new(legend, items).with_names(names).in_volume(in_volume))
    }
}

#[cfg(test)]
mod tests {
    use super::Instance;

    #[test]
    fn a_rotation_turns_by_the_yaw_and_ends_at_the_up_vector() {
        let near = |a: [f32; 3], b: [f32; 3]| (0..3).all(|axis| (a[axis] - b[axis]).abs() < 1e-5);
        assert!(near(Instance { yaw: 90.0, ..Instance::default() }.axes()[0], [0.0, 1.0, 0.0]));
        for (tilt, hangs) in
            [[0.0, 0.0], [0.3, -0.5], [-1.0, 0.0]].into_iter().flat_map(|it| [(it, false), (it, true)])
        {
            let [start, turned] =
                [37.0, 127.0].map(|yaw| Instance { yaw, tilt, hangs, ..Instance::default() });
            assert!(
                near(start.axes()[2], start.up()) && near(turned.axes()[0], start.axes()[1]),
                "{start:?}"
            );
        }
    }
}
