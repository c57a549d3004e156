//! Shared sets of variables, so that every term knows what it reads without a walk.

use rustc_hash::FxHashMap;

use super::node::Variable;

/// Listing larger sets would make a long checksum quadratic in memory.
const LARGEST_LISTED: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Support(u32);

impl Support {
    pub const EMPTY: Self = Self(u32::MAX - 1);
    const UNLISTED: Self = Self(u32::MAX);
}

#[derive(Default)]
pub(super) struct Supports {
    sets: Vec<Box<[Variable]>>,
    by_content: FxHashMap<Box<[Variable]>, Support>,
    unions: FxHashMap<(Support, Support), Support>,
}

impl Supports {
    /// The variables in order, or `None` if there are too many to list.
    pub fn list(&self, support: Support) -> Option<&[Variable]> {
        match support {
            Support::EMPTY => Some(&[]),
            Support::UNLISTED => None,
            Support(index) => Some(&self.sets[index as usize]),
        }
    }

    pub fn intern(&mut self, variables: &[Variable]) -> Support {
        if variables.len() > LARGEST_LISTED {
            return Support::UNLISTED;
        }
        if let Some(&known) = self.by_content.get(variables) {
            return known;
        }
        let support = Support(self.sets.len() as u32);
        self.sets.push(variables.into());
        self.by_content.insert(variables.into(), support);
        support
    }

    pub fn union(&mut self, left: Support, right: Support) -> Support {
        let (left, right) = (left.min(right), left.max(right));
        if right == Support::UNLISTED {
            return right;
        }
        if left == right || right == Support::EMPTY {
            return left;
        }
        if let Some(&known) = self.unions.get(&(left, right)) {
            return known;
        }
        let mut variables = [&*self.sets[left.0 as usize], &*self.sets[right.0 as usize]].concat();
        variables.sort();
        variables.dedup();
        let union = self.intern(&variables);
        self.unions.insert((left, right), union);
        union
    }
}
