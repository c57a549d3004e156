//! Flattens the IR into [`Code`].

use rustc_hash::FxHashMap;

use super::builtins::Builtin;
use super::code::*;
use dtl_ir::CallPolicy;
use dtl_ir::{
    self as ir, Body, CallResult, Comparison, ConditionId, Domain, Exit, FunctionId, Operand, Operation, Origin,
    Program, Scalar, Span, Test, mask,
};

impl Code {
    pub fn compile(program: &Program) -> Self {
        let mut code = Self { functions: vec![Callable::Stub; program.functions.len()], ..Self::default() };
        code.low_registers = low_register_range(program);
        code.opposites = vec![None; program.goals.len()];
        for (condition, value) in
            program.conditions.iter().flat_map(|condition| [(condition, false), (condition, true)])
        {
            code.opposites[condition.goal(value).index()] = Some(condition.goal(!value));
        }
        for (index, function) in program.functions.iter().enumerate() {
            match (
                &function.body,
                Builtin::named(&function.name, &program.types.layout).filter(|_| function.policy.is_outside()),
            ) {
                (_, Some(builtin)) => code.functions[index] = Callable::Builtin(builtin),
                (Some(body), None) => code.define(program, FunctionId::new(index), body),
                (None, None) if function.policy == CallPolicy::Stub => {}
                (None, None) => code.functions[index] = Callable::Unmodelled,
            }
        }
        code
    }

    /// Lends out the code with this body for the function, and is then as it was.
    pub fn with_body<T>(
        &mut self,
        program: &Program,
        function: FunctionId,
        body: &Body,
        user: impl FnOnce(&Self) -> T,
    ) -> T {
        let (sites, calls, switches) = (self.instructions.len(), self.calls.len(), self.switches.len());
        let (reasons, original) = (self.reasons.len(), self.functions[function.index()].clone());
        self.define(program, function, body);
        let result = user(self);
        self.instructions.truncate(sites);
        self.computations.truncate(sites);
        self.sources.truncate(sites);
        self.calls.truncate(calls);
        self.switches.truncate(switches);
        self.reasons.truncate(reasons);
        self.functions[function.index()] = original;
        result
    }

    /// Gives a function this body, in place of any that it had.
    pub fn define(&mut self, program: &Program, function: FunctionId, body: &Body) {
        // Every body that runs passes here: lowered C, mutants, probes and contracts alike.
        debug_assert_eq!(dtl_ir::verify_body(program, function, body).err().map(|error| error.to_string()), None);
        let mut compiler =
            Compiler { code: self, program, function, body, constants: Vec::new(), cells: FxHashMap::default() };
        let entry = compiler.blocks();
        let signature = program.signature(function);
        let kept_bits = |position: usize| {
            let scalar = signature.parameters.get(position).and_then(|&ty| program.types.scalar(ty));
            scalar.map_or(u64::MAX, |scalar| mask(scalar.width))
        };
        self.functions[function.index()] = Callable::Body(Routine {
            entry,
            entry_goal: body.entry_goal,
            register_count: body.register_count,
            constants: compiler.constants,
            parameters: body
                .parameters
                .iter()
                .enumerate()
                .map(|(position, cell)| (cell.0, kept_bits(position)))
                .collect(),
            result_address: body.result_address.map(|register| register.0),
            slots: body.slots.iter().map(|slot| (slot.address.0, program.types.size(slot.ty).unwrap_or(0))).collect(),
            is_variadic: signature.is_variadic,
            has_result: program.types.scalar(signature.result).is_some(),
        });
    }
}

/// The registers below the usual devices that a function of the user's names.
pub fn low_registers(function: &dtl_ir::Function) -> impl Iterator<Item = u64> {
    let body = function
        .body
        .iter()
        .filter(|body| body.is_interruptible && !matches!(function.origin, Origin::Model | Origin::Table));
    let instructions = body.flat_map(|body| &body.blocks).flat_map(|block| &block.instructions);
    let named = instructions.filter_map(|instruction| match instruction.operation {
        Operation::Load { address: Operand::Constant(at), .. }
        | Operation::Store { address: Operand::Constant(at), .. }
        | Operation::LoadBits { address: Operand::Constant(at), .. }
        | Operation::StoreBits { address: Operand::Constant(at), .. } => Some(at),
        _ => None,
    });
    // Code writes to the very first addresses in order to crash.
    named.filter(|at| (0x10..super::LOWEST_DEVICE_ADDRESS).contains(at))
}

/// From the first to the last of those, and on a target with 16-bit pointers all from 0x20 to 0x1FF.
fn low_register_range(program: &Program) -> std::ops::Range<u64> {
    let usual = [0x20, 0x1F8].into_iter().filter(|_| program.types.layout.pointer_bytes == 2);
    let low: Vec<u64> = program.functions.iter().flat_map(low_registers).chain(usual).collect();
    low.iter().min().zip(low.iter().max()).map_or(0..0, |(&first, &last)| first..last + 8)
}

struct Compiler<'a> {
    code: &'a mut Code,
    program: &'a Program,
    function: FunctionId,
    body: &'a Body,
    constants: Vec<u64>,
    cells: FxHashMap<u64, Cell>,
}

impl Compiler<'_> {
    fn blocks(&mut self) -> Site {
        let entry = self.code.instructions.len() as Site;
        let blocks = &self.body.blocks;
        let falls_through = |index: usize| matches!(blocks[index].exit, Exit::Jump(next) if next.index() == index + 1);
        let mut starts = vec![entry];
        for (index, block) in blocks.iter().enumerate() {
            starts.push(starts[index] + block.instructions.len() as Site + Site::from(!falls_through(index)));
        }
        for (index, block) in blocks.iter().enumerate() {
            for instruction in &block.instructions {
                let computation = self.computation(&instruction.operation);
                let compiled =
                    computation.map_or_else(|| self.effect(&instruction.operation), Instruction::for_computation);
                self.push(compiled, computation, instruction.span);
            }
            if !falls_through(index) {
                let exit = self.exit(&block.exit, &starts);
                self.push(exit, None, block.exit_span);
            }
        }
        entry
    }

    fn push(&mut self, instruction: Instruction, computation: Option<Computation>, span: Span) {
        self.code.instructions.push(instruction);
        self.code.computations.push(computation);
        self.code.sources.push((self.function, span));
    }

    fn cell(&mut self, operand: Operand) -> Cell {
        match operand {
            Operand::Register(register) => register.0,
            Operand::Constant(bits) => *self.cells.entry(bits).or_insert_with(|| {
                self.constants.push(bits);
                self.body.register_count + self.constants.len() as Cell - 1
            }),
        }
    }

    fn computation(&mut self, operation: &Operation) -> Option<Computation> {
        let (to, left, right, formula) = match *operation {
            Operation::Move { to, from } => (to, from, from, Formula::Move),
            Operation::Binary { to, operator, scalar, left, right } => {
                (to, left, right, Formula::Binary(operator, scalar))
            }
            Operation::Float { to, operator, width, left, right } => (to, left, right, Formula::Float(operator, width)),
            Operation::Compare { to, test } => {
                (to, test.left, test.right, Formula::Compare(test.comparison, test.scalar))
            }
            Operation::Convert { source, target, .. } if self.is_narrowed(source) || self.is_narrowed(target) => {
                return None;
            }
            Operation::Convert { to, from, source, target } => (to, from, from, Formula::Convert(source, target)),
            Operation::Offset { to, base, index, scale } => (to, base, index, Formula::Offset(scale)),
            _ => return None,
        };
        Some(Computation { to: to.0, left: self.cell(left), right: self.cell(right), formula })
    }

    fn is_narrowed(&self, scalar: Scalar) -> bool {
        scalar.domain == Domain::Pointer && self.program.types.layout.has_narrow_pointers()
    }

    /// Whether memory holds something else than the low bytes of the register, the lowest first.
    fn is_encoded(&self, scalar: Scalar) -> bool {
        self.is_narrowed(scalar) || self.program.types.layout.is_big_endian && scalar.width > 8
    }

    fn access(&mut self, value: Operand, address: Operand, offset: u32, scalar: Scalar) -> Access {
        Access { value: self.cell(value), address: self.cell(address), offset, scalar }
    }

    fn effect(&mut self, operation: &Operation) -> Instruction {
        let bits = Scalar::unsigned(64);
        match *operation {
            Operation::Distance { to, left, right } => {
                Instruction::Distance(Operands { to: to.0, left: self.cell(left), right: self.cell(right), width: 64 })
            }
            Operation::CheckIndex { index, limit } => {
                Instruction::CheckIndex { index: self.cell(index), limit: self.cell(limit) }
            }
            Operation::View { pointer, target } => Instruction::View { pointer: self.cell(pointer), target },
            Operation::Load { to, address, offset, scalar, is_volatile: true } => {
                Instruction::LoadVolatile(self.access(Operand::Register(to), address, offset, scalar))
            }
            Operation::Convert { to, from, source, target } => {
                let operands = Operands { to: to.0, left: self.cell(from), right: 0, width: target.width };
                if self.is_narrowed(source) { Instruction::Narrow(operands) } else { Instruction::Widen(operands) }
            }
            Operation::Load { to, address, offset, scalar, .. } if self.is_encoded(scalar) => {
                Instruction::LoadEncoded(self.access(Operand::Register(to), address, offset, scalar))
            }
            Operation::Store { address, offset, scalar, value } if self.is_encoded(scalar) => {
                Instruction::StoreEncoded(self.access(value, address, offset, scalar))
            }
            Operation::Load { to, address, offset, scalar, is_volatile: false } => {
                let by_size = [Instruction::Load8, Instruction::Load16, Instruction::Load32, Instruction::Load64];
                by_size[(scalar.width / 8).ilog2() as usize](self.access(
                    Operand::Register(to),
                    address,
                    offset,
                    scalar,
                ))
            }
            Operation::Store { address, offset, scalar, value } => {
                let by_size = [Instruction::Store8, Instruction::Store16, Instruction::Store32, Instruction::Store64];
                by_size[(scalar.width / 8).ilog2() as usize](self.access(value, address, offset, scalar))
            }
            Operation::LoadBits { to, address, offset, field } => {
                Instruction::LoadBits(self.access(Operand::Register(to), address, offset, bits), field)
            }
            Operation::StoreBits { address, offset, field, value } => {
                Instruction::StoreBits(self.access(value, address, offset, bits), field)
            }
            Operation::Copy { destination, source, size } => {
                Instruction::Copy { destination: self.cell(destination), source: self.cell(source), size }
            }
            Operation::Zero { destination, size } => Instruction::Zero { destination: self.cell(destination), size },
            Operation::Forget { slot, has_ended } => {
                Instruction::Forget { address: self.body.slots[slot.index()].address.0, has_ended }
            }
            Operation::Allocate { to, size } => Instruction::Allocate { to: to.0, size: self.cell(size) },
            Operation::Call(ref call) => self.call(call),
            Operation::VariadicStart { list } => Instruction::VariadicStart { list: self.cell(list) },
            Operation::VariadicNext { to, list, ty } => {
                Instruction::VariadicNext { to: to.0, list: self.cell(list), ty }
            }
            Operation::Probe { test, condition } => Instruction::Probe(self.branch(test, condition, [0, 0])),
            _ => unreachable!("computations are compiled apart"),
        }
    }

    fn call(&mut self, call: &ir::Call) -> Instruction {
        let (result, result_address) = match call.result {
            CallResult::Unused => (None, None),
            CallResult::Register(register) => (Some(register.0), None),
            CallResult::Memory(address) => (None, Some(self.cell(address))),
        };
        let fixed = self.program.types.function(call.signature).map_or(0, |signature| signature.parameters.len());
        let types = call.arguments.iter().enumerate().map(|(position, argument)| ArgumentType {
            ty: argument.ty,
            pointee: argument.pointee,
            is_extra: position >= fixed,
        });
        let origin = self.program.function(self.function).origin;
        let named = if let Operand::Constant(bits) = call.callee { dtl_ir::address::function(bits) } else { None };
        let is_plain = |callee: &FunctionId| {
            let callee = self.program.functions.get(callee.index());
            callee.is_some_and(|callee| origin == Origin::Model || !callee.declared_in_system_header)
        };
        let site = CallSite {
            is_in_unit: origin == Origin::Unit,
            plain_callee: named.filter(is_plain),
            callee: self.cell(call.callee),
            signature: call.signature,
            arguments: call.arguments.iter().map(|argument| self.cell(argument.value)).collect(),
            types: types.collect(),
            result,
            result_address,
            is_internal: origin == Origin::Model && matches!(call.callee, Operand::Constant(_)),
        };
        self.code.calls.push(site);
        Instruction::Call(self.code.calls.len() as u32 - 1)
    }

    fn branch(&mut self, test: Test, condition: ConditionId, targets: [Site; 2]) -> Branch {
        let Test { comparison, scalar, left, right } = test;
        Branch {
            left: self.cell(left),
            right: self.cell(right),
            comparison,
            scalar,
            accepts: (0..3).map(|left| u8::from(comparison.holds(left, 1)) << left).sum(),
            first_goal: self.program.condition(condition).first_goal.0,
            targets,
        }
    }

    fn exit(&mut self, exit: &Exit, starts: &[Site]) -> Instruction {
        match exit {
            Exit::Jump(target) => Instruction::Jump(starts[target.index()]),
            Exit::Branch { test, condition, if_true, if_false } => {
                let branch = self.branch(*test, *condition, [starts[if_false.index()], starts[if_true.index()]]);
                match test.scalar.domain {
                    Domain::Float => Instruction::CarefulBranch(branch),
                    Domain::Pointer if test.comparison.is_ordering() => Instruction::CarefulBranch(branch),
                    _ if test.comparison.is_ordering() => Instruction::Branch(branch),
                    _ => Instruction::EqualityBranch(branch),
                }
            }
            Exit::Switch(switch) => {
                let edge = |edge: ir::Edge| (starts[edge.target.index()], edge.goal);
                let mut cases: Vec<_> = switch
                    .cases
                    .iter()
                    .filter(|case| Comparison::LessOrEqual.apply(switch.scalar, case.low, case.high))
                    .map(|case| SwitchCase { low: case.low, high: case.high, edge: edge(case.edge) })
                    .collect();
                let sign = u64::from(switch.scalar.domain == Domain::Signed) << (switch.scalar.width - 1);
                cases.sort_by_key(|case| case.low ^ sign);
                let value = self.cell(switch.value);
                self.code.switches.push(SwitchTable {
                    value,
                    scalar: switch.scalar,
                    cases,
                    default: edge(switch.default),
                });
                Instruction::Switch(self.code.switches.len() as u32 - 1)
            }
            Exit::Return(value) => Instruction::Return(value.map(|value| self.cell(value))),
            Exit::Unreachable => Instruction::Unreachable,
            Exit::Unsupported(reason) => {
                self.code.reasons.push(reason.clone());
                Instruction::Unsupported(self.code.reasons.len() as u32 - 1)
            }
        }
    }
}
