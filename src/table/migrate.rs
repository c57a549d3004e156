//! Fits rows to a changed signature by matching parameter names. The old names are in the prototype that
//! `dtlgen` wrote after the section's header.

use dtl_grammar::{Action, Block, Contract, Expression, ExpressionKind, Row, Section, Span, Step, Tail};
use rustc_hash::FxHashMap;

use super::merge::current_prototype;
use super::signature::OldSignature;
use super::{Edit, Table, apply_edits};
use dtl_diagnostic::Diagnostic;

/// How the arguments of one function move.
struct Plan {
    old: OldSignature,
    /// For each parameter, its old position.
    sources: Vec<Option<usize>>,
    is_variadic: bool,
    /// From the old name to the new one.
    renamed: Vec<(String, String)>,
}

impl Plan {
    fn new(old: OldSignature, names: &[String], is_variadic: bool) -> Self {
        let by_name = |name: &String| old.parameters.iter().position(|own| !own.is_empty() && own == name);
        let (mut sources, mut renamed): (Vec<_>, _) = (names.iter().map(by_name).collect(), Vec::new());
        // In a list of the same length, a new name in the place of one that is gone is the same parameter.
        for (position, name) in names.iter().enumerate().filter(|_| names.len() == old.parameters.len()) {
            if sources[position].is_none() && !sources.contains(&Some(position)) {
                sources[position] = Some(position);
                renamed.push((old.parameters[position].clone(), name.clone()));
            }
        }
        Self { old, sources, is_variadic, renamed }
    }

    fn fitted(&self, count: usize) -> bool {
        count == self.old.parameters.len() || self.old.is_variadic && count > self.old.parameters.len()
    }

    fn renames<'a>(&self, expressions: impl IntoIterator<Item = &'a Expression>, lets: &[&str]) -> Vec<Edit> {
        let mut edits = Vec::new();
        for expression in expressions {
            expression.walk(&mut |part| {
                let is_it = |old: &String| matches!(&part.kind, ExpressionKind::Name(name) if name == old);
                let found = self
                    .renamed
                    .iter()
                    .find(|(old, new)| is_it(old) && !new.is_empty() && !lets.contains(&old.as_str()));
                edits.extend(found.map(|(_, new)| Edit::replace(part.span, new)));
            });
        }
        edits
    }

    /// The new arguments, from the text of the old ones. A new parameter gets `_`.
    fn arguments(&self, old: &[String]) -> Vec<String> {
        let declared = self.sources.iter().map(|source| source.map_or("_", |position| &old[position]).to_owned());
        let extra = old[self.old.parameters.len()..].iter().filter(|_| self.is_variadic).cloned();
        declared.chain(extra).collect()
    }
}

impl Table {
    /// The text with each row, and each step that calls a function with a section, fitted to today's parameters. Rows
    /// that cannot be fitted are errors. The result still has to be checked: a parameter may have changed its type.
    pub fn migrated(&self, unit: &mut dtl_c::Unit) -> Result<String, Vec<Diagnostic>> {
        let (mut edits, mut errors, mut plans) = (Vec::new(), Vec::new(), FxHashMap::default());
        for section in self.syntax.sections() {
            let Some(id) = unit.function(&section.name.text) else { continue };
            let (names, signature) = (&unit.program.function(id).parameter_names, unit.program.signature(id));
            let plan = OldSignature::of(self.text(), section).map(|old| Plan::new(old, names, signature.is_variadic));
            for row in &section.rows {
                let count = row.arguments.len();
                match plan.as_ref().filter(|plan| plan.fitted(count)) {
                    Some(plan) => edits.extend(self.fit_row(row, section, plan)),
                    None if count == names.len() || signature.is_variadic && count > names.len() => {}
                    None => errors.push(self.unfit(row, section)),
                }
            }
            if let Some(plan) = plan {
                edits.extend(plan.renames(contract_expressions(section), &let_names(section)));
                edits.extend(current_prototype(self, section, &unit.program.prototype(id)));
                plans.insert(section.name.text.as_str(), plan);
            }
        }
        for call in self.calls() {
            if let ExpressionKind::Call { callee, arguments } = &call.kind
                && let ExpressionKind::Name(name) = &callee.kind
                && let Some(plan) = plans.get(name.as_str()).filter(|plan| plan.fitted(arguments.len()))
            {
                let old: Vec<_> = arguments.iter().map(|argument| argument.span.text(self.text()).to_owned()).collect();
                let new = plan.arguments(&old);
                // A rename inside this call would collide with the move. It is left for the checker to point at.
                edits.retain(|edit| new == old || !call.span.range().contains(&edit.range.start));
                edits.extend(self.rearrange(arguments, &new, Span::at(call.span.end - 1), ""));
            }
        }
        if errors.is_empty() { Ok(apply_edits(self.text(), edits)) } else { Err(errors) }
    }

    fn unfit(&self, row: &Row, section: &Section) -> Diagnostic {
        let name = &section.name.text;
        Diagnostic::error(format!("nothing says which parameters of `{name}` this row was written for"))
            .at(&self.source, row.arguments_span)
            .hint(format!("put the old prototype after the header, as in `{name}:  // int {name}(int a, int b)`"))
    }

    fn fit_row(&self, row: &Row, section: &Section, plan: &Plan) -> Vec<Edit> {
        let lets = let_names(section);
        let renamed_text = |argument: &Expression| {
            let start = argument.span.start;
            let shift = |edit: Edit| Edit::replace(edit.range.start - start..edit.range.end - start, edit.text);
            apply_edits(
                argument.span.text(self.text()),
                plan.renames([argument], &lets).into_iter().map(shift).collect(),
            )
        };
        let new = plan.arguments(&row.arguments.iter().map(renamed_text).collect::<Vec<_>>());
        let mut edits = self.rearrange(&row.arguments, &new, row.arguments_span, "()");
        edits.extend(plan.renames(row.tail.expressions(), &[]));
        edits
    }

    /// Puts new texts in the places of the old arguments, so that line breaks and comments between them stay. `empty`
    /// is where a list of none stands, and `nothing` how one is written.
    fn rearrange(&self, old: &[Expression], new: &[String], empty: Span, nothing: &str) -> Vec<Edit> {
        let Some(last) = old.last() else {
            return Vec::from_iter((!new.is_empty()).then(|| Edit::replace(empty, new.join(", "))));
        };
        let changed = old.iter().zip(new).filter(|(old, new)| old.span.text(self.text()) != **new);
        let mut edits: Vec<_> = changed.map(|(old, new)| Edit::replace(old.span, new)).collect();
        edits.extend(new.iter().skip(old.len()).map(|extra| Edit::insert(last.span.end, format!(", {extra}"))));
        if new.is_empty() {
            edits.push(Edit::replace(old[0].span, nothing));
        }
        for pair in old.windows(2).skip(new.len().saturating_sub(1)) {
            let gap = Span::new(pair[0].span.end, pair[1].span.start);
            match gap.text(self.text()).trim_start().strip_prefix(',').filter(|rest| !rest.trim().is_empty()) {
                Some(comments) => edits.push(Edit::replace(gap.to(pair[1].span), comments)),
                None => edits.push(Edit::delete(gap.to(pair[1].span))),
            }
        }
        edits
    }

    /// The calls that steps make, and those on the left of a check.
    fn calls(&self) -> Vec<&Expression> {
        let (mut steps, mut tails): (Vec<&Step>, Vec<&Tail>) = (Vec::new(), Vec::new());
        for block in &self.syntax.blocks {
            if let Block::Section(section) = block {
                steps.extend(setup(section));
                tails.extend(section.rows.iter().map(|row| &row.tail));
            } else if let Block::Scenario(scenario) = block
                && !dtl_statechart::is_generated(&self.source, scenario)
            {
                steps.extend(&scenario.steps);
            }
        }
        tails.extend(steps.iter().map(|step| &step.tail));
        let made = steps.into_iter().filter_map(|step| match &step.action {
            Action::Call(call) | Action::Let { value: call, .. } => Some(call),
            Action::Assign(_) => None,
        });
        let checks = tails.into_iter().flat_map(|tail| &tail.then).filter(|check| check.value.is_some());
        made.chain(checks.map(|check| &check.subject)).collect()
    }
}

fn setup(section: &Section) -> impl Iterator<Item = &Step> {
    section.contracts.iter().filter_map(|line| if let Contract::Step(step) = line { Some(&**step) } else { None })
}

fn let_names(section: &Section) -> Vec<&str> {
    setup(section)
        .filter_map(|step| match &step.action {
            Action::Let { name, .. } => Some(name.text.as_str()),
            _ => None,
        })
        .collect()
}

/// The expressions of a section's contract that can name the parameters.
fn contract_expressions(section: &Section) -> Vec<&Expression> {
    let expressions = section.contracts.iter().flat_map(|line| match line {
        Contract::Assume(condition) | Contract::Ensure(condition) => vec![&condition.expression],
        Contract::AlwaysGiven { settings, .. } => settings.iter().flat_map(|clause| clause.expressions()).collect(),
        Contract::Exclude { .. } | Contract::Step(_) => Vec::new(),
    });
    expressions.collect()
}
