//! How a pointer is held in 64 bits: an object's number above a biased offset.
//!
//! Pointer arithmetic, casts to integers and byte-wise copies then need no special case, and the address of a variable
//! or a function is an ordinary constant. Object 0 holds NULL and the fixed addresses of devices.

use super::{FunctionId, VariableId};

pub const OFFSET_BITS: u32 = 40;
/// Lets a pointer step before its object without changing the object's number.
const BIAS: u64 = 1 << (OFFSET_BITS - 1);
/// Functions are numbered above every object that holds data.
pub const FIRST_FUNCTION: u32 = 0x70_0000;

#[inline(always)]
pub fn of_object(object: u32) -> u64 {
    u64::from(object) << OFFSET_BITS | BIAS
}

pub fn of_variable(variable: VariableId) -> u64 {
    of_object(variable.0 + 1)
}

pub fn of_function(function: FunctionId) -> u64 {
    of_object(FIRST_FUNCTION + function.0)
}

#[inline(always)]
pub fn object(address: u64) -> u32 {
    (address >> OFFSET_BITS) as u32
}

#[inline(always)]
pub fn offset(address: u64) -> i64 {
    (address & ((1 << OFFSET_BITS) - 1)) as i64 - BIAS as i64
}

/// The variable that this address is in or near. The caller checks that the program has so many.
pub fn variable(address: u64) -> Option<VariableId> {
    let is_near = object(address) < FIRST_FUNCTION && offset(address).unsigned_abs() <= u64::from(u32::MAX);
    object(address).checked_sub(1).filter(|_| is_near).map(VariableId)
}

/// The function at this address. The caller checks that the program has so many.
pub fn function(address: u64) -> Option<FunctionId> {
    object(address).checked_sub(FIRST_FUNCTION).filter(|_| offset(address) == 0).map(FunctionId)
}
