//! A long run leaves host and device memory flat.
//!
//! Resident memory belongs to the whole process and free memory to the whole GPU, so this binary holds only one test.

#[cfg(target_os = "linux")]
mod gpu {
    use std::fs;

    use cudarc::driver::{CudaContext, result};
    use warpsmith::Result;
    use warpsmith::prelude::*;

    const LEN: usize = 4096;
    const WARM_UP: usize = 100_000;
    const LAUNCHES: usize = 1_000_000;

    #[kernel]
    fn accumulate(step: &[u32], totals: &mut [u32]) {
        let i = global_idx().x;
        totals[i] += step[i];
    }

    fn resident_bytes() -> usize {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        1024 * line.trim_end_matches("kB").trim().parse::<usize>().unwrap()
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_million_launches_leave_memory_flat() -> Result<()> {
        let device = Device::cuda(0)?;
        let context = CudaContext::new(0).unwrap();
        let mut streams = [device.new_stream()?, device.new_stream()?, device.new_stream()?];
        let (mut step, mut totals) = (streams[0].zeros(LEN)?, streams[0].zeros(LEN)?);
        let mut expected = vec![0; LEN];
        // Ranges and streams keep changing, and the host never waits, so nothing prompts the runtime to tidy up.
        let mut run = |launches: usize| -> Result<(usize, usize)> {
            for i in 0..launches {
                if i % 50 == 0 {
                    step = streams[0].zeros(LEN)?;
                    streams[1].fill(&mut step, 1)?;
                    streams[2].wait(&streams[1].record()?)?;
                }
                if i % 10_000 == 0 {
                    streams[2] = device.new_stream()?;
                }
                let at = i * 7 % LEN;
                streams[i / 4 % 3].launch(1, 1, accumulate(&step.slice(at..), &mut totals.slice_mut(at..=at)))?;
                expected[at] += 1;
            }
            device.synchronize()?;
            context.bind_to_thread().unwrap();
            let (free, total) = result::mem_get_info().unwrap();
            Ok((resident_bytes(), total - free))
        };
        let (before, after) = (run(WARM_UP)?, run(LAUNCHES)?);
        println!("bytes in use on the (host, device): {before:?} before, {after:?} after");
        assert!(after.0 <= before.0 + 4 * LAUNCHES, "the host keeps more than 4 bytes for each launch");
        assert!(after.1 <= before.1 + 4 * LAUNCHES, "the device keeps more than 4 bytes for each launch");
        assert!(device.default_stream().download(&totals)? == expected);
        Ok(())
    }
}
