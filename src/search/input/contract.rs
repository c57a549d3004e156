//! What a table asks of the inputs that are made for it, in the form in which runs obey it.

use crate::table::{self, Action, BindingId, Contract, HandlerGraph, Location, Suite};
use dtl_ir::{
    Comparison, Condition, ConditionId, Exit, FileId, FunctionId, Goal, GoalId, GoalKind, Instruction, Operand,
    Operation, Program, Scalar, SourceFile, Span, Test,
};

/// All that a table says about inputs. The default says nothing.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// By function.
    contracts: Vec<Option<Obligation>>,
    /// The file's invariants, as the conditions of a contract.
    pub(super) invariants: Option<Contract>,
    /// Library functions that no row may answer for.
    pub(super) real: Vec<FunctionId>,
    /// The order in which a scenario may call functions, if the table states one.
    pub graph: Option<HandlerGraph>,
    /// A single call is a scenario too, and starts with the set-up.
    pub always_follows_graph: bool,
    /// Hidden goals, each of which a run reaches by breaking an `ensure` or an `invariant`.
    pub breaches: Vec<GoalId>,
    /// Where each of those lines is.
    lines: Vec<Span>,
}

/// A section's contract, in which each `ensure` has code of its own that lies in the table's text.
#[derive(Clone, Debug)]
pub(super) struct Obligation {
    pub contract: Contract,
    /// By parameter: the `let` that is passed for it.
    pub lets: Vec<Option<BindingId>>,
}

impl Rules {
    /// Adds code to the program, so it must come before the program's goals are counted or its code is compiled.
    pub fn new(program: &mut Program, suite: &Suite) -> Self {
        let mut rules = Self { real: suite.real.clone(), graph: suite.graph.clone(), ..Self::default() };
        let (mut file, mut lines) = (None, Vec::new());
        let mut locate = |program: &mut Program, condition: &mut table::Condition, owner: Option<FunctionId>| {
            let file = *file.get_or_insert_with(|| {
                program.files.push(SourceFile { path: suite.path.clone(), text: suite.text.clone() });
                FileId::new(program.files.len() - 1)
            });
            let span = span_of(suite, file, condition.location);
            lines.push(span);
            place_in_table(program, condition, span, owner)
        };
        // New rows go to a function's last section, so that is the one whose contract holds for them.
        let mut sections = vec![None; program.functions.len()];
        suite.implied_contracts.iter().for_each(|(function, contract)| sections[function.index()] = Some(contract));
        for section in &suite.sections {
            section.function.into_iter().for_each(|function| sections[function.index()] = Some(&section.contract));
        }
        for (index, contract) in sections.into_iter().enumerate() {
            let function = FunctionId::new(index);
            let obligation = contract.filter(|contract| says_something(contract)).cloned().map(|mut contract| {
                for condition in &mut contract.conditions {
                    rules.breaches.extend(locate(program, condition, Some(function)));
                }
                Obligation { lets: passed_lets(&contract), contract }
            });
            rules.contracts.push(obligation);
        }
        if !suite.invariants.conditions.is_empty() {
            let mut invariants = suite.invariants.clone();
            invariants.conditions.iter_mut().for_each(|condition| _ = locate(program, condition, None));
            rules.invariants = Some(invariants);
        }
        Self { lines, ..rules }
    }

    /// The span at which a run stops when it breaks the `ensure` or `invariant` at this place in the table.
    pub fn span_at(&self, location: Location) -> Option<Span> {
        self.lines.iter().copied().find(|span| span.start as usize == location.start)
    }

    /// Whether the table has anything to say about a call of this function.
    pub fn is_bound(&self, function: FunctionId) -> bool {
        self.obligation(function).is_some() || self.has_invariants()
    }

    /// A contract and a handler graph speak of single calls, and a struct would have to be passed anew.
    pub fn can_repeat(&self, program: &Program, function: FunctionId) -> bool {
        let signature = program.signature(function);
        self.graph.is_none()
            && !self.is_bound(function)
            && !signature.is_variadic
            && signature.parameters.iter().all(|&ty| program.types.scalar(ty).is_some())
    }

    /// Whether a function's rows inherit calls or settings, which no setting of their own may undo.
    pub fn is_prepared(&self, function: FunctionId) -> bool {
        self.contract(function).is_some_and(prepares)
    }

    /// Whether a run stopped at one of the file's invariants, which only a scenario checks.
    pub fn is_invariant(&self, function: FunctionId) -> bool {
        self.invariants.iter().flat_map(|all| &all.conditions).any(|own| own.test.compiled.value == function)
    }

    pub(super) fn obligation(&self, function: FunctionId) -> Option<&Obligation> {
        self.contracts.get(function.index())?.as_ref()
    }

    /// The contract that a function's new rows are under.
    fn contract(&self, function: FunctionId) -> Option<&Contract> {
        self.obligation(function).map(|obligation| &obligation.contract)
    }

    /// The name that a row gives as this argument, where a `let` stands for the parameter.
    pub fn passed_name(&self, function: FunctionId, position: usize) -> Option<&str> {
        let obligation = self.obligation(function)?;
        Some(&obligation.contract.bindings[(*obligation.lets.get(position)?)?.index()].name)
    }

    /// Whether a call of the function has a promise to keep, so that it is worth searching with no goal open.
    pub fn has_promises(&self, program: &Program, function: FunctionId) -> bool {
        self.contract(function).is_some_and(|contract| !contract.conditions.is_empty())
            || self.has_invariants() && !program.function(function).is_static
    }

    pub fn has_invariants(&self) -> bool {
        self.invariants.is_some()
    }
}

/// Whether a contract does something before the call, which only a row of its section inherits.
pub(super) fn prepares(contract: &Contract) -> bool {
    let table::Given { settings, stubs, reads } = &contract.always;
    contract.setup.len() + settings.len() + stubs.len() + reads.len() > 0
}

fn says_something(contract: &Contract) -> bool {
    prepares(contract) || !contract.assumptions.is_empty() || !contract.conditions.is_empty()
}

fn passed_lets(contract: &Contract) -> Vec<Option<BindingId>> {
    let lets = contract.setup.iter().filter_map(|step| match &step.action {
        Action::Bind(binding, _) => Some(*binding),
        Action::Call(call) => call.result,
        Action::Assign(_) | Action::Evaluate(_) => None,
    });
    let name = |binding: BindingId| contract.bindings[binding.index()].name.as_str();
    let passed = |&parameter: &BindingId| {
        lets.clone().rfind(|&binding| !name(binding).is_empty() && name(binding) == name(parameter))
    };
    contract.parameters.iter().map(passed).collect()
}

fn span_of(suite: &Suite, file: FileId, location: Location) -> Span {
    let line_start = suite.text[..location.start].rfind('\n').map_or(0, |end| end + 1);
    let (start, end) = (location.start as u32, location.end as u32);
    Span { file, line: location.line, column: start - line_start as u32 + 1, start, end }
}

/// Gives a condition a copy of its code that lies at `span`, so that a run which breaks it stops there. With an
/// `owner`, breaking it also becomes a hidden goal of that function.
fn place_in_table(
    program: &mut Program,
    condition: &mut table::Condition,
    span: Span,
    owner: Option<FunctionId>,
) -> Option<GoalId> {
    let mut function = program.function(condition.test.compiled.value).clone();
    let scalar = program.types.scalar(condition.test.compiled.ty).unwrap_or(Scalar::POINTER);
    let probe = owner.map(|owner| {
        function.name.clone_from(&program.function(owner).name);
        let first_goal = GoalId::new(program.goals.len());
        let goal = Goal { function: owner, kind: GoalKind::Hidden, span, text: String::new() };
        program.goals.extend([goal.clone(), goal]);
        program.conditions.push(Condition { span, first_goal, decision: None });
        ConditionId::new(program.conditions.len() - 1)
    });
    for block in function.body.iter_mut().flat_map(|body| &mut body.blocks) {
        if let (Exit::Return(Some(left)), Some(condition)) = (&block.exit, probe) {
            let test = Test { comparison: Comparison::NotEqual, scalar, left: *left, right: Operand::Constant(0) };
            block.instructions.push(Instruction { operation: Operation::Probe { test, condition }, span });
        }
        block.instructions.iter_mut().for_each(|instruction| instruction.span = span);
        block.exit_span = span;
    }
    (function.span, function.extent) = (span, span);
    program.functions.push(function);
    condition.test.compiled.value = FunctionId::new(program.functions.len() - 1);
    probe.map(|probe| program.condition(probe).goal(false))
}
