"""without.py FEATURE COMMAND...: runs a command on what looks, to it and its children alone, like a lesser kernel."""
# mypy: allow-untyped-defs, allow-untyped-calls

import ctypes
import errno
import os
import platform
import struct
import sys

LOAD, EQUALS, HAS_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
FAIL, ALLOW, NEW_USER = 0x50000, 0x7FFF0000, 0x10000000
UNSHARE, CLONE, SECCOMP = {"x86_64": (272, 56, 317), "aarch64": (97, 220, 277)}[platform.machine()]
CLONE3, LANDLOCK_CREATE_RULESET = 435, 444


def absent(call):
    return [(LOAD, 0, 0, 0), (EQUALS, 0, 1, call), (RETURN, 0, 0, FAIL | errno.ENOSYS)]


def no_new_user(call):
    refuse = [(LOAD, 0, 0, 16), (HAS_BIT, 0, 1, NEW_USER), (RETURN, 0, 0, FAIL | errno.EPERM)]
    return [(LOAD, 0, 0, 0), (EQUALS, 0, len(refuse), call), *refuse]


rules = {
    "user-namespaces": no_new_user(UNSHARE) + no_new_user(CLONE) + absent(CLONE3),
    "landlock": absent(LANDLOCK_CREATE_RULESET),
    "seccomp": absent(SECCOMP),
}[sys.argv[1]] + [(RETURN, 0, 0, ALLOW)]

code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
libc = ctypes.CDLL(None)
if libc.prctl(38, 1, 0, 0, 0) or libc.prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0):
    sys.exit("cannot install the filter")
os.execv(sys.argv[2], sys.argv[2:])
