//! The C front end: from a source file, or C text in a table, to the intermediate representation.

mod error;

use std::path::PathBuf;
use std::process::Command;

pub use error::{ExpressionError, LoadError, Warning};

use crate::ir::{BitField, FunctionId, Program, TypeId, VariableId};

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Like `includes` and `links`, absolute or relative to the current directory of this process.
    pub source: PathBuf,
    /// Where the compiler runs, so that relative paths in `cflags` start here. Empty for the current directory.
    pub directory: PathBuf,
    pub cflags: Vec<String>,
    /// Placed after the unit, in the same translation unit.
    pub includes: Vec<PathBuf>,
    /// Translation units of their own, joined to the unit by their external names.
    pub links: Vec<PathBuf>,
}

/// A C file that has been read. Asking it for a function or an expression may add to its program; ids stay valid.
pub struct Unit {
    pub program: Program,
    pub warnings: Vec<Warning>,
    /// Every file that the preprocessor read, in the order of first use.
    pub dependencies: Vec<Dependency>,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    /// Absolute.
    pub path: PathBuf,
    pub is_system: bool,
}

/// What the compiler's predefined macros say of it and of the machine that it builds for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub is_clang: bool,
    pub is_x86_64: bool,
    pub char_is_signed: bool,
}

/// A name that an expression may use beside those of the unit, which it hides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub name: String,
    pub ty: TypeId,
}

/// C text, compiled into functions whose parameters are the bindings. A struct, a union or an array is passed by
/// address, and is not copied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expression {
    /// Arrays and functions have not decayed.
    pub ty: TypeId,
    /// The bits of the value, if it is a scalar known without running anything. Addresses count.
    pub constant: Option<u64>,
    /// Returns the value, with arrays and functions decayed.
    pub value: FunctionId,
    /// For an lvalue, unless it is a scalar binding itself.
    pub place: Option<Place>,
    /// The positions of the bindings that the text uses, in ascending order.
    pub used_bindings: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// Returns the address; for a bit-field, that of the byte with its lowest bit.
    pub address: FunctionId,
    pub constant_address: Option<u64>,
    pub field: Option<BitField>,
}

/// The user's C compiler: `$CC`, which may have arguments, or else `gcc`.
pub fn compiler() -> Command {
    let words = std::env::var("CC").ok().and_then(|text| shlex::split(&text)).unwrap_or_default();
    let mut command = Command::new(words.first().map_or("gcc", String::as_str));
    command.args(words.iter().skip(1));
    command
}

impl Unit {
    pub fn load(options: &LoadOptions) -> Result<Self, LoadError> {
        Err(LoadError::Limit { path: options.source.clone(), line: 1, message: "C cannot be read yet".to_owned() })
    }

    /// The function, declared or defined, that this name means at the end of the unit, through macros too.
    pub fn function(&mut self, _name: &str) -> Option<FunctionId> {
        None
    }

    /// The same for a variable.
    pub fn variable(&mut self, _name: &str) -> Option<VariableId> {
        None
    }

    /// The functions, variables, enum constants and macros known at the end of the unit, sorted.
    pub fn names(&self) -> Vec<String> {
        Vec::new()
    }

    /// Only the functions among [`Self::names`].
    pub fn function_names(&self) -> Vec<String> {
        Vec::new()
    }

    pub fn is_macro(&self, _name: &str) -> bool {
        false
    }

    /// The type that a type name such as `struct job *` spells.
    pub fn type_named(&mut self, text: &str) -> Result<TypeId, ExpressionError> {
        Err(ExpressionError::Unsupported(text.to_owned()))
    }

    /// Compiles C text as if it stood at the end of the unit.
    pub fn expression(&mut self, text: &str, _bindings: &[Binding]) -> Result<Expression, ExpressionError> {
        Err(ExpressionError::Unsupported(text.to_owned()))
    }
}
