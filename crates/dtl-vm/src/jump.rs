//! `setjmp` and `longjmp`.

use super::builtins::Builtin;
use super::code::{Callable, Instruction, Site};
use super::frames::Stack;
use super::{Environment, Machine, Stop, Value};
use dtl_ir::Scalar;

/// Keeps ordinary numbers from passing for what `setjmp` saved.
const JUMP_KEY: u64 = 0x5E7_1A3B << 36;

impl Machine<'_> {
    /// The buffer gets the depth of the stack and the site of the call, so that a copy of it works as well.
    pub(super) fn set_jump(&mut self, environment: &mut dyn Environment, stack: &Stack) -> Result<Value, Stop> {
        let mark = (stack.frames.len() as u64) << 32 | u64::from(self.site);
        let buffer = stack.arguments.first().copied().unwrap_or_default();
        self.store(environment, buffer, Scalar::unsigned(64), (mark ^ JUMP_KEY).into())?;
        Ok(Value::default())
    }

    pub(super) fn long_jump(&mut self, stack: &mut Stack) -> Result<(), Stop> {
        let [buffer, value] =
            std::array::from_fn(|position| stack.arguments.get(position).copied().unwrap_or_default());
        let mark = self.memory.load_plain_scalar(buffer.bits, Scalar::unsigned(64)).unwrap_or(0) ^ JUMP_KEY;
        let (depth, site) = ((mark >> 32) as usize, mark as Site);
        let frame = depth.checked_sub(1).and_then(|position| stack.frames.get(position));
        let call = match (frame, self.code.instructions.get(site as usize)) {
            (Some(frame), Some(Instruction::Call(call)))
                if self.code.source(site).0 == self.code.source(frame.site - 1).0 =>
            {
                *call
            }
            // A caller of this function will take the same path.
            _ if self.code.functions.iter().any(|callable| matches!(callable, Callable::Builtin(Builtin::SetJump))) => {
                return Err(Stop::Rejected);
            }
            _ => return Err(self.unsupported("a `longjmp` to a `setjmp` that is not in the unit")),
        };
        while stack.frames.len() > depth {
            self.pop_frame(stack);
        }
        stack.frames[depth - 1].site = site + 1;
        if let Some(cell) = self.code.calls[call as usize].result {
            let value = if value.bits == 0 {
                self.symbolic.drop_term(value);
                1.into()
            } else {
                value
            };
            stack.assign(stack.frames[depth - 1].base + cell as usize, value, self.symbolic.is_on);
        }
        Ok(())
    }
}
