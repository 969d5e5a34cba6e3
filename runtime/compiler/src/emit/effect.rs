//! Atomics, fences, barriers and warp operations.
//!
//! Each warp operation names all 32 lanes: the hardware waits only for those that exist and have not exited.

use super::emitter::Emitter;
use super::expr::{Expr, type_name};
use super::helpers::Helper;
use super::pointer::{Local, Pointer};
use crate::ir::{Atomic, Binary, Effect, Half, Layout, Operand, Scalar, Scope, Shuffle, Stmt, Synchronisation};

impl Emitter<'_> {
    /// The call that performs `effect`, if it needs one. Its C type converts to that of the result.
    pub fn effect_call(&mut self, effect: &Effect) -> Option<Expr> {
        let lanes = || Expr::atom("~0u");
        Some(match *effect {
            Effect::Atomic { op, ptr, value } => self.atomic(op, ptr, value),
            Effect::CompareSwap { ptr, expected, new } => {
                let ty = self.kernel.type_of(new).unsigned();
                let pointer = self.writable(ptr, ty);
                let args = [pointer.value(), self.number_as(expected, ty), self.number_as(new, ty)];
                self.by_memory(&pointer, Expr::call("atomicCAS", args.clone()), |this| {
                    this.call(Helper::LocalAtomics, "local_swap_if", args)
                })
            }
            Effect::AtomicLoad { ty, ptr, ordered } => {
                let pointer = self.pointing_to(self.pointer(ptr), &Layout::Scalar(ty));
                let relaxed = self.call(Helper::Ordered, "load_relaxed", [pointer.value()]);
                if !ordered {
                    return Some(relaxed);
                }
                let acquire = self.call(Helper::Ordered, "load_acquire", [pointer.value()]);
                self.by_memory(&pointer, acquire, |_| relaxed)
            }
            Effect::AtomicStore { ptr, value, ordered } => {
                let ty = self.kernel.type_of(value);
                let pointer = self.writable(ptr, ty);
                let args = [pointer.value(), self.number(value).cast(type_name(ty))];
                let relaxed = self.call(Helper::Ordered, "store_relaxed", args.clone());
                if !ordered {
                    return Some(relaxed);
                }
                let release = self.call(Helper::Ordered, "store_release", args);
                self.by_memory(&pointer, release, |_| relaxed)
            }
            Effect::Fence(Scope::Block) => Expr::call("__threadfence_block", []),
            Effect::Fence(Scope::Device) => Expr::call("__threadfence", []),
            Effect::Barrier => Expr::call("__syncthreads", []),
            Effect::BarrierCount(vote) => Expr::call("__syncthreads_count", [self.number(vote)]),
            Effect::WarpSync => Expr::call("__syncwarp", []),
            Effect::Ballot(vote) => Expr::call("__ballot_sync", [lanes(), self.number(vote)]),
            Effect::Shuffle { from, value, lane } => {
                let function = match from {
                    Shuffle::Lane => "__shfl_sync",
                    Shuffle::Up => "__shfl_up_sync",
                    Shuffle::Down => "__shfl_down_sync",
                    Shuffle::Xor => "__shfl_xor_sync",
                };
                Expr::call(function, [lanes(), self.in_register(value), self.number(lane)])
            }
            Effect::MatchAny(value) => Expr::call("__match_any_sync", [lanes(), self.in_register(value)]),
            Effect::WarpReduce(op, value) => {
                let function = match op {
                    Binary::Min => "warp_min",
                    Binary::Max => "warp_max",
                    _ => "warp_add",
                };
                self.call(Helper::WarpReduce, function, [self.in_register(value)])
            }
            Effect::AllLive(_) | Effect::OnGpu => unreachable!("specialising replaces each question by its answer"),
            Effect::Ptx { ref assembly, ref inputs } => Expr::atom(self.ptx(assembly, inputs)),
            Effect::PtxOutput { index, ty } => Expr::atom(&self.ptx_outputs[index]).cast(type_name(ty)),
            Effect::Uniform(_) => return None,
            Effect::Print { site, ref args } => self.print(site, args),
        })
    }

    fn atomic(&mut self, op: Atomic, ptr: Operand, value: Operand) -> Expr {
        let (name, built_in) = match op {
            Atomic::Add => ("add", "atomicAdd"),
            Atomic::Exchange => ("exchange", "atomicExch"),
            Atomic::Min => ("min", "atomicMin"),
            Atomic::Max => ("max", "atomicMax"),
            Atomic::And => ("and", "atomicAnd"),
            Atomic::Or => ("or", "atomicOr"),
            Atomic::Xor => ("xor", "atomicXor"),
            Atomic::Inc => ("inc", "atomicInc"),
            Atomic::Dec => ("dec", "atomicDec"),
            Atomic::AddHalf(Half::F16) => return self.add_half("f16", ptr, value),
            Atomic::AddHalf(Half::Bf16) => return self.add_half("bf16", ptr, value),
        };
        let compares = matches!(op, Atomic::Min | Atomic::Max);
        // CUDA only compares signed 64-bit numbers, and a plain signed add may not wrap.
        let ty = match self.kernel.type_of(value) {
            Scalar::I64 if !compares => Scalar::U64,
            Scalar::I32 if op == Atomic::Add && self.pointer(ptr).local != Local::No => Scalar::U32,
            ty => ty,
        };
        let pointer = self.writable(ptr, ty);
        let args = [pointer.value(), self.number_as(value, ty)];
        let is_ours = matches!((ty, op), (Scalar::F32, Atomic::Add) | (Scalar::F64, Atomic::Exchange));
        let atomic = if is_ours || (ty.is_float() && compares) {
            self.call(Helper::FloatAtomics, &format!("atomic_{name}"), args.clone())
        } else {
            Expr::call(built_in, args.clone())
        };
        self.by_memory(&pointer, atomic, |this| this.call(Helper::LocalAtomics, &format!("local_{name}"), args))
    }

    fn add_half(&mut self, format: &str, ptr: Operand, value: Operand) -> Expr {
        let pointer = self.writable(ptr, Scalar::U16);
        let args = [pointer.value(), self.number(value)];
        let atomic = self.call(Helper::HalfAtomics, &format!("atomic_add_{format}"), args.clone());
        self.by_memory(&pointer, atomic, |this| this.call(Helper::HalfAtomics, &format!("local_add_{format}"), args))
    }

    /// Picks `atomic` for memory that other threads see, and `plain` for the thread's own.
    fn by_memory(&mut self, pointer: &Pointer, atomic: Expr, plain: impl FnOnce(&mut Self) -> Expr) -> Expr {
        match pointer.local {
            Local::No => atomic,
            Local::Yes => plain(self),
            Local::Maybe => Expr::call("__isLocal", [pointer.value()]).select(&plain(self), &atomic),
        }
    }

    fn number_as(&self, value: Operand, ty: Scalar) -> Expr {
        let number = self.number(value);
        if self.kernel.type_of(value) == ty { number.with_type(ty) } else { number.cast(type_name(ty)) }
    }

    /// The number with a C type of at least 32 bits, which is all that warp operations take.
    fn in_register(&self, value: Operand) -> Expr {
        let ty = self.kernel.type_of(value);
        self.number_as(value, if ty.size() < 4 { Scalar::I32 } else { ty })
    }
}

/// Whether `body` holds a barrier or warp operation, built in or in inline PTX.
pub fn waits_for_others(body: &[Stmt]) -> bool {
    Synchronisation::of(body).waits
}
