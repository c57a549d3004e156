//! Numbers, pointers and C expressions as values of a given type.

use dtl_grammar::{self as syntax, ExpressionKind as Kind, Span, UnaryOperator};

use super::Checker;
use super::expression::name_of;
use crate::table::{Expression, Input};
use dtl_ir::{BitField, Domain, FloatKind, Rank, Scalar, TypeId, TypeKind, float_bits, float_value, mask, sign_extend};

#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    fn from_bits(scalar: Scalar, bits: u64) -> Self {
        match scalar.domain {
            Domain::Float => Self::Float(float_value(bits, scalar.width)),
            Domain::Signed => Self::Integer(sign_extend(bits, scalar.width).into()),
            Domain::Unsigned | Domain::Pointer => Self::Integer(bits.into()),
        }
    }
}

impl Checker<'_> {
    /// A value that is neither an aggregate's list nor a fresh object.
    pub(super) fn plain_input(
        &mut self,
        value: &syntax::Expression,
        ty: TypeId,
        field: Option<BitField>,
    ) -> Option<Input> {
        let is_scalar = self.types().scalar(ty).is_some();
        let is_pointer = self.types().pointee(ty).is_some();
        if name_of(value) == Some("NULL") && self.scope.find("NULL").is_none() {
            return if is_pointer { Some(Input::Zero) } else { self.mismatch(value, ty) };
        }
        match self.literal(value, ty, field) {
            Some(Number::Integer(address)) if is_pointer => self.address(value, address),
            Some(number) if is_scalar && !is_pointer => self.fit(number, ty, field, value.span).map(Input::Bits),
            Some(_) if !self.is_arithmetic(ty) => self.mismatch(value, ty),
            _ => {
                let expression = self.compile(value, Some(ty))?;
                self.convert(value, expression, ty, field)
            }
        }
    }

    /// The value of a literal with its sign. Most rows hold nothing else, and need no C compiled.
    fn literal(&self, value: &syntax::Expression, ty: TypeId, field: Option<BitField>) -> Option<Number> {
        let float = if let TypeKind::Float(kind) = self.types().kind(ty) { Some(*kind) } else { None };
        // A double cannot stand for every `long double`: those are left to the C compiler.
        let is_wide = float == Some(FloatKind::LongDouble);
        Some(match &value.bare().kind {
            Kind::Integer(number) if is_wide && *number >> f64::MANTISSA_DIGITS != 0 => return None,
            Kind::Integer(number) => Number::Integer(i128::try_from(*number).unwrap_or(i128::MAX)),
            Kind::Float(_) if is_wide && self.number_text(value.bare()).ends_with(['l', 'L']) => return None,
            Kind::Float(number) => Number::Float(*number),
            Kind::Character(byte) if self.unit.program.types.layout.char_is_signed => {
                Number::Integer((*byte as i8).into())
            }
            Kind::Character(byte) => Number::Integer((*byte).into()),
            Kind::Name(name) if matches!(name.as_str(), "true" | "false") && self.scope.find(name).is_none() => {
                Number::Integer((name == "true").into())
            }
            Kind::Builtin(name) => match (name.as_str(), float) {
                ("inf", _) => Number::Float(f64::INFINITY),
                ("nan", _) => Number::Float(f64::NAN),
                ("max", None) => Number::Integer(self.limits(ty, field)?.1),
                ("min", None) => Number::Integer(self.limits(ty, field)?.0),
                ("max", Some(FloatKind::Float)) => Number::Float(f32::MAX.into()),
                ("min", Some(FloatKind::Float)) => Number::Float(f32::MIN.into()),
                ("max", Some(FloatKind::Double)) => Number::Float(f64::MAX),
                ("min", Some(FloatKind::Double)) => Number::Float(f64::MIN),
                _ => return None,
            },
            Kind::Unary(UnaryOperator::Plus, operand) => self.literal(operand, ty, field)?,
            // C negates an unsigned number modulo its own width.
            Kind::Unary(UnaryOperator::Minus, operand) if self.number_text(operand).contains(['u', 'U']) => {
                return None;
            }
            Kind::Unary(UnaryOperator::Minus, operand) => match self.literal(operand, ty, field)? {
                Number::Integer(number) => Number::Integer(-number),
                Number::Float(number) => Number::Float(-number),
            },
            _ => return None,
        })
    }

    /// The lowest and the highest value of an integer type.
    pub(super) fn limits(&self, ty: TypeId, field: Option<BitField>) -> Option<(i128, i128)> {
        let integer = self.types().integer(ty)?;
        let width = field.map_or(integer.width(), |field| field.width).clamp(1, 64);
        Some(match integer {
            _ if integer.rank == Rank::Bool => (0, 1),
            _ if integer.is_signed => (-(1 << (width - 1)), (1 << (width - 1)) - 1),
            _ => (0, (1 << width) - 1),
        })
    }

    /// The bits of a number in a type. Either sign will do, as long as no bit is lost: `0xFF` fits an `int8_t`.
    fn fit(&mut self, number: Number, ty: TypeId, field: Option<BitField>, span: Span) -> Option<u64> {
        let scalar = self.types().scalar(ty)?;
        let place = match field {
            Some(field) => format!("a bit-field of {}", super::plural(field.width, "bit")),
            None => String::new(),
        };
        let refuse = |checker: &mut Self, hint: String| {
            let place = if place.is_empty() { checker.type_name(ty) } else { place.clone() };
            checker.fail(span, format!("{} does not fit in {place}", checker.quote(span)), hint)
        };
        let Some((lowest, highest)) = self.limits(ty, field) else {
            let (bits, is_finite) = match number {
                Number::Float(number) => (float_bits(number, scalar.width), number.is_finite()),
                Number::Integer(number) if scalar.width == 32 => ((number as f32).to_bits().into(), true),
                Number::Integer(number) => ((number as f64).to_bits(), true),
            };
            if is_finite && float_value(bits, scalar.width).is_infinite() {
                return refuse(self, "its highest value is `$max`, and infinity is `$inf`".to_owned());
            }
            return Some(bits);
        };
        let number = match number {
            Number::Integer(number) => number,
            Number::Float(number) if number.fract() == 0.0 => number as i128,
            Number::Float(_) => return refuse(self, "it holds whole numbers only".to_owned()),
        };
        let count = highest - lowest + 1;
        let is_bool = self.types().integer(ty)?.rank == Rank::Bool;
        if !(if is_bool { 0 } else { -count / 2 }..count).contains(&number) {
            return refuse(self, format!("it holds {lowest} to {highest}"));
        }
        Some(((number - lowest).rem_euclid(count) + lowest) as u64 & mask(scalar.width))
    }

    /// A number where a pointer goes is more often a slip than an address.
    fn address(&mut self, value: &syntax::Expression, address: i128) -> Option<Input> {
        match u64::try_from(address) {
            Ok(0) => Some(Input::Zero),
            Ok(address) if self.is_mapped(address) => Some(Input::Bits(address)),
            _ => {
                let hint = "put `&` before it for a pointer to that value; an address needs a `map`, or `as void *`";
                self.fail(value.span, format!("{} is a number, not a pointer", self.quote(value.span)), hint)
            }
        }
    }

    /// Checks that an expression can be assigned to the type.
    pub(super) fn convert(
        &mut self,
        value: &syntax::Expression,
        expression: Expression,
        ty: TypeId,
        field: Option<BitField>,
    ) -> Option<Input> {
        let own = self.decayed(expression.compiled.ty);
        let constant = self.constant(&expression);
        let is_suitable = match (self.types().pointee(ty), self.types().pointee(own), constant) {
            (Some(wanted), Some(found), _) => self.targets_agree(wanted, found),
            (Some(_), None, Some(Number::Integer(address))) => return self.address(value, address),
            _ if self.is_arithmetic(ty) => self.is_arithmetic(own),
            _ => self.types().record(ty).is_some() && self.types().same(ty, own),
        };
        if !is_suitable {
            let (wanted, found) = (self.type_name(ty), self.type_name(expression.compiled.ty));
            let hint = match (self.types().pointee(ty), self.types().pointee(own)) {
                (Some(target), _) if self.types().same(target, own) => "put `&` before it".to_owned(),
                (_, Some(target)) if self.types().same(target, ty) => "put `*` before it".to_owned(),
                (Some(_), Some(_)) => format!("if that is meant, add `as {}`", self.types().name(ty)),
                _ => self.usage(ty),
            };
            return self.fail(
                value.span,
                format!("expected {wanted}, but {} is {found}", self.quote(value.span)),
                hint,
            );
        }
        let is_exact = !matches!(self.kind(ty), TypeKind::Float(FloatKind::LongDouble) | TypeKind::Opaque { .. });
        if let Some(number) = constant.filter(|_| is_exact && self.is_arithmetic(ty)) {
            let bits = self.fit(number, ty, field, value.span)?;
            // A name stays a name, so that the test means the same when a macro is defined otherwise.
            if value.find(&|part| matches!(part.kind, Kind::Name(_) | Kind::Verbatim(_))).is_none() {
                return Some(Input::Bits(bits));
            }
        }
        Some(Input::Expression(Box::new(expression)))
    }

    /// `value as named`, for a place of another type of number, or a number as a pointer.
    pub(super) fn cast(&mut self, value: &syntax::Expression, named: TypeId, ty: TypeId) -> Option<Input> {
        if self.types().pointee(named).is_none() {
            return match (self.value(value, named)?.input, self.types().scalar(named)) {
                (Input::Bits(bits), Some(scalar)) if self.types().scalar(ty).is_some() => {
                    self.fit(Number::from_bits(scalar, bits), ty, None, value.span).map(Input::Bits)
                }
                (Input::Bits(_), _) => self.plain_input(value, ty, None),
                (other, _) => Some(other),
            };
        }
        if name_of(value) == Some("NULL") {
            return Some(Input::Zero);
        }
        let expression = self.compile(value, None)?;
        let own = self.decayed(expression.compiled.ty);
        match self.constant(&expression) {
            Some(Number::Integer(address)) => Some(Input::Bits(address as u64)),
            _ if self.types().pointee(own).is_some() => Some(Input::Expression(Box::new(expression))),
            _ => self.convert(value, expression, named, None),
        }
    }

    fn constant(&self, expression: &Expression) -> Option<Number> {
        let scalar = self.types().scalar(expression.compiled.ty).filter(|scalar| scalar.domain != Domain::Pointer)?;
        Some(Number::from_bits(scalar, expression.compiled.constant?))
    }

    /// An integer that is known without running anything.
    pub(super) fn whole_number(&mut self, value: &syntax::Expression, what: &str) -> Option<i128> {
        let int = self.int();
        let number = match self.literal(value, int, None) {
            Some(number) => Some(number),
            None => self.compile(value, None).map(|expression| self.constant(&expression))?,
        };
        match number {
            Some(Number::Integer(number)) => Some(number),
            _ => {
                let message = format!("{} is not {what}", self.quote(value.span));
                self.fail(value.span, message, "write an integer, or an expression of the unit's constants")
            }
        }
    }

    pub(super) fn count(&mut self, value: &syntax::Expression, what: &str, least: u64) -> Option<u64> {
        let number = self.whole_number(value, what)?;
        u64::try_from(number).ok().filter(|&count| count >= least).or_else(|| {
            let hint = format!("here it is {least} or more, and fits in 64 bits");
            self.fail(value.span, format!("{} is not {what}", self.quote(value.span)), hint)
        })
    }

    pub(super) fn mismatch<T>(&mut self, value: &syntax::Expression, ty: TypeId) -> Option<T> {
        let message = format!("expected {}, found {}", self.type_name(ty), self.quote(value.span));
        self.fail(value.span, message, self.usage(ty))
    }

    /// How a value of the type is written.
    fn usage(&self, ty: TypeId) -> String {
        let types = self.types();
        let forms = match types.kind(ty) {
            TypeKind::Pointer(target) if types.function(*target).is_some() => "a function's name, `$stub` or `NULL`",
            TypeKind::Pointer(target) if types.record(*target).is_some() => "`&{ .member = value }`, `&_` or `NULL`",
            TypeKind::Pointer(target) if self.is_character(*target) => "`\"text\"`, `[1, 2]`, `&_` or `NULL`",
            TypeKind::Pointer(_) => "`&value`, `[1, 2]`, `&_` or `NULL`",
            TypeKind::Array { element, .. } if self.is_character(*element) => "`\"text\"` or `[1, 2]`",
            TypeKind::Array { .. } => "`[1, 2]` or `[0; 8]`",
            TypeKind::Record(_) => "`{ .member = value }`",
            TypeKind::Void => "`_`",
            _ => "a number, or an expression of the unit's names",
        };
        format!("write {forms}")
    }
}
