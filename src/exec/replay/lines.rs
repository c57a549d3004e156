//! Turns the lines of the unit into hidden goals, so that a replay also tells which lines ran.

use rustc_hash::FxHashMap;

use crate::ir::{
    Block, Body, Comparison, Condition, ConditionId, Exit, FunctionId, Goal, GoalId, GoalKind, Instruction, Operand,
    Operation, Program, Scalar, Span, Test, address,
};

/// A line that has code, and the goal that a run reaches with it.
#[derive(Clone, Copy, Debug)]
pub struct LineGoal {
    pub function: FunctionId,
    pub line: u32,
    pub goal: GoalId,
}

/// Adds a probe to every line of the unit's own functions. Goals that exist keep their numbers.
pub fn probe_lines(program: &mut Program) -> Vec<LineGoal> {
    let mut lines = Vec::new();
    for function in program.own_functions() {
        let Some(mut body) = program.functions[function.index()].body.take() else { continue };
        lines.push(LineGoal { function, line: program.function(function).span.line, goal: body.entry_goal });
        let mut prober = Prober { program, function, conditions: FxHashMap::default(), lines: &mut lines };
        prober.probe_body(&mut body);
        program.functions[function.index()].body = Some(body);
    }
    lines
}

struct Prober<'a> {
    program: &'a mut Program,
    function: FunctionId,
    /// By line.
    conditions: FxHashMap<u32, ConditionId>,
    lines: &'a mut Vec<LineGoal>,
}

impl Prober<'_> {
    /// Code that nothing leads to has no lines.
    fn probe_body(&mut self, body: &mut Body) {
        let (mut is_seen, mut waiting) = (vec![false; body.blocks.len()], vec![0]);
        while let Some(index) = waiting.pop() {
            if !std::mem::replace(&mut is_seen[index], true) && self.probe_block(&mut body.blocks[index]) {
                waiting.extend(body.blocks[index].exit.successors().iter().map(|block| block.index()));
            }
        }
    }

    /// Tells whether the block's exit can be reached.
    fn probe_block(&mut self, block: &mut Block) -> bool {
        let (mut last_line, mut goes_on) = (0, true);
        for instruction in std::mem::take(&mut block.instructions) {
            if goes_on {
                block.instructions.extend(self.probe(instruction.span, &mut last_line));
            }
            goes_on &= !self.never_returns(&instruction.operation);
            block.instructions.push(instruction);
        }
        let is_written = match block.exit {
            Exit::Jump(_) => {
                let text = &self.program.files[block.exit_span.file.index()].text;
                let rest = text.get(block.exit_span.start as usize..).unwrap_or_default();
                ["break", "continue", "goto"].iter().any(|keyword| rest.starts_with(keyword))
            }
            Exit::Unreachable => false,
            _ => true,
        };
        if goes_on && is_written {
            block.instructions.extend(self.probe(block.exit_span, &mut last_line));
        }
        goes_on
    }

    fn never_returns(&self, operation: &Operation) -> bool {
        let Operation::Call(call) = operation else { return false };
        let Operand::Constant(callee) = call.callee else { return false };
        let callee = address::function(callee).and_then(|callee| self.program.functions.get(callee.index()));
        callee.is_some_and(|callee| callee.never_returns)
    }

    fn probe(&mut self, span: Span, last_line: &mut u32) -> Option<Instruction> {
        let (function, line) = (self.function, span.line);
        let name = self.program.function(function).span;
        if span.file != name.file || line <= name.line || std::mem::replace(last_line, line) == line {
            return None;
        }
        let condition = *self.conditions.entry(line).or_insert_with(|| {
            let condition = Condition { span, first_goal: GoalId::new(self.program.goals.len()), decision: None };
            let goal = Goal { function, kind: GoalKind::Hidden, span, text: String::new() };
            self.program.goals.extend([goal.clone(), goal]);
            self.lines.push(LineGoal { function, line, goal: condition.goal(true) });
            self.program.conditions.push(condition);
            ConditionId::new(self.program.conditions.len() - 1)
        });
        let zero = Operand::Constant(0);
        let test = Test { comparison: Comparison::Equal, scalar: Scalar::unsigned(8), left: zero, right: zero };
        Some(Instruction { operation: Operation::Probe { test, condition }, span })
    }
}
