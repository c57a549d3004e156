//! Checks the arguments that a stub gets for `...`, in the types that the unit passes. See `runtime/variadic.c`.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::lvalue::{Lvalue, is_array};
use super::spelling::{declare, is_nameable};
use super::test::TestWriter;
use super::text::{Code, c_string};
use crate::table::{Callee, Expectation, Pattern};
use dtl_c::Unit;
use dtl_ir::{
    Call, Domain, FloatKind, FunctionId, Operand, Operation, Origin, Program, TypeId, TypeKind, Types, VariableScope,
    address,
};

/// How an argument travels. The order is that of the runtime's `enum dtl_kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Int,
    Unsigned,
    /// These two are for a target whose `int` is narrower.
    Int32,
    Uint32,
    Word,
    Double,
    LongDouble,
    Other,
}

impl Kind {
    fn of(types: &Types, ty: TypeId) -> Self {
        let of_integer = |width: u8, is_signed: bool| match (width.cmp(&types.layout.int_width()), is_signed) {
            (Ordering::Less, _) | (Ordering::Equal, true) => Self::Int,
            (Ordering::Equal, false) => Self::Unsigned,
            _ if width > 32 => Self::Word,
            (_, true) => Self::Int32,
            (_, false) => Self::Uint32,
        };
        match (types.kind(ty), types.scalar(ty)) {
            (TypeKind::Float(FloatKind::LongDouble), _) => Self::LongDouble,
            (TypeKind::Float(_), _) => Self::Double,
            (TypeKind::Array { .. } | TypeKind::Pointer(_), _) => of_integer(types.layout.pointer_bytes * 8, false),
            (_, None) => Self::Other,
            (_, Some(scalar)) => of_integer(scalar.width, scalar.domain != Domain::Unsigned),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Int => "DTL_AS_INT",
            Self::Unsigned => "DTL_AS_UNSIGNED",
            Self::Int32 => "DTL_AS_INT32",
            Self::Uint32 => "DTL_AS_UINT32",
            Self::Word => "DTL_AS_WORD",
            Self::Double => "DTL_AS_DOUBLE",
            Self::LongDouble => "DTL_AS_LONG_DOUBLE",
            Self::Other => "DTL_AS_OTHER",
        }
    }
}

/// A stub whose arguments for `...` some test checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Variadic {
    /// `None` for a `$stub`, which only indirect calls reach.
    function: Option<FunctionId>,
    parameters: Vec<TypeId>,
}

/// The last named parameter, where its value can tell call sites apart.
enum Key {
    None,
    Text(usize),
    Number(usize),
}

impl Variadic {
    fn key(&self, program: &Program) -> Key {
        let types = &program.types;
        let is_character = |ty| types.integer(ty).is_some_and(|integer| integer.bytes == 1);
        match self.parameters.last() {
            _ if self.function.is_some_and(|id| !program.signature(id).has_prototype) => Key::None,
            Some(&ty) if types.pointee(ty).is_some_and(is_character) => Key::Text(self.parameters.len() - 1),
            Some(&ty) if types.integer(ty).is_some() => Key::Number(self.parameters.len() - 1),
            _ => Key::None,
        }
    }

    fn may_be_called_by(&self, program: &Program, call: &Call) -> bool {
        match call.callee {
            Operand::Constant(callee) => self.function.is_some_and(|id| callee == address::of_function(id)),
            Operand::Register(_) => {
                let signature = program.types.function(call.signature);
                self.function.is_none_or(|id| program.function(id).address_taken)
                    && signature.is_some_and(|own| {
                        !own.has_prototype || (own.is_variadic && own.parameters.len() == self.parameters.len())
                    })
            }
        }
    }

    /// Writes the list of its call sites.
    pub fn define_sites(&self, unit: &Unit, number: usize, code: &mut Code) {
        let (program, key) = (&unit.program, self.key(&unit.program));
        // Code that we could not read may hold more sites. A site then counts only for calls with its format.
        let knows_all = unit.warnings.iter().all(|warning| warning.function.is_none());
        let site = |call: &Call| {
            let extras = call.arguments.iter().skip(self.parameters.len());
            let kinds: String = extras.map(|one| char::from(b'0' + Kind::of(&program.types, one.ty) as u8)).collect();
            let constant = |position: usize| match call.arguments.get(position)?.value {
                Operand::Constant(bits) => Some(bits),
                Operand::Register(_) => None,
            };
            let (text, number) = match key {
                Key::Text(position) => (constant(position).and_then(|at| string_literal(program, at)), None),
                Key::Number(position) => (None, constant(position)),
                Key::None => (None, None),
            };
            let key = match (text, number) {
                (Some(text), _) => format!("{}, 0, 0", c_string(text)),
                _ if !knows_all => return None,
                (_, Some(number)) => format!("0, 1, {number:#X}"),
                _ => "0, 0, 0".to_owned(),
            };
            Some(format!("{{ {key}, \"{kinds}\" }},"))
        };
        let sites: BTreeSet<_> =
            calls(program).filter(|call| self.may_be_called_by(program, call)).filter_map(site).collect();
        code.list(&format!("static const struct dtl_site dtl_sites_{number}[]"), sites, "{ 0, 0, 0, 0 }");
    }
}

/// Every call in the user's code.
pub(super) fn calls(program: &Program) -> impl Iterator<Item = &Call> {
    let own = program.functions.iter().filter(|function| function.origin != Origin::Model);
    let blocks = own.filter_map(|function| function.body.as_ref()).flat_map(|body| &body.blocks);
    blocks.flat_map(|block| &block.instructions).filter_map(|instruction| match &instruction.operation {
        Operation::Call(call) => Some(&**call),
        _ => None,
    })
}

/// The characters of the string literal at this address.
fn string_literal(program: &Program, at: u64) -> Option<&[u8]> {
    let variable = program.variables.get(address::object(at).checked_sub(1)? as usize)?;
    let is_literal = variable.scope == VariableScope::Literal && variable.is_read_only && address::offset(at) == 0;
    variable.initial.split(|&byte| byte == 0).next().filter(|_| is_literal)
}

impl TestWriter<'_, '_> {
    /// Checks the arguments that follow the named `parameters`.
    pub fn expect_extras(&mut self, callee: &Callee, name: &str, parameters: &[TypeId], extras: &[Expectation]) {
        let function = if let Callee::Function(id) = callee { Some(*id) } else { None };
        let variadic = Variadic { function, parameters: parameters.to_vec() };
        let key = match variadic.key(&self.unit.program) {
            Key::None => "0, 0".to_owned(),
            Key::Text(position) => format!("*(char **)dtl_arguments[{position}], 0"),
            Key::Number(position) => {
                format!("0, dtl_get_bits(dtl_arguments[{position}], 0, {}, 0)", self.size(parameters[position]) * 8)
            }
        };
        let known = &mut self.emitter.variadics;
        let number = known.iter().position(|other| *other == variadic).unwrap_or_else(|| {
            known.push(variadic);
            known.len() - 1
        });
        self.code.line(format!("dtl_begin_extras(dtl_sites_{number}, {key});"));
        for (position, expected) in extras.iter().enumerate() {
            let label = format!("argument {} of {name}()", parameters.len() + position + 1);
            self.expect_extra(position, expected, label);
        }
    }

    fn expect_extra(&mut self, position: usize, expected: &Expectation, label: String) {
        let (types, ty, kind) = (self.types, expected.ty, Kind::of(self.types, expected.ty));
        let value = if kind == Kind::Other {
            self.code.open("{");
            format!("__builtin_va_arg(dtl_rest, {})", declare(types, ty, ""))
        } else {
            let blame = match expected.pattern {
                Pattern::Anything | Pattern::Unknown => "0, 0".to_owned(),
                _ => format!("{}, {}", self.text(&label), self.text(self.words(expected.location))),
            };
            let take = format!("dtl_take_extra({position}, {}, {blame})", kind.name());
            if !self.has_work(expected) {
                return self.code.line(format!("{take};"));
            }
            self.code.open(format!("if ({take}) {{"));
            match kind {
                Kind::Double | Kind::LongDouble => "dtl_taken.real",
                _ if types.integer(ty).is_some() => "dtl_taken.word",
                _ => "(void *)(dtl_size)dtl_taken.word",
            }
            .to_owned()
        };
        let argument = if is_array(types, ty) {
            self.code.line(format!("void *dtl_extra = {value};"));
            Lvalue::at(types, "dtl_extra", ty, label)
        } else {
            self.code.line(format!("{} = {value};", declare(types, ty, "dtl_extra")));
            Lvalue { is_typed: is_nameable(types, ty), ..Lvalue::new("dtl_extra", ty, label) }
        };
        self.expect(&argument, expected);
        self.code.close("}");
    }
}
