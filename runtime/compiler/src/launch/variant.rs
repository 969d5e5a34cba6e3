//! What the code for a launch may assume, and that code.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::kept_checks;
use super::shape::Shape;
use crate::LOG_TARGET;
use crate::ir::{Body, Kernel, Label, Operand, SiteId, SiteKind, Stmt, StmtKind, Value};
use crate::passes::batch::batch;
use crate::passes::narrow::narrow;
use crate::passes::simplify::prune;
use crate::prove::{Prover, Verdict};

/// A block shape, and the claims of [`proof`](crate::prove) that hold.
pub struct Variant {
    shape: Arc<Shape>,
    verdict: Verdict,
    number: OnceLock<usize>,
}

impl Variant {
    pub(super) fn new(shape: Arc<Shape>, verdict: Verdict) -> Self {
        Self { shape, verdict, number: OnceLock::new() }
    }

    /// One that assumes nothing but the block's shape.
    #[cfg(any(test, feature = "testing"))]
    pub fn general(kernel: &Kernel, block: [u32; 3]) -> Self {
        let shape = Shape::new(&Arc::new(Prover::new(Arc::new(kernel.clone()))), block);
        let always = shape.always();
        Self::new(Arc::new(shape), always)
    }

    /// What `request`, which has this block, proves with a budget of only `units`.
    #[cfg(any(test, feature = "testing"))]
    pub fn hurried(&self, request: &crate::request::Request<'_>, units: u32) -> Self {
        Self::new(Arc::clone(&self.shape), self.prover().prove(request, crate::prove::Budget::of(units)))
    }

    pub(super) fn prover(&self) -> &Prover {
        &self.shape.prover
    }

    /// The shape of every block.
    pub fn block(&self) -> [u32; 3] {
        self.shape.block
    }

    /// Tells apart the machine code that runs a kernel's launches with this block. Launches that prove different
    /// things share a number only once the kernel has many variants.
    #[inline]
    pub fn number(&self) -> usize {
        *self.number.get_or_init(|| self.choose())
    }

    #[cold]
    fn choose(&self) -> usize {
        let (number, is_new) = self.shape.choose(&self.verdict);
        if log::log_enabled!(target: LOG_TARGET, log::Level::Debug) {
            let other = Self::new(Arc::clone(&self.shape), self.shape.assumed(number));
            let checks = kept_checks(&other.code(), &other, None);
            let mut kept = format!("{} check{}", checks.len(), if checks.len() == 1 { "" } else { "s" });
            for (index, check) in checks.iter().enumerate() {
                kept += &format!("{} {}:{}", if index == 0 { ":" } else { "," }, check.file(), check.line());
            }
            let (name, [x, y, z]) = (self.prover().kernel.name, self.block());
            let choice = if is_new { "new" } else { "too many variants, so reusing" };
            log::debug!(
                target: LOG_TARGET,
                "kernel `{name}` in blocks of ({x}, {y}, {z}): {choice} variant {number}, which keeps {kept}"
            );
        }
        number
    }

    /// The variant that is compiled for that number. It assumes no more than this one.
    pub fn to_compile(&self) -> Self {
        Self::new(Arc::clone(&self.shape), self.shape.assumed(self.number()))
    }

    /// The answer of the `AllLive` that defines `value`.
    pub fn is_all_live(&self, value: Value) -> bool {
        self.shape.live.contains(&value)
    }

    /// Whether this site's `Check` never fails, or its `Fail` is never reached.
    pub fn proves(&self, site: SiteId) -> bool {
        self.verdict.upholds(self.prover().claims.of_site(site))
    }

    /// Whether `value` fits in an `i32`, and its operation or loop works in that type without overflowing.
    pub fn is_small(&self, value: Value) -> bool {
        self.verdict.upholds(self.prover().claims.of_value(value))
    }

    /// Whether a `Load` or `Store` of several scalars through `ptr`, which fill `bytes`, is one wide access.
    pub fn is_aligned(&self, ptr: Operand, bytes: u64) -> bool {
        self.verdict.upholds(self.prover().claims.of_access(ptr, bytes))
    }

    /// Whether the `Loop` with this label in the variant's [`code`](Self::code) is known to end.
    pub fn ends(&self, label: Label) -> bool {
        // Batching adds the only new loops, and each stands for a counted one.
        label.index() >= self.prover().kernel.labels.len() || self.verdict.upholds(self.prover().claims.of_loop(label))
    }

    /// The kernel as the GPU runs it: without the proven and the unchecked sites, narrowed and batched.
    pub fn code(&self) -> Kernel {
        let mut kernel = Kernel::clone(&self.prover().kernel);
        self.remove_checks(&mut kernel.body);
        prune(&mut kernel);
        narrow(&mut kernel, &|value| self.is_small(value));
        batch(kernel, &self.prover().kernel)
    }

    fn remove_checks(&self, body: &mut Body) {
        // A thread that entered such an arm would reach its `Fail`.
        let is_dead = |arm: &[Stmt]| match arm.split_last() {
            Some((Stmt { kind: StmtKind::Fail { site, .. }, .. }, before)) => {
                self.proves(*site)
                    && before.iter().all(|stmt| matches!(stmt.kind, StmtKind::Let(..) | StmtKind::Load { .. }))
            }
            _ => false,
        };
        for mut stmt in std::mem::take(body) {
            if body.last().is_some_and(|last| last.kind.is_jump()) {
                return;
            }
            match &mut stmt.kind {
                StmtKind::Check { site, .. }
                    if self.proves(*site) || self.prover().kernel[*site].kind == SiteKind::UncheckedBounds => {}
                StmtKind::Fail { site, .. } if self.proves(*site) => body.push(Stmt { kind: StmtKind::Return, ..stmt }),
                StmtKind::If { then, otherwise, .. } if is_dead(then) || is_dead(otherwise) => {
                    let live = if is_dead(then) { otherwise } else { then };
                    self.remove_checks(live);
                    body.append(live);
                }
                kind => {
                    kind.bodies_mut().for_each(|inner| self.remove_checks(inner));
                    body.push(stmt);
                }
            }
        }
    }
}

impl fmt::Debug for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variant").field("block", &self.block()).field("verdict", &self.verdict).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::ir::{Builder, Loc, Options};

    /// Keeps the lines on one kernel, since other tests log too.
    struct Capture(Mutex<Vec<String>>);

    impl log::Log for Capture {
        fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
            metadata.target() == "warpsmith"
        }

        fn log(&self, record: &log::Record<'_>) {
            let line = record.args().to_string();
            let line = line.strip_prefix("kernel `logged` in blocks of (1, 2, 3): ");
            self.0.lock().unwrap().extend(line.filter(|_| self.enabled(record.metadata())).map(str::to_owned));
        }

        fn flush(&self) {}
    }

    #[test]
    fn each_choice_is_logged_once_with_the_checks_that_run() {
        static CAPTURE: Capture = Capture(Mutex::new(Vec::new()));
        log::set_logger(&CAPTURE).unwrap();
        log::set_max_level(log::LevelFilter::Debug);

        let loc = Loc { file: "a.rs", line: 7, column: 1, function: "logged", caller: None };
        let mut k = Builder::new("logged", loc, Options::default());
        let sites = [(); 4].map(|()| k.site(SiteKind::Bounds, Arc::new(|_| String::new())));
        sites.iter().for_each(|&site| k.push(StmtKind::Check { ok: Operand::bool(true), site, args: Vec::new() }));
        let shape = Arc::new(Shape::new(&Arc::new(Prover::new(Arc::new(k.kernel))), [1, 2, 3]));
        let lines_of = |kept: usize| {
            let (claims, mut proven) = (&shape.prover.claims, shape.prover.claims.all(true));
            (0..4).filter(|bit| kept >> bit & 1 == 1).for_each(|bit| proven.refute(claims.of_site(sites[bit])));
            let variant = Variant::new(Arc::clone(&shape), proven);
            assert_eq!(variant.number(), variant.number());
            std::mem::take(&mut *CAPTURE.0.lock().unwrap())
        };
        assert_eq!(lines_of(0), ["new variant 0, which keeps 0 checks"]);
        assert_eq!(lines_of(1), ["new variant 1, which keeps 1 check: a.rs:7"]);
        for kept in [2, 3, 4, 5, 6, 12] {
            assert!(lines_of(kept)[0].starts_with("new variant"));
        }
        assert_eq!(lines_of(8), ["too many variants, so reusing variant 7, which keeps 2 checks: a.rs:7, a.rs:7"]);
    }
}
