//! PNG and OpenEXR, which their libraries decode whole.

use std::io::Cursor;

use exr::prelude::{ReadChannels, ReadLayers};

use crate::Samples;
use crate::pixels::{Pixels, Result, check_size};

pub(super) fn png(bytes: &[u8]) -> Result<Pixels> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    // Palettes become colours, and 1, 2 and 4 bits become 8.
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    check_size(width as usize, height as usize)?;
    let mut buffer = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    let frame = reader.next_frame(&mut buffer)?;
    if (frame.width, frame.height) != (width, height) {
        return Err("its first frame is smaller than the image".into());
    }
    let values: Vec<f32> = match frame.bit_depth {
        png::BitDepth::Sixteen => {
            buffer.as_chunks().0.iter().map(|pair| f32::from(u16::from_be_bytes(*pair))).collect()
        }
        _ => buffer.iter().copied().map(f32::from).collect(),
    };
    Ok(Pixels::new(
        width as usize,
        frame.color_type.samples(),
        Samples::Unsigned(frame.bit_depth as u32),
        values,
    ))
}

pub(super) fn exr(bytes: &[u8]) -> Result<Pixels> {
    for header in exr::meta::MetaData::read_from_buffered(bytes, false)?.headers {
        check_size(header.layer_size.width(), header.layer_size.height())?;
    }
    let reader =
        exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let layer = reader.all_attributes().non_parallel().from_buffered(Cursor::new(bytes))?.layer_data;
    let all = &layer.channel_data.list;
    let named = |names: &[&str]| -> Option<Vec<_>> {
        names.iter().map(|name| all.iter().find(|channel| channel.name.eq_case_insensitive(name))).collect()
    };
    let data: Vec<_> = all.iter().filter(|channel| !channel.name.eq_case_insensitive("A")).collect();
    let chosen = named(&["R", "G", "B"]).or_else(|| named(&["Y"])).or((data.len() == 1).then_some(data));
    let chosen = chosen.ok_or("expected one channel, or Y, or R, G and B")?;
    let pixel =
        |at: usize| chosen.iter().map(move |channel| channel.sample_data.value_by_flat_index(at).to_f32());
    Ok(Pixels::new(
        layer.size.width(),
        chosen.len(),
        Samples::Float,
        (0..layer.size.area()).flat_map(pixel).collect::<Vec<_>>(),
    ))
}
