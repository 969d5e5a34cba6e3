//! The forms of expressions and statements, one to a line: Rust with holes in backticks, which `holes.rs` explains.
//!
//! Every expression fixes its own type, so that it can be a method's receiver. No form leans on what Rust leaves
//! unspecified, and every loop is short. A name that some form brings into scope is bound only by forms that do so,
//! or that hide it.

pub const INTEGER: &str = "\
`type T`::try_from(`I`).unwrap_or(`~T`)
`type T`::from_le_bytes(`T`.to_be_bytes()[..].try_into().unwrap())
{ `freeze`let mut v = `[T`; v.sort_unstable(); v[`index`] }
{ `freeze`let mut v = `[I`; v.sort_unstable(); v.binary_search(&`I`).map_or_else(|at| at, |_| 9) as `type T` }
{ `freeze``EI,bool`.cmp(&`EI,bool`) as `type T` }
{ `freeze``chain I`.cmp(`[I`) as `type T` }
size_of::<`type U`>() as `type T`
`T` `any & | ^` `~T`
`~T` `any + - * & | ^` `T`
`T` `any + - * / %` `~T`
`T` `any / %` (`T` | 1)
`T` `any << >>` (`I` & 7)
`T` `any << >>` `any 0 1 5 7`
`T` `any << >>` `I`
!`T`
`V` as `type T`
`V` as `type T`
`type T`::from(`bool`)
(`W` >> `any 0 1 63 64 100`) as `type T`
((`I` as `type W`).wrapping_mul(`W`) `any / % ^` (`W` | 1)) as `type T`
((`u64` as u128 * `u64` as u128 + `u64` as u128) >> `any 32 64`) as `type T`
math::mul_high(`T`, `~T`)
(Wrapping(`T`) `any + - * / % ^` Wrapping(`T`)).0
{ let mut w = `any Wrapping Saturating`(`T`); w `any += -= *= |=` `T`; (!w).0 }
(Wrapping(`T`) `any << >>` `usize`).0
(Saturating(`T`) `any + - * /` Saturating(`T`)).0
NonZero::new(`T`).map_or(`T`, |x| x.`any saturating_mul max`(x).get())
`T`.`any checked_ilog2 checked_ilog10`().unwrap_or(99) as `type T`
letter(`u32`).to_ascii_`any lowercase uppercase`() as `type T`
letter(`u32`).to_digit(`any 2 10 36`).unwrap_or(99) as `type T`
number(`F`).classify() as `type T`
`T`.wrapping_`any add sub mul`(`~T`)
`T`.`any wrapping saturating`_`any add sub mul div`(`~T`)
`T`.`any wrapping_rem div_euclid rem_euclid min max`(`~T`)
`T`.`any wrapping_shl wrapping_shr rotate_left rotate_right wrapping_pow saturating_pow`(`~u32`)
`T`.pow(`u32` % 4)
`T`.`any wrapping_neg reverse_bits swap_bytes`()
`T`.`any count_ones count_zeros leading_zeros trailing_zeros leading_ones trailing_ones`() as `type T`
`T`.abs_diff(`~T`) as `type T`
`T`.checked_`any add sub mul div rem`(`~T`).unwrap_or(`~T`)
`T`.checked_`any shl shr pow`(`~u32`).unwrap_or(`~T`)
`T`.checked_neg().unwrap_or_default()
{ let (x, o) = `T`.overflowing_`any add sub mul div rem`(`~T`); x ^ o as `type T` }
{ let (x, o) = `T`.overflowing_`any shl shr pow`(`~u32`); x ^ o as `type T` }
{ let (x, o) = `T`.overflowing_neg(); x ^ o as `type T` }
`T`.clamp(`any 0 1 9`, `any 9 100`)
std::cmp::`any min max`(`T`, `~T`)
`type T`::from_`any le be`_bytes(`T`.to_`any le be`_bytes())
(`T` `any | ^` 1).`any isqrt ilog2`() as `type T`
number(`F`).to_bits() as `type T`
{ `freeze``I`.cmp(&`I`) as `type T` }
{ `freeze`number(`F`).total_cmp(&number(`F`)) as `type T` }
{ `freeze``chain U`.count() as `type T` }
{ `freeze``chain U`.position(|x| `closure bool``let x U``bool`).unwrap_or(9) as `type T` }
{ `freeze``chain T`.`any min max`().unwrap_or(`~T`) }
{ `freeze``chain T`.`any sum product`::<`type T`>() }";

pub const SIGNED: &str = "\
-`T`
`T`.`any abs signum wrapping_abs saturating_abs saturating_neg`()
`T`.`any unsigned_abs cast_unsigned`() as `type T`
`T`.checked_`any abs isqrt`().unwrap_or(`~T`)
`T`.`any wrapping saturating`_`any add sub`_unsigned(`T`.cast_unsigned())";

pub const UNSIGNED: &str = "\
`T`.`any div_ceil next_multiple_of`(`~T`)
`T`.next_power_of_two()
`T`.checked_next_multiple_of(`~T`).unwrap_or(`~T`)
`T` `any / %` NonZero::new(`T`).unwrap_or(NonZero::<`type T`>::MAX)
`T`.`any wrapping saturating`_add_signed(`~S`)
`T`.checked_add_signed(`~S`).unwrap_or(`~T`)
(`T`.is_power_of_two() ^ `T`.is_multiple_of(`~T`)) as `type T`";

// Adding zero hides which of two zeros `min` and `max` chose.
pub const FLOAT: &str = "\
`T` `any + - * / %` `~T`
`~T` `any + - * /` `T`
`T` * `T` `any + -` `T`
-`T`
`V` as `type T`
`I` as `type T`
`W` as `type T`
`T`.next_`any up down`()
`T`.`any abs sqrt floor ceil trunc round round_ties_even`()
`T`.`any fract recip signum to_degrees to_radians`()
`T`.`any min max`(`~T`) + 0.0
`T`.`any div_euclid rem_euclid`(`~T`)
`T`.copysign(number(`T`))
`T`.mul_add(`~T`, `~T`)
`T`.clamp(`any -1.5 0.25`, `any 0.25 1e9`)
{ `freeze``chain T`.`any sum product`::<`type T`>() }";

pub const BOOL: &str = "\
{ `freeze``PV,I` `any == != < >=` `PV,I` }
{ `freeze``EV,I` `any == != <= >` `EV,I` }
{ `freeze``[V` `any < >=` `[V` }
{ `freeze``slice I`.`any starts_with ends_with`(&`[I`[..`any 0 1 2`]) }
{ `freeze``chain V`.is_sorted() }
`V` `any < <= > >= == !=` `~V`
`I` `any < <= > >= == !=` `~I`
`~V` `any < <= > >=` `V`
`T` `any && || && || & | ^ == <` `T`
!`T`
`W` `any < <= > >= == !=` `~W`
`u8`.is_ascii_`any alphabetic digit hexdigit punctuation whitespace control`()
matches!(letter(`u32`), 'a'..='z' | '\\0'..'!' | 'é')
letter(`u32`) `any < == >=` letter(`u32`)
`F`.is_`any nan finite infinite normal subnormal`()
number(`F`).is_sign_`any negative positive`()
matches!(`I`, `pattern I` | `pattern I`)
`?U`.`any is_some is_none`()
`?U`.`any is_some_and is_none_or`(|x| `closure T``let x U``T`)
(`V``any .. ..=``V`).contains(&`V`)
{ `freeze``(V,I` `any == != < >=` `(V,I` }
{ `freeze``[V` `any == !=` `[V` }
{ `freeze``?V` `any == !=` `?V` }
{ `freeze``[V`.contains(&`V`) }
{ `freeze``chain U`.`any any all`(|x| `closure T``let x U``T`) }";

pub const ARRAY: &str = "\
std::array::from_fn::<`type A`, 4, _>(|i| `closure A``let i usize``A`)
{ let mut v = `T`; v.`any rotate_left rotate_right`(`usize` % 5); v }
{ let mut v = `T`; v.copy_within(`any ..2 1..3 2..`, `usize` % 3); v }
{ let mut v = Ring(`T`); v[`I` as i64] = `A`; v.reverse(); v.0 }
[`A`, `~A`, `~A`, `~A`]
[`A`; 4]
`[U`.map(|x| `closure A``let x U``A`)";

pub const OPTION: &str = "\
`T`.ok_or(`U`).`any ok() into_iter().next_back()`
[`A`].map(Some)[0]
{ `freeze``chain A`.chain(`[A`).nth(`usize` % 7) }
{ `freeze``chain U`.filter_map(|x| `closure T``let x U``T`).last() }
{ `freeze``chain U`.flat_map(|x| `closure T``let x U``T`).nth(`any 0 1`) }
{ `freeze``chain A`.`any take_while skip_while`(|&x| `closure bool``let x A``bool`).last() }
{ `freeze`match `chain A`.peekable() { mut it => { it.next_if(|&x| `closure bool``let x A``bool`); it.peek().copied() } } }
{ `freeze`let mut it = `[A`.into_iter(); it.next_back(); it.nth_back(`usize` % 4) }
{ `freeze`Turns(`[A`, `u8` % 6).`any skip step_by`(2).last() }
{ `freeze`repeated(`A`, `u8` % 3).chain(`T`).rev().nth(1) }
{ `freeze``chain U`.try_fold(`A`, |y, x| `closure T``let y A``let x U``T`) }
Some(`A`)
`bool`.then_some(`A`)
`bool`.then(|| `closure A``A`)
`T`.`any or xor and`(`T`)
`?U`.map(|x| `closure A``let x U``A`)
`?U`.and_then(|x| `closure T``let x U``T`)
`T`.filter(|&x| `closure bool``let x A``bool`)
`T`.or_else(|| `closure T``T`)
`place T`.take()
{ `freeze``[A`.get(`usize` % 6).copied() }
{ `freeze``slice A`.`any first last`().copied() }
{ `freeze``chain A`.next() }
{ `freeze``chain A`.find(|&x| `closure bool``let x A``bool`) }
{ `freeze``chain A`.reduce(|x, y| `closure A``let x A``let y A``A`) }
(|| -> `type T` { `closure T`let x = `?U`?; `let x U``do` Some(`A`) })()";

pub const TUPLE: &str = "(`A`, `B`)";

pub const PAIR: &str = "\
Pair { a: `A`, b: `B` }
Pair { b: `B`, a: `A` }
Pair::<`type A`, `type B`> { b: `~B`, ..`T` }";

pub const SHAPE: &str = "\
Shape::<`type A`, `type B`>::One(`~A`)
Shape::Two { y: `B`, x: `A` }
if `bool` { Shape::<`type A`, `type B`>::Empty } else { `T` }";

/// Expressions of any type.
pub const ANY: &str = "\
Ring(`[T`)[`I` as i64]
{ let (cell, q) = (Cell::new(`T`), `T`); let set = |x| cell.set(x); if `bool` { set(q); } cell.get() }
{ let mut o = `?T`; *o.get_or_insert(`T`) }
both(`?U`.ok_or(`T`), `?T`.ok_or(`T`)).unwrap_or_else(|x| x)
`PT,U`.clone().a
apart(`T`, `T`, `bool`)
if `bool` { `T` } else { `~T` }
if `bool` { `jump` } else { `T` }
{ `do` `T` }
{ `place T` = `~T`; `T` }
{ let x = `U`; `let x U``T` }
`label`{ `block T`if `bool` { `jump` } `do` `T` }
{ let z = `T`; let mut n = 0u8; `let n u8``label`loop { `loop T`n += 1; if n > 3 { break z; } `do` } }
match `I` { `pattern I` | `pattern I` => `T`, x @ `pattern I` => `{``let x I``T``}`, _ => `~T` }
match `I` { x @ (`pattern I` | `pattern I`) if `{``let x I``freeze``bool` => `T``}`, x => `let x I``T` }
match (`I`, `bool`) { (`pattern I`, true) | (0, _) => `T`, (x, false) => `{``let x I``T``}`, _ => `T` }
match (`U`, `U`) { (x, _) | (_, x) if `{``let x U``freeze``bool``}` => `{``let x U``T``}`, _ => `T` }
match `EU,V` { Shape::One(x) | Shape::Two { x, .. } if `{``let x U``freeze``bool` => `T``}`, \
    Shape::Two { y, .. } => `{``let y V``T``}`, _ => `T` }
match `[I` { [(`pattern I`), .., x] | [_, x, 1, _] => `{``let x I``T``}`, _ => `T` }
if let Some(x) = `?U` { `{``let x U``T``}` } else { `T` }
{ let Pair { a: x, b: mut y } = `PU,T`; `let x U``mut y T``do` y }
`(T,U`.0
`PU,T`.b
`[T`[`index`]
{ `freeze``slice T`[`any 0 0 1`] }
`?T`.unwrap_or(`~T`)
`?T`.or(`bool`.then_some(`T`)).unwrap()
`?T`.unwrap_or_else(|| `closure T``T`)
`?U`.map_or(`T`, |x| `closure T``let x U``T`)
`try T`
`call T`
`call T`
{ let (p, q) = (`U`, `U`); let mut f = |x: `type U`| -> `type T` { `closure T``let x U``do` `T` }; f(p); f(q) }
{ let f = move |x: `type U`| -> `type T` { `{``hide (*r) (*b)``freeze``closure T``let x U``T``}` }; f(`U`) }
twice(`T`, |x| { `closure T``let x T``do` `T` })
{ let v = `borrow T`; std::mem::replace(v, `~T`) }
{ `freeze``chain U`.fold(`T`, |y, x| `closure T``let y T``let x U``T`) }";

pub const STATEMENTS: &str = "\
`label`for x in Turns(`[U`, `u8` % 6) { `loop``let x U``do` }
`label`for x in `?U`.into_iter().chain(`?U`) { `loop``let x U``do` }
`place U` = `~U`;
`place U` = `~U`;
`place V` = `~V`;
`place I` `any += -= *= /= %= ^= |= &=` `~I`;
`place I` `any ^= |= &=` `~I`;
`place I` `any <<= >>=` `I` & 7;
`place F` `any += -= *= /= %=` `~F`;
(`place U`, `place V`) = (`U`, `~V`);
[`place V`, .., `place V`] = `[V`;
{ let mut t = `[V`; `mut t [V`t[`index`] = `~V`; `do` `place V` = t[`index`]; }
{ let mut v = [`V`; 40]; v[`usize` % 40] = `~V`; let u = v; v[3] = `~V`; `place V` = `any v u`[`usize` % 40]; }
if `bool` { `do` `do` }
if `bool` { `do` } else { `do` }
if `bool` { `jump`; }
if `bool` { `do` `jump`; }
{ let Some(x) = `?U` else { `jump`; }; `let x U``do` }
assert!(`bool` || `bool` || `bool`);
`label`for x in 0..`I` % 5 { `loop``let x I``do` `do` }
{ let s = `I`; `label`for mut x in (s..=s.saturating_add(4))`any .rev() .step_by(3) .skip(1) .into_iter()` \
    { `loop``mut x I``do` } }
{ let s = `I`; `label`for x in (s.saturating_sub(5)..s)`any .rev() .step_by(2) .into_iter()` { `loop``let x I``do` } }
{ let v = `[U`; `label`for (i, &x) in v.iter().enumerate() { `loop``let i usize``let x U``do` } }
{ let mut n = `u8` % 4; `label`while n > 0 { `loop``let n u8`n -= 1; `do` `do` } }
{ let mut it = `[U`.into_iter(); `label`while let Some(x) = it.next() { `loop``let x U``do` } }
`label`{ `block``do` if `bool` { `jump`; } `do` }
{ let r = `borrow U`; `mut (*r) U`*r = `~U`; `do` }
{ let p = `bool`; let r = either(p, `borrow V`, `borrow V`); `mut (*r) V`*r = `~V`; `do` }
std::mem::swap(`borrow U`, `borrow U`);
if let Some(r) = `borrow ?U` { `mut (*r) U`*r = `~U`; }
if let Shape::Two { y: r, .. } = `borrow EU,V` { `mut (*r) V`*r = `~V`; }
{ let v = `borrow [U`; v.swap(`index`, `index`); }
{ let v = `borrow [U`; v[`range`].reverse(); }
{ let v = `borrow [U`; v[`range`].fill(`U`); }
{ let v = `borrow [U`; let (p, q) = v.split_at_mut(2); p.copy_from_slice(q); q[`usize` % 2] = `U`; }
{ let v = `borrow [U`; `label`for r in v[`range`].iter_mut() { `loop``mut (*r) U`*r = `~U`; `do` } }
{ let v = `borrow [U`; for p in v.chunks_mut(`usize` % 3 + 1) { p[0] = `U`; } }
{ let r = `borrow U`; `hide (*r)``freeze``chain V`.for_each(|x| { `closure``let x V``mut (*r) U`*r = `~U`; }); }
{ let mut k = 0u8; let z = `{``freeze``chain V``}`.map(|x| { k += 1; x })`any .skip(1) .take(2) .step_by(2)`\
    .fold(None, |_, x| Some(x)); `place I` ^= k as `type I`; if let Some(z) = z { `place V` = z; } }";

/// Iterators over `T` that can be reversed and know their length. They change no variable.
pub const SOURCES: &str = "\
`[T`.into_iter()
`slice T`.iter().copied()
`slice T`.iter().cloned()`any .rev() .skip(1).rev() .step_by(2).rev() .take(2).rev()`
(0..`u8` % 6).map(|x| `closure T``let x u8``T`)
`slice U`.iter().enumerate()`any .rev() .skip(1)`.map(|(i, &x)| `closure T``let i usize``let x U``T`)
`slice U`.iter().zip(`[V`)`any .rev() .take(3)`.map(|(&x, y)| `closure T``let x U``let y V``T`)
`[T`.`any chunks chunks_exact windows`(`usize` % 3 + 1)`any .rev() .skip(0)`.map(|s| s[s.len() - 1])";

/// What may follow an iterator over `T`.
pub const ADAPTERS: &str = "\
.`any skip take`(`usize` % 4)
.step_by(`usize` % 3 + 1)
.filter(|&x| `closure bool``let x T``bool`)
.map(|x| `closure T``let x T``T`)";
