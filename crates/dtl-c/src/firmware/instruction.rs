//! The instructions whose meaning we know, as C: those behind the CMSIS intrinsics, and behind avr-libc's macros.

use super::PROCESSOR_PREFIX;
use super::assembly::{OPERAND, Statement};

/// These wait, hint or order memory.
const IDLE: &str = "nop pause yield wfi wfe sev dmb dsb isb clrex mfence lfence sfence fence fence.i wdr sleep";
/// A statement that has only these, and a branch back, counts down to pass the time.
const COUNTING: &str = "dec sbiw subi sbci subs bne brne";
/// The special registers of a Cortex-M, each with the bits that it keeps.
const SPECIAL_REGISTERS: [(&str, u32); 10] = [
    ("primask", 1),
    ("faultmask", 1),
    ("basepri", 0xFF),
    ("control", 7),
    ("ipsr", 0x1FF),
    ("apsr", 0xF80F_0000),
    ("xpsr", u32::MAX),
    ("msp", !3),
    ("psp", !3),
    ("fpscr", 0xF7C0_009F),
];
/// The stub whose answer says that an exclusive store has failed.
pub(super) const EXCLUSIVE_STORE: &str = "asm_strex_fails";
/// An AVR's status register, with the bit that allows interrupts on top.
const STATUS_REGISTER: &str = "(*(volatile unsigned char *)0x5F)";

pub(super) struct Instruction {
    /// In lower case, like the arguments.
    pub mnemonic: String,
    arguments: Vec<String>,
}

/// Without labels, comments and the assembler's directives.
pub(super) fn parse(template: &str) -> Vec<Instruction> {
    let lines =
        template.lines().map(|line| line.split("/*").next().unwrap_or_default().split('@').next().unwrap_or_default());
    let instruction = |text: &str| {
        let is_label = |(name, _): &(&str, &str)| !name.trim().contains(char::is_whitespace);
        let text = text.split_once(':').filter(is_label).map_or(text, |(_, rest)| rest).trim().to_lowercase();
        let (mnemonic, arguments) = text.split_once(char::is_whitespace).unwrap_or((&text, ""));
        let arguments = arguments.split(',').map(|own| own.trim().to_owned()).filter(|own| !own.is_empty()).collect();
        let is_directive = mnemonic.is_empty() || [".syntax", ".align", ".thumb"].contains(&mnemonic);
        (!is_directive).then(|| Instruction { mnemonic: mnemonic.to_owned(), arguments })
    };
    lines.flat_map(|line| line.split(';')).filter_map(instruction).collect()
}

/// Stores a value in the operand at this position.
pub(super) fn assignment(position: usize, value: &str) -> String {
    format!("{OPERAND}{position} = (__typeof__({OPERAND}{position} + 0))({value});")
}

fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}

/// C statements that do what it does; `None` if it has an instruction that we do not know.
pub(super) fn model(statement: &Statement) -> Option<String> {
    let mnemonics = || statement.instructions.iter().map(|own| own.mnemonic.as_str());
    if mnemonics().any(|name| name == "lpm") {
        return flash_read(statement, mnemonics().filter(|&name| name == "lpm").count());
    }
    if mnemonics().any(|name| matches!(name, "bne" | "brne"))
        && mnemonics().all(|name| lists(COUNTING, name) || name == "nop")
    {
        return Some((0..statement.output_count).map(|position| assignment(position, "0")).collect());
    }
    // An input whose constraint is a number starts in the register of that output.
    let tied = statement.operands.iter().enumerate().filter_map(|(position, own)| {
        let output = own.constraint.parse().ok().filter(|&output| output < statement.output_count)?;
        Some(Some(assignment(output, &format!("{OPERAND}{position}"))))
    });
    tied.chain(statement.instructions.iter().map(|own| translate(statement, own))).collect()
}

/// avr-libc's `pgm_read_byte` and its kin. The first output gets so many bytes from the address in the first input.
fn flash_read(statement: &Statement, count: usize) -> Option<String> {
    let address = statement.output_count;
    (address > 0 && address < statement.operands.len()).then(|| {
        let byte = |at: usize| {
            format!("((unsigned char *)&{OPERAND}0)[{at}] = __builtin_dtl_flash((const unsigned char *){OPERAND}{address} + {at});")
        };
        (0..count).map(byte).collect()
    })
}

/// The position of the operand that `%1` or `%[name]` means.
fn operand(statement: &Statement, text: &str) -> Option<usize> {
    let text = text.strip_prefix('%')?;
    match text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(name) => {
            statement.operands.iter().position(|own| own.name.is_some_and(|own| own.eq_ignore_ascii_case(name)))
        }
        None => text.parse().ok().filter(|&position| position < statement.operands.len()),
    }
}

fn translate(statement: &Statement, Instruction { mnemonic, arguments }: &Instruction) -> Option<String> {
    let value = |text: &str| match text
        .strip_prefix('#')
        .filter(|digits| digits.starts_with(|first: char| first.is_ascii_digit()))
    {
        Some(number) => Some(number.to_owned()),
        None => {
            Some(format!("(unsigned)(unsigned long){OPERAND}{}", operand(statement, text.trim_start_matches('#'))?))
        }
    };
    let set = |text: &str, value: String| {
        Some(assignment(operand(statement, text).filter(|&position| position < statement.output_count)?, &value))
    };
    let special = |text: &str| {
        let (name, bits) = SPECIAL_REGISTERS.iter().find(|(name, _)| *name == text)?;
        Some((format!("{PROCESSOR_PREFIX}{name}"), bits))
    };
    // `%1` for an operand in memory, or `[%1]` for its address.
    let memory = |text: &str| match text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => {
            let ty = if mnemonic.ends_with('b') {
                "char"
            } else if mnemonic.ends_with('h') {
                "short"
            } else {
                "int"
            };
            Some(format!("(*(volatile unsigned {ty} *){OPERAND}{})", operand(statement, address)?))
        }
        None => Some(format!("{OPERAND}{}", operand(statement, text)?)),
    };
    let hidden = "__builtin_dtl_hidden";
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match (mnemonic.as_str(), &arguments[..]) {
        (name, _) if lists(IDLE, name) => Some(String::new()),
        ("cpsid" | "cpsie", [flag @ ("i" | "f")]) => {
            let (name, _) = special(if *flag == "i" { "primask" } else { "faultmask" })?;
            Some(format!("{name} = {};", u8::from(mnemonic == "cpsid")))
        }
        ("mrs" | "vmrs", [to, from]) => special(from).and_then(|(name, bits)| set(to, format!("{name} & {bits}u"))),
        ("msr", ["basepri_max", from]) => {
            let (old, _) = special("basepri")?;
            let new = format!("({} & 255)", value(from)?);
            Some(format!("if ({hidden}({new} - 1 < ({old} & 255) - 1)) {old} = {new};"))
        }
        ("msr" | "vmsr", [to, from]) => {
            special(to).and_then(|(name, bits)| Some(format!("{name} = {} & {bits}u;", value(from)?)))
        }
        ("mov" | "movs", [to, from]) => set(to, value(from)?),
        ("rev", [to, from]) => set(to, format!("__builtin_bswap32({})", value(from)?)),
        ("rev16", [to, from]) => set(to, format!("({0} & 0x00FF00FFu) << 8 | ({0} >> 8 & 0x00FF00FFu)", value(from)?)),
        ("revsh", [to, from]) => set(to, format!("(short)__builtin_bswap16({})", value(from)?)),
        ("clz", [to, from]) => set(to, format!("__builtin_clzll(2ULL * {} + 1) - 31", value(from)?)),
        ("rbit", [to, from]) => {
            let swap = |(count, bits): (u8, u32)| {
                format!("dtl_bits_ = (dtl_bits_ & {bits}u) << {count} | (dtl_bits_ >> {count} & {bits}u);")
            };
            let swaps = [(4, 0x0F0F_0F0F), (2, 0x3333_3333), (1, 0x5555_5555)].map(swap).concat();
            Some(format!(
                "{{ unsigned dtl_bits_ = __builtin_bswap32({}); {swaps} {} }}",
                value(from)?,
                set(to, "dtl_bits_".to_owned())?
            ))
        }
        ("ssat" | "usat", [to, width, from]) => {
            let top = format!("((1LL << ({} - {})) - 1)", value(width)?, u8::from(mnemonic == "ssat"));
            let bottom = if mnemonic == "ssat" { format!("(-1 - {top})") } else { "0".to_owned() };
            let (from, store) = (value(from)?, set(to, "dtl_held".to_owned())?);
            let limits = format!(
                "if ({hidden}(dtl_held > {top})) dtl_held = {top}; if ({hidden}(dtl_held < {bottom})) dtl_held = {bottom};"
            );
            Some(format!("{{ long long dtl_held = (int){from}; {limits} {store} }}"))
        }
        ("ldrex" | "ldrexb" | "ldrexh", [to, from]) => set(to, memory(from)?),
        ("strex" | "strexb" | "strexh", [status, from, to]) => {
            let (to, from, failed, stored) =
                (memory(to)?, value(from)?, set(status, "1".to_owned())?, set(status, "0".to_owned())?);
            Some(format!("if ({hidden}({EXCLUSIVE_STORE}())) {failed} else {{ {to} = {from}; {stored} }}"))
        }
        ("cli", []) => Some(format!("{STATUS_REGISTER} &= 0x7F;")),
        ("sei", []) => Some(format!("{STATUS_REGISTER} |= 0x80;")),
        ("in", [to, "__sreg__"]) => set(to, STATUS_REGISTER.to_owned()),
        ("out", ["__sreg__", from]) => Some(format!("{STATUS_REGISTER} = {};", value(from)?)),
        _ => None,
    }
}
