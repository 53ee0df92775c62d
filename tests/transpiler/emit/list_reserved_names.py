"""Rewrites transpiler/emit/reserved.txt. Run it by hand, with nvcc and g++ on the path.

It only ever adds names, so that running it on another platform widens the list.
"""

import re
import subprocess
import tempfile
import textwrap
from pathlib import Path

from rs2cu.transpiler.emit import names

LIST = Path(names.__file__).with_name("reserved.txt")
HEADERS = """
    cuda_fp16.h cuda_bf16.h assert.h errno.h fenv.h float.h limits.h math.h stdarg.h stddef.h
    stdint.h stdio.h stdlib.h string.h time.h
"""
EVERYWHERE = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t
    while xor xor_eq
    threadIdx blockIdx blockDim gridDim warpSize i386 rs Array Slice Tuple Fn
"""
# `main` is special, ptxas refuses the next three, and a compiler knows the rest without a header.
FILE_SCOPE = """
    main WARP_SZ function_name inlined_at
    fork execl execle execlp execv execve execvp _exit gettext dgettext dcgettext strfmon
    cabs cabsf cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog conj cpow
    cproj creal csin csinh csqrt ctan ctanh towlower towupper vprintf
"""


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.stdout + result.stderr


def main() -> None:
    everywhere, file_scope = set(EVERYWHERE.split()), set(FILE_SCOPE.split())
    if LIST.exists():
        known = names.reserved()
        everywhere, file_scope = everywhere | known[0], file_scope | known[1]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "names.cu")
        includes = "".join(f"#include <{header}>\n" for header in HEADERS.split())
        source.write_text(includes)
        for name, call in re.findall(
            r"^#define (\w+)(\(?)", run("nvcc", "-E", "-Xcompiler", "-dM", source), re.MULTILINE
        ):
            (file_scope if call else everywhere).add(name)
        text = re.sub(r"^#.*", "", run("nvcc", "-E", source), flags=re.MULTILINE)
        words = set(re.findall(r"\b[A-Za-z_]\w*", text)) - everywhere - file_scope
        words = sorted(word for word in words if not names.VENDOR_PREFIX.match(word))
        # A namespace clashes with every other kind of name.
        probes = "".join(f"namespace {word} {{}}\n" for word in words)
        source.write_text(f'{includes}#line 1 "probes"\n{probes}')
        log = run("nvcc", "-Xcudafe", "--error_limit=100000", "-ptx", source, "-o", f"{folder}/out")
        file_scope |= {words[int(line) - 1] for line in re.findall(r"probes\((\d+)\): error", log)}
    file_scope |= {"std", "nv"}
    lines = ["Names that C++, CUDA and the C library have taken. See names.py."]
    for title, group in ("everywhere", everywhere), ("file scope", file_scope - everywhere):
        kept = sorted(name for name in group if not names.VENDOR_PREFIX.match(name))
        lines += ["", f"[{title}]", *textwrap.wrap(" ".join(kept), 100)]
    LIST.write_text("\n".join(lines) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()
