//! Functions, types, traits, modules and macros, and what their names mean in a kernel.

mod conditions;
mod crate_names;
mod generics;
mod macro_rules;
mod marked_macros;
mod marked_modules;
mod modules;
mod names;
mod std_traits;
mod traits;
