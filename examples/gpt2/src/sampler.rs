//! Picking a token from its logits, on the host.

use anyhow::{Result, ensure};
use fastrand::Rng;

pub struct Sampler {
    temperature: f32,
    top_k: usize,
    random: Rng,
}

impl Sampler {
    /// Draws from the `top_k` likeliest tokens, or from all if that is 0. A temperature of 0 always takes the likeliest.
    pub fn new(temperature: f32, top_k: usize, seed: u64) -> Result<Self> {
        ensure!(
            temperature.is_finite() && temperature >= 0.0,
            "the temperature is {temperature}; it must be a finite number, 0 or more"
        );
        let (temperature, top_k) = if temperature == 0.0 { (1.0, 1) } else { (temperature, top_k) };
        Ok(Self { temperature, top_k, random: Rng::with_seed(seed) })
    }

    pub fn pick(&mut self, logits: &[f32]) -> Result<u32> {
        ensure!(
            !logits.is_empty() && logits.iter().all(|logit| logit.is_finite()),
            "the model gave logits that are not finite; check its weights"
        );
        let mut candidates: Vec<(u32, f32)> = (0..).zip(logits.iter().copied()).collect();
        if (1..logits.len()).contains(&self.top_k) {
            candidates.select_nth_unstable_by(self.top_k, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            candidates.truncate(self.top_k);
            // Selection leaves them in no particular order, and a seed's text must not depend on that.
            candidates.sort_unstable_by_key(|&(token, _)| token);
        }
        let top = candidates.iter().fold(f32::MIN, |top, &(_, logit)| top.max(logit));
        let mut total = 0.0;
        let mut running_total = |logit: f32| {
            total += f64::from(((logit - top) / self.temperature).exp());
            total
        };
        let totals: Vec<f64> = candidates.iter().map(|&(_, logit)| running_total(logit)).collect();
        let draw = self.random.f64() * total;
        Ok(candidates[totals.partition_point(|&total| total <= draw).min(totals.len() - 1)].0)
    }
}
