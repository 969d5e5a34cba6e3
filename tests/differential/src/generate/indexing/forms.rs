//! The forms of kernels that index: what a range analysis should prove, beside near misses that it must not.
//!
//! They have four more holes. `small` is a low number, `touch x` reads or writes some memory at `x`, `leave` is a
//! jump, and `tick` ends a thread that has made too many passes, so that a loop may have any bounds. The loops with
//! no `tick` may never end. They have few states and change no memory, so that the simulator can tell.

pub const INTEGER: &str = "\
`T` + `T`
`T` + `small`
`T` + `small`
`T` `any + * -` `small`
`T` * `small` + `T`
`T` `any + - *` `T`
`T` `any / %` `any 1 2 3 4 8`
`T` `any / %` `T`
`T` `any / %` (`T` `any + |` 1)
`T` `any & | ^` `small`
`T` `any & | ^` `T`
`T` & !`any 1 3 7`
`T` `any << >>` `any 1 2 3`
`T` `any << >>` (`I` `any & %` `any 3 7 33 63`)
`T`.`any wrapping_shl wrapping_shr`(`u32`)
`T`.`any min max`(`T`)
`T`.`any min max`(`small`)
`T`.clamp(`any 0 1 2`, `any 2 7 8 100`)
`T`.`any wrapping saturating`_`any add sub mul`(`T`)
`T`.`any wrapping saturating`_`any add sub sub`(`small`)
`T`.wrapping_sub(`small`).wrapping_add(`small`)
`T`.wrapping_`any add mul`(`~T`) `any % & >> /` `any 3 7`
`T`.checked_`any add sub mul div`(`T`).unwrap_or(`small`)
`T`.`any wrapping_neg() wrapping_neg().wrapping_neg() rem_euclid(5) div_euclid(3)`
`T`.abs_diff(`T`) as `type T`
`T`.`any leading_zeros trailing_zeros count_ones`() as `type T`
!`T`
`I` as `type T`
`usize` as `type T`
`T` as `any u8 i8 u16 i16 u32 i32 i64` as `type T`
(`T` as `any u8 i8 u32 i32`).wrapping_`any add sub mul`(`any 1 2 100 127`) as `type T`
`bool` as `type T`
if `bool` { `T` } else { `T` }
{ let x = `T`; if x `any > >= != ==` `small` { x - `any 1 1 2` } else { x } }
{ let (x, y) = (`T`, `T`); if x `any > >= != <` y { x - y } else { y - x } }
{ let (x, y) = (`T`, `T`); (x + `small`) * y - x * y }
{ let (x, y) = (`T`, `T`); x.wrapping_add(y).wrapping_sub(`any x y`) }
{ let x = `T`; x - x `any / %` `any 2 4` }
{ let x = `T`; x / 4 * `any 3 4 4 5` + x % 4 }
match `T` { 0 => `T`, x @ 1..=4 => x - 1, x => x / 2 }";

pub const SIGNED: &str = "\
-`T`
`T`.`any abs wrapping_abs signum`()
`T` - `small`
`T` `any / %` -`any 1 2 3`
`T`.max(0)";

pub const INDEX: &str = "\
`T` * `any n m` + `T`
flat(`T`, `T`, `any n m`)
`T`.`any div_ceil next_multiple_of`(`any 2 4 n`)
`any a b out`.len() `any - - / %` `any 1 2`
`T` % `any a b out`.len()
`T`.min(`any a b out`.len() - `any 0 1 1`)
`any block_dim() grid_dim() block_idx() thread_idx() global_dim()`.`any x x y z`
warp::lane()
`any a b`[`T`] as usize `any % & + >>` `any 1 3 8`
table[`T` `any % &` 7] as usize
[n, m, `T`][`any thread_idx().z block_dim().z thread_idx().y`]
(`T` as `any isize i32` `any + -` `small`).`any max(0) clamp(0,7) abs()` as usize
(`T` as i32 + `I` as i32) as usize
(`T` as f32 * `any 0.1 0.5 0.7 1.0 1.5`) as usize
(`T` as f32 * (n as f32 / `any 3.0 7.0 16.0`) - `any 0.0 0.5 2.0`).`any floor ceil round abs sqrt`() as usize
(`any a b`[`T`] as f32 / `any t n` as f32).`any min(7.0) max(1.0).min(7.9) clamp(-1.0,7.0) clamp(1.0,8.0)` as i32 as usize
{ let x = `I` as f64 / `any t m` as f64; if `any x<8.0 x<=8.0 !(x>=8.0) x>1.0&&x<9.0` { x as usize } else { 0 } }
{ let (p, q) = ([`T`, `T`], [n, `any 1 m`]); let mut x = 0; for k in 0..2 { x += p[k] * q[k]; } x }";

pub const BOOL: &str = "\
`usize` `any < <= > >= == !=` `usize`
`usize` `any < <= > >= == !=` `small`
`usize` `any < <= > >=` `any a b out`.len()
`I` `any < <= > >= == !=` `I`
`I` `any < <= > >= == !=` `small`
`usize` % 2 == 0
`bool` `any && || & | ^ ==` `bool`
!`bool`
(`small`..`usize`).contains(&`usize`)";

pub const TOUCHES: &str = "\
see(sum, a[#] as u64);
see(sum, a[#] as u64);
see(sum, b[#] as u64);
see(sum, b[#] as u64);
atomic::add(&mut out[#], 1);
atomic::add(&mut out[#], 1);
atomic::store_relaxed(&mut tile[#], 1);
see(sum, `any table local`[# `any % & /` `any 7 8 9`] as u64);
local[usize::min(#, `any 7 7 7 8`)] = t as u32;
see(sum, item_or_last(`any a b`, #) as u64);
see(sum, `any a b`[`usize`..][#] as u64);
{ let v = `any a b`[`any 0 1 2 2 4 n 4*t 2*t 2*n`..].as_chunks::<4>().0[#]; \
    see(sum, (v[0] ^ v[1] << 4 ^ v[2] << 8 ^ v[3] << 12) as u64); }
{ let v = `any a b`[`any 0 1 2 n t 2*t`..].as_chunks::<2>().0[#]; see(sum, (v[0] ^ v[1] << 4) as u64); }";

pub const STATEMENTS: &str = "\
{ let x = `usize`; `touch x` }
{ let x = `usize`; `touch x` }
{ let x = `usize`; `let x usize``touch x` `do` }
{ let x = `I`; `let x I``do` see(sum, x as u64); }
{ let x = `I` as usize; `touch x` }
see(sum, `I` as u64);
{ let mut s = 0u32; for x in `any 0 1 t`..`any b[t] b[0] b[g+1]` as usize { \
    s = s.wrapping_mul(3) ^ a[`any b[x] b[x+t] (b[x]/2)` as usize]; } see(sum, s as u64); }
{ let mut s = 0u32; for x in (t..`usize` % 23).step_by(`any 1 2 3`) { `let x usize`let y = `usize`; \
    s ^= `any a b`[y] + table[b[x] as usize `any % /` `any 3 8 9`]; } see(sum, s as u64); }
{ let mut s = 0u32; for x in 0..b[t] as usize { let y = `any j j+x j/2`; s ^= a[y] ^ b[y]; \
    j = `any b[x] a[y] (b[x]%4)` as usize `any + *` `any 1 2`; } see(sum, s as u64); `touch j` }
{ let (mut s, mut y) = (0u32, 0usize); for x in 0..`usize` % 19 { s ^= `any a b table`[y]; y = b[x] as usize; \
    assert!(y < `any 8 20 22 a.len()`); } see(sum, s as u64); }
{ let x = (g + `small`) `any % % / & ^ | * << >>` (t + 1); `touch x` }
for x in [`usize`, `usize`, `usize`] { if `bool` { `any continue break`; } `touch x` }
{ let (mut p, mut x) = ([0usize; 3], `usize`); for k in (0..3).rev() { p[k] = x % `any 2 3 n`; x /= 2; } \
    for k in 0..`any 2 3 3 4` { let y = p[k] + x; `touch y` } }
{ let x = b[`usize`] as usize; see(sum, (a[x] ^ a[x + 1] ^ b[x `any / % *` `any 2 3 n`]) as u64); }
{ let x = (g * `small` + n) % (t + 1); see(sum, a[x] as u64); }
{ let mut x = 0usize; for y in 0..`any n m 5` { `tick`see(sum, b[x] as u64); if `bool` { x += `any 2 3 n`; continue; } \
    x += 1; } }
{ let s = i32::MAX as usize - `small`; for x in (s - t..=s).step_by(`any 1 2 8`) { let y = x + t - s; `touch y` } }
`place usize` = `usize`; `touch i`
`place usize` `any += -= *= /= %= >>= ^=` `any 1 2 3`; `touch i`
`place I` = `I`;
if `bool` { `do` }
if `bool` { `do` } else { `do` }
if `bool` { `place usize` = `usize`; } `touch i`
if `bool` { `leave`; } `do`
{ let x = `usize`; if x `any < < <= !=` `usize` { `touch x` } }
{ let x = `usize`; if x `any < < <= > ==` `usize` { `do` } else { `touch x` } }
{ let x = `usize`; if x `any >= >= > ==` `any n m a.len() out.len()` { `leave`; } `touch x` }
{ let (x, s) = (`usize`, `any a b`); if x + `any 0 1 2` `any < < <=` s.len() { see(sum, s[x + `any 0 1 2`] as u64); } }
{ let (x, s) = (`usize`, `any a b`); if x.wrapping_add(`any 1 2 n`) < s.len() { see(sum, s[x] as u64); } }
{ let (x, s) = (`usize`, `any a b`); if (x as `any u8 u32 i32` as usize) < s.len() { see(sum, s[x] as u64); } }
{ let (x, s) = (`I`, `any a b`); if x `any >= > !=` 0 && (x as i64) < s.len() as i64 { see(sum, s[x as usize] as \
    u64); } }
{ let (x, s) = (`usize`, `any a b`); if (x < s.len()) `any && && || & |` `bool` { see(sum, s[x] as u64); } }
{ let (x, s) = (`usize`, `any a b`); if !(x >= s.len() `any || || &&` `bool`) { see(sum, s[x] as u64); } }
{ let (x, y) = (`usize`, `usize`); if x `any < <=` n && y `any < <=` m { `touch x*m+y` } }
{ let (x, y) = (`usize`, `usize`); if x `any >= > !=` y { `touch x-y-1` } }
{ let x = `usize`; if x `any != >` 0 { `touch x-1` } }
{ let x = `I`; if x `any != > >=` 0 { see(sum, (`I` `any / %` x) as u64); } }
{ let x = `usize`; assert!(x `any < <= !=` `any n a.len() b.len() 40`); `touch x` }
if let Some(x) = inside(`usize`, `any n a.len() out.len()`) { `touch x` }
if let Some(x) = `usize`.checked_`any sub add mul`(`usize`) { `touch x` }
if let Some(&x) = b.get(`usize`) { let x = x as usize; `touch x` }
if i < a.len() { `do` see(sum, a[i] as u64); }
if i < a.len() { `any i+=1 j+=1 bump(&mut(i),1) bump(&mut(j),n) i/=2 std::mem::swap(&mut(i),&mut(j))`; see(sum, a[i] \
    as u64); }
{ let ok = i < b.len(); `do` if ok { see(sum, b[i] as u64); } }
{ let ok = `bool`; if i < a.len() { *either(ok, &mut i, &mut j) += 1; see(sum, a[i] as u64); } }
{ let mut s = a; if `bool` { s = b; } let x = `usize`; if x < `any a b s`.len() { see(sum, s[x] as u64); } }
{ let x = `usize`; let s = &a[x..`any x+n x+4 n`]; see(sum, s[`usize` `any % &` `any 3 4`] as u64); }
{ let (p, q) = b.split_at(`usize`); see(sum, `any p q`[`usize`] as u64); }
`label`for x in `any 0usize 0usize 1usize t`..`any n m 4 n+1` { `loop``let x usize``tick``do` }
`label`for x in `any 0usize 0usize 1usize t`..`any n m 4 n+1` { `loop``let x usize``tick``do` `touch x` }
`label`for x in (`usize``any .. ..=``usize`)`any .rev() .step_by(3) .step_by(m+1) .into_iter()` { \
    `loop``let x usize``tick``touch x` `do` }
`label`for x in (`small`..`any n n*m a.len() 17usize`).step_by(`any 2 3 4 m`) { `loop``tick``touch x+1` }
`label`for x in grid_stride(`any n n*m a.len() out.len()`) { `loop``let x usize``tick``touch x` }
`label`for x in (`I``any .. ..=``I`)`any .rev() .step_by(2) .step_by(1<<30) .step_by(n) .into_iter()` { \
    `loop``let x I``tick`see(sum, x as u64); `do` }
{ let s = `I`; `label`for x in (s`any .. ..=`s.saturating_add(`small`))`any .rev() .step_by(3) .into_iter()` { \
    `loop``let x I`see(sum, x as u64); `do` } }
for x in 0usize..`any n m 3` { `tick`for y in `any 0..m 0..x x..n 0..=x` { `tick``touch x*m+y` } }
for x in 0usize..`any n m 3` { `tick``touch i` i += `any 1 2 x m`; } `touch i`
for x in 0usize..`any n m 5` { `tick`if `bool` { j += 1; } `touch j` }
for x in 0usize..`any n m 5` { `tick`if i < a.len() { j = i; } `touch j` i = `usize`; }
for x in 0usize..`any n m 5` { `tick``touch i` (i, j) = (j, `any i+1 x i+j`); }
for (x, &y) in `any a b`.iter().enumerate()`any .skip(1) .rev() .take(n)` { `tick``touch x` }
for s in a.`any chunks chunks_exact windows`(`any 2 3 n`) { `tick`see(sum, s[`any 0 1 2`] as u64); }
{ let mut x = `usize`; `label`while x `any < < <= !=` `any n m a.len() 20` { `loop``let x usize``tick``touch x` `do` \
    x += `any 1 2 3 m`; } `touch x` }
{ let mut x = `usize`; `label`while x `any < <=` `any n a.len() 20` { `loop``mut x usize``tick`x += `any 1 2`; `do` \
    `touch x` } }
{ let mut x = `usize`; while x `any > > >= !=` `any 0 0 1` { `tick`if t < x { `touch t+x` } x `any /=2 >>=1 -=1 -=2`; \
    } `touch x` }
{ let mut x = `any 1usize 1usize t n`; while x `any < <=` `usize` { `tick``touch x` x `any *=2 <<=1 *=3 +=x`; } \
    see(sum, x as u64); }
{ let mut x = `I`; while x `any < <= > !=` `I` { `let x I``tick``do` x = x.wrapping_`any add sub mul`(`any 1 2 100`); \
    see(sum, x as u64); } }
{ let s = `usize`; let mut x = s; while x `any < <=` s + `small` { `tick``touch x-s` x += `any 1 2`; } }
{ let s = `usize`; let mut x = s; `label`loop { `loop``tick`if x `any > >= != <` s { `touch x` } x = \
    `any x+1 x/2 x*2 x.wrapping_sub(1) (x+1)%5`; if x == s || `bool` { break; } } }
{ let mut x = 0usize; let mut y = `usize`; while x < y { `tick`let h = (x + y) / 2; `touch h` if `bool` { x = h + 1; \
    } else { y = h; } } }
{ let mut y = 0usize; for x in 0usize..`any n m 4` { `tick`if x `any > >= !=` y { `touch x-y-1` } y = \
    `any x x+1 y+2`; } }
{ let (x, s) = (`usize`, `any a b`); if x `any >= >= >` s.len() { loop {} } see(sum, s[x] as u64); }
{ let x = `usize`; while x `any >= > ==` `any n a.len() out.len()` {} `touch x` }
{ let y = `usize`; let x = loop { let x = b[y] as usize; if x `any < <=` `any n a.len() out.len()` { break x; } }; \
    `touch x` }
{ let (mut x, y) = (`usize` as u8, `usize` as u8); while x `any != != < <= > >=` y { \
    x = x.`any wrapping_add wrapping_sub saturating_add saturating_sub wrapping_mul`(`any 0 1 1 2 (m%3)` as u8); } \
    let x = x as usize; `touch x` }
{ let mut x = `usize`; while x `any > >= !=` `any 0 1 n a.len()` { \
    x = `any x/2 x/2 (x>>1)|1 x&x.wrapping_sub(1) x%7 x.div_ceil(2) x.min(m)`; } `touch x` }
{ let mut x = `usize` % 23; while x `any < <= !=` `any 4 16 n%23` { if `any a b`[x] `any < >` `small` { continue; } \
    x = `any x+1 (x+2)%23 x*2%32 (b[x])` as usize; } `touch x` }
`label`{ `block`if `bool` { `leave`; } i = `usize`; } `touch i`";
