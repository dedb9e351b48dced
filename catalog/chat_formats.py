"""Prompt formats for checkpoints that have no chat template, as Jinja templates.

`token(X, fallback)` stands for one token, by its name or its id.
"""

from dataclasses import dataclass

_SPLIT = (
    "{% set has_system = messages[0].role == 'system' %}"
    "{% set turns = messages[1:] if has_system else messages %}"
    "{% set system = messages[0].content if has_system else default_system %}"
)


@dataclass(frozen=True)
class ChatFormat:
    template: str
    default_system: str | None = ""  # None where the format has no place for one.
    ends: tuple[str, ...] = ()  # What ends an answer, beside the model's own end token.
    tokenizer_opens: bool = False  # The tokenizer puts its own special tokens first.


CHAT_FORMATS = {
    "chatml": ChatFormat(
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content.rstrip() }}<|im_end|>\n"
        "{% endfor %}<|im_start|>assistant{{ '\\n' }}",
        ends=("<|im_end|>",),
    ),
    "chatglm2": ChatFormat(
        _SPLIT + "{% for m in turns %}{% if m.role == 'user' %}"
        "[Round {{ loop.index0 // 2 + 1 }}]\n\n问：{{ m.content }}\n\n答："
        "{% else %}{{ m.content }}\n\n{% endif %}{% endfor %}",
        default_system=None,
        tokenizer_opens=True,
    ),
    "chatglm3": ChatFormat(
        "{% for m in messages %}{{ token('<|' ~ m.role ~ '|>') }}\n{{ m.content }}{% endfor %}"
        "{{ token('<|assistant|>') }}",
        ends=("<|user|>", "<|observation|>"),
        tokenizer_opens=True,  # With [gMASK] and sop.
    ),
    "llama2": ChatFormat(
        _SPLIT + "{% for m in turns %}{% if m.role == 'user' %}<s>[INST] "
        "{% if loop.first %}<<SYS>>\n{{ system }}\n<</SYS>>\n\n{% endif %}"
        "{{ m.content.strip() }} [/INST]{% else %} {{ m.content.strip() }} </s>{% endif %}"
        "{% endfor %}",
        default_system="you are a helpful assistant!",
    ),
    "baichuan": ChatFormat(
        _SPLIT + "{{ system }}{% for m in turns %}{% if m.role == 'user' %}"
        "{{ token(195, '<reserved_106>') }}{{ m.content }}{{ token(196, '<reserved_107>') }}"
        "{% else %}{{ m.content }}{% endif %}{% endfor %}"
    ),
    "wizardlm": ChatFormat(
        _SPLIT + "{{ system }}{% for m in turns %}{% if m.role == 'user' %}"
        " USER: {{ m.content }} ASSISTANT:{% else %} {{ m.content.strip() }}</s>{% endif %}"
        "{% endfor %}",
        default_system="A chat between a curious user and an artificial intelligence assistant. "
        "The assistant gives helpful, detailed, and polite answers to the user's questions.",
        tokenizer_opens=True,
    ),
    "wizardcode": ChatFormat(
        _SPLIT + "{{ system }}{% for m in turns %}{% if m.role == 'user' %}{{ '\\n\\n' }}"
        "### Instruction:\n{{ m.content }}\n\n### Response:{% else %}{{ m.content }}{% endif %}"
        "{% endfor %}",
        default_system="Below is an instruction that describes a task. "
        "Write a response that appropriately completes the request.",
    ),
}

# By `model.type` in configuration.json or `model_type` in config.json, up to the first hyphen.
FAMILIES = {
    **dict.fromkeys(("qwen", "qwen2", "qwen3"), "chatml"),
    **dict.fromkeys(("chatglm", "chatglm3"), "chatglm3"),
    **dict.fromkeys(("llama", "llama2"), "llama2"),
    **dict.fromkeys(("baichuan", "baichuan2"), "baichuan"),
    **{name: name for name in ("chatglm2", "wizardlm", "wizardcode")},
}
