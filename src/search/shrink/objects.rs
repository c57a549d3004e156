//! Simpler ways to make an object, and objects on which a change shows.

use itertools::Itertools;

use super::Shrinker;
use crate::search::input::{Holder, Input, Making, Object, Pointer, Sight, Standing, Step, Style};
use crate::search::library::Recipe;
use crate::search::tuning::shrink::{PARSED_COST, PARSER_FLAG_BITS, SIMPLEST_RECIPES, TELLING_RECIPES};
use dtl_ir::{FunctionId, Rank};

impl<'w> Shrinker<'w, '_> {
    fn recipes(&self, pointer_type: dtl_ir::TypeId) -> &'w [Recipe] {
        let (types, interface) = (self.types(), &self.worker.subject.schema.interface);
        let kind = types.pointee(pointer_type).and_then(|target| interface.kind_of(types, target));
        self.library.zip(kind).filter(|_| self.input.is_genuine).map_or(&[], |(library, kind)| library.recipes(kind))
    }

    /// Makes a change and drops the steps that it leaves unused. Keeps all that only if `is_better`.
    fn replace(&mut self, change: impl FnOnce(&mut Input), is_better: impl FnOnce(&mut Self) -> bool) -> bool {
        let before = self.input.clone();
        if !self.attempt(change) {
            return false;
        }
        self.drop_unused_steps();
        is_better(self) || !self.insist(|input| *input = before)
    }

    /// The free search too may let the code's own functions make an object.
    pub(super) fn become_genuine(&mut self) {
        let interface = &self.worker.subject.schema.interface;
        if !self.input.is_genuine
            && self.input.steps.iter().rev().skip(1).any(|step| interface.making(step.function).is_some())
        {
            self.attempt(|input| {
                input.is_genuine = true;
                input.variables.retain(|&(variable, _)| !interface.is_hidden(variable));
            });
        }
    }

    pub(super) fn simplify_objects(&mut self) {
        self.parse_objects();
        for step in (0..self.input.steps.len() - 1).rev() {
            let Some(call) = self.input.steps.get(step).filter(|_| step + 1 < self.input.steps.len()) else { continue };
            let (cost, result) = (self.cost, self.worker.subject.program.signature(call.function).result);
            for recipe in self.recipes(result).iter().take(SIMPLEST_RECIPES) {
                let swap = |input: &mut Input| {
                    let new = input.splice(0, &recipe.input, recipe.object);
                    let old = step + recipe.input.steps.len();
                    input.redirect(|pointer| (pointer == Pointer::Result(old as u32)).then_some(new));
                    input.remove_step(old);
                };
                if self.replace(swap, |shrinker| shrinker.cost < cost) {
                    break;
                }
            }
        }
    }

    /// Lets a parser make an argument from the text that a printer gives for it.
    fn parse_objects(&mut self) {
        if !self.input.is_genuine || self.input.steps.len() == 1 {
            return;
        }
        let (program, types, interface) =
            (self.worker.subject.program, self.types(), &self.worker.subject.schema.interface);
        let sights = self.worker.runner.look_before(&mut self.input.clone());
        for Sight { holder, text, .. } in sights
            .iter()
            .filter(|sight| sight.style() == Some(Style::Printer))
            .dedup_by(|left, right| left.holder == right.holder)
        {
            let Holder::Argument(position) = *holder else { continue };
            let holder = self.input.steps[self.input.steps.len() - 1].arguments[position];
            let kind =
                types.pointee(self.input.object(holder).element).and_then(|target| interface.managed(types, target));
            let takes_text = |&(maker, making): &(FunctionId, Making)| {
                let first = program.signature(maker).parameters.first().and_then(|&ty| types.pointee(ty));
                making == Making::Returns
                    && first.and_then(|target| types.integer(target)).is_some_and(|own| own.rank == Rank::PlainChar)
            };
            let parsers =
                kind.iter().flat_map(|kind| kind.makers.iter().copied()).filter(takes_text).map(|(maker, _)| maker);
            let parsers = parsers.sorted_by_key(|&parser| program.signature(parser).parameters.len());
            let mut calls = parsers.flat_map(|parser| {
                let has_flags = program.signature(parser).parameters.iter().any(|&ty| types.integer(ty).is_some());
                let flags = (0..if has_flags { PARSER_FLAG_BITS } else { 0 }).map(|bit| 1 << bit);
                [0].into_iter().chain(flags).map(move |flags| (parser, flags))
            });
            let (cost, steps) = (self.cost, self.input.steps.len());
            calls.any(|(parser, flags)| {
                let parse = |input: &mut Input| {
                    let mut step = Step::new(parser);
                    for (position, &ty) in program.signature(parser).parameters.iter().enumerate() {
                        let argument = input.add_value(types, ty);
                        match types.pointee(ty) {
                            Some(element) if position == 0 => {
                                let text = Object {
                                    bytes: text.clone(),
                                    parent: Some(argument),
                                    ..Object::new(element, text.len() as u32 + 1)
                                };
                                let pointer = Pointer::to(input.add(text));
                                input.object_mut(argument).set_pointer(0, pointer);
                            }
                            Some(_) => input.object_mut(argument).set_pointer(0, Pointer::Null),
                            None => {
                                input.object_mut(argument).write(0, types.size(ty).unwrap_or(0).min(8) as u32, flags)
                            }
                        }
                        step.arguments.push(argument);
                    }
                    input.insert_step(0, step);
                    input.object_mut(holder).set_pointer(0, Pointer::Result(0));
                };
                self.replace(parse, |shrinker| {
                    shrinker.cost < cost + PARSED_COST * u32::from(shrinker.input.steps.len() < steps)
                })
            });
        }
    }

    /// Gives a real object to a NULL argument that the call does not test. No caller would pass that NULL, so a harmless
    /// change could crash on it.
    pub(super) fn replace_idle_nulls(&mut self) {
        let (types, interface) = (self.types(), &self.worker.subject.schema.interface);
        let Some(library) = self.library.filter(|_| self.log.standing == Standing::Made) else { return };
        for holder in self.input.steps[self.input.steps.len() - 1].arguments.clone() {
            let argument = self.input.object(holder);
            let target = types
                .pointee(argument.element)
                .filter(|&target| !types.is_void(target) && argument.pointer(0).is_some_and(Pointer::is_null));
            let kind = target
                .and_then(|target| interface.kind_of(types, target))
                .filter(|&kind| interface.kinds[kind].is_always_allocated());
            let Some(recipe) = kind.and_then(|kind| library.recipes(kind).first()) else { continue };
            let path = self.path();
            let supply = |input: &mut Input| {
                let new = input.splice(0, &recipe.input, recipe.object);
                input.object_mut(holder).set_pointer(0, new);
                input.is_genuine = true;
            };
            let before = self.input.clone();
            if self.attempt(supply) && self.path() != path {
                self.insist(|input| *input = before);
            }
        }
    }

    /// The first argument that the last step changes, if it has a printer and no printer shows any change.
    fn silently_changed(&mut self) -> Option<usize> {
        let (runner, mut input) = (&mut self.worker.runner, self.input.clone());
        let before = runner.look_before(&mut input);
        runner.observe(&mut input, false).0.ok()?;
        let is_printed =
            |holder: Holder| before.iter().any(|own| own.holder == holder && own.style() == Some(Style::Printer));
        let changed = runner
            .look()
            .into_iter()
            .filter(|sight| sight.differs_from(&before) && is_printed(sight.holder))
            .collect_vec();
        let shows = |holder: Holder| {
            changed.iter().any(|own| {
                own.holder == holder
                    && (own.style() == Some(Style::Printer) || own.view == crate::search::input::View::Freed)
            })
        };
        match changed.first()?.holder {
            holder @ Holder::Argument(position) if !shows(holder) => Some(position),
            _ => None,
        }
    }

    /// Swaps an object whose text hides what happens to it, as when an item is added to something that is no container.
    pub(super) fn give_telling_objects(&mut self) {
        let Some(position) = self.input.is_genuine.then(|| self.silently_changed()).flatten() else { return };
        let holder = self.input.steps[self.input.steps.len() - 1].arguments[position];
        self.recipes(self.input.object(holder).element).iter().take(TELLING_RECIPES).any(|recipe| {
            let swap = |input: &mut Input| {
                let new = input.splice(0, &recipe.input, recipe.object);
                input.object_mut(holder).set_pointer(0, new);
            };
            self.replace(swap, |shrinker| shrinker.silently_changed() != Some(position))
        });
    }
}
