//! Device items from other modules and crates.

use warpsmith::Result;
use warpsmith_tests::vector::{self, Norm as _, Vector as Point};
use warpsmith_tests::{agree, stream};

mod outer {
    pub(super) use self::inner::{add as plus, *};

    #[warpsmith::device]
    fn base() -> u32 {
        100
    }

    pub mod inner {
        #[warpsmith::device]
        pub fn add(a: u32, b: u32) -> u32 {
            a + b + super::base()
        }

        /// Unlike std's.
        #[warpsmith::device]
        pub(crate) fn min(a: u32, b: u32) -> u32 {
            a * b
        }
    }
}

#[test]
fn paths_renames_and_globs() {
    use outer::*;
    agree!((a: u32 = 2) -> [u32; 4] {
        [plus(a, 1), min(a, 5), crate::items::modules::outer::inner::add(a, a), std::cmp::min(a, 5)]
    } => [103, 10, 104, 2]);
}

#[test]
fn another_crate() -> Result<()> {
    agree!((a: i32 = 2) -> i32 {
        use warpsmith_tests::vector::squared;
        let p = Point::new(a, 1) + vector::Vector::<i32>::new(1, 3);
        p.norm() + squared(p.x)
    } => 34);
    let stream = stream();
    let mut out = stream.zeros(2)?;
    stream.launch(1, 2, vector::fill(&mut out, 7u16))?;
    assert_eq!(stream.download(&out)?, [7, 7]);
    Ok(())
}
