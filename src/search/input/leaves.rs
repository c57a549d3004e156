//! Lays input objects over memory, and gives each of their scalars its value when the run first reads it.

use super::runner::InputEnvironment;
use super::{
    Field, Leaf, Object, ObjectId, Pointer, Region, RegionKind, Shape, Source, Spot, element_size, field_at,
    field_of_type, stub_function,
};
use dtl_ir::{BinaryOperator, Domain, Integer, Rank, Scalar, TypeId, TypeKind, VariableId, address, mask};
use dtl_vm::memory::{ObjectKind, PLAIN, UNREAD};
use dtl_vm::{Machine, Stop, Value};

/// A pointer this many objects away from an argument or a variable starts out NULL.
const FRESH_DEPTH: usize = 4;
/// The most objects and scalars that one run may take from its input.
const REGION_LIMIT: usize = 300;
const LEAF_LIMIT: usize = 40_000;
/// What reading a leaf costs, in ordinary instructions.
const LEAF_STEPS: u64 = 20;
const COUNT: Scalar = Scalar::unsigned(8);
const NUMBER: Scalar = Scalar { domain: Domain::Signed, width: 32 };

impl InputEnvironment<'_> {
    /// The address of an input object, which gets its memory when a run first needs it.
    pub fn place(
        &mut self,
        machine: &mut Machine,
        object: ObjectId,
        kind: ObjectKind,
        source: Source,
    ) -> Result<u64, Stop> {
        if let Some(&address) = self.addresses.get(object.index()).filter(|&&address| address != 0) {
            return Ok(address);
        }
        let size = self.input.object(object).size;
        let address = machine.allocate(kind, size.into(), UNREAD)?;
        self.addresses.resize(self.addresses.len().max(object.index() + 1), 0);
        self.addresses[object.index()] = address;
        let kind = if kind == ObjectKind::Heap { RegionKind::Growing } else { RegionKind::Whole };
        self.lay(object, address, size, kind, source)?;
        Ok(address)
    }

    pub fn lay(&mut self, object: ObjectId, at: u64, size: u32, kind: RegionKind, source: Source) -> Result<(), Stop> {
        if self.log.regions.len() >= REGION_LIMIT {
            return Err(Stop::Rejected);
        }
        let (memory, start) = (address::object(at), address::offset(at) as u32);
        self.top_region.resize(self.top_region.len().max(memory as usize + 1), None);
        let below = self.top_region[memory as usize].replace(self.log.regions.len() as u32);
        self.log.regions.push(Region {
            object,
            element: self.input.object(object).element,
            memory,
            start,
            end: start + size,
            kind,
            source,
            spares_pointers: false,
            below,
            is_used: false,
            view: None,
            is_read_around_core: false,
        });
        Ok(())
    }

    /// The positions of the regions over a memory object, the latest first.
    pub fn regions_over(&self, memory: u32) -> impl Iterator<Item = usize> {
        let top = self.top_region.get(memory as usize).copied().flatten();
        std::iter::successors(top, |&position| self.log.regions[position as usize].below)
            .map(|position| position as usize)
    }

    pub fn base_position(&self, memory: u32) -> Option<usize> {
        self.regions_over(memory).find(|&position| self.log.regions[position].kind != RegionKind::Written)
    }

    /// The region of the input object that this memory object is.
    pub fn base_region(&self, memory: u32) -> Option<&Region> {
        self.base_position(memory).map(|position| &self.log.regions[position])
    }

    fn input_variable(&self, memory: u32) -> Option<VariableId> {
        let variable = VariableId(memory.checked_sub(1)?);
        let is_resorted_to = || self.schema.is_last_resort[variable.index()] && self.input.variable(variable).is_some();
        (*self.schema.is_input.get(variable.index())? || is_resorted_to())
            .then_some(variable)
            .filter(|_| !self.is_left_alone(memory))
    }

    /// Whether this is a static variable that the input may not set.
    fn is_left_alone(&self, memory: u32) -> bool {
        self.input.is_genuine && memory > 0 && self.schema.interface.is_hidden(VariableId(memory - 1))
    }

    pub fn is_unsized_variable(&self, memory: u32) -> bool {
        let ty = self.input_variable(memory).map(|variable| self.program.variable(variable).ty);
        ty.is_some_and(|ty| matches!(self.program.types.kind(ty), TypeKind::Array { length: None, .. }))
    }

    /// Lays a variable's input object over it, unless that is done or it is no input.
    pub fn adopt_variable(&mut self, machine: &mut Machine, memory: u32) -> Result<(), Stop> {
        let Some(id) = self.input_variable(memory).filter(|_| self.base_position(memory).is_none()) else {
            return Ok(());
        };
        let kind = if self.is_unsized_variable(memory) { RegionKind::Growing } else { RegionKind::Whole };
        let object = self.input.variable(id).unwrap_or_else(|| self.input.add_variable(self.program, id));
        let size = self.input.object(object).size;
        if size as usize > machine.memory.bytes(memory).len() {
            machine.grow(memory, size.into(), UNREAD)?;
        }
        // What stubs wrote earlier must stay on top.
        let (position, written) = (self.log.regions.len() as u32, self.regions_over(memory).last());
        let top = self.top_region.get(memory as usize).copied().flatten();
        self.lay(object, address::of_object(memory), size, kind, Source::Variable(id))?;
        if let Some(written) = written {
            self.log.regions[written].below = Some(position);
            self.log.regions[position as usize].below = None;
            self.top_region[memory as usize] = top;
        }
        Ok(())
    }

    pub fn read_unread(&mut self, machine: &mut Machine, at: u64, size: u64, is_pointer: bool) -> Result<(), Stop> {
        let (memory, first) = (address::object(at), address::offset(at) as u32);
        self.adopt_variable(machine, memory)?;
        // Named members come first, so that no other member takes their bytes.
        let offsets = first..first + size as u32;
        for offset in self.named_offsets(memory, offsets.clone()).into_iter().chain(offsets) {
            if machine.memory.states(memory)[offset as usize] != UNREAD {
                continue;
            }
            let holds = |&position: &usize| {
                let Region { start, end, element, spares_pointers, .. } = self.log.regions[position];
                (start..end).contains(&offset)
                    && !(spares_pointers && super::is_in_pointer(&self.program.types, element, offset - start))
            };
            let position = self.regions_over(memory).find(holds);
            if position
                .map_or(self.is_left_alone(memory), |own| self.log.set_up.contains(&self.log.regions[own].object))
            {
                machine.memory.states_mut(memory)[offset as usize] = PLAIN;
                self.log.blank_reads.extend(self.observer.as_ref().map(|_| (memory, offset)));
                continue;
            }
            let position = position.ok_or(Stop::Rejected)?;
            self.place_in_container(position, offset.into(), true)?;
            self.log.regions[position].is_used = true;
            let Region { object, start, end, source, .. } = self.log.regions[position];
            let types = &self.program.types;
            let usual = self.field_at(self.input.object(object).element, offset - start, is_pointer);
            let named = || (offset == first).then(|| self.member_meant(machine, at, position)).flatten();
            let meant = self.unions.member_at(object, offset - start).or_else(named);
            if let Some(Field { offset: inside, ty: Some(ty) }) = meant {
                self.take_as_member(object, inside, ty);
                self.log.views.extend(self.observer.as_ref().map(|_| (at - u64::from(first) + u64::from(offset), ty)));
            }
            let field = meant.or(usual).map(|field| self.unshared_part(machine, position, field, offset));
            let Some(field) = field else {
                // Padding, or a type that we cannot vary, such as `__int128`.
                machine.note_approximation();
                machine.put(machine.memory.range(memory).start + offset as usize, 1, 0.into());
                continue;
            };
            let ty = field.ty.unwrap_or(self.schema.unsigned(8));
            let scalar = types.scalar(ty).unwrap_or(COUNT);
            let field_size = types.layout.stored_size(scalar) as u32;
            let value = self.read_leaf(machine, object, field.offset, ty, source)?;
            let is_copied = meant.is_none() && size > field_size.into();
            if is_copied && types.is_in_union(self.input.object(object).element, field.offset.into()) {
                self.log.unnamed.push((object, field.offset));
            }
            // Numbers that happen to spell one of our addresses would mean nothing to the compiled code. The lowest
            // byte of a pointer in a pool can spell none, and lets a row damage a block's header.
            let is_lowest_byte =
                field_size == 1 && (offset - first) as usize == types.layout.byte_position(0, size as usize);
            let is_in_pool = is_lowest_byte && matches!(source, Source::Variable(_));
            if is_pointer && value.bits != 0 && types.pointee(ty).is_none() && !is_in_pool {
                return Err(Stop::Rejected);
            }
            let value = machine.stored_form(value, scalar)?;
            let bytes = (start + field.offset) as usize..(start + field.offset + field_size).min(end) as usize;
            let base = machine.memory.range(memory).start;
            if bytes.len() == field_size as usize
                && machine.memory.states(memory)[bytes.clone()].iter().all(|&state| state == UNREAD)
            {
                machine.put(base + bytes.start, bytes.len(), value);
                if bytes == (first as usize..first as usize + size as usize) {
                    break;
                }
                continue;
            }
            // The run has overwritten part of this scalar.
            for (index, byte) in bytes.enumerate() {
                if machine.memory.states(memory)[byte] == UNREAD {
                    let piece = machine.symbolic.binary(
                        BinaryOperator::ShiftRightUnsigned,
                        64,
                        value,
                        (types.layout.byte_position(index, field_size as usize) as u64 * 8).into(),
                    );
                    machine.put(base + byte, 1, piece);
                }
            }
        }
        Ok(())
    }

    /// [`field_at`], which every run asks for the same few members.
    fn field_at(&mut self, element: TypeId, offset: u32, is_pointer: bool) -> Option<Field> {
        let types = &self.program.types;
        match types.integer(element) {
            Some(integer) => Some(Field { offset: offset & !(u32::from(integer.bytes) - 1), ty: Some(element) }),
            None => *self
                .fields
                .entry((element, offset, is_pointer))
                .or_insert_with(|| field_at(types, element, offset, is_pointer)),
        }
    }

    /// The scalar to read for the byte at `offset`. If another member of a union has given some of the field's bytes
    /// their values, it is a number made of the unread bytes only, so that no two leaves of an input overlap.
    fn unshared_part(&self, machine: &Machine, position: usize, field: Field, offset: u32) -> Field {
        let Region { object, start, memory, .. } = self.log.regions[position];
        let scalar = field.ty.and_then(|ty| self.program.types.scalar(ty));
        let size = scalar.map_or(1, |scalar| self.program.types.layout.stored_size(scalar));
        let (inside, end) = (offset - start, field.offset + size as u32);
        let is_unread = |from: u32, to: u32| {
            let states = machine.memory.states(memory).get((start + from) as usize..(start + to) as usize);
            to <= end && states.is_some_and(|states| states.iter().all(|&state| state == UNREAD))
        };
        let overlaps = |leaf: &Leaf| {
            leaf.object == object
                && leaf.shape != Shape::Length
                && leaf.offset < end
                && field.offset < leaf.offset + leaf.size
        };
        if is_unread(field.offset, end) || !self.log.leaves.iter().rev().any(overlaps) {
            return field;
        }
        let fits = |size: &u32| (inside - field.offset).is_multiple_of(*size) && is_unread(inside, inside + size);
        let size = [4, 2].into_iter().find(fits).unwrap_or(1);
        Field { offset: inside, ty: Some(self.schema.unsigned(size as u8 * 8)) }
    }

    /// The member of a union that the code names. `None` if it is partly read already.
    fn member_meant(&self, machine: &Machine, at: u64, position: usize) -> Option<Field> {
        let (types, (_, ty)) = (&self.program.types, self.last_view.filter(|(viewed, _)| *viewed == at)?);
        let (Region { object, start, memory, .. }, size) = (self.log.regions[position], element_size(types, ty));
        let inside = address::offset(at) as u32 - start;
        let field = field_of_type(types, self.input.object(object).element, inside, ty)?;
        let states = machine.memory.states(memory).get((start + inside) as usize..(start + inside + size) as usize)?;
        (field.offset == inside && states.iter().all(|&state| state == UNREAD)).then_some(field)
    }

    /// A variant of the input may have changed the tag, and left the pointer of another member.
    fn take_as_member(&mut self, object: ObjectId, inside: u32, ty: TypeId) {
        let types = &self.program.types;
        let is_stale = |target: TypeId| match self.input.object(object).pointer(inside) {
            Some(Pointer::Stub(_)) => types.function(target).is_none(),
            Some(Pointer::Into { object, offset, .. }) => self.input.is_punned(types, object, offset, target),
            _ => false,
        };
        if types.pointee(ty).is_some_and(is_stale) {
            self.input.object_mut(object).pointers.retain(|(offset, _)| *offset != inside);
        }
    }

    pub fn read_leaf(
        &mut self,
        machine: &mut Machine,
        object: ObjectId,
        offset: u32,
        ty: TypeId,
        source: Source,
    ) -> Result<Value, Stop> {
        if self.log.leaves.len() >= LEAF_LIMIT {
            return Err(Stop::Rejected);
        }
        machine.charge(LEAF_STEPS);
        let types = &self.program.types;
        let scalar = types.scalar(ty).ok_or(Stop::Rejected)?;
        let size = types.layout.stored_size(scalar) as u32;
        let (stored, spot) = (self.input.object(object).read(offset, size), (object, ty, Some(offset)));
        let may_be_address = size == u32::from(types.layout.pointer_bytes) && types.integer(ty).is_some();
        if let Some((target, inside)) = may_be_address.then(|| self.numbered_target(object, offset)).flatten() {
            let source_behind = if source == Source::Argument { Source::Target } else { source };
            let at = self.place(machine, target, ObjectKind::Heap, source_behind)? + u64::from(inside);
            let (number, flags) = (machine.number_of(at)?, self.variable(machine, spot, COUNT.width, stored & 0xFF));
            let flags =
                machine.symbolic.binary(BinaryOperator::And, scalar.width, flags, super::flag_mask(types).into());
            self.log.leaves.push(Leaf {
                object,
                offset,
                ty,
                shape: Shape::Pointer,
                bits: at + flags.bits,
                source,
                size,
            });
            return Ok(machine.symbolic.binary(BinaryOperator::Or, scalar.width, number.into(), flags));
        }
        let (shape, value) = match types.kind(ty) {
            TypeKind::Integer(integer) if integer.rank == Rank::Bool => {
                let flag = self.variable(machine, spot, 1, stored & 1);
                (Shape::Flag, machine.symbolic.convert(Scalar::unsigned(1), scalar, flag))
            }
            &TypeKind::Integer(Integer { exact_width: Some(width), .. }) => {
                let number = self.variable(machine, spot, width, stored & mask(width));
                (Shape::Number(scalar), machine.symbolic.convert(Scalar { width, ..scalar }, scalar, number))
            }
            TypeKind::Pointer(_) => (Shape::Pointer, self.read_pointer(machine, object, offset, ty, source)?),
            _ if scalar.domain == Domain::Float => {
                // A table can spell only one NaN.
                let is_nan = dtl_ir::float_value(stored, scalar.width).is_nan();
                let bits = if is_nan { dtl_ir::float_bits(f64::NAN, scalar.width) } else { stored };
                (Shape::Number(scalar), self.variable(machine, spot, scalar.width, bits))
            }
            _ => (Shape::Number(scalar), self.variable(machine, spot, scalar.width, stored)),
        };
        self.log.leaves.push(Leaf { object, offset, ty, shape, bits: value.bits, source, size });
        Ok(value)
    }

    /// A variable for the leaf that is logged next.
    fn variable(&mut self, machine: &mut Machine, spot: Spot, width: u8, bits: u64) -> Value {
        if machine.symbolic.is_on {
            let earlier = self.earlier_variables.get(&spot);
            if let Some(&variable) = earlier.filter(|variable| machine.symbolic.values[variable.0 as usize] == bits) {
                return Value { bits, term: Some(machine.symbolic.terms.variable(variable, width)) };
            }
            self.log.leaf_of_variable.push(self.log.leaves.len() as u32);
        }
        machine.symbolic.variable(width, bits)
    }

    /// So many bytes, as a number of elements that the search may choose.
    fn count_of(&mut self, machine: &mut Machine, spot: Spot, bytes: u32, element: TypeId) -> Value {
        let size = element_size(&self.program.types, element);
        if !bytes.is_multiple_of(size) || bytes / size > 0xFF {
            return u64::from(bytes).into();
        }
        let count = self.variable(machine, spot, COUNT.width, (bytes / size).into());
        let count = machine.symbolic.convert(COUNT, Scalar::unsigned(64), count);
        machine.symbolic.binary(BinaryOperator::Multiply, 64, count, u64::from(size).into())
    }

    pub fn read_length(&mut self, machine: &mut Machine, pointer: u64) -> Value {
        let (memory, offset) = (address::object(pointer), address::offset(pointer));
        let size = machine.memory.object(memory).map_or(0, |object| object.size);
        let Some(&Region { object, source, .. }) =
            self.base_region(memory).filter(|region| region.kind == RegionKind::Growing && offset == 0)
        else {
            return Value::from(if size == 0 { 0 } else { (i64::from(size) - offset).max(0) as u64 });
        };
        let ty = self.input.object(object).element;
        let length = self.count_of(machine, (object, ty, None), size, ty);
        let bits = u64::from(size / element_size(&self.program.types, ty));
        self.log.leaves.push(Leaf { object, offset: 0, ty, shape: Shape::Length, bits, source, size: 8 });
        length
    }

    fn read_pointer(
        &mut self,
        machine: &mut Machine,
        holder: ObjectId,
        offset: u32,
        ty: TypeId,
        source: Source,
    ) -> Result<Value, Stop> {
        let pointer = self.input.object(holder).pointer(offset).unwrap_or_else(|| {
            let pointer = self.first_choice(holder, offset, ty, source);
            self.input.object_mut(holder).set_pointer(offset, pointer);
            pointer
        });
        let spot = (holder, ty, Some(offset));
        Ok(match pointer {
            // The C library would read through a `va_list` that our models have no use for.
            Pointer::Null | Pointer::Unset
                if self
                    .program
                    .types
                    .pointee(ty)
                    .is_some_and(|target| matches!(self.program.types.kind(target), TypeKind::Opaque { .. })) =>
            {
                return Err(Stop::Rejected);
            }
            Pointer::Null | Pointer::Unset => Value::default(),
            Pointer::Fixed(address) => address.into(),
            Pointer::Number(number) => {
                let number = self.variable(machine, spot, NUMBER.width, u64::from(number as u32));
                machine.symbolic.convert(NUMBER, Scalar::unsigned(self.program.types.layout.pointer_bytes * 8), number)
            }
            Pointer::Stub(stub) => address::of_function(stub_function(stub)).into(),
            Pointer::Result(step) => self.log.made.get(step as usize).copied().flatten().ok_or(Stop::Rejected)?,
            Pointer::Into { object, offset, slides } => {
                let source = if source == Source::Argument { Source::Target } else { source };
                let start = self.place(machine, object, ObjectKind::Heap, source)?;
                if offset > self.input.object(object).size {
                    self.make_room(machine, start, offset.into())?;
                }
                let element = self.input.object(object).element;
                let offset =
                    if slides { self.count_of(machine, spot, offset, element) } else { u64::from(offset).into() };
                machine.symbolic.binary(BinaryOperator::Add, 64, start.into(), offset)
            }
        })
    }

    /// A variable keeps its initial value, and a list or a tree ends at once. Anything else gets a target.
    fn first_choice(&mut self, holder: ObjectId, offset: u32, ty: TypeId, source: Source) -> Pointer {
        if let Source::Variable(variable) = source
            && self.input.variable(variable) == Some(holder)
        {
            let bits = self.program.pointer_at(&self.program.variable(variable).initial, offset as usize);
            return if bits == 0 { Pointer::Unset } else { Pointer::Fixed(bits) };
        }
        let types = &self.program.types;
        let ancestors =
            || std::iter::successors(Some(holder), |&object| self.input.object(object).parent).take(FRESH_DEPTH + 1);
        let target = types.pointee(ty).filter(|&target| types.record(target).is_some());
        if self.input.is_genuine && target.is_some_and(|target| self.schema.interface.managed(types, target).is_some())
        {
            return Pointer::Null;
        }
        let is_of_type = |object: &Object, ty: TypeId| {
            types.same(object.element, ty) || object.core.is_some_and(|core| types.same(core.ty, ty))
        };
        let is_recursive =
            target.is_some_and(|target| ancestors().any(|object| is_of_type(self.input.object(object), target)));
        // An array of pointers often ends at a NULL, and so must ours.
        let is_later_element = offset >= element_size(types, self.input.object(holder).element);
        if is_recursive || is_later_element || ancestors().count() > FRESH_DEPTH {
            return Pointer::Unset;
        }
        self.input.fresh_target(types, holder, ty)
    }
}
