//! Masking MC/DC: for each condition and each value, a goal that it has this value and is not masked in its decision.
//!
//! While a decision is evaluated, a register has a bit for each outcome that was taken and is not masked so far. Each
//! probe stands before the branch that ends the decision, and repeats its test, so that the search can flip it.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Prober;
use super::decision::{Layout, layouts};
use super::junctions::{self, Deciding, Junctions};
use dtl_ir::{
    BinaryOperator, Block, BlockId, Comparison, ConditionId, Exit, FunctionId, GoalKind, Operand, Operation, Program,
    Register, Scalar, Test,
};

/// Up to so many conditions, hidden probes also tell the search how far an outcome got without being masked.
const MOST_GUIDED_CONDITIONS: usize = 12;

pub fn instrument(program: &mut Program) {
    let mut by_function: FxHashMap<FunctionId, Vec<Layout>> = FxHashMap::default();
    for decision in &program.decisions {
        by_function.entry(decision.function).or_default().extend(layouts(&decision.formula));
    }
    let junctions_by_function = program.junctions.iter().cloned().into_group_map_by(|junction| junction.function);
    for function in program.own_functions() {
        Prober::edit(program, function, |prober| {
            let branches = prober.body.blocks.iter().enumerate().filter_map(|(index, block)| match block.exit {
                Exit::Branch { condition, test, .. } => Some((condition, (index, test))),
                _ => None,
            });
            let branches: FxHashMap<ConditionId, (usize, Test)> = branches.collect();
            let layouts = by_function.get(&function).map_or(&[][..], Vec::as_slice);
            let conditions = layouts.iter().flat_map(|layout| &layout.conditions);
            let tested: FxHashSet<Register> =
                conditions.filter_map(|own| tested_register(branches.get(own)?.1)).collect();
            let own = junctions_by_function.get(&function).map_or(&[][..], Vec::as_slice);
            let junctions = junctions::instrument(prober, own, |register| tested.contains(&register));
            let mut registers = Vec::new();
            for layout in layouts {
                let branches = layout.conditions.iter().map(|condition| branches.get(condition).copied()).collect();
                registers.extend(Instrumenter { prober, layout, branches, junctions: &junctions }.decision());
            }
            registers.into_iter().for_each(|to| prober.emit(Operation::Move { to, from: Operand::Constant(0) }));
            let resets = prober.take();
            prober.body.blocks[0].instructions.splice(..0, resets);
        });
    }
}

/// The register that a branch takes as a truth value.
fn tested_register(test: Test) -> Option<Register> {
    match (test.comparison, test.left, test.right) {
        (Comparison::NotEqual, Operand::Register(register), Operand::Constant(0)) => Some(register),
        _ => None,
    }
}

/// An outcome that a later condition may mask.
#[derive(Clone, Copy)]
struct Tracked {
    position: usize,
    value: bool,
    probe: ConditionId,
    /// Where the condition is an `&` or a `|`: the operand that the probe is about.
    operand: Option<Deciding>,
}

struct Instrumenter<'a, 'b> {
    prober: &'a mut Prober<'b>,
    layout: &'a Layout,
    /// For each condition, its block and its test. `None` where what is unsupported has taken the branch's place.
    branches: Vec<Option<(usize, Test)>>,
    junctions: &'a Junctions,
}

impl Instrumenter<'_, '_> {
    /// Gives the registers that must start at zero.
    fn decision(&mut self) -> Vec<Register> {
        let mut tracked = Vec::new();
        for (position, &condition) in self.layout.conditions.iter().enumerate() {
            let branch = self.branches[position];
            let operands = branch.and_then(|(_, test)| self.junctions.wholes.get(&tested_register(test)?));
            if operands.is_none()
                && self.layout.conditions.len() == 1
                && self.junctions.operand_conditions.contains(&condition)
            {
                continue;
            }
            for value in [true, false] {
                let probes = match operands {
                    Some(operands) => operands.iter().map(|&operand| (operand.probe, Some(operand))).collect(),
                    None => vec![(self.goal(condition, value), None)],
                };
                let outcome = &self.layout.outcomes[position][usize::from(value)];
                for (probe, operand) in probes.into_iter().filter(|_| !outcome.is_masking(position)) {
                    match branch.filter(|_| outcome.result.is_some()) {
                        Some((block, test)) => {
                            let tests = Vec::from_iter(
                                operand.map(Deciding::test).into_iter().chain([self.taken(test, value)]),
                            );
                            self.prober.probe_all(&tests, probe);
                            self.prober.append_to(block);
                        }
                        None => tracked.push(Tracked { position, value, probe, operand }),
                    }
                }
            }
        }
        tracked.chunks(u64::BITS as usize).map(|word| self.track(word)).collect()
    }

    fn goal(&mut self, condition: ConditionId, value: bool) -> ConditionId {
        let own = self.prober.program.goal(self.prober.program.condition(condition).goal(value));
        let text = if self.layout.conditions.len() > 1 { format!("{} decides", own.text) } else { own.text.clone() };
        self.prober.span = own.span;
        self.prober.condition(GoalKind::Independence { condition, value }, text)
    }

    /// A test that holds when the branch's has this value.
    fn taken(&mut self, test: Test, value: bool) -> Test {
        match test.negation() {
            _ if value => test,
            Some(negation) => negation,
            None => {
                let (left, right) = (self.prober.compare(test), Operand::Constant(0));
                Test { comparison: Comparison::Equal, scalar: Scalar::unsigned(8), left, right }
            }
        }
    }

    fn track(&mut self, word: &[Tracked]) -> Register {
        let (layout, live) = (self.layout, self.prober.register());
        let bits = |is_chosen: &dyn Fn(&Tracked) -> bool| {
            word.iter().enumerate().filter(|(_, own)| is_chosen(own)).fold(0u64, |bits, (bit, _)| bits | 1 << bit)
        };
        for (position, outcomes) in layout.outcomes.iter().enumerate().skip(word[0].position) {
            let Some((block, test)) = self.branches[position] else { continue };
            self.prober.span = self.prober.body.blocks[block].exit_span;
            for (bit, own) in word.iter().enumerate().filter(|(_, own)| own.position < position) {
                let shows = |value: &bool| {
                    let outcome = &outcomes[usize::from(*value)];
                    outcome.result.is_some() && !outcome.is_masking(own.position)
                };
                let showing: Vec<bool> = [false, true].into_iter().filter(shows).collect();
                let is_guided = layout.conditions.len() <= MOST_GUIDED_CONDITIONS && own.position + 1 < position;
                if showing.is_empty() && !is_guided {
                    continue;
                }
                let left =
                    self.prober.binary(BinaryOperator::And, 64, Operand::Register(live), Operand::Constant(1 << bit));
                let is_live = Test {
                    comparison: Comparison::NotEqual,
                    scalar: Scalar::unsigned(64),
                    left,
                    right: Operand::Constant(0),
                };
                for value in showing {
                    let taken = self.taken(test, value);
                    self.prober.probe_all(&[is_live, taken], own.probe);
                }
                if is_guided {
                    let guide = self.prober.condition(GoalKind::Hidden, String::new());
                    self.prober.probe(is_live, guide);
                }
            }
            self.prober.append_to(block);
            for (value, outcome) in [false, true].into_iter().zip(outcomes) {
                let cleared = bits(&|own| outcome.result.is_some() || outcome.is_masking(own.position));
                let is_taken = |own: &Tracked| (own.position, own.value) == (position, value);
                let set = bits(&|own| is_taken(own) && own.operand.is_none());
                for (operator, changed, operand) in
                    [(BinaryOperator::And, cleared, !cleared), (BinaryOperator::Or, set, set)]
                {
                    let (scalar, left, right) =
                        (Scalar::unsigned(64), Operand::Register(live), Operand::Constant(operand));
                    if changed != 0 {
                        self.prober.emit(Operation::Binary { to: live, operator, scalar, left, right });
                    }
                }
                for (bit, own) in word.iter().enumerate().filter(|(_, own)| is_taken(own)) {
                    own.operand.into_iter().for_each(|operand| self.set_bit_if(live, bit, operand.flag));
                }
                self.put_on_edge(block, value);
            }
        }
        live
    }

    fn set_bit_if(&mut self, live: Register, bit: usize, flag: Operand) {
        let (wide, scalar) = (self.prober.register(), Scalar::unsigned(64));
        self.prober.emit(Operation::Convert { to: wide, from: flag, source: Scalar::unsigned(8), target: scalar });
        let right =
            self.prober.binary(BinaryOperator::Multiply, 64, Operand::Register(wide), Operand::Constant(1 << bit));
        let (operator, left) = (BinaryOperator::Or, Operand::Register(live));
        self.prober.emit(Operation::Binary { to: live, operator, scalar, left, right });
    }

    /// Adds what was emitted to the edge that the block's branch takes for this outcome.
    fn put_on_edge(&mut self, block: usize, value: bool) {
        let (instructions, exit_span) = (self.prober.take(), self.prober.span);
        let blocks = &mut self.prober.body.blocks;
        let new = BlockId::new(blocks.len());
        if let Exit::Branch { if_true, if_false, .. } = &mut blocks[block].exit
            && !instructions.is_empty()
        {
            let target = std::mem::replace(if value { if_true } else { if_false }, new);
            blocks.push(Block { instructions, exit: Exit::Jump(target), exit_span });
        }
    }
}
