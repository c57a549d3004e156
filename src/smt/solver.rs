//! The chain of steps that answers a question, cheapest first.

use super::bytes::Bytes;
use super::kind::SolverKind;
use super::node::Variable;
use super::path::{Literal, Path};
use super::statistics::{Layer, Statistics};
use super::terms::{Term, Terms};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Found(Vec<(Variable, u64)>),
    Impossible,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    InProcess,
    Solver { effort: u32 },
}

pub struct Solver {
    bytes: Bytes,
    work: u64,
    statistics: Statistics,
}

impl Solver {
    pub fn new(_kind: SolverKind) -> Self {
        Self { bytes: Bytes::default(), work: 0, statistics: Statistics::default() }
    }

    pub fn reset(&mut self) {
        self.bytes.clear();
    }

    pub fn solve(
        &mut self,
        terms: &mut Terms,
        path: &mut Path,
        prefix: usize,
        target: Term,
        values: &[u64],
        _reach: Reach,
    ) -> Answer {
        let start = std::time::Instant::now();
        let mut work = path.index(terms, prefix);
        let mut literals = Literal::split(terms, target);
        if literals.iter().any(|literal| path.contains(prefix, Literal { holds: !literal.holds, ..*literal })) {
            return Answer::Impossible;
        }
        let [variable] = terms.variables(target)[..] else { return Answer::Unknown };
        literals.extend(path.slice(terms, prefix, &[variable], true).literals);
        let answer = self.bytes.solve(terms, &literals, variable, values, &mut work);
        self.work += work;
        self.statistics.record(Layer::Bytes, answer.is_some(), work, start.elapsed());
        answer.unwrap_or(Answer::Unknown)
    }

    pub fn work(&self) -> u64 {
        self.work
    }

    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    pub fn take_failure(&mut self) -> Option<String> {
        None
    }
}
