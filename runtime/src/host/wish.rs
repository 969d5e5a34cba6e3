//! What the user asks of the optimiser for a launch: through its call, its kernel's options or the environment.

use std::env;
use std::sync::LazyLock;

use warpsmith_compiler::ir::{Kernel, MOST_MEMBERS};
use warpsmith_compiler::launch::Wish;

use crate::{Error, Result};

const VARIABLE: &str = "WARPSMITH_COARSEN";

static FROM_ENVIRONMENT: LazyLock<Result<Wish>> = LazyLock::new(|| {
    let value = env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().into_owned();
    match value.trim() {
        "" => Ok(Wish::Fastest),
        text => text.parse().ok().and_then(factor).ok_or_else(|| Error::InvalidSetting {
            name: VARIABLE,
            value: value.clone(),
            expected: "a coarsening factor from 1 to 32, or unset",
        }),
    }
});

/// What a [`Call`](crate::Call) has been told.
#[derive(Clone, Copy, Debug, Default)]
pub enum Steering {
    #[default]
    None,
    Factor(usize),
    Unoptimised,
    WithoutWgmma,
}

fn factor(factor: usize) -> Option<Wish> {
    (1..=MOST_MEMBERS).contains(&factor).then_some(Wish::Factor(factor as u32))
}

impl Steering {
    /// The call outranks the kernel, and the kernel the environment.
    #[inline]
    pub fn wish(self, kernel: &Kernel) -> Result<Wish> {
        match (self, kernel.options.coarsen) {
            (Self::Unoptimised, _) => Ok(Wish::Plain),
            (Self::WithoutWgmma, _) if kernel.tiles.is_some() => Ok(Wish::WithoutWgmma),
            (Self::Factor(asked), _) | (_, Some(asked)) => factor(asked).ok_or_else(|| Error::InvalidLaunch {
                kernel: kernel.name,
                message: format!(
                    "cannot coarsen kernel `{}` by {asked}; give a factor from 1 to {MOST_MEMBERS}",
                    kernel.name
                ),
            }),
            (_, None) => FROM_ENVIRONMENT.clone(),
        }
    }
}
