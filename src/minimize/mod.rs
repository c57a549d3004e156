//! Set cover over a matrix of rows and goals. Knows nothing else.

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub goals: Vec<u32>,
    pub cost: u32,
    pub pinned: bool,
}

/// The positions, in order, of rows that meet every goal that any row meets.
pub fn cover(rows: &[Row]) -> Vec<usize> {
    let mut chosen: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].pinned).collect();
    let mut met: rustc_hash::FxHashSet<u32> = chosen.iter().flat_map(|&row| rows[row].goals.clone()).collect();
    loop {
        let gain = |row: usize| rows[row].goals.iter().filter(|goal| !met.contains(goal)).count();
        let best = (0..rows.len()).max_by_key(|&row| (gain(row), std::cmp::Reverse((rows[row].cost, row))));
        let Some(best) = best.filter(|&row| gain(row) > 0) else { break };
        met.extend(&rows[best].goals);
        chosen.push(best);
    }
    chosen.sort_unstable();
    chosen
}
