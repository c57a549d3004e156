//! What the search knows of a program before it runs anything: who calls whom, and which literals they use.

use std::collections::BTreeSet;

use super::tuning::corpus::{LITERAL_LIMIT, TABLE_LIMIT, TEXT_SIZE_LIMIT};
use crate::search::input::Schema;
use dtl_ir::{FunctionId, GoalId, Origin, Program, TypeId, VariableId, VariableScope, address};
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

/// What one function's text names.
#[derive(Default)]
struct Mentions {
    functions: BTreeSet<FunctionId>,
    variables: BTreeSet<VariableId>,
    numbers: BTreeSet<u64>,
}

/// What matters to the search that starts at one function.
#[derive(Clone, Debug, Default)]
pub(super) struct Facts {
    /// The functions that a call can reach, itself first.
    pub reach: Vec<FunctionId>,
    pub numbers: Vec<u64>,
    pub texts: Vec<Vec<u8>>,
    pub variables: Vec<VariableId>,

    /// The functions that share static variables with it, which only calls can set.
    pub state_setters: Vec<FunctionId>,
    /// For each of the structs that it takes a pointer to: who makes one, and who else works on one.
    pub collaborators: Vec<Collaborator>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Collaborator {
    /// The position of our own parameter.
    pub parameter: usize,
    pub function: FunctionId,
    /// The position of its parameter of the same type; `None` if it returns the pointer.
    pub takes_at: Option<usize>,
    /// It returns a pointer of that type, which may take the place of the one that it was given.
    pub returns_it: bool,
}

impl<'a> Subject<'a> {
    pub fn new(program: &'a Program, schema: &'a Schema) -> Self {
        let mut goals = vec![Vec::new(); program.functions.len()];
        for (index, goal) in program.goals.iter().enumerate() {
            goals[goal.function.index()].push(GoalId::new(index));
        }
        let mentions =
            (0..program.functions.len()).map(|index| Mentions::of(program, FunctionId::new(index))).collect();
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
        let (mut reach, mut seen) = (vec![function], BTreeSet::from([function]));
        let mut next = 0;
        while let Some(caller) = reach.get(next) {
            let callees = &self.mentions[caller.index()].functions;
            reach.extend(callees.iter().filter(|&&callee| seen.insert(callee)));
            next += 1;
        }
        reach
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
            state_setters: if state.is_empty() {
                Vec::new()
            } else {
                self.own.iter().copied().filter(shares_state).collect()
            },
            collaborators: self.collaborators(function),
            reach,
        }
    }

    fn collaborators(&self, function: FunctionId) -> Vec<Collaborator> {
        let (program, types) = (self.program, &self.program.types);
        let mut found = Vec::new();
        for (parameter, &ty) in program.signature(function).parameters.iter().enumerate() {
            if types.pointee(ty).is_none_or(|target| types.record(target).is_none() && !types.is_void(target))
                || !types.can_be_named(ty)
            {
                continue;
            }
            let may_change = |other: &TypeId| {
                types.same(*other, ty) && types.pointee(*other).is_some_and(|target| !types.get(target).is_const)
            };
            for &other in self.own.iter().filter(|&&other| !program.function(other).is_static || other == function) {
                let signature = program.signature(other);
                let takes_at = signature.parameters.iter().position(may_change);
                let returns_it = types.same(signature.result, ty);
                // A `void *` is a handle only in a module that hands one out.
                if returns_it || (takes_at.is_some() && types.pointee(ty).is_some_and(|target| !types.is_void(target)))
                {
                    found.push(Collaborator { parameter, function: other, takes_at, returns_it });
                }
            }
        }
        found
    }
}

impl Mentions {
    fn of(program: &Program, function: FunctionId) -> Self {
        let mut mentions = Self::default();
        if let Some(body) = &program.function(function).body {
            body.visit_constants(&mut |bits| {
                if !mentions.add_address(program, bits) {
                    mentions.numbers.insert(bits);
                }
            });
        }
        mentions
    }

    /// Tells whether these bits are an address. What a variable's initial value points to is mentioned with it.
    fn add_address(&mut self, program: &Program, bits: u64) -> bool {
        let mut pending = vec![bits];
        let mut is_address = false;
        while let Some(bits) = pending.pop() {
            let variable =
                address::object(bits).checked_sub(1).map(VariableId).filter(|id| id.index() < program.variables.len());
            if let Some(function) = address::function(bits).filter(|id| id.index() < program.functions.len()) {
                self.functions.insert(function);
                is_address = true;
            } else if let Some(variable) = variable.filter(|_| address::offset(bits).unsigned_abs() < 1 << 30) {
                is_address = true;
                let initial = &program.variable(variable).initial;
                if self.variables.insert(variable) && initial.len() <= TABLE_LIMIT {
                    pending.extend(
                        initial.chunks_exact(program.types.layout.pointer_bytes.into()).map(dtl_vm::memory::bits_of),
                    );
                }
            }
        }
        is_address
    }
}
