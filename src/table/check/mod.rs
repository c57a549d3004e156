//! Checks a table's syntax tree against its unit, and makes the [`Suite`].
//!
//! A method that finds a mistake records it and gives `None`. Its callers go on with the neighbours, so that one run
//! reports them all.

mod absence;
mod aggregate;
mod answer;
mod expectation;
mod expression;
mod file;
mod given;
mod graph;
mod inquiry;
mod locale;
mod missing;
mod scalar;
mod section;
mod step;
mod stubbable;
mod then;
mod type_rules;
mod types;
mod value;
mod write;

pub use aggregate::member_names;
pub use expression::BUILTINS;
pub use inquiry::{Surroundings, surroundings};
pub use locale::UTF8_LOCALE;
pub(super) use missing::{Missing, missing_names};
pub use write::has_pointers;

use dtl_grammar::{self as syntax, Block, DirectiveKind, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::migrate;
use super::{Binding, BindingId, Location, Map, Named, Snapshot, Suite, Table};
use dtl_diagnostic::{Diagnostic, nearest};
use dtl_ir::CallPolicy;
use dtl_ir::{FunctionId, TypeId, Types};

/// One unit can serve any number of tables, one after the other.
pub fn check(table: &Table, unit: &mut dtl_c::Unit) -> Result<Suite, Vec<Diagnostic>> {
    let (suite, errors) = check_what_fits(table, unit)?;
    if errors.is_empty() { Ok(suite) } else { Err(errors) }
}

/// The suite without the rows, sections and scenarios that have a mistake, and their errors. A mistake in a line that
/// holds for the whole file leaves no suite.
pub fn check_what_fits(table: &Table, unit: &mut dtl_c::Unit) -> Result<(Suite, Vec<Diagnostic>), Vec<Diagnostic>> {
    check_all(table, unit, &mut Notes::default())
}

/// What a check finds out on its way, for those who ask.
#[derive(Default)]
struct Notes {
    missing: Vec<Missing>,
    /// `Some` if an editor asks about a word.
    surroundings: Option<Surroundings>,
}

fn check_all(
    table: &Table,
    unit: &mut dtl_c::Unit,
    notes: &mut Notes,
) -> Result<(Suite, Vec<Diagnostic>), Vec<Diagnostic>> {
    let blocks = dtl_statechart::held_to_machines(&table.source, &table.syntax)?;
    let mut checker = Checker {
        table,
        unit,
        errors: Vec::new(),
        own_path: table.path(),
        notes,
        compiled: FxHashMap::default(),
        const_typedefs: FxHashMap::default(),
        real: Vec::new(),
        maps: Vec::new(),
        type_rules: Vec::new(),
        watches_heap: table.checks != Default::default(),
        scope: Scope::default(),
    };
    checker.directives();
    let graph = checker.handler_graph();
    let has_sound_head = checker.errors.is_empty();
    let sections = blocks.iter().filter_map(|block| match block {
        Block::Section(section) => checker.section(section),
        Block::Scenario(scenario) => checker.scenario(scenario),
        Block::Model(_) => None,
    });
    let sections: Vec<_> = sections.collect();
    let (invariants, implied_contracts) = (checker.file_invariants(), checker.implied_contracts(&sections));
    let Checker { mut errors, real, maps, watches_heap, .. } = checker;
    // An invariant is checked anew for each step, and is wrong each time.
    errors.sort_by_cached_key(|error| (error.location.as_ref().map(|at| at.span.start), error.message.clone()));
    errors.dedup();
    if !has_sound_head {
        return Err(errors);
    }
    let suite = Suite {
        path: table.path().to_owned(),
        text: table.text().to_owned(),
        unit: table.unit.clone(),
        cflags: table.cflags.clone(),
        extra_cflags: table.extra_cflags.clone(),
        includes: table.includes.clone(),
        links: table.links(),
        runner: table.runner.clone(),
        checks: table.checks,
        watches_heap,
        real,
        maps,
        sections,
        invariants,
        implied_contracts,
        graph,
    };
    Ok((suite, errors))
}

struct Checker<'a> {
    table: &'a Table,
    unit: &'a mut dtl_c::Unit,
    errors: Vec<Diagnostic>,
    /// `table` is another one while a shared file is read.
    own_path: &'a std::path::Path,
    notes: &'a mut Notes,
    /// Rows repeat the same few expressions.
    compiled: FxHashMap<(String, Vec<dtl_c::Binding>), Result<dtl_c::Expression, dtl_c::ExpressionError>>,
    const_typedefs: FxHashMap<String, bool>,
    real: Vec<FunctionId>,
    maps: Vec<Map>,
    type_rules: Vec<type_rules::TypeRule<'a>>,
    watches_heap: bool,
    scope: Scope,
}

/// What the test under way has named so far.
#[derive(Clone, Default)]
struct Scope {
    bindings: Vec<Binding>,
    /// A later name hides an earlier one.
    names: Vec<Name>,
    /// Names whose `let` has a mistake. Their uses are not reported as well.
    broken: Vec<String>,
    /// The `let`s that are assigned to, or whose address is taken.
    variables: FxHashSet<String>,
    stub_count: usize,
    /// `Some` where `$old` has a meaning.
    snapshots: Option<Vec<Snapshot>>,
    allows_length: bool,
    /// Inside a callback: the binding of each of the stub's parameters that is a scalar.
    stub_parameters: Vec<Option<BindingId>>,
    /// Inside `$fill`, where an integer may hold a pointer.
    is_in_fill: bool,
}

#[derive(Clone)]
struct Name {
    named: Named,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Argument,
    Value,
    /// A scalar `let` that needs an address. Its binding is an array of one.
    Variable,
}

impl Scope {
    fn allocate(&mut self, name: &str, ty: TypeId) -> BindingId {
        self.bindings.push(Binding { name: name.to_owned(), ty });
        BindingId::new(self.bindings.len() - 1)
    }

    fn reveal(&mut self, binding: BindingId, role: Role) {
        let name = self.bindings[binding.index()].name.clone();
        self.names.push(Name { named: Named { name, binding }, role });
    }

    fn find(&self, name: &str) -> Option<&Name> {
        self.names.iter().rev().find(|own| own.named.name == name)
    }

    fn type_of(&self, binding: BindingId) -> TypeId {
        self.bindings[binding.index()].ty
    }
}

/// Like collecting into an `Option`, but it does not stop at the first `None`.
fn all<T>(items: impl IntoIterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.into_iter().collect::<Vec<_>>().into_iter().collect()
}

fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

fn suggestion(nearest: Option<&str>, otherwise: &str) -> String {
    nearest.map_or_else(|| otherwise.to_owned(), |name| format!("did you mean `{name}`?"))
}

impl<'a> Checker<'a> {
    fn fail<T>(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) -> Option<T> {
        self.errors.push(Diagnostic::error(message).at(&self.table.source, span).hint(hint));
        None
    }

    fn types(&self) -> &Types {
        &self.unit.program.types
    }

    fn location(&self, span: Span) -> Location {
        Location { start: span.start, end: span.end, line: self.table.source.line(span.start) as u32 }
    }

    /// The table's words for a message: on one line, and not too many.
    fn quote(&self, span: Span) -> String {
        const MOST_BYTES: usize = 60;
        let words = dtl_grammar::one_line(self.table.text().get(span.range()).unwrap_or_default());
        match words.len() > MOST_BYTES {
            true => format!("`{}...`", &words[..words.floor_char_boundary(MOST_BYTES)]),
            false => format!("`{words}`"),
        }
    }

    fn directives(&mut self) {
        let table = self.table;
        for (line, shared) in &table.shared {
            let line = self.location(*line);
            self.table = shared;
            self.directives_of_file(Some(line));
            self.table = table;
        }
        self.directives_of_file(None);
    }

    /// `used_at` is the `use` line, for a shared file. Such a file may name functions and types that this unit lacks.
    fn directives_of_file(&mut self, used_at: Option<Location>) {
        for directive in &self.table.syntax.directives {
            match &directive.kind {
                DirectiveKind::Real(names) => {
                    for name in names {
                        let function =
                            if used_at.is_some() { self.unit.function(&name.text) } else { self.real_function(name) };
                        self.real.extend(function);
                    }
                }
                DirectiveKind::Map { address, size } => {
                    let map = self.map(address, size);
                    self.maps.extend(map);
                }
                DirectiveKind::Type { name, invariant } => self.add_type_rule(name, invariant, directive.span, used_at),
                _ => {}
            }
        }
    }

    fn real_function(&mut self, name: &syntax::Word) -> Option<FunctionId> {
        self.function_named(&name.text, name.span, "`real` names library functions that the unit declares")
    }

    fn map(&mut self, address: &syntax::Expression, size: &syntax::Expression) -> Option<Map> {
        /// Where the addresses that a process may choose end, on the smallest 64-bit hosts.
        const END: u64 = 1 << 39;
        let (start, length) = (self.count(address, "an address", 0), self.count(size, "a size", 1));
        let map = Map { address: start?, size: length? };
        if map.address.saturating_add(map.size) > END {
            let hint = format!("a `map` lies below {END:#x}");
            return self.fail(address.span.to(size.span), "these addresses are too high", hint);
        }
        Some(map)
    }

    fn function_named(&mut self, name: &str, span: Span, otherwise: &str) -> Option<FunctionId> {
        self.unit.function(name).or_else(|| {
            let names = self.unit.function_names();
            let hint = suggestion(nearest(name, names.iter().map(String::as_str)), otherwise);
            self.miss(Some(name), span, migrate::Role::Function);
            self.fail(span, format!("unknown function `{name}`"), hint)
        })
    }

    /// Such a function is real on the console and a stub on any other stream, so that it has no one answer.
    fn prints_to_stream(&self, id: FunctionId) -> bool {
        self.unit.program.function(id).policy.stream().is_some()
    }

    /// Whether calls of a function go to a stub even in a row that does not answer for it.
    fn is_stub(&self, id: FunctionId) -> bool {
        self.unit.program.function(id).policy == CallPolicy::Stub && !self.real.contains(&id)
    }
}
