"""The parts of libclang's C interface that following calls needs.

`clang.cindex` lacks some of them, such as evaluating a constant. It also does several times the work for
each node, and a kernel has a hundred thousand nodes.
"""

from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, PyDLL, Structure, byref, c_char_p, c_int, c_longlong, c_uint, c_void_p
from typing import Any

from clang.cindex import conf


class Kind:
    """Values of `CXCursorKind`."""

    VARIABLE, PARAMETER, CONSTRUCTOR, DESTRUCTOR = 9, 10, 24, 25
    FUNCTIONS = frozenset({8, 21, 24, 25, 26})
    ENUMERATOR, LINKAGE, BASE, TRANSLATION_UNIT = 7, 23, 44, 350
    OTHER_DECLARATION, RECORDS, NAMESPACE = 1, (2, 3, 4), 22
    CLASS_TEMPLATES, REFERENCES = (31, 32), range(40, 51)
    IMPLICIT, NAME, MEMBER, CALL, PARENTHESES = 100, 101, 102, 103, 111
    LITERALS = (106, 130)
    """Of an integer and of a `bool`."""
    UNARY, SUBSCRIPT, BINARY, COMPOUND_ASSIGNMENT, CHOICE = 112, 113, 114, 115, 116
    CONVERSIONS = frozenset({100, 111, 117, 124, 126, 127, 128})
    """Implicit ones, parentheses and casts. The operand is the last child."""
    STATEMENT_EXPRESSION, NULL_POINTER, THIS, SIZEOF, LAMBDA = 121, 131, 132, 136, 144
    THROW, ASSEMBLY = 133, 215
    EXPRESSIONS, STATEMENTS = range(100, 200), range(200, 300)
    BLOCK, CASE, DEFAULT, IF, SWITCH, WHILE, DO, FOR, GOTO = 202, 203, 204, 205, 206, 207, 208, 209, 210
    CONTINUE, BREAK, RETURN, RANGE_FOR, EMPTY = 212, 213, 214, 225, 230


class TypeKind:
    """Values of `CXTypeKind`."""

    VOID, BOOL, POINTER, RECORD, ENUM, FUNCTION, ARRAY = 2, 3, 101, 105, 106, 111, 112
    REFERENCES, MEMBER_POINTER = (103, 104), 117
    UNSIGNED, SIGNED = range(4, 13), range(13, 21)
    FOLLOWED = frozenset({BOOL, POINTER, ENUM, *UNSIGNED, *SIGNED})
    """The types whose values are worked out."""


_BINARY_SIGNS = "* / % + - << >> <=> < > <= >= == != & ^ | && || ="
_BINARY_OPERATORS = dict(enumerate(_BINARY_SIGNS.split(), start=3))
"""By `CXBinaryOperatorKind`."""
_UNARY_OPERATORS = {6: "*", 7: "+", 8: "-", 9: "~", 10: "!"}
"""By `CXUnaryOperatorKind`."""


class Cursor(Structure):
    """A node of the syntax tree. For a declaration, `identity` is the same in every cursor that means it."""

    _fields_ = (("kind", c_int), ("_", c_int), ("identity", c_void_p), ("_1", c_void_p), ("_2", c_void_p))


class Type(Structure):
    _fields_ = (("kind", c_int), ("identity", c_void_p), ("_", c_void_p))


class _Location(Structure):
    _fields_ = (("_0", c_void_p), ("_1", c_void_p), ("_2", c_uint))


class _String(Structure):
    _fields_ = (("_0", c_void_p), ("_1", c_uint))


_NOT_RUN = frozenset({Kind.LAMBDA, Kind.SIZEOF, Kind.NAME})
"""What lies in these is not run where it stands. A name may hold template arguments."""
_NOTABLE = _NOT_RUN | {
    Kind.CALL,
    Kind.BINARY,
    Kind.COMPOUND_ASSIGNMENT,
    Kind.CHOICE,
    Kind.STATEMENT_EXPRESSION,
}
_NEXT, _ENTER = 1, 2
_INTEGER_RESULT = 1
_Visitor: Callable[[Callable[[Cursor], int]], object] = CFUNCTYPE(c_int, Cursor)
"""libclang also passes the parent and a pointer. C lets a callee ignore them, and converting them is slow."""
_VisitorWithParent: Callable[[Callable[[Cursor, Cursor], int]], object] = CFUNCTYPE(c_int, Cursor, Cursor)
_library = PyDLL(conf.get_filename())


def _function(name: str, result: Any, *parameters: Any) -> Any:
    function = _library[f"clang_{name}"]
    function.restype, function.argtypes = result, parameters
    return function


referenced: Callable[[Cursor], Cursor] = _function("getCursorReferenced", Cursor, Cursor)
definition: Callable[[Cursor], Cursor] = _function("getCursorDefinition", Cursor, Cursor)
first_declaration: Callable[[Cursor], Cursor] = _function("getCanonicalCursor", Cursor, Cursor)
template_of: Callable[[Cursor], Cursor] = _function("getSpecializedCursorTemplate", Cursor, Cursor)
parent: Callable[[Cursor], Cursor] = _function("getCursorSemanticParent", Cursor, Cursor)
initializer: Callable[[Cursor], Cursor] = _function("Cursor_getVarDeclInitializer", Cursor, Cursor)
is_global: Callable[[Cursor], int] = _function("Cursor_hasVarDeclGlobalStorage", c_int, Cursor)
is_virtual_call: Callable[[Cursor], int] = _function("Cursor_isDynamicCall", c_int, Cursor)
is_defaulted: Callable[[Cursor], int] = _function("CXXMethod_isDefaulted", c_uint, Cursor)
is_default_constructor: Callable[[Cursor], int] = _function(
    "CXXConstructor_isDefaultConstructor", c_uint, Cursor
)
argument_count: Callable[[Cursor], int] = _function("Cursor_getNumArguments", c_int, Cursor)
argument: Callable[[Cursor, int], Cursor] = _function("Cursor_getArgument", Cursor, Cursor, c_uint)
_binary_operator: Callable[[Cursor], int] = _function("getCursorBinaryOperatorKind", c_int, Cursor)
_unary_operator: Callable[[Cursor], int] = _function("getCursorUnaryOperatorKind", c_int, Cursor)
pointee: Callable[[Type], Type] = _function("getPointeeType", Type, Type)
element_type: Callable[[Type], Type] = _function("getArrayElementType", Type, Type)
declaration_of: Callable[[Type], Cursor] = _function("getTypeDeclaration", Cursor, Type)
size_of: Callable[[Type], int] = _function("Type_getSizeOf", c_longlong, Type)
address_space: Callable[[Type], int] = _function("getAddressSpace", c_uint, Type)
is_const: Callable[[Type], int] = _function("isConstQualifiedType", c_uint, Type)

_visit_children = _function("visitChildren", c_uint, Cursor, c_void_p, c_void_p)
_visit_fields = _function("Type_visitFields", c_uint, Type, c_void_p, c_void_p)
_type = _function("getCursorType", Type, Cursor)
_canonical = _function("getCanonicalType", Type, Type)
_without_reference = _function("getNonReferenceType", Type, Type)
_unqualified = _function("getUnqualifiedType", Type, Type)
_template_count = _function("Cursor_getNumTemplateArguments", c_int, Cursor)
_template_type = _function("Cursor_getTemplateArgumentType", Type, Cursor, c_uint)
_enumerator_value = _function("getEnumConstantDeclValue", c_longlong, Cursor)
_evaluate = _function("Cursor_Evaluate", c_void_p, Cursor)
_result_kind = _function("EvalResult_getKind", c_int, c_void_p)
_result_is_unsigned = _function("EvalResult_isUnsignedInt", c_uint, c_void_p)
_result_value = _function("EvalResult_getAsLongLong", c_longlong, c_void_p)
_dispose_result = _function("EvalResult_dispose", None, c_void_p)
_location = _function("getCursorLocation", _Location, Cursor)
_is_in_system_header = _function("Location_isInSystemHeader", c_int, _Location)
_file_location = _function("getFileLocation", None, _Location, POINTER(c_void_p), *[POINTER(c_uint)] * 3)
_file_name = _function("getFileName", _String, c_void_p)
_cursor_spelling = _function("getCursorSpelling", _String, Cursor)
_type_spelling = _function("getTypeSpelling", _String, Type)
_characters = _function("getCString", c_char_p, _String)
_dispose_string = _function("disposeString", None, _String)

_found: list[Cursor] = []
"""What the visit under way has found. No visit starts inside another."""


def _visit(node: Cursor | Type, visitor: object, visit: Any = _visit_children) -> list[Cursor]:
    visit(node, visitor, None)
    found = _found[:]
    _found.clear()
    return found


@_Visitor
def _take_child(cursor: Cursor) -> int:
    _found.append(cursor)
    return _NEXT


@_VisitorWithParent
def _take_bare_name(cursor: Cursor, above: Cursor) -> int:
    if cursor.kind != Kind.NAME:
        return _ENTER
    if above.kind != Kind.IMPLICIT:
        _found.append(cursor)
    return _NEXT


@_Visitor
def _take_name(cursor: Cursor) -> int:
    if cursor.kind == Kind.NAME:
        _found.append(cursor)
    return _NEXT if cursor.kind in (Kind.CALL, Kind.LAMBDA, Kind.SIZEOF) else _ENTER


def _take_effect(cursor: Cursor) -> int:
    kind = cursor.kind
    if kind not in _NOTABLE:
        return _ENTER
    if kind in _NOT_RUN:
        return _NEXT
    operator = sign(cursor) if kind == Kind.BINARY else None
    if operator in (None, "=", "&&", "||"):
        _found.append(cursor)
    return _NEXT if operator in ("&&", "||") or kind in (Kind.CHOICE, Kind.STATEMENT_EXPRESSION) else _ENTER


_effect_visitor = _Visitor(_take_effect)


def children(cursor: Cursor) -> list[Cursor]:
    return _visit(cursor, _take_child)


def sign(expression: Cursor) -> str | None:
    """The operator of a unary or binary expression, if it is one that is followed."""
    if expression.kind == Kind.UNARY:
        return _UNARY_OPERATORS.get(_unary_operator(expression))
    return _BINARY_OPERATORS.get(_binary_operator(expression)) if expression.kind == Kind.BINARY else None


def unwrapped(expression: Cursor) -> Cursor:
    """Without implicit conversions and parentheses."""
    while expression.kind in (Kind.IMPLICIT, Kind.PARENTHESES) and (inner := children(expression)):
        expression = inner[0]
    return expression


def names(expression: Cursor) -> list[Cursor]:
    """The names in an expression, outside the calls that it makes."""
    return _visit(expression, _take_name)


def effects(expression: Cursor) -> list[Cursor]:
    """The calls, assignments and choices that an expression runs, outermost first. No choice is entered."""
    if _take_effect(expression) == _ENTER:
        return _visit(expression, _effect_visitor)
    return [_found.pop()] if _found else []


def changeable_variables(function: Cursor) -> set[int]:
    """The identities of the variables that a function does more with than read.

    Reading a variable, or binding a const reference to it, is an implicit conversion. Nothing else is.
    """
    return {referenced(name).identity for name in _visit(function, _take_bare_name)}


def fields(record: Type) -> list[Cursor]:
    """Unlike `children`, this also works on an instance of a template."""
    return _visit(record, _take_child, _visit_fields)


def type_of(cursor: Cursor) -> Type:
    """Without aliases or a reference."""
    found = declared_type(cursor)
    return _without_reference(found) if found.kind in TypeKind.REFERENCES else found


def declared_type(cursor: Cursor) -> Type:
    """Without aliases."""
    found: Type = _canonical(_type(cursor))
    return found


def enumerators(enumeration: Type) -> dict[int, str]:
    """The first name of each value."""
    found: dict[int, str] = {}
    for each in children(definition(declaration_of(enumeration))):
        if each.kind == Kind.ENUMERATOR:
            found.setdefault(_enumerator_value(each), name_of(each))
    return found


def template_types(cursor: Cursor) -> list[Type]:
    """The types among the template arguments of a function or a class."""
    arguments = (_template_type(cursor, index) for index in range(_template_count(cursor)))
    return [_canonical(each) for each in arguments if each.kind]


def constant(expression: Cursor) -> int | None:
    """The value, if clang can fold the expression to an integer."""
    if not (result := _evaluate(expression)):
        return None
    value: int | None = None
    if _result_kind(result) == _INTEGER_RESULT:
        value = _result_value(result) % 2**64 if _result_is_unsigned(result) else _result_value(result)
    _dispose_result(result)
    return value


def position(cursor: Cursor) -> tuple[int | None, int, int]:
    """File, line and column. In a macro: where the argument is written, or else where the macro is used."""
    file, line, column = c_void_p(), c_uint(), c_uint()
    _file_location(_location(cursor), byref(file), byref(line), byref(column), None)
    return file.value, line.value, column.value


def file_of(cursor: Cursor) -> int | None:
    """That of `position`, without the work of counting lines."""
    file = c_void_p()
    _file_location(_location(cursor), byref(file), None, None, None)
    return file.value


def is_in_system_header(cursor: Cursor) -> bool:
    return bool(_is_in_system_header(_location(cursor)))


def file_name(file: int | None) -> str:
    return _text(_file_name(file))


def name_of(cursor: Cursor) -> str:
    return _text(_cursor_spelling(cursor))


def qualified_name(declaration: Cursor) -> str:
    """Without template arguments."""
    path = []
    while declaration.identity and declaration.kind != Kind.TRANSLATION_UNIT:
        if declaration.kind != Kind.LINKAGE:
            path.append(name_of(declaration))
        declaration = parent(declaration)
    return "::".join(filter(None, reversed(path)))


def spelling(written: Type) -> str:
    """Without outer qualifiers."""
    return _text(_type_spelling(_unqualified(written))) if written.kind else ""


def _text(string: _String) -> str:
    characters: bytes = _characters(string) or b""
    _dispose_string(string)
    return characters.decode(errors="surrogateescape")
