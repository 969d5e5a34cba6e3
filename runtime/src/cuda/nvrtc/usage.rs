//! What a kernel uses, read from the log that ptxas writes when it is verbose.

/// Sizes are in bytes.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub registers: usize,
    pub static_shared: usize,
    pub stack: usize,
    pub spill_stores: usize,
    pub spill_loads: usize,
    pub serialises_wgmma: bool,
}

impl Usage {
    /// Reads the log of a program with one kernel. The functions that it calls count as part of it.
    pub(super) fn parse(log: &str) -> Option<Self> {
        let (mut usage, mut has_registers, mut has_spills) = (Self::default(), false, false);
        // Warnings quote the source, which holds the user's text, but never at the start of a line.
        for line in log.lines().filter(|line| line.starts_with("ptxas") || line.ends_with(" bytes spill loads")) {
            usage.serialises_wgmma |= line.contains("wgmma.mma_async instructions are serialized");
            for clause in line.split(',') {
                let before = |unit: &str| clause.strip_suffix(unit)?.rsplit(' ').next()?.parse::<usize>().ok();
                if let Some(count) = before(" registers") {
                    (usage.registers, has_registers) = (count, true);
                } else if let Some(bytes) = before(" bytes smem") {
                    usage.static_shared = bytes;
                } else if let Some(bytes) = before(" bytes stack frame").or(before(" bytes cumulative stack size")) {
                    usage.stack = usage.stack.max(bytes);
                } else if let Some(bytes) = before(" bytes spill stores") {
                    usage.spill_stores += bytes;
                    has_spills = true;
                } else if let Some(bytes) = before(" bytes spill loads") {
                    usage.spill_loads += bytes;
                }
            }
        }
        (has_registers && has_spills).then_some(usage)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_and_its_functions_count_together() {
        let log = "ptxas info    : 272 bytes gmem
ptxas info    : Function properties for k
ptxas         .     496 bytes stack frame, 564 bytes spill stores, 588 bytes spill loads
ptxas info    : Used 64 registers, used 1 barriers, 504 bytes cumulative stack size, 40 bytes smem, 32 bytes cmem[2]
ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are serialized due to a call
ptxas info    : Function properties for f
    8 bytes stack frame, 4 bytes spill stores, 8 bytes spill loads
      int unused; // Used 3 registers
";
        let expected = Usage {
            registers: 64,
            static_shared: 40,
            stack: 504,
            spill_stores: 568,
            spill_loads: 596,
            serialises_wgmma: true,
        };
        assert_eq!(Usage::parse(log), Some(expected));
    }

    #[test]
    fn a_missing_figure_is_not_zero() {
        assert_eq!(Usage::parse(""), None);
        assert_eq!(Usage::parse("ptxas info    : Used 64 registers"), None);
    }
}
