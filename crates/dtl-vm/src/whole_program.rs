//! Runs a program's `main`, so that the interpreter can be compared with the compiled code.

use super::memory::{ObjectKind, PLAIN};
use super::{Code, Environment, Machine, Stop};
use dtl_ir::Program;

const STEP_LIMIT: u64 = 2_000_000_000;

#[derive(Debug)]
pub struct Finished {
    pub status: u8,
    pub stdout: Vec<u8>,
    pub steps: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("the program has no `main`")]
    NoMain,
    #[error("line {line}: {stop:?} {reason}")]
    Stopped { stop: Stop, line: u32, reason: String },
}

struct Closed;

impl Environment for Closed {}

pub fn run_main(program: &Program) -> Result<Finished, RunError> {
    let mut program = program.clone();
    super::run_constructors(&mut program, &|_| true).map_err(|unfinished| RunError::Stopped {
        stop: Stop::Unsupported,
        line: unfinished.span.line,
        reason: unfinished.reason,
    })?;
    let program = &program;
    let main =
        program.own_functions().into_iter().find(|&id| program.function(id).name == "main").ok_or(RunError::NoMain)?;
    let code = Code::compile(program);
    let mut machine = Machine::new(program, &code, |_| false);
    machine.set_limit(crate::RunLimit::steps(STEP_LIMIT));
    let outcome = machine
        .allocate(ObjectKind::Heap, program.types.layout.pointer_size(), PLAIN)
        .and_then(|no_arguments| machine.call(&mut Closed, main, &[0.into(), no_arguments.into()]));
    let status = match outcome {
        Ok(value) => value.unwrap_or_default().bits as u8,
        Err(Stop::Exited(status)) => status,
        Err(stop) => {
            let line = machine.stop_site.map_or(0, |site| code.source(site).1.line);
            return Err(RunError::Stopped { stop, line, reason: machine.unsupported_reason });
        }
    };
    Ok(Finished { status, stdout: std::mem::take(&mut machine.output[0]), steps: machine.steps })
}
