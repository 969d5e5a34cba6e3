//! The kernels of a decode step: [`embed`], [`layers`] and [`logits`]. Those of a prefill are in [`prefill`].
//!
//! Both operands of a product are `bf16`, except for a decode step's attention probabilities. Sums and the residual
//! stream are `f32`.

mod attention;
mod embed;
mod layers;
mod logits;
mod mail;
mod norm;
pub mod prefill;
mod product;
mod shape;

use warpsmith::prelude::*;

pub use embed::{Cursor, embed};
pub use layers::{Layers, Linear, layers};
pub use logits::logits;
pub use norm::Norm;
pub use product::ROWS;
pub use shape::Shape;

/// The threads of a block, in every kernel of a decode step.
pub const THREADS: usize = 256;
const WARPS: usize = THREADS / warp::SIZE;
/// The numbers in one head's query, key or value.
pub const HEAD: usize = 64;

/// Eight `bf16`s, which wait in four registers until they are unpacked.
type Packed = [u32; 4];
const PACKED: usize = 8;

/// The same in memory. Its alignment makes it one 16-byte load, whatever the launch can prove about the address.
#[derive(Clone, Copy, DeviceType)]
#[repr(align(16))]
struct Wide(Packed);

#[device]
fn unpack(packed: Packed) -> [f32; PACKED] {
    std::array::from_fn(|i| f32::from_bits(if i % 2 == 0 { packed[i / 2] << 16 } else { packed[i / 2] & 0xffff_0000 }))
}

/// `sum` plus the dot product of `a` and `b`.
#[device]
fn add_dot(mut sum: f32, a: [f32; PACKED], b: [f32; PACKED]) -> f32 {
    #[unroll]
    for i in 0..PACKED {
        sum += a[i] * b[i];
    }
    sum
}
