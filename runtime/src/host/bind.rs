//! [`bind!`](crate::bind), which builds the argument for a struct that holds memory.
//!
//! The fields may be given in any order, so each is collected by itself and they are joined in the struct's order.

use std::fmt;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::memory::arguments::Arguments;
use super::parameter::Parameter;

/// The argument for a `#[derive(DeviceType)]` struct that holds slices or tensors.
///
/// It is written as the struct is, with each field's value as it would be passed for a parameter of that type. A field
/// that is such a struct takes another `bind!`.
///
/// ```
/// use warpsmith::prelude::*;
///
/// #[derive(DeviceType)]
/// struct Scaled<'a> {
///     values: &'a mut [f32],
///     factor: f32,
/// }
///
/// #[kernel]
/// fn apply(job: Scaled<'_>) {
///     job.values[thread_idx().x] *= job.factor;
/// }
///
/// # let stream = Device::simulator().default_stream();
/// let mut values = stream.upload(&[1.0, 2.0])?;
/// stream.launch(1, 2, apply(bind!(Scaled { values: &mut values, factor: 3.0 })))?;
/// assert_eq!(stream.download(&values)?, [3.0, 6.0]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[macro_export]
macro_rules! bind {
    (@value $field:tt) => { $field };
    (@value $field:tt $value:expr) => { $value };
    (@number [$($name:tt)*] [$($done:tt)*] [$($unused:tt)*]) => { $crate::bind!($($name)* { $($done)* }) };
    (@number $name:tt [$($done:tt)*] [$next:tt $($later:tt)*] $value:expr $(, $rest:expr)*) => {
        $crate::bind!(@number $name [$($done)* $next: $value,] [$($later)*] $($rest),*)
    };
    ($($name:ident)::+ ($($value:expr),* $(,)?)) => {
        $crate::bind!(@number [$($name)::+] [] [0 1 2 3 4 5 6 7 8 9 10 11] $($value),*)
    };
    // This is one expression, so that temporaries in the values live as long as they would in a call. The literal is
    // never built: it names the type, and has rustc check that each field is given once.
    ($($name:ident)::+ $(::<$($argument:ty),*>)? { $($field:tt $(: $value:expr)?),* $(,)? }) => {
        $crate::__private::arguments::Binder::new(|| {
            $($name)::+ $(::<$($argument),*>)? { $($field: $crate::__private::probe::never()),* }
        })
        $(.field(|fields| fields.$field).set($crate::bind!(@value $field $($value)?)))*
        .finish()
    };
}

/// The argument for a parameter of the struct type `S`, from [`bind!`](crate::bind). It borrows the fields' buffers.
#[must_use = "a binding is an argument for a kernel"]
pub struct Binding<'a, S> {
    arguments: Arguments<'a>,
    structure: PhantomData<fn() -> S>,
}

impl<S> fmt::Debug for Binding<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binding").field("views", &self.arguments.views.len()).finish_non_exhaustive()
    }
}

impl<'a> Arguments<'a> {
    /// Adds the fields of a struct.
    pub fn bound<S>(&mut self, binding: Binding<'a, S>) {
        self.append(binding.arguments);
    }
}

/// A struct that `bind!` can build.
///
/// # Safety
/// `COUNT` must be the number of its fields.
#[diagnostic::on_unimplemented(
    message = "`bind!` cannot build a `{Self}`",
    label = "not a struct that holds memory",
    note = "it takes a `#[derive(DeviceType)]` struct with a lifetime; pass any other struct as it is"
)]
pub unsafe trait Bindable {
    /// A struct with a [`Field`] for each field, of the same name.
    type Fields;
    /// The number of fields.
    const COUNT: usize;

    #[doc(hidden)]
    fn __fields() -> Self::Fields;
}

/// The position of a field of `S`, which is passed as the parameter `P`.
pub struct Field<S, P>(usize, PhantomData<(S, P)>);

impl<S, P> Field<S, P> {
    /// # Safety
    /// `P` must stand for the type of the field at `position`.
    pub unsafe fn at(position: usize) -> Self {
        Self(position, PhantomData)
    }
}

/// The fields of an `S` that have been given so far, by position.
pub struct Binder<'a, S>(SmallVec<[Option<Arguments<'a>>; 4]>, PhantomData<S>);

/// A [`Binder`] that waits for the value of one field.
pub struct Pending<'a, S, P>(Binder<'a, S>, Field<S, P>);

impl<'a, S: Bindable> Binder<'a, S> {
    /// `_literal` only names the type.
    pub fn new(_literal: impl FnOnce() -> S) -> Self {
        Self((0..S::COUNT).map(|_| None).collect(), PhantomData)
    }

    /// Picks the next field. This is a step of its own so that rustc knows the type that its value is coerced to.
    pub fn field<P>(self, pick: impl FnOnce(S::Fields) -> Field<S, P>) -> Pending<'a, S, P> {
        Pending(self, pick(S::__fields()))
    }

    /// Joins the fields.
    pub fn finish(self) -> Binding<'a, S> {
        let mut arguments = Arguments::default();
        for field in self.0 {
            match field {
                Some(field) => arguments.append(field),
                None => arguments.fail(crate::Error::invalid_view("a struct was bound without one of its fields")),
            }
        }
        Binding { arguments, structure: PhantomData }
    }
}

impl<'a, S, P> Pending<'a, S, P> {
    /// Gives the field its value.
    pub fn set(self, value: P::Host) -> Binder<'a, S>
    where
        P: Parameter<'a>,
    {
        let Self(mut binder, Field(position, _)) = self;
        P::__pass(value, binder.0[position].insert(Arguments::default()));
        binder
    }
}
