//! Functions, types, traits, modules and macros, and what their names mean in a kernel.

mod generics;
mod macro_rules;
mod modules;
mod names;
mod std_traits;
mod traits;
