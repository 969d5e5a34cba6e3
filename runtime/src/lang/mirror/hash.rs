//! `Hasher`, through which hash functions take their input.

use std::hash::Hasher;

use warpsmith_macros::library;

use crate::DeviceType;

#[rustfmt::skip]
#[library(twins)]
#[diagnostic::on_unimplemented(
    message = "device code cannot use the hasher `{Self}`",
    label = "its `Hasher` impl is host code",
    note = "add `#[device]` to the impl"
)]
pub trait DeviceHasher: Hasher + DeviceType {
    fn finish(&self) -> u64;
    fn write(&mut self, bytes: &[u8]);

    fn write_u8(&mut self, value: u8) { Self::write(self, &[value]) }
    fn write_u16(&mut self, value: u16) { Self::write(self, &value.to_ne_bytes()) }
    fn write_u32(&mut self, value: u32) { Self::write(self, &value.to_ne_bytes()) }
    fn write_u64(&mut self, value: u64) { Self::write(self, &value.to_ne_bytes()) }
    fn write_u128(&mut self, value: u128) { Self::write(self, &value.to_ne_bytes()) }
    fn write_usize(&mut self, value: usize) { Self::write(self, &value.to_ne_bytes()) }
    fn write_i8(&mut self, value: i8) { Self::write_u8(self, value as u8) }
    fn write_i16(&mut self, value: i16) { Self::write_u16(self, value as u16) }
    fn write_i32(&mut self, value: i32) { Self::write_u32(self, value as u32) }
    fn write_i64(&mut self, value: i64) { Self::write_u64(self, value as u64) }
    fn write_i128(&mut self, value: i128) { Self::write_u128(self, value as u128) }
    fn write_isize(&mut self, value: isize) { Self::write_usize(self, value as usize) }
}
