//! How tokens are drawn.

use gpt2::Sampler;

/// How often each token is drawn, when their odds are 1 : 4 : 2 : 3.
fn shares(temperature: f32, top_k: usize) -> [f32; 4] {
    let (mut sampler, mut shares) = (Sampler::new(temperature, top_k, 7).unwrap(), [0.0; 4]);
    let logits = [1.0, 4.0, 2.0, 3.0].map(|odds: f32| odds.ln() - 120.0);
    (0..10_000).for_each(|_| shares[sampler.pick(&logits).unwrap() as usize] += 1e-4);
    shares
}

#[test]
fn draws_follow_the_temperature_and_top_k() {
    for (temperature, top_k, odds) in [
        (1.0, 0, [1.0, 4.0, 2.0, 3.0]),
        (1.0, 99, [1.0, 4.0, 2.0, 3.0]),
        (0.5, 4, [1.0, 16.0, 4.0, 9.0]),
        (1.0, 2, [0.0, 4.0, 0.0, 3.0]),
        (0.0, 0, [0.0, 1.0, 0.0, 0.0]),
        (1e-44, 0, [0.0, 1.0, 0.0, 0.0]),
    ] {
        let (shares, total) = (shares(temperature, top_k), odds.iter().sum::<f32>());
        let is_near = |(share, odds): (&f32, f32)| (share - odds / total).abs() <= odds.min(0.02);
        assert!(shares.iter().zip(odds).all(is_near), "{temperature}, {top_k}: {shares:?}");
    }
}

#[test]
fn numbers_that_are_not_finite_are_refused() {
    for temperature in [-1.0, f32::NAN, f32::INFINITY] {
        assert!(Sampler::new(temperature, 0, 0).is_err());
    }
    assert!(Sampler::new(1.0, 0, 0).unwrap().pick(&[0.0, f32::NAN]).is_err());
}
