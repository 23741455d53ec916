"""Reading the pictures in a report."""

import base64
import io
import re

import numpy as np
import PIL.Image


def pictures(html):
    found = re.findall(r'src="data:image/\w+;base64,([^"]+)"', html)
    return [np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(text))).convert("RGB"), int) for text in found]


def gallery_of(folder):
    return (folder / "report.html").read_text("utf-8").partition('id="results"')[2].partition('id="graph"')[0]


def near(pixel, color):
    return np.abs(pixel - color).max() < 45


def filled(color, shape=(120, 120)):
    return np.full((*shape, 3), color, np.uint8)
