//! Choosing a value that lies within bounds.

use fastrand::Rng;

use crate::bounds::Bounds;
use crate::node::sign_bit;
use dtl_ir::{mask, sign_extend};

pub(super) fn number(bits: u64, width: u8, signed: bool) -> i128 {
    if signed { sign_extend(bits, width).into() } else { bits.into() }
}

/// A number whose length in bits is uniform, so that small ones are common.
pub(super) fn small(random: &mut Rng, width: u8) -> u64 {
    (random.u64(..) & mask(width)) >> random.u8(..width)
}

impl Bounds {
    /// An allowed value at or above `wanted` if there is one, or else one below it.
    pub(super) fn nearest(&self, signed: bool, wanted: i128) -> Option<u64> {
        let bounds = self.tightened()?;
        let (low, high) = bounds.range(signed);
        // With the sign bit inverted, signed order is unsigned order.
        let (all, bias) = (mask(self.width), if signed { sign_bit(self.width) } else { 0 });
        let start = (wanted.clamp(low, high) as u64 & all) ^ bias;
        let (known, ones) = (bounds.known(), (bounds.ones ^ bias) & bounds.known());
        let above = first_with_bits(start, known | !all, ones);
        let below = first_with_bits(!start & all, known | !all, !ones & known).map(|bits| !bits & all);
        let ends = [bounds.min, bounds.max, bounds.signed_min as u64 & all, bounds.signed_max as u64 & all];
        [above, below].into_iter().flatten().map(|bits| bits ^ bias).chain(ends).find(|&bits| bounds.contains(bits))
    }

    /// An allowed value that is small, near `current`, near an end of the range, or anywhere in it.
    pub(super) fn sample(&self, current: u64, random: &mut Rng) -> Option<u64> {
        let signed = random.bool();
        let (low, high) = self.tightened()?.range(signed);
        let span = (high - low) as u64;
        let distance = i128::from(small(random, (span | 1).ilog2() as u8 + 1));
        let offset = if random.bool() { distance } else { -distance };
        let wanted = match random.u8(..8) {
            0 | 1 => offset,
            2 | 3 => number(current, self.width, signed) + offset,
            4 => low + distance,
            5 => high - distance,
            _ => low + i128::from(random.u64(..=span)),
        };
        self.nearest(signed, wanted)
    }
}

/// The least number from `start` up whose `known` bits equal `ones`.
pub(super) fn first_with_bits(start: u64, known: u64, ones: u64) -> Option<u64> {
    let forced = (start & !known) | ones;
    let Some(highest) = (forced ^ start).checked_ilog2() else { return Some(start) };
    let below = mask(highest as u8 + 1);
    let kept = if forced > start { forced & !below } else { (forced | known | below).checked_add(1)? };
    Some((kept & !known) | ones)
}
