//! The methods that sort, search, rearrange and cut slices.

use warpsmith::prelude::*;
use warpsmith_tests::agree;

/// Numbers below `limit`, in no order.
#[device]
fn scattered<const N: usize>(seed: u32, limit: u32) -> [u32; N] {
    std::array::from_fn(|index| ((index as u32 + seed).wrapping_mul(2_654_435_761) >> 9) % limit)
}

/// A number that tells the parts, and their order, from others.
#[device]
fn digest<'a>(parts: impl Iterator<Item = &'a [u32]>) -> u32 {
    parts.fold(1, |hash, part| {
        part.iter().fold(hash.wrapping_mul(37), |hash, n| hash.wrapping_mul(11).wrapping_add(n + 1))
    })
}

#[test]
fn slices_of_any_length_are_sorted() {
    agree!((seed: u32 = 5) -> [[u32; 70]; 9] {
        [0, 1, 2, 19, 20, 21, 32, 63, 70].map(|len| {
            let mut items = scattered::<70>(seed + len as u32, 50);
            items[..len].sort_unstable();
            items
        })
    });
    agree!((seed: u32 = 5) -> [u32; 30] {
        let mut items = scattered::<30>(seed, 1 << 20);
        items[..9].sort_unstable_by(|a, b| b.cmp(a));
        items[9..].sort_unstable_by_key(|n| n.reverse_bits());
        items
    });
    agree!((index: usize = 11) -> [u32; 3] {
        let mut items = scattered::<30>(1, 1000);
        let (below, &mut nth, above) = items.select_nth_unstable(index);
        [*below.iter().max().unwrap(), nth, *above.iter().min().unwrap()]
    });
    agree!((index: usize = 3) -> u32 { *[1, 2, 3].select_nth_unstable_by_key(index, |n| *n).1 } => fault Panic);
}

#[test]
fn sorted_slices_are_searched() {
    agree!((len: usize = 5) -> [[usize; 4]; 9] {
        let items = &[1u32, 3, 3, 3, 7, 0][..len];
        std::array::from_fn(|n| {
            let code = |found: Result<usize, usize>| found.unwrap_or_else(|at| at + 100);
            [
                code(items.binary_search(&(n as u32))),
                code(items[..n % 3].binary_search_by_key(&n, |&n| n as usize)),
                items[..n % 6].is_sorted_by(|a, b| a < b) as usize,
                items[n % 5..].is_sorted_by_key(|n| n % 7) as usize,
            ]
        })
    });
}

#[test]
fn items_are_rearranged() {
    agree!((n: usize = 2) -> [[u32; 7]; 6] {
        let mut all = [[1, 2, 3, 4, 5, 6, 7]; 6];
        let [a, b, c, d, e, f] = &mut all;
        a.rotate_left(n);
        b.rotate_right(n);
        c.copy_within(..4, n);
        d.copy_within(n..=5, 1);
        e[..n].swap_with_slice(&mut a[5..]);
        f[n..4].clone_from_slice(&b[..n]);
        let [x, y] = f.get_disjoint_mut([0, 6]).unwrap();
        std::mem::swap(x, y);
        f[1] = f.get_disjoint_mut([n, 2]).is_err() as u32 + f.get_disjoint_mut([n, 7]).is_err() as u32;
        all
    });
    agree!((n: usize = 2) -> [u8; 3] { let mut all = [1, 2, 3]; all.copy_within(..2, n); all } => fault Panic);
    agree!((n: usize = 4) -> [u8; 3] { let mut all = [1, 2, 3]; all.rotate_left(n); all } => fault Panic);
}

#[test]
fn ends_are_matched_and_taken() {
    agree!((n: u32 = 1) -> [[u32; 10]; 5] {
        std::array::from_fn(|len| {
            let mut items = [n, 2, 3, 4];
            if let Some(last) = items[..len].last_chunk_mut::<2>() {
                last[0] += 10;
            }
            let mut items = &items[..len];
            [
                items.starts_with(&[1, 12]) as u32 + 2 * items.ends_with(&[4]) as u32,
                digest(items.strip_prefix(&[1]).into_iter().chain(items.strip_suffix(&[12, 3]))),
                items.first_chunk::<3>().map_or(0, |chunk| chunk[2]),
                items.split_last_chunk::<1>().map_or(0, |(rest, [last])| last * rest.len() as u32),
                items.split_at_checked(2).map_or(0, |(a, b)| digest([a, b].into_iter())),
                digest(items.as_rchunks::<3>().1.iter().map(|chunk| &chunk[..])),
                (items < [1, 12, 3].as_slice()) as u32,
                items.cmp(&[1, 2]) as u32,
                *items.split_off_first().unwrap_or(&0),
                *items.split_off_last().unwrap_or(&0) + items.len() as u32,
            ]
        })
    });
}

#[test]
fn slices_are_cut_from_either_end() {
    agree!((seed: u32 = 2) -> [[u32; 13]; 12] {
        std::array::from_fn(|len| {
            let mut all = scattered::<12>(seed + len as u32, 3);
            all.split_mut(|n| *n == 1).for_each(|part| part.reverse());
            let (items, is_zero) = (&all[..len], |n: &u32| *n == 0);
            [
                digest(items.rchunks(3)),
                digest(items.rchunks(4).rev()),
                digest(items.rchunks_exact(3)),
                digest(items.chunk_by(|a, b| a <= b)),
                digest(items.chunk_by(|a, b| a <= b).rev()),
                digest(items.split(is_zero)),
                digest(items.split(is_zero).rev()),
                digest(items.rsplit(is_zero)),
                digest(items.splitn(len % 4, is_zero)),
                digest(items.rsplitn(2, is_zero)),
                digest(items.split_inclusive(is_zero)),
                digest(items.split_inclusive(is_zero).rev()),
                digest(items.windows(2).by_ref().rev()),
            ]
        })
    });
}
