//! Conversions and arithmetic, bit for bit against the `half` crate. One NaN is as good as another.

use super::*;

/// Each format's tests, on a seeded sample of bit patterns, and on a GPU on all of them.
macro_rules! format_tests {
    ($module:ident: $ty:ident) => {
        mod $module {
            use super::*;

            const EDGES: [$ty; 8] = [
                $ty::ZERO,
                $ty::MIN_POSITIVE_SUBNORMAL,
                $ty::MAX_SUBNORMAL,
                $ty::MIN_POSITIVE,
                $ty::ONE,
                $ty::MAX,
                $ty::INFINITY,
                $ty::NAN,
            ];

            fn edges() -> impl Iterator<Item = $ty> {
                EDGES.into_iter().flat_map(|x| [x, -x])
            }

            fn all() -> Vec<$ty> {
                (0..=u16::MAX).map($ty::from_bits).collect()
            }

            fn random(count: usize) -> impl Iterator<Item = $ty> {
                let mut random = fastrand::Rng::with_seed(16);
                (0..count).map(move |_| $ty::from_bits(random.u16(..)))
            }

            #[device]
            fn bits(x: $ty) -> u64 {
                if x.is_nan() { u64::MAX } else { x.to_bits() as u64 }
            }

            #[device]
            fn widened(x: $ty) -> [u64; 7] {
                let wide = |x: f64| if x.is_nan() { u64::MAX } else { x.to_bits() };
                let kind = [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_sign_positive()];
                let (back, flags) = ($ty::from_f32(x.to_f32()), packed(&kind));
                [wide(x.to_f32() as f64), wide(x.to_f64()), bits(back), flags, bits(-x), bits(x.signum()), x.to_bits() as u64]
            }

            #[device]
            fn narrowed(x: f64) -> [u64; 3] {
                [bits($ty::from_f32(x as f32)), bits($ty::from_f64(x)), bits($ty::from_f64_const(x))]
            }

            #[device]
            #[allow(clippy::op_ref, reason = "references have impls of their own")]
            fn combined([a, b]: [$ty; 2]) -> [u64; 12] {
                let mut x = [a; 5];
                x[0] += b;
                x[1] -= &b;
                x[2] *= b;
                x[3] /= b;
                x[4] %= b;
                let order = packed(&[a == b, a != b, a < b, a <= b, a > b, a >= b, a.partial_cmp(&b).is_none()]);
                let (low, high) = (bits(a.min(b)), bits(a.max(b)));
                [
                    bits(x[0]), bits(x[1]), bits(x[2]), bits(x[3]), bits(x[4]), bits(&a * &b - -&a / b), low, high,
                    bits(a.copysign(b)), bits(a.clamp($ty::NEG_ONE, $ty::ZERO)), order, a.total_cmp(&b) as i8 as u64,
                ]
            }

            /// The tie above each number's size, and its neighbours at each precision that a conversion might keep.
            fn around_ties(numbers: &[$ty]) -> Vec<f64> {
                let mut values = vec![f64::MAX, f64::MIN_POSITIVE, f64::INFINITY, f64::from_bits(0x7FF0_0000_0000_0001)];
                for &x in numbers.iter().filter(|x| x.is_finite()) {
                    let [here, next] = [x, $ty::from_bits(x.to_bits() + 1)].map($ty::to_f64);
                    let gap = if next.is_finite() { next - here } else { here - $ty::from_bits(x.to_bits() - 1).to_f64() };
                    let tie = (here + gap / 2.0).to_bits();
                    values.extend([0, 1, 1 << 29, 1 << 32].iter().flat_map(|d| [tie - d, tie + d]).map(f64::from_bits));
                }
                values
            }

            fn conversions(numbers: &[$ty]) -> Result<()> {
                same_everywhere!(widened: $ty => 7, numbers);
                same_everywhere!(narrowed: f64 => 3, &around_ties(numbers));
                Ok(())
            }

            fn arithmetic(pairs: &[[$ty; 2]]) -> Result<()> {
                same_everywhere!(combined: [$ty; 2] => 12, pairs);
                Ok(())
            }

            #[test]
            fn a_sample_converts_as_in_the_crate() -> Result<()> {
                conversions(&Vec::from_iter(edges().chain(random(2000))))
            }

            #[test]
            fn arithmetic_is_the_crates() -> Result<()> {
                let numbers: Vec<_> = random(4000).collect();
                let pairs = edges().flat_map(|a| edges().map(move |b| [a, b]));
                arithmetic(&Vec::from_iter(pairs.chain(numbers.as_chunks().0.iter().copied())))
            }

            mod gpu {
                use super::*;

                #[test]
                #[ignore = "needs a GPU"]
                fn at_scale_every_pattern_converts_and_combines_as_in_the_crate() -> Result<()> {
                    conversions(&all())?;
                    let partners = random(1 << 16).zip(edges().collect::<Vec<_>>().into_iter().cycle());
                    arithmetic(&Vec::from_iter(all().into_iter().zip(partners).flat_map(|(a, (b, c))| [[a, b], [c, a]])))
                }
            }
        }
    };
}

/// Asserts that a function gives the same words in a kernel as on the host, for each input.
macro_rules! same_everywhere {
    ($function:ident: $input:ty => $words:literal, $inputs:expr) => {{
        #[kernel]
        fn each(inputs: &[$input], out: &mut [[u64; $words]]) {
            for i in grid_stride(inputs.len()) {
                out[i] = $function(inputs[i]);
            }
        }

        let (stream, inputs): (_, &[$input]) = (stream(), $inputs);
        let mut out = stream.zeros(inputs.len())?;
        stream.launch(8, 128, each(&stream.upload(inputs)?, &mut out))?;
        for (&input, actual) in inputs.iter().zip(stream.download(&out)?) {
            assert_eq!(actual, $function(input), "{}({input:?})", stringify!($function));
        }
    }};
}

#[device]
fn packed(flags: &[bool]) -> u64 {
    flags.iter().fold(0, |all, &flag| all << 1 | flag as u64)
}

format_tests!(of_f16: f16);
format_tests!(of_bf16: bf16);
