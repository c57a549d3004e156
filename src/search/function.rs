//! The search from one function. It takes turns between flipping the branches of known runs and mutating their inputs.

use std::collections::VecDeque;
use std::sync::Arc;

use fastrand::Rng;

use super::corpus::{Corpus, News, Sample};
use super::defects::Suspects;
use super::facts::Facts;
use super::flip::Flips;
use super::library::{Library, Recipe};
use super::mutate::{Aim, Mutator};
use super::tuning::budget::{
    AFTERTHOUGHT_WORK, BATCH_RUNS, BATCH_WORK, FLIP_HEAD_START, FRESH_FLIP_PERCENT, LEAST_LONG_STEP_LIMIT,
    LONG_STEP_LIMIT, LONGEST_STEP_LIMIT, OTHER_LONG_RUN_PARTS, PROMISING_LONG_RUN_PARTS, SEQUENCE_DELAY,
    STALE_FLIP_PERCENT, STALL_DELAY, STEP_LIMIT, WORK_PER_REACHED_GOAL, steps_for_variant,
};
use super::tuning::corpus::{FrontierInput, OPPOSITE_DRAWS, PENDING_LIMIT, RARE_GOAL_DRAWS, RARE_INPUT_DRAWS};
use super::tuning::flip::TRIES_UNLIKELY;
use super::worker::Worker;
use super::{Effort, Subject};
use crate::search::input::{Input, RunResult, Standing};
use dtl_ir::{FunctionId, GoalId};
use dtl_vm::{RunLimit, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It makes up whatever a run reads.
    Free,
    /// Its inputs are genuine: see [`Input::is_genuine`].
    Genuine,
    /// The same, for a function that gets no rows and only makes objects for the others.
    Supplier,
}

impl Role {
    pub fn is_free(self) -> bool {
        self == Self::Free
    }
}

#[derive(Clone)]
pub(super) struct Search {
    pub function: FunctionId,
    pub role: Role,
    /// The best standing that it is meant to reach goals with.
    pub ceiling: Standing,
    /// It starts when the makers of its arguments have had some rounds.
    pub waits_for_objects: bool,
    pub rounds: u32,
    /// Those that the library has not taken yet.
    pub recipes: Vec<Recipe>,
    pub facts: Arc<Facts>,
    pub rng: Rng,
    pub corpus: Corpus,
    pub flips: Flips,
    pub suspects: Suspects,
    /// Runs whose branches have yet to be flipped, the most promising first.
    pub pending: VecDeque<Arc<Sample>>,
    pub effort: Effort,
    /// The value of `effort.work` when the last watched goal was reached, and when anything new last turned up.
    pub last_closed: u64,
    pub last_news: u64,
    /// How many of the watched goals no run has reached.
    pub open: u32,
    /// It has had a goal to look for. A function that the table already covers is not searched at all.
    pub is_needed: bool,
    /// How long it goes on after its last goal, to look for defects.
    pub afterthought: u64,
    /// Ordinary inputs have failed for long enough.
    pub tries_unlikely: bool,
    pub has_run_longest: bool,
    flip_work: u64,
    long_run_work: u64,
    /// The worker's count of work when `effort.work` was last brought up to date.
    clock: u64,
}

impl Search {
    pub fn new(subject: &Subject, function: FunctionId, role: Role) -> Self {
        // Seeded by name, so that an edit elsewhere in the file does not change this function's rows.
        let seed = subject
            .program
            .function(function)
            .name
            .bytes()
            .fold(0u64, |seed, byte| seed.wrapping_mul(131) ^ u64::from(byte));
        let (program, interface) = (subject.program, &subject.schema.interface);
        let mut facts = subject.facts(function);
        if !role.is_free() {
            facts.state_setters = interface.setters_for(function);
            facts.variables.retain(|&variable| !program.variable(variable).is_static);
        }
        let (taken, made) = (interface.kinds_taken(program, function), interface.making(function));
        let is_first_maker =
            made.is_some_and(|(kind, making)| !taken.contains(&kind) || making != super::input::Making::Returns);
        Self {
            function,
            role,
            ceiling: match role {
                Role::Free if program.function(function).is_static => Standing::Static,
                Role::Free if interface.has_insides(program, function) => Standing::Forged,
                _ => Standing::Made,
            },
            waits_for_objects: !role.is_free() && !taken.is_empty() && !is_first_maker,
            rounds: 0,
            recipes: Vec::new(),
            facts: Arc::new(facts),
            rng: Rng::with_seed(seed ^ u64::from(!role.is_free())),
            corpus: Corpus::default(),
            flips: Flips::default(),
            suspects: Suspects::default(),
            pending: VecDeque::new(),
            effort: Effort::default(),
            last_closed: 0,
            last_news: 0,
            open: 0,
            is_needed: subject.schema.rules.has_promises(subject.program, function),
            afterthought: AFTERTHOUGHT_WORK,
            tries_unlikely: false,
            has_run_longest: false,
            flip_work: 0,
            long_run_work: 0,
            clock: 0,
        }
    }

    /// Whether there is nothing more to do for a search that has no goal left.
    pub fn is_settled(&self) -> bool {
        let spent = self.effort.work - self.last_closed;
        self.effort.runs > 0 && (self.has_explored_everything() || spent > self.afterthought)
    }

    fn has_stalled(&self) -> bool {
        self.effort.work > self.last_closed + STALL_DELAY
    }

    pub fn has_explored_everything(&self) -> bool {
        self.effort.runs > 0 && self.flips.is_exhaustive() && self.pending.is_empty()
    }

    /// Searches for about so much work, or until these goals are reached.
    pub fn advance(&mut self, worker: &mut Worker, targets: &[GoalId], library: &Library, budget: u64) {
        let (mut time, runs) = (self.effort.time, worker.runner.runs);
        Effort::timed(&mut time, || {
            self.enter(worker, targets);
            let (end, known) = (self.effort.work + budget, self.corpus.samples.len());
            if self.corpus.samples.is_empty() {
                self.try_input(
                    worker,
                    &mut Input { is_genuine: !self.role.is_free(), ..Input::calling(self.function) },
                );
                self.try_first_values(worker);
            }
            if self.role == Role::Genuine {
                self.try_free_inputs(worker, library);
            }
            self.effort.runs += 1;
            while self.now(worker) < end && !self.has_explored_everything() && (self.open > 0 || !self.is_settled()) {
                self.take_turn(worker, library);
                if worker.deadline.has_passed() {
                    self.effort.timed_out = true;
                    break;
                }
            }
            self.corpus.attach(worker, false);
            self.gather_recipes(worker, known);
        });
        self.effort.time = time;
        self.effort.runs = self.effort.runs + worker.runner.runs - runs - 1;
    }

    fn try_first_values(&mut self, worker: &mut Worker) {
        let (program, schema, function) = (worker.subject.program, worker.subject.schema, self.function);
        let examples =
            schema.examples.iter().filter(|own| own.steps.last().is_some_and(|step| step.function == function));
        let seeds = (0..).zip(schema.seeds.iter()).filter(|_| !program.function(function).is_static);
        let seeded = seeds.flat_map(|(number, seed)| Input::with_seed(program, function, seed, number));
        let deadline = worker.deadline;
        for mut input in examples.cloned().chain(seeded).take_while(|_| !deadline.has_passed()) {
            input.is_genuine = !self.role.is_free();
            let is_free = |variable: dtl_ir::VariableId| !input.is_genuine || !schema.interface.is_hidden(variable);
            input.variables = input
                .variables
                .iter()
                .copied()
                .filter(|&(own, _)| schema.is_input[own.index()] && is_free(own))
                .collect();
            self.try_with_limit(worker, &mut input, LONGEST_STEP_LIMIT, Ok(()));
        }
    }

    /// What the free search has found may not need the static variables that it sets.
    fn try_free_inputs(&mut self, worker: &mut Worker, library: &Library) {
        for sample in library.calls(self.function, false) {
            if sample.reached.iter().any(|&goal| worker.is_watched(goal)) {
                let mut input = Input { is_genuine: true, ..sample.input.clone() };
                input.variables.retain(|&(variable, _)| !worker.subject.schema.interface.is_hidden(variable));
                self.try_with_limit(worker, &mut input, steps_for_variant(sample.steps), sample.outcome);
            }
        }
    }

    pub fn enter(&mut self, worker: &mut Worker, targets: &[GoalId]) {
        self.clock = worker.work();
        self.corpus.attach(worker, true);
        targets.iter().for_each(|&goal| worker.watch(goal, true));
        self.open = targets.len() as u32;
    }

    /// The work done so far.
    pub fn now(&mut self, worker: &Worker) -> u64 {
        let clock = worker.work();
        self.effort.work += clock - std::mem::replace(&mut self.clock, clock);
        self.effort.work
    }

    fn take_turn(&mut self, worker: &mut Worker, library: &Library) {
        let start = self.now(worker);
        self.corpus.seeks_combinations = self.has_stalled();
        // Flips come first while there are fresh runs to flip: they give small inputs, and can prove a function done.
        let has_fresh_work = !self.pending.is_empty() || self.flips.has_paths();
        let share = if has_fresh_work { FRESH_FLIP_PERCENT } else { STALE_FLIP_PERCENT };
        let head_start = if has_fresh_work { FLIP_HEAD_START } else { 0 };
        if self.tries_unlikely && self.open > 0 && TRIES_UNLIKELY.hit(&mut self.rng) && self.try_unlikely(worker) {
            self.flip_work += self.now(worker) - start;
        } else if self.flip_work <= start * share / 100 + head_start {
            self.flip_next(worker);
            self.flip_work += self.now(worker) - start;
        } else {
            self.mutate_next(worker, library);
        }
        self.follow_hints(worker);
        self.suspects.examine(worker);
    }

    /// An open goal that some run has come near, with one of the inputs that are nearest to it.
    pub fn pick_frontier(&mut self, worker: &Worker) -> Option<(usize, Arc<Sample>)> {
        use FrontierInput::*;
        let is_frontier = |position: &usize| {
            let state = &self.corpus.goals[*position];
            worker.is_watched(state.goal) && (state.nearest.is_some() || state.best_failing.is_some())
        };
        let frontiers: Vec<usize> = (0..self.corpus.goals.len()).filter(is_frontier).collect();
        let position = *self.rng.choice(&frontiers)?;
        let state = &self.corpus.goals[position];
        let nearest = state.nearest.as_ref().map(|(sample, _)| sample);
        let sample = match FrontierInput::draw(&mut self.rng) {
            FailingOrFewestBits | FailingOrOpposite | FailingOrNearest if state.best_failing.is_some() => {
                state.best_failing.as_ref()
            }
            FailingOrFewestBits => state.fewest_bits.as_ref().map(|(sample, _)| sample).or(nearest),
            // The path of the nearest input may rule the goal out, so also try inputs that reach its condition by
            // other paths.
            FailingOrOpposite | Opposite => {
                let opposite = worker.subject.code.opposite(state.goal);
                let mut tries = (0..OPPOSITE_DRAWS).filter_map(|_| self.rng.choice(&self.corpus.samples));
                tries.find(|sample| opposite.is_some_and(|goal| sample.reached.contains(&goal))).or(nearest)
            }
            FailingOrNearest | Nearest => nearest,
        };
        Some((position, sample.or(state.best_failing.as_ref())?.clone()))
    }

    /// A recent input, or one that takes a goal that few runs take.
    pub fn pick_sample(&mut self) -> Arc<Sample> {
        let (samples, goals) = (&self.corpus.samples, &self.corpus.goals);
        let recent = self.rng.usize(..samples.len()).max(self.rng.usize(..samples.len()));
        if goals.is_empty() || self.rng.bool() {
            return samples[recent].clone();
        }
        let taken =
            (0..RARE_GOAL_DRAWS).map(|_| &goals[self.rng.usize(..goals.len())]).filter(|state| state.best.is_some());
        let Some(rare) = taken.min_by_key(|state| state.runs) else { return samples[recent].clone() };
        let other = (0..RARE_INPUT_DRAWS)
            .map(|_| &samples[self.rng.usize(..samples.len())])
            .find(|sample| sample.reached.contains(&rare.goal));
        other.or(rare.best.as_ref()).unwrap_or(&samples[recent]).clone()
    }

    fn mutate_next(&mut self, worker: &mut Worker, library: &Library) {
        let frontier = if self.rng.bool() { self.pick_frontier(worker) } else { None };
        let (position, mut base) = match frontier {
            Some((position, sample)) => (Some(position), sample),
            None => (None, self.pick_sample()),
        };
        let start = self.now(worker);
        let builds_sequences = !self.facts.state_setters.is_empty() || (self.open > 0 && start > SEQUENCE_DELAY);
        let is_stalled = self.has_stalled() && !worker.subject.schema.is_as_released;
        let facts = self.facts.clone();
        let mut input = Input::default();
        for _ in 0..BATCH_RUNS {
            let state = position.map(|position| &self.corpus.goals[position]);
            let approach =
                state.and_then(|state| state.nearest.as_ref()).filter(|(sample, _)| Arc::ptr_eq(sample, &base));
            let aim = Aim {
                approach: approach.map(|(_, approach)| *approach),
                relevant: state.map_or(&[], |state| &state.relevant),
            };
            let follows_nearest = aim.approach.is_some();
            input.objects.clone_from(&base.input.objects);
            input.steps.clone_from(&base.input.steps);
            input.variables.clone_from(&base.input.variables);
            (input.stub_count, input.is_genuine) = (base.input.stub_count, base.input.is_genuine);
            let (subject, rng, samples) = (worker.subject, &mut self.rng, &self.corpus.samples[..]);
            Mutator {
                subject,
                facts: &facts,
                library,
                samples,
                rng,
                base: &base,
                input: &mut input,
                aim,
                builds_sequences,
                is_stalled,
            }
            .mutate();
            self.try_with_limit(
                worker,
                &mut input,
                steps_for_variant(base.steps).min(LONG_STEP_LIMIT.max(base.steps + STEP_LIMIT).min(LONGEST_STEP_LIMIT)),
                base.outcome,
            );

            // If that variant came nearer to the goal, the next one starts from it.
            if let Some((nearest, _)) =
                position.filter(|_| follows_nearest).and_then(|position| self.corpus.goals[position].nearest.as_ref())
            {
                base = nearest.clone();
            }
            if self.now(worker) > start + BATCH_WORK {
                break;
            }
        }
    }

    pub fn try_input(&mut self, worker: &mut Worker, input: &mut Input) -> News {
        self.try_with_limit(worker, input, STEP_LIMIT, Ok(()))
    }

    /// Runs an input, and keeps whatever is worth keeping.
    pub fn try_with_limit(&mut self, worker: &mut Worker, input: &mut Input, limit: u64, parent: RunResult) -> News {
        worker.runner.machine.set_limit(RunLimit::steps(if parent == Err(Stop::OutOfSteps) {
            STEP_LIMIT
        } else {
            limit
        }));
        let mut outcome = worker.runner.run(input, false);
        if outcome == Err(Stop::OutOfSteps) && self.deserves_long_run(worker) {
            let start = self.now(worker);
            let limit = (start / 2).clamp(LEAST_LONG_STEP_LIMIT, LONG_STEP_LIMIT);
            worker.runner.machine.set_limit(RunLimit { steps: limit, looks_for_cycles: true });
            outcome = worker.runner.run(input, false);
            self.long_run_work += self.now(worker) - start;
        }
        worker.runner.work += WORK_PER_REACHED_GOAL * worker.runner.machine.coverage.reached.len() as u64;
        // What a forged object reaches says nothing about where a genuine one could go. And if an earlier step has ended
        // the process, the input tests another function.
        let is_astray = input.is_genuine && worker.runner.log().standing != Standing::Made
            || input.steps.last().is_some_and(|step| step.function != self.function)
                && !worker.subject.schema.rules.always_follows_graph;
        let closes_a_goal = worker.runner.machine.coverage.reached.iter().any(|&goal| worker.is_watched(goal));
        let is_by_luck =
            input.is_genuine && closes_a_goal && outcome.is_ok() && worker.runner.depends_on_addresses(input);
        if (is_astray || is_by_luck) && !self.corpus.samples.is_empty() {
            return News { ending: outcome.err(), ..News::default() };
        }
        let news = News { ending: outcome.err(), ..self.corpus.consider(worker, &mut self.rng, input, outcome) };
        let now = self.now(worker);
        if news.closes > 0 {
            self.open = self.open.saturating_sub(news.closes);
            self.last_closed = now;
        }
        if news.takes_new_goal {
            self.last_news = now;
        }
        if self.corpus.samples.is_empty() {
            self.corpus.samples.push(Arc::new(Sample::new(&worker.runner, input, outcome)));
        }
        match &news.sample {
            Some(sample) if news.takes_new_goal => self.pending.push_front(sample.clone()),
            Some(sample) if news.is_novel && self.pending.len() < PENDING_LIMIT => {
                self.pending.push_back(sample.clone())
            }
            _ => {}
        }
        if self.role != Role::Supplier {
            self.note_bad_end(worker, input, outcome);
            if outcome.is_ok() {
                self.note_hints(worker, input, news.is_novel);
            }
        }
        news
    }

    /// Whether to repeat a run that ran out of steps with a higher limit. Such runs get a small share of the work, or a
    /// larger one if they reach an open goal.
    fn deserves_long_run(&self, worker: &Worker) -> bool {
        let reaches_open_goal = worker.runner.machine.coverage.reached.iter().any(|&goal| worker.is_watched(goal));
        self.long_run_work
            <= self.effort.work / if reaches_open_goal { PROMISING_LONG_RUN_PARTS } else { OTHER_LONG_RUN_PARTS }
    }

    fn note_bad_end(&mut self, worker: &mut Worker, input: &Input, outcome: RunResult) {
        let machine = &worker.runner.machine;
        match (outcome, machine.stop_site()) {
            (Err(Stop::Fault(fault)), Some(site)) => self.suspects.note(worker, input, site, fault),
            (Err(Stop::Unsupported), Some(site)) => {
                let span = machine.code.source(site).1;
                if !self.effort.unsupported.iter().any(|(known, _)| *known == span) {
                    self.effort.unsupported.push((span, machine.unsupported_reason().to_owned()));
                }
            }
            _ => {}
        }
    }

    /// Takes over what a copy of this search has found since it was made.
    pub fn absorb(
        &mut self,
        worker: &mut Worker,
        twin: &Search,
        targets: &[GoalId],
        (samples, before): (usize, &Effort),
    ) {
        self.enter(worker, targets);
        let states = twin.corpus.goals.iter().filter(|state| targets.contains(&state.goal));
        let bests = states.flat_map(|state| state.best.iter().chain(state.nearest.iter().map(|(sample, _)| sample)));
        let deadline = worker.deadline;
        for sample in twin.corpus.samples[samples..].iter().chain(bests).take_while(|_| !deadline.has_passed()) {
            self.try_with_limit(worker, &mut sample.input.clone(), steps_for_variant(sample.steps), sample.outcome);
        }
        self.corpus.attach(worker, false);
        self.suspects.absorb(&twin.suspects);
        self.effort.runs += twin.effort.runs - before.runs;
        self.effort.work += twin.effort.work - before.work;
        self.effort.time += twin.effort.time - before.time;
    }

    /// A copy that only mutates, with random numbers of its own.
    pub fn twin(&mut self) -> Search {
        Search { rng: self.rng.fork(), flip_work: u64::MAX, tries_unlikely: false, ..self.clone() }
    }
}
