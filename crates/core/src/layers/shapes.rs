//! A drawing: what a designer has put on the map.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use crate::bytes::{Reader, Writer};
use crate::host::AnyLayer;
use crate::{
    Colour, Entry, Feature, Geometry, Layer, Legend, Path, Paths, Property, Rect, Result, Vertex, Window,
};

/// The box around a feature, and its place in a list.
type Indexed = GeomWithData<Rectangle<[f64; 2]>, usize>;

/// The features whose boxes touch an area, each whole, in the order that they were drawn.
///
/// A stage gets those that it needs from [`Setup::shapes`](crate::Setup::shapes).
#[derive(Clone, Debug, Default)]
pub struct Shapes {
    /// Each with its number in the whole drawing.
    features: Arc<[(usize, Arc<Feature>)]>,
    /// Made when it is first needed.
    index: Arc<OnceLock<RTree<Indexed>>>,
}

impl FromIterator<Feature> for Shapes {
    /// A feature that repeats another in all ways is left out.
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        let mut seen = BTreeSet::new();
        Self::numbered(features.into_iter().filter(|it| seen.insert(it.id())).map(Arc::new).enumerate())
    }
}

impl Shapes {
    fn numbered(features: impl Iterator<Item = (usize, Arc<Feature>)>) -> Self {
        Self { features: features.collect(), index: Arc::default() }
    }

    /// Every feature.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Feature> + Clone {
        self.features.iter().map(|(_, feature)| &**feature)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.features.is_empty()
    }

    /// Those that pass a test.
    #[must_use]
    pub fn filter(&self, test: impl Fn(&Feature) -> bool) -> Self {
        Self::numbered(self.features.iter().filter(|(_, feature)| test(feature)).cloned())
    }

    /// Those whose boxes touch an area or its rim, each with its place in [`Shapes::iter`]. The time goes with their number,
    /// and hardly with that of the rest.
    pub fn near(&self, area: Rect) -> impl Iterator<Item = (usize, &Feature)> {
        let index = self.index.get_or_init(|| {
            let boxes = self
                .iter()
                .map(Feature::bounds)
                .map(|it| Rectangle::from_corners([it.x0, it.y0], [it.x1, it.y1]));
            RTree::bulk_load(boxes.enumerate().map(|(place, bounds)| Indexed::new(bounds, place)).collect())
        });
        let envelope = AABB::from_corners([area.x0, area.y0], [area.x1, area.y1]);
        let mut places: Vec<usize> =
            index.locate_in_envelope_intersecting(envelope).map(|found| found.data).collect();
        places.sort_unstable();
        places.into_iter().map(|place| (place, &*self.features[place].1))
    }
}

/// A feature's number, and what it is made from.
type Stored = (usize, Geometry, Vec<Vec<[f64; 2]>>, BTreeMap<String, Property>);

impl Layer for Shapes {
    const NAME: &'static str = "drawing";

    fn cut(&self, Window { area, .. }: Window) -> Self {
        let touching = self
            .near(area)
            .filter(|(_, it)| !area.is_empty() && it.bounds().x0 < area.x1 && it.bounds().y0 < area.y1);
        Self::numbered(touching.map(|(place, _)| self.features[place].clone()))
    }

    fn stitch(parts: &[&Self], _: Window) -> Self {
        let all: BTreeMap<usize, Arc<Feature>> =
            parts.iter().flat_map(|part| part.features.iter().cloned()).collect();
        Self::numbered(all.into_iter())
    }

    /// Each outline is a path, which is named by its kind. A point is a small diamond.
    fn stand_in(&self) -> Option<AnyLayer> {
        const DIAMOND: [[f64; 2]; 5] = [[4.0, 0.0], [0.0, 4.0], [-4.0, 0.0], [0.0, -4.0], [4.0, 0.0]];
        let mut paths = Vec::new();
        for feature in self.iter() {
            for (ring, outline) in (0..).zip(feature.outlines()) {
                let points = match outline[..] {
                    [[x, y]] => DIAMOND.iter().map(|[east, north]| [x + east, y + north]).collect(),
                    _ => outline.clone(),
                };
                let vertices = points.into_iter().map(|[x, y]| Vertex::new(x, y, 0.0, 2.0));
                let mut path = Path::new(feature.id() ^ ring, 0, vertices.collect());
                path.ends = ["kind", "name"].map(|property| feature.text(property).unwrap_or_default());
                paths.push(path);
            }
        }
        let legend = Legend::new(vec![Entry::new("shape", Colour([0xe0, 0x40, 0xa0]))]).ok()?;
        Some(AnyLayer::new(Paths::new(legend, paths)))
    }

    fn encode(&self, writer: &mut Writer) {
        let stored =
            self.features.iter().map(|(number, it)| (number, it.geometry(), it.points(), it.properties()));
        writer.value(&stored.collect::<Vec<_>>());
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        let features =
            reader.value::<Vec<Stored>>()?.into_iter().map(|(number, geometry, points, properties)| {
                Ok((number, Arc::new(Feature::new(geometry, points, properties)?)))
            });
        Ok(Self::numbered(features.collect::<Result<Vec<_>>>()?.into_iter()))
    }
}
