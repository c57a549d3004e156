//! No wrong row passes: each leaf of each expectation is made wrong in turn, and the row then has to fail, both
//! compiled and in the interpreter. All the wrong rows of a table go into one build.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use dtl::native::{Build, Program, TestId, TestRun};
use dtl::table::replay::{End, Replayer};
use dtl::table::{Suite, Table};
use dtl_c::Unit;
use dtl_grammar::{Block, Contract};
use dtl_vm::Code;

use crate::project::Project;
use crate::wrong_leaves::{Change, Leaves};

fn run_compiled(suite: &Suite, unit: &Unit) -> Vec<TestRun> {
    let build = Build { time_limit: Some(Duration::from_secs(1)), ..Build::default() };
    Program::new(suite, unit, &TestId::all(suite, |_| true)).unwrap().run(&build).unwrap()
}

/// A block for each wrong version of each test that passes. A row comes with its section's header and contract.
fn wrong_blocks(table: &Table, unit: &Unit, suite: &Suite) -> Vec<String> {
    let (text, mut blocks) = (table.text(), Vec::new());
    let changed = |part: Range<usize>, change: &Change| match part.contains(&change.range.start)
        || part.end == change.range.start
    {
        true => [&text[part.start..change.range.start], &change.text, &text[change.range.end..part.end]].concat(),
        false => text[part].to_owned(),
    };
    for (test, _) in suite.tests().zip(run_compiled(suite, unit)).filter(|(_, run)| run.has_passed()) {
        let mut leaves = Leaves::new(text, &unit.program.types, test);
        let block = table.syntax.blocks.iter().find(|block| block.span().range().contains(&test.location.start));
        let parts = match block.unwrap() {
            Block::Section(section) => {
                let row = section.rows.iter().find(|row| row.span.start == test.location.start).unwrap();
                leaves.of_tail(&row.tail);
                for contract in &section.contracts {
                    if let Contract::Ensure(condition) = contract {
                        leaves.of_condition(&condition.expression);
                    }
                }
                vec![section.span.start..section.rows[0].span.start, row.span.range()]
            }
            Block::Scenario(scenario) => {
                scenario.steps.iter().for_each(|step| leaves.of_tail(&step.tail));
                scenario.invariants.iter().for_each(|condition| leaves.of_condition(&condition.expression));
                vec![scenario.span.range(); 1]
            }
            Block::Model(_) => unreachable!("a model is no test"),
        };
        for change in &leaves.changes {
            let block: String = parts.iter().map(|part| changed(part.clone(), change)).collect();
            blocks.push(block.replacen("scenario \"", &format!("scenario \"{} ", blocks.len()), 1) + "\n");
        }
    }
    blocks
}

/// Gives the number of wrong rows that were run.
fn assert_every_wrong_row_fails(path: &Path) -> usize {
    let (table, mut unit, suite) = Table::open(path, None, &[], &Default::default()).unwrap();
    let directives = &table.text()[..table.syntax.blocks[0].span().start];
    let wrong = table.with_text(directives.to_owned() + &wrong_blocks(&table, &unit, &suite).concat());
    let suite = wrong.and_then(|wrong| dtl::table::check(&wrong, &mut unit)).unwrap_or_else(|errors| {
        dtl_diagnostic::report(&errors);
        panic!("{}: a wrong row is not even valid", path.display())
    });
    let code = Code::compile(&unit.program);
    let mut replayer = Replayer::new(&unit.program, &code, &suite);
    let (mut problems, mut cut_off) = (Vec::new(), 0);
    for (test, run) in suite.tests().zip(run_compiled(&suite, &unit)) {
        let replay = replayer.run(test);
        cut_off += usize::from(matches!(replay.end, End::CutOff { .. }));
        let problem = match run.failures.first() {
            None => "passes compiled",
            Some(failure) if failure.actual.starts_with("the C compiler rejects") => &failure.actual,
            Some(_) if replay.holds => "passes in the interpreter",
            Some(_) => continue,
        };
        problems.push(format!("{problem}: {}", &suite.text[test.location.range()]));
    }
    assert!(problems.is_empty(), "{}:\n{}", path.display(), problems.join("\n"));
    let count = suite.tests().count();
    assert!(cut_off * 4 < count, "{}: the interpreter gave up on {cut_off} of {count} rows", path.display());
    println!("{}: {count} wrong rows, {cut_off} of them beyond the interpreter", path.display());
    count
}

fn count_in(folder: &str, names: &[&str]) -> usize {
    let project = Project::copy_of(folder);
    names.iter().map(|name| assert_every_wrong_row_fails(&project.path(&format!("{name}.dtl")))).sum()
}

#[test]
fn in_every_form_of_the_language() {
    assert!(count_in("tests/language/examples", &["examples", "answers", "corners"]) > 600);
}

#[test]
fn in_the_cases_of_the_translator() {
    assert!(count_in("tests/translator/cases", &["values", "stubs", "devices", "scenarios", "subtle"]) > 300);
}

#[test]
fn in_recorded_tables_of_the_corpus() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bench/corpus");
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("corpus-for-wrong-rows");
    let project = Project::new(&[]);
    assert!(std::process::Command::new(corpus.join("unpack")).arg(&cache).status().unwrap().success());
    let manifest = std::fs::read_to_string(corpus.join("units.tsv")).unwrap();
    let sample = std::env::var("DTL_CORPUS_UNITS");
    for name in
        sample.as_deref().unwrap_or("gl_base64 stb_rect_pack jsmn nl_s_floor nl_tdelete ub_usbcontrol").split(' ')
    {
        let line = manifest.lines().find(|line| line.starts_with(&format!("{name}\t"))).unwrap();
        let [_, _, _, source, flags] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let flags = flags.replace("@CACHE@", "\"$CACHE\"");
        let script =
            format!("dtlgen \"$CACHE\"/{source} -o {name}.dtl --record --effort 10 --solver none -j 1 -- {flags}");
        let output = project.shell(&script).env("CACHE", &cache).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert!(assert_every_wrong_row_fails(&project.path(&format!("{name}.dtl"))) > 0, "{name}");
    }
}

/// Each row of the table fails, in `dtl test` and in the interpreter.
fn assert_all_fail(unit: &str, table: &str, count: usize) {
    let project = Project::new(&[("u.c", unit), ("u.dtl", table)]);
    let finished = project.run("dtl test u.dtl");
    assert!(finished.status == 1 && finished.stdout.contains(&format!("0 passed, {count} failed")), "{finished:?}");
    let (_, unit, suite) = Table::open(&project.path("u.dtl"), None, &[], &Default::default()).unwrap();
    let code = Code::compile(&unit.program);
    let mut replayer = Replayer::new(&unit.program, &code, &suite);
    for test in suite.tests() {
        let replay = replayer.run(test);
        // The interpreter keeps one byte of an exit status, and leaves larger ones to the compiled code.
        let is_judged = !matches!(&replay.end, End::CutOff { reason, .. } if !reason.contains("exit status"));
        assert!(is_judged && !replay.holds, "{}: {:?}", &suite.text[test.location.range()], replay.end);
    }
}

#[test]
fn a_null_pointer_is_never_taken_for_any_pointer() {
    let unit = "struct buf { char *data; int len; };\nvoid buf_init(struct buf *b) { b->data = 0; b->len = 0; }\n\
                struct buf buf_make(void) { struct buf b = {0, 0}; return b; }\nint *slots[2];\nvoid fill(void) {}\n\
                void send(struct buf *);\nvoid go(void) { struct buf b = {0, 0}; send(&b); }\n";
    let table = "buf_init:\n&_ => _ then *b = { .data = &_ }\nbuf_make:\n() => { .data = &_ }\n\
                 fill:\n() => _ then slots = [&_, &_]\n() => _ then slots = [&_; 2]\n\
                 go:\n() => _ then send(&{ .data = &_ })\n";
    assert_all_fail(unit, table, 5);
}

#[test]
fn no_part_of_a_wide_value_and_no_repeated_call_goes_unchecked() {
    let unit = "#include <stdint.h>\n#include <stdlib.h>\nint g;\nint bump(void) { return ++g; }\n\
                void die(void) { exit(1); }\nvoid note(const char *, ...);\nvoid say(void) { note(\"%ld\", 1L << 32); }\n\
                void wide(void) { *(volatile uint64_t *)0x40000000 = 0x500000007; }\n\
                #define HI (*(volatile uint32_t *)0x40000004)\n";
    let table = "map 0x40000000, 0x100\ndie:\n() => exits 257\nsay:\n() => _ then note(\"%ld\", 0)\n\
                 wide:\n() => _ then $writes(HI) = [], HI = 5\n\
                 scenario \"false after the second call\":\ninvariant g != 2\nbump() times 3\n";
    assert_all_fail(unit, table, 4);
}

/// These forms stand for many leaves, and have none in their text.
#[test]
fn a_copy_or_a_repetition_is_compared_to_its_last_part() {
    let unit = "struct all { char *p; double d; unsigned bit : 1; struct { int in; }; union { char low; long whole; } u; \
                short last[3]; };\nstruct all zero;\nshort zeros[3];\nvoid keep(struct all *a) { (void)a; }\n";
    let inputs = [".p = \"\"", ".d = -0.0", ".bit = 1", ".in = 1", ".u.whole = $min", ".last[2] = 1"];
    let rows = inputs.map(|input| format!("&{{ {input} }} => _ then *a = zero\n")).concat();
    let last = ["zeros", "[0; 3]"].map(|list| format!("&{{ .last[2] = 1 }} => _ then a->last = {list}\n")).concat();
    assert_all_fail(unit, &format!("keep:\n{rows}{last}"), 8);
}
