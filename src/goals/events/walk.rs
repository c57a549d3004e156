//! Walks along a handler's code without running it, to learn what a path reads and writes and what it takes for granted.
//!
//! Whatever the walk does not follow becomes a new unknown. So a path whose constraints cannot hold is infeasible.

use std::collections::BTreeSet;

use super::shared::Shared;
use dtl_ir::{
    BinaryOperator, BitField, BlockId, Body, Call, CallResult, Comparison, Domain, Exit, FunctionId, GoalId, Operand,
    Operation, Origin, Program, Rank, Register, Scalar, Switch, Test, TypeId, address,
};
use dtl_smt::{Term, Terms, Variable};

/// The base of a pointer into a local, which is no shared cell.
const LOCAL: u64 = u64::MAX / 2;

/// Whether a function's code counts as a part of the handlers that call it.
pub fn is_included(program: &Program, function: FunctionId) -> bool {
    let function = program.functions.get(function.index());
    function.is_some_and(|function| function.origin.is_in_translation_unit() && function.body.is_some())
}

/// The function that a call names, if its code is included.
pub fn included_callee(program: &Program, call: &Call) -> Option<FunctionId> {
    let Operand::Constant(bits) = call.callee else { return None };
    address::function(bits).filter(|&callee| is_included(program, callee))
}

pub fn body_of(program: &Program, function: FunctionId) -> &Body {
    program.function(function).body.as_ref().expect("handlers and included functions have bodies")
}

/// What all walks over one program use.
pub struct Ground<'a> {
    pub program: &'a Program,
    pub shared: Shared,
    pub terms: Terms,
}

#[derive(Clone, Copy)]
struct Symbol {
    term: Term,
    /// For a pointer: the constant address from which it was derived.
    base: Option<u64>,
}

#[derive(Clone)]
struct Frame {
    function: FunctionId,
    block: BlockId,
    next: usize,
    registers: Vec<Option<Symbol>>,
    result: Option<Register>,
}

#[derive(Clone, Default)]
pub struct Walk {
    frames: Vec<Frame>,
    /// By cell; `None` where nothing is known.
    pub values: Vec<Option<Term>>,
    pub constraints: Vec<Term>,
    /// The cells that were read before they were written.
    pub reads: BTreeSet<usize>,
    pub writes: BTreeSet<usize>,
    /// The cells that may have changed, whether or not a write was seen.
    pub changes: BTreeSet<usize>,
    pub unknown_count: u32,
}

/// Where a walk has come to a halt.
pub enum Halt {
    /// Each way on, with the condition for taking it.
    Fork(Vec<(GoalId, BlockId, Term)>),
    /// It has entered an included function.
    Entered(GoalId),
    /// It has passed a call that may have called included functions.
    CalledOut,
    /// The outermost function has returned, or a function that never does was called.
    Ended,
    /// It cannot tell what comes next.
    Lost,
}

impl Walk {
    /// A state of which nothing is known.
    pub fn anywhere(ground: &mut Ground) -> Self {
        let mut walk = Self { values: vec![None; ground.shared.cells.len()], ..Self::default() };
        (0..walk.values.len()).for_each(|cell| walk.forget(ground, cell));
        walk.changes.clear();
        walk
    }

    pub fn forget(&mut self, ground: &mut Ground, cell: usize) {
        self.values[cell] = ground.shared.cells[cell].scalar.map(|scalar| self.unknown(ground, scalar.width).term);
        self.changes.insert(cell);
    }

    /// Follows a call of a handler that takes these goals, the first being its entry. Tells whether it came to the end.
    pub fn follow(&mut self, ground: &mut Ground, handler: FunctionId, goals: &[GoalId]) -> bool {
        self.enter(ground, handler, &[], None);
        let mut rest = goals.get(1..).unwrap_or_default();
        let is_complete = loop {
            match (self.advance(ground), rest.split_first()) {
                (Halt::Fork(ways), Some((goal, after))) => match ways.into_iter().find(|way| way.0 == *goal) {
                    Some((_, block, condition)) => {
                        self.take(block, condition);
                        rest = after;
                    }
                    None => break false,
                },
                (Halt::Entered(entry), Some((goal, after))) if entry == *goal => rest = after,
                // What comes next may be a function that was called through a pointer, or called back.
                (Halt::CalledOut, Some((goal, after))) => {
                    let function = ground.program.goal(*goal).function;
                    if body_of(ground.program, function).entry_goal == *goal {
                        self.enter(ground, function, &[], None);
                        rest = after;
                    }
                }
                (Halt::CalledOut, None) => {}
                (Halt::Ended, None) => break true,
                _ => break false,
            }
        };
        self.frames.clear();
        is_complete
    }

    /// Parameters past the arguments are unknown.
    pub fn start(&mut self, ground: &mut Ground, handler: FunctionId) {
        self.enter(ground, handler, &[], None);
    }

    pub fn take(&mut self, block: BlockId, condition: Term) {
        self.constraints.push(condition);
        self.frames.last_mut().into_iter().for_each(|frame| (frame.block, frame.next) = (block, 0));
    }

    /// The running function and its block, and how many calls deep that is.
    pub fn position(&self) -> Option<(FunctionId, BlockId, usize)> {
        self.frames.last().map(|frame| (frame.function, frame.block, self.frames.len()))
    }

    /// Forgets all that these blocks of the running function can change, as if they had run any number of times.
    pub fn forget_blocks(&mut self, ground: &mut Ground, blocks: &[BlockId]) {
        let Some(frame) = self.frames.last_mut() else { return };
        let body = body_of(ground.program, frame.function);
        let mut changes_memory = false;
        for instruction in blocks.iter().flat_map(|block| &body.blocks[block.index()].instructions) {
            use Operation::{Call, Copy, Store, StoreBits, Zero};
            instruction.operation.written().into_iter().for_each(|register| frame.registers[register.index()] = None);
            changes_memory |=
                matches!(instruction.operation, Store { .. } | StoreBits { .. } | Copy { .. } | Zero { .. } | Call(_));
        }
        (0..self.values.len()).filter(|_| changes_memory).for_each(|cell| self.forget(ground, cell));
    }

    pub fn advance(&mut self, ground: &mut Ground) -> Halt {
        let program = ground.program;
        let mut jumps = 0;
        while let Some(frame) = self.frames.last_mut() {
            let blocks = &body_of(program, frame.function).blocks;
            let block = &blocks[frame.block.index()];
            if let Some(instruction) = block.instructions.get(frame.next) {
                frame.next += 1;
                match &instruction.operation {
                    Operation::Call(call) => {
                        if let Some(halt) = self.call(ground, call) {
                            return halt;
                        }
                    }
                    operation => self.operate(ground, operation),
                }
                continue;
            }
            match &block.exit {
                Exit::Jump(target) if jumps <= blocks.len() => {
                    (frame.block, frame.next, jumps) = (*target, 0, jumps + 1);
                }
                Exit::Branch { test, condition, if_true, if_false } => {
                    let (holds, condition) = (self.test(ground, test), program.condition(*condition));
                    let fails = ground.terms.not(holds);
                    let ways = [(condition.goal(true), *if_true, holds), (condition.goal(false), *if_false, fails)];
                    return Halt::Fork(ways.to_vec());
                }
                Exit::Switch(switch) => return Halt::Fork(self.cases(ground, switch)),
                Exit::Return(value) => {
                    let value = value.map(|value| self.symbol(ground, value));
                    let result = self.frames.pop().and_then(|frame| frame.result);
                    result.into_iter().for_each(|register| self.assign(register, value));
                    jumps = 0;
                }
                Exit::Unreachable => return Halt::Ended,
                Exit::Jump(_) | Exit::Unsupported(_) => return Halt::Lost,
            }
        }
        Halt::Ended
    }

    fn enter(&mut self, ground: &mut Ground, function: FunctionId, arguments: &[Symbol], result: Option<Register>) {
        let (program, body) = (ground.program, body_of(ground.program, function));
        let mut registers = vec![None; body.register_count as usize];
        let parameters = body.parameters.iter().zip(&program.signature(function).parameters);
        for (position, (register, &ty)) in parameters.enumerate() {
            let symbol = arguments.get(position).copied().unwrap_or_else(|| self.unknown_of(ground, ty));
            registers[register.index()] = Some(symbol);
        }
        for register in body.slots.iter().map(|slot| slot.address).chain(body.result_address) {
            registers[register.index()] = Some(Symbol { base: Some(LOCAL), ..self.unknown(ground, 64) });
        }
        self.frames.push(Frame { function, block: BlockId(0), next: 0, registers, result });
    }

    fn call(&mut self, ground: &mut Ground, call: &Call) -> Option<Halt> {
        let (program, types) = (ground.program, &ground.program.types);
        let arguments: Vec<_> = call.arguments.iter().map(|argument| self.symbol(ground, argument.value)).collect();
        let result = if let CallResult::Register(register) = call.result { Some(register) } else { None };
        if let CallResult::Memory(destination) = call.result {
            let destination = self.symbol(ground, destination);
            self.write(ground, destination, None, None);
        }
        if let Some(callee) = included_callee(program, call) {
            self.enter(ground, callee, &arguments, result);
            return Some(Halt::Entered(body_of(program, callee).entry_goal));
        }
        let callee = if let Operand::Constant(bits) = call.callee { address::function(bits) } else { None };
        let callee = callee.and_then(|callee| program.functions.get(callee.index()));
        let is_library =
            callee.is_some_and(|callee| callee.declared_in_system_header || callee.origin == Origin::Model);
        let mut calls_back = callee.is_none_or(|callee| !matches!(callee.origin, Origin::Undefined | Origin::Model));
        let pointers = call.arguments.iter().zip(arguments);
        let pointers: Vec<_> = pointers.filter_map(|(argument, at)| Some((types.pointee(argument.ty)?, at))).collect();
        for &(target, pointer) in pointers.iter().filter(|(target, _)| types.get(*target).is_const || !is_library) {
            self.read(ground, pointer, types.size(target).filter(|&size| size > 1), None);
        }
        for (target, pointer) in pointers.into_iter().filter(|(target, _)| !types.get(*target).is_const) {
            calls_back |= is_library && types.function(target).is_some();
            // A stub writes only where a test says so, which makes no data flow of the module's own.
            let writes = self.writes.clone();
            self.write(ground, pointer, None, None);
            if !is_library {
                self.writes = writes;
            }
        }
        if let Some((register, signature)) = result.zip(types.function(call.signature)) {
            let value = self.unknown_of(ground, signature.result);
            self.assign(register, Some(value));
        }
        (0..self.values.len()).filter(|_| calls_back).for_each(|cell| self.forget(ground, cell));
        calls_back.then_some(Halt::CalledOut)
    }

    fn operate(&mut self, ground: &mut Ground, operation: &Operation) {
        let plain = |term| Some(Symbol { term, base: None });
        let value = match *operation {
            Operation::Move { from, .. } => Some(self.symbol(ground, from)),
            Operation::Binary { operator, scalar, left, right, .. } => {
                let (left, right) = (self.term(ground, left, scalar.width), self.term(ground, right, scalar.width));
                // A product of two unknowns would cost the solver more than it tells.
                let is_linear = [left, right].iter().any(|&side| ground.terms.as_constant(side).is_some());
                let is_checked = matches!(operator, BinaryOperator::Add | BinaryOperator::Subtract)
                    || (operator == BinaryOperator::Multiply && is_linear);
                // A run with undefined behaviour covers nothing.
                if is_checked && scalar.domain == Domain::Signed {
                    let overflows = ground.terms.overflows(operator, left, right);
                    self.constraints.push(ground.terms.not(overflows));
                }
                plain(ground.terms.binary(operator, left, right))
            }
            Operation::Compare { test, .. } => plain(self.test(ground, &test)),
            Operation::Convert { from, source, target, .. }
                if ![source.domain, target.domain].contains(&Domain::Float) =>
            {
                let term = self.term(ground, from, source.width);
                plain(ground.terms.convert(source, target, term))
            }
            Operation::Offset { base, index, scale, .. } => {
                let (base, index) = (self.symbol(ground, base), self.term(ground, index, 64));
                let distance = ground.terms.as_constant(index).map(|index| index.wrapping_mul(scale as u64));
                Some(match distance {
                    Some(distance) => self.displaced(ground, base, distance),
                    None => Symbol { base: base.base, ..self.unknown(ground, 64) },
                })
            }
            Operation::CheckIndex { index, limit } => {
                let test =
                    Test { comparison: Comparison::Less, scalar: Scalar::unsigned(64), left: index, right: limit };
                let is_inside = self.test(ground, &test);
                return self.constraints.push(is_inside);
            }
            Operation::Load { address, offset, scalar, .. } => {
                let (pointer, size) = (self.pointer(ground, address, offset), u64::from(scalar.width / 8));
                self.read(ground, pointer, Some(size), None);
                self.content(ground, pointer, size).and_then(plain)
            }
            Operation::Store { address, offset, scalar, value } => {
                let (pointer, size) = (self.pointer(ground, address, offset), u64::from(scalar.width / 8));
                let value = self.term(ground, value, scalar.width);
                self.write(ground, pointer, Some(size), None);
                return exact_cell(ground, pointer, size).into_iter().for_each(|cell| self.values[cell] = Some(value));
            }
            Operation::LoadBits { address, offset, field, .. } => {
                let pointer = self.pointer(ground, address, offset);
                self.read(ground, pointer, Some(1), Some(field));
                None
            }
            Operation::StoreBits { address, offset, field, .. } => {
                let pointer = self.pointer(ground, address, offset);
                return self.write(ground, pointer, Some(1), Some(field));
            }
            Operation::Copy { destination, source, size } => return self.copy(ground, destination, source, size),
            Operation::Zero { destination, size } => {
                let destination = self.symbol(ground, destination);
                return self.write(ground, destination, Some(size), None);
            }
            _ => None,
        };
        operation.written().into_iter().for_each(|register| self.assign(register, value));
    }

    fn copy(&mut self, ground: &mut Ground, destination: Operand, source: Operand, size: u64) {
        let (destination, source) = (self.symbol(ground, destination), self.symbol(ground, source));
        self.read(ground, source, Some(size), None);
        let mut copied = Vec::new();
        if let Some(start) = ground.terms.as_constant(destination.term) {
            for cell in ground.shared.within(start..start.saturating_add(size)) {
                let addresses = ground.shared.cells[cell].addresses.clone();
                let from = self.displaced(ground, source, addresses.start.wrapping_sub(start));
                if addresses.start >= start && addresses.end - start <= size && self.values[cell].is_some() {
                    copied.extend(self.content(ground, from, addresses.end - addresses.start).map(|term| (cell, term)));
                }
            }
        }
        self.write(ground, destination, Some(size), None);
        copied.into_iter().for_each(|(cell, term)| self.values[cell] = Some(term));
    }

    /// The value of a followed cell, or of a part of a constant.
    fn content(&self, ground: &mut Ground, pointer: Symbol, size: u64) -> Option<Term> {
        if let Some(cell) = exact_cell(ground, pointer, size) {
            return self.values[cell];
        }
        let at = ground.terms.as_constant(pointer.term)?;
        let variable = ground.program.variables.get((address::object(at) as usize).checked_sub(1)?)?;
        let start = usize::try_from(address::offset(at)).ok().filter(|_| variable.is_read_only)?;
        let bits = dtl_vm::memory::bits_of(variable.initial.get(start..start + size as usize)?);
        Some(ground.terms.constant(size as u8 * 8, bits))
    }

    fn read(&mut self, ground: &Ground, pointer: Symbol, size: Option<u64>, field: Option<BitField>) {
        self.reads.extend(touched(ground, pointer, size, field).into_iter().filter(|cell| !self.writes.contains(cell)));
    }

    fn write(&mut self, ground: &mut Ground, pointer: Symbol, size: Option<u64>, field: Option<BitField>) {
        let mut cells = touched(ground, pointer, size, field);
        self.writes.extend(&cells);
        if pointer.base.is_none() && ground.terms.as_constant(pointer.term).is_none() {
            cells = (0..self.values.len()).filter(|&cell| ground.shared.cells[cell].is_exposed).collect();
        }
        cells.into_iter().for_each(|cell| self.forget(ground, cell));
    }

    fn cases(&mut self, ground: &mut Ground, switch: &Switch) -> Vec<(GoalId, BlockId, Term)> {
        let (mut ways, mut no_case) = (Vec::<(GoalId, BlockId, Term)>::new(), ground.terms.constant(1, 1));
        for case in switch.cases.iter().map(Some).chain([None]) {
            let mut test = |comparison, bits| {
                let right = Operand::Constant(bits);
                self.test(ground, &Test { comparison, scalar: switch.scalar, left: switch.value, right })
            };
            let matches = match case {
                Some(case) if case.low == case.high => test(Comparison::Equal, case.low),
                Some(case) => {
                    let sides = (test(Comparison::GreaterOrEqual, case.low), test(Comparison::LessOrEqual, case.high));
                    ground.terms.and(sides.0, sides.1)
                }
                None => no_case,
            };
            let (differs, edge) = (ground.terms.not(matches), case.map_or(switch.default, |case| case.edge));
            no_case = ground.terms.and(no_case, differs);
            match ways.iter_mut().find(|way| way.0 == edge.goal) {
                Some(way) => way.2 = ground.terms.or(way.2, matches),
                None => ways.push((edge.goal, edge.target, matches)),
            }
        }
        ways
    }

    fn test(&mut self, ground: &mut Ground, test: &Test) -> Term {
        if test.scalar.domain == Domain::Float {
            return self.unknown(ground, 1).term;
        }
        let [left, right] = [test.left, test.right].map(|side| self.term(ground, side, test.scalar.width));
        ground.terms.compare(test.comparison, test.scalar, left, right)
    }

    fn unknown(&mut self, ground: &mut Ground, width: u8) -> Symbol {
        self.unknown_count += 1;
        Symbol { term: ground.terms.variable(Variable(self.unknown_count - 1), width), base: None }
    }

    fn unknown_of(&mut self, ground: &mut Ground, ty: TypeId) -> Symbol {
        let types = &ground.program.types;
        let is_bool = types.integer(ty).is_some_and(|integer| integer.rank == Rank::Bool);
        self.unknown(ground, if is_bool { 1 } else { types.scalar(ty).map_or(64, |scalar| scalar.width) })
    }

    fn assign(&mut self, register: Register, value: Option<Symbol>) {
        self.frames.last_mut().into_iter().for_each(|frame| frame.registers[register.index()] = value);
    }

    fn symbol(&mut self, ground: &mut Ground, operand: Operand) -> Symbol {
        match operand {
            Operand::Constant(bits) => Symbol { term: ground.terms.constant(64, bits), base: Some(bits) },
            Operand::Register(register) => {
                let known = self.frames.last().and_then(|frame| frame.registers[register.index()]);
                let symbol = known.unwrap_or_else(|| self.unknown(ground, 64));
                self.assign(register, Some(symbol));
                symbol
            }
        }
    }

    fn term(&mut self, ground: &mut Ground, operand: Operand, width: u8) -> Term {
        let term = self.symbol(ground, operand).term;
        ground.terms.convert(Scalar::unsigned(ground.terms.width(term)), Scalar::unsigned(width), term)
    }

    fn pointer(&mut self, ground: &mut Ground, address: Operand, offset: u32) -> Symbol {
        let pointer = self.symbol(ground, address);
        self.displaced(ground, pointer, offset.into())
    }

    fn displaced(&mut self, ground: &mut Ground, pointer: Symbol, distance: u64) -> Symbol {
        match ground.terms.as_constant(pointer.term).map(|bits| bits.wrapping_add(distance)) {
            Some(bits) => self.symbol(ground, Operand::Constant(bits)),
            None if distance == 0 => pointer,
            None => Symbol { base: pointer.base, ..self.unknown(ground, 64) },
        }
    }
}

/// The followed cell that is exactly these bytes.
fn exact_cell(ground: &Ground, pointer: Symbol, size: u64) -> Option<usize> {
    let start = ground.terms.as_constant(pointer.term)?;
    let addresses = start..start.checked_add(size)?;
    let is_exact = |&cell: &usize| ground.shared.cells[cell].addresses == addresses;
    ground.shared.within(addresses.clone()).find(is_exact).filter(|&cell| ground.shared.cells[cell].scalar.is_some())
}

/// The cells that an access may touch. One of unknown place or size stays inside the array in which it starts.
fn touched(ground: &Ground, pointer: Symbol, size: Option<u64>, field: Option<BitField>) -> Vec<usize> {
    let (shared, exact) = (&ground.shared, ground.terms.as_constant(pointer.term));
    let Some(start) = exact.or(pointer.base).filter(|&start| start < LOCAL) else { return Vec::new() };
    let first = shared.within(start..start + 1).next().map(|cell| &shared.cells[cell]);
    let end = match (exact.and(size), first) {
        (Some(size), _) => start.saturating_add(size),
        (None, Some(cell)) if cell.scalar.is_none() => cell.addresses.end,
        (None, _) => address::of_object(address::object(start)) + u64::from(u32::MAX),
    };
    let is_meant = |&cell: &usize| field.is_none() || shared.cells[cell].field.is_none_or(|own| Some(own) == field);
    shared.within(start..end).filter(is_meant).collect()
}
