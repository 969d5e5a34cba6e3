//! Gives each thing a unique ASCII name that means nothing else to a CUDA compiler, as close to the user's as it can.

use rustc_hash::FxHashMap;

use std::sync::LazyLock;

/// C++'s keywords, lower-case macros, and every name that an emitted kernel uses for itself.
const RESERVED: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default \
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long \
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch \
    template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void \
    volatile wchar_t while xor xor_eq \
    assert defined errno i386 linux math_errhandling offsetof stderr stdin stdout unix va_arg va_copy va_end va_start \
    u8 u16 u32 u64 i8 i16 i32 i64 ws fault shared_memory threadIdx blockIdx blockDim gridDim warpSize \
    atomicAdd atomicExch atomicMin atomicMax atomicAnd atomicOr atomicXor atomicInc atomicDec atomicCAS min max";

/// Each is reserved with and without a final `f`.
const MATH: &str = "\
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs floor fma fmax \
    fmin fmod hypot log log10 log1p log2 pow rint round rsqrt sin sinh sqrt tan tanh trunc";

/// The names given out in one scope.
#[derive(Default)]
pub struct Names {
    taken: FxHashMap<String, ()>,
    /// The last suffix tried for each stem.
    suffixes: FxHashMap<String, u32>,
}

impl Names {
    /// A new name like `wanted`.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let stem = ascii(wanted);
        let suffix = self.suffixes.entry(stem.clone()).or_insert_with(|| 0);
        loop {
            *suffix += 1;
            let mut name = if *suffix == 1 { stem.clone() } else { format!("{stem}_{suffix}") };
            if is_reserved(&name) {
                name.push('_');
            }
            if self.taken.insert(name.clone(), ()).is_none() {
                return name;
            }
        }
    }

    /// A new name for something that the user did not name.
    pub fn temporary(&mut self) -> String {
        let count = self.suffixes.entry(String::new()).or_insert_with(|| 0);
        loop {
            *count += 1;
            let name = format!("v{count}");
            if self.taken.insert(name.clone(), ()).is_none() {
                return name;
            }
        }
    }
}

/// The name of the `extern "C"` function. The ending keeps it apart from every C library function, such as `exp`.
pub fn entry(kernel: &str) -> String {
    let name = ascii(kernel);
    if name.ends_with("_kernel") { name } else { name + "_kernel" }
}

/// A C identifier with no leading, trailing or doubled underscore, but for one ahead of a leading digit.
pub fn ascii(name: &str) -> String {
    let mut spelled = String::new();
    for c in name.replace("r#", "").chars() {
        match c {
            _ if c.is_ascii_alphanumeric() => spelled.push(c),
            _ if c.is_ascii() => spelled.push('_'),
            _ => spelled += &format!("u{:04x}", u32::from(c)),
        }
    }
    let joined = spelled.split('_').filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_");
    match joined.chars().next() {
        None => "unnamed".into(),
        Some('0'..='9') => format!("_{joined}"),
        Some(_) => joined,
    }
}

fn is_reserved(name: &String) -> bool {
    static WORDS: LazyLock<FxHashMap<String, ()>> = LazyLock::new(|| {
        let mut words = FxHashMap::default();
        for word in RESERVED.split(' ') {
            words.insert(word.to_owned(), ());
        }
        for function in MATH.split(' ') {
            words.insert(function.to_owned(), ());
            words.insert(format!("{function}f"), ());
        }
        words
    });
    // A list of the toolkit's macros would go out of date, so this reserves every name that looks like one.
    let capital = name.starts_with(|c: char| c.is_ascii_uppercase());
    let shouted = name.len() > 1 && !name.contains(|c: char| c.is_ascii_lowercase());
    capital && (shouted || name.contains('_') || name.starts_with("CU"))
        || name.starts_with("cuda")
        || WORDS.get(name).is_some()
}
