//! Tiles and kinds as plain structures, which point into what a level holds.

use std::any::Any;
use std::ffi::c_char;
use std::sync::Arc;

use ecotone::{Batch, Kind, Paint, ReadyTile, Solid, Surface, Tile};

use crate::border::c_text;

/// Triangles. With no vertices, its pointers must not be read.
#[repr(C)]
pub struct EcotoneMesh {
    /// How many vertices it has.
    pub vertex_count: usize,
    /// Three floats for each.
    pub positions: *const f32,
    /// Likewise.
    pub normals: *const f32,
    /// Four floats for each: sRGB, and the opacity.
    pub colours: *const f32,
    /// How many indices it has: three for each triangle.
    pub index_count: usize,
    /// Places among the vertices.
    pub indices: *const u32,
}

/// What an instance collides as.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum EcotoneSolid {
    /// Nothing.
    None = 0,
    /// An upright cylinder.
    Cylinder = 1,
    /// A box.
    Box = 2,
}

/// The instances of one kind in a tile.
#[repr(C)]
pub struct EcotoneBatch {
    /// Its place among the level's kinds.
    pub kind: usize,
    /// How many there are.
    pub count: usize,
    /// Their ids.
    pub ids: *const u64,
    /// Twelve floats for each: the three rows of its matrix, from the tile's position.
    pub matrices: *const f32,
    /// Its collider, which stands on an instance's origin, and is scaled and turned with it.
    pub solid: EcotoneSolid,
    /// That one's metres along x, across that, and up.
    pub size: [f32; 3],
}

/// A square of the world. Its samples come a row at a time, along the two level axes, from its position.
#[repr(C)]
pub struct EcotoneTile {
    /// Where it goes in the engine.
    pub position: [f32; 3],
    /// The metres between its samples.
    pub step: f64,
    /// Its samples along x.
    pub columns: usize,
    /// Its samples along the other level axis.
    pub rows: usize,
    /// Each one's height, to collide with. It is NaN in a hole.
    pub heights: *const f32,
    /// Its first vertices are the samples. The rest are a skirt, which hides the crack beside a tile of another step.
    pub ground: EcotoneMesh,
    /// The surface of the sea, lakes and rivers.
    pub water: EcotoneMesh,
    /// Caves and bridges, to draw and to collide with.
    pub solids: EcotoneMesh,
    /// How many paints it has: from 1 to 8.
    pub paint_count: usize,
    /// Their places among the level's paints.
    pub paints: *const usize,
    /// For each four of them, a picture of their shares, with four bytes for each sample. All of them sum to 255.
    pub splats: *const *const u8,
    /// How many batches it has.
    pub batch_count: usize,
    /// Its instances, by kind.
    pub batches: *const EcotoneBatch,
}

/// Names a tile for as long as it is shown.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct EcotoneTileKey {
    /// Its level of detail. The nearest is 0, and only that has colliders for its instances.
    pub ring: i64,
    /// Its column in that ring's lattice.
    pub column: i64,
    /// Its row.
    pub row: i64,
}

/// One kind of instance. A text that it lacks is empty.
#[repr(C)]
pub struct EcotoneKind {
    /// Its output.
    pub layer: *const c_char,
    /// Its name.
    pub name: *const c_char,
    /// Which of that name's variants it is.
    pub variant: *const c_char,
    /// Its width in metres, at a scale of 1.
    pub width: f32,
    /// Its stand-in from near.
    pub fine: EcotoneMesh,
    /// Its stand-in from far.
    pub coarse: EcotoneMesh,
}

/// One of the ground's paints.
#[repr(C)]
pub struct EcotonePaint {
    /// Its name.
    pub name: *const c_char,
    /// Its red, green and blue, in sRGB.
    pub colour: [u8; 3],
}

/// Keeps alive all that has been pointed to since it was last emptied.
#[derive(Default)]
pub(crate) struct Loans(Vec<Box<dyn Any + Send>>);

/// The pointers in a lent list are only to other things that are lent with it.
struct Lent<T>(Vec<T>);

// SAFETY: the list is never read again, only dropped, and its items are plain data.
unsafe impl<T> Send for Lent<T> {}

impl Loans {
    pub(crate) fn keep(&mut self, owner: impl Any + Send) {
        self.0.push(Box::new(owner));
    }

    pub(crate) fn text(&mut self, text: &str) -> *const c_char {
        self.list(c_text(text).into_bytes_with_nul()).cast()
    }

    pub(crate) fn list<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let lent = Lent(items);
        let pointer = lent.0.as_ptr();
        self.keep(lent);
        pointer
    }

    pub(crate) fn tile(&mut self, ready: Arc<ReadyTile>, position: [f32; 3]) -> *const EcotoneTile {
        let tile = EcotoneTile {
            position,
            step: ready.step,
            columns: ready.samples[0],
            rows: ready.samples[1],
            heights: ready.heights.as_ptr(),
            ground: mesh(&ready.ground),
            water: mesh(&ready.water),
            solids: mesh(&ready.solids),
            paint_count: ready.paints.len(),
            paints: ready.paints.as_ptr(),
            splats: self.list(ready.splats.iter().map(|splat| splat.as_ptr().cast()).collect()),
            batch_count: ready.batches.len(),
            batches: self.list(ready.batches.iter().map(batch).collect()),
        };
        self.keep(ready);
        self.list(vec![tile])
    }

    /// The caller keeps the kind alive.
    pub(crate) fn kind(&mut self, kind: &Kind) -> EcotoneKind {
        let [fine, coarse] = kind.stand_ins.each_ref().map(mesh);
        let [layer, name, variant] =
            [&kind.layer, &kind.entry.name, &kind.entry.variant].map(|text| self.text(text));
        EcotoneKind { layer, name, variant, width: kind.entry.width, fine, coarse }
    }

    pub(crate) fn paint(&mut self, paint: &Paint) -> EcotonePaint {
        EcotonePaint { name: self.text(&paint.entry.name), colour: paint.entry.colour.0 }
    }
}

pub(crate) fn key(tile: Tile) -> EcotoneTileKey {
    EcotoneTileKey { ring: tile.ring as i64, column: tile.column, row: tile.row }
}

fn mesh(surface: &Surface) -> EcotoneMesh {
    EcotoneMesh {
        vertex_count: surface.positions.len(),
        positions: surface.positions.as_ptr().cast(),
        normals: surface.normals.as_ptr().cast(),
        colours: surface.colours.as_ptr().cast(),
        index_count: 3 * surface.triangles.len(),
        indices: surface.triangles.as_ptr().cast(),
    }
}

fn batch(batch: &Batch) -> EcotoneBatch {
    EcotoneBatch {
        kind: batch.kind,
        count: batch.ids.len(),
        ids: batch.ids.as_ptr(),
        matrices: batch.matrices.as_ptr().cast(),
        solid: match batch.collider.shape {
            Solid::None => EcotoneSolid::None,
            Solid::Cylinder => EcotoneSolid::Cylinder,
            Solid::Box => EcotoneSolid::Box,
        },
        size: batch.collider.size,
    }
}
