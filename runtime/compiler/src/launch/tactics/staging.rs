//! Chooses how a launch moves and multiplies its tiles.

use std::sync::Arc;

use super::Wish;
use crate::analysis::bindings::Bindings;
use crate::analysis::formulas::Tracer;
use crate::analysis::multiples::Multiples;
use crate::analysis::pointers::Pointers;
use crate::ir::*;
use crate::launch::maps::Maps;
use crate::launch::shared::SharedPlanner;
use crate::passes::tiles::{self, copies, faults};
use crate::request::Request;
use crate::target::{Target, WARP_SIZE};

/// More stages than this hide no more latency.
const MOST_STAGES: u32 = 8;

/// What one variant of a kernel with tiles offers.
pub struct Stager {
    shared: SharedPlanner,
    /// Or why no launch can use TMA.
    maps: Result<Maps, String>,
}

impl Stager {
    /// This also notes the kernel's tensor maps in it.
    pub fn new(code: &mut Kernel) -> Option<Self> {
        let found = obstacle(code, code.tiles.as_ref()?).map_or_else(|| tensor_maps(code), Err);
        let maps = found.map(|(maps, offsets)| {
            let evaluator = Maps::new(code, &maps, &offsets);
            code.tiles.iter_mut().for_each(|tiles| tiles.maps.clone_from(&maps));
            evaluator
        });
        Some(Self { shared: SharedPlanner::new(code), maps })
    }

    /// `request` must have been planned for `target`, so that one stage fits.
    pub fn choose(&self, code: &Kernel, request: &Request<'_>, target: &Target, wish: Wish) -> Option<Staging> {
        let tiles = code.tiles.as_ref().filter(|_| target.runs_ptx)?;
        let own = self.shared.layout(code, request, target.limits.shared_bytes).map_or(0, |layout| layout.bytes);
        let offset = own.next_multiple_of(SWIZZLE_BYTES);
        let share =
            target.architecture.multiprocessor().zip(code.options.min_blocks).map(|(multiprocessor, blocks)| {
                (multiprocessor.shared_bytes / blocks).saturating_sub(multiprocessor.reserved_bytes)
            });
        let room = share.unwrap_or(usize::MAX).min(target.limits.shared_bytes) as u64;
        let stages = (1..=MOST_STAGES).rfind(|&stages| u64::from(offset) + tiles.bytes(stages) <= room).unwrap_or(1);
        let uses_wgmma = target.architecture.number == 90 && wish != Wish::WithoutWgmma;
        let uses_tma = uses_wgmma && wish != Wish::Plain && self.maps.as_ref().is_ok_and(|maps| maps.suit(request));
        Some(Staging { offset, stages, uses_wgmma, uses_tma })
    }

    pub fn describe(&self, staging: Staging, wish: Wish) -> Vec<String> {
        let products = if staging.uses_wgmma { "wgmma" } else { "mma.sync" };
        let why = match &self.maps {
            _ if staging.uses_tma || !staging.uses_wgmma || wish == Wish::Plain => String::new(),
            Ok(_) => {
                " TMA needs each window's address, and the distance between its rows, to be a multiple of 16 bytes."
                    .to_owned()
            }
            Err(why) => format!(" TMA is not used, since {why}."),
        };
        let copies = match staging.uses_tma {
            true => "Producer warps copy the windows through TMA.",
            false => "The block's threads copy the windows, through `cp.async` where they are aligned.",
        };
        vec![
            format!("Products use `{products}`, and each pipeline has {} stages.", staging.stages),
            format!("{copies}{why}"),
        ]
    }
}

/// Why the kernel can have no producer warps.
fn obstacle(code: &Kernel, tiles: &Tiles) -> Option<String> {
    let (mut meeting, mut words) = (None, 0);
    walk(tiles::split(&code.body).0, &mut |stmt| match stmt.kind {
        StmtKind::Effect { effect: Effect::Tile(TileOp::Product(Product { sum, .. })), .. } => {
            words = words.max(sum.rows * sum.columns / tiles.threads);
        }
        StmtKind::Effect { effect: effect @ (Effect::BarrierCount | Effect::Ptx(_)), .. } => {
            meeting = meeting.or(effect.properties().meets.map(|_| stmt.loc));
        }
        _ => {}
    });
    let (producers, most) = (copies::producers(code, tiles).len(), WARPGROUP as usize / WARP_SIZE);
    if let Some(loc) = meeting {
        Some(format!("the barrier at {} would wait for the producer warps", code[loc]))
    } else if let Some(loc) = faults::first_vote(code, tiles) {
        Some(format!("a check that differs between threads is kept in or before the loop at {}", code[loc]))
    } else if !(1..=most).contains(&producers) {
        Some(format!("it serves 1 to {most} pipelines, and the kernel has {producers}"))
    } else if words + SPARE_REGISTERS > tiles.registers(code.options.min_blocks, true).0 {
        Some("producer warps would leave too few registers for the sum".to_owned())
    } else {
        None
    }
}

type Found = (Vec<TensorMap>, Vec<Arc<Formula>>);

/// The map of each window, and for each a number whose trailing zeros its position has too.
fn tensor_maps(code: &Kernel) -> Result<Found, String> {
    let (pointers, mut tracer, mut fetches) = (Pointers::new(code), Tracer::new(code), Vec::new());
    walk(&code.body, &mut |stmt| {
        if let StmtKind::Effect { effect: Effect::Tile(TileOp::Fetch(pipeline, window)), operands, .. } = &stmt.kind {
            fetches.push((*pipeline, *window, operands, stmt.loc));
        }
    });
    fetches.sort_by_key(|&(pipeline, window, ..)| (pipeline, window));
    let pipelines = code.tiles.iter().flat_map(|tiles| &tiles.pipelines);
    let windows: Vec<_> = pipelines.flat_map(|pipeline| pipeline.windows.iter().copied()).collect();
    if windows.len() != fetches.len() {
        return Err("a pipeline never names its windows".to_owned());
    }
    let views = Bindings::new(code).views;
    let map = |(&(.., corner, loc), window): (&(_, _, &Vec<Operand>, LocId), Extent)| {
        let region = pointers.place(corner[0]).map(|place| place.region).filter(|region| views.contains(region));
        let [rows, columns, stride] = [1, 2, 3].map(|operand| tracer.formula(corner[operand]).ok());
        let (Some(region), Some(rows), Some(columns), Some(stride)) = (region, rows, columns, stride) else {
            return Err(format!("the launch does not know the tensor of the window at {}", code[loc]));
        };
        if corner[4].word() != Some(1) {
            return Err(format!("no axis of the window at {} has a stride of 1", code[loc]));
        }
        let offset = Multiples::new(&mut tracer).of_element(corner[0], corner[6], 2);
        Ok((TensorMap { region, rows, columns, stride, window }, offset))
    };
    fetches.iter().zip(windows).map(map).collect()
}
