"""A file's contradictions, and the settings that would fail in DashInfer on this machine."""

from collections.abc import Iterator

from catalog.di_config.file import DiConfig
from catalog.di_config.keys import KEY_FOR
from catalog.di_config.meaning import Host, Meaning, typed
from common.i18n import Message, msg

GRAPHS_RUN_HERE = ("Qwen_v15", "Qwen_v20", "LLaMA_v2", "LLaMA_v3")


def faults(config: DiConfig, meaning: Meaning, host: Host) -> list[Message]:
    repeated = (
        msg("{key} is written twice. The last one counts.", key=key) for key in config.repeated
    )
    found = *_contradictions(config, meaning), *_on_this_machine(config, meaning, host)
    return [*repeated, *meaning.warnings, *found]


def _contradictions(config: DiConfig, meaning: Meaning) -> Iterator[Message]:
    settings, total = meaning.settings, typed(config, KEY_FOR["max_new_tokens"])
    if total > settings["context_length"]:
        yield msg(
            "max_length ({total}) is above engine_max_length ({context}), and DashInfer refuses "
            "such a request. Here, an answer ends when the context is full.",
            total=total,
            context=settings["context_length"],
        )
    if settings["context_length"] < settings["max_batch"] + 10:
        yield msg("DashInfer cannot start unless engine_max_length is 10 above engine_max_batch.")
    if settings["top_k"] == 1:
        yield msg(
            "top_k is 1, so the likeliest word always wins: temperature and top_p do nothing."
        )
    if config.given("generation_config.do_sample") is False:
        yield msg("do_sample is false, but DashInfer samples anyway. To stop that, set top_k to 1.")
    for name in ("generation_config.min_length", "generation_config.no_repeat_ngram_size"):
        if config[name]:
            yield msg("{key} is in use, and does not carry over. Answers may differ.", key=name)


def _on_this_machine(config: DiConfig, meaning: Meaning, host: Host) -> Iterator[Message]:
    if meaning.settings["precision"] == "bfloat16" and not host.has_bfloat16:
        yield msg(
            "matmul_precision is medium, which needs a CPU with bfloat16. DashInfer would not "
            "start on this one. Abreast uses float32 here."
        )
    if config["data_type"] != "float32":
        yield msg("Any data_type but float32 crashes DashInfer on a CPU. Abreast uses float32.")
    if str(config["device_type"]).upper() != "CPU":
        yield msg("device_type asks for a graphics card. This DashInfer runs on the CPU only.")
    if config["convert_config.do_dynamic_quantize_convert"] is True and not host.is_arm:
        yield msg("Quantising needs an Arm CPU, so DashInfer would fail on this one.")
    if config["multinode_mode"] is True or len(typed(config, "device_ids")) > 1:
        yield msg("Several NUMA nodes need numactl and MPI. Abreast keeps the model on one.")
    if typed(config, KEY_FOR["threads"]) > host.cpus:
        yield msg(
            "num_threads is above this machine's {count} CPUs, which would all but stop DashInfer. "
            "Abreast uses no more than there are.",
            count=host.cpus,
        )
    if config["model_type"] and config["model_type"] not in GRAPHS_RUN_HERE:
        yield msg(
            "Abreast does not run {kind} models on DashInfer. It will try the slower transformers, "
            "which needs safetensors weights and a chat template.",
            kind=str(config["model_type"])[:40],
        )
