//! A `volatile` in ordinary memory keeps its value, unless the input says that it changes between reads.

use super::devices::READ_LIMIT;
use super::runner::InputEnvironment;
use super::{Region, RegionKind, Source, VolatileRecord, field_at};
use dtl_ir::{Domain, Scalar, address};
use dtl_vm::memory::UNREAD;
use dtl_vm::{Machine, Stop};

const PLACE_LIMIT: usize = 16;

impl InputEnvironment<'_> {
    /// Stores the value that the read is to find, as `$reads` does.
    pub fn interrupt(&mut self, machine: &mut Machine, at: u64, scalar: Scalar) -> Result<(), Stop> {
        let size = u32::from(scalar.width / 8);
        let Some(position) = machine.memory.position(at, size.into()) else { return Ok(()) };
        let is_unread = machine.memory.arena().1[position] == UNREAD;
        // A row can state the first value in the usual way.
        if is_unread && self.input.steps[self.log.step].interruptions.is_empty() {
            return Ok(());
        }
        let Some(number) = self.volatile_record(machine, at, scalar)? else { return Ok(()) };
        let VolatileRecord { object, offset, ty, reads, last, .. } = self.log.volatiles[number];
        let mut interruptions = self.input.steps[self.log.step].interruptions.iter();
        let Some(values) = interruptions.find(|own| (own.object, own.offset) == (object, offset)).map(|own| own.values)
        else {
            return Ok(());
        };
        let value = match last.filter(|_| reads >= READ_LIMIT) {
            Some(value) => value,
            None => {
                // A new read finds what it would have found anyway, so the run takes the path that it took before.
                if self.input.object(values).size <= reads * size {
                    let bits = match is_unread {
                        true => self.input.object(object).read(offset, size),
                        false => self
                            .program
                            .types
                            .layout
                            .number(&machine.memory.arena().0[position..position + size as usize]),
                    };
                    let values = self.input.object_mut(values);
                    values.write(reads * size, size, bits);
                    values.size = (reads + 1) * size;
                }
                self.read_leaf(machine, values, reads * size, ty, Source::Device)?
            }
        };
        let record = &mut self.log.volatiles[number];
        (record.reads, record.last) = (reads.saturating_add(1), Some(value));
        machine.note_approximation();
        machine.memory.touch(address::object(at));
        machine.put(position, size as usize, value);
        Ok(())
    }

    /// The position in the log of this place, if it is a number that a row can name and watch.
    fn volatile_record(&mut self, machine: &mut Machine, at: u64, scalar: Scalar) -> Result<Option<usize>, Stop> {
        let (memory, step, types) = (address::object(at), self.log.step as u32, &self.program.types);
        self.adopt_variable(machine, memory)?;
        let can_be_watched = |region: &&Region| match region.source {
            Source::Variable(id) => !self.program.variable(id).is_thread_local,
            source => source == Source::Target && region.kind == RegionKind::Growing,
        };
        let Some(&Region { object, .. }) = self.base_region(memory).filter(can_be_watched) else { return Ok(None) };
        let offset = address::offset(at) as u32;
        let places = &mut self.log.volatiles;
        let known = places.iter().position(|own| (own.step, own.object, own.offset) == (step, object, offset));
        if known.is_none() && places.len() < PLACE_LIMIT {
            let field = field_at(types, self.input.object(object).element, offset, false);
            let ty = field.filter(|field| field.offset == offset).and_then(|field| field.ty);
            places.extend(ty.map(|ty| VolatileRecord { step, object, offset, ty, reads: 0, last: None }));
        }
        let fits = |own: &VolatileRecord| {
            (own.step, own.object, own.offset) == (step, object, offset)
                && types.scalar(own.ty).is_some_and(|own| own.width == scalar.width && own.domain != Domain::Pointer)
        };
        Ok(places.iter().position(fits))
    }
}
