//! The odds, budgets and caps of the search. None of them decides whether a row is right, only which rows are found and
//! how soon. Any change here changes the generated tables: judge it with `make bench`.
//!
//! *Work* is counted in interpreted instructions. Budgets are those of the usual `--effort`.

use fastrand::Rng;

/// Declares the options of a random choice, each with its weight, and `draw` to pick one.
macro_rules! weighted_choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$option_doc:meta])* $option:ident: $weight:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($(#[$option_doc])* $option,)+
        }

        impl $name {
            pub fn draw(rng: &mut fastrand::Rng) -> Self {
                const TICKETS: [$name; 0 $(+ $weight)+] = super::tickets(&[$(($name::$option, $weight)),+]);
                TICKETS[rng.u32(..TICKETS.len() as u32) as usize]
            }
        }
    };
}

pub mod budget;
pub mod corpus;
pub mod events;
pub mod flip;
pub mod mutate;
pub mod shrink;

/// `Odds(1, 4)` is one time in four.
#[derive(Clone, Copy)]
pub struct Odds(u32, u32);

impl Odds {
    pub fn hit(self, rng: &mut Rng) -> bool {
        rng.u32(..self.1) < self.0
    }

    pub fn miss(self, rng: &mut Rng) -> bool {
        !self.hit(rng)
    }
}

/// Each option as many times as its weight says.
const fn tickets<T: Copy, const COUNT: usize>(options: &[(T, usize)]) -> [T; COUNT] {
    let (mut tickets, mut next, mut option) = ([options[0].0; COUNT], 0, 0);
    while option < options.len() {
        let end = next + options[option].1;
        while next < end {
            tickets[next] = options[option].0;
            next += 1;
        }
        option += 1;
    }
    tickets
}
