//! Runs emitted code with g++, and compiles it with NVRTC.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use warpsmith_compiler::ir::Kernel;
use warpsmith_compiler::launch::abi::FaultRecord;

use super::emit;
use crate::cuda::Nvrtc;

/// Gives `work` a folder of its own, which is left for inspection if `work` panics.
fn in_folder<R>(work: impl FnOnce(&Path) -> R) -> R {
    let test = std::thread::current().name().unwrap_or_default().replace(':', "_");
    let folder = env::temp_dir().join(format!("warpsmith-{}-{test}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    let result = work(&folder);
    fs::remove_dir_all(folder).unwrap();
    result
}

fn output(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let errors: String = String::from_utf8_lossy(&output.stderr).chars().take(4000).collect();
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    output.stdout
}

/// Runs one thread of each kernel, whose only parameter is a `&mut [u64]` that starts with the words beside it.
pub fn run(cases: &[(Kernel, Vec<u64>)]) -> Vec<(Vec<u64>, FaultRecord)> {
    const RECORD: usize = size_of::<FaultRecord>() / 8;
    let (mut source, mut main) = (include_str!("shim.h").to_owned(), String::new());
    for (index, (kernel, words)) in cases.iter().enumerate() {
        let (program, len) = (emit(kernel, 1), words.len());
        source += &format!("namespace k{index} {{\n{}}}\n", program.source);
        main += &format!(
            "{{ static k{index}::u64 w[{len} + {RECORD}]; if (fread(w, 8, {len}, stdin) != {len}) return 1;\n\
             k{index}::{}(w, {len}, {{(k{index}::ws::FaultRecord*)(w + {len}), 77}}); fwrite(w, sizeof w, 1, stdout); }}\n",
            program.entry
        );
    }
    let bytes = in_folder(|folder| {
        let input: Vec<_> = cases.iter().flat_map(|(_, words)| words).flat_map(|word| word.to_le_bytes()).collect();
        fs::write(folder.join("input"), input).unwrap();
        fs::write(folder.join("all.cpp"), format!("{source}int main() {{\n{main}}}\n")).unwrap();
        let flags =
            "-std=c++17 -w -ffp-contract=off -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all";
        output(Command::new("g++").current_dir(folder).args(flags.split(' ')).args(["all.cpp", "-o", "all"]));
        output(Command::new(folder.join("all")).stdin(fs::File::open(folder.join("input")).unwrap()))
    });
    let mut all = bytes.chunks(8).map(|word| u64::from_le_bytes(word.try_into().unwrap()));
    let split = |(_, words): &(Kernel, Vec<u64>)| {
        let words = all.by_ref().take(words.len()).collect();
        let record: [u64; RECORD] = std::array::from_fn(|_| all.next().unwrap());
        // SAFETY: any bytes are a valid record.
        (words, unsafe { std::mem::transmute::<[u64; RECORD], FaultRecord>(record) })
    };
    cases.iter().map(split).collect()
}

/// Compiles the kernel for an H100.
pub fn cubin(kernel: &Kernel) -> Vec<u8> {
    let program = emit(kernel, 256);
    let compiled = Nvrtc::any().unwrap().cubin(kernel.name, &program, "sm_90");
    compiled.unwrap_or_else(|error| panic!("{error}\n{}", program.source))
}

pub fn holds_text(cubin: &[u8], text: &str) -> bool {
    cubin.windows(text.len()).any(|window| window == text.as_bytes())
}
