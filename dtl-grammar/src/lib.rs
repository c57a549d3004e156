//! The syntax of DTL. Knows no C.
