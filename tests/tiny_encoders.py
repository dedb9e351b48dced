"""A sentence encoder with random weights, which knows letters and some Chinese characters."""

import json
import string

import numpy as np
from safetensors.numpy import save_file
from tokenizers.implementations import BertWordPieceTokenizer

WIDTH, WINDOW = 64, 48
CHARACTERS = (
    string.ascii_lowercase
    + string.digits
    + string.punctuation
    + "请把寄到给我北京上海广州深圳订单号是"
)
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def write_encoder(folder, words=(), seed=0, pooling="mean_tokens"):
    """Writes it as sentence-transformers would. Each of `words` is one token."""
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    tokens = dict.fromkeys([*SPECIAL, *CHARACTERS, *(f"##{one}" for one in CHARACTERS), *words])
    vocabulary = {token: number for number, token in enumerate(tokens)}
    BertWordPieceTokenizer(vocabulary).save(str(folder / "tokenizer.json"))
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "vocab_size": len(vocabulary)}
    sizes |= {"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 64}
    files = {
        "config.json": {"model_type": "bert", "architectures": ["BertModel"], **sizes},
        "tokenizer_config.json": {"tokenizer_class": "BertTokenizer"},
        "sentence_bert_config.json": {"max_seq_length": WINDOW},
        "1_Pooling/config.json": {f"pooling_mode_{pooling}": True},
        "modules.json": [
            {"path": "", "type": "sentence_transformers.models.Transformer"},
            {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
        ],
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    save_file(_weights(len(vocabulary), seed), folder / "model.safetensors", {"format": "pt"})
    return folder


def _weights(vocabulary, seed):
    random = np.random.default_rng(seed)
    weights = {
        "embeddings.word_embeddings.weight": random.normal(0, 1, (vocabulary, WIDTH)),
        "embeddings.position_embeddings.weight": random.normal(0, 0.1, (64, WIDTH)),
        "embeddings.token_type_embeddings.weight": np.zeros((2, WIDTH)),
    }
    linear, norms = ["pooler.dense"], ["embeddings.LayerNorm"]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        linear += [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        linear += [
            f"{layer}.{part}.dense" for part in ("attention.output", "intermediate", "output")
        ]
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
    weights |= {f"{name}.weight": random.normal(0, 0.05, (WIDTH, WIDTH)) for name in linear}
    weights |= {f"{name}.weight": np.ones(WIDTH) for name in norms}
    weights |= {f"{name}.bias": np.zeros(WIDTH) for name in linear + norms}
    return {name: values.astype(np.float32) for name, values in weights.items()}
