//! Each row that the search makes up for a random program must run in compiled code as it did in the interpreter.

use crate::{csmith, report, unit};

#[test]
fn rows_of_random_programs_match_the_compiled_code() {
    csmith::for_programs(4, &[], |source| {
        let project = unit(&std::fs::read_to_string(source).unwrap());
        // Some random programs never end, and those do not count.
        let ends = project.run(&format!("$CC -w {} u.c -lm && timeout 1 ./a.out", csmith::INCLUDE)).status == 0;
        if ends {
            let report = report(&project, &format!("--record --effort 3 --solver none -- {}", csmith::INCLUDE));
            assert_ne!(report["tables"][0]["new_tests"], 0);
            assert_eq!(report["mismatches"], 0, "{}: {}", source.display(), report["tables"][0]);
        }
        ends
    });
}
