"""Reads a unit, and finds what each function does with its data."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from clang import cindex
from clang.cindex import Cursor, CursorKind, LinkageKind, Type, TypeKind

from bench.peers.clang_types import CASTS, constant_value, name_in, pointee, size_of, type_key
from bench.peers.objects import CLANG
from bench.process import output

BUFFER_BYTES = 64


@dataclass
class Usage:
    """What some code does with its data. Variables and fields are known by name only."""

    symbols: dict[str, Cursor] = field(default_factory=dict)  # functions and globals
    fields: set[str] = field(default_factory=set)
    indexed: set[str] = field(default_factory=set)  # pointee types used in pointer arithmetic
    compared: set[str] = field(default_factory=set)  # pointers compared with other pointers
    casts: dict[str, Type] = field(default_factory=dict)  # pointer -> largest type seen through it
    registers: set[tuple[int, int]] = field(default_factory=set)  # address, size

    def add_cast(self, name: str, target: Type) -> None:
        if name and size_of(target) > (size_of(self.casts[name]) if name in self.casts else 0):
            self.casts[name] = target

    def merge(self, other: Usage) -> None:
        self.symbols |= other.symbols
        self.fields |= other.fields
        self.indexed |= other.indexed
        self.compared |= other.compared
        self.registers |= other.registers
        for name, target in other.casts.items():
            self.add_cast(name, target)

    def visit(self, node: Cursor) -> None:
        if node.kind == CursorKind.DECL_REF_EXPR:
            if node.referenced.kind in (CursorKind.FUNCTION_DECL, CursorKind.VAR_DECL):
                if node.referenced.linkage != LinkageKind.NO_LINKAGE:
                    self.symbols[node.spelling] = node.referenced
        elif node.kind == CursorKind.MEMBER_REF_EXPR:
            self.fields.add(node.spelling)
        elif node.kind in CASTS:
            self.visit_cast(node)
        elif node.kind == CursorKind.UNARY_OPERATOR:
            target = pointee(node.type)
            if target is not None and next(node.get_children()).type == node.type:  # ++, --
                self.indexed.add(type_key(target))
        elif node.kind in (
            CursorKind.ARRAY_SUBSCRIPT_EXPR,
            CursorKind.BINARY_OPERATOR,
            CursorKind.COMPOUND_ASSIGNMENT_OPERATOR,
        ):
            left, right = node.get_children()
            target, yields_pointer = pointee(left.type), pointee(node.type) is not None
            if target is None:
                return
            if pointee(right.type) is None:
                if yields_pointer or node.kind == CursorKind.ARRAY_SUBSCRIPT_EXPR:
                    self.indexed.add(type_key(target))
            elif not yields_pointer and name_in(left) and name_in(right):
                self.compared |= {name_in(left), name_in(right)}

    def visit_cast(self, node: Cursor) -> None:
        target, children = pointee(node.type), list(node.get_children())
        if target is None or not children:
            return
        source = pointee(children[-1].type)
        if source is None:
            address = constant_value(children[-1])
            if address is not None and 4096 <= address < 0xFFFFFFFF:
                self.registers.add((address, size_of(target) or BUFFER_BYTES))
        elif type_key(source) != type_key(target):
            if source.kind in (TypeKind.VOID, TypeKind.RECORD) or type_key(source) == "void *":
                self.add_cast(name_in(children[-1]), target)


class Program:
    """A parsed unit."""

    def __init__(self, source: Path, cflags: Sequence[str]) -> None:
        builtin_headers = output([CLANG, "-print-resource-dir"]).strip() + "/include"
        arguments = [*cflags, "-Wno-everything", "-isystem", builtin_headers]
        self.unit = cindex.Index.create().parse(str(source), arguments)
        self.declarations: dict[str, Cursor] = {}
        self.functions: list[Cursor] = []
        self.usages: dict[str, Usage] = {}
        # A unit may define a function only for compilers other than gcc.
        known_to_gcc = set(re.findall(r"\w+", output(["gcc", *cflags, "-E", "-P", source])))
        for node in self.unit.cursor.get_children():
            if node.kind not in (CursorKind.FUNCTION_DECL, CursorKind.VAR_DECL):
                continue
            self.declarations[node.spelling] = node.get_definition() or node
            if node.kind == CursorKind.FUNCTION_DECL and node.is_definition():
                if Path(node.location.file.name) == source and node.spelling in known_to_gcc:
                    self.functions.append(node)

    def usage(self, function: Cursor) -> Usage:
        """The usage of a function and of everything that it can reach."""
        total, seen, pending = Usage(), set(), [function.spelling]
        while pending:
            name = pending.pop()
            if name in seen or name not in self.declarations:
                continue
            seen.add(name)
            if name not in self.usages:
                self.usages[name] = Usage()
                for node in self.declarations[name].walk_preorder():
                    self.usages[name].visit(node)
            total.merge(self.usages[name])
            pending += self.usages[name].symbols
        return total
