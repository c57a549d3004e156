//! A table with every name resolved and every value typed: what the emitter and the interpreter both run.
//!
//! A [`Test`] is complete in itself. The checker has already copied into it all that its section's contract and the
//! file's invariants add, so that running it needs nothing but its steps.

use std::ops::Range;
use std::path::PathBuf;

use dtl_ir::{Comparison, FunctionId, Member, TypeId, typed_index};

typed_index!(
    /// An index into the bindings of a test, or into those of a contract, with which each of its tests begins.
    BindingId
);
typed_index!(
    /// Numbers the `$stub` values of one test. No two of them share a number.
    StubId
);

/// A stretch of the table's text, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub start: usize,
    pub end: usize,
    /// The line of `start`, from 1.
    pub line: u32,
}

impl Location {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// Paths are absolute or relative to the current directory of this process.
#[derive(Clone, Debug, Default)]
pub struct Suite {
    pub path: PathBuf,
    /// The text that every [`Location`] points into.
    pub text: String,
    pub unit: PathBuf,
    /// As the table spells them, so that paths in them are relative to its folder.
    pub cflags: Vec<String>,
    /// From the command line, and relative to the current directory.
    pub extra_cflags: Vec<String>,
    pub includes: Vec<PathBuf>,
    /// Their flags are like `cflags`.
    pub links: Vec<dtl_c::Link>,
    pub runner: Option<Runner>,
    pub checks: MemoryChecks,
    /// The tests need to know what becomes of each block: for `checks`, for `$freed`, or for `$malloc` and its kin.
    pub watches_heap: bool,
    /// Library functions that are not stubbed.
    pub real: Vec<FunctionId>,
    pub maps: Vec<Map>,
    pub sections: Vec<Section>,
    /// The `invariant` lines at the top, as conditions, for whoever has to make up new tests.
    pub invariants: Contract,
    /// What the `type` lines ask of the functions that have no section yet.
    pub implied_contracts: Vec<(FunctionId, Contract)>,
    pub graph: Option<super::HandlerGraph>,
}

/// The command that runs a test program in place of an emulator.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Runner {
    pub words: Vec<String>,
    /// More for the link, such as a board's start-up code and linker script.
    pub flags: Vec<String>,
    /// That of the file which names it. Relative paths start here.
    pub folder: PathBuf,
}

impl Runner {
    /// Stands for the program's path.
    pub const PROGRAM: &str = "{}";
}

/// What the `check` lines name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemoryChecks {
    pub leaks: bool,
    pub overruns: bool,
}

/// The tag of a test that `check leaks` does not apply to.
pub const MAY_LEAK: &str = "may_leak";
/// The tag of a test whose expectations were observed, and not stated by a person.
pub const RECORDED: &str = "recorded";
/// The tag of a test that names what no caller of the unit can see.
pub const INTERNAL: &str = "internal";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Map {
    pub address: u64,
    pub size: u64,
}

/// The rows of one function, or one scenario.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// The function's name as the table spells it, or the scenario's title.
    pub name: String,
    /// `None` for a scenario, which has exactly one test.
    pub function: Option<FunctionId>,
    /// The header.
    pub location: Location,
    pub contract: Contract,
    pub tests: Vec<Test>,
}

/// The lines above a section's first row, for whoever has to make up new rows.
#[derive(Clone, Debug, Default)]
pub struct Contract {
    /// What the expressions below use: the `let`s, the parameters, `$result` and the `$old` values.
    pub bindings: Vec<Binding>,
    /// The binding of each of the function's parameters.
    pub parameters: Vec<BindingId>,
    pub result: Option<BindingId>,
    /// The `let` and `do` lines.
    pub setup: Vec<Step>,
    pub always: Given,
    pub assumptions: Vec<Condition>,
    pub snapshots: Vec<Snapshot>,
    /// The `ensure` lines.
    pub conditions: Vec<Condition>,
    pub exclusions: Vec<Exclusion>,
}

#[derive(Clone, Debug)]
pub struct Exclusion {
    /// As a row's comment spells it; `None` for the whole function.
    pub goal: Option<String>,
    pub reason: String,
    pub location: Location,
}

/// A row with its section's `let` and `do` lines before it, or a scenario.
#[derive(Clone, Debug, Default)]
pub struct Test {
    /// The whole row or scenario.
    pub location: Location,
    /// Those of all its steps, and of a scenario's header, without the `@`.
    pub tags: Vec<String>,
    pub bindings: Vec<Binding>,
    pub steps: Vec<Step>,
}

/// A value with a name: a `let`, an argument, a result, or an `$old` value. Two bindings may have one name.
#[derive(Clone, Debug)]
pub struct Binding {
    /// A C identifier, or empty.
    pub name: String,
    /// Never `void` or a function. Only a `let` or an `$old` value can be an array.
    pub ty: TypeId,
}

/// C text, which the emitter pastes, and the same compiled, which the interpreter calls.
#[derive(Clone, Debug)]
pub struct Expression {
    pub text: String,
    pub compiled: dtl_c::Expression,
    /// One for each parameter of the compiled functions, in order.
    pub scope: Vec<Named>,
    pub location: Location,
}

/// The identifier by which an expression's text refers to a binding.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub binding: BindingId,
}

/// Runs in this order: the arguments, the settings, the snapshots, the call, the checks, the conditions.
#[derive(Clone, Debug)]
pub struct Step {
    /// From its first token to its last, tags included.
    pub location: Location,
    /// How a message names it, on one line: `clamp(1, 0, 0)`.
    pub title: String,
    /// Copied from the section's contract, so that its text belongs to no one test.
    pub is_inherited: bool,
    pub tags: Vec<String>,
    pub action: Action,
    /// With what `always given` adds: its settings first, and its answers unless the row has its own.
    pub given: Given,
    pub snapshots: Vec<Snapshot>,
    pub ending: Ending,
    /// What follows `=>`, up to `then`. `None` for a step with no `=>`, whose ending is `Returns(None)`.
    pub ending_location: Option<Location>,
    /// What follows `then`, but for the calls.
    pub checks: Vec<Check>,
    pub calls: CallChecks,
    /// Each `ensure` and `invariant`. They are checked after each call that returns, also under `times`.
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Call(Call),
    /// `let name = value`. The value may refer to its own binding.
    Bind(BindingId, Value),
    /// `do place = value`.
    Assign(Box<Setting>),
    /// `do` with any other expression, such as a macro. It runs as a call does.
    Evaluate(Expression),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    /// Built in two passes, so that they can point into each other: first every object with all that is not an
    /// [`Input::Expression`], then the expressions, in the order of [`Call::resolution_order`] and of the text.
    pub arguments: Vec<Argument>,
    /// `$result`, or the name of a `let`. `None` only for a `void` function.
    pub result: Option<BindingId>,
    /// How often it is made with the same arguments. The result is the last one's.
    pub times: u32,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub binding: BindingId,
    /// Has the binding's type.
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Callee {
    Function(FunctionId),
    /// A function pointer. As a stub's name it is read once, after the settings, and must then hold a `$stub`.
    Pointer(Box<Expression>),
}

/// Something to store. Its type is that of the place where it goes, or the one that `as` gave.
#[derive(Clone, Debug)]
pub struct Value {
    pub ty: TypeId,
    pub input: Input,
}

#[derive(Clone, Debug)]
pub enum Input {
    /// `_`, or `NULL`.
    Zero,
    /// A scalar in the shape of [`dtl_ir::Types::scalar`].
    Bits(u64),
    /// Converted to the value's type as by C's assignment. A struct is copied.
    Expression(Box<Expression>),
    /// The leading bytes of an array of characters, with the NUL if it fits. The rest is zero.
    Text(Vec<u8>),
    /// The leading elements of an array. The rest is zero.
    Elements(Vec<Run<Value>>),
    /// Members as [`dtl_ir::Types::member`] finds them, or a whole anonymous one. The rest is zero.
    Members(Vec<(Member, Value)>),
    /// A pointer into a fresh heap block.
    Object(Box<Object>),
    /// A pointer to a function that does only what the test says.
    Stub(StubId),
}

/// So many equal elements in a row. Each has objects of its own.
#[derive(Clone, Debug)]
pub struct Run<T> {
    pub element: T,
    pub count: u64,
}

#[derive(Clone, Debug)]
pub struct Object {
    /// For a string or a list, of an array type with its length.
    pub content: Value,
    /// In bytes, a flexible member included.
    pub size: u64,
    /// Where the pointer points, in bytes: `"xabc" + 1`.
    pub offset: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Given {
    /// Applied one after the other.
    pub settings: Vec<Setting>,
    /// One for each function, in the order of first mention.
    pub stubs: Vec<Stubbing>,
    pub reads: Vec<Reads>,
}

/// Stores all but the expressions inside an aggregate or an object, and then those, so that they can read the place.
#[derive(Clone, Debug)]
pub struct Setting {
    /// An lvalue.
    pub place: Expression,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub struct Stubbing {
    pub callee: Callee,
    /// Never empty. Among those that fit a call, the last one answers all later calls.
    pub answers: Vec<Answer>,
}

/// Runs at the time of the call: the writes, the effects, the callbacks, and then the reply.
#[derive(Clone, Debug)]
pub struct Answer {
    pub times: u64,
    /// The arguments that the guard and the callbacks use, by position.
    pub parameters: Vec<(usize, BindingId)>,
    /// From `$is`: true for the calls that it fits. With none, it fits all.
    pub guard: Option<Expression>,
    pub writes: Vec<Write>,
    pub effects: Vec<Setting>,
    pub callbacks: Vec<Expression>,
    pub reply: Reply,
    pub location: Location,
}

/// What a stub stores where one of its arguments points, or behind the pointers that it finds there.
#[derive(Clone, Debug)]
pub struct Write {
    /// From 0. It may be among the arguments for `...`.
    pub position: usize,
    /// How many floats come before it among the arguments for `...`.
    pub floats_before: usize,
    /// The argument is a struct, so the way starts inside it and not where it points.
    pub is_by_value: bool,
    /// The pointers to follow. Each lies at this offset from where the one before it points.
    pub pointers: Vec<u64>,
    /// From where the last pointer points.
    pub offset: u64,
    /// Its `size` bytes are written; its offset is 0.
    pub object: Object,
}

#[derive(Clone, Debug)]
pub enum Reply {
    /// No `=`: zero, or a stop for a function that never returns.
    Default,
    /// Built anew for each call.
    Value(Value),
    Block(super::Allocator),
    Real,
    Stop,
}

/// `$reads(place) = [...]`. A write in between does not change what the next read gives.
#[derive(Clone, Debug)]
pub struct Reads {
    pub place: Expression,
    /// Scalars, never empty.
    pub values: Vec<Run<Value>>,
}

/// An `$old(...)`: a copy made just before the call.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub binding: BindingId,
    pub value: Expression,
}

/// An `assume`, an `ensure` or an `invariant`: a scalar that must not be zero.
#[derive(Clone, Debug)]
pub struct Condition {
    pub test: Expression,
    /// How a message quotes it.
    pub words: String,
    /// The whole line, from its keyword on. For one in a shared file, the `use` line.
    pub location: Location,
}

#[derive(Clone, Debug)]
pub enum Ending {
    /// `=> ?`: any ending but a crash.
    Unknown,
    /// `None` for `_`, and where no result is given. Its expectation is never `Unknown` itself, unless it has an `as`.
    Returns(Option<Expectation>),
    /// The status, as an `int`.
    Exits(Expectation),
    Aborts,
    Stops,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub kind: CheckKind,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub enum CheckKind {
    /// `place = value`. The subject need not be an lvalue.
    Matches { subject: Expression, expected: Expectation },
    /// `left <= right`, with a scalar on the left. `whole` decides; `left` is what a failure shows.
    Compares { left: Expression, comparison: Comparison, whole: Expression },
    /// All that the call printed. The expectation is `Anything`, `Unknown` or `Text`.
    Prints { stream: Stream, expected: Expectation },
    /// `$writes(place) = [...]`. The expectation is `Anything`, `Unknown`, or `Elements` for all the writes.
    Writes { place: Expression, expected: Expectation },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// All the calls of the functions that are named, in one order.
#[derive(Clone, Debug, Default)]
pub struct CallChecks {
    pub expected: Vec<CallCheck>,
    /// No other stub may be called.
    pub only: bool,
}

#[derive(Clone, Debug)]
pub struct CallCheck {
    pub callee: Callee,
    /// The leading arguments, compared at the time of the call. The type of one for `...` says how to fetch it.
    pub arguments: Vec<Expectation>,
    /// May be 0.
    pub times: u64,
    /// It is in one `$any_order` with the entry before it.
    pub joins_group: bool,
    /// With its `times`, but without an `only` before it.
    pub location: Location,
}

/// What something should be. Its type is that of the thing itself, or the one that `as` gave.
#[derive(Clone, Debug)]
pub struct Expectation {
    pub ty: TypeId,
    pub pattern: Pattern,
    /// The text to replace when recording: for `? as T`, only the `?`.
    pub location: Location,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    /// `_`.
    Anything,
    /// `?`.
    Unknown,
    /// Holds `Zero`, `Bits` or `Expression`. Floats are equal with the same sign, or if both are NaN.
    Equal(Value),
    /// Each holds `Bits` or `Expression`.
    Near {
        value: Value,
        tolerance: Value,
    },
    /// These bytes and then a NUL, in an array or behind a pointer. A full array needs no NUL.
    Text(Vec<u8>),
    /// The leading elements, in an array or behind a pointer.
    Elements(Vec<Run<Expectation>>),
    Members(Vec<(Member, Expectation)>),
    /// A pointer that is not NULL, and points at this.
    Pointee(Box<Expectation>),
}

impl Suite {
    pub fn checks_of(&self, test: &Test) -> MemoryChecks {
        MemoryChecks { leaks: self.checks.leaks && !test.has_tag(MAY_LEAK), ..self.checks }
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.sections.iter().flat_map(|section| &section.tests)
    }
}

impl Test {
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }

    /// Whether it has a `?`.
    pub fn is_pending(&self) -> bool {
        self.steps.iter().any(Step::is_pending)
    }

    /// Whether it has an expectation that only a person, or a recording, can have written.
    pub fn states_a_value(&self) -> bool {
        let own = || self.steps.iter().filter(|step| !step.is_inherited);
        own().any(|step| !matches!(step.ending, Ending::Unknown | Ending::Returns(_)))
            || own().flat_map(Step::expectations).any(Expectation::states_something)
            || own().flat_map(|step| &step.checks).any(|check| matches!(check.kind, CheckKind::Compares { .. }))
    }

    /// A pending test is skipped, unless it has something else to check.
    pub fn is_skipped(&self) -> bool {
        self.is_pending() && !self.checks_something()
    }

    pub fn checks_something(&self) -> bool {
        self.steps.iter().any(Step::states_something)
    }
}

impl Step {
    /// Whether a block that is lost after it is a leak. It is not if the step itself drops a pointer that is returned.
    pub fn can_leak(&self, types: &dtl_ir::Types, test: &Test) -> bool {
        let dropped = match &self.action {
            Action::Call(call) => call.result.filter(|_| call.times > 1).map(|result| test.bindings[result.index()].ty),
            Action::Evaluate(expression) => Some(expression.compiled.ty),
            Action::Bind(..) | Action::Assign(_) => None,
        };
        dropped.is_none_or(|ty| !super::has_pointers(types, ty))
    }

    /// The function that it calls by name, if any.
    pub fn function(&self) -> Option<FunctionId> {
        match &self.action {
            Action::Call(Call { callee: Callee::Function(function), .. }) => Some(*function),
            _ => None,
        }
    }

    pub fn is_pending(&self) -> bool {
        matches!(self.ending, Ending::Unknown) || self.expectations().any(Expectation::is_pending)
    }

    fn states_something(&self) -> bool {
        // A generated row lists its calls with `?` for their arguments; such a call is a question, not a statement.
        let is_stated_call = |call: &CallCheck| !call.arguments.iter().any(Expectation::is_pending);
        matches!(self.ending, Ending::Exits(_) | Ending::Aborts | Ending::Stops)
            || self.expectations().any(Expectation::states_something)
            || self.checks.iter().any(|check| matches!(check.kind, CheckKind::Compares { .. }))
            || self.calls.expected.iter().any(is_stated_call)
            || !self.conditions.is_empty()
    }

    /// The `$old` values of its conditions. A repeated call takes them anew each time.
    pub fn snapshots_of_conditions(&self) -> impl Iterator<Item = &Snapshot> {
        let used = || self.conditions.iter().flat_map(|condition| condition.test.uses());
        self.snapshots.iter().filter(move |snapshot| used().any(|named| named.binding == snapshot.binding))
    }

    /// The outermost expectations: of the ending, the checks and the calls' arguments.
    pub fn expectations(&self) -> impl Iterator<Item = &Expectation> {
        let ending = match &self.ending {
            Ending::Returns(expected) => expected.as_ref(),
            Ending::Exits(expected) => Some(expected),
            Ending::Unknown | Ending::Aborts | Ending::Stops => None,
        };
        let arguments = self.calls.expected.iter().flat_map(|call| &call.arguments);
        ending.into_iter().chain(self.checks.iter().filter_map(Check::expectation)).chain(arguments)
    }
}

impl Answer {
    /// For one call, and with nothing to do but reply.
    pub fn plain(reply: Reply, location: Location) -> Self {
        let (parameters, writes, effects, callbacks) = Default::default();
        Self { times: 1, parameters, guard: None, writes, effects, callbacks, reply, location }
    }
}

impl Check {
    /// Whether the thing that it checks is computed from this binding.
    pub fn reads(&self, binding: Option<BindingId>) -> bool {
        matches!(&self.kind, CheckKind::Matches { subject, .. } | CheckKind::Compares { whole: subject, .. }
            if subject.uses().any(|used| Some(used.binding) == binding))
    }

    pub fn expectation(&self) -> Option<&Expectation> {
        match &self.kind {
            CheckKind::Matches { expected, .. }
            | CheckKind::Prints { expected, .. }
            | CheckKind::Writes { expected, .. } => Some(expected),
            CheckKind::Compares { .. } => None,
        }
    }
}

impl Expectation {
    pub fn is_pending(&self) -> bool {
        match &self.pattern {
            Pattern::Unknown => true,
            Pattern::Anything | Pattern::Equal(_) | Pattern::Near { .. } | Pattern::Text(_) => false,
            Pattern::Elements(runs) => runs.iter().any(|run| run.element.is_pending()),
            Pattern::Members(members) => members.iter().any(|(_, member)| member.is_pending()),
            Pattern::Pointee(target) => target.is_pending(),
        }
    }

    /// Whether more than `_` and `?` is said. At any depth, `&_` says that a pointer is not NULL; `&?` only asks.
    pub fn states_something(&self) -> bool {
        match &self.pattern {
            Pattern::Anything | Pattern::Unknown => false,
            Pattern::Equal(_) | Pattern::Near { .. } | Pattern::Text(_) => true,
            Pattern::Elements(runs) => runs.iter().any(|run| run.element.states_something()),
            Pattern::Members(members) => members.iter().any(|(_, member)| member.states_something()),
            Pattern::Pointee(target) => target.states_something() || !target.is_pending(),
        }
    }
}

impl Expression {
    /// The bindings that the text really uses.
    pub fn uses(&self) -> impl Iterator<Item = &Named> {
        self.compiled.used_bindings.iter().filter_map(|&position| self.scope.get(position))
    }
}

impl Value {
    /// Visits this value and every value inside it, in the order of the text.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Value)) {
        visit(self);
        match &self.input {
            Input::Elements(runs) => runs.iter().for_each(|run| run.element.walk(visit)),
            Input::Members(members) => members.iter().for_each(|(_, member)| member.walk(visit)),
            Input::Object(object) => object.content.walk(visit),
            Input::Zero | Input::Bits(_) | Input::Expression(_) | Input::Text(_) | Input::Stub(_) => {}
        }
    }
}

impl Call {
    pub fn types(&self) -> impl Iterator<Item = TypeId> {
        self.arguments.iter().map(|argument| argument.value.ty)
    }

    /// The positions of the arguments, each after those that its expressions use. In a cycle, an argument that is an
    /// expression as a whole comes first, since the others have their objects already.
    pub fn resolution_order(&self) -> Vec<usize> {
        let mut starts: Vec<usize> = (0..self.arguments.len()).collect();
        starts.sort_by_key(|&position| matches!(self.arguments[position].value.input, Input::Expression(_)));
        let (mut is_seen, mut order) = (vec![false; starts.len()], Vec::new());
        for position in starts {
            self.resolve(position, &mut is_seen, &mut order);
        }
        order
    }

    fn resolve(&self, position: usize, is_seen: &mut [bool], order: &mut Vec<usize>) {
        if std::mem::replace(&mut is_seen[position], true) {
            return;
        }
        self.arguments[position].value.walk(&mut |value| {
            let Input::Expression(expression) = &value.input else { return };
            for used in expression.uses() {
                if let Some(other) = self.arguments.iter().position(|argument| argument.binding == used.binding) {
                    self.resolve(other, is_seen, order);
                }
            }
        });
        order.push(position);
    }
}
