//! What a program offers as inputs, and what lies at an offset of a type.

use itertools::Itertools;

use super::{Input, Object, ObjectId, Pointer};
use crate::goals::proof::{Access, accesses, is_table};
use crate::table::peripherals::Peripheral;
use dtl_c::library::{self, Promise};
use dtl_ir::{
    CallPolicy, CallResult, FunctionId, Member, Operand, Operation, Origin, Program, Rank, TypeId, TypeKind, Types,
    Variable, VariableId, VariableScope, address,
};
use dtl_vm::LOWEST_DEVICE_ADDRESS;
use dtl_vm::memory::STREAM_NAMES;

#[derive(Clone, Debug)]
pub struct Schema {
    /// By variable: whether a test may choose its value.
    pub is_input: Vec<bool>,
    /// By variable: a test sets it only where nothing else will do. It is the locale, or a table that only other files
    /// can change.
    pub is_last_resort: Vec<bool>,
    /// The printing functions whose results the code uses, so that a test may have them fail.
    pub(super) checked_printers: Vec<FunctionId>,
    /// What the table asks of inputs.
    pub rules: super::Rules,
    pub interface: super::Interface,
    /// `errno`, if the user's own code mentions it. Otherwise a table may have no name for it, and no use.
    pub errno: Option<VariableId>,
    /// The flag for the locale C.UTF-8, if a test may choose that.
    pub locale: Option<VariableId>,
    pub void: TypeId,
    /// The search leaves out the means that the first release did not have, so that its tables stay complete.
    pub is_as_released: bool,
    /// First values for buffers and strings.
    pub seeds: std::sync::Arc<[super::Seed]>,
    /// The inputs of the tests that a person wrote.
    pub examples: Vec<Input>,
    pub(super) promises: Vec<Option<&'static Promise>>,
    /// The unsigned types of 1, 2, 4 and 8 bytes.
    unsigned: [TypeId; 4],
    /// The constants of the program that could be fixed addresses, sorted.
    addresses: Vec<u64>,
    /// The addresses below the usual devices that the code reads or writes by name.
    pub(super) low_registers: Vec<u64>,
    /// The devices that the headers name, each with its type.
    peripherals: Vec<(u64, TypeId)>,
}

/// A scalar inside an object.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub offset: u32,
    /// `None` for a byte that holds bit-fields.
    pub ty: Option<TypeId>,
}

impl Schema {
    pub fn new(program: &mut Program, peripherals: &[Peripheral]) -> Self {
        let peripherals = peripherals.iter().filter(|own| program.types.record(own.ty).is_some());
        let peripherals: Vec<_> = peripherals.map(|own| (own.address, own.ty)).unique().collect();
        let unsigned = [1, 2, 4, 8].map(|bytes| {
            let layout = program.types.layout;
            let integer = layout.sized_integer(bytes, false).unwrap_or(layout.integer(Rank::LongLong, false));
            program.types.intern(TypeKind::Integer(integer))
        });
        let void = program.types.intern(TypeKind::Void);
        let errno = program.errno().filter(|_| mentions_errno(program));
        let promises = program.functions.iter().map(|function| {
            let is_library = function.declared_in_system_header || function.is_implicit;
            library::promise(&function.name).filter(|_| is_library)
        });
        let role = |(variable, access): (&Variable, Access)| {
            let is_fixed = is_table(program, variable, access) && !variable.is_initial_unknown;
            (can_be_set(variable) && !is_fixed, can_be_set(variable) && is_fixed && access.is_handed_out)
        };
        let (mut is_input, is_last_resort): (Vec<bool>, Vec<bool>) =
            program.variables.iter().zip(accesses(program)).map(role).unzip();
        errno.into_iter().for_each(|errno| is_input[errno.index()] = true);
        Self {
            is_input,
            is_last_resort,
            checked_printers: checked_printers(program),
            rules: Default::default(),
            interface: Default::default(),
            errno,
            locale: None,
            void,
            is_as_released: false,
            seeds: Default::default(),
            examples: Vec::new(),
            promises: promises.collect(),
            unsigned,
            addresses: possible_addresses(program)
                .into_iter()
                .chain(peripherals.iter().map(|own| own.0))
                .sorted()
                .collect(),
            low_registers: program.functions.iter().flat_map(dtl_vm::low_registers).collect(),
            peripherals,
        }
    }

    /// Makes it serve another version of the program too, which has the same ids.
    pub fn add_those_of(&mut self, other: &Program) {
        self.checked_printers = self.checked_printers.iter().copied().chain(checked_printers(other)).unique().collect();
        self.addresses = self.addresses.iter().copied().chain(possible_addresses(other)).sorted().collect();
        self.low_registers.extend(other.functions.iter().flat_map(dtl_vm::low_registers));
        self.errno = self.errno.or(other.errno().filter(|_| mentions_errno(other)));
        self.errno.into_iter().for_each(|errno| self.is_input[errno.index()] = true);
    }

    /// Lets a test choose the locale, if the code depends on it.
    pub fn offer_locale(&mut self, program: &Program) {
        self.locale =
            program.variables.iter().position(|own| own.name == dtl_c::library::LOCALE_FLAG).map(VariableId::new);
        self.locale.into_iter().for_each(|flag| self.is_last_resort[flag.index()] = true);
    }

    /// Leaves every static variable to the code, so that an input is one that a caller can give.
    pub fn hide_statics(&mut self, program: &Program) {
        for (position, variable) in program.variables.iter().enumerate() {
            if variable.is_static && !variable.is_read_only && !matches!(variable.origin, Origin::Model | Origin::Table)
            {
                (self.is_input[position], self.is_last_resort[position]) = (false, false);
                self.interface.hide(VariableId::new(position));
            }
        }
    }

    /// The devices that a pointer of this type is meant for.
    pub fn peripherals_for<'a>(&'a self, types: &'a Types, ty: TypeId) -> impl Iterator<Item = Pointer> + Clone + 'a {
        let fits = move |(_, own): &&(u64, TypeId)| types.pointee(ty).is_some_and(|target| types.same(target, *own));
        self.peripherals.iter().filter(fits).map(|&(address, _)| Pointer::Fixed(address))
    }

    /// Whether it points to a struct that we made up, where a real program has one of its devices.
    pub fn is_forged_device(&self, types: &Types, input: &Input, leaf: &super::Leaf) -> bool {
        self.peripherals_for(types, leaf.ty).next().is_some()
            && matches!(input.pointer(leaf), Some(Pointer::Into { .. }))
    }

    pub(super) fn is_near_device(&self, address: u64) -> bool {
        let below = self.addresses.partition_point(|&constant| constant <= address);
        below > 0 && address - self.addresses[below - 1] < DEVICE_REACH
    }

    /// The result by which a function of the C library says that it has failed. Zero is also NULL.
    pub fn failure_of(&self, function: FunctionId) -> i64 {
        self.promises.get(function.index()).and_then(|&promise| promise?.failure).map_or(0, |failure| failure.result)
    }

    pub fn gives_characters(&self, function: FunctionId) -> bool {
        self.promises.get(function.index()).is_some_and(|promise| promise.is_some_and(|own| own.gives_characters))
    }

    /// Whether a function of the C library fails only if it is given a bad argument.
    pub fn fails_only_on_misuse(&self, function: FunctionId) -> bool {
        let failure = self.promises.get(function.index()).and_then(|&promise| promise?.failure);
        failure.is_some_and(|own| own.errors.iter().all(|error| [libc::EFAULT, libc::EINVAL].contains(error)))
    }

    pub fn unsigned(&self, width: u8) -> TypeId {
        self.unsigned[(width / 8).ilog2() as usize]
    }
}

fn mentions_errno(program: &Program) -> bool {
    let ways = (0..program.functions.len()).map(FunctionId::new);
    let ways = ways.filter(|&id| matches!(&*program.function(id).name, "__errno_location" | "__errno"));
    // avr-libc has a plain variable.
    let plain = program.errno().filter(|&id| program.variable(id).declared_in_system_header);
    let ways: Vec<u64> = ways.map(address::of_function).chain(plain.map(address::of_variable)).collect();
    let own = program.functions.iter().filter(|function| matches!(function.origin, Origin::Unit | Origin::Header));
    let mut is_mentioned = false;
    own.flat_map(|function| &function.body)
        .for_each(|body| body.visit_constants(&mut |bits| is_mentioned |= ways.contains(&bits)));
    is_mentioned
}

/// How far above an address that the source spells a device is taken to reach.
const DEVICE_REACH: u64 = 0x1_0000;

fn possible_addresses(program: &Program) -> Vec<u64> {
    let mut addresses = Vec::new();
    let bodies = program
        .functions
        .iter()
        .filter(|function| function.origin != Origin::Model)
        .flat_map(|function| &function.body);
    for body in bodies {
        body.visit_constants(&mut |bits| addresses.push(bits));
    }
    for variable in program.variables.iter().filter(|variable| variable.scope != VariableScope::Literal) {
        addresses.extend(variable.initial.chunks_exact(4).map(|bytes| program.types.layout.number(bytes)));
    }
    addresses.retain(|address| (LOWEST_DEVICE_ADDRESS..1 << 32).contains(address) && address.is_multiple_of(2));
    addresses.sort_unstable();
    addresses.dedup();
    addresses
}

fn can_be_set(variable: &Variable) -> bool {
    match variable.origin {
        _ if variable.scope == VariableScope::Presence => !variable.is_read_only,
        _ if variable.scope != VariableScope::File || STREAM_NAMES.contains(&variable.name.as_str()) => false,
        Origin::Undefined => !variable.declared_in_system_header,
        Origin::Unit | Origin::Header | Origin::Included => !variable.is_read_only,
        Origin::Linked | Origin::Model | Origin::Table => false,
    }
}

fn checked_printers(program: &Program) -> Vec<FunctionId> {
    let own = program.functions.iter().filter(|function| !function.policy.is_outside());
    let instructions =
        own.flat_map(|function| &function.body).flat_map(|body| &body.blocks).flat_map(|block| &block.instructions);
    let callees = instructions.filter_map(|instruction| match &instruction.operation {
        Operation::Call(call) if matches!(call.result, CallResult::Register(_)) => match call.callee {
            Operand::Constant(bits) => address::function(bits),
            Operand::Register(_) => None,
        },
        _ => None,
    });
    let is_printer = |id: &FunctionId| {
        program.functions.get(id.index()).is_some_and(|function| matches!(function.policy, CallPolicy::Print { .. }))
    };
    callees.filter(is_printer).unique().collect()
}

/// The distance between elements. What has no size is taken as bytes.
#[inline]
pub fn element_size(types: &Types, ty: TypeId) -> u32 {
    types.size(ty).unwrap_or(1).clamp(1, u64::from(u32::MAX)) as u32
}

/// A struct's last member with its element type, if it is an array of no stated length.
pub fn flexible_member(types: &Types, ty: TypeId) -> Option<(&Member, TypeId)> {
    let (record, member) = (types.record(ty)?, types.record(ty)?.members.last()?);
    match types.kind(member.ty) {
        TypeKind::Array { element, length: Some(1) } if record.is_open_ended => Some((member, *element)),
        TypeKind::Array { element, length: None | Some(0) } => Some((member, *element)),
        _ => None,
    }
}

/// The scalar that holds a byte of an array of `element`; `None` for padding. In a union, a pointer is chosen only for
/// a read of a pointer.
pub fn field_at(types: &Types, element: TypeId, offset: u32, is_pointer: bool) -> Option<Field> {
    field_that(types, element, offset, &|field| field.ty.and_then(|ty| types.pointee(ty)).is_some() == is_pointer)
}

pub fn is_in_pointer(types: &Types, element: TypeId, offset: u32) -> bool {
    field_at(types, element, offset, true).and_then(|field| types.pointee(field.ty?)).is_some()
}

/// The same as [`field_at`], if it can be one of this type.
pub fn field_of_type(types: &Types, element: TypeId, offset: u32, ty: TypeId) -> Option<Field> {
    let suits = |field: &Field| field.ty.is_some_and(|own| types.same(own, ty));
    field_that(types, element, offset, &suits).filter(suits)
}

/// Whether a scalar of this type can start at the offset.
pub fn has_field(types: &Types, element: TypeId, offset: u32, ty: TypeId) -> bool {
    field_of_type(types, element, offset, ty).is_some_and(|field| field.offset == offset)
}

fn field_that(types: &Types, element: TypeId, offset: u32, suits: &impl Fn(&Field) -> bool) -> Option<Field> {
    let start =
        if flexible_member(types, element).is_some() { 0 } else { offset - offset % element_size(types, element) };
    let inside = offset - start;
    let field = match types.kind(element) {
        TypeKind::Array { element, .. } => {
            let start = inside - inside % element_size(types, *element);
            field_that(types, *element, inside - start, suits)
                .map(|field| Field { offset: start + field.offset, ..field })?
        }
        TypeKind::Record(_) => match types.record(element).filter(|record| record.is_complete) {
            Some(record) => {
                let open = flexible_member(types, element).map(|(last, _)| last);
                let is_open = |member: &Member| open.is_some_and(|last| std::ptr::eq(last, member));
                let near = record.members_near(inside.into()).iter();
                let mut fields =
                    near.filter_map(|member| member_field(types, (member, is_open(member)), inside, suits));
                let first = fields.next()?;
                if suits(&first) || !record.is_union { first } else { fields.find(suits).unwrap_or(first) }
            }
            None => return None,
        },
        TypeKind::Void => Field { offset: 0, ty: None },
        _ => types
            .scalar(element)
            .filter(|scalar| (inside as usize) < types.layout.stored_size(*scalar))
            .map(|_| Field { offset: 0, ty: Some(element) })?,
    };
    Some(Field { offset: start + field.offset, ..field })
}

fn member_field(
    types: &Types,
    (member, is_open): (&Member, bool),
    offset: u32,
    suits: &impl Fn(&Field) -> bool,
) -> Option<Field> {
    let inside = offset.checked_sub(member.offset as u32)?;
    if let Some(field) = member.field {
        return (inside * 8 < u32::from(field.shift) + u32::from(field.width)).then_some(Field { offset, ty: None });
    }
    let field = match types.kind(member.ty) {
        TypeKind::Array { element, length } if is_open || matches!(length, None | Some(0)) => {
            field_that(types, *element, inside, suits)?
        }
        _ if inside < element_size(types, member.ty) => field_that(types, member.ty, inside, suits)?,
        _ => return None,
    };
    Some(Field { offset: member.offset as u32 + field.offset, ..field })
}

/// An initial value as an input holds it, which is with the lowest byte of each number first on every target.
fn lowest_first(types: &Types, element: TypeId, initial: &[u8]) -> Vec<u8> {
    let (mut bytes, mut offset) = (initial.to_vec(), 0);
    while types.layout.is_big_endian && offset < bytes.len() {
        let field = field_at(types, element, offset as u32, false).filter(|field| field.offset as usize == offset);
        let size = field.and_then(|field| types.scalar(field.ty?)).map_or(1, |own| types.layout.stored_size(own));
        bytes.resize(bytes.len().max(offset + size), 0);
        bytes[offset..offset + size].reverse();
        offset += size;
    }
    bytes
}

impl Input {
    /// A new zeroed object of this type.
    pub fn add_value(&mut self, types: &Types, ty: TypeId) -> ObjectId {
        self.add(Object::new(ty, element_size(types, ty)))
    }

    /// Makes a variable a part of the input, with its initial value.
    pub fn add_variable(&mut self, program: &Program, id: VariableId) -> ObjectId {
        let variable = program.variable(id);
        let element = match program.types.kind(variable.ty) {
            TypeKind::Array { element, .. } => *element,
            _ => variable.ty,
        };
        let object = self.add(Object {
            bytes: lowest_first(&program.types, element, &variable.initial),
            ..Object::new(element, variable.size as u32)
        });
        self.variables.push((id, object));
        object
    }

    /// Something new for a pointer of type `ty` in `holder` to point to: a zeroed object, or a stub.
    pub fn fresh_target(&mut self, types: &Types, holder: ObjectId, ty: TypeId) -> Pointer {
        let Some(mut target) = types.pointee(ty) else { return Pointer::Null };
        // The rows of `int a[n][n]` have no size of their own, so the input is a flat array.
        while let (TypeKind::Array { element, .. }, None) = (types.kind(target), types.size(target)) {
            target = *element;
        }
        if types.function(target).is_some() {
            self.stub_count += 1;
            return Pointer::Stub(self.stub_count - 1);
        }
        let object = Object {
            is_opaque: types.is_untyped(target),
            parent: Some(holder),
            ..Object::new(target, element_size(types, target))
        };
        Pointer::to(self.add(object))
    }
}
