//! Our readers of a solver's output: whatever a solver prints gives a number that is in the text, or nothing.
#![no_main]

// The module is private to the library, and needs nothing else from it.
#[path = "../../../crates/dtl-smt/src/external/reply.rs"]
mod reply;

use rsmt2::parse::ValueParser;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(count) = reply::read_resource_count(text) {
        assert!(text.contains(&count.to_string()));
    }
    if let Ok(value) = ValueParser::<u64, &str>::parse_value(reply::PairParser, text) {
        let spellings = [format!("{value}"), format!("{value:x}"), format!("{value:b}"), (value == 1).to_string()];
        assert!(spellings.iter().any(|spelling| text.to_ascii_lowercase().contains(spelling)));
    }
});
