//! The C file that the targets share.

use std::cell::RefCell;

use dtl_c::{LoadOptions, Unit};

/// Each expression adds to a unit, so it is read anew when it has this many functions.
const MOST_FUNCTIONS: usize = 20_000;

pub fn with_unit(run: impl FnOnce(&mut Unit)) {
    thread_local!(static UNIT: RefCell<Option<Unit>> = const { RefCell::new(None) });
    UNIT.with_borrow_mut(|unit| {
        unit.take_if(|unit| unit.program.functions.len() > MOST_FUNCTIONS);
        run(unit.get_or_insert_with(|| {
            let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../language/examples/examples.c").into();
            Unit::load(&LoadOptions { source, ..LoadOptions::default() }).expect("the examples are valid C")
        }));
    });
}
