"""Cosegmentation with learned features: the real model once, and the new steps on made-up features."""

from dataclasses import replace

import numpy as np
import pytest
from skimage import data

import sightgraph
from sightgraph_plugins import cosegment, features
from sightgraph_plugins.cosegment.foreground import likelihood
from sightgraph_plugins.image import blur, resample


@pytest.fixture(scope="module")
def engine():
    with sightgraph.Engine() as engine:
        yield engine


def scene(ground, left, top):
    """A cat's face as an oval on a ground of 240×320, and where it is."""
    photo = resample(np.dstack([ground] * 3), (240, 320)).copy()
    y, x = np.indices((240, 320))
    inside = ((x - left - 80) / 80) ** 2 + ((y - top - 65) / 65) ** 2 < 1
    photo[inside] = resample(data.chelsea()[20:, 60:400], (130, 160))[y[inside] - top, x[inside] - left]
    return photo, inside


def pyramid(grid):
    kind = features.FeatureKind("made up", grid.shape[2], 10, 8 / 255, -4.0)
    return features.Pyramid(kind, np.array([grid.shape[:2]], np.int32), kind.encode(grid.reshape(-1, kind.channels)))


def test_the_preset_cuts_out_a_cat_and_maps_it(engine):
    (first, mask), (second, other_mask) = scene(data.brick(), 50, 40), scene(data.grass(), 110, 70)
    found = engine.load("cosegment-deep").run(image1=first, image2=second)
    assert np.mean(np.linalg.norm(found["flow1"][mask] - [60, 30], axis=1) < 8) > 0.9
    assert np.mean(np.linalg.norm(found["flow2"][other_mask] + [60, 30], axis=1) < 8) > 0.9
    for cut, truth in (found["mask1"], mask), (found["mask2"], other_mask):
        assert (cut & truth).sum() / (cut | truth).sum() > 0.85
    assert found["confidence1"][mask].mean() > 0.8


def test_the_preset_has_no_confidence_in_unrelated_photos(engine):
    photo, mask = scene(data.brick(), 50, 40)
    found = engine.load("cosegment-deep").run(image1=photo, image2=data.coffee(), only="confidence1")
    assert found["confidence1"][mask].mean() < 0.1


def test_the_preset_takes_a_blank_photo_and_a_sliver(engine):
    photos = np.zeros((1, 1, 3), np.uint8), data.chelsea()[:3]
    found = engine.load("cosegment-deep").run(image1=photos[0], image2=photos[1], longest=64)
    for side, photo in enumerate(photos, 1):
        assert found[f"mask{side}"].shape == photo.shape[:2]
        assert np.isfinite(found[f"flow{side}"]).all()


def test_settling_finds_a_shear_that_the_flows_lack():
    noise = np.random.default_rng(0).normal(size=(24, 44, 48)).astype(np.float32)
    field = np.dstack([blur(noise[..., channel].copy(), 0.7) for channel in range(48)]) * 2
    sheared = np.stack([row[3 + number // 4 :][:32] for number, row in enumerate(field)])
    still, sure = np.zeros((240, 320, 2), np.float32), np.ones((240, 320), np.float32)
    forth, back = cosegment.settle_flows(still, still, pyramid(field[:, 6:38]), pyramid(sheared), sure, sure)
    truth = np.dstack([35 - np.indices((240, 320))[0] / 4, 0 * sure])
    for flow, wanted in (forth, truth), (back, -truth):
        assert np.linalg.norm(flow - wanted, axis=2)[20:-20, 50:-50].mean() < 3


@pytest.fixture(scope="module")
def unknown_model(engine):
    """Patches of a photo, their matches by features that alone know where the object is, and where it is."""
    random, mask = np.random.default_rng(0), scene(data.grass(), 110, 70)[1]
    patches = engine.load("cosegment-patches").run(image=resample(np.dstack([data.grass()] * 3), (240, 320)))["patches"]
    meanings = random.normal(size=(2, 64))[resample(mask.view(np.uint8), (24, 32), nearest=True)]
    sides = [pyramid(meanings + 0.7 * random.normal(size=meanings.shape)) for _ in range(2)]
    matches = [cosegment.match_patches(patches, patches, *pair, learned=True) for pair in (sides, sides[::-1])]
    return patches, matches, resample(mask.view(np.uint8), patches.labels.shape, nearest=True) > 0


def test_the_features_of_an_unknown_model_find_the_object(unknown_model):
    patches, matches, mask = unknown_model
    found = cosegment.foreground_likelihoods(patches, patches, *matches, feature_weight=0).likelihood > 0.5
    assert (found & mask).sum() / (found | mask).sum() > 0.6


def test_networks_for_other_features_are_refused(unknown_model):
    patches, matches, _ = unknown_model
    with pytest.raises(ValueError, match="not `made up`"):
        cosegment.foreground_likelihoods(patches, patches, *matches, judges=likelihood.PROBED_WEIGHTS)
    plain = [replace(side, meaning=None) for side in matches]
    with pytest.raises(ValueError, match="learned=true"):
        cosegment.foreground_likelihoods(patches, patches, *plain, judges=likelihood.LEARNED_WEIGHTS)
