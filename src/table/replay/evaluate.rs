//! Evaluates a table's expressions and builds its values in a machine's memory, under any environment.

use std::cell::Cell;

use crate::table::{self, Action, Binding, BindingId, Call, Callee, Expression, Input, Object, Setting, Snapshot};
use dtl_ir::{BitField, Domain, FunctionId, Program, Rank, Scalar, TypeId, address, mask, sign_extend};
use dtl_vm::memory::{ObjectKind, PLAIN};
use dtl_vm::{Environment, Fault, Machine, Stop, Value};

/// The values of the bindings of a test or a contract. A struct, a union or an array is held as its address.
///
/// It changes through shared references, because an environment uses it in the middle of a call.
pub struct Scope<'a> {
    bindings: &'a [Binding],
    values: Vec<Cell<Value>>,
    /// The number of the function that stands for the first `$stub`. It lies past the program's own.
    pub first_stub: u32,
}

impl<'a> Scope<'a> {
    pub fn new(program: &Program, bindings: &'a [Binding]) -> Self {
        Self { bindings, values: vec![Cell::default(); bindings.len()], first_stub: program.functions.len() as u32 }
    }

    pub fn get(&self, binding: BindingId) -> Value {
        self.values[binding.index()].get()
    }

    pub fn set(&self, binding: BindingId, value: Value) {
        self.values[binding.index()].set(value);
    }

    pub fn type_of(&self, binding: BindingId) -> TypeId {
        self.bindings[binding.index()].ty
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Binding, Value)> {
        self.bindings.iter().zip(self.values.iter().map(Cell::get))
    }
}

/// Made for a moment, wherever a part of a table has to be carried out.
pub struct Evaluator<'e, 'm> {
    pub machine: &'e mut Machine<'m>,
    pub environment: &'e mut dyn Environment,
    pub scope: &'e Scope<'e>,
}

#[derive(Clone, Copy)]
enum Target {
    Binding(BindingId),
    Memory(u64, Option<BitField>),
}

/// Expressions that wait until the objects that they may point into exist.
type Deferred<'v> = Vec<(Target, &'v table::Value)>;

impl Evaluator<'_, '_> {
    /// An array gives its address, and a struct or union that of a copy.
    pub fn evaluate(&mut self, expression: &Expression) -> Result<Value, Stop> {
        match expression.compiled.constant {
            Some(bits) => Ok(bits.into()),
            None => self.call_compiled(expression.compiled.value, expression),
        }
    }

    /// Whether a scalar is not zero.
    pub fn is_true(&mut self, expression: &Expression) -> Result<bool, Stop> {
        let bits = self.evaluate(expression)?.bits;
        Ok(is_nonzero(self.machine.program.types.scalar(expression.compiled.ty).unwrap_or(Scalar::POINTER), bits))
    }

    /// Where an lvalue is.
    pub fn place(&mut self, expression: &Expression) -> Result<(u64, Option<BitField>), Stop> {
        let Some(place) = &expression.compiled.place else {
            return Err(self.machine.unsupported("a place that has no address"));
        };
        let address = match place.constant_address {
            Some(address) => address,
            None => self.call_compiled(place.address, expression)?.bits,
        };
        Ok((address, place.field))
    }

    fn call_compiled(&mut self, function: FunctionId, expression: &Expression) -> Result<Value, Stop> {
        let arguments: Vec<_> = expression.scope.iter().map(|named| self.scope.get(named.binding)).collect();
        Ok(self.machine.call(self.environment, function, &arguments)?.unwrap_or_default())
    }

    /// The scalar, or the address of the aggregate.
    pub fn build(&mut self, value: &table::Value) -> Result<Value, Stop> {
        if let Input::Expression(expression) = &value.input {
            let result = self.evaluate(expression)?;
            return Ok(self.convert(result, expression.compiled.ty, value.ty));
        }
        let mut deferred = Vec::new();
        let built = self.outline(value, &mut deferred)?;
        self.resolve(deferred).map(|()| built)
    }

    /// A pointer into a new heap block.
    pub fn build_object(&mut self, object: &Object) -> Result<u64, Stop> {
        let mut deferred = Vec::new();
        let address = self.outline_object(object, &mut deferred)?;
        self.resolve(deferred).map(|()| address)
    }

    pub fn bind(&mut self, binding: BindingId, value: &table::Value) -> Result<(), Stop> {
        let deferred = self.outline_binding(binding, value)?;
        self.resolve(deferred)
    }

    /// Gives each argument of a call to its binding.
    pub fn bind_arguments(&mut self, call: &Call) -> Result<(), Stop> {
        let outlined = call.arguments.iter().map(|argument| self.outline_binding(argument.binding, &argument.value));
        let mut deferred = outlined.collect::<Result<Vec<_>, _>>()?;
        if deferred.iter().all(Vec::is_empty) {
            return Ok(());
        }
        call.resolution_order().into_iter().try_for_each(|at| self.resolve(std::mem::take(&mut deferred[at])))
    }

    pub fn assign(&mut self, Setting { place, value }: &Setting) -> Result<(), Stop> {
        if let (None, Some(named)) = (&place.compiled.place, place.uses().next()) {
            let value = self.build(value)?;
            self.scope.set(named.binding, value);
            return Ok(());
        }
        let (address, field) = self.place(place)?;
        let types = &self.machine.program.types;
        if types.scalar(value.ty).is_none() && !matches!(value.input, Input::Expression(_)) {
            self.machine.fill(self.environment, address.into(), 0.into(), types.size(value.ty).unwrap_or(0))?;
        }
        let mut deferred = Vec::new();
        self.lay(address, field, value, &mut deferred)?;
        self.resolve(deferred)
    }

    pub fn snapshot(&mut self, snapshot: &Snapshot) -> Result<(), Stop> {
        let value = self.evaluate(&snapshot.value)?;
        let copy = self.copy_of(value, self.scope.type_of(snapshot.binding))?;
        self.scope.set(snapshot.binding, copy);
        Ok(())
    }

    pub fn function(&mut self, callee: &Callee) -> Result<FunctionId, Stop> {
        match callee {
            Callee::Function(function) => Ok(*function),
            Callee::Pointer(pointer) => match self.evaluate(pointer)?.bits {
                0 => Err(Fault::NullDereference.into()),
                bits => address::function(bits).ok_or(Fault::WildPointer.into()),
            },
        }
    }

    /// The function of a call whose arguments are bound, and what to pass to it.
    pub fn prepare(&mut self, call: &Call) -> Result<(FunctionId, Vec<Value>), Stop> {
        let function = self.function(&call.callee)?;
        if function.index() >= self.machine.program.functions.len() {
            return Err(self.machine.unsupported("a stub as the function under test"));
        }
        let passed = call.arguments.iter().map(|each| self.copy_of(self.scope.get(each.binding), each.value.ty));
        Ok((function, passed.collect::<Result<_, _>>()?))
    }

    /// Carries out a `let` or a `do`.
    pub fn perform(&mut self, action: &Action) -> Result<(), Stop> {
        match action {
            Action::Bind(binding, value) => self.bind(*binding, value),
            Action::Assign(setting) => self.assign(setting),
            Action::Evaluate(expression) => self.evaluate(expression).map(drop),
            Action::Call(call) => {
                self.bind_arguments(call)?;
                let (function, arguments) = self.prepare(call)?;
                let result = self.machine.call_with_types(self.environment, function, &arguments, call.types())?;
                call.result.into_iter().for_each(|binding| self.scope.set(binding, result.unwrap_or_default()));
                Ok(())
            }
        }
    }

    /// The scalar that is stored at an address, or for an aggregate the address itself.
    pub fn fetch(&mut self, address: u64, field: Option<BitField>, ty: TypeId) -> Result<Value, Stop> {
        match (self.machine.program.types.scalar(ty), field) {
            (None, _) => Ok(address.into()),
            (Some(scalar), None) => self.machine.load(self.environment, address.into(), scalar),
            (Some(scalar), Some(field)) => {
                let bits = self.machine.load_bits(self.environment, address.into(), field)?.bits;
                let bits = if scalar.domain == Domain::Signed { sign_extend(bits, field.width) as u64 } else { bits };
                Ok((bits & mask(scalar.width)).into())
            }
        }
    }

    /// As by C's assignment. Anything but a scalar is an address, and stays one.
    pub fn convert(&mut self, value: Value, from: TypeId, to: TypeId) -> Value {
        let types = &self.machine.program.types;
        let (source, Some(target)) = (types.scalar(from).unwrap_or(Scalar::POINTER), types.scalar(to)) else {
            return value;
        };
        let is_bool = |ty| types.integer(ty).is_some_and(|integer| integer.rank == Rank::Bool);
        let makes_bool = is_bool(to) && !is_bool(from);
        let exact = types.integer(to).filter(|integer| integer.exact_width.is_some());
        if source == target && !makes_bool && exact.is_none() {
            return value;
        }
        self.machine.symbolic.drop_term(value);
        let bits = if makes_bool { is_nonzero(source, value.bits).into() } else { source.convert(target, value.bits) };
        exact.map_or(bits, |integer| integer.wrap(bits)).into()
    }

    /// A scalar as it is, or the address of a copy of an aggregate.
    pub fn copy_of(&mut self, value: Value, ty: TypeId) -> Result<Value, Stop> {
        if self.machine.program.types.scalar(ty).is_some() {
            return Ok(value);
        }
        let copy = self.allocate(ty)?;
        self.store(copy, None, ty, value).map(|()| copy.into())
    }

    fn allocate(&mut self, ty: TypeId) -> Result<u64, Stop> {
        self.machine.allocate(ObjectKind::Local, self.machine.program.types.size(ty).unwrap_or(0), PLAIN)
    }

    fn store(&mut self, address: u64, field: Option<BitField>, ty: TypeId, value: Value) -> Result<(), Stop> {
        let types = &self.machine.program.types;
        match (types.scalar(ty), field) {
            (Some(_), Some(field)) => self.machine.store_bits(self.environment, address.into(), field, value),
            (Some(scalar), None) => self.machine.store(self.environment, address.into(), scalar, value),
            (None, _) => self.machine.copy(self.environment, address.into(), value, types.size(ty).unwrap_or(0)),
        }
    }

    fn outline_binding<'v>(&mut self, binding: BindingId, value: &'v table::Value) -> Result<Deferred<'v>, Stop> {
        if matches!(value.input, Input::Expression(_)) && self.machine.program.types.scalar(value.ty).is_some() {
            return Ok(vec![(Target::Binding(binding), value)]);
        }
        let mut deferred = Vec::new();
        self.scope.set(binding, self.outline(value, &mut deferred)?);
        Ok(deferred)
    }

    /// Builds a value but for the expressions inside it.
    fn outline<'v>(&mut self, value: &'v table::Value, deferred: &mut Deferred<'v>) -> Result<Value, Stop> {
        Ok(Value::from(match &value.input {
            Input::Zero if self.machine.program.types.scalar(value.ty).is_some() => 0,
            Input::Bits(bits) => *bits,
            Input::Stub(stub) => address::of_function(FunctionId(self.scope.first_stub + stub.0)),
            Input::Object(object) => self.outline_object(object, deferred)?,
            _ => {
                let address = self.allocate(value.ty)?;
                self.lay(address, None, value, deferred)?;
                address
            }
        }))
    }

    fn outline_object<'v>(&mut self, object: &'v Object, deferred: &mut Deferred<'v>) -> Result<u64, Stop> {
        let address = self.machine.allocate(ObjectKind::Heap, object.size, PLAIN)?;
        if !matches!(object.content.input, Input::Zero) {
            self.lay(address, None, &object.content, deferred)?;
        }
        Ok(address.wrapping_add_signed(object.offset))
    }

    /// Writes a value but for its expressions. The bytes of an aggregate are zero beforehand.
    fn lay<'v>(
        &mut self,
        address: u64,
        field: Option<BitField>,
        value: &'v table::Value,
        deferred: &mut Deferred<'v>,
    ) -> Result<(), Stop> {
        let types = &self.machine.program.types;
        match &value.input {
            Input::Expression(_) => deferred.push((Target::Memory(address, field), value)),
            Input::Zero if types.scalar(value.ty).is_none() => {}
            Input::Text(bytes) => {
                for (place, &byte) in (address..).zip(bytes) {
                    self.machine.store(self.environment, place.into(), Scalar::unsigned(8), u64::from(byte).into())?;
                }
            }
            Input::Elements(runs) => {
                let mut start = address;
                for run in runs {
                    let stride = types.size(run.element.ty).unwrap_or(0);
                    if !matches!(run.element.input, Input::Zero) {
                        (0..run.count)
                            .try_for_each(|at| self.lay(start + at * stride, None, &run.element, deferred))?;
                    }
                    start += run.count * stride;
                }
            }
            Input::Members(members) => {
                for (member, value) in members {
                    self.lay(address + member.offset, member.field, value, deferred)?;
                }
            }
            Input::Zero | Input::Bits(_) | Input::Object(_) | Input::Stub(_) => {
                let scalar = self.outline(value, deferred)?;
                self.store(address, field, value.ty, scalar)?;
            }
        }
        Ok(())
    }

    fn resolve(&mut self, deferred: Deferred) -> Result<(), Stop> {
        for (target, value) in deferred {
            let built = self.build(value)?;
            match target {
                Target::Binding(binding) => self.scope.set(binding, built),
                Target::Memory(address, field) => self.store(address, field, value.ty, built)?,
            }
        }
        Ok(())
    }
}

fn is_nonzero(scalar: Scalar, bits: u64) -> bool {
    dtl_ir::Comparison::NotEqual.apply(scalar, bits, 0)
}
