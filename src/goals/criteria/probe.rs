//! Makes probes, and the small computations that they test. None of them can fault.

use dtl_ir::{
    BinaryOperator, Body, Comparison, Condition, ConditionId, FunctionId, Goal, GoalId, GoalKind, Instruction, Operand,
    Operation, Program, Register, Scalar, Span, Test,
};

const FLAG: Scalar = Scalar::unsigned(8);

/// Takes a function's body out of the program while it edits it, so that both can be changed.
pub struct Prober<'a> {
    pub program: &'a mut Program,
    pub body: Body,
    /// The span that new operations and goals get.
    pub span: Span,
    function: FunctionId,
    made: Vec<Instruction>,
}

impl Prober<'_> {
    pub fn edit(program: &mut Program, function: FunctionId, edit: impl FnOnce(&mut Prober)) {
        let Some(body) = program.functions[function.index()].body.take() else { return };
        let span = program.function(function).span;
        let mut prober = Prober { program, body, span, function, made: Vec::new() };
        edit(&mut prober);
        prober.program.functions[function.index()].body = Some(prober.body);
    }

    /// A condition whose goal for true is of this kind. The one for false is hidden.
    pub fn condition(&mut self, kind: GoalKind, text: String) -> ConditionId {
        let (function, span, program) = (self.function, self.span, &mut *self.program);
        program.conditions.push(Condition { span, first_goal: GoalId::new(program.goals.len()), decision: None });
        program.goals.push(Goal { function, kind: GoalKind::Hidden, span, text: String::new() });
        program.goals.push(Goal { function, kind, span, text });
        ConditionId::new(program.conditions.len() - 1)
    }

    pub fn register(&mut self) -> Register {
        self.body.register_count += 1;
        Register(self.body.register_count - 1)
    }

    pub fn emit(&mut self, operation: Operation) {
        self.made.push(Instruction { operation, span: self.span });
    }

    /// What was emitted since the last call, for the caller to put in its place.
    pub fn take(&mut self) -> Vec<Instruction> {
        std::mem::take(&mut self.made)
    }

    /// Puts what was emitted just before a block's exit.
    pub fn append_to(&mut self, block: usize) {
        self.body.blocks[block].instructions.append(&mut self.made);
    }

    pub fn probe(&mut self, test: Test, condition: ConditionId) {
        self.emit(Operation::Probe { test, condition });
    }

    /// A probe that is true when all the tests hold.
    pub fn probe_all(&mut self, tests: &[Test], condition: ConditionId) {
        if let [only] = tests {
            return self.probe(*only, condition);
        }
        let mut all = Operand::Constant(1);
        for &test in tests {
            let holds = self.compare(test);
            all = self.binary(BinaryOperator::And, FLAG.width, all, holds);
        }
        self.probe(
            Test { comparison: Comparison::NotEqual, scalar: FLAG, left: all, right: Operand::Constant(0) },
            condition,
        );
    }

    /// 0 or 1.
    pub fn compare(&mut self, test: Test) -> Operand {
        let to = self.register();
        self.emit(Operation::Compare { to, test });
        Operand::Register(to)
    }

    /// Wraps around. Not for division or shifts, which are checked.
    pub fn binary(&mut self, operator: BinaryOperator, width: u8, left: Operand, right: Operand) -> Operand {
        let to = self.register();
        self.emit(Operation::Binary { to, operator, scalar: Scalar::unsigned(width), left, right });
        Operand::Register(to)
    }
}
