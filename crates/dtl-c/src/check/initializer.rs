//! Initialisers: designators, left-out braces and strings, flattened to values at offsets (C17 6.7.9).

use lang_c::ast::{self, Designator, InitializerListItem};
use lang_c::span::Node;
use rustc_hash::FxHashMap;

use super::{Checked, Checker, invalid, unsupported};
use crate::layout::MAX_OBJECT_BYTES;
use crate::text::words::Extent;
use crate::tree::{Expression, Initializer, Kind, Piece};
use dtl_ir::{BitField, TypeId, TypeKind};

const MAX_PIECES: u64 = 4_000_000;

/// An object, or a part of one.
#[derive(Clone, Copy)]
struct Part {
    ty: TypeId,
    offset: u64,
    field: Option<BitField>,
}

/// An aggregate that is being filled, and the number of its next element or member.
struct Level {
    whole: Part,
    next: u64,
}

#[derive(Default)]
struct Pieces {
    list: Initializer,
    /// Every piece so far starts below this offset.
    end: u64,
    /// The member that a designator last chose in the union at an offset.
    chosen: FxHashMap<(u64, TypeId), u64>,
}

impl Pieces {
    fn push(&mut self, piece: Piece) {
        self.end = self.end.max(piece.offset + 1);
        self.list.push(piece);
    }

    /// Drops what earlier designators put into an aggregate that is now initialised afresh.
    fn clear(&mut self, offset: u64, size: u64) {
        if offset < self.end {
            self.list.retain(|piece| !(offset..offset + size).contains(&piece.offset));
        }
    }
}

impl Checker<'_> {
    /// Completes `ty` if it is an array without a length.
    pub(super) fn initializer(&mut self, ty: &mut TypeId, syntax: &Node<ast::Initializer>) -> Checked<Initializer> {
        let value = match &syntax.node {
            ast::Initializer::List(items) => return self.initializer_list(ty, items, self.extent(syntax)),
            ast::Initializer::Expression(value) => self.expression(value)?,
        };
        let mut pieces = Pieces::default();
        let length = self.store(Part { ty: *ty, offset: 0, field: None }, value, &mut pieces)?;
        self.complete_array(ty, length);
        Ok(pieces.list)
    }

    pub(super) fn initializer_list(
        &mut self,
        ty: &mut TypeId,
        items: &[Node<InitializerListItem>],
        extent: Extent,
    ) -> Checked<Initializer> {
        let mut pieces = Pieces::default();
        let length = self.fill(Part { ty: *ty, offset: 0, field: None }, items, &mut pieces, extent)?;
        self.complete_array(ty, length);
        Ok(pieces.list)
    }

    fn complete_array(&mut self, ty: &mut TypeId, length: u64) {
        if let TypeKind::Array { element, length: None } = *self.kind(*ty) {
            *ty = self.array_of(element, length);
        }
    }

    /// Fills an object from what stands between one pair of braces. Returns the number of elements that it filled.
    fn fill(
        &mut self,
        whole: Part,
        items: &[Node<InitializerListItem>],
        pieces: &mut Pieces,
        extent: Extent,
    ) -> Checked<u64> {
        if let TypeKind::Opaque { name, .. } = self.kind(whole.ty)
            && !self.is_integer(whole.ty)
        {
            return unsupported(extent, format!("an initialiser list for `{name}`"));
        }
        if whole.field.is_none() {
            pieces.clear(whole.offset, self.types().size(whole.ty).unwrap_or(0));
        }
        let (mut levels, mut length) = (vec![Level { whole, next: 0 }], 0);
        for item in items {
            let extent = self.extent(item);
            let mut repeats = Vec::new();
            if !item.node.designation.is_empty() {
                levels.truncate(1);
                self.designate(&item.node.designation, &mut levels, &mut repeats, pieces)?;
            }
            // As with gcc, surplus values are ignored.
            let Some(mut part) = self.next_part(&mut levels, extent)? else { continue };
            let first_piece = if repeats.is_empty() { 0 } else { self.isolate(part, pieces) };
            length = length.max(levels[0].next + 1);
            match &item.node.initializer.node {
                ast::Initializer::List(inner) => drop(self.fill(part, inner, pieces, extent)?),
                ast::Initializer::Expression(value) => {
                    let value = self.expression(value)?;
                    if items.len() == 1 && item.node.designation.is_empty() && self.takes_text(whole.ty, &value) {
                        return self.store(whole, value, pieces);
                    }
                    while self.is_aggregate(part.ty) && !self.takes_whole(part.ty, &value) {
                        levels.push(Level { whole: part, next: 0 });
                        let Some(inner) = self.next_part(&mut levels, extent)? else { break };
                        part = inner;
                    }
                    if !self.is_aggregate(part.ty) || self.takes_whole(part.ty, &value) {
                        self.store(part, value, pieces)?;
                    }
                }
            }
            repeat(pieces, first_piece, &repeats, extent)?;
            if let Some(level) = levels.last_mut() {
                self.advance(level);
            }
        }
        Ok(length)
    }

    /// Drops the earlier pieces of an aggregate part, and gives the position in the list at which its new pieces start.
    fn isolate(&self, part: Part, pieces: &mut Pieces) -> usize {
        if self.is_aggregate(part.ty) {
            pieces.clear(part.offset, self.types().size(part.ty).unwrap_or(0));
        }
        pieces.list.len()
    }

    fn advance(&self, level: &mut Level) {
        let is_union = self.types().record(level.whole.ty).is_some_and(|record| record.is_union);
        level.next = if is_union { u64::MAX } else { level.next.saturating_add(1) };
    }

    /// The next part to initialise. Aggregates that are full are left first.
    fn next_part(&self, levels: &mut Vec<Level>, extent: Extent) -> Checked<Option<Part>> {
        while let [.., outer, inner] = &mut levels[..]
            && self.part(inner, extent)?.is_none()
        {
            self.advance(outer);
            levels.pop();
        }
        levels.last().map_or(Ok(None), |level| self.part(level, extent))
    }

    fn part(&self, &Level { whole, next }: &Level, extent: Extent) -> Checked<Option<Part>> {
        Ok(match *self.kind(whole.ty) {
            TypeKind::Array { length: Some(length), .. } if next >= length => None,
            TypeKind::Array { element, .. } => {
                let Some(size) = self.types().size(element) else {
                    return invalid(extent, "this array cannot be initialised");
                };
                if next.saturating_add(1).saturating_mul(size.max(1)) > MAX_OBJECT_BYTES {
                    return unsupported(extent, "an array of 4 GiB or more");
                }
                Some(Part { ty: element, offset: whole.offset + next * size, field: None })
            }
            TypeKind::Record(id) => {
                let member = self.types().records[id.index()].members.get(next as usize);
                member.map(|member| Part { ty: member.ty, offset: whole.offset + member.offset, field: member.field })
            }
            _ => Some(whole).filter(|_| next == 0),
        })
    }

    /// Moves to the designated part, or to the last one of a range. `repeats` gets each range's count and stride.
    fn designate(
        &mut self,
        designators: &[Node<Designator>],
        levels: &mut Vec<Level>,
        repeats: &mut Vec<(u64, u64)>,
        pieces: &mut Pieces,
    ) -> Checked<()> {
        let Some(Level { mut whole, .. }) = levels.pop() else { return Ok(()) };
        for designator in designators {
            let extent = self.extent(designator);
            let path = match (&designator.node, self.element(whole.ty)) {
                (Designator::Member(name), _) => {
                    let name = self.name(name);
                    self.member_path(whole.ty, &name).ok_or_else(|| self.no_member(whole.ty, &name, extent))?
                }
                (Designator::Index(index), Some(_)) => vec![self.count(index)?],
                (Designator::Range(range), Some(element)) => {
                    let (first, last) = (self.count(&range.node.from)?, self.count(&range.node.to)?);
                    repeats.push((last.saturating_sub(first), self.types().size(element).unwrap_or(0)));
                    vec![last]
                }
                _ => return invalid(extent, "only an array has elements"),
            };
            for next in path {
                let level = Level { whole, next };
                let Some(part) = self.part(&level, extent)? else {
                    return invalid(extent, "this index is outside the array");
                };
                let is_union = self.types().record(whole.ty).is_some_and(|record| record.is_union);
                if is_union && pieces.chosen.insert((whole.offset, whole.ty), next).unwrap_or(0) != next {
                    pieces.clear(whole.offset, self.types().size(whole.ty).unwrap_or(0));
                }
                levels.push(level);
                whole = part;
            }
        }
        Ok(())
    }

    /// The index of a member, preceded by those of the anonymous members that contain it.
    fn member_path(&self, ty: TypeId, name: &str) -> Option<Vec<u64>> {
        self.types().record(ty)?.members.iter().zip(0..).find_map(|(member, position)| match &member.name {
            Some(own) => (own == name).then(|| vec![position]),
            None => Some([vec![position], self.member_path(member.ty, name)?].concat()),
        })
    }

    fn takes_text(&self, ty: TypeId, value: &Expression) -> bool {
        let unit = |array| self.types().integer(self.element(array)?).map(|integer| integer.bytes);
        matches!(value.kind, Kind::Text(_)) && unit(ty) == unit(value.ty)
    }

    fn takes_whole(&self, ty: TypeId, value: &Expression) -> bool {
        self.takes_text(ty, value) || self.types().same(ty, value.ty)
    }

    /// Gives a part its whole value. Returns the number of elements, if that is an array.
    fn store(&mut self, part: Part, mut value: Expression, pieces: &mut Pieces) -> Checked<u64> {
        let (mut length, extent) = (0, value.extent);
        let value = match (self.kind(part.ty), self.kind(value.ty)) {
            (&TypeKind::Array { element, length: room }, &TypeKind::Array { length: Some(given), .. })
                if self.takes_whole(part.ty, &value) =>
            {
                length = given.min(room.unwrap_or(given));
                value.ty = self.array_of(element, length);
                if let Kind::Text(bytes) = &mut value.kind {
                    bytes.truncate(self.types().size(value.ty).unwrap_or(0) as usize);
                }
                pieces.clear(part.offset, self.types().size(part.ty).unwrap_or(0));
                Expression { ty: value.ty, kind: Kind::Load(Box::new(value)), extent }
            }
            _ => {
                let value = self.rvalue(value)?;
                self.convert(value, part.ty)?
            }
        };
        pieces.push(Piece { offset: part.offset, field: part.field, value });
        Ok(length)
    }
}

/// Copies the pieces from `first` on to the earlier elements of each range `[a ... b]`.
fn repeat(pieces: &mut Pieces, first: usize, repeats: &[(u64, u64)], extent: Extent) -> Checked<()> {
    for &(count, stride) in repeats {
        let originals = pieces.list.get(first..).unwrap_or_default().to_vec();
        if count.saturating_mul(originals.len().max(1) as u64) + pieces.list.len() as u64 > MAX_PIECES {
            return unsupported(extent, format!("an initialiser of more than {MAX_PIECES} values"));
        }
        for step in 1..=count {
            pieces
                .list
                .extend(originals.iter().map(|piece| Piece { offset: piece.offset - step * stride, ..piece.clone() }));
        }
    }
    Ok(())
}
