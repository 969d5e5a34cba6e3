//! What the code for a launch is specialised on.

use crate::ir::{Site, SiteKind};

/// The facts that emitted code may assume. Launches of one kernel with equal variants run the same machine code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    block: [u32; 3],
}

impl Variant {
    pub fn new(block: [u32; 3]) -> Self {
        Self { block }
    }

    /// The shape of every block.
    pub fn block(&self) -> [u32; 3] {
        self.block
    }

    /// The answer of the `AllLive` that defines `value`.
    pub fn is_all_live(&self, _value: crate::ir::Value) -> bool {
        false
    }

    /// Whether the GPU runs the `Check` of this site.
    pub fn keeps(&self, site: &Site) -> bool {
        site.kind != SiteKind::UncheckedBounds
    }
}
