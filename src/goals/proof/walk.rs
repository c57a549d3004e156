//! Walks along a function's code without running it, to learn what a path reads and writes and what it takes for granted.
//!
//! Whatever the walk does not follow becomes a new unknown. So a path whose constraints cannot hold is infeasible.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::escape::{is_contained, is_opaque};
use super::memory::{Local, Place, Stored};
use super::shared::Shared;
use dtl_ir::{
    BinaryOperator, BlockId, Body, Call, CallResult, Comparison, Domain, Exit, FunctionId, GoalId, Operand, Operation,
    Origin, Program, Rank, Register, Scalar, Switch, Test, TypeId, address,
};
use dtl_smt::{Term, Terms, Variable};

/// After a call of one of these, control may come back to it from anywhere.
pub(super) const RETURNS_TWICE: [&str; 6] = ["setjmp", "sigsetjmp", "builtin_setjmp", "vfork", "getcontext", "savectx"];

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
    pub shared: Arc<Shared>,
    pub terms: Terms,
    pub(super) callbacks: Callbacks,
}

/// Which of the unit's functions the code outside it may call while one of them runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callbacks {
    /// Those whose address is taken. A handler graph says when the others are called.
    ByAddress,
    Any,
}

impl<'a> Ground<'a> {
    pub fn new(program: &'a Program, shared: Arc<Shared>, callbacks: Callbacks) -> Self {
        Self { program, shared, terms: Terms::default(), callbacks }
    }
}

/// The value of a register. No term ever holds one of the IR's addresses, since the real ones are different.
#[derive(Clone, Copy)]
pub(super) struct Symbol {
    /// With a place, the offset into its object.
    pub term: Term,
    pub place: Option<Place>,
    /// An index that has been checked is below this.
    pub limit: Option<u64>,
}

impl From<Term> for Symbol {
    fn from(term: Term) -> Self {
        Self { term, place: None, limit: None }
    }
}

#[derive(Clone)]
struct Frame {
    function: FunctionId,
    block: BlockId,
    next: usize,
    registers: Vec<Option<Symbol>>,
    result: Option<Register>,
    /// The compiled code may compute other numbers than this body does, so each one that it uses is unknown.
    is_approximate: bool,
    /// Code outside the unit may run at any point of it, and when it has returned.
    is_interruptible: bool,
}

#[derive(Clone, Default)]
pub struct Walk {
    frames: Vec<Frame>,
    /// By cell; `None` where nothing is known.
    pub values: Vec<Option<Term>>,
    /// What is known of all other memory.
    pub(super) stored: Vec<Stored>,
    pub(super) locals: Vec<Local>,
    /// The unknown that stands for the real address of an object, where one was needed.
    pub(super) addresses: Vec<(u32, Term)>,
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
    /// It has passed a probe, which reaches each of these goals on its condition.
    Probed([(GoalId, Term); 2]),
    /// It has entered a function.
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
        self.drop_stored(ground.shared.cells[cell].addresses.clone());
    }

    /// Follows a call of a handler that takes these goals, the first being its entry. Tells whether it came to the end.
    pub fn follow(&mut self, ground: &mut Ground, handler: FunctionId, goals: &[GoalId]) -> bool {
        self.start(ground, handler);
        let program = ground.program;
        let mut rest = goals.get(1..).unwrap_or_default();
        let is_complete = loop {
            match (self.advance(ground, &|callee| is_included(program, callee)), rest.split_first()) {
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
                        self.frames.last_mut().into_iter().for_each(|frame| frame.is_interruptible = true);
                        rest = after;
                    }
                }
                (Halt::CalledOut, None) | (Halt::Probed(_), _) => {}
                (Halt::Ended, None) => break true,
                _ => break false,
            }
        };
        self.frames.clear();
        is_complete
    }

    /// Begins a call with unknown arguments. Other files have run since the last one.
    pub fn start(&mut self, ground: &mut Ground, handler: FunctionId) {
        self.stored.clear();
        self.forget_variables(ground, |access| access.is_escaped);
        self.enter(ground, handler, &[], None);
    }

    /// Begins at a block of a function, after anything at all has happened in that call.
    pub fn start_at(&mut self, ground: &mut Ground, function: FunctionId, block: BlockId) {
        self.start(ground, function);
        self.forget_blocks(
            ground,
            &Vec::from_iter((0..body_of(ground.program, function).blocks.len()).map(BlockId::new)),
        );
        self.frames.last_mut().into_iter().for_each(|frame| frame.block = block);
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
            use Operation::{Call, Copy, Forget, Store, StoreBits, VariadicNext, VariadicStart, Zero};
            instruction.operation.written().into_iter().for_each(|register| frame.registers[register.index()] = None);
            changes_memory |=
                matches!(instruction.operation, Store { .. } | StoreBits { .. } | Copy { .. } | Zero { .. } | Call(_))
                    || matches!(instruction.operation, Forget { .. } | VariadicStart { .. } | VariadicNext { .. });
        }
        // A register that is now unknown may point to any local.
        self.locals.iter_mut().for_each(|local| local.is_exposed = true);
        if changes_memory {
            self.forget_variables(ground, |_| true);
        }
        self.allow_interrupt(ground);
    }

    /// Goes on to the next halt. `enters` says which functions are walked through when they are called by name.
    pub fn advance(&mut self, ground: &mut Ground, enters: &dyn Fn(FunctionId) -> bool) -> Halt {
        let program = ground.program;
        let mut jumps = 0;
        while let Some(frame) = self.frames.last_mut() {
            let blocks = &body_of(program, frame.function).blocks;
            let block = &blocks[frame.block.index()];
            if let Some(instruction) = block.instructions.get(frame.next) {
                frame.next += 1;
                match &instruction.operation {
                    Operation::Call(call) => {
                        if let Some(halt) = self.call(ground, call, enters) {
                            return halt;
                        }
                    }
                    Operation::Probe { test, condition } => {
                        let (holds, condition) = (self.test(ground, test), program.condition(*condition));
                        let fails = ground.terms.not(holds);
                        return Halt::Probed([(condition.goal(true), holds), (condition.goal(false), fails)]);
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
                Exit::Switch(switch) => {
                    let value = self.term(ground, switch.value, switch.scalar.width);
                    return Halt::Fork(cases(&mut ground.terms, switch, value));
                }
                Exit::Return(value) => {
                    let value = value.map(|value| self.symbol(ground, value));
                    self.allow_interrupt(ground);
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

    /// Parameters past the arguments are unknown.
    fn enter(&mut self, ground: &mut Ground, function: FunctionId, arguments: &[Symbol], result: Option<Register>) {
        let (program, body) = (ground.program, body_of(ground.program, function));
        let is_opaque = is_opaque(program.function(function));
        // What is passed behind `...` is read back as an unknown, so an unknown may then point to it.
        let followed = if is_opaque { 0 } else { body.parameters.len() };
        arguments.iter().skip(followed).for_each(|&argument| self.expose(ground, argument));
        let mut registers = vec![None; body.register_count as usize];
        let parameters = body.parameters.iter().zip(&program.signature(function).parameters);
        for (position, (register, &ty)) in parameters.enumerate() {
            registers[register.index()] = Some(match (arguments.get(position), program.types.scalar(ty)) {
                (Some(&argument), _) => argument,
                (None, Some(_)) => self.unknown_of(ground, ty),
                (None, None) => self.new_local(ground, ty),
            });
        }
        for slot in &body.slots {
            registers[slot.address.index()] = Some(self.new_local(ground, slot.ty));
        }
        if let Some(register) = body.result_address {
            registers[register.index()] = Some(self.new_local(ground, program.signature(function).result));
        }
        let (is_approximate, is_interruptible) = (body.is_approximate || is_opaque, body.is_interruptible || is_opaque);
        let (block, next) = (BlockId(0), 0);
        self.frames.push(Frame { function, block, next, registers, result, is_approximate, is_interruptible });
        self.allow_interrupt(ground);
    }

    fn allow_interrupt(&mut self, ground: &mut Ground) {
        if self.frames.last().is_some_and(|frame| frame.is_interruptible) {
            self.let_outside_run(ground);
        }
    }

    fn call(&mut self, ground: &mut Ground, call: &Call, enters: &dyn Fn(FunctionId) -> bool) -> Option<Halt> {
        let (program, types) = (ground.program, &ground.program.types);
        self.allow_interrupt(ground);
        let arguments: Vec<_> = call.arguments.iter().map(|argument| self.symbol(ground, argument.value)).collect();
        let result = if let CallResult::Register(register) = call.result { Some(register) } else { None };
        if let CallResult::Memory(destination) = call.result {
            let destination = self.symbol(ground, destination);
            self.write(ground, destination, None, None);
        }
        let id = if let Operand::Constant(bits) = call.callee { address::function(bits) } else { None };
        let callee = id.and_then(|id| program.functions.get(id.index()));
        if let Some(id) = id.filter(|&id| callee.is_some_and(|callee| callee.body.is_some()) && enters(id)) {
            self.enter(ground, id, &arguments, result);
            return Some(Halt::Entered(body_of(program, id).entry_goal));
        }
        if callee.is_some_and(|callee| RETURNS_TWICE.contains(&callee.name.trim_start_matches('_'))) {
            return Some(Halt::Lost);
        }

        let is_library =
            callee.is_some_and(|callee| callee.declared_in_system_header || callee.origin == Origin::Model);
        let mut calls_back = callee.is_none_or(|callee| !matches!(callee.origin, Origin::Undefined | Origin::Model));
        arguments.iter().for_each(|&argument| self.expose(ground, argument));
        let pointers = call.arguments.iter().zip(arguments);
        let pointers: Vec<_> = pointers.filter_map(|(argument, at)| Some((types.pointee(argument.ty)?, at))).collect();
        for &(target, pointer) in pointers.iter().filter(|(target, _)| types.get(*target).is_const || !is_library) {
            self.note_read(ground, pointer, types.size(target).filter(|&size| size > 1), None);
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
        match callee {
            _ if calls_back => self.forget_variables(ground, |_| true),
            Some(callee) if is_contained(program, callee, call) => self.forget_library_state(ground),
            _ => self.let_outside_run(ground),
        }
        calls_back.then_some(Halt::CalledOut)
    }

    fn operate(&mut self, ground: &mut Ground, operation: &Operation) {
        if matches!(operation, Operation::Load { .. } | Operation::LoadBits { .. } | Operation::Copy { .. }) {
            self.allow_interrupt(ground);
        }
        let value = match *operation {
            Operation::Move { from, .. } => Some(self.symbol(ground, from)),
            Operation::Binary { operator, scalar, left, right, .. } => {
                Some(self.binary(ground, operator, scalar, [left, right]).into())
            }
            // A compiler may fuse these or keep more digits, so the result stays unknown.
            Operation::Float { width, .. } => Some(self.unknown(ground, width)),
            Operation::Compare { test, .. } => Some(self.test(ground, &test).into()),
            Operation::Convert { from, source, target, .. } => {
                let term = self.term(ground, from, source.width);
                let is_exact = ![source.domain, target.domain].contains(&Domain::Pointer);
                Some(
                    match is_exact || !is_narrowed(ground, Scalar::POINTER) && ground.terms.as_constant(term).is_some()
                    {
                        true => ground.terms.convert(source, target, term).into(),
                        false => self.unknown(ground, target.width),
                    },
                )
            }
            Operation::Offset { base, index, scale, .. } => {
                let (base, limit) = (self.symbol(ground, base), self.symbol(ground, index).limit);
                let index = Symbol { limit, ..self.term(ground, index, 64).into() };
                Some(self.displaced(ground, base, index, scale))
            }
            Operation::Distance { left, right, .. } => self
                .offsets(ground, left, right)
                .map(|[left, right]| ground.terms.binary(BinaryOperator::Subtract, left, right).into()),
            Operation::CheckIndex { index, limit } => {
                let test =
                    Test { comparison: Comparison::Less, scalar: Scalar::unsigned(64), left: index, right: limit };
                let is_inside = self.test(ground, &test);
                if let (Operand::Register(register), Operand::Constant(limit)) = (index, limit) {
                    let checked = Symbol { limit: Some(limit), ..self.symbol(ground, index) };
                    self.assign(register, Some(checked));
                }
                return self.constraints.push(is_inside);
            }
            // Memory holds a narrow pointer in another form than a register does, so the walk loses track of it.
            Operation::Load { address, offset, scalar, .. } if is_narrowed(ground, scalar) => {
                let pointer = self.pointer(ground, address, offset);
                self.note_read(ground, pointer, Some(ground.program.types.layout.pointer_size()), None);
                Some(self.unknown(ground, scalar.width))
            }
            Operation::Store { address, offset, scalar, value } if is_narrowed(ground, scalar) => {
                let (pointer, symbol) = (self.pointer(ground, address, offset), self.symbol(ground, value));
                self.expose(ground, symbol);
                return self.write(ground, pointer, Some(ground.program.types.layout.pointer_size()), None);
            }
            Operation::Load { address, offset, scalar, is_volatile, .. } => {
                let pointer = self.pointer(ground, address, offset);
                let held = self.load(ground, pointer, scalar.width, None);
                Some(if is_volatile { self.unknown(ground, scalar.width) } else { held })
            }
            Operation::LoadBits { address, offset, field, .. } => {
                let pointer = self.pointer(ground, address, offset);
                Some(self.load(ground, pointer, field.width, Some(field)))
            }
            Operation::Store { address, offset, scalar, value } => {
                let (pointer, symbol) = (self.pointer(ground, address, offset), self.symbol(ground, value));
                let is_pointer = symbol.place.is_some() && scalar.domain == Domain::Pointer;
                let value = if is_pointer { symbol } else { self.term(ground, value, scalar.width).into() };
                return self.store(ground, pointer, value, scalar.width, None);
            }
            Operation::StoreBits { address, offset, field, value } => {
                let (pointer, value) = (self.pointer(ground, address, offset), self.term(ground, value, field.width));
                return self.store(ground, pointer, value.into(), field.width, Some(field));
            }
            Operation::Copy { destination, source, size } => {
                let (destination, source) = (self.symbol(ground, destination), self.symbol(ground, source));
                return self.copy(ground, destination, source, size);
            }
            Operation::Zero { destination, size } => {
                let destination = self.symbol(ground, destination);
                return self.zero(ground, destination, size);
            }
            Operation::VariadicStart { list } | Operation::VariadicNext { list, .. } => {
                let list = self.symbol(ground, list);
                self.write(ground, list, None, None);
                None
            }
            // What a local holds after `Forget` may not be read.
            Operation::View { .. } | Operation::Forget { .. } | Operation::Allocate { .. } => None,
            Operation::Call(_) | Operation::Probe { .. } => None,
        };
        operation.written().into_iter().for_each(|register| self.assign(register, value));
    }

    /// A run with undefined behaviour covers nothing, so the operation's checks become constraints.
    fn binary(&mut self, ground: &mut Ground, operator: BinaryOperator, scalar: Scalar, sides: [Operand; 2]) -> Term {
        use BinaryOperator::*;
        let [left, right] = sides.map(|side| self.term(ground, side, scalar.width));
        let terms = &mut ground.terms;
        let unsigned = Scalar::unsigned(scalar.width);
        match operator {
            Add | Subtract | Multiply if scalar.domain == Domain::Signed => {
                let overflows = terms.overflows(operator, left, right);
                // A product of two unknowns would cost the solver more than it tells.
                if operator != Multiply || [left, right].iter().any(|&side| terms.as_constant(side).is_some()) {
                    self.constraints.push(terms.not(overflows));
                }
            }
            DivideSigned | DivideUnsigned | RemainderSigned | RemainderUnsigned => {
                let zero = terms.constant(scalar.width, 0);
                self.constraints.push(terms.compare(Comparison::NotEqual, unsigned, right, zero));
            }
            ShiftLeft | ShiftRightSigned | ShiftRightUnsigned => {
                let width = terms.constant(scalar.width, scalar.width.into());
                self.constraints.push(terms.compare(Comparison::Less, unsigned, right, width));
            }
            _ => {}
        }
        self.constraints.pop_if(|last| terms.as_constant(*last) == Some(1));
        terms.binary(operator, left, right)
    }

    fn test(&mut self, ground: &mut Ground, test: &Test) -> Term {
        if test.scalar.domain == Domain::Pointer {
            if let Some([left, right]) = self.offsets(ground, test.left, test.right) {
                return ground.terms.compare(test.comparison, Scalar::signed(64), left, right);
            }
            let [left, right] = [test.left, test.right].map(|side| self.symbol(ground, side));
            let is_null = |side: Symbol| side.place.is_none() && ground.terms.as_constant(side.term) == Some(0);
            let is_object = |side: Symbol| side.place.is_some_and(|place| place.exists(ground.program));
            if !test.comparison.is_ordering()
                && (is_object(left) && is_null(right) || is_null(left) && is_object(right))
            {
                return ground.terms.constant(1, (test.comparison == Comparison::NotEqual).into());
            }
        }
        let [left, right] = [test.left, test.right].map(|side| self.term(ground, side, test.scalar.width));
        ground.terms.compare(test.comparison, test.scalar, left, right)
    }

    /// The offsets of two pointers into one object.
    fn offsets(&mut self, ground: &mut Ground, left: Operand, right: Operand) -> Option<[Term; 2]> {
        let [left, right] = [left, right].map(|side| self.symbol(ground, side));
        (left.place?.object() == right.place?.object()).then_some([left.term, right.term])
    }

    pub(super) fn unknown(&mut self, ground: &mut Ground, width: u8) -> Symbol {
        self.unknown_count += 1;
        ground.terms.variable(Variable(self.unknown_count - 1), width).into()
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
        let symbol = match operand {
            Operand::Constant(bits) => Symbol::constant(ground, bits),
            Operand::Register(register) => {
                let known = self.frames.last().and_then(|frame| frame.registers[register.index()]);
                let symbol = known.unwrap_or_else(|| self.unknown(ground, 64));
                self.assign(register, Some(symbol));
                symbol
            }
        };
        let is_approximate = self.frames.last().is_some_and(|frame| frame.is_approximate);
        if is_approximate && symbol.place.is_none() { self.unknown(ground, 64) } else { symbol }
    }

    fn term(&mut self, ground: &mut Ground, operand: Operand, width: u8) -> Term {
        let symbol = self.symbol(ground, operand);
        self.number(ground, symbol, width)
    }

    fn pointer(&mut self, ground: &mut Ground, address: Operand, offset: u32) -> Symbol {
        let (pointer, offset) = (self.symbol(ground, address), ground.terms.constant(64, offset.into()));
        self.displaced(ground, pointer, offset.into(), 1)
    }
}

/// Each way out of a switch on this value, with the condition for taking it.
pub(super) fn cases(terms: &mut Terms, switch: &Switch, value: Term) -> Vec<(GoalId, BlockId, Term)> {
    let (mut ways, mut no_case) = (Vec::<(GoalId, BlockId, Term)>::new(), terms.constant(1, 1));
    for case in switch.cases.iter().map(Some).chain([None]) {
        let mut test = |comparison, bits| {
            let right = terms.constant(switch.scalar.width, bits & dtl_ir::mask(switch.scalar.width));
            terms.compare(comparison, switch.scalar, value, right)
        };
        let matches = match case {
            Some(case) if case.low == case.high => test(Comparison::Equal, case.low),
            Some(case) => {
                let sides = (test(Comparison::GreaterOrEqual, case.low), test(Comparison::LessOrEqual, case.high));
                terms.and(sides.0, sides.1)
            }
            None => no_case,
        };
        let (differs, edge) = (terms.not(matches), case.map_or(switch.default, |case| case.edge));
        no_case = terms.and(no_case, differs);
        match ways.iter_mut().find(|way| way.0 == edge.goal) {
            Some(way) => way.2 = terms.or(way.2, matches),
            None => ways.push((edge.goal, edge.target, matches)),
        }
    }
    ways
}

/// Balanced, so that a term of many parts is not a deep one.
pub fn conjunction(ground: &mut Ground, parts: impl IntoIterator<Item = Term>) -> Term {
    all_of(&mut ground.terms, parts)
}

pub(super) fn all_of(terms: &mut Terms, parts: impl IntoIterator<Item = Term>) -> Term {
    let mut parts = Vec::from_iter(parts);
    while parts.len() > 1 {
        parts = parts.chunks(2).map(|pair| terms.and(pair[0], pair[pair.len() - 1])).collect();
    }
    parts.pop().unwrap_or_else(|| terms.constant(1, 1))
}

fn is_narrowed(ground: &Ground, scalar: Scalar) -> bool {
    scalar == Scalar::POINTER && ground.program.types.layout.has_narrow_pointers()
}
