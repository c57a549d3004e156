//! The conversation with a solver, through rsmt2: how each one is configured, and how a question is put to it.
//!
//! Every call here may block for ever. `process` makes them on a thread of their own.

use std::io::{BufRead, BufReader, Read};

use rsmt2::errors::ErrorKind;
use rsmt2::{Logic, SmtConf, SmtRes};

use super::Failure;
use super::reply::{PairParser, read_resource_count};
use super::script::{Command, Script};
use crate::kind::SolverKind;

/// The solver echoes this after each check, so that a stray line can never be taken for the next answer.
const END_OF_REPLY: &str = "dtl-end-of-reply";
const LONGEST_REPLY: u64 = 1 << 20;
/// How much is read of what a solver printed before it stopped.
const LONGEST_FAREWELL: u64 = 4096;

pub(super) struct Question {
    pub script: Script,
    /// In the solver's own units.
    pub resource_limit: u64,
    /// Whether the solver has to forget the earlier questions first.
    pub starts_afresh: bool,
}

pub(super) struct Reply {
    pub verdict: Satisfiability,
    /// In the solver's own units, if it tells.
    pub resources_used: Option<u64>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Satisfiability {
    /// With a value for each of the script's inputs.
    Satisfiable(Vec<u64>),
    Unsatisfiable,
    Unknown,
}

pub(super) struct Session {
    solver: rsmt2::Solver<PairParser>,
    kind: SolverKind,
    /// Whether the solver still holds the previous question.
    has_question: bool,
    /// The solver's running count of resources after that question.
    resources: u64,
}

impl Session {
    /// cvc4 takes its limit only here, on its command line. The others get it with each question.
    pub fn start(kind: SolverKind, program: &str, resource_limit: u64) -> Result<Self, Failure> {
        // rsmt2 has no configuration for cvc5, which takes the same options as cvc4.
        let mut configuration = if kind == SolverKind::Z3 { SmtConf::z3(program) } else { SmtConf::cvc4(program) };
        configuration.models();
        configuration.incremental();
        if kind == SolverKind::Cvc4 {
            configuration.option(format!("--rlimit-per={resource_limit}"));
        }
        let solver = configuration.spawn(PairParser).map_err(|error| match error.kind() {
            ErrorKind::Io(_) => Failure::Died(String::new()),
            _ => Failure::Start(error.iter().last().map(ToString::to_string).unwrap_or_default()),
        })?;
        Ok(Self { solver, kind, has_question: false, resources: 0 })
    }

    /// After a failure the session must be dropped: z3 goes on after an error, but its answers lag by one question.
    pub fn ask(&mut self, question: &Question) -> Result<Reply, Failure> {
        self.load(question).and_then(|()| self.check(question)).map_err(|error| self.explain(&error))
    }

    fn load(&mut self, question: &Question) -> SmtRes<()> {
        if self.has_question && question.starts_afresh {
            self.solver.reset()?;
            self.solver.produce_models()?;
            (self.has_question, self.resources) = (false, 0);
        }
        match self.kind {
            _ if self.has_question => self.solver.pop(1)?,
            SolverKind::Cvc4 => self.solver.set_logic(Logic::QF_BV)?,
            // With this logic z3 also settles more integer questions per unit of effort than with `QF_BV`.
            _ => self.solver.set_custom_logic("QF_BVFP")?,
        }
        self.has_question = true;
        self.solver.push(1)?;
        question.script.commands.iter().try_for_each(|command| match command {
            Command::Declare(symbol, sort) => self.solver.declare_const(symbol, sort),
            Command::Assert(fact) => self.solver.assert(fact),
        })
    }

    fn check(&mut self, question: &Question) -> SmtRes<Reply> {
        let is_satisfiable = self.check_within(question.resource_limit)?;
        let count = self.resource_count()?;
        let resources_used = count.and_then(|count| count.checked_sub(std::mem::replace(&mut self.resources, count)));
        let verdict = match is_satisfiable {
            Some(true) => Satisfiability::Satisfiable(self.values(&question.script)?),
            Some(false) => Satisfiability::Unsatisfiable,
            None => Satisfiability::Unknown,
        };
        Ok(Reply { verdict, resources_used })
    }

    fn check_within(&mut self, limit: u64) -> SmtRes<Option<bool>> {
        match self.kind {
            SolverKind::Z3 => self.solver.set_option(":rlimit", limit)?,
            SolverKind::Cvc5 => self.solver.set_option(":reproducible-resource-limit", limit)?,
            SolverKind::Cvc4 | SolverKind::None => {}
        }
        let is_satisfiable = self.solver.check_sat_or_unk()?;
        // z3's limit applies to every command, so it is lifted at once.
        if self.kind == SolverKind::Z3 {
            self.solver.set_option(":rlimit", 0)?;
        }
        Ok(is_satisfiable)
    }

    /// rsmt2 sends `get-info` and `echo` but has no reader for their replies, so they are read here.
    fn resource_count(&mut self) -> SmtRes<Option<u64>> {
        match self.kind {
            SolverKind::Z3 => self.solver.get_info(":rlimit")?,
            SolverKind::Cvc5 => self.solver.get_info(":all-statistics")?,
            // cvc4's count differs a little from run to run, so we do not ask for it.
            SolverKind::Cvc4 | SolverKind::None => {}
        }
        self.solver.echo(END_OF_REPLY)?;
        let mut reply = String::new();
        for line in BufReader::new((&mut self.solver).take(LONGEST_REPLY)).lines() {
            match line? {
                // z3 echoes the bare text; cvc4 and cvc5 keep the quotes.
                line if line.trim().trim_matches('"') == END_OF_REPLY => return Ok(read_resource_count(&reply)),
                line if line.contains("(error") => return Err(line.into()),
                line => reply.extend([&line, "\n"]),
            }
        }
        Err(ErrorKind::ParseError(format!("expected `{END_OF_REPLY}`"), reply).into())
    }

    fn values(&mut self, script: &Script) -> SmtRes<Vec<u64>> {
        let pairs: Vec<(String, u64)> = self.solver.get_values(&script.inputs)?;
        if !pairs.iter().map(|(name, _)| name.clone()).eq(script.inputs.iter().map(ToString::to_string)) {
            return Err(format!("values for other names than were asked for: {pairs:?}").into());
        }
        Ok(pairs.into_iter().map(|(_, value)| value).collect())
    }

    fn explain(&mut self, error: &rsmt2::errors::Error) -> Failure {
        match error.kind() {
            // cvc4 and cvc5 print an error and exit, which we first notice when we write the next command.
            ErrorKind::Io(error) if error.kind() == std::io::ErrorKind::BrokenPipe => {
                let mut farewell = Vec::new();
                let _ = (&mut self.solver).take(LONGEST_FAREWELL).read_to_end(&mut farewell);
                Failure::Died(String::from_utf8_lossy(&farewell).into_owned())
            }
            // "eoi" is rsmt2's word for the end of the solver's output.
            ErrorKind::ParseError(_, found) if found == "eoi" || found.is_empty() => Failure::Died(String::new()),
            ErrorKind::ParseError(_, found) => Failure::Nonsense(found.clone()),
            ErrorKind::SolverError(message) => Failure::Refused(message.clone()),
            _ => Failure::Nonsense(error.iter().last().map(ToString::to_string).unwrap_or_default()),
        }
    }
}
