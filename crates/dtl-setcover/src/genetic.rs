//! A steady-state genetic search over covers, in the manner of Beasley and Chu (1996).

use fastrand::Rng;

use super::instance::Instance;
use super::residual::Residual;

const POPULATION: usize = 24;
const CLIMBING_STEPS: usize = 3;
/// The search ends after this many children in a row that are no better than the best.
const PATIENCE: usize = 300;

#[derive(Clone)]
struct Member {
    score: i128,
    rows: Vec<usize>,
}

struct Breeder<'a> {
    residual: Residual<'a>,
    random: Rng,
}

/// Starts from one given cover and some random ones.
pub(super) fn genetic(instance: &Instance, start: Vec<usize>, budget: u64) -> Vec<usize> {
    let mut breeder = Breeder { residual: Residual::requiring_all(instance), random: Rng::with_seed(1) };
    let mut population = vec![Member { score: instance.score(&start), rows: start }];
    let (mut born, mut since_better) = (0, 0);
    while breeder.residual.work < budget && since_better < PATIENCE {
        let genes = if born < POPULATION { Vec::new() } else { breeder.cross(&population) };
        let child = breeder.repair(&genes);
        let child = breeder.climb(child);
        since_better = if child.score < population[0].score { 0 } else { since_better + 1 };
        born += 1;
        if population.iter().all(|member| member.rows != child.rows) {
            population.insert(population.partition_point(|member| member.score <= child.score), child);
            population.truncate(POPULATION);
        }
    }
    population.swap_remove(0).rows
}

impl Breeder<'_> {
    /// The rows that two parents share, half of their others, and one stranger as a mutation.
    fn cross(&mut self, population: &[Member]) -> Vec<usize> {
        let random = &mut self.random;
        // The population is sorted, so the lesser position wins a tournament.
        let mut parent = || &population[random.usize(..population.len()).min(random.usize(..population.len()))].rows;
        let (mother, father) = (parent(), parent());
        let is_shared = |row| mother.binary_search(row).is_ok() && father.binary_search(row).is_ok();
        let mut genes: Vec<usize> =
            mother.iter().chain(father).filter(|row| is_shared(row) || random.bool()).copied().collect();
        genes.extend(random.choice(0..self.residual.instance.costs.len()));
        genes
    }

    /// Makes a cover of any set of rows: each open goal in turn gets its best row, and redundant rows go.
    fn repair(&mut self, genes: &[usize]) -> Member {
        let (instance, residual) = (self.residual.instance, &mut self.residual);
        for &row in genes {
            if residual.rows.is_open[row] {
                residual.take(row);
            }
        }
        let mut goals: Vec<usize> = residual.goals.open().collect();
        self.random.shuffle(&mut goals);
        for goal in goals {
            if residual.goals.is_open[goal]
                && let Some(row) = residual.best_row(instance.rows(goal))
            {
                residual.take(row);
            }
        }
        let rows = instance.prune(residual.taken.clone());
        residual.work += 200 + 4 * instance.rows_of.len() as u64;
        residual.undo(0);
        Member { score: instance.score(&rows), rows }
    }

    /// Takes out a few rows and repairs the rest, and keeps the result if it is no worse.
    fn climb(&mut self, mut member: Member) -> Member {
        for _ in 0..CLIMBING_STEPS {
            let mut genes = member.rows.clone();
            self.random.shuffle(&mut genes);
            genes.truncate(genes.len().saturating_sub(2 + genes.len() / 16));
            let neighbour = self.repair(&genes);
            if neighbour.score <= member.score {
                member = neighbour;
            }
        }
        member
    }
}
