"""Every header that 0.1.0 installed still declares its names. This needs nothing built."""

import platform
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

NAMES = Path(__file__).parent / "0.1.0/names.txt"
PRELUDE = """#include <type_traits>
namespace pin {
template <class T> T&& value();
template <class From, class To> constexpr bool gives =
    std::is_void_v<To> || std::is_same_v<From, To> || std::is_convertible_v<From, To>;
}"""


@dataclass
class Header:
    group: str
    includes: list[str]
    uses: list[tuple[str, str]] = field(default_factory=list)  # with the namespace of each


def read_headers():
    headers = {}
    for line in NAMES.read_text().splitlines():
        if line.startswith("["):
            path, group, *includes = line.split()
            header = headers[path.strip("[]")] = Header(group, includes)
            namespace = "mmalab"
        elif line.startswith("namespace "):
            namespace = line.split()[1]
        else:
            header.uses.append((namespace, line))
    return headers


HEADERS = read_headers()


def with_values(expression):
    """a<T> becomes a call that gives a T."""
    while start := re.search(r"\ba<", expression):
        depth, end = 1, start.end()
        while depth:
            depth += {"<": 1, ">": -1}.get(expression[end], 0)
            end += 1
        kind = expression[start.end() : end]
        expression = f"{expression[: start.start()]}pin::value<{kind}(){expression[end:]}"
    return expression


def statement(namespace, use, number):
    if use.startswith("name "):
        return f"namespace pin{number} {{ using {namespace}::{use.split()[1]}; }}"
    if use.startswith("derive "):
        name = f"Pin{number}"
        check = f"struct {name} : {use[7:]}; static_assert(!std::is_abstract_v<{name}>);"
    else:
        expression, _, result = with_values(use).partition(" -> ")
        aggregate = expression.partition("{")[0]
        expression = re.sub(
            r"\.(\w+) = any", rf".\1 = pin::value<decltype({aggregate}::\1)>()", expression
        )
        check = f"static_assert(pin::gives<decltype(({expression})), {result or 'void'}>);"
    return f"namespace {namespace} {{ {check} }}"


@pytest.fixture(scope="module")
def folders(root, tmp_path_factory):
    """A consumer's include path, made from the sources."""
    compat = tmp_path_factory.mktemp("compat")
    script = root / "packaging/compat/write_headers.cmake"
    subprocess.run(["cmake", f"-Dcompat_headers={compat}", "-P", script], check=True)
    return [compat, root / "src", root]


@pytest.fixture
def check(folders, tool, tmp_path):
    """check(group, {header: [headers whose names it must give]}) compiles one unit."""

    def compile_uses(group, includes):
        flags = ["-std=c++20", "-fsyntax-only", "-w", "-DSC_CPLUSPLUS=201703L"]
        if group == "simd":
            if platform.machine() != "x86_64":
                pytest.skip("these names are listed for AVX2")
            flags += ["-march=haswell", "-maes", "-include", "fast/highway_targets.h"]
        if group == "verilator":
            command = [tool("verilator"), "--getenv", "VERILATOR_ROOT"]
            flags.append(f"-I{subprocess.check_output(command, text=True).strip()}/include")

        lines = [(line, "") for line in PRELUDE.splitlines()]
        for path, givers in includes.items():
            lines.append((f'#include "{path}"', f"{path} does not compile"))
            for namespace, use in (use for giver in givers for use in HEADERS[giver].uses):
                lines.append((statement(namespace, use, len(lines)), f"{path}: {use}"))
        source = tmp_path / "uses.cpp"
        source.write_text("\n".join(text for text, _ in lines))
        command = ["c++", *flags, *(f"-I{folder}" for folder in folders), source]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            numbers = sorted({int(n) for n in re.findall(r"uses\.cpp:(\d+)", result.stderr)})
            named = [lines[number - 1] for number in numbers]
            lost = [what for text, what in named if text[0] != "#"] or [what for _, what in named]
            errors = [line for line in result.stderr.splitlines() if "error" in line]
            report = ["0.1.0 had these; add shims to packaging/compat:", *lost, "", *errors[:15]]
            pytest.fail("\n".join(report), pytrace=False)

    return compile_uses


def test_every_path_leads_to_a_header(folders):
    assert len(HEADERS) == 156
    lost = [path for path in HEADERS if not any((folder / path).exists() for folder in folders)]
    assert not lost, f"add these to packaging/compat/headers.txt: {lost}"


@pytest.mark.parametrize("group", ["main", "emulation", "simd", "verilator"])
def test_the_names_are_declared(check, group):
    """A header's names are used before any header that 0.1.0 built on it is included."""
    check(group, {path: [path] for path, header in HEADERS.items() if header.group == group})


def reached_from(path):
    return {path}.union(*map(reached_from, HEADERS[path].includes))


@pytest.mark.long
@pytest.mark.parametrize("path", HEADERS)
def test_a_header_alone_gives_all_that_it_gave(check, path):
    check(HEADERS[path].group, {path: sorted(reached_from(path))})
