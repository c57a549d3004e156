//! Checks an expression by its kind, and the kinds that are neither operators, places nor calls (C17 6.5).

use lang_c::ast::{self, GenericAssociation, OffsetMember};
use lang_c::span::Node;

use super::{Checked, Checker, invalid, unsupported};
use crate::symbols;
use crate::text::literal::{self, Number};
use crate::text::token::Name;
use crate::text::words::Extent;
use crate::tree::{Expression, Initializer, Kind, LocalId, Piece, Statement};
use dtl_ir::{TypeId, TypeKind, Variable, VariableId, address, mask};

impl Checker<'_> {
    /// An lvalue stays one, and an array stays an array.
    pub fn expression(&mut self, syntax: &Node<ast::Expression>) -> Checked<Expression> {
        match &syntax.node {
            ast::Expression::Identifier(identifier) => self.identifier(identifier),
            ast::Expression::Constant(constant) => self.constant(self.extent(constant)),
            ast::Expression::StringLiteral(text) => self.string(self.extent(text)),
            ast::Expression::GenericSelection(selection) => self.generic_selection(selection),
            ast::Expression::Member(member) => self.member_access(member),
            ast::Expression::Call(call) => self.call(call),
            ast::Expression::CompoundLiteral(literal) => self.compound_literal(literal),
            ast::Expression::SizeOfTy(size) => self.with_lengths(|checker| {
                let ty = checker.type_name(&size.node.0)?;
                checker.measure(ty, checker.extent(size))
            }),
            ast::Expression::SizeOfVal(size) => {
                let ty = self.expression(&size.node.0)?.ty;
                self.measure(ty, self.extent(size))
            }
            ast::Expression::AlignOf(alignment) => {
                let ty = self.type_name(&alignment.node.0)?;
                self.measure(ty, self.extent(alignment))
            }
            ast::Expression::UnaryOperator(unary) => self.unary(unary),
            ast::Expression::Cast(cast) => self.with_lengths(|checker| checker.cast(cast)),
            ast::Expression::BinaryOperator(binary) => self.binary(binary),
            ast::Expression::Conditional(conditional) => self.conditional(conditional),
            ast::Expression::Comma(list) => self.comma(list, self.extent(syntax)),
            ast::Expression::OffsetOf(offset) => self.offset_of(offset),
            ast::Expression::VaArg(next) => {
                let (list, ty) = (self.value(&next.node.va_list)?, self.type_name(&next.node.type_name)?);
                let extent = self.extent(next);
                self.size_of(ty, extent)?;
                Ok(Expression {
                    kind: Kind::VariadicNext(Box::new(self.testable(list)?)),
                    ty: self.unqualified(ty),
                    extent,
                })
            }
            ast::Expression::Statement(block) => self.statement_expression(block, self.extent(syntax)),
        }
    }

    pub(super) fn constant_of(&self, bits: u64, ty: TypeId, extent: Extent) -> Expression {
        let width = self.types().scalar(ty).map_or(64, |scalar| scalar.width);
        Expression { kind: Kind::Constant(bits & mask(width)), ty, extent }
    }

    pub(super) fn int_constant(&mut self, bits: u64, extent: Extent) -> Expression {
        let ty = self.int();
        self.constant_of(bits, ty, extent)
    }

    fn constant(&mut self, extent: Extent) -> Checked<Expression> {
        let text = &self.source.tokens[extent.start].text;
        if let Some((prefix, contents)) = literal::parts(text).filter(|_| !text.starts_with(char::is_numeric)) {
            return self.character(prefix, contents, extent);
        }
        let number = match literal::number(text, &self.types().layout) {
            Some(Number::Float(..))
                if self.unit.dialect.has_float_constants && !text.ends_with(char::is_alphabetic) =>
            {
                literal::number(&format!("{text}f"), &self.types().layout)
            }
            number => number,
        };
        let (bits, kind) = match number {
            Some(Number::Integer(bits, integer)) => (bits, TypeKind::Integer(integer)),
            Some(Number::Float(bits, float)) => (bits, TypeKind::Float(float)),
            None if text.contains(['i', 'j']) => return unsupported(extent, "an imaginary number"),
            None => return invalid(extent, format!("`{text}` is not a number that C can hold")),
        };
        Ok(Expression { kind: Kind::Constant(bits), ty: self.intern(kind), extent })
    }

    /// The type of a literal's elements, and their size.
    fn encoding(&mut self, prefix: &str) -> (TypeId, u8) {
        let (bytes, is_signed) = match prefix {
            "L" => self.unit.dialect.wide_character,
            "u" => (2, false),
            "U" if self.unit.dialect.has_long_char32 => return (self.integer_type(dtl_ir::Rank::Long, false), 4),
            "U" => (4, false),
            _ => return (self.char(), 1),
        };
        (self.sized_integer(bytes.into(), is_signed), bytes)
    }

    fn character(&mut self, prefix: &str, contents: &str, extent: Extent) -> Checked<Expression> {
        let ((element, bytes), int) = (self.encoding(prefix), self.int());
        match literal::units(contents, bytes)[..] {
            [] => invalid(extent, "a character constant is empty"),
            [.., last] if !prefix.is_empty() => Ok(self.constant_of(last.into(), element, extent)),
            [only] => self.convert(self.constant_of(only.into(), element, extent), int),
            ref units => {
                Ok(self.constant_of(units.iter().fold(0, |bits, unit| bits << 8 | u64::from(unit & 0xff)), int, extent))
            }
        }
    }

    fn string(&mut self, extent: Extent) -> Checked<Expression> {
        let tokens = self.source.tokens[extent.start..extent.end].iter();
        let Some(parts) = tokens.map(|token| literal::parts(&token.text)).collect::<Option<Vec<_>>>() else {
            return invalid(extent, "a string is not closed");
        };
        let (element, size) = self.encoding(parts.iter().map(|&(prefix, _)| prefix).max().unwrap_or_default());
        let units = parts.iter().flat_map(|(_, contents)| literal::units(contents, size)).chain([0]);
        let bytes: Vec<_> = units.flat_map(|unit| self.types().layout.bytes(unit.into(), size.into())).collect();
        Ok(Expression {
            ty: self.array_of(element, bytes.len() as u64 / u64::from(size)),
            kind: Kind::Text(bytes),
            extent,
        })
    }

    fn member_access(&mut self, syntax: &Node<ast::MemberExpression>) -> Checked<Expression> {
        let extent = self.extent(syntax);
        let mut base = self.expression(&syntax.node.expression)?;
        if syntax.node.operator.node == ast::MemberOperator::Indirect {
            let pointer = self.rvalue(base)?;
            if self.types().record(pointer.ty).is_some() {
                return self.misfit(&pointer, "a pointer (use `.`)");
            }
            base = self.dereference(pointer, extent)?;
        }
        self.member(base, &syntax.node.identifier, extent)
    }

    /// `sizeof` or `_Alignof`, which lang-c sees as `sizeof` too.
    fn measure(&mut self, ty: TypeId, extent: Extent) -> Checked<Expression> {
        if self.source.tokens[extent.start].is("sizeof") {
            return self.size_of(ty, extent);
        }
        Ok(Expression { kind: Kind::Constant(self.types().alignment(ty)), ty: self.size_type(), extent })
    }

    /// With gcc, `void` and functions have the size 1.
    pub(super) fn size_of(&mut self, measured: TypeId, extent: Extent) -> Checked<Expression> {
        let ty = self.size_type();
        match (self.types().size(measured), self.kind(measured)) {
            (Some(size), _) => Ok(self.constant_of(size, ty, extent)),
            (_, TypeKind::Void | TypeKind::Function(_)) => Ok(self.constant_of(1, ty, extent)),
            (_, &TypeKind::Array { element, length }) if self.is_variable_length(measured) => {
                let length = match self.types().get(measured).length_local {
                    Some(local) => self.rvalue(Expression { kind: Kind::Local(LocalId(local)), ty, extent })?,
                    None if length.is_none() => return invalid(extent, "the length of this array is not known"),
                    None => self.constant_of(length.unwrap_or(0), ty, extent),
                };
                let size = self.size_of(element, extent)?;
                self.arithmetic(&ast::BinaryOperator::Multiply, length, size, extent)
            }
            _ => invalid(extent, format!("the size of `{}` is not known", self.types().name(measured))),
        }
    }

    fn cast(&mut self, syntax: &Node<ast::CastExpression>) -> Checked<Expression> {
        let (ty, value) = (self.type_name(&syntax.node.type_name)?, self.value(&syntax.node.expression)?);
        let extent = self.extent(syntax);
        let converted = match self.types().record(ty) {
            Some(record)
                if record.is_union && record.members.iter().any(|member| self.compatible(member.ty, value.ty)) =>
            {
                self.union_with(value, ty)?
            }
            _ => self.convert(value, ty)?,
        };
        // The operand keeps its own extent where no conversion stands between the two.
        Ok(if matches!(converted.kind, Kind::Convert(_) | Kind::Constant(_)) {
            Expression { extent, ..converted }
        } else {
            converted
        })
    }

    /// A union whose first bytes hold this value.
    pub(super) fn union_with(&mut self, value: Expression, ty: TypeId) -> Checked<Expression> {
        let extent = value.extent;
        let union = self.unnamed_object(ty, vec![Piece { offset: 0, field: None, value }], extent)?;
        self.rvalue(union)
    }

    fn compound_literal(&mut self, syntax: &Node<ast::CompoundLiteral>) -> Checked<Expression> {
        let (mut ty, extent) = (self.type_name(&syntax.node.type_name)?, self.extent(syntax));
        let pieces = self.initializer_list(&mut ty, &syntax.node.initializer_list, extent)?;
        self.unnamed_object(ty, pieces, extent)
    }

    /// It is static at file scope, and in a table if it can be, so that it outlives the expression.
    fn unnamed_object(&mut self, ty: TypeId, pieces: Initializer, extent: Extent) -> Checked<Expression> {
        let size = self.size_of(ty, extent)?.constant();
        let Some(size) = size else { return invalid(extent, "a compound literal has a variable length") };
        let initial = match self.function.is_none().then(|| self.image(&pieces)) {
            Some(image) if image.is_ok() || self.blocks.is_empty() => image?,
            _ => {
                return Ok(Expression { kind: Kind::Literal(self.add_local(Name::default(), ty), pieces), ty, extent });
            }
        };
        let variable = symbols::literal(ty, self.source.tokens[extent.start].origin, self.span(extent));
        let variables = &mut self.unit.program.variables;
        variables.push(Variable { size: size.max(initial.len() as u64), initial, ..variable });
        let address = address::of_variable(VariableId::new(variables.len() - 1));
        Ok(self.object_at(address, ty, extent))
    }

    fn comma(&mut self, list: &[Node<ast::Expression>], extent: Extent) -> Checked<Expression> {
        let mut values = list.iter().map(|operand| self.value(operand)).collect::<Checked<Vec<_>>>()?;
        let Some(last) = values.pop() else { return invalid(extent, "an expression is missing") };
        let effects = values.into_iter().map(Statement::Expression).collect();
        Ok(Expression { ty: last.ty, kind: Kind::Sequence(effects, Box::new(last)), extent })
    }

    fn generic_selection(&mut self, syntax: &Node<ast::GenericSelection>) -> Checked<Expression> {
        let controlling = self.value(&syntax.node.expression)?.ty;
        let mut chosen = None;
        for association in &syntax.node.associations {
            match &association.node {
                GenericAssociation::Default(expression) => chosen = chosen.or(Some(expression)),
                GenericAssociation::Type(Node { node, .. }) => {
                    let ty = self.type_name(&node.type_name)?;
                    if self.compatible(ty, controlling) && self.qualifiers(ty) == (false, false) {
                        chosen = Some(&node.expression);
                    }
                }
            }
        }
        match chosen {
            // A library may wrap a call in `_Generic` in one version and not in another, and a goal's text must not tell.
            Some(expression) => Ok(Expression { extent: self.extent(syntax), ..self.expression(expression)? }),
            None => {
                invalid(self.extent(syntax), format!("`_Generic` has no case for `{}`", self.types().name(controlling)))
            }
        }
    }

    /// `offsetof(T, a.b[i])` is `(size_t)&((T *)0)->a.b[i]`, counted without a pointer.
    fn offset_of(&mut self, syntax: &Node<ast::OffsetOfExpression>) -> Checked<Expression> {
        let (mut ty, extent, size_type) =
            (self.type_name(&syntax.node.type_name)?, self.extent(syntax), self.size_type());
        let designator = &syntax.node.designator.node;
        let first = OffsetMember::Member(designator.base.clone());
        let mut total = self.constant_of(0, size_type, extent);
        for step in std::iter::once(&first).chain(designator.members.iter().map(|member| &member.node)) {
            let distance = match (step, self.element(ty)) {
                (OffsetMember::Member(name) | OffsetMember::IndirectMember(name), element) => {
                    let (name, record) = (self.name(name), element.unwrap_or(ty));
                    let member =
                        self.types().member(record, &name).ok_or_else(|| self.no_member(record, &name, extent))?;
                    ty = member.ty;
                    self.constant_of(member.offset, size_type, extent)
                }
                (OffsetMember::Index(index), Some(element)) => {
                    ty = element;
                    let (index, size) = (self.integer_value(index)?, self.size_of(element, extent)?);
                    self.arithmetic(&ast::BinaryOperator::Multiply, size, index, extent)?
                }
                (OffsetMember::Index(_), None) => return invalid(extent, "only an array has elements"),
            };
            total = self.arithmetic(&ast::BinaryOperator::Plus, total, distance, extent)?;
        }
        Ok(total)
    }
}
