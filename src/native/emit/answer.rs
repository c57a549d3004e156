//! Writes what a test says about the calls of stubs: its answers, and the calls that it expects.

use super::lvalue::Lvalue;
use super::test::TestWriter;
use crate::table::{Allocator, AllocatorKind, Answer, CallCheck, Callee, Reply};
use dtl_ir::TypeId;

impl TestWriter<'_, '_> {
    /// C text for the stub that a callee means.
    pub fn stub(&mut self, callee: &Callee, passes_on: bool) -> String {
        match callee {
            Callee::Pointer(pointer) => self.expression(pointer),
            Callee::Function(id) => {
                let stub = self.emitter.stubs.for_function(*id, passes_on);
                if self.emitter.stubs.is_intercepted(*id) {
                    let function = self.emitter.stubs.c_name(*id);
                    let means = if self.emitter.rewriting.is_some() { "dtl_divert" } else { "dtl_intercept" };
                    self.code.line(format!("{means}((dtl_code){function}, (dtl_code){stub});"));
                }
                stub
            }
        }
    }

    pub fn answer(&mut self, stub: &str, callee: &Callee, answer: &Answer) {
        let reply = match answer.reply {
            Reply::Default | Reply::Value(_) | Reply::Block(_) => "DTL_RETURN",
            Reply::Real => "DTL_PASS_ON",
            Reply::Stop => "DTL_STOP",
        };
        let was_pending = std::mem::replace(&mut self.is_pending, false);
        self.part("DTL_ANSWER", &format!("{stub}, {}, {reply}, ", answer.times), |writer| {
            if let Some(guard) = &answer.guard {
                writer.bind_parameters(answer);
                writer.code.line(format!("DTL_GUARD({})", writer.expression(guard)));
            }
            for write in &answer.writes {
                let size = write.object.size;
                writer.code.open("{");
                let argument = match write.is_by_value {
                    true => format!("dtl_arguments[{}]", write.position),
                    false => format!("dtl_pointer_argument({})", write.position - write.floats_before),
                };
                let base = write.pointers.iter().fold(argument, |base, offset| format!("dtl_follow({base}, {offset})"));
                let (offset, number) = (write.offset, write.position + 1);
                writer.code.line(format!("void *dtl_out = dtl_target({base}, {offset}, {size}, {number});"));
                let place = Lvalue::at(writer.types, "dtl_out", write.object.content.ty, "");
                writer.overwrite(&place, &write.object.content, size);
                writer.code.close("}");
            }
            answer.effects.iter().for_each(|effect| writer.setting(effect));
            for callback in &answer.callbacks {
                writer.bind_parameters(answer);
                writer.code.line(format!("dtl_call_back(1); {}; dtl_call_back(0);", writer.expression(callback)));
            }
            match &answer.reply {
                Reply::Value(value) => writer.build(&Lvalue::at(writer.types, "dtl_reply", value.ty, ""), value),
                Reply::Block(allocator) => writer.allocate(allocator, &writer.parameters(callee)),
                Reply::Default | Reply::Real | Reply::Stop => {}
            }
        });
        if answer.guard.is_some() {
            self.code.line("dtl_guard_last_answer();");
        }
        self.is_pending = was_pending;
    }

    pub fn expect_call(&mut self, call: &CallCheck) {
        let stub = self.stub(&call.callee, false);
        let parameters = self.parameters(&call.callee);
        let name = match &call.callee {
            Callee::Function(id) => self.unit.program.function(*id).name.clone(),
            Callee::Pointer(pointer) => self.words(pointer.location),
        };
        let used = call.arguments.iter().rposition(|expected| self.has_work(expected)).map_or(0, |last| last + 1);
        self.part("DTL_EXPECT", &format!("{stub}, {}, {}, ", self.text(&name), call.times), |writer| {
            for (position, (expected, &ty)) in call.arguments.iter().zip(&parameters).enumerate() {
                let label = format!("argument {} of {name}()", position + 1);
                writer.expect(&Lvalue::at(writer.types, &format!("dtl_arguments[{position}]"), ty, label), expected);
            }
            if used > parameters.len() {
                writer.expect_extras(&call.callee, &name, &parameters, &call.arguments[parameters.len()..used]);
            }
        });
        if call.joins_group {
            self.code.line("dtl_join_last_calls();");
        }
    }

    fn parameters(&self, callee: &Callee) -> Vec<TypeId> {
        match callee {
            Callee::Function(id) => self.emitter.stubs.parameters(*id),
            Callee::Pointer(pointer) => {
                let ty = self.types.pointee(pointer.compiled.ty).unwrap_or(pointer.compiled.ty);
                self.types.function(ty).map(|function| function.parameters.clone()).unwrap_or_default()
            }
        }
    }

    fn bind_parameters(&mut self, answer: &Answer) {
        for &(position, binding) in &answer.parameters {
            self.code
                .line(format!("dtl_copy(&{0}, dtl_arguments[{position}], sizeof {0});", self.binding(binding).text));
        }
    }

    fn allocate(&mut self, allocator: &Allocator, parameters: &[TypeId]) {
        let argument = |&at: &usize| Lvalue::at(self.types, &format!("dtl_arguments[{at}]"), parameters[at], "").text;
        let size: Vec<String> = allocator.factors.iter().map(|at| format!("(dtl_size)({})", argument(at))).collect();
        let first = match allocator.kind {
            AllocatorKind::Calloc => "1, ".to_owned(),
            _ => allocator.old.map(|at| format!("*(void **)dtl_arguments[{at}], ")).unwrap_or_default(),
        };
        self.code.line(format!(
            "*(void **)dtl_reply = dtl_heap_{}({first}{});",
            allocator.kind.name(),
            size.join(" * ")
        ));
    }
}
