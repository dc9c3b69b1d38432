//! The small layers that lead to a biome map: the pool, its sites, and their cells.

use serde::{Deserialize, Serialize};

use crate::bytes::{Reader, Writer};
use crate::{Grid, Layer, Legend, Result, Window};

/// The biomes that a world uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Pool(pub Legend);

/// A point that belongs to a biome.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Site {
    /// Unique in its layer, and the same in every run that holds the site.
    pub id: u64,
    /// Its biome's number in the layer's legend.
    pub class: u16,
    /// Metres east of the origin.
    pub x: f64,
    /// Metres north of the origin.
    pub y: f64,
    /// The diameter of the disc that it keeps to itself, in metres.
    pub size: f64,
}

impl Site {
    /// A site of the biome numbered `class`.
    pub fn new(id: u64, class: u16, x: f64, y: f64, size: f64) -> Self {
        Self { id, class, x, y, size }
    }
}

/// The ground that is nearer to one site than to any other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cell {
    /// The site, which decides what area holds the cell.
    pub site: Site,
    /// The ids of the sites whose cells share a border with it, in rising order.
    pub neighbours: Vec<u64>,
    /// Its corners in metres, counter-clockwise, before any warping.
    pub outline: Vec<[f64; 2]>,
}

impl Cell {
    /// The cell of `site`.
    pub fn new(site: Site, neighbours: Vec<u64>, outline: Vec<[f64; 2]>) -> Self {
        Self { site, neighbours, outline }
    }
}

impl Layer for Pool {
    const NAME: &'static str = "biome pool";

    fn cut(&self, _: Window) -> Self {
        self.clone()
    }

    fn stitch(parts: &[&Self], _: Window) -> Self {
        parts[0].clone()
    }

    fn legends_mut(&mut self) -> Vec<&mut Legend> {
        vec![&mut self.0]
    }

    fn encode(&self, writer: &mut Writer) {
        writer.value(&self.0);
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        reader.value().map(Self)
    }
}

/// Defines a layer of things that an area holds when it holds their site.
macro_rules! anchored {
    ($(#[$doc:meta])* $layer:ident, $name:literal, $item:ty, $site:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $layer {
            legend: Legend,
            items: Vec<$item>,
        }

        impl $layer {
            const SITE: fn(&$item) -> &Site = $site;

            /// Takes them in any order. Their classes are numbers in `legend`.
            pub fn new(legend: Legend, mut items: Vec<$item>) -> Self {
                // Copies of a site in a wrapping world share its id.
                items.sort_by_key(|item| (Self::SITE(item).id, Self::SITE(item).y as i64, Self::SITE(item).x as i64));
                Self { legend, items }
            }

            /// The biomes' names and colours.
            pub fn legend(&self) -> &Legend {
                &self.legend
            }
        }

        impl std::ops::Deref for $layer {
            type Target = [$item];

            fn deref(&self) -> &[$item] {
                &self.items
            }
        }

        impl Layer for $layer {
            const NAME: &'static str = $name;
            const JSON: bool = true;

            fn cut(&self, Window { area, .. }: Window) -> Self {
                let inside = self.iter().filter(|item| area.contains(Self::SITE(item).x, Self::SITE(item).y));
                Self::new(self.legend.clone(), inside.cloned().collect())
            }

            fn stitch(parts: &[&Self], _: Window) -> Self {
                Self::new(parts[0].legend.clone(), parts.iter().flat_map(|part| part.iter().cloned()).collect())
            }

            fn verify(&self, _: Grid) -> Result<()> {
                self.legend.verify(self.iter().map(|item| Self::SITE(item).class))
            }

            fn legends_mut(&mut self) -> Vec<&mut Legend> {
                vec![&mut self.legend]
            }

            fn encode(&self, writer: &mut Writer) {
                writer.value(self);
            }

            fn decode(reader: &mut Reader<'_>) -> Result<Self> {
                reader.value()
            }
        }
    };
}

anchored!(
    /// The sites in an area, by id. It derefs to a slice of them. In the legend, a biome's `width`
    /// is the largest size that its sites can have.
    Sites, "sites", Site, |site| site
);
anchored!(
    /// The cells whose sites are in an area, by id. It derefs to a slice of them.
    Cells, "cells", Cell, |cell| &cell.site
);
