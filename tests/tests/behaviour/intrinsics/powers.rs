//! `powf` with a simple constant exponent is exact, on every device.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

macro_rules! powers {
    ($($test:ident: $ty:ident,)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            #[device]
            fn power(x: $ty, exponent: $ty) -> $ty {
                x.powf(exponent)
            }

            #[kernel]
            fn powers(x: &[$ty], out: &mut [[$ty; 5]]) {
                let (i, x) = (thread_idx().x, x[thread_idx().x]);
                out[i] = [x.powf(0.0), x.powf(1.0), power(x, 2.0), x.powf(-1.0), x.powf(0.5)];
            }

            // Each power of these is exact or far from a tie, so the host's `powf` gives the nearest number too.
            let magnitudes = [0.0, 1.0, 2.25, 9.0, $ty::MIN_POSITIVE / 16.0, $ty::INFINITY, $ty::NAN];
            let (stream, bases) = (stream(), [magnitudes, magnitudes.map(|x| -x)].concat());
            let (x, mut out) = (stream.upload(&bases)?, stream.zeros(bases.len())?);
            assert!(!powers(&x, &mut out).plan(1, bases.len())?.cuda_source().replace("powers", "").contains("pow"));
            stream.launch(1, bases.len(), powers(&x, &mut out))?;
            for (base, found) in bases.into_iter().zip(stream.download(&out)?) {
                let expected = [0.0, 1.0, 2.0, -1.0, 0.5].map(|exponent| base.powf(std::hint::black_box(exponent)));
                assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{base}");
            }
            Ok(())
        }
    )*};
}

powers! {
    constant_powers_of_f32_need_no_call: f32,
    constant_powers_of_f64_need_no_call: f64,
}
