//! Interactions among objects: where each can start, and what must be refused.
//!
//! Objects affect each other only through the messages that an interaction lists. So the states from which a run
//! works are found for one object at a time, and the combinations are their product.

mod plan;
mod runs;
mod stage;

use std::ops::RangeInclusive;

use dtl_grammar::{Expression, Span, Step, Tail};

use super::machine::Input;

pub use plan::{Subject, plan};
pub use stage::script;

#[derive(Debug)]
pub struct Interaction {
    pub title: String,
    pub span: Span,
    pub tags: Vec<String>,
    pub objects: Vec<Object>,
    pub setup: Vec<Step>,
    pub conditions: Vec<Expression>,
    pub refused: Option<Tail>,
    pub operations: Vec<Operation>,
    pub body: Vec<Fragment>,
}

#[derive(Debug)]
pub struct Object {
    pub name: String,
    /// Its position among the table's machines.
    pub machine: usize,
}

/// An index into [`Interaction::operations`].
pub type OperationId = usize;

#[derive(Debug)]
pub struct Operation {
    /// `None` for one message, which is sent by its event's own call.
    pub call: Option<Expression>,
    /// Each with the position of the object that gets it.
    pub messages: Vec<(usize, Input)>,
    pub tail: Tail,
    pub span: Span,
}

#[derive(Debug)]
pub enum Fragment {
    Operation(OperationId),
    Alt(Vec<Vec<Fragment>>),
    Loop(RangeInclusive<u64>, Vec<Fragment>),
    Par(Vec<Vec<Fragment>>),
    Neg(Vec<Fragment>),
}
