//! Mutants that leave out a whole job. They serve only to choose rows: with them, each exported function gets a row in
//! which it does its work with each of its arguments, and each `free` gets one that would leak without it.

use std::sync::Arc;

use super::change::{Change, Patch, Point};
use super::edit::TextEdit;
use super::{Kind, Mutant, seed};
use dtl_ir::{Comparison, Exit, FunctionId, Instruction, Operand, Operation, Program, Span, Test, address};

const START: Point = Point { block: 0, index: 0 };

/// Like [`seed`], with these mutants after the others of each function.
pub fn seed_with_omissions(program: &Program, functions: &[FunctionId]) -> Vec<Mutant> {
    let mut mutants = seed(program, functions);
    mutants.extend(functions.iter().flat_map(|&function| omissions(program, function)));
    mutants.sort_by_cached_key(|mutant| functions.iter().position(|&own| own == mutant.function));
    mutants
}

fn omissions(program: &Program, id: FunctionId) -> Vec<Mutant> {
    let (function, signature, types) = (program.function(id), program.signature(id), &program.types);
    let Some(body) = &function.body else { return Vec::new() };
    let (original, mut mutants) = (Arc::new(body.clone()), Vec::new());
    let mut add = |description: String, span: Span, patches, trigger| {
        let (edit, original) = (TextEdit::replace(span, ""), original.clone());
        let (omission, change, triggers) = (Some(description), Change(patches), vec![trigger]);
        mutants.push(Mutant { function: id, kind: Kind::Statement, span, edit, omission, original, change, triggers });
    };
    if !function.is_static && body.result_address.is_none() && !function.never_returns {
        let count = body.blocks[0].instructions.len();
        let exit = Patch::Exit(Exit::Return(types.scalar(signature.result).map(|_| Operand::Constant(0))));
        let patches = (0..=count)
            .map(|index| (Point { block: 0, index }, if index < count { Patch::Removal } else { exit.clone() }));
        add("an empty body".to_owned(), function.span, patches.collect(), (START, Vec::new()));
    }
    for (position, (&register, &ty)) in
        body.parameters.iter().zip(&signature.parameters).enumerate().filter(|_| !function.is_static)
    {
        let Some((scalar, name)) = types.scalar(ty).zip(program.parameter_name(id, position)) else { continue };
        let instruction = Instruction {
            operation: Operation::Move { to: register, from: Operand::Constant(0) },
            span: function.span,
        };
        let test = Test {
            comparison: Comparison::NotEqual,
            scalar,
            left: Operand::Register(register),
            right: Operand::Constant(0),
        };
        let zero = if types.pointee(ty).is_some() { "NULL" } else { "0" };
        add(
            format!("{zero} for {name}"),
            function.span,
            vec![(START, Patch::Insertion(instruction))],
            (START, vec![test]),
        );
    }
    for (block, own) in body.blocks.iter().enumerate() {
        for (index, instruction) in own.instructions.iter().enumerate().filter(|(_, own)| own.span.file.index() == 0) {
            let Operation::Call(call) = &instruction.operation else { continue };
            let Operand::Constant(bits) = call.callee else { continue };
            if address::function(bits)
                .and_then(|id| program.functions.get(id.index()))
                .is_some_and(|own| own.name == "free")
            {
                let (point, description) = (Point { block, index }, format!("no {}", program.words(instruction.span)));
                add(description, instruction.span, vec![(point, Patch::Removal)], (point, Vec::new()));
            }
        }
    }
    mutants
}
