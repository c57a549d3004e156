//! Lays out the linker sections that code walks from `__start_NAME` to `__stop_NAME`.
//!
//! The variable `__start_NAME` holds the whole section, and each member is a place inside it. Order and padding are
//! the compiler's choice, so they are read from its assembly code.

use std::collections::BTreeSet;

use super::symbols::{Symbol, TranslationId, VariableEntity, VariableKey, literal};
use super::text::preprocess::Job;
use super::text::token::{Kind, Name};
use super::{Processor, Unit};
use dtl_ir::{Origin, Rank, Span, TypeId, TypeKind, Variable, VariableId, VariableScope, address};

const START: &str = "__start_";
const STOP: &str = "__stop_";

struct Member {
    variable: VariableId,
    offset: u64,
}

/// A symbol that assembly code defines.
struct Label<'a> {
    name: &'a str,
    alignment: u64,
}

impl Unit {
    /// `sources` are the user's translation units in the order of linking. No function may have been lowered yet.
    pub(super) fn lay_out_sections(&mut self, sources: &[(TranslationId, Job)]) {
        let tokens = sources.iter().flat_map(|(id, _)| self.symbols.translation(*id).tokens.iter());
        let names = tokens.filter_map(|token| token.text.strip_prefix(START).or(token.text.strip_prefix(STOP)));
        let names: BTreeSet<String> = names.map(str::to_owned).collect();
        if names.is_empty() {
            return;
        }
        let assemblies: Vec<_> = sources.iter().map(|(id, job)| (*id, job.assembly().ok())).collect();
        for name in names {
            let members = self.members(&name, &assemblies);
            // A section that only other files fill has limits like any other undefined variables.
            if members.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            let [Some(start), Some(stop)] = [START, STOP].map(|prefix| self.limit(format!("{prefix}{name}").into()))
            else {
                continue;
            };
            match members {
                Some(members) => self.gather(&members, start, stop),
                None => self.symbols.unknown_sections.extend([start, stop].map(|limit| (limit, name.clone()))),
            }
            self.mark_as_open(&name, [start, stop]);
        }
    }

    /// `None` if the section holds more than variables at file scope, or the compiler does not say what it holds.
    fn members(&mut self, section: &str, assemblies: &[(TranslationId, Option<String>)]) -> Option<Vec<Member>> {
        let (mut members, mut end) = (Vec::new(), 0u64);
        for (id, assembly) in assemblies {
            let Some(assembly) = assembly else {
                let literal = format!("\"{section}\"");
                if self.symbols.translation(*id).tokens.iter().any(|token| token.is(&literal)) {
                    return None;
                }
                continue;
            };
            let is_x86 = matches!(self.target.processor, Processor::X86_64 | Processor::X86);
            let labels = labels(assembly, section, is_x86)?;
            end = end.next_multiple_of(labels.iter().map(|label| label.alignment).max().unwrap_or(1));
            for Label { name, alignment } in labels {
                let Some(&Symbol::Variable(key, _)) = self.symbols.translation(*id).scope.names.get(name) else {
                    return None;
                };
                let (variable, offset) = (self.reach_variable(key), end.next_multiple_of(alignment));
                end = offset + self.program.variable(variable).size;
                members.push(Member { variable, offset });
            }
        }
        Some(members)
    }

    /// The variable that the linker defines under this name; `None` if the user's code defines the name itself.
    fn limit(&mut self, name: Name) -> Option<VariableId> {
        let key = match self.symbols.external.get(&name) {
            Some(&Symbol::Variable(key, _)) => key,
            Some(_) => return None,
            // Only a block declares it, or nothing does.
            None => {
                let types = &mut self.program.types;
                let ty = types.intern(TypeKind::Integer(types.layout.integer(Rank::Char, false)));
                let unnamed = literal(ty, Origin::Undefined, Span::default());
                let variable = Variable { name: name.to_string(), scope: VariableScope::File, ..unnamed };
                let key = VariableKey::new(self.symbols.variables.len());
                self.symbols.variables.push(VariableEntity::Declared(Box::new(variable)));
                self.symbols.external.insert(name, Symbol::Variable(key, ty));
                key
            }
        };
        let variable = self.variable_entity(key);
        if variable.origin != Origin::Undefined {
            return None;
        }
        (variable.origin, variable.is_static) = (Origin::Linked, true);
        Some(self.reach_variable(key))
    }

    /// Moves the members into the variable `start`.
    fn gather(&mut self, members: &[Member], start: VariableId, stop: VariableId) {
        let (base, mut bytes) = (address::of_variable(start), Vec::new());
        for &Member { variable: id, offset } in members {
            let variable = self.program.variable(id);
            bytes.resize(offset as usize, 0);
            bytes.extend(&variable.initial);
            bytes.resize((offset + variable.size) as usize, 0);
            self.symbols.placements.insert(id, base + offset);
        }
        let size = bytes.len() as u64;
        self.symbols.placements.insert(stop, base + size);
        let is_read_only = members.iter().all(|member| self.program.variable(member.variable).is_read_only);
        let array = self.as_array(members, start, size).filter(|_| !is_read_only);
        let whole = &mut self.program.variables[start.index()];
        (whole.initial, whole.size, whole.is_read_only) = (bytes, size, is_read_only);
        // Rows can set and check the members only as elements of this array.
        if let Some(ty) = array {
            (whole.ty, whole.origin) = (ty, Origin::Unit);
        }
        self.relocate_initial_values();
    }

    /// The type of the section, if the unit declares `start` as an array and every member is one element of it.
    fn as_array(&mut self, members: &[Member], start: VariableId, size: u64) -> Option<TypeId> {
        let (start, types) = (self.program.variable(start), &self.program.types);
        let &TypeKind::Array { element, .. } = types.kind(start.ty) else { return None };
        let is_element = |member: &Member| types.same(self.program.variable(member.variable).ty, element);
        let length = members.len() as u64;
        let fits = self.symbols.translations[0].scope.names.contains_key(start.name.as_str())
            && members.iter().all(is_element)
            && types.size(element)? * length == size;
        fits.then(|| self.program.types.intern(TypeKind::Array { element, length: Some(length) }))
    }

    /// Initial values that point at a member were worked out before it moved.
    pub(super) fn relocate_initial_values(&mut self) {
        let layout = self.program.types.layout;
        let size = usize::from(layout.pointer_bytes);
        for index in 0..self.program.variables.len() {
            for position in 0..(self.program.variables[index].initial.len() + 1).saturating_sub(size) {
                let program = &mut self.program;
                let bits = program.pointer_at(&program.variables[index].initial, position);
                let Some(moved) = address::variable(bits).and_then(|target| self.symbols.placements.get(&target))
                else {
                    continue;
                };
                let room = address::variable(*moved).map_or(0, |whole| program.variable(whole).size);
                let moved = program.windows.open(&layout, moved.wrapping_add_signed(address::offset(bits)), room);
                layout.write_number(&mut program.variables[index].initial[position..][..size], moved.unwrap_or(0));
            }
        }
    }

    /// Files that the table does not link may add members, so nothing is proved about code that walks the section.
    fn mark_as_open(&mut self, section: &str, limits: [VariableId; 2]) {
        for limit in limits {
            self.program.variables[limit.index()].attributes.ignored = Some("section".to_owned());
        }
        [START, STOP].into_iter().for_each(|prefix| self.mark_everywhere(&format!("{prefix}{section}"), "section"));
    }

    /// In the user's sources, code that has this name counts as having an attribute that we ignore.
    pub(super) fn mark_everywhere(&mut self, name: &str, attribute: &str) {
        for translation in self.symbols.translations.iter_mut().filter(|own| own.origin != Origin::Model) {
            let Some(first) = translation.tokens.first() else { continue };
            let mut attribute = first.with_text(Kind::Name, attribute);
            attribute.is_system = false;
            translation.marks.add(name.into(), &attribute);
        }
    }
}

/// What assembly code puts into a section, in order. `None` if hand-written assembly adds to it.
fn labels<'a>(assembly: &'a str, section: &str, aligns_by_bytes: bool) -> Option<Vec<Label<'a>>> {
    let (mut labels, mut is_inside, mut alignment) = (Vec::new(), false, 1);
    for line in assembly.lines() {
        let mut words = line.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default().trim_matches('"'));
        match first {
            ".section" => (is_inside, alignment) = (second == section, 1),
            ".text" | ".data" | ".bss" => is_inside = false,
            ".pushsection" if second == section => return None,
            _ if !is_inside => {}
            ".align" if !aligns_by_bytes => alignment = 1u64.checked_shl(second.parse().ok()?)?,
            ".align" | ".balign" => alignment = second.parse::<u64>().ok()?.max(1),
            ".p2align" => alignment = 1u64.checked_shl(second.parse().ok()?)?,
            _ => {
                let name = first.strip_suffix(':').filter(|name| !name.starts_with(".L"));
                labels.extend(name.map(|name| Label { name, alignment: std::mem::replace(&mut alignment, 1) }));
            }
        }
    }
    Some(labels)
}
