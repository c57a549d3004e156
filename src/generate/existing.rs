//! What the tests that a table already has reach, and which of them end in a fault.

use crate::goals::events::Trail;
use crate::search::input::Rules;
use crate::table::replay::{End, Replayer};
use crate::table::{Step, Suite};
use dtl_ir::{FunctionId, Program, Span};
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
