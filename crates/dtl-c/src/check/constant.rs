//! Folds constants, and works out the bytes of static objects (C17 6.6).

use lang_c::ast;
use lang_c::span::Node;

use super::{Checked, Checker, invalid, unsupported};
use crate::text::words::Extent;
use crate::tree::{Expression, Kind, Piece};
use dtl_ir::{BinaryOperator, BitField, Comparison, Domain, Scalar, TypeId, address, mask, sign_extend};

/// The initial value of a variable is held in full up to its last byte that an initialiser names.
const MAX_IMAGE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Folding {
    /// Operands are already folded, and a number that depends on an address is left to run time.
    Code,
    /// All that gcc accepts as the initial value of a static object.
    Data,
}

impl Checker<'_> {
    /// An expression, folded if it is constant.
    pub(super) fn make(&self, kind: Kind, ty: TypeId, extent: Extent) -> Expression {
        let expression = Expression { kind, ty, extent };
        match self.fold(&expression, Folding::Code) {
            Some(bits) => Expression { kind: Kind::Constant(bits), ty, extent },
            None => expression,
        }
    }

    pub(super) fn evaluate(&self, expression: &Expression) -> Option<u64> {
        self.fold(expression, Folding::Data)
    }

    fn fold(&self, expression: &Expression, folding: Folding) -> Option<u64> {
        let value =
            |operand: &Expression| if folding == Folding::Data { self.evaluate(operand) } else { operand.constant() };
        let shape = |operand: &Expression| self.types().scalar(operand.ty);
        let truth = |operand: &Expression| Some(is_true(value(operand)?, shape(operand)?));
        let scalar = shape(expression)?;
        let bits = match &expression.kind {
            Kind::Constant(bits) => Some(*bits),
            Kind::Convert(operand) if self.is_bool(expression.ty) => truth(operand).map(u64::from),
            Kind::Convert(operand) => {
                let (bits, source) = (value(operand)?, shape(operand)?);
                let is_address = source == Scalar::POINTER && scalar != source && is_in_object(bits);
                (!is_address || folding == Folding::Data).then(|| convert(source, scalar, bits))
            }
            Kind::Binary { operator, left, right, .. } => {
                let (left, right) = (value(left)?, value(right)?);
                is_defined(*operator, scalar.width, right).then(|| operator.apply(scalar.width, left, right))
            }
            Kind::Float(operator, left, right) => Some(operator.apply(scalar.width, value(left)?, value(right)?)),
            Kind::Offset { base, index, scale, limit } => {
                let index = value(index)
                    .filter(|&index| folding == Folding::Data || limit.is_none_or(|limit| index < limit))?;
                Some(value(base)?.wrapping_add(index.wrapping_mul(*scale as u64)))
            }
            Kind::Distance(left, right) => Some(value(left)?.wrapping_sub(value(right)?)),
            Kind::Compare(comparison, left, right) => {
                Some(comparison.apply(shape(left)?, value(left)?, value(right)?).into())
            }
            Kind::Not(operand) => truth(operand).map(|truth| u64::from(!truth)),
            Kind::Hidden(operand) => truth(operand).map(u64::from),
            Kind::And(left, right) => Some(u64::from(truth(left)? && truth(right)?)),
            Kind::Or(left, right) => Some(u64::from(truth(left)? || truth(right)?)),
            Kind::Conditional(parts) => value(&parts[if truth(&parts[0])? { 1 } else { 2 }]),
            Kind::Address(place) => self.constant_address(place, &value),
            Kind::Load(place) if folding == Folding::Data && place.field().is_none() => {
                let mut bytes = self.constant_bytes(place)?;
                bytes.resize(8, 0);
                Some(u64::from_le_bytes(bytes.try_into().ok()?))
            }
            _ => None,
        }?;
        Some(self.types().integer(expression.ty).map_or(bits, |integer| integer.wrap(bits)))
    }

    fn constant_address(&self, place: &Expression, value: &dyn Fn(&Expression) -> Option<u64>) -> Option<u64> {
        match &place.kind {
            Kind::Dereference(pointer) => value(pointer),
            Kind::Member { base, offset, .. } => Some(self.constant_address(base, value)?.wrapping_add(*offset)),
            _ => None,
        }
    }

    /// The contents of an object that is known before the program runs.
    fn constant_bytes(&self, place: &Expression) -> Option<Vec<u8>> {
        let size = self.types().size(place.ty).filter(|&size| size <= MAX_IMAGE_BYTES)? as usize;
        let mut bytes = match &place.kind {
            Kind::Text(bytes) => bytes.clone(),
            Kind::Literal(_, pieces) => self.image(pieces).ok()?,
            _ => {
                let at = self.constant_address(place, &|pointer| self.evaluate(pointer))?;
                let variable = self.unit.program.variables.get(address::object(at).checked_sub(1)? as usize)?;
                let start = usize::try_from(address::offset(at)).ok()?;
                let is_known = variable.is_read_only || variable.name.is_empty();
                is_known.then(|| variable.initial.iter().skip(start).take(size).copied().collect())?
            }
        };
        bytes.resize(size, 0);
        Some(bytes)
    }

    /// The leading bytes of a static object with this initialiser.
    pub(super) fn image(&self, pieces: &[Piece]) -> Checked<Vec<u8>> {
        let mut image = Vec::new();
        for Piece { offset, field, value } in pieces {
            let size = self.types().size(value.ty).unwrap_or(0);
            let bytes = match (&value.kind, self.types().scalar(value.ty)) {
                (_, Some(_)) => {
                    self.evaluate(value).map(|bits| u128::from(bits).to_le_bytes()[..size as usize].to_vec())
                }
                (Kind::Load(place), _) => self.constant_bytes(place),
                _ => self.wide_constant(value).map(|number| number.to_le_bytes().to_vec()),
            };
            let Some(bytes) = bytes else { return unsupported(value.extent, "this initial value of a static object") };
            let end = offset + field.map_or(size, |field| u64::from(field.shift + field.width).div_ceil(8));
            if end > MAX_IMAGE_BYTES {
                return unsupported(
                    value.extent,
                    format!("an initial value of more than {} MiB", MAX_IMAGE_BYTES >> 20),
                );
            }
            image.resize(image.len().max(end as usize), 0);
            let target = &mut image[*offset as usize..end as usize];
            match field {
                Some(field) => store_bits(target, *field, &bytes),
                None => target.copy_from_slice(&bytes),
            }
        }
        Ok(image)
    }

    /// The number that these bits of an integer type stand for.
    pub(super) fn number(&self, bits: u64, ty: TypeId) -> i128 {
        match self.types().scalar(ty) {
            Some(Scalar { domain: Domain::Signed, width }) => sign_extend(bits, width).into(),
            _ => bits.into(),
        }
    }

    pub(super) fn integer_constant(&mut self, syntax: &Node<ast::Expression>) -> Checked<i128> {
        let expression = self.integer_value(syntax)?;
        match self.evaluate(&expression) {
            Some(bits) => Ok(self.number(bits, expression.ty)),
            None => invalid(expression.extent, "a constant is needed here"),
        }
    }

    pub(super) fn count(&mut self, syntax: &Node<ast::Expression>) -> Checked<u64> {
        u64::try_from(self.integer_constant(syntax)?)
            .or_else(|_| invalid(self.extent(syntax), "this number is negative"))
    }

    /// Whether a constant condition holds.
    pub(super) fn truth(&self, expression: &Expression) -> Option<bool> {
        Some(is_true(expression.constant()?, self.types().scalar(expression.ty)?))
    }
}

fn is_true(bits: u64, scalar: Scalar) -> bool {
    Comparison::NotEqual.apply(scalar, bits, 0)
}

/// Whether these bits are the address of an object, as opposed to a number such as `(void *)-1`.
fn is_in_object(bits: u64) -> bool {
    address::object(bits) != 0 && address::offset(bits).unsigned_abs() <= u64::from(u32::MAX)
}

/// gcc saturates a constant float that does not fit an integer type.
fn convert(source: Scalar, target: Scalar, bits: u64) -> u64 {
    let value = dtl_ir::float_value(bits, source.width);
    if source.domain != Domain::Float || target.domain == Domain::Float || target.fits(value) || value.is_nan() {
        return source.convert(target, bits);
    }
    let highest = mask(target.width) >> u8::from(target.domain == Domain::Signed);
    if value > 0.0 { highest } else { !highest & mask(target.width) }
}

/// An undefined operation is not folded, so that the interpreter reports it.
fn is_defined(operator: BinaryOperator, width: u8, right: u64) -> bool {
    use BinaryOperator::*;
    match operator {
        DivideUnsigned | DivideSigned | RemainderUnsigned | RemainderSigned => right != 0,
        ShiftLeft | ShiftRightUnsigned | ShiftRightSigned => right < u64::from(width),
        _ => true,
    }
}

fn store_bits(target: &mut [u8], field: BitField, value: &[u8]) {
    for bit in 0..usize::from(field.width) {
        let position = bit + usize::from(field.shift);
        target[position / 8] &= !(1 << (position % 8));
        target[position / 8] |= (value[bit / 8] >> (bit % 8) & 1) << (position % 8);
    }
}
