//! Runs a table's rows against mutants in the interpreter. A mutant meets only the rows that reach its place.

use std::time::Instant;

use rayon::prelude::*;

use super::{Mutant, add_triggers};
use crate::table::replay::{End, Replay, Replayer};
use crate::table::{Suite, Test};
use dtl_ir::Program;
use dtl_vm::{Code, Fault, RunLimit, Stop};

/// Each task copies the code.
const MUTANTS_PER_TASK: usize = 16;
/// A mutant's first run is limited to the row's own steps times this factor, plus the spare steps.
const STEP_FACTOR: u64 = 10;
const SPARE_STEPS: u64 = 200_000;
/// The spare steps of the second run. A mutant that uses them up counts as hanging.
const HANG_STEPS: u64 = 20_000_000;
/// Both of those in haste, which also stops at so many rows.
const HASTY_SPARE_STEPS: [u64; 2] = [20_000, 300_000];
const MOST_HASTY_ROWS: usize = 40;
/// It tries slow rows last, which are those with more steps than this.
const QUICK_ROW_STEPS: u64 = 20_000;
/// It also stops after so many steps: if a row has caught the mutant, and if none has.
const HASTY_STEPS: [u64; 2] = [300_000, 8_000_000];

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Takes each `?` as filled in with today's value.
    pub counts_pending: bool,
    /// Goes on after the first row that catches a mutant.
    pub finds_all_rows: bool,
    /// For choosing rows, where speed counts for more than certainty: fewer rows are found, and a hang is assumed sooner.
    pub is_hasty: bool,
    /// Mutants that have not been tried by then count as not reached.
    pub deadline: Option<Instant>,
}

/// From the worst for the table to the best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Detection {
    #[default]
    NotReached,
    /// Rows run through it, and pass.
    Unnoticed,
    /// A row has undefined behaviour that no sanitizer of ours reports, or the interpreter cannot finish it.
    Undecided,
    /// A row has undefined behaviour that `dtl test --sanitize` reports.
    Sanitized,
    Hangs,
    /// A row fails or crashes.
    Fails,
}

impl Detection {
    pub fn is_caught(self) -> bool {
        self >= Self::Sanitized
    }
}

#[derive(Clone, Debug, Default)]
pub struct Trial {
    pub verdict: Detection,
    /// Those that catch it, as positions in [`Suite::tests`].
    pub rows: Vec<usize>,
    /// Those of them that need neither a sanitizer nor a time-out for it.
    pub failing_rows: Vec<usize>,
    /// For each of `rows`.
    pub verdicts: Vec<Detection>,
}

/// A row that passes on the unchanged code.
struct Witness<'a> {
    position: usize,
    test: &'a Test,
    digest: u64,
    steps: u64,
}

/// One trial for each mutant. `program` is the one that they were seeded in, and the suite was checked against.
pub fn score(program: &Program, suite: &Suite, mutants: &[Mutant], options: Options) -> Vec<Trial> {
    let mut probed = program.clone();
    let triggers = add_triggers(&mut probed, mutants);
    let code = Code::compile(&probed);
    let mut replayer = Replayer::new(&probed, &code, suite);
    let (mut witnesses, mut takers) = (Vec::new(), vec![Vec::new(); probed.goals.len()]);
    for (position, test) in suite.tests().enumerate().filter(|(_, test)| options.counts_pending || !test.is_skipped()) {
        let replay = replayer.run(test);
        if replay.holds {
            let goals = replay.goals.iter().chain(replayer.incidental_goals());
            itertools::Itertools::unique(goals).for_each(|goal| takers[goal.index()].push(witnesses.len()));
            witnesses.push(Witness { position, test, digest: replay.digest, steps: replayer.machine.steps() });
        }
    }

    let plain = Code::compile(program);
    let trial = |code: &mut Code, (mutant, &trigger): (&Mutant, &dtl_ir::GoalId)| {
        let opposite = trigger.index() - 1;
        let candidates = takers[trigger.index()].iter().chain(&takers[opposite]).map(|&number| &witnesses[number]);
        let mut candidates: Vec<_> = itertools::Itertools::unique_by(candidates, |witness| witness.position).collect();
        if options.is_hasty {
            let (triggering, passing) = candidates.split_at_mut(takers[trigger.index()].len());
            [triggering, passing]
                .into_iter()
                .for_each(|rows| rows.sort_by_key(|witness| witness.steps.max(QUICK_ROW_STEPS)));
        }
        if candidates.is_empty() || options.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return Trial::default();
        }
        code.with_body(program, mutant.function, &mutant.body(), |code| {
            try_rows(&mut Replayer::new(program, code, suite), &candidates, options)
        })
    };
    mutants.par_iter().zip(&triggers).with_max_len(MUTANTS_PER_TASK).map_init(|| plain.clone(), trial).collect()
}

fn try_rows(replayer: &mut Replayer, witnesses: &[&Witness], options: Options) -> Trial {
    let (mut trial, mut slow) = (Trial { verdict: Detection::Unnoticed, ..Trial::default() }, Vec::new());
    let [spare_steps, hang_steps] = if options.is_hasty { HASTY_SPARE_STEPS } else { [SPARE_STEPS, HANG_STEPS] };
    let mut run = |witness: &Witness, spare_steps: u64| {
        replayer.machine.set_limit(RunLimit::steps(STEP_FACTOR * witness.steps + spare_steps));
        (verdict(&replayer.run(witness.test), witness, options), replayer.machine.steps())
    };
    let mut spent = 0;
    for &witness in witnesses {
        let (verdict, steps) = run(witness, spare_steps);
        spent += steps;
        match verdict {
            Detection::Hangs => slow.push(witness),
            verdict => trial.add(witness, verdict),
        }
        if trial.verdict == Detection::Fails && !options.finds_all_rows {
            return trial;
        }
        let has_enough = trial.failing_rows.len() + 4 * slow.len() >= MOST_HASTY_ROWS
            || spent > HASTY_STEPS[usize::from(trial.verdict != Detection::Fails)];
        if options.is_hasty && has_enough {
            break;
        }
    }
    if trial.verdict == Detection::Fails {
        return trial;
    }
    // Long runs are costly. Once one slow row hangs, the others are taken to hang too.
    let mut is_hanging = false;
    for witness in slow {
        let verdict = if is_hanging { Detection::Hangs } else { run(witness, hang_steps).0 };
        is_hanging = verdict == Detection::Hangs;
        trial.add(witness, verdict);
    }
    trial
}

impl Trial {
    fn add(&mut self, witness: &Witness, verdict: Detection) {
        self.verdict = self.verdict.max(verdict);
        self.rows.extend(verdict.is_caught().then_some(witness.position));
        self.verdicts.extend(verdict.is_caught().then_some(verdict));
        self.failing_rows.extend((verdict == Detection::Fails).then_some(witness.position));
    }
}

fn verdict(replay: &Replay, witness: &Witness, options: Options) -> Detection {
    match replay.end {
        End::Fault { fault, .. } => Detection::of_fault(fault),
        End::CutOff { stop: Stop::OutOfSteps, .. } => Detection::Hangs,
        End::CutOff { .. } => Detection::Undecided,
        _ if !replay.holds => Detection::Fails,
        _ if options.counts_pending && witness.test.is_pending() && replay.digest != witness.digest => Detection::Fails,
        _ => Detection::Unnoticed,
    }
}

impl Detection {
    /// Whether the compiled row would notice a mutant that has this fault.
    pub fn of_fault(fault: Fault) -> Self {
        use Fault::*;
        match fault {
            DivisionByZero | NullDereference | WildPointer | WriteToConstant | FailedAssert | BrokenEnsure | Leak => {
                Self::Fails
            }
            EndlessLoop => Self::Hangs,
            SignedOverflow | BadShift | OutOfBounds | OverlappingCopy | UseAfterFree | DoubleFree | InvalidFree
            | Unreachable => Self::Sanitized,
            BadConversion | UnrelatedPointers | UseAfterReturn | UninitialisedRead | MissingResult => Self::Undecided,
        }
    }
}
