//! A machine's default scenarios: every transition, every boundary and every refusal.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::dependence::{Candidate, Chains, without_redundant};
use super::error::ModelError;
use super::machine::{Input, Machine, StateId, TransitionId};
use super::step::Boundary;
use super::tracker::{Branch, Move, Position, Sequence, Survey, Tracker, end_of};

#[derive(Debug)]
pub struct Cover {
    pub transitions: Vec<Sequence>,
    pub refusals: Vec<Sequence>,
    /// How many scenarios were dropped because another one has the same chain of dependences.
    pub redundant: usize,
}

type Active = Vec<Option<StateId>>;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Goal {
    /// A transition of the flattened machine. A wait has no event.
    Step {
        from: Active,
        event: Option<Input>,
        fired: Vec<TransitionId>,
        to: Active,
    },
    Refusal {
        state: Active,
        event: Input,
        rule: Option<usize>,
    },
    /// Time passes and nothing may happen.
    Rest(Active),
    Boundary(Boundary),
}

/// How well a step shows a goal; less is better.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    None,
    /// Every branch meets the goal, but the machine's state is not known exactly.
    InexactState,
    /// Whether the goal is met is up to the code.
    MayMiss,
}

/// The best way to a goal so far: the shortest path to `from`, and then `moves`.
#[derive(Debug)]
struct Way {
    /// Less is better. For a refusal, the number counts false guards that could make the code refuse in any state.
    weakness: (Doubt, usize),
    /// The order in which ways were found. Those nearer to the start come first.
    serial: usize,
    from: Position,
    moves: Vec<Rc<Move>>,
}

#[derive(Debug, Default)]
struct Ways {
    best: BTreeMap<Goal, Way>,
    serial: usize,
}

pub fn cover(tracker: &mut Tracker, survey: &Survey) -> Result<Cover, ModelError> {
    let mut ways = Ways::default();
    for &position in &survey.order {
        ways.try_moves(tracker, position)?;
    }
    let ways: BTreeMap<usize, Way> = ways.best.into_values().map(|way| (way.serial, way)).collect();

    // Steps that change nothing share one scenario for each place where they are tried.
    let mut quiet: Vec<(Position, Vec<Rc<Move>>)> = Vec::new();
    let mut paths = Vec::new();
    for Way { from, moves, .. } in ways.into_values() {
        if !matches!(&moves[..], [only] if only.is_quiet() && only.target == from) {
            paths.push([survey.path_to(from), moves].concat());
        } else if let Some((_, tried)) = quiet.last_mut().filter(|(place, _)| *place == from) {
            tried.extend(moves);
        } else {
            quiet.push((from, moves));
        }
    }
    let mut refusals = Vec::new();
    for (position, tried) in quiet {
        let title = refusal_title(tracker, position, &tried);
        let moves = [tracker.join_waits(&survey.path_to(position))?, tried].concat();
        refusals.push(Sequence { title, moves });
    }
    let transitions = distinct_paths(tracker, &paths)?;
    Ok(Cover { redundant: paths.len() - transitions.len(), transitions, refusals })
}

impl Ways {
    fn try_moves(&mut self, tracker: &mut Tracker, from: Position) -> Result<(), ModelError> {
        let machine = tracker.machine;
        let delays = tracker.delays(from);
        let rest = machine.clock.as_ref().filter(|_| delays.is_empty()).map(|_| machine.long_delay());
        for step in tracker.moves(from, delays.iter().copied().chain(rest))? {
            self.offer(tracker, from, vec![step], |_| true)?;
        }
        // Other waits are whole ticks. These end one unit of time outside an interval, to catch an off-by-one.
        if machine.tick > 1 && !delays.is_empty() {
            let is_instant = |goal: &Goal| matches!(goal, Goal::Boundary(Boundary::Instant(..)));
            for nudge in [1, machine.tick - 1] {
                let Some(wait) = tracker.follow(from, &Input::Wait(nudge))? else { continue };
                self.offer(tracker, from, vec![Rc::clone(&wait)], is_instant)?;
                for step in tracker.moves(wait.target, None)? {
                    self.offer(tracker, from, vec![Rc::clone(&wait), step], is_instant)?;
                }
            }
        }
        Ok(())
    }

    /// Notes `moves` as the way to each wanted goal of its last step, unless one as good is known.
    fn offer(
        &mut self,
        tracker: &Tracker,
        from: Position,
        moves: Vec<Rc<Move>>,
        is_wanted: impl Fn(&Goal) -> bool,
    ) -> Result<(), ModelError> {
        let Some(last) = moves.last() else { return Ok(()) };
        self.serial += 1;
        let mut meeting: BTreeMap<Goal, usize> = BTreeMap::new();
        for branch in &last.branches {
            for goal in goals_of(tracker.machine, &last.input, branch)? {
                *meeting.entry(goal).or_default() += 1;
            }
        }
        for (goal, branch_count) in meeting.into_iter().filter(|(goal, _)| is_wanted(goal)) {
            let doubt = if branch_count < last.branches.len() {
                Doubt::MayMiss
            } else if tracker.members(from).len() > 1 {
                Doubt::InexactState
            } else {
                Doubt::None
            };
            let excuses = |branch: &Branch| tracker.machine.excuses(&branch.from, &last.input);
            let is_refusal = matches!(goal, Goal::Refusal { .. });
            let weakness = (doubt, if is_refusal { last.branches.iter().map(excuses).sum() } else { 0 });
            if self.best.get(&goal).is_none_or(|known| weakness < known.weakness) {
                self.best.insert(goal, Way { weakness, serial: self.serial, from, moves: moves.clone() });
            }
        }
        Ok(())
    }
}

fn goals_of(machine: &Machine, input: &Input, branch: &Branch) -> Result<Vec<Goal>, ModelError> {
    let Branch { from, outcome } = branch;
    let mut goals: Vec<Goal> = outcome.boundaries.iter().copied().map(Goal::Boundary).collect();
    let state = from.active.clone();
    if !outcome.fired.is_empty() {
        let event = Some(input.clone()).filter(|input| !input.is_wait());
        let (fired, to) = (outcome.fired.clone(), outcome.next.active.clone());
        goals.push(Goal::Step { from: state, event, fired, to });
    } else if !input.is_wait() {
        let rule = machine.refusal_rule(from, input)?;
        goals.push(Goal::Refusal { state, event: input.clone(), rule });
    } else if outcome.next == *from {
        goals.push(Goal::Rest(state));
    }
    Ok(goals)
}

/// One scenario for each distinct chain of dependences at the end of a path, unless a longer scenario contains it.
fn distinct_paths(tracker: &mut Tracker, paths: &[Vec<Rc<Move>>]) -> Result<Vec<Sequence>, ModelError> {
    let mut chains = Chains::default();
    let mut candidates = Vec::new();
    for path in paths {
        // The waits at the end of a path are what it tests, so they stay apart. Earlier ones can be added up.
        let lead = path.iter().rposition(|step| !step.input.is_wait()).unwrap_or(0);
        let moves = [&tracker.join_waits(&path[..lead])?, &path[lead..]].concat();
        let exercised = chains.along(&moves);
        let Some(&target) = exercised.last() else { continue };
        let scenario = Sequence { title: step_title(tracker, &moves), moves };
        let length = exercised.len();
        candidates.push(Candidate { scenario, length, purpose: vec![target], exercised });
    }
    Ok(without_redundant(candidates))
}

fn step_title(tracker: &Tracker, moves: &[Rc<Move>]) -> String {
    let Some((last, earlier)) = moves.split_last() else { return String::new() };
    let place = tracker.machine.describe_place(tracker.members(end_of(earlier)));
    format!("{} in {place}", tracker.machine.describe_input(&last.input))
}

fn refusal_title(tracker: &Tracker, position: Position, tried: &[Rc<Move>]) -> String {
    let place = tracker.machine.describe_place(tracker.members(position));
    let events = tried.iter().filter(|step| !step.input.is_wait());
    let names: Vec<String> = events.map(|step| tracker.machine.describe_input(&step.input)).collect();
    match names.len() {
        0 => format!("time changes nothing in {place}"),
        1..=3 => format!("{place} refuses {}", names.join(", ")),
        _ => format!("{place} refuses what it forbids"),
    }
}
