"""Real inputs for the pretrained models, whose operands Gaussian noise does not resemble.

Text is the Python language reference, as the standard library ships it for help(). Images are
Fashion-MNIST's photographs, enlarged. Speech is a LibriVox reading of Sense and Sensibility.
The last two come from Debian packages.
"""

from __future__ import annotations

import gzip
import re
import wave
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch

IMAGES = Path("/usr/share/datasets/fashion-mnist")
IMAGE_CLASSES = 10
SPEECH = Path("/usr/share/pocketsphinx/test/data/librivox")
SAMPLING_RATE = 16000


class MissingData(Exception):
    pass


def _require(folder: Path, package: str) -> None:
    if not folder.is_dir():
        raise MissingData(f"{folder} is missing: install Debian's {package}")


def text(*, excerpt: bool = False) -> str:
    from pydoc_data.topics import topics

    # Topics quote each other, which would leak training text into a held-out set.
    paragraphs = (each for topic in topics.values() for each in topic.split("\n\n"))
    return "\n\n".join(dict.fromkeys(paragraphs))[: 10_000 if excerpt else None]


@cache
def _tokenizer(model: str) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(model)


def token_windows(words: str, model: str, length: int) -> torch.Tensor:
    """The text in the model's tokens, cut into rows that do not overlap."""
    import torch

    pieces = _tokenizer(model)(
        words, max_length=length, truncation=True, return_overflowing_tokens=True
    )
    rows = [row for row in pieces.input_ids if len(row) == length]
    return torch.tensor(rows, dtype=torch.int64).view(-1, length)


def _idx_bytes(name: str, header: int, count: int) -> torch.Tensor:
    import torch

    with gzip.open(IMAGES / name) as file:
        file.read(header)
        return torch.frombuffer(bytearray(file.read(count)), dtype=torch.uint8)


def images(count: int, side: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Three channels of pixels from 0 to 1, and the labels."""
    from torch.nn import functional as F

    _require(IMAGES, "dataset-fashion-mnist")
    grey = _idx_bytes("t10k-images-idx3-ubyte.gz", 16, count * 28 * 28).view(count, 1, 28, 28)
    pixels = F.interpolate(grey / 255, side, mode="bilinear").repeat(1, 3, 1, 1)
    return pixels, _idx_bytes("t10k-labels-idx1-ubyte.gz", 8, count).long()


def _waveform(name: str) -> torch.Tensor:
    import torch

    with wave.open(str(SPEECH / f"{name}.wav")) as file:
        frames = bytearray(file.readframes(file.getnframes()))
    return torch.frombuffer(frames, dtype=torch.int16) / 32768


def utterances() -> list[tuple[torch.Tensor, str]]:
    """Five waveforms, 25 seconds in all, each with its transcript."""
    _require(SPEECH, "pocketsphinx-testdata")
    lines = re.findall(r"<s> (.*) </s> \((.*)\)", (SPEECH / "transcription").read_text())
    return [(_waveform(name), words) for words, name in lines]
