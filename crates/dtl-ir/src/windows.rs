//! Gives objects addresses on a target whose pointers have 16 or 32 bits.
//!
//! A register holds a pointer in the 64-bit form of [`address`]. When one is stored or becomes a number, its object gets a
//! window: a stretch of the target's addresses that stands for it. The narrow form then needs nothing beside its bytes, so
//! copies, unions and round trips through an integer work as they do on the target.

use super::{DataLayout, address, mask};

#[derive(Clone, Copy, Debug)]
struct Window {
    narrow: u64,
    wide: u64,
    length: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Windows {
    /// The same windows in two orders. They overlap in neither.
    by_narrow: Vec<Window>,
    by_wide: Vec<Window>,
    /// So many addresses are left unused, so that a second run can have other ones.
    pub skipped: u64,
}

/// The addresses from which windows are taken. Microcontrollers seldom have a device there.
struct Space {
    addresses: std::ops::Range<u64>,
    alignment: u64,
}

impl Space {
    fn of(layout: &DataLayout) -> Self {
        match layout.pointer_bytes {
            2 => Self { addresses: 0x4000..0xFF00, alignment: 2 },
            _ => Self { addresses: 0x3100_0000..0x3F00_0000, alignment: 64 },
        }
    }
}

impl Windows {
    pub fn count(&self) -> usize {
        self.by_wide.len()
    }

    /// The pointer that this address of the target stands for. Outside every window, that is the number itself.
    #[inline]
    pub fn widen(&self, narrow: u64) -> u64 {
        let below = self.by_narrow[..self.by_narrow.partition_point(|window| window.narrow <= narrow)].last();
        let around = below.filter(|window| narrow - window.narrow < window.length);
        around.map_or(narrow, |window| window.wide + (narrow - window.narrow))
    }

    /// A pointer as the target has it; `None` if it needs a window that is not open yet.
    #[inline]
    pub fn narrow(&self, layout: &DataLayout, wide: u64) -> Option<u64> {
        if !layout.has_narrow_pointers() || address::object(wide) == 0 || (wide as i64) < 0 {
            return Some(wide & mask(layout.pointer_bytes * 8));
        }
        let below = self.by_wide[..self.by_wide.partition_point(|window| window.wide <= wide)].last()?;
        (wide - below.wide < below.length).then(|| below.narrow + (wide - below.wide))
    }

    /// Like [`Self::narrow`], but opens a window if need be, with `room` for the object. `None` if the addresses run out.
    pub fn open(&mut self, layout: &DataLayout, wide: u64, room: u64) -> Option<u64> {
        if let Some(narrow) = self.narrow(layout, wide) {
            return Some(narrow);
        }
        let (start, next) =
            (address::of_object(address::object(wide)), self.by_wide.partition_point(|window| window.wide <= wide));
        // A pointer may stand just past its object. One that has strayed further gets a window of its own.
        let (mut start, mut end) =
            if (start..=start + room).contains(&wide) { (start, start + room + 1) } else { (wide, wide + 1) };
        start = self.by_wide[..next].last().map_or(start, |before| start.max(before.wide + before.length));
        end = self.by_wide.get(next).map_or(end, |after| end.min(after.wide));
        let (position, narrow) = self.gap(&Space::of(layout), start, end - start)?;
        let window = Window { narrow, wide: start, length: end - start };
        self.by_wide.insert(next, window);
        self.by_narrow.insert(position, window);
        Some(narrow + (wide - start))
    }

    /// A free address that is aligned as `wide` is, and its position among the windows. The end is tried first.
    fn gap(&self, space: &Space, wide: u64, length: u64) -> Option<(usize, u64)> {
        let first = space.addresses.start + self.skipped * space.alignment;
        let count = self.by_narrow.len();
        [count].into_iter().chain(0..count).find_map(|position| {
            let free = self.by_narrow[..position].last().map_or(0, |before| before.narrow + before.length).max(first);
            let start = free.next_multiple_of(space.alignment) + wide % space.alignment;
            let end = self.by_narrow.get(position).map_or(space.addresses.end, |after| after.narrow);
            (start + length <= end).then_some((position, start))
        })
    }

    /// Closes the windows of all other objects.
    pub fn retain(&mut self, is_kept: impl Fn(u32) -> bool) {
        for list in [&mut self.by_narrow, &mut self.by_wide] {
            list.retain(|window| is_kept(address::object(window.wide)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pointer_comes_back_and_no_two_share_an_address() {
        let mut random = fastrand::Rng::with_seed(1);
        for pointer_bytes in [2, 4] {
            let (layout, mut windows) = (DataLayout { pointer_bytes, ..DataLayout::default() }, Windows::default());
            let mut seen = Vec::new();
            for _ in 0..2000 {
                let wide = address::of_object(random.u32(1..60)).wrapping_add_signed(random.i64(-20..300));
                seen.push((wide, windows.open(&layout, wide, random.u64(..200)).unwrap()));
            }
            for (wide, narrow) in seen {
                assert_eq!((windows.narrow(&layout, wide), windows.widen(narrow)), (Some(narrow), wide));
                assert_eq!(narrow % 2, wide % 2);
            }
            assert_eq!((windows.narrow(&layout, 0x25), windows.widen(0x25)), (Some(0x25), 0x25));
        }
    }

    #[test]
    fn addresses_that_have_run_out_come_back_with_their_objects() {
        let (layout, mut windows) = (DataLayout { pointer_bytes: 2, ..DataLayout::default() }, Windows::default());
        let open = |windows: &mut Windows, object| windows.open(&layout, address::of_object(object), 20_000);
        assert_eq!([1, 2, 3].map(|object| open(&mut windows, object).is_some()), [true, true, false]);
        windows.retain(|object| object != 1);
        assert_eq!(open(&mut windows, 3), Some(0x4000));
    }
}
