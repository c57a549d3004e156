//! What the tests that a table already has reach, and which of them end in a fault.

use rustc_hash::FxHashSet;

use crate::goals::criteria::{self, Criterion};
use crate::goals::events::Trail;
use crate::goals::matrix::{Matrix, Run};
use crate::search::input::Rules;
use crate::table::replay::{End, Replayer};
use crate::table::{Step, Suite, Table, Test};
use dtl_ir::{FunctionId, Program, Span};
use dtl_setcover::Row;
use dtl_vm::{Code, Fault};

pub(super) struct Existing {
    /// By goal. A pending row counts: it needs an expectation, not a second row.
    pub is_covered: Vec<bool>,
    pub faults: Vec<KnownFault>,
    /// Under `paths` and `def-use`: the trail of each test that follows the handler graph.
    pub trails: Vec<Trail>,
}

pub(super) struct KnownFault {
    pub fault: Fault,
    pub span: Span,
    /// The function that the test calls last.
    pub called: Option<FunctionId>,
    pub row: String,
    /// The test's position among those of the suite.
    pub test: usize,
}

impl Existing {
    pub fn replay(program: &Program, suite: &Suite, rules: &Rules) -> Self {
        let mut existing =
            Self { is_covered: vec![false; program.goals.len()], faults: Vec::new(), trails: Vec::new() };
        if suite.tests().next().is_none() {
            return existing;
        }
        let code = Code::compile(program);
        let mut replayer = Replayer::new(program, &code, suite);
        let graph = rules.graph.as_ref().filter(|_| rules.always_follows_graph);
        graph.into_iter().for_each(|_| replayer.keep_trail());
        for (position, test) in suite.tests().enumerate() {
            let replay = replayer.run(test);
            if graph.is_none_or(|graph| super::events::follows(graph, test)) && !replay.goals.is_empty() {
                replay.goals.iter().for_each(|goal| existing.is_covered[goal.index()] = true);
                existing.trails.push(Trail { goals: replay.trail, step_starts: replay.step_starts });
            }
            let broken = replay.broken.iter().filter_map(|&line| Some((Fault::BrokenEnsure, rules.span_at(line)?)));
            let ending =
                if let End::Fault { fault, span: Some(span) } = replay.end { Some((fault, span)) } else { None };
            for (fault, span) in broken.chain(ending) {
                let (called, row) =
                    (test.steps.iter().rev().find_map(Step::function), suite.text[test.location.range()].to_owned());
                existing.faults.push(KnownFault { fault, span, called, row, test: position });
            }
        }
        existing
    }
}

/// The pending tests that the others make needless. A test in which a person has stated or noted anything, or that shows
/// a defect, is never one of them.
pub(super) fn redundant<'a>(
    program: &Program,
    table: &Table,
    suite: &'a Suite,
    criteria: &[Criterion],
) -> Vec<&'a Test> {
    let matrix = Matrix::new(program, suite);
    // A scenario may be there for the order of its calls, which is no goal of a single row.
    let counts_order = criteria.iter().any(|criterion| matches!(criterion, Criterion::Paths | Criterion::DefUse));
    let row = |((test, run), goals): ((&Test, Run), Vec<u32>)| Row {
        goals,
        cost: 1,
        pinned: !test.is_pending()
            || test.states_a_value()
            || !test.tags.is_empty()
            || table.comments_of(test.location.range()).any(is_a_note)
            || !run.holds
            || (counts_order && test.steps.len() > 1),
    };
    let rows: Vec<Row> = suite.tests().zip(matrix.runs()).zip(matrix.goals(criteria)).map(row).collect();
    let kept: FxHashSet<usize> = dtl_setcover::cover(&rows).into_iter().collect();
    suite.tests().enumerate().filter(|(position, _)| !kept.contains(position)).map(|(_, test)| test).collect()
}

/// Whether a comment has words that no reason of ours has. The reason may be that of code which has since changed, so
/// only its form can tell: it is C, in which two names never stand side by side.
fn is_a_note(comment: &str) -> bool {
    const OURS: &str = "in is case calls when reads from sizeof struct enum const unsigned char short int long";
    let Some(text) = comment.strip_prefix("// ") else { return true };
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_ours = |word: &str| OURS.split(' ').any(|ours| word.trim_matches(|letter| !is_in_name(letter)) == ours);
    let words: Vec<&str> = text.split_whitespace().collect();
    !criteria::is_beyond_branches(text)
        && words.windows(2).any(|pair| {
            pair[0].ends_with(|letter| is_in_name(letter) || letter == ':')
                && pair[0].len() > 1
                && pair[1].starts_with(is_in_name)
                && !pair.iter().any(|word| is_ours(word))
        })
}
