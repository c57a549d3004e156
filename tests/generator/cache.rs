//! The cache spares a search whose outcome is known, and changes nothing else.

use crate::{Project, unit};

/// It has a defect, a goal that is unreachable, and one that is only not reached. The solver is asked about the last.
const SOURCE: &str = "int table[4];
int get(int i) { if (i < 0 || i > 4) return -1; if (i > 9) return -2; return table[i]; }
int is_split(unsigned long x, unsigned long y) {
    if (x > 1 && y > 1 && x < 4294967296 && y < 4294967296 && x * y == 8670687648630721837u) return 1;
    return 0;
}
";

/// All that a run says, and whether it has searched.
fn run(project: &Project, cache: &str, options: &str) -> (String, bool) {
    let script = format!(
        "rm -f asked; PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/{cache} dtlgen u.c --effort 5 --report report.json {options}"
    );
    let finished = project.run(&script);
    (format!("{finished:?}{}{}", project.read("report.json"), project.read("u.dtl")), project.path("asked").exists())
}

fn project() -> Project {
    let project = unit(SOURCE);
    project.write(
        "script",
        &format!(
            "#!/bin/sh\n: >{}\nexec {} \"$@\"\n",
            project.path("asked").display(),
            project.output("command -v z3").trim()
        ),
    );
    project.output("install -D script bin/z3");
    project
}

#[test]
fn a_second_run_does_not_search_and_says_the_same_as_one_that_does() {
    let project = project();
    assert!(run(&project, "warm", "--record").1);
    for options in ["--check", ""] {
        project.output("rm -rf cold");
        let ((warm, searches), (cold, searches_cold)) =
            (run(&project, "warm", options), run(&project, "cold", options));
        assert!(!searches && searches_cold, "{options}");
        assert_eq!(warm, cold);
        assert!(["out-of-bounds", "\"unreachable\"", "not-reached"].iter().all(|word| warm.contains(word)), "{warm}");
    }
}

#[test]
fn the_search_of_a_changed_function_is_kept_too() {
    let project = project();
    run(&project, "warm", "--record");
    project.output("sed -i 's/837u/839u/' u.c");
    // Each search writes its outcome anew.
    let outcomes = || project.output("stat -c '%n %y' warm/dtl/search-*");
    let before = outcomes();
    let [first, second] = ["--check"; 2].map(|options| (run(&project, "warm", options).0, outcomes()));
    assert_ne!(first.1, before);
    assert_eq!(first, second);
}

#[test]
fn whatever_could_change_a_narrow_search_changes_no_output() {
    let project = project();
    run(&project, "warm", "--record");
    for edit in [
        "sed -i '/gave up:/d' u.dtl",
        "sed -i '/i < 0/d' u.dtl",
        "sed -i 's/837u/839u/' u.c",
        "sed -i '/^is_split:/a\\  assume y != 5' u.dtl",
        "sed -i '/assume/a\\  4294967291, 2 => 0' u.dtl",
    ] {
        project.output(&format!("{edit} && cp u.dtl before && rm -rf cold"));
        let warm = run(&project, "warm", "--record").0;
        project.output("cp before u.dtl");
        assert_eq!(warm, run(&project, "cold", "--record").0, "{edit}");
    }
}

#[test]
fn whatever_could_change_the_search_is_noticed() {
    const WHOLE: &str = "--record --function '*'";
    let project = project();
    run(&project, "warm", WHOLE);
    for edit in [
        "sed -i '/i < 0/d' u.dtl",
        "sed -i '/defect:/d' u.dtl",
        "sed -i 's/return -1/return i == -7 ? -1 : -1/' u.c",
        "sed -i '/^is_split:/a\\  assume y != 5' u.dtl",
        "sed -i '/assume/a\\  4294967291, 2 => 0' u.dtl",
        "for file in warm/dtl/search-*; do echo '{' >$file; done",
    ] {
        project.output(&format!("{edit} && cp u.dtl before && rm -rf cold"));
        let (warm, searches) = run(&project, "warm", WHOLE);
        project.output("cp before u.dtl");
        assert!(searches, "{edit}");
        assert_eq!(warm, run(&project, "cold", WHOLE).0, "{edit}");
    }
}
