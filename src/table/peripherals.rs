//! The names that the headers have for devices, for their registers, and for the bits in those.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use dtl_c::Unit;
use dtl_grammar::{BinaryOperator, Expression, ExpressionKind, UnaryOperator};
use dtl_ir::{TypeId, TypeKind, Types, address};

/// A value with more names than this reads better as a number.
const MOST_BIT_NAMES: usize = 5;
/// In a statement about a register, a macro right after one of these, or among its arguments, is the number of a bit.
const TAKE_BIT_NUMBERS: [&str; 8] =
    ["_BV", "BIT", "sbi", "cbi", "bit_is_set", "bit_is_clear", "loop_until_bit_is_set", "loop_until_bit_is_clear"];

/// A macro for something at a fixed address.
#[derive(Clone, Debug)]
pub struct Peripheral {
    pub name: String,
    pub address: u64,
    /// Of what lies there.
    pub ty: TypeId,
    /// The macro is a pointer to it, like `UART1`, and not the thing itself, like `PORTB`.
    pub is_pointer: bool,
}

#[derive(Default)]
pub struct Peripherals {
    /// Those that the unit's text names come first.
    all: Vec<Peripheral>,
    /// By the address of a register: expressions for its bits, each with its value.
    bits: BTreeMap<u64, Vec<(Expression, u64)>>,
}

impl Peripheral {
    /// A unit with no `volatile` has no use for any.
    pub fn all(unit: &mut Unit) -> Vec<Self> {
        let (program, types) = (&unit.program, &unit.program.types);
        let mut members = types.records.iter().flat_map(|record| &record.members);
        // Code above a vendor's library touches no register, but says which device it means.
        if !program.functions.iter().flat_map(|function| &function.body).any(|body| body.is_interruptible)
            && !members.any(|member| types.get(member.ty).is_volatile)
        {
            return Vec::new();
        }
        let mut all: Vec<Self> =
            unit.macros_like_devices().into_iter().filter_map(|name| Self::new(unit, name)).collect();
        let words = words_of(unit);
        all.sort_by_cached_key(|own| (!words.contains(&own.name), own.address));
        all
    }

    fn new(unit: &mut Unit, name: String) -> Option<Self> {
        let expression = unit.expression(&name, &[]).ok()?;
        let types = &unit.program.types;
        let (address, ty, is_pointer) = match expression.place {
            Some(place) => (place.constant_address.filter(|_| place.field.is_none())?, expression.ty, false),
            None => (expression.constant?, types.pointee(expression.ty)?, true),
        };
        let is_device = address != 0 && address::object(address) == 0 && types.changes_by_itself(ty);
        (is_device && !dtl_grammar::is_reserved(&name)).then_some(Self { name, address, ty, is_pointer })
    }

    fn whole(&self) -> Expression {
        if self.is_pointer { Expression::name(&self.name).dereferenced() } else { Expression::name(&self.name) }
    }
}

fn words_of(unit: &Unit) -> Vec<String> {
    let text = unit.program.files.first().map_or("", |file| &file.text);
    dtl_c::spellings(text).into_iter().map(|(_, word)| word).collect()
}

/// The scalar of so many bits at this offset of a place.
fn part(types: &Types, place: Expression, ty: TypeId, offset: u64, width: u8) -> Option<Expression> {
    match types.kind(ty) {
        _ if offset >= types.size(ty)? => None,
        TypeKind::Array { element, .. } => {
            let stride = types.size(*element)?;
            part(types, place.element(offset / stride), *element, offset % stride, width)
        }
        TypeKind::Record(_) => types.record(ty)?.members.iter().filter(|own| own.field.is_none()).find_map(|member| {
            let inner = member.name.iter().fold(place.clone(), |whole, name| whole.member(name));
            part(types, inner, member.ty, offset.checked_sub(member.offset)?, width)
        }),
        _ => (offset == 0 && types.scalar(ty)?.width == width).then_some(place),
    }
}

impl Peripherals {
    pub fn new(unit: &mut Unit) -> Self {
        let mut peripherals = Self { all: Peripheral::all(unit), bits: BTreeMap::new() };
        if peripherals.all.is_empty() {
            return peripherals;
        }
        let (words, mut families) = (words_of(unit), FxHashMap::default());
        for own in &peripherals.all {
            let types = &unit.program.types;
            let (kind, members) = (types.name(own.ty), types.record(own.ty).map(|record| &record.members));
            let registers = match members {
                Some(members) => members.iter().filter_map(|own| Some((own.name.clone()?, own.offset))).collect(),
                None => vec![(own.name.clone(), 0)],
            };
            for (register, offset) in registers.into_iter().filter(|(name, _)| words.contains(name)) {
                let family = families.entry((kind.clone(), register.clone())).or_insert_with(|| {
                    [bits_by_name(unit, &kind, &register), bits_by_use(unit, &words, &register)].concat()
                });
                peripherals.bits.entry(own.address + offset).or_default().extend(family.iter().cloned());
            }
        }
        peripherals
    }

    /// `UART1`, for a pointer to this type.
    pub fn pointer(&self, types: &Types, target: TypeId, address: u64) -> Option<Expression> {
        let own = self
            .all
            .iter()
            .filter(|own| own.address == address && (types.same(own.ty, target) || types.is_void(target)));
        own.map(|own| if own.is_pointer { Expression::name(&own.name) } else { own.whole().address() }).next()
    }

    /// `UART1->DR` or `PORTB`.
    pub fn register(&self, types: &Types, address: u64, width: u8) -> Option<Expression> {
        self.all.iter().find_map(|own| part(types, own.whole(), own.ty, address.checked_sub(own.address)?, width))
    }

    /// The names that together make up a value of the register at this address, or the few bits that a word lacks.
    pub fn bits(&self, address: u64, value: u64) -> Option<Expression> {
        let lacking = u32::try_from(value).ok().filter(|word| word.count_zeros() < u32::BITS / 2).map(|word| !word);
        match lacking {
            Some(lacking) => {
                let bits = self.set_bits(address, lacking.into())?;
                let bits = if matches!(bits.kind, ExpressionKind::Binary(..)) { bits.parenthesized() } else { bits };
                Some(ExpressionKind::Unary(UnaryOperator::Complement, Box::new(bits)).into())
            }
            None => self.set_bits(address, value),
        }
    }

    fn set_bits(&self, address: u64, value: u64) -> Option<Expression> {
        let (mut rest, mut names) = (value, Vec::new());
        for (name, bit) in self.bits.get(&address)?.iter().sorted_by_key(|(_, bit)| *bit) {
            names.extend((rest & bit != 0).then(|| name.clone()));
            rest &= !bit;
        }
        let either = |left: Expression, right| left.operation(BinaryOperator::BitOr, right);
        (rest == 0 && names.len() <= MOST_BIT_NAMES).then(|| names.into_iter().reduce(either))?
    }
}

fn value_of(unit: &mut Unit, name: &str) -> Option<u64> {
    let expression = unit.expression(name, &[]).ok()?;
    unit.program.types.integer(expression.ty).and(expression.constant)
}

/// As CMSIS has them: `USART_CR1_TE` for the member `CR1` of a `USART_TypeDef`. Of two names for a bit, the shorter wins.
fn bits_by_name(unit: &mut Unit, kind: &str, register: &str) -> Vec<(Expression, u64)> {
    let infix = format!("_{register}_");
    let is_of_kind = |name: &String| {
        let (prefix, field) = name.split_once(&infix).unwrap_or_default();
        kind.starts_with(prefix) && !prefix.is_empty() && !field.ends_with("Pos")
    };
    let names = unit.macros_with(&infix).into_iter().filter(is_of_kind).sorted_by_key(String::len);
    names
        .filter_map(|name| Some((Expression::name(&name), value_of(unit, &name).filter(|bit| bit.is_power_of_two())?)))
        .collect()
}

/// The macros that the unit's text has after the register, in one statement that treats it as bits.
fn bits_by_use(unit: &mut Unit, words: &[String], register: &str) -> Vec<(Expression, u64)> {
    let mut bits = Vec::new();
    for statement in words.split(|word| [";", "{", "}", "&&", "||"].contains(&word.as_str())) {
        let Some(start) = statement.iter().position(|word| word == register) else { continue };
        let takes_numbers = statement.iter().any(|word| TAKE_BIT_NUMBERS.contains(&word.as_str()));
        let has_bits = statement.iter().any(|word| ["&", "|", "&=", "|=", "^="].contains(&word.as_str()));
        for position in start + 1..statement.len() {
            let (name, is_shift) = (&statement[position], statement[position - 1] == "<<");
            let is_operand = statement.get(position + 1).is_none_or(|next| !["(", "<<", ">>"].contains(&next.as_str()));
            let Some(value) = (unit.is_macro(name) && is_operand).then(|| value_of(unit, name)).flatten() else {
                continue;
            };
            let shifts_one = is_shift && statement[position - 2].trim_end_matches(['u', 'U', 'l', 'L']) == "1";
            if (shifts_one || takes_numbers && !is_shift) && value + 1 < unit.program.types.layout.int_width().into() {
                let bit = Expression::decimal(1).operation(BinaryOperator::ShiftLeft, Expression::name(name));
                bits.push((bit.parenthesized(), 1 << value));
            } else if has_bits && !is_shift && !takes_numbers && value.is_power_of_two() {
                bits.push((Expression::name(name), value));
            }
        }
    }
    bits
}
