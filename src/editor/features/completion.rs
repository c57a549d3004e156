//! Offers the names that fit at the cursor, those of the needed type first.

use dtl_grammar::{Cursor, Slot};
use itertools::Itertools;
use lsp_types::{CompletionItem, CompletionItemKind as Kind, CompletionList, CompletionTextEdit, Position, TextEdit};

use crate::editor::open_table::{Code, OpenTable};
use crate::editor::text::{is_name_letter, words};
use crate::table::{self, BUILTINS, Surroundings};
use dtl_c::{Declaration, Meaning};
use dtl_ir::{CallPolicy, Origin, Program, Rank, TypeId, TypeKind};

/// The list is marked as incomplete, so the editor asks again as the word grows.
const MOST_ITEMS: usize = 300;
/// The C library has thousands of names. They are offered once so many letters have been typed.
const SYSTEM_PREFIX: usize = 2;
const TAGS: [&str; 3] = ["struct", "union", "enum"];

/// The order of the list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It is made for this place: a constant of the enum, a stub after `given`.
    Best,
    /// It has the type.
    Good,
    /// It may be the start of something that has.
    Possible,
    Keyword,
    System,
}

struct Candidate {
    fit: Fit,
    name: String,
    kind: Kind,
    detail: Option<String>,
}

pub fn complete(open: &mut OpenTable, position: Position) -> Option<CompletionList> {
    let (text, offset) = (&open.document.text, open.document.text.offset(position));
    let cursor = Cursor::at(text.as_str(), offset)?;
    let (before, typed) = (&text.as_str()[..cursor.word.start], &text.as_str()[cursor.word.start..offset]);
    let is_name = |word: &str| word.chars().all(is_name_letter) && !word.starts_with(|own: char| own.is_ascii_digit());
    // `>` opens the list for the sake of `->`, and not in the middle of typing `=> `.
    if !is_name(cursor.word.text(text.as_str()).trim_start_matches('$')) || typed.is_empty() && before.ends_with("=>") {
        return None;
    }
    let keyword =
        |name: &&str| Candidate { fit: Fit::Keyword, name: (*name).to_owned(), kind: Kind::KEYWORD, detail: None };
    let mut candidates: Vec<_> = cursor.keywords.iter().map(keyword).collect();
    if let Some(code) = &mut open.code {
        let mut surroundings = table::surroundings(&open.table, &cursor, &mut code.loaded.unit);
        let program = &code.loaded.unit.program;
        // The type of the whole says nothing about these operands.
        if before.trim_end().ends_with(['*', '+', '-', '!']) {
            surroundings.wanted.take_if(|ty| before.ends_with('*') || program.types.pointee(*ty).is_some());
        }
        let section = open.table.syntax.sections().take_while(|section| section.header.start < offset).last();
        let subject = match before.trim_end() {
            arrow if arrow.ends_with("=>") => section.map(|section| section.name.text.as_str()),
            sign if sign.ends_with('=') => words(sign).next_back().map(|(_, word)| word),
            _ => surroundings.receiver.as_deref(),
        };
        let starts_line = before.is_empty() || before.ends_with('\n');
        let sections = open.table.syntax.sections().map(|section| section.name.text.as_str()).collect();
        let favourites = subject.map(|subject| code.names.constants.used_with(subject).collect()).unwrap_or_default();
        let tag = words(before).next_back().map(|(_, word)| word).filter(|word| TAGS.contains(word));
        let place = Place { slot: cursor.slot, tag, surroundings: &surroundings, code, program, typed, favourites };
        candidates.extend(place.candidates(starts_line, sections));
    }
    candidates.retain(|candidate| has_letters(&candidate.name, typed));
    candidates.sort_by_key(|candidate| (!candidate.name.starts_with(typed), candidate.fit));
    let range = text.range(cursor.word);
    let unique = candidates.into_iter().unique_by(|candidate| candidate.name.clone());
    let items =
        unique.take(MOST_ITEMS).enumerate().map(|(position, Candidate { name, kind, detail, .. })| CompletionItem {
            text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, name.clone()))),
            sort_text: Some(format!("{position:03}")),
            label: name,
            kind: Some(kind),
            detail,
            ..Default::default()
        });
    Some(CompletionList { is_incomplete: true, items: items.collect() })
}

/// Whether the name has the typed letters in their order, as editors match them.
fn has_letters(name: &str, typed: &str) -> bool {
    let mut letters = name.chars();
    typed.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}

struct Place<'a> {
    slot: Slot,
    surroundings: &'a Surroundings,
    code: &'a Code,
    program: &'a Program,
    typed: &'a str,
    /// The `struct`, `union` or `enum` before the cursor.
    tag: Option<&'a str>,
    /// The macros that the unit uses with this parameter, member or result.
    favourites: Vec<&'a str>,
}

impl Place<'_> {
    /// `sections` are those that the table has already.
    fn candidates(&self, starts_line: bool, sections: Vec<&str>) -> Vec<Candidate> {
        let mut all = Vec::new();
        if self.slot == Slot::Top
            || matches!(self.slot, Slot::Row | Slot::Step) && (starts_line || !self.typed.is_empty())
        {
            let own = self.program.own_functions().into_iter();
            all.extend(own.filter(|&id| !sections.contains(&self.program.function(id).name.as_str())).map(|id| {
                Candidate {
                    fit: if starts_line { Fit::Best } else { Fit::Keyword },
                    name: format!("{}:", self.program.function(id).name),
                    kind: Kind::MODULE,
                    detail: Some(self.program.prototype(id)),
                }
            }));
        }
        match self.slot {
            Slot::Keyword | Slot::Top => return all,
            Slot::Member => return self.members(),
            Slot::Function | Slot::Type => {}
            _ => {
                let locals = self.surroundings.locals.iter().rev();
                all.extend(locals.map(|local| self.object(&local.name, local.ty, Kind::VARIABLE)));
                all.extend(self.forms());
            }
        }
        all.extend(self.code.names.declarations.iter().filter_map(|own| self.declared(own)));
        all
    }

    fn members(&self) -> Vec<Candidate> {
        let types = &self.program.types;
        let Some((owner, record)) = self.surroundings.owner.and_then(|ty| Some((ty, types.record(ty)?))) else {
            return Vec::new();
        };
        let names = table::member_names(types, record);
        names.iter().filter_map(|name| Some(self.object(name, types.member(owner, name)?.ty, Kind::FIELD))).collect()
    }

    /// What has a type that does not fit may still lead to one that does, as `ring->count`.
    fn object(&self, name: &str, ty: TypeId, kind: Kind) -> Candidate {
        let fit = if self.has_wanted_type(ty) { Fit::Good } else { Fit::Possible };
        Candidate { fit, name: name.to_owned(), kind, detail: Some(self.program.types.name(ty)) }
    }

    fn has_wanted_type(&self, ty: TypeId) -> bool {
        let (types, Some(wanted)) = (&self.program.types, self.surroundings.wanted) else { return true };
        match (types.kind(wanted), types.kind(ty)) {
            (TypeKind::Enum(left), TypeKind::Enum(right)) => left == right,
            (TypeKind::Integer(_) | TypeKind::Enum(_), _) => types.integer(ty).is_some(),
            (TypeKind::Float(_), own) => matches!(own, TypeKind::Float(_) | TypeKind::Integer(_)),
            (TypeKind::Pointer(target), TypeKind::Pointer(own) | TypeKind::Array { element: own, .. }) => {
                types.same(*target, *own) || types.is_void(*target) || types.is_void(*own)
            }
            (TypeKind::Pointer(target), TypeKind::Function(_)) => types.same(*target, ty),
            _ => types.same(wanted, ty),
        }
    }

    /// The table's own words for a value of the needed type, or for the start of a clause.
    fn forms(&self) -> Vec<Candidate> {
        let types = &self.program.types;
        let (fit, names): (_, &[&str]) = match (self.slot, self.surroundings.wanted.map(|ty| types.kind(ty))) {
            (Slot::Setting, _) => (Fit::Keyword, &["$reads", "$locale"]),
            (Slot::Check, _) => (Fit::Keyword, &["$stdout", "$stderr", "$writes", "$any_order", "$freed", "$old"]),
            (_, Some(TypeKind::Integer(integer))) if integer.rank == Rank::Bool => (Fit::Best, &["true", "false"]),
            (_, Some(TypeKind::Integer(_))) => (Fit::Possible, &["$min", "$max"]),
            (_, Some(TypeKind::Float(_))) => (Fit::Possible, &["$min", "$max", "$inf", "$nan"]),
            (_, Some(TypeKind::Pointer(target))) if types.function(*target).is_some() => {
                (Fit::Best, &["$stub", "NULL"])
            }
            (_, Some(TypeKind::Pointer(_))) => (Fit::Good, &["NULL"]),
            _ => (Fit::Keyword, &[]),
        };
        let form = |fit, name: String| Candidate { fit, name, kind: Kind::VALUE, detail: None };
        let others = BUILTINS.iter().filter(|_| self.typed.starts_with('$')).map(|(name, _)| format!("${name}"));
        names.iter().map(|&name| form(fit, name.to_owned())).chain(others.map(|name| form(Fit::System, name))).collect()
    }

    fn declared(&self, Declaration { name, meaning, is_system, .. }: &Declaration) -> Option<Candidate> {
        let (types, names) = (&self.program.types, &self.code.names);
        let name = match self.tag.filter(|_| self.slot == Slot::Type) {
            Some(tag) => name.strip_prefix(tag)?.strip_prefix(' ')?,
            None => name,
        };
        let is_favourite = self.favourites.contains(&name);
        let policy = names.policy(&self.code.loaded.unit, name).filter(|_| matches!(meaning, Meaning::Function(_)));
        let is_stub = matches!(policy, Some(CallPolicy::Stub | CallPolicy::Allocator));
        let is_distant = *is_system && !is_favourite && !is_stub;
        let is_spelled_out = self.typed.len() >= SYSTEM_PREFIX && name.starts_with(self.typed);
        if (is_distant || name.starts_with("__")) && !is_spelled_out || !has_letters(name, self.typed) {
            return None;
        }
        let starts_clause = matches!(self.slot, Slot::Setting | Slot::Check | Slot::Step);
        let (fit, kind, detail) = match (meaning, self.slot) {
            (Meaning::Type(_), Slot::Type) => (Fit::Good, Kind::STRUCT, None),
            (Meaning::Type(_), _) | (_, Slot::Type) => return None,
            (Meaning::Function(ty), _) => {
                let known = names.functions.get(name).copied();
                let prototype = known.map_or_else(|| types.declaration(*ty, name), |id| self.program.prototype(id));
                let is_own = known.is_some_and(|id| self.program.function(id).origin == Origin::Unit);
                let fit = match self.slot {
                    Slot::Setting | Slot::Check if is_stub => Fit::Best,
                    Slot::Step | Slot::Function if is_own => Fit::Best,
                    _ if starts_clause || self.slot == Slot::Function => Fit::Possible,
                    _ if self.surroundings.wanted.is_some() && self.has_wanted_type(*ty) => Fit::Best,
                    _ => self.has_wanted_type(types.function(*ty)?.result).then_some(Fit::Possible)?,
                };
                let note = if policy == Some(CallPolicy::Stub) { " (stub)" } else { "" };
                (fit, Kind::FUNCTION, Some(prototype + note))
            }
            (_, Slot::Function) => return None,
            (Meaning::Variable(ty), _) => {
                let Candidate { fit, detail, .. } = self.object(name, *ty, Kind::VARIABLE);
                let is_dead_end = fit != Fit::Good && types.scalar(*ty).is_some() && types.pointee(*ty).is_none();
                (Some(fit).filter(|_| !is_dead_end)?, Kind::VARIABLE, detail)
            }
            (Meaning::Constant(_), _) if starts_clause => return None,
            (Meaning::Constant(ty), _) => (self.fit_of_constant(name, *ty)?, Kind::ENUM_MEMBER, None),
            (Meaning::Macro(rest), _) => {
                let fit = match names.macro_values.get(name) {
                    _ if is_favourite => Fit::Best,
                    Some(value) if starts_clause => {
                        value.as_ref().filter(|own| own.constant.is_none() || types.pointee(own.ty).is_some())?;
                        Fit::Possible
                    }
                    Some(value) if self.has_wanted_type(value.as_ref()?.ty) => Fit::Good,
                    // A device, whose registers have the type.
                    Some(value) => types.record(types.pointee(value.as_ref()?.ty)?).map(|_| Fit::Possible)?,
                    None => Fit::Possible,
                };
                (fit, Kind::CONSTANT, Some(rest.trim().to_owned()))
            }
        };
        Some(Candidate { fit: if is_distant { Fit::System } else { fit }, name: name.to_owned(), kind, detail })
    }

    /// To C, the constants of every enum are `int`s.
    fn fit_of_constant(&self, name: &str, ty: TypeId) -> Option<Fit> {
        let types = &self.program.types;
        match self.surroundings.wanted.map(|wanted| types.kind(wanted)) {
            Some(TypeKind::Enum(id)) => {
                types.enums[id.index()].constants.iter().any(|(own, _)| own == name).then_some(Fit::Best)
            }
            _ => self.has_wanted_type(ty).then_some(Fit::Good),
        }
    }
}
