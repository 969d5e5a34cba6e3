//! The program, as a user runs it.

use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use crate::reference;
use crate::toy::{END, Toy};

fn command(folder: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpt2"));
    command.env("WARPSMITH_DEVICE", "sim").arg("--model").arg(folder.path()).args(arguments);
    command
}

/// The exit code, standard output and standard error.
fn run(toy: &Toy, arguments: &[&str]) -> (i32, String, String) {
    let output = command(&toy.save(), arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

/// A model whose likely tokens are all letters, since its head gives every other token a logit of 0.
fn writer() -> Toy {
    let mut toy = Toy::small();
    let mut head = toy.tensors["wte.weight"].clone();
    head.numbers[..64 * usize::from(b'A')].fill(0.0);
    head.numbers[64 * usize::from(b'z')..].fill(0.0);
    toy.tensors.insert("lm_head.weight".into(), head);
    toy
}

/// The reference's `count` likeliest tokens after `prompt`, one after another.
fn greedy(toy: &Toy, prompt: &[u32], count: usize) -> String {
    let mut tokens = prompt.to_vec();
    for _ in 0..count {
        let logits = reference::logits(toy, &tokens).pop().unwrap();
        tokens.push((0..).zip(logits).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0);
    }
    tokens[prompt.len()..].iter().map(|&token| char::from(token as u8)).collect()
}

#[test]
fn a_temperature_of_zero_gives_the_references_text() {
    let expected = format!("é!{}\n", greedy(&writer(), &[0xc3, 0xa9, 33], 4));
    assert_eq!(run(&writer(), &["é!", "-n", "4", "-t", "0"]), (0, expected, String::new()));
}

#[test]
fn an_empty_prompt_starts_a_new_text() {
    let mut toy = writer();
    let expected = (0, format!("{}\n", greedy(&toy, &[END], 2)), String::new());
    assert_eq!(run(&toy, &["-n", "2", "-t", "0"]), expected);
    assert_eq!(run(&toy, &["", "-n", "2", "-t", "0"]), expected);

    toy.config["bos_token_id"] = json!(null);
    assert!(matches!(run(&toy, &[]), (1, _, error) if error.contains("give a prompt")));
}

#[test]
fn the_seed_decides_the_text() {
    let text = |seed| run(&writer(), &["a", "-n", "5", "-t", "5", "-k", "10", "--seed", seed]).1;
    assert_eq!(text("1"), text("1"));
    assert_ne!(text("1"), text("2"));
}

#[test]
fn the_text_ends_where_the_model_ends_it() {
    let mut toy = writer();
    toy.config["eos_token_id"] = json!(greedy(&toy, &[97], 1).as_bytes()[0]);
    assert_eq!(run(&toy, &["a", "-t", "0"]), (0, "a\n".into(), String::new()));
}

#[test]
fn a_full_context_stops_the_text_with_a_note() {
    let (code, text, note) = run(&writer(), &["abcdef", "-t", "0"]);
    assert_eq!((code, text.trim_end().len()), (0, 9));
    assert!(note.contains("context of 8 tokens"), "{note}");
}

#[test]
fn bad_input_is_an_error_and_prints_no_text() {
    for (arguments, cause) in [
        (&["abcdefghi"][..], "has 9 tokens, but the model takes at most 8; shorten it"),
        (&["-t", "-1"], "the temperature is -1"),
        (&["-n", "many"], "--tokens"),
    ] {
        let (code, text, error) = run(&writer(), arguments);
        assert!(matches!(code, 1 | 2) && text.is_empty() && error.contains(cause), "{code}: {text}{error}");
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (folder, (reader, pipe)) = (writer().save(), std::io::pipe().unwrap());
    drop(reader);
    let output = command(&folder, &["a"]).stdout(pipe).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
