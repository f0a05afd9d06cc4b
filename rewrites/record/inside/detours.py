"""Sends calls of a C++ function through Python, by a jump written over its first bytes.

Only a thread that Python knows takes the detour. Any other would wait for the GIL, whose holder
may be waiting for that thread.
"""

from __future__ import annotations

import ctypes
import mmap
import re
import struct
from collections.abc import Iterable

from .layout import BYTES

_JUMP_SIZE = 5
_MOVABLE = re.compile(
    rb"\xf3\x0f\x1e\xfa"  # endbr64
    rb"|\x41?[\x50-\x57]"  # push register
    rb"|\x48\x83\xec.|\x48\x81\xec...."  # sub rsp, number
    rb"|\x64\x48\x8b\x04\x25...."  # mov rax, fs:[number]
    rb"|[\x48\x4c]\x8b[\x47\x4f\x57\x5f\x77\x7f]."  # mov register, [rdi + number]
    rb"|[\x48\x49\x4c\x4d]\x89[\xc0-\xff]",  # mov register, register
    re.DOTALL,
)
_REACH, _STRIDE = 1 << 31, 1 << 24
_NOT_OVER_OTHERS = 0x100000

_libc = ctypes.CDLL(None, use_errno=True)
_map = ctypes.CFUNCTYPE(ctypes.c_size_t, *[ctypes.c_size_t] * 6)(("mmap", _libc))
_protect = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_size_t] * 3)(("mprotect", _libc))


def address_of(function: ctypes._CFunctionType | ctypes._NamedFuncPointer) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


class Detour:
    """`original` is the address at which the function can still be called as it was."""

    def __init__(self, function: int) -> None:
        self._function = function
        head, size = bytes(BYTES[function : function + 32]), 0
        while size < _JUMP_SIZE:
            found = _MOVABLE.match(head, size)
            if found is None:
                raise OSError(f"a function opens with code that cannot be moved: {head[:8].hex()}")
            size = found.end()
        self.original = _page_near(function)
        self._opening = head[:size] + b"\xff\x25\0\0\0\0" + _quad(function + size)

    def replace(self, run: int, main: int, shield: int, pending: int, missed: int) -> None:
        """Call `run(a, b, holds the GIL)` in place of a function of two arguments. The thread
        state `main` calls `shield()` first, and afterwards raises the signal that is in the word
        `pending`. The word `missed` counts the calls that other threads made."""
        restore = b"\x5b\x5e\x5f"  # pop rbx, rsi, rdi
        on_main = b"\x48\xb9" + _quad(main) + b"\x48\x29\xc8"  # mov rcx, main; sub rax, rcx
        on_main += b"\x48\x89\xc3"  # mov rbx, rax: 0 on the main thread
        finish = _load(pending) + b"\x31\xff\x87\x38"  # xor edi, edi; xchg [rax], edi
        finish += b"\x85\xff" + _unless(_ZERO, _call(address_of(_libc["raise"])))  # test edi, edi
        known = b"".join(
            (
                on_main + _unless(_NOT_ZERO, _call(shield)),
                _call(address_of(ctypes.pythonapi["PyGILState_Check"])) + b"\x89\xc2",  # mov edx
                b"\x48\x8b\x7c\x24\x10\x48\x8b\x74\x24\x08",  # mov rdi, [rsp+16]; rsi, [rsp+8]
                _call(run) + b"\x48\x93",  # xchg rax, rbx
                b"\x48\x85\xc0" + _unless(_NOT_ZERO, finish),  # test rax, rax
                b"\x89\xd8" + restore + b"\xc3",  # mov eax, ebx; ret
            )
        )
        count = _load(missed) + b"\xf0\x48\xff\x00"  # lock inc qword [rax]
        self._install(b"\x57\x56\x53" + _if_known(known) + count + restore)  # push rdi, rsi, rbx

    def precede(self, observe: int, active: int) -> None:
        """Call `observe` with the first four arguments, while the word `active` is not 0."""
        save = b"\x57\x56\x52\x51\x41\x50\x41\x51\x53"  # push rdi, rsi, rdx, rcx, r8, r9, rbx
        restore = b"\x5b\x41\x59\x41\x58\x59\x5a\x5e\x5f"
        told = save + _if_known(restore + save + _call(observe)) + restore
        self._install(_load(active) + b"\x48\x83\x38\x00" + _unless(_ZERO, told))  # cmp [rax], 0

    def _install(self, code: bytes) -> None:
        entry = self.original + len(self._opening)
        _write(self.original, self._opening + code + self._opening)
        _write(self._function, b"\xe9" + struct.pack("<i", entry - self._function - _JUMP_SIZE))


_ZERO, _NOT_ZERO = b"\x0f\x84", b"\x0f\x85"


def _quad(number: int) -> bytes:
    return struct.pack("<Q", number)


def _load(number: int) -> bytes:
    return b"\x48\xb8" + _quad(number)  # mov rax, number


def _call(function: int) -> bytes:
    return _load(function) + b"\xff\xd0"  # call rax


def _unless(jump: bytes, code: bytes) -> bytes:
    return jump + struct.pack("<i", len(code)) + code


def _if_known(code: bytes) -> bytes:
    """`code` finds the thread's state in rax."""
    state = address_of(ctypes.pythonapi["PyGILState_GetThisThreadState"])
    return _call(state) + b"\x48\x85\xc0" + _unless(_ZERO, code)  # test rax, rax


def _page_near(address: int) -> int:
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NOT_OVER_OTHERS
    for wanted in _places_near(address & -mmap.PAGESIZE):
        if _map(wanted, mmap.PAGESIZE, mmap.PROT_READ, flags, -1, 0) == wanted:
            return wanted
    raise OSError("there is no free page within a jump of the library")


def _places_near(page: int) -> Iterable[int]:
    return (page + sign * far for far in range(_STRIDE, _REACH, _STRIDE) for sign in (-1, 1))


def _write(address: int, code: bytes) -> None:
    page = address & -mmap.PAGESIZE
    size, runnable = address + len(code) - page, mmap.PROT_READ | mmap.PROT_EXEC
    if _protect(page, size, runnable | mmap.PROT_WRITE):
        raise OSError("this system does not let a program change its code")
    ctypes.memmove(address, code, len(code))
    _protect(page, size, runnable)
