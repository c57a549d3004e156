"""Questions about libclang's types and expressions."""

import ctypes
import re

from clang import cindex
from clang.cindex import Cursor, CursorKind, Type, TypeKind

ARRAYS = (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY, TypeKind.VARIABLEARRAY)
FUNCTIONS = (TypeKind.FUNCTIONPROTO, TypeKind.FUNCTIONNOPROTO)
FLOATS = {TypeKind.FLOAT: "float", TypeKind.DOUBLE: "double", TypeKind.LONGDOUBLE: "long double"}
INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long", 16: "__int128"}
UNSIGNED = (TypeKind.UCHAR, TypeKind.USHORT, TypeKind.UINT, TypeKind.ULONG, TypeKind.BOOL)
CASTS = (CursorKind.CSTYLE_CAST_EXPR, CursorKind.UNEXPOSED_EXPR)
NAMED = (CursorKind.DECL_REF_EXPR, CursorKind.MEMBER_REF_EXPR, CursorKind.CALL_EXPR)


def pointee(type_: Type) -> Type | None:
    """What a value of this type points to once arrays and functions have decayed."""
    type_ = type_.get_canonical()
    if type_.kind == TypeKind.POINTER:
        return type_.get_pointee()
    if type_.kind in ARRAYS:
        return type_.element_type
    return type_ if type_.kind in FUNCTIONS else None


def size_of(type_: Type) -> int:
    """sizeof, or 0 for void, functions and incomplete types."""
    type_ = type_.get_canonical()
    return 0 if type_.kind in (TypeKind.VOID, *FUNCTIONS) else max(int(type_.get_size()), 0)


def type_key(type_: Type) -> str:
    return re.sub(r"\b(const|volatile|restrict)\b ?", "", type_.get_canonical().spelling).strip()


def is_const(type_: Type) -> bool:
    type_ = type_.get_canonical()
    return type_.is_const_qualified() or (type_.kind in ARRAYS and is_const(type_.element_type))


def c_type(type_: Type) -> str:
    """A C type that is passed like `type_`."""
    canonical = type_.get_canonical()
    if pointee(canonical) is not None:
        return "void *"
    if canonical.kind in (TypeKind.RECORD, TypeKind.COMPLEX):
        return f"__typeof__({type_.spelling})"
    if canonical.kind in FLOATS:
        return FLOATS[canonical.kind]
    if canonical.kind == TypeKind.VOID:
        return "void"
    return ("unsigned " if canonical.kind in UNSIGNED else "") + INTEGERS[size_of(canonical)]


def name_in(expression: Cursor) -> str:
    """The variable, field or callee that an expression is, under casts and parentheses."""
    while expression.kind in (*CASTS, CursorKind.PAREN_EXPR):
        children = list(expression.get_children())
        if not children:
            return ""
        expression = children[-1]
    return str(expression.spelling) if expression.kind in NAMED else ""


def constant_value(expression: Cursor) -> int | None:
    lib = cindex.conf.lib
    lib.clang_Cursor_Evaluate.argtypes = [Cursor]
    lib.clang_Cursor_Evaluate.restype = ctypes.c_void_p
    lib.clang_EvalResult_getAsLongLong.restype = ctypes.c_longlong
    result = ctypes.c_void_p(lib.clang_Cursor_Evaluate(expression))
    if not result:
        return None
    is_integer = lib.clang_EvalResult_getKind(result) == 1
    value = int(lib.clang_EvalResult_getAsLongLong(result)) if is_integer else None
    lib.clang_EvalResult_dispose(result)
    return value
