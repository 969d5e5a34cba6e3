//! Which checks a launch proves away, what it says of the others, and that each variant still means the same.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

// ANCHOR: unprovable
#[kernel]
fn unprovable(a: &[u32], n: usize, out: &mut [u32]) {
    let i = thread_idx().x;
    let loaded = a[0] as usize;
    out[loaded] = 1;
    out[i.wrapping_sub(n)] = 2;
    out[i + 1] = 3;
}
// ANCHOR_END: unprovable

#[test]
fn a_kept_check_says_why_and_what_to_do() -> Result<()> {
    let stream = stream();
    let plan = unprovable(&stream.zeros(1)?, 1, &mut stream.zeros(8)?).plan(1, 8)?;
    let text: String = plan.kept_checks().iter().map(|check| format!("{check}\n")).collect();
    assert_eq!(text.replace("tests/tests/behaviour/checks/", ""), include_str!("proofs.txt"));
    Ok(())
}

/// Each kernel runs on 2 blocks of 32 threads with `n` = 50. It needs `$len` items: with those it keeps no check, and
/// with one fewer it keeps one and faults.
macro_rules! tight {
    ($($name:ident: $len:expr, |$a:ident, $n:ident| { $($body:tt)* })*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[device]
            fn read($a: &[f32], $n: usize) -> f32 {
                let _ = $n;
                $($body)*
            }

            #[kernel]
            fn probe($a: &[f32], $n: usize, out: &mut [f32]) {
                out[global_idx().x] = read($a, $n);
            }

            let stream = stream();
            let (a, mut out) = (stream.zeros($len)?, stream.zeros(64)?);
            let plan = probe(&a, 50, &mut out).plan(2, 32)?;
            assert_eq!(plan.kept_checks(), [], "{}", plan.cuda_source());
            stream.launch(2, 32, probe(&a, 50, &mut out))?;
            stream.synchronize()?;

            let short = a.slice(1..);
            assert_ne!(probe(&short, 50, &mut out).plan(2, 32)?.kept_checks(), []);
            stream.launch(2, 32, probe(&short, 50, &mut out))?;
            assert_eq!(stream.synchronize().unwrap_err().fault().map(Fault::kind), Some(FaultKind::OutOfBounds));
            Ok(())
        }
    )*};
}

tight! {
    a_row_as_a_slice: 64 * 50, |a, n| { let r = global_idx().x; a[r * n..(r + 1) * n][n - 1] }
    a_guard_before_a_difference: 14, |a, n| { let i = global_idx().x; if i >= n { a[i - n] } else { 0.0 } }
    a_guard_after_a_wrapping_difference: 50, |a, n| {
        let j = global_idx().x.wrapping_sub(1);
        if j < n { a[j] } else { 0.0 }
    }
    a_checked_difference: 14, |a, n| { match global_idx().x.checked_sub(n) { Some(j) => a[j], None => 0.0 } }
    an_assertion: 64, |a, n| { let i = global_idx().x; assert!(i < n + 14); a[i] }
    edges_by_equality: 50, |a, n| {
        let i = global_idx().x;
        if i >= n || i == 0 || i == n - 1 { 0.0 } else { a[i - 1] + a[i + 1] }
    }
    a_signed_neighbour: 50, |a, n| { a[(global_idx().x as isize - 3).clamp(0, n as isize - 1) as usize] }
    a_position_split_before_its_guard: 50, |a, n| {
        let i = global_idx().x;
        let (row, col) = (i / 10, i % 10);
        if i < n { a[col * 5 + row] } else { 0.0 }
    }
    a_mask_and_a_shift: 23, |a, n| { let i = global_idx().x; a[(i & 7) + (i >> 2)] }
    fields_beside_an_indexed_array: 50, |a, n| {
        let mut state = (n - 1, [0.0; 3], a, [[1.0; 2]; 9]);
        for i in 0..3 { state.1[i] = state.3[i * 4][i % 2]; }
        let copy = state;
        copy.2[copy.0] + copy.1[n % 3]
    }
    a_byte: 256, |a, n| { a[(a[0] - 1.0).to_bits().wrapping_sub(1) as u8 as usize] }
    the_last_step_of_a_range: 49, |a, n| { (0..n).step_by(16).map(|i| a[i]).sum() }
    the_last_step_of_a_while: 49, |a, n| {
        let (mut i, mut sum) = (0, 0.0);
        while i < n { sum += a[i]; i += 16; }
        sum
    }
    a_cursor_beside_the_counter: 148, |a, n| {
        let (mut at, mut sum) = (0, 0.0);
        for _ in 0..n { sum += a[at]; at += 3; }
        sum
    }
    a_count_that_only_sometimes_grows: 50, |a, n| {
        let (mut kept, mut sum) = (0, 0.0);
        for _ in 0..n { if a[kept] == 0.0 { kept += 1; sum += 1.0; } }
        sum
    }
    the_place_of_a_maximum: 50, |a, n| {
        let mut best = 0;
        for i in 1..n { if a[i] > a[best] { best = i; } }
        a[best]
    }
    a_window_cut_at_the_end: 50, |a, n| { let i = global_idx().x; (i..(i + 4).min(n)).map(|j| a[j]).sum() }
    a_binary_search: 50, |a, n| {
        let (mut low, mut high) = (0, n);
        while low < high {
            let middle = (low + high) / 2;
            if a[middle] <= 0.0 { low = middle + 1 } else { high = middle }
        }
        low as f32
    }
    the_pairs_of_a_sorting_network: 64, |a, n| {
        let (t, mut stride, mut sum) = (thread_idx().x, 32, 0.0);
        while stride > 0 { sum += a[2 * t - (t & (stride - 1)) + stride]; stride /= 2; }
        sum
    }
    the_sweep_of_a_scan: 64, |a, n| {
        let (t, mut stride, mut sum) = (thread_idx().x, 1, 0.0);
        while stride < 64 { if t < 32 / stride { sum += a[stride * (2 * t + 2) - 1]; } stride *= 2; }
        sum
    }
    an_array_of_offsets: 66, |a, n| {
        let (i, mut sum) = (global_idx().x + 1, 0.0);
        for dx in [-1, 0, 1] { sum += a[(i as isize + dx) as usize]; }
        sum
    }
    a_mapped_array: 67, |a, n| { [0, 1, 2, 3].map(|k| a[global_idx().x + k])[3] }
    positions_in_a_local_array: 50, |a, n| {
        let x = global_idx().x % n;
        let (places, mut sum) = ([x / 2, if x == 0 { n - 1 } else { x - 1 }], 0.0);
        for k in 0..2 { sum += a[places[k]]; }
        sum
    }
    an_offset_summed_over_axes: 3 * 50 + 15 * 2 + 1, |a, n| {
        let i = global_idx().x;
        let (position, strides) = ([i / 16, i % 16], [n, 2]);
        a[position.iter().zip(&strides).map(|(at, stride)| at * stride).sum::<usize>()]
    }
    a_scaled_float: 50, |a, n| { let i = (global_idx().x as f32 * ((n - 1) as f32 / 64.0)).floor() as usize; a[i] + a[i + 1] }
    a_clamped_float: 50, |a, n| { a[((a[0] - 1.0).abs() * 1e9).clamp(-3.0, n as f32 - 0.5).max(0.0) as i32 as usize] }
    a_guarded_float: 50, |a, n| { let x = a[0] + 49.5; if x < n as f32 { a[x as usize] } else { 0.0 } }
    a_constant_table: 10, |a, n| { const PLACES: [usize; 4] = [2, 9, 0, 4]; a[PLACES[global_idx().x % 4]] }
}

#[kernel]
fn overwritten(a: &[u32], out: &mut u32) {
    let (mut places, mut others) = ([0, 1, 2], [0, 1, 2]);
    let chosen = if a[0] == 0 { &mut places } else { &mut others };
    chosen[a[1] as usize] = 3;
    for place in places {
        *out += a[place];
    }
}

#[test]
fn a_local_array_that_is_written_through_a_reference_is_not_a_table() -> Result<()> {
    let stream = stream();
    stream.launch(1, 1, overwritten(&stream.zeros(3)?, &mut stream.zeros(1)?))?;
    assert_eq!(stream.synchronize().unwrap_err().fault().map(Fault::kind), Some(FaultKind::OutOfBounds));
    Ok(())
}

#[kernel]
fn strided(a: &[u32], strides: [usize; 2], out: &mut [u32]) {
    let at = thread_idx();
    out[at.y * 4 + at.x] = a[at.y * strides[0] + at.x * strides[1]];
}

#[test]
fn a_verdict_is_not_reused_for_other_arguments() -> Result<()> {
    let stream = stream();
    let (a, mut out) = (stream.upload(&Vec::from_iter(0..16))?, stream.zeros(16)?);
    for round in 0..700 {
        let strides = [round % 7, round / 7 % 6];
        let len = 1 + round * 5 % 16;
        let fits = 3 * (strides[0] + strides[1]) < len;
        assert_eq!(strided(&a.slice(..len), strides, &mut out).plan(1, (4, 4))?.kept_checks().is_empty(), fits);
        stream.launch(1, (4, 4), strided(&a.slice(..len), strides, &mut out))?;
        assert_eq!(
            stream.download(&out).ok().map(|out| out[15] as usize),
            fits.then_some(3 * (strides[0] + strides[1]))
        );
    }
    Ok(())
}

#[kernel]
fn pick(a: &[u32], b: &[u32], c: &[u32], d: &[u32], e: &[u32], which: &u32, out: &mut u32) {
    *out = match *which {
        0 => a[0],
        1 => b[0],
        2 => c[0],
        3 => d[0],
        _ => e[0],
    };
}

#[test]
fn past_the_cap_on_variants_no_check_is_lost() -> Result<()> {
    let stream = stream();
    let (numbers, mut out) = (stream.upload(&[0, 1, 2, 3, 4])?, stream.zeros(1)?);
    // Each choice of empty buffers proves something else.
    for present in (0..32).rev() {
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|bit| numbers.slice(bit..bit + (present >> bit & 1)));
        for which in 0..5 {
            stream.launch(1, 1, pick(&a, &b, &c, &d, &e, &numbers.slice(which..=which), &mut out))?;
            assert_eq!(stream.download(&out).ok(), (present >> which & 1 == 1).then(|| vec![which as u32]));
        }
    }
    Ok(())
}

#[kernel]
fn rows_of_four(input: &[f32], cols: usize, out: &mut [f32]) {
    let row = &input[block_idx().x * cols..][..cols];
    let [a, b, c, d] = row.as_chunks::<4>().0[thread_idx().x];
    out.as_chunks_mut::<4>().0[global_idx().x] = [d, c, b, a];
}

#[test]
fn an_access_is_wide_only_where_it_is_aligned() -> Result<()> {
    let stream = stream();
    let host: Vec<f32> = (0..64).map(|i| i as f32).collect();
    let (input, mut out) = (stream.upload(&host)?, stream.zeros(32)?);
    for (start, cols, wide) in [(0, 16, 2), (0, 17, 1), (1, 16, 0), (4, 20, 2)] {
        let input = input.slice(start..);
        let source = rows_of_four(&input, cols, &mut out).plan(2, 4)?.cuda_source();
        assert_eq!(source.matches("ws::Wide<float, 4>").count(), wide, "{source}");
        stream.launch(2, 4, rows_of_four(&input, cols, &mut out))?;
        let expected: Vec<_> = (0..32).map(|i| host[start + i / 16 * cols + ((i % 16) ^ 3)]).collect();
        assert_eq!(stream.download(&out)?, expected);
    }
    Ok(())
}

#[kernel]
fn look_up(table: &[f32], indices: &[u32], n: usize, out: &mut f32) {
    let mut sum = 0.0;
    for i in 0..n {
        sum = sum * 2.0 + table[indices[i] as usize];
    }
    *out = sum;
}

#[test]
fn a_loop_run_in_batches_gives_the_same_sum_and_the_first_fault() -> Result<()> {
    let stream = stream();
    let (table, mut out) = (stream.upload(&[1.0, 2.0, 3.0])?, stream.zeros(1)?);
    let good: Vec<u32> = (0..11).map(|i| i * i % 3).collect();
    for n in 0..=good.len() {
        let indices = stream.upload(&good)?;
        stream.launch(1, 1, look_up(&table, &indices, n, &mut out))?;
        assert_eq!(stream.download(&out)?[0], good[..n].iter().fold(0.0, |sum, &i| sum * 2.0 + (i + 1) as f32));

        let bad: Vec<u32> = (0..).zip(&good).map(|(at, &i)| if at < n as u32 { i } else { u32::MAX - at }).collect();
        let indices = stream.upload(&bad)?;
        let call = look_up(&table, &indices, 12, &mut out);
        assert!(call.plan(1, 1)?.cuda_source().contains("batch"));
        stream.launch(1, 1, call)?;
        let (text, index) = (stream.synchronize().unwrap_err().to_string(), bad.get(n).map_or(11, |&index| index));
        assert!(text.contains(&format!("the index is {index}")), "{text}");

        // The iterations behind a lone bad index must not hide it.
        let lone: Vec<u32> = (0..12).map(|at| if at == n { 7 } else { 0 }).collect();
        stream.launch(1, 1, look_up(&table, &stream.upload(&lone)?, 12, &mut out))?;
        assert!(stream.synchronize().unwrap_err().to_string().contains("the index is 7"));
    }
    Ok(())
}

#[device]
#[rustfmt::skip]
fn ten(mut step: impl FnMut()) {
    step(); step(); step(); step(); step(); step(); step(); step(); step(); step();
}

#[kernel]
fn long_sum(items: &[u32], out: &mut [u32]) {
    let t = block_idx().x;
    let (mut at, mut sum) = (t, out[t]);
    let mut step = || {
        sum ^= items[at];
        at += 1;
    };
    ten(|| ten(|| ten(|| (step(), step()).0)));
    out[t + 1] = sum;
}

#[test]
fn checks_past_the_budget_stay_and_say_so() -> Result<()> {
    let stream = Device::simulator().default_stream();
    let (items, mut out) = (stream.zeros(2000)?, stream.zeros(2)?);
    let plan = long_sum(&items, &mut out).plan(1, 1)?;
    let (kept, all) = (plan.kept_checks(), warpsmith::__private::check_count(&long_sum(&items, &mut out))?);
    assert!(!kept.is_empty() && kept.len() + 200 < all, "{} of {all}", kept.len());
    assert!(kept.iter().all(|check| check.to_string().contains("used up its budget for proofs")), "{}", kept[0]);

    // The simulator would call a fault at a site that was taken for proven an internal error. Each length may be a
    // variant of its own, which takes NVRTC seconds, so there are few.
    for len in [0, 111, 999, 1999] {
        stream.launch(1, 1, long_sum(&items.slice(..len), &mut out))?;
        let text = stream.synchronize().unwrap_err().to_string();
        assert!(text.contains(&format!("the index is {len}")) && !text.contains("internal"), "{text}");
    }
    stream.launch(1, 1, long_sum(&items, &mut out))?;
    stream.synchronize()
}
