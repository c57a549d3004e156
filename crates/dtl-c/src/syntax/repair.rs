//! Rewrites the C that lang-c refuses or misreads into equivalent C that it parses correctly.

use super::TypedefTest;
use super::attribute::{self, Treatment, starts_standard};
use crate::text::literal;
use crate::text::token::{Kind, Name, Token, after_group, text_at};

/// Stands for the `&&` of `&&label`.
pub const ADDRESS_OF_LABEL: &str = "&&label";
/// Stands for the `goto` of `goto *target`.
pub const COMPUTED_GOTO: &str = "goto*";
/// Stands for the middle operand of `a ?: b`.
pub const OMITTED: &str = "omitted";

/// Instructions that do nothing that one thread could see.
const IDLE_INSTRUCTIONS: [&str; 10] =
    ["nop", "rep", "pause", "mfence", "lfence", "sfence", "dmb", "dsb", "isb", "yield"];

const TYPE_KEYWORDS: [&str; 21] = [
    "void",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "_Bool",
    "_Complex",
    "struct",
    "union",
    "enum",
    "typeof",
    "__typeof__",
    "_Atomic",
    "__int128",
    "__auto_type",
    "_Float16",
    "__builtin_va_list",
];
const OTHER_SPECIFIERS: [&str; 10] =
    ["static", "extern", "register", "auto", "typedef", "const", "volatile", "inline", "_Noreturn", "_Thread_local"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Declaration,
    Body,
    Expression,
}

/// Adds to `ignored` the attributes that it leaves out although they may matter.
pub fn repair(input: &[Token], context: Context, is_typedef: TypedefTest, ignored: &mut Vec<Token>) -> Vec<Token> {
    let mut repair = Repair {
        input,
        position: 0,
        context,
        output: Vec::with_capacity(input.len()),
        open: Vec::new(),
        moved: Vec::new(),
        ignored,
        control_end: None,
        definition_end: None,
        label: None,
        local_labels: Vec::new(),
    };
    while repair.position < input.len() {
        repair.step();
    }
    if context == Context::Declaration {
        repair.supply_int(is_typedef);
    }
    repair.output
}

enum Bracket {
    /// The parentheses of `if`, `for`, `while` or `switch`.
    Control,
    Block,
    /// With the attributes that belong behind its closing brace.
    Record(Vec<Token>),
    Enum(Vec<Token>),
    Other,
}

/// A label whose colon is still to come.
struct OpenLabel {
    depth: usize,
    /// The `?` in it that still wait for their own colons.
    questions: usize,
}

struct Repair<'a> {
    input: &'a [Token],
    position: usize,
    context: Context,
    output: Vec<Token>,
    open: Vec<Bracket>,
    /// Attributes that stood right behind `struct`, `union` or `enum`.
    moved: Vec<Token>,
    ignored: &'a mut Vec<Token>,
    /// The length of the output behind the last `Bracket::Control`.
    control_end: Option<usize>,
    /// The same for the last definition of a struct, a union or an enum.
    definition_end: Option<usize>,
    label: Option<OpenLabel>,
    /// Each name that `__label__` declared, with the depth of its block and the unique name that replaces it.
    local_labels: Vec<(Name, usize, String)>,
}

impl Repair<'_> {
    fn ahead(&self, distance: usize) -> &str {
        text_at(self.input, self.position + distance)
    }

    fn previous(&self, distance: usize) -> &str {
        self.output.len().checked_sub(distance).map_or("", |position| &self.output[position].text)
    }

    /// Adds tokens, given with spaces between them, in the place of the current one.
    fn insert(&mut self, texts: &str) {
        let model = &self.input[self.position.min(self.input.len() - 1)];
        self.output.extend(made_up(model, texts));
    }

    fn in_block(&self) -> bool {
        matches!(self.open.last(), Some(Bracket::Block))
    }

    fn starts_block_item(&self) -> bool {
        self.in_block() && matches!(self.previous(1), ";" | "{" | "}")
    }

    fn starts_statement(&self) -> bool {
        self.starts_block_item()
            || self.in_block() && matches!(self.previous(1), ":" | "else" | "do")
            || self.control_end == Some(self.output.len())
    }

    fn step(&mut self) {
        let token = &self.input[self.position];
        let in_record = matches!(self.open.last(), Some(Bracket::Record(_)));
        match (&*token.text, self.ahead(1)) {
            ("__attribute__", "(") => return self.gnu_attributes(),
            ("[", "[") => return self.standard_attributes(),
            ("asm" | "__asm__", "(" | "volatile" | "inline" | "goto") if self.starts_statement() => {
                return self.assembly();
            }
            ("__label__", _) => return self.declare_labels(),
            (";", _) if in_record && matches!(self.previous(1), ";" | "{") => {}
            // C23's `(constexpr int){5}`.
            ("static", "const") if self.previous(1) == "(" && self.previous(2) != "for" => {}
            ("(" | "[" | "{", _) => self.open_bracket(),
            (")" | "]" | "}", _) => self.close_bracket(),
            ("goto", "*") => self.insert(COMPUTED_GOTO),
            ("&&", _) if self.expects_operand() => self.insert(ADDRESS_OF_LABEL),
            (":", _) if self.previous(1) == "enum" || self.previous(2) == "enum" => return self.underlying_type(),
            ("auto", _) if self.ahead(2) == "=" => self.insert("__auto_type"),
            ("?" | ":", _) => self.question_or_colon(),
            ("sizeof", "(") if text_at(self.input, after_group(self.input, self.position + 1)) == "{" => {
                return self.size_of_compound_literal();
            }
            _ if token.kind == Kind::Name => self.name(),
            _ => self.output.push(token.clone()),
        }
        self.position += 1;
    }

    fn expects_operand(&self) -> bool {
        self.output.last().is_some_and(|last| match &*last.text {
            ")" => self.previous(2) == "*" && !self.closes_size_of(),
            "]" | "}" | "++" | "--" => false,
            text => last.kind == Kind::Punctuator || text == "return",
        })
    }

    fn closes_size_of(&self) -> bool {
        let mut depth = 0;
        let mut earlier = self.output.iter().rev().skip_while(|token| {
            depth += token.nesting();
            depth < 0
        });
        earlier.nth(1).is_some_and(|token| token.kind == Kind::Name && !token.is("return"))
    }

    fn name(&mut self) {
        let token = &self.input[self.position];
        let is_label = token.is("case") || self.ahead(1) == ":";
        if is_label && self.starts_block_item() {
            self.label = Some(OpenLabel { depth: self.open.len(), questions: 0 });
        }
        // `register i;`
        let follows_storage = matches!(self.previous(1), "register" | "static" | "auto" | "extern");
        if follows_storage
            && matches!(self.previous(2), ";" | "{" | ")")
            && matches!(self.ahead(1), ";" | "," | "=" | "[")
        {
            self.insert("int");
        }
        let names_label = matches!(self.previous(1), "goto" | ADDRESS_OF_LABEL) || is_label && self.starts_statement();
        match self.local_labels.iter().rfind(|(name, ..)| names_label && *name == token.text) {
            Some((.., unique)) => self.output.push(token.with_text(Kind::Name, unique)),
            None => self.output.push(token.clone()),
        }
    }

    /// A label in a block gets an empty statement: a declaration or a brace may follow, and stacked labels stay flat.
    fn question_or_colon(&mut self) {
        let token = &self.input[self.position];
        self.output.push(token.clone());
        if token.is("?") && self.ahead(1) == ":" {
            self.output.push(token.with_text(Kind::Number, OMITTED));
        }
        match self.label.as_mut().filter(|label| label.depth == self.open.len()) {
            Some(label) if token.is("?") => label.questions += 1,
            Some(label) if label.questions > 0 => label.questions -= 1,
            Some(_) => {
                self.label = None;
                self.insert(";");
            }
            None => {}
        }
    }

    /// The type in C23's `enum e : short {` becomes an attribute. Without the brace, the colon starts a bit-field's width.
    fn underlying_type(&mut self) {
        let (colon, rest) = (&self.input[self.position], &self.input[self.position + 1..]);
        let length = rest.iter().take_while(|token| token.kind == Kind::Name).count();
        if text_at(rest, length) == "{" {
            self.moved.extend(
                made_up(colon, "__attribute__ ( ( underlying ( sizeof (").chain(rest[..length].iter().cloned()),
            );
            self.moved.extend(made_up(colon, ") ) ) )"));
            self.position += length;
        } else {
            self.output.push(colon.clone());
        }
        self.position += 1;
    }

    fn open_bracket(&mut self) {
        let token = &self.input[self.position];
        let has_tag = self.output.last().is_some_and(|last| last.kind == Kind::Name);
        let keywords = [self.previous(1), if has_tag { self.previous(2) } else { "" }];
        let is_body = self.output.is_empty() && self.context == Context::Body;
        let bracket = match &*token.text {
            "(" if matches!(self.previous(1), "if" | "for" | "while" | "switch") => Bracket::Control,
            "{" if keywords.contains(&"struct") || keywords.contains(&"union") => {
                Bracket::Record(std::mem::take(&mut self.moved))
            }
            "{" if keywords.contains(&"enum") => Bracket::Enum(std::mem::take(&mut self.moved)),
            "{" if is_body || self.previous(1) == "(" || self.starts_statement() => Bracket::Block,
            _ => Bracket::Other,
        };
        // lang-c takes `{}` as an initialiser, but not as a compound literal.
        let is_empty_literal = matches!(bracket, Bracket::Other) && self.previous(1) == ")" && self.ahead(1) == "}";
        self.moved.clear();
        self.open.push(bracket);
        self.output.push(token.clone());
        if is_empty_literal {
            self.insert("0");
        }
    }

    fn close_bracket(&mut self) {
        let token = &self.input[self.position];
        let bracket = self.open.pop();
        let is_record = matches!(bracket, Some(Bracket::Record(_)));
        if is_record && !matches!(self.previous(1), ";" | "{") {
            self.insert(";");
        }
        self.output.push(token.clone());
        self.local_labels.retain(|&(_, depth, _)| depth <= self.open.len());
        match bracket {
            Some(Bracket::Control) => self.control_end = Some(self.output.len()),
            Some(Bracket::Record(attributes) | Bracket::Enum(attributes)) => {
                self.output.extend(attributes);
                self.definition_end = Some(self.output.len());
            }
            _ => {}
        }
        if is_record && token.pack != 0 {
            self.insert(&format!("__attribute__ ( ( pack ( {} ) ) )", token.pack));
        }
    }

    /// Repairs an expression that stands inside another construct.
    fn inner(&mut self, tokens: &[Token]) -> Vec<Token> {
        repair(tokens, Context::Expression, &|_| false, self.ignored)
    }

    /// Reads the group of attributes that opens here, and gives those that we follow in the GNU spelling.
    fn followed_attributes(&mut self, open: usize, is_on_type: bool) -> Vec<Token> {
        let (attributes, end) = attribute::group(self.input, open);
        let (model, mut kept) = (&self.input[self.position], Vec::new());
        for attribute in attributes {
            match if is_on_type { attribute.treatment_on_type() } else { attribute.treatment() } {
                Treatment::Followed => {
                    kept.extend(made_up(model, &format!("__attribute__ ( ( {}", attribute.name)));
                    kept.extend(self.inner(attribute.arguments));
                    kept.extend(made_up(model, ") )"));
                }
                Treatment::Harmless => {}
                Treatment::Ignored => self.ignored.push(attribute.token),
            }
        }
        self.position = end;
        kept
    }

    fn follows_tag_keyword(&self, distance: usize) -> bool {
        matches!(self.previous(distance), "struct" | "union" | "enum")
    }

    fn gnu_attributes(&mut self) {
        let kept = self.followed_attributes(self.position + 1, false);
        if self.follows_tag_keyword(1) {
            self.moved.extend(kept);
        } else if self.context == Context::Declaration && self.position >= self.input.len() {
            // clang allows attributes between a function's head and its body, and lang-c does not.
            self.output.splice(0..0, kept);
        } else {
            self.output.extend(kept);
        }
    }

    /// What `[[...]]` applies to depends on where it stands (C23 6.7.13.1).
    fn standard_attributes(&mut self) {
        let mut end = self.position;
        while starts_standard(self.input, end) {
            end = after_group(self.input, end);
        }
        let is_keyword = TYPE_KEYWORDS.contains(&self.previous(1)) || OTHER_SPECIFIERS.contains(&self.previous(1));
        let follows_declared_name = self.output.last().is_some_and(|last| last.kind == Kind::Name)
            && !is_keyword
            && !self.follows_tag_keyword(2)
            && matches!(
                text_at(self.input, end),
                "(" | "[" | "=" | "," | ";" | ")" | ":" | "__attribute__" | "__asm__" | "asm"
            );
        let starts_declaration = matches!(self.previous(1), "" | ";" | "{" | "(" | ",")
            || self.starts_block_item() && self.definition_end != Some(self.output.len());
        let is_on_type = !follows_declared_name && !starts_declaration && !self.follows_tag_keyword(1);
        let mut kept = Vec::new();
        while self.position < end {
            kept.extend(self.followed_attributes(self.position, is_on_type));
        }
        if self.follows_tag_keyword(1) {
            self.moved.extend(kept);
        } else if let Some(name) = self.output.pop_if(|_| follows_declared_name && !kept.is_empty()) {
            // `x [[gnu::weak]]` becomes `(__attribute__((weak)) x)`.
            self.output.extend(made_up(&name, "(").chain(kept).chain([name.clone()]).chain(made_up(&name, ")")));
        } else {
            self.output.extend(kept);
        }
    }

    /// This is assembly for the machine itself, in a program for Linux: `firmware` has replaced any other.
    /// An `asm` statement that only waits or orders memory becomes a barrier, and any other a call that ends the path.
    fn assembly(&mut self) {
        let open = (self.position..self.input.len()).find(|&at| self.input[at].is("(")).unwrap_or(self.position);
        let end = after_group(self.input, open);
        let operands = &self.input[open..end];
        let (template, rest) =
            operands.split_at(operands.iter().position(|token| token.is(":")).unwrap_or(operands.len()));
        let template: String = template.iter().filter_map(|token| Some(literal::parts(&token.text)?.1)).collect();
        let template = literal::unescaped(&template).to_lowercase();
        let mut instructions = template.split([';', '\n']).filter_map(|line| line.split_whitespace().next());
        let has_output = rest.iter().any(|token| token.text.starts_with("\"="));
        if has_output || !instructions.all(|name| IDLE_INSTRUCTIONS.contains(&name)) {
            self.insert("__builtin_dtl_assembly ( )");
        } else {
            self.insert("__builtin_dtl_barrier ( )");
        }
        self.position = end;
    }

    fn declare_labels(&mut self) {
        self.position += 1;
        while let Some(token) = self.input.get(self.position).filter(|token| !token.is(";")) {
            self.local_labels.push((token.text.clone(), self.open.len(), format!("{}${}", token.text, self.position)));
            self.position += 1;
        }
    }

    /// `sizeof (int[]){1, 2}` needs parentheses around the literal.
    fn size_of_compound_literal(&mut self) {
        let end = after_group(self.input, after_group(self.input, self.position + 1));
        self.insert("sizeof (");
        let literal = self.inner(&self.input[self.position + 1..end]);
        self.output.extend(literal);
        self.position = end - 1;
        self.insert(")");
        self.position = end;
    }

    /// C89's `static count;` and `main() {`.
    fn supply_int(&mut self, is_typedef: TypedefTest) {
        let mut position = 0;
        while let Some(token) = self.output.get(position) {
            if token.is("__attribute__") {
                position = after_group(&self.output, position + 1);
            } else if OTHER_SPECIFIERS.contains(&&*token.text) {
                position += 1;
            } else {
                let is_declarator = matches!(text_at(&self.output, position + 1), "(" | ";" | "," | "=" | "[");
                let is_name =
                    token.kind == Kind::Name && !TYPE_KEYWORDS.contains(&&*token.text) && !is_typedef(&token.text);
                if token.is("*") || is_name && is_declarator {
                    self.output.insert(position, token.with_text(Kind::Name, "int"));
                }
                return;
            }
        }
    }
}

fn made_up(model: &Token, texts: &str) -> impl Iterator<Item = Token> {
    texts.split(' ').map(|text| {
        let kind = match text.as_bytes()[0] {
            b'0'..=b'9' => Kind::Number,
            b'a'..=b'z' | b'_' => Kind::Name,
            _ => Kind::Punctuator,
        };
        model.with_text(kind, text)
    })
}
