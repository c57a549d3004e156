//! What `dtlgen` tells of its work: the summary for a person, the statistics, and the JSON report.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::generate::{DefectReport, DefectStatus, FunctionReport, Generated, GoalStatus, Migration, Replaced};
use crate::table::migrate::{Followed, NewParameter};

/// The goals that are not reached are listed up to this many for a function.
const GOALS_LISTED: usize = 5;

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn function_lines(text: &mut String, function: &FunctionReport, width: usize, time_option: &str) {
    let count = |is_it: fn(&GoalStatus) -> bool| function.goals.iter().filter(|goal| is_it(&goal.status)).count();
    let _ = write!(
        text,
        "  {:width$}  {}/{} covered",
        function.name,
        count(|status| *status == GoalStatus::Covered),
        function.goals.len()
    );
    let others = [
        (count(|status| *status == GoalStatus::CoveredElsewhere), "covered by other tests"),
        (count(|status| *status == GoalStatus::Unreachable), "unreachable"),
        (count(|status| matches!(status, GoalStatus::Excluded(_))), "excluded"),
        (count(|status| matches!(status, GoalStatus::NotReached(_))), "not reached"),
    ];
    for (count, label) in others.into_iter().filter(|(count, _)| *count > 0) {
        let _ = write!(text, ", {count} {label}");
    }
    let cut = if function.effort.timed_out { format!("; cut short by {time_option}") } else { String::new() };
    let _ = writeln!(text, "; {}{cut}", counted(function.new_rows, "new test"));
    let open = function.goals.iter().filter_map(|goal| match &goal.status {
        GoalStatus::NotReached(reason) => Some((goal, reason.as_str())),
        GoalStatus::Unreachable => Some((goal, "unreachable")),
        _ => None,
    });
    for (position, (goal, reason)) in open.take(GOALS_LISTED + 1).enumerate() {
        let _ = match position {
            GOALS_LISTED => writeln!(text, "    and more: --report lists them all"),
            _ => writeln!(text, "    line {}: {}: {reason}", goal.span.line, goal.text),
        };
    }
}

fn migration_lines(text: &mut String, migration: &Migration) {
    for Followed { rename, role } in &migration.followed {
        let _ = writeln!(text, "  renamed: {} to {} ({role})", rename.old, rename.new);
    }
    for NewParameter { function, name } in &migration.new_parameters {
        let _ =
            writeln!(text, "  stated rows pass `_` for `{name}`, a new parameter of {function}; see if that is right");
    }
    for (reason, tests) in &migration.replaced.iter().chunk_by(|own| &own.reason) {
        let _ = writeln!(text, "  replaced, because {reason}:");
        for Replaced { function, test, .. } in tests {
            let _ =
                writeln!(text, "    {}{test}", function.as_ref().map(|name| format!("{name}: ")).unwrap_or_default());
        }
    }
}

pub fn summary(generated: &Generated) -> String {
    let mut text = format!("{}:\n", generated.source.display());
    migration_lines(&mut text, &generated.migration);
    text.extend(generated.models.iter().map(|line| format!("  {line}\n")));
    let width = generated.functions.iter().map(|function| function.name.len()).max().unwrap_or(0);
    generated.functions.iter().for_each(|function| function_lines(&mut text, function, width, generated.time_option));
    generated.events.iter().for_each(|events| super::events::summary(&mut text, events));
    text.extend(generated.pruned.dropped.iter().map(|test| format!("  dropped: {test}\n")));
    text.extend(generated.pruned.commented.iter().map(|test| format!("  kept only for its comment: {test}\n")));
    if !generated.stubs.is_empty() {
        let _ = writeln!(
            text,
            "  stubbed: {} (to call one for real, `link` its source, or name a library function after `real`)",
            generated.stubs.join(", ")
        );
    }
    if generated.stubs_in_project > 0 {
        let _ = writeln!(
            text,
            "  the project defines {} of them; with --link they are called for real",
            generated.stubs_in_project
        );
    }
    if generated.leaking > 0 {
        let _ = writeln!(text, "  memory is lost in {}, tagged @may_leak", counted(generated.leaking, "new test"));
    }
    if !generated.overflowing.is_empty() {
        let _ = writeln!(text, "  extreme values can overflow in: {}", generated.overflowing.join(", "));
    }
    if !generated.mismatches.is_empty() {
        let _ = writeln!(
            text,
            "  left out {} that a table cannot spell or that did not hold in the compiled code; --stats says why",
            counted(generated.mismatches.len(), "row")
        );
    }
    let unconfirmed = generated.defects(|status| *status == DefectStatus::Unconfirmed);
    let places = unconfirmed.clone().map(|own| &own.function).unique().join(", ");
    let (warned, doubts) = (generated.warned_defects().count(), unconfirmed.count());
    if doubts > 0 {
        let _ = writeln!(text, "  faults that no caller is known to cause, in: {places} (--report lists them)");
    }
    let defects = match doubts + generated.mismatches.iter().filter(|own| own.contains("Sanitizer")).count() {
        0 => counted(warned, "defect"),
        doubts => format!("{}, {doubts} unconfirmed", counted(warned, "confirmed defect")),
    };
    let _ = writeln!(text, "  {}, {} pending, {defects}", counted(generated.added, "new test"), generated.pending);
    text
}

pub fn statistics(generated: &Generated) -> String {
    let (timings, efforts) = (generated.timings, || generated.functions.iter().map(|function| &function.effort));
    let (runs, seconds): (u64, f64) =
        (efforts().map(|effort| effort.runs).sum(), efforts().map(|effort| effort.time.as_secs_f64()).sum());
    let mut text =
        format!("load {:.2?}, search {:.2?}, native replay {:.2?}\n", timings.load, timings.search, timings.replay);
    let symbolic: u64 = efforts().map(|effort| effort.symbolic_runs).sum();
    let _ = writeln!(
        text,
        "{runs} runs, {symbolic} of them with terms; {:.0} runs per second",
        runs as f64 / seconds.max(1e-9)
    );
    for FunctionReport { name, effort, .. } in &generated.functions {
        let _ =
            writeln!(text, "  {name}: {:.2?}, {} runs, work {}M", effort.time, effort.runs, effort.work / 1_000_000);
    }
    text.extend(generated.mismatches.iter().map(|mismatch| format!("left out: {mismatch}\n")));
    format!("{text}{}\n", generated.solver.to_string().trim_end())
}

/// Times are left out unless asked for, so that the same input gives the same bytes.
pub fn json(all: &[Generated], has_times: bool) -> String {
    let (mut functions, mut goals) = (Vec::new(), Vec::new());
    for generated in all {
        let file = generated.source.to_string_lossy();
        for function in &generated.functions {
            let mut entry = json!({"name": function.name, "file": file, "new_tests": function.new_rows, "timed_out": function.effort.timed_out, "unread": function.is_unread});
            if has_times {
                entry["seconds"] = function.effort.time.as_secs_f64().into();
            }
            functions.push(entry);
            goals.extend(function.goals.iter().map(|goal| {
                let (status, reason) = match &goal.status {
                    GoalStatus::Covered => ("covered", None),
                    GoalStatus::CoveredElsewhere => ("covered-elsewhere", None),
                    GoalStatus::Unreachable => ("unreachable", None),
                    GoalStatus::Excluded(reason) => ("excluded", Some(reason)),
                    GoalStatus::NotReached(reason) => ("not-reached", Some(reason)),
                };
                let (line, column) = (goal.span.line, goal.span.column);
                json!({"file": file, "function": function.name, "line": line, "column": column, "text": goal.text, "status": status, "reason": reason})
            }));
        }
    }
    let defect = |defect: &DefectReport| {
        let calls = defect
            .calls
            .iter()
            .map(|(function, file, line)| json!({"function": function, "file": file.to_string_lossy(), "line": line}));
        let reason = if let DefectStatus::Dismissed(reason) = &defect.status { Some(reason) } else { None };
        json!({
            "kind": defect.fault,
            "file": defect.file.to_string_lossy(),
            "line": defect.line,
            "function": defect.function,
            "row": defect.row,
            "calls": calls.collect_vec(),
            "object": defect.object,
            "reason": reason,
        })
    };
    let defects = |is_wanted| all.iter().flat_map(|generated| generated.defects(is_wanted)).map(defect).collect_vec();
    let table = |generated: &Generated| {
        let Migration { followed, replaced, misfits, .. } = &generated.migration;
        let renamed = followed
            .iter()
            .map(|own| json!({"old": own.rename.old, "new": own.rename.new, "what": own.role.to_string()}));
        let replaced =
            replaced.iter().map(|own| json!({"function": own.function, "test": own.test, "reason": own.reason}));
        let misfits =
            misfits.iter().map(|own| json!({"line": own.location.as_ref().map(|at| at.line), "reason": own.message}));
        json!({
            "source": generated.source.to_string_lossy(),
            "table": generated.table.to_string_lossy(),
            "new_tests": generated.added,
            "pending": generated.pending,
            "stubs": generated.stubs,
            "left_out": generated.mismatches,
            "events": generated.events,
            "renamed": renamed.collect_vec(),
            "replaced": replaced.collect_vec(),
            "misfits": misfits.collect_vec(),
        })
    };
    let mismatches: usize = all.iter().map(|generated| generated.mismatches.len()).sum();
    let tables: Vec<Value> = all.iter().map(table).collect();
    format!(
        "{:#}\n",
        json!({
            "tables": tables,
            "functions": functions,
            "goals": goals,
            "defects": defects(|status| *status == DefectStatus::Warning),
            "unconfirmed": defects(|status| *status == DefectStatus::Unconfirmed),
            "dismissed": defects(|status| matches!(status, DefectStatus::Dismissed(_))),
            "mismatches": mismatches,
        })
    )
}
