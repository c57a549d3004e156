//! Shares of the work, for several machines.

use std::str::FromStr;

/// One of so many equal shares, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("write it as K/N with K from 1 to N, such as 2/4")]
pub struct BadShard;

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        let (number, count) = text.split_once('/').ok_or(BadShard)?;
        match (number.parse(), count.parse()) {
            (Ok(number), Ok(count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err(BadShard),
        }
    }
}

impl Shard {
    /// Deals the items out in turn, so that neighbours, which are often alike in size, go to different shares.
    pub fn take<T>(self, items: Vec<T>) -> Vec<T> {
        items.into_iter().skip(self.number - 1).step_by(self.count).collect()
    }
}
