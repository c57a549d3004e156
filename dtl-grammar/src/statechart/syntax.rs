//! The syntax tree of statecharts.

use std::ops::RangeInclusive;

use crate::{BinaryOperator, Condition, Span, Step, Tail, Word};

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// A machine's name, or the title of a property or an interaction.
    pub title: Word,
    /// They are handed on to the scenarios.
    pub tags: Vec<Word>,
    /// From the keyword to the colon.
    pub header: Span,
    pub kind: ModelKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ModelKind {
    Machine(Box<Machine>),
    Property(Box<Property>),
    Interaction(Box<Interaction>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machine {
    /// The `let` and `do` lines.
    pub setup: Vec<Step>,
    pub variables: Vec<Variable>,
    pub events: Vec<Event>,
    pub clock: Option<Clock>,
    /// What an accepted event gives if nothing else says.
    pub accepted: Option<Tail>,
    pub refusals: Vec<Refusal>,
    /// The `ensure` and `invariant` lines.
    pub conditions: Vec<Condition>,
    pub regions: Vec<Region>,
    /// All of them, wherever they stand.
    pub transitions: Vec<Transition>,
    pub depth: Option<Depth>,
}

/// A name for one of a range of numbers: a variable, or a parameter of an event.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: Word,
    pub range: RangeInclusive<i64>,
    pub initial: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub name: Word,
    pub parameters: Vec<Variable>,
    /// `None` for an event that only `emit` sends.
    pub call: Option<Step>,
}

/// `clock wait(ms) = tick(m, ms) every 2`.
#[derive(Clone, Debug, PartialEq)]
pub struct Clock {
    pub name: Word,
    pub parameter: Word,
    pub call: Step,
    /// The distance between the points of a grid.
    pub spacing: Option<u64>,
}

/// `refused [EVENT, ...] [if GUARD] => RESULT [then CHECK, ...]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub events: Vec<Word>,
    pub guard: Option<Term>,
    pub tail: Tail,
}

/// States of which one is active at a time. Never empty; the first is the initial one.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub states: Vec<State>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub name: Word,
    pub when: Option<crate::Expression>,
    pub entry: Option<Effect>,
    pub exit: Option<Effect>,
    pub regions: Vec<Region>,
}

/// `[do NAME = TERM, ...] [emit EVENT, ...] [=> RESULT] [then CHECK, ...]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    pub assignments: Vec<(Word, Term)>,
    pub emits: Vec<Word>,
    pub tail: Tail,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Transition {
    pub source: Word,
    pub target: Option<(Word, History)>,
    pub trigger: Trigger<Word>,
    pub guard: Option<Term>,
    pub effect: Effect,
    pub span: Span,
}

/// How much of what was last active inside a transition's target is resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    None,
    Shallow,
    Deep,
}

/// An interval counts from the moment that the source state was entered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trigger<Event> {
    Event(Event, Option<Interval>),
    After(Interval),
    /// It fires as soon as its guard holds.
    Eventless,
}

impl<Event> Trigger<Event> {
    pub fn interval(&self) -> Option<Interval> {
        match self {
            Self::Event(_, interval) => *interval,
            Self::After(interval) => Some(*interval),
            Self::Eventless => None,
        }
    }
}

/// A stretch of time. Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: u64,
    pub high: Option<u64>,
}

impl Interval {
    pub const ANY: Self = Self { low: 0, high: None };

    pub fn contains(self, time: u64) -> bool {
        self.low <= time && self.high.is_none_or(|high| time <= high)
    }

    pub fn bounds(self) -> impl Iterator<Item = u64> {
        std::iter::once(self.low).chain(self.high)
    }
}

/// Which paths through a machine become scenarios.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// No scenarios at all.
    None,
    NoLoops,
    /// Each loop that changes a variable of interest, up to so many times.
    DataLoops(u64),
    AllLoops(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub machine: Word,
    pub formula: Term,
    pub depth: Option<Depth>,
}

/// A guard, the right side of an assignment, or a formula: they share one syntax.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub kind: TermKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TermKind {
    /// Also `true` and `false`.
    Number(i64),
    /// A variable, a parameter, or an event with any arguments.
    Name(Word),
    Event(Word, Vec<i64>),
    Refused,
    In(Word),
    Not(Box<Term>),
    Binary(BinaryOperator, Box<Term>, Box<Term>),
    Implies(Box<Term>, Box<Term>),
    Next(Box<Term>),
    Eventually(Interval, Box<Term>),
    Always(Interval, Box<Term>),
    Until(Box<Term>, Interval, Box<Term>),
    Release(Box<Term>, Interval, Box<Term>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interaction {
    /// Each object's name, and its machine.
    pub objects: Vec<(Word, Word)>,
    /// The `let` and `do` lines, which run once the objects exist.
    pub setup: Vec<Step>,
    pub conditions: Vec<Condition>,
    /// What an operation gives when one of its messages is forbidden.
    pub refused: Option<Tail>,
    pub body: Vec<Fragment>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fragment {
    Operation(Box<Operation>),
    Alt(Vec<Vec<Fragment>>),
    /// `opt` is a loop of `0..1`.
    Loop(RangeInclusive<u64>, Vec<Fragment>),
    Par(Vec<Vec<Fragment>>),
    Neg(Vec<Fragment>, Span),
}

/// `CALL sends MESSAGE, ...`, or one message alone, for which its event's own call is made.
#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub call: Option<crate::Expression>,
    pub messages: Vec<Message>,
    pub tail: Tail,
    pub span: Span,
}

/// `object.event(arguments)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub object: Word,
    pub event: Word,
    pub arguments: Vec<i64>,
}
