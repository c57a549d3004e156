//! Builds the syntax tree of a row or a scenario from an input, with a `?` for everything that its run lets a test check.

mod calls;
mod checks;
mod given;
mod macros;
mod names;
mod objects;
mod outputs;
mod pointees;
mod pointers;
mod registers;
mod unions;
mod values;

use std::cell::Cell;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use macros::Macros;
use names::Names;
use registers::RegisterName;
pub use registers::page_size;

use crate::search::Contrast;
use crate::search::input::{Change, Input, Leaf, Log, ObjectId, Pointer, RunResult, Runner, Shape, Sight, Source};
use crate::table::speller::Speller;
use crate::table::{INTERNAL, NewRow, NewScenario};
use dtl_c::Unit;
use dtl_grammar::{Action, EndingKind, Expression, Line, Printer, Row, Step, Tail, Word};
use dtl_ir::{FunctionId, Program, Types};
use dtl_vm::{Aim, RunLimit};

const STEP_LIMIT: u64 = 10_000_000;
const SPARE_STEPS: u64 = 40_000;
/// What is tried in place of a zero, to see whether it matters. The second is large as an integer and as a float.
const OTHER_VALUES: [u64; 3] = [1, 0x4175_5555_4B55_5555, u64::MAX];
/// Ends the remark of a test whose call does more than its checks say.
pub const LEAVES_OUT: &str = "; too much to check it all";

/// A test that is not in the table yet, and what the interpreter saw it do.
#[derive(Clone, Debug)]
pub struct Draft {
    pub function: FunctionId,
    pub syntax: Syntax,
    /// The pages of the devices that it touches.
    pub pages: BTreeSet<u64>,
    /// The stubs that it calls.
    pub stubs: BTreeSet<FunctionId>,
    /// How the interpreter saw its last step end, and the integer that it returned.
    pub outcome: RunResult,
    pub result: Option<u64>,
    /// It has the tag [`INTERNAL`].
    pub is_internal: bool,
    /// Its last step has neither a result nor a check.
    pub checks_nothing: bool,
    /// For a test that checks nothing, since all that it changes is inside: the same test with checks of that.
    pub exposed: Option<Box<Draft>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Syntax {
    Row(Box<NewRow>),
    Scenario(NewScenario),
}

impl Syntax {
    pub fn tagged(mut self, tag: &str) -> Self {
        let tail = match &mut self {
            Self::Row(row) => Some(&mut row.syntax.tail),
            Self::Scenario(scenario) => scenario.lines.last_mut().map(|line| &mut line.step.tail),
        };
        tail.into_iter().for_each(|tail| tail.tags.push(Word::built(tag)));
        self
    }
}

impl Draft {
    /// For a scenario that no run stands behind.
    pub fn of(syntax: Syntax) -> Self {
        let (function, pages, stubs, result, is_internal, checks_nothing, exposed) = Default::default();
        Self { function, syntax, pages, stubs, outcome: Ok(()), result, is_internal, checks_nothing, exposed }
    }

    pub fn title(&self) -> Option<String> {
        if let Syntax::Scenario(scenario) = &self.syntax { Some(scenario.title.clone()) } else { None }
    }

    /// As the table will have it.
    pub fn text(&self) -> String {
        match &self.syntax {
            Syntax::Row(row) => row.text(),
            Syntax::Scenario(scenario) => scenario.text(),
        }
    }

    /// Its length in the table, without a row's comment.
    pub fn length(&self) -> usize {
        match &self.syntax {
            Syntax::Row(row) => Printer::default().row(&row.syntax, "").len(),
            Syntax::Scenario(scenario) => scenario.text().len(),
        }
    }

    /// How a message quotes it.
    pub fn call(&self, program: &Program) -> String {
        match &self.syntax {
            Syntax::Row(row) => {
                format!("{}: {}", program.function(self.function).name, Printer::default().row_on_one_line(&row.syntax))
            }
            // The number that sets its title apart depends on what the table has already.
            Syntax::Scenario(scenario) => {
                let numbered = scenario.title.strip_suffix(')').and_then(|title| title.rsplit_once(" ("));
                let plain =
                    numbered.filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(&*scenario.title, |own| own.0);
                NewScenario { title: plain.to_owned(), ..scenario.clone() }.text()
            }
        }
    }
}

/// What an input holds that a table has no words for.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Unspellable {
    #[error("a pointer that shares its bytes with a number")]
    NumberAsPointer,
    #[error("a union whose bytes no values of its members give")]
    UnionBytes,
    #[error("a value of a type that has no name")]
    NamelessType,
    #[error("a pointer to a place that has no name")]
    NamelessPlace,
    #[error("a callback that has no name")]
    NamelessCallback,
}

/// Writes the rows of one unit.
pub struct Author<'a> {
    /// The further inputs and checks that the next row needs to catch a mutant.
    pub contrast: Contrast,
    runner: Runner<'a>,
    speller: Speller,
    macros: Macros,
    titles: FxHashSet<String>,
    /// Makes the next test a scenario with this title, in which every step has checks.
    pub story: Option<crate::search::Story>,
}

/// One input and its run, while they are being written.
struct Writer<'a> {
    program: &'a Program,
    types: &'a Types,
    speller: &'a Speller,
    macros: &'a Macros,
    runner: &'a Runner<'a>,
    input: &'a Input,
    log: &'a Log,
    contrast: &'a Contrast,
    /// By object: the leaves that the run read, by offset.
    leaves: FxHashMap<ObjectId, Vec<Leaf>>,
    names: Names,
    sentinels: Vec<macros::Sentinel>,
    /// One for each of the log's devices.
    register_names: Vec<RegisterName>,
    /// The arguments that are zero and yet matter.
    significant: FxHashSet<ObjectId>,
    /// See [`Runner::address_holders`]. They get no check.
    address_holders: Vec<crate::search::input::Root>,
    is_row: bool,
    has_checks: bool,
    /// The steps that stand as values in a later one.
    folded: Vec<usize>,
    sights: Vec<Sight>,
    /// Its checks may name static variables and private members.
    shows_insides: bool,
    /// Set when it has done so, or has named a static function.
    is_internal: Cell<bool>,
    /// Set when a list is too long to check.
    leaves_out: Cell<bool>,
    /// Set when the input holds something that a table cannot spell.
    unspellable: Cell<Option<Unspellable>>,
}

impl<'a> Author<'a> {
    /// `titles` are those that the table has already.
    pub fn new(unit: &mut Unit, mut runner: Runner<'a>, titles: impl IntoIterator<Item = String>) -> Self {
        runner.keep_messages();
        Self {
            contrast: Contrast::default(),
            runner,
            speller: Speller::new(unit),
            macros: Macros::new(unit),
            titles: titles.into_iter().collect(),
            story: None,
        }
    }

    /// A row without checks only states its inputs.
    pub fn write(
        &mut self,
        unit: &mut Unit,
        input: &Input,
        reason: &str,
        has_checks: bool,
    ) -> Result<Draft, Unspellable> {
        let (contrast, story) = (std::mem::take(&mut self.contrast), self.story.take());
        let mut draft = self.draft(unit, input, reason, has_checks, contrast.clone(), story.clone())?;
        if draft.checks_nothing && has_checks && !draft.is_internal && self.runner.schema().interface.has_secrets() {
            draft.title().into_iter().for_each(|title| _ = self.titles.remove(&title));
            let exposed = self.draft(unit, input, reason, true, Contrast { shows_insides: true, ..contrast }, story);
            draft.exposed = exposed.ok().filter(|own| !own.checks_nothing).map(Box::new);
        }
        Ok(draft)
    }

    fn draft(
        &mut self,
        unit: &mut Unit,
        input: &Input,
        reason: &str,
        has_checks: bool,
        mut contrast: Contrast,
        story: Option<crate::search::Story>,
    ) -> Result<Draft, Unspellable> {
        let mut input = input.clone();
        self.untype_misaligned(&mut input);
        let steps = if has_checks { STEP_LIMIT } else { STEP_LIMIT / 50 };
        let limit = RunLimit { steps, looks_for_cycles: !has_checks };
        self.runner.machine.set_limit(limit);
        if has_checks {
            self.give_buffers_to_registers(&mut input);
        }
        let significant = self.significant_zeros(&input, limit);
        let earlier = if story.is_some() { self.changes_of_earlier_steps(&input) } else { Vec::new() };
        let before = if has_checks { self.runner.look_before(&mut input) } else { Vec::new() };
        let (outcome, mut changes) = self.runner.observe(&mut input, false);
        let address_holders = self.runner.address_holders(&input, &changes);
        let standing = self.runner.log().standing;
        let shows_insides = contrast.shows_insides || standing.is_internal();
        let after = if has_checks && outcome.is_ok() { self.runner.look() } else { Vec::new() };
        let mut sights = objects::telling_sights(&before, after, !self.runner.log().set_up.is_empty());
        if let Some(sight) = contrast.sight.take().filter(|sight| sight.differs_from(&sights)) {
            sights.retain(|own| !objects::needs_line(own) || !objects::needs_line(&sight));
            sights.push(sight);
        }
        sights.retain(|sight| {
            !objects::needs_line(sight) || !self.runner.schema().rules.is_prepared(input.steps[0].function)
        });
        // An earlier step could overwrite what the row fills in, and a contract could forbid it.
        if has_checks
            && outcome.is_ok()
            && input.steps.len() == 1
            && story.is_none()
            && !self.runner.schema().rules.is_bound(input.steps[0].function)
        {
            self.runner.expose_invisible_stores(&mut input, &mut changes, &mut contrast.leaves, shows_insides);
        }
        let (program, code, log) = (self.runner.machine.program, self.runner.machine.code, self.runner.log());
        let (register_names, page) = (self.register_names(unit, &input), page_size(&program.types.layout));
        let has_number = log.leaves.iter().any(|leaf| matches!(input.pointer(leaf), Some(Pointer::Number(_))));
        let conditions = self.runner.machine.coverage.reached.iter().filter(|_| has_number);
        let sentinels = macros::sentinels(unit, conditions.map(|&goal| program.goal(goal).text.as_str()));
        let function = input.steps[input.steps.len() - 1].function;
        let rules = &self.runner.schema().rules;
        let breaks_invariant =
            self.runner.machine.stop_site().is_some_and(|site| rules.is_invariant(code.source(site).0));
        let may_be_row = rules.is_prepared(function) || story.is_none() && !breaks_invariant;
        let mut writer = Writer {
            is_row: may_be_row && input.steps.len() == 1,
            folded: Vec::new(),
            sights,
            shows_insides,
            is_internal: (standing.is_internal() && story.is_none()).into(),
            leaves_out: false.into(),
            has_checks,
            program,
            types: &program.types,
            speller: &self.speller,
            macros: &self.macros,
            runner: &self.runner,
            input: &input,
            log,
            contrast: &contrast,
            leaves: FxHashMap::default(),
            names: Names::default(),
            sentinels,
            register_names,
            significant,
            address_holders,
            unspellable: None.into(),
        };
        writer.gather_leaves();
        writer.name_objects(&changes, !rules.is_prepared(function));
        writer.folded = writer.foldable_steps();
        if !writer.folded.is_empty() {
            (writer.is_row, writer.names) =
                (may_be_row && writer.folded.len() + 1 == input.steps.len(), Names::default());
            writer.name_objects(&changes, true);
        }

        let (changes, last) = (has_checks.then_some(&changes[..]), input.steps.len() - 1);
        let (tail, later) = (writer.tail(last, changes, outcome), writer.sight_lines());
        let has_result = outcome.is_err() || !program.types.is_void(program.signature(function).result);
        let (checks_nothing, has_later) = (!has_result && tail.then.is_empty() && later.is_empty(), !later.is_empty());
        let reason = &format!("{reason}{}", if writer.leaves_out.get() { LEAVES_OUT } else { "" });
        let syntax = if writer.is_row && writer.names.shared.is_empty() && later.is_empty() {
            Syntax::Row(Box::new(NewRow {
                syntax: Row::built(writer.arguments(last), tail),
                remark: reason.to_owned(),
            }))
        } else {
            let plain = format!("{}: {reason}", program.function(function).name);
            let plain = story.as_ref().map_or(plain, |story| story.title.clone());
            let mut titles =
                (1..).map(|number| if number == 1 { plain.clone() } else { format!("{plain} ({number})") });
            let title = titles.find(|title| self.titles.insert(title.clone())).unwrap_or_default();
            let steps = (0..=last).filter(|position| !writer.folded.contains(position)).map(|position| {
                let tail = match position == last {
                    true => tail.clone(),
                    false => writer.tail(position, earlier.get(position).map(Vec::as_slice), Ok(())),
                };
                let note = story.as_ref().and_then(|story| story.notes.get(position));
                Line { step: writer.step(position, tail), remark: note.cloned().unwrap_or_default() }
            });
            let line = |step| Line { step, remark: String::new() };
            let lines = writer.lets().into_iter().map(line).chain(steps).chain(later.into_iter().map(line));
            Syntax::Scenario(NewScenario { title, lines: lines.collect() })
        };
        let is_internal = writer.is_internal.get() && story.is_none();
        let syntax = if is_internal { syntax.tagged(INTERNAL) } else { syntax };
        let returns_integer = program.types.integer(program.signature(function).result).is_some();
        let result = log
            .results
            .last()
            .copied()
            .flatten()
            .filter(|_| outcome.is_ok() && returns_integer && !has_later && !self.runner.machine.used_address());
        let stubs =
            log.calls.iter().filter(|call| !call.has_real_function && call.callee.index() < program.functions.len());
        writer.unspellable.get().map_or(Ok(()), Err)?;
        Ok(Draft {
            checks_nothing,
            is_internal,
            exposed: None,
            function,
            syntax,
            pages: log.devices.iter().map(|device| device.address / page * page).collect(),
            stubs: stubs.map(|call| call.callee).collect(),
            outcome,
            result: result.map(|value| value.bits),
        })
    }

    /// A table can point into the middle of what a `void *` holds only if that is spelled as bytes.
    fn untype_misaligned(&self, input: &mut Input) {
        let pointers = input.objects.iter().flat_map(|object| &object.pointers);
        let entered = pointers.filter_map(|(_, pointer)| {
            if let Pointer::Into { object, offset: 1.., .. } = pointer { Some(*object) } else { None }
        });
        for object in entered.collect::<Vec<_>>() {
            if input.object(object).is_opaque && input.object(object).pointers.is_empty() {
                let object = input.object_mut(object);
                (object.element, object.is_opaque) = (self.runner.schema().void, false);
            }
        }
    }

    /// For each step before the last, the variables that have changed by its end.
    fn changes_of_earlier_steps(&mut self, input: &Input) -> Vec<Vec<Change>> {
        let changes = |length: usize| {
            let (_, mut changes) =
                self.runner.observe(&mut Input { steps: input.steps[..length].to_vec(), ..input.clone() }, false);
            changes.retain(|change| matches!(change.root, crate::search::input::Root::Variable(_)));
            changes
        };
        (1..input.steps.len()).map(changes).collect()
    }

    /// A zero or NULL argument is written `_` only if no branch reads it and another value would change nothing.
    fn significant_zeros(&mut self, input: &Input, limit: RunLimit) -> FxHashSet<ObjectId> {
        let (program, types) = (self.runner.machine.program, &self.runner.machine.program.types);
        let path = |runner: &Runner| {
            Vec::from_iter(
                runner
                    .machine
                    .coverage
                    .reached
                    .iter()
                    .copied()
                    .filter(|&goal| program.goal(goal).kind != dtl_ir::GoalKind::Hidden),
            )
        };
        let (outcome, changes) = self.runner.observe(&mut input.clone(), false);
        let behaviour = (self.runner.digest(outcome, &changes), path(&self.runner));
        let is_zero_argument = |leaf: &&Leaf| leaf.source == Source::Argument && leaf.bits == 0;
        let zeros: Vec<Leaf> = self.runner.log().leaves.iter().filter(is_zero_argument).take(32).copied().collect();
        let mut significant = FxHashSet::default();
        // A value that makes the run much longer matters, however that run would end.
        let steps = limit.steps.min(2 * self.runner.machine.steps() + SPARE_STEPS);
        self.runner.machine.set_limit(RunLimit { steps, ..limit });
        for leaf in &zeros {
            let values: &[u64] = if leaf.shape == Shape::Pointer { &[0] } else { &OTHER_VALUES };
            let matters = |&bits: &u64| {
                let mut other = input.clone();
                match leaf.shape {
                    Shape::Pointer => {
                        let target = other.fresh_target(types, leaf.object, leaf.ty);
                        other.point(leaf, target);
                    }
                    _ => other.set(types, leaf, bits),
                }
                let (outcome, changes) = self.runner.observe(&mut other, false);
                path(&self.runner) != behaviour.1 || self.runner.digest(outcome, &changes) != behaviour.0
            };
            if values.iter().any(matters) {
                significant.insert(leaf.object);
            }
        }
        self.runner.machine.set_limit(limit);
        if zeros.iter().any(|leaf| leaf.shape != Shape::Pointer && !significant.contains(&leaf.object)) {
            let _ = self.runner.run(&mut input.clone(), true);
            let symbolic = &mut self.runner.machine.symbolic;
            let tests = symbolic.forks.iter().filter(|fork| !matches!(fork.aim, Aim::Fault(_)));
            let variables: Vec<_> = tests.take(200).flat_map(|fork| symbolic.terms.variables(fork.target)).collect();
            symbolic.terms.clear();
            let log = self.runner.log();
            significant.extend(
                variables.iter().map(|variable| log.leaves[log.leaf_of_variable[variable.0 as usize] as usize].object),
            );
        }
        significant
    }
}

impl Writer<'_> {
    fn gather_leaves(&mut self) {
        for leaf in self.log.leaves.iter().chain(&self.contrast.leaves).filter(|leaf| leaf.shape != Shape::Length) {
            self.leaves.entry(leaf.object).or_default().push(*leaf);
        }
        for leaves in self.leaves.values_mut() {
            leaves.sort_by_key(|leaf| leaf.offset);
            leaves.dedup_by_key(|leaf| leaf.offset);
        }
    }

    fn leaves(&self, object: ObjectId) -> &[Leaf] {
        self.leaves.get(&object).map_or(&[], Vec::as_slice)
    }

    /// The pointers of an object that the run read.
    fn pointers(&self, object: ObjectId) -> impl Iterator<Item = (&Leaf, Pointer)> {
        self.leaves(object).iter().filter_map(|leaf| Some((leaf, self.input.pointer(leaf)?)))
    }

    fn give_up<T: Default>(&self, reason: Unspellable) -> T {
        self.unspellable.set(Some(reason));
        T::default()
    }

    fn arguments(&self, position: usize) -> Vec<Expression> {
        let step = &self.input.steps[position];
        let fixed = self.program.signature(step.function).parameters.len();
        let was_passed = |(index, object): &(usize, &ObjectId)| *index < fixed || !self.leaves(**object).is_empty();
        let argument = |(index, &object)| match self.runner.schema().rules.passed_name(step.function, index) {
            Some(name) => Expression::name(name),
            None => self.argument(position, object, index >= fixed),
        };
        step.arguments.iter().enumerate().take_while(was_passed).map(argument).collect()
    }

    /// A line of a scenario.
    fn step(&self, position: usize, tail: Tail) -> Step {
        let step = &self.input.steps[position];
        let call = Expression::name(&self.program.function(step.function).name).call(self.arguments(position));
        match self.names.results.get(&position) {
            Some(result) => Step::built(Action::Let { name: Word::built(result), value: call }, tail),
            None => Step {
                times: (step.times > 1).then(|| Expression::decimal(step.times)),
                ..Step::built(Action::Call(call), tail)
            },
        }
    }

    /// The `given`, `=>` and `then` of a step. One without `changes` is only there to prepare a later step.
    fn tail(&self, position: usize, changes: Option<&[Change]>, outcome: RunResult) -> Tail {
        let ty = self.program.signature(self.input.steps[position].function).result;
        let (is_last, is_void) = (position + 1 == self.input.steps.len(), self.types.is_void(ty));
        let then = match changes {
            Some(changes) => self.checks(position, changes, outcome),
            None if self.has_checks => self.checks_on_the_way(position),
            None => Vec::new(),
        };
        let result = match self.log.results.get(position) {
            _ if is_void && !is_last || self.input.is_genuine && self.names.results.contains_key(&position) => None,
            // An old-style function with an implicit `int` may return nothing.
            Some(None) if !is_void => Some(Expression::any()),
            Some(Some(value)) if is_last && self.has_checks => Some(self.question_of_result(ty, value.bits)),
            _ => Some(Expression::pending()),
        };
        let outcome = result.map(|result| EndingKind::Returns(result).into());
        Tail { given: self.given(position), outcome, then, tags: Vec::new() }
    }
}
