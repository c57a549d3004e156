//! How many questions each step of the solver chain was asked, how many it settled, and how long it took.

use std::ops::AddAssign;
use std::time::Duration;

/// The steps, cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    Slicing,
    Cache,
    Bytes,
    Inversion,
    Bounds,
    Linear,
    LocalSearch,
    Enumeration,
    Descent,
    Process,
}

impl Layer {
    pub const ALL: [Self; 10] = [
        Self::Slicing,
        Self::Cache,
        Self::Bytes,
        Self::Inversion,
        Self::Bounds,
        Self::Linear,
        Self::LocalSearch,
        Self::Enumeration,
        Self::Descent,
        Self::Process,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Slicing => "slicing",
            Self::Cache => "cache",
            Self::Bytes => "one byte",
            Self::Inversion => "inversion",
            Self::Bounds => "bounds",
            Self::LocalSearch => "local search",
            Self::Linear => "xor equations",
            Self::Enumeration => "enumeration",
            Self::Descent => "descent",
            Self::Process => "solver",
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LayerStatistics {
    pub asked: u64,
    pub settled: u64,
    pub work: u64,
    pub time: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub found: u64,
    pub impossible: u64,
    pub unknown: u64,
    layers: [LayerStatistics; Layer::ALL.len()],
}

impl Statistics {
    pub fn layer(&self, layer: Layer) -> &LayerStatistics {
        &self.layers[layer as usize]
    }

    pub(super) fn record(&mut self, layer: Layer, settled: bool, work: u64, time: Duration) {
        self.layers[layer as usize] += LayerStatistics { asked: 1, settled: settled.into(), work, time };
    }
}

impl AddAssign for LayerStatistics {
    fn add_assign(&mut self, other: Self) {
        self.asked += other.asked;
        self.settled += other.settled;
        self.work += other.work;
        self.time += other.time;
    }
}

impl AddAssign<&Self> for Statistics {
    fn add_assign(&mut self, other: &Self) {
        self.found += other.found;
        self.impossible += other.impossible;
        self.unknown += other.unknown;
        self.layers.iter_mut().zip(other.layers).for_each(|(mine, theirs)| *mine += theirs);
    }
}

/// A table with one line for each step.
impl std::fmt::Display for Statistics {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(out, "{:<14} {:>9} {:>9} {:>12} {:>9}", "step", "asked", "settled", "work", "ms")?;
        for layer in Layer::ALL {
            let LayerStatistics { asked, settled, work, time } = self.layer(layer);
            writeln!(out, "{:<14} {asked:>9} {settled:>9} {work:>12} {:>9.1}", layer.name(), time.as_secs_f64() * 1e3)?;
        }
        write!(out, "{} found, {} impossible, {} unknown", self.found, self.impossible, self.unknown)
    }
}
