//! Colours in linear light, where mixing and shading look right.

use ecotone_core::Colour;
use ecotone_core::math::{lerp, smoothstep};

/// Red, green and blue from 0 to 1, with a gamma of 2 standing in for sRGB's curve.
pub type Rgb = [f32; 3];

/// A colour in linear light.
#[inline]
pub fn linear(Colour(channels): Colour) -> Rgb {
    static SQUARES: [f32; 256] = {
        let (mut squares, mut byte) = ([0.0; 256], 0);
        while byte < 256 {
            squares[byte] = (byte * byte) as f32 / (255.0 * 255.0);
            byte += 1;
        }
        squares
    };
    channels.map(|channel| SQUARES[usize::from(channel)])
}

/// The same, of `0xRRGGBB`.
#[inline]
pub fn hex(rgb: u32) -> Rgb {
    linear(Colour([16, 8, 0].map(|shift| (rgb >> shift) as u8)))
}

/// A colour as a picture's bytes.
#[inline]
pub fn encoded(colour: Rgb) -> [u8; 3] {
    colour.map(|channel| (channel.max(0.0).sqrt() * 255.0 + 0.5) as u8)
}

/// The colour a share `t` of the way from `a` to `b`.
#[inline]
pub fn mix(a: Rgb, b: Rgb, t: f32) -> Rgb {
    [0, 1, 2].map(|channel| lerp(a[channel], b[channel], t))
}

/// Evenly spaced colours, from the first at 0 to the last at 1.
#[inline]
pub fn ramp(stops: &[u32], t: f32) -> Rgb {
    let along = t.clamp(0.0, 1.0) * (stops.len() - 1) as f32;
    let stop = (along as usize).min(stops.len() - 2);
    mix(hex(stops[stop]), hex(stops[stop + 1]), along - stop as f32)
}

/// A biome's colour as ground: steep ground is bare rock, which is red under red soil, and the shore is pale.
#[inline]
pub fn weathered(base: Rgb, steepness: f32, above_sea: f32) -> Rgb {
    let warmth = smoothstep(0.0, 0.12, base[0] - base[1]);
    let bare = mix(mix(base, hex(0x968f88), 0.7), [0.85 * base[0], 0.72 * base[1], 0.68 * base[2]], warmth);
    mix(
        mix(base, bare, smoothstep(0.5, 0.95, steepness)),
        hex(0xdccfa4),
        0.75 * smoothstep(0.9, 0.15, above_sea),
    )
}

/// For a field's values, steadily lighter.
pub const VALUES: [u32; 5] = [0x231a4a, 0x2f5a8c, 0x27948a, 0x8ccb55, 0xfaf0a8];
/// For land that has no biomes, from low to high.
pub const LAND: [u32; 5] = [0x7fa25a, 0xa9b46c, 0xc4b07c, 0xa8927a, 0xe2ded6];
/// From the shore to the open sea.
pub const SEA: [u32; 5] = [0x8fcfc4, 0x58aeb8, 0x3787a8, 0x26648f, 0x1c4a75];
