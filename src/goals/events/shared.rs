//! The state that handlers share, cut into cells: each member of a struct is one, and so is a whole array or union.

use std::ops::Range;

use rustc_hash::FxHashSet;

use dtl_ir::{
    BitField, Domain, Operand, Operation, Origin, Program, Scalar, TypeId, VariableId, VariableScope, address,
};
use dtl_vm::memory::bits_of;

#[derive(Clone, Debug)]
pub struct Cell {
    /// As C spells it: `line.cursor`.
    pub name: String,
    pub variable: VariableId,
    pub addresses: Range<u64>,
    pub field: Option<BitField>,
    /// The type of an integer whose value the proofs follow.
    pub scalar: Option<Scalar>,
    /// Some pointer may point to it.
    pub is_exposed: bool,
}

/// Sorted by address.
#[derive(Clone, Debug, Default)]
pub struct Shared {
    pub cells: Vec<Cell>,
}

impl Shared {
    pub fn new(program: &Program) -> Self {
        let (mut shared, exposed) = (Self::default(), exposed_objects(program));
        for (index, variable) in program.variables.iter().enumerate() {
            let is_users = matches!(variable.origin, Origin::Unit | Origin::Header | Origin::Undefined)
                && !variable.declared_in_system_header;
            if is_users && !variable.is_read_only && variable.scope != VariableScope::Literal {
                let start = address::of_variable(VariableId::new(index));
                let whole = Cell {
                    name: variable.name.clone(),
                    variable: VariableId::new(index),
                    addresses: start..start + variable.size.max(1),
                    field: None,
                    scalar: None,
                    is_exposed: !variable.is_static || exposed.contains(&address::object(start)),
                };
                shared.split(program, whole, variable.ty);
            }
        }
        shared
    }

    fn split(&mut self, program: &Program, cell: Cell, ty: TypeId) {
        let types = &program.types;
        let Some(record) = types.record(ty).filter(|record| record.is_complete && !record.is_union) else {
            let is_followed = |scalar: &Scalar| {
                matches!(scalar.domain, Domain::Signed | Domain::Unsigned)
                    && cell.field.is_none()
                    && !types.get(ty).is_volatile
            };
            return self.cells.push(Cell { scalar: types.scalar(ty).filter(is_followed), ..cell });
        };
        for member in &record.members {
            let name = member.name.as_ref().map_or_else(|| cell.name.clone(), |name| format!("{}.{name}", cell.name));
            let start = cell.addresses.start + member.offset;
            let size = member.field.map(|field| u64::from(field.shift + field.width).div_ceil(8));
            let end = size.or(types.size(member.ty)).map_or(cell.addresses.end, |size| start + size).max(start + 1);
            self.split(program, Cell { name, addresses: start..end, field: member.field, ..cell.clone() }, member.ty);
        }
    }

    /// The cells that overlap these addresses.
    pub fn within(&self, addresses: Range<u64>) -> Range<usize> {
        let first = self.cells.partition_point(|cell| cell.addresses.end <= addresses.start);
        first..first + self.cells[first..].partition_point(|cell| cell.addresses.start < addresses.end)
    }

    /// The value of each followed cell, given the bytes of each variable. The others are zero.
    pub fn values<'m>(&self, bytes: impl Fn(VariableId) -> &'m [u8]) -> Vec<u64> {
        let value = |cell: &Cell| {
            let bytes = bytes(cell.variable);
            let [start, end] = [cell.addresses.start, cell.addresses.end].map(|at| address::offset(at) as usize);
            cell.scalar.map_or(0, |_| bits_of(&bytes[start.min(bytes.len())..end.min(bytes.len())]))
        };
        self.cells.iter().map(value).collect()
    }
}

/// The objects whose address is used for more than to read or write them on the spot.
fn exposed_objects(program: &Program) -> FxHashSet<u32> {
    let mut operands = Vec::new();
    for block in program.functions.iter().flat_map(|function| &function.body).flat_map(|body| &body.blocks) {
        operands.extend(block.exit.operands());
        for instruction in &block.instructions {
            match &instruction.operation {
                Operation::Load { .. }
                | Operation::LoadBits { .. }
                | Operation::Copy { .. }
                | Operation::Zero { .. } => {}
                Operation::Store { value, .. } | Operation::StoreBits { value, .. } => operands.push(*value),
                operation => operands.extend(operation.operands()),
            }
        }
    }
    let constants = operands.into_iter().filter_map(|operand| match operand {
        Operand::Constant(bits) => Some(bits),
        Operand::Register(_) => None,
    });
    let initial = program
        .variables
        .iter()
        .flat_map(|variable| variable.initial.chunks_exact(program.types.layout.pointer_bytes.into()).map(bits_of));
    constants.chain(initial).map(address::object).collect()
}
