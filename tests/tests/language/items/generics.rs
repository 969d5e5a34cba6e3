//! Generic functions, kernels and types.

use std::marker::PhantomData;
use std::ops::{Add, Mul};

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

#[device]
fn positive_sum<T: Copy + Add<Output = T> + PartialOrd + Default>(values: &[T]) -> T {
    let mut sum = T::default();
    for &value in values {
        if value > T::default() {
            sum = sum + value;
        }
    }
    sum
}

#[device]
fn product<A: Mul<B>, B>(a: A, b: B) -> A::Output {
    a * b
}

#[device]
fn add_borrowed<T>(a: T, b: &T) -> T
where
    T: for<'a> Add<&'a T, Output = T>,
{
    a + b
}

#[device]
fn same<T: PartialEq + ?Sized>(a: &T, b: &T) -> bool {
    a == b
}

#[device]
fn widen(x: impl Into<u64>) -> u64 {
    x.into()
}

#[test]
fn std_bounds() {
    agree!((a: i32 = 4) -> i32 { positive_sum(&[a, -2, 3]) + positive_sum::<f32>(&[1.5, 0.5]) as i32 } => 9);
    agree!((a: u8 = 4) -> u64 { widen(product(a, 3)) + add_borrowed(1, &2) } => 15);
    agree!((a: u8 = 4) -> u8 { same::<[u8]>(&[a, 1], &[4, 1]) as u8 + same(&a, &5) as u8 } => 1);
    assert_eq!(positive_sum(&[1i128 << 100, -1]), 1 << 100, "the host keeps the function's own bounds");
}

#[device]
fn scratch<'a, T: Element>() -> &'a mut [T] {
    shared![T; 4]
}

#[device]
fn tail<'a, 'b: 'a, T>(values: &'b mut [T]) -> &'a mut [T] {
    &mut values[1..]
}

#[device]
fn powers<T: Number, const N: usize>(base: T) -> [T; N] {
    let mut all = [T::ONE; N];
    for i in 1..N {
        all[i] = all[i - 1] * base;
    }
    all
}

#[kernel]
fn last_power<'a, T, const N: usize, const NEGATE: bool>(out: &'a mut T, base: T)
where
    T: Number + 'a,
{
    let local = tail(scratch::<T>());
    local[0] = powers::<T, N>(base)[N - 1];
    *out = if NEGATE { T::ZERO - local[0] } else { local[0] };
}

#[test]
fn each_instance_of_a_kernel_is_its_own() -> Result<()> {
    fn run<T: Number, const N: usize, const NEGATE: bool>(base: T) -> Result<T> {
        let stream = stream();
        let mut out = stream.zeros(1)?;
        stream.launch(1, 1, last_power::<T, N, NEGATE>(&mut out, base))?;
        Ok(stream.download(&out)?[0])
    }
    assert_eq!([run::<i32, 3, false>(3)?, run::<i32, 4, false>(3)?, run::<i32, 4, true>(3)?], [9, 27, -27]);
    assert_eq!(run::<f64, 3, true>(0.5)?, -0.25);
    Ok(())
}

#[device]
fn mix<I: Integer, F: Float>(i: I, f: F) -> F {
    let bits = (i.wrapping_mul(I::MAX) ^ (I::ONE << 2)).count_ones();
    (-f).abs().sqrt().max(F::LOWEST).mul_add(bits.cast(), i.min(I::HIGHEST).cast::<F>())
}

#[test]
fn number_bounds() {
    agree!((i: u8 = 3, f: f32 = 4.0) -> [f64; 2] { [mix(i, f) as f64, mix(-(i as i64), 9.0)] });
}

#[derive(DeviceType)]
struct Rows<'a, 'b, T, const WIDTH: usize = 2> {
    from: &'a [T],
    weights: &'b [T],
    to: &'a mut [T],
}

#[device]
impl<T: Number, const WIDTH: usize> Rows<'_, '_, T, WIDTH> {
    fn weigh(&mut self, row: usize) {
        self.to[row] = self.from[row * WIDTH] * self.weights[row];
    }
}

#[derive(Clone, Copy, Debug, DeviceType)]
struct Metres;

#[derive(Clone, Copy, Debug, DeviceType)]
struct Length<Unit>(f32, PhantomData<Unit>);

#[derive(Clone, Copy, DeviceType)]
enum Either<L, R> {
    Left(L),
    Right { value: R },
}

#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceType)]
#[repr(i8)]
enum Level {
    Low = -3,
    Middle,
    High = 1 << 4,
}

#[test]
fn derived_types() {
    agree!((a: u32 = 3) -> [u32; 2] {
        let mut to = [0; 2];
        let mut rows: Rows<u32> = Rows { from: &[1, 2, a, 4], weights: &[5, 6], to: &mut to };
        rows.weigh(1);
        to
    } => [0, 18]);
    agree!((a: Length<Metres> = Length(1.5, PhantomData), _unit: Metres = Metres) -> Length<Metres> {
        Length(a.0 * 2.0, PhantomData)
    } => Length(3.0, PhantomData));
    agree!((a: Either<u8, f32> = Either::Right { value: 2.5 }, b: Either<u8, f32> = Either::Left(2)) -> f32 {
        match (a, b) {
            (Either::Right { value }, Either::Left(n)) => value * n as f32,
            _ => 0.0,
        }
    } => 5.0);
    agree!((a: Level = Level::Middle) -> [i32; 3] {
        [a as i32, Level::High as i32, (a > Level::Low) as i32]
    } => [-2, 16, 1]);
}

#[device]
#[inline]
#[must_use]
const fn double(x: usize) -> usize {
    x * 2
}

#[device]
unsafe fn at(values: &[usize], i: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { *values.get_unchecked(i) }
}

#[device]
#[cfg(test)]
fn fail(code: usize) -> ! {
    panic!("code {code}")
}

#[device]
#[cfg(not(test))]
fn fail() {}

#[test]
fn qualifiers_and_attributes() {
    agree!((a: usize = 3) -> usize {
        // SAFETY: 3 is within the four elements.
        unsafe { at(&[double(a); double(2)], a) }
    } => 6);
    agree!((a: usize = 3) -> usize { if a > 5 { fail(a) } else { a } } => 3);
    let fault = agree!((a: usize = 7) -> usize { if a > 5 { fail(a) } else { a } } => fault Panic);
    assert!(fault.to_string().contains("code 7"), "{fault}");
}

#[device]
fn total<T: Number>(items: impl Iterator<Item = T>) -> T {
    items.sum()
}

#[device]
fn count<I>(items: I) -> u32
where
    I: IntoIterator,
    I::Item: PartialOrd + Default,
{
    let mut count = 0;
    for item in items {
        count += (item > I::Item::default()) as u32;
    }
    count
}

#[test]
fn iterators_as_arguments() {
    agree!((a: u32 = 4) -> u32 { total(0..a) + total((0..a).map(|i| i * a)) + count([a, 0, 1]) } => 32);
}
