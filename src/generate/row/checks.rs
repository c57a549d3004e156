//! The `then` of a step: a `?` for what its path changes, prints and calls.

use super::Writer;
use super::calls::called;
use super::names::{Base, Place};
use crate::search::input::{Change, ObjectId, Root, RunResult, element_size, spare_rooms};
use crate::table::roles;
use crate::table::speller::is_printable;
use dtl_grammar::{BinaryOperator, Clause, Expression, ExpressionKind};
use dtl_ir::{Origin, Rank, TypeId, TypeKind, VariableId, VariableScope, address};

/// With more places or printed bytes than this, the row says that it leaves some out.
const PLACE_LIMIT: usize = 48;
const PRINTED_LIMIT: usize = 4000;
/// A longer array is checked by its CRC, unless it is text.
const ELEMENT_LIMIT: u32 = 32;
/// So many changed elements of an array are checked one by one, if they lie far apart.
const FEW_ELEMENTS: usize = 4;

impl Writer<'_> {
    pub fn checks(&self, step: usize, changes: &[Change], outcome: RunResult) -> Vec<Clause> {
        let (mut checks, is_last) = (Vec::new(), step + 1 == self.input.steps.len());
        if outcome.is_ok() {
            let telling = self.contrast.changes.iter().take(1);
            let all = changes.iter().filter(|change| !change.is_freed).chain(telling);
            for change in all.filter(|change| !self.address_holders.contains(&change.root)) {
                let is_public = self.runner.is_public(change.root);
                let mut own = if is_public || self.shows_insides {
                    self.changed_places(change, changes, is_last)
                } else {
                    Vec::new()
                };
                own.retain(|check| {
                    checks.iter().all(|known| !takes_in(known, &check.subject))
                        && self.is_worth_checking(&check.subject)
                });
                self.is_internal.set(self.is_internal.get() || !is_public && !own.is_empty());
                checks.extend(own);
            }
            self.leaves_out.set(self.leaves_out.get() || checks.len() > PLACE_LIMIT);
            checks.truncate(PLACE_LIMIT);
            for check in if is_last {
                self.sight_checks().into_iter().chain(self.processor_checks()).collect()
            } else {
                Vec::new()
            } {
                let is_new = checks.iter().all(|known| known.subject != check.subject);
                checks.extend((is_new && self.is_worth_checking(&check.subject)).then_some(check));
            }
        }
        // What is written before a reset is all that such a call does.
        if outcome.is_ok() || outcome == Err(dtl_vm::Stop::Stopped) {
            checks.extend(self.register_checks(step));
        }
        let streams = ["stdout", "stderr"].map(|stream| ask(Expression::builtin(stream)));
        // What a failed `assert` prints names the program and the folder, so it is not worth checking.
        if let Some(call) =
            self.log.last_call.as_ref().filter(|_| is_last && outcome != Err(dtl_vm::Fault::FailedAssert.into()))
        {
            for ((check, output), before) in streams.iter().zip(self.runner.machine.output()).zip(call.printed) {
                self.leaves_out.set(self.leaves_out.get() || output.len() - before > PRINTED_LIMIT);
                checks.extend((1..=PRINTED_LIMIT).contains(&(output.len() - before)).then(|| check.clone()));
            }
        }
        let silent = streams.into_iter().zip(self.contrast.is_silent);
        checks.extend(silent.filter(|(_, is_silent)| *is_silent).map(|(check, _)| check));
        checks.extend(self.call_checks(step));
        checks.extend(self.contrast.uncalled.and_then(|stub| self.callee_name(stub)).map(|name| called(name, 0)));
        checks
    }

    /// Spare room and scratch space are nobody's business.
    fn is_worth_checking(&self, subject: &Expression) -> bool {
        let is_scratch =
            |part: &Expression| matches!(&part.kind, ExpressionKind::Name(name) if roles::is_scratch(name));
        // Room that the caller has asked for is the caller's business.
        let function = self.input.steps.last().map(|step| self.program.function(step.function));
        let is_asked_for = |name: &String| {
            function.is_some_and(|own| own.name.contains(name.as_str()) || own.parameter_names.contains(name))
        };
        let is_room = matches!(&subject.kind, ExpressionKind::Member { member, .. } if roles::is_capacity(&member.text) && !is_asked_for(&member.text));
        let is_buffer = !matches!(subject.kind, ExpressionKind::Unary(..) | ExpressionKind::Member { .. });
        let is_parameter = |part: &Expression| {
            let names = self.input.steps.last().map(|step| &self.program.function(step.function).parameter_names);
            is_scratch(part)
                && matches!(&part.kind, ExpressionKind::Name(name) if names.is_some_and(|names| names.contains(name)))
        };
        !(is_room || self.macros.hide_a_member_of(subject) || is_buffer && subject.find(&is_parameter).is_some())
    }

    /// Whether the expression that names an object still leads to it after the call.
    fn is_still_named(&self, object: ObjectId, changes: &[Change]) -> bool {
        let Some((holder, offset)) = self.names.objects.get(&object).and_then(|name| name.owner) else {
            // The parameters of earlier steps are out of scope.
            return !self.input.steps.iter().rev().skip(1).any(|step| step.arguments.contains(&object));
        };
        let is_holder = |change: &&Change| match change.root {
            Root::Object(other) => other == holder,
            Root::Variable(variable) => self.input.variable(variable) == Some(holder),
        };
        let is_moved = |change: &Change| {
            change.is_freed
                || change
                    .bytes
                    .iter()
                    .any(|(byte, _)| (offset..offset + u32::from(self.types.layout.pointer_bytes)).contains(byte))
        };
        !changes.iter().find(is_holder).is_some_and(is_moved) && self.is_still_named(holder, changes)
    }

    /// Whether a stub's `do` sets the variable. Checking that value would test only the row itself.
    fn is_set_by_stub(&self, variable: VariableId) -> bool {
        let answers = self.input.steps.iter().flat_map(|step| &step.scripts).flat_map(|script| &script.answers);
        answers
            .flat_map(|answer| &answer.effects)
            .any(|(own, object)| *own == variable && !self.leaves(*object).is_empty())
    }

    fn changed_places(&self, change: &Change, changes: &[Change], is_last: bool) -> Vec<Clause> {
        let offsets: Vec<u32> = change.bytes.iter().map(|(offset, _)| *offset).collect();
        let mut checks = Vec::new();
        let place = |offset: u32| match change.root {
            Root::Object(object) => self.place(object, offset).filter(|_| self.is_still_named(object, changes)),
            Root::Variable(id) => {
                let (variable, last) = (self.program.variable(id), self.input.steps.last()?.function);
                let is_visible = variable.scope == VariableScope::File
                    && (!matches!(variable.origin, Origin::Model | Origin::Linked)
                        || Some(id) == self.runner.schema().errno)
                    && !(self.is_row && self.program.function(last).parameter_names.contains(&variable.name))
                    && !self.is_set_by_stub(id);
                is_visible.then(|| Place::new(Expression::name(&variable.name), variable.ty, offset))
            }
        };
        if let Root::Object(object) = change.root
            && let Some(check) = self.buffer_check(object, &offsets, changes)
        {
            return vec![check];
        }
        let mut next = 0;
        while let Some(&offset) = offsets.get(next).filter(|_| checks.len() <= PLACE_LIMIT) {
            let Some(start) = place(offset) else { break };
            let within = |place: &Place| {
                let (start, size) = (offset - place.offset, self.types.size(place.ty).unwrap_or(u32::MAX.into()));
                offsets[next..]
                    .iter()
                    .map(move |later| later - start)
                    .take_while(move |&inside| u64::from(inside) < size)
                    .collect::<Vec<_>>()
            };
            // Of the string in an array of characters.
            let text_length = |place: &Place| {
                let TypeKind::Array { element, length } = *self.types.kind(place.ty) else { return None };
                self.types.integer(element).filter(|own| own.rank == Rank::PlainChar && is_last)?;
                let at = self.address_of(change.root, offset - place.offset)?;
                let bytes =
                    self.runner.machine.memory.bytes(address::object(at)).get(address::offset(at) as usize..)?;
                let text =
                    bytes.iter().position(|&byte| byte == 0).filter(|&text| (text as u64) < length.unwrap_or(0))?;
                Some(text as u32)
            };
            let as_array = |place: &Place| match self.types.kind(place.ty) {
                TypeKind::Array { length: Some(1), .. } => None,
                TypeKind::Array { element, .. } => {
                    let (changed, text) = (within(place), text_length(place));
                    // What lies past the end of a string is no array worth showing.
                    text.is_none_or(|text| place.offset <= text).then_some(())?;
                    let count = text.unwrap_or(changed.last()? / element_size(self.types, *element)) + 1;
                    self.array_check(&place.lvalue, *element, &changed, count, text.is_some())
                }
                _ => None,
            };
            // What `setjmp` saves is private to the C library, so it gets no check.
            let is_opaque = |place: &Place| {
                self.types.record(place.ty).is_some_and(|record| record.tag.as_deref() == Some("__jmp_buf_tag"))
            };
            let is_leftover = |place: &Place| {
                text_length(place).is_some_and(|text| place.offset > text) && within(place).len() > FEW_ELEMENTS
            };
            let leftover = start.clone().descend(self.types, None, is_leftover);
            if is_leftover(&leftover) {
                next += within(&leftover).len();
                continue;
            }
            let place = start.descend(self.types, self.viewed_type(change.root, offset), |place| {
                is_opaque(place) || as_array(place).is_some()
            });
            let is_scalar = self.types.scalar(place.ty).is_some() && !self.is_past_member(change.root, offset, &place);
            let question = |place: &Place| {
                let at = self.address_of(change.root, offset - place.offset).filter(|_| is_last);
                self.question(place.ty, at.and_then(|at| self.runner.machine.memory.load_pointer(at)).unwrap_or(0))
            };
            let check = as_array(&place)
                .or_else(|| self.cursor_check(change.root, offset - place.offset, &place))
                .or_else(|| is_scalar.then(|| Clause::equal(place.lvalue.clone(), question(&place))));
            let checked =
                within(&place).into_iter().take_while(|&own| text_length(&place).is_none_or(|text| own <= text));
            next += if place.is_bit_field || check.is_none() { 1 } else { checked.count().max(1) };
            let is_room = is_last
                && self.types.integer(place.ty).is_some()
                && self.holds_spare_room(change.root, offset - place.offset, place.ty);
            checks.extend(check.filter(|check| !is_room && !checks.contains(check)));
        }
        checks
    }

    /// Whether this byte of a union lies past the member in use, and only a pointer or a float would show it.
    fn is_past_member(&self, root: Root, offset: u32, place: &Place) -> bool {
        self.types.integer(place.ty).is_none()
            && self.types.is_in_union(self.type_of(root), offset.into())
            && self.viewed_type(root, offset).is_none()
            && self.viewed_type(root, offset - place.offset).is_some()
    }

    fn type_of(&self, root: Root) -> TypeId {
        match root {
            Root::Object(object) => self.input.object(object).element,
            Root::Variable(variable) => self.program.variable(variable).ty,
        }
    }

    /// Whether a number in a struct says how much room one of its blocks has.
    fn holds_spare_room(&self, root: Root, offset: u32, ty: TypeId) -> bool {
        let (machine, start) = (&self.runner.machine, self.address_of(root, 0).unwrap_or(0));
        let value = self
            .types
            .scalar(ty)
            .and_then(|scalar| machine.memory.load_plain_scalar(start + u64::from(offset), scalar));
        value.is_some_and(|value| spare_rooms(machine, start, self.type_of(root)).contains(&value))
    }

    fn address_of(&self, root: Root, offset: u32) -> Option<u64> {
        let start = match root {
            Root::Variable(variable) => address::of_variable(variable),
            Root::Object(object) => {
                address::of_object(self.log.regions.iter().find(|region| region.object == object)?.memory)
            }
        };
        Some(start + u64::from(offset))
    }

    /// The type of the member through which the run used this byte of a union.
    fn viewed_type(&self, root: Root, offset: u32) -> Option<TypeId> {
        let at = self.address_of(root, offset)?;
        let (&viewed, &ty) = self.log.views.range(..=at).next_back()?;
        (at - viewed < element_size(self.types, ty).into()).then_some(ty)
    }

    /// One check for all of an input that is an array of numbers. If its pointer has moved on, it is named as it was.
    fn buffer_check(&self, object: ObjectId, offsets: &[u32], changes: &[Change]) -> Option<Clause> {
        let name = self.names.objects.get(&object)?;
        let Base::Pointer { pointer, offset: 0, is_typed, .. } = name.base.as_ref()? else { return None };
        let (element, size) = (self.input.object(object).element, self.input.object(object).size);
        let (pointer, element) = match self.types.is_void(element) {
            true => (pointer.clone().cast("unsigned char *").parenthesized(), self.runner.schema().unsigned(8)),
            false => (is_typed.then(|| pointer.clone())?, element),
        };
        let has_moved = !self.is_still_named(object, changes);
        if has_moved && !name.owner.is_some_and(|(holder, _)| self.is_still_named(holder, changes)) {
            return None;
        }
        let bytes = self.runner.machine.memory.bytes(address::object(self.address_of(Root::Object(object), 0)?));
        let text = bytes.iter().take_while(|&&byte| is_printable(byte) || byte.is_ascii_whitespace()).count();
        let is_text =
            element_size(self.types, element) == 1 && text < bytes.len() && bytes[text..].iter().all(|&byte| byte == 0);
        let count = if is_text && text > 0 {
            (text as u32).max(*offsets.last()?) + 1
        } else {
            size / element_size(self.types, element)
        };
        let pointer = if has_moved { Expression::builtin("old").call(vec![pointer]) } else { pointer };
        let is_alone = count == 1 && self.types.scalar(element).is_some() && (has_moved || !is_typed);
        let alone = is_alone.then(|| ask(pointer.clone().dereferenced()));
        alone.or_else(|| {
            self.array_check(&pointer, element, offsets, count, is_text || has_moved && count <= ELEMENT_LIMIT)
        })
    }

    /// How far a pointer has moved along the input that it pointed into.
    fn cursor_check(&self, root: Root, offset: u32, place: &Place) -> Option<Clause> {
        let holder = match root {
            Root::Object(object) => object,
            Root::Variable(variable) => self.input.variable(variable)?,
        };
        let (old, _) =
            self.pointers(holder).find(|(leaf, _)| leaf.offset == offset && address::object(leaf.bits) != 0)?;
        let new = self.runner.machine.memory.load_pointer(self.address_of(root, offset)?)?;
        let has_size = self.types.pointee(place.ty).and_then(|target| self.types.size(target)).is_some();
        let old_value = Expression::builtin("old").call(vec![place.lvalue.clone()]);
        let is_input = self.log.regions.iter().any(|region| region.memory == address::object(new));
        (has_size && is_input && address::object(old.bits) == address::object(new))
            .then(|| ask(place.lvalue.clone().operation(BinaryOperator::Subtract, old_value)))
    }

    /// One check for so many elements of an array of numbers, unless only a few scattered ones have changed.
    fn array_check(
        &self,
        array: &Expression,
        element: TypeId,
        offsets: &[u32],
        count: u32,
        is_spelled: bool,
    ) -> Option<Clause> {
        self.types.scalar(element).filter(|_| self.types.pointee(element).is_none() && count > 1)?;
        let stride = element_size(self.types, element);
        let changed = offsets.chunk_by(|left, right| left / stride == right / stride).count();
        match count {
            _ if !is_spelled && changed <= FEW_ELEMENTS && changed as u32 * 3 < count => None,
            _ if is_spelled || count <= ELEMENT_LIMIT => {
                Some(Clause::equal(array.clone(), Expression::pending().repeated(count)))
            }
            _ => Some(ask(Expression::builtin("crc32").call(vec![array.clone(), Expression::decimal(count * stride)]))),
        }
    }
}

/// Whether a check asks about this place already, by itself or as an element of an array.
fn takes_in(check: &Clause, place: &Expression) -> bool {
    use ExpressionKind::{Index, Integer, Repeat};
    match (&place.kind, check.value.as_ref().map(|value| &value.kind)) {
        (Index { base, index }, Some(Repeat { count, .. })) if **base == check.subject => {
            matches!((&index.kind, &count.kind), (Integer(index), Integer(count)) if index < count)
        }
        _ => check.subject == *place,
    }
}

/// `subject = ?`.
pub fn ask(subject: Expression) -> Clause {
    Clause::equal(subject, Expression::pending())
}
