//! The loop that carries out instructions. It is compiled twice: with terms, and without.

use std::hint::cold_path;

use super::code::{Branch, Formula, Instruction, Operands, Site};
use super::frames::{Cycle, Stack};
use super::memory::UNINITIALISED;
use super::{Environment, Fault, Machine, Stop, Value};
use dtl_ir::{BinaryOperator, Comparison, Domain, address, float_value, mask, sign_extend};

/// What ends a stretch of one function's instructions.
enum Transfer {
    Call(u32),
    Return(Option<Value>),
}

impl Machine<'_> {
    /// Runs the only frame of the stack to its end.
    pub(super) fn run(&mut self, environment: &mut dyn Environment, stack: &mut Stack) -> Result<Option<Value>, Stop> {
        match self.symbolic.is_on {
            true => self.run_frames::<true>(environment, stack),
            false => self.run_frames::<false>(environment, stack),
        }
    }

    #[inline(never)]
    fn run_frames<const TERMS: bool>(
        &mut self,
        environment: &mut dyn Environment,
        stack: &mut Stack,
    ) -> Result<Option<Value>, Stop> {
        let (mut cycle, mut cycle_depth) = (None, None);
        loop {
            let transfer = self.stretch::<TERMS>(environment, stack, &mut cycle)?;
            if cycle.is_some() {
                let depth = *cycle_depth.get_or_insert(stack.frames.len());
                // A function that returns is in no endless loop, however alike its calls are.
                if matches!(transfer, Transfer::Return(_)) && depth == stack.frames.len() {
                    (cycle, cycle_depth) = (None, None);
                }
            }
            match transfer {
                Transfer::Call(call) => self.begin_call(environment, stack, call)?,
                Transfer::Return(value) => {
                    if self.end_call(stack, value)? {
                        return Ok(value);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn stretch<const TERMS: bool>(
        &mut self,
        environment: &mut dyn Environment,
        stack: &mut Stack,
        cycle: &mut Option<Cycle>,
    ) -> Result<Transfer, Stop> {
        let code = self.code;
        let instructions = &code.instructions[..];
        let frame = stack.frames.last_mut().expect("a function is running");
        let cells = &mut stack.cells[frame.base..];
        let terms = if TERMS { &mut stack.terms[frame.base..] } else { &mut [] };
        // An iterator stays in registers. The position is worked out from it only where it is needed.
        let mut rest = instructions[frame.site as usize..].iter();
        // Steps are counted at jumps, as the length of the straight run since the last one.
        let mut straight_rest = rest.len();

        macro_rules! site {
            () => {
                (instructions.len() - rest.len() - 1) as Site
            };
        }
        macro_rules! value {
            ($cell:expr) => {
                Value { bits: cells[$cell as usize], term: if TERMS { terms[$cell as usize] } else { None } }
            };
        }
        macro_rules! assign {
            ($cell:expr, $value:expr) => {{
                let value: Value = $value;
                cells[$cell as usize] = value.bits;
                if TERMS {
                    terms[$cell as usize] = value.term;
                }
            }};
        }
        // Anything that can stop the run or ask the environment must know where it is. All that is rare, and marked
        // so, since the compiler would otherwise keep the loop's own variables in memory for the sake of its calls.
        macro_rules! here {
            ($action:expr) => {{
                cold_path();
                self.site = site!();
                $action?
            }};
        }
        macro_rules! require {
            ($holds:expr, $fault:expr) => {
                if !$holds {
                    cold_path();
                    self.site = site!();
                    return Err($fault.into());
                }
            };
        }
        macro_rules! binary {
            ($operands:expr, $operator:ident $(, $check:ident)?) => {{
                let Operands { to, left, right, width } = *$operands;
                let (left, right) = (cells[left as usize], cells[right as usize]);
                $(binary!(@$check $operator, width, left, right);)?
                cells[to as usize] = BinaryOperator::$operator.apply(width, left, right);
            }};
            (@overflow $operator:ident, $width:expr, $left:expr, $right:expr) => {
                require!(!BinaryOperator::$operator.overflows($width, $left, $right), Fault::SignedOverflow)
            };
            (@count $operator:ident, $width:expr, $left:expr, $right:expr) => {
                require!($right < u64::from($width), Fault::BadShift)
            };
        }
        macro_rules! load {
            ($access:expr, $size:literal) => {
                load!($access, |at| self.memory.load_plain::<$size>(at))
            };
            ($access:expr, |$at:ident| $plain:expr) => {{
                let address = value!($access.address);
                let $at = address.bits.wrapping_add($access.offset.into());
                let plain = $plain;
                match plain.filter(|_| address.term.is_none()) {
                    Some(bits) => assign!($access.value, bits.into()),
                    None => {
                        cold_path();
                        let address = self.symbolic.displace(address, $access.offset.into());
                        assign!($access.value, here!(self.load(environment, address, $access.scalar)))
                    }
                }
            }};
        }
        macro_rules! store {
            ($access:expr, $size:literal) => {
                store!($access, |at, bits| self.memory.store_plain::<$size>(at, bits))
            };
            ($access:expr, |$at:ident, $bits:ident| $plain:expr) => {{
                let (address, value) = (value!($access.address), value!($access.value));
                let ($at, $bits) = (address.bits.wrapping_add($access.offset.into()), value.bits);
                if address.term.or(value.term).is_some() || $plain.is_none() {
                    cold_path();
                    let address = self.symbolic.displace(address, $access.offset.into());
                    here!(self.store(environment, address, $access.scalar, value));
                }
            }};
        }
        macro_rules! jump {
            ($target:expr) => {{
                let target: Site = $target;
                self.steps += (straight_rest - rest.len()) as u64;
                if self.steps > self.limit.steps {
                    here!(self.out_of_steps(cycle, site!(), cells));
                }
                rest = instructions[target as usize..].iter();
                straight_rest = rest.len();
                continue;
            }};
        }
        macro_rules! branch {
            ($branch:expr, $holds:expr) => {{
                let (branch, holds): (&Branch, bool) = ($branch, $holds);
                // Two ways, so that the processor predicts the goal and the target instead of waiting for the comparison.
                if holds { branch!(@take branch, true) } else { branch!(@take branch, false) }
            }};
            (@take $branch:ident, $holds:literal) => {{
                self.coverage.branch($branch, $holds, cells[$branch.left as usize], cells[$branch.right as usize]);
                if TERMS && let Some(join) = self.follow_branch(site!(), $branch, $holds, cells, terms) {
                    jump!(join)
                }
                jump!($branch.targets[usize::from($holds)])
            }};
        }

        loop {
            let instruction = rest.next().expect("a function ends with a return or a jump");
            if TERMS && let Some(computation) = &code.computations[site!() as usize] {
                let (left, right) = (value!(computation.left), value!(computation.right));
                terms[computation.to as usize] = self.symbolic.compute(site!(), computation.formula, left, right);
            }
            match instruction {
                Instruction::Move(operands) => cells[operands.to as usize] = cells[operands.left as usize],
                Instruction::Add(operands) => binary!(operands, Add),
                Instruction::AddSigned(operands) => binary!(operands, Add, overflow),
                Instruction::AddInt(operands) => binary!(&Operands { width: 32, ..*operands }, Add, overflow),
                Instruction::Subtract(operands) => binary!(operands, Subtract),
                Instruction::SubtractSigned(operands) => binary!(operands, Subtract, overflow),
                Instruction::Multiply(operands) => binary!(operands, Multiply),
                Instruction::MultiplySigned(operands) => binary!(operands, Multiply, overflow),
                Instruction::And(operands) => binary!(operands, And),
                Instruction::Or(operands) => binary!(operands, Or),
                Instruction::Xor(operands) => binary!(operands, Xor),
                Instruction::ShiftLeft(operands) => binary!(operands, ShiftLeft, count),
                Instruction::ShiftRightUnsigned(operands) => binary!(operands, ShiftRightUnsigned, count),
                Instruction::ShiftRightSigned(operands) => binary!(operands, ShiftRightSigned, count),
                Instruction::Divide(Operands { to, left, right, width }, operator) => {
                    let (left, right) = (cells[*left as usize], cells[*right as usize]);
                    require!(right != 0, Fault::DivisionByZero);
                    require!(!operator.overflows(*width, left, right), Fault::SignedOverflow);
                    cells[*to as usize] = operator.apply(*width, left, right);
                }
                Instruction::Float(Operands { to, left, right, width }, operator) => {
                    cells[*to as usize] = operator.apply(*width, cells[*left as usize], cells[*right as usize]);
                }
                Instruction::Truncate(Operands { to, left, width, .. }) => {
                    cells[*to as usize] = cells[*left as usize] & mask(*width);
                }
                Instruction::SignExtend(Operands { to, left, width, .. }, from_width) => {
                    cells[*to as usize] = sign_extend(cells[*left as usize], *from_width) as u64 & mask(*width);
                }
                Instruction::Offset(Operands { to, left, right, .. }, scale) => {
                    let (base, index) = (cells[*left as usize], cells[*right as usize]);
                    // Nothing may step from one object's addresses into another's.
                    let stays_near =
                        (index as i64).checked_mul(*scale).is_some_and(|bytes| bytes.unsigned_abs() < 1 << 37);
                    require!(stays_near, Fault::WildPointer);
                    cells[*to as usize] = Formula::Offset(*scale).apply(base, index);
                }
                Instruction::Compute => {
                    let computation = code.computations[site!() as usize].expect("it was compiled from one");
                    let (left, right) = (cells[computation.left as usize], cells[computation.right as usize]);
                    if let Formula::Convert(source, target) = computation.formula {
                        if source.domain == Domain::Pointer || target.domain == Domain::Pointer {
                            require!(self.note_conversion(left, target.domain == Domain::Pointer), Fault::WildPointer);
                        }
                        if source.domain == Domain::Float && target.domain != Domain::Float {
                            require!(target.fits(float_value(left, source.width)), Fault::BadConversion);
                        }
                    }
                    cells[computation.to as usize] = computation.formula.apply(left, right);
                }
                Instruction::Distance(Operands { to, left, right, .. }) => {
                    cold_path();
                    let (left, right) = (value!(*left), value!(*right));
                    if address::object(left.bits) == address::object(right.bits) {
                        assign!(*to, self.symbolic.binary(BinaryOperator::Subtract, 64, left, right));
                    } else {
                        here!(environment.unrelated_pointers(self, left.bits, right.bits));
                        assign!(*to, here!(self.distance_of_addresses(left, right)));
                    }
                }
                Instruction::CheckIndex { index, limit } => {
                    let (index, limit) = (value!(*index), value!(*limit));
                    if TERMS {
                        self.symbolic.check_below(site!(), index, limit, 64, Fault::OutOfBounds);
                    }
                    require!(index.bits < limit.bits, Fault::OutOfBounds);
                }
                Instruction::View { pointer, target } => {
                    here!(environment.view(self, cells[*pointer as usize], *target))
                }
                Instruction::Load8(access) => load!(access, 1),
                Instruction::Load16(access) => load!(access, 2),
                Instruction::Load32(access) => load!(access, 4),
                Instruction::Load64(access) => load!(access, 8),
                Instruction::LoadEncoded(access) => {
                    load!(access, |at| self.memory.load_plain_scalar(at, access.scalar))
                }
                Instruction::StoreEncoded(access) => {
                    store!(access, |at, bits| self.memory.store_plain_scalar(at, access.scalar, bits))
                }
                Instruction::Narrow(Operands { to, left, .. }) => {
                    cold_path();
                    self.note_conversion(cells[*left as usize], false);
                    assign!(*to, here!(self.stored_form(value!(*left), dtl_ir::Scalar::POINTER)));
                }
                Instruction::Widen(Operands { to, left, .. }) => {
                    cold_path();
                    let pointer = self.widen(value!(*left));
                    require!(self.note_conversion(pointer.bits, true), Fault::WildPointer);
                    assign!(*to, pointer);
                }
                Instruction::LoadVolatile(access) => {
                    let address = self.symbolic.displace(value!(access.address), access.offset.into());
                    here!(environment.before_volatile_read(self, address.bits, access.scalar));
                    match self.memory.load_plain_scalar(address.bits, access.scalar).filter(|_| address.term.is_none())
                    {
                        Some(bits) => assign!(access.value, bits.into()),
                        None => assign!(access.value, here!(self.load(environment, address, access.scalar))),
                    }
                }
                Instruction::Store8(access) => store!(access, 1),
                Instruction::Store16(access) => store!(access, 2),
                Instruction::Store32(access) => store!(access, 4),
                Instruction::Store64(access) => store!(access, 8),
                Instruction::LoadBits(access, field) => {
                    let address = self.symbolic.displace(value!(access.address), access.offset.into());
                    assign!(access.value, here!(self.load_bits(environment, address, *field)));
                }
                Instruction::StoreBits(access, field) => {
                    let address = self.symbolic.displace(value!(access.address), access.offset.into());
                    here!(self.store_bits(environment, address, *field, value!(access.value)));
                }
                Instruction::Copy { destination, source, size } => {
                    here!(self.copy(environment, value!(*destination), value!(*source), *size));
                }
                Instruction::Zero { destination, size } => {
                    here!(self.fill(environment, value!(*destination), 0.into(), *size));
                }
                Instruction::Forget { address, has_ended } => {
                    cold_path();
                    let local = address::object(cells[*address as usize]);
                    self.memory.states_mut(local).fill(UNINITIALISED);
                    self.ended_locals.retain(|&own| own != local);
                    self.ended_locals.extend(has_ended.then_some(local));
                }
                Instruction::Allocate { to, size } => {
                    let address = here!(self.allocate_on_stack(value!(*size)));
                    frame.allocations.push(address::object(address));
                    assign!(*to, address.into());
                }
                Instruction::VariadicStart { list } => {
                    here!(self.fill(
                        environment,
                        value!(*list),
                        0.into(),
                        self.memory.layout.argument_list_bytes.into()
                    ));
                    here!(self.store(environment, value!(*list), dtl_ir::Scalar::POINTER, frame.extras.into()));
                }
                Instruction::VariadicNext { to, list, ty } => {
                    assign!(*to, here!(self.next_argument(environment, value!(*list), *ty)));
                }
                Instruction::Probe(probe) => {
                    let (left, right) = (value!(probe.left), value!(probe.right));
                    let holds = probe.comparison.apply(probe.scalar, left.bits, right.bits);
                    self.coverage.branch(probe, holds, left.bits, right.bits);
                    if TERMS {
                        self.symbolic.probe(site!(), probe, holds, left, right);
                    }
                }
                Instruction::Jump(target) => jump!(*target),
                Instruction::Branch(branch) => {
                    branch!(
                        branch,
                        branch.holds_for_integers(cells[branch.left as usize], cells[branch.right as usize])
                    )
                }
                Instruction::EqualityBranch(branch) => {
                    let is_equal = cells[branch.left as usize] == cells[branch.right as usize];
                    branch!(branch, is_equal == (branch.comparison == Comparison::Equal))
                }
                Instruction::CarefulBranch(branch) => {
                    let (left, right) = (cells[branch.left as usize], cells[branch.right as usize]);
                    if branch.scalar.domain == Domain::Pointer && address::object(left) != address::object(right) {
                        here!(environment.unrelated_pointers(self, left, right));
                    }
                    branch!(branch, branch.comparison.apply(branch.scalar, left, right))
                }
                Instruction::Switch(table) => {
                    let table = &code.switches[*table as usize];
                    let (target, goal) = table.edge(cells[table.value as usize]);
                    self.coverage.reach(goal);
                    if TERMS {
                        self.symbolic.switch(site!(), table, value!(table.value), goal);
                    }
                    jump!(target)
                }
                Instruction::Call(call) => {
                    self.steps += (straight_rest - rest.len() - 1) as u64 + CALL_STEPS;
                    (self.site, frame.site) = (site!(), site!() + 1);
                    return Ok(Transfer::Call(*call));
                }
                Instruction::Return(value) => {
                    self.steps += (straight_rest - rest.len() - 1) as u64;
                    self.site = site!();
                    return Ok(Transfer::Return(value.map(|cell| value!(cell))));
                }
                Instruction::Unreachable => require!(false, Fault::Unreachable),
                Instruction::Unsupported(reason) => here!(Err(self.unsupported(&code.reasons[*reason as usize]))),
            }
        }
    }
}

/// What a call and its return cost, in ordinary instructions.
const CALL_STEPS: u64 = 16;
