//! Masking MC/DC: for each condition and each value, a goal that it has this value and is not masked in its decision.
//!
//! While a decision is evaluated, a register has a bit for each outcome that was taken and is not masked so far. Each
//! probe stands before the branch that ends the decision, and repeats its test, so that the search can flip it.

use rustc_hash::FxHashMap;

use super::Prober;
use super::decision::{Layout, layouts};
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
    for function in program.own_functions() {
        Prober::edit(program, function, |prober| {
            let branches = prober.body.blocks.iter().enumerate().filter_map(|(index, block)| match block.exit {
                Exit::Branch { condition, test, .. } => Some((condition, (index, test))),
                _ => None,
            });
            let branches: FxHashMap<ConditionId, (usize, Test)> = branches.collect();
            let mut registers = Vec::new();
            for layout in by_function.get(&function).into_iter().flatten() {
                let branches = layout.conditions.iter().map(|condition| branches.get(condition).copied()).collect();
                registers.extend(Instrumenter { prober, layout, branches }.decision());
            }
            registers.into_iter().for_each(|to| prober.emit(Operation::Move { to, from: Operand::Constant(0) }));
            let resets = prober.take();
            prober.body.blocks[0].instructions.splice(..0, resets);
        });
    }
}

/// An outcome that a later condition may mask.
#[derive(Clone, Copy)]
struct Tracked {
    position: usize,
    value: bool,
    probe: ConditionId,
}

struct Instrumenter<'a, 'b> {
    prober: &'a mut Prober<'b>,
    layout: &'a Layout,
    /// For each condition, its block and its test. `None` where what is unsupported has taken the branch's place.
    branches: Vec<Option<(usize, Test)>>,
}

impl Instrumenter<'_, '_> {
    /// Gives the registers that must start at zero.
    fn decision(&mut self) -> Vec<Register> {
        let mut tracked = Vec::new();
        for (position, &condition) in self.layout.conditions.iter().enumerate() {
            for value in [true, false] {
                let own = self.prober.program.goal(self.prober.program.condition(condition).goal(value));
                let text =
                    if self.layout.conditions.len() > 1 { format!("{} decides", own.text) } else { own.text.clone() };
                self.prober.span = own.span;
                let probe = self.prober.condition(GoalKind::Independence { condition, value }, text);
                let outcome = &self.layout.outcomes[position][usize::from(value)];
                match self.branches[position] {
                    _ if outcome.is_masking(position) => {}
                    Some((block, test)) if outcome.result.is_some() => {
                        let taken = self.taken(test, value);
                        self.prober.probe(taken, probe);
                        self.prober.append_to(block);
                    }
                    _ => tracked.push(Tracked { position, value, probe }),
                }
            }
        }
        tracked.chunks(u64::BITS as usize).map(|word| self.track(word)).collect()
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
                let set = bits(&|own| (own.position, own.value) == (position, value));
                for (operator, changed, operand) in
                    [(BinaryOperator::And, cleared, !cleared), (BinaryOperator::Or, set, set)]
                {
                    let (scalar, left, right) =
                        (Scalar::unsigned(64), Operand::Register(live), Operand::Constant(operand));
                    if changed != 0 {
                        self.prober.emit(Operation::Binary { to: live, operator, scalar, left, right });
                    }
                }
                self.put_on_edge(block, value);
            }
        }
        live
    }

    /// Has what was emitted run when the block's branch has this outcome.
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
