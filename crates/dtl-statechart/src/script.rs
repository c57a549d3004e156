//! A generated scenario: steps with their expectations filled in, and a remark on each.

use dtl_grammar::{Line, Scenario, Span, Word};

use super::error::ModelError;
use super::machine::Machine;
use super::oracle::Oracle;
use super::splice::TAG;
use super::tracker::{Move, Sequence};

#[derive(Debug, Clone)]
pub struct Script {
    pub title: String,
    pub tags: Vec<String>,
    /// The title of the model that it came from.
    pub origin: Span,
    /// The spans in their steps point into the model.
    pub lines: Vec<Line>,
}

impl Script {
    /// The scenario that takes one machine through `sequence`.
    pub fn of(oracle: &Oracle, sequence: &Sequence, tags: &[String], origin: Span) -> Result<Self, ModelError> {
        let mut lines = setup_lines(oracle)?;
        for step in &sequence.moves {
            lines.extend(line_of(oracle, step)?);
        }
        Ok(Self { title: sequence.title.clone(), tags: tags.to_vec(), origin, lines })
    }

    /// The scenario as a tree for the table's checker. Its spans point into the model, so that
    /// a mistake in a model's C is reported in the model.
    pub fn syntax(&self) -> Scenario {
        Scenario {
            title: Word { text: self.title.clone(), span: self.origin },
            tags: vec![Word { text: TAG.to_owned(), span: self.origin }],
            header: self.origin,
            comment: None,
            invariants: Vec::new(),
            steps: self.lines.iter().map(|line| line.step.clone()).collect(),
            span: self.origin,
        }
    }
}

pub fn setup_lines(oracle: &Oracle) -> Result<Vec<Line>, ModelError> {
    Ok(oracle.setup()?.into_iter().map(|step| Line { step, remark: String::new() }).collect())
}

/// The step that makes a move, with its expectations. `None` if the move takes no call.
pub fn line_of(oracle: &Oracle, step: &Move) -> Result<Option<Line>, ModelError> {
    let Some(mut call) = oracle.call(&step.input, &step.branches[0].from) else { return Ok(None) };
    oracle.expect(Some(&step.input), &step.branches)?.fill(&mut call.tail);
    Ok(Some(Line { step: call, remark: remark(oracle.machine, step) }))
}

/// `Active -> Blocked`, `stays in Active` or `refused in Blocked`.
pub fn remark(machine: &Machine, step: &Move) -> String {
    let from = machine.describe_set(step.branches.iter().map(|branch| &branch.from));
    let to = machine.describe_set(step.branches.iter().map(|branch| &branch.outcome.next));
    if step.is_quiet() && !step.input.is_wait() {
        format!("refused in {from}")
    } else if from == to {
        format!("stays in {from}")
    } else {
        format!("{from} -> {to}")
    }
}
