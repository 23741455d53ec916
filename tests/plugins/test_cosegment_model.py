"""The layered model: its energy and moves against plain versions, and the flows that it finds."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from sightgraph import Work
from sightgraph_plugins import cosegment, features
from sightgraph_plugins.cosegment.model.descriptors import SCALES
from sightgraph_plugins.cosegment.model.energy import lay_out
from sightgraph_plugins.cosegment.model.matches import GAIN_STEP
from sightgraph_plugins.cosegment.model.moves import Offer, move, new_state
from sightgraph_plugins.cosegment.model.sweeps import candidate_hints, cross_view_hints, sweep
from sightgraph_plugins.image import mirror_image
from sightgraph_plugins.segment import slic

PHOTO = cv2.resize(data.astronaut(), (200, 200), interpolation=cv2.INTER_AREA)
FIRST = PHOTO[20:148, 20:180].copy()


def hog(image):
    return features.hog_pyramid(image, cell=4, per_octave=3)


def coarse_and_wide(image):
    """The shape of a learned feature: one level of large cells, with many channels on another scale."""
    kind = features.FeatureKind("wide", 93, 14, 50.0, -300.0)
    return features.build_pyramid(image, lambda level: np.tile(features.hog_cells(level, 14), 3) * 1e4, kind, 1, 99)


def vague(image):
    return np.full(image.shape[:2], 0.5, np.float32)


def solve(first, second, describe=hog, **building):
    images, work, random = (first, second), Work(), np.random.default_rng(0)
    pyramids = [describe(image) for image in images]
    described = cosegment.describe_pair(*images, *pyramids, *map(vague, images), work)
    matches = [cosegment.match_table(*described), cosegment.match_table(*described[::-1])]
    candidates = [cosegment.flow_candidates(table) for table in matches]
    graphs = []
    for image, table, found in zip(images, matches, candidates, strict=True):
        mask = np.pad(np.ones(np.subtract(image.shape[:2], 24), bool), 12)
        guesses = np.where(mask, 0.8, 0.2).astype(np.float32), mask, cosegment.fit_colors(image, mask)
        base = cosegment.first_layer(image, slic(image), found, *guesses)
        graphs.append(cosegment.build_layers(base, image, table, found, random, **building))
    graphs = cosegment.refine_layers(*graphs, *images, *matches, *candidates, random, work)
    flow = cosegment.polish_flow(*(cosegment.pixel_flow(graph) for graph in graphs), *pyramids)
    return SimpleNamespace(graphs=graphs, matches=matches[0], candidates=candidates[0], flow=flow)


def moved(scale, degrees, shift):
    """A second view of the photo, and the true flow into it."""
    matrix = cv2.getRotationMatrix2D((80, 64), degrees, scale)
    matrix[:, 2] += shift
    grid = np.dstack(np.meshgrid(np.arange(160.0), np.arange(128.0)))
    truth = cv2.transform(grid, matrix) - grid
    matrix[:, 2] -= matrix[:, :2] @ [20, 20]
    return cv2.warpAffine(PHOTO, matrix, (168, 136), borderMode=cv2.BORDER_REFLECT), truth


def error(flow, truth):
    return np.median(np.linalg.norm(flow - truth, axis=2)[24:-24, 24:-24])


@pytest.fixture(scope="module")
def solved():
    return solve(FIRST, moved(1.1, 4, (5, -3))[0])


def shaken(graph, random):
    labels = graph.labels + random.normal(size=graph.labels.shape) * [0.02, 0.02, 3, 3, 0]
    labels[:, 4] = random.uniform(0.1, 1, len(labels))
    return replace(graph, labels=labels)


def random_offer(graph, random):
    label = shaken(graph, random).labels[random.integers(len(graph.labels))]
    return Offer(tuple(label), *[(False, False), (True, False), (False, True)][random.integers(3)])


def plain_energy(graph, matches):
    """The energy from its definition, with pixels in place of moments wherever the graph keeps them."""
    weights, labels, (height, width) = graph.weights, graph.labels, graph.regions.shape
    rows, columns, _, target_rows, target_columns = matches.gains.shape
    pixels = np.arange(width) + 0.5 + 1j * (np.arange(height)[:, None] + 0.5)
    points = (np.arange(columns) + 0.5) * width / columns + 1j * (np.arange(rows)[:, None] + 0.5) * height / rows
    holders = graph.regions[points.imag.astype(int), points.real.astype(int)]
    a, b, alpha = labels[:, 0] + 1j * labels[:, 1], labels[:, 2] + 1j * labels[:, 3], labels[:, 4]

    def gain(node, point):
        end = a[node] * points[point] + b[node]
        y, x = end.imag / matches.target_size[0], end.real / matches.target_size[1]
        plane = matches.gains[point][np.abs(np.log(SCALES / abs(a[node]))).argmin()].astype(float)
        place = [[y * target_rows - 0.5], [x * target_columns - 0.5]]
        value = ndimage.map_coordinates(plane, place, order=1, mode="nearest")[0]
        return (value - matches.chance) * GAIN_STEP if 0 <= x <= 1 and 0 <= y <= 1 else 0

    def tie(i, j, square, flow, limit, step):
        return flow * min(alpha[[i, j]]) * min(np.sqrt(square), limit) + step * abs(alpha[i] - alpha[j])

    total = 0
    for layer, owners in enumerate(graph.owners):
        for leaf, node in enumerate(owners):
            own = pixels[graph.regions == leaf]
            samples = np.argwhere(holders == leaf).tolist() or [divmod(np.abs(points - own.mean()).argmin(), columns)]
            cost = weights.occlusion - np.mean([gain(node, tuple(point)) for point in samples])
            cost += weights.rotation * np.sin(np.angle(a[node])) ** 2
            cost -= weights.color * graph.color_odds[leaf] + weights.prior * graph.prior_odds[leaf]
            total += alpha[node] * len(own) * cost
        ends = np.sort(owners[graph.pairs], axis=1)
        for i, j in {(i, j) for i, j in ends.tolist() if i != j}:
            size, x, y, squares = graph.borders[(ends == [i, j]).all(axis=1)].sum(axis=0)
            da, db = a[i] - a[j], b[i] - b[j]
            square = (abs(da) ** 2 * squares + 2 * (da * (x + 1j * y) * db.conjugate()).real) / size + abs(db) ** 2
            total += size * tie(i, j, square, weights.neighbor_flow, weights.neighbor_limit, weights.neighbor_alpha)
        for i, j in set(zip(graph.owners[layer - 1], owners, strict=True)) if layer else ():
            own = pixels[graph.owners[layer - 1][graph.regions] == i]
            square = np.mean(np.abs((a[i] - a[j]) * own + b[i] - b[j]) ** 2)
            total += len(own) * tie(i, j, square, weights.parent_flow, weights.parent_limit, weights.parent_alpha)
    return total


def test_the_energy_is_that_of_its_definition(solved):
    graph = shaken(solved.graphs[0], np.random.default_rng(0))
    assert cosegment.label_energy(graph, solved.matches) == pytest.approx(plain_energy(graph, solved.matches))


@pytest.mark.parametrize("exact", [True, False])
def test_no_move_raises_the_energy(solved, exact):
    random = np.random.default_rng(1)
    graph = shaken(solved.graphs[0], random)
    if not exact:
        graph = replace(graph, weights=replace(graph.weights, neighbor_alpha=0.0, parent_alpha=0.0))
    terms = lay_out(graph, solved.matches)
    state, energies = new_state(terms, graph.labels), [cosegment.label_energy(graph, solved.matches)]
    for _ in range(150):
        members = random.permutation(len(graph.labels))[: random.integers(1, len(graph.labels))]
        move(terms, state, members, random_offer(graph, random))
        energies.append(cosegment.label_energy(replace(graph, labels=state.labels), solved.matches))
    assert np.diff(energies).max() < 1e-6
    assert (np.diff(energies) < -1).sum() > 20


def test_a_small_move_is_the_best_of_all_choices(solved):
    random, mixed = np.random.default_rng(2), 0
    for _ in range(12):
        graph = shaken(solved.graphs[0], random)
        terms, offer = lay_out(graph, solved.matches), random_offer(graph, random)
        members = np.unique(graph.owners[:2, random.choice(graph.pairs)])
        members = np.union1d(members, terms.ends[(terms.ends == members[0]).any(axis=1)][:3])
        kept = [offer.keep_transform] * 4 + [offer.keep_alpha]
        offered, energies = np.where(kept, graph.labels, offer.label), []
        for choice in itertools.product([False, True], repeat=len(members)):
            taken = np.isin(np.arange(len(offered)), members[list(choice)])
            labels = np.where(taken[:, None], offered, graph.labels)
            energies.append(cosegment.label_energy(replace(graph, labels=labels), solved.matches))
        state = new_state(terms, graph.labels)
        move(terms, state, members, offer)
        found = cosegment.label_energy(replace(graph, labels=state.labels), solved.matches)
        assert found == pytest.approx(min(energies), abs=1e-4)
        mixed += 0 < np.argmin(energies) < len(energies) - 1
    assert mixed >= 3


def test_each_sweep_lowers_the_energy(solved):
    random = np.random.default_rng(3)
    graph = shaken(solved.graphs[0], random)
    for layer in reversed(range(len(graph.owners))):
        before = cosegment.label_energy(graph, solved.matches)
        graph = sweep(graph, solved.matches, [layer], candidate_hints(graph, solved.candidates, random), random)
        assert cosegment.label_energy(graph, solved.matches) <= before
    assert before < cosegment.label_energy(shaken(solved.graphs[0], random), solved.matches)


def test_layers_are_ever_fewer_connected_unions_of_the_layer_below(solved):
    graph = solved.graphs[0]
    assert len(graph.owners) >= 3
    for below, above in itertools.pairwise(graph.owners):
        assert len(set(above)) < len(set(below)) == len(set(zip(below, above, strict=True)))
        assert all(ndimage.label(above[graph.regions] == node)[1] == 1 for node in set(above))
    assert len(solve(FIRST, FIRST, most=1).graphs[0].owners) == 1


def test_the_other_direction_offers_its_inverse(solved):
    graph, other = solved.graphs
    other = replace(other, labels=np.tile([0.0, 2, 6, 8, 1], (len(other.labels), 1)))
    for hints in cross_view_hints(graph, other):
        assert hints[:, 0] * (2j * (3 + 5j) + 6 + 8j) + hints[:, 1] == pytest.approx(3 + 5j)


@pytest.mark.parametrize(
    ("scale", "degrees", "shift", "limit"), [(1, 0, (3.4, -5.5), 0.5), (1.1, 4, (5, -3), 1), (0.7, -6, (10, 4), 2)]
)
def test_a_similarity_is_recovered(scale, degrees, shift, limit):
    second, truth = moved(scale, degrees, shift)
    assert error(solve(FIRST, second).flow, truth) < limit


def test_features_of_another_shape_and_scale_work():
    second, truth = moved(1, 0, (17, -12))
    assert error(solve(FIRST, second, coarse_and_wide).flow, truth) < 3


@pytest.mark.parametrize(
    "image", [FIRST, np.full((40, 64, 3), 90, np.uint8), np.pad(FIRST[:50, :50], [(30,), (40,), (0,)])]
)
def test_identical_photos_give_zero_flow(image):
    assert np.abs(solve(image, image).flow).max() < 1e-3


def test_features_of_two_kinds_are_refused():
    with pytest.raises(ValueError, match="cannot be compared"):
        cosegment.describe_pair(FIRST, FIRST, hog(FIRST), coarse_and_wide(FIRST), vague(FIRST), vague(FIRST), Work())


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_mirror_test_tells_which_way_a_photo_faces(mirrored):
    second = mirror_image(moved(1.1, 4, (5, -3))[0], mirrored=mirrored)
    pyramids = hog(FIRST), hog(second), hog(mirror_image(second))
    facing = cosegment.mirror_test(FIRST, second, *pyramids, vague(FIRST), vague(second), Work())
    assert facing.mirrored == mirrored
    assert facing.features is pyramids[1 + mirrored]


def test_a_symmetric_photo_is_not_mirrored():
    image = np.hstack([FIRST[:, :80], FIRST[:, 79::-1]])
    assert not cosegment.mirror_test(image, image, *[hog(image)] * 3, *[vague(image)] * 2, Work()).mirrored


def test_mirrored_flows_join_the_same_points():
    there, back = np.full((4, 7, 2), (2, 1), np.float32), np.full((5, 10, 2), (-2, -1), np.float32)
    first, second = cosegment.mirror_flows(there, back)
    assert first[2, 1].tolist() == [5, 1]  # (1, 2) meets (3, 3) of the mirrored image, which is (6, 3).
    assert second[3, 6].tolist() == [-5, -1]


@pytest.mark.parametrize(
    ("shape", "expected"), [((1, 1), (320, 320)), ((3, 4000), (32, 320)), ((900, 600), (320, 213))]
)
def test_the_working_size(shape, expected):
    assert cosegment.working_size(np.zeros((*shape, 3), np.uint8)).shape[:2] == expected


def test_the_picture_shows_each_layer_with_its_background_dimmed(solved):
    graph, white = solved.graphs[0], np.full_like(FIRST, 255)
    picture = cosegment.draw_layers(white, graph)
    assert picture.size > len(graph.owners) * white.size
    assert cosegment.draw_layers(white, replace(graph, labels=graph.labels * 0.1)).mean() < 0.7 * picture.mean()


@pytest.mark.parametrize("step", [4, 8])
def test_settling_on_patches_finds_a_shear_that_the_flows_lack(step):
    first = cv2.resize(data.astronaut()[:400], (256, 200), interpolation=cv2.INTER_AREA)
    second = cv2.warpAffine(first, np.array([[1, 0.25, -15], [0, 1, 0]]), (256, 200), borderMode=cv2.BORDER_REFLECT)
    chances, still = (vague(first), vague(second)), np.zeros((200, 256, 2), np.float32)
    pair = first, second, hog(first), hog(second), *chances, Work()
    coarse, fine = cosegment.describe_pair(*pair, step=step), cosegment.describe_pair(*pair, taps=5, spacing=5)
    forth, back = cosegment.settle_on_patches(still, still, *coarse, *fine, *chances, Work())
    truth = np.dstack([np.indices((200, 256))[0] / 4 - 15, np.zeros((200, 256))])
    for flow, wanted in (forth, truth), (back, -truth):
        assert np.linalg.norm(flow - wanted, axis=2)[30:-30, 50:-50].mean() < 3
