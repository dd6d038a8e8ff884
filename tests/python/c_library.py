"""The dev build of the C library, through ctypes."""

import ctypes
import json
import sys
from pathlib import Path

NAME = "liblexmap.dylib" if sys.platform == "darwin" else "liblexmap.so"
library = ctypes.CDLL(Path(__file__).parents[2] / "target/debug" / NAME)
library.lexmap_open.restype = library.lexmap_request.restype = ctypes.c_void_p


def taken(text):
    answer = json.loads(ctypes.string_at(text))
    library.lexmap_free(text)
    return answer


def answer(path, request, options=None):
    """The answer to one request, or the error of opening."""
    error, text = ctypes.c_void_p(), json.dumps(request).encode()
    index = library.lexmap_open(bytes(path), options and json.dumps(options).encode(), ctypes.byref(error))
    if not index:
        return taken(error)
    found = library.lexmap_request(ctypes.c_void_p(index), text, ctypes.c_size_t(len(text)))
    library.lexmap_close(ctypes.c_void_p(index))
    return taken(ctypes.c_void_p(found))
