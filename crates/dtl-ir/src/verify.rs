//! Checks the rules that the interpreter takes for granted, so that a mistake in lowering shows up as one.

use super::{
    Block, Body, CallResult, Domain, Exit, Formula, FunctionId, GoalKind, Operand, Operation, Program, Scalar, Test,
    mask,
};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("in `{function}`: {rule}")]
pub struct Violation {
    pub function: String,
    pub rule: &'static str,
}

type RuleCheck = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> RuleCheck {
    if holds { Ok(()) } else { Err(rule) }
}

pub fn verify(program: &Program) -> Result<(), Violation> {
    let mut functions = program.functions.iter().enumerate();
    functions.try_for_each(|(position, function)| {
        function.body.as_ref().map_or(Ok(()), |body| verify_body(program, FunctionId::new(position), body))
    })
}

/// Checks a body that is meant for this function, such as a mutant's.
pub fn verify_body(program: &Program, function: FunctionId, body: &Body) -> Result<(), Violation> {
    let name = || program.function(function).name.clone();
    Verifier { program, function, body }.body().map_err(|rule| Violation { function: name(), rule })
}

struct Verifier<'a> {
    program: &'a Program,
    function: FunctionId,
    body: &'a Body,
}

impl Verifier<'_> {
    fn body(&self) -> RuleCheck {
        let (body, signature, types) = (self.body, self.program.signature(self.function), &self.program.types);
        require(!body.blocks.is_empty(), "there is no entry block")?;
        require(body.parameters.len() == signature.parameters.len(), "the parameters differ from the signature's")?;
        let returns_in_memory = types.scalar(signature.result).is_none() && !types.is_void(signature.result);
        require(body.result_address.is_some() == returns_in_memory, "the result address does not fit the result")?;
        require(body.slots.iter().all(|slot| types.size(slot.ty).is_some()), "a slot has no size")?;
        self.goal(body.entry_goal, |kind| kind == GoalKind::Entry)?;
        body.blocks.iter().try_for_each(|block| self.block(block))?;
        require(body.registers_read_before_written().is_empty(), "a register is read before it is written")
    }

    fn block(&self, block: &Block) -> RuleCheck {
        let operations = || block.instructions.iter().map(|instruction| &instruction.operation);
        let written = operations().filter_map(Operation::written).map(Operand::Register);
        let mut operands = operations().flat_map(Operation::operands).chain(block.exit.operands()).chain(written);
        let is_unknown =
            |operand| matches!(operand, Operand::Register(register) if register.0 >= self.body.register_count);
        require(!operands.any(is_unknown), "a register does not exist")?;
        require(
            block.exit.successors().iter().all(|next| next.index() < self.body.blocks.len()),
            "a block does not exist",
        )?;
        operations().try_for_each(|operation| self.operation(operation))?;
        self.exit(&block.exit)
    }

    fn operation(&self, operation: &Operation) -> RuleCheck {
        let whole_bytes =
            |scalar: Scalar| require(matches!(scalar.width, 8 | 16 | 32 | 64), "an access has an odd width");
        match *operation {
            Operation::Binary { scalar, left, right, .. } => {
                require(
                    matches!(scalar.domain, Domain::Signed | Domain::Unsigned),
                    "an integer operation is on another domain",
                )?;
                fits(left, scalar).and(if operation.is_shift() { Ok(()) } else { fits(right, scalar) })
            }
            Operation::Float { width, .. } => require(matches!(width, 32 | 64), "a float has an odd width"),
            Operation::Compare { test, .. } => fits_test(test),
            Operation::Convert { from, source, .. } => fits(from, source),
            Operation::Load { scalar, .. } => whole_bytes(scalar),
            Operation::Store { scalar, value, .. } => whole_bytes(scalar).and(fits(value, scalar)),
            Operation::LoadBits { field, .. } | Operation::StoreBits { field, .. } => {
                require(field.shift < 8 && (1..=64).contains(&field.width), "a bit-field is out of range")
            }
            Operation::Forget { slot, .. } => require(slot.index() < self.body.slots.len(), "a slot does not exist"),
            Operation::Call(ref call) => {
                let signature = self.program.types.function(call.signature).ok_or("a call has no function type")?;
                let has_enough = !signature.has_prototype || call.arguments.len() >= signature.parameters.len();
                let is_scalar = self.program.types.scalar(signature.result).is_some();
                require(has_enough, "a call lacks arguments")?;
                require(
                    is_scalar || !matches!(call.result, CallResult::Register(_)),
                    "a register cannot hold a call's result",
                )
            }
            _ => Ok(()),
        }
    }

    fn exit(&self, exit: &Exit) -> RuleCheck {
        match exit {
            &Exit::Branch { test, condition: id, .. } => {
                let condition = self.program.conditions.get(id.index()).ok_or("a condition does not exist")?;
                let decision = condition.decision.and_then(|decision| self.program.decisions.get(decision.index()));
                for value in [false, true] {
                    let expected =
                        if decision.is_some() { GoalKind::Outcome { condition: id, value } } else { GoalKind::Hidden };
                    self.goal(condition.goal(value), |kind| kind == expected)?;
                }
                require(
                    decision.is_none_or(|decision| mentions(&decision.formula, id)),
                    "a decision lacks its condition",
                )?;
                fits_test(test)
            }
            Exit::Switch(switch) => {
                let is_edge = |kind| matches!(kind, GoalKind::Case | GoalKind::Default | GoalKind::Hidden);
                switch
                    .cases
                    .iter()
                    .try_for_each(|case| fits(Operand::Constant(case.low | case.high), switch.scalar))?;
                switch
                    .cases
                    .iter()
                    .map(|case| case.edge)
                    .chain([switch.default])
                    .try_for_each(|edge| self.goal(edge.goal, is_edge))
            }
            _ => Ok(()),
        }
    }

    fn goal(&self, id: super::GoalId, is_right: impl Fn(GoalKind) -> bool) -> RuleCheck {
        let goal = self.program.goals.get(id.index()).ok_or("a goal does not exist")?;
        // A contract's condition is a copy of a table's expression, and reports its breach as a goal of the unit's function.
        let may_borrow = self.program.function(self.function).origin == super::Origin::Table;
        require((goal.function == self.function || may_borrow) && is_right(goal.kind), "a goal is another's")
    }
}

impl Operation {
    fn is_shift(&self) -> bool {
        use super::BinaryOperator::{ShiftLeft, ShiftRightSigned, ShiftRightUnsigned};
        matches!(self, Self::Binary { operator: ShiftLeft | ShiftRightSigned | ShiftRightUnsigned, .. })
    }
}

fn fits(operand: Operand, scalar: Scalar) -> RuleCheck {
    require(
        !matches!(operand, Operand::Constant(bits) if bits > mask(scalar.width)),
        "a constant is wider than its use",
    )
}

fn fits_test(test: Test) -> RuleCheck {
    fits(test.left, test.scalar).and(fits(test.right, test.scalar))
}

fn mentions(formula: &Formula, condition: super::ConditionId) -> bool {
    match formula {
        Formula::Condition(own) => *own == condition,
        Formula::Constant(_) => false,
        Formula::Not(operand) => mentions(operand, condition),
        Formula::And(operands) | Formula::Or(operands) => operands.iter().any(|operand| mentions(operand, condition)),
    }
}
