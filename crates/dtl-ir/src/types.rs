//! C's types, with their layout on the target and the names that the source gave them.

use rustc_hash::FxHashMap;

use super::{BitField, DataLayout, Scalar, mask, sign_extend, typed_index};

typed_index!(TypeId);
typed_index!(RecordId);
typed_index!(EnumId);

/// Equal types have equal ids, but a typedef name or a qualifier makes another type.
#[derive(Clone, Debug, Default)]
pub struct Types {
    pub layout: DataLayout,
    types: Vec<Type>,
    ids: FxHashMap<Type, TypeId>,
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: TypeKind,
    pub is_const: bool,
    pub is_volatile: bool,
    /// `_Atomic`. It is never spelled, and no conversion looks at it.
    pub is_atomic: bool,
    /// The typedef name, visible at file scope, by which the source spelled it.
    pub alias: Option<String>,
    /// An alignment that an attribute on a typedef asked for.
    pub alignment: Option<u64>,
    /// For a variable-length array, the number of the hidden local that holds its length. Never set in a signature.
    pub length_local: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Integer(Integer),
    Enum(EnumId),
    Float(FloatKind),
    Pointer(TypeId),
    /// No length: incomplete, flexible or variable.
    Array {
        element: TypeId,
        length: Option<u64>,
    },
    Record(RecordId),
    Function(FunctionType),
    /// Has a layout, but no arithmetic of ours: `__int128` in a table, complex numbers, vectors, what `va_list` holds.
    Opaque {
        name: String,
        size: u64,
        alignment: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    pub rank: Rank,
    pub is_signed: bool,
    pub bytes: u8,
    /// For a `_BitInt`. The rank and the size are then those of the standard type that holds it.
    pub exact_width: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    Bool,
    /// `char` with neither `signed` nor `unsigned`.
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatKind {
    Float,
    Double,
    /// The interpreter uses its first eight bytes, as a double.
    LongDouble,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: TypeId,
    /// Arrays and functions have decayed to pointers.
    pub parameters: Vec<TypeId>,
    pub is_variadic: bool,
    pub has_prototype: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub tag: Option<String>,
    pub is_union: bool,
    /// It ends in an array of one element that the code uses as a longer one, as was the custom before C99.
    pub is_open_ended: bool,
    pub is_complete: bool,
    /// Defined inside a function, a linked source or a library model: a test cannot name it.
    pub is_hidden: bool,
    pub home: Home,
    /// Unnamed bit-fields are left out.
    pub members: Vec<Member>,
    pub size: u64,
    pub alignment: u64,
}

/// Where a struct or union has its members or, if it has none, its first mention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Home {
    /// The file under test.
    Unit,
    /// A header of the project, or another of its sources.
    Project,
    #[default]
    System,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// `None` for an anonymous struct or union.
    pub name: Option<String>,
    pub ty: TypeId,
    /// In bytes. For a bit-field, that of the byte in which it starts.
    pub offset: u64,
    pub field: Option<BitField>,
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub tag: Option<String>,
    pub underlying: Integer,
    /// As for a record.
    pub is_hidden: bool,
    pub constants: Vec<(String, i128)>,
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Self {
        let (is_const, is_volatile, is_atomic) = (false, false, false);
        Self { kind, is_const, is_volatile, is_atomic, alias: None, alignment: None, length_local: None }
    }
}

impl Types {
    pub fn intern(&mut self, ty: impl Into<Type>) -> TypeId {
        *self.ids.entry(ty.into()).or_insert_with_key(|ty| {
            self.types.push(ty.clone());
            TypeId::new(self.types.len() - 1)
        })
    }

    pub fn count(&self) -> usize {
        self.types.len()
    }

    pub fn get(&self, ty: TypeId) -> &Type {
        &self.types[ty.index()]
    }

    pub fn kind(&self, ty: TypeId) -> &TypeKind {
        &self.get(ty).kind
    }

    pub fn is_void(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Void)
    }

    /// `void` or `void *`: what a pointer to it points to is known only from its use.
    pub fn is_untyped(&self, ty: TypeId) -> bool {
        self.is_void(self.pointee(ty).unwrap_or(ty))
    }

    /// Whether an object of this type, or a part of it, is volatile or atomic, and so may differ between two reads.
    pub fn changes_by_itself(&self, id: TypeId) -> bool {
        let ty = self.get(id);
        let mut members = self.record(id).into_iter().flat_map(|record| &record.members);
        ty.is_volatile
            || ty.is_atomic
            || matches!(ty.kind, TypeKind::Array { element, .. } if self.changes_by_itself(element))
            || members.any(|member| self.changes_by_itself(member.ty))
    }

    /// The integer type itself, or the one that underlies an enum.
    pub fn integer(&self, ty: TypeId) -> Option<Integer> {
        match self.kind(ty) {
            TypeKind::Integer(integer) => Some(*integer),
            TypeKind::Enum(id) => Some(self.enums[id.index()].underlying),
            _ => None,
        }
    }

    pub fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        if let TypeKind::Pointer(target) = self.kind(ty) { Some(*target) } else { None }
    }

    pub fn record(&self, ty: TypeId) -> Option<&Record> {
        if let TypeKind::Record(id) = self.kind(ty) { Some(&self.records[id.index()]) } else { None }
    }

    /// Whether a value of this type is a union or has one among its parts.
    pub fn has_union(&self, ty: TypeId) -> bool {
        match (self.kind(ty), self.record(ty)) {
            (TypeKind::Array { element, .. }, _) => self.has_union(*element),
            (_, Some(record)) => record.is_union || record.members.iter().any(|member| self.has_union(member.ty)),
            _ => false,
        }
    }

    /// Whether a union holds the byte at this offset of an array of `ty`.
    pub fn is_in_union(&self, ty: TypeId, offset: u64) -> bool {
        let inside = offset % self.size(ty).filter(|&size| size > 0).unwrap_or(u64::MAX);
        let holds = |member: &Member| {
            let rest = inside.checked_sub(member.offset).filter(|&rest| Some(rest) < self.size(member.ty));
            rest.is_some_and(|rest| self.is_in_union(member.ty, rest))
        };
        match (self.kind(ty), self.record(ty)) {
            (TypeKind::Array { element, .. }, _) => self.is_in_union(*element, inside),
            (_, Some(record)) => record.is_union || record.members_near(inside).iter().any(holds),
            _ => false,
        }
    }

    /// Whether it is a struct or a union whose members are not known.
    pub fn is_incomplete_record(&self, ty: TypeId) -> bool {
        self.record(ty).is_some_and(|record| !record.is_complete)
    }

    pub fn function(&self, ty: TypeId) -> Option<&FunctionType> {
        if let TypeKind::Function(function) = self.kind(ty) { Some(function) } else { None }
    }

    /// How a value of this type is held in a register; `None` for one that lives in memory. `_Bool` is 8 bits wide.
    #[inline]
    pub fn scalar(&self, ty: TypeId) -> Option<Scalar> {
        match self.kind(ty) {
            TypeKind::Float(kind) => Some(Scalar::float(self.layout.float_width(*kind))),
            TypeKind::Pointer(_) => Some(Scalar::POINTER),
            _ => self.integer(ty).map(|integer| match integer.is_signed {
                true => Scalar::signed(integer.bytes * 8),
                false => Scalar::unsigned(integer.bytes * 8),
            }),
        }
    }

    /// `None` for `void`, a function, and an incomplete or variable type.
    pub fn size(&self, ty: TypeId) -> Option<u64> {
        match self.kind(ty) {
            TypeKind::Void | TypeKind::Function(_) => None,
            TypeKind::Float(kind) => Some(self.layout.float_size(*kind).into()),
            TypeKind::Pointer(_) => Some(self.layout.pointer_size()),
            TypeKind::Array { element, length } => self.size(*element)?.checked_mul((*length)?),
            TypeKind::Record(_) => self.record(ty).filter(|record| record.is_complete).map(|record| record.size),
            TypeKind::Opaque { size, .. } => Some(*size),
            _ => self.scalar(ty).map(|scalar| u64::from(scalar.width / 8)),
        }
    }

    pub fn alignment(&self, ty: TypeId) -> u64 {
        self.get(ty).alignment.unwrap_or_else(|| match self.kind(ty) {
            TypeKind::Array { element, .. } => self.alignment(*element),
            TypeKind::Record(id) => self.records[id.index()].alignment.max(1),
            TypeKind::Opaque { alignment, .. } => *alignment,
            _ => self.size(ty).unwrap_or(1).min(self.layout.largest_alignment.into()),
        })
    }

    /// The member of that name, looked for in anonymous members too, with its offset from the start of `ty`.
    pub fn member(&self, ty: TypeId, name: &str) -> Option<Member> {
        self.record(ty)?.members.iter().find_map(|member| match &member.name {
            Some(own) => (own == name).then(|| member.clone()),
            None => self.member(member.ty, name).map(|inner| Member { offset: member.offset + inner.offset, ..inner }),
        })
    }

    /// Whether the two are the same type but for qualifiers and typedef names, at every level.
    pub fn same(&self, left: TypeId, right: TypeId) -> bool {
        match (self.kind(left), self.kind(right)) {
            (TypeKind::Pointer(left), TypeKind::Pointer(right)) => self.same(*left, *right),
            (TypeKind::Array { element: left, length }, TypeKind::Array { element: right, length: other }) => {
                self.same(*left, *right) && (length == other || length.is_none() || other.is_none())
            }
            (TypeKind::Function(left), TypeKind::Function(right)) => {
                self.same(left.result, right.result)
                    && left.parameters.len() == right.parameters.len()
                    && left.parameters.iter().zip(&right.parameters).all(|(left, right)| self.same(*left, *right))
            }
            (left, right) => left == right,
        }
    }

    /// Whether C text at the end of the unit can spell this type.
    pub fn can_be_named(&self, ty: TypeId) -> bool {
        self.get(ty).alias.is_some()
            || match self.kind(ty) {
                TypeKind::Pointer(inner) | TypeKind::Array { element: inner, .. } => self.can_be_named(*inner),
                TypeKind::Record(id) => self.records[id.index()].tag.is_some() && !self.records[id.index()].is_hidden,
                TypeKind::Enum(id) => self.enums[id.index()].tag.is_some() && !self.enums[id.index()].is_hidden,
                TypeKind::Function(function) => {
                    function.parameters.iter().chain([&function.result]).all(|&ty| self.can_be_named(ty))
                }
                _ => true,
            }
    }

    /// The type as C spells it: `const char *`.
    pub fn name(&self, ty: TypeId) -> String {
        self.declaration(ty, "")
    }

    /// Declares `declarator` with this type: `int (*compare)(int, int)`.
    pub fn declaration(&self, id: TypeId, declarator: &str) -> String {
        let ty = self.get(id);
        let qualifiers = [(ty.is_const, "const "), (ty.is_volatile, "volatile ")];
        let qualifiers: String = qualifiers.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| *word).collect();
        let tagged = |keyword: &str, tag: &Option<String>| format!("{keyword} {}", tag.as_deref().unwrap_or("{...}"));
        let wrapped = if declarator.starts_with('*') { format!("({declarator})") } else { declarator.to_owned() };
        let base = match (&ty.alias, &ty.kind) {
            (Some(name), _) | (_, TypeKind::Opaque { name, .. }) => name.clone(),
            (_, TypeKind::Void) => "void".to_owned(),
            (_, TypeKind::Integer(integer)) => integer.name(),
            (_, TypeKind::Float(FloatKind::Float)) => "float".to_owned(),
            (_, TypeKind::Float(FloatKind::Double)) => "double".to_owned(),
            (_, TypeKind::Float(FloatKind::LongDouble)) => "long double".to_owned(),
            (_, TypeKind::Enum(id)) => tagged("enum", &self.enums[id.index()].tag),
            (_, TypeKind::Record(id)) => {
                let record = &self.records[id.index()];
                tagged(if record.is_union { "union" } else { "struct" }, &record.tag)
            }
            (_, TypeKind::Pointer(target)) => {
                return self.declaration(*target, format!("*{qualifiers}{declarator}").trim_end());
            }
            (_, TypeKind::Array { element, length }) => {
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                return self.declaration(*element, &format!("{wrapped}[{length}]"));
            }
            (_, TypeKind::Function(function)) => {
                return self
                    .declaration(function.result, &format!("{wrapped}({})", self.parameter_list(function, &[])));
            }
        };
        let gap = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{qualifiers}{base}{gap}{declarator}")
    }

    /// What stands between a prototype's parentheses.
    pub fn parameter_list(&self, function: &FunctionType, names: &[String]) -> String {
        let name = |position: usize| names.get(position).map_or("", String::as_str);
        let mut parameters: Vec<_> = function
            .parameters
            .iter()
            .enumerate()
            .map(|(position, &ty)| self.declaration(ty, name(position)))
            .collect();
        if function.is_variadic {
            parameters.push("...".to_owned());
        }
        if parameters.is_empty() && function.has_prototype { "void".to_owned() } else { parameters.join(", ") }
    }
}

impl Record {
    /// A few members, among which are all that hold the byte at this offset.
    pub fn members_near(&self, offset: u64) -> &[Member] {
        /// A bit-field can reach over this many bytes.
        const REACH: u64 = 9;
        if self.is_union {
            return &self.members;
        }
        let start = self.members.partition_point(|member| member.offset + REACH <= offset).saturating_sub(1);
        &self.members[start..self.members.partition_point(|member| member.offset <= offset).max(start)]
    }
}

impl Integer {
    pub fn width(self) -> u8 {
        self.exact_width.unwrap_or(self.bytes * 8)
    }

    /// The value that these bits of its size have in this type.
    pub fn wrap(self, bits: u64) -> u64 {
        match self.exact_width {
            Some(width) if self.is_signed => sign_extend(bits, width) as u64 & mask(self.bytes * 8),
            Some(width) => bits & mask(width),
            None => bits,
        }
    }

    pub fn name(self) -> String {
        match self.exact_width {
            Some(width) => format!("{}_BitInt({width})", if self.is_signed { "" } else { "unsigned " }),
            None => self.standard_name().to_owned(),
        }
    }

    fn standard_name(self) -> &'static str {
        match (self.rank, self.is_signed) {
            (Rank::Bool, _) => "_Bool",
            (Rank::PlainChar, _) => "char",
            (Rank::Char, true) => "signed char",
            (Rank::Char, false) => "unsigned char",
            (Rank::Short, true) => "short",
            (Rank::Short, false) => "unsigned short",
            (Rank::Int, true) => "int",
            (Rank::Int, false) => "unsigned",
            (Rank::Long, true) => "long",
            (Rank::Long, false) => "unsigned long",
            (Rank::LongLong, true) => "long long",
            (Rank::LongLong, false) => "unsigned long long",
        }
    }
}
