//! One question, copied out of the arena with a value and bounds for every node, ready to be searched.

use super::bounds::Bounds;
use super::node::{Node, Operator, Variable};
use super::path::Literal;
use super::terms::{Term, Terms};

pub(super) struct Formula<'a> {
    pub nodes: Vec<Node>,
    pub tables: &'a [Box<[u64]>],
    /// The nodes that must have a given truth value. The target's come first.
    pub roots: Vec<(usize, u64)>,
    pub inputs: Vec<Input>,
    pub values: Vec<u64>,
    /// They hold in every solution.
    pub bounds: Vec<Bounds>,
    /// Whether a node reads an input that the search may change.
    pub is_movable: Vec<bool>,
    pub work: u64,
    /// The users of node `n` are `users[first_user[n]..first_user[n + 1]]`.
    users: Vec<u32>,
    first_user: Vec<u32>,
    stale: NodeSet,
}

#[derive(Clone, Copy)]
pub(super) struct Input {
    pub node: usize,
    pub variable: Variable,
    pub initial: u64,
}

impl<'a> Formula<'a> {
    /// With `free`, only those variables may change.
    pub fn new(terms: &'a mut Terms, literals: &[Literal], values: &[u64], free: Option<&[Variable]>) -> Self {
        let flat = terms.flatten(&literals.iter().map(|literal| literal.term).collect::<Vec<_>>());
        let (terms, nodes) = (&*terms, flat.nodes);
        let values = terms.evaluate_all(&nodes, values);
        let mut bounds = Vec::with_capacity(nodes.len());
        bounds.push(Bounds::exactly(1, 0));
        bounds.extend(flat.terms[1..].iter().map(|&term| *terms.bounds(Term::at(term))));

        let mut inputs = Vec::new();
        let mut is_movable = vec![false; nodes.len()];
        let mut first_user = vec![0u32; nodes.len() + 1];
        for (position, node) in nodes.iter().enumerate() {
            is_movable[position] = node.gather(&is_movable).contains(&true);
            node.used_operands().for_each(|operand| first_user[operand] += 1);
            if let Operator::Variable(variable) = node.operator {
                inputs.push(Input { node: position, variable, initial: values[position] });
                is_movable[position] = free.is_none_or(|free| free.binary_search(&variable).is_ok());
            }
        }
        for position in 0..nodes.len() {
            first_user[position + 1] += first_user[position];
        }
        let mut users = vec![0; first_user[nodes.len()] as usize];
        for (position, node) in nodes.iter().enumerate() {
            for operand in node.used_operands() {
                first_user[operand] -= 1;
                users[first_user[operand] as usize] = position as u32;
            }
        }
        inputs.sort_by_key(|input| input.variable);
        Self {
            tables: &terms.tables,
            roots: flat.roots.iter().zip(literals).map(|(&root, literal)| (root, literal.holds.into())).collect(),
            work: 100 + 10 * nodes.len() as u64,
            stale: NodeSet::new(nodes.len()),
            nodes,
            inputs,
            values,
            bounds,
            is_movable,
            users,
            first_user,
        }
    }

    pub fn users(&self, node: usize) -> impl Iterator<Item = usize> {
        self.users[self.first_user[node] as usize..self.first_user[node + 1] as usize].iter().map(|&user| user as usize)
    }

    pub fn movable_inputs(&self) -> Vec<usize> {
        self.inputs.iter().map(|input| input.node).filter(|&node| self.is_movable[node]).collect()
    }

    pub fn violated(&self) -> impl Iterator<Item = (usize, u64)> {
        self.roots.iter().copied().filter(|&(root, truth)| self.values[root] != truth)
    }

    pub fn is_satisfied(&self) -> bool {
        self.violated().next().is_none()
    }

    /// Gives an input a new value, and evaluates again what that changes.
    pub fn assign(&mut self, input: usize, value: u64) {
        self.work += 3 + self.roots.len() as u64 / 8;
        let (mut position, mut value) = (input, value);
        loop {
            if std::mem::replace(&mut self.values[position], value) != value {
                for &user in &self.users[self.first_user[position] as usize..self.first_user[position + 1] as usize] {
                    self.stale.insert(user as usize);
                }
            }
            let Some(next) = self.stale.take_first_from(position) else { return };
            let node = &self.nodes[next];
            (position, value) = (next, node.apply(node.gather(&self.values), self.tables));
            self.work += 2;
        }
    }

    /// The values of the inputs, in their order.
    pub fn model(&self) -> Vec<u64> {
        self.inputs.iter().map(|input| self.values[input.node]).collect()
    }

    pub fn load(&mut self, model: &[u64]) {
        for (position, &value) in model.iter().enumerate() {
            self.assign(self.inputs[position].node, value);
        }
    }

    pub fn start_over(&mut self) {
        self.load(&self.inputs.iter().map(|input| input.initial).collect::<Vec<_>>());
    }

    /// The changes that the present solution needs, after undoing each one that it can do without.
    pub fn needed_changes(&mut self) -> Vec<(Variable, u64)> {
        let mut changed = self.inputs.clone();
        changed.retain(|input| self.values[input.node] != input.initial);
        // A wide checksum needs all of its changes, and finding that out is quadratic.
        let limit = self.work + 20_000 + 20 * self.nodes.len() as u64;
        for input in changed.iter().filter(|_| changed.len() > 1) {
            let found = self.values[input.node];
            self.assign(input.node, input.initial);
            if !self.is_satisfied() {
                self.assign(input.node, found);
            }
            if self.work > limit {
                break;
            }
        }
        changed.retain(|input| self.values[input.node] != input.initial);
        changed.iter().map(|input| (input.variable, self.values[input.node])).collect()
    }

    pub fn has_floats(&self) -> bool {
        self.nodes.iter().any(|node| node.reads_floats() || matches!(node.operator, Operator::Convert { .. }))
    }
}

/// Nodes that wait for a visit, taken in the order of the formula or against it.
pub(super) struct NodeSet(Vec<u64>);

impl NodeSet {
    pub fn new(nodes: usize) -> Self {
        Self(vec![0; nodes.div_ceil(64)])
    }

    pub fn insert(&mut self, node: usize) {
        self.0[node / 64] |= 1 << (node % 64);
    }

    /// Removes the first node, given that none comes before `start`.
    pub fn take_first_from(&mut self, start: usize) -> Option<usize> {
        let word = (start / 64..self.0.len()).find(|&word| self.0[word] != 0)?;
        Some(self.take(word, self.0[word].trailing_zeros()))
    }

    /// Removes the last node, given that none comes after `end`.
    pub fn take_last_up_to(&mut self, end: usize) -> Option<usize> {
        let word = (0..=end / 64).rev().find(|&word| self.0[word] != 0)?;
        Some(self.take(word, self.0[word].ilog2()))
    }

    fn take(&mut self, word: usize, bit: u32) -> usize {
        self.0[word] &= !(1 << bit);
        64 * word + bit as usize
    }
}
