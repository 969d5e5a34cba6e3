//! What NVRTC makes of the launches of a prefill.

use warpsmith::prelude::*;

use super::activations::Activations;
use crate::kernels::Shape;
use crate::kernels::prefill::Launch;
use crate::model::cache::Cache;
use crate::model::weights::Weights;

/// The embedding's plan, and then those of the second of two layers.
fn plans(width: usize, rows: usize) -> anyhow::Result<Vec<Plan>> {
    let (stream, shape) = (Device::simulator().default_stream(), Shape { layers: 2, width, positions: 1024 });
    let (weights, mut cache) = (Weights::zeros(&stream, shape)?, Cache::new(&stream, shape)?);
    let (mut activations, prompt, mut plans) = (Activations::new(&stream, shape)?, stream.zeros(rows)?, Vec::new());
    let mut plan = |Launch { grid, block, call }: Launch<'_>| call.plan(grid, block).map(|plan| plans.push(plan));
    plan(activations.embed(&prompt.slice(..), rows, &weights))?;
    activations.layer(1, rows, &weights, &mut cache, plan)?;
    Ok(plans)
}

#[test]
#[ignore = "needs NVRTC"]
fn on_hopper_tiles_use_tma_and_nothing_spills_or_serialises() -> anyhow::Result<()> {
    for (width, rows) in [(768, 64), (768, 512), (1024, 1024), (1280, 192), (1600, 1024)] {
        let mut with_tma = 0;
        for plan in plans(width, rows)? {
            let report = plan.report("sm_90")?;
            assert!(report.local_bytes == 0 && !report.serialises_wgmma, "{report}");
            with_tma +=
                plan.optimisations().iter().filter(|line| line.contains("copy the windows through TMA")).count();
        }
        assert_eq!(with_tma, 5, "four products and attention, at a width of {width}");
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn every_kernel_fits_ampere_with_no_spill() -> anyhow::Result<()> {
    for plan in plans(768, 512)? {
        for architecture in ["sm_80", "sm_86"] {
            plan.compile(architecture)?;
            let report = plan.report(architecture)?;
            assert_eq!(report.local_bytes, 0, "{report}");
        }
    }
    Ok(())
}
