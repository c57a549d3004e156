//! How a row names the registers that its run touches, and what it asks about them.

use super::checks::ask;
use super::names::{Place, words};
use super::{Author, Writer};
use crate::search::input::{DeviceRecord, Input, Leaf, Pointer, Shape, Source};
use crate::table::speller::Speller;
use dtl_c::Unit;
use dtl_grammar::{Clause, Expression};
use dtl_ir::{DataLayout, VariableId, address};
use dtl_vm::memory::UNREAD;

/// With more writes to one register than this, the row says that it leaves them out.
const WRITE_LIMIT: u32 = 256;
/// So many NULL pointers are tried as buffers for a register.
const BUFFER_TRIALS: usize = 8;

/// A `map` line covers whole blocks of this size.
pub fn page_size(layout: &DataLayout) -> u64 {
    if layout.pointer_bytes == 2 { 0x100 } else { 0x1000 }
}

#[derive(Clone)]
pub struct RegisterName {
    /// It means the same anywhere.
    general: Expression,
    /// The source's words, if they need the parameters of the row.
    in_row: Option<Expression>,
    /// Only a cast could say it.
    is_raw: bool,
}

/// Whether C text means this register at the end of the unit.
fn means(unit: &mut Unit, text: &str, device: &DeviceRecord) -> bool {
    let expression = (!text.is_empty() && !text.contains('`')).then(|| unit.expression(text, &[]).ok()).flatten();
    expression.is_some_and(|expression| {
        let width = unit.program.types.scalar(expression.ty).map(|scalar| scalar.width);
        let place = expression.place.filter(|place| place.field.is_none());
        place.and_then(|place| place.constant_address) == Some(device.address) && width == Some(device.scalar.width)
    })
}

/// In backticks, unless the table's own grammar reads it.
fn from_source(text: &str) -> Expression {
    let is_plain = text.chars().all(|part| part.is_ascii_alphanumeric() || "_->.[](), ".contains(part));
    if is_plain && !text.starts_with('(') { Expression::from_c(text) } else { Expression::verbatim(text) }
}

impl Author<'_> {
    /// One for each device of the last run.
    pub(super) fn register_names(&self, unit: &mut Unit, input: &Input) -> Vec<RegisterName> {
        let (program, code, log) = (self.runner.machine.program, self.runner.machine.code, self.runner.log());
        let name = |device: &DeviceRecord| {
            let (step, text) = (&input.steps[device.step as usize], program.words(code.source(device.site).1));
            let named = |general| RegisterName { general, in_row: None, is_raw: false };
            if means(unit, &text, device) {
                return named(from_source(&text));
            }
            if let Some(name) = self.speller.peripherals.register(&program.types, device.address, device.scalar.width) {
                return named(name);
            }
            let number = |word: &str| {
                let position = program.function(step.function).parameter_names.iter().position(|name| name == word)?;
                let is_it =
                    |leaf: &&Leaf| leaf.object == step.arguments[position] && matches!(leaf.shape, Shape::Number(_));
                log.leaves.iter().find(is_it).map(|leaf| format!("{:#X}", leaf.bits))
            };
            let pieces = text.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
            let with_number = |piece: &str| {
                let word = words(piece).next().unwrap_or_default();
                number(word).map_or_else(|| piece.to_owned(), |number| number + &piece[word.len()..])
            };
            let with_numbers: String = pieces.map(with_number).collect();
            if !text.starts_with(['*', '(']) && means(unit, &with_numbers, device) {
                return RegisterName { in_row: Some(from_source(&text)), ..named(from_source(&with_numbers)) };
            }
            let ty = program.types.layout.sized_integer((device.scalar.width / 8).into(), false).map(|own| own.name());
            let cast = format!("*(volatile {} *)0x{:08X}", ty.unwrap_or_default(), device.address);
            RegisterName { is_raw: true, ..named(Expression::verbatim(cast)) }
        };
        log.devices.iter().map(name).collect()
    }

    /// Gives an object to each pointer that is NULL only by default and whose value goes into a register.
    pub(super) fn give_buffers_to_registers(&mut self, input: &mut Input) {
        let types = &self.runner.machine.program.types;
        if !types.layout.has_narrow_pointers() {
            return;
        }
        let outcome = self.runner.run(input, false);
        let (log, path) = (self.runner.log(), self.runner.machine.coverage.reached.clone());
        let is_unset = |leaf: &&Leaf| {
            leaf.source != Source::Stub && matches!(input.pointer(leaf), Some(Pointer::Unset | Pointer::Null))
        };
        let trials = if log.devices.iter().any(|own| own.writes > 0) { BUFFER_TRIALS } else { 0 };
        for leaf in log.leaves.iter().filter(is_unset).take(trials).copied().collect::<Vec<_>>() {
            let mut other = input.clone();
            let target = other.fresh_target(types, leaf.object, leaf.ty);
            other.point(&leaf, target);
            if self.runner.run(&mut other, false) == outcome && self.runner.machine.coverage.reached == path {
                let (log, memory) = (self.runner.log(), &self.runner.machine.memory);
                let is_it = |own: &&Leaf| (own.object, own.offset) == (leaf.object, leaf.offset);
                let object = log.leaves.iter().find(is_it).map(|own| address::object(own.bits));
                if log.devices.iter().any(|own| Some(address::object(memory.widen(own.last_written))) == object) {
                    *input = other;
                }
            }
        }
    }
}

impl Writer<'_> {
    pub(super) fn register(&self, device: &DeviceRecord) -> Expression {
        let through = |leaf: &Leaf| {
            let (Pointer::Number(_) | Pointer::Fixed(_)) = self.input.pointer(leaf)? else { return None };
            let (target, offset) = (self.types.pointee(leaf.ty)?, device.address.checked_sub(leaf.bits)?);
            let place = Place::new(self.leaf_place(leaf)?.lvalue.dereferenced(), target, offset as u32);
            let place = place.descend(self.types, None, |_| false);
            let is_whole =
                place.offset == 0 && !place.is_bit_field && self.types.scalar(place.ty)?.width == device.scalar.width;
            (is_whole && offset < self.types.size(target)?).then_some(place.lvalue)
        };
        let position = self.log.devices.iter().position(|own| std::ptr::eq(own, device)).unwrap_or_default();
        let RegisterName { general, in_row, is_raw } = self.register_names[position].clone();
        let in_row = in_row.or_else(|| self.log.leaves.iter().filter(|_| is_raw).find_map(through));
        in_row.filter(|_| self.is_row && device.step as usize + 1 == self.input.steps.len()).unwrap_or(general)
    }

    /// The `given` of a step's registers.
    pub(super) fn registers(&self, step: usize) -> Vec<Clause> {
        let setting = |device: &DeviceRecord| {
            let mut registers = self.input.steps[step].registers.iter();
            let register = registers
                .find(|register| (register.address, register.scalar.width) == (device.address, device.scalar.width))?;
            let mut values: Vec<u64> = self.leaves(register.values).iter().map(|leaf| leaf.bits).collect();
            while values.len() > 1 && values[values.len() - 1] == values[values.len() - 2] {
                values.pop();
            }
            let (name, spell) =
                (self.register(device), |bits| self.speller.in_register(device.address, Speller::bits(bits)));
            match &values[..] {
                [] => None,
                [only] if register.is_plain || device.writes == 0 => {
                    (*only != 0 || step > 0).then(|| Clause::equal(name, spell(*only)))
                }
                _ => Some(Clause::equal(
                    Expression::builtin("reads").call(vec![name]),
                    Expression::array(values.into_iter().map(spell).collect()),
                )),
            }
        };
        self.log.devices.iter().filter(|device| device.step as usize == step).filter_map(setting).collect()
    }

    pub(super) fn register_checks(&self, step: usize) -> Vec<Clause> {
        let memory = &self.runner.machine.memory;
        let check = |device: &DeviceRecord| {
            let name = self.register(device);
            self.leaves_out.set(self.leaves_out.get() || device.writes > WRITE_LIMIT);
            let mut registers = self.input.steps[step].registers.iter();
            let is_scripted = registers.any(|register| register.address == device.address && !register.is_plain);
            let holds_address = device.scalar.width == self.types.layout.pointer_bytes * 8
                && self.runner.machine.used_address()
                && memory.widen(device.last_written) != device.last_written;
            match () {
                _ if holds_address => ask(name.cast("void *").parenthesized()),
                _ if device.writes <= WRITE_LIMIT || is_scripted => ask(Expression::builtin("writes").call(vec![name])),
                _ => ask(name),
            }
        };
        self.log.devices.iter().filter(|device| device.step as usize == step && device.writes > 0).map(check).collect()
    }

    /// A call that has touched the mask of interrupts has to leave it right, also if that is as it was.
    pub(super) fn processor_checks(&self) -> impl Iterator<Item = Clause> {
        let variables = self.program.variables.iter().enumerate().filter(|&(position, variable)| {
            let states =
                || self.runner.machine.memory.states(address::object(address::of_variable(VariableId::new(position))));
            dtl_c::is_processor_register(variable)
                && ["mask", "basepri"].iter().any(|end| variable.name.ends_with(end))
                && states().iter().any(|&state| state != UNREAD)
        });
        variables.map(|(_, variable)| ask(Expression::name(&variable.name)))
    }
}
