//! The text form of a function, for people and for tests.

use std::fmt::{self, Display};

use super::{
    Call, CallResult, Domain, Edge, Exit, FunctionId, GoalId, GoalKind, Operand, Operation, Program, Scalar, Test,
    address,
};

impl Program {
    pub fn text(&self, id: FunctionId) -> String {
        let Some(body) = &self.function(id).body else { return format!("extern {}\n", self.prototype(id)) };
        let mut lines = vec![self.prototype(id)];
        lines.extend(
            body.parameters
                .iter()
                .zip(0..)
                .map(|(register, position)| format!("  r{} = argument {position}", register.0)),
        );
        lines.extend(body.result_address.map(|register| format!("  r{} = result address", register.0)));
        lines.extend(
            body.slots
                .iter()
                .map(|slot| format!("  r{} = slot {}", slot.address.0, self.types.declaration(slot.ty, &slot.name))),
        );
        for (number, block) in body.blocks.iter().enumerate() {
            lines.push(format!("b{number}:"));
            for instruction in &block.instructions {
                let written = instruction.operation.written().map(|to| format!("r{} = ", to.0)).unwrap_or_default();
                lines.push(format!("  {written}{}", self.operation_text(&instruction.operation)));
            }
            lines.push(format!("  {}", self.exit_text(&block.exit)));
        }
        lines.join("\n") + "\n"
    }

    fn operand_text(&self, operand: Operand) -> String {
        let bits = match operand {
            Operand::Register(register) => return format!("r{}", register.0),
            Operand::Constant(bits) => bits,
        };
        if let Some(function) = address::function(bits).and_then(|id| self.functions.get(id.index())) {
            return format!("@{}", function.name);
        }
        let variable = address::object(bits).checked_sub(1).and_then(|id| self.variables.get(id as usize));
        match (variable, address::offset(bits)) {
            (Some(variable), 0) if variable.name.is_empty() => format!("@\"{}\"", variable.initial.escape_ascii()),
            (Some(variable), 0) => format!("@{}", variable.name),
            (Some(variable), offset @ -0xffff_ffff..=0xffff_ffff) => format!("@{}{offset:+}", variable.name),
            _ if bits > 0xffff => format!("{bits:#x}"),
            _ => bits.to_string(),
        }
    }

    fn operation_text(&self, operation: &Operation) -> String {
        let operands: Vec<_> = operation.operands().into_iter().map(|operand| self.operand_text(operand)).collect();
        let operands = operands.join(", ");
        let plus = |offset: &u32| if *offset == 0 { String::new() } else { format!("+{offset}") };
        match operation {
            Operation::Move { .. } => operands,
            Operation::Binary { operator, scalar, .. } => format!("{} {scalar} {operands}", operator.name()),
            Operation::Float { operator, width, .. } => {
                format!("{} f{width} {operands}", format!("{operator:?}").to_lowercase())
            }
            Operation::Compare { test, .. } => self.test_text(test),
            Operation::Convert { source, target, .. } => format!("convert {source} to {target} {operands}"),
            Operation::Offset { scale, .. } => format!("offset {operands} * {scale}"),
            Operation::Distance { .. } => format!("distance {operands}"),
            Operation::CheckIndex { .. } => format!("check_index {operands}"),
            Operation::View { target, .. } => format!("view {operands} as {}", self.types.name(*target)),
            Operation::Load { offset, scalar, .. } => format!("load{} {scalar} {operands}", plus(offset)),
            Operation::Store { offset, scalar, .. } => format!("store{} {scalar} {operands}", plus(offset)),
            Operation::LoadBits { offset, field, .. } => {
                format!("load{} bits {}:{} {operands}", plus(offset), field.shift, field.width)
            }
            Operation::StoreBits { offset, field, .. } => {
                format!("store{} bits {}:{} {operands}", plus(offset), field.shift, field.width)
            }
            Operation::Copy { size, .. } => format!("copy {operands}, {size}"),
            Operation::Zero { size, .. } => format!("zero {operands}, {size}"),
            Operation::Forget { slot, has_ended } => {
                format!("{} slot {}", if *has_ended { "end" } else { "forget" }, slot.0)
            }
            Operation::Allocate { .. } => format!("allocate {operands}"),
            Operation::Call(call) => self.call_text(call),
            Operation::VariadicStart { .. } => format!("variadic_start {operands}"),
            Operation::VariadicNext { ty, .. } => format!("variadic_next {operands} as {}", self.types.name(*ty)),
            Operation::Probe { test, .. } => format!("probe {}", self.test_text(test)),
        }
    }

    fn call_text(&self, call: &Call) -> String {
        let arguments: Vec<_> = call.arguments.iter().map(|argument| self.operand_text(argument.value)).collect();
        let text = format!("call {}({})", self.operand_text(call.callee), arguments.join(", "));
        match call.result {
            CallResult::Memory(address) => format!("{text} into {}", self.operand_text(address)),
            _ => text,
        }
    }

    fn test_text(&self, test: &Test) -> String {
        format!(
            "{} {} {} {}",
            test.scalar,
            self.operand_text(test.left),
            test.comparison.symbol(),
            self.operand_text(test.right)
        )
    }

    fn exit_text(&self, exit: &Exit) -> String {
        let note = |goal: GoalId| match self.goal(goal) {
            goal if goal.kind == GoalKind::Hidden => String::new(),
            goal => format!("  // {}", goal.text),
        };
        let edge = |label: &str, edge: Edge| format!("\n    {label}: b{}{}", edge.target.0, note(edge.goal));
        match exit {
            Exit::Jump(target) => format!("jump b{}", target.0),
            Exit::Branch { test, condition, if_true, if_false } => {
                let outcome = |value: bool, target| {
                    edge(&value.to_string(), Edge { target, goal: self.condition(*condition).goal(value) })
                };
                format!("branch {}{}{}", self.test_text(test), outcome(true, *if_true), outcome(false, *if_false))
            }
            Exit::Switch(switch) => {
                let label = |low: u64, high| if low == high { low.to_string() } else { format!("{low} to {high}") };
                let cases: String =
                    switch.cases.iter().map(|case| edge(&label(case.low, case.high), case.edge)).collect();
                format!(
                    "switch {} {}{cases}{}",
                    switch.scalar,
                    self.operand_text(switch.value),
                    edge("default", switch.default)
                )
            }
            Exit::Return(None) => "return".to_owned(),
            Exit::Return(Some(value)) => format!("return {}", self.operand_text(*value)),
            Exit::Unreachable => "unreachable".to_owned(),
            Exit::Unsupported(reason) => format!("unsupported: {reason}"),
        }
    }
}

impl Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.domain {
            Domain::Unsigned => write!(formatter, "u{}", self.width),
            Domain::Signed => write!(formatter, "i{}", self.width),
            Domain::Float => write!(formatter, "f{}", self.width),
            Domain::Pointer => write!(formatter, "pointer"),
        }
    }
}
