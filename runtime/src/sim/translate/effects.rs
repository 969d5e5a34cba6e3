//! Translates the primitives that involve other threads or the host.

use warpsmith_compiler::ir::{Effect, Operand, Value};

use super::Translator;
use crate::sim::code::{Instruction, Register, Uniform};
use crate::sim::collective::Collective;
use crate::sim::memory::Access;

impl Translator<'_> {
    pub(super) fn effect(&mut self, defined: Option<Value>, effect: &Effect) {
        let result = defined.map(|value| Register(value.index()));
        let kernel = self.kernel;
        match *effect {
            Effect::Atomic { op, ptr, value } => {
                self.polls += usize::from(result.is_some());
                let (ty, ptr, value) = (kernel.type_of(value), self.source(ptr), self.source(value));
                self.emit(Instruction::Atomic { result, op, ty, ptr, value });
            }
            Effect::CompareSwap { ptr, expected, new } => {
                self.polls += 1;
                let ty = kernel.type_of(new);
                let [ptr, expected, new] = [ptr, expected, new].map(|operand| self.source(operand));
                self.emit(Instruction::CompareSwap { result, ty, ptr, expected, new });
            }
            Effect::AtomicLoad { ty, ptr, ordered } => {
                self.polls += 1;
                let (results, ptr) = ([result.unwrap_or_else(|| self.register())].into(), self.source(ptr));
                self.emit(Instruction::Load { results, ty, ptr, access: Access::AtomicLoad { ordered } });
            }
            Effect::AtomicStore { ptr, value, ordered } => {
                let (ty, ptr, values) = (kernel.type_of(value), self.source(ptr), self.sources(&[value]));
                self.emit(Instruction::Store { ptr, ty, values, access: Access::AtomicStore { ordered } });
            }
            Effect::Fence(scope) => self.emit(Instruction::Fence(scope)),
            Effect::Barrier => self.meeting(Instruction::Barrier),
            Effect::BarrierCount(vote) => {
                let vote = self.source(vote);
                self.emit(Instruction::Vote(vote));
                self.meeting(Instruction::Barrier);
                if let Some(result) = result {
                    self.emit(Instruction::Tally { result });
                }
            }
            Effect::WarpSync => self.meeting(Instruction::WarpSync),
            Effect::Ballot(vote) => self.collective(result, Collective::Ballot, [vote; 2]),
            Effect::Shuffle { from, value, lane } => {
                self.collective(result, Collective::Shuffle(from, kernel.type_of(value)), [value, lane]);
            }
            Effect::MatchAny(value) => self.collective(result, Collective::MatchAny, [value; 2]),
            Effect::WarpReduce(op, value) => {
                self.collective(result, Collective::Reduce(op, kernel.type_of(value)), [value; 2]);
            }
            Effect::AllLive(group) => {
                if let Some(value) = defined {
                    let answer = self.uniform(Uniform::AllLive(value));
                    self.sources[value.index()] = answer;
                    self.meeting(Instruction::AllLive { answer, group });
                }
            }
            Effect::OnGpu => {
                if let Some(value) = defined {
                    self.sources[value.index()] = self.source(Operand::bool(false));
                }
            }
            Effect::Ptx { .. } | Effect::PtxOutput { .. } => {}
            Effect::Uniform(ref values) => {
                let types = values.iter().map(|&value| kernel.type_of(value)).collect();
                let (passes, values) = (self.passes[..].into(), self.sources(values));
                self.emit(Instruction::Claim { passes, values, types });
            }
            Effect::Print { site, ref args } => {
                let args = self.sources(args);
                self.emit(Instruction::Print { site, args });
            }
        }
    }

    fn collective(&mut self, result: Option<Register>, op: Collective, operands: [Operand; 2]) {
        let (result, operands) = (result.unwrap_or_else(|| self.register()), operands.map(|a| self.source(a)));
        self.meeting(Instruction::Collective { result, op, operands });
    }

    /// Emits an instruction at which threads wait for each other.
    fn meeting(&mut self, instruction: Instruction) {
        if !matches!(instruction, Instruction::AllLive { .. }) {
            self.mark_work();
        }
        self.meetings.push(self.code.instructions.len());
        self.emit(instruction);
    }
}
