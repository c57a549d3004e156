//! The part of generation that the `paths` and `def-use` criteria change: scenarios through the handlers alone.

use super::coverage::Coverage;
use super::existing::Existing;
use crate::goals::criteria::Criterion;
use crate::goals::events::{EventReport, Goals, Routes, Trail, graphviz};
use crate::search::input::Schema;
use crate::search::{Findings, Plan, Story, Subject, explore_events};
use crate::table::{Action, Callee, HandlerGraph, Setting, Suite, Test};
use dtl_diagnostic::Diagnostic;
use dtl_ir::{Program, address};

pub(super) struct Events<'a> {
    graph: &'a HandlerGraph,
    routes: Routes<'a>,
    goals: Goals,
    /// One for each new test.
    pub stories: Vec<Story>,
}

/// Whether the criteria ask for paths through the handler graph.
pub(super) fn are_chosen(criteria: &[Criterion]) -> bool {
    criteria.contains(&Criterion::Paths) || criteria.contains(&Criterion::DefUse)
}

/// Under those criteria every test starts from the initial state, and sets no variable.
pub(super) fn restrict(program: &Program, schema: &mut Schema) {
    schema.is_input.fill(false);
    schema.is_last_resort.fill(false);
    schema.rules.always_follows_graph = true;
    schema.rules.graph.get_or_insert_with(|| HandlerGraph::unrestricted(program));
}

/// Whether a test is one that these criteria could have made, so that what it reaches counts for them.
pub(super) fn follows(graph: &HandlerGraph, test: &Test) -> bool {
    let mut calls = Vec::new();
    for step in &test.steps {
        match &step.action {
            _ if !step.given.settings.iter().all(sets_a_register) || step.is_inherited => return false,
            Action::Call(crate::table::Call { callee: Callee::Function(function), times, .. }) => {
                calls.extend(vec![*function; (*times).min(2) as usize])
            }
            Action::Bind(..) => {}
            _ => return false,
        }
    }
    graph.allows(&calls)
}

/// A register is an input from outside, as a stub's answer is. A variable is state, which only the handlers may change.
fn sets_a_register(setting: &Setting) -> bool {
    let at = setting.place.compiled.place.as_ref().and_then(|place| place.constant_address);
    at.is_some_and(|at| address::object(at) == 0)
}

/// The handler graph as Graphviz. If the table states none, it is the graph that allows any order of calls when one
/// `is_required`, and nothing otherwise.
pub fn draw_handlers(job: &super::Job, is_required: bool) -> Result<String, Vec<Diagnostic>> {
    let (table, mut unit) = super::open(job, &[], &Default::default())?;
    let stated = crate::table::check(&table, &mut unit)?.graph;
    let graph = stated.or_else(|| is_required.then(|| HandlerGraph::unrestricted(&unit.program)));
    Ok(graph.map(|graph| graphviz(&unit.program, &graph)).unwrap_or_default())
}

impl<'a> Events<'a> {
    /// `None` under the other criteria.
    pub fn search(
        subject: &Subject<'a>,
        plan: &Plan,
        criteria: &[Criterion],
        existing: &Existing,
    ) -> Option<(Findings, Self)> {
        let rules = &subject.schema.rules;
        let graph = rules.graph.as_ref().filter(|_| rules.always_follows_graph)?;
        let (counts_paths, counts_flows) =
            (criteria.contains(&Criterion::Paths), criteria.contains(&Criterion::DefUse));
        let (mut routes, mut goals) =
            (Routes::new(subject.program), Goals { counts_paths, counts_flows, ..Goals::default() });
        let (findings, stories) = explore_events(subject, plan, graph, (&mut routes, &mut goals), &existing.trails);
        Some((findings, Self { graph, routes, goals, stories }))
    }

    pub fn report(&mut self, suite: &Suite, coverage: &Coverage) -> EventReport {
        let trails = |is_new: bool| {
            let counted = coverage.earning.iter().filter(|test| follows(self.graph, test.id.get(suite)));
            counted.filter(|test| test.is_new == is_new).map(|test| &test.trail).collect::<Vec<_>>()
        };
        let old: Vec<Trail> = trails(false).into_iter().cloned().collect();
        self.goals.report(&mut self.routes, &old, &trails(true))
    }
}
