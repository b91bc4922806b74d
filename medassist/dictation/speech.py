"""Whether anybody speaks. Whisper finds words in clicks, breath and silence, so it is not asked."""

import onnxruntime
import torch

from medassist.dictation.audio import Samples

# "No" alone is shorter than the library's default.
_SHORTEST_MILLISECONDS = 100


class SpeechDetector:
    """Silero's. It holds state, so it takes one recording at a time."""

    def __init__(self) -> None:
        threads = torch.get_num_threads()
        import silero_vad

        torch.set_num_threads(threads)  # The import sets it to 1.
        onnxruntime.disable_telemetry_events()
        self._network = silero_vad.load_silero_vad(onnx=True)
        self._spells = silero_vad.get_speech_timestamps

    def hears(self, samples: Samples) -> bool:
        sound = torch.from_numpy(samples)
        return bool(self._spells(sound, self._network, min_speech_duration_ms=_SHORTEST_MILLISECONDS))
