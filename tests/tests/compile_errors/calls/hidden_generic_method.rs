use warpsmith::prelude::*;

#[device]
trait Scale {
    fn scaled<T: Number>(&self, by: T) -> T;
}

#[derive(DeviceType)]
struct Twice;

impl Twice {
    fn scaled<T: Number>(&self, by: T) -> T { by }
}

#[device]
impl Scale for Twice {
    fn scaled<T: Number>(&self, by: T) -> T { by + by }
}

fn main() {}
