//! Programs as people first write them, each against the same code as plain Rust.

use std::num::Wrapping;
use std::ops::{Index, IndexMut};

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

#[device]
#[rustfmt::skip]
macro_rules! round {
    ($a:ident $b:ident $c:ident $d:ident $e:ident $f:ident $g:ident $h:ident, $kw:expr) => {
        let t = $h.wrapping_add($e.rotate_right(6) ^ $e.rotate_right(11) ^ $e.rotate_right(25));
        let t = t.wrapping_add($e & $f ^ !$e & $g).wrapping_add($kw);
        $d = $d.wrapping_add(t);
        $h = t.wrapping_add($a.rotate_right(2) ^ $a.rotate_right(13) ^ $a.rotate_right(22));
        $h = $h.wrapping_add($a & $b ^ $a & $c ^ $b & $c);
    };
}

#[test]
fn rounds_of_a_hash() {
    static K: [u32; 64] = [0x428a_2f98; 64];

    #[device]
    fn compress(state: &mut [u32; 8], block: &[u8; 64]) {
        let mut w = [0u32; 64];
        for (w, b) in w.iter_mut().zip(block.chunks_exact(4)) {
            *w = u32::from_be_bytes(b.try_into().unwrap());
        }
        let [a, b, mut c, mut d, e, f, mut g, mut h] = *state;
        for i in (0..64).step_by(2) {
            round!(a b c d e f g h, K[i].wrapping_add(w[i]));
            round!(h a b c d e f g, K[i + 1].wrapping_add(w[i + 1]));
        }
        *state = [a, b, c, d, e, f, g, h];
    }

    agree!((seed: u32 = 0x6a09_e667) -> [u32; 8] {
        let mut state = std::array::from_fn(|i| (Wrapping(seed) * Wrapping(i as u32 + 1)).0);
        compress(&mut state, &std::array::from_fn(|i| (seed >> (i % 24)) as u8));
        state
    });
}

#[derive(Clone, Copy, DeviceType)]
struct Csr<'a> {
    rows: &'a [u32],
    columns: &'a [u32],
    values: &'a [f64],
}

#[kernel]
fn multiply(a: Csr<'_>, x: &[f64], y: &mut [f64]) {
    for i in grid_stride(y.len()) {
        let row = a.rows[i] as usize..a.rows[i + 1] as usize;
        y[i] = a.columns[row.clone()].iter().zip(&a.values[row]).map(|(&c, v)| v * x[c as usize]).sum();
    }
}

#[kernel]
fn dot(a: &[f64], b: &[f64], out: &mut f64) {
    let sum = block::sum(grid_stride(a.len()).map(|i| a[i] * b[i]).sum::<f64>());
    if thread_idx().x == 0 {
        atomic::add(out, sum);
    }
}

/// `y = keep * y + alpha * x`.
#[kernel]
fn combine(alpha: f64, x: &[f64], keep: f64, y: &mut [f64]) {
    for i in grid_stride(x.len()) {
        y[i] = keep * y[i] + alpha * x[i];
    }
}

#[test]
fn conjugate_gradients_solve_a_tridiagonal_system() -> Result<()> {
    const N: usize = 37;
    let (s, row) =
        (stream(), |i: usize| (i.saturating_sub(1)..N.min(i + 2)).map(move |j| (j, if i == j { 4.0 } else { -1.0 })));
    let expected = Vec::from_iter((0..N).map(|i| (i % 5) as f64));
    let b = Vec::from_iter((0..N).map(|i| row(i).map(|(j, value)| value * expected[j]).sum::<f64>()));
    let rows = s.upload(&Vec::from_iter((0..=N).map(|i| (0..i).flat_map(row).count() as u32)))?;
    let (columns, values): (Vec<_>, Vec<_>) = (0..N).flat_map(row).map(|(j, value)| (j as u32, value)).unzip();
    let (columns, values) = (s.upload(&columns)?, s.upload(&values)?);
    let inner = |a: &Buffer<f64>, b: &Buffer<f64>| -> Result<f64> {
        let mut out = s.zeros(1)?;
        s.launch(1, 32, dot(a, b, &mut out))?;
        Ok(s.download(&out)?[0])
    };

    let (mut x, mut r, mut p, mut ap) = (s.zeros(N)?, s.upload(&b)?, s.upload(&b)?, s.zeros(N)?);
    for _ in 0..20 {
        s.launch_over(N, multiply(bind!(Csr { rows: &rows, columns: &columns, values: &values }), &p, &mut ap))?;
        let before = inner(&r, &r)?;
        let alpha = before / inner(&p, &ap)?;
        s.launch_over(N, combine(alpha, &p, 1.0, &mut x))?;
        s.launch_over(N, combine(-alpha, &ap, 1.0, &mut r))?;
        s.launch_over(N, combine(1.0, &r, inner(&r, &r)? / before, &mut p))?;
    }
    let x = s.download(&x)?;
    assert!(x.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-8), "{x:?}");
    Ok(())
}

const C: [(i32, i32); 9] = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
const W: [f32; 9] = [4. / 9., 1. / 9., 1. / 9., 1. / 9., 1. / 9., 1. / 36., 1. / 36., 1. / 36., 1. / 36.];

#[derive(DeviceType)]
struct Grid<'a, T> {
    data: &'a mut [T],
    w: usize,
}

#[device]
impl<T> Index<[usize; 2]> for Grid<'_, T> {
    type Output = T;

    fn index(&self, [y, x]: [usize; 2]) -> &T {
        &self.data[y * self.w + x]
    }
}

#[device]
impl<T> IndexMut<[usize; 2]> for Grid<'_, T> {
    fn index_mut(&mut self, [y, x]: [usize; 2]) -> &mut T {
        &mut self.data[y * self.w + x]
    }
}

#[derive(DeviceType)]
struct Fields<'a> {
    rho: Grid<'a, f32>,
    ux: Grid<'a, f32>,
}

/// Streams and collides one cell of a lattice.
#[device]
fn relax([y, x]: [usize; 2], src: [&[f32]; 9], dst: &mut [&mut [f32]; 9], out: &mut Fields<'_>, h: usize) {
    let w = out.rho.w;
    let f: [f32; 9] = std::array::from_fn(|q| {
        let (xs, ys) = ((x as i32 - C[q].0).rem_euclid(w as i32), (y as i32 - C[q].1).rem_euclid(h as i32));
        src[q][ys as usize * w + xs as usize]
    });
    let rho: f32 = f.iter().sum();
    let ux = f.iter().zip(C).map(|(f, c)| f * c.0 as f32).sum::<f32>() / rho;
    let uy = f.iter().zip(C).map(|(f, c)| f * c.1 as f32).sum::<f32>() / rho;
    for q in 0..9 {
        let cu = 3.0 * (C[q].0 as f32 * ux + C[q].1 as f32 * uy);
        dst[q][y * w + x] = f[q] + 1.5 * (W[q] * rho * (1.0 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy)) - f[q]);
    }
    (out.rho[[y, x]], out.ux[[y, x]]) = (rho, ux);
}

#[kernel]
fn step(src: [&[f32]; 9], mut dst: [&mut [f32]; 9], solid: &[bool], mut out: Fields<'_>, h: usize) {
    let Dim3 { x, y, .. } = global_idx();
    if x < out.rho.w && y < h && !solid[y * out.rho.w + x] {
        relax([y, x], src, &mut dst, &mut out, h);
    }
}

#[test]
fn a_step_of_lattice_boltzmann() -> Result<()> {
    let (s, w, h) = (stream(), 7, 5);
    let src = W.map(|weight| Vec::from_iter((0..w * h).map(|cell| weight + (cell % 11) as f32 / 64.0)));
    let solid = Vec::from_iter((0..w * h).map(|cell| cell % 6 == 0));
    let mut expected = [(); 11].map(|()| vec![0.0; w * h]);
    let [dst @ .., rho, ux] = &mut expected;
    let mut out = Fields { rho: Grid { data: rho, w }, ux: Grid { data: ux, w } };
    for cell in (0..w * h).filter(|&cell| !solid[cell]) {
        relax(
            [cell / w, cell % w],
            src.each_ref().map(|q| &q[..]),
            &mut dst.each_mut().map(|q| &mut q[..]),
            &mut out,
            h,
        );
    }

    let (src, solid) = (src.map(|q| s.upload(&q).unwrap()), s.upload_constant(&solid)?);
    let mut actual = [(); 11].map(|()| s.zeros::<f32>(w * h).unwrap());
    let [dst @ .., rho, ux] = &mut actual;
    let out = bind!(Fields { rho: bind!(Grid { data: rho, w }), ux: bind!(Grid { data: ux, w }) });
    s.launch_over((w, h), step(src.each_ref(), dst.each_mut(), &solid, out, h))?;
    assert_eq!(actual.map(|buffer| s.download(&buffer).unwrap()), expected);
    Ok(())
}
