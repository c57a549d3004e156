//! Set cover, against brute force. `DTL_TEST_ROUNDS=100` makes the random checks a hundred times as long.

use std::collections::BTreeSet;

use clap::ValueEnum;
use dtl_setcover::*;
use fastrand::Rng;

fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("DTL_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

fn plain(goals: &[&[u32]]) -> Problem {
    Problem {
        rows: goals.iter().map(|goals| Row { goals: goals.to_vec(), cost: 1, pinned: false }).collect(),
        ..Problem::default()
    }
}

fn random_matrix(random: &mut Rng, rows: usize, goals: u32, per_row: usize) -> Problem {
    let row =
        |_| Row { goals: (0..per_row).map(|_| random.u32(..goals)).collect(), cost: random.u32(..10), pinned: false };
    Problem { rows: (0..rows).map(row).collect(), ..Problem::default() }
}

fn random_problem(random: &mut Rng) -> Problem {
    let (count, goals, per_row) = (random.usize(1..=9), random.u32(1..14), random.usize(..5));
    let mut problem = random_matrix(random, count, goals, per_row);
    problem.rows.iter_mut().for_each(|row| row.pinned = random.u8(..12) == 0);
    problem.mutants = (0..count).map(|_| (0..random.u8(..4)).map(|_| random.u32(..10)).collect()).collect();
    problem
}

fn random_options(random: &mut Rng) -> Options {
    let mut order = vec![Objective::Rows, Objective::Cost, Objective::Mutants];
    random.shuffle(&mut order);
    order.truncate(random.usize(1..=3));
    let weights = order.iter().map(|&objective| (objective, random.u32(..8))).collect();
    let ranking = if random.bool() { Ranking::Priority(order) } else { Ranking::Weights(weights) };
    Options { ranking, most_lost_mutants: random.bool().then(|| random.usize(..4)), ..Options::default() }
}

fn met(problem: &Problem, rows: &[usize]) -> BTreeSet<u32> {
    rows.iter().flat_map(|&row| problem.rows[row].goals.iter().copied()).collect()
}

fn is_valid(problem: &Problem, options: &Options, rows: &[usize]) -> bool {
    let all: Vec<usize> = (0..problem.rows.len()).collect();
    rows.is_sorted_by(|first, second| first < second)
        && all.iter().all(|row| !problem.rows[*row].pinned || rows.contains(row))
        && met(problem, rows) == met(problem, &all)
        && options.most_lost_mutants.is_none_or(|most| problem.tally(rows).lost_mutants <= most)
}

fn every_valid_tally(problem: &Problem, options: &Options) -> BTreeSet<Tally> {
    let count = problem.rows.len();
    let subsets = (0..1u32 << count).map(|bits| (0..count).filter(|row| bits >> row & 1 == 1).collect::<Vec<_>>());
    subsets.filter(|rows| is_valid(problem, options, rows)).map(|rows| problem.tally(&rows)).collect()
}

/// Less is better.
fn rank(ranking: &Ranking, tally: Tally) -> Vec<u128> {
    let amount = |objective| match objective {
        Objective::Rows => tally.rows as u128,
        Objective::Cost => tally.cost.into(),
        Objective::Mutants => tally.lost_mutants as u128,
    };
    match ranking {
        Ranking::Priority(order) => order.iter().copied().map(amount).collect(),
        Ranking::Weights(weights) => {
            vec![weights.iter().map(|&(objective, weight)| amount(objective) * u128::from(weight)).sum()]
        }
    }
}

#[test]
fn exact_agrees_with_brute_force() {
    for seed in seeds(400) {
        let mut random = Rng::with_seed(seed);
        let (problem, options) = (random_problem(&mut random), random_options(&mut random));
        let best =
            every_valid_tally(&problem, &options).into_iter().map(|tally| rank(&options.ranking, tally)).min().unwrap();
        let selection = minimize(&problem, &options);
        assert!(is_valid(&problem, &options, &selection.rows), "seed {seed}");
        assert_eq!(rank(&options.ranking, selection.tally), best, "seed {seed}");
        assert_eq!((selection.lower_bound, selection.is_minimal), (Some(best[0]), true), "seed {seed}");

        let hurried = minimize(&problem, &Options { budget: random.u64(..3000), ..options.clone() });
        assert!(is_valid(&problem, &options, &hurried.rows), "seed {seed}");
        assert!(hurried.lower_bound.unwrap() <= best[0], "seed {seed}");
        assert!(!hurried.is_minimal || rank(&options.ranking, hurried.tally)[0] == best[0], "seed {seed}");
    }
}

#[test]
fn every_algorithm_gives_a_valid_cover_and_none_beats_exact() {
    for seed in seeds(100) {
        let mut random = Rng::with_seed(seed);
        let problem = if seed % 10 == 0 { random_matrix(&mut random, 80, 80, 6) } else { random_problem(&mut random) };
        let options = Options { budget: random.u64(..50_000), ..random_options(&mut random) };
        let exact = rank(&options.ranking, minimize(&problem, &options).tally);
        for &algorithm in Algorithm::value_variants() {
            let selection = minimize(&problem, &Options { algorithm, ..options.clone() });
            assert!(is_valid(&problem, &options, &selection.rows), "seed {seed}, {algorithm:?}");
            assert!(exact <= rank(&options.ranking, selection.tally), "seed {seed}, {algorithm:?}");
            assert!(algorithm == Algorithm::Exact || !selection.is_minimal);
        }
    }
}

#[test]
fn the_pareto_front_agrees_with_brute_force() {
    for seed in seeds(150) {
        let mut random = Rng::with_seed(seed);
        let (problem, options) = (random_problem(&mut random), random_options(&mut random));
        let all = every_valid_tally(&problem, &options);
        let is_beaten = |tally: &Tally| {
            all.iter().any(|other| {
                other != tally
                    && other.rows <= tally.rows
                    && other.cost <= tally.cost
                    && other.lost_mutants <= tally.lost_mutants
            })
        };
        let front = pareto_front(&problem, &options);
        let tallies: Vec<Tally> = front.points.iter().map(|(_, rows)| problem.tally(rows)).collect();
        assert_eq!(tallies, all.iter().copied().filter(|tally| !is_beaten(tally)).collect::<Vec<_>>(), "seed {seed}");
        assert!(
            front.is_complete && front.points.iter().all(|(_, rows)| is_valid(&problem, &options, rows)),
            "seed {seed}"
        );
    }
}

#[test]
fn greedy_falls_for_the_largest_row() {
    // Two halves meet everything. The third row is larger than either, and leads to two more.
    let problem = plain(&[
        &[0, 1, 2, 3, 4, 5, 6],
        &[7, 8, 9, 10, 11, 12, 13],
        &[0, 1, 2, 3, 7, 8, 9, 10],
        &[4, 5, 11, 12],
        &[6, 13],
    ]);
    let rows = |algorithm| minimize(&problem, &Options { algorithm, ..Options::default() }).rows;
    assert_eq!(rows(Algorithm::Greedy), [2, 3, 4]);
    assert_eq!([rows(Algorithm::Exact), rows(Algorithm::Genetic)], [[0, 1]; 2]);
}

#[test]
fn the_heuristics_differ_as_published() {
    let differs = |first, second| {
        (0..200).any(|seed| {
            let problem = random_matrix(&mut Rng::with_seed(seed), 20, 20, 4);
            let size = |algorithm| minimize(&problem, &Options { algorithm, ..Options::default() }).rows.len();
            size(first) < size(second)
        })
    };
    assert!(differs(Algorithm::Hgs, Algorithm::Greedy) && differs(Algorithm::Gre, Algorithm::Greedy));
    assert!(differs(Algorithm::DelayedGreedy, Algorithm::Gre) && differs(Algorithm::Exact, Algorithm::DelayedGreedy));
}

#[test]
fn cover_keeps_pinned_rows_and_prefers_cheap_and_early_ones() {
    let mut rows = plain(&[&[1], &[1], &[2, 3], &[2], &[3], &[]]).rows;
    (rows[2].cost, rows[5].pinned) = (5, true);
    assert_eq!(cover(&rows), [0, 3, 4, 5]);
    assert_eq!(cover(&[]), [0; 0]);
}

#[test]
fn a_second_criterion_keeps_redundant_rows_that_add_to_it() {
    let problem = Problem { secondary: vec![vec![7], vec![8], vec![7]], ..plain(&[&[1, 2], &[1], &[2]]) };
    let selection = minimize(&problem, &Options::default());
    assert_eq!((selection.rows, selection.for_secondary), (vec![0, 1], vec![1]));
}

#[test]
fn a_large_matrix_gets_a_valid_cover_and_an_honest_bound() {
    let problem = random_matrix(&mut Rng::with_seed(1), 10_000, 10_000, 12);
    let options = Options { budget: 2_000_000, ..Options::default() };
    let selection = minimize(&problem, &options);
    assert!(is_valid(&problem, &options, &selection.rows) && !selection.is_minimal);
    assert!(
        (700..selection.rows.len() as u128).contains(&selection.lower_bound.unwrap()),
        "{:?}",
        selection.lower_bound
    );
}
