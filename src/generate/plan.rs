//! Which functions and goals a search is for.

use std::collections::BTreeSet;

use super::Options;
use super::existing::Existing;
use crate::goals::criteria::compiler_branches::Part;
use crate::goals::criteria::{self, Criterion};
use crate::search::{self, Plan};
use crate::table::{self, Suite};
use dtl_c::Unit;
use dtl_ir::{FunctionId, GoalId, Program};

/// Asks for no goal of a function that leads to assembly, an empty endless loop or a register at a low address.
pub(super) fn spare_firmware_habits(unit: &Unit, program: &Program, plan: &mut Plan) {
    let has_habit = |id: &FunctionId| {
        unit.adapted_functions.contains(id) || dtl_vm::low_registers(program.function(*id)).next().is_some()
    };
    if !(0..program.functions.len()).any(|position| has_habit(&FunctionId::new(position))) {
        return;
    }
    let mut spared = program.own_functions();
    spared.retain(|&id| search::reached_from(program, &[id]).iter().any(has_habit));
    for (goal, is_wanted) in program.goals.iter().zip(&mut plan.wanted) {
        *is_wanted &= !spared.contains(&goal.function);
    }
}

pub(super) fn chosen_functions(program: &Program, options: &Options) -> Vec<FunctionId> {
    program.own_functions().into_iter().filter(|&id| options.chooses(&program.function(id).name)).collect()
}

/// The static functions that these reach and that are not among them.
pub(super) fn static_callees(program: &Program, chosen: &[FunctionId]) -> Vec<FunctionId> {
    let mut statics = program.own_functions();
    statics.retain(|&id| program.function(id).is_static && !chosen.contains(&id));
    if !statics.is_empty() {
        let reached = search::reached_from(program, chosen);
        statics.retain(|id| reached.contains(id));
    }
    statics
}

/// What to search for, and for each goal the reason of the `exclude` line that names it, if one does.
pub(super) fn plan(
    program: &Program,
    suite: &Suite,
    existing: &Existing,
    options: &Options,
    behind: &[FunctionId],
) -> (Plan, Vec<Option<String>>) {
    let functions = chosen_functions(program, options);
    let chosen: BTreeSet<FunctionId> = functions.iter().chain(behind).copied().collect();
    let goals = || (0..program.goals.len()).map(GoalId::new);
    let rules: Vec<_> = suite
        .sections
        .iter()
        .flat_map(|section| section.contract.exclusions.iter().map(|rule| (section.function, rule)))
        .collect();
    let exclusion = |id: GoalId| {
        let goal = program.goal(id);
        let mut own = rules.iter().filter(|(function, _)| *function == Some(goal.function));
        own.find(|(_, rule)| rule.goal.as_ref().is_none_or(|text| criteria::is_named(program, id, text)))
            .map(|(_, rule)| rule.reason.clone())
    };
    let exclusions: Vec<Option<String>> = goals().map(exclusion).collect();
    let wanted = goals().map(|goal| {
        program.is_own_goal(goal) && chosen.contains(&program.goal(goal).function) && exclusions[goal.index()].is_none()
    });
    (
        Plan {
            functions,
            wanted: wanted.collect(),
            is_covered: existing.is_covered.clone(),
            is_optional: goals().map(|goal| behind.contains(&program.goal(goal).function)).collect(),
            avoided: goals()
                .filter(|goal| exclusions[goal.index()].is_some() && !options.criteria.contains(&Criterion::Mutation))
                .collect(),
            seeks_defects: suite.tests().any(|test| test.has_tag(table::MAY_LEAK)),
            ..Plan::within(options.effort, options.timeout, options.solver)
        },
        exclusions,
    )
}

/// Only an outcome that needs a new row anyway gets one for each of its parts, so an old table stays as it is.
pub(super) fn want_parts(plan: &mut Plan, parts: &[Part]) {
    for Part { goal, outcome } in parts {
        plan.wanted[goal.index()] = plan.wanted[outcome.index()] && !plan.is_optional[outcome.index()];
        plan.is_covered[goal.index()] |= plan.is_covered[outcome.index()];
    }
}
