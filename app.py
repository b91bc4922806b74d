"""`python app.py` is `medassist serve`. `gradio app.py` also follows changes to the source."""

import sys

from medassist.cli import main
from medassist.cli.process import loading

with loading():
    import gradio as gr

    from medassist.serving.demo import Demo

demo = Demo()

if __name__ == "__main__" and gr.NO_RELOAD:
    sys.exit(main(["serve", *sys.argv[1:]]))
