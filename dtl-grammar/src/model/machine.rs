//! Reads the body of a machine.

use super::cursor::{Cursor, Parsed, set_once};
use super::outline::Item;
use super::parser::without_children;
use super::syntax::{Clock, Effect, Event, History, Machine, Refusal, Region, State, Transition, Trigger, Variable};
use crate::lexer::Token;
use crate::parser::{Parser, span_of};
use crate::{Action, Step, SyntaxError};

const TRANSITION: &str = "write `SOURCE [-> TARGET] [on EVENT [within A..B] | after A..B] [if GUARD] \
    [do NAME = VALUE, ...] [emit EVENT, ...] [=> RESULT] [then CHECK, ...]`";

const DECLARATIONS: [&str; 10] =
    ["let", "do", "var", "event", "clock", "accepted", "refused", "ensure", "invariant", "depth"];

/// What stands directly in a machine, or in the braces of a state or a region.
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

impl<'a> Parser<'a> {
    pub(super) fn machine(&mut self, items: &[Item<'a>]) -> Machine {
        let mut machine = Machine::default();
        machine.regions = self.level(items, Owner::Machine, &mut machine).into_regions();
        machine
    }

    fn level(&mut self, items: &[Item<'a>], owner: Owner, machine: &mut Machine) -> Level {
        let mut level = Level::default();
        for item in items {
            let result = self.machine_item(item, owner, &mut level, machine);
            self.report(result);
        }
        level
    }

    fn machine_item(&mut self, item: &Item<'a>, owner: Owner, level: &mut Level, machine: &mut Machine) -> Parsed<()> {
        let first = &item.line[0];
        let misplaced = |message: &str, hint: &str| Err(SyntaxError::new(first.span, message).hint(hint));
        let mut cursor = Cursor::new(self.source, item.line, TRANSITION);
        let keyword = cursor.peek();
        if !matches!(keyword, "state" | "region") {
            without_children(item)?;
        }
        match keyword {
            "state" if level.regions.is_empty() => level.states.push(self.state(item, machine)?),
            "region" if level.states.is_empty() && owner != Owner::Region => {
                level.regions.push(self.region(item, machine)?);
            }
            "state" | "region" => {
                return misplaced(
                    "states and regions do not mix at one level",
                    "a machine or a state holds either states or regions, and a region holds states",
                );
            }
            "entry" | "exit" if owner == Owner::State => {
                cursor.usage =
                    "write `entry` or `exit`, then `[do NAME = VALUE, ...] [emit EVENT, ...] [then CHECK, ...]`";
                cursor.take(1);
                let effect = cursor.effect()?;
                if let Some(outcome) = &effect.tail.outcome {
                    return Err(cursor.error(outcome.span, "a result belongs to a transition"));
                }
                set_once(
                    if keyword == "entry" { &mut level.entry } else { &mut level.exit },
                    effect,
                    first,
                    self.source,
                )?;
            }
            "entry" | "exit" => return misplaced("this line belongs to a state", "move it into the state's braces"),
            "history" | "deep" => {
                return misplaced(
                    "history belongs to a transition's target",
                    "write `Paused -> history Running on resume`",
                );
            }
            _ if !DECLARATIONS.contains(&keyword) => machine.transitions.push(cursor.transition()?),
            _ if owner == Owner::Machine => self.declaration(item.line, machine)?,
            _ => return misplaced("this line holds for the whole machine", "move it out of the braces"),
        }
        Ok(())
    }

    fn state(&mut self, item: &Item<'a>, machine: &mut Machine) -> Parsed<State> {
        let mut cursor = Cursor::new(self.source, item.line, "write `state NAME [when CONDITION] [{ ... }]`");
        cursor.take(1);
        let name = cursor.name("a name for the state")?;
        let when = match cursor.peek() {
            "when" => Some(self.condition(cursor.rest)?.expression),
            _ => cursor.finish().map(|()| None)?,
        };
        let mut level = self.level(item.children.as_deref().unwrap_or_default(), Owner::State, machine);
        Ok(State { name, when, entry: level.entry.take(), exit: level.exit.take(), regions: level.into_regions() })
    }

    fn region(&mut self, item: &Item<'a>, machine: &mut Machine) -> Parsed<Region> {
        let mut cursor = Cursor::new(self.source, item.line, "write `region { state ... }`");
        cursor.take(1);
        cursor.finish()?;
        let errors_before = self.errors.len();
        let states = self.level(item.children.as_deref().unwrap_or_default(), Owner::Region, machine).states;
        if states.is_empty() && self.errors.len() == errors_before {
            return Err(cursor.error(item.line[0].span, "this region has no state"));
        }
        Ok(Region { states })
    }

    fn declaration(&self, line: &'a [Token], machine: &mut Machine) -> Parsed<()> {
        let mut cursor = Cursor::new(self.source, line, "write `accepted => RESULT [then CHECK, ...]`");
        cursor.take(1);
        match line[0].span.text(self.source) {
            "let" | "do" => machine.setup.push(self.model_step(line)?),
            "ensure" | "invariant" => machine.conditions.push(self.condition(line)?),
            "var" => machine.variables.push(cursor.variable()?),
            "event" => machine.events.push(self.event(cursor)?),
            "refused" => machine.refusals.push(cursor.refusal()?),
            "clock" => set_once(&mut machine.clock, self.clock(cursor)?, &line[0], self.source)?,
            "accepted" => set_once(&mut machine.accepted, cursor.expectations()?, &line[0], self.source)?,
            _ => set_once(&mut machine.depth, cursor.depth()?, &line[0], self.source)?,
        }
        Ok(())
    }

    fn event(&self, mut cursor: Cursor) -> Parsed<Event> {
        cursor.usage =
            "write `event NAME[(PARAMETER: A..B, ...)] = CALL [given ...]`, or `event NAME` for an inner one";
        let name = cursor.name("a name for the event")?;
        let parameters = cursor.bracketed(Cursor::ranged_name)?;
        if cursor.rest.is_empty() && parameters.is_empty() {
            return Ok(Event { name, parameters, call: None });
        }
        Ok(Event { name, parameters, call: Some(self.bound_call(&mut cursor, 0)?) })
    }

    fn clock(&self, mut cursor: Cursor) -> Parsed<Clock> {
        cursor.usage = "write `clock NAME(DELAY) = CALL [every N]`, such as `clock wait(ms) = timer_tick(t, ms)`";
        let name = cursor.name("a name for waiting")?;
        cursor.expect("(")?;
        let parameter = cursor.name("a name for the delay")?;
        cursor.expect(")")?;
        let has_spacing = matches!(cursor.rest, [.., every, _] if every.span.text(self.source) == "every");
        let call = self.bound_call(&mut cursor, if has_spacing { 2 } else { 0 })?;
        let spacing = cursor.after("every", Cursor::count)?;
        if spacing == Some(0) {
            return Err(cursor.error(cursor.previous, "the points of a grid are at least 1 apart"));
        }
        Ok(Clock { name, parameter, call, spacing })
    }

    /// `= CALL ...`, up to the last `spared` tokens of the line.
    fn bound_call(&self, cursor: &mut Cursor, spared: usize) -> Parsed<Step> {
        cursor.expect("=")?;
        if cursor.rest.len() <= spared {
            return Err(cursor.expected("a call"));
        }
        let tokens = cursor.take(cursor.rest.len() - spared);
        let step = self.model_step(tokens)?;
        if matches!(step.action, Action::Call(_)) {
            Ok(step)
        } else {
            Err(cursor.error(span_of(tokens), "expected a call"))
        }
    }
}

impl Cursor<'_> {
    fn ranged_name(&mut self) -> Parsed<Variable> {
        let name = self.name("a name")?;
        self.expect(":")?;
        let range = self.range()?;
        Ok(Variable { name, initial: *range.start(), range })
    }

    fn variable(&mut self) -> Parsed<Variable> {
        self.usage = "write `var NAME: LOW..HIGH = VALUE`, or `var NAME: bool = false`";
        let variable = self.ranged_name()?;
        let initial = self.after("=", Self::number)?.unwrap_or(variable.initial);
        if !variable.range.contains(&initial) {
            return Err(
                self.error(self.previous, format!("{initial} is outside the range of `{}`", variable.name.text))
            );
        }
        self.finish().map(|()| Variable { initial, ..variable })
    }

    fn refusal(&mut self) -> Parsed<Refusal> {
        self.usage = "write `refused [EVENT, ...] [if GUARD] => RESULT [then CHECK, ...]`";
        let has_events = !matches!(self.peek(), "if" | "given" | "=>" | "then");
        let events = if has_events { self.list(|cursor| cursor.name("an event or `=>`"))? } else { Vec::new() };
        Ok(Refusal { events, guard: self.after("if", Self::term)?, tail: self.expectations()? })
    }

    fn transition(&mut self) -> Parsed<Transition> {
        let span = span_of(self.rest);
        let source = self.name("a declaration or a transition")?;
        let target = self.after("->", |cursor| {
            let history = match cursor.after("deep", |cursor| cursor.expect("history"))? {
                Some(()) => History::Deep,
                None if cursor.eat("history") => History::Shallow,
                None => History::None,
            };
            Ok((cursor.name("a state")?, history))
        })?;
        let trigger = if self.eat("on") {
            Trigger::Event(self.name("an event")?, self.window()?)
        } else if self.eat("after") {
            let (start, interval) = (self.here(), self.interval()?);
            if interval.low == 0 || interval.high.is_none() {
                return Err(SyntaxError::new(
                    start.to(self.previous),
                    "`after` needs a delay of at least 1, with an end",
                )
                .hint("write `after 5`, or `after 3..5` for some time between the two"));
            }
            Trigger::After(interval)
        } else {
            Trigger::Eventless
        };
        match (&target, &trigger) {
            (None, Trigger::Eventless) => Err(self.expected("`->` or `on`")),
            (None, Trigger::After(_)) => Err(SyntaxError::new(span, "a transition with `after` needs a target")
                .hint(format!("to repeat it, write `{0} -> {0} after ...`", source.text))),
            _ => Ok(Transition {
                source,
                target,
                trigger,
                guard: self.after("if", Self::term)?,
                effect: self.effect()?,
                span,
            }),
        }
    }

    fn effect(&mut self) -> Parsed<Effect> {
        let assignment = |cursor: &mut Self| {
            let name = cursor.name("a variable")?;
            cursor.expect("=")?;
            Ok((name, cursor.term()?))
        };
        let assignments = self.after("do", |cursor| cursor.list(assignment))?.unwrap_or_default();
        let emits = self.after("emit", |cursor| cursor.list(|cursor| cursor.name("an event")))?.unwrap_or_default();
        Ok(Effect { assignments, emits, tail: self.expectations()? })
    }
}
