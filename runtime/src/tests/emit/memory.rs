//! Records, tables, stored pointers, atomics, faults and awkward names.

use warpsmith_compiler::launch::abi::FaultSink;
use warpsmith_compiler::launch::{Parameters, Planner};
use warpsmith_compiler::request::{Config, Request, ViewShape};
use warpsmith_compiler::target::Target;

use super::*;

const U64: Layout = Layout::Scalar(Scalar::U64);

fn array(element: Layout, len: u64) -> Layout {
    Layout::Array(element.into(), len)
}

/// `struct float4 { class: u8, größe: u64, NULL: (), 0: [u16; 1] }`, with a gap in it.
fn record() -> Arc<Record> {
    let field = |name: &str, offset, layout| Field { name: name.into(), offset, layout };
    let fields = vec![
        field("class", 12, Layout::Scalar(Scalar::U8)),
        field("größe", 0, U64),
        field("NULL", 8, array(U64, 0)),
        field("0", 8, array(Layout::Scalar(Scalar::U16), 1)),
    ];
    Record { name: "float4", size: 16, align: 8, fields }.into()
}

/// Writes six results, and then faults.
fn awkward() -> Kernel {
    let mut k = builder("größe");
    k.kernel.locs[0].file = "C:\\a \"b\"\n??/é*/.rs";
    let out = k.slice("int", U64, true);
    let put = |k: &mut Builder, index, value| {
        let place = k.checked(out, Operand::usize(index), Scalar::U64);
        k.store(place, value);
    };
    let (record, one) = (record(), Operand::usize(1));
    let element = Layout::Record(Arc::clone(&record));
    let runtime_one = k.load(Scalar::U64, out.start);

    let table = k.address("NULL", array(element.clone(), 2), RegionKind::Constant([1, 2, 3, 4, 5, 6].into()));
    let second = k.op(Op::Element { base: table, index: runtime_one, element });
    for (index, field, ty) in [(0, 0, Scalar::U8), (1, 3, Scalar::U16)] {
        let place = k.op(Op::Field { base: second, record: Arc::clone(&record), field });
        let value = k.load(ty, place);
        put(&mut k, index, value);
    }
    let floats = RegionKind::Constant([0, f64::NEG_INFINITY.to_bits()].into());
    let floats = k.address("errno", array(Layout::Scalar(Scalar::F64), 2), floats);
    let place = k.at(floats, runtime_one, Scalar::F64);
    let value = k.load(Scalar::F64, place);
    put(&mut k, 2, value);

    // A pointer to a local goes through a cell and through memory, and is then used atomically.
    let local = k.address("r#for", array(U64, 2), RegionKind::Local);
    k.push(StmtKind::Store { ptr: local, values: vec![Operand::usize(10), Operand::usize(i64::MAX as u64)] });
    let cell = k.cell("fault", out.start);
    let is_one = k.binary(Binary::Eq, runtime_one, one);
    k.when(is_one, |k| k.push(StmtKind::Set(cell, local)));
    let holder = k.address("min", Layout::Scalar(Scalar::Ptr), RegionKind::Local);
    let pointer = k.op(Op::Read(cell));
    k.store(holder, pointer);
    let pointer = k.load(Scalar::Ptr, holder);
    let pointer = k.at(pointer, one, Scalar::I64);
    let old = k.value(Scalar::I64, None);
    k.push(StmtKind::Effect {
        effect: Effect::Atomic(Atomic::Add),
        operands: vec![pointer, Operand::integer(Scalar::I64, 1)],
        results: vec![old],
    });
    k.effect(Effect::Atomic(Atomic::Add), &[local, one], &[]);
    put(&mut k, 3, old.into());
    let values = vec![k.value(Scalar::U64, None), k.value(Scalar::U64, None)];
    k.push(StmtKind::Load { values: values.clone(), ptr: local });
    put(&mut k, 4, values[0].into());
    put(&mut k, 5, values[1].into());

    let site = k.site(SiteKind::Panic, Arc::new(|_| String::new()));
    let half = Operand::Const(Const { ty: Scalar::F32, word: 0.5f32.to_bits().into() });
    k.push(StmtKind::Fail { site, args: vec![Operand::integer(Scalar::I8, -2), half, is_one] });
    k.kernel
}

/// Takes every kind of parameter, and has two shared arrays of `n` elements.
fn every_parameter() -> Kernel {
    let mut k = builder("exp");
    let (flag, n) = (k.value(Scalar::Bool, Some("true".into())), k.value(Scalar::U64, Some("n".into())));
    let by_value = k.region(Some("a".into()), array(Layout::Record(record()), 1), RegionKind::Argument);
    let empty = k.region(None, array(U64, 0), RegionKind::Argument);
    k.kernel.params.extend([Param::Scalar(flag), Param::Array(empty), Param::Array(by_value), Param::Scalar(n)]);
    k.slice("units", array(U64, 0), false);
    let out = k.region(Some("out".into()), U64, RegionKind::Buffer { writable: true });
    k.kernel.params.push(Param::Single(out));
    let mut from = k.op(Op::Address(by_value));
    let tiles =
        [(); 2].map(|()| k.address("tile", array(U64, 3), RegionKind::Shared { lens: vec![Formula::Param(n)] }));
    for to in tiles.into_iter().chain([k.op(Op::Address(out))]) {
        let value = k.load(Scalar::U64, from);
        k.store(to, value);
        k.effect(Effect::Barrier, &[], &[]);
        from = to;
    }
    k.kernel
}

#[test]
#[ignore = "needs g++"]
fn memory_of_every_kind_holds_what_it_should() {
    let (words, record) = host::run(&[(awkward(), vec![1, 0, 0, 0, 0, 0])]).remove(0);
    assert_eq!(words, [4, 6, f64::NEG_INFINITY.to_bits(), i64::MAX as u64, 11, 1 << 63]);
    let fault = record.decode().unwrap();
    assert_eq!((fault.tag, fault.site, &fault.words[..3]), (77, SiteId(6), &[0xfe, 0x3f00_0000, 1][..]));
}

#[test]
#[ignore = "needs NVRTC"]
fn awkward_kernels_compile_for_a_gpu() {
    assert!(host::holds_text(&host::cubin(&awkward()), "\0gru00f6u00dfe_kernel\0"));
    assert!(host::holds_text(&host::cubin(&every_parameter()), "\0exp_kernel\0"));
}

#[test]
#[ignore = "needs NVRTC"]
fn only_a_kernel_with_many_checks_calls_a_function_to_record_a_fault() {
    let calls = |checks| {
        let mut k = builder("fill");
        let out = k.slice("out", U64, true);
        for index in 0..checks {
            let place = k.checked(out, Operand::usize(index), Scalar::U64);
            k.store(place, out.len);
        }
        host::holds_text(&host::cubin(&k.kernel), "$fill_kernel$_ZN2ws6record")
    };
    assert_eq!([calls(16), calls(17)], [false, true]);
}

#[test]
fn parameters_are_packed_at_their_natural_alignment() {
    let kernel = Arc::new(every_parameter());
    let views = [ViewShape { len: 9, address: 0x100 }, ViewShape { len: 1, address: 0x200 }];
    let request =
        Request { config: Config { grid: [1; 3], block: [1; 3] }, words: &[1, 0xaa, 0xbb, 0xcc, 3], views: &views };
    let launch = Planner::new(Arc::clone(&kernel)).plan(&request, &Target::HOPPER).unwrap();
    let abi = emit(&kernel, 1).abi;
    let Parameters { slots, bytes, .. } = Parameters::new(&kernel);
    let mut bytes = vec![0; bytes as usize];
    abi.with_parameters(&request, &launch.shared, &[], &FaultSink { record: 0x300, tag: 7 }, |pointers| {
        for (slot, &mut pointer) in slots.iter().zip(pointers) {
            // SAFETY: each pointer is to its parameter's bytes, which the driver copies in the same way.
            unsafe { pointer.copy_to(bytes[slot.offset as usize..].as_mut_ptr(), slot.size as usize) };
        }
    });
    let words = [1, 0xbb, 0xaa_0000_00cc, 3, 0x100, 9, 0x200, 80, 0x300, 7];
    assert_eq!(bytes, words.map(u64::to_le_bytes).concat());
}
