"""Synthetic speech, from Piper's published voices. The program espeak-ng turns the words into phonemes."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

from medassist.dictation.audio import RATE, Samples, resampled
from medassist.errors import MedAssistError

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
_CLAUSE = re.compile(r"(.+?)([.,;:?](?=\s|$)|$)")


class Voice:
    def __init__(self, name: str) -> None:
        import onnxruntime
        from huggingface_hub import hf_hub_download

        if not shutil.which("espeak-ng"):
            raise MedAssistError("The synthetic voices need the program espeak-ng. Install it.")
        stem = f"en/{name.replace('-', '/')}/{name}"
        network, settings = (
            hf_hub_download("rhasspy/piper-voices", stem + s) for s in (".onnx", ".onnx.json")
        )
        self._settings = json.loads(Path(settings).read_bytes())
        onnxruntime.disable_telemetry_events()
        self._network = onnxruntime.InferenceSession(network, providers=["CPUExecutionProvider"])

    def say(self, text: str) -> Samples:
        numbers = self._settings["phoneme_id_map"]
        phonemes = " ".join(self._phonemes(clause) + mark for clause, mark in _CLAUSE.findall(text))
        padded = [
            n for phoneme in f"^{phonemes}" if phoneme in numbers for n in numbers[phoneme] + numbers["_"]
        ]
        sequence = np.array([padded + numbers["$"]])
        # Without the two noises, a sentence sounds the same in every run.
        scales = np.array([0, 1, 0], np.float32)
        inputs = {"input": sequence, "input_lengths": np.array([sequence.size]), "scales": scales}
        speech = self._network.run(None, inputs)[0].ravel()
        return np.pad(resampled(speech, self._settings["audio"]["sample_rate"]), RATE // 4)

    def _phonemes(self, words: str) -> str:
        command = ["espeak-ng", "-q", "--ipa", "--stdin", "-v", self._settings["espeak"]["voice"]]
        said = subprocess.run(command, input=words, capture_output=True, encoding="utf-8", check=True)
        return " ".join(said.stdout.split())
