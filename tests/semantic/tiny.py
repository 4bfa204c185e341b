"""A SigLIP with random weights, small enough to make in a test; and the same network in plain NumPy."""

import io
import json

import numpy as np

WIDTH, INNER, LAYERS, HEADS = 48, 80, 2, 4
SIDE, PATCH, VOCABULARY, TOKENS = 32, 8, 60, 64
SENTENCES = ["a quick brown fox jumps over the lazy dog", "a red dress on the beach", "blue shoes and 2 hats"]


def make_siglip(folder, seed=0, dtype=np.float32):
    """Write the files that the published model has."""
    import sentencepiece
    from safetensors.numpy import save_file

    folder.mkdir(parents=True)
    shape = {
        "hidden_size": WIDTH,
        "intermediate_size": INNER,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
    }
    config = {
        "model_type": "siglip",
        "vision_config": shape | {"image_size": SIDE, "patch_size": PATCH},
        "text_config": shape | {"vocab_size": VOCABULARY},
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": 0.5}))
    save_file({name: w.astype(dtype) for name, w in weights(seed).items()}, folder / "model.safetensors")
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SENTENCES),
        model_writer=pieces,
        model_type="bpe",
        vocab_size=VOCABULARY,
        normalization_rule_name="identity",
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
        num_threads=1,
    )
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    return folder


def weights(seed=0):
    random, made = np.random.default_rng(seed), {}

    def affine(name, outputs, *inputs, joint="."):
        values = random.standard_normal((outputs, *inputs))
        made[f"{name}{joint}weight"] = values / np.sqrt(np.prod(inputs)) if inputs else 1 + 0.2 * values
        made[f"{name}{joint}bias"] = 0.1 * random.standard_normal(outputs)

    def mlp(name):
        affine(f"{name}.mlp.fc1", INNER, WIDTH)
        affine(f"{name}.mlp.fc2", WIDTH, INNER)

    for tower, positions in (("vision_model", (SIDE // PATCH) ** 2), ("text_model", TOKENS)):
        made[f"{tower}.embeddings.position_embedding.weight"] = random.normal(0, 0.3, (positions, WIDTH))
        for layer in (f"{tower}.encoder.layers.{n}" for n in range(LAYERS)):
            affine(f"{layer}.layer_norm1", WIDTH)
            affine(f"{layer}.layer_norm2", WIDTH)
            for part in ("q", "k", "v", "out"):
                affine(f"{layer}.self_attn.{part}_proj", WIDTH, WIDTH)
            mlp(layer)
    affine("vision_model.embeddings.patch_embedding", WIDTH, 3, PATCH, PATCH)
    affine("vision_model.post_layernorm", WIDTH)
    made["vision_model.head.probe"] = random.standard_normal((1, 1, WIDTH))
    affine("vision_model.head.attention.in_proj", 3 * WIDTH, WIDTH, joint="_")
    affine("vision_model.head.attention.out_proj", WIDTH, WIDTH)
    affine("vision_model.head.layernorm", WIDTH)
    mlp("vision_model.head")
    made["text_model.embeddings.token_embedding.weight"] = random.standard_normal((VOCABULARY, WIDTH))
    affine("text_model.final_layer_norm", WIDTH)
    affine("text_model.head", WIDTH, WIDTH)
    return made


class Reference:
    """In floating point, with nothing quantised."""

    def __init__(self, seed=0):
        self.weights = weights(seed)

    def picture(self, pixels):
        w, across, head = self.weights, SIDE // PATCH, "vision_model.head"
        patches = (pixels / 127.5 - 1).reshape(across, PATCH, across, PATCH, 3).transpose(0, 2, 4, 1, 3)
        x = self.linear(patches.reshape(across**2, -1), "vision_model.embeddings.patch_embedding")
        x = self.norm(self.encoder(x, "vision_model"), "vision_model.post_layernorm")
        matrices, biases = (np.split(w[f"{head}.attention.in_proj_{p}"], 3) for p in ("weight", "bias"))
        inputs = zip((w[f"{head}.probe"][0], x, x), matrices, biases, strict=True)
        x = self.linear(attend(*(x @ m.T + b for x, m, b in inputs)), f"{head}.attention.out_proj")
        return unit(x + self.mlp(self.norm(x, f"{head}.layernorm"), head))

    def text(self, ids):
        x = self.encoder(self.weights["text_model.embeddings.token_embedding.weight"][ids], "text_model")
        return unit(self.linear(self.norm(x, "text_model.final_layer_norm")[-1], "text_model.head"))

    def encoder(self, x, tower):
        x = x + self.weights[f"{tower}.embeddings.position_embedding.weight"]
        for layer in (f"{tower}.encoder.layers.{n}" for n in range(LAYERS)):
            y = self.norm(x, f"{layer}.layer_norm1")
            y = attend(*(self.linear(y, f"{layer}.self_attn.{part}_proj") for part in "qkv"))
            x = x + self.linear(y, f"{layer}.self_attn.out_proj")
            x = x + self.mlp(self.norm(x, f"{layer}.layer_norm2"), layer)
        return x

    def linear(self, x, name):
        weight = self.weights[f"{name}.weight"]
        return x @ weight.reshape(len(weight), -1).T + self.weights[f"{name}.bias"]

    def norm(self, x, name):
        x = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-6)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def mlp(self, x, name):
        x = self.linear(x, f"{name}.mlp.fc1")
        return self.linear(
            x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))), f"{name}.mlp.fc2"
        )


def attend(query, key, value):
    query, key, value = (x.reshape(len(x), HEADS, -1).swapaxes(0, 1) for x in (query, key, value))
    shares = np.exp(query @ key.swapaxes(1, 2) / np.sqrt(WIDTH // HEADS))
    return (shares / shares.sum(axis=-1, keepdims=True) @ value).swapaxes(0, 1).reshape(-1, WIDTH)


def unit(vector):
    return vector.ravel() / np.linalg.norm(vector)
