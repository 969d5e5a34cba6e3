//! Whether a trait of `std::ops` is in scope where a method of its name is called.

use std::ops::*;

use crate::front::probe::{Slot, never};

/// Has every operator, and leads to the decoys of `S`. So `Operand.add(..)` gives `()` exactly if `Add` is in scope.
pub struct Operand<S>(pub S);

impl<S> Deref for Operand<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

macro_rules! operators {
    ($($binary:ident $method:ident $assign:ident $update:ident;)*) => {$(
        impl<S> $binary<()> for Operand<S> {
            type Output = ();

            fn $method(self, (): ()) {}
        }

        impl<S> $assign<()> for Operand<S> {
            fn $update(&mut self, (): ()) {}
        }
    )*};
    ($($unary:ident $method:ident),*) => {$(
        impl<S> $unary for Operand<S> {
            type Output = ();

            fn $method(self) {}
        }
    )*};
}

impl<S> Index<()> for Operand<S> {
    type Output = ();

    fn index(&self, (): ()) -> &() {
        &()
    }
}

impl<S> IndexMut<()> for Operand<S> {
    fn index_mut(&mut self, (): ()) -> &mut () {
        never()
    }
}

operators!(Neg neg, Not not);
operators! {
    Add add AddAssign add_assign; Sub sub SubAssign sub_assign; Mul mul MulAssign mul_assign;
    Div div DivAssign div_assign; Rem rem RemAssign rem_assign; Shl shl ShlAssign shl_assign;
    Shr shr ShrAssign shr_assign; BitAnd bitand BitAndAssign bitand_assign; BitOr bitor BitOrAssign bitor_assign;
    BitXor bitxor BitXorAssign bitxor_assign;
}

/// Whether the call on an [`Operand`] whose result is in the slot reached the operator.
pub fn reached_operator<T>(_: Slot<T>) -> bool {
    [typeid::of::<()>(), typeid::of::<&()>(), typeid::of::<&mut ()>()].contains(&typeid::of::<T>())
}
