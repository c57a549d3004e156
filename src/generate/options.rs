//! What the user asks of one run of the generator.

use std::sync::Arc;
use std::time::Duration;

use super::SeedFiles;
use crate::goals::criteria::Criterion;
use crate::goals::trace::Trace;
use crate::search;
use crate::table::migrate::Rename;
use dtl_c::LinkedTexts;
use dtl_smt::SolverKind;

#[derive(Clone, Debug)]
pub struct Options {
    /// Only the functions whose names match one of these; all if there is none.
    pub functions: Vec<glob::Pattern>,
    pub criteria: Vec<Criterion>,
    pub solver: SolverKind,
    pub effort: u32,
    pub timeout: Option<Duration>,
    /// For all the work on one table.
    pub max_time: Option<Duration>,
    pub seeds: SeedFiles,
    pub linked_texts: LinkedTexts,
    /// What other tests cover already.
    pub covered: Option<Arc<Trace>>,
    /// No rows are added to catch mutants, unless a criterion asks for them.
    pub fewest: bool,
    pub record: bool,
    pub prune: bool,
    pub migrate: bool,
    /// For `migrate`, besides those that it finds by itself.
    pub renames: Vec<Rename>,
    /// The table is only compared with what it would become.
    pub is_check: bool,
    /// Nobody will look at the status of each goal, so the old rows need not run.
    pub skips_statuses: bool,
    /// The defects and the reasons of the whole file are asked for, even where few functions are searched for rows.
    pub surveys: bool,
    /// The search is to take place even if its outcome is known, since its times are asked for.
    pub is_measured: bool,
    /// Expand the models, and search for nothing.
    pub models_only: bool,
}

impl Options {
    /// What `dtlgen` does with no option.
    pub fn usual(solver: SolverKind) -> Self {
        let (functions, timeout, max_time, seeds, linked_texts, covered, renames) = Default::default();
        let (fewest, record, prune, migrate, models_only) = Default::default();
        let (is_check, skips_statuses, surveys, is_measured) = Default::default();
        let (criteria, effort) = (vec![Criterion::Branch], search::USUAL_EFFORT);
        Self {
            functions,
            criteria,
            solver,
            effort,
            timeout,
            max_time,
            seeds,
            linked_texts,
            covered,
            fewest,
            record,
            prune,
            migrate,
            renames,
            is_check,
            skips_statuses,
            surveys,
            is_measured,
            models_only,
        }
    }

    pub(super) fn is_for_all_functions(&self) -> bool {
        !self.models_only && self.functions.is_empty()
    }

    pub(super) fn chooses(&self, function: &str) -> bool {
        !self.models_only && (self.functions.is_empty() || self.functions.iter().any(|own| own.matches(function)))
    }
}
