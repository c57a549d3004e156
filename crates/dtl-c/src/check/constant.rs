//! Folds constants, and works out the bytes of static objects (C17 6.6).

use lang_c::ast;
use lang_c::span::Node;

use super::{Checked, Checker, invalid, unsupported};
use crate::text::words::Extent;
use crate::tree::{Expression, Kind, Piece};
use dtl_ir::{BinaryOperator, Comparison, Domain, Scalar, TypeId, address, mask, sign_extend};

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
                let program = &self.unit.program;
                match (source == Scalar::POINTER, scalar == Scalar::POINTER) {
                    _ if is_address && folding == Folding::Code => None,
                    (true, false) => {
                        Some(convert(source, scalar, program.windows.narrow(&program.types.layout, bits)?))
                    }
                    // The operand is not folded in code if it was made of an address.
                    (false, true) if program.types.layout.has_narrow_pointers() => {
                        Some(if operand.constant().is_some() { bits } else { program.windows.widen(bits) })
                    }
                    _ => Some(convert(source, scalar, bits)),
                }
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
                let (bytes, layout) = (self.constant_bytes(place)?, &self.types().layout);
                Some(match scalar {
                    Scalar::POINTER => self.unit.program.pointer_at(&bytes, 0),
                    _ => layout.number_at(&bytes, 0, layout.stored_size(scalar)),
                })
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
            Kind::Literal(_, pieces) => self.bytes_of(pieces).ok()?,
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
    pub(super) fn image(&mut self, pieces: &[Piece]) -> Checked<Vec<u8>> {
        pieces.iter().for_each(|piece| self.open_window(&piece.value));
        self.bytes_of(pieces)
    }

    /// Gives a constant pointer its narrow form, on a target that has one.
    pub(super) fn open_window(&mut self, value: &Expression) {
        let is_due = self.types().layout.has_narrow_pointers() && self.is_pointer(value.ty);
        let Some(bits) = is_due.then(|| self.evaluate(value)).flatten() else { return };
        let program = &mut self.unit.program;
        let variable = address::variable(bits).and_then(|id| program.variables.get(id.index()));
        program.windows.open(&program.types.layout, bits, variable.map_or(0, |variable| variable.size));
    }

    fn bytes_of(&self, pieces: &[Piece]) -> Checked<Vec<u8>> {
        let (layout, mut image) = (self.types().layout, Vec::new());
        for Piece { offset, field, value } in pieces {
            let size = self.types().size(value.ty).unwrap_or(0);
            let bytes = match (&value.kind, self.types().scalar(value.ty)) {
                (_, Some(scalar)) => {
                    let narrow = |bits| self.unit.program.windows.narrow(&layout, bits);
                    let bits = self
                        .evaluate(value)
                        .and_then(|bits| if scalar == Scalar::POINTER { narrow(bits) } else { Some(bits) });
                    // Only the first eight bytes of a `long double` are used.
                    let bytes = bits.map(|bits| layout.bytes(bits, layout.stored_size(scalar)));
                    bytes.map(|bytes| bytes.chain(std::iter::repeat(0)).take(size as usize).collect())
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
                Some(field) => layout.write_field(target, *field, layout.number(&bytes)),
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
