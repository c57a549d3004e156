//! Turns the lines of the unit into hidden goals, so that a replay also tells which lines ran.

use rustc_hash::FxHashMap;

use dtl_ir::{
    Block, Comparison, Condition, ConditionId, Exit, FunctionId, Goal, GoalId, GoalKind, Instruction, Operand,
    Operation, Program, Scalar, Span, Test,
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
        body.blocks.iter_mut().for_each(|block| prober.probe_block(block));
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
    fn probe_block(&mut self, block: &mut Block) {
        let mut last_line = 0;
        for instruction in std::mem::take(&mut block.instructions) {
            block.instructions.extend(self.probe(instruction.span, &mut last_line));
            block.instructions.push(instruction);
        }
        // A jump has no place of its own in the source.
        if !matches!(block.exit, Exit::Jump(_) | Exit::Unreachable) {
            block.instructions.extend(self.probe(block.exit_span, &mut last_line));
        }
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
