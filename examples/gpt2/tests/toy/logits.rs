//! The kernels against the reference.

use fastrand::Rng;
use gpt2::Model;
use serde_json::json;

use crate::reference;
use crate::toy::{Toy, VOCABULARY};

/// Of the error's norm, over that of the logits. One rounding to `bf16` is off by up to 0.004.
const TOLERANCE: f32 = 0.01;

#[track_caller]
pub fn assert_close(model: &Model, expected: &[f32]) {
    let actual = model.logits().unwrap();
    assert_eq!(actual.len(), expected.len());
    let error: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    let error = (error / expected.iter().map(|x| x * x).sum::<f32>()).sqrt();
    assert!(error < TOLERANCE, "the relative error is {error}");
}

fn random_tokens(count: usize) -> Vec<u32> {
    let mut random = Rng::with_seed(count as u64);
    (0..count).map(|_| random.u32(..VOCABULARY as u32)).collect()
}

/// Prefills `prompt` tokens and decodes `more`, checking the logits after each call.
fn check(toy: &Toy, model: &mut Model, prompt: usize, more: usize) {
    let tokens = random_tokens(prompt + more);
    let expected = reference::logits(toy, &tokens);
    model.prefill(&tokens[..prompt]).unwrap();
    assert_close(model, &expected[prompt - 1]);
    for position in prompt..tokens.len() {
        model.decode(tokens[position]).unwrap();
        assert_close(model, &expected[position]);
    }
}

#[test]
fn several_layers_and_heads_match_up_to_the_last_position() {
    let toy = Toy::new(128, 3, 7);
    check(&toy, &mut toy.model(), 1, 6);
}

#[test]
fn widths_of_several_passes_match_whether_the_last_is_full_or_not() {
    for width in [320, 512] {
        let toy = Toy::new(width, 1, 4);
        check(&toy, &mut toy.model(), 2, 1);
    }
}

/// Only through a second layer do the logits depend on every row of the first.
#[test]
fn prompts_match_on_both_sides_of_each_tiles_edge() {
    let toy = Toy::new(128, 2, 270);
    let (mut model, tokens) = (toy.model(), random_tokens(270));
    let expected = reference::logits(&toy, &tokens);
    for len in [269, 1, 63, 64, 65, 128, 129, 193, 256, 257] {
        // Other tokens go first, so that nothing which the last prompt left can be right.
        model.prefill(&random_tokens(len + 1)[1..]).unwrap();
        model.prefill(&tokens[..len]).unwrap();
        assert_close(&model, &expected[len - 1]);
        model.decode(tokens[len]).unwrap();
        assert_close(&model, &expected[len]);
    }
}

#[test]
fn attention_matches_across_the_end_of_a_span() {
    let toy = Toy::new(128, 1, 260);
    check(&toy, &mut toy.model(), 127, 12);
}

#[test]
#[ignore = "takes minutes"]
fn attention_matches_with_more_spans_than_one_batch() {
    let toy = Toy::new(64, 1, 1100);
    check(&toy, &mut toy.model(), 1098, 2);
}

#[test]
#[ignore = "takes minutes"]
fn the_widths_of_the_four_sizes_and_the_greatest_match() {
    for width in [768, 1024, 1280, 1600, 2048] {
        let toy = Toy::new(width, 1, 4);
        check(&toy, &mut toy.model(), 3, 1);
    }
}

#[test]
fn a_prefill_forgets_the_sequence_before_it() {
    let toy = Toy::small();
    let mut model = toy.model();
    check(&toy, &mut model, 6, 1);
    check(&toy, &mut model, 2, 2);
}

#[test]
fn the_configs_epsilon_is_used() {
    let mut toy = Toy::small();
    toy.config["layer_norm_epsilon"] = json!(0.5);
    check(&toy, &mut toy.model(), 2, 0);
}

#[test]
fn replaying_the_graph_repeats_the_step() {
    let (toy, stream) = (Toy::small(), warpsmith::Device::auto().unwrap().default_stream());
    let mut model = Model::load(&stream, &gpt2::Checkpoint::find(toy.save().path()).unwrap()).unwrap();
    model.prefill(&[1, 2]).unwrap();
    model.decode(3).unwrap();
    let first = model.logits().unwrap();
    stream.replay(model.decode_graph()).unwrap();
    assert_eq!(model.logits().unwrap(), first);
}

#[test]
fn a_sum_that_overflows_gives_nans_and_no_endless_wait() {
    let mut toy = Toy::small();
    toy.tensor("h.0.attn.c_attn.weight").numbers.fill(3e38);
    let mut model = toy.model();
    model.prefill(&[1, 2]).unwrap();
    assert!(model.logits().unwrap().iter().all(|logit| logit.is_nan()));
    model.decode(3).unwrap();
    assert!(model.logits().unwrap().iter().all(|logit| logit.is_nan()));
}

#[test]
fn tokens_that_do_not_fit_are_refused_and_change_nothing() {
    let toy = Toy::new(64, 1, 2);
    let mut model = toy.model();
    let refusal = |result: anyhow::Result<()>| result.unwrap_err().to_string();
    model.prefill(&[5]).unwrap();
    assert!(refusal(model.prefill(&[])).contains("no tokens"));
    assert!(refusal(model.prefill(&[1, 2, 3])).contains("has 3 tokens, but the model takes at most 2"));
    assert!(refusal(model.decode(257)).contains("token 257 is not among the model's 257"));
    model.decode(6).unwrap();
    assert!(refusal(model.decode(7)).contains("at most 2"));
    assert_close(&model, &reference::logits(&toy, &[5, 6])[1]);
}
