"""OpenCV's selective search on one thread: `selective_search_opencv.py fast|quality PHOTOS OUT`.

Needs opencv-contrib-python-headless, which clashes with the plain build and so has its own environment.
"""

import sys
from pathlib import Path

import cv2


def main(mode: str, photos: Path, out: Path) -> None:
    cv2.setNumThreads(1)
    out.mkdir(parents=True, exist_ok=True)
    for path in sorted(photos.iterdir()):
        search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
        search.setBaseImage(cv2.imread(str(path)))
        {"fast": search.switchToSelectiveSearchFast, "quality": search.switchToSelectiveSearchQuality}[mode]()
        boxes = search.process().tolist()
        rows = [f"{x},{y},{x + w},{y + h},{-rank}\n" for rank, (x, y, w, h) in enumerate(boxes)]
        (out / f"{path.stem}.csv").write_text("x0,y0,x1,y1,score\n" + "".join(rows))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
