//! Follows a branch symbolically. Where both arms only compute and then meet, they become one `select` term, so
//! that a loop such as a CRC's has one path and not one for each pattern of bits.

use super::code::{Branch, Cell, Code, Computation, Formula, Instruction, Site};
use super::symbolic::Aim;
use super::{Machine, Value};
use dtl_ir::{BinaryOperator, GoalId};
use dtl_smt::Term;

/// The most instructions in an arm that is merged.
const ARM_LIMIT: usize = 8;

impl Machine<'_> {
    /// Gives the site at which to go on, if the arms were merged.
    #[inline]
    pub(super) fn follow_branch(
        &mut self,
        site: Site,
        branch: &Branch,
        holds: bool,
        cells: &mut [u64],
        terms: &mut [Option<Term>],
    ) -> Option<Site> {
        let value = |cell: Cell| Value { bits: cells[cell as usize], term: terms[cell as usize] };
        let (left, right) = (value(branch.left), value(branch.right));
        if !self.symbolic.tracks(left, right) {
            return None;
        }
        let condition = self.symbolic.compare(branch.comparison, branch.scalar, left, right);
        let condition = self.symbolic.unless_constant(condition)?;
        let other = GoalId(branch.first_goal + u32::from(!holds));
        let merge = if self.symbolic.merges { meeting(self.code, branch.targets) } else { None };
        let Some((join, arms)) = merge else {
            self.symbolic.decide(site, condition, holds, Some(Aim::Goal(other)));
            return None;
        };
        if self.coverage.is_watched(other) {
            let target = if holds { self.symbolic.terms.not(condition) } else { condition };
            self.symbolic.offer(site, target, Aim::Goal(other));
        }

        let [if_false, if_true] = arms.map(|arm| {
            let mut written: Vec<(Cell, Value)> = Vec::new();
            for Computation { to, left, right, formula } in arm {
                let (left, right) =
                    (latest(&written, left).unwrap_or(value(left)), latest(&written, right).unwrap_or(value(right)));
                let term = self.symbolic.unchecked(formula, left, right);
                written.push((to, Value { bits: formula.apply(left.bits, right.bits), term }));
            }
            written
        });
        let mut merged = Vec::new();
        for &(cell, _) in if_false.iter().chain(&if_true) {
            let sides = [&if_false, &if_true].map(|written| latest(written, cell).unwrap_or(value(cell)));
            let width = sides.map(|side| match side.term {
                Some(term) => self.symbolic.terms.width(term),
                None => (side.bits.max(1).ilog2() as u8 + 1).next_power_of_two().max(8),
            });
            let [when_false, when_true] = sides.map(|side| self.symbolic.term(side, width[0].max(width[1])));
            let term = self.symbolic.terms.select(condition, when_true, when_false);
            merged.push((
                cell,
                Value { bits: sides[usize::from(holds)].bits, term: self.symbolic.unless_constant(term) },
            ));
        }
        self.symbolic.operations += 2 * merged.len() as u64;
        for (cell, value) in merged {
            (cells[cell as usize], terms[cell as usize]) = (value.bits, value.term);
        }
        Some(join)
    }
}

fn latest(written: &[(Cell, Value)], cell: Cell) -> Option<Value> {
    written.iter().rev().find(|(written, _)| *written == cell).map(|(_, value)| *value)
}

/// The first site that both arms reach by computing alone, and what each computes on the way.
fn meeting(code: &Code, targets: [Site; 2]) -> Option<(Site, [Vec<Computation>; 2])> {
    let walk = |start: Site| {
        let next = move |&site: &Site| match (code.instructions[site as usize], code.computations[site as usize]) {
            (Instruction::Jump(target), _) => Some(target),
            (_, Some(computation)) if !divides(computation.formula) => Some(site + 1),
            _ => None,
        };
        std::iter::successors(Some(start), next).take(ARM_LIMIT + 2)
    };
    let join = walk(targets[0]).find(|&site| walk(targets[1]).any(|other| other == site))?;
    let arm = |start| {
        walk(start).take_while(|&site| site != join).filter_map(|site| code.computations[site as usize]).collect()
    };
    Some((join, targets.map(arm)))
}

/// A merged arm's checks are not offered to the search, and that of a division is too valuable to lose.
fn divides(formula: Formula) -> bool {
    use BinaryOperator::*;
    matches!(formula, Formula::Binary(DivideSigned | DivideUnsigned | RemainderSigned | RemainderUnsigned, _))
}
