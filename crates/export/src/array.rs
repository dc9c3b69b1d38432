//! An NPY 1.0 file, filled a row at a time in any order, which NPY libraries do not offer.

use std::io::{self, Seek, SeekFrom, Write};

use ecotone_core::{Grid, Raster};
use ecotone_engine::Result;
use ecotone_store::Pending;

/// The format pads its header to a multiple of 64 bytes. Four dimensions fit in this one.
const HEADER: usize = 128;

#[derive(Debug)]
pub(crate) struct Array {
    pub(crate) file: Pending,
    grid: Grid,
}

impl Array {
    /// `number` is NumPy's code for the type, and `outer` the dimensions before the grid's.
    pub(crate) fn create(mut file: Pending, number: &str, outer: &[usize], grid: Grid) -> Result<Self> {
        let outer: String = outer.iter().map(|size| format!("{size}, ")).collect();
        let dictionary = format!(
            "{{'descr': '<{number}', 'fortran_order': False, 'shape': ({outer}{}, {}), }}",
            grid.height, grid.width
        );
        let text = format!("{dictionary:<0$}\n", HEADER - 11);
        file.write(|file| {
            file.write_all(
                &[b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat(),
            )
        })?;
        Ok(Self { file, grid })
    }

    /// Writes part of one plane. Planes are numbered through all the outer dimensions.
    pub(crate) fn write<T: Copy + Default, const N: usize>(
        &mut self,
        plane: usize,
        raster: &Raster<T>,
        bytes: fn(T) -> [u8; N],
    ) -> Result<()> {
        let (whole, part) = (self.grid, raster.grid());
        self.file.write(|file| {
            for row in 0..part.height {
                let line = (plane * whole.height + row) as i64 + part.y0 - whole.y0;
                file.seek(SeekFrom::Start(
                    HEADER as u64 + N as u64 * (line * whole.width as i64 + part.x0 - whole.x0) as u64,
                ))?;
                file.write_all(&raster.row(row).iter().flat_map(|value| bytes(*value)).collect::<Vec<u8>>())?;
            }
            io::Result::Ok(())
        })
    }
}
