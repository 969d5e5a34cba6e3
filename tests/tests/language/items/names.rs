//! A name in a kernel means what it does on the host, or the kernel is refused. `compile_errors/calls/hidden.rs` has
//! the refusals that rustc makes, and `differential names` random ones of both kinds.

use std::cmp::Ordering;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{self, AtomicU32};

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

use crate::refusals::{assert_refused, refused};

mod library {
    #[warpsmith::device]
    pub fn scale(x: u32) -> u32 {
        x * 2
    }
}

use library::*;

fn scale(x: u32) -> u32 {
    x * 100
}

#[test]
fn a_host_function_that_hides_a_device_one_is_refused() {
    assert_eq!((scale(1), library::scale(1)), (100, 2));
    refused!(|x| scale(x), "::scale` here, not `language::items::names::library::scale`; add `#[device]`");
    refused!(|x| [x].map(scale)[0], "this name means the host function");
}

#[test]
fn a_host_function_that_hides_one_of_the_prelude_is_refused() {
    fn block_dim() -> Dim3 {
        Dim3::from(7)
    }

    refused!(|x| x + block_dim().x as u32, "this name means the host function");
}

#[test]
fn a_renamed_function_of_std_is_refused() {
    use std::cmp::max as min;

    refused!(|x| min(x, 9), "means `core::cmp::max<u32>` here, not the standard `min`");
}

#[test]
fn renamed_variants_mean_what_they_do_in_rust() {
    #[derive(Clone, Copy, DeviceType)]
    enum Sample<'a, T> {
        Low { value: &'a T },
        High { value: &'a T },
        Missing,
        Unknown,
    }
    use Option::{None as Nothing, Some as None};
    use Sample::{High as Low, Low as High, Missing as Unknown, Unknown as Missing};

    agree!((x: u32 = 5) -> [u32; 5] {
        let rank = |sample: &Sample<u32>| match (sample, 0) {
            (Low { value }, _) => 10 + *value,
            (Sample::Low { value }, _) => 20 + *value,
            (Missing, _) => 30,
            (Unknown, _) => 40,
        };
        let wrapped = match None(x) {
            Nothing => 99,
            None(value) => value + 1,
        };
        [rank(&Low { value: &x }), rank(&High { value: &x }), rank(&Sample::Missing), rank(&Sample::Unknown), wrapped]
    } => [15, 25, 40, 30, 6]);
}

#[derive(Clone, Copy, DeviceType)]
struct Pair(u32, u32);

#[device]
impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Pair {}

#[device]
impl PartialOrd for Pair {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl Ord for Pair {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

#[device]
impl std::ops::Add for Pair {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl Pair {
    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }

    pub fn clone(&self) -> Self {
        Self(self.0 + 1, self.1)
    }

    pub fn default() -> Self {
        Self(1, 1)
    }
}

impl Default for Pair {
    fn default() -> Self {
        Self(2, 2)
    }
}

#[test]
fn an_inherent_method_that_hides_one_of_std_is_refused_where_it_is_called() {
    refused!(|x| Pair(x, 1).max(Pair(2, 9)).1, "inherent method `max`, which hides the trait's");
    refused!(|x| Pair(x, 1).clone().0, "inherent method `clone`, which hides the trait's");
    refused!(|x| Pair::max(Pair(x, 1), Pair(2, 9)).1, "the host function `language::items::names::Pair::max`");
    refused!(|x| Pair::default().0 + x, "the host function `language::items::names::Pair::default`");
}

#[test]
fn the_traits_own_method_is_reached_by_its_path_and_from_generic_code() {
    #[device]
    fn larger<T: Ord>(a: T, b: T) -> T {
        a.max(b)
    }

    agree!((x: u32 = 5) -> [u32; 3] {
        [Ord::max(Pair(x, 1), Pair(2, 9)).1, larger(Pair(x, 1), Pair(2, 9)).1, Pair(x, 1).min(Pair(2, 9)).1]
    } => [1, 1, 9]);
}

#[test]
fn a_host_trait_in_place_of_an_operator_is_refused() {
    trait Blend {
        fn add(&self, other: Self) -> Self;
    }

    impl Blend for Pair {
        fn add(&self, _: Self) -> Self {
            *self
        }
    }

    refused!(|x| Pair(x, 1).add(Pair(2, 9)).1, "not the operator's method");
}

#[test]
fn a_blanket_impl_needs_a_path_where_an_inherent_method_may_hide_it() {
    #[device]
    trait Seven {
        fn seven(&self) -> u32;
    }

    #[device]
    impl<T: Copy> Seven for T {
        fn seven(&self) -> u32 {
            7
        }
    }

    refused!(|x| Pair(x, 1).seven(), "as in `Trait::seven(value)`");
    agree!((x: u32 = 5) -> [u32; 3] { [Seven::seven(&Pair(x, 1)), x.seven(), (x, x).seven()] } => [7; 3]);
}

#[test]
fn a_hand_written_clone_is_refused_wherever_std_would_call_it() {
    #[derive(Copy, DeviceType)]
    struct Seed(u32);

    #[expect(clippy::non_canonical_clone_impl)]
    impl Clone for Seed {
        fn clone(&self) -> Self {
            Self(self.0 + u32::from(self.0 == 12_345))
        }
    }

    let advice = "the `Clone` impl of `Seed` is host code";
    refused!(|x| Clone::clone(&Seed(x)).0, advice);
    refused!(|x| Clone::clone(&[(Some(Seed(x)), 1)])[0].1, advice);
    refused!(|x| [Seed(x)].iter().cloned().map(|seed| seed.0).sum(), advice);
    refused!(|x| [Seed(x)].first().cloned().unwrap().0, advice);
    refused!(
        |x| {
            let mut seeds = [Seed(0); 2];
            seeds.fill(Seed(x));
            seeds[0].0
        },
        advice
    );
    agree!((x: u32 = 5) -> u32 { [Seed(x)].iter().copied().map(|seed| seed.0).sum() } => 5);
}

#[derive(Clone, Copy, DeviceType)]
struct Body {
    mass: u32,
}

mod wrapping {
    #[derive(Clone, Copy, warpsmith::DeviceType)]
    pub(super) struct Body {
        mass: u32,
        body: super::Body,
    }

    #[warpsmith::device]
    pub(super) fn loaded(mass: u32) -> Body {
        let loaded = Body { mass: 100, body: super::Body { mass } };
        Body { mass: loaded.mass + 1, ..loaded }
    }

    impl std::ops::Deref for Body {
        type Target = super::Body;

        fn deref(&self) -> &super::Body {
            &self.body
        }
    }
}

#[test]
fn a_deref_impl_is_refused_in_every_position() {
    use wrapping::loaded;

    #[device]
    fn weight(body: &Body) -> u32 {
        body.mass * 10
    }

    #[device]
    fn weigh(x: u32, scale: impl Fn(&Body) -> u32) -> u32 {
        scale(&loaded(x))
    }

    let advice = "Rust goes through a `Deref` impl";
    refused!(|x| weight(&loaded(x)), advice);
    refused!(|x| loaded(x).mass, advice);
    refused!(|x| weigh(x, |body| body.mass), advice);
    refused!(|x| weigh(x, |&Body { mass }| mass), advice);
    refused!(
        |x| {
            let (body, loaded) = (Body { mass: 1 }, loaded(x));
            (if cfg!(any()) { &body } else { &loaded }).mass
        },
        advice
    );
    agree!((x: u32 = 5) -> u32 { weight(&Body { mass: x }) } => 50);
}

#[test]
fn a_wide_atomic_cannot_reach_a_byte_through_deref() -> Result<()> {
    #[derive(Clone, Copy, DeviceType)]
    struct Handle(u8);

    impl Deref for Handle {
        type Target = u64;

        fn deref(&self) -> &u64 {
            &0
        }
    }

    impl DerefMut for Handle {
        fn deref_mut(&mut self) -> &mut u64 {
            Box::leak(Box::new(0))
        }
    }

    #[device]
    fn saturate(count: &mut u64) {
        warpsmith::atomic::store(count, u64::MAX);
    }

    #[kernel]
    fn subject(handle: &mut Handle) {
        saturate(handle);
    }

    assert_refused(subject(&mut stream().zeros(1)?), "Rust goes through a `Deref` impl");
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
struct Ticket<T>(T);

#[device]
impl Default for Ticket<u32> {
    fn default() -> Self {
        Self(thread_idx().x as u32 + 1)
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Seat(u32);

#[device]
impl Default for Seat {
    fn default() -> Self {
        Self(thread_idx().x as u32 + 1)
    }
}

#[test]
fn a_marked_default_runs_on_the_device() -> Result<()> {
    #[device]
    fn fresh<T: Default>() -> T {
        T::default()
    }

    #[kernel]
    fn subject(out: &mut [[u32; 4]]) {
        let (inferred, absent): (Seat, Option<Seat>) = (Default::default(), None);
        out[thread_idx().x] = [Ticket::<u32>::default().0, inferred.0, fresh::<Seat>().0, absent.unwrap_or_default().0];
    }

    let stream = stream();
    let mut out = stream.zeros(2)?;
    stream.launch(1, 2, subject(&mut out))?;
    assert_eq!(stream.download(&out)?, [[1; 4], [2; 4]]);
    Ok(())
}

#[test]
fn a_default_that_the_host_cannot_settle_is_refused() {
    #[derive(Default, DeviceType)]
    struct Booking(Seat);

    #[derive(DeviceType)]
    struct Serial(u32);

    impl Default for Serial {
        fn default() -> Self {
            static NEXT: AtomicU32 = AtomicU32::new(0);
            Self(NEXT.fetch_add(1, atomic::Ordering::Relaxed))
        }
    }

    refused!(|x| Booking::default().0.0 + x, "where it panicked (`thread_idx` works only inside a kernel");
    refused!(|x| Serial::default().0 + x, "gives a different value at each call");
}

#[test]
fn locals_may_share_names_with_macros_modules_and_items_of_other_kinds() {
    agree!((x: u32 = 5) -> u32 {
        let (matches, cmp) = (matches!(x, 5), x);
        {
            use std::cmp;
            const STEP: u32 = 2;
            cmp::max(cmp, STEP) + u32::from(matches == matches!(cmp, 1..9))
        }
    } => 6);
}

#[test]
#[expect(non_upper_case_globals)]
fn a_constant_with_the_name_of_a_variant_is_refused() {
    mod hiding {
        pub const None: Option<u32> = Some(0);
    }

    refused!(
        |x| {
            use hiding::None;
            match Some(x) {
                None => 1,
                _ => 2,
            }
        },
        "a constant hides its name"
    );
}

#[test]
fn a_method_that_a_condition_removes_has_no_twin() {
    #[device]
    trait Sides {
        fn sides(&self) -> u32 {
            4
        }
    }

    #[device]
    impl Sides for Body {
        #[cfg_attr(test, cfg(not(test)))]
        fn sides(&self) -> u32 {
            3
        }
    }

    agree!((x: u32 = 5) -> u32 { Body { mass: x }.sides() } => 4);
}
