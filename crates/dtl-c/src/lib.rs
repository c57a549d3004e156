//! The C front end: from a source file, or C text in a table, to the intermediate representation.
//!
//! `text` makes tokens, `syntax` parses them, `check` gives the trees their meaning, and `lower` makes blocks of them.

mod check;
mod declarations;
mod error;
mod firmware;
mod flags;
mod ignored;
mod layout;
pub mod library;
mod linkage;
mod load;
mod lower;
mod section;
mod symbols;
mod syntax;
mod table;
mod target;
mod text;
mod toolchain;
mod tree;
mod unread;
mod versions;

use std::path::PathBuf;

use rustc_hash::FxHashMap;

pub use declarations::{Declaration, Meaning, SourceLine};
pub use error::{ExpressionError, LoadError, Warning};
pub use firmware::{INTERRUPT_POINT, Region, Rewriting, Site, SiteKind, is_processor_register};
pub use flags::{is_harmless_flag, lists_flag};
pub use linkage::{ExternalNames, WEAK_PREFIX};
pub use table::{Binding, Expression, Place};
pub use target::{Processor, Target};
pub use text::preprocess::{LinkedTexts, complaint, preprocessed, reading_flags};
pub use toolchain::Toolchain;
pub use unread::Unread;
pub use versions::CommonLayout;

use dtl_ir::{FunctionId, Program, TypeId, VariableId};
use symbols::{Symbol, Symbols};
use text::macros::Macros;
use text::token::Token;

/// Enough for the deepest text that the parser's limits let through. Only the part that is used takes memory.
const STACK_BYTES: usize = 512 << 20;
/// Text with at most this many tokens cannot nest deeply enough to overflow an ordinary stack.
const MOST_SHALLOW_TOKENS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    pub toolchain: Toolchain,
    /// Like `includes` and `links`, absolute or relative to the current directory of this process.
    pub source: PathBuf,
    /// Where the compiler runs, so that relative paths in `cflags` start here. Empty for the current directory.
    pub directory: PathBuf,
    pub cflags: Vec<String>,
    /// Placed after the unit, in the same translation unit.
    pub includes: Vec<PathBuf>,
    /// Translation units of their own, joined to the unit by their external names.
    pub links: Vec<Link>,
    pub regions: Vec<Region>,
    /// Whether the unit is to call [`INTERRUPT_POINT`].
    pub has_interrupt_point: bool,
    pub common_layouts: Vec<CommonLayout>,
    pub linked_texts: LinkedTexts,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub path: PathBuf,
    /// Like those of [`LoadOptions`], and in their place.
    pub cflags: Vec<String>,
}

/// A C file that has been read. Asking it for a function or an expression may add to its program; ids stay valid.
pub struct Unit {
    pub program: Program,
    pub warnings: Vec<Warning>,
    pub unread: Vec<Unread>,
    /// Every file that the preprocessor read, in the order of first use.
    pub dependencies: Vec<Dependency>,
    /// A hash of its preprocessed text, and the same for each link.
    pub digest: u64,
    pub link_digests: Vec<u64>,
    /// The compiler that read it, which is the one to build it with.
    pub toolchain: Toolchain,
    pub target: Target,
    pub regions: Vec<Region>,
    /// The function that runs before each read of a `volatile`, if there is an [`INTERRUPT_POINT`].
    pub poll: Option<FunctionId>,
    /// The functions with assembly or an empty endless loop.
    pub adapted_functions: Vec<FunctionId>,
    /// Where a rewritten copy can count what runs.
    pub sites: Vec<Site>,
    assembly_stubs: firmware::AssemblyStubs,
    dialect: target::Dialect,
    common_layouts: Vec<CommonLayout>,
    /// The macros that are defined at the end of the unit.
    macros: Macros,
    symbols: Symbols,
    expressions: FxHashMap<(String, Vec<Binding>), Result<Expression, ExpressionError>>,
    named_types: FxHashMap<String, Result<TypeId, ExpressionError>>,
    /// We met something that may be invalid C, so the compiler has to check the file.
    is_in_doubt: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    /// Absolute.
    pub path: PathBuf,
    pub is_system: bool,
}

impl Unit {
    pub fn load(options: &LoadOptions) -> Result<Self, LoadError> {
        on_large_stack(|| Self::read(options))
    }

    /// Reads only as much of a source as it takes to tell this.
    pub fn external_names(options: &LoadOptions) -> Result<ExternalNames, LoadError> {
        on_large_stack(|| Ok(Self::declared(options)?.0.sort_external_names()))
    }

    /// The function, declared or defined, that this name means at the end of the unit, through macros too.
    pub fn function(&mut self, name: &str) -> Option<FunctionId> {
        let Symbol::Function(key, _) = self.symbol_named(name)? else { return None };
        let function = self.reach_function(key);
        Some(self.settled(function))
    }

    /// The same for a variable.
    pub fn variable(&mut self, name: &str) -> Option<VariableId> {
        let Symbol::Variable(key, _) = self.symbol_named(name)? else { return None };
        let variable = self.reach_variable(key);
        Some(self.settled(variable))
    }

    /// The functions, variables, enum constants and macros known at the end of the unit, sorted.
    pub fn names(&self) -> Vec<String> {
        let mut names = self.names_of(|symbol| !matches!(symbol, Symbol::Typedef(_)));
        names.extend(self.macros.names().map(|name| name.to_string()));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Only the functions among [`Self::names`].
    pub fn function_names(&self) -> Vec<String> {
        let mut names = self.names_of(|symbol| matches!(symbol, Symbol::Function(..)));
        names.sort_unstable();
        names.dedup();
        names
    }

    pub fn is_macro(&self, name: &str) -> bool {
        self.macros.contains(name)
    }

    /// The macros without parameters whose expansion has a `*` and a number, as the name of a device has. They are sorted.
    pub fn macros_like_devices(&self) -> Vec<String> {
        let is_like_device = |name: &&text::token::Name| {
            let has_parameters = self.macros.definition(name).is_some_and(|text| text.starts_with('('));
            let tokens = self.macros.expand(&text::token::tokenize(name)).unwrap_or_default();
            !has_parameters
                && tokens.len() < 200
                && !tokens.iter().any(|token| self.is_function_or_variable(&token.text))
                && tokens.windows(2).any(|pair| pair[0].is("*") && pair[1].is(")"))
                && tokens.iter().any(|token| token.kind == text::token::Kind::Number)
        };
        let mut names: Vec<String> = self.macros.names().filter(is_like_device).map(|name| name.to_string()).collect();
        names.sort_unstable();
        names
    }

    /// The macros without parameters that have this text in their names.
    pub fn macros_with(&self, part: &str) -> Vec<String> {
        let is_plain = |name: &str| self.macros.definition(name).is_some_and(|text| !text.starts_with('('));
        let mut names: Vec<String> = self
            .macros
            .names()
            .filter(|name| name.contains(part) && is_plain(name))
            .map(|name| name.to_string())
            .collect();
        names.sort_unstable();
        names
    }

    fn is_function_or_variable(&self, name: &str) -> bool {
        matches!(self.symbols.translations[0].scope.names.get(name), Some(Symbol::Function(..) | Symbol::Variable(..)))
    }

    /// Whether the unit's own text, with its headers, declares this name at file scope.
    pub fn declares(&self, name: &str) -> bool {
        self.symbols.translations[0].scope.names.contains_key(name)
    }

    /// The type that a type name such as `struct job *` spells.
    pub fn type_named(&mut self, text: &str) -> Result<TypeId, ExpressionError> {
        if let Some(known) = self.named_types.get(text) {
            return known.clone();
        }
        let (_, tokens) = self.expanded(text, &[])?;
        let ty = on_stack_for(&tokens, || self.compile_type(text, &tokens));
        let ty = self.settled(ty);
        self.named_types.entry(text.to_owned()).or_insert(ty).clone()
    }

    /// Compiles C text as if it stood at the end of the unit.
    pub fn expression(&mut self, text: &str, bindings: &[Binding]) -> Result<Expression, ExpressionError> {
        let key = (text.to_owned(), bindings.to_vec());
        if let Some(known) = self.expressions.get(&key) {
            return known.clone();
        }
        let (copy, tokens) = self.expanded(text, bindings)?;
        let expression = on_stack_for(&tokens, || self.compile_expression(text, (copy, &tokens), bindings));
        let expression = self.settled(expression);
        self.expressions.entry(key).or_insert(expression).clone()
    }

    fn names_of(&self, is_wanted: impl Fn(&Symbol) -> bool) -> Vec<String> {
        let own = &self.symbols.translations[0];
        let symbols = own.scope.names.iter().chain(&own.inner_names);
        let wanted = symbols.filter(|(name, symbol)| is_wanted(symbol) && !name.starts_with(WEAK_PREFIX));
        wanted.map(|(name, _)| name.to_string()).collect()
    }

    /// Lowers the functions that were reached on the way to this result.
    fn settled<T>(&mut self, result: T) -> T {
        if !self.symbols.unsettled_functions.is_empty() || !self.symbols.unsettled_variables.is_empty() {
            on_large_stack(|| self.settle());
        }
        result
    }
}

/// Most cells of a table are a few tokens, and a thread for each would cost more than the work.
fn on_stack_for<T: Send>(tokens: &[Token], work: impl FnOnce() -> T + Send) -> T {
    if tokens.len() <= MOST_SHALLOW_TOKENS { work() } else { on_large_stack(work) }
}

/// The parser and the passes behind it recurse as deeply as the text nests.
fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("the system can start a thread").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The tokens of C text that is not preprocessed, each with its offset. Comments and directives are left out.
pub fn spellings(text: &str) -> Vec<(usize, String)> {
    let mut is_directive = false;
    let blanked = text.split_inclusive('\n').map(|line| {
        let is_blanked = is_directive || line.trim_start().starts_with('#');
        is_directive = is_blanked && line.trim_end().ends_with('\\');
        // A comment that starts on such a line may end on a later one.
        let kept = if is_blanked { line.find("/*").unwrap_or(line.len()) } else { 0 };
        " ".repeat(kept) + &line[kept..]
    });
    let tokens = text::token::tokenize(&blanked.collect::<String>());
    tokens.into_iter().map(|token| (token.span.start as usize, token.text.to_string())).collect()
}
