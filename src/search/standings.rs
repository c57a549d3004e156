//! Which goals each search looks for, from what all of them have reached so far and with which standing.

use rustc_hash::FxHashSet;

use super::function::{Role, Search};
use super::tuning::budget::{
    CALLERS_WORK_PER_GOAL, MINOR_PATIENCE, MINOR_PATIENCE_PER_GOAL, MINOR_WORK_PER_GOAL, MOST_MINOR_PATIENCE,
    MOST_PATIENCE, PATIENCE, PATIENCE_FOR_ALL_GOALS, PATIENCE_HISTORY_PERCENT, PATIENCE_PER_CALLEE_GOAL,
    PATIENCE_PER_GOAL, SHARED_PATIENCE, SHARED_ROUND, SUPPLIER_PATIENCE, UNIT_WORK,
};
use super::{Plan, Subject};
use crate::search::input::Standing;
use dtl_ir::{GoalId, GoalKind, Origin};

pub(super) struct Standings<'a> {
    subject: &'a Subject<'a>,
    plan: &'a Plan,
    /// By goal: that of the best input which reaches it and ends well.
    pub best: Vec<Option<Standing>>,
    pub is_unreachable: Vec<bool>,
    /// By goal: its share of the work of the searches that had it as a callee's goal, and as a minor one.
    spent: Vec<[u64; 2]>,
    wanted_count: u64,
}

/// What a search is to look for in one round.
#[derive(Default)]
pub(super) struct Targets {
    /// Goals that no input reaches yet: in its own function, and in its callees.
    own: Vec<GoalId>,
    callees: Vec<GoalId>,
    /// Those that are worth less work: it might only reach them with a better standing.
    minor: Vec<GoalId>,
}

impl Targets {
    pub fn has_major(&self) -> bool {
        !self.own.is_empty() || !self.callees.is_empty()
    }

    pub fn all(&self) -> Vec<GoalId> {
        [&self.own[..], &self.callees, &self.minor].concat()
    }
}

impl<'a> Standings<'a> {
    pub fn new(subject: &'a Subject<'a>, plan: &'a Plan) -> Self {
        let count = subject.program.goals.len();
        let wanted_count = plan.wanted.iter().filter(|&&is_wanted| is_wanted).count().max(1) as u64;
        Self {
            subject,
            plan,
            wanted_count,
            best: vec![None; count],
            is_unreachable: vec![false; count],
            spent: vec![[0; 2]; count],
        }
    }

    pub fn is_open(&self, goal: GoalId) -> bool {
        self.plan.wanted[goal.index()] && self.best[goal.index()].is_none() && !self.is_unreachable[goal.index()]
    }

    /// `work` is that of the round, as if at the usual effort.
    pub fn update(&mut self, search: &Search, targets: &Targets, work: u64) {
        let share = |count: usize| work / count.max(1) as u64;
        for goal in &targets.callees {
            self.spent[goal.index()][0] += share(targets.own.len() + targets.callees.len());
        }
        targets.minor.iter().for_each(|goal| self.spent[goal.index()][1] += share(targets.minor.len()));
        for (goal, sample) in search.corpus.goals.iter().filter_map(|state| Some((state.goal, state.best.as_ref()?))) {
            let is_own = self.subject.program.function(self.subject.program.goal(goal).function).origin == Origin::Unit;
            // What a supplier reaches in the unit gets no row, and what others reach outside it makes no object.
            let counts = match self.plan.is_comparison {
                true => search.role != Role::Supplier && !sample.log.standing.is_internal(),
                false => is_own != (search.role == Role::Supplier),
            };
            if counts {
                let best = &mut self.best[goal.index()];
                *best = Some(best.map_or(sample.log.standing, |best| best.min(sample.log.standing)));
            }
        }
    }

    pub fn targets(&self, search: &Search) -> Targets {
        let (program, mut targets) = (self.subject.program, Targets::default());
        let taken: FxHashSet<GoalId> =
            search.corpus.goals.iter().filter(|state| state.best.is_some()).map(|state| state.goal).collect();
        let is_early = search.rounds < SHARED_ROUND;
        for &function in &search.facts.reach {
            let is_own = function == search.function;
            for &goal in self.subject.goals(function).iter().filter(|goal| !taken.contains(goal)) {
                let (best, [as_callee, as_minor]) = (self.best[goal.index()], self.spent[goal.index()]);
                let is_major = search.role.is_free() || self.plan.is_comparison && best.is_none();
                let origin = program.function(function).origin;
                match search.role {
                    Role::Supplier if origin == Origin::Linked && (best.is_none() || is_own) => {
                        targets.minor.push(goal)
                    }
                    Role::Supplier if origin == Origin::Unit && self.plan.explores_suppliers() => {
                        targets.minor.push(goal)
                    }
                    Role::Supplier => {}
                    _ if !self.plan.wanted[goal.index()] || self.is_unreachable[goal.index()] => {}
                    _ if is_major && is_own && (is_early || best.is_none()) => targets.own.push(goal),
                    _ if search.ceiling == Standing::Static && is_early => {}
                    _ if self.plan.is_comparison && best.is_some() && program.goal(goal).kind == GoalKind::Hidden => {
                        targets.minor.push(goal)
                    }
                    _ if is_major && best.is_none() && as_callee < CALLERS_WORK_PER_GOAL => targets.callees.push(goal),
                    _ if is_major && best.is_none() || !is_own && search.ceiling == Standing::Static => {}
                    _ if best.is_none_or(|best| best > search.ceiling)
                        && (as_minor < MINOR_WORK_PER_GOAL || is_own && is_early) =>
                    {
                        targets.minor.push(goal)
                    }
                    _ => {}
                }
            }
        }
        targets
    }

    /// How much work a search may do without reaching a goal, as if at the usual effort. `history` is its work up to the
    /// last one, and `rivals` the number of searches that had open goals in the last round.
    pub fn patience(&self, search: &Search, targets: &Targets, history: u64, rivals: u64, unit_work: u64) -> u64 {
        let (own, callees) = (targets.own.len() as u64, targets.callees.len() as u64);
        let upgrades = targets.minor.len() as u64;
        let usual = PATIENCE + PATIENCE_PER_GOAL * own + PATIENCE_PER_CALLEE_GOAL * callees;
        let shared = (SHARED_PATIENCE + PATIENCE_FOR_ALL_GOALS * (own + callees) / self.wanted_count) / rivals;
        let major = match (usual + history * PATIENCE_HISTORY_PERCENT / 100).max(shared).min(MOST_PATIENCE) {
            _ if own + callees == 0 => 0,
            patience if own == 0 => patience / 2,
            patience => patience,
        };
        let minor = MINOR_PATIENCE * upgrades.min(1) + MINOR_PATIENCE_PER_GOAL * upgrades;
        let minor = if search.role == Role::Supplier { SUPPLIER_PATIENCE } else { minor.min(MOST_MINOR_PATIENCE) };
        // In tenths of `UNIT_WORK`.
        let excess = (unit_work / (UNIT_WORK / 10)).max(10);
        (major * 100 / (excess * excess)).max(minor * 10 / excess)
    }
}
