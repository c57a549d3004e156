//! Expands each model of a table into scenarios, and says what it found on the way.

use std::collections::BTreeMap;
use std::rc::Rc;

use dtl_grammar::statechart::Depth;
use dtl_grammar::{Printer, Span};
use itertools::Itertools;

use super::cover::cover;
use super::error::ModelError;
use super::flat::Flat;
use super::interaction::{self, Interaction, Subject};
use super::machine::Machine;
use super::monitor::Monitor;
use super::oracle::Oracle;
use super::paths::{Bound, whole_paths};
use super::property::Property;
use super::resolve::Models;
use super::script::Script;
use super::tracker::{Move, Sequence, Survey, Tracker};
use super::verdict::PropertyStatus;
use super::{limits, premises, regions};
use dtl_diagnostic::{Diagnostic, Source};

#[derive(Debug, Default)]
pub struct Generated {
    pub scripts: Vec<Script>,
    /// Warnings, and errors for what the machines contradict.
    pub findings: Vec<Diagnostic>,
    /// One line for each model.
    pub summary: Vec<String>,
}

struct Generator<'a> {
    source: &'a Source,
    printer: Printer<'a>,
    /// For each machine.
    flats: &'a [Flat],
    subjects: Vec<Subject<'a>>,
    generated: Generated,
}

pub fn generate(source: &Source, models: &Models) -> Result<Generated, ModelError> {
    let flats: Vec<Flat> = models.machines.iter().map(Flat::of).collect::<Result<_, _>>()?;
    let printer = Printer { source: source.text() };
    let mut generator =
        Generator { source, printer, flats: &flats, subjects: Vec::new(), generated: Generated::default() };
    for (machine, flat) in models.machines.iter().zip(&flats) {
        let mut tracker = Tracker::new(machine)?;
        // A deterministic machine has one position for each flat state; the rest is room for sets of them.
        let survey = Survey::of(&mut tracker, flat.snapshots.count() + limits::OUTCOMES)?;
        generator.subjects.push(Subject { tracker, survey });
        generator.warn_of_dead_parts(machine, flat);
        generator.machine(generator.subjects.len() - 1)?;
    }
    models.properties.iter().try_for_each(|property| generator.property(property))?;
    models.interactions.iter().try_for_each(|interaction| generator.interaction(interaction))?;

    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    for script in &mut generator.generated.scripts {
        let count = uses.entry(script.title.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            script.title += &format!(" ({count})");
        }
    }
    Ok(generator.generated)
}

impl Generator<'_> {
    fn warn(&mut self, span: Span, message: impl Into<String>, hint: &str) {
        self.generated.findings.push(Diagnostic::warning(message).at(self.source, span).hint(hint));
    }

    fn warn_of_dead_parts(&mut self, machine: &Machine, flat: &Flat) {
        let is_whole = flat.entered.len() == machine.states.len() && flat.fired.len() == machine.transitions.len();
        // What no whole number of ticks reaches may still be reached between two.
        let alive = if is_whole || machine.tick == 1 {
            Some((flat.entered.clone(), flat.fired.clone()))
        } else {
            regions::possible_parts(machine)
        };
        let Some((entered, fired)) = alive else { return };
        let is_alive = |state: &usize| entered.contains(state);
        for (id, state) in machine.states.iter().enumerate() {
            if !is_alive(&id) && machine.parent(id).as_ref().is_none_or(is_alive) {
                let hint = "add a transition that leads to it, or remove it";
                self.warn(state.span, format!("state `{}` is never entered", state.name), hint);
            }
        }
        for (id, transition) in machine.transitions.iter().enumerate().filter(|(id, _)| !fired.contains(id)) {
            let hint = match is_alive(&machine.transitions[id].source) {
                true => "its guard never holds, another transition always comes first, or it leaves a variable's range",
                false => "its source state is never entered",
            };
            self.warn(transition.span, "this transition never fires", hint);
        }
    }

    fn add(&mut self, machine: usize, sequences: &[Sequence], tags: &[String], origin: Span) -> Result<(), ModelError> {
        if sequences.len() > limits::SCENARIOS {
            return Err(ModelError::TooManyScenarios(origin));
        }
        if sequences.iter().any(|sequence| sequence.moves.len() > limits::SCENARIO_LENGTH) {
            return Err(ModelError::ScenarioTooLong(origin));
        }
        let oracle = Oracle::new(self.subjects[machine].tracker.machine, self.printer);
        for sequence in sequences {
            let script = Script::of(&oracle, sequence, tags, origin)?;
            self.generated.scripts.extend((!script.lines.is_empty()).then_some(script));
        }
        Ok(())
    }

    fn machine(&mut self, position: usize) -> Result<(), ModelError> {
        let Subject { tracker, survey } = &mut self.subjects[position];
        let machine = tracker.machine;
        let mut summary =
            format!("machine {}: {}", machine.name, counted(self.flats[position].snapshots.count(), "state"));
        if machine.depth == Some(Depth::None) {
            self.generated.summary.push(summary + ", no scenarios");
            return Ok(());
        }
        let cover = cover(tracker, survey)?;
        summary += &format!(", {} for transitions", counted(cover.transitions.len(), "scenario"));
        summary += &format!(" ({} more are redundant), {} for refusals", cover.redundant, cover.refusals.len());
        let mut sequences = [cover.transitions, cover.refusals].concat();
        if let Some(depth) = machine.depth {
            let bound = Bound { depth, variables: (0..machine.variables.len()).collect(), span: machine.span };
            let paths = whole_paths(tracker, &bound)?;
            summary += &format!(", {} for paths", paths.len());
            sequences.extend(numbered("path", paths));
        }
        sequences.iter_mut().for_each(|sequence| sequence.title.insert_str(0, &format!("{}: ", machine.name)));

        let taken = sequences.iter().flat_map(|sequence| &sequence.moves).flat_map(|step| step.may_fire()).collect();
        for &id in self.flats[position].fired.difference(&taken) {
            let hint =
                "it fires only as the machine starts, or only after choices that no fixed list of calls can rely on";
            if machine.transitions[id].trigger != dtl_grammar::statechart::Trigger::Eventless {
                self.warn(machine.transitions[id].span, "no scenario takes this transition", hint);
            }
        }
        self.generated.summary.push(summary);
        self.add(position, &sequences, &machine.tags, machine.span)
    }

    fn property(&mut self, property: &Property) -> Result<(), ModelError> {
        let (machine, flat) = (self.subjects[property.machine].tracker.machine, &self.flats[property.machine]);
        let system = property.system(machine, flat)?;
        let name = format!("property {:?}", property.title);
        let outcome = match property.check(machine, flat, &system)? {
            PropertyStatus::False(counterexample) => {
                let error = Diagnostic::error(format!("{name} is false of machine `{}`", machine.name));
                let hint = format!("a counterexample:\n{counterexample}");
                self.generated.findings.push(error.at(self.source, property.span).hint(hint));
                "false, no scenarios".to_owned()
            }
            PropertyStatus::Vacuous => {
                let message = format!("{name} is vacuous: its premise never holds in machine `{}`", machine.name);
                self.warn(property.span, message, "correct the premise, or add the behaviour that it speaks of");
                "vacuous, no scenarios".to_owned()
            }
            PropertyStatus::HoldsAtMultiplesOf(tick) => {
                let message = format!("{name} was checked only for delays that are multiples of {tick}");
                let hint = "shorter ones take too many states: use rounder times, or split the machine or the property";
                self.warn(property.span, message, hint);
                let scenarios = self.test_property(property, Monitor::new(property, machine, flat, &system))?;
                format!("undecided, true for multiples of {tick}, {scenarios}")
            }
            PropertyStatus::Holds => {
                format!("holds, {}", self.test_property(property, Monitor::new(property, machine, flat, &system))?)
            }
        };
        self.generated.summary.push(format!("{name}: {outcome}"));
        Ok(())
    }

    fn test_property(&mut self, property: &Property, monitor: Monitor) -> Result<String, ModelError> {
        if property.depth == Depth::None {
            return Ok("no scenarios".to_owned());
        }
        let tracker = &mut self.subjects[property.machine].tracker;
        let machine = tracker.machine;
        let bound = Bound { depth: property.depth, variables: property.variables(), span: property.span };
        let paths = premises::sequences(property, tracker, monitor, &bound)?;
        let whole = whole_paths(tracker, &bound).map_or("too many to list".to_owned(), |paths| paths.len().to_string());
        if paths.is_empty() {
            let hint = "take more loops, as with `depth data loops 3` or `depth all loops 1`";
            self.warn(property.span, "no path at this depth makes the premise of this property true", hint);
        }
        for name in property.unobserved(machine) {
            let hint = "give a state its `when`, and tie a variable to the code with `ensure`";
            self.warn(property.span, format!("scenarios cannot see `{name}`, of which this property concludes"), hint);
        }
        let outcome = format!("{} (the whole machine at this depth: {whole})", counted(paths.len(), "scenario"));
        let sequences = numbered(&format!("{}: case", property.title), paths);
        self.add(property.machine, &sequences, &property.tags, property.span)?;
        Ok(outcome)
    }

    fn interaction(&mut self, interaction: &Interaction) -> Result<(), ModelError> {
        let plan = interaction::plan(interaction, &mut self.subjects)?;
        for case in plan.allowed.iter().chain(&plan.forbidden) {
            self.generated.scripts.push(interaction::script(interaction, case, &mut self.subjects, self.printer)?);
        }
        for case in plan.contradictions.iter().unique_by(|case| case.operations.last()) {
            let script = interaction::script(interaction, case, &mut self.subjects, self.printer)?;
            let calls = script.lines.iter().map(|line| self.printer.action(&line.step.action)).join("\n");
            let span = case.operations.last().map_or(interaction.span, |&last| interaction.operations[last].span);
            let error = Diagnostic::error("`neg` forbids this, but the machines accept it").at(self.source, span);
            self.generated.findings.push(error.hint(format!("a counterexample:\n{calls}")));
        }
        for &operation in &plan.unreached {
            let hint = "no combination of states lets the machines accept a run that has it";
            self.warn(interaction.operations[operation].span, "this operation never runs", hint);
        }
        let allowed = counted(plan.allowed.len(), "scenario");
        let summary =
            format!("interaction {:?}: {allowed} allowed, {} forbidden", interaction.title, plan.forbidden.len());
        self.generated.summary.push(summary);
        Ok(())
    }
}

fn numbered(title: &str, paths: Vec<Vec<Rc<Move>>>) -> Vec<Sequence> {
    paths.into_iter().zip(1..).map(|(moves, number)| Sequence { title: format!("{title} {number}"), moves }).collect()
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
