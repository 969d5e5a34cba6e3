//! Tensor cores in safe Rust: matrices that a whole block loads, multiplies and stores. It needs the feature `half`.
//!
//! ```
//! use warpsmith::half::bf16;
//! use warpsmith::prelude::*;
//! use warpsmith::tile::{Tile, pipeline};
//!
//! #[kernel(block = 128)]
//! fn product(a: Tensor<bf16, 2>, b: Tensor<bf16, 2>, mut c: TensorMut<f32, 2>) {
//!     let (row, column) = (block_idx().x * 64, block_idx().y * 64);
//!     let mut steps = pipeline(a.shape()[1].div_ceil(32), |k| {
//!         (a.window::<64, 32>(row, k * 32), b.window::<32, 64>(k * 32, column))
//!     });
//!     let mut sum = Tile::splat(0.0);
//!     while let Some((a, b)) = steps.next() {
//!         sum.add_product(a, b);
//!     }
//!     c.store(row, column, sum);
//! }
//!
//! # let stream = Device::simulator().default_stream();
//! let a = stream.upload(&[1.0, 2.0, 3.0, 4.0].map(bf16::from_f32))?;
//! let mut c = stream.zeros(4)?;
//! stream.launch(1, 128, product(a.tensor([2, 2]), a.tensor([2, 2]), c.tensor_mut([2, 2])))?;
//! assert_eq!(stream.download(&c)?, [7.0, 10.0, 15.0, 22.0]);
//! # Ok::<(), warpsmith::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Name a rectangle of a tensor | [`Tensor::window`](crate::Tensor::window) |
//! | Bring it to shared memory | [`Window::load`], or [`pipeline`] to load ahead |
//! | Multiply | [`Tile::add_product`] |
//! | Work on the elements | [`Tile`] and [`Column`] |
//! | Write the result | [`TensorMut::store`](crate::TensorMut::store) |
//!
//! Every operation belongs to the whole block, and means what it would if it finished at once. A launch is refused unless:
//!
//! - the kernel declares a block of 128, 256, 384 or 512 threads;
//! - whether a load, product or store runs, and where, depends only on parameters, `block_idx()` and read-only memory.
//!
//! Hopper GPUs use `wgmma` and TMA, and others from sm_80 `mma.sync` and `cp.async`.

mod registers;
mod shared;

use half::{bf16, f16};
use warpsmith_compiler::ir::Half;

pub use self::registers::{Column, Left, Tile};
pub use self::shared::*;
use crate::Storage;

mod sealed {
    pub trait Factor {
        const FORMAT: super::Half;
    }

    pub trait Sealed {}
}

/// What tensor cores multiply: `f16` and `bf16`. It is sealed.
#[diagnostic::on_unimplemented(message = "tensor cores cannot multiply `{Self}`", label = "not `f16` or `bf16`")]
pub trait Factor: Storage + sealed::Factor {}

impl Factor for f16 {}
impl Factor for bf16 {}

impl sealed::Factor for f16 {
    const FORMAT: Half = Half::F16;
}

impl sealed::Factor for bf16 {
    const FORMAT: Half = Half::Bf16;
}

/// Declares a device type that only kernels make, by how lowering describes it.
macro_rules! kernel_only {
    ([$($generics:tt)*] $ty:ty, $describe:expr) => {
        impl<$($generics)*> crate::DeviceType for $ty {
            const WORDS: usize = 0;

            fn describe(types: &mut crate::front::Types) -> crate::front::ty::Ty {
                let describe: fn(&mut crate::front::Types) -> crate::front::ty::Ty = $describe;
                describe(types)
            }

            fn encode(&self, _: &mut crate::front::Encoder<'_>) {}
        }
    };
}
use kernel_only;
