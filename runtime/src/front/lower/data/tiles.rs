//! Tiles and pipelines. [`tile`] says how a thread holds its part of one.

use warpsmith_compiler::ir::{
    Binary, Effect, Extent, Op, Operand, Pipeline, PipelineId, Product, Scalar, SiteKind, Staged, TileOp, Tiles, Unroll,
};

use crate::front::description::OnTiles;
use crate::front::lower::memory::Progression;
use crate::front::lower::value::{Data, Place, Val};
use crate::front::lower::{Lowered, Lowerer};
use crate::front::tile;
use crate::front::ty::{Kind, Ty};

/// The simulator lists a pipeline's windows when it opens, and a GPU waits for them all when it closes.
const MOST_STEPS: u64 = 1 << 22;

const MOST_PIPELINES: usize = 64;

/// The longest side that one copy by TMA, and one `wgmma`, can have.
const LONGEST_SIDE: u64 = 256;

/// Stands for the pipeline of a use until the compiler binds it.
const UNBOUND: PipelineId = PipelineId::from_raw_unchecked(u16::MAX);

fn extent((rows, columns): (usize, usize)) -> Extent {
    Extent { rows: rows as u32, columns: columns as u32 }
}

fn word(value: u32) -> Operand {
    Operand::integer(Scalar::U32, value.into())
}

/// Whether a closure of this type could change what it has captured.
fn shares_cell(ty: &Ty) -> bool {
    ty.has_cell() || ty.contains(|ty| matches!(ty, Ty::Ref(to, _) | Ty::Slice(to) if shares_cell(to)))
}

impl Lowerer<'_> {
    pub(in crate::front::lower) fn on_tiles(&mut self, which: OnTiles, args: Vec<Val>, result: Ty) -> Lowered<Val> {
        if self.ir.kernel.tiles.is_none() {
            let threads = tile::threads(&self.ir.kernel.options).or_else(|why| self.refuse(why))?;
            self.ir.kernel.tiles = Some(Tiles { threads, ..Tiles::default() });
            // A call would wait for every product, and a fault in one would end its thread.
            self.hints.changed |= self.hints.has_outlined && !self.hints.inlines_all;
            self.hints.inlines_all = true;
        }
        match which {
            OnTiles::Splat => {
                let [value] = self.take(args)?;
                let item = self.packed(value.clone(), value).remove(0);
                Ok(Val { ty: result, data: Data::Parts(vec![Data::Repeat(Box::new(item.data))]) })
            }
            OnTiles::FromPairs => self.take(args).and_then(|[make]| self.collect_pairs(make.into(), result)),
            OnTiles::Pair => self.take(args).and_then(|[tile, index]| self.pair(tile, index, result)),
            OnTiles::Position(rows, columns) => {
                let [index] = self.take(args)?;
                let (index, op) = (self.scalar(index)?, TileOp::Position(extent((rows, columns))));
                let position = self.ir.effect(Effect::Tile(op), &[index], &[Scalar::U32; 2]).into_iter();
                Ok(Val::tuple(position.map(|at| Val::scalar(Scalar::U64, self.ir.cast(Scalar::U64, at))).collect()))
            }
            OnTiles::Open { is_single } => {
                self.take(args).and_then(|[steps, windows]| self.open(steps, windows, is_single, result))
            }
            OnTiles::Next => self.take(args).and_then(|[pipeline]| self.next_step(pipeline, result)),
            OnTiles::Product { sum, depth, format } => {
                let [into, a, b] = self.take(args)?;
                let (mut operands, is_shared) =
                    (vec![self.pointer(into)?], a.ty.as_struct().is_some_and(|a| a.fields.len() > 1));
                let unbound = Staged { pipeline: UNBOUND, window: 0, is_transposed: false };
                if is_shared {
                    operands.extend(self.shared_tile(a)?);
                } else {
                    operands.push(self.registers(a)?);
                    self.ir.kernel.tiles.iter_mut().for_each(|tiles| tiles.keeps_rows = true);
                }
                operands.extend(self.shared_tile(b)?);
                let (sum, depth, a) = (extent(sum), depth as u32, is_shared.then_some(unbound));
                let product = Product { sum, depth, format, a, b: unbound, adds: true };
                self.ir.effect(Effect::Tile(TileOp::Product(product)), &operands, &[]);
                Ok(Val::unit())
            }
            OnTiles::Store(rows, columns) => {
                let [tensor, row, column, tile] = self.take(args)?;
                let tensor = self.deref(tensor).and_then(|place| self.read(&place))?;
                let is_packed = matches!(self.items(&tile.clone().into())?.ty, Ty::Array(item, _) if *item == Ty::Scalar(Scalar::U32));
                let operands = [vec![self.registers(tile)?], self.corner(tensor, row, column)?].concat();
                let op = TileOp::Store(extent((rows, columns)), if is_packed { Scalar::U16 } else { Scalar::F32 });
                self.ir.effect(Effect::Tile(op), &operands, &[]);
                Ok(Val::unit())
            }
        }
    }

    /// The array of a tile or column.
    fn items(&mut self, tile: &Place) -> Lowered<Place> {
        self.field(tile, 0)
    }

    fn registers(&mut self, tile: Val) -> Lowered<Operand> {
        self.items(&tile.into()).map(|items| self.address(&items).0)
    }

    /// The items that hold a pair.
    fn packed(&mut self, first: Val, second: Val) -> Vec<Val> {
        let (Ty::Scalar(Scalar::U16), &Data::Scalar(low), &Data::Scalar(high)) = (&first.ty, &first.data, &second.data)
        else {
            return vec![first, second];
        };
        let [low, high] = [low, high].map(|half| self.ir.cast(Scalar::U32, half));
        let high = self.ir.binary(Binary::Shl, high, word(16));
        vec![Val::scalar(Scalar::U32, self.ir.binary(Binary::Or, low, high))]
    }

    /// The places of the `count` items that hold pair number `index`.
    fn pair_places(&mut self, items: &Place, index: Operand, count: u64) -> Lowered<Vec<Place>> {
        let first = self.ir.binary(Binary::Mul, index, Operand::usize(count));
        let place = |item| {
            let index = self.ir.binary(Binary::Add, first, Operand::usize(item));
            self.item(items, index)
        };
        (0..count).map(place).collect()
    }

    fn pair(&mut self, tile: Val, index: Val, result: Ty) -> Lowered<Val> {
        let (items, index) = (self.deref(tile).and_then(|tile| self.items(&tile))?, self.scalar(index)?);
        if result != Ty::tuple(vec![Ty::Scalar(Scalar::U16); 2]) {
            let places = self.pair_places(&items, index, 2)?;
            return places.iter().map(|place| self.read(place)).collect::<Lowered<_>>().map(Val::tuple);
        }
        let both = self.item(&items, index).and_then(|place| self.read_scalar(&place))?;
        let halves = [both, self.ir.binary(Binary::Shr, both, word(16))];
        Ok(Val::tuple(halves.map(|half| Val::scalar(Scalar::U16, self.ir.cast(Scalar::U16, half))).into()))
    }

    fn collect_pairs(&mut self, make: Place, result: Ty) -> Lowered<Val> {
        let tile = Place::at(result.clone(), self.allocate(&result, Some("tile")));
        let items = self.items(&tile)?;
        let (Ty::Array(_, len), Some(tile)) = (&items.ty, result.as_struct()) else { return self.wrong_fact() };
        let count = if tile.record.fields[0].name == tile::PACKED { 1 } else { 2 };
        let label = self.ir.label(None);
        self.counted(label, Progression::below(Operand::usize(len / count)), Unroll::Full, |this, index| {
            let pair = this.invoke(make, vec![Val::scalar(Scalar::U64, index)])?;
            let [first, second] = this.take(pair.parts())?;
            let (values, places) = (this.packed(first, second), this.pair_places(&items, index, count)?);
            places.iter().zip(values).try_for_each(|(place, value)| this.write(place, value))
        })?;
        Ok(Val { data: Data::Parts(vec![Data::Stored(self.address(&items).0)]), ty: result })
    }

    /// The operands that name a place in a matrix.
    fn corner(&mut self, tensor: Val, row: Val, column: Val) -> Lowered<Vec<Operand>> {
        let [data, axes] = self.take(tensor.parts())?;
        let [shape, strides] = self.take(axes.parts())?;
        let position = vec![self.scalar(row)?, self.scalar(column)?];
        Ok([vec![self.pointer(data)?], self.numbers(shape)?, self.numbers(strides)?, position].concat())
    }

    fn shared_tile(&mut self, tile: Val) -> Lowered<Vec<Operand>> {
        tile.parts().into_iter().take(3).map(|part| self.scalar(part)).collect()
    }

    fn open(&mut self, steps: Val, windows: Val, is_single: bool, result: Ty) -> Lowered<Val> {
        if shares_cell(&windows.ty) {
            return self.refuse(
                "the closure of a pipeline runs ahead of time, so it cannot use a `Cell`; copy the value out first",
            );
        }
        let (steps, fetches, loc) = (self.scalar(steps)?, self.ir.label(Some("fetch")), self.ir.loc);
        let Some(Tiles { pipelines, .. }) =
            self.ir.kernel.tiles.as_mut().filter(|tiles| tiles.pipelines.len() < MOST_PIPELINES)
        else {
            return self
                .refuse(format!("a kernel has at most {MOST_PIPELINES} pipelines and loads; repeat one in a loop"));
        };
        let pipeline =
            pipelines.push(Pipeline { name: None, loc, windows: Vec::new(), fetches, is_single, lags: false });
        let fits = self.ir.binary(Binary::Le, steps, Operand::usize(MOST_STEPS));
        self.check(SiteKind::Panic, fits, vec![steps], |words| {
            format!("a pipeline has at most {MOST_STEPS} steps, and this one has {}", words[0])
        });
        let opened = self.ir.effect(Effect::Tile(TileOp::Open(pipeline)), &[steps], &[Scalar::U64, Scalar::U32]);
        let end = self.ir.binary(Binary::Min, opened[0], steps);
        self.counted(fetches, Progression::below(end), Unroll::Auto, |this, step| {
            let windows = this.invoke(windows.into(), vec![Val::scalar(Scalar::U64, step)])?;
            this.fetch(pipeline, windows)
        })?;
        Ok(Val { ty: result, data: Data::Parts([opened[1], steps, Operand::usize(0)].map(Data::Scalar).into()) })
    }

    /// Names a window, or each in a tuple.
    fn fetch(&mut self, pipeline: PipelineId, windows: Val) -> Lowered<()> {
        if windows.ty.kind() == Some(&Kind::Tuple) {
            return windows.parts().into_iter().try_for_each(|part| self.fetch(pipeline, part));
        }
        let [tensor, row, column, size] = self.take(windows.parts())?;
        let Ty::Array(each_row, rows) = size.ty else { return self.wrong_fact() };
        let Ty::Array(_, columns) = *each_row else { return self.wrong_fact() };
        if [rows, columns].iter().any(|side| !(1..=LONGEST_SIDE).contains(side) || !side.is_multiple_of(16)) {
            return self.refuse(format!(
                "each side of a window is a multiple of 16, up to {LONGEST_SIDE}, and this one is {rows} x {columns}; \
                 round it up, since what lies past the tensor's edge reads as zero, or split it"
            ));
        }
        let corner = self.corner(tensor, row, column)?;
        let Some(Tiles { pipelines, .. }) = &mut self.ir.kernel.tiles else { return self.wrong_fact() };
        let windows = &mut pipelines[pipeline].windows;
        let op = TileOp::Fetch(pipeline, windows.len() as u16);
        windows.push(extent((rows as usize, columns as usize)));
        self.ir.effect(Effect::Tile(op), &corner, &[]);
        Ok(())
    }

    /// The payload of the `Option` is the same whether or not there is a step, so that simplification can trace it.
    fn next_step(&mut self, pipeline: Val, result: Ty) -> Lowered<Val> {
        let pipeline = self.deref(pipeline)?;
        let [handle, steps, asked] = [self.field(&pipeline, 0)?, self.field(&pipeline, 1)?, self.field(&pipeline, 2)?];
        let [handle, steps, before] =
            [self.read_scalar(&handle)?, self.read_scalar(&steps)?, self.read_scalar(&asked)?];
        // It counts on past the end, so that the prover sees a plain counted loop.
        let (has_step, after) =
            (self.ir.binary(Binary::Lt, before, steps), self.ir.binary(Binary::Add, before, Operand::usize(1)));
        self.write(&asked, Val::scalar(Scalar::U64, after))?;
        let step = self.ir.effect(Effect::Tile(TileOp::Next(UNBOUND)), &[has_step, handle], &[Scalar::U32])[0];
        let ptr = self.address(&pipeline).0;
        if let Some(variable) = self.ir.region_of(ptr).and_then(|region| self.ir.kernel[region].name.clone()) {
            self.name(&Ty::Scalar(Scalar::U32), &Data::Scalar(step), &format!("{variable}.step"));
        }
        let Some([_, none, some]) = result.as_struct().map(|option| &option.fields[..]) else {
            return self.wrong_fact();
        };
        let variant = self.ir.op(Op::Select(has_step, word(1), word(0)));
        let Some(payload) = some.as_struct().map(|some| shared_tiles(&some.fields[0], step, &mut 0)) else {
            return self.wrong_fact();
        };
        Ok(Val {
            data: Data::Parts(vec![Data::Scalar(variant), Data::zero(none), Data::Parts(vec![payload])]),
            ty: result,
        })
    }
}

/// A shared tile of `step`, or a tuple of them, numbered from `window` on.
fn shared_tiles(ty: &Ty, step: Operand, window: &mut u32) -> Data {
    let Some(fields) = ty.as_struct() else { return Data::zero(ty) };
    if fields.kind == Kind::Tuple {
        return Data::Parts(fields.fields.iter().map(|field| shared_tiles(field, step, window)).collect());
    }
    *window += 1;
    let parts = [step, word(*window - 1), Operand::bool(false)].map(Data::Scalar);
    Data::Parts(parts.into_iter().chain(fields.fields[3..].iter().map(Data::zero)).collect())
}
