//! Reads translation units into the program, and gives the functions that are reached their bodies.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use super::check::{CheckError, Checker};
use super::firmware::{self, Copy, POLL, Site, hooks};
use super::linkage::WeakPragma;
use super::symbols::{Definition, FunctionKey, Scope, Symbol, Translation, TranslationId};
use super::syntax::{Item, Source, SyntaxError, expand_extensions, next_item};
use super::target::{Dialect, Target, data_layout};
use super::text::preprocess::Job;
use super::text::read::{Preprocessed, read};
use super::text::token::{Kind, Lexer, Name, Token};
use super::text::words::{self, Extent};
use super::tree::{self, Expression, Routine, Statement};
use super::{ExpressionError, Link, LoadError, LoadOptions, Unit, Warning, lower};
use crate::library::{ModelFile, call_policy, is_lacking, model};
use dtl_ir::{CallPolicy, FileId, FunctionId, Origin, Program, SourceFile, Span, TypeId};

/// The functions that the compiler knows without a declaration, and those that our own rewriting calls.
static BUILTINS: ModelFile = ModelFile { name: "builtins.c", text: include_str!("builtins.c") };

impl Unit {
    /// The unit with its declarations read, and nothing lowered yet.
    pub(super) fn declared(options: &LoadOptions) -> Result<(Self, Job<'_>), LoadError> {
        let mut program = Program::default();
        let main = Job::new(options, &options.source, &options.includes)?;
        let text = main.preprocess()?;
        let Preprocessed { tokens, macros, dependencies, weak_pragmas } =
            read(&text, &main, Origin::Unit, &mut program.files);
        program.types.layout = data_layout(&macros, &options.toolchain)?;
        let (target, dialect) = (Target::new(&macros), Dialect::new(&macros, options));
        let mut unit = Self {
            program,
            warnings: Vec::new(),
            unread: Vec::new(),
            dependencies,
            digest: BuildHasherDefault::<DefaultHasher>::default().hash_one(&text),
            link_digests: Vec::new(),
            toolchain: options.toolchain.clone(),
            target,
            regions: Vec::new(),
            poll: None,
            adapted_functions: Vec::new(),
            sites: Vec::new(),
            assembly_stubs: Default::default(),
            dialect,
            common_layouts: options.common_layouts.clone(),
            macros,
            symbols: Default::default(),
            expressions: Default::default(),
            named_types: Default::default(),
            is_in_doubt: false,
        };
        let copy = firmware::adapt(tokens, (&main, target), &mut unit.assembly_stubs, options.has_interrupt_point);
        unit.declare_all(copy, Origin::Unit, &weak_pragmas);
        Ok((unit, main))
    }

    pub(super) fn read(options: &LoadOptions) -> Result<Self, LoadError> {
        let (mut unit, main) = Self::declared(options)?;
        let of_link = |link: &Link| LoadOptions {
            toolchain: options.toolchain.clone(),
            source: link.path.clone(),
            directory: options.directory.clone(),
            cflags: link.cflags.clone(),
            linked_texts: options.linked_texts.clone(),
            ..LoadOptions::default()
        };
        let links: Vec<LoadOptions> = options.links.iter().map(of_link).collect();
        let mut jobs = vec![(TranslationId(0), main)];
        for link in &links {
            jobs.push(unit.link(link)?);
        }
        unit.lay_out_sections(&jobs);
        options.regions.iter().try_for_each(|region| unit.place_region(region))?;
        if let Some(&Symbol::Function(key, _)) = unit.symbols.translations[0].scope.names.get(POLL) {
            unit.poll = Some(unit.reach_function(key));
        }
        // The test program must link, so we need every function that the compiler emits, and all that those use.
        for key in (0..unit.symbols.functions.len()).map(FunctionKey::new) {
            let (origin, is_emitted) = (unit.function_entity(key).origin, unit.symbols.function(key).is_emitted);
            unit.function_entity(key).is_inline_only &= !is_emitted;
            if matches!(origin, Origin::Unit | Origin::Included)
                || matches!(origin, Origin::Header | Origin::Linked) && is_emitted
            {
                unit.reach_function(key);
            }
        }
        unit.find_constructors();
        unit.settle();
        unit.release_presence_flags();
        // Only the compiler can say whether the author made the mistake or we did.
        if unit.is_in_doubt {
            let mut own = jobs.iter().filter(|(id, _)| !unit.symbols.translation(*id).copy.is_foreign);
            own.try_for_each(|(_, job)| job.check_syntax())?;
        }
        unit.warnings.sort_by_key(|warning| warning.span);
        unit.unread.sort_by_key(|unread| unread.span);
        Ok(unit)
    }

    fn link<'a>(&mut self, options: &'a LoadOptions) -> Result<(TranslationId, Job<'a>), LoadError> {
        let job = Job::new(options, &options.source, &[])?;
        let text = options.linked_texts.of(&job)?;
        self.link_digests.push(BuildHasherDefault::<DefaultHasher>::default().hash_one(&text));
        let linked = read(&text, &job, Origin::Linked, &mut self.program.files);
        for dependency in linked.dependencies {
            if self.dependencies.iter().all(|known| known.path != dependency.path) {
                self.dependencies.push(dependency);
            }
        }
        let copy = firmware::adapt(linked.tokens, (&job, self.target), &mut self.assembly_stubs, false);
        Ok((self.declare_all(copy, Origin::Linked, &linked.weak_pragmas), job))
    }

    fn declare_all(&mut self, copy: Copy, origin: Origin, weak_pragmas: &[WeakPragma]) -> TranslationId {
        let (id, tokens) = (
            TranslationId::new(self.symbols.translations.len()),
            expand_extensions(copy.tokens(), self.dialect.has_c23_keywords && origin != Origin::Model).into(),
        );
        self.symbols.translations.push(Translation {
            origin,
            tokens,
            copy,
            scope: Scope::default(),
            inner_names: Default::default(),
            weak_names: weak_pragmas.iter().map(|pragma| pragma.name.clone()).collect(),
            marks: Default::default(),
        });
        let tokens = self.symbols.translation(id).tokens.clone();
        let mut position = 0;
        while position < tokens.len() {
            let item = next_item(&tokens, position, &|name| self.symbols.translation(id).is_typedef(name));
            position = item.end();
            let head = &tokens[item.head.clone()];
            // The checker knows what the overloaded functions of clang's <tgmath.h> do.
            let is_overloaded = head.iter().any(|token| token.is_system && token.is("__overloadable__"));
            if !matches!(&*tokens[item.head.start].text, ";" | "asm" | "__asm__") && !is_overloaded {
                self.declare(id, &tokens, item);
            }
        }
        self.add_pragma_aliases(id, weak_pragmas);
        id
    }

    fn declare(&mut self, id: TranslationId, tokens: &[Token], item: Item) {
        let is_definition = item.body.is_some();
        let (head, all) = (&tokens[item.head.clone()], &tokens[item.head.start..item.end()]);
        let is_typedef = |name: &str| self.symbols.translation(id).is_typedef(name);
        let trouble = match Source::declaration(head, is_definition, &is_typedef) {
            Err(error) => Trouble::of_syntax(error, all),
            Ok((mut source, syntax)) => {
                let ignored = self.ignored_attribute(id, head, std::mem::take(&mut source.ignored_attributes), None);
                let mut checker = Checker::new(self, id, &source);
                let (checked, introduced) = (checker.external_declaration(&syntax, item.body), checker.introduced);
                if let Some(attribute) = ignored {
                    self.mark(id, introduced, &attribute);
                }
                let Err(error) = checked else { return };
                Trouble::of_error(&error, &source)
            }
        };
        if is_definition {
            self.lose_head(id, head, &trouble.message);
        }
        // Most of what a system header declares is never used, and a use of it gets a warning of its own.
        if !all[0].is_system || all[0].origin == Origin::Model {
            self.program.has_unread_declaration = true;
            self.report(trouble, None);
            self.reach_mentioned(id, all);
        }
    }

    fn report(&mut self, trouble: Trouble, function: Option<FunctionId>) {
        self.is_in_doubt |= trouble.may_be_the_authors;
        self.warnings.push(Warning { span: trouble.span, message: trouble.message, function });
    }

    /// Code that we cannot read is still compiled into the tests, so what it names must be there.
    fn reach_mentioned(&mut self, id: TranslationId, tokens: &[Token]) {
        for token in tokens.iter().filter(|token| token.kind == Kind::Name) {
            match self.symbols.translation(id).scope.names.get(&token.text) {
                Some(&Symbol::Function(key, _)) => drop(self.reach_function(key)),
                Some(&Symbol::Variable(key, _)) => drop(self.reach_variable(key)),
                _ => {}
            }
        }
    }

    /// Lowers every function that has been reached, and what those reach in turn.
    pub(super) fn settle(&mut self) {
        loop {
            if let Some(id) = self.symbols.unsettled_variables.pop() {
                let Program { variables, types, .. } = &mut self.program;
                let variable = &mut variables[id.index()];
                // Its struct may have been completed after its last declaration.
                variable.size = variable.size.max(types.size(variable.ty).unwrap_or(0));
                if let Some(file) =
                    model(&variable.name).filter(|_| variable.origin == Origin::Undefined && !variable.is_static)
                {
                    self.load_model(file);
                }
            } else if let Some(key) = self.symbols.unsettled_functions.pop_front() {
                let name = Name::from(self.function_entity(key).name.as_str());
                if self.symbols.lost_definitions.contains(&name)
                    && self.function_entity(key).origin == Origin::Undefined
                {
                    self.function_entity(key).origin = Origin::Header;
                }
                let policy = self.policy_of(key);
                let function = self.function_entity(key);
                function.policy = policy;
                let file = model(&name).filter(|_| policy.is_outside() && !function.is_static);
                match file {
                    // An implicit declaration may have found a model that is not this function's.
                    Some(_) if policy == CallPolicy::Stub => {
                        function.origin = Origin::Undefined;
                        self.symbols.function(key).definition = None;
                    }
                    Some(file) => drop(self.load_model(file)),
                    None => {}
                }
                if let Some(definition) = self.symbols.function(key).definition.take() {
                    let function = self.reach_function(key);
                    self.define(function, *definition);
                }
            } else {
                return;
            }
        }
    }

    pub(super) fn policy_of(&mut self, key: FunctionKey) -> CallPolicy {
        let (glibc, is_bare) = (self.dialect.glibc, self.target.is_bare);
        let function = self.function_entity(key);
        // Firmware has no console, unless its own code makes one.
        Some(call_policy(function))
            .filter(|policy| !is_bare || !matches!(policy, CallPolicy::Print { .. }))
            .filter(|policy| !policy.is_outside() || !is_lacking(function, glibc))
            .unwrap_or(CallPolicy::Stub)
    }

    fn define(&mut self, function: FunctionId, mut definition: Definition) {
        let (id, mut source) = (definition.translation, std::mem::take(&mut definition.head));
        let tokens = self.symbols.translation(id).tokens.clone();
        let tokens = &tokens[definition.body.clone()];
        // A parameter hides a typedef of the same name.
        let is_parameter =
            |name: &str| definition.parameters.iter().any(|(local, _)| &*definition.locals[local.index()].name == name);
        let is_typedef = |name: &str| self.symbols.translation(id).is_typedef(name) && !is_parameter(name);
        let (mut halts, mut statements) = (Vec::new(), Vec::new());
        let (routine, troubles) = match source.body(tokens, &is_typedef) {
            Ok(syntax) => {
                let mut checker = Checker::new(self, id, &source);
                let routine = checker.body(function, definition, &syntax);
                halts = std::mem::take(&mut checker.halts);
                statements = std::mem::take(&mut checker.statements);
                (routine, checker.errors.iter().map(|error| Trouble::of_error(error, &source)).collect())
            }
            Err(error) => {
                let trouble = Trouble::of_syntax(error, tokens);
                self.lose_body(function, &trouble.message);
                (unsupported_routine(definition, &trouble.message), vec![trouble])
            }
        };
        let own = std::mem::take(&mut source.ignored_attributes);
        if let Some(attribute) = self.ignored_attribute(id, tokens, own, Some(function)) {
            self.program.functions[function.index()].attributes.ignored.get_or_insert(attribute.text.to_string());
        }
        if !troubles.is_empty() {
            self.reach_mentioned(id, tokens);
        }
        let mut reported = Vec::new();
        for trouble in troubles {
            // One error, such as a declaration that failed, tends to cause others.
            if !reported.contains(&trouble.message) && (reported.is_empty() || !trouble.may_be_the_authors) {
                reported.push(trouble.message.clone());
                self.report(trouble, Some(function));
            }
        }
        let is_adapted = tokens.iter().any(|token| token.is_adapted);
        self.adapted_functions.extend((is_adapted || !halts.is_empty()).then_some(function));
        if self.program.function(function).origin == Origin::Unit {
            self.sites.extend(Site::of_body(function, tokens));
            self.sites.extend(Site::of_statements(function, &source.tokens, statements));
        }
        let mut edits = lower::lower(self, function, &routine, &source.tokens);
        edits.extend(halts.into_iter().filter_map(|extent| hooks::halt(&source.tokens, extent)));
        edits.extend(hooks::opening(tokens).and_then(|brace| hooks::diversion(&self.program, function, brace)));
        edits.extend(hooks::opening(tokens).and_then(hooks::entry));
        let copy = &mut self.symbols.translations[id.index()].copy;
        copy.is_needed |= is_adapted;
        edits.into_iter().for_each(|edit| copy.add(edit));
    }

    fn load_model(&mut self, file: &'static ModelFile) -> TranslationId {
        if let Some(&id) = self.symbols.loaded_models.get(file.name) {
            return id;
        }
        self.symbols.loaded_models.insert(file.name, TranslationId::new(self.symbols.translations.len()));
        let layout = &self.program.types.layout;
        let text = if file.holds_for(layout, self.target.is_bare) {
            file.text_for(layout, self.dialect.reads_binary)
        } else {
            String::new()
        };
        let lexer = Lexer::new(text.as_bytes(), FileId::new(self.program.files.len()));
        self.program.files.push(SourceFile { path: Path::new("<library>").join(file.name), text: String::new() });
        let tokens = lexer.map(|token| Token { origin: Origin::Model, is_system: true, ..token }).collect();
        self.declare_all(Copy::new(tokens, false, false), Origin::Model, &[])
    }

    /// A function of the C library, or a builtin, as the compiler knows it without a declaration.
    pub(super) fn library_function(&mut self, name: &str) -> Option<(FunctionKey, TypeId)> {
        let file = model(name).filter(|file| file.holds_for(&self.program.types.layout, self.target.is_bare));
        let id = self.load_model(file.unwrap_or(&BUILTINS));
        match self.symbols.translation(id).scope.names.get(name) {
            Some(&Symbol::Function(key, ty)) => Some((key, ty)),
            _ => None,
        }
    }
}

struct Trouble {
    span: Span,
    message: String,
    may_be_the_authors: bool,
}

impl Trouble {
    fn of_syntax(error: SyntaxError, tokens: &[Token]) -> Self {
        let span = if error.span == Span::default() { tokens[0].span } else { error.span };
        let message = match error.is_limit {
            true => format!("{} is not supported", error.message),
            false => format!("this syntax is not supported: {}", error.message),
        };
        Self { span, message, may_be_the_authors: !error.is_limit }
    }

    fn of_error(error: &CheckError, source: &Source) -> Self {
        let may_be_the_authors = !matches!(error.cause, ExpressionError::Unsupported(_));
        Self { span: words::span(&source.tokens, error.extent), message: error.cause.to_string(), may_be_the_authors }
    }
}

fn unsupported_routine(Definition { locals, parameters, result, .. }: Definition, reason: &str) -> Routine {
    let stop = Expression { kind: tree::Kind::Unsupported(reason.to_owned()), ty: result, extent: Extent::default() };
    Routine { locals, parameters, result, labels: Vec::new(), body: Statement::Expression(stop) }
}
