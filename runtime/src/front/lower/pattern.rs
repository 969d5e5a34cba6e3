//! Patterns: each test jumps away if it fails, so that later parts may rely on it.

use warpsmith_compiler::ir::{Binary, Label, Operand, Scalar, StmtKind};

use super::hidden::is_never_made;
use super::merge::Merge;
use super::value::{Place, Val};
use super::{Lowered, Lowerer};
use crate::front::syntax::{LocalId, Mode, Node, Pat, Path};
use crate::front::ty::{Kind, Ty};

/// The most combinations of alternatives that are tried one by one.
const MAX_COMBINATIONS: usize = 256;

fn children(pattern: &'static Pat) -> Vec<&'static Pat> {
    match pattern {
        Pat::Bind(_, _, Some(inner)) | Pat::Deref(inner) | Pat::Typed(inner, _) => vec![inner],
        Pat::Tuple(_, parts) | Pat::Slice(parts) | Pat::Or(parts) => parts.iter().collect(),
        Pat::Struct(_, fields) => fields.iter().map(|(_, part)| part).collect(),
        _ => Vec::new(),
    }
}

fn any(pattern: &'static Pat, test: &dyn Fn(&Pat) -> bool) -> bool {
    test(pattern) || children(pattern).into_iter().any(|part| any(part, test))
}

pub(super) fn binds(pattern: &'static Pat, modes: &[Mode]) -> bool {
    any(pattern, &|part| matches!(part, Pat::Bind(_, mode, _) if modes.contains(mode)))
}

/// The locals that `pattern` binds, in order.
pub(super) fn locals(pattern: &'static Pat) -> Vec<LocalId> {
    let own = if let Pat::Bind(local, ..) = pattern { Some(*local) } else { None };
    let mut all: Vec<_> = children(pattern).into_iter().flat_map(locals).chain(own).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// Whether the alternatives of an `Or` need a copy each of the bindings and guard. In Rust, a guard that fails is tried
/// again with the next alternative that matches.
fn is_expanded(choice: &'static Pat, has_guard: bool) -> bool {
    let may_overlap = |part: &Pat| !matches!(part, Pat::Or(_) | Pat::Number(_) | Pat::Struct(_, []));
    any(choice, &|part| matches!(part, Pat::Bind(..)) || (has_guard && may_overlap(part)))
}

/// Each way to pick an alternative at every expanded `Or`, in the order that Rust tries them.
fn combinations(pattern: &'static Pat, has_guard: bool) -> Option<Vec<Vec<usize>>> {
    let mut all = Vec::new();
    match pattern {
        Pat::Or(_) if !is_expanded(pattern, has_guard) => all.push(Vec::new()),
        Pat::Or(cases) => {
            for (index, case) in cases.iter().enumerate() {
                all.extend(combinations(case, has_guard)?.into_iter().map(|rest| [vec![index], rest].concat()));
            }
        }
        _ => {
            all.push(Vec::new());
            for part in children(pattern) {
                let next = combinations(part, has_guard)?;
                all = all.iter().flat_map(|first| next.iter().map(move |rest| [&first[..], rest].concat())).collect();
                all.truncate(MAX_COMBINATIONS + 1);
            }
        }
    }
    (all.len() <= MAX_COMBINATIONS).then_some(all)
}

/// The state of one attempt to match.
struct Attempt<'a> {
    /// Where to go on a mismatch. Without it, the pattern is known to match.
    fail: Option<Label>,
    picks: std::slice::Iter<'a, usize>,
    has_guard: bool,
}

impl Lowerer<'_> {
    /// Goes on, with the pattern's locals bound, if `place` matches and the guard holds. Otherwise leaves `fail`.
    pub(super) fn bind_pattern(
        &mut self,
        pattern: &'static Pat,
        place: &Place,
        guard: Option<Node>,
        fail: Option<Label>,
    ) -> Lowered<()> {
        let Some(combinations) = combinations(pattern, guard.is_some()) else {
            return self
                .refuse(format!("this pattern has over {MAX_COMBINATIONS} alternatives; split it into several arms"));
        };
        let attempt = |this: &mut Self, picks: &[usize], fail| {
            this.test(
                pattern,
                place.clone(),
                false,
                &mut Attempt { fail, picks: picks.iter(), has_guard: guard.is_some() },
            )?;
            guard.zip(fail).map_or(Ok(()), |(guard, fail)| this.require(guard, fail))
        };
        if let [only] = &combinations[..] {
            return attempt(self, only, fail);
        }
        let mut merge = Merge::new(None);
        self.first_of(combinations.len(), fail, |this, index, fail| {
            attempt(this, &combinations[index], fail)?;
            this.deliver_bindings(pattern, &mut merge)
        })?;
        self.collect_bindings(pattern, merge)
    }

    /// Tries `count` cases in order until one does not leave the label that it is given.
    fn first_of(
        &mut self,
        count: usize,
        fail: Option<Label>,
        mut case: impl FnMut(&mut Self, usize, Option<Label>) -> Lowered<()>,
    ) -> Lowered<()> {
        self.block(|this, done| {
            for index in 0..count - 1 {
                this.block(|this, next| {
                    case(this, index, Some(next))?;
                    this.jump(StmtKind::Break(done))
                })?;
            }
            case(this, count - 1, fail)
        })
    }

    /// With `collect_bindings`, carries a pattern's locals out of the block that matched it.
    pub(super) fn deliver_bindings(&mut self, pattern: &'static Pat, merge: &mut Merge) -> Lowered<()> {
        let places: Vec<_> = locals(pattern).into_iter().filter_map(|local| self.local_place(local)).collect();
        let values = places.iter().map(|place| self.read(place)).collect::<Result<Vec<_>, _>>()?;
        self.deliver(merge, Val::tuple(values))
    }

    pub(super) fn collect_bindings(&mut self, pattern: &'static Pat, merge: Merge) -> Lowered<()> {
        let values = self.collect(merge)?.parts();
        locals(pattern).into_iter().zip(values).for_each(|(local, value)| self.bind(local, value));
        Ok(())
    }

    /// Leaves `fail` unless `a op b`.
    pub(super) fn expect(&mut self, a: Operand, op: Binary, b: Operand, fail: Option<Label>) -> Lowered<()> {
        let Some(fail) = fail else { return Ok(()) };
        let holds = self.ir.binary(op, a, b);
        self.jump_unless(holds, StmtKind::Break(fail))
    }

    /// `by_ref` is Rust's default binding mode: whether a reference was passed through on the way here.
    fn test(&mut self, pattern: &'static Pat, place: Place, by_ref: bool, attempt: &mut Attempt<'_>) -> Lowered<()> {
        match *pattern {
            Pat::Wild | Pat::Rest => return Ok(()),
            Pat::Bind(local, mode, inner) => {
                if let Some(inner) = inner {
                    self.test(inner, place.clone(), by_ref, attempt)?;
                }
                let value = match mode {
                    Mode::Default if !by_ref || self.local(local).is_mutable => self.read(&place)?,
                    _ => self.borrow(&place, mode == Mode::RefMut)?,
                };
                self.bind(local, value);
                return Ok(());
            }
            Pat::Typed(inner, ty) => {
                return self.typed(place, ty).and_then(|place| self.test(inner, place, by_ref, attempt));
            }
            Pat::Deref(inner) => {
                let place = self.read(&place).and_then(|reference| self.deref(reference))?;
                return self.test(inner, place, false, attempt);
            }
            Pat::Or(cases) if is_expanded(pattern, attempt.has_guard) => {
                let pick = attempt.picks.next().copied().unwrap_or(0);
                return self.test(&cases[pick], place, by_ref, attempt);
            }
            Pat::Or(cases) => {
                return self.first_of(cases.len(), attempt.fail, |this, index, fail| {
                    this.test(
                        &cases[index],
                        place.clone(),
                        by_ref,
                        &mut Attempt { fail, picks: [].iter(), has_guard: false },
                    )
                });
            }
            _ => {}
        }
        let by_ref = by_ref || place.ty.indirections() > 0;
        let place = self.peel(place, 0)?;
        match *pattern {
            Pat::Constant(slot) => self.match_constant(slot, &place, attempt.fail),
            Pat::Tuple(path, parts) => {
                let fields = match path {
                    Some(path) => self.enter_variant(place, path, attempt.fail)?,
                    None if place.ty.kind() == Some(&Kind::Tuple) => place,
                    None => return self.mismatch("match this"),
                };
                let count = fields.ty.as_struct().map_or(0, |fields| fields.fields.len());
                let rest = parts.iter().position(|part| matches!(part, Pat::Rest));
                for (index, part) in parts.iter().enumerate().filter(|&(index, _)| Some(index) != rest) {
                    let is_after_rest = rest.is_some_and(|rest| index > rest);
                    let field = self.field(&fields, if is_after_rest { count + index - parts.len() } else { index })?;
                    self.test(part, field, by_ref, attempt)?;
                }
                Ok(())
            }
            Pat::Struct(path, parts) => {
                let fields = self.enter_variant(place, path, attempt.fail)?;
                parts.iter().try_for_each(|(name, part)| {
                    let field = self.named_field(&fields, name)?;
                    self.test(part, field, by_ref, attempt)
                })
            }
            Pat::Slice(parts) => self.test_slice(parts, &place, by_ref, attempt),
            Pat::Range(start, end, inclusive) => {
                self.test_bound(&place, Binary::Ge, start, attempt.fail)?;
                self.test_bound(&place, if inclusive { Binary::Le } else { Binary::Lt }, end, attempt.fail)
            }
            _ => self.test_bound(&place, Binary::Eq, Some(pattern), attempt.fail),
        }
    }

    fn test_bound(&mut self, place: &Place, op: Binary, bound: Option<&Pat>, fail: Option<Label>) -> Lowered<()> {
        let bound = match bound {
            Some(&Pat::Number(number)) => self.number(number, &place.ty)?,
            Some(&Pat::Constant(slot)) => self.constant(slot, "")?,
            _ => return Ok(()),
        };
        let (value, Some(fail)) = (self.read(place)?, fail) else { return Ok(()) };
        let holds = self.test_numbers(op, &value, &bound)?;
        self.jump_unless(holds, StmtKind::Break(fail))
    }

    /// The fields of a struct, or those of an enum's variant once it is known to be that one.
    fn enter_variant(&mut self, place: Place, path: Path, fail: Option<Label>) -> Lowered<Place> {
        let (Some(number), _) = self.variant(&place.ty, path)? else { return Ok(place) };
        let fields = self.field(&place, number + 1)?;
        if is_never_made(&fields.ty) {
            return self.jump(fail.map_or(StmtKind::Return, StmtKind::Break));
        }
        let actual = self.variant_number(&place)?;
        self.expect(actual, Binary::Eq, Operand::integer(Scalar::U32, number as i128), fail)?;
        Ok(fields)
    }

    /// The one field of `value` if it is this variant. Otherwise leaves `fail`. The result needs no statement, so it can
    /// be used outside the current block.
    pub(super) fn payload(&mut self, value: Val, variant: &'static str, fail: Label) -> Lowered<Val> {
        let fields = self.enter_variant(value.into(), Path::Named(variant), Some(fail))?;
        self.field(&fields, 0).and_then(|field| self.read(&field))
    }

    pub(super) fn is_variant(&mut self, place: &Place, number: usize) -> Lowered<Operand> {
        let actual = self.variant_number(place)?;
        Ok(self.ir.binary(Binary::Eq, actual, Operand::integer(Scalar::U32, number as i128)))
    }

    pub(super) fn if_variant(
        &mut self,
        place: &Place,
        number: usize,
        mut then: impl FnMut(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let is_it = self.is_variant(place, number)?;
        self.either(is_it, |this, is_it| if is_it { then(this) } else { Ok(()) })
    }

    fn test_slice(
        &mut self,
        parts: &'static [Pat],
        place: &Place,
        by_ref: bool,
        attempt: &mut Attempt<'_>,
    ) -> Lowered<()> {
        // A short array of numbers that is copied out item by item is read whole, which may be one wide access.
        let copies = !by_ref && parts.iter().all(|part| matches!(part, Pat::Bind(_, Mode::Default, None)));
        let whole = match &place.ty {
            Ty::Array(element, ..=16) if copies && matches!(**element, Ty::Scalar(_)) => Some(self.read(place)?.into()),
            _ => None,
        };
        let place = whole.as_ref().unwrap_or(place);
        let len = self.len(place)?;
        let rest = parts.iter().position(|part| matches!(part, Pat::Rest | Pat::Bind(_, _, Some(Pat::Rest))));
        let fixed = Operand::usize((parts.len() - usize::from(rest.is_some())) as u64);
        self.expect(len, if rest.is_some() { Binary::Ge } else { Binary::Eq }, fixed, attempt.fail)?;
        for (index, part) in parts.iter().enumerate() {
            let from_start = Operand::usize(index as u64);
            let item = match rest {
                Some(rest) if index == rest => {
                    let count = self.ir.binary(Binary::Sub, len, fixed);
                    let middle = self.subslice(place, from_start, count)?;
                    match (&place.ty, count.word(), self.address(&middle)) {
                        (Ty::Array(element, _), Some(count), (ptr, _)) => {
                            Place { copy_of: place.copy_of, ..Place::at(Ty::Array(element.clone(), count), ptr) }
                        }
                        _ => middle,
                    }
                }
                Some(rest) if index > rest => {
                    let index = self.ir.binary(Binary::Sub, len, Operand::usize((parts.len() - index) as u64));
                    self.item(place, index)?
                }
                _ => self.item(place, from_start)?,
            };
            self.test(part, item, by_ref, attempt)?;
        }
        Ok(())
    }
}
