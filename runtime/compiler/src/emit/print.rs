//! Calls that hand a site and its values to the host.

use super::emitter::Emitter;
use super::expr::Expr;
use super::helpers::Helper;
use crate::ir::{Operand, SiteId};

impl Emitter<'_> {
    pub fn print(&mut self, site: SiteId, args: &[Operand]) -> Expr {
        self.call(Helper::Print, "print", self.site_arguments(site, args))
    }

    /// The arguments of `ws::print` and `ws::fail`.
    pub fn site_arguments(&self, site: SiteId, args: &[Operand]) -> Vec<Expr> {
        // A negative number's word depends on its width.
        let values = args.iter().map(|&arg| match self.kernel.type_of(arg) {
            ty if ty.is_signed() => self.number(arg).with_type(ty),
            _ => self.number(arg),
        });
        [Expr::atom("fault"), Expr::atom(site.0.to_string())].into_iter().chain(values).collect()
    }
}
