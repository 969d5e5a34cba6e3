//! The forms that checkpoints come in, and the errors for missing, broken and unsupported files.

use std::fs;
use std::path::Path;

use gpt2::Checkpoint;
use safetensors::Dtype;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokenizers::EncodeOptions;

use crate::logits::assert_close;
use crate::reference;
use crate::toy::{self, END, Tensor, Toy};

const PROMPT: [u32; 2] = [3, 200];

fn logits(folder: &TempDir) -> Vec<f32> {
    let mut model = toy::load(folder.path()).unwrap();
    model.prefill(&PROMPT).unwrap();
    model.logits().unwrap()
}

/// Asserts that loading as the program does fails, with all of `words` in the message.
#[track_caller]
fn assert_refused(folder: impl AsRef<Path>, words: &[&str]) {
    let result = toy::load(folder.as_ref()).and_then(|_| Checkpoint::find(&folder)?.tokenizer());
    let message = format!("{:#}", result.err().expect("it loaded"));
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

fn sharded(toy: &Toy) -> TempDir {
    let folder = toy.save();
    fs::remove_file(folder.path().join("model.safetensors")).unwrap();
    let mut first = toy.tensors.clone();
    let second = first.split_off("h.0.ln_2");
    let mut files = json!({});
    for (file, tensors) in [("first.safetensors", first), ("second.safetensors", second)] {
        toy::save_tensors(&tensors, &folder.path().join(file));
        tensors.keys().for_each(|name| files[name] = json!(file));
    }
    fs::write(folder.path().join("model.safetensors.index.json"), json!({ "weight_map": files }).to_string()).unwrap();
    folder
}

#[test]
fn every_form_of_one_model_gives_the_same_logits() {
    let plain = Toy::small();
    let expected = logits(&plain.save());
    let same = |form: &str, change: &dyn Fn(&mut Toy)| {
        let mut toy = plain.clone();
        change(&mut toy);
        assert_eq!(logits(&toy.save()), expected, "{form}");
    };
    same("a prefix", &|toy| {
        toy.tensors = toy.tensors.iter().map(|(name, tensor)| (format!("transformer.{name}"), tensor.clone())).collect()
    });
    same("f16", &|toy| toy.tensors.values_mut().for_each(|tensor| tensor.dtype = Dtype::F16));
    same("bf16", &|toy| toy.tensors.values_mut().for_each(|tensor| tensor.dtype = Dtype::BF16));
    same("mask buffers", &|toy| {
        let mask = Tensor { shape: vec![1, 1, 8, 8], dtype: Dtype::BOOL, numbers: vec![1.0; 64] };
        let masked = Tensor { shape: vec![], dtype: Dtype::F32, numbers: vec![f32::NEG_INFINITY] };
        toy.tensors.extend([("h.0.attn.bias".into(), mask), ("h.0.attn.masked_bias".into(), masked)]);
    });
    same("a tied head under both names", &|toy| {
        toy.tensors.insert("lm_head.weight".into(), plain.tensors["wte.weight"].clone());
    });
    same("a tied head under its own name", &|toy| {
        let table = toy.tensors.remove("wte.weight").unwrap();
        toy.tensors.insert("lm_head.weight".into(), table);
    });
    assert_eq!(logits(&sharded(&plain)), expected, "shards");
}

#[test]
fn an_untied_head_is_needed_and_used() {
    let mut toy = Toy::small();
    toy.config["tie_word_embeddings"] = json!(false);
    assert_refused(toy.save(), &["no tensor `lm_head.weight`"]);

    let mut head = toy.tensors["wte.weight"].clone();
    head.numbers.reverse();
    toy.tensors.insert("lm_head.weight".into(), head);
    let mut model = toy.model();
    model.prefill(&PROMPT).unwrap();
    assert_close(&model, &reference::logits(&toy, &PROMPT)[1]);
}

#[test]
fn the_older_tokenizer_files_give_merges_and_the_end_of_a_text() {
    let (folder, mut vocabulary) = (Toy::small().save(), toy::vocabulary());
    vocabulary["ab"] = json!(257);
    fs::write(folder.path().join("vocab.json"), vocabulary.to_string()).unwrap();
    fs::write(folder.path().join("merges.txt"), "#version: 0.2\r\na b\r\n").unwrap();
    let tokenizer = Checkpoint::find(&folder).unwrap().tokenizer().unwrap();
    let encodings = tokenizer.encode("ab é<|endoftext|>", &EncodeOptions::default()).wait().unwrap();
    assert_eq!(encodings[0].ids(), [257, 32, 0xc3, 0xa9, END]);

    fs::write(folder.path().join("merges.txt"), "x y\n").unwrap();
    assert_refused(folder, &["merges.txt does not fit vocab.json"]);
}

#[test]
fn a_missing_file_is_named() {
    for file in ["config.json", "model.safetensors", "vocab.json", "merges.txt"] {
        let folder = Toy::small().save();
        fs::remove_file(folder.path().join(file)).unwrap();
        assert_refused(folder, &[" has n", file]);
    }
    let folder = sharded(&Toy::small());
    fs::remove_file(folder.path().join("second.safetensors")).unwrap();
    assert_refused(folder, &["has no second.safetensors"]);
}

#[test]
fn a_path_that_is_no_folder_is_not_taken_for_a_models_name() {
    let folder = Toy::small().save();
    assert_refused(folder.path().join("config.json"), &["is a file"]);
    assert_refused(folder.path().join("absent"), &["there is no folder", "absent"]);
    for name in ["./absent", "a/b/c", ""] {
        assert_refused(name, &["there is no folder"]);
    }
}

#[test]
fn a_file_that_is_empty_cut_short_or_something_else_is_named() {
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:e1ff\nsize 352824413\n";
    for file in ["config.json", "model.safetensors", "vocab.json", "tokenizer.json"] {
        let folder = Toy::small().save();
        let whole = fs::read(folder.path().join(file)).unwrap_or(br#"{"version": "1.0", "model": {}}"#.into());
        for contents in [&[], &whole[..20], &whole[..whole.len() - 1], pointer] {
            fs::write(folder.path().join(file), contents).unwrap();
            assert_refused(&folder, &[file, "is damaged"]);
        }
    }
}

#[test]
fn a_bad_tensor_is_named() {
    const NAME: &str = "h.0.mlp.c_fc.weight";
    let refused = |change: fn(&mut Toy), cause: &str| {
        let mut toy = Toy::small();
        change(&mut toy);
        assert_refused(toy.save(), &[NAME, cause]);
    };
    refused(|toy| drop(toy.tensors.remove(NAME)), "has no tensor");
    refused(|toy| toy.tensor(NAME).shape.reverse(), "[256, 64], where config.json implies [64, 256]");
    refused(|toy| toy.tensor(NAME).dtype = Dtype::I8, "of type I8");
    refused(|toy| toy.tensor(NAME).numbers[9] = f32::NAN, "holds a NaN");
}

#[test]
fn an_unsupported_setting_is_named() {
    let settings = json!([
        ["model_type", "llama"], ["activation_function", "relu"], ["scale_attn_weights", false],
        ["scale_attn_by_inverse_layer_idx", true], ["add_cross_attention", true], ["pruned_heads", { "0": [1] }],
        ["quantization_config", { "bits": 4 }], ["n_inner", 100], ["n_head", 2], ["n_head", 0], ["n_embd", 4096],
        ["n_embd", "wide"], ["n_layer", 0], ["n_layer", -1], ["n_positions", u64::MAX], ["vocab_size", 0],
        ["layer_norm_epsilon", -1],
    ]);
    for (name, value) in serde_json::from_value::<Vec<(String, Value)>>(settings).unwrap() {
        let mut toy = Toy::small();
        toy.config[&name] = value.clone();
        assert_refused(toy.save(), &["config.json is not supported", &format!("`{name}` is {value}")]);
    }
}
