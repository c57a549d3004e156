//! Inputs that are made on demand.

/// The most bytes to which an input object grows.
pub const OBJECT_LIMIT: u64 = 4096;
