//! The reader of a solver's output: whatever a solver prints gives a value for each name, or nothing.
#![no_main]

// The module is private to the library, and needs nothing else from it.
#[path = "../../../crates/dtl-smt/src/external/reply.rs"]
mod reply;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if reply::read_satisfiability(text).is_some() {
        assert!(text.contains("sat") || text.contains("unknown"));
    }
    let names = ["v0".to_owned(), "v1".to_owned()];
    if let Some(values) = reply::read_values(text, &names) {
        assert_eq!(values.len(), names.len());
    }
});
