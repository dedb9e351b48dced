"""llama.cpp's own server, inside this process. It always listens, so that is made private."""

import http.client
import json
import os
import re
import secrets
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

import xllamacpp

from backends.llamacpp import memory
from backends.worker.channel import OUT_OF_MEMORY
from common.errors import UserError
from common.folders import drafts_in
from weights.architecture import LinearAttention
from weights.checkpoint import Checkpoint

SOCKET = "engine.sock"  # Relative, as a socket's whole path may hold only about 100 bytes.
TOO_NEW = re.compile("(unknown model architecture|unknown pre-tokenizer|invalid ggml type).*")


def prompt_tail(spec: dict[str, Any]) -> int:
    """Returns how far before a prompt's end llama.cpp takes a snapshot of a recurrent state.

    That is its own rule: one batch and four tokens.
    """
    return int(max(memory.BATCH, spec["max_batch"])) + 4


def _parameters(spec: dict[str, Any], pool: int) -> Any:
    given, config = xllamacpp.CommonParams(), Checkpoint(Path(spec["checkpoint"])).config
    given.model.path = spec["file"]
    given.n_ctx, given.n_parallel, given.kv_unified = pool, spec["max_batch"], True
    given.n_batch = given.n_ubatch = max(memory.BATCH, spec["max_batch"])
    given.cpuparams.n_threads = given.cpuparams_batch.n_threads = spec["threads"]
    given.n_gpu_layers, given.fit_params, given.verbosity = 0, False, 1
    # Mapped weights would stay in memory beside the copy that is repacked for this CPU.
    given.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    if spec["precision"] == "float32":  # Otherwise values are rounded to 16 bits.
        given.cache_type_v = xllamacpp.ggml_type.GGML_TYPE_F32
    if memory.has_float32_keys(config, spec["precision"]):
        given.cache_type_k = xllamacpp.ggml_type.GGML_TYPE_F32
        # Flash attention would round them to 16 bits all the same.
        given.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    # Its cache of whole prompts has mixed up conversations: llama.cpp's issue 27148.
    given.cache_ram_mib, given.cache_idle_slots = 0, False
    given.n_ctx_checkpoints = 2
    if LinearAttention.of(config):
        given.n_ctx_checkpoints = memory.SNAPSHOTS
        # Each batch of a prompt's tail takes a snapshot, so it is to fit in one beside the answers.
        given.n_batch = prompt_tail(spec) + spec["max_batch"]
    given.use_jinja, given.chat_template = False, "chatml"  # Unused, and a file's own could fail.
    given.ui, given.endpoint_slots, given.offline, given.n_threads_http = False, False, True, 1
    given.slot_save_path = "./"  # Nothing is saved, but without it no slot can be erased.
    if spec.get("speculation") == "lookup":
        lookup = xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE
        given.speculative.types = [lookup]
    return given


@contextmanager
def _errors_into(log: IO[bytes]) -> Iterator[None]:
    usual = os.dup(2)
    os.dup2(log.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(usual, 2)
        os.close(usual)


def _refusal(file: str, log: str) -> Exception:
    if OUT_OF_MEMORY.search(log) or "failed to allocate" in log:
        return MemoryError()
    lines = [line.rpartition(" E ")[2].strip() for line in log.splitlines() if line.strip()]
    if new := TOO_NEW.search(log):
        return UserError(
            "{file} is too new for this Abreast's llama.cpp ({detail}). "
            "Update Abreast, or use another model.",
            file=file,
            detail=new[0][:200],
        )
    return UserError(
        "llama.cpp cannot load {file} ({detail}). It may be damaged, or in a newer layout: get "
        "another file, or add the original model. If Ollama keeps it, add Ollama as a server.",
        file=file,
        detail=lines[0][:200] if lines else "?",
    )


class LlamaServer:
    def __init__(self, spec: dict[str, Any], pool: int) -> None:
        """`pool` is how many tokens it holds, for all its requests together."""
        given, self._key = _parameters(spec, pool), secrets.token_hex(32)
        given.api_keys, given.port = [self._key], 0
        given.hostnames = [SOCKET if hasattr(socket, "AF_UNIX") else "127.0.0.1"]
        Path(SOCKET).unlink(missing_ok=True)
        with tempfile.TemporaryFile() as log:
            try:
                with _errors_into(log):
                    self._server = xllamacpp.Server(given)
            except RuntimeError:
                log.seek(0)
                raise _refusal(spec["file"], log.read().decode(errors="replace")) from None

    def complete(
        self, body: dict[str, Any], on_chunk: Callable[[dict[str, Any]], bool] | None = None
    ) -> Any:
        """A stream ends early when `on_chunk` returns True. This uses no socket."""
        return self._server.handle_completions(body, on_chunk)

    def erase(self, slot: int) -> None:
        reply = self.post(f"/slots/{slot}?action=erase", {})
        assert "n_erased" in reply, reply

    def close(self) -> None:
        del self._server

    def post(self, route: str, body: dict[str, Any]) -> Any:
        """For the routes that the wheel offers in no other way."""
        address = self._server.listening_address.partition("://")[2]
        with closing(
            http.client.HTTPConnection("engine" if address == SOCKET else address)
        ) as link:
            if address == SOCKET:
                link.sock = socket.socket(socket.AF_UNIX)
                link.sock.connect(SOCKET)
            link.request("POST", route, json.dumps(body), {"Authorization": f"Bearer {self._key}"})
            return json.load(link.getresponse())


@contextmanager
def private_folder() -> Iterator[None]:
    """Work in a folder that only this user can enter. The next worker removes a killed one's."""
    with drafts_in(Path(tempfile.gettempdir())) as folder:
        os.chdir(folder)
        yield
