//! `dtl fmt`, `dtl completions` and `dtl man`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::{DTL, data, run};

const MESSY: &str = "f :// why\r\n1,2=>3";
const TIDY: &str = "f:  // why\r\n  1, 2 => 3\r\n";

#[test]
fn check_shows_a_diff_and_fmt_applies_it_through_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real.txt"), folder.path().join("deep/a b.dtl"));
    fs::create_dir(folder.path().join("deep")).unwrap();
    fs::write(&real, MESSY).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("../real.txt", &link).unwrap();
    let fmt = |arguments: &[&str]| run(Command::new(DTL).arg("fmt").args(arguments).current_dir(&folder));

    let (status, diff, _) = fmt(&["--check"]);
    assert_eq!((status, fs::read_to_string(&real).unwrap().as_str()), (1, MESSY));
    assert!(diff.starts_with("--- deep/a b.dtl\n") && diff.contains("+  1, 2 => 3"), "{diff}");
    assert_eq!(fmt(&[]).0, 0);
    assert_eq!(fs::read_to_string(&real).unwrap(), TIDY);
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink());
    assert_eq!(fmt(&["--check"]), (0, String::new(), String::new()));
}

#[test]
fn a_table_with_a_mistake_is_left_alone_and_the_others_are_formatted() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.dtl"), "f:\n1=>").unwrap();
    fs::write(folder.path().join("b.dtl"), MESSY).unwrap();
    let (status, _, stderr) = run(Command::new(DTL).arg("fmt").arg(folder.path()));
    assert!(status == 2 && stderr.contains("a.dtl:2:4"), "{stderr}");
    assert_eq!(fs::read_to_string(folder.path().join("a.dtl")).unwrap(), "f:\n1=>");
    assert_eq!(fs::read_to_string(folder.path().join("b.dtl")).unwrap(), TIDY);
}

#[test]
fn standard_input_goes_to_standard_output() {
    assert_cmd::Command::new(DTL).args(["fmt", "-"]).write_stdin(MESSY).assert().success().stdout(TIDY);
}

#[test]
fn the_samples_have_the_layout_already() {
    assert_eq!(
        run(Command::new(DTL).args(["fmt", "--check"]).arg(data("../../samples"))),
        (0, String::new(), String::new())
    );
}

#[test]
fn bash_completes_the_options_of_each_program() {
    let script = run(Command::new(DTL).args(["completions", "bash"])).1;
    for (program, typed, completed) in [("dtl", "fm", "fmt\n"), ("dtlc", "--frame", "--framework\n")] {
        let complete = format!("COMP_WORDS=({program} {typed}); COMP_CWORD=1; _{program} {program} {typed} {program}");
        let mut bash = assert_cmd::Command::new("bash");
        bash.write_stdin(format!("{script}\n{complete}; echo \"${{COMPREPLY[*]}}\"")).assert().stdout(completed);
    }
}

#[test]
fn there_is_a_manual_page_for_each_command() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(Command::new(DTL).arg("man").arg(folder.path().join("man1"))).0, 0);
    for (page, option) in [("dtl-fmt.1", r"\-\-check"), ("dtlc.1", r"\-\-framework")] {
        assert!(fs::read_to_string(folder.path().join("man1").join(page)).unwrap().contains(option), "{page}");
    }
}
