//! Access paths: each pointer as a constant offset from a *root*, with what is known of its alignment.
//!
//! In `&points[i].position.y`, the root is `&points[i]`. Two pointers with one root are a known distance apart.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ir::{Kernel, MAX_ALIGN, Op, Operand, RegionId, StmtKind, walk};

#[derive(Clone)]
pub struct Path {
    /// The nearest pointer on the way that is not a field, or an element with a constant index.
    pub root: Operand,
    /// In bytes.
    pub offset: u64,
    pub region: Option<RegionId>,
    /// The offsets of the outermost struct on the way from the root. All of it exists if this pointer can be followed.
    pub record: Option<Range<u64>>,
    /// The root's alignment, if the region is aligned for the widest access and the root could be any of its items.
    pub likely_root_align: u64,
    /// The alignment that the pointer has in every launch, by the types on its way.
    pub align: u64,
}

pub struct Paths(FxHashMap<Operand, (Path, Op)>);

/// The largest power of two that divides `bytes`, up to [`MAX_ALIGN`].
fn align_of(bytes: u64) -> u64 {
    1 << (bytes | MAX_ALIGN).trailing_zeros()
}

impl Paths {
    pub fn new(kernel: &Kernel) -> Self {
        let mut paths = Self(FxHashMap::default());
        walk(&kernel.body, &mut |stmt| {
            let StmtKind::Let(value, ref op) = stmt.kind else { return };
            let fresh = Path::from(Operand::from(value));
            let path = match *op {
                Op::Address(region) => {
                    Path { region: Some(region), likely_root_align: align_of(kernel[region].layout.size()), ..fresh }
                }
                Op::Field { base, ref record, field } => {
                    let base = paths.of(base);
                    let whole = base.record.clone().unwrap_or(base.offset..base.offset.saturating_add(record.size));
                    let base = Path { record: Some(whole), ..base };
                    base.advanced(record.align, record.fields[field].offset).unwrap_or(fresh)
                }
                Op::Element { base, index, ref element } => {
                    let (base, stride) = (paths.of(base), align_of(element.size()));
                    let starts_region = matches!(paths.0.get(&base.root), Some((_, Op::Address(_))));
                    let likely = if starts_region { MAX_ALIGN } else { base.likely_root_align };
                    let bytes = index.word().and_then(|index| index.checked_mul(element.size()));
                    bytes.and_then(|bytes| base.advanced(element.align(), bytes)).unwrap_or(Path {
                        region: base.region,
                        likely_root_align: likely.min(align_of(base.offset)).min(stride),
                        align: base.align.max(element.align()).min(stride),
                        ..fresh
                    })
                }
                _ => return,
            };
            paths.0.insert(value.into(), (path, op.clone()));
        });
        paths
    }

    pub fn of(&self, ptr: Operand) -> Path {
        self.0.get(&ptr).map_or_else(|| ptr.into(), |(path, _)| path.clone())
    }

    /// The `Field` or `Element` that gives `ptr`, and the pointer that it starts from.
    pub fn step(&self, ptr: Operand) -> Option<(&Op, Operand)> {
        match &self.0.get(&ptr)?.1 {
            op @ (Op::Field { base, .. } | Op::Element { base, .. }) => Some((op, *base)),
            _ => None,
        }
    }
}

impl From<Operand> for Path {
    /// The path of a pointer of which nothing is known.
    fn from(root: Operand) -> Self {
        Self { root, offset: 0, region: None, record: None, likely_root_align: 1, align: 1 }
    }
}

impl Path {
    /// The path `bytes` further on from this pointer, whose type is aligned to `align`.
    fn advanced(&self, align: u64, bytes: u64) -> Option<Self> {
        // Only code that never runs has a larger offset. Leaving it out keeps sums of offsets from overflowing.
        let offset = self.offset.checked_add(bytes).filter(|&offset| offset < 1 << 62)?;
        Some(Self { offset, align: self.align.max(align).min(align_of(bytes)), ..self.clone() })
    }
}
