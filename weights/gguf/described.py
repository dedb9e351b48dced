"""A GGUF file as a checkpoint: what its header says is written out as the usual small files."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from common.errors import UserError
from common.folders import cache_folder, write_atomically
from weights import fingerprints
from weights.checkpoint import Checkpoint
from weights.gguf.header import Header, read_header
from weights.gguf.names import precision_in

FORMAT = 2  # Raise this when a change here alters the files that are written.
MAX_LAYERS = 512  # llama.cpp loads no more.
CONTROL = 3  # The type of a special token.
DRAFT_ARCHITECTURES = ("eagle3", "dflash", "gemma4-assistant")
SIZES = {
    "num_hidden_layers": "block_count",
    "hidden_size": "embedding_length",
    "intermediate_size": "feed_forward_length",
    "num_attention_heads": "attention.head_count",
    "num_key_value_heads": "attention.head_count_kv",
    "head_dim": "attention.key_length",
    "max_position_embeddings": "context_length",
}
SAMPLING = {
    "temperature": "temp",
    "top_p": "top_p",
    "top_k": "top_k",
    "repetition_penalty": "penalty_repeat",
}


class GgufCheckpoint(Checkpoint):
    def __init__(self, parts: list[Path]) -> None:
        name = fingerprints.name_for(FORMAT, fingerprints.stamp(parts))
        super().__init__(cache_folder("described") / name)
        self.weight_files = parts

    def missing(self) -> list[str]:
        return [file.name for file in self.weight_files if not file.is_file()]

    def verify(self) -> None:
        """It describes the file too. That reads only its header, and only once."""
        if missing := self.missing():
            raise UserError(
                "{folder} lacks {files}. Put the whole GGUF file there, or correct the source.",
                folder=self.weight_files[0].parent,
                files=", ".join(missing),
            )
        if not self.has("config.json"):
            files = _small_files(self.weight_files[0], list(map(read_header, self.weight_files)))
            self.folder.mkdir(exist_ok=True)
            for name, content in files.items():
                write_atomically(self.folder / name, json.dumps(content).encode())

    def files(self) -> list[Path]:
        return self.weight_files


def _small_files(file: Path, parts: list[Header]) -> dict[str, dict[str, Any]]:
    values = parts[0].values
    own, vocabulary = (_under(values, n) for n in (values.get("general.architecture"), "tokenizer"))
    tokens = vocabulary.get("ggml.tokens", [])
    _require_a_chat_model(file, parts, own, tokens)
    ids = {name: vocabulary.get(f"ggml.{name}_token_id") for name in ("bos", "eos", "eot")}
    ids = {name: number for name, number in ids.items() if number in range(len(tokens))}
    types = enumerate(vocabulary.get("ggml.token_type", [])[: len(tokens)])
    special = {n: {"content": tokens[n], "special": True} for n, kind in types if kind == CONTROL}
    tokenizer = {f"{name}_token": tokens[number] for name, number in ids.items()}
    tokenizer |= {"chat_template": vocabulary.get("chat_template"), "added_tokens_decoder": special}
    # Some architectures give a size for each layer.
    sizes = {ours: own[theirs] for ours, theirs in SIZES.items() if own.get(theirs)}
    config = {key: max(size) if isinstance(size, list) else size for key, size in sizes.items()} | {
        "model_type": values["general.architecture"],
        "vocab_size": len(tokens),
        "eos_token_id": [ids[name] for name in ("eos", "eot") if name in ids],
        "parameters": sum(part.parameters for part in parts),
        "precision": _precision(values) or precision_in(file.name),
    }
    if own.get("ssm.state_size"):
        config |= _recurrent_layers(own)
    given = _under(values, "general.sampling")
    sampling = {
        ours: round(given[theirs], 4) for ours, theirs in SAMPLING.items() if theirs in given
    }
    files = {"tokenizer_config.json": tokenizer, "generation_config.json": sampling}
    with suppress(KeyError, TypeError, ValueError):  # Few files but Abreast's own have it.
        files["tokenizer.json"] = json.loads(vocabulary["huggingface.json"])
    return files | {"config.json": config}  # The config comes last, as it stands for them all.


def _recurrent_layers(own: dict[str, Any]) -> dict[str, Any]:
    """Describes the layers that keep a state as Qwen3.5's config does, whatever their kind."""
    layers = own.get("block_count", 0) - own.get("nextn_predict_layers", 0)
    kv_heads, interval = own.get("attention.head_count_kv"), own.get("full_attention_interval")
    if isinstance(kv_heads, list):
        has_state = [not heads for heads in kv_heads]
    else:
        has_state = [not interval or (n + 1) % interval > 0 for n in range(min(layers, MAX_LAYERS))]
    return {
        "layer_types": ["linear_attention" if state else "full_attention" for state in has_state],
        "linear_num_key_heads": own.get("ssm.group_count") or 1,
        "linear_key_head_dim": own["ssm.state_size"],
        "linear_num_value_heads": 1,  # Only the width of all the heads together is needed.
        "linear_value_head_dim": own.get("ssm.inner_size"),
        "linear_conv_kernel_dim": own.get("ssm.conv_kernel"),
    }


def _under(values: dict[str, Any], section: object) -> dict[str, Any]:
    start = f"{section}."
    return {key.removeprefix(start): v for key, v in values.items() if key.startswith(start)}


def _require_a_chat_model(
    file: Path, parts: list[Header], own: dict[str, Any], tokens: list[str]
) -> None:
    values = parts[0].values
    if values.get("split.count", 1) > len(parts):
        raise UserError(
            "{file} is one of {count} parts. Put them all in one folder, under the names that "
            "they were published with.",
            file=file,
            count=values["split.count"],
        )
    is_a_stub = values.get("tokenizer.ggml.merges") == ["a b"]  # All that those copies had.
    if is_a_stub and "tokenizer.huggingface.json" not in values:
        raise UserError(
            "{file} is a copy that an earlier Abreast made for itself, and has no tokenizer. "
            "Add the original model instead.",
            file=file,
        )
    if _is_a_draft_head(parts, own):
        raise UserError(
            "{file} is a draft head, which only helps another model to guess ahead. "
            "Pick the larger file that was published with it.",
            file=file,
        )
    embeds = own.get("attention.causal") is False or own.get("pooling_type", 0) > 0
    is_model = values.get("general.type", "model") == "model" and any(p.parameters for p in parts)
    if embeds or not (is_model and tokens and own):
        raise UserError(
            "{file} holds no chat model. It may be an embedding model, an adapter, or the part of "
            "a model that sees pictures. Pick a file with Instruct or Chat in its name.",
            file=file,
        )


def _is_a_draft_head(parts: list[Header], own: dict[str, Any]) -> bool:
    if parts[0].values.get("general.architecture") in DRAFT_ARCHITECTURES:
        return True
    # An MTP head has its model's architecture, and only the layers that follow the model's own.
    has_first_layer = any(name.startswith("blk.0.") for part in parts for name in part.starts)
    return bool(own.get("nextn_predict_layers")) and not has_first_layer


def _precision(values: dict[str, Any]) -> str | None:
    from gguf.constants import LlamaFileType

    with suppress(KeyError, ValueError):
        return precision_in(LlamaFileType(values["general.file_type"]).name)
    return None
