//! How an input is varied. An option that does not apply to the value at hand gives way to a later one.

use std::ops::{Range, RangeInclusive};

use super::Odds;

weighted_choice! {
    /// How many changes make one variant.
    ChangeCount {
        One: 8,
        Two: 4,
        Several: 3,
        Many: 1,
    }
}
pub const SEVERAL_CHANGES: RangeInclusive<usize> = 3..=5;
pub const MANY_CHANGES: RangeInclusive<usize> = 6..=16;
/// A change may find nothing to apply to, so each gets this many tries.
pub const TRIES_PER_CHANGE: usize = 4;
/// An input may be compacted once it has this many objects, and two more for each region and (up to a limit) each leaf.
pub const SPARE_OBJECTS: usize = 48;
pub const COUNTED_LEAF_LIMIT: usize = 200;
pub const COMPACTS: Odds = Odds(1, 8);
/// A small count has the lesser of two random numbers of bits, which are at most these.
pub const SMALL_COUNT_BITS: [u32; 2] = [7, 8];

weighted_choice! {
    /// What one change applies to.
    Change {
        /// Gives an input the value that the goal's comparison wants.
        CopyOperand: 8,
        Leaf: 52,
        Array: 24,
        Pointer: 8,
        Stub: 8,
    }
}

weighted_choice! {
    /// Which leaf is changed, by the order in which the run read them.
    LeafPlace {
        NearEnd: 1,
        NearStart: 1,
        Anywhere: 2,
    }
}
/// How many leaves count as near the start or the end.
pub const NEAR_LEAVES: usize = 6;
/// How often a leaf that turns out to be a pointer is changed.
pub const CHANGES_POINTER_LEAF: Odds = Odds(1, 4);

// Numbers

weighted_choice! {
    /// Where a character comes from.
    Character {
        Literal: 3,
        FromText: 1,
        Digit: 1,
        Letter: 1,
        Printable: 1,
        AnyByte: 1,
    }
}
/// How many literals are drawn in search of one that is a character.
pub const CHARACTER_DRAWS: usize = 4;
pub const ENUM_VARIES_AS_INTEGER: Odds = Odds(1, 4);

weighted_choice! {
    /// What becomes of an integer.
    IntegerChange {
        SmallStep: 3,
        LargeStep: 3,
        Small: 3,
        SmallNegative: 1,
        Literal: 2,
        FlipBit: 1,
        PowerOfTwo: 1,
        Extreme: 1,
        OtherInput: 1,
        Arithmetic: 1,
        AllOrSomeBits: 1,
        LiteralMultiple: 1,
        AnySize: 1,
        SomeBits: 2,
    }
}
pub const LARGEST_SMALL_STEP: u64 = 4;
pub const NEGATES_POWER: Odds = Odds(1, 4);
pub const REPLACES_ALL_BITS: Odds = Odds(1, 3);

weighted_choice! {
    /// What becomes of a floating-point number.
    FloatChange {
        /// Zero, infinity, NaN or a limit.
        Special: 1,
        SmallWhole: 2,
        BelowOne: 2,
        BinaryFraction: 1,
        Scale: 1,
        Add: 1,
        Arithmetic: 1,
        LargeWhole: 1,
        PowerOfTwo: 1,
        Literal: 2,
        /// Moves through the bit patterns, which are in the order of the values.
        StepBits: 3,
        FlipBit: 1,
        /// Clears or sets the low bits of the significand.
        Round: 1,
        OtherInput: 1,
        AnyBits: 1,
    }
}
pub const FLOAT_IS_NEGATIVE: Odds = Odds(1, 3);
pub const NEGATES_FLOAT_LITERAL: Odds = Odds(1, 4);
/// How often a literal that is taken for the high word of a double gets a low word other than zero.
pub const FILLS_LOW_WORD: Odds = Odds(1, 4);
/// The bits of a large whole number, of the scale of a binary fraction, and of the exponent of what is added.
pub const LARGE_WHOLE_BITS: u8 = 26;
pub const FRACTION_BITS: u8 = 8;
pub const ADDEND_EXPONENT_BITS: u8 = 4;

/// Where no input equals an operand: how often that is taken for a string's length, or for an input over a literal.
pub const OPERAND_IS_LENGTH: Odds = Odds(1, 3);
pub const OPERAND_IS_SCALED: Odds = Odds(1, 3);

// Arrays

weighted_choice! {
    /// How an array of plain values is edited.
    ArrayEdit {
        Remove: 2,
        RepeatStretch: 1,
        RepeatElement: 1,
        PieceOfOther: 2,
        PieceOfItself: 1,
        TextOrDigits: 1,
        Text: 1,
        Digits: 1,
        SameCharacters: 1,
        Characters: 1,
    }
}
/// How often an array is filled and not edited, by what it holds.
pub const FILLS_POINTER_ARRAY: Odds = Odds(1, 3);
pub const FILLS_BYTE_ARRAY: Odds = Odds(1, 8);
pub const FILLS_OTHER_ARRAY: Odds = Odds(1, 3);
/// How often a stalled search makes an array of at least so many integers almost flat.
pub const FILLS_WITH_NOISE: Odds = Odds(1, 8);
pub const SHORTEST_SIGNAL: usize = 16;
/// How often an element that holds pointers is removed and not repeated.
pub const REMOVES_ELEMENT: Odds = Odds(1, 3);
pub const TAKES_PIECE_OF_CALLEE: Odds = Odds(1, 3);
pub const TAKES_PIECE_OF_SAME_INPUT: Odds = Odds(1, 3);
pub const MOST_INSERTED_CHARACTERS: usize = 4;
/// A lone element of more bytes than this is taken for one struct, and not for the start of an array.
pub const LARGEST_PLAIN_ELEMENT: usize = 8;
/// How many bytes are filled. One large element may have more, up to the second limit.
pub const FILL_BYTES: usize = 1024;
pub const MOST_FILL_BYTES: usize = 4096;

weighted_choice! {
    /// What an array is filled with.
    Filling {
        Alike: 1,
        Rising: 1,
        Tiny: 1,
        Small: 1,
        Random: 1,
        Varied: 1,
    }
}
/// A tiny value, and the step between rising ones, is less than this.
pub const TINY_VALUES: u64 = 3;

weighted_choice! {
    /// Which number is inserted into a string.
    Digits {
        Literal: 1,
        TypeLimit: 1,
        AnySize: 1,
        Small: 1,
    }
}

// Pointers

weighted_choice! {
    /// What becomes of a pointer. One that moves along an array, or holds an integer, moves for every option but `Alias`.
    PointerChange {
        Null: 2,
        Fresh: 3,
        NewNode: 1,
        Misalign: 1,
        Variable: 1,
        MoveOrAlias: 1,
        Alias: 3,
    }
}
/// How often a pointer that has an object gets a fresh one.
pub const REPLACES_TARGET: Odds = Odds(1, 3);
/// A pointer moves by up to so many elements at a time, and no further into its array than so many.
pub const POINTER_STEP: u32 = 2;
pub const FURTHEST_ELEMENT: u32 = 0xFF;
/// How many objects are drawn in search of one to alias, and how many members of a struct are looked at.
pub const ALIAS_DRAWS: usize = 4;
pub const ALIASED_MEMBER_LIMIT: usize = 32;
pub const STRUCT_IS_ARRAY: Odds = Odds(1, 4);

// Stubs and registers

pub const CHANGES_REGISTER: Odds = Odds(1, 3);
/// The call to change is among the first 2^n, for some n in this range.
pub const EARLY_CALL_BITS: Range<u8> = 2..8;

weighted_choice! {
    /// What one call of a stub does besides returning.
    StubChange {
        Stop: 1,
        Write: 1,
        SideEffect: 1,
        RepeatAnswer: 1,
    }
}

// Sequences of calls

/// How often a variant changes the calls: for a lone call of a function without hidden state, and otherwise.
pub const STARTS_SEQUENCE: Odds = Odds(1, 16);
pub const CHANGES_SEQUENCE: Odds = Odds(1, 5);
pub const LONGEST_SEQUENCE: usize = 24;
/// The literals that may be taken for how often to repeat a call.
pub const REPETITIONS: RangeInclusive<u64> = 3..=10_000;

weighted_choice! {
    /// How the calls before the last one change.
    SequenceChange {
        Remove: 1,
        CountUp: 1,
        Repeat: 1,
        CallStateSetter: 3,
        ChangeObjects: 2,
    }
}
/// How often an added call starts from nothing, and not from an input of its function's own search.
pub const ADDS_BLANK_CALL: Odds = Odds(1, 4);

// Objects that other functions make

/// How often a variant of a genuine input changes them.
pub const CHANGES_OBJECTS: Odds = Odds(1, 4);
/// How often that is for an argument of the last call, and not for any pointer that the run read.
pub const TAKES_ARGUMENT: Odds = Odds(3, 4);
weighted_choice! {
    /// Where a pointer's object comes from.
    ObjectChange {
        Make: 10,
        WorkOn: 5,
        Find: 2,
        Share: 1,
    }
}
/// How often an object comes from a new call of a maker, and not from a known recipe.
pub const CALLS_MAKER_ANEW: Odds = Odds(1, 8);
/// The same for a part, which comes from a new whole.
pub const ENTERS_ANEW: Odds = Odds(1, 2);
/// How often the result of a function that takes and returns the object takes its place.
pub const KEEPS_RETURNED_OBJECT: Odds = Odds(1, 2);
/// A pointer to a type for which the headers name devices gets something else.
pub const FORGES_DEVICE: Odds = Odds(1, 8);
