//! The lines of `dtlgen`'s summary that count paths and def-use goals, and list the open ones.

use std::fmt::Write;

use crate::goals::events::{EventReport, FlowReport, PathReport, Status};

/// How many open goals of each kind are listed.
const LISTED: usize = 5;

pub fn summary(text: &mut String, report: &EventReport) {
    if report.counts_paths {
        let shortest = report.paths.iter().filter(|path| !path.is_stand_in);
        let stand_ins = report.paths.iter().filter(|path| path.is_stand_in && path.status == Status::Covered).count();
        let note =
            if stand_ins > 0 { format!("; {stand_ins} more in place of those not covered") } else { String::new() };
        count(text, "paths", shortest.map(|path| path.status), &note);
        list(text, report.paths.iter().filter(|path| path.status == Status::Open).map(describe));
    }
    if let Some(flows) = &report.flows {
        let note = if report.has_more_flows { "; there are too many to count them all" } else { "" };
        count(text, "def-use", flows.iter().map(|flow| flow.status), note);
        let line = |flow: &FlowReport| {
            let (reader, writer) = (describe(&report.paths[flow.reader]), describe(&report.paths[flow.writer]));
            format!("{reader}\n      reads {} from {writer}", flow.variable)
        };
        list(text, flows.iter().filter(|flow| flow.status == Status::Open).map(line));
    }
}

fn count(text: &mut String, name: &str, statuses: impl Iterator<Item = Status> + Clone, note: &str) {
    let [covered, infeasible, open] = [Status::Covered, Status::Infeasible, Status::Open]
        .map(|wanted| statuses.clone().filter(|&status| status == wanted).count());
    let _ =
        writeln!(text, "  {name}: {covered}/{} covered, {infeasible} infeasible, {open} open{note}", statuses.count());
}

fn list(text: &mut String, lines: impl Iterator<Item = String>) {
    for (position, line) in lines.take(LISTED + 1).enumerate() {
        let _ = match position {
            LISTED => writeln!(text, "    and more: --report lists them all"),
            _ => writeln!(text, "    open: {line}"),
        };
    }
}

fn describe(path: &PathReport) -> String {
    if path.outcomes.is_empty() {
        path.handler.clone()
    } else {
        format!("{} [{}]", path.handler, path.outcomes.join("; "))
    }
}
