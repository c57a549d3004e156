//! The truth table of each decision: the ways in which rows evaluated it, and which condition each way shows to matter.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::results::RowId;
use crate::goals::criteria::decision::{Layout, layouts};
use dtl_ir::{ConditionId, FunctionId, GoalId, GoalKind, Program};

/// For each condition its value, or `None` if it was not evaluated.
pub type Vector = Vec<Option<bool>>;

#[derive(Clone, Debug)]
pub struct TruthTable {
    pub line: u32,
    /// With the line and the conditions, it names the decision in every table of a unit.
    pub start: u32,
    pub conditions: Vec<String>,
    pub evaluations: BTreeMap<Vector, Evaluation>,
}

#[derive(Clone, Debug)]
pub struct Evaluation {
    pub result: bool,
    /// For each condition: it was evaluated, and is not masked.
    pub decides: Vec<bool>,
    pub rows: Vec<RowId>,
}

impl TruthTable {
    pub fn is_same_decision(&self, other: &Self) -> bool {
        (self.line, self.start, &self.conditions) == (other.line, other.start, &other.conditions)
    }

    pub fn add(&mut self, more: Self) {
        for (vector, evaluation) in more.evaluations {
            let known = self.evaluations.entry(vector);
            known.and_modify(|own| own.rows.extend(&evaluation.rows)).or_insert(evaluation);
        }
    }

    /// The positions of the first evaluations in which the condition decides: when true, and when false.
    pub fn pair(&self, condition: usize) -> [Option<usize>; 2] {
        [true, false].map(|value| {
            self.evaluations.iter().position(|(vector, own)| own.decides[condition] && vector[condition] == Some(value))
        })
    }
}

/// Fills the tables of the unit's decisions that have several conditions, from the trails of rows.
#[derive(Default)]
pub struct Recorder {
    decisions: Vec<(FunctionId, Layout, TruthTable)>,
    /// The decision of a condition, and its position there.
    places: FxHashMap<ConditionId, (usize, usize)>,
}

impl Recorder {
    pub fn new(program: &Program) -> Self {
        let mut recorder = Self::default();
        for decision in &program.decisions {
            for layout in layouts(&decision.formula).into_iter().filter(|layout| layout.conditions.len() > 1) {
                let goals = || layout.conditions.iter().map(|&condition| program.condition(condition).goal(true));
                if !goals().all(|goal| program.is_own_goal(goal)) {
                    continue;
                }
                let (number, span) = (recorder.decisions.len(), program.condition(layout.conditions[0]).span);
                recorder
                    .places
                    .extend(layout.conditions.iter().enumerate().map(|(position, &own)| (own, (number, position))));
                let conditions = goals().map(|goal| program.goal(goal).text.clone()).collect();
                let table = TruthTable { line: span.line, start: span.start, conditions, evaluations: BTreeMap::new() };
                recorder.decisions.push((decision.function, layout, table));
            }
        }
        recorder
    }

    pub fn record(&mut self, program: &Program, trail: &[GoalId], row: RowId) {
        // By decision. A condition that calls its own function starts an evaluation inside another.
        let mut unfinished: FxHashMap<usize, Vec<Vector>> = FxHashMap::default();
        for &goal in trail {
            let GoalKind::Outcome { condition, value } = program.goal(goal).kind else { continue };
            let Some(&(number, position)) = self.places.get(&condition) else { continue };
            let ((_, layout, table), stack) = (&mut self.decisions[number], unfinished.entry(number).or_default());
            let goes_on = |vector: &mut Vector| vector[position..].iter().all(Option::is_none);
            let mut vector = stack.pop_if(goes_on).unwrap_or_else(|| vec![None; layout.conditions.len()]);
            vector[position] = Some(value);
            let Some(result) = layout.outcomes[position][usize::from(value)].result else {
                stack.push(vector);
                continue;
            };
            let evaluation =
                |vector: &Vector| Evaluation { result, decides: layout.unmasked(vector), rows: Vec::new() };
            let rows = &mut table.evaluations.entry(vector).or_insert_with_key(evaluation).rows;
            if rows.last() != Some(&row) {
                rows.push(row);
            }
        }
    }

    pub fn into_tables(self) -> impl Iterator<Item = (FunctionId, TruthTable)> {
        self.decisions.into_iter().map(|(function, _, table)| (function, table))
    }
}
