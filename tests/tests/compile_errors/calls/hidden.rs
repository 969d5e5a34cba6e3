use warpsmith::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct V<T>(T);

#[device]
impl V<u32> { fn norm(&self) -> u32 { self.0 } }

trait Norm { fn norm(self) -> u32; }
impl Norm for V<u32> { fn norm(self) -> u32 { self.0 * self.0 } }

#[device]
fn host_trait_by_value(x: u32) -> u32 { V(x).norm() }

trait Count { fn len(&self) -> usize; }
impl Count for [u32; 2] { fn len(&self) -> usize { 9 } }

#[device]
fn host_trait_before_the_slice(x: u32) -> usize { [x, x].len() }

trait First { fn first(&self) -> u32; }
impl First for &mut [u32; 2] { fn first(&self) -> u32 { 99 } }

#[device]
fn host_trait_on_a_mutable_reference(pair: &mut [u32; 2]) { pair.first(); }

#[device]
trait Shape {
    fn sides(&self) -> u32 { 4 }
    fn scaled<U: Number>(&self, by: U) -> U;
}

impl V<f32> { fn sides(&self) -> u32 { 3 } }
impl<T> V<T> { fn scaled<U: Number>(&self, by: U) -> U { by } }

#[device]
impl<T> Shape for V<T> {
    fn scaled<U: Number>(&self, by: U) -> U { by + by }
}

#[derive(Clone, Copy, DeviceType)]
struct Wrapper(V<f32>);
impl std::ops::Deref for Wrapper { type Target = V<f32>; fn deref(&self) -> &V<f32> { &self.0 } }

#[device]
impl V<f32> { fn half(&self) -> f32 { self.0 / 2.0 } }

#[device]
fn through_deref(wrapper: Wrapper) -> f32 { wrapper.half() }

#[device]
fn item_over_local(n: u32) -> u32 {
    const n: u32 = 77;
    n
}

#[device]
fn barrier_behind_a_method(out: &mut [u32]) {
    for _ in 0..out.len().min(thread_idx().x) { sync_threads(); }
    out[0] = 1;
}

fn main() {}
