//! What a walk knows of memory, and what makes it forget. A read of anything else gives a new unknown.

use std::ops::Range;

use super::escape::{Access, is_opaque, is_replaceable, is_table};
use super::walk::{Callbacks, Ground, Symbol, Walk};
use dtl_ir::{
    BinaryOperator, BitField, Comparison, Origin, Program, Scalar, TypeId, Variable, VariableId, VariableScope, address,
};
use dtl_smt::Term;

/// A look-up in a constant table of up to this many entries becomes one term.
const TABLE_LIMIT: u64 = 1024;
/// No offset into an object is further from its start than this.
const FARTHEST: i64 = 1 << 36;

/// The object that a pointer leads into: a variable, a function or a local, numbered as the IR numbers them.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The constant address from which the pointer was derived.
    base: u64,
    /// The lowest and the highest offset that it may have.
    lowest: i64,
    highest: i64,
}

#[derive(Clone, Copy)]
pub(super) struct Local {
    /// Its address has gone where the walk does not follow it, so that any code and any pointer may reach it.
    pub is_exposed: bool,
    changes_by_itself: bool,
}

/// What some bytes are known to hold.
#[derive(Clone)]
pub(super) struct Stored {
    addresses: Range<u64>,
    content: Content,
}

#[derive(Clone, Copy)]
enum Content {
    Scalar(Symbol, Option<BitField>),
    Zeros,
    /// The bytes of a constant, which lie this far on from the bytes themselves.
    Copied(u64),
}

impl Place {
    pub fn object(self) -> u32 {
        address::object(self.base)
    }

    /// Whether the object is sure to be there, as a weak symbol is not. A linker script may put any symbol at zero.
    pub fn exists(self, program: &Program) -> bool {
        let function = address::function(self.base).and_then(|id| program.functions.get(id.index()));
        let may_be_null = |variable: &Variable| is_replaceable(variable) || variable.origin == Origin::Undefined;
        !function.is_some_and(is_opaque) && !variable_of(program, self.object()).is_some_and(may_be_null)
    }

    /// The addresses that an access of this size may touch.
    fn extent(self, size: Option<u64>) -> Range<u64> {
        let at = |offset: i64| address::of_object(self.object()).wrapping_add_signed(offset.clamp(-FARTHEST, FARTHEST));
        size.map_or(at(-FARTHEST)..at(FARTHEST), |size| at(self.lowest)..at(self.highest.saturating_add_unsigned(size)))
    }
}

impl Symbol {
    /// A number that only looks like an address is taken for one too, which makes its value unknown.
    pub fn constant(ground: &mut Ground, bits: u64) -> Self {
        match is_address(ground.program, bits) {
            true => Self::at(ground, bits),
            false => ground.terms.constant(64, bits).into(),
        }
    }

    fn at(ground: &mut Ground, base: u64) -> Self {
        let offset = address::offset(base);
        let place = Place { base, lowest: offset, highest: offset };
        Self { place: Some(place), ..ground.terms.constant(64, offset as u64).into() }
    }

    /// The one address that it can be.
    fn exact(self, ground: &Ground) -> Option<u64> {
        let offset = ground.terms.as_constant(self.term).filter(|&bits| (bits as i64).unsigned_abs() < FARTHEST as u64);
        Some(address::of_object(self.place?.object()).wrapping_add(offset?))
    }
}

impl Walk {
    pub(super) fn new_local(&mut self, ground: &mut Ground, ty: TypeId) -> Symbol {
        let object = (ground.program.variables.len() + 1 + self.locals.len()) as u32;
        self.locals.push(Local { is_exposed: false, changes_by_itself: ground.program.types.changes_by_itself(ty) });
        Symbol::at(ground, address::of_object(object))
    }

    /// Notes that the walk loses track of a pointer.
    pub(super) fn expose(&mut self, ground: &Ground, pointer: Symbol) {
        let local = pointer.place.and_then(|place| local_number(ground.program, place.object()));
        local.and_then(|local| self.locals.get_mut(local)).into_iter().for_each(|local| local.is_exposed = true);
    }

    /// A value as a number of this width. Where an object really lies is unknown.
    pub(super) fn number(&mut self, ground: &mut Ground, symbol: Symbol, width: u8) -> Term {
        let mut term = symbol.term;
        if let Some(place) = symbol.place {
            self.expose(ground, symbol);
            let known = self.addresses.iter().find(|(object, _)| *object == place.object()).map(|(_, start)| *start);
            let start = known.unwrap_or_else(|| self.unknown(ground, 64).term);
            self.addresses.extend(known.is_none().then_some((place.object(), start)));
            term = ground.terms.binary(BinaryOperator::Add, start, term);
        }
        ground.terms.convert(Scalar::unsigned(ground.terms.width(term)), Scalar::unsigned(width), term)
    }

    /// `pointer + index * scale`.
    pub(super) fn displaced(&mut self, ground: &mut Ground, pointer: Symbol, index: Symbol, scale: i64) -> Symbol {
        let factor = ground.terms.constant(64, scale as u64);
        let distance = ground.terms.binary(BinaryOperator::Multiply, index.term, factor);
        let fixed = ground.terms.as_constant(distance);
        let Some(place) = pointer.place else {
            return match (ground.terms.as_constant(pointer.term), fixed) {
                (_, Some(0)) => pointer,
                (Some(start), Some(distance)) => ground.terms.constant(64, start.wrapping_add(distance)).into(),
                _ => self.unknown(ground, 64),
            };
        };
        let most = (*ground.terms.range(index.term).end()).min(index.limit.unwrap_or(u64::MAX).saturating_sub(1));
        let most = i64::try_from(most).ok().filter(|&most| most < FARTHEST).map(|most| most.saturating_mul(scale));
        let (least, most) = match (fixed, most) {
            (Some(distance), _) => (distance as i64, distance as i64),
            (None, Some(most)) => (most.min(0), most.max(0)),
            (None, None) => (i64::MIN, i64::MAX),
        };
        let term = ground.terms.binary(BinaryOperator::Add, pointer.term, distance);
        let (lowest, highest) = (place.lowest.saturating_add(least), place.highest.saturating_add(most));
        let moved = Symbol { term, place: Some(Place { lowest, highest, ..place }), limit: None };
        moved.exact(ground).map_or(moved, |at| Symbol::at(ground, at))
    }

    pub(super) fn load(&mut self, ground: &mut Ground, pointer: Symbol, width: u8, field: Option<BitField>) -> Symbol {
        let size = size_of(width, field);
        self.note_read(ground, pointer, Some(if field.is_some() { 1 } else { size }), field);
        self.content(ground, pointer, size, field).unwrap_or_else(|| {
            let value = self.unknown(ground, width);
            self.remember(ground, pointer, size, Content::Scalar(value, field));
            value
        })
    }

    pub(super) fn store(
        &mut self,
        ground: &mut Ground,
        pointer: Symbol,
        value: Symbol,
        width: u8,
        field: Option<BitField>,
    ) {
        let size = size_of(width, field);
        self.expose(ground, value);
        self.write(ground, pointer, Some(size), field);
        match exact_cell(ground, pointer, size).filter(|_| field.is_none()) {
            Some(cell) => self.values[cell] = Some(self.number(ground, value, width)),
            None => self.remember(ground, pointer, size, Content::Scalar(value, field)),
        }
    }

    pub(super) fn zero(&mut self, ground: &mut Ground, destination: Symbol, size: u64) {
        self.write(ground, destination, Some(size), None);
        self.remember(ground, destination, size, Content::Zeros);
    }

    pub(super) fn copy(&mut self, ground: &mut Ground, destination: Symbol, source: Symbol, size: u64) {
        self.note_read(ground, source, Some(size), None);
        let (mut cells, mut parts) = (Vec::new(), Vec::new());
        if let Some((to, from)) = destination.exact(ground).zip(source.exact(ground)) {
            let distance = from.wrapping_sub(to);
            for cell in ground.shared.within(to..to + size) {
                let Range { start, end } = ground.shared.cells[cell].addresses;
                if start >= to && end <= to + size && self.values[cell].is_some() {
                    let part = Symbol::at(ground, start.wrapping_add(distance));
                    let value = self.content(ground, part, end - start, None);
                    cells.extend(value.map(|value| (cell, self.number(ground, value, (end - start) as u8 * 8))));
                }
            }
            if constant_of(ground, address::object(from)).is_some() {
                parts.push((to, size, Content::Copied(distance)));
            }
            for Stored { addresses: Range { start, end }, content } in &self.stored {
                if *start >= from && *end <= from + size && !matches!(content, Content::Copied(_)) {
                    parts.push((start.wrapping_sub(distance), end - start, *content));
                }
            }
        }
        self.write(ground, destination, Some(size), None);
        cells.into_iter().for_each(|(cell, term)| self.values[cell] = Some(term));
        for (start, size, content) in parts {
            let part = Symbol::at(ground, start);
            self.remember(ground, part, size, content);
        }
    }

    fn remember(&mut self, ground: &Ground, pointer: Symbol, size: u64, content: Content) {
        let (program, Some(start)) = (ground.program, pointer.exact(ground)) else { return };
        let is_steady = match variable_of(program, address::object(start)) {
            Some(variable) => !program.types.changes_by_itself(variable.ty),
            None => self.local(program, start).is_some_and(|local| !local.changes_by_itself),
        };
        self.stored.extend(is_steady.then_some(Stored { addresses: start..start + size, content }));
    }

    fn local(&self, program: &Program, at: u64) -> Option<&Local> {
        self.locals.get(local_number(program, address::object(at))?)
    }

    fn content(&mut self, ground: &mut Ground, pointer: Symbol, size: u64, field: Option<BitField>) -> Option<Symbol> {
        if let Some(cell) = exact_cell(ground, pointer, size).filter(|_| field.is_none()) {
            return self.values[cell].map(Symbol::from);
        }
        let Some(start) = pointer.exact(ground) else {
            return if field.is_none() { self.look_up(ground, pointer, size) } else { None };
        };
        let constant = |ground: &mut Ground, at: u64| {
            constant_bits(ground, at, size).filter(|_| field.is_none()).map(|bits| Symbol::constant(ground, bits))
        };
        for Stored { addresses, content } in self.stored.iter().rev() {
            match *content {
                _ if start < addresses.start || start + size > addresses.end => {}
                Content::Scalar(value, own) if own == field && *addresses == (start..start + size) => {
                    return Some(value);
                }
                Content::Scalar(..) => {}
                Content::Zeros => return Some(Symbol::constant(ground, 0)),
                Content::Copied(distance) => return constant(ground, start.wrapping_add(distance)),
            }
        }
        constant(ground, start)
    }

    /// An entry of a constant table of numbers, at an offset that is not known.
    fn look_up(&mut self, ground: &mut Ground, pointer: Symbol, size: u64) -> Option<Symbol> {
        let object = pointer.place?.object();
        let count = Some(constant_of(ground, object)?.size / size).filter(|&count| count <= TABLE_LIMIT)?;
        let entry = |index| constant_bits(ground, address::of_object(object) + index * size, size);
        let entries: Vec<u64> = (0..count).map(entry).collect::<Option<_>>()?;
        if entries.iter().any(|&bits| is_address(ground.program, bits)) {
            return None;
        }
        let (width, scalar) = (size as u8 * 8, Scalar::unsigned(64));
        let otherwise = self.unknown(ground, width).term;
        let terms = &mut ground.terms;
        let [shift, low_bits, count, zero] =
            [size.ilog2().into(), size - 1, count, 0].map(|bits| terms.constant(64, bits));
        let index = terms.binary(BinaryOperator::ShiftRightUnsigned, pointer.term, shift);
        let phase = terms.binary(BinaryOperator::And, pointer.term, low_bits);
        let is_inside = terms.compare(Comparison::Less, scalar, index, count);
        self.constraints.push(is_inside);
        let is_aligned = terms.compare(Comparison::Equal, scalar, phase, zero);
        let entry = terms.table(&entries, width, index);
        Some(terms.select(is_aligned, entry, otherwise).into())
    }

    pub(super) fn note_read(&mut self, ground: &Ground, pointer: Symbol, size: Option<u64>, field: Option<BitField>) {
        self.reads.extend(meant(ground, pointer, size, field).into_iter().filter(|cell| !self.writes.contains(cell)));
    }

    /// Forgets what a write may change. One of unknown size may change all of its object.
    pub(super) fn write(&mut self, ground: &mut Ground, pointer: Symbol, size: Option<u64>, field: Option<BitField>) {
        self.writes.extend(meant(ground, pointer, if field.is_some() { Some(1) } else { size }, field));
        match pointer.place {
            Some(place) => {
                let extent = place.extent(size);
                ground.shared.within(extent.clone()).for_each(|cell| self.forget(ground, cell));
                self.drop_stored(extent);
            }
            // NULL, or the fixed address of a device.
            None if ground.terms.as_constant(pointer.term).is_some() => {}
            None => self.forget_variables(ground, |access| access.is_exposed),
        }
    }

    /// Forgets all that code outside the unit can change: a stub, an interrupt or another thread.
    pub(super) fn let_outside_run(&mut self, ground: &mut Ground) {
        let may_call_any = ground.callbacks == Callbacks::Any;
        self.forget_variables(ground, |access| {
            access.is_escaped || access.is_written_by_callback || (may_call_any && access.is_written)
        });
    }

    /// Forgets `errno`, `optind` and their kin.
    pub(super) fn forget_library_state(&mut self, ground: &mut Ground) {
        let program = ground.program;
        self.forget_where(ground, false, |id| !program.variable(id).origin.is_in_translation_unit());
    }

    /// Forgets these variables, and the locals that are exposed.
    pub(super) fn forget_variables(&mut self, ground: &mut Ground, is_changed: impl Fn(Access) -> bool) {
        let shared = ground.shared.clone();
        self.forget_where(ground, true, |id| is_changed(shared.accesses[id.index()]));
    }

    fn forget_where(&mut self, ground: &mut Ground, with_locals: bool, is_changed: impl Fn(VariableId) -> bool) {
        for cell in 0..self.values.len() {
            if is_changed(ground.shared.cells[cell].variable) {
                self.forget(ground, cell);
            }
        }
        let mut stored = std::mem::take(&mut self.stored);
        stored.retain(|Stored { addresses, .. }| match self.local(ground.program, addresses.start) {
            Some(local) => !(with_locals && local.is_exposed),
            None => !is_changed(VariableId(address::object(addresses.start) - 1)),
        });
        self.stored = stored;
    }

    pub(super) fn drop_stored(&mut self, extent: Range<u64>) {
        let overlaps = |stored: &mut Stored| stored.addresses.start < extent.end && extent.start < stored.addresses.end;
        let mut remains = Vec::new();
        for Stored { addresses, content } in self.stored.extract_if(.., overlaps) {
            let sides = [addresses.start..extent.start, extent.end..addresses.end].into_iter();
            let sides = sides.filter(|side| !side.is_empty() && !matches!(content, Content::Scalar(..)));
            remains.extend(sides.map(|addresses| Stored { addresses, content }));
        }
        self.stored.append(&mut remains);
    }
}

/// The bytes that a scalar or a bit-field of this width lies in.
fn size_of(width: u8, field: Option<BitField>) -> u64 {
    u64::from(field.map_or(0, |field| field.shift) + width).div_ceil(8)
}

fn variable_of(program: &Program, object: u32) -> Option<&Variable> {
    program.variables.get((object as usize).checked_sub(1)?)
}

fn local_number(program: &Program, object: u32) -> Option<usize> {
    (object as usize).checked_sub(program.variables.len() + 1)
}

fn is_address(program: &Program, bits: u64) -> bool {
    let is_function = address::function(bits).is_some_and(|id| id.index() < program.functions.len());
    is_function || (variable_of(program, address::object(bits)).is_some() && address::offset(bits).abs() < FARTHEST)
}

/// The variable, if it holds its initial value for ever.
fn constant_of<'a>(ground: &Ground<'a>, object: u32) -> Option<&'a Variable> {
    let variable = variable_of(ground.program, object)?;
    let access = ground.shared.accesses[object as usize - 1];
    let is_fixed = variable.is_read_only || (is_table(ground.program, variable, access) && !access.is_escaped);
    // With `-fcommon`, another file may give the value that this one leaves out.
    let is_defined_here =
        variable.is_static || variable.scope == VariableScope::Literal || !variable.initial.is_empty();
    let is_ours = variable.origin.is_in_translation_unit() && is_defined_here && !is_replaceable(variable);
    (is_fixed && is_ours && !ground.program.types.changes_by_itself(variable.ty)).then_some(variable)
}

/// Some bytes of a constant, unless they are a part of an address.
fn constant_bits(ground: &Ground, at: u64, size: u64) -> Option<u64> {
    let variable = constant_of(ground, address::object(at))?;
    let start = u64::try_from(address::offset(at)).ok().filter(|start| start + size <= variable.size)?;
    let (program, layout) = (ground.program, &ground.program.types.layout);
    let words = (start + 1).saturating_sub(layout.pointer_size())..start + size;
    let mut words = words.filter(|at| at.is_multiple_of(layout.pointer_alignment() as u64));
    // A narrow address is not the pointer that a register would hold.
    let splits_address = (size < layout.pointer_size() || layout.has_narrow_pointers())
        && words.any(|at| is_address(program, program.pointer_at(&variable.initial, at as usize)));
    (!splits_address).then(|| layout.number_at(&variable.initial, start as usize, size as usize))
}

/// The followed cell that is exactly these bytes.
fn exact_cell(ground: &Ground, pointer: Symbol, size: u64) -> Option<usize> {
    let start = pointer.exact(ground)?;
    let is_exact = |&cell: &usize| ground.shared.cells[cell].addresses == (start..start + size);
    ground.shared.within(start..start + size).find(is_exact).filter(|&cell| ground.shared.cells[cell].scalar.is_some())
}

/// The cells that an access is meant for, which make the flows between handlers. No proof rests on this guess: an
/// access of unknown place or size is taken to stay inside the array in which it starts.
fn meant(ground: &Ground, pointer: Symbol, size: Option<u64>, field: Option<BitField>) -> Vec<usize> {
    let (shared, exact) = (&ground.shared, pointer.exact(ground));
    let Some(start) = exact.or(pointer.place.map(|place| place.base)) else { return Vec::new() };
    let first = shared.within(start..start + 1).next().map(|cell| &shared.cells[cell]);
    let end = match (exact.and(size), first) {
        (Some(size), _) => start.saturating_add(size),
        (None, Some(cell)) if cell.scalar.is_none() => cell.addresses.end,
        (None, _) => address::of_object(address::object(start)) + u64::from(u32::MAX),
    };
    let is_meant = |&cell: &usize| field.is_none() || shared.cells[cell].field.is_none_or(|own| Some(own) == field);
    shared.within(start..end).filter(is_meant).collect()
}
