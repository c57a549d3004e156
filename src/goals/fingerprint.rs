//! A hash of code and of the data within its reach: of all that a row runs, or of one function or variable.
//!
//! Functions, variables, blocks and registers are numbered in the order in which they are met, so an edit elsewhere
//! changes nothing. Only the edges that the row took are followed. Two runs with one fingerprint take the same steps:
//! at the first step where they differed, one would take an edge that the other's fingerprint has too.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use dtl_ir::{
    Block, BlockId, Body, Call, CallResult, Domain, Exit, FunctionId, GoalId, GoalKind, Member, Operand, Operation,
    Origin, Program, Register, Test, TypeId, TypeKind, VariableId, address,
};

#[derive(Clone)]
pub struct Fingerprint<'a> {
    program: &'a Program,
    hasher: DefaultHasher,
    functions: Numbering<FunctionId>,
    variables: Numbering<VariableId>,
    is_exact: bool,
    /// The compiled code may take another way than the interpreter: a pointer becomes a number, or a model of the C
    /// library only comes near to the real function.
    may_go_otherwise: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Entity {
    Function(FunctionId),
    Variable(VariableId),
}

/// All of one function or variable but its name, and nothing of those that it mentions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    pub shape: u64,
    /// In the order in which they are met.
    pub mentions: Vec<Entity>,
    /// Whether the operations say all that the compiled code does.
    pub is_exact: bool,
}

impl Outline {
    pub fn of(program: &Program, entity: Entity) -> Self {
        let mut all = Fingerprint::new(program);
        match entity {
            Entity::Function(function) => all.describe_function(function, &|_| true),
            Entity::Variable(variable) => all.describe_variable(variable),
        }
        let functions = all.functions.met.iter().copied().map(Entity::Function);
        let mentions = functions.chain(all.variables.met.iter().copied().map(Entity::Variable)).collect();
        Self { mentions, is_exact: all.is_exact, shape: all.finish() }
    }
}

/// A hash of each instruction of a block, and then of its exit, without registers or targets.
pub fn of_instructions(program: &Program, body: &Body, block: &Block) -> Vec<u64> {
    let hash = |describe: &dyn Fn(&mut BodyWalk)| {
        let (mut all, blocks, registers) = (Fingerprint::new(program), Numbering::default(), Numbering::default());
        describe(&mut BodyWalk { all: &mut all, body, is_reached: &|_| true, blocks, registers });
        all.add((all.functions.met.clone(), all.variables.met.clone()));
        all.finish()
    };
    let operations = block.instructions.iter().map(|own| hash(&|walk| walk.operation(&own.operation)));
    operations.chain([hash(&|walk| walk.exit(&block.exit))]).collect()
}

/// Whether the call reports a failed `assert`. Its arguments only say where, and change with every line that moves.
pub fn reports_assertion(program: &Program, call: &Call) -> bool {
    let Operand::Constant(bits) = call.callee else { return false };
    let callee = address::function(bits).and_then(|id| program.functions.get(id.index()));
    callee.is_some_and(|callee| callee.policy.is_outside() && callee.name.starts_with("__assert"))
}

/// Numbers things as they are met, and hands each out once to be described.
#[derive(Clone, Default)]
struct Numbering<T> {
    numbers: FxHashMap<T, usize>,
    met: Vec<T>,
    described: usize,
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    fn number(&mut self, thing: T) -> usize {
        *self.numbers.entry(thing).or_insert_with(|| {
            self.met.push(thing);
            self.met.len() - 1
        })
    }

    fn next_to_describe(&mut self) -> Option<T> {
        self.met.get(self.described).copied().inspect(|_| self.described += 1)
    }
}

/// Says whether a goal was reached.
type IsReached<'a> = &'a dyn Fn(GoalId) -> bool;

impl<'a> Fingerprint<'a> {
    fn new(program: &'a Program) -> Self {
        let (hasher, functions, variables) = Default::default();
        Self { program, hasher, functions, variables, is_exact: true, may_go_otherwise: false }
    }

    /// Of all that may run before any row: constructors, and what the linker finds by its section.
    pub fn of_start_up(program: &'a Program) -> Self {
        let mut fingerprint = Self::new(program);
        program.start_up.constructors.iter().for_each(|&constructor| fingerprint.function(constructor));
        // The list above lacks those that the interpreter could not finish.
        for (number, function) in program.functions.iter().enumerate() {
            if function.attributes.constructor_priority.is_some() {
                fingerprint.function(FunctionId::new(number));
            }
        }
        for (number, variable) in program.variables.iter().enumerate() {
            if variable.attributes.section.is_some() {
                fingerprint.variable(VariableId::new(number));
            }
        }
        fingerprint.describe_what_was_met(&|_| true);
        fingerprint
    }

    /// A copy with a function and all that it refers to.
    pub fn with_function(&self, function: FunctionId) -> Self {
        let mut fingerprint = self.clone();
        fingerprint.function(function);
        fingerprint.describe_what_was_met(&|_| true);
        fingerprint
    }

    /// Adds the code behind these goals, with all that it and the row refer to.
    pub fn run(&mut self, reached: &[GoalId]) {
        for goal in reached.iter().map(|&goal| self.program.goal(goal)).filter(|goal| goal.kind == GoalKind::Entry) {
            self.function(goal.function);
        }
        let reached: FxHashSet<_> = reached.iter().collect();
        self.describe_what_was_met(&|goal| reached.contains(&goal));
    }

    /// Whether the compiled code takes the same steps as the interpreter.
    pub fn is_exact(&self) -> bool {
        self.is_exact && !self.may_go_otherwise
    }

    pub fn finish(self) -> u64 {
        self.hasher.finish()
    }

    pub fn add(&mut self, part: impl Hash) {
        part.hash(&mut self.hasher);
    }

    /// Adds the items with their count, so that no two lists run into each other.
    pub fn each<T>(&mut self, items: impl IntoIterator<Item = T>, mut add: impl FnMut(&mut Self, T)) {
        let count = items.into_iter().map(|item| add(self, item)).count();
        self.add(count);
    }

    pub fn function(&mut self, function: FunctionId) {
        let number = self.functions.number(function);
        self.add(("function", number));
    }

    /// Without anything that the function is or does.
    pub fn function_name(&mut self, function: FunctionId) {
        self.add(&self.program.function(function).name);
    }

    fn variable(&mut self, variable: VariableId) {
        let number = self.variables.number(variable);
        self.add(("variable", number));
    }

    /// A number, or the address of a function or a variable.
    pub fn constant(&mut self, bits: u64) {
        if !self.address(bits) {
            self.add(bits);
        }
    }

    /// Adds nothing, and says so, if the bits are no address.
    fn address(&mut self, bits: u64) -> bool {
        if let Some(function) = address::function(bits).filter(|id| id.index() < self.program.functions.len()) {
            self.function(function);
        } else if let Some(variable) = address::variable(bits).filter(|id| id.index() < self.program.variables.len()) {
            self.variable(variable);
            self.add(address::offset(bits));
        } else {
            return false;
        }
        true
    }

    /// What a value of the type looks like. The members that code uses show in its operations.
    pub fn ty(&mut self, ty: TypeId) {
        let types = &self.program.types;
        self.add((discriminant(types.kind(ty)), types.scalar(ty), types.size(ty), types.alignment(ty)));
        match types.kind(ty) {
            TypeKind::Array { element, .. } => self.ty(*element),
            TypeKind::Function(function) => {
                self.each(function.parameters.iter().chain([&function.result]), |all, &ty| all.ty(ty));
                self.add((function.is_variadic, function.has_prototype));
            }
            _ => {}
        }
    }

    pub fn member(&mut self, member: &Member) {
        self.add((member.offset, member.field));
        self.ty(member.ty);
    }

    fn describe_what_was_met(&mut self, is_reached: IsReached) {
        loop {
            if let Some(function) = self.functions.next_to_describe() {
                let own = self.program.function(function);
                self.add((&own.name, discriminant(&own.origin)));
                self.describe_function(function, is_reached);
            } else if let Some(variable) = self.variables.next_to_describe() {
                let own = self.program.variable(variable);
                self.add((&own.name, discriminant(&own.origin)));
                self.describe_variable(variable);
            } else {
                return;
            }
        }
    }

    fn describe_function(&mut self, id: FunctionId, is_reached: IsReached) {
        let function = self.program.function(id);
        let attributes = &function.attributes;
        self.add((&function.symbol, discriminant(&function.policy)));
        self.add((function.never_returns, attributes.is_weak, attributes.constructor_priority, &attributes.section));
        self.ty(function.ty);
        // A definition that could not be read has no body.
        self.is_exact &= function.body.is_some() || function.policy.is_outside();
        let Some(body) = function.body.as_ref().filter(|body| is_reached(body.entry_goal)) else { return };
        self.may_go_otherwise |= body.is_approximate && function.origin == Origin::Model;
        // Our models of the C library are the same at both revisions.
        if function.origin != Origin::Model {
            self.is_exact &= attributes.ignored.is_none() && !body.is_approximate;
            BodyWalk { all: self, body, is_reached, blocks: Numbering::default(), registers: Numbering::default() }
                .run();
        }
    }

    fn describe_variable(&mut self, id: VariableId) {
        let variable = self.program.variable(id);
        self.add((&variable.symbol, variable.is_read_only, variable.size));
        self.add((variable.attributes.is_weak, &variable.attributes.section));
        self.ty(variable.ty);
        self.is_exact &= variable.attributes.ignored.is_none() && !variable.is_initial_unknown;
        // In a packed struct, an address may start at any byte.
        let (bytes, mut plain_from, mut position) = (&variable.initial, 0, 0);
        while position < bytes.len() {
            let (program, layout) = (self.program, &self.program.types.layout);
            let end = bytes.len().min(position + usize::from(layout.pointer_bytes));
            if self.address(program.pointer_at(bytes, position)) {
                // A number may only happen to look like a narrow address.
                self.add(&bytes[plain_from..if layout.has_narrow_pointers() { end } else { position }]);
                (plain_from, position) = (end, end);
            } else {
                position += 1;
            }
        }
        self.add(&bytes[plain_from..]);
    }
}

struct BodyWalk<'a, 'b> {
    all: &'b mut Fingerprint<'a>,
    body: &'a Body,
    is_reached: IsReached<'b>,
    blocks: Numbering<BlockId>,
    registers: Numbering<Register>,
}

impl BodyWalk<'_, '_> {
    fn run(mut self) {
        let body = self.body;
        self.all.add(body.is_interruptible);
        body.parameters.iter().chain(&body.result_address).for_each(|&register| self.register(register));
        self.blocks.number(BlockId(0));
        while let Some(block) = self.blocks.next_to_describe() {
            let block = &body.blocks[block.index()];
            self.all.add(block.instructions.len());
            block.instructions.iter().for_each(|instruction| self.operation(&instruction.operation));
            self.exit(&block.exit);
        }
        for slot in &body.slots {
            if let Some(number) = self.registers.numbers.get(&slot.address) {
                self.all.add(number);
                self.all.ty(slot.ty);
            }
        }
    }

    fn register(&mut self, register: Register) {
        self.all.add(("register", self.registers.number(register)));
    }

    fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Register(register) => self.register(register),
            Operand::Constant(bits) => self.all.constant(bits),
        }
    }

    fn operation(&mut self, operation: &Operation) {
        self.all.add(discriminant(operation));
        if matches!(operation, Operation::Call(call) if reports_assertion(self.all.program, call)) {
            return;
        }
        operation.written().into_iter().for_each(|register| self.register(register));
        operation.operands().into_iter().for_each(|operand| self.operand(operand));
        match operation {
            Operation::Binary { operator, scalar, .. } => self.all.add((operator, scalar)),
            Operation::Float { operator, width, .. } => self.all.add((operator, width)),
            Operation::Compare { test, .. } | Operation::Probe { test, .. } => {
                self.all.add((test.comparison, test.scalar));
            }
            Operation::Convert { source, target, .. } => {
                self.all.may_go_otherwise |= source.domain == Domain::Pointer && target.domain != Domain::Pointer;
                self.all.add((source, target));
            }
            Operation::Offset { scale, .. } => self.all.add(scale),
            Operation::Load { offset, scalar, is_volatile, .. } => self.all.add((offset, scalar, is_volatile)),
            Operation::Store { offset, scalar, .. } => self.all.add((offset, scalar)),
            Operation::LoadBits { offset, field, .. } | Operation::StoreBits { offset, field, .. } => {
                self.all.add((offset, field));
            }
            Operation::Copy { size, .. } | Operation::Zero { size, .. } => self.all.add(size),
            Operation::Forget { slot, .. } => self.register(self.body.slots[slot.index()].address),
            Operation::Call(call) => self.call(call),
            Operation::VariadicNext { ty, .. } => self.all.ty(*ty),
            Operation::Move { .. }
            | Operation::Distance { .. }
            | Operation::CheckIndex { .. }
            | Operation::View { .. }
            | Operation::Allocate { .. }
            | Operation::VariadicStart { .. } => {}
        }
    }

    fn call(&mut self, call: &Call) {
        self.all.add(discriminant::<CallResult>(&call.result));
        self.all.ty(call.signature);
        self.all.each(&call.arguments, |all, argument| all.ty(argument.ty));
    }

    fn exit(&mut self, exit: &Exit) {
        self.all.add(discriminant(exit));
        match exit {
            Exit::Jump(target) => self.edge(*target),
            Exit::Branch { test: Test { comparison, scalar, left, right }, condition, if_true, if_false } => {
                self.all.add((comparison, scalar));
                self.operand(*left);
                self.operand(*right);
                for (value, target) in [(true, if_true), (false, if_false)] {
                    if (self.is_reached)(self.all.program.condition(*condition).goal(value)) {
                        self.all.add(value);
                        self.edge(*target);
                    }
                }
            }
            Exit::Switch(switch) => {
                self.all.add(switch.scalar);
                self.operand(switch.value);
                let cases = switch.cases.iter().map(|case| (Some((case.low, case.high)), case.edge));
                for (values, edge) in cases.chain([(None, switch.default)]) {
                    if (self.is_reached)(edge.goal) {
                        self.all.add(values);
                        self.edge(edge.target);
                    }
                }
            }
            Exit::Return(value) => value.iter().for_each(|&value| self.operand(value)),
            Exit::Unreachable => {}
            Exit::Unsupported(_) => self.all.is_exact = false,
        }
    }

    fn edge(&mut self, target: BlockId) {
        self.all.add(("block", self.blocks.number(target)));
    }
}
