//! The front end on text that no compiler has vetted: tokens, macros, the repair pass, parsing, types and lowering.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    dtl_fuzz::with_unit(|unit| {
        // A statement expression takes whatever a function's body does.
        for expression in [text.to_owned(), format!("({{ {text} }})")] {
            if let Ok(compiled) = unit.expression(&expression, &[]) {
                assert!(unit.program.function(compiled.value).body.is_some());
            }
        }
        if let Ok(ty) = unit.type_named(text) {
            assert!(!unit.program.types.name(ty).is_empty());
        }
    });
});
