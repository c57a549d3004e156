//! Code that the front end could not read counts as one goal that no row can reach, until the table excludes it.

use crate::table::{Section, Suite};
use dtl_c::{Unit, Unread};
use dtl_diagnostic::Diagnostic;

/// As the reports and an `exclude` line spell that goal.
pub const GOAL: &str = "unread code";

/// The reason that the table gives, if it excludes this code.
pub fn exclusion<'a>(unread: &Unread, suite: &'a Suite) -> Option<&'a str> {
    let is_own = |section: &&Section| match unread.function {
        Some(_) => section.function == unread.function,
        None => section.name == unread.name,
    };
    // The entry is all that is known of a lost body, so to exclude that is to exclude it all.
    let is_named = |goal: &String| goal == GOAL || unread.is_whole && goal == "always";
    let mut rules = suite.sections.iter().filter(is_own).flat_map(|section| &section.contract.exclusions);
    Some(&rules.find(|rule| rule.goal.as_ref().is_none_or(is_named))?.reason)
}

/// What the table does not exclude.
pub fn open<'a>(unit: &'a Unit, suite: &'a Suite) -> impl Iterator<Item = &'a Unread> {
    unit.unread.iter().filter(|unread| exclusion(unread, suite).is_none())
}

/// Why the goal is not reached.
pub fn reason(unread: &Unread) -> String {
    format!("DTL cannot read it: {}", unread.reason)
}

/// Names the function, and the line that accepts its loss.
pub fn warning(unit: &Unit, unread: &Unread) -> Diagnostic {
    let name = &unread.name;
    let (message, goal) = match unread.is_whole {
        true => (format!("`{name}` could not be read, so its goals are not known"), String::new()),
        false => {
            (format!("a part of `{name}` could not be read, so not all its goals are known"), format!("\"{GOAL}\" "))
        }
    };
    let hint = format!("to accept that, put `exclude {goal}because \"...\"` under `{name}:` in the table");
    unit.program.locate(Diagnostic::warning(message).hint(hint), unread.span)
}
