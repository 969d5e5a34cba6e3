//! A fast Fourier transform on `Complex32`, against the definition.

use std::f32::consts::TAU;

use warpsmith::num_complex::{Complex32, Complex64};
use warpsmith::prelude::*;

// ANCHOR: fft
/// Transforms each row of 1,024 numbers, in shared memory.
#[kernel(block = 512)]
fn fft(data: &mut [Complex32]) {
    let row = &mut data[block_idx().x * 1024..][..1024];
    let s = shared![Complex32; 1024];
    let t = thread_idx().x;
    for i in [t, t + 512] {
        s[i.reverse_bits() >> 54] = row[i];
    }
    for half in (0..10).map(|k| 1 << k) {
        sync_threads();
        let (k, i) = (t % half, t / half * half * 2 + t % half);
        let (a, b) = (s[i], s[i + half] * Complex32::cis(-TAU * k as f32 / (2 * half) as f32));
        (s[i], s[i + half]) = (a + b, a - b);
    }
    sync_threads();
    for i in [t, t + 512] {
        row[i] = s[i];
    }
}
// ANCHOR_END: fft

#[test]
fn matches_the_discrete_fourier_transform() {
    let (stream, mut random) = (warpsmith_tests::stream(), fastrand::Rng::with_seed(5));
    let signal: Vec<_> = (0..2048).map(|_| Complex32::new(random.f32() - 0.5, random.f32() - 0.5)).collect();
    let mut data = stream.upload(&signal).unwrap();
    stream.launch(2, 512, fft(&mut data)).unwrap();

    let roots: Vec<_> = (0..1024).map(|k| Complex64::cis(-std::f64::consts::TAU * f64::from(k) / 1024.0)).collect();
    let widened = |z: &Complex32| Complex64::new(z.re.into(), z.im.into());
    for (row, spectrum) in signal.chunks(1024).zip(stream.download(&data).unwrap().chunks(1024)) {
        for (frequency, found) in spectrum.iter().enumerate() {
            let expected: Complex64 = row.iter().zip(0..).map(|(z, n)| widened(z) * roots[frequency * n % 1024]).sum();
            assert!((widened(found) - expected).norm() < 1e-4, "at {frequency}: {found}, not {expected}");
        }
    }
}
