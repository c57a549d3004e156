//! The arena of shared terms. The rules that normalise them as they are built are in `simplify`.

use std::hash::BuildHasher;
use std::num::NonZeroU32;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bounds::Bounds;
use super::node::{Node, Operator, Variable, value_of};
use super::support::{Support, Supports};
use dtl_ir::{BinaryOperator, mask};

/// A bit-vector of 1 to 64 bits. A truth value has width 1, and a float is its IEEE 754 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(NonZeroU32);

impl Term {
    pub(super) fn at(index: usize) -> Self {
        Self(NonZeroU32::new(index as u32).expect("position 0 is the filler, not a term"))
    }

    pub(super) fn index(self) -> usize {
        self.0.get() as usize
    }
}

#[derive(Clone, Copy)]
struct Facts {
    bounds: Bounds,
    depth: u32,
    support: Support,
}

/// Equal terms are one `Term`, and operands always come before the terms that use them.
pub struct Terms {
    pub(super) nodes: Vec<Node>,
    pub(super) tables: Vec<Box<[u64]>>,
    facts: Vec<Facts>,
    /// It holds no copies of the nodes, so that it fits in the processor's cache.
    by_content: HashTable<Term>,
    tables_by_content: FxHashMap<Box<[u64]>, u32>,
    supports: Supports,
    /// For each term, its position in the result of the latest `flatten`. Stale for terms that were not in it.
    positions: Vec<u32>,
    /// How many rewrites are under way, one inside another.
    pub(super) nesting: u32,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            nodes: vec![Node::FILLER],
            tables: Vec::new(),
            facts: vec![Facts { bounds: Bounds::exactly(1, 0), depth: 0, support: Support::EMPTY }],
            by_content: HashTable::new(),
            tables_by_content: FxHashMap::default(),
            supports: Supports::default(),
            positions: Vec::new(),
            nesting: 0,
        }
    }
}

/// Some terms and all that they use, copied out with operands first. Position 0 is the filler.
pub(super) struct Flat {
    pub nodes: Vec<Node>,
    pub terms: Vec<usize>,
    pub roots: Vec<usize>,
}

impl Terms {
    /// Forgets every term. Paths must be cleared and solvers reset with it.
    pub fn clear(&mut self) {
        self.nodes.truncate(1);
        self.facts.truncate(1);
        self.tables.clear();
        self.by_content.clear();
        self.tables_by_content.clear();
        self.supports = Supports::default();
    }

    pub fn len(&self) -> usize {
        self.nodes.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn width(&self, term: Term) -> u8 {
        self.nodes[term.index()].width
    }

    pub fn as_constant(&self, term: Term) -> Option<u64> {
        match self.nodes[term.index()].operator {
            Operator::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_variable(&self, term: Term) -> Option<Variable> {
        match self.nodes[term.index()].operator {
            Operator::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// Whether every bit of the term is a bit of a variable.
    pub fn is_made_of_variables(&self, term: Term) -> bool {
        let node = self.nodes[term.index()];
        matches!(node.operator, Operator::Variable(_) | Operator::Concat | Operator::Extract { .. })
            && node.used_operands().all(|operand| self.is_made_of_variables(Term::at(operand)))
    }

    /// 1 for a constant or a variable.
    pub fn depth(&self, term: Term) -> u32 {
        self.facts[term.index()].depth
    }

    /// An unsigned range that holds every value of the term.
    pub fn range(&self, term: Term) -> std::ops::RangeInclusive<u64> {
        self.bounds(term).min..=self.bounds(term).max
    }

    pub fn constant(&mut self, width: u8, bits: u64) -> Term {
        self.intern(Operator::Constant(bits & mask(width)), width, &[])
    }

    pub fn variable(&mut self, variable: Variable, width: u8) -> Term {
        self.intern(Operator::Variable(variable), width, &[])
    }

    /// `values[index]`, for an index that is in range.
    pub fn table(&mut self, values: &[u64], width: u8, index: Term) -> Term {
        if values.is_empty() {
            return self.constant(width, 0);
        }
        if values.iter().fold(0, |all, value| all | value) > mask(width) {
            let masked: Vec<u64> = values.iter().map(|value| value & mask(width)).collect();
            return self.table(&masked, width, index);
        }
        let table = self.tables_by_content.get(values).copied().unwrap_or_else(|| {
            let table = self.tables.len() as u32;
            self.tables.push(values.into());
            self.tables_by_content.insert(values.into(), table);
            table
        });
        self.intern(Operator::Table(table), width, &[index])
    }

    /// The value of the term, with `values` indexed by variable.
    pub fn evaluate(&mut self, term: Term, values: &[u64]) -> u64 {
        let flat = self.flatten(&[term]);
        self.evaluate_all(&flat.nodes, values)[flat.roots[0]]
    }

    /// The variables that the term reads, in order.
    pub fn variables(&mut self, term: Term) -> Vec<Variable> {
        if let Some(listed) = self.listed_variables(term) {
            return listed.to_vec();
        }
        let used = self.flatten(&[term]).terms;
        let mut variables: Vec<_> = used[1..].iter().filter_map(|&used| self.as_variable(Term::at(used))).collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    /// `None` for a term with very many variables.
    pub(super) fn listed_variables(&self, term: Term) -> Option<&[Variable]> {
        self.supports.list(self.facts[term.index()].support)
    }

    pub(super) fn bounds(&self, term: Term) -> &Bounds {
        &self.facts[term.index()].bounds
    }

    pub(super) fn operator(&self, term: Term) -> Operator {
        self.nodes[term.index()].operator
    }

    pub(super) fn operand(&self, term: Term, position: usize) -> Term {
        Term::at(self.nodes[term.index()].operands[position] as usize)
    }

    /// The first two operands, if the term has this operator.
    pub(super) fn operands_of(&self, term: Term, operator: Operator) -> Option<(Term, Term)> {
        (self.operator(term) == operator).then(|| (self.operand(term, 0), self.operand(term, 1)))
    }

    /// `x` and `c`, if the term is `x operator c` for a constant `c`.
    pub(super) fn with_constant(&self, term: Term, operator: Operator) -> Option<(Term, u64)> {
        let (left, right) = self.operands_of(term, operator)?;
        Some((left, self.as_constant(right)?))
    }

    /// `x`, if the term is `~x`.
    pub(super) fn as_negation(&self, term: Term) -> Option<Term> {
        let (inner, bits) = self.with_constant(term, Operator::Binary(BinaryOperator::Xor))?;
        (bits == mask(self.width(term))).then_some(inner)
    }

    /// The term for a node as it stands, or the constant that its bounds pin it to.
    pub(super) fn intern(&mut self, operator: Operator, width: u8, operands: &[Term]) -> Term {
        let operand_width = operands.first().map_or(width, |&first| self.width(first));
        let operands = std::array::from_fn(|position| operands.get(position).map_or(0, |operand| operand.0.get()));
        let node = Node { operator, width, operand_width, operands };
        let hash = FxBuildHasher.hash_one(node);
        if let Some(&known) = self.by_content.find(hash, |known| self.nodes[known.index()] == node) {
            return known;
        }
        let [first, second, third] = node.gather(&self.facts);
        let bounds = Bounds::of(&node, [&first.bounds, &second.bounds, &third.bounds], &self.tables);
        let bounds = bounds.tightened().unwrap_or(Bounds::any(width));
        if let (Some(bits), true) = (bounds.constant(), operands[0] != 0) {
            return self.constant(width, bits);
        }
        let support = match operator {
            Operator::Variable(variable) => self.supports.intern(&[variable]),
            _ => {
                let both = self.supports.union(first.support, second.support);
                self.supports.union(both, third.support)
            }
        };
        let term = Term::at(self.nodes.len());
        self.nodes.push(node);
        self.facts.push(Facts { bounds, depth: 1 + first.depth.max(second.depth).max(third.depth), support });
        self.by_content.insert_unique(hash, term, |own| FxBuildHasher.hash_one(self.nodes[own.index()]));
        term
    }

    pub(super) fn flatten(&mut self, roots: &[Term]) -> Flat {
        self.positions.resize(self.nodes.len(), 0);
        let expected = 16 + 4 * roots.len();
        let (mut nodes, mut terms) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        nodes.push(Node::FILLER);
        terms.push(0);
        let mut pending: Vec<usize> = roots.iter().rev().map(|root| root.index()).collect();
        while let Some(&term) = pending.last() {
            let is_placed = |term: usize| terms.get(self.positions[term] as usize) == Some(&term);
            let node = self.nodes[term];
            if is_placed(term) {
                pending.pop();
            } else if let Some(operand) = node.used_operands().find(|&operand| !is_placed(operand)) {
                pending.push(operand);
            } else {
                self.positions[term] = nodes.len() as u32;
                nodes.push(Node { operands: node.gather(&self.positions), ..node });
                terms.push(term);
                pending.pop();
            }
        }
        Flat { nodes, terms, roots: roots.iter().map(|root| self.positions[root.index()] as usize).collect() }
    }

    pub(super) fn evaluate_all(&self, nodes: &[Node], values: &[u64]) -> Vec<u64> {
        let mut results = vec![0; nodes.len()];
        for (position, node) in nodes.iter().enumerate() {
            let operands = match node.operator {
                Operator::Variable(variable) => [value_of(variable, values), 0, 0],
                _ => node.gather(&results),
            };
            results[position] = node.apply(operands, &self.tables);
        }
        results
    }
}
