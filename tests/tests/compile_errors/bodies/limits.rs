use warpsmith::prelude::*;

/// Makes a kernel whose body is `$last` after ten copies of `$part` for each `x`.
macro_rules! repeated {
    ($name:ident, $out:ident, [], [$($first:tt)*] [$($part:tt)*] [$($last:tt)*]) => {
        #[kernel]
        fn $name($out: &mut i32) { $($first)* $($part)* $($last)* }
    };
    ($name:ident, $out:ident, [x $($more:tt)*], $first:tt [$($p:tt)*] $last:tt) => {
        repeated!($name, $out, [$($more)*], $first [$($p)* $($p)* $($p)* $($p)* $($p)* $($p)* $($p)* $($p)* $($p)* $($p)*] $last);
    };
}

repeated!(sum_of_a_hundred, out, [x x], [*out =] [1 +] [1]);
repeated!(sum_of_ten_thousand, out, [x x x x], [*out =] [1 +] [1]);
repeated!(negations, out, [x x], [*out =] [- ! - ! - !] [1]);
repeated!(else_ifs, out, [x x], [] [if *out == 1 {} else if *out == 2 {} else] [{}]);
repeated!(statements, out, [x x x x], [] [*out += 1;] []);

macro_rules! parenthesised {
    ([] $inner:tt) => {
        #[kernel]
        fn parentheses(out: &mut i32) { *out = $inner; }
    };
    ([x $($more:tt)*] $inner:tt) => { parenthesised!([$($more)*] (((((((((($inner))))))))))); };
}

parenthesised!([x x x x x x x x x x x x x x x x x x x x] 1);

fn main() -> warpsmith::Result<()> {
    let stream = Device::simulator().default_stream();
    stream.launch(1, 1, sum_of_ten_thousand(&mut stream.zeros(1)?))
}
