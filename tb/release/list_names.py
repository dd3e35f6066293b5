"""Prints names.txt from a release's installed headers. README.md says how to run it and read it."""

import re
import sys
from collections.abc import Iterator
from graphlib import TopologicalSorter
from itertools import takewhile
from pathlib import Path

from clang.cindex import AccessSpecifier, Cursor, Index
from clang.cindex import CursorKind as Kind

FLAGS = ["-std=c++20", "-DSC_CPLUSPLUS=201703L", "-march=haswell", "-maes"]
# A header that includes one of these is compiled apart from the rest. The first clashes with
# fast/lines.h, the next four need an instruction set, and the last needs Verilator.
APART = {
    "emulation/lines.h": "emulation",
    "fast/highway_targets.h": "simd",
    "fast/double_lanes.h": "simd",
    "fast/float_lanes.h": "simd",
    "fast/word_lanes.h": "simd",
    "rtl/glue/prelude.h": "verilator",
}
CLASSES = (Kind.STRUCT_DECL, Kind.CLASS_DECL, Kind.CLASS_TEMPLATE)
# What templates are instantiated with. One with any other parameter is held by its name alone.
ARGUMENTS = {"Word": "std::uint64_t", "Lane": "std::uint64_t", "Value": "int"}


def parts(cursor: Cursor, *kinds: Kind) -> list[Cursor]:
    return [part for part in cursor.get_children() if part.kind in kinds]


def template_arguments(cursor: Cursor) -> str | None:
    kinds = Kind.TEMPLATE_TYPE_PARAMETER, Kind.TEMPLATE_NON_TYPE_PARAMETER
    names = [part.spelling for part in parts(cursor, *kinds)]
    if not set(names) <= ARGUMENTS.keys():
        return None
    return f"<{', '.join(names)}>" if names else ""


def calls(callee: str, function: Cursor, spell) -> Iterator[str]:
    """With every argument, and without those that have a default."""
    parameters = parts(function, Kind.PARM_DECL)
    needed = [p for p in parameters if "=" not in (token.spelling for token in p.get_tokens())]
    for given in [parameters] + [needed] * (len(needed) < len(parameters)):
        yield f"{callee}({', '.join(f'a<{spell(p.type)}>' for p in given)})"


def class_uses(cursor: Cursor, scope: str, nested: dict[str, str]) -> Iterator[str]:
    name = f"{scope}{cursor.spelling}{template_arguments(cursor)}"
    inner = parts(cursor, *CLASSES, Kind.ENUM_DECL, Kind.TYPE_ALIAS_DECL)
    nested = nested | {part.spelling: f"{name}::{part.spelling}" for part in inner}
    members = list(cursor.get_children())
    public = [part for part in members if part.access_specifier == AccessSpecifier.PUBLIC]
    pure = [part for part in parts(cursor, Kind.CXX_METHOD) if part.is_pure_virtual_method()]
    bases = parts(cursor, Kind.CXX_BASE_SPECIFIER)
    fields = parts(cursor, Kind.FIELD_DECL)
    spell = speller(nested)

    yield f"sizeof({name})"
    for member in public:
        yield from uses(member, f"{name}::", nested)
        if member.kind == Kind.CXX_BASE_SPECIFIER:
            yield f"a<{name}*> -> {spell(member.type)}*"
        elif member.kind == Kind.FIELD_DECL:
            kind = spell(member.type)
            yield f"a<{name}&>.{member.spelling} -> {kind}{'' if kind[-1] in '&])' else '&'}"
        elif member.kind == Kind.CONSTRUCTOR and not pure and "delete" not in words(member):
            yield from calls(name, member, spell)
        elif member.kind == Kind.CXX_METHOD and "delete" not in words(member):
            is_moved = member.type.spelling.endswith("&&")
            this = f"a<{'const ' * member.is_const_method()}{name}{'' if is_moved else '&'}>."
            callee = (f"{name}::" if member.is_static_method() else this) + member.spelling
            yield from (f"{c} -> {spell(member.result_type)}" for c in calls(callee, member, spell))
    is_plain = not (bases or pure or parts(cursor, Kind.CONSTRUCTOR, Kind.DESTRUCTOR))
    if is_plain and fields and all(field in public for field in fields):
        yield f"{name}{{{', '.join(f'a<{spell(field.type)}>' for field in fields)}}}"
        if len(fields) > 1:
            yield f"{name}{{{', '.join(f'.{field.spelling} = any' for field in fields)}}}"
    if pure and not any(base.type.spelling.startswith("mmalab") for base in bases):
        overrides = (
            f"{spell(m.result_type)} {m.spelling}("
            f"{', '.join(spell(p.type) for p in parts(m, Kind.PARM_DECL))})"
            f"{' const' * m.is_const_method()} override;"
            for m in pure
        )
        yield f"derive {name} {{ {' '.join(overrides)} }}"


def words(cursor: Cursor) -> list[str]:
    return [token.spelling for token in cursor.get_tokens()]


def speller(nested: dict[str, str]):
    def spell(kind) -> str:
        text = re.sub(r"mmalab::(N_\w+::)?|\btypename ", "", kind.spelling)
        text = re.sub(r"(?<![\w:])\w+", lambda word: nested.get(word[0], word[0]), text)
        text = re.sub(r"\b(Vec|Mask)256<", r"hn::\g<0>", text)
        return re.sub(r" ([&*])", r"\1", text)

    return spell


def uses(cursor: Cursor, scope: str, nested: dict[str, str]) -> Iterator[str]:
    name, spell, arguments = scope + cursor.spelling, speller(nested), template_arguments(cursor)
    is_template = cursor.kind in (Kind.FUNCTION_TEMPLATE, Kind.CLASS_TEMPLATE)
    if cursor.kind == Kind.TYPE_ALIAS_TEMPLATE_DECL or (is_template and arguments is None):
        if not scope:
            yield f"name {name}"
    elif cursor.kind in CLASSES and cursor.is_definition():
        yield from class_uses(cursor, scope, nested)
    elif cursor.kind == Kind.ENUM_DECL:
        yield from (f"{name}::{part.spelling}" for part in parts(cursor, Kind.ENUM_CONSTANT_DECL))
    elif cursor.kind == Kind.TYPE_ALIAS_DECL:
        kind = spell(cursor.underlying_typedef_type)
        if variant := re.fullmatch(r"std::variant<([\w, ]+)>", kind):  # it may grow, as an enum may
            for index, part in enumerate(variant[1].split(", ")):
                yield f"std::get<{index}>(a<{name}&>) -> {part}&"
        else:
            yield f"a<{name}*> -> std::add_pointer_t<{kind}>"
    elif cursor.kind == Kind.VAR_DECL:
        kind = spell(cursor.type)  # a table may grow
        yield name if "array<" in kind or "[" in kind else f"{name} -> {kind}"
    elif cursor.kind in (Kind.FUNCTION_DECL, Kind.FUNCTION_TEMPLATE) and not scope:
        for call in calls(f"{name}{arguments}", cursor, spell):
            is_deduced = "auto" in takewhile(lambda word: word != "(", words(cursor))
            yield call if is_deduced else f"{call} -> {spell(cursor.result_type)}"


def lines_in(namespace: Cursor, name: str) -> Iterator[tuple[str, str, str]]:
    for cursor in namespace.get_children():
        if cursor.kind == Kind.NAMESPACE:
            inner = re.sub(r"^N_\w+", "HWY_NAMESPACE", cursor.spelling)
            yield from lines_in(cursor, f"{name}::{inner}")
        elif cursor.semantic_parent.kind == Kind.NAMESPACE:
            for use in uses(cursor, "", {}):
                use = re.sub(r"\w+", lambda word: ARGUMENTS.get(word[0], word[0]), use)
                yield cursor.location.file.name, name, use


def main(folder: Path) -> None:
    headers = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.h"))
    includes = {
        header: [
            other
            for other in re.findall(r'#include "(.*)"', (folder / header).read_text())
            if other in headers
        ]
        for header in headers
    }
    groups = {"fast/highway_targets.h": "simd"}  # before any of Highway
    for header in TopologicalSorter(includes).static_order():
        inherited = (groups[other] for other in includes[header] if groups[other] != "main")
        groups[header] = APART.get(header) or next(inherited, "main")

    found: dict[str, dict[tuple[str, str], None]] = {header: {} for header in headers}
    for group in ("main", "emulation", "simd"):
        source = "".join(f"#include <{header}>\n" for header in groups if groups[header] == group)
        unit = Index.create().parse(
            "all.cpp", [*FLAGS, f"-I{folder}", *sys.argv[2:]], [("all.cpp", source)]
        )
        if errors := [str(each) for each in unit.diagnostics if each.severity > 2]:
            sys.exit("\n".join(errors))
        for namespace in parts(unit.cursor, Kind.NAMESPACE):
            if namespace.spelling == "mmalab":
                for file, name, use in lines_in(namespace, "mmalab"):
                    found[str(Path(file).relative_to(folder))][name, use] = None

    for header, group in groups.items():
        print(f"[{header}]", group, *includes[header])
        current = "mmalab"
        for name, use in found[header]:
            if name != current:
                print("namespace", current := name)
            print(use)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
