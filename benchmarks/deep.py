"""Time `deep.features` on one core, beside the same model as transformers runs it by default."""

import timeit

import torch
from skimage.data import astronaut
from transformers import AutoModel

from sightgraph_plugins import deep
from sightgraph_plugins.deep.models import DEFAULT_MODEL
from sightgraph_plugins.image import resample


def main() -> None:
    torch.set_num_threads(1)
    plain = AutoModel.from_pretrained(DEFAULT_MODEL)
    print("| Side | transformers | `deep.features` | Ratio | Mean cosine with float32 |\n|---|---|---|---|---|")
    for side in (224, 448):
        image = resample(astronaut(), (side, side))
        with torch.inference_mode():
            theirs, ours = (
                min(timeit.repeat(call, number=1, repeat=4))
                for call in (lambda: plain(torch.rand(1, 3, side, side)), lambda: deep.features(image))  # noqa: B023
            )
        exact, quick = (torch.from_numpy(deep.features(image, precision=p).level(0)) for p in ("float32", "auto"))
        cosine = torch.cosine_similarity(exact, quick, dim=2).mean()
        print(f"| {side} | {theirs:.3f} s | {ours:.3f} s | {theirs / ours:.1f}× | {cosine:.4f} |")


if __name__ == "__main__":
    main()
