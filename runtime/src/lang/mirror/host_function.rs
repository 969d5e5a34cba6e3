//! What a probe calls in place of a function that has no twin, so that the error says to add `#[device]`.

use crate::front::description::{Twin, Unmarked};
use crate::front::probe::never;

macro_rules! stand_ins {
    ($($name:ident($($arg:ident)*))*) => {$(
        pub enum $name {}

        impl $name {
            #[allow(clippy::too_many_arguments, reason = "as many as the call has")]
            pub fn on_device<$($arg,)* R>($(_: $arg),*) -> Twin<R, Unmarked> {
                never()
            }
        }
    )*};
}

stand_ins! {
    Takes0() Takes1(A) Takes2(A B) Takes3(A B C) Takes4(A B C D) Takes5(A B C D E) Takes6(A B C D E F)
    Takes7(A B C D E F G) Takes8(A B C D E F G H)
}
