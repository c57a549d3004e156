//! Makes few scenarios of all the sequences found, leaves in each only the steps that it needs, and gives it a title.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Story;
use super::discover::Explorer;
use crate::goals::events::{Flow, Goals, RouteId, Trail};
use crate::search::Test;
use crate::search::input::Input;
use crate::search::shrink::{Keep, Shrinker};
use crate::search::tuning::events::{
    AIMS_AT_ANY_FLOW, EXTENSION_CHOICES, EXTENSION_TRIES, LONGEST_SCENARIO, SCENARIO_COST, SEQUENCE_STEP_LIMIT,
};
use dtl_ir::{FunctionId, GoalId, GoalKind};
use dtl_setcover::Row;
use dtl_vm::RunLimit;

/// Something that a test has to reach. The later kinds make the better titles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Duty {
    Goal(GoalId),
    Path(RouteId),
    Flow(Flow),
}

/// Each duty that a sequence fulfils, with the first step that does.
type Fulfilled = BTreeMap<Duty, usize>;

/// The duties that no scenario has taken on yet.
struct Open {
    witnesses: BTreeMap<Duty, Arc<Input>>,
    /// By cell and writer. It may still hold flows that are no longer open.
    flows: BTreeMap<(usize, RouteId), Vec<Flow>>,
    all_flows: Vec<Flow>,
}

impl Explorer<'_, '_, '_> {
    pub fn pack(&mut self, goals: &Goals, tested: &[Trail]) -> Vec<(Test, Story)> {
        let mut open = self.open_duties(goals, tested);
        let wanted: BTreeSet<Duty> = open.witnesses.keys().copied().collect();
        // What takes longest to reach comes first, since it reaches much else on its way.
        let mut seeds: Vec<_> = open.witnesses.iter().map(|(duty, input)| (*duty, input.clone())).collect();
        seeds.sort_by_key(|(_, input)| Reverse(input.steps.len()));
        let mut scenarios: Vec<(Input, Vec<Duty>)> = Vec::new();
        for (seed, witness) in seeds {
            let mut input = Input::clone(&witness);
            if open.witnesses.contains_key(&seed) {
                self.drop_steps(&mut input, &[seed]);
                while self.extend(&mut input, &mut open).is_some() {}
                let (fulfilled, _) = self.fulfilled(&mut input, |duty| wanted.contains(duty)).unwrap_or_default();
                scenarios.push((input, fulfilled.into_keys().collect()));
            }
        }

        let numbers: BTreeMap<Duty, u32> = wanted.iter().copied().zip(0..).collect();
        let row = |(input, duties): &(Input, Vec<Duty>)| Row {
            goals: duties.iter().map(|duty| numbers[duty]).collect(),
            cost: SCENARIO_COST + input.steps.len() as u32,
            pinned: false,
        };
        let mut chosen = dtl_setcover::cover(&scenarios.iter().map(row).collect::<Vec<_>>());
        chosen.sort_by_key(|&position| Reverse(scenarios[position].0.steps.len()));
        // Each scenario has to keep only the duties that no other fulfils. The longest go first, and so lose most steps.
        let mut takers: BTreeMap<Duty, u32> = BTreeMap::new();
        chosen.iter().flat_map(|&at| &scenarios[at].1).for_each(|&duty| *takers.entry(duty).or_default() += 1);
        let mut tests = Vec::new();
        for position in chosen {
            let (mut input, before) = std::mem::take(&mut scenarios[position]);
            let own: Vec<Duty> = before.iter().copied().filter(|duty| takers[duty] == 1).collect();
            before.iter().for_each(|&duty| *takers.entry(duty).or_default() -= 1);
            if !own.is_empty() {
                self.drop_steps(&mut input, &own);
                let mut input = self.simplify(input, &own);
                let (after, _) = self.fulfilled(&mut input, |duty| wanted.contains(duty)).unwrap_or_default();
                after.keys().for_each(|&duty| *takers.entry(duty).or_default() += 1);
                tests.extend(self.tell(input, &own, goals));
            }
        }
        let program = self.worker.subject.program;
        tests.sort_by_cached_key(|(test, story)| (program.function(test.function).span, story.title.clone()));
        tests
    }

    fn open_duties(&mut self, goals: &Goals, tested: &[Trail]) -> Open {
        let mut witnesses = BTreeMap::new();
        for state in &self.search.corpus.goals {
            let is_open = self.plan.wanted[state.goal.index()] && !self.plan.is_covered[state.goal.index()];
            let best = state.best.as_ref().filter(|_| is_open);
            witnesses.extend(best.map(|sample| (Duty::Goal(state.goal), Arc::new(sample.input.clone()))));
        }
        let paths = goals.paths.iter().filter(|_| goals.counts_paths).map(|path| path.route);
        witnesses.extend(paths.filter_map(|route| Some((Duty::Path(route), self.sequences.shortest(route)?.clone()))));
        witnesses.extend(self.witnesses.iter().filter_map(|(flow, input)| Some((Duty::Flow(*flow), input.clone()?))));
        for trail in tested {
            let steps = self.routes.of_steps(&trail.goals, &trail.step_starts);
            self.routes.visit_flows(&steps, |_, flow| drop(witnesses.remove(&Duty::Flow(flow))));
            steps.into_iter().for_each(|route| drop(witnesses.remove(&Duty::Path(route))));
        }
        let all_flows: Vec<Flow> = goals.flows.keys().copied().collect();
        let mut flows: BTreeMap<_, Vec<Flow>> = BTreeMap::new();
        all_flows.iter().for_each(|&flow| flows.entry((flow.cell, flow.writer)).or_default().push(flow));
        Open { witnesses, flows, all_flows }
    }

    /// Runs a sequence. Gives those of its duties that count, and the route of each step.
    fn fulfilled(&mut self, input: &mut Input, counts: impl Fn(&Duty) -> bool) -> Option<(Fulfilled, Vec<RouteId>)> {
        self.worker.runner.machine.set_limit(RunLimit::steps(SEQUENCE_STEP_LIMIT));
        let outcome = self.worker.runner.run(input, false);
        let steps = self.steps(input, outcome)?;
        let mut fulfilled = Fulfilled::new();
        let mut note = |position: usize, duty: Duty| {
            if counts(&duty) {
                fulfilled.entry(duty).or_insert(position);
            }
        };
        steps.iter().enumerate().for_each(|(position, &route)| note(position, Duty::Path(route)));
        self.routes.visit_flows(&steps, |position, flow| note(position, Duty::Flow(flow)));
        let coverage = &self.worker.runner.machine.coverage;
        let (mut trail, mut at) = (coverage.trail.iter().flatten(), 0);
        // The goals are listed in the order of their first place in the trail.
        for &goal in coverage.reached.iter().filter(|goal| self.plan.wanted[goal.index()]) {
            at += trail.position(|&taken| taken == goal).map_or(0, |skipped| skipped + 1);
            note(coverage.step_starts.partition_point(|&start| start < at).saturating_sub(1), Duty::Goal(goal));
        }
        Some((fulfilled, steps))
    }

    /// Closes what the sequence fulfils. Then adds the calls that close the most open flows for their number, if any do.
    fn extend(&mut self, input: &mut Input, open: &mut Open) -> Option<()> {
        let (fulfilled, steps) = self.fulfilled(input, |duty| open.witnesses.contains_key(duty))?;
        fulfilled.keys().for_each(|duty| drop(open.witnesses.remove(duty)));
        let is_open = |flow: &Flow| open.witnesses.contains_key(&Duty::Flow(*flow));
        let writers = self.routes.visit_flows(&steps, |_, _| {}).into_iter().enumerate();
        let at_hand = writers.filter_map(|(cell, writer)| open.flows.get(&(cell, writer?))).flatten().copied();
        let at_hand: Vec<Flow> = at_hand.filter(is_open).collect();
        let mut best: Option<(usize, Input)> = None;
        for attempt in (0..EXTENSION_TRIES).take_while(|_| steps.len() < LONGEST_SCENARIO) {
            if attempt >= EXTENSION_CHOICES && best.is_some() {
                break;
            }
            let near = self.rng.choice(&at_hand).copied().filter(|_| AIMS_AT_ANY_FLOW.miss(&mut self.rng));
            let flow = near.or_else(|| pick_open(&mut self.rng, &mut open.all_flows, is_open))?;
            let witness = &open.witnesses[&Duty::Flow(flow)];
            let count = match near {
                Some(_) if attempt < EXTENSION_CHOICES || self.rng.bool() => 1,
                _ => self.rng.usize(2..=witness.steps.len().max(2)),
            };
            let mut longer = input.clone();
            self.append(&mut longer, witness, count);
            let Some((gains, _)) = self.fulfilled(&mut longer, |duty| open.witnesses.contains_key(duty)) else {
                continue;
            };
            longer.steps.truncate(gains.values().max().map_or(0, |last| last + 1));
            if (steps.len() + 1..=LONGEST_SCENARIO).contains(&longer.steps.len()) {
                let merit = 1000 * gains.len() / (longer.steps.len() - steps.len());
                best = best.filter(|(other, _)| *other >= merit).or(Some((merit, longer)));
            }
        }
        *input = best?.1;
        input.compact();
        Some(())
    }

    fn keeps(&mut self, input: &mut Input, duties: &[Duty]) -> bool {
        self.fulfilled(input, |duty| duties.binary_search(duty).is_ok())
            .is_some_and(|(all, _)| all.len() == duties.len())
    }

    /// Afterwards no single step can go without the loss of one of these duties.
    fn drop_steps(&mut self, input: &mut Input, duties: &[Duty]) {
        let mut is_shrinking = true;
        while std::mem::take(&mut is_shrinking) {
            for step in (self.graph.setup.len()..input.steps.len()).rev() {
                if step >= input.steps.len() || input.steps.len() == 1 {
                    continue;
                }
                let mut shorter = input.clone();
                shorter.remove_step(step);
                if self.keeps(&mut shorter, duties) && shorter.steps.len() < input.steps.len() {
                    (*input, is_shrinking) = (shorter, true);
                }
            }
        }
        input.compact();
    }

    /// Gives the scenario simple values, with which every step still takes the same path.
    fn simplify(&mut self, mut input: Input, duties: &[Duty]) -> Input {
        self.keeps(&mut input, duties);
        let machine = &self.worker.runner.machine;
        let goals = duties.iter().filter_map(|duty| if let Duty::Goal(goal) = duty { Some(*goal) } else { None });
        let is_on_paths = self.routes.is_on_paths();
        let path = machine.coverage.trail.iter().flatten().copied().filter(|goal| is_on_paths[goal.index()]).collect();
        let (keep, steps, reason) =
            (Keep::Path { goals: goals.collect(), path, is_on_paths }, machine.steps(), self.reason());
        let mut shrinker = Shrinker::new(self.worker, input, keep, steps);
        shrinker.shrink();
        shrinker.polish(reason);
        let input = shrinker.input;
        reason
            .and_then(|goal| self.worker.subject.code.opposite(goal))
            .into_iter()
            .for_each(|goal| self.worker.watch(goal, false));
        input
    }

    /// The goal that the last run was latest to reach.
    fn reason(&self) -> Option<GoalId> {
        let reached = &self.worker.runner.machine.coverage.reached;
        reached.iter().copied().rfind(|&goal| self.worker.subject.program.is_own_goal(goal))
    }

    /// Says what the scenario and its steps are for.
    fn tell(&mut self, mut input: Input, own: &[Duty], goals: &Goals) -> Option<(Test, Story)> {
        let (fulfilled, _) = self.fulfilled(&mut input, |duty| own.binary_search(duty).is_ok())?;
        let (mut notes, mut title) = (vec![String::new(); input.steps.len()], None);
        for (position, note) in notes.iter_mut().enumerate() {
            if let Some((&duty, _)) = fulfilled.iter().rfind(|(_, at)| **at == position) {
                *note = self.purpose(input.steps[position].function, duty, goals);
                let handler = self.worker.subject.program.function(input.steps[position].function);
                title = Some(format!("{} {note}", handler.name));
            }
        }
        // The last step needs no note, since the title says the same.
        notes.last_mut()?.clear();
        let coverage = &self.worker.runner.machine.coverage;
        let (function, reached, reason) = (input.steps.last()?.function, coverage.reached.clone(), self.reason()?);
        Some((Test { function, reached, input, reason, standing: Default::default() }, Story { title: title?, notes }))
    }

    /// As words that follow a handler's name.
    fn purpose(&self, handler: FunctionId, duty: Duty, goals: &Goals) -> String {
        let edges = match &duty {
            Duty::Flow(Flow { cell, writer, .. }) => {
                return format!("reads {} from {}", self.routes.cell_name(*cell), self.routes.handler_name(*writer));
            }
            Duty::Path(route) => {
                goals.paths.iter().find(|path| path.route == *route).map_or(&[][..], |path| &path.edges)
            }
            Duty::Goal(goal) => std::slice::from_ref(goal),
        };
        let program = self.worker.subject.program;
        let edges = edges.iter().map(|&edge| program.goal(edge));
        let named = edges.filter(|goal| !matches!(goal.kind, GoalKind::Entry | GoalKind::Hidden));
        match named.max_by_key(|goal| goal.function == handler) {
            Some(goal) if goal.function == handler => format!("when {}", goal.text),
            Some(goal) => format!("when {} in {}", goal.text, program.function(goal.function).name),
            None => "runs".to_owned(),
        }
    }
}

/// Some flow that is open. Those that are not are thrown out on the way.
fn pick_open(rng: &mut fastrand::Rng, flows: &mut Vec<Flow>, is_open: impl Fn(&Flow) -> bool) -> Option<Flow> {
    loop {
        let position = rng.choice(0..flows.len())?;
        if is_open(&flows[position]) {
            return Some(flows[position]);
        }
        flows.swap_remove(position);
    }
}
