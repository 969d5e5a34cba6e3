//! distilgpt2's real weights on the simulator, against Hugging Face's transformers.

use std::env;
use std::process::{Command, Stdio};

use gpt2::{Checkpoint, Model};
use serde::Deserialize;
use tokenizers::EncodeOptions;
use warpsmith::Device;

const MODEL: &str = "distilbert/distilgpt2";
const PROMPT: &str = "The capital of France is";

#[derive(Deserialize)]
struct Expected {
    tokens: Vec<u32>,
    f32: Vec<Vec<f32>>,
    bf16: Vec<Vec<f32>>,
}

fn expected() -> Expected {
    let python = env::var_os("PYTHON").unwrap_or("python3".into());
    let mut command = Command::new(python);
    let output = command.args(["-c", include_str!("expected.py"), MODEL, PROMPT]).stderr(Stdio::inherit()).output();
    let output = output.ok().filter(|output| output.status.success());
    serde_json::from_slice(&output.expect("set PYTHON to one that has torch and transformers").stdout).unwrap()
}

fn largest_error(logits: &[f32], exact: &[f32]) -> f32 {
    assert_eq!(logits.len(), exact.len());
    logits.iter().zip(exact).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

fn likeliest(logits: &[f32]) -> Vec<u32> {
    let mut tokens: Vec<u32> = (0..logits.len() as u32).collect();
    tokens.sort_by(|&a, &b| logits[b as usize].total_cmp(&logits[a as usize]));
    tokens[..5].into()
}

#[test]
#[ignore = "needs the network, and Python with torch and transformers"]
fn distilgpt2_is_as_near_to_f32_as_transformers_is_in_bf16() {
    let expected = expected();
    let checkpoint = Checkpoint::find(MODEL).unwrap();
    let tokenizer = checkpoint.tokenizer().unwrap();
    assert_eq!(tokenizer.encode(PROMPT, &EncodeOptions::default()).wait().unwrap()[0].ids(), expected.tokens);
    let text = |token: u32| tokenizer.decode(&[token], &Default::default()).unwrap();
    let mut model = Model::load(&Device::simulator().default_stream(), &checkpoint).unwrap();

    let check = |model: &Model, position: usize| {
        let (logits, exact) = (model.logits().unwrap(), &expected.f32[position]);
        let (ours, theirs) = (largest_error(&logits, exact), largest_error(&expected.bf16[position], exact));
        let top: Vec<_> = likeliest(&logits).into_iter().map(text).collect();
        let after = text(expected.tokens[position]);
        println!("after {after:?}: largest error {ours:.3}, transformers in bf16 {theirs:.3}; likeliest {top:?}");
        assert!(ours <= theirs);
        // Runners-up that are closer than bf16's error may swap places, as they do in transformers' own bf16.
        let (top, exact_top) = (likeliest(&logits), likeliest(exact));
        assert!(top[0] == exact_top[0] && top.iter().all(|token| exact_top.contains(token)), "{top:?} {exact_top:?}");
    };
    // A prefill takes the whole prompt. Then one takes all but the last two tokens, and leaves those to decode steps.
    model.prefill(&expected.tokens).unwrap();
    check(&model, expected.tokens.len() - 1);
    let prompt = expected.tokens.len() - 2;
    model.prefill(&expected.tokens[..prompt]).unwrap();
    check(&model, prompt - 1);
    for position in prompt..expected.tokens.len() {
        model.decode(expected.tokens[position]).unwrap();
        check(&model, position);
    }
}
