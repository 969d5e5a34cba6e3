//! When and where faults come back, with kernels built as IR so that only the host side is under test.

use std::any::TypeId;
use std::sync::Arc;

use warpsmith_compiler::ir::{self, Binary, Layout, Operand, Param, RegionKind, Scalar, SiteKind, StmtKind};

use crate::front::KernelRef;
use crate::host::CallBuilder;
use crate::{AsViewMut, Buffer, Call, Device, Error, Result, Stream};

fn loc(line: u32) -> ir::Loc {
    ir::Loc { file: "probe.rs", line, column: 1, function: "probe", caller: None }
}

/// `fn probe(out: &mut [u32]) { assert!(out.len() != 1) }`, on line `LINE`. Line 0 cannot be lowered.
fn probe<const LINE: u32>(out: &mut impl AsViewMut<u32>) -> Call<'_> {
    let lower = |_: &[crate::front::form::Choice]| {
        if LINE == 0 {
            return Err(Box::new(ir::Refusal { message: "it calls itself".to_owned(), loc: loc(5) }));
        }
        let mut b = ir::Builder::new("probe", loc(LINE), ir::Options::default());
        let region = b.region(None, Layout::Scalar(Scalar::U32), RegionKind::Buffer { writable: true });
        let len = b.value(Scalar::U64, None);
        b.kernel.params.push(Param::Slice { region, len });
        let ok = b.binary(Binary::Ne, len.into(), Operand::usize(1));
        let site = b.site(SiteKind::Panic, Arc::new(|_| "one element".to_owned()));
        b.push(StmtKind::Check { ok, site, args: Vec::new() });
        Ok(b.kernel)
    };
    struct Instance<const LINE: u32>;
    // SAFETY: the kernel has one parameter, a `&mut [u32]`.
    let mut call = unsafe { CallBuilder::new(KernelRef { id: TypeId::of::<Instance<LINE>>(), name: "probe", lower }) };
    call.view_mut(out);
    call.finish()
}

/// Two streams, a buffer that `probe` accepts, and one that it faults on.
fn setup() -> (Stream, Stream, Buffer<u32>, Buffer<u32>) {
    let device = Device::auto().unwrap();
    let (a, b) = (device.new_stream().unwrap(), device.new_stream().unwrap());
    let (good, bad) = (a.zeros(2).unwrap(), a.zeros(1).unwrap());
    (a, b, good, bad)
}

/// The line of the fault, if there is one.
fn line<T>(result: Result<T>) -> Option<u32> {
    result.err().map(|error| error.fault().unwrap_or_else(|| panic!("not a fault: {error}")).line())
}

#[test]
fn each_fault_comes_back_once_with_its_repeats_and_names_its_kernel() -> Result<()> {
    let (a, b, mut good, mut bad) = setup();
    (0..100).try_for_each(|_| a.launch(1, 1, probe::<1>(&mut good)))?;
    a.launch(1, 1, probe::<2>(&mut bad))?;
    (0..100).try_for_each(|_| a.launch(1, 1, probe::<3>(&mut bad)))?;
    assert_eq!([&b, &a, &a, &a].map(|stream| line(stream.synchronize())), [None, Some(2), Some(3), None]);
    a.launch_over(5, probe::<3>(&mut bad))?;
    assert_eq!([line(a.download(&good)), line(a.download(&bad))], [Some(3), None]);
    Ok(())
}

#[test]
fn a_read_on_another_stream_gets_only_faults_that_it_depends_on() -> Result<()> {
    let (a, b, mut good, mut bad) = setup();
    a.launch(1, 1, probe::<1>(&mut good))?;
    a.launch(1, 1, probe::<2>(&mut bad))?;
    assert_eq!([line(b.download(&good)), line(b.download(&bad)), line(a.synchronize())], [None, Some(2), None]);
    Ok(())
}

#[test]
fn a_fault_follows_its_data_through_a_third_stream() -> Result<()> {
    let (a, b, _, mut bad) = setup();
    let mut copy = b.zeros(1)?;
    a.launch(1, 1, probe::<2>(&mut bad))?;
    b.copy(&bad, &mut copy)?;
    drop(bad);
    assert_eq!([line(b.synchronize()), line(a.device().default_stream().download(&copy))], [None, Some(2)]);
    Ok(())
}

#[test]
fn an_event_reports_only_earlier_faults() -> Result<()> {
    let (a, _, _, mut bad) = setup();
    let before = a.record()?;
    a.launch(1, 1, probe::<2>(&mut bad))?;
    let after = a.record()?;
    assert_eq!([before.synchronize(), after.synchronize(), a.synchronize()].map(line), [None, Some(2), None]);
    Ok(())
}

#[test]
fn a_dropped_streams_fault_goes_to_the_device_and_not_to_a_new_stream() -> Result<()> {
    let (a, b, _, mut bad) = setup();
    a.launch(1, 1, probe::<2>(&mut bad))?;
    drop(a);
    let device = b.device();
    let waits = [device.new_stream()?.synchronize(), device.synchronize(), device.synchronize()];
    assert_eq!(waits.map(line), [None, Some(2), None]);
    Ok(())
}

#[test]
fn one_of_many_waiting_threads_gets_the_fault() -> Result<()> {
    let (a, _, _, mut bad) = setup();
    a.launch(1, 1, probe::<2>(&mut bad))?;
    let lines = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| line(a.synchronize()))).map(|waiter| waiter.join().unwrap())
    });
    assert_eq!(lines.into_iter().flatten().collect::<Vec<_>>(), [2]);
    Ok(())
}

#[test]
fn dropped_streams_are_reused() -> Result<()> {
    let device = Device::auto()?;
    let first = device.new_stream()?.id();
    assert_eq!(device.new_stream()?.id(), first);
    Ok(())
}

#[test]
fn a_refused_launch_is_a_typed_error_and_runs_nothing() -> Result<()> {
    let (a, _, _, mut bad) = setup();
    assert!(matches!(a.launch(1, 1025, probe::<2>(&mut bad)), Err(Error::InvalidLaunch { .. })));
    assert!(matches!(a.launch((1, 65536), (2, 4, 1), probe::<2>(&mut bad)), Err(Error::InvalidLaunch { .. })));
    assert!(matches!(a.launch(1, 1, probe::<0>(&mut bad)), Err(Error::Unsupported { line: 5, .. })));
    assert!(matches!(a.launch_over(0, probe::<2>(&mut bad.slice_mut(..2))), Err(Error::InvalidRange { .. })));
    let elsewhere = Device::simulator().default_stream();
    assert!(matches!(elsewhere.launch(1, 1, probe::<2>(&mut bad)), Err(Error::WrongDevice { .. })));
    a.launch(0, 1, probe::<2>(&mut bad))?;
    a.synchronize()
}

#[test]
#[ignore = "needs NVRTC"]
fn a_plan_compiles_only_for_known_architectures() -> Result<()> {
    let (_, _, mut good, _) = setup();
    let plan = probe::<1>(&mut good).plan(1, 32)?;
    for target in ["sm_80", "sm_90", "sm_90a"] {
        assert!(plan.compile(target)?.starts_with(b"\x7fELF"));
    }
    for target in ["", "90", "sm_9", "sm_80a", "compute_90", "sm_90 -G", "sm_90\0"] {
        let error = plan.compile(target).unwrap_err();
        assert!(matches!(&error, Error::InvalidTarget { .. }) && error.to_string().contains("sm_80, "), "{error}");
    }
    Ok(())
}
