"""The pretrained models that the benchmarks run, each on the real inputs of samples.py."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import samples
from sides import SIDES, Side

if TYPE_CHECKING:
    import torch

Model: TypeAlias = Any  # one of transformers' or peft's, which are untyped here
# A model, and a function from a step's number to its loss or, in inference, its output.
Task: TypeAlias = tuple[Model, Callable[[int], "torch.Tensor"]]

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SMOLLM2_VOCABULARY = 49152
LORA_RANK = 16
LEARNING_RATE = 5e-5
IMAGE_BATCHES = 32
TEXT_CLASSES = 4
TINY_LENGTH = 32

# By model type, what shrinks a configuration for a smoke test.
_TINY_ENCODER = {"num_hidden_layers": 2, "hidden_size": 96, "num_attention_heads": 3}
TINY_CONFIGS: dict[str, dict[str, object]] = {
    "llama": {**_TINY_ENCODER, "intermediate_size": 128, "num_key_value_heads": 1},
    "gpt2": {"n_layer": 2, "n_embd": 96, "n_head": 3},
    "distilbert": {**_TINY_ENCODER, "hidden_dim": 128},
    "bert": {**_TINY_ENCODER, "intermediate_size": 128},
    "vit": {**_TINY_ENCODER, "intermediate_size": 128, "image_size": TINY_LENGTH},
    "resnet": {"depths": [1, 1], "hidden_sizes": [32, 64], "embedding_size": 8},
    "whisper": {"encoder_layers": 1, "decoder_layers": 1, "d_model": 48},
}


@dataclass(frozen=True)
class Workload:
    title: str
    model: str
    task: Callable[[Workload, torch.dtype], Task]
    batch: int
    length: int  # tokens, or pixels along a side
    trains: bool = True
    optimized_sides: tuple[str, ...] = ()  # those of sides.py that are timed on it
    casts_weights: bool = False  # to 16 bits on loading, as one does to serve a model
    is_tiny: bool = False

    def tiny(self) -> Workload:
        """The same code on a small model with random weights, which need no download."""
        return replace(self, batch=min(self.batch, 2), length=TINY_LENGTH, is_tiny=True)


def load(kind: str, name: str, dtype: torch.dtype, *, tiny: bool, **settings: object) -> Model:
    """`kind` names one of transformers' automatic classes."""
    import transformers

    transformers.logging.set_verbosity_error()  # a new head is expected, so no warning
    transformers.logging.disable_progress_bar()
    auto = getattr(transformers, kind)
    if not tiny:
        return auto.from_pretrained(name, dtype=dtype, ignore_mismatched_sizes=True, **settings)
    config = transformers.AutoConfig.from_pretrained(name, **settings)
    config.update(TINY_CONFIGS.get(config.model_type, {}))
    return auto.from_config(config, dtype=dtype)


def _load(kind: str, workload: Workload, dtype: torch.dtype, **settings: object) -> Model:
    return load(kind, workload.model, dtype, tiny=workload.is_tiny, **settings)


def _windows(workload: Workload) -> torch.Tensor:
    words = samples.text(excerpt=workload.is_tiny)
    return samples.token_windows(words, workload.model, workload.length)


def _batches(size: int, *columns: torch.Tensor) -> Callable[[int], list[torch.Tensor]]:
    """A fresh batch for each step: a model that has memorized one has unusual gradients."""
    import torch

    order = torch.randperm(len(columns[0])).unfold(0, size, size)
    return lambda step: [column[order[step % len(order)]] for column in columns]


def _next_token_loss(model: Model, workload: Workload) -> Task:
    windows = _windows(workload)
    batch = _batches(workload.batch, windows, windows)

    def loss(step: int) -> Any:
        tokens, labels = batch(step)
        return model(tokens, labels=labels, use_cache=False).loss

    return model, loss


def language_modelling(workload: Workload, dtype: torch.dtype) -> Task:
    return _next_token_loss(_load("AutoModelForCausalLM", workload, dtype), workload)


def lora(workload: Workload, dtype: torch.dtype) -> Task:
    from peft import LoraConfig, get_peft_model

    config = LoraConfig(task_type="CAUSAL_LM", r=LORA_RANK, target_modules="all-linear")
    model = get_peft_model(_load("AutoModelForCausalLM", workload, dtype), config)
    return _next_token_loss(model, workload)


def text_classification(workload: Workload, dtype: torch.dtype) -> Task:
    """Tells which quarter of the text a passage is from."""
    import torch

    model = _load("AutoModelForSequenceClassification", workload, dtype, num_labels=TEXT_CLASSES)
    windows = _windows(workload)
    quarters = torch.arange(len(windows)) * TEXT_CLASSES // len(windows)
    batch = _batches(workload.batch, windows, quarters)

    def loss(step: int) -> Any:
        tokens, labels = batch(step)
        return model(tokens, labels=labels).loss

    return model, loss


def image_classification(
    mean: list[float], std: list[float], workload: Workload, dtype: torch.dtype
) -> Task:
    import torch

    pixels, classes = samples.images(IMAGE_BATCHES * workload.batch, workload.length)
    pixels = (pixels - torch.tensor(mean).view(3, 1, 1)) / torch.tensor(std).view(3, 1, 1)
    batch = _batches(workload.batch, pixels, classes)
    model = _load(
        "AutoModelForImageClassification", workload, dtype, num_labels=samples.IMAGE_CLASSES
    )

    def loss(step: int) -> Any:
        images, labels = batch(step)
        return model(images, labels=labels).loss

    return model, loss


def transcription(workload: Workload, dtype: torch.dtype) -> Task:
    """Each example fills Whisper's window with all the utterances, in an order of its own."""
    import torch
    from transformers import AutoProcessor

    orders = list(itertools.permutations(samples.utterances()))[::12]
    processor = AutoProcessor.from_pretrained(workload.model)
    audio = [torch.cat([waveform for waveform, _ in order]).numpy() for order in orders]
    features = processor.feature_extractor(
        audio, sampling_rate=samples.SAMPLING_RATE, return_tensors="pt"
    )
    transcripts = ["".join(f" {words}" for _, words in order) for order in orders]
    tokens = processor.tokenizer(
        transcripts, max_length=workload.length + 1, truncation=True, return_tensors="pt"
    )
    # The model puts the first token back as it shifts the labels.
    batch = _batches(workload.batch, features.input_features, tokens.input_ids[:, 1:])
    model = _load("AutoModelForSpeechSeq2Seq", workload, dtype)

    def loss(step: int) -> Any:
        spectrograms, labels = batch(step)
        return model(spectrograms, labels=labels, use_cache=False).loss

    return model, loss


def embedding(workload: Workload, dtype: torch.dtype) -> Task:
    model = _load("AutoModel", workload, dtype)
    batch = _batches(workload.batch, _windows(workload))
    return model, lambda step: model(*batch(step)).last_hidden_state.mean(1)


def decoding(workload: Workload, dtype: torch.dtype) -> Task:
    """The first step reads a prompt. Each later one decodes its last token, from the cache."""
    from transformers import DynamicCache

    model = _load("AutoModelForCausalLM", workload, dtype)
    tokens = _windows(workload)[: workload.batch]
    cache = DynamicCache()

    def next_token(step: int) -> Any:
        logits = model(tokens[:, -1:] if step else tokens, past_key_values=cache).logits
        cache.crop(-1)
        return logits[:, -1].argmax(-1)

    return model, next_token


_vit = partial(image_classification, [0.5, 0.5, 0.5], [0.5, 0.5, 0.5])
_resnet = partial(image_classification, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
_inference = partial(Workload, trains=False, optimized_sides=("optimize",))
_transformer = partial(Workload, optimized_sides=("optimize", "int8", "int8-backward"))

WORKLOADS = {
    "smollm2": _transformer("SmolLM2-135M", SMOLLM2, language_modelling, 2, 256),
    "lora": _transformer("SmolLM2-135M, LoRA", SMOLLM2, lora, 2, 256),
    "distilgpt2": _transformer("distilgpt2", "distilbert/distilgpt2", language_modelling, 2, 256),
    "distilbert": _transformer(
        "DistilBERT", "distilbert/distilbert-base-uncased", text_classification, 16, 128
    ),
    "vit": _transformer("ViT-B/16", "google/vit-base-patch16-224", _vit, 4, 224),
    "resnet": Workload("ResNet-50", "microsoft/resnet-50", _resnet, 8, 224),
    "whisper": Workload("Whisper-tiny", "openai/whisper-tiny", transcription, 2, 64),
    "minilm": _inference("MiniLM, a batch", MINILM, embedding, 32, 128),
    "query": _inference("MiniLM, one query", MINILM, embedding, 1, 12),
    "generate": _inference("SmolLM2 decoding", SMOLLM2, decoding, 1, 128),
    "decoding": _inference("the same, bf16 weights", SMOLLM2, decoding, 1, 128, casts_weights=True),
}


class Job:
    """A workload, loaded. If it trains, a step includes the backward pass and fused AdamW."""

    def __init__(
        self, workload: Workload, weights: torch.dtype, side: Side = SIDES["fp32"]
    ) -> None:
        import torch

        torch.manual_seed(0)
        model, self._forward = workload.task(workload, weights)
        side.prepare(model.train(workload.trains))
        self._optimizer = side.optimizer(model, LEARNING_RATE) if workload.trains else None
        self._steps = itertools.count()

    def step(self, *, autocast: bool, inference_mode: bool = False) -> None:
        import torch

        with (
            torch.autocast("cpu", torch.bfloat16, enabled=autocast),
            torch.inference_mode(inference_mode),
            torch.set_grad_enabled(self._optimizer is not None),
        ):
            result = self._forward(next(self._steps))
        if not result.isfinite().all():
            raise FloatingPointError("a step's result is not finite")
        if self._optimizer:
            torch.autograd.backward(result)
            self._optimizer.step()
            self._optimizer.zero_grad()
