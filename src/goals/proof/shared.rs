//! The state that functions share, cut into cells: each member of a struct is one, and so is a whole array or union.

use std::ops::Range;

use super::escape::{Access, accesses};
use dtl_ir::{BitField, Domain, Origin, Program, Scalar, TypeId, VariableId, VariableScope, address};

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
    /// By variable.
    pub(super) accesses: Vec<Access>,
}

impl Shared {
    pub fn new(program: &Program) -> Self {
        let mut shared = Self { cells: Vec::new(), accesses: accesses(program) };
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
                    is_exposed: shared.accesses[index].is_exposed,
                };
                shared.split(program, whole, variable.ty, false);
            }
        }
        shared
    }

    fn split(&mut self, program: &Program, cell: Cell, ty: TypeId, is_in_volatile: bool) {
        let types = &program.types;
        let is_volatile = is_in_volatile || types.get(ty).is_volatile || types.get(ty).is_atomic;
        let Some(record) = types.record(ty).filter(|record| record.is_complete && !record.is_union) else {
            let is_followed = |scalar: &Scalar| {
                matches!(scalar.domain, Domain::Signed | Domain::Unsigned) && cell.field.is_none() && !is_volatile
            };
            return self.cells.push(Cell { scalar: types.scalar(ty).filter(is_followed), ..cell });
        };
        for member in &record.members {
            let name = member.name.as_ref().map_or_else(|| cell.name.clone(), |name| format!("{}.{name}", cell.name));
            let start = cell.addresses.start + member.offset;
            let size = member.field.map(|field| u64::from(field.shift + field.width).div_ceil(8));
            let end = size.or(types.size(member.ty)).map_or(cell.addresses.end, |size| start + size).max(start + 1);
            let part = Cell { name, addresses: start..end, field: member.field, ..cell.clone() };
            self.split(program, part, member.ty, is_volatile);
        }
    }

    /// The cells that overlap these addresses.
    pub fn within(&self, addresses: Range<u64>) -> Range<usize> {
        let first = self.cells.partition_point(|cell| cell.addresses.end <= addresses.start);
        first..first + self.cells[first..].partition_point(|cell| cell.addresses.start < addresses.end)
    }

    /// The value of each followed cell, given the bytes of each variable. The others are zero.
    pub fn values<'m>(&self, layout: &dtl_ir::DataLayout, bytes: impl Fn(VariableId) -> &'m [u8]) -> Vec<u64> {
        let value = |cell: &Cell| {
            let bytes = bytes(cell.variable);
            let [start, end] = [cell.addresses.start, cell.addresses.end].map(|at| address::offset(at) as usize);
            cell.scalar.map_or(0, |_| layout.number_at(bytes, start, end - start))
        };
        self.cells.iter().map(value).collect()
    }
}
