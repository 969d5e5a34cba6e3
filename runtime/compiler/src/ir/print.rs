//! Prints IR compactly, for tests and for reports of internal errors. It prints invalid IR too.
//!
//! Values are `v0`, cells `c0`, regions `r0`, sites `s0`, functions `f0` and labels `'0`, each followed by its name if it has one.
//! Proven facts stand in square brackets.

use std::fmt::{self, Display, Formatter};

use super::*;

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let params = list(self.params.iter().map(|param| match *param {
            Param::Scalar(value) | Param::Entry { value, .. } => self.declaration(value),
            Param::Array(region) | Param::Single(region) => self.region_text(region),
            Param::Slice { region, len } => format!("{}[{}]", self.region_text(region), self.text(len.into())),
        }));
        write!(f, "kernel {}({params})", self.name)?;
        if !self.small_params.is_empty() {
            write!(f, " [Small: {}]", list(self.small_params.iter().map(|&value| self.text(value.into()))))?;
        }
        writeln!(f, " {{")?;
        self.print_body(&self.body, 1, f)?;
        writeln!(f, "}}")?;
        for (id, Function { params, results, body, .. }) in self.functions.iter_enumerated() {
            let params = list(params.iter().map(|&value| self.declaration(value)));
            let results = list(results.iter().copied().map(scalar_text));
            writeln!(f, "function {}({params}) -> ({results}) {{", self.function_text(id))?;
            self.print_body(body, 1, f)?;
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}

/// One statement without its bodies.
pub struct Head<'a>(pub &'a Kernel, pub &'a StmtKind);

impl Display for Head<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(kernel, kind) = *self;
        let text = |operand: &Operand| kernel.text(*operand);
        let texts = |operands: &[Operand]| list(operands.iter().map(text));
        match kind {
            StmtKind::Let(value, op) => write!(f, "{} = {}", kernel.declaration(*value), kernel.op_text(op)),
            StmtKind::Set(cell, operand) => write!(f, "{} <- {}", kernel.cell_text(*cell), text(operand)),
            StmtKind::Load { values, ptr } => {
                write!(f, "{} = load {}", list(values.iter().map(|value| kernel.declaration(*value))), text(ptr))
            }
            StmtKind::Store { ptr, values } => write!(f, "store {} <- {}", text(ptr), texts(values)),
            StmtKind::Effect { effect, operands, results } => {
                if !results.is_empty() {
                    write!(f, "{} = ", list(results.iter().map(|value| kernel.declaration(*value))))?;
                }
                let name = match effect {
                    Effect::Print(site) => format!("Print s{}", site.0),
                    Effect::Fault(site) => format!("Fault s{}", site.0),
                    Effect::Ptx(_) => "Ptx".into(),
                    Effect::Tile(op) => tile_text(op),
                    Effect::Call { function, .. } => format!("Call {}", kernel.function_text(*function)),
                    _ => format!("{effect:?}"),
                };
                write!(f, "{name}{}{}", if operands.is_empty() { "" } else { " " }, texts(operands))
            }
            StmtKind::Check { ok, site, args } => write!(f, "check {} else s{}({})", text(ok), site.0, texts(args)),
            StmtKind::Fail { site, args } => write!(f, "fail s{}({})", site.0, texts(args)),
            StmtKind::Reserve { region, len } => write!(f, "reserve {}[{}]", kernel.region_text(*region), text(len)),
            StmtKind::If { cond, .. } => write!(f, "if {}", text(cond)),
            StmtKind::Block { label, .. } => write!(f, "'{}: block", label.0),
            StmtKind::Loop { label, .. } => write!(f, "'{}: loop", label.0),
            StmtKind::For(counted) => {
                let (counter, dots) =
                    (kernel.declaration(counted.counter), if counted.inclusive { "..=" } else { ".." });
                write!(
                    f,
                    "'{}: for {counter} in {}{dots}{}",
                    counted.label.0,
                    text(&counted.start),
                    text(&counted.end)
                )?;
                match counted.direction {
                    Direction::Up { step } if step.word() == Some(1) => {}
                    Direction::Up { step } => write!(f, " by {}", text(&step))?,
                    Direction::Down => write!(f, " down")?,
                }
                if counted.unroll == Unroll::Auto { Ok(()) } else { write!(f, " unroll {:?}", counted.unroll) }
            }
            StmtKind::Break(label) => write!(f, "break '{}", label.0),
            StmtKind::Continue(label) => write!(f, "continue '{}", label.0),
            StmtKind::Return => write!(f, "return"),
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn named(prefix: char, id: u32, name: Option<&String>) -> String {
    name.map_or_else(|| format!("{prefix}{id}"), |name| format!("{prefix}{id}.{name}"))
}

fn tile_text(op: &TileOp) -> String {
    let staged = |Staged { pipeline, window, is_transposed }| {
        format!("{pipeline:?}.{window}{}", if is_transposed { ".t" } else { "" })
    };
    match *op {
        TileOp::Position(Extent { rows, columns }) => format!("Position({rows} x {columns})"),
        TileOp::Store(Extent { rows, columns }, ty) => format!("Store({rows} x {columns} {})", scalar_text(ty)),
        TileOp::Product(Product { a, b, adds, .. }) => {
            format!(
                "Product({} {} * {})",
                if adds { "+=" } else { "=" },
                a.map_or("registers".into(), staged),
                staged(b)
            )
        }
        _ => format!("{op:?}"),
    }
}

fn scalar_text(ty: Scalar) -> String {
    format!("{ty:?}").to_lowercase()
}

fn layout_text(layout: &Layout) -> String {
    match layout {
        Layout::Scalar(ty) => scalar_text(*ty),
        Layout::Array(element, len) => format!("[{}; {len}]", layout_text(element)),
        Layout::Record(record) => record.name.into(),
    }
}

impl Kernel {
    fn print_body(&self, body: &[Stmt], depth: usize, f: &mut Formatter<'_>) -> fmt::Result {
        let indent = "  ".repeat(depth);
        for stmt in body {
            write!(f, "{indent}{}", Head(self, &stmt.kind))?;
            stmt.fact.iter().try_for_each(|fact| write!(f, " [{fact:?}]"))?;
            for (nth, inner) in stmt.kind.bodies().enumerate().filter(|(nth, inner)| *nth == 0 || !inner.is_empty()) {
                writeln!(f, "{} {{", if nth == 0 { "" } else { " else" })?;
                self.print_body(inner, depth + 1, f)?;
                write!(f, "{indent}}}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    pub(crate) fn text(&self, operand: Operand) -> String {
        match operand {
            Operand::Value(id) => named('v', id.0, self.values.get(id.index()).and_then(|value| value.name.as_ref())),
            Operand::Const(Const { ty, word }) => match ty {
                Scalar::Bool => (word != 0).to_string(),
                Scalar::Ptr => "null".into(),
                Scalar::F32 => format!("{:?}f32", f32::from_bits(word as u32)),
                Scalar::F64 => format!("{:?}f64", f64::from_bits(word)),
                _ => format!("{}{}", ty.integer(word), scalar_text(ty)),
            },
        }
    }

    fn declaration(&self, value: Value) -> String {
        let ty = self.values.get(value.index()).map_or_else(|| "?".into(), |value| scalar_text(value.ty));
        format!("{}: {ty}", self.text(value.into()))
    }

    fn function_text(&self, id: FunctionId) -> String {
        named('f', id.0, self.functions.get(id).map(|function| function.name.to_owned()).as_ref())
    }

    fn cell_text(&self, id: Cell) -> String {
        named('c', id.0, self.cells.get(id.index()).and_then(|cell| cell.name.as_ref()))
    }

    pub(crate) fn region_text(&self, id: RegionId) -> String {
        named('r', id.0, self.regions.get(id.index()).and_then(|region| region.name.as_ref()))
    }

    fn op_text(&self, op: &Op) -> String {
        let mut operands = Vec::new();
        op.for_each_operand(&mut |operand| operands.push(self.text(operand)));
        let name = match op {
            Op::Read(cell) => return self.cell_text(*cell),
            Op::Geometry(geometry, axis) => return format!("{geometry:?}.{axis:?}"),
            Op::Address(region) => return format!("&{}", self.region_text(*region)),
            Op::Unary(op, _) => format!("{op:?}"),
            Op::Binary(op, ..) => format!("{op:?}"),
            Op::Int128(op, _) => format!("{op:?}128"),
            Op::Packed(op, ..) => format!("{op:?}"),
            Op::MulAdd(..) => "MulAdd".into(),
            Op::Select(..) => "Select".into(),
            Op::Cast(..) => "Cast".into(),
            Op::Bitcast(..) => "Bitcast".into(),
            Op::Element { element, .. } => format!("Element<{}>", layout_text(element)),
            Op::Field { record, field, .. } => {
                format!("Field<{}.{}>", record.name, record.fields.get(*field).map_or("?", |field| &field.name))
            }
        };
        format!("{name}({})", operands.join(", "))
    }
}
