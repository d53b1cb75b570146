"""Audio -> pocketsphinx -> lmscore -> corrected text.

Needs the flite synthesiser, `pip install pocketsphinx`, and the service that `make run` starts:

    python examples/rescore_speech.py "it's hard to recognize speech"
"""

import subprocess
import sys
import tempfile
import wave

from pocketsphinx import Decoder

from lmscore import Rescorer


def speak(text):
    """16-bit samples at 16 kHz, as pocketsphinx's own model expects."""
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run(["flite", "-voice", "slt", "-t", text, "-o", file.name], check=True)
        with wave.open(file.name) as audio:
            return audio.readframes(audio.getnframes())


def main(sentences):
    with Rescorer(model="demo") as rescorer:
        for sentence in sentences:
            decoder = Decoder(loglevel="ERROR")
            decoder.start_utt()
            decoder.process_raw(speak(sentence), full_utt=True)
            decoder.end_utt()
            print("said:     ", sentence)
            print("heard:    ", decoder.hyp().hypstr if decoder.hyp() else "")
            print("corrected:", rescorer.pocketsphinx(decoder))


if __name__ == "__main__":
    main(sys.argv[1:] or ["it's hard to recognize speech"])
