//! Powers in the base field of the curve BN254, by Montgomery's product. A number is eight words, the lowest first.

pub mod cases;

use warpsmith::prelude::*;

use crate::plain::BLOCK;

/// How many times each number is multiplied by its first value.
const ROUNDS: u32 = 64;

const MODULUS: [u64; 4] = [0x3c20_8c16_d87c_fd47, 0x9781_6a91_6871_ca8d, 0xb850_45b6_8181_585d, 0x3064_4e72_e131_a029];

/// The negated inverse of the modulus, modulo 2^64.
const INVERSE: u64 = 0x87d2_0782_e486_6389;

/// `a * b + c + d`, which cannot overflow.
#[device]
fn mul_add(a: u64, b: u64, c: u64, d: u64) -> u128 {
    (a as u128).wrapping_mul(b as u128).wrapping_add(c as u128).wrapping_add(d as u128)
}

#[device]
fn high(wide: u128) -> u64 {
    (wide >> 64) as u64
}

/// `a * b / 2^256` in the field, for numbers below the modulus.
#[device]
fn product(a: [u64; 4], b: [u64; 4]) -> [u64; 4] {
    let mut t = [0; 4];
    #[unroll]
    for i in 0..4 {
        let mut sum = mul_add(a[0], b[i], t[0], 0);
        // Adding this multiple of the modulus clears the lowest limb, which is then dropped.
        let m = (sum as u64).wrapping_mul(INVERSE);
        let mut reduced = mul_add(m, MODULUS[0], sum as u64, 0);
        #[unroll]
        for j in 1..4 {
            sum = mul_add(a[j], b[i], t[j], high(sum));
            reduced = mul_add(m, MODULUS[j], sum as u64, high(reduced));
            t[j - 1] = reduced as u64;
        }
        t[3] = high(reduced).wrapping_add(high(sum));
    }
    let (mut less, mut borrow) = ([0; 4], 0u64);
    #[unroll]
    for i in 0..4 {
        let difference = (t[i] as u128).wrapping_sub(MODULUS[i] as u128).wrapping_sub(borrow as u128);
        (less[i], borrow) = (difference as u64, high(difference) & 1);
    }
    if borrow != 0 { t } else { less }
}

/// The power of one number, whose top three bits are ignored so that it is below the modulus.
#[device]
fn power(mut words: [u32; 8]) -> [u32; 8] {
    words[7] &= u32::MAX >> 3;
    let mut base = [0; 4];
    #[unroll]
    for i in 0..4 {
        base[i] = words[2 * i] as u64 | (words[2 * i + 1] as u64) << 32;
    }
    let mut limbs = base;
    #[unroll(1)]
    for _ in 0..ROUNDS {
        limbs = product(limbs, base);
    }
    #[unroll]
    for i in 0..4 {
        (words[2 * i], words[2 * i + 1]) = (limbs[i] as u32, (limbs[i] >> 32) as u32);
    }
    words
}

/// Writes the power of each of `n` numbers. One thread for each number.
#[kernel(block = BLOCK)]
pub fn powers(input: &[u32], output: &mut [u32], n: usize) {
    let i = global_idx().x;
    if i < n {
        output.as_chunks_mut().0[i] = power(input.as_chunks().0[i]);
    }
}

/// The low and the high half of `a * b + c + d`, without `u128`.
#[device]
fn mul_add_by_carries(a: u64, b: u64, c: u64, d: u64) -> (u64, u64) {
    let (low, first) = a.wrapping_mul(b).overflowing_add(c);
    let (low, second) = low.overflowing_add(d);
    (low, math::mul_high(a, b).wrapping_add(first as u64).wrapping_add(second as u64))
}

/// [`product`], without `u128`.
#[device]
fn product_by_carries(a: [u64; 4], b: [u64; 4]) -> [u64; 4] {
    let mut t = [0; 4];
    #[unroll]
    for i in 0..4 {
        let (mut sum, mut carry) = mul_add_by_carries(a[0], b[i], t[0], 0);
        let m = sum.wrapping_mul(INVERSE);
        let (_, mut reduced_carry) = mul_add_by_carries(m, MODULUS[0], sum, 0);
        #[unroll]
        for j in 1..4 {
            (sum, carry) = mul_add_by_carries(a[j], b[i], t[j], carry);
            (t[j - 1], reduced_carry) = mul_add_by_carries(m, MODULUS[j], sum, reduced_carry);
        }
        t[3] = reduced_carry.wrapping_add(carry);
    }
    let (mut less, mut borrow) = ([0; 4], false);
    for i in 0..4 {
        let (difference, first) = t[i].overflowing_sub(MODULUS[i]);
        let (difference, second) = difference.overflowing_sub(borrow as u64);
        (less[i], borrow) = (difference, first | second);
    }
    if borrow { t } else { less }
}

/// [`powers`], on limbs of 64 bits and without `u128`.
#[kernel(block = BLOCK)]
pub fn powers_by_carries(input: &[[u64; 4]], output: &mut [[u64; 4]], n: usize) {
    let i = global_idx().x;
    if i < n {
        let mut base = input[i];
        base[3] &= u64::MAX >> 3;
        let mut limbs = base;
        #[unroll(1)]
        for _ in 0..ROUNDS {
            limbs = product_by_carries(limbs, base);
        }
        output[i] = limbs;
    }
}
