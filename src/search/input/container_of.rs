//! Puts an input struct into the larger one that the code takes it to be part of: a derived type that starts with its
//! base, or what `container_of` finds around a list's link.
//!
//! A cast alone changes nothing, since a list's head is cast like its nodes. An access outside the struct does.

use super::runner::InputEnvironment;
use super::{Input, Object, ObjectId, Part, Pointer, RegionKind, element_size, field_at, flexible_member};
use dtl_ir::{TypeId, TypeKind, Types, address};
use dtl_vm::Stop;

/// Whether `whole` is of the part's type, or has a member or an element of it, at the part's offset.
fn has_part(types: &Types, whole: TypeId, part: Part) -> bool {
    let inside = |ty: TypeId, start: i64| {
        (start..start + i64::from(element_size(types, ty))).contains(&part.offset)
            && has_part(types, ty, Part { offset: part.offset - start, ..part })
    };
    match types.kind(whole) {
        _ if part.offset == 0 && types.same(whole, part.ty) => true,
        TypeKind::Array { element, .. } => {
            inside(*element, part.offset - part.offset % i64::from(element_size(types, *element)))
        }
        _ => types
            .record(whole)
            .is_some_and(|record| record.members.iter().any(|member| inside(member.ty, member.offset as i64))),
    }
}

impl Part {
    fn holds(self, types: &Types, offset: i64) -> bool {
        (self.offset..self.offset + i64::from(element_size(types, self.ty))).contains(&offset)
    }

    /// The same part, as seen from the start of another.
    fn within(self, whole: Self) -> Self {
        Self { offset: self.offset - whole.offset, ..self }
    }
}

impl InputEnvironment<'_> {
    /// The struct that an object was made as, before anything was put around it.
    fn core(&self, object: ObjectId) -> Part {
        let object = self.input.object(object);
        object.core.unwrap_or(Part { ty: object.element, offset: 0 })
    }

    /// Remembers a cast to a struct that could lie around the input object.
    pub fn note_view(&mut self, pointer: u64, target: TypeId) {
        let Some(position) = self.base_position(address::object(pointer)) else { return };
        let (types, region) = (&self.program.types, self.log.regions[position]);
        let (core, view) = (self.core(region.object), Part { ty: target, offset: address::offset(pointer) });
        let is_struct = |ty| types.record(ty).is_some_and(|record| record.is_complete);
        if region.kind != RegionKind::Growing
            || !(is_struct(target) && is_struct(core.ty) && types.can_be_named(target))
            || element_size(types, target) <= element_size(types, core.ty)
            || flexible_member(types, core.ty).is_some()
        {
            return;
        }
        // A struct may repeat the members of its base, as `sockaddr_in6` does, if it agrees on where pointers are.
        let repeats_core = || {
            let mut pointers = self.input.object(region.object).pointers.iter().map(|(offset, _)| i64::from(*offset));
            let is_pointer = |offset: i64| {
                let field = field_at(types, target, (offset - view.offset) as u32, true);
                field.and_then(|field| types.pointee(field.ty?)).is_some()
            };
            view.offset == core.offset && pointers.all(|offset| !core.holds(types, offset) || is_pointer(offset))
        };
        if has_part(types, target, core.within(view)) || repeats_core() {
            self.log.regions[position].view = Some(view);
        }
    }

    /// Before an access at this offset: gives the object the type that it was last cast to, if the access needs that.
    pub fn place_in_container(&mut self, position: usize, offset: i64, is_first_read: bool) -> Result<(), Stop> {
        let (types, region) = (&self.program.types, self.log.regions[position]);
        let Some(view) = region.view else { return Ok(()) };
        let (object, core) = (self.input.object(region.object), self.core(region.object));
        let whole = Part { ty: object.element, offset: 0 };
        let is_in_view = view.holds(types, offset) || offset > view.offset && flexible_member(types, view.ty).is_some();
        if !is_in_view || core.holds(types, offset) {
            return Ok(());
        }
        self.log.regions[position].is_read_around_core |= is_first_read;
        let kept = match object.core {
            _ if has_part(types, whole.ty, view) => return Ok(()),
            None if object.size <= element_size(types, whole.ty) => whole,
            Some(_) if has_part(types, view.ty, whole.within(view)) => whole,
            // A variant of the input has changed the tag, and so the code wants another struct around the same core.
            Some(_) if is_first_read && !region.is_read_around_core => core,
            _ => return Ok(()),
        };
        self.input.reshape(types, region.object, kept, view);
        self.input.object_mut(region.object).core = Some(core.within(view));
        Err(Stop::Retry)
    }
}

impl Input {
    /// Whether a pointer to `target` finds a value of another type at this place.
    pub fn is_punned(&self, types: &Types, object: ObjectId, offset: u32, target: TypeId) -> bool {
        let Object { element, core, .. } = *self.object(object);
        let is_core = core.is_some_and(|core| core.offset == i64::from(offset) && types.same(core.ty, target));
        let part = Part { ty: target, offset: (offset % element_size(types, element)).into() };
        let is_handle = types.is_incomplete_record(target) && self.object(object).is_opaque;
        !(is_core
            || is_handle
            || types.is_untyped(target)
            || types.is_untyped(element)
            || has_part(types, element, part))
    }

    /// Takes away what was put around an object's core.
    pub fn strip(&mut self, types: &Types, object: ObjectId) {
        if let Some(core) = self.object_mut(object).core.take() {
            self.reshape(types, object, core, core);
        }
    }

    /// Makes `whole` the object, with nothing in it but `kept`. Both are placed in the object as it is now.
    fn reshape(&mut self, types: &Types, id: ObjectId, kept: Part, whole: Part) {
        let object = self.object_mut(id);
        let moved = |offset: u32| (i64::from(offset) - whole.offset).max(0) as u32;
        let bytes = object.bytes.iter().skip(kept.offset as usize).take(element_size(types, kept.ty) as usize);
        object.bytes = std::iter::repeat_n(0, moved(kept.offset as u32) as usize).chain(bytes.copied()).collect();
        object.pointers.retain(|(offset, _)| kept.holds(types, i64::from(*offset)));
        object.pointers.iter_mut().for_each(|(offset, _)| *offset = moved(*offset));
        (object.element, object.size) = (whole.ty, element_size(types, whole.ty));
        self.redirect(|pointer| match pointer {
            Pointer::Into { object, offset, .. } if object == id => Some(match kept.holds(types, offset.into()) {
                true => Pointer::Into { object, offset: moved(offset), slides: false },
                false => Pointer::Unset,
            }),
            _ => None,
        });
    }
}
