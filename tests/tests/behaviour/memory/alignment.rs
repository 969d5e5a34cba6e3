//! `repr(align)` holds wherever a value lives. Only inline PTX can see an address, so on the simulator these tests
//! read the CUDA C.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(128))]
struct Line([f32; 4]);

#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(1024))]
struct Tile([f32; 4]);

#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(4096))]
struct Page([f32; 4]);

/// It has no array, and cannot be in a buffer.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(256))]
struct Flagged {
    value: f32,
    flag: bool,
}

/// How far `number` is past a multiple of `align`.
#[device(ptx = "rem.u64 {return}, {number}, {align};")]
unsafe fn excess_on_gpu(number: &f32, align: u64) -> u64 {
    let _ = (number, align);
    0
}

#[device]
fn excess(number: &f32, align: u64) -> u64 {
    // SAFETY: the text reaches no memory.
    unsafe { excess_on_gpu(number, align) }
}

/// Launches `$call` on one thread, and checks that its C has each of `$parts` and that it leaves `$out` all zeros.
macro_rules! check {
    ($stream:ident, $out:ident, $call:expr, $parts:expr) => {{
        let source = $call.plan(1, 1)?.cuda_source();
        for part in $parts {
            assert!(source.contains(part), "no `{part}` in:\n{source}");
        }
        $stream.launch(1, 1, $call)?;
        let found = $stream.download(&$out)?;
        assert!(found[0].iter().all(|&excess| excess == 0), "{found:?}");
        Ok(())
    }};
}

#[kernel]
fn in_shared(len: usize, out: &mut [u64; 4]) {
    let (odd, line, tiles) = (shared![f32; 5], shared![Line], shared![[Tile; 2]; 1]);
    let (more, lines) = (shared![f32; len], shared![Line; len]);
    let starts = excess(&odd[0], 16) + excess(&more[0], 16);
    *out = [starts, excess(&line.0[0], 128), excess(&tiles[0][1].0[0], 1024), excess(&lines[1].0[0], 128)];
}

#[test]
fn shared_memory_is_aligned() -> Result<()> {
    let stream = stream();
    let mut out = stream.upload(&[[1; 4]])?;
    let parts = ["__align__(1024) u8 shared_memory", "shared_memory + 128)", "shared_memory + 1024)", "& ~127u"];
    check!(stream, out, in_shared(3, &mut out), parts)
}

#[test]
fn the_padding_counts_towards_an_exports_shared_memory() -> Result<()> {
    #[kernel]
    fn two(out: &mut f32) {
        let (first, second) = (shared![f32], shared![Line]);
        (*first, second.0[0]) = (1.0, 2.0);
        *out = *first + second.0[0];
    }
    assert_eq!(two(&mut stream().zeros(1)?).export(1)?.shared_bytes(), 256);
    Ok(())
}

#[test]
fn more_than_shared_memory_can_give_is_refused() -> Result<()> {
    #[kernel]
    fn paged(out: &mut u64) {
        *out = excess(&shared![[Page; 2]][0].0[0], 4096);
    }
    let stream = stream();
    let text = stream.launch(1, 1, paged(&mut stream.zeros(1)?)).unwrap_err().to_string();
    for part in ["alignment.rs", "`Page`", "aligned to 4096 bytes", "is 1024", "repr(align)"] {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
    Ok(())
}

#[kernel]
fn in_locals(x: f32, out: &mut [u64; 4]) {
    let (odd, line, page) = ([x; 3], Line([x; 4]), Page([x; 4]));
    let flagged = Flagged { value: x, flag: x > 0.0 };
    *out = [excess(&odd[0], 4), excess(&line.0[0], 128), excess(&page.0[0], 4096), excess(&flagged.value, 256)];
}

#[test]
fn locals_are_aligned() -> Result<()> {
    let stream = stream();
    let mut out = stream.upload(&[[1; 4]])?;
    check!(stream, out, in_locals(1.0, &mut out), ["alignas(4096) Line", "alignas(4096) Page", "alignas(4096) float v"])
}

const LINES: [Line; 2] = [Line([1.0; 4]), Line([2.0; 4])];
const TILE: Tile = Tile([f32::INFINITY; 4]);
const PAGES: [Page; 2] = [Page([3.0; 4]), Page([4.0; 4])];

#[kernel]
fn in_constants(i: usize, out: &mut [u64; 4]) {
    let changed = u64::from(PAGES[i].0[i] != 4.0 || TILE.0[i].is_finite());
    *out = [excess(&LINES[i].0[0], 128), excess(&TILE.0[i - 1], 1024), excess(&PAGES[i].0[0], 4096), changed];
}

#[test]
fn constants_are_aligned() -> Result<()> {
    let stream = stream();
    let mut out = stream.upload(&[[1; 4]])?;
    check!(
        stream,
        out,
        in_constants(1, &mut out),
        ["alignas(4096) const ws::ByValue<Line[2]>", "alignas(4096) const ws::ByValue<float[4]>"]
    )
}

#[test]
fn a_constant_aligned_to_256_bytes_or_less_is_not_copied() -> Result<()> {
    #[kernel]
    fn lines(i: usize, out: &mut [u64; 1]) {
        out[0] = excess(&LINES[i].0[0], 128);
    }
    let stream = stream();
    let mut out = stream.upload(&[[1]])?;
    assert!(!lines(1, &mut out).plan(1, 1)?.cuda_source().contains("ByValue"));
    check!(stream, out, lines(1, &mut out), ["alignas(128) static const Line"])
}

#[kernel]
fn in_arguments(i: u8, lines: [Line; 2], tile: Tile, flagged: Flagged, out: &mut [u64; 4]) {
    let (line, changed) = (&lines[i as usize], u64::from(lines[1].0[3] + tile.0[3] + flagged.value != 9.0));
    *out = [excess(&line.0[0], 128), excess(&tile.0[0], 1024), excess(&flagged.value, 256), changed];
}

#[test]
fn arguments_are_aligned() -> Result<()> {
    let stream = stream();
    let (mut out, flagged) = (stream.upload(&[[1; 4]])?, Flagged { value: 4.0, flag: true });
    let parts = ["alignas(1024) const ws::ByValue<Line[2]>", "alignas(1024) Tile", "alignas(1024) float"];
    check!(stream, out, in_arguments(1, LINES, Tile([3.0; 4]), flagged, &mut out), parts)
}

#[test]
fn what_is_not_lent_to_ptx_keeps_its_own_alignment_and_is_not_copied() -> Result<()> {
    #[kernel]
    fn pick(i: usize, lines: [Line; 2], pages: &[Page], out: &mut f32) {
        let mut own = [Line(pages[0].0); 3];
        own[i].0[0] = lines[i].0[i];
        *out = own[2 - i].0[0];
    }
    let stream = stream();
    let source = pick(1, LINES, &stream.upload(&PAGES)?, &mut stream.zeros(1)?).plan(1, 1)?.cuda_source();
    assert!(source.contains("alignas(128) Line own[3]") && !source.contains("aligned_lines"), "{source}");
    Ok(())
}

static SMALL: Global<f32> = Global::new(0.0);
static PAGE: Global<Page> = Global::new(Page([5.0; 4]));

#[kernel]
fn in_device_memory(pages: &[Page], out: &mut [u64; 4]) {
    let changed = u64::from(PAGE.get().0[3] != 5.0);
    *out = [excess(SMALL.get(), 4), excess(&PAGE.get().0[0], 4096), excess(&pages[1].0[0], 4096), changed];
}

#[test]
fn globals_and_buffers_are_aligned() -> Result<()> {
    let stream = stream();
    let (mut out, pages) = (stream.upload(&[[1; 4]])?, stream.upload(&PAGES)?);
    check!(stream, out, in_device_memory(&pages, &mut out), ["rem.u64"])
}
