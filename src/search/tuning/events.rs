//! The search for the paths and flows of an event-driven module, and the packing of its scenarios.

use super::Odds;

/// The solver's work that may go into proofs.
pub const PROOF_WORK: u64 = 6_000_000_000;
/// The search for paths ends when it has found none for this much work for each path that is a goal.
pub const PATIENCE_PER_PATH: u64 = 1_500_000;
pub const LEAST_PATIENCE: u64 = 4_000_000;
pub const MOST_PATH_WORK: u64 = 2_000_000_000;
pub const MOST_FLOW_WORK: u64 = 4_000_000_000;
/// The search for branches and the splicing of sequences take turns, with this much work each.
pub const BRANCH_SLICE: u64 = 1_000_000;
pub const SPLICE_SLICE: u64 = 2_000_000;
/// The work that is charged for making one sequence.
pub const WORK_PER_SPLICE: u64 = 100;
/// By round: how many sequences are tried for each open flow.
pub const FLOW_TRIES: [u32; 5] = [4, 8, 16, 32, 48];
/// The round before which open flows are put to the solver's process.
pub const PROOF_ROUND: usize = 2;
pub const LONGEST_SEQUENCE: usize = 24;
pub const SEQUENCE_STEP_LIMIT: u64 = 1_000_000;

pub const VARIES_LAST_ARGUMENT: Odds = Odds(1, 4);
/// Up to so many calls that write state are put before the last call.
pub const MOST_WRITERS: u8 = 3;
/// How often such a call need not write a cell that the last one reads.
pub const WRITES_ANY_CELL: Odds = Odds(1, 4);
/// How many routes are drawn in search of one that writes the right cells.
pub const WRITER_DRAWS: usize = 16;
/// How often a sequence is steered by the solver, in up to so many steps, each among the last so many forks.
pub const STEERS: Odds = Odds(1, 3);
pub const STEERING_STEPS: usize = 6;
pub const STEERING_FORKS: usize = 64;

weighted_choice! {
    /// How a sequence that ends in a flow's writer is joined to one that ends in its reader.
    FlowSplice {
        AppendReader: 2,
        /// With some of the calls that lead up to the reader.
        AppendReaderTail: 1,
        AppendLongerReaderTail: 1,
        InsertWriter: 2,
        InsertWriterTail: 1,
        /// Both calls go after some third sequence.
        AppendBoth: 1,
    }
}
/// The most calls that lead up to a reader or a writer, in a tail of the shorter kind.
pub const LONGEST_TAIL: usize = 4;
/// How many unrelated calls are put before the reader: one of these numbers.
pub const UNRELATED_CALLS: [u8; 5] = [0, 0, 0, 1, 2];

/// How many sequences are kept for one route, and how much longer than its shortest they may be.
pub const EXAMPLE_LIMIT: usize = 12;
pub const EXAMPLE_SLACK: usize = 5;
/// So many runs of 256 become an example: of those that end in a new state, and of the others.
pub const NEW_STATE_EXAMPLES_PER_256: u8 = 64;
pub const KNOWN_STATE_EXAMPLES_PER_256: u8 = 4;
/// A run that gives a cell a new value is kept, for this many values of each cell.
pub const VALUE_LIMIT: usize = 24;
pub const STATE_LIMIT: usize = 20_000;
/// How often one of those runs is taken when any sequence will do.
pub const TAKES_ODD_SEQUENCE: Odds = Odds(1, 3);

/// A scenario is extended to further flows up to this many steps.
pub const LONGEST_SCENARIO: usize = 40;
/// How many extensions are compared, and how many are tried before a scenario is left as it is.
pub const EXTENSION_CHOICES: usize = 24;
pub const EXTENSION_TRIES: usize = 150;
/// How often an extension aims at any open flow, and not at one whose writer the scenario has just run.
pub const AIMS_AT_ANY_FLOW: Odds = Odds(1, 3);
/// What a scenario costs for being one, in steps.
pub const SCENARIO_COST: u32 = 12;
