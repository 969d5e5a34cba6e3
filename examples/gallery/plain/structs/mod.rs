//! Kernels that take structs, in buffers and by value. Each has a thread for each item.

pub mod cases;

use warpsmith::prelude::*;

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
pub struct Pixel {
    red: u8,
    green: u8,
    blue: u8,
    alpha: u8,
}

/// Swaps red with blue, and turns opacity into transparency.
#[kernel]
pub fn swap_channels(input: &[Pixel], output: &mut [Pixel]) {
    let i = global_idx().x;
    if i < output.len() {
        let Pixel { red, green, blue, alpha } = input[i];
        output[i] = Pixel { red: blue, green, blue: red, alpha: !alpha };
    }
}

/// Replaces a word by the entry for its low byte, with the bits of `mask` flipped.
#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
pub struct Palette {
    pub mask: u32,
    pub entries: [u32; 256],
}

/// Applies the first of `palettes`, which each thread copies into a variable.
#[kernel]
pub fn recolour_from_buffer(input: &[u32], palettes: &[Palette], output: &mut [u32]) {
    let i = global_idx().x;
    if i < output.len() {
        let palette = palettes[0];
        output[i] = palette.entries[input[i] as usize % 256] ^ palette.mask;
    }
}

/// Applies a palette that is passed by value.
#[kernel]
pub fn recolour_by_value(input: &[u32], output: &mut [u32], palette: Palette) {
    let i = global_idx().x;
    if i < output.len() {
        output[i] = palette.entries[input[i] as usize % 256] ^ palette.mask;
    }
}
