//! A `?` can stand wherever an expectation can, and what is recorded for it is a table that passes.

use std::fs;
use std::process::Command;

use crate::{DTL, data, run};

#[test]
fn every_question_gets_an_answer_that_passes() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["examples.c", "crc.c", "questions.dtl"] {
        fs::copy(data("examples").join(name), folder.path().join(name)).unwrap();
    }
    let dtl = |arguments: &[&str]| {
        let (status, stdout, stderr) = run(Command::new(DTL).args(arguments).current_dir(&folder));
        assert_eq!(status, 0, "{stdout}{stderr}");
    };
    dtl(&["record"]);
    let recorded = fs::read_to_string(folder.path().join("questions.dtl")).unwrap();
    assert_eq!(recorded, fs::read_to_string(data("examples/answers.dtl")).unwrap());
    dtl(&["test", "--deny-pending"]);
}
