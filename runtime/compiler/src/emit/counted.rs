//! The header of a counted loop: C's plain `for` wherever the counter cannot wrap, and a guarded step elsewhere.

use super::emitter::Emitter;
use super::expr::{Expr, type_name};
use super::helpers::Helper;
use crate::ir::{Direction, For};

impl Emitter<'_> {
    pub fn for_header(&mut self, counted: &For, is_small: bool) -> String {
        let variable = &self.kernel[counted.counter];
        let ty = variable.ty;
        let (start, end) = (self.number(counted.start), self.number(counted.end));
        let name = self.bind(counted.counter, &variable.name.clone().or_else(|| Some("i".into())));
        let i = Expr::atom(&name);
        let declare = |first: &Expr| format!("{} {name} = {}", type_name(ty), first.text);
        let (init, test, advance) = match counted.direction {
            Direction::Up { step } => {
                let last = self.ranges.of(counted.end).high - i128::from(!counted.inclusive);
                let cannot_wrap = is_small || last + self.ranges.of(step).high <= ty.max();
                let test = i.infix(if counted.inclusive { "<=" } else { "<" }, &end).text;
                let (by_one, step) = (step.word() == Some(1), self.number(step));
                if cannot_wrap {
                    (
                        declare(&start),
                        test,
                        if by_one { format!("++{name}") } else { format!("{name} += {}", step.text) },
                    )
                } else if counted.inclusive {
                    let step_up = self.call(Helper::Counting, "step_up", [i, step, end.with_type(ty)]);
                    self.while_more(declare(&start), &test, &step_up)
                } else {
                    let next = self.call(Helper::Counting, "next", [i, step, end.with_type(ty)]);
                    (declare(&start), test, format!("{name} = {}", next.text))
                }
            }
            Direction::Down if counted.inclusive => {
                let test = i.infix(">=", &start).text;
                if is_small || self.ranges.of(counted.start).low > ty.min() {
                    (declare(&end), test, format!("--{name}"))
                } else {
                    let step_down = self.call(Helper::Counting, "step_down", [i, start.with_type(ty)]);
                    self.while_more(declare(&end), &test, &step_down)
                }
            }
            Direction::Down
                if is_small
                    || ty.is_unsigned()
                    || self.ranges.of(counted.end).low.min(self.ranges.of(counted.start).low) > ty.min() =>
            {
                (declare(&end), i.postfix("--").infix(">", &start).text, String::new())
            }
            Direction::Down => {
                (declare(&end), self.call(Helper::Counting, "step_down", [i, start.with_type(ty)]).text, String::new())
            }
        };
        format!("for ({init}; {test}; {advance})").replace("; )", ";)")
    }

    /// For a loop that may visit every value of its type, so that no value of the counter can mean "done".
    fn while_more(&mut self, init: String, first_test: &str, step: &Expr) -> (String, String, String) {
        let more = self.names.fresh("more");
        (format!("{init}, {more} = {first_test}"), more.clone(), format!("{more} = {}", step.text))
    }
}
