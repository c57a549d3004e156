//! Each C file in lowering/ has its expected intermediate representation beside it.
//!
//! `DTL_REFRESH=1 cargo test --test frontend lowering` rewrites those files.

use dtl_c::LoadOptions;

use crate::{sources, try_load};

#[test]
fn files_give_the_expected_code() {
    for source in sources("tests/frontend/lowering") {
        let program = try_load(&LoadOptions { source: source.clone(), ..LoadOptions::default() }).unwrap().program;
        let text = program.own_functions().into_iter().map(|id| program.text(id)).collect::<Vec<_>>().join("\n");
        let path = source.with_extension("ir");
        if std::env::var_os("DTL_REFRESH").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        let expected = std::fs::read_to_string(&path).unwrap();
        assert!(
            expected == text,
            "{}\n{}",
            path.display(),
            similar::TextDiff::from_lines(&expected, &text).unified_diff()
        );
    }
}

#[test]
fn library_models_lower_without_warnings() {
    for source in sources("src/library/models") {
        assert_eq!(try_load(&LoadOptions { source, ..LoadOptions::default() }).unwrap().warnings, []);
    }
}

#[test]
fn the_verifier_finds_a_register_that_is_never_written() {
    let mut program = crate::load("int f(int x) { return x + 1; }").program;
    program.functions[0].body.as_mut().unwrap().blocks[0].instructions.clear();
    assert_eq!(dtl_ir::verify(&program).unwrap_err().to_string(), "in `f`: a register is read before it is written");
}
