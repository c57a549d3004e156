//! Carries out one plan: recalls its outcome or searches, and turns the inputs into drafts of rows.

use super::events::Events;
use super::existing::Existing;
use super::memory::Memory;
use super::mutants::Mutants;
use super::{Drafts, Options, defects};
use crate::search::{self, Findings, Plan, Subject};
use crate::table::{Suite, Table, Test};
use dtl_c::Unit;
use dtl_diagnostic::Diagnostic;

#[derive(Clone, Copy)]
pub(super) struct Finder<'a> {
    pub table: &'a Table,
    pub suite: &'a Suite,
    pub subject: &'a Subject<'a>,
    pub existing: &'a Existing,
    pub mutants: &'a Mutants,
    /// The tests that steer the search.
    pub examples: &'a [&'a Test],
    /// So many of the program's files are there before any table is checked.
    pub own_files: usize,
    pub options: &'a Options,
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

pub(super) struct Found<'a> {
    pub findings: Findings,
    pub drafts: Drafts,
    pub events: Option<Events<'a>>,
}

impl<'a> Finder<'a> {
    pub fn find(&self, unit: &mut Unit, plan: &Plan) -> Result<Found<'a>, Vec<Diagnostic>> {
        let Self { table, suite, subject, existing, options, .. } = *self;
        let memory = Memory::new((table, unit, self.own_files), (subject, plan), self.examples, options);
        if let Some((findings, rows)) = memory.as_ref().and_then(|memory| memory.recall(plan))
            && let Some(drafts) = Drafts::of_known_defects(rows, suite, &findings, existing)
        {
            return Ok(Found { findings, drafts, events: None });
        }
        let (findings, events) = Events::search(subject, plan, &options.criteria, existing).unzip();
        let progress = |done| (self.progress)(done, plan.functions.len());
        let mut findings = findings.unwrap_or_else(|| search::explore(subject, plan, &progress));
        let stories = events.as_ref().map_or(&[][..], |events| &events.stories);
        let mut drafts = Drafts::write(subject, unit, suite, &findings, stories);
        let (mut found, shown) = (std::mem::take(&mut findings.defects), std::mem::take(&mut drafts.defects));
        defects::confirm((table, suite, unit), &mut found, &shown, |unit| {
            self.mutants.choose_rows((table, suite, unit), (subject, plan), &mut findings, &mut drafts)
        })?;
        (findings.defects, drafts.defects) = (found, shown);
        drafts.expose_the_unchecked();
        drafts.choose_defect_rows(suite, &findings, existing);
        memory.into_iter().for_each(|memory| memory.keep(&findings, &drafts.defect_rows));
        Ok(Found { findings, drafts, events })
    }
}
