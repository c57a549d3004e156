//! Reads the GNU attributes that change a program's meaning.

use lang_c::ast::{self, Extension};
use lang_c::span::Node;

use super::{Checked, Checker, invalid, unsupported};
use crate::text::literal;
use crate::text::token::Name;
use crate::text::words::Extent;
use dtl_ir::{FloatKind, TypeId, TypeKind};

const MAX_ALIGNMENT: u64 = 1 << 28;

#[derive(Clone, Default)]
pub struct Attributes {
    pub alignment: Option<u64>,
    pub is_packed: bool,
    pub pack: Option<u64>,
    pub never_returns: bool,
    pub is_gnu_inline: bool,
    pub is_transparent: bool,
    pub is_weak: bool,
    pub is_always_inline: bool,
    pub constructor_priority: Option<u32>,
    pub section: Option<String>,
    /// The function to call when a local goes out of scope.
    pub cleanup: Option<Name>,
    /// The function or variable that the declared name is an alias for.
    pub alias: Option<String>,
    /// An asm label.
    pub symbol: Option<String>,
    /// The type that C23 lets an enum name.
    pub underlying: Option<TypeId>,
    /// The width of a `_BitInt`.
    pub exact_width: Option<u64>,
    mode: Option<Name>,
    vector_size: Option<u64>,
}

impl Attributes {
    /// Adds what one declaration says to what is known of its function or variable.
    pub(super) fn add_to(&self, known: &mut dtl_ir::Attributes) {
        known.is_always_inline |= self.is_always_inline;
        known.constructor_priority = self.constructor_priority.or(known.constructor_priority);
        known.section = self.section.clone().or(known.section.take());
    }
}

impl Checker<'_> {
    pub(super) fn read_attributes(&mut self, list: &[Node<Extension>], into: &mut Attributes) -> Checked<()> {
        for extension in list {
            match &extension.node {
                Extension::Attribute(attribute) => self.read_attribute(attribute, into)?,
                Extension::AsmLabel(label) => into.symbol = Some(self.narrow_text(self.extent(label))),
                Extension::AvailabilityAttribute(_) => {}
            }
        }
        Ok(())
    }

    fn read_attribute(&mut self, attribute: &ast::Attribute, into: &mut Attributes) -> Checked<()> {
        let extent = self.extent(&attribute.name);
        match (attribute.name.node.as_str(), attribute.arguments.first()) {
            ("packed", _) => into.is_packed = true,
            ("noreturn", _) => into.never_returns = true,
            ("gnu_inline", _) => into.is_gnu_inline = true,
            ("transparent_union", _) => into.is_transparent = true,
            ("weak", _) => into.is_weak = true,
            ("always_inline", _) => into.is_always_inline = true,
            ("constructor", None) => into.constructor_priority = Some(dtl_ir::Attributes::DEFAULT_PRIORITY),
            ("constructor", Some(argument)) => into.constructor_priority = Some(self.count(argument)? as u32),
            ("section", Some(argument)) => into.section = Some(self.narrow_text(self.extent(argument))),
            ("aligned", None) => into.alignment = into.alignment.max(Some(self.unit.dialect.biggest_alignment)),
            (name @ ("aligned" | "alignas"), Some(argument)) => {
                let alignment = match &argument.node {
                    ast::Expression::SizeOfTy(size) if name == "alignas" => {
                        let ty = self.type_name(&size.node.0)?;
                        self.types().alignment(ty)
                    }
                    ast::Expression::SizeOfVal(size) if name == "alignas" => self.count(&size.node.0)?,
                    _ => self.count(argument)?,
                };
                if alignment.count_ones() > 1 || alignment > MAX_ALIGNMENT {
                    return invalid(extent, format!("{alignment} is not an alignment"));
                }
                into.alignment = into.alignment.max(Some(alignment).filter(|&alignment| alignment > 0));
            }
            ("underlying", Some(argument)) => into.underlying = Some(self.type_argument(argument)?),
            ("dtl_exact_width", Some(argument)) => into.exact_width = Some(self.count(argument)?),
            ("pack", Some(argument)) => into.pack = Some(self.count(argument)?),
            ("vector_size", Some(argument)) => into.vector_size = Some(self.count(argument)?),
            ("mode", Some(argument)) => into.mode = Some(self.source.token(argument.span).text.clone()),
            ("cleanup", Some(argument)) => into.cleanup = Some(self.source.token(argument.span).text.clone()),
            ("alias", Some(argument)) => into.alias = Some(self.narrow_text(self.extent(argument))),
            ("scalar_storage_order", Some(argument)) if self.narrow_text(self.extent(argument)) == "big-endian" => {
                return unsupported(extent, "a big-endian struct");
            }
            _ => {}
        }
        Ok(())
    }

    /// Applies `mode` and `vector_size`, which replace a type.
    pub(super) fn resized(&mut self, ty: TypeId, attributes: &Attributes, extent: Extent) -> Checked<TypeId> {
        if let Some(size) = attributes.vector_size {
            let name = format!("{} __attribute__((vector_size({size})))", self.types().name(ty));
            return Ok(self.opaque(&name, size, size.clamp(1, self.unit.dialect.biggest_alignment)));
        }
        let Some(mode) = &attributes.mode else { return Ok(ty) };
        let is_signed = self.types().integer(ty).is_some_and(|integer| integer.is_signed);
        let resized = match mode.trim_matches('_') {
            "QI" | "byte" => self.sized_integer(1, is_signed),
            "HI" => self.sized_integer(2, is_signed),
            "SI" => self.sized_integer(4, is_signed),
            "DI" => self.sized_integer(8, is_signed),
            "word" if self.unit.target.is_avr() => self.sized_integer(1, is_signed),
            "word" | "pointer" | "unwind_word" => self.sized_integer(self.types().layout.pointer_size(), is_signed),
            "TI" => self.sized_integer(16, is_signed),
            "SF" => self.intern(TypeKind::Float(FloatKind::Float)),
            "DF" => self.double(),
            "XF" | "TF" => self.intern(TypeKind::Float(FloatKind::LongDouble)),
            other => return unsupported(extent, format!("the machine mode `{other}`")),
        };
        let (is_const, is_volatile) = self.qualifiers(ty);
        Ok(self.qualified(resized, is_const, is_volatile))
    }

    /// The string literals among these tokens, joined.
    pub(super) fn narrow_text(&self, extent: Extent) -> String {
        let tokens = self.source.tokens[extent.start..extent.end].iter();
        tokens.filter_map(|token| Some(literal::unescaped(literal::parts(&token.text)?.1))).collect()
    }
}
