"""The grammar that forces an answer. The wheel's llama.cpp hands grammars to llguidance."""

import ctypes
from collections.abc import Callable
from functools import cache, lru_cache, partial

from xllamacpp import xllamacpp

from backends.worker.grammar import of_form, refusal
from catalog.settings import Generation

CONSTRAINT_INIT_BYTES = 512  # llguidance fills an `LlgConstraintInit` itself, and needs under 100.
MESSAGE_BYTES = 4096


def grammar_for(settings: Generation) -> str:
    """Returns the grammar of the answer's form, and refuses one that the engine cannot force."""
    grammar = of_form(settings)
    # llama.cpp would only log the fault, and then answer with no grammar at all.
    fault = _fault_finder()(grammar)
    if fault:
        raise refusal("llama.cpp", fault)
    return grammar


@cache
def _fault_finder() -> Callable[[str], str]:
    """Returns a function that says what is wrong with a grammar, or "" if nothing is.

    It asks the llguidance inside the wheel, as the package of that name is newer and takes more.
    """
    library = ctypes.CDLL(xllamacpp.__file__)
    if hasattr(library, "llg_new_matcher"):
        return lru_cache(maxsize=64)(partial(_fault_by_the_wheel, library, _tokenizer(library)))
    from llguidance import LLMatcher  # The wheel for Windows hides its functions.

    return LLMatcher.validate_grammar


class _TokenizerInit(ctypes.Structure):
    """`LlgTokenizerInit` in llguidance.h."""

    _fields_ = (
        ("vocab_size", ctypes.c_uint32),
        ("tok_eos", ctypes.c_uint32),
        ("token_lens", ctypes.POINTER(ctypes.c_uint32)),
        ("token_bytes", ctypes.c_char_p),
        ("tokenizer_json", ctypes.c_char_p),
        ("tokenize_assumes_string", ctypes.c_bool),
        ("tokenize_fn", ctypes.c_void_p),
        ("use_approximate_greedy_tokenize_fn", ctypes.c_bool),
        ("tokenize_user_data", ctypes.c_void_p),
        ("slices", ctypes.c_void_p),
    )


def _tokenizer(library: ctypes.CDLL) -> ctypes.c_void_p:
    """Makes a tokenizer with a token for each byte, as no grammar is checked without one."""
    described = _TokenizerInit(
        vocab_size=256,
        tok_eos=255,  # UTF-8 never has this byte.
        token_lens=(ctypes.c_uint32 * 256)(*[1] * 256),
        token_bytes=bytes(range(256)),
        use_approximate_greedy_tokenize_fn=True,
    )
    library.llg_new_tokenizer.restype = ctypes.c_void_p
    message, length = ctypes.create_string_buffer(MESSAGE_BYTES), ctypes.c_size_t(MESSAGE_BYTES)
    tokenizer = library.llg_new_tokenizer(ctypes.byref(described), message, length)
    assert tokenizer, message.value
    return ctypes.c_void_p(tokenizer)


def _fault_by_the_wheel(library: ctypes.CDLL, tokenizer: ctypes.c_void_p, grammar: str) -> str:
    """Takes the engine's own first steps: it builds the grammar, and asks what may come first."""
    limits = ctypes.create_string_buffer(CONSTRAINT_INIT_BYTES)
    library.llg_constraint_init_set_defaults(limits, tokenizer)
    library.llg_new_matcher.restype = ctypes.c_void_p
    library.llg_matcher_get_error.restype = ctypes.c_char_p
    matcher = ctypes.c_void_p(library.llg_new_matcher(limits, b"lark", grammar.encode()))
    library.llg_matcher_compute_mask(matcher)
    fault: bytes = library.llg_matcher_get_error(matcher) or b""
    library.llg_free_matcher(matcher)
    return fault.decode(errors="replace")
