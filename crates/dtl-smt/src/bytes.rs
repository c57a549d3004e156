//! Settles questions about one byte by trying all of its values, once per literal.

use rustc_hash::FxHashMap;

use super::node::{Operator, Variable, value_of};
use super::path::Literal;
use super::solver::Answer;
use super::terms::{Term, Terms};
use dtl_ir::mask;

/// Trying 256 values of a larger term costs more than the other steps.
const LARGEST_TERM: usize = 400;

/// The values of a variable of at most 8 bits for which a term is true.
#[derive(Clone, Copy)]
struct TruthTable {
    width: u8,
    is_true: [u64; 4],
}

#[derive(Default)]
pub(super) struct Bytes {
    /// `None` for a term that is too large or reads a wider variable.
    known: FxHashMap<Term, Option<TruthTable>>,
}

impl Bytes {
    pub fn clear(&mut self) {
        self.known.clear();
    }

    /// Looks at the literals that read only `variable`. They can always refute; they answer if there are no others.
    pub fn solve(
        &mut self,
        terms: &mut Terms,
        literals: &[Literal],
        variable: Variable,
        values: &[u64],
        work: &mut u64,
    ) -> Option<Answer> {
        let mut allowed = [u64::MAX; 4];
        let mut width = None;
        let mut is_complete = true;
        for literal in literals {
            *work += 2;
            let is_alone = terms.listed_variables(literal.term) == Some(&[variable]);
            let table = is_alone
                .then(|| *self.known.entry(literal.term).or_insert_with(|| tabulate(terms, literal.term, work)))
                .flatten();
            match table {
                Some(table) if *width.get_or_insert(table.width) == table.width => {
                    let flip = if literal.holds { 0 } else { u64::MAX };
                    allowed.iter_mut().zip(table.is_true).for_each(|(allowed, is_true)| *allowed &= is_true ^ flip);
                }
                _ if width.is_none() => return None,
                _ => is_complete = false,
            }
        }
        if allowed == [0; 4] {
            return Some(Answer::Impossible);
        }
        let all = mask(width.filter(|_| is_complete)?);
        let current = value_of(variable, values) & all;
        let nearby = (1..=all).flat_map(|distance| [current + distance, current.wrapping_sub(distance)]);
        let nearest = nearby
            .filter(|&value| value <= all)
            .find(|value| allowed[*value as usize / 64] >> (value % 64) & 1 == 1)?;
        Some(Answer::Found(vec![(variable, nearest)]))
    }
}

fn tabulate(terms: &mut Terms, term: Term, work: &mut u64) -> Option<TruthTable> {
    if terms.depth(term) as usize > LARGEST_TERM {
        return None;
    }
    let flat = terms.flatten(&[term]);
    *work += 20 + 4 * flat.nodes.len() as u64;
    let mut variables = flat.nodes.iter().filter(|node| matches!(node.operator, Operator::Variable(_)));
    let width = variables.next()?.width;
    if width > 8 || variables.next().is_some() || flat.nodes.len() > LARGEST_TERM {
        return None;
    }
    *work += 100 * flat.nodes.len() as u64;
    let mut results = vec![[0; 64]; flat.nodes.len()];
    let is_true = std::array::from_fn(|word| {
        for (position, node) in flat.nodes.iter().enumerate().skip(1) {
            let [first, second, third] = node.operands.map(|operand| &results[operand as usize]);
            results[position] = match node.operator {
                Operator::Constant(bits) => [bits; 64],
                Operator::Variable(_) => std::array::from_fn(|bit| (64 * word + bit) as u64 & mask(width)),
                _ => std::array::from_fn(|bit| node.apply([first[bit], second[bit], third[bit]], &terms.tables)),
            };
        }
        results[flat.roots[0]].iter().rev().fold(0, |word, truth| (word << 1) | truth)
    });
    Some(TruthTable { width, is_true })
}
