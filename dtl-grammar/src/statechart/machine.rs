//! Builds a machine from the members that the grammar has read, and refuses those that stand at the wrong level.

use super::parts::backwards;
use super::syntax::*;
use crate::parser::Reader;
use crate::parser::table::{Header, Lines};
use crate::phrase::Parsed;
use crate::{Action, Condition, Span, Step, SyntaxError, Tail, Word};

pub type Members = Lines<Member>;

/// What can stand in a machine, or in the braces of a state or a region.
pub enum Member {
    /// The state does not hold its members yet.
    State(Box<State>, Members),
    Region(Members),
    Entry(Box<Effect>),
    Exit(Box<Effect>),
    Transition(Box<Transition>),
    Declaration(Box<Declaration>),
}

/// A line that holds for the whole machine.
pub enum Declaration {
    Setup(Box<Step>),
    Condition(Condition),
    Variable(Variable),
    Event(Box<Event>),
    Clock(Box<Clock>),
    Accepted(Tail),
    Refusal(Box<Refusal>),
    Depth(Depth),
}

/// The members of one level, but for transitions and declarations, which go to the machine.
#[derive(Default)]
struct Level {
    states: Vec<State>,
    regions: Vec<Region>,
    entry: Option<Effect>,
    exit: Option<Effect>,
}

impl Level {
    fn into_regions(self) -> Vec<Region> {
        if self.states.is_empty() { self.regions } else { vec![Region { states: self.states }] }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Machine,
    State,
    Region,
}

impl Reader<'_> {
    pub fn machine(&mut self, header: Option<(Header, Word)>, members: Members, end: usize) -> Option<Model> {
        let mut machine = Machine::default();
        machine.regions = self.level(members, Owner::Machine, &mut machine).into_regions();
        let (header, name) = header?;
        self.model(header, name, ModelKind::Machine(Box::new(machine)), end)
    }

    fn level(&mut self, members: Members, owner: Owner, machine: &mut Machine) -> Level {
        let mut level = Level::default();
        for (span, member) in self.sound(members) {
            let keyword = self.first_token(span);
            let misplaced = |message: &str, hint: &str| SyntaxError::new(keyword, message).hint(hint);
            match member {
                Member::State(state, members) if level.regions.is_empty() => {
                    let mut inner = self.level(members, Owner::State, machine);
                    let (entry, exit) = (inner.entry.take(), inner.exit.take());
                    level.states.push(State { entry, exit, regions: inner.into_regions(), ..*state });
                }
                Member::Region(members) if level.states.is_empty() && owner != Owner::Region => {
                    // Any other member that is no state gets an error of its own.
                    if members.iter().all(|member| matches!(member, Some((_, Ok(Member::Transition(_)))))) {
                        self.report(self.error(keyword, "this region has no state"));
                    }
                    level.regions.push(Region { states: self.level(members, Owner::Region, machine).states });
                }
                Member::State(..) | Member::Region(_) => self.report(misplaced(
                    "states and regions do not mix at one level",
                    "a machine or a state holds either states or regions, and a region holds states",
                )),
                Member::Entry(effect) if owner == Owner::State => self.set_once(&mut level.entry, *effect, span),
                Member::Exit(effect) if owner == Owner::State => self.set_once(&mut level.exit, *effect, span),
                Member::Entry(_) | Member::Exit(_) => {
                    self.report(misplaced("this line belongs to a state", "move it into the state's braces"));
                }
                Member::Transition(transition) => machine.transitions.push(*transition),
                Member::Declaration(declaration) if owner == Owner::Machine => {
                    self.declare(*declaration, span, machine)
                }
                Member::Declaration(_) => {
                    self.report(misplaced("this line holds for the whole machine", "move it out of the braces"));
                }
            }
        }
        level
    }

    fn declare(&mut self, declaration: Declaration, line: Span, machine: &mut Machine) {
        match declaration {
            Declaration::Setup(step) => machine.setup.push(*step),
            Declaration::Condition(condition) => machine.conditions.push(condition),
            Declaration::Variable(variable) => machine.variables.push(variable),
            Declaration::Event(event) => machine.events.push(*event),
            Declaration::Refusal(refusal) => machine.refusals.push(*refusal),
            Declaration::Clock(clock) => self.set_once(&mut machine.clock, *clock, line),
            Declaration::Accepted(tail) => self.set_once(&mut machine.accepted, tail, line),
            Declaration::Depth(depth) => self.set_once(&mut machine.depth, depth, line),
        }
    }

    pub fn state(&mut self, name: Word, when: Option<Parsed<Condition>>) -> Box<State> {
        let when = when.and_then(|condition| self.accept(condition)).map(|condition| condition.expression);
        Box::new(State { name, when, entry: None, exit: None, regions: Vec::new() })
    }

    /// The effect of an `entry` or an `exit`.
    pub fn passage(&self, effect: Effect) -> Parsed<Box<Effect>> {
        match &effect.tail.outcome {
            Some(outcome) => Err(self.error(outcome.span, "a result belongs to a transition")),
            None => Ok(Box::new(effect)),
        }
    }

    pub fn transition(
        &self,
        (source, target, trigger): (Word, Option<(Word, History)>, Trigger<Word>),
        guard: Option<Term>,
        effect: Effect,
        span: Span,
    ) -> Parsed<Box<Transition>> {
        if target.is_none() && matches!(trigger, Trigger::After(_)) {
            return Err(SyntaxError::new(span, "a transition with `after` needs a target")
                .hint(format!("to repeat it, write `{0} -> {0} after ...`", source.text)));
        }
        Ok(Box::new(Transition { source, target, trigger, guard, effect, span }))
    }

    pub fn delay(&mut self, delay: Interval, span: Span) -> Trigger<Word> {
        if delay.low == 0 || delay.high.is_none() {
            self.report(
                SyntaxError::new(span, "`after` needs a delay of at least 1, with an end")
                    .hint("write `after 5`, or `after 3..5` for some time between the two"),
            );
        }
        Trigger::After(delay)
    }

    pub fn ranged_name(&mut self, name: Word, low: i64, high: i64, range: Span) -> Variable {
        if high < low {
            self.report(backwards(range));
        }
        Variable { name, range: low..=high, initial: low }
    }

    pub fn variable(&self, variable: Variable, initial: Option<(Span, i64)>) -> Parsed<Declaration> {
        match initial {
            Some((span, initial)) if !variable.range.contains(&initial) => {
                Err(self.error(span, format!("{initial} is outside the range of `{}`", variable.name.text)))
            }
            Some((_, initial)) => Ok(Declaration::Variable(Variable { initial, ..variable })),
            None => Ok(Declaration::Variable(variable)),
        }
    }

    /// The step after the `=` of an event or a clock.
    pub fn call(&self, step: Parsed<Box<Step>>, span: Span) -> Parsed<Box<Step>> {
        if span.start < span.end {
            let step = self.model_step(step)?;
            if matches!(step.action, Action::Call(_)) {
                return Ok(step);
            }
        }
        Err(self.error(span, "expected a call"))
    }

    pub fn event(
        &self,
        name: Word,
        parameters: Vec<Variable>,
        call: Option<Parsed<Box<Step>>>,
        end: usize,
    ) -> Parsed<Declaration> {
        if call.is_none() && !parameters.is_empty() {
            return Err(self.error(Span::at(end), "expected `=` at the end of this line"));
        }
        Ok(Declaration::Event(Box::new(Event { name, parameters, call: call.transpose()?.map(|call| *call) })))
    }

    pub fn clock(
        &self,
        name: Word,
        parameter: Word,
        call: Parsed<Box<Step>>,
        spacing: Option<(Span, u64)>,
    ) -> Parsed<Declaration> {
        let call = *call?;
        if let Some((span, 0)) = spacing {
            return Err(self.error(span, "the points of a grid are at least 1 apart"));
        }
        Ok(Declaration::Clock(Box::new(Clock { name, parameter, call, spacing: spacing.map(|(_, spacing)| spacing) })))
    }

    pub fn refusal(&self, keyword: Span, events: Vec<Word>, guard: Option<Term>, tail: Tail) -> Parsed<Declaration> {
        if events.is_empty() && guard.is_none() && tail.is_empty() {
            return Err(self.error(Span::at(keyword.end), "expected an event or `=>` at the end of this line"));
        }
        Ok(Declaration::Refusal(Box::new(Refusal { events, guard, tail })))
    }
}
