//! The word by which a fault names its kernel, and a printed line its launch.

use crate::host::order::Ticket;

/// The low bits of a tag hold the kernel's number, and the rest the low bits of the ticket.
const KERNEL_BITS: u32 = 24;
pub const KERNEL_MASK: u64 = (1 << KERNEL_BITS) - 1;

pub fn tag(kernel: u32, ticket: Ticket) -> u64 {
    (ticket << KERNEL_BITS) | u64::from(kernel)
}

pub fn kernel_of(tag: u64) -> u32 {
    (tag & KERNEL_MASK) as u32
}

/// The kernel's number and the ticket, which is the latest with those low bits up to `newest`.
pub fn untag(tag: u64, newest: Ticket) -> (u32, Ticket) {
    let age = newest.wrapping_sub(tag >> KERNEL_BITS) & (u64::MAX >> KERNEL_BITS);
    (kernel_of(tag), newest.saturating_sub(age))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_names_its_launch_however_many_came_before_or_after() {
        for ticket in [1, 77, (1 << 40) - 1, 1 << 40, (5 << 40) + 3] {
            for (kernel, later) in [(0, 0), (9, 1_000_000), ((1 << KERNEL_BITS) - 1, 1 << 39)] {
                assert_eq!(untag(tag(kernel, ticket), ticket + later), (kernel, ticket));
            }
        }
    }
}
