//! Random straight-line accesses to structs must leave the same memory, and load the same numbers, once they are merged.

use std::sync::Arc;

use super::merge_accesses;
use crate::ir::Scalar::{F32, F64, I8, I16, I32, U8, U16, U32, U64};
use crate::ir::*;
use crate::verify::verify;

const REGION_BYTES: u64 = 512;

struct Random(u64);

impl Random {
    fn below(&mut self, end: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) % end
    }
}

fn record(random: &mut Random) -> Arc<Record> {
    let (mut fields, mut end) = (Vec::new(), 0u64);
    for name in 0..2 + random.below(5) {
        let ty = [U8, I8, U16, I16, U32, I32, F32, F32, U64, F64][random.below(10) as usize];
        let offset = end.next_multiple_of(ty.size());
        fields.push(Field { name: name.to_string(), offset, layout: Layout::Scalar(ty) });
        end = offset + ty.size();
    }
    Arc::new(Record { name: "Item", size: end.next_multiple_of(8), align: 8, fields })
}

/// Region 0 is read-only and region 1 writable. The parameters are two indices, which may be equal, and a condition.
fn kernel(random: &mut Random) -> Kernel {
    let loc = Loc { file: "", line: 1, column: 1, function: "", caller: None };
    let (mut k, record) = (Builder::new("", loc, Options::default()), record(random));
    let [i, j, ok] = [U64, U64, Scalar::Bool].map(|ty| k.value(ty, None));
    k.kernel.params = [i, j, ok].map(Param::Scalar).into();
    let element = Layout::Record(Arc::clone(&record));
    let [input, output] = [false, true].map(|writable| {
        let region = k.region(None, element.clone(), RegionKind::Buffer { writable });
        k.op(Op::Address(region))
    });
    let items = [(input, i), (output, i), (output, i), (output, j)]
        .map(|(base, index)| k.op(Op::Element { base, index: index.into(), element: element.clone() }));
    let (mut item, mut field, mut loaded) = (0, 0, Vec::new());
    for _ in 0..24 {
        if random.below(4) == 0 {
            item = random.below(4) as usize;
        }
        field = (field + 1 + random.below(5) as usize / 3) % record.fields.len();
        let Layout::Scalar(ty) = record.fields[field].layout else { unreachable!() };
        let ptr = k.op(Op::Field { base: items[item], record: Arc::clone(&record), field });
        match random.below(16) {
            0 => {
                let site = k.site(SiteKind::Panic, Arc::new(|_| String::new()));
                k.push(StmtKind::Check { ok: ok.into(), site, args: Vec::new() });
            }
            roll if item == 0 || roll < 6 => loaded.push(k.load(ty, ptr)),
            _ => {
                let fresh = Operand::Const(Const {
                    ty,
                    word: random.below(1 << 31).wrapping_mul(0x9E37_79B9_7F4B) & ty.mask(),
                });
                k.store(ptr, loaded.iter().rfind(|&&value| k.kernel.type_of(value) == ty).copied().unwrap_or(fresh));
            }
        }
    }
    let site = k.site(SiteKind::Print, Arc::new(|_| String::new()));
    k.effect(Effect::Print(site), &loaded, &[]);
    k.kernel
}

/// The memory at the end or at a fault, and what was printed.
fn run(kernel: &Kernel, arguments: [u64; 3]) -> (Vec<u8>, Vec<u64>) {
    let mut memory: Vec<_> = (0..2 * REGION_BYTES).map(|at| (at * 167 % 251) as u8).collect();
    let (mut words, mut printed) = (kernel.per_value(0), Vec::new());
    words.raw[..3].copy_from_slice(&arguments);
    for mut kind in kernel.body.iter().map(|stmt| stmt.kind.clone()) {
        kind.for_each_operand_mut(&mut |operand| {
            *operand = operand
                .value()
                .map_or(*operand, |value| Operand::Const(Const { ty: kernel[value].ty, word: words[value] }));
        });
        let word = |operand: Operand| operand.word().unwrap();
        match kind {
            StmtKind::Let(value, op) => {
                words[value] = match op {
                    Op::Address(region) => u64::from(region.0) * REGION_BYTES,
                    Op::Element { base, index, element } => word(base) + word(index) * element.size(),
                    Op::Field { base, record, field } => word(base) + record.fields[field].offset,
                    op => fold(&op).unwrap(),
                }
            }
            StmtKind::Load { values, ptr } => {
                for (&value, bytes) in
                    values.iter().zip(memory[word(ptr) as usize..].chunks(kernel[values[0]].ty.size() as usize))
                {
                    words[value] = bytes.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte));
                }
            }
            StmtKind::Store { ptr, values } => {
                let size = kernel.type_of(values[0]).size() as usize;
                for (&value, bytes) in values.iter().zip(memory[word(ptr) as usize..].chunks_mut(size)) {
                    bytes.copy_from_slice(&word(value).to_le_bytes()[..size]);
                }
            }
            StmtKind::Check { ok, .. } if word(ok) == 0 => break,
            StmtKind::Effect { operands, .. } => printed.extend(operands.into_iter().map(word)),
            _ => {}
        }
    }
    (memory, printed)
}

#[test]
fn merging_changes_no_byte_and_no_loaded_number() {
    let count = |kernel: &Kernel| {
        let of = |is: fn(&StmtKind) -> bool| kernel.body.iter().filter(|stmt| is(&stmt.kind)).count();
        [of(|kind| matches!(kind, StmtKind::Load { .. })), of(|kind| matches!(kind, StmtKind::Store { .. }))]
    };
    let mut gains = [0; 2];
    for seed in 0..2000 {
        let plain = kernel(&mut Random(seed));
        let mut merged = plain.clone();
        merge_accesses::run(&mut merged);
        verify(&merged).unwrap();
        for arguments in [[1, 1, 1], [1, 2, 1], [2, 2, 0]] {
            assert!(run(&plain, arguments) == run(&merged, arguments), "seed {seed}:\n{plain}\n{merged}");
        }
        (0..2).for_each(|kind| gains[kind] += count(&plain)[kind] - count(&merged)[kind]);
    }
    assert!(gains.iter().all(|&gain| gain > 300), "{gains:?}");
}
