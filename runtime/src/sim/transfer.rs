//! Moves scalars between rows and host memory, for a request that `memory` has checked.
//!
//! Only the bytes of the scalars are touched, since the padding beside them may be uninitialised. Lanes take their
//! turns from the lowest.

use warpsmith_compiler::ir::{Atomic, Binary, Scalar, eval};

use super::lanes::{Lanes, Row, WARP_SIZE, for_lanes};
use super::memory::Request;

/// The right to carry out one request.
pub struct Transfer<'a> {
    addresses: &'a [*mut u8; WARP_SIZE],
    lanes: Lanes,
    ty: Scalar,
    count: usize,
    writable: bool,
}

/// What a scalar of any size is widened to.
type Word = u64;

/// Lets a plain dereference reach any address. `read_unaligned` costs several calls in an unoptimised build.
#[repr(C, packed)]
struct Unaligned<T>(T);

/// Evaluates `$body` with `$bits` as the unsigned type of `$ty`'s size.
macro_rules! with_bits {
    ($ty:expr, $bits:ident => $body:expr) => {
        with_bits!($ty, $bits => $body, [1 => u8, 2 => u16, 4 => u32, _ => u64])
    };
    ($ty:expr, $bits:ident => $body:expr, [$($size:pat => $unsigned:ty),*]) => {
        match $ty.size() {
            $($size => {
                type $bits = $unsigned;
                $body
            })*
        }
    };
}

impl<'a> Transfer<'a> {
    /// # Safety
    ///
    /// For `'a`, the address of each of the request's lanes must be valid for reading all of its scalars, and for
    /// writing them unless the request is a load.
    pub unsafe fn new(request: &Request<'_>, addresses: &'a [*mut u8; WARP_SIZE]) -> Self {
        let &Request { access, ty, count, lanes, .. } = request;
        Self { addresses, lanes, ty, count, writable: access.writes() }
    }

    /// Reads scalar number `index` of each lane.
    pub fn load(&self, index: usize, row: &mut Row) {
        assert!(index < self.count);
        let mask = self.ty.mask();
        with_bits!(self.ty, Bits => for_lanes!(lane in self.lanes => {
            // SAFETY: this is one of the request's scalars.
            let bits = unsafe { (*(self.addresses[lane] as *const Unaligned<Bits>).wrapping_add(index)).0 };
            row[lane] = bits as Word & mask;
        }));
    }

    /// Writes scalar number `index` of each lane.
    pub fn store(&self, index: usize, row: &Row) {
        assert!(self.writable && index < self.count);
        with_bits!(self.ty, Bits => for_lanes!(lane in self.lanes => {
            // SAFETY: this is one of the request's scalars, and they are writable.
            unsafe { (*(self.addresses[lane] as *mut Unaligned<Bits>).wrapping_add(index)).0 = row[lane] as Bits };
        }));
    }

    /// Whether storing `row` as scalar number `index` would leave memory as it is at `lane`'s turn.
    pub fn rewrites(&self, index: usize, row: &Row, lane: usize) -> bool {
        let mut held = [0; WARP_SIZE];
        self.load(index, &mut held);
        let same_place = |&other: &usize| self.lanes.contains(other) && self.addresses[other] == self.addresses[lane];
        (0..lane).rfind(same_place).map_or(held[lane], |other| row[other]) == row[lane]
    }

    /// Applies `op` for one lane after another, and gives whether that changed memory.
    pub fn update(&self, op: Atomic, operands: &Row, olds: &mut Row) -> bool {
        self.modify(olds, |lane, old| combine(op, self.ty, old, operands[lane]))
    }

    /// Compares and swaps for one lane after another, and gives whether that changed memory.
    pub fn compare_swap(&self, expected: &Row, new: &Row, olds: &mut Row) -> bool {
        self.modify(olds, |lane, old| if old == expected[lane] { new[lane] } else { old })
    }

    fn modify(&self, olds: &mut Row, replace: impl Fn(usize, Word) -> Word) -> bool {
        assert!(self.writable && self.count > 0);
        let mut changed = false;
        with_bits!(self.ty, Bits => for_lanes!(lane in self.lanes => {
            // SAFETY: this is the request's first scalar, which is writable, and nothing else refers to it meanwhile.
            let scalar = unsafe { &mut *(self.addresses[lane] as *mut Unaligned<Bits>) };
            let old = scalar.0 as Word;
            let new = replace(lane, old);
            (scalar.0, olds[lane]) = (new as Bits, old);
            changed |= new != old;
        }));
        changed
    }
}

/// What an atomic leaves in memory.
fn combine(op: Atomic, ty: Scalar, old: u64, operand: u64) -> u64 {
    let binary = |op, a, b| eval::binary(op, ty, a, b).expect("only division fails");
    match op {
        Atomic::Add => binary(Binary::Add, old, operand),
        Atomic::AddHalf(format) => format.narrow(format.widen(old as u16) + format.widen(operand as u16)).into(),
        Atomic::Exchange => operand,
        Atomic::Min => binary(Binary::Min, old, operand),
        Atomic::Max => binary(Binary::Max, old, operand),
        Atomic::And => old & operand,
        Atomic::Or => old | operand,
        Atomic::Xor => old ^ operand,
        Atomic::Inc if old >= operand => 0,
        Atomic::Inc => old + 1,
        Atomic::Dec if old == 0 || old > operand => operand,
        Atomic::Dec => old - 1,
    }
}
