//! `#[device]` traits and impls.

use std::ops::Mul;

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

#[device]
trait Shape {
    const SIDES: u32;
    type Size: Number;

    fn size(&self) -> Self::Size;

    fn perimeter(&self) -> u32 {
        self.size().cast::<u32>() * Self::SIDES
    }
}

#[device]
trait Solid: Shape + Sized {
    fn unit() -> Self;

    fn edges(self) -> u32 {
        3 * self.perimeter()
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Square(f32);

#[derive(Clone, Copy, DeviceType)]
struct Line(u8);

#[device]
impl Shape for Square {
    const SIDES: u32 = 4;
    type Size = f32;

    fn size(&self) -> f32 {
        self.0
    }
}

#[device]
impl Solid for Square {
    fn unit() -> Self {
        Self(1.0)
    }
}

#[device]
impl Line {
    const LONGEST: Self = Self(9);

    fn size(&self) -> u8 {
        self.0 + 100
    }

    fn grown(mut self, by: u8) -> Self {
        self.0 += by;
        self
    }

    #[cfg(not(test))]
    fn grown() {}
}

#[device]
impl Shape for Line {
    const SIDES: u32 = 1;
    type Size = u8;

    fn size(&self) -> Self::Size {
        self.0
    }

    fn perimeter(&self) -> u32 {
        2 * u32::from(self.0)
    }
}

#[device]
fn both<S: Shape>(a: &S, b: &impl Shape) -> (S::Size, u32) {
    (S::size(a), a.perimeter() + b.perimeter())
}

#[test]
fn defaults_and_associated_items() {
    agree!((a: f32 = 2.0) -> [u32; 3] {
        let (size, sum) = both(&Square(a), &Line::LONGEST.grown(1));
        [size as u32, sum, <Square as Solid>::unit().edges() + Line::SIDES]
    } => [2, 28, 13]);
}

#[test]
fn an_inherent_method_hides_the_traits() {
    agree!((a: u8 = 2) -> [u8; 3] { [Line(a).size(), Shape::size(&Line(a)), both(&Line(a), &Line(a)).0] } => [102, 2, 2]);
}

#[device]
trait Scale<By> {
    fn scale(&self, by: By) -> f32;

    fn scale_twice(&self, by: By) -> f32
    where
        By: Copy,
    {
        self.scale(by) + self.scale(by)
    }
}

#[device]
impl Scale<u32> for Square {
    fn scale(&self, by: u32) -> f32 {
        self.0 * by as f32
    }
}

#[device]
impl Scale<Self> for Square {
    fn scale(&self, by: Self) -> f32 {
        self.0 * by.0
    }
}

#[device]
impl Scale<f32> for [f32] {
    fn scale(&self, by: f32) -> f32 {
        self[0] * by
    }
}

#[device]
fn scaled<By: Copy, S: Scale<By> + ?Sized>(shape: &S, by: By) -> f32 {
    shape.scale_twice(by)
}

#[test]
fn generic_traits() {
    agree!((a: f32 = 2.0) -> [f32; 4] {
        [Square(a).scale(3u32), scaled(&Square(a), Square(4.0)), [a, 0.0].scale(5.0), scaled(&[a][..], 0.5)]
    } => [6.0, 16.0, 10.0, 2.0]);
}

#[device]
trait Squared {
    fn squared(self) -> Self;
}

#[device]
impl<T: Copy + Mul<Output = T>> Squared for T {
    fn squared(self) -> T {
        self * self
    }
}

#[device]
trait Visit {
    fn visit<F: FnMut(u32)>(&self, each: F);
}

#[device]
impl Visit for u32 {
    fn visit<F: FnMut(u32)>(&self, mut each: F) {
        each(*self / 10);
        each(*self % 10);
    }
}

#[kernel]
fn square<T: Copy + Mul<Output = T>>(x: &mut T) {
    *x = x.squared();
}

#[test]
fn blanket_impls_and_primitives() -> Result<()> {
    agree!((a: u32 = 34) -> u32 {
        let mut sum = 0;
        a.visit(|digit| sum += digit.squared());
        sum
    } => 25);
    let stream = stream();
    let mut x = stream.upload(&[1.5f32])?;
    stream.launch(1, 1, square(&mut x))?;
    assert_eq!(stream.download(&x)?, [2.25]);
    Ok(())
}

#[device]
trait Semiring: Copy {
    fn mul(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
}

#[device]
impl Semiring for i16 {
    fn mul(self, other: Self) -> Self {
        self + other
    }

    fn max(self, other: Self) -> Self {
        Ord::min(self, other)
    }
}

#[device]
fn relax<T: Semiring>(a: T, b: T) -> T {
    a.mul(b).max(b.mul(b))
}

#[test]
fn methods_may_share_names_with_other_traits() {
    agree!((a: i16 = 3) -> [i16; 2] { [relax(a, 5), Mul::mul(a, 5)] } => [8, 15]);
}
