//! Declarations and the heads of function definitions (C17 6.7, 6.9).

use std::ops::Range;

use lang_c::ast::{self, ExternalDeclaration};
use lang_c::span::Node;

use super::declarator::Declared;
use super::specifier::{Storage, declaration_parts};
use super::{Checked, Checker, invalid};
use crate::symbols::{Definition, Symbol, VariableKey};
use crate::text::token::Name;
use crate::text::words::Extent;
use crate::tree::{Expression, Kind, Piece, Statement};
use dtl_ir::{FunctionType, Origin, Span, Type, TypeKind};

impl Checker<'_> {
    /// `body` is the range of a definition's body among the tokens of the translation unit.
    pub fn external_declaration(&mut self, syntax: &ExternalDeclaration, body: Option<Range<usize>>) -> Checked<()> {
        match (syntax, body) {
            (ExternalDeclaration::Declaration(declaration), _) => self.declaration(declaration, &mut Vec::new()),
            (ExternalDeclaration::FunctionDefinition(definition), Some(body)) => self.definition(definition, body),
            _ => Ok(()),
        }
    }

    /// Adds what a declaration in a block does at run time to `statements`.
    pub(super) fn declaration(
        &mut self,
        syntax: &Node<ast::Declaration>,
        statements: &mut Vec<Statement>,
    ) -> Checked<()> {
        let known = self.lengths.len();
        let specified = self.specifiers(&declaration_parts(&syntax.node.specifiers))?;
        for item in &syntax.node.declarators {
            let mut declared = self.declarator(&specified, Some(&item.node.declarator), self.extent(item))?;
            statements.extend(self.lengths.drain(known..).map(Statement::Expression));
            let (Some(name), initializer) = (declared.name.clone(), item.node.initializer.as_ref()) else { continue };
            let is_function = self.types().function(declared.ty).is_some();
            self.introduced.names.push(name.clone());
            if !self.blocks.is_empty() && specified.storage != Storage::Extern {
                self.unit.symbols.fixed_names.insert(name.clone());
            }
            if let Some(target) = declared.attributes.alias.as_deref() {
                self.declare_alias(&name, &target.into(), &declared, &specified);
            } else if specified.storage == Storage::Typedef {
                self.typedef(name.clone(), &declared);
            } else if is_function {
                self.declare_function(&name, &declared, &specified);
            } else if self.blocks.is_empty() || specified.storage == Storage::Extern {
                let key = self.declare_variable(&name, &declared, &specified);
                if specified.storage != Storage::Extern || initializer.is_some() {
                    self.define_variable(name.clone(), key, &declared, initializer)?;
                }
            } else if specified.storage == Storage::Static {
                let key = self.add_variable(&name, &declared, &specified);
                self.scope().names.insert(name.clone(), Symbol::Variable(key, declared.ty));
                self.define_variable(name.clone(), key, &declared, initializer)?;
            } else if let Some(Node { node: ast::Initializer::Expression(value), .. }) = initializer
                && specified.is_inferred
            {
                let value = self.value(value)?;
                declared.ty = self.unqualified(value.ty);
                let local = self.add_local(name.clone(), declared.ty);
                self.scope().names.insert(name.clone(), Symbol::Local(local));
                statements.push(Statement::Declare(
                    local,
                    Some(vec![Piece { offset: 0, field: None, value }]),
                    declared.extent,
                ));
            } else {
                statements.push(self.define_local(name.clone(), &declared, initializer)?);
            }
            if let Some(function) = &declared.attributes.cleanup {
                statements.extend(self.cleanup(function, &name, declared.extent)?);
            }
        }
        Ok(())
    }

    /// `function(&name)`, to be run when the local goes out of scope.
    fn cleanup(&mut self, function: &str, name: &str, extent: Extent) -> Checked<Option<Statement>> {
        let (Some(Symbol::Function(key, ty)), Some(Symbol::Local(local))) =
            (self.look_up(function), self.look_up(name))
        else {
            return Ok(None);
        };
        let callee = self.function_designator(key, ty, extent);
        let address =
            self.location(Expression { kind: Kind::Local(local), ty: self.locals[local.index()].ty, extent }, extent);
        let call = self.apply(callee, vec![address], extent)?;
        self.cleanups += 1;
        Ok(Some(Statement::Defer(call)))
    }

    fn typedef(&mut self, name: Name, declared: &Declared) {
        let mut ty = self.types().get(declared.ty).clone();
        ty.alignment = declared.attributes.alignment.or(ty.alignment);
        if let TypeKind::Record(id) = ty.kind
            && declared.attributes.is_transparent
        {
            self.unit.symbols.transparent_unions.insert(id);
        }
        let alias = if self.is_visible_to_tests() { Some(name.to_string()) } else { ty.alias.take() };
        let ty = self.intern(Type { alias, ..ty });
        self.scope().names.insert(name, Symbol::Typedef(ty));
    }

    fn define_local(
        &mut self,
        name: Name,
        declared: &Declared,
        initializer: Option<&Node<ast::Initializer>>,
    ) -> Checked<Statement> {
        let (mut ty, extent) = (declared.ty, declared.extent);
        let local = self.add_local(name.clone(), ty);
        self.scope().names.insert(name, Symbol::Local(local));

        if self.is_variable_length(ty) {
            return Ok(Statement::Allocate(local, self.size_of(ty, extent)?));
        }
        let pieces = initializer.map(|initializer| self.initializer(&mut ty, initializer)).transpose()?;
        self.locals[local.index()].ty = ty;
        self.size_of(ty, extent)?;
        Ok(Statement::Declare(local, pieces, extent))
    }

    fn define_variable(
        &mut self,
        name: Name,
        key: VariableKey,
        declared: &Declared,
        initializer: Option<&Node<ast::Initializer>>,
    ) -> Checked<()> {
        let Some(Symbol::Variable(_, mut ty)) = self.look_up(&name) else { return Ok(()) };
        let (origin, span) = (self.source.tokens[declared.extent.start].origin, self.span(declared.extent));
        let id = self.unit.reach_variable(key);
        let (is_const, is_volatile) = self.qualifiers(ty);
        let is_weak = self.blocks.is_empty() && self.file().weak_names.contains(&name);
        let variable = &mut self.unit.program.variables[id.index()];
        let definer = self.unit.symbols.variable_definers.entry(key).or_insert(self.translation);
        let replaces = *definer != self.translation && variable.attributes.is_weak;
        if *definer != self.translation && is_weak {
            return Ok(());
        }
        if replaces {
            variable.initial.clear();
        }
        if variable.origin == Origin::Undefined || initializer.is_some() || replaces {
            (*definer, variable.attributes.is_weak) = (self.translation, is_weak);
            (variable.origin, variable.span, variable.is_read_only) = (origin, span, is_const && !is_volatile);
        }
        if let Some(initializer) = initializer {
            let was_in_one = std::mem::replace(&mut self.is_in_static_initializer, true);
            let pieces = self.initializer(&mut ty, initializer);
            self.is_in_static_initializer = was_in_one;
            let pieces = pieces?;
            self.scope().names.insert(name, Symbol::Variable(key, ty));
            self.complete_variable(key, ty, true);
            let image = self.image(&pieces)?;
            let variable = &mut self.unit.program.variables[id.index()];
            (variable.size, variable.initial) = (variable.size.max(image.len() as u64), image);
        }
        self.complete_variable(key, ty, true);
        Ok(())
    }

    fn definition(&mut self, syntax: &Node<ast::FunctionDefinition>, body: Range<usize>) -> Checked<()> {
        let specified = self.specifiers(&declaration_parts(&syntax.node.specifiers))?;
        let mut declared = self.declarator(&specified, Some(&syntax.node.declarator), self.extent(syntax))?;
        let (Some(name), Some(signature)) = (declared.name.clone(), self.types().function(declared.ty).cloned()) else {
            return invalid(declared.extent, "a body follows something that is not a function");
        };
        if !signature.has_prototype {
            self.in_block(|checker| checker.old_style_parameters(&syntax.node.declarations, &mut declared))?;
            let parameters = declared.parameters.locals.iter().map(|&local| {
                let ty = self.passed_type(local);
                self.promoted_argument_type(ty)
            });
            let signature = FunctionType { parameters: parameters.collect(), ..signature };
            declared.ty = self.intern(TypeKind::Function(signature));
        }
        self.introduced.names.push(name.clone());
        let was_declared = self.look_up(&name).is_some();
        let key = self.declare_function(&name, &declared, &specified);
        let token = &self.source.tokens[declared.extent.start];
        let is_gnu_inline =
            specified.is_inline && (declared.attributes.is_gnu_inline || self.unit.dialect.has_gnu89_inline);
        let is_only_for_inlining = is_gnu_inline && specified.storage == Storage::Extern;
        let (defined, was_inline_only) =
            (self.unit.function_entity(key).origin, self.unit.function_entity(key).is_inline_only);
        let is_weak = self.file().weak_names.contains(&name);
        let was_weak = self.unit.function_entity(key).attributes.is_weak;
        let replaces =
            defined == Origin::Undefined || was_inline_only && token.origin != Origin::Linked || was_weak && !is_weak;
        // A system header's inline copy of a library function is only an optimisation.
        if is_only_for_inlining && token.is_system && was_declared
            || !replaces && (defined != Origin::Model || token.origin == Origin::Model)
        {
            return Ok(());
        }
        let Some(Symbol::Function(_, ty)) = self.look_up(&name) else { return Ok(()) };
        let passed = self.types().function(ty).map(|function| function.parameters.clone()).unwrap_or_default();
        if passed.len() != declared.parameters.locals.len() {
            return invalid(declared.extent, format!("the parameters of `{name}` differ from those of its prototype"));
        }
        let names: Vec<_> =
            declared.parameters.locals.iter().map(|local| self.locals[local.index()].name.to_string()).collect();
        let lengths = self.declared_lengths(&declared.parameters);
        let (span, extent) = (self.span(declared.extent), self.definition_span(body.end));
        let known = self.unit.function_entity(key).ty;
        let is_alike = self.types().function(known).is_some_and(|known| known.parameters.len() == passed.len());
        let function = self.unit.function_entity(key);
        (function.ty, function.parameter_lengths) = (if is_alike { known } else { ty }, lengths);
        (function.origin, function.span, function.extent, function.parameter_names) =
            (token.origin, span, extent, names);
        function.is_inline_only =
            specified.is_inline && !function.is_static && (!is_gnu_inline || is_only_for_inlining);
        (function.is_gnu_inline, function.attributes.is_weak) = (is_gnu_inline, is_weak);
        let is_static_code = function.is_static && !specified.is_inline;
        let entity = self.unit.symbols.function(key);
        entity.is_emitted = if is_gnu_inline { !is_only_for_inlining } else { entity.is_emitted || is_static_code };
        entity.definer = Some(self.translation);
        entity.definition = Some(Box::new(Definition {
            translation: self.translation,
            head: self.source.clone(),
            body,
            result: signature.result,
            locals: std::mem::take(&mut self.locals),
            parameters: declared.parameters.locals.into_iter().zip(passed).collect(),
            lengths: declared.parameters.lengths,
        }));
        Ok(())
    }

    /// From the first token of the head to the brace before `end`.
    fn definition_span(&mut self, end: usize) -> Span {
        let (first, last) = (self.source.tokens[0].span, self.file().tokens[end - 1].span);
        let is_known = first.file == last.file && first.start < first.end && first.start < last.end;
        Span { end: if is_known { last.end } else { first.start }, ..first }
    }

    fn old_style_parameters(&mut self, list: &[Node<ast::Declaration>], function: &mut Declared) -> Checked<()> {
        for declaration in list {
            let specified = self.specifiers(&declaration_parts(&declaration.node.specifiers))?;
            for item in &declaration.node.declarators {
                let declared = self.declarator(&specified, Some(&item.node.declarator), self.extent(item))?;
                let name = declared.name.unwrap_or_default();
                let mut parameters = function.parameters.locals.iter();
                let Some(&local) = parameters.find(|local| self.locals[local.index()].name == name) else {
                    return invalid(self.extent(item), format!("`{name}` is not a parameter"));
                };
                self.declare_parameter(local, declared.ty);
                self.scope().names.insert(name, Symbol::Local(local));
            }
        }
        function.parameters.lengths = std::mem::take::<Vec<Expression>>(&mut self.lengths);
        Ok(())
    }
}
