//! Unfolds a formula one position at a time: what must hold now, and what is left for later.
//!
//! The model checker and the monitors of test generation share this one definition of the logic.

use std::collections::BTreeSet;

use dtl_grammar::statechart::Interval;

use super::formula::Formula;
use crate::numbering::Numbering;

/// A formula with negation only on atoms, by its number in a [`Tableau`].
pub type Term = usize;

/// Terms that must all hold from some position on.
pub type Obligations = BTreeSet<Term>;

/// What is left of a formula after part of a run: any one of these sets is enough.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Demand(BTreeSet<Obligations>);

impl Demand {
    fn constant(truth: bool) -> Self {
        Self(truth.then(Obligations::new).into_iter().collect())
    }

    /// The formula's truth, once the run so far has settled it.
    pub fn verdict(&self) -> Option<bool> {
        match self.0.first() {
            None => Some(false),
            Some(least) => least.is_empty().then_some(true),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Constant(bool),
    Atom(usize, bool),
    And(Term, Term),
    Or(Term, Term),
    Next(Term),
    Until(Term, Interval, Term),
    Release(Term, Interval, Term),
}

/// One way to satisfy some terms at a position.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unfolding {
    pub next: Obligations,
    /// The `until`s without a deadline that were put off. No run may put one off for ever.
    pub postponed: BTreeSet<Term>,
}

impl Unfolding {
    fn asks_no_more_than(&self, other: &Self) -> bool {
        self.next.is_subset(&other.next) && self.postponed.is_subset(&other.postponed)
    }
}

#[derive(Debug, Default)]
pub struct Tableau {
    nodes: Numbering<Node>,
}

impl Tableau {
    /// The term that says that `formula` has the value `truth`.
    pub fn term(&mut self, formula: &Formula, truth: bool) -> Term {
        let both = |a, b| if truth { Node::And(a, b) } else { Node::Or(a, b) };
        let either = |a, b| if truth { Node::Or(a, b) } else { Node::And(a, b) };
        let until = |a, i, b| if truth { Node::Until(a, i, b) } else { Node::Release(a, i, b) };
        let release = |a, i, b| if truth { Node::Release(a, i, b) } else { Node::Until(a, i, b) };
        let mut term = |formula: &Formula| self.term(formula, truth);
        let node = match formula {
            Formula::Constant(constant) => Node::Constant(*constant == truth),
            Formula::Atom(atom) => Node::Atom(*atom, truth),
            Formula::Not(body) => return self.term(body, !truth),
            Formula::And(left, right) => both(term(left), term(right)),
            Formula::Or(left, right) => either(term(left), term(right)),
            Formula::Implies(left, right) => either(self.term(left, !truth), self.term(right, truth)),
            Formula::Next(body) => Node::Next(term(body)),
            Formula::Eventually(interval, body) => until(term(&Formula::Constant(true)), *interval, term(body)),
            Formula::Always(interval, body) => release(term(&Formula::Constant(false)), *interval, term(body)),
            Formula::Until(left, interval, right) => until(term(left), *interval, term(right)),
            Formula::Release(left, interval, right) => release(term(left), *interval, term(right)),
        };
        self.nodes.number(node)
    }

    pub fn demand(&mut self, formula: &Formula) -> Demand {
        Demand(BTreeSet::from([Obligations::from([self.term(formula, true)])]))
    }

    /// The ways to meet `obligations` where the atoms in `letter` hold and the step takes `delay`.
    pub fn unfold_all(&mut self, obligations: &Obligations, letter: u64, delay: u64) -> Vec<Unfolding> {
        obligations
            .iter()
            .fold(vec![Unfolding::default()], |ways, &term| conjoin(&ways, &self.unfold(term, letter, delay)))
    }

    fn unfold(&mut self, term: Term, letter: u64, delay: u64) -> Vec<Unfolding> {
        let constant = |truth: bool| truth.then(Unfolding::default).into_iter().collect::<Vec<_>>();
        let later = |term| Unfolding { next: [term].into(), postponed: BTreeSet::new() };
        match self.nodes[term] {
            Node::Constant(truth) => constant(truth),
            Node::Atom(atom, truth) => constant((letter >> atom & 1 == 1) == truth),
            Node::And(left, right) => conjoin(&self.unfold(left, letter, delay), &self.unfold(right, letter, delay)),
            Node::Or(left, right) => disjoin(self.unfold(left, letter, delay), self.unfold(right, letter, delay)),
            Node::Next(body) => vec![later(body)],
            // a until b  =  b || (a && next (a until b)), with the interval counted down.
            Node::Until(left, interval, right) => {
                let now = if interval.low == 0 { self.unfold(right, letter, delay) } else { vec![] };
                let Some(rest) = count_down(interval, delay) else { return now };
                let mut put_off = later(self.nodes.number(Node::Until(left, rest, right)));
                if interval == Interval::ANY {
                    put_off.postponed.insert(term);
                }
                disjoin(now, conjoin(&self.unfold(left, letter, delay), &[put_off]))
            }
            // a release b  =  b && (a || next (a release b))
            Node::Release(left, interval, right) => {
                let now = if interval.low == 0 { self.unfold(right, letter, delay) } else { constant(true) };
                let Some(rest) = count_down(interval, delay) else { return now };
                let going_on = later(self.nodes.number(Node::Release(left, rest, right)));
                conjoin(&now, &disjoin(self.unfold(left, letter, delay), vec![going_on]))
            }
        }
    }

    /// What is left of `demand` after one more step.
    pub fn advance(&mut self, demand: &Demand, letter: u64, delay: u64) -> Demand {
        let ways = demand.0.iter().flat_map(|set| self.unfold_all(set, letter, delay));
        let ways = ways.map(|way| Unfolding { next: way.next, postponed: BTreeSet::new() });
        Demand(weakest(ways.collect()).into_iter().map(|way| way.next).collect())
    }

    /// Settles `demand` if the atoms in `known` are enough, whatever step comes next.
    pub fn settle(&self, demand: Demand, letter: u64, known: u64) -> Demand {
        let verdicts = demand.0.iter().map(|set| self.verdict_of_all(set, letter, known));
        verdicts.fold(Some(false), or).map_or(demand, Demand::constant)
    }

    pub fn verdict_of_all(&self, terms: &Obligations, letter: u64, known: u64) -> Option<bool> {
        terms.iter().map(|&term| self.verdict(term, letter, known)).fold(Some(true), and)
    }

    fn verdict(&self, term: Term, letter: u64, known: u64) -> Option<bool> {
        let of = |term| self.verdict(term, letter, known);
        match self.nodes[term] {
            Node::Constant(truth) => Some(truth),
            Node::Atom(atom, truth) => (known >> atom & 1 == 1).then_some((letter >> atom & 1 == 1) == truth),
            Node::And(left, right) => and(of(left), of(right)),
            Node::Or(left, right) => or(of(left), of(right)),
            Node::Next(_) => None,
            Node::Until(left, interval, right) => or(and(Some(interval.low == 0), of(right)), and(of(left), None)),
            Node::Release(left, interval, right) => and(or(Some(interval.low > 0), of(right)), or(of(left), None)),
        }
    }

    /// What is left of the interval of an `until` or a `release`, if it depends on time.
    pub fn interval_of(&self, term: Term) -> Option<Interval> {
        let (Node::Until(_, interval, _) | Node::Release(_, interval, _)) = self.nodes[term] else { return None };
        (interval != Interval::ANY).then_some(interval)
    }

    /// The same `until` or `release` with another interval.
    pub fn with_interval(&mut self, term: Term, interval: Interval) -> Term {
        match self.nodes[term] {
            Node::Until(left, _, right) => self.nodes.number(Node::Until(left, interval, right)),
            Node::Release(left, _, right) => self.nodes.number(Node::Release(left, interval, right)),
            _ => term,
        }
    }

    /// The intervals, as they stand now, of the operators that `demand` waits on.
    pub fn intervals(&self, demand: &Demand) -> Vec<Interval> {
        let mut pending: Vec<Term> = demand.0.iter().flatten().copied().collect();
        let mut intervals = Vec::new();
        while let Some(term) = pending.pop() {
            match self.nodes[term] {
                Node::And(left, right) | Node::Or(left, right) => pending.extend([left, right]),
                Node::Until(_, interval, _) | Node::Release(_, interval, _) => intervals.push(interval),
                Node::Constant(_) | Node::Atom(..) | Node::Next(_) => {}
            }
        }
        intervals
    }
}

/// `interval` as seen `delay` later; `None` once it is over.
fn count_down(interval: Interval, delay: u64) -> Option<Interval> {
    let high = match interval.high {
        Some(high) => Some(high.checked_sub(delay)?),
        None => None,
    };
    Some(Interval { low: interval.low.saturating_sub(delay), high })
}

fn conjoin(left: &[Unfolding], right: &[Unfolding]) -> Vec<Unfolding> {
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
    let join = |(a, b): (&Unfolding, &Unfolding)| Unfolding {
        next: &a.next | &b.next,
        postponed: &a.postponed | &b.postponed,
    };
    weakest(pairs.map(join).collect())
}

fn disjoin(mut left: Vec<Unfolding>, right: Vec<Unfolding>) -> Vec<Unfolding> {
    left.extend(right);
    weakest(left)
}

/// Drops every way that asks for all that another one does.
fn weakest(mut ways: Vec<Unfolding>) -> Vec<Unfolding> {
    ways.sort_by_key(|way| way.next.len() + way.postponed.len());
    let mut kept: Vec<Unfolding> = Vec::new();
    for way in ways {
        if !kept.iter().any(|weaker| weaker.asks_no_more_than(&way)) {
            kept.push(way);
        }
    }
    kept
}

/// Conjunction where `None` is "not known yet".
fn and(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    match (left, right) {
        (Some(false), _) | (_, Some(false)) => Some(false),
        (Some(true), Some(true)) => Some(true),
        _ => None,
    }
}

fn or(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    let not = |truth: Option<bool>| truth.map(|truth| !truth);
    not(and(not(left), not(right)))
}
