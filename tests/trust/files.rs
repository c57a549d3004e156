//! Files as people save them, and their text in what we write.

use crate::{CLAMP, Project, TABLE, assert_refused, clamp};

/// The same text as other editors save it.
fn saved_forms(text: &str) -> [String; 4] {
    [text.replace('\n', "\r\n"), format!("\u{FEFF}{text}"), text.trim_end().to_owned(), text.replace("    ", "\t")]
}

#[test]
fn a_source_gives_the_same_table_however_it_is_saved() {
    let project = clamp();
    let expected = project.output("dtlgen u.c -o - --record");
    let mut forms = saved_forms(CLAMP).map(String::into_bytes).to_vec();
    forms.extend([[b"// caf\xE9\n", CLAMP.as_bytes()].concat(), CLAMP.replace('\n', "\r").into_bytes()]);
    for form in forms {
        std::fs::write(project.path("u.c"), &form).unwrap();
        assert_eq!(project.output("dtlgen u.c -o - --record"), expected, "{:?}", String::from_utf8_lossy(&form));
    }
}

#[test]
fn editing_a_table_keeps_the_form_in_which_it_was_saved() {
    let project = clamp();
    project.output("dtlgen u.c --record");
    let expected = saved_forms(&project.read("u.dtl"));
    for (form, expected) in saved_forms(TABLE).iter().zip(expected) {
        project.write("u.dtl", form);
        project.output("dtlgen u.c --record && dtl test --deny-pending --fail-under 100");
        assert_eq!(project.read("u.dtl").trim_end(), expected.trim_end());
    }
}

#[test]
fn a_file_in_utf_16_gets_a_message_that_names_the_encoding() {
    for (name, text) in [("u.dtl", TABLE), ("u.c", CLAMP)] {
        let project = clamp();
        let bytes: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        std::fs::write(project.path(name), bytes).unwrap();
        assert_refused(&project, "dtlgen u.c", "UTF-8");
    }
}

#[test]
fn a_table_with_carriage_returns_alone_gets_a_message_that_names_them() {
    let project = clamp();
    project.write("u.dtl", &format!("// rows\n{TABLE}").replace('\n', "\r"));
    assert_refused(&project, "dtl test", "carriage return");
    project.write("u.dtl", &format!("{TABLE}\n \r"));
    assert_refused(&project, "dtlgen u.c", "carriage return");
}

#[test]
fn strings_of_the_unit_stay_text_in_rows_comments_and_reports() {
    let project = Project::new(&[]);
    let source = b"#include <string.h>\nvoid log_line(const char *text);\n\
        const char *f(const char *s) {\n\
          if (!strcmp(s, \"*/ %n \\\" ?\\?/\")) return \"/* // \\\\\";\n\
          if (!strcmp(s, \"caf\xE9\\n\")) return \"\xFF\\x01\" \"1\";\n\
          if (!strcmp(s, \"caf\xC3\xA9 ]]> </script> => ?\")) log_line(\"`%s` @tag $min\");\n\
          return s[0] == '\\\\' || s[0] == '\"' || s[0] == '\\'' ? \"\\r\\n\" : 0;\n}\n";
    std::fs::write(project.path("u.c"), source).unwrap();
    project.output(
        "dtlgen u.c --record --report report.json && dtlgen u.c --check && dtl fmt --check u.dtl && \
         dtl test --deny-pending --fail-under 100 --junit junit.xml --html html && xmllint --noout junit.xml && \
         dtlc u.dtl && $CC -std=c99 -Wall -Wextra -Werror -Wno-invalid-source-encoding test_u.c -lcunit && ./a.out",
    );
    let report: serde_json::Value = serde_json::from_str(&project.read("report.json")).unwrap();
    assert_eq!(report["mismatches"], 0);
}

#[test]
fn odd_names_of_files_and_folders_work() {
    for name in ["caf\u{E9} (old)/a b.c", "-dash/-u.c", "it's #1/100% $x.c", "v1.2/u.v2.c"] {
        let project = Project::new(&[(name, CLAMP)]);
        let path = shlex::try_quote(name).unwrap();
        let output = project.output(&format!("dtlgen ./{path} --record && dtl test --deny-pending --fail-under 100"));
        let next = output.lines().find_map(|line| line.strip_prefix("Next: ")).unwrap();
        project.output(next);
    }
    assert_refused(&Project::new(&[("\".c", CLAMP)]), "dtlgen *.c", "cannot #include a path with a quote");
}

#[test]
fn a_source_with_no_function_is_no_error() {
    for source in ["", "/* nothing */", "int table[] = { 1, 2 };\n"] {
        Project::new(&[("u.c", source)]).output("dtlgen u.c --record && dtlgen u.c --check && dtl test");
    }
}
