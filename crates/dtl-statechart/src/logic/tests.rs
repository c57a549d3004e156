//! The model checker and the monitors against a plain evaluator, on random systems and formulas.

use dtl_grammar::statechart::Interval;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Formula, Step, System, Tableau, find_run};

const STATE_ATOMS: u64 = 0b011;
const STEP_ATOM: u64 = 0b100;
const LONGEST_LASSO: usize = 6;

/// An endless run: `positions`, and then those from `cycle_start` on, again and again.
#[derive(Debug, Clone)]
pub struct Lasso {
    /// The atoms that hold and the time until the next position.
    positions: Vec<(u64, u64)>,
    cycle_start: usize,
}

impl Lasso {
    pub fn of(system: &System, steps: &[(usize, usize)], cycle_start: usize) -> Self {
        let position = |&(state, index): &(usize, usize)| {
            let step: Step = system.steps[state][index];
            (system.letters[state] | step.letter, step.delay)
        };
        Self { positions: steps.iter().map(position).collect(), cycle_start }
    }

    fn after(&self, position: usize) -> usize {
        if position + 1 == self.positions.len() { self.cycle_start } else { position + 1 }
    }

    /// The textbook definition of each operator.
    pub fn holds(&self, formula: &Formula, at: usize) -> bool {
        let of = |formula: &Formula, truth: bool| -> Vec<bool> {
            (0..self.positions.len()).map(|at| self.holds(formula, at) == truth).collect()
        };
        let everywhere = vec![true; self.positions.len()];
        match formula {
            Formula::Constant(truth) => *truth,
            Formula::Atom(atom) => self.positions[at].0 >> atom & 1 == 1,
            Formula::Not(body) => !self.holds(body, at),
            Formula::And(left, right) => self.holds(left, at) && self.holds(right, at),
            Formula::Or(left, right) => self.holds(left, at) || self.holds(right, at),
            Formula::Implies(left, right) => !self.holds(left, at) || self.holds(right, at),
            Formula::Next(body) => self.holds(body, self.after(at)),
            Formula::Eventually(when, body) => self.until(&everywhere, *when, &of(body, true), at),
            Formula::Always(when, body) => !self.until(&everywhere, *when, &of(body, false), at),
            Formula::Until(a, when, b) => self.until(&of(a, true), *when, &of(b, true), at),
            Formula::Release(a, when, b) => !self.until(&of(a, false), *when, &of(b, false), at),
        }
    }

    /// Time passes in each round of the cycle, so these rounds see every position once the interval has begun.
    fn until(&self, left: &[bool], interval: Interval, right: &[bool], mut at: usize) -> bool {
        let mut elapsed = 0;
        for _ in 0..(2 + interval.low as usize) * self.positions.len() {
            if right[at] && interval.contains(elapsed) {
                return true;
            }
            if !left[at] {
                return false;
            }
            elapsed += self.positions[at].1;
            at = self.after(at);
        }
        false
    }
}

/// Every lasso that begins with `steps`, has at most `room` more, and makes progress.
fn lassos(system: &System, steps: &[(usize, usize)], state: usize, room: usize) -> Vec<Lasso> {
    let makes_progress = |from: usize| steps[from..].iter().any(|&(s, i)| system.steps[s][i].is_progress);
    let closings = (0..steps.len()).filter(|&from| steps[from].0 == state && makes_progress(from));
    let mut found: Vec<Lasso> = closings.map(|from| Lasso::of(system, steps, from)).collect();
    for (index, step) in system.steps[state].iter().enumerate().filter(|_| room > 0) {
        found.extend(lassos(system, &[steps, &[(state, index)]].concat(), step.target, room - 1));
    }
    found
}

/// As in a machine with a clock, time can pass in every state.
fn systems() -> impl Strategy<Value = System> {
    (1..=4usize).prop_flat_map(|count| {
        let step = move |delay: u64| {
            (0..count, any::<bool>()).prop_map(move |(target, atom)| Step {
                target,
                letter: u64::from(atom) * STEP_ATOM,
                delay,
                is_progress: delay > 0,
            })
        };
        let state = (0..=STATE_ATOMS, step(1), prop::option::of(prop_oneof![step(0), step(1)]));
        prop::collection::vec(state, count).prop_map(|states| System {
            initial_count: 1,
            state_atoms: STATE_ATOMS,
            letters: states.iter().map(|state| state.0).collect(),
            steps: states.iter().map(|state| [state.1].into_iter().chain(state.2).collect()).collect(),
        })
    })
}

pub fn formulas() -> impl Strategy<Value = Formula> {
    let leaf = prop_oneof![
        6 => (0..3usize).prop_map(Formula::Atom),
        1 => any::<bool>().prop_map(Formula::Constant),
    ];
    leaf.prop_recursive(4, 16, 2, |inner| {
        let bounded = (0..3u64, prop::option::of(0..3u64))
            .prop_map(|(low, width)| Interval { low, high: width.map(|width| low + width) });
        let interval = prop_oneof![Just(Interval::ANY), bounded];
        (0..9, inner.clone(), interval, inner).prop_map(|(operator, a, interval, b)| {
            let (a, b) = (Box::new(a), Box::new(b));
            match operator {
                0 => Formula::Not(a),
                1 => Formula::And(a, b),
                2 => Formula::Or(a, b),
                3 => Formula::Implies(a, b),
                4 => Formula::Next(a),
                5 => Formula::Eventually(interval, a),
                6 => Formula::Always(interval, a),
                7 => Formula::Until(a, interval, b),
                _ => Formula::Release(a, interval, b),
            }
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn checker_agrees_with_plain_evaluator(system in systems(), formula in formulas(), truth: bool) {
        let Some(run) = find_run(&system, &formula, truth).unwrap() else {
            for lasso in lassos(&system, &[], 0, LONGEST_LASSO) {
                prop_assert_ne!(lasso.holds(&formula, 0), truth, "missed {:?}", lasso);
            }
            return Ok(());
        };
        let steps = [&run.stem[..], &run.cycle].concat();
        let mut state = run.start;
        for &(from, index) in &steps {
            prop_assert_eq!(from, state);
            state = system.steps[from][index].target;
        }
        let witnesses = if run.cycle.is_empty() {
            lassos(&system, &steps, state, system.steps.len())
        } else {
            prop_assert_eq!(state, run.cycle[0].0);
            prop_assert!(run.cycle.iter().any(|&(from, index)| system.steps[from][index].is_progress));
            vec![Lasso::of(&system, &steps, run.stem.len())]
        };
        prop_assert!(!witnesses.is_empty());
        for lasso in witnesses {
            prop_assert_eq!(lasso.holds(&formula, 0), truth, "wrong witness {:?}", lasso);
        }
    }

    #[test]
    fn early_verdicts_agree_with_plain_evaluator(system in systems(), formula in formulas()) {
        let mut tableau = Tableau::default();
        for lasso in lassos(&system, &[], 0, 4) {
            let expected = lasso.holds(&formula, 0);
            let mut demand = tableau.demand(&formula);
            let mut at = 0;
            for _ in 0..8 {
                let (letter, delay) = lasso.positions[at];
                demand = tableau.settle(demand, letter & STATE_ATOMS, STATE_ATOMS);
                prop_assert_ne!(demand.verdict(), Some(!expected));
                demand = tableau.advance(&demand, letter, delay);
                at = lasso.after(at);
            }
        }
    }
}
