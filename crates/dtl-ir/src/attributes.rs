//! What attributes and pragmas say about a function or a variable.

use super::VariableId;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// Another file may replace its definition. If it has none, its address may be NULL.
    pub is_weak: bool,
    /// For a weak symbol that code uses and nobody defines: the flag that says whether it is there.
    pub presence: Option<VariableId>,
    /// The compiler copies the function into its callers even without optimisation, so no call of it is left.
    pub is_always_inline: bool,
    /// Set for a function that runs before `main`. Lower numbers run first.
    pub constructor_priority: Option<u32>,
    /// The linker section that the source asks for.
    pub section: Option<String>,
    /// Its other names. Code that uses one of them refers to this function or variable.
    pub aliases: Vec<Alias>,
    /// An attribute whose effect we do not model, on this function or variable or on anything that its text names.
    /// Nothing may be proved about code that runs or touches it.
    pub ignored: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    pub name: String,
    pub is_weak: bool,
}

impl Attributes {
    /// The priority of a constructor that states none. It runs after all that do.
    pub const DEFAULT_PRIORITY: u32 = 65535;

    /// Whether a use of it may reach another definition in the finished product.
    pub fn is_replaceable(&self) -> bool {
        self.is_weak || self.aliases.iter().any(|alias| alias.is_weak)
    }
}
