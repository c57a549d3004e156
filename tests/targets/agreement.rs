//! The interpreter and each target must leave the same values in memory after the same program.

use std::path::Path;

use dtl_c::{LoadOptions, Toolchain, Unit};
use dtl_ir::{CallPolicy, address};
use dtl_vm::{Code, Environment, Machine, Reply, RunLimit, Stop, StubCall};
use itertools::{Itertools, iproduct};
use rayon::prelude::*;

use crate::project::Project;
use crate::{AVR, TARGETS, csmith};

/// As in a row that gives no answers.
struct Stubs;

impl Environment for Stubs {
    fn call(&mut self, machine: &mut Machine, call: &StubCall) -> Result<Reply, Stop> {
        let is_stub = machine.program.function(call.callee).policy == CallPolicy::Stub;
        Ok(if is_stub { Reply::Result(0.into()) } else { Reply::Real })
    }
}

/// The numbers in an array after `main`; `None` if that takes too long.
fn interpreted(
    source: &Path,
    compiler: &str,
    flags: &str,
    (array, size): (&str, usize),
) -> Result<Option<Vec<u64>>, String> {
    let (toolchain, cflags) = (Toolchain::from_command(compiler), flags.split(' ').map(str::to_owned).collect());
    let options = LoadOptions { toolchain, source: source.to_owned(), cflags, ..LoadOptions::default() };
    let mut unit = Unit::load(&options).map_err(|error| error.to_string())?;
    let (main, array) = (unit.function("main").unwrap(), unit.variable(array).unwrap());
    if let Some(warning) = unit.warnings.first() {
        return Err(format!("line {}: {}", warning.span.line, warning.message));
    }
    dtl_vm::run_constructors(&mut unit.program, &|_| false).map_err(|unfinished| unfinished.reason)?;
    let code = Code::compile(&unit.program);
    let mut machine = Machine::new(&unit.program, &code, |_| false);
    machine.set_limit(RunLimit::steps(3_000_000));
    match machine.call(&mut Stubs, main, &[]) {
        Ok(_) | Err(Stop::Exited(_)) => {}
        Err(Stop::OutOfSteps) => return Ok(None),
        Err(stop) => {
            return Err(format!("line {:?}: {stop:?}", machine.stop_site().map(|site| code.source(site).1.line)));
        }
    }
    let bytes = machine.memory.bytes(address::object(address::of_variable(array)));
    Ok(Some(bytes.chunks(size).map(|bytes| unit.program.types.layout.number(bytes)).collect()))
}

/// The same from the compiled code, or what `dtl record` says instead.
fn recorded(source: &Path, compiler: &str, flags: &str, (array, count): (&str, usize)) -> Result<Vec<u64>, String> {
    let checks = if count == 1 { format!("{array} = ?") } else { format!("{array} = [?; {count}]") };
    let table = format!("unit {source:?}\ncompiler {compiler:?}\ncflags {flags:?}\nmain:\n() => ? then {checks}\n");
    let project = Project::new(&[("u.dtl", &table)]);
    let finished = project.run("dtl record u.dtl");
    let table = project.read("u.dtl");
    let values = table
        .split_once(&format!("{array} ="))
        .filter(|_| finished.status == 0)
        .ok_or(finished.stderr + &finished.stdout)?
        .1;
    let number = |word: &str| match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None if word == "_" => Some(u64::MAX),
        None if word == "max" => Some(u32::MAX.into()),
        None => word.parse().ok(),
    };
    Ok(values.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter_map(number).collect())
}

#[test]
fn every_construct() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/dtl-c/tests/semantics");
    let sources = glob::glob(&format!("{}/*.c", folder.display())).unwrap().map(Result::unwrap).collect_vec();
    let flags = "-std=gnu11 -fwrapv -ffp-contract=off -DFACTS_IN_MEMORY";
    let compare = |source: &Path, compiler: &str| {
        let ours = interpreted(source, compiler, flags, ("facts", 2))?.ok_or("it takes too long")?;
        assert!(ours.iter().any(|&fact| fact != 0));
        let theirs = recorded(source, compiler, flags, ("facts", ours.len()))?;
        let lines = (0..ours.len()).filter(|&line| Some(&ours[line]) != theirs.get(line)).collect_vec();
        if lines.is_empty() { Ok(()) } else { Err(format!("the facts of these lines differ: {lines:?}")) }
    };
    let pairs = iproduct!(&sources, TARGETS).collect_vec();
    let failure = |(source, compiler): (&std::path::PathBuf, &str)| {
        Some(format!(
            "{} with {compiler}: {}",
            source.file_name()?.display(),
            compare(source, compiler).err()?.lines().take(6).join("\n")
        ))
    };
    let failures: Vec<String> = pairs.into_par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Those that take too long, or are too large for an AVR, do not count.
#[test]
fn random_programs() {
    for compiler in TARGETS {
        // csmith points at packed members, and a Cortex-M faults on some unaligned accesses.
        let packing = if compiler.contains("cortex-m") { "--no-packed-struct" } else { "--packed-struct" };
        let options = ["--no-argc", packing];
        csmith::for_programs(if compiler == AVR { 2 } else { 4 }, &options, |source| {
            let ours = interpreted(source, compiler, csmith::INCLUDE, ("crc32_context", 4));
            // csmith's guard allows a shift by up to 31 places, which is undefined for an `int` of 16 bits.
            if compiler == AVR && ours.as_ref().is_err_and(|error| error.contains("BadShift")) {
                return false;
            }
            let Some(ours) = ours.unwrap_or_else(|error| panic!("{} with {compiler}: {error}", source.display()))
            else {
                return false;
            };
            let theirs = recorded(source, compiler, csmith::INCLUDE, ("crc32_context", 1));
            let is_too_large = |error: &String| {
                ["not fit", "not within region", "stack is full"].iter().any(|own| error.contains(own))
            };
            if compiler == AVR && theirs.as_ref().is_err_and(is_too_large) {
                return false;
            }
            assert_eq!(theirs, Ok(ours), "{} with {compiler}", source.display());
            true
        });
    }
}
