//! What is left of an instance after some decisions, which can be undone; and the reductions that lose no optimum.

use super::instance::Instance;

#[derive(Clone, Copy)]
enum Change {
    Took,
    ClosedRow(usize),
    ClosedGoal(usize),
    GaveUp,
}

/// The rows or the goals: which are undecided, and how many undecided partners each has.
pub(super) struct Side {
    pub is_open: Vec<bool>,
    pub partners: Vec<u32>,
    /// The count of partners when dominance was last looked at. Only a change in it can bring a new case.
    checked_at: Vec<u32>,
}

impl Side {
    fn new(lists: &[Vec<u32>]) -> Self {
        let partners = lists.iter().map(|list| list.len() as u32).collect();
        Self { is_open: vec![true; lists.len()], partners, checked_at: vec![u32::MAX; lists.len()] }
    }

    pub fn open(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.is_open.len()).filter(|&member| self.is_open[member])
    }

    /// The open ones in a list.
    pub fn among<'a>(&'a self, list: &'a [u32]) -> impl Iterator<Item = usize> + Clone {
        list.iter().map(|&member| member as usize).filter(|&member| self.is_open[member])
    }

    /// The other open members whose partners include all the open partners of `member`, if that needs a new look.
    fn supersets(&mut self, member: usize, lists: [&[Vec<u32>]; 2], other: &Self, work: &mut u64) -> Vec<usize> {
        let [own_lists, other_lists] = lists;
        if !self.is_open[member]
            || std::mem::replace(&mut self.checked_at[member], self.partners[member]) == self.partners[member]
        {
            return Vec::new();
        }
        let needed: Vec<usize> = other.among(&own_lists[member]).collect();
        let Some(&rarest) = needed.iter().min_by_key(|&&partner| other.partners[partner]) else { return Vec::new() };
        *work += (own_lists[member].len() + other_lists[rarest].len()) as u64;
        let mut has = |candidate: usize, partner: usize| {
            *work += 8;
            own_lists[candidate].binary_search(&(partner as u32)).is_ok()
        };
        let candidates = self
            .among(&other_lists[rarest])
            .filter(|&candidate| candidate != member && self.partners[candidate] >= self.partners[member]);
        candidates.filter(|&candidate| needed.iter().all(|&partner| has(candidate, partner))).collect()
    }
}

pub(super) struct Residual<'a> {
    pub instance: &'a Instance,
    pub rows: Side,
    pub goals: Side,
    pub taken: Vec<usize>,
    pub given_up: usize,
    pub work: u64,
    /// Goals from this one on may be given up.
    first_optional: usize,
    trail: Vec<Change>,
}

impl<'a> Residual<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let (rows, goals) = (Side::new(&instance.goals_of), Side::new(&instance.rows_of));
        let first_optional = instance.first_optional;
        Self { instance, rows, goals, taken: Vec::new(), given_up: 0, work: 0, first_optional, trail: Vec::new() }
    }

    /// For the heuristics, which meet every goal and leave it to `Instance::prune` to give some up.
    pub fn requiring_all(instance: &'a Instance) -> Self {
        Self { first_optional: usize::MAX, ..Self::new(instance) }
    }

    pub fn is_required(&self, goal: usize) -> bool {
        goal < self.first_optional || self.given_up >= self.instance.limits.most_given_up
    }

    /// The cost of the decisions so far.
    pub fn spent(&self) -> i128 {
        let penalties = self.instance.limits.penalty * self.given_up as i128;
        penalties + self.taken.iter().map(|&row| self.instance.costs[row]).sum::<i128>()
    }

    pub fn take(&mut self, row: usize) {
        self.taken.push(row);
        self.trail.push(Change::Took);
        self.close_row(row);
        for goal in self.instance.goals(row) {
            if self.goals.is_open[goal] {
                self.close_goal(goal);
            }
        }
    }

    pub fn close_row(&mut self, row: usize) {
        self.rows.is_open[row] = false;
        self.instance.goals(row).for_each(|goal| self.goals.partners[goal] -= 1);
        self.work += 2 * self.instance.goals_of[row].len() as u64;
        self.trail.push(Change::ClosedRow(row));
    }

    fn close_goal(&mut self, goal: usize) {
        self.goals.is_open[goal] = false;
        self.instance.rows(goal).for_each(|row| self.rows.partners[row] -= 1);
        self.work += 2 * self.instance.rows_of[goal].len() as u64;
        self.trail.push(Change::ClosedGoal(goal));
    }

    /// A point that `undo` can return to. It moves with every change.
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for change in self.trail.drain(mark..) {
            match change {
                Change::Took => self.taken.truncate(self.taken.len() - 1),
                Change::GaveUp => self.given_up -= 1,
                Change::ClosedRow(row) => {
                    self.rows.is_open[row] = true;
                    self.instance.goals(row).for_each(|goal| self.goals.partners[goal] += 1);
                }
                Change::ClosedGoal(goal) => {
                    self.goals.is_open[goal] = true;
                    self.instance.rows(goal).for_each(|row| self.rows.partners[row] += 1);
                }
            }
        }
    }

    /// Takes each row that is the last for a required goal, and gives up goals with none. False at a dead end.
    pub fn take_essential_rows(&mut self) -> bool {
        self.work += self.goals.is_open.len() as u64;
        for goal in 0..self.goals.is_open.len() {
            if !self.goals.is_open[goal] || self.goals.partners[goal] > 1 {
                continue;
            }
            let last = self.rows.among(&self.instance.rows_of[goal]).next();
            match (last, self.is_required(goal)) {
                (Some(row), true) => self.take(row),
                (Some(_), false) => {}
                (None, true) => return false,
                (None, false) => {
                    self.given_up += 1;
                    self.trail.push(Change::GaveUp);
                    self.close_goal(goal);
                }
            }
        }
        self.taken.len() <= self.instance.limits.most_rows
    }

    /// Closes each row whose open goals are all met by one that costs no more. Of equal rows the first stays.
    pub fn close_dominated_rows(&mut self, budget: u64) {
        let Instance { costs, goals_of, rows_of, .. } = self.instance;
        self.work += costs.len() as u64;
        for row in (0..costs.len()).rev() {
            if self.work > budget {
                return;
            }
            let rivals = self.rows.supersets(row, [goals_of, rows_of], &self.goals, &mut self.work);
            if self.rows.is_open[row]
                && (self.rows.partners[row] == 0 || rivals.iter().any(|&rival| costs[rival] <= costs[row]))
            {
                self.close_row(row);
            }
        }
    }

    /// Closes each goal that is met by whichever row meets some required goal.
    pub fn close_implied_goals(&mut self, budget: u64) {
        let Instance { goals_of, rows_of, .. } = self.instance;
        self.work += rows_of.len() as u64;
        for goal in 0..rows_of.len() {
            if self.work > budget || !self.is_required(goal) {
                return;
            }
            for implied in self.goals.supersets(goal, [rows_of, goals_of], &self.rows, &mut self.work) {
                self.close_goal(implied);
            }
        }
    }

    /// Applies all three reductions until none changes anything. False at a dead end.
    pub fn reduce(&mut self, budget: u64) -> bool {
        loop {
            let mark = self.mark();
            if !self.take_essential_rows() {
                return false;
            }
            self.close_implied_goals(budget);
            self.close_dominated_rows(budget);
            if self.mark() == mark || self.work > budget {
                return true;
            }
        }
    }

    /// The goals met per unit of cost.
    pub fn value(&self, row: usize, goals: u32) -> f64 {
        f64::from(goals) / (self.instance.costs[row] as f64 + 1e-9)
    }

    /// The first of the rows with the most open goals for their cost.
    pub fn best_row(&self, rows: impl Iterator<Item = usize>) -> Option<usize> {
        let valued =
            rows.filter(|&row| self.rows.partners[row] > 0).map(|row| (row, self.value(row, self.rows.partners[row])));
        valued.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(row, _)| row)
    }
}
