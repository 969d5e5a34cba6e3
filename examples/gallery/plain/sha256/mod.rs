//! SHA-256 of many short messages.

pub mod cases;

use warpsmith::prelude::*;

const START: [u32; 8] =
    [0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19];

const ROUND_CONSTANTS: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5, 0xd807aa98,
    0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
    0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8,
    0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
    0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819,
    0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
    0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
    0xc67178f2,
];

/// The block that follows a message of 512 bits: a one, zeros, and the length.
const PADDING: [u32; 16] = [1 << 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 512];

/// Takes one block into the `state`. The block's words become the last 16 of the message schedule.
#[device]
fn absorb(state: &mut [u32; 8], mut words: [u32; 16]) {
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = *state;
    #[unroll]
    for round in 0..64 {
        let word = words[round % 16];
        let sigma1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let sigma0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let (choice, majority) = ((e & f) ^ (!e & g), (a & b) ^ (a & c) ^ (b & c));
        let sum = h.wrapping_add(sigma1).wrapping_add(choice).wrapping_add(ROUND_CONSTANTS[round]).wrapping_add(word);
        (h, g, f, e) = (g, f, e, d.wrapping_add(sum));
        (d, c, b, a) = (c, b, a, sum.wrapping_add(sigma0).wrapping_add(majority));

        let (early, late) = (words[(round + 1) % 16], words[(round + 14) % 16]);
        let early = early.rotate_right(7) ^ early.rotate_right(18) ^ (early >> 3);
        let late = late.rotate_right(17) ^ late.rotate_right(19) ^ (late >> 10);
        words[round % 16] = word.wrapping_add(early).wrapping_add(words[(round + 9) % 16]).wrapping_add(late);
    }
    for (word, addend) in state.iter_mut().zip([a, b, c, d, e, f, g, h]) {
        *word = word.wrapping_add(addend);
    }
}

#[device]
pub fn digest(message: &[u8; 64]) -> [u32; 8] {
    let mut words = [0; 16];
    for (word, &bytes) in words.iter_mut().zip(message.as_chunks::<4>().0) {
        *word = u32::from_be_bytes(bytes);
    }
    let mut state = START;
    absorb(&mut state, words);
    absorb(&mut state, PADDING);
    state
}

/// One thread for each message.
#[kernel]
pub fn sha256(messages: &[[u8; 64]], digests: &mut [[u32; 8]]) {
    let i = global_idx().x;
    if i < digests.len() {
        digests[i] = digest(&messages[i]);
    }
}
