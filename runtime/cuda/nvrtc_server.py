"""ctypes bindings to NVRTC, and the child process that calls them.

The child runs this file as a script, so it imports only the standard library. It writes `READY` to
standard output, then reads `Request`s from standard input and writes `Reply`s, both with `marshal`.

`cuda-bindings` is not used: each of its releases serves one major version of CUDA, and it cannot
load the library that `RS2CU_NVRTC` names. rs2cu must work beside a toolkit of either version.
"""

from __future__ import annotations

import ctypes
import marshal
import os
import sys

Request = tuple[bytes, list[bytes]]
"""The source and the flags."""

Reply = tuple[str, bytes, bytes, bytes]
"""The name of NVRTC's status, the log, the PTX, and the cubin or Tile IR."""

SUCCESS = "NVRTC_SUCCESS"
READY = b"\x06"


class Library:
    def __init__(self, path: str) -> None:
        # NVRTC opens its builtins by name alone, which finds a wheel's copy only once it is loaded.
        folder = os.path.dirname(path) or "."
        for name in sorted(os.listdir(folder)):
            if "nvrtc-builtins" in name and ".alt" not in name and any(map(str.isdigit, name)):
                ctypes.CDLL(os.path.join(folder, name))
        self._library = ctypes.CDLL(path)
        self._library.nvrtcGetErrorString.restype = ctypes.c_char_p

    def version(self) -> tuple[int, int]:
        major, minor = ctypes.c_int(), ctypes.c_int()
        self._library.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
        return major.value, minor.value

    def archs(self) -> tuple[int, ...]:
        count = ctypes.c_int()
        self._library.nvrtcGetNumSupportedArchs(ctypes.byref(count))
        archs = (ctypes.c_int * count.value)()
        self._library.nvrtcGetSupportedArchs(archs)
        return tuple(archs)

    def compile(self, source: bytes, flags: list[bytes]) -> Reply:
        library, program = self._library, ctypes.c_void_p()
        array = (ctypes.c_char_p * len(flags))(*flags)
        status = library.nvrtcCreateProgram(
            ctypes.byref(program), source, b"kernel.cu", 0, None, None
        )
        status = status or library.nvrtcCompileProgram(program, len(flags), array)
        binary = "TileIR" if b"--tile-only" in flags else "CUBIN"
        log, ptx, cubin = (self._output(program, what) for what in ("ProgramLog", "PTX", binary))
        library.nvrtcDestroyProgram(ctypes.byref(program))
        name = library.nvrtcGetErrorString(status).decode()
        return name, log.rstrip(b"\0"), ptx.rstrip(b"\0"), cubin

    def _output(self, program: ctypes.c_void_p, what: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(self._library, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        if size.value:
            getattr(self._library, f"nvrtcGet{what}")(program, buffer)
        return buffer.raw


def serve(path: str, stack_bytes: int) -> None:
    """Answer requests until standard input closes, which it does if the parent dies."""
    import signal
    import threading

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Whatever NVRTC prints must not end up in a reply. On Windows, loading a library also waits
    # for any pending read of standard input.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    library = Library(path)

    def answer(source: bytes, flags: list[bytes]) -> None:
        marshal.dump(library.compile(source, flags), replies)
        replies.flush()

    threading.excepthook = lambda _: os._exit(1)
    threading.stack_size(stack_bytes)
    # It comes from a thread, as replies do, because a limit on memory may refuse such a stack.
    threading.Thread(target=os.write, args=(replies.fileno(), READY)).start()
    try:
        while True:
            # This thread goes back to reading, so it notices a closed pipe during a build.
            threading.Thread(target=answer, args=marshal.load(requests)).start()
    except EOFError:
        os._exit(0)
    finally:
        os._exit(1)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
