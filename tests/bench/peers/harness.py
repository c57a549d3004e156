"""Writes the C that turns a stream of bytes into one call of a unit's function."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from clang.cindex import Cursor, CursorKind, StorageClass, Type, TypeKind

from bench.peers.clang_types import ARRAYS, FUNCTIONS, c_type, is_const, pointee, size_of, type_key
from bench.peers.objects import ALLOCATORS, NO_RETURN, support_text
from bench.peers.program import BUFFER_BYTES, Program, Usage

STRING_BYTES = 24
SCALAR_ELEMENTS = 16
INDEXED_STRUCT_ELEMENTS = 8
MAX_DEPTH = 2
MAX_ARRAY_BYTES = 1024  # of a longer array only the start is input
MAX_INPUT_BYTES = 8192  # beyond this, objects are built less deep
STUB_BYTES = 256  # room after the arguments for what the stubs return

PURE_LIBC = re.compile(
    r"(mem(cpy|pcpy|move|set|cmp|chr|rchr|mem)|rawmemchr|b(cmp|copy|zero|search)|qsort"
    r"|st[rp]n?cpy|strn?(len|cat|cmp|casecmp)|str(r?chr|chrnul|str|c?spn|pbrk|tok|tok_r|sep)"
    r"|str(coll|error|ftime)|strto(u?ll?|[ui]max|[df]|ld)|ato([ilf]|ll)|l{0,2}(abs|div)|ffs"
    r"|is(alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit)"
    r"|to(lower|upper)|__ctype_\w+|__errno_location|(__isoc99_)?v?sscanf|v?sn?printf"
    r"|(hton|ntoh)[ls]|_?(set|long)jmp|__(fpclassify|isnan|isinf|finite|signbit)[fl]?"
    r"|(a?(sin|cos|tan)h?|atan2|exp2?|expm1|log(2|10|1p)?|pow|sqrt|cbrt|hypot|fabs|floor|ceil"
    r"|trunc|l{0,2}(round|rint)|fmod|fmin|fmax|frexp|ldexp|modf|scalbn|copysign|nan)[fl]?)"
)


class Shape(NamedTuple):
    """A `struct pk_shape` in the harness, and how many input bytes it takes in all."""

    name: str
    consumes: int


@dataclass
class Layout:
    """A shape under construction."""

    spans: list[tuple[int, int]] = field(default_factory=list)  # offset, length of input bytes
    patches: list[str] = field(default_factory=list)
    nested_bytes: int = 0
    last_pointer: tuple[str, str] = ("", "")  # pointee type and name, for PK_ALIAS

    def patch(self, kind: str, offset: int, argument: int = 0, to: Shape | None = None) -> None:
        self.patches.append(f"{{{kind},{offset},{argument},{'&' + to.name if to else 0}}}")
        self.nested_bytes += to.consumes if to else 0


def merge_spans(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, length in sorted(spans):
        if merged and start <= sum(merged[-1]):
            first, known = merged[-1]
            merged[-1] = (first, max(known, start + length - first))
        elif length:
            merged.append((start, length))
    return merged


class Harness:
    """The C text that follows the unit: shapes, stubs and one entry point per function."""

    def __init__(self, program: Program, undefined: set[str]) -> None:
        self.program = program
        self.prototypes: list[str] = []
        self.tables: list[str] = []
        self.code: list[str] = []
        self.shape_names: dict[str, str] = {}
        self.callbacks: dict[str, str] = {}
        self.variables: dict[str, str] = {}  # undefined variable -> the array that defines it
        self.stubbed: list[str] = []
        self.max_depth = MAX_DEPTH
        usages = [program.usage(function) for function in program.functions]
        self.unit_usage = Usage()
        for usage in usages:
            self.unit_usage.merge(usage)
        self.usage = self.unit_usage
        self.define_externals(undefined)
        self.input_sizes = [self.entry(index, usage) for index, usage in enumerate(usages)]

    def text(self) -> str:
        entries = "".join(f"pk_entry_{index}," for index in range(len(self.input_sizes)))
        table = f"void (*const pk_entries[])(void) = {{{entries}}};\n"
        return "\n".join([support_text("shape.h"), *self.prototypes, *self.tables, *self.code, table])

    def finish(self, layout: Layout, size: int) -> Shape:
        spans = merge_spans(layout.spans)
        own = sum(length for _, length in spans)
        ops = [f"{{PK_BYTES,{start},{length},0}}" for start, length in spans] + layout.patches
        body = ",".join([*ops, "{PK_END,0,0,0}"])
        key = f"{size}:{body}"
        if key not in self.shape_names:
            name = self.shape_names[key] = f"pk_shape_{len(self.shape_names)}"
            self.tables.append(f"static const struct pk_op {name}_ops[] = {{{body}}};")
            self.tables.append(f"static const struct pk_shape {name}={{{size},{own},{name}_ops}};")
        return Shape(self.shape_names[key], own + layout.nested_bytes)

    def shape(self, type_: Type, name: str, depth: int) -> Shape:
        layout = Layout()
        self.lay_out(layout, type_, 0, name, depth)
        return self.finish(layout, size_of(type_))

    def lay_out(self, layout: Layout, type_: Type, offset: int, name: str, depth: int) -> None:
        type_ = type_.get_canonical()
        if type_.kind == TypeKind.POINTER:
            self.lay_out_pointer(layout, type_, offset, name, depth)
        elif type_.kind in ARRAYS:
            element = type_.element_type
            count = (size_of(type_) or BUFFER_BYTES) // max(size_of(element), 1)
            self.lay_out_array(layout, element, count, offset, name, depth)
        elif type_.kind == TypeKind.RECORD:
            self.lay_out_record(layout, type_, offset, depth)
        else:
            layout.spans.append((offset, size_of(type_)))
            if type_.kind == TypeKind.BOOL:
                layout.patch("PK_BOOL", offset)

    def lay_out_array(self, layout: Layout, element: Type, count: int, offset: int, name: str, depth: int) -> None:
        step = max(size_of(element), 1)
        limit = 32 if pointee(element) is not None else max(MAX_ARRAY_BYTES // step, 2)
        for index in range(min(count, limit)):
            layout.last_pointer = ("", "")
            self.lay_out(layout, element, offset + index * step, name, depth)

    def lay_out_record(self, layout: Layout, record: Type, offset: int, depth: int) -> None:
        if type_key(record).endswith("__va_list_tag"):
            layout.patch("PK_VALIST", offset, to=self.variadic_shape())
            return
        members = [
            member
            for member in record.get_fields()
            if member.spelling in self.usage.fields
            or not member.spelling.isidentifier()
            or (size_of(record) <= BUFFER_BYTES and member.type.get_canonical().kind
                not in (TypeKind.POINTER, TypeKind.INCOMPLETEARRAY))
        ]  # fmt: skip
        if record.get_declaration().kind == CursorKind.UNION_DECL:
            options = [self.shape(member.type, member.spelling, depth) for member in members]
            probe = Layout()
            for member in members:
                self.lay_out(probe, member.type, 0, member.spelling, depth)
            if probe.patches and len(options) > 1:
                for index, option in enumerate(options):
                    layout.patch("PK_VARIANT", offset, len(options) << 8 | index, option)
                return
        for member in members:
            byte, bit = divmod(member.get_field_offsetof(), 8)
            if member.is_bitfield():
                layout.spans.append((offset + byte, (bit + member.get_bitfield_width() + 7) // 8))
            elif size_of(member.type):
                self.lay_out(layout, member.type, offset + byte, member.spelling, depth)

    def lay_out_pointer(self, layout: Layout, type_: Type, offset: int, name: str, depth: int) -> None:
        target = pointee(type_)
        assert target is not None
        if target.kind in FUNCTIONS:
            layout.spans.append((offset, 1))
            layout.patches.append(f"{{PK_FUNC,{offset},0,(void *){self.callback(target, name)}}}")
            return
        seen_as = self.usage.casts.get(name)
        if seen_as is not None:
            if size_of(seen_as) > size_of(target) or type_key(target) == "void *":
                target = seen_as
        is_leaf = target.kind not in (TypeKind.RECORD, TypeKind.POINTER)
        if depth > self.max_depth + is_leaf:
            return
        step, inner = size_of(target), Layout()
        if target.kind == TypeKind.CHAR_S and seen_as is None:
            count = STRING_BYTES
        elif target.kind in (TypeKind.RECORD, TypeKind.POINTER) and step:
            count = INDEXED_STRUCT_ELEMENTS if type_key(target) in self.usage.indexed else 1
            count = min(count, 2) if depth > 1 else count
        else:
            count = BUFFER_BYTES if step <= 1 else SCALAR_ELEMENTS
        if type_.get_canonical().kind == TypeKind.CONSTANTARRAY:
            count = max(count, type_.get_canonical().element_count)
        size = count * max(step, 1)
        if step:
            self.lay_out_array(inner, target, count, 0, name, depth + 1)
        else:
            inner.spans.append((0, size))
        if target.kind == TypeKind.CHAR_S:
            inner.patch("PK_NUL", size - 1)
        if target.kind == TypeKind.RECORD and step:
            if not all(size_of(member.type) for member in target.get_fields()):
                inner.spans.append((size, BUFFER_BYTES))  # flexible array member
                size += BUFFER_BYTES
        layout.spans.append((offset, 1))
        sibling_type, sibling = layout.last_pointer
        if sibling_type == type_key(target) and {name, sibling} & self.usage.compared:
            layout.patch("PK_ALIAS", offset, (count - 1) * max(step, 1), self.finish(inner, size))
        else:
            layout.patch("PK_PTR", offset, to=self.finish(inner, size))
            layout.last_pointer = (type_key(target), name)

    def variadic_shape(self) -> Shape:
        """Eight variadic arguments: all numbers or all strings."""
        text, strings, both = Layout([(0, STRING_BYTES)]), Layout(), Layout()
        text.patch("PK_NUL", STRING_BYTES - 1)
        for offset in range(0, 64, 8):
            strings.spans.append((offset, 1))
            strings.patch("PK_PTR", offset, to=self.finish(text, STRING_BYTES))
        both.patch("PK_VARIANT", 0, 2 << 8, self.finish(Layout([(0, 64)]), 64))
        both.patch("PK_VARIANT", 0, 2 << 8 | 1, self.finish(strings, 64))
        return self.finish(both, 64)

    def callback(self, signature: Type, name: str) -> str:
        key = signature.spelling
        if key not in self.callbacks:
            self.callbacks[key] = f"pk_callback_{len(self.callbacks)}"
            self.stub(self.callbacks[key], signature, name, "")
        return self.callbacks[key]

    def stub(self, c_name: str, signature: Type, name: str, label: str) -> None:
        """Define a function whose result and out-parameters come from the input."""
        outer, self.usage = self.usage, self.unit_usage
        signature = signature.get_canonical()
        has_prototype = signature.kind == TypeKind.FUNCTIONPROTO
        types = list(signature.argument_types()) if has_prototype else []
        result = signature.get_result()
        parameters = ", ".join(f"{c_type(t)} pk_{i}" for i, t in enumerate(types)) or "void"
        if types and signature.is_function_variadic():
            parameters += ", ..."
        head = f"{c_type(result)} {c_name}({parameters})"
        self.prototypes.append(f"{head}{label};")
        body = []
        for index, type_ in enumerate(types):
            target = pointee(type_)
            if target is None or is_const(target) or not 1 < size_of(target) <= 256:
                continue
            if not re.search(r"_IO_FILE|__va_list_tag", target.spelling):
                shape = self.shape(target, "", self.max_depth)
                body.append(f"if (pk_{index}) pk_fill(pk_{index}, &{shape.name});")
        if "noreturn" in signature.spelling:
            body = ["pk_abort();"]
        elif size_of(result):
            shape = self.shape(result, name, 1)
            body.insert(0, f"{c_type(result)} pk_r = {{0}};")
            body.append(f"pk_result((void *)&pk_r, &{shape.name}); return pk_r;")
        self.code.append(f"{head} {{ {' '.join(body)} }}")
        self.usage = outer

    def define_externals(self, undefined: set[str]) -> None:
        known = self.unit_usage.symbols | self.program.declarations
        by_symbol = {node.mangled_name: node for node in known.values()}
        for symbol in sorted(undefined):
            if symbol in ALLOCATORS or symbol in NO_RETURN or PURE_LIBC.fullmatch(symbol):
                continue
            node, label = by_symbol.get(symbol), f' __asm__("{symbol}")'
            if node is None:
                if not symbol.startswith("_"):  # the others are compiler helpers
                    head = f"long pk_stub_{symbol}(void)"
                    self.code.append(f"{head}{label}; {head} {{ return 0; }}")
            elif node.kind == CursorKind.FUNCTION_DECL:
                self.stubbed.append(symbol)
                self.stub(f"pk_stub_{symbol}", node.type, node.spelling, label)
            else:
                name = self.variables[node.spelling] = f"pk_variable_{symbol}"
                size = size_of(node.type) or 4096
                aligned = "__attribute__((aligned(16)))"
                self.tables.append(f"char {name}[{size}]{label} {aligned} = {{0}};")

    def entry(self, index: int, usage: Usage) -> int:
        """Define pk_entry_<index> and return how many input bytes it takes."""
        self.usage = usage
        for self.max_depth in range(MAX_DEPTH, -1, -1):
            setup, global_bytes = self.set_up_globals()
            call, argument_bytes = self.call(self.program.functions[index])
            if global_bytes + argument_bytes <= MAX_INPUT_BYTES:
                break
        body = "\n  ".join(["pk_begin();", *setup, *call])
        self.code.append(f"void pk_entry_{index}(void) {{\n  {body}\n}}")
        has_stubs = self.callbacks or set(self.stubbed) & set(usage.symbols)
        return 3 + global_bytes + argument_bytes + (STUB_BYTES if has_stubs else 0)

    def set_up_globals(self) -> tuple[list[str], int]:
        registers = merge_spans(self.usage.registers)
        lines = [f"pk_register({address:#x}ul, {size});" for address, size in registers]
        consumed = sum(size for _, size in registers)
        tables: list[str] = []  # last, since they may be skipped, which shifts the bytes after them
        for name, reference in sorted(self.usage.symbols.items()):
            node = self.program.declarations.get(name, reference)
            if node.kind != CursorKind.VAR_DECL or name in ("stdin", "stdout", "stderr"):
                continue
            if name not in self.variables:
                if is_const(node.type) or name not in self.program.declarations:
                    continue
            shape = self.shape(node.type, name, 0)
            initialised = node.is_definition() and any(
                child.kind in (CursorKind.INIT_LIST_EXPR, CursorKind.STRING_LITERAL)
                or (child.kind == CursorKind.DECL_REF_EXPR and pointee(node.type) is not None)
                for child in node.walk_preorder()
            )
            address = f"(void *)&{self.variables.get(name, name)}"
            line = f"pk_global({address}, &{shape.name}, {int(initialised)});"
            (tables if initialised else lines).append(line)
            consumed += shape.consumes
        return lines + tables, consumed

    def call(self, function: Cursor) -> tuple[list[str], int]:
        layout, offset, arguments = Layout(), 0, []
        for parameter in function.get_arguments():
            if pointee(parameter.type) is not None:
                self.lay_out_pointer(layout, parameter.type, offset, parameter.spelling, 0)
                size = 8
            else:
                self.lay_out(layout, parameter.type, offset, parameter.spelling, 0)
                size = size_of(parameter.type)
            arguments.append(f"*({c_type(parameter.type)} *)(pk_a + {offset})")
            offset += -(-size // 16) * 16
        signature = function.type.get_canonical()
        if signature.kind == TypeKind.FUNCTIONPROTO and signature.is_function_variadic():
            layout.patch("PK_VARIANT", offset, 1 << 8, self.variadic_shape())
            arguments += [f"*(void **)(pk_a + {offset + 8 * slot})" for slot in range(8)]
            offset += 64
        shape = self.finish(layout, offset)
        # An unused call of a `pure` or `const` function is dropped, even at -O0.
        sink = "volatile __auto_type pk_r = " if size_of(signature.get_result()) else ""
        lines = [
            f"{{ char pk_a[{offset + 1}] __attribute__((aligned(16))) = {{0}};",
            f"  pk_fill(pk_a, &{shape.name});",
            f"  {sink}({function.spelling})({', '.join(arguments)}); }}",
        ]
        return lines, shape.consumes


def include_unit(source: Path, program: Program) -> str:
    """C text that includes the unit and makes the compiler emit its inline functions."""
    lines = [f'#include "{source}"']
    for function in program.functions:
        lines.append(f"#undef {function.spelling}")
        if function.storage_class != StorageClass.STATIC:
            lines.append(f"extern __typeof__({function.spelling}) {function.spelling};")
    return "\n".join(lines) + "\n"
