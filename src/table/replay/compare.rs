//! Compares what a run produced with an expectation, and adds all that it looks at to the digest.

use std::hash::{Hash, Hasher};

use super::environment::ReplayEnvironment;
use crate::table::{self, Expectation, Pattern};
use dtl_ir::{BitField, Domain, Rank, Scalar, TypeId, TypeKind, Types, address, float_value, mask, sign_extend};
use dtl_vm::{Fault, Machine, Stop, Value};

/// A scalar inside an aggregate: its offset, its bits if it is a bit-field, and its type.
type Leaf = (u64, Option<BitField>, TypeId);

impl ReplayEnvironment<'_> {
    /// `actual` is a scalar of type `ty`, or the address of an aggregate. Of a scalar, only `width` bits may matter.
    pub fn compare(
        &mut self,
        machine: &mut Machine,
        actual: Value,
        ty: TypeId,
        width: Option<u8>,
        expected: &Expectation,
    ) -> Result<bool, Stop> {
        let types = &machine.program.types;
        let (from, to) = (types.scalar(ty), types.scalar(expected.ty));
        if from.is_none() && to.is_some_and(|to| to.domain != Domain::Pointer) {
            // `buffer = 5 as int` reads the aggregate's first bytes.
            return self.compare_stored(machine, (actual.bits, None, expected.ty), expected);
        }
        // An argument for `...` may be wider than the type that the table gives it.
        let is_cut_short = from.zip(to).is_some_and(|(from, to)| {
            from != to
                && canonical(from, to.convert(from, from.convert(to, actual.bits))) != canonical(from, actual.bits)
        });
        let actual = self.evaluator(machine).convert(actual, ty, expected.ty).bits;
        match &expected.pattern {
            Pattern::Anything => Ok(true),
            Pattern::Unknown => {
                self.observe(machine, actual, expected.ty);
                Ok(true)
            }
            _ if is_cut_short => Ok(false),
            Pattern::Equal(value) => self.equals(machine, actual, width, value),
            Pattern::Near { value, tolerance } => {
                self.digest.write_u64(actual);
                let [wanted, tolerance] = [value, tolerance].map(|value| self.evaluator(machine).build(value));
                Ok(is_near(to.unwrap_or(Scalar::POINTER), [actual, wanted?.bits, tolerance?.bits]))
            }
            _ if actual == 0 => Ok(false),
            Pattern::Text(text) => {
                let fills_array =
                    types.pointee(expected.ty).is_none() && types.size(expected.ty) == Some(text.len() as u64);
                for (place, &wanted) in (actual..).zip(text.iter().chain((!fills_array).then_some(&0))) {
                    let byte = machine.load(self, place.into(), Scalar::unsigned(8))?.bits;
                    if byte != u64::from(wanted) {
                        (place - actual, byte).hash(&mut self.digest);
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            Pattern::Elements(runs) => {
                let declared = element_of(types, expected.ty).filter(|&element| types.size(element).is_some());
                let (mut holds, mut start) = (true, actual);
                for run in runs {
                    let ty = declared.unwrap_or(run.element.ty);
                    let stride = types.size(ty).unwrap_or(0);
                    for at in 0..run.count {
                        holds &= self.compare_stored(machine, (start + at * stride, None, ty), &run.element)?;
                    }
                    start += run.count * stride;
                }
                Ok(holds)
            }
            Pattern::Members(members) => members.iter().try_fold(true, |holds, (member, expected)| {
                Ok(self.compare_stored(machine, (actual + member.offset, member.field, member.ty), expected)? && holds)
            }),
            Pattern::Pointee(target) => self.compare_stored(machine, (actual, None, target.ty), target),
        }
    }

    fn compare_stored(
        &mut self,
        machine: &mut Machine,
        (at, field, ty): Leaf,
        expected: &Expectation,
    ) -> Result<bool, Stop> {
        if matches!(expected.pattern, Pattern::Anything) {
            return Ok(true);
        }
        match self.evaluator(machine).fetch(at, field, ty) {
            Err(Stop::Fault(Fault::UninitialisedRead)) => Ok(!expected.states_something()),
            actual => self.compare(machine, actual?, ty, field.map(|field| field.width), expected),
        }
    }

    fn equals(
        &mut self,
        machine: &mut Machine,
        actual: u64,
        width: Option<u8>,
        value: &table::Value,
    ) -> Result<bool, Stop> {
        let types = &machine.program.types;
        let wanted = self.evaluator(machine).build(value)?.bits;
        if let Some(scalar) = types.scalar(value.ty) {
            if scalar.domain != Domain::Pointer {
                self.observe(machine, actual, value.ty);
            }
            return Ok((canonical(scalar, actual) ^ canonical(scalar, wanted)) & mask(width.unwrap_or(64)) == 0);
        }
        for (offset, field, ty) in leaves(types, value.ty) {
            let scalar = types.scalar(ty).unwrap_or(Scalar::POINTER);
            let [left, right] = [actual, wanted].map(|start| self.evaluator(machine).fetch(start + offset, field, ty));
            if left.map(|left| canonical(scalar, left.bits)) != right.map(|right| canonical(scalar, right.bits)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds to the digest what recording would write for a `?`.
    pub fn observe(&mut self, machine: &mut Machine, actual: u64, ty: TypeId) {
        let types = &machine.program.types;
        match types.scalar(ty) {
            Some(Scalar::POINTER) => self.observe_pointer(machine, actual, ty),
            Some(scalar) => self.digest.write_u64(canonical(scalar, actual)),
            None => {
                for (offset, field, ty) in leaves(types, ty) {
                    match self.evaluator(machine).fetch(actual + offset, field, ty) {
                        Ok(value) => self.observe(machine, value.bits, ty),
                        Err(stop) => stop.hash(&mut self.digest),
                    }
                }
            }
        }
    }

    fn observe_pointer(&mut self, machine: &mut Machine, pointer: u64, ty: TypeId) {
        let program = machine.program;
        let object = address::object(pointer);
        let is_named = object == 0
            || object >= address::FIRST_FUNCTION
            || program
                .variables
                .get(object as usize - 1)
                .is_some_and(|own| own.scope != dtl_ir::VariableScope::Literal);
        let shares_object = |(binding, value): (&table::Binding, Value)| {
            !binding.name.is_empty()
                && program.types.pointee(binding.ty).is_some()
                && address::object(value.bits) == object
        };
        let is_text = program.types.pointee(ty).and_then(|target| program.types.integer(target));
        let is_text = is_text.is_some_and(|integer| integer.rank == Rank::PlainChar);
        let mut named = self.scope.iter().enumerate().filter(|(position, _)| Some(*position) != self.result);
        if is_named {
            self.digest.write_u64(pointer);
        } else if let Some((position, (_, base))) = named.find(|&(_, binding)| shares_object(binding)) {
            (position, pointer.wrapping_sub(base.bits)).hash(&mut self.digest);
        } else {
            is_text.then(|| machine.read_string(self, pointer)).hash(&mut self.digest);
        }
    }
}

/// All NaNs are alike.
fn canonical(scalar: Scalar, bits: u64) -> u64 {
    if scalar.domain == Domain::Float && float_value(bits, scalar.width).is_nan() { u64::MAX } else { bits }
}

/// Takes the bits of the actual value, the wanted one and the tolerance.
fn is_near(scalar: Scalar, bits: [u64; 3]) -> bool {
    if scalar.domain == Domain::Float {
        let [actual, wanted, tolerance] = bits.map(|bits| float_value(bits, scalar.width));
        return actual == wanted || (actual - wanted).abs() <= tolerance;
    }
    let is_signed = scalar.domain == Domain::Signed;
    let [actual, wanted, tolerance] =
        bits.map(|bits| if is_signed { i128::from(sign_extend(bits, scalar.width)) } else { i128::from(bits) });
    actual == wanted || (actual - wanted).abs() <= tolerance
}

fn element_of(types: &Types, ty: TypeId) -> Option<TypeId> {
    if let TypeKind::Pointer(element) | TypeKind::Array { element, .. } = types.kind(ty) {
        Some(*element)
    } else {
        None
    }
}

fn leaves(types: &Types, ty: TypeId) -> Vec<Leaf> {
    let mut found = Vec::new();
    collect_leaves(types, (0, None, ty), &mut found);
    found
}

fn collect_leaves(types: &Types, leaf @ (offset, _, ty): Leaf, found: &mut Vec<Leaf>) {
    if let TypeKind::Array { element, length } = types.kind(ty) {
        let stride = types.size(*element).unwrap_or(0);
        (0..length.unwrap_or(0)).for_each(|at| collect_leaves(types, (offset + at * stride, None, *element), found));
    } else if let Some(record) = types.record(ty) {
        for member in &record.members {
            collect_leaves(types, (offset + member.offset, member.field, member.ty), found);
        }
    } else if types.scalar(ty).is_some() {
        found.push(leaf);
    }
}
