//! Stores that leave a place as it was, as `count = 0` does in a fresh object. They show only if the row puts something
//! else there first.

use super::observe::{Change, Root};
use super::runner::Runner;
use super::{Input, Leaf, Shape, Source, field_at};
use dtl_ir::{Domain, Rank, TypeId, TypeKind, float_bits};
use dtl_vm::memory::PLAIN;

/// The most places that one row fills for this.
const PLACE_LIMIT: usize = 4;

impl Runner<'_> {
    /// After [`Self::observe`]: fills some places that the run wrote without reading or changing them, and adds them to
    /// its changes. `stated` are the leaves that the row spells although the run did not read them, and gains these.
    pub fn expose_invisible_stores(
        &self,
        input: &mut Input,
        changes: &mut Vec<Change>,
        stated: &mut Vec<Leaf>,
        shows_insides: bool,
    ) {
        let (program, limit) = (self.machine.program, stated.len() + PLACE_LIMIT);
        for (root, memory) in self.inputs.roots(&self.machine) {
            let Some((element, source)) = self.settable(input, root).filter(|_| shows_insides || self.is_public(root))
            else {
                continue;
            };
            let change = changes.iter().position(|change| change.root == root);
            // The NUL after a string, or a zero among other numbers, is seen with them.
            if change.is_some_and(|change| changes[change].is_freed || program.types.record(element).is_none()) {
                continue;
            }
            let mut bytes = change.map(|change| changes.remove(change).bytes).unwrap_or_default();
            let has_changes = !bytes.is_empty();
            let object = match root {
                Root::Object(object) => Some(object),
                Root::Variable(variable) => input.variable(variable),
            };
            let mut is_invisible: Vec<bool> =
                self.machine.memory.states(memory).iter().map(|&state| state == PLAIN).collect();
            let known = self
                .log()
                .leaves
                .iter()
                .chain(&*stated)
                .filter(|leaf| Some(leaf.object) == object && leaf.shape != Shape::Length);
            let scripted = self.log().volatiles.iter().filter(|own| Some(own.object) == object && own.last.is_some());
            let taken = known
                .flat_map(|leaf| leaf.offset..leaf.offset + leaf.size)
                .chain(scripted.map(|place| place.offset))
                .chain(self.log().blank_reads.iter().filter(|(own, _)| *own == memory).map(|(_, offset)| *offset))
                .chain(bytes.iter().map(|(offset, _)| *offset));
            taken.for_each(|offset| is_invisible.get_mut(offset as usize).into_iter().for_each(|flag| *flag = false));

            for offset in (0..is_invisible.len()).filter(|&offset| is_invisible[offset]) {
                let field = field_at(&program.types, element, offset as u32, false)
                    .filter(|field| field.offset == offset as u32);
                let Some((ty, scalar)) = field.and_then(|field| Some((field.ty?, program.types.scalar(field.ty?)?)))
                else {
                    continue;
                };
                // The same goes for the end of a string in a struct.
                if has_changes && program.types.integer(ty).is_some_and(|own| own.rank == Rank::PlainChar) {
                    continue;
                }
                let range = offset..offset + program.types.layout.stored_size(scalar);
                if stated.len() == limit {
                    break;
                } else if is_invisible.get(range.clone()).is_some_and(|flags| !flags.contains(&false)) {
                    let written = &self.machine.memory.bytes(memory)[range];
                    stated.push(self.fill(
                        input,
                        root,
                        source,
                        (offset as u32, ty),
                        program.types.layout.number(written),
                    ));
                    bytes.push((offset as u32, written[0]));
                }
            }
            bytes.sort_unstable();
            let position = change.unwrap_or(changes.len());
            changes.splice(position..position, (!bytes.is_empty()).then_some(Change { root, bytes, is_freed: false }));
        }
    }

    /// The type of the elements of what a row can both set and name.
    fn settable(&self, input: &Input, root: Root) -> Option<(TypeId, Source)> {
        let program = self.machine.program;
        match root {
            Root::Object(object) => {
                let region = self.log().regions.iter().find(|region| region.object == object)?;
                (region.source != Source::Stub).then_some((input.object(object).element, Source::Target))
            }
            Root::Variable(id) if self.schema().is_input[id.index()] && Some(id) != self.schema().errno => {
                match *program.types.kind(program.variable(id).ty) {
                    TypeKind::Array { element, length } => length.map(|_| (element, Source::Variable(id))),
                    _ => Some((program.variable(id).ty, Source::Variable(id))),
                }
            }
            Root::Variable(_) => None,
        }
    }

    /// Gives a place another value than the one that the run writes there.
    fn fill(&self, input: &mut Input, root: Root, source: Source, (offset, ty): (u32, TypeId), written: u64) -> Leaf {
        let (program, types) = (self.machine.program, &self.machine.program.types);
        let object = match root {
            Root::Object(object) => object,
            Root::Variable(id) => input.variable(id).unwrap_or_else(|| input.add_variable(program, id)),
        };
        let (shape, bits) = match types.scalar(ty).filter(|scalar| scalar.domain != Domain::Pointer) {
            None => (Shape::Pointer, u64::from(written == 0)),
            Some(scalar) if written != 0 => (Shape::Number(scalar), 0),
            Some(scalar) if scalar.domain == Domain::Float => (Shape::Number(scalar), float_bits(1.0, scalar.width)),
            Some(scalar) if types.integer(ty).is_some_and(|integer| integer.rank == Rank::PlainChar) => {
                (Shape::Number(scalar), b'x'.into())
            }
            Some(scalar) => (Shape::Number(scalar), 1),
        };
        let size = types.scalar(ty).map_or(1, |scalar| types.layout.stored_size(scalar)) as u32;
        let leaf = Leaf { object, offset, ty, shape, bits, source, size };
        if shape == Shape::Pointer {
            let pointer = if bits == 0 { super::Pointer::Null } else { input.fresh_target(types, object, ty) };
            input.point(&leaf, pointer);
        } else {
            input.set(types, &leaf, bits);
        }
        leaf
    }
}
