//! What the search knows of a program before it runs anything: who calls whom, and which literals they use.

use std::collections::BTreeSet;

use super::tuning::corpus::{LITERAL_LIMIT, TEXT_SIZE_LIMIT};
use crate::search::input::mentions::{self, Mentions};
use crate::search::input::{Bound, Schema};
use dtl_ir::{FunctionId, GoalId, Origin, Program, VariableId, VariableScope};
use dtl_vm::Code;

/// A program that is ready to be searched.
pub struct Subject<'a> {
    pub program: &'a Program,
    pub schema: &'a Schema,
    pub code: Code,
    /// By function.
    pub(super) goals: Vec<Vec<GoalId>>,
    mentions: Vec<Mentions>,
    /// The unit's own functions.
    pub(super) own: Vec<FunctionId>,
    /// By function: the static variables inside functions that a call of it can change.
    hidden_state: Vec<Vec<VariableId>>,
}

/// What matters to the search that starts at one function.
#[derive(Clone, Debug, Default)]
pub(super) struct Facts {
    /// The functions that a call can reach, itself first.
    pub reach: Vec<FunctionId>,
    pub numbers: Vec<u64>,
    pub texts: Vec<Vec<u8>>,
    pub variables: Vec<VariableId>,
    /// [`Schema::locale`], if a call can depend on it.
    pub locale: Option<VariableId>,
    /// The functions that share static variables with it, which only calls can set.
    pub state_setters: Vec<FunctionId>,
    /// It takes a pointer to something that other functions make, find or work on.
    pub takes_objects: bool,
    /// Where its arrays seem to end, if it is exported.
    pub bounds: Vec<Bound>,
}

/// The functions that calls of these can reach.
pub fn reached_from(program: &Program, functions: &[FunctionId]) -> BTreeSet<FunctionId> {
    let mentions = Mentions::of_all(program);
    functions.iter().flat_map(|&function| mentions::reach(&mentions, function)).collect()
}

impl<'a> Subject<'a> {
    pub fn new(program: &'a Program, schema: &'a Schema) -> Self {
        let mut goals = vec![Vec::new(); program.functions.len()];
        for (index, goal) in program.goals.iter().enumerate() {
            goals[goal.function.index()].push(GoalId::new(index));
        }
        let mentions = Mentions::of_all(program);
        let (code, own) = (Code::compile(program), program.own_functions());
        let mut subject = Self {
            program,
            schema,
            code,
            goals,
            mentions,
            own,
            hidden_state: vec![Vec::new(); program.functions.len()],
        };
        let is_hidden = |variable: &VariableId| {
            let variable = program.variable(*variable);
            matches!(variable.scope, VariableScope::Function(_))
                && !variable.is_read_only
                && variable.origin != Origin::Model
        };
        if (0..program.variables.len()).any(|index| is_hidden(&VariableId::new(index))) {
            for function in subject.own.clone() {
                let variables =
                    subject.reach(function).into_iter().flat_map(|callee| &subject.mentions[callee.index()].variables);
                subject.hidden_state[function.index()] = variables.copied().filter(is_hidden).collect();
            }
        }
        subject
    }

    pub fn goals(&self, function: FunctionId) -> &[GoalId] {
        &self.goals[function.index()]
    }

    /// The functions that a call of this one can reach, the nearest first.
    pub fn reach(&self, function: FunctionId) -> Vec<FunctionId> {
        mentions::reach(&self.mentions, function)
    }

    pub(super) fn facts(&self, function: FunctionId) -> Facts {
        let program = self.program;
        let reach = self.reach(function);
        let users = || {
            reach
                .iter()
                .filter(|&&callee| program.function(callee).origin != Origin::Model)
                .map(|callee| &self.mentions[callee.index()])
        };
        let mut seen = BTreeSet::new();
        let numbers = users().flat_map(|mentions| &mentions.numbers).copied().filter(|&number| seen.insert(number));
        let variables: BTreeSet<VariableId> = users().flat_map(|mentions| &mentions.variables).copied().collect();
        let texts = variables
            .iter()
            .map(|&id| program.variable(id))
            .filter(|variable| variable.is_read_only && variable.size <= TEXT_SIZE_LIMIT);
        let texts =
            texts.map(|variable| variable.initial.iter().copied().take_while(|&byte| byte != 0).collect::<Vec<_>>());
        let state = &self.hidden_state[function.index()];
        let shares_state =
            |other: &FunctionId| self.hidden_state[other.index()].iter().any(|variable| state.contains(variable));
        Facts {
            numbers: numbers.take(LITERAL_LIMIT).collect(),
            texts: texts.filter(|text| !text.is_empty()).take(LITERAL_LIMIT).collect(),
            variables: variables
                .into_iter()
                .filter(|&variable| program.variable(variable).scope == VariableScope::File)
                .collect(),
            locale: self
                .schema
                .locale
                .filter(|flag| reach.iter().any(|own| self.mentions[own.index()].variables.contains(flag))),
            state_setters: if state.is_empty() {
                Vec::new()
            } else {
                self.own.iter().copied().filter(shares_state).collect()
            },
            takes_objects: self.takes_objects(function),
            bounds: if program.function(function).is_static { Vec::new() } else { Bound::all_of(program, function) },
            reach,
        }
    }

    fn takes_objects(&self, function: FunctionId) -> bool {
        let (program, interface) = (self.program, &self.schema.interface);
        let targets = program.signature(function).parameters.iter().filter_map(|&ty| program.types.pointee(ty));
        let mut kinds = targets
            .filter(|&target| !program.types.is_void(target))
            .filter_map(|target| interface.kind_of(&program.types, target));
        !interface.kinds_taken(program, function).is_empty()
            || kinds.any(|kind| !interface.kinds[kind].changers.is_empty())
    }
}
