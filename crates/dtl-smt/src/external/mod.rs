//! Puts a formula to a solver program, under a repeatable limit, and checks what comes back.

mod process;
mod reply;
mod script;

use std::time::Duration;

use self::process::{Failure, Process};
use self::reply::{Satisfiability, read_satisfiability, read_values};
use super::formula::Formula;
use super::kind::SolverKind;
use super::node::{Node, Operator};
use dtl_ir::{BinaryOperator, FloatOperator, mask};

/// The work that one unit of effort stands for: 10 ms.
pub(super) const WORK_PER_EFFORT: u64 = 2_000_000;
/// Starting the process, or resetting it, for the first question about a function.
const WORK_TO_START: u64 = 3_000_000;
const WORK_PER_QUESTION: u64 = 200_000;
/// After this many failures in a row, the solver is left alone.
const MOST_FAILURES: u32 = 3;

/// How to run a solver.
#[derive(Clone, Debug)]
pub struct Launch {
    pub kind: SolverKind,
    /// A path, or a name on the `PATH`.
    pub program: String,
    /// How long the smallest question may take before the solver counts as hung. Larger ones get more.
    pub patience: Duration,
}

impl Launch {
    pub fn of(kind: SolverKind) -> Self {
        Self { kind, program: kind.name().into(), patience: Duration::from_secs(10) }
    }
}

pub(super) struct External {
    launch: Launch,
    process: Option<Process>,
    /// Whether the process has been asked nothing since `reset`.
    is_fresh: bool,
    /// The solver's count of resources after the latest question.
    resources: u64,
    failures: u32,
    message: Option<String>,
}

impl External {
    pub fn new(launch: Launch) -> Self {
        Self { launch, process: None, is_fresh: true, resources: 0, failures: 0, message: None }
    }

    /// Models depend on all that a solver was told before, even if it was popped.
    pub fn reset(&mut self) {
        self.is_fresh = true;
        // Even after `(reset)`, cvc5 counts resources a little differently from a new process.
        if self.launch.kind != SolverKind::Z3 {
            self.process = None;
        }
    }

    pub fn take_failure(&mut self) -> Option<String> {
        self.message.take()
    }

    pub fn accepts(&self, formula: &Formula, effort: u32) -> bool {
        let is_able = match self.launch.kind {
            SolverKind::None => false,
            // Debian's build has no floating point, and aborts.
            SolverKind::Cvc4 => !formula.has_floats(),
            SolverKind::Z3 | SolverKind::Cvc5 => true,
        };
        is_able
            && self.failures < MOST_FAILURES
            && circuit_work(self.launch.kind, formula) <= 2 * u64::from(effort) * WORK_PER_EFFORT
    }

    /// Whether the formula has a solution, which is then left in it. `None` if the solver cannot tell.
    pub fn solve(&mut self, formula: &mut Formula, effort: u32) -> Option<bool> {
        match self.ask(formula, effort) {
            Ok(answer) => {
                self.failures = 0;
                answer
            }
            Err(failure) => {
                // After an error z3's answers lag behind its questions, so only a new process can be trusted.
                self.process = None;
                self.failures += if matches!(failure, Failure::Hung(_)) { 2 } else { 1 };
                self.message.get_or_insert(format!("the solver {} {failure}", self.launch.program));
                None
            }
        }
    }

    fn ask(&mut self, formula: &mut Formula, effort: u32) -> Result<Option<bool>, Failure> {
        let kind = self.launch.kind;
        let limit = (u64::from(effort) * WORK_PER_EFFORT / work_per_resource(kind)).min(u32::MAX.into());
        // cvc4 takes a limit only on its command line, and answers `unknown` to everything once it has hit it.
        if kind == SolverKind::Cvc4 {
            (self.process, self.is_fresh) = (None, true);
        }
        let mut commands = String::new();
        formula.work += WORK_PER_QUESTION + if self.is_fresh { WORK_TO_START } else { 0 };
        if std::mem::take(&mut self.is_fresh) || self.process.is_none() {
            commands += if self.process.is_some() { "(reset)\n" } else { "" };
            commands += "(set-option :produce-models true)\n";
            // With this logic z3 also settles more integer questions per unit of effort than with `QF_BV`.
            commands += if kind == SolverKind::Cvc4 { "(set-logic QF_BV)\n" } else { "(set-logic QF_BVFP)\n" };
            self.resources = 0;
        } else {
            commands += "(pop 1)\n";
        }
        let process = match &mut self.process {
            Some(process) => process,
            absent => absent.insert(Process::start(&command_line(&self.launch, limit))?),
        };
        commands.extend(["(push 1)\n", &script::script(formula), &check_commands(kind, limit)]);
        let patience = self.launch.patience + self.launch.patience * effort / 20;
        let reply = process.exchange(commands, patience)?;
        let (verdict, count) = read_satisfiability(&reply).ok_or(Failure::Nonsense(reply))?;
        let used = count.and_then(|count| count.checked_sub(std::mem::replace(&mut self.resources, count)));
        let circuit = circuit_work(self.launch.kind, formula);
        let search = match used {
            Some(used) => used.min(2 * limit) * work_per_resource(kind),
            None if verdict == Satisfiability::Unknown => limit * work_per_resource(kind),
            None => circuit / 2,
        };
        formula.work += circuit / 2 + search;
        match verdict {
            Satisfiability::Unsatisfiable => Ok(Some(false)),
            Satisfiability::Unknown => Ok(None),
            Satisfiability::Satisfiable => {
                let names: Vec<String> = formula.inputs.iter().map(|input| script::name(input.node)).collect();
                let reply = process.exchange(format!("(get-value ({}))\n", names.join(" ")), patience)?;
                let fits = |model: &Vec<u64>| {
                    model
                        .iter()
                        .zip(&formula.inputs)
                        .all(|(&value, input)| value <= mask(formula.nodes[input.node].width))
                };
                let model = read_values(&reply, &names).filter(fits).ok_or(Failure::Nonsense(reply))?;
                formula.load(&model);
                match formula.is_satisfied() {
                    true => Ok(Some(true)),
                    // The script leaves some results of floats open, so the solver may be right by its lights.
                    false if formula.has_floats() => Ok(None),
                    false => Err(Failure::WrongModel),
                }
            }
        }
    }
}

fn command_line(launch: &Launch, limit: u64) -> Vec<String> {
    let options = match launch.kind {
        SolverKind::Z3 => "-in -smt2".into(),
        SolverKind::Cvc4 => format!("--quiet --lang=smt2 --incremental --rlimit-per={limit}"),
        _ => "--quiet --lang=smt2 --incremental".into(),
    };
    std::iter::once(launch.program.as_str()).chain(options.split(' ')).map(String::from).collect()
}

/// A check under a limit on resources, and a request for the count of those used.
fn check_commands(kind: SolverKind, limit: u64) -> String {
    match kind {
        // z3's limit applies to every command, so it is lifted at once.
        SolverKind::Z3 => {
            format!("(set-option :rlimit {limit})\n(check-sat)\n(set-option :rlimit 0)\n(get-info :rlimit)\n")
        }
        // cvc4's count differs a little from run to run, so we do not ask for it.
        SolverKind::Cvc4 => "(check-sat)\n".into(),
        _ => format!("(set-option :reproducible-resource-limit {limit})\n(check-sat)\n(get-info :all-statistics)\n"),
    }
}

/// The measured cost of one of the solver's units.
fn work_per_resource(kind: SolverKind) -> u64 {
    if kind == SolverKind::Z3 { 40 } else { 500 }
}

/// A limit does not stop a solver while it builds its circuit, so we estimate that work, and refuse large ones.
fn circuit_work(kind: SolverKind, formula: &Formula) -> u64 {
    gates(formula) * if kind == SolverKind::Z3 { 300 } else { 4000 }
}

/// About how large a circuit the solver has to build.
fn gates(formula: &Formula) -> u64 {
    use BinaryOperator::*;
    let of_node = |node: &Node| {
        let width = u64::from(node.operand_width);
        let constant = formula.bounds[node.operands[1] as usize].constant();
        match node.operator {
            Operator::Constant(_) => 0,
            Operator::Variable(_) | Operator::Extract { .. } | Operator::Concat | Operator::SignExtend => 4,
            Operator::Binary(Multiply | DivideSigned | DivideUnsigned | RemainderSigned | RemainderUnsigned) => {
                3 * width * constant.map_or(width / 2, |bits| u64::from(bits.count_ones()).min(width / 2))
            }
            Operator::Overflows(Multiply) => 4 * width * width,
            Operator::Binary(ShiftLeft | ShiftRightSigned | ShiftRightUnsigned) => 6 * width,
            Operator::Binary(Add | Subtract) | Operator::Overflows(_) => 3 * width,
            Operator::Select => node.width.into(),
            Operator::Table(table) => {
                let runs = formula.tables[table as usize].chunk_by(u64::eq).count() as u64;
                runs * (8 + u64::from(node.width))
            }
            Operator::Binary(And | Or | Xor) | Operator::Equal | Operator::Less { .. } => width,
            Operator::FloatCompare(_) => 10 * width,
            Operator::Convert { .. } => 12_000,
            Operator::Float(FloatOperator::Add | FloatOperator::Subtract) => 30 * width * width,
            Operator::Float(FloatOperator::Multiply) => 100 * width * width,
            Operator::Float(FloatOperator::Divide) => 1000 * width * width,
        }
    };
    formula.nodes.iter().map(of_node).sum()
}
