//! Guesses at what always holds of the shared state, from the states that runs have been in.

use std::collections::BTreeSet;

use crate::goals::proof::Shared;
use dtl_ir::{Comparison, Scalar};
use dtl_smt::{Term, Terms};

/// A cell with at most this many values is taken for an enumeration.
const FEW_VALUES: usize = 6;
/// The most facts that are tried in pairs.
const PAIRED_LIMIT: usize = 160;

/// A comparison of a cell with a number or with another cell.
#[derive(Clone, Copy, Debug)]
pub struct Fact {
    cell: usize,
    scalar: Scalar,
    comparison: Comparison,
    right: Side,
}

#[derive(Clone, Copy, Debug)]
enum Side {
    Number(u64),
    Cell(usize),
}

/// At least one of these facts holds.
#[derive(Clone, Debug)]
pub struct Clause(Vec<Fact>);

impl Fact {
    fn holds(&self, state: &[u64]) -> bool {
        let right = match self.right {
            Side::Number(bits) => bits,
            Side::Cell(cell) => state[cell],
        };
        self.comparison.apply(self.scalar, state[self.cell], right)
    }
}

impl Clause {
    pub fn cells(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|fact| [fact.cell, if let Side::Cell(other) = fact.right { other } else { fact.cell }])
    }

    /// `values` has a term for each followed cell.
    pub fn term(&self, terms: &mut Terms, values: &[Option<Term>]) -> Term {
        let value = |cell: usize| values[cell].expect("facts are about followed cells");
        self.0.iter().fold(terms.constant(1, 0), |any, fact| {
            let right = match fact.right {
                Side::Number(bits) => terms.constant(fact.scalar.width, bits),
                Side::Cell(cell) => value(cell),
            };
            let holds = terms.compare(fact.comparison, fact.scalar, value(fact.cell), right);
            terms.or(any, holds)
        })
    }
}

/// The clauses of a few simple shapes that hold in all of these states.
pub fn guesses(shared: &Shared, states: &BTreeSet<Vec<u64>>) -> Vec<Clause> {
    let (mut clauses, mut facts, mut counters) = (Vec::new(), Vec::new(), Vec::new());
    for (cell, scalar) in shared.cells.iter().enumerate().filter_map(|(cell, own)| Some((cell, own.scalar?))) {
        let fact = |comparison, bits| Fact { cell, scalar, comparison, right: Side::Number(bits) };
        let mut values = Vec::from_iter(states.iter().map(|state| state[cell]).collect::<BTreeSet<_>>());
        values.sort_by_key(|&bits| !Comparison::Less.apply(scalar, bits, 0));
        let (Some(&least), Some(&most)) = (values.first(), values.last()) else { continue };
        facts.extend([fact(Comparison::GreaterOrEqual, least), fact(Comparison::LessOrEqual, most)]);
        if values.len() <= FEW_VALUES {
            if most.wrapping_sub(least) >= values.len() as u64 {
                clauses.push(Clause(values.iter().map(|&bits| fact(Comparison::Equal, bits)).collect()));
            }
            values.truncate(if values.len() == 2 { 1 } else { FEW_VALUES });
        } else {
            values.retain(|&bits| bits == least || bits == 0 || bits == most);
            for &(other, _) in counters.iter().filter(|(_, own)| *own == scalar) {
                let orders = [Comparison::LessOrEqual, Comparison::GreaterOrEqual];
                facts.extend(orders.map(|comparison| Fact { cell, scalar, comparison, right: Side::Cell(other) }));
            }
            counters.push((cell, scalar));
        }
        facts.extend(values.iter().flat_map(|&bits| [fact(Comparison::Equal, bits), fact(Comparison::NotEqual, bits)]));
    }
    let (certain, mut others): (Vec<_>, Vec<_>) =
        facts.into_iter().partition(|fact| states.iter().all(|state| fact.holds(state)));
    clauses.extend(certain.into_iter().map(|fact| Clause(vec![fact])));
    others.retain(|fact| matches!(fact.right, Side::Number(_)));
    others.truncate(PAIRED_LIMIT);
    for (position, &first) in others.iter().enumerate() {
        let always_helps = |second: &&Fact| {
            second.cell != first.cell && states.iter().all(|state| first.holds(state) || second.holds(state))
        };
        clauses.extend(others[..position].iter().filter(always_helps).map(|&second| Clause(vec![first, second])));
    }
    clauses
}
