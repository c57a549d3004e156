//! Turns a checked function into blocks of operations.

mod condition;
mod construct;
mod expression;
mod finish;
mod goal;
mod junction;
mod place;
mod statement;

use rustc_hash::FxHashMap;

use super::Unit;
use super::firmware::hooks::{self, Access};
use super::firmware::{Edit, POLL};
use super::flags::Approximated;
use super::text::literal::{self, Number};
use super::text::token::{Kind, Token};
use super::text::words::{self, Extent};
use super::tree::{Expression, Local, LocalId, Routine};
use dtl_ir::{
    Block, BlockId, Body, Exit, FloatKind, FunctionId, Instruction, Operand, Operation, Origin, Register, Scalar, Slot,
    SlotId, Span, TypeId, Types,
};
use goal::Drafts;
use statement::SwitchLabels;

/// Gives the function its body, and adds its goals to the program. Returns the edits that hook its accesses.
pub fn lower(unit: &mut Unit, function: FunctionId, routine: &Routine, tokens: &[Token]) -> Vec<Edit> {
    if unit.program.function(function).origin == Origin::Unit {
        let constructs = construct::constructs(&unit.program, function, routine, tokens);
        unit.program.constructs.extend(constructs);
    }
    let types = &unit.program.types;
    let needs_memory =
        |local: &Local| local.is_address_taken || types.scalar(local.ty).is_none() || types.get(local.ty).is_volatile;
    let mut in_memory: Vec<_> = routine.locals.iter().map(needs_memory).collect();
    loop {
        let mut lowering = Lowering::new(unit, function, routine, tokens, &in_memory);
        lowering.enter();
        lowering.note_what_leaves_no_operation();
        lowering.statement(&routine.body);
        lowering.prune();
        // Only memory knows whether it has been written, so a local that may be read too early goes there.
        let unset = lowering.locals_read_before_written();
        if unset.is_empty() {
            let edits = std::mem::take(&mut lowering.edits);
            lowering.commit();
            return edits;
        }
        unset.into_iter().for_each(|local| in_memory[local.index()] = true);
    }
}

/// Where a local lives.
#[derive(Clone, Copy)]
enum Home {
    Register(Register),
    Slot(SlotId),
    /// At the address in this register: a struct that was passed, or a variable-length array.
    Behind(Register),
}

struct Lowering<'a> {
    unit: &'a mut Unit,
    function: FunctionId,
    routine: &'a Routine,
    tokens: &'a [Token],
    in_memory: &'a [bool],
    block_depth: u32,
    homes: Vec<Option<Home>>,
    body: Body,
    /// The blocks in the order in which they were filled. The last is the current one.
    order: Vec<BlockId>,
    /// The register that the last instruction wrote, if nothing else knows of it.
    fresh: Option<Register>,
    /// Blocks that end as unsupported. Until the end they jump on, so that the goals behind them still count.
    barriers: FxHashMap<BlockId, String>,
    drafts: Drafts,
    labels: Vec<BlockId>,
    /// The calls that leaving the open blocks will make, the first to be made last.
    deferred: Vec<Expression>,
    /// Each target comes with the number of deferred calls that are pending there.
    breaks: Vec<(BlockId, usize)>,
    continues: Vec<(BlockId, usize)>,
    switches: Vec<SwitchLabels>,
    /// The old value and the operand of the update that is being lowered.
    update: (Operand, Operand),
    /// The structs that pointers to other structs or to bytes have been cast to so far.
    cast_targets: Vec<TypeId>,
    /// The addresses that a whole union has been copied to so far.
    copied_unions: Vec<Operand>,
    edits: Vec<Edit>,
}

impl<'a> Lowering<'a> {
    fn new(
        unit: &'a mut Unit,
        function: FunctionId,
        routine: &'a Routine,
        tokens: &'a [Token],
        in_memory: &'a [bool],
    ) -> Self {
        Self {
            unit,
            function,
            routine,
            tokens,
            in_memory,
            block_depth: 0,
            homes: vec![None; routine.locals.len()],
            body: Body::default(),
            order: Vec::new(),
            fresh: None,
            barriers: FxHashMap::default(),
            drafts: Drafts::default(),
            labels: Vec::new(),
            deferred: Vec::new(),
            breaks: Vec::new(),
            continues: Vec::new(),
            switches: Vec::new(),
            update: (Operand::Constant(0), Operand::Constant(0)),
            cast_targets: Vec::new(),
            copied_unions: Vec::new(),
            edits: Vec::new(),
        }
    }

    fn enter(&mut self) {
        let (entry, span) = (self.block(), self.unit.program.function(self.function).span);
        self.order.push(entry);
        self.labels = self.routine.labels.iter().map(|_| self.block()).collect();
        self.body.parameters = self.routine.parameters.iter().map(|_| self.register()).collect();
        if self.is_in_memory(self.routine.result) {
            self.body.result_address = Some(self.register());
        }
        for (&(local, passed), register) in self.routine.parameters.iter().zip(self.body.parameters.clone()) {
            let ty = self.routine.locals[local.index()].ty;
            let Some(scalar) = self.types().scalar(ty) else {
                self.homes[local.index()] = Some(Home::Behind(register));
                continue;
            };
            let value = self.convert(Operand::Register(register), self.scalar(passed), ty, span);
            match value {
                Operand::Register(register) if !self.in_memory[local.index()] => {
                    self.homes[local.index()] = Some(Home::Register(register));
                }
                _ => {
                    let place = self.local_place(local);
                    self.store(place, scalar, value, span);
                }
            }
        }
        self.fresh = None;
    }

    /// A barrier, and what the checker has folded into a constant, show only in the function's text.
    fn note_what_leaves_no_operation(&mut self) {
        self.body.is_approximate |= self.unit.dialect.approximated == Approximated::Everything;
        for token in self.tokens {
            let number = (token.kind == Kind::Number).then(|| literal::number(&token.text, &self.types().layout));
            if let Some(Some(Number::Float(_, kind))) = number {
                self.note_float(kind);
            }
            self.body.is_approximate |= token.is("__builtin_constant_p");
            self.body.is_interruptible |= token.is("__builtin_dtl_barrier");
        }
    }

    /// Notes how a rewritten copy hooks an access.
    fn hook(&mut self, place: &Expression, access: Access) {
        let origin = self.unit.program.function(self.function).origin;
        if origin != Origin::Model && hooks::is_hooked(self.types(), place) {
            let access = if origin == Origin::Table && matches!(access, Access::Read) { Access::Reach } else { access };
            let prologue = self.poll(place).map(|_| format!("{POLL}();")).unwrap_or_default();
            self.edits.extend(hooks::access(&self.unit.program.types, self.tokens, place, access, &prologue));
        }
    }

    /// The function to call before this is read, so that a row can run a handler there.
    fn poll(&self, place: &Expression) -> Option<FunctionId> {
        let is_own = self.unit.program.function(self.function).origin.is_in_translation_unit();
        self.unit.poll.filter(|_| is_own && hooks::is_hooked(self.types(), place))
    }

    fn before_read(&mut self, place: &Expression) {
        let Some(poll) = self.poll(place) else { return };
        let (signature, span) = (self.unit.program.function(poll).ty, self.span(place.extent));
        let (callee, span) = (Operand::Constant(dtl_ir::address::of_function(poll)), Span { end: span.start, ..span });
        let call = dtl_ir::Call {
            callee,
            signature,
            arguments: Vec::new(),
            result: dtl_ir::CallResult::Unused,
            callee_span: span,
        };
        self.emit(Operation::Call(Box::new(call)), span);
    }

    fn note_float(&mut self, kind: FloatKind) {
        self.body.is_approximate |=
            self.types().layout.float_size(kind) > 8 || self.unit.dialect.approximated >= Approximated::Floats;
    }

    fn types(&self) -> &Types {
        &self.unit.program.types
    }

    /// The value of a type that lives in memory is its address.
    fn scalar(&self, ty: TypeId) -> Scalar {
        self.types().scalar(ty).unwrap_or(Scalar::POINTER)
    }

    fn is_in_memory(&self, ty: TypeId) -> bool {
        self.types().scalar(ty).is_none() && !self.types().is_void(ty)
    }

    fn size(&self, ty: TypeId) -> u64 {
        self.types().size(ty).unwrap_or(0)
    }

    /// Whether the author wrote this function, so that every comparison in it is worth a goal.
    fn is_users_code(&self) -> bool {
        !matches!(self.unit.program.function(self.function).origin, Origin::Model | Origin::Table)
    }

    fn span(&self, extent: Extent) -> Span {
        words::span(self.tokens, extent)
    }

    fn register(&mut self) -> Register {
        self.body.register_count += 1;
        Register(self.body.register_count - 1)
    }

    fn slot(&mut self, name: &str, ty: TypeId) -> SlotId {
        let address = self.register();
        self.body.slots.push(Slot { name: name.to_owned(), ty, address });
        SlotId::new(self.body.slots.len() - 1)
    }

    /// The address of a new nameless object.
    fn temporary(&mut self, ty: TypeId) -> Operand {
        let slot = self.slot("", ty);
        Operand::Register(self.body.slots[slot.index()].address)
    }

    fn home(&mut self, id: LocalId) -> Home {
        let local = &self.routine.locals[id.index()];
        let home = match self.homes[id.index()] {
            Some(home) => home,
            None if self.types().size(local.ty).is_none() => Home::Behind(self.register()),
            None if self.in_memory[id.index()] => Home::Slot(self.slot(&local.name, local.ty)),
            None => Home::Register(self.register()),
        };
        *self.homes[id.index()].insert(home)
    }

    fn block(&mut self) -> BlockId {
        self.body.blocks.push(Block { instructions: Vec::new(), exit: Exit::Unreachable, exit_span: Span::default() });
        BlockId::new(self.body.blocks.len() - 1)
    }

    fn current(&self) -> BlockId {
        self.order[self.order.len() - 1]
    }

    fn current_block(&mut self) -> &mut Block {
        let current = self.current();
        &mut self.body.blocks[current.index()]
    }

    fn emit(&mut self, operation: Operation, span: Span) {
        self.fresh = None;
        self.current_block().instructions.push(Instruction { operation, span });
    }

    /// Emits an operation that writes a new register.
    fn compute(&mut self, span: Span, operation: impl FnOnce(Register) -> Operation) -> Operand {
        let to = self.register();
        self.emit(operation(to), span);
        self.fresh = Some(to);
        Operand::Register(to)
    }

    /// Sets a register, by redirecting the operation that has just computed the value if there is one.
    fn set(&mut self, to: Register, from: Operand, span: Span) {
        let is_fresh = self.fresh.take().map(Operand::Register) == Some(from);
        match self.current_block().instructions.last_mut().and_then(|last| last.operation.written_mut()) {
            Some(written) if is_fresh => *written = to,
            _ if from == Operand::Register(to) => {}
            _ => self.emit(Operation::Move { to, from }, span),
        }
    }

    /// Ends the current block, and goes on in `next`.
    fn end_then(&mut self, exit: Exit, span: Span, next: BlockId) {
        let block = self.current_block();
        (block.exit, block.exit_span) = (exit, span);
        self.fresh = None;
        self.order.push(next);
    }

    /// Ends the current block. What follows is reached only through a label.
    fn end(&mut self, exit: Exit, span: Span) {
        let next = self.block();
        self.end_then(exit, span, next);
    }

    fn jump_then(&mut self, target: BlockId, next: BlockId) {
        let last = self.current_block().instructions.last().map(|last| last.span);
        self.end_then(Exit::Jump(target), last.unwrap_or(self.unit.program.function(self.function).span), next);
    }

    fn jump(&mut self, target: BlockId) {
        let next = self.block();
        self.jump_then(target, next);
    }

    fn fall_into(&mut self, next: BlockId) {
        self.jump_then(next, next);
    }
}
