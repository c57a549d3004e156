//! Which inputs a search keeps, what each costs a reader, and which is varied next.

pub const SAMPLE_LIMIT: usize = 3000;
pub const COMBINATION_LIMIT: usize = 500;
/// How many runs may wait to be flipped. One that reached a new goal is queued all the same.
pub const PENDING_LIMIT: usize = 400;
/// Of a run that reads more leaves than twice this, the mutator sees the first and the last so many.
pub const LEAF_LIMIT: usize = 300;
/// The most literals of each kind that the mutator draws on for one function.
pub const LITERAL_LIMIT: usize = 400;
/// A constant array up to this size is taken for a string that inputs may need.
pub const TEXT_SIZE_LIMIT: u64 = 40;
/// A variable up to this size is searched for the addresses of functions and strings.
pub const TABLE_LIMIT: usize = 1 << 16;

/// The most calls that one way to make an object has, and how many ways may end in one function.
pub const LONGEST_RECIPE: usize = 4;
pub const RECIPES_PER_FUNCTION: usize = 150;
/// How many of a search's inputs are looked at for that in one round.
pub const RECIPE_TRIES: usize = 250;

/// In so many runs of 256, an input replaces one that is just as near to a goal.
pub const DRIFTS_PER_256: u8 = 12;
/// It may cost this much more than a failing input that it replaces.
pub const FAILING_DRIFT_COST: u32 = 20;
/// It may cost this much more than a nearest input that it replaces, plus one part in so many.
pub const NEAREST_DRIFT_COST: u32 = 12;
pub const NEAREST_DRIFT_PARTS: u32 = 8;

weighted_choice! {
    /// Which input to vary for an open goal. "Failing" is one that reaches the goal but ends badly, if there is one.
    FrontierInput {
        /// The one whose operands differ in the fewest bits.
        FailingOrFewestBits: 2,
        FailingOrOpposite: 2,
        FailingOrNearest: 1,
        /// Any that takes the other outcome of the goal's condition.
        Opposite: 1,
        Nearest: 2,
    }
}
/// How many inputs are drawn in search of one that takes the other outcome.
pub const OPPOSITE_DRAWS: usize = 12;
/// How many goals are drawn to find a rare one, and how many inputs to find one that takes it.
pub const RARE_GOAL_DRAWS: usize = 5;
pub const RARE_INPUT_DRAWS: usize = 4;

// The cost of an input: how hard it is to read as a row

/// What a row costs for being one, and the most that the values of its input add when rows are chosen.
pub const ROW_COST: u32 = 120;
pub const MOST_VALUES_COST: u32 = 4 * ROW_COST;
/// For each step of a scenario after the first.
pub const STEP_COST: u32 = 200;
/// For a step that is repeated.
pub const REPETITION_COST: u32 = 30;
/// For a call that stands as a value.
pub const MADE_VALUE_COST: u32 = 25;
/// For NULL, zero, a flag or a length.
pub const PLAIN_LEAF_COST: u32 = 1;
pub const POINTER_COST: u32 = 4;
pub const INTEGER_POINTER_COST: u32 = 8;
pub const INTERIOR_POINTER_COST: u32 = 30;
/// For a pointer to a function whose address the code never takes. Mostly only its type fits, and a stub says more.
pub const ODD_CALLBACK_COST: u32 = 30;
/// For a pointer to a struct that points at an object of another type.
pub const PUNNED_POINTER_COST: u32 = 60;
/// For a number other than zero, plus one for so many of its bits, plus so much if a variable must be set to it.
pub const NUMBER_COST: u32 = 3;
pub const BITS_PER_COST: u32 = 6;
pub const VARIABLE_COST: u32 = 3;
/// For a stub's side effect, failure or refusal to return.
pub const ODD_ANSWER_COST: u32 = 10;
/// For a run that depends on the value of an address.
pub const ADDRESS_COST: u32 = 40;
/// For each of the first so many NULLs that are passed to the C library.
pub const NULL_ARGUMENT_COST: u32 = 12;
pub const MOST_NULL_ARGUMENTS: u32 = 3;
/// So many steps of a run cost one, and so do so many calls of stubs.
pub const STEPS_PER_COST: u64 = 2000;
pub const CALLS_PER_COST: u32 = 2;
/// For each of the first so many calls of stubs, since a row lists them.
pub const STUB_CALL_COST: u32 = 6;
pub const MOST_COSTLY_CALLS: usize = 40;
