//! `#[device]` on a module.

use warpsmith::prelude::*;
use warpsmith_tests::agree;

// ANCHOR: module
#[device]
mod geometry {
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Point {
        pub x: i32,
        pub y: i32,
    }

    impl Point {
        pub fn taxicab(&self) -> i32 {
            self.x.abs() + self.y.abs()
        }

        #[host]
        pub fn label(&self) -> String {
            format!("point {self}")
        }
    }

    impl std::fmt::Display for Point {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(f, "({}, {})", self.x, self.y)
        }
    }

    #[host]
    pub struct Path(pub Vec<Point>);
}
// ANCHOR_END: module

#[device]
mod everything {
    use warpsmith::prelude::*;

    pub const BASE: u32 = 10;

    macro_rules! scaled {
        ($x:expr) => {
            $x * BASE
        };
    }

    pub enum Side {
        Left,
        Right(u32),
    }

    #[derive(DeviceType)]
    pub struct Derived(pub u32);

    /// It shares its name with a trait that is left to the host.
    pub trait Read {
        fn read(&self) -> u32;
    }

    impl Read for Side {
        fn read(&self) -> u32 {
            match self {
                Side::Left => 1,
                Side::Right(n) => scaled!(n + 1),
            }
        }
    }

    #[device]
    pub fn marked(x: u32) -> u32 {
        fn helper(x: u32) -> u32 {
            x + 2
        }
        helper(x)
    }

    #[kernel]
    pub fn fill(out: &mut [u32]) {
        out[0] = inner::triple(BASE);
    }

    pub mod inner {
        pub fn triple(x: u32) -> u32 {
            3 * x
        }
    }

    #[host]
    pub mod text {
        pub fn digits(x: u32) -> usize {
            x.to_string().len()
        }
    }

    #[cfg(test)]
    pub fn listed() -> Vec<u32> {
        vec![BASE]
    }

    #[test]
    fn a_kernel_in_the_module_runs() -> warpsmith::Result<()> {
        let stream = warpsmith_tests::stream();
        let mut out = stream.upload(&listed())?;
        stream.launch(1, 1, fill(&mut out))?;
        assert_eq!(stream.download(&out)?, [30]);
        Ok(())
    }
}

#[test]
fn every_item_is_marked() {
    use everything::{Derived, Read, Side, marked};
    use geometry::Point;

    agree!((a: u32 = 4) -> [u32; 4] {
        let point = Point { x: -2, y: a as i32 };
        let copy = point.clone();
        assert!(copy == point && copy < Point { x: 0, y: 0 } && copy.cmp(&point).is_eq());
        [(point.taxicab() + copy.x) as u32, Side::Left.read(), Side::Right(a).read(), marked(Derived(a).0)]
    } => [4, 1, 50, 6]);
}

#[test]
fn host_items_are_left_alone() {
    let path = geometry::Path(vec![geometry::Point { x: 1, y: 2 }]);
    assert_eq!(path.0[0].label(), "point (1, 2)");
    assert_eq!(everything::text::digits(123), 3);
}
