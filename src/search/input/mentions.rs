//! What the text of each function names, and what it reads and writes through.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::search::tuning::corpus::TABLE_LIMIT;
use dtl_ir::{Body, FunctionId, Operand, Operation, Program, Register, VariableId, address};

#[derive(Clone, Debug, Default)]
pub struct Mentions {
    pub functions: BTreeSet<FunctionId>,
    pub variables: BTreeSet<VariableId>,
    pub numbers: BTreeSet<u64>,
    pub read: BTreeSet<Base>,
    pub written: BTreeSet<Base>,
    /// It gets a pointer from a call through a pointer, as from an allocator that its caller chose.
    pub calls_for_pointer: bool,
}

/// What an address was computed from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Parameter(usize),
    Variable(VariableId),
}

/// The functions that a call of this one can reach, the nearest first.
pub fn reach(mentions: &[Mentions], function: FunctionId) -> Vec<FunctionId> {
    let (mut reach, mut seen) = (vec![function], BTreeSet::from([function]));
    let mut next = 0;
    while let Some(caller) = reach.get(next) {
        reach.extend(mentions[caller.index()].functions.iter().filter(|&&callee| seen.insert(callee)));
        next += 1;
    }
    reach
}

fn variable_at(program: &Program, bits: u64) -> Option<VariableId> {
    let variable = VariableId(address::object(bits).checked_sub(1)?);
    (variable.index() < program.variables.len() && address::offset(bits).unsigned_abs() < 1 << 30).then_some(variable)
}

impl Mentions {
    /// By function.
    pub fn of_all(program: &Program) -> Vec<Self> {
        let of = |body: &Body| {
            let mut mentions = Self::default();
            body.visit_constants(&mut |bits| {
                if !mentions.add_address(program, bits) {
                    mentions.numbers.insert(bits);
                }
            });
            mentions.add_accesses(program, body);
            mentions
        };
        program.functions.iter().map(|function| function.body.as_ref().map(of).unwrap_or_default()).collect()
    }

    /// Tells whether these bits are an address. What a variable's initial value points to is mentioned with it.
    fn add_address(&mut self, program: &Program, bits: u64) -> bool {
        let mut pending = vec![bits];
        let mut is_address = false;
        while let Some(bits) = pending.pop() {
            if let Some(function) = address::function(bits).filter(|id| id.index() < program.functions.len()) {
                self.functions.insert(function);
                is_address = true;
            } else if let Some(variable) = variable_at(program, bits) {
                is_address = true;
                let initial = &program.variable(variable).initial;
                if self.variables.insert(variable) && initial.len() <= TABLE_LIMIT {
                    pending.extend(program.pointers_in(initial));
                }
            }
        }
        is_address
    }

    /// A guess from one pass over the body. It only steers the search.
    fn add_accesses(&mut self, program: &Program, body: &Body) {
        let mut bases: FxHashMap<Register, Base> =
            body.parameters.iter().copied().zip((0..).map(Base::Parameter)).collect();
        for instruction in body.blocks.iter().flat_map(|block| &block.instructions) {
            let base = |operand: &Operand| match *operand {
                Operand::Register(register) => bases.get(&register).copied(),
                Operand::Constant(bits) => variable_at(program, bits).map(Base::Variable),
            };
            match &instruction.operation {
                Operation::Move { to, from } | Operation::Offset { to, base: from, .. } => {
                    let base = base(from);
                    bases.extend(base.map(|base| (*to, base)));
                }
                Operation::Load { address, .. } | Operation::LoadBits { address, .. } => {
                    self.read.extend(base(address))
                }
                Operation::Store { address, .. }
                | Operation::StoreBits { address, .. }
                | Operation::Zero { destination: address, .. } => self.written.extend(base(address)),
                Operation::Copy { destination, source, .. } => {
                    self.read.extend(base(source));
                    self.written.extend(base(destination));
                }
                Operation::Call(call) => {
                    let types = &program.types;
                    let signature = types.function(call.signature);
                    self.calls_for_pointer |= matches!(call.callee, Operand::Register(_))
                        && signature.is_some_and(|signature| types.pointee(signature.result).is_some());
                    for (argument, &ty) in call.arguments.iter().zip(signature.iter().flat_map(|own| &own.parameters)) {
                        let Some(target) = types.pointee(ty) else { continue };
                        self.read.extend(base(&argument.value));
                        self.written.extend(base(&argument.value).filter(|_| !types.get(target).is_const));
                    }
                }
                _ => {}
            }
        }
    }
}
