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

/// Outboxes take no room that a pipeline with fewer stages than this could have.
const ENOUGH_STAGES: u32 = 4;

/// What one variant of a kernel with tiles offers.
pub struct Stager {
    shared: SharedPlanner,
    /// Or why no launch can use TMA.
    maps: Result<Maps, String>,
    /// Those of the stores, if all could go through outboxes.
    outboxes: Option<Maps>,
}

impl Stager {
    /// This also notes the kernel's tensor maps in it.
    pub fn new(code: &mut Kernel) -> Option<Self> {
        tiles::drop_unopened(code);
        let tiles = code.tiles.as_ref()?;
        let found = [
            obstacle(code, tiles).map_or_else(|| window_maps(code, tiles), Err),
            store_maps(code).ok_or_else(String::new),
        ];
        let [maps, outboxes] = found.map(|found| {
            let (maps, offsets) = found?;
            code.tiles.iter_mut().for_each(|tiles| tiles.maps.extend_from_slice(&maps));
            Ok(Maps::new(code, &maps, &offsets))
        });
        Some(Self { shared: SharedPlanner::new(code), maps, outboxes: outboxes.ok() })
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
        let fitting = |taken: u32| (1..=MOST_STAGES).rfind(|&stages| u64::from(taken) + tiles.bytes(stages) <= room);
        let uses_wgmma = target.architecture.number == 90 && wish != Wish::WithoutWgmma;
        let uses_tma = uses_wgmma && wish != Wish::Plain && self.maps.as_ref().is_ok_and(|maps| maps.suit(request));
        let (alone, beside) = (fitting(offset).unwrap_or(1), fitting(offset + tiles.outbox_bytes()).unwrap_or(0));
        let uses_outboxes = uses_tma
            && beside >= alone.min(ENOUGH_STAGES)
            && self.outboxes.as_ref().is_some_and(|maps| maps.suit(request));
        Some(Staging {
            offset,
            stages: if uses_outboxes { beside } else { alone },
            uses_wgmma,
            uses_tma,
            uses_outboxes,
        })
    }

    pub fn describe(&self, staging: Staging, wish: Wish) -> Vec<String> {
        let products = if staging.uses_wgmma { "wgmma" } else { "mma.sync" };
        let why = match &self.maps {
            _ if staging.uses_tma || !staging.uses_wgmma || wish == Wish::Plain => String::new(),
            Ok(_) => {
                " TMA needs the launch to know that each window's address, and the distance between its rows, is a multiple of 16 bytes."
                    .to_owned()
            }
            Err(why) => format!(" TMA is not used, since {why}."),
        };
        let copies = match staging.uses_tma {
            true if staging.uses_outboxes => {
                "Producer warps copy the windows through TMA, and stores go through it too."
            }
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

/// Maps, and the numbers of bytes that must be multiples of 16 for them to serve.
type Found = (Vec<TensorMap>, Vec<Arc<Formula>>);

fn operations(code: &Kernel) -> Vec<(TileOp, &[Operand], LocId)> {
    let mut all = Vec::new();
    walk(&code.body, &mut |stmt| {
        if let StmtKind::Effect { effect: Effect::Tile(op), operands, .. } = &stmt.kind {
            all.push((*op, &operands[..], stmt.loc));
        }
    });
    all
}

fn window_maps(code: &Kernel, tiles: &Tiles) -> Result<Found, String> {
    let (operations, mut corners) = (operations(code), Vec::new());
    for (id, pipeline) in tiles.pipelines.iter_enumerated() {
        for (number, &window) in (0..).zip(&pipeline.windows) {
            let fetch = operations.iter().find(|(op, ..)| *op == TileOp::Fetch(id, number));
            let &(_, corner, loc) = fetch.ok_or("a pipeline never has a step")?;
            corners.push((corner, window, loc));
        }
    }
    tensor_maps(code, corners)
}

fn bytes_of_halves(count: Arc<Formula>) -> Arc<Formula> {
    Arc::new(Formula::Binary(Binary::Add, Arc::clone(&count), count))
}

/// A store through an outbox ends later, and in TMA's own view of memory. Only barriers and the kernel's end wait for it.
fn store_maps(code: &Kernel) -> Option<Found> {
    let (pointers, mut corners) = (Pointers::new(code), Vec::new());
    for (op, operands, loc) in operations(code) {
        match op {
            TileOp::Store(tile, Scalar::U16) if tile.columns.is_multiple_of(OUTBOX_PANEL.columns) => {
                corners.push((&operands[1..], OUTBOX_PANEL, loc))
            }
            TileOp::Store(..) => return None,
            _ => {}
        }
    }
    let mut found = tensor_maps(code, corners).ok().filter(|(maps, _)| !maps.is_empty())?;
    // TMA clips a store only to whole chunks of 16 bytes, so each row must end with one.
    found.1.extend(found.0.iter().map(|map| bytes_of_halves(Arc::clone(&map.columns))));
    let is_stored = |ptr| pointers.place(ptr).is_none_or(|place| found.0.iter().any(|map| map.region == place.region));
    let conflicts = |kind: &StmtKind| match *kind {
        StmtKind::Load { ptr, .. } | StmtKind::Store { ptr, .. } => is_stored(ptr),
        StmtKind::Effect { effect: Effect::Tile(_) | Effect::Barrier, .. } => false,
        _ => kind.properties().is_some_and(|effect| effect.releases || effect.memory.is_some()),
    };
    (!contains(&code.body, &conflicts)).then_some(found)
}

fn tensor_maps(code: &Kernel, corners: Vec<(&[Operand], Extent, LocId)>) -> Result<Found, String> {
    let (pointers, mut tracer, views) = (Pointers::new(code), Tracer::new(code), Bindings::new(code).views);
    let map = |(corner, window, loc): (&[Operand], Extent, LocId)| {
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
    corners.into_iter().map(map).collect()
}
