import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

import numpy as np
import pytest
import torch
from skimage import data

import sightgraph
from sightgraph_plugins import deep
from sightgraph_plugins.deep.batching import Batcher
from sightgraph_plugins.deep.models import DEFAULT_MODEL, DEFAULT_REVISION, locate
from sightgraph_plugins.image import resample
from support.files import python, write

GRAPH = """
inputs: {image: Image, model: {type: str, default: facebook/dinov2-small}}
nodes: {cells: {use: deep.features, image: $image, model: $model}}
outputs: {cells: $cells}
"""


@pytest.fixture(scope="module")
def cat():
    return resample(data.chelsea(), (84, 126))


def tiny_model(folder, seed, family="dinov2", preprocessor=None):
    from transformers import AutoConfig, AutoModel

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        sizes = {
            "hidden_size": 16,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "image_size": 28,
            "patch_size": 14,
        }
        AutoModel.from_config(AutoConfig.for_model(family, **sizes)).save_pretrained(folder)
    if preprocessor is not None:
        write(folder / "preprocessor_config.json", json.dumps(preprocessor))
    return str(folder)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_features_are_the_librarys_own_tokens(cat, precision):
    from transformers import AutoModel

    pixels = (torch.tensor(cat) / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    with torch.inference_mode():
        model = AutoModel.from_pretrained(DEFAULT_MODEL, revision=DEFAULT_REVISION)
        tokens = model(pixels.permute(2, 0, 1)[None]).last_hidden_state[0]
    tokens = torch.nn.functional.normalize(tokens).numpy()
    cells = deep.features(cat, precision=precision).level(0)
    assert cells.shape == (6, 9, 384)
    cosines = (cells.reshape(54, -1) * tokens[1:]).sum(axis=1)
    assert (cosines.min() if precision == "float32" else cosines.mean()) > 0.995
    assert deep.embedding(cat, patches=9, precision=precision) @ tokens[0] > 0.995


IMAGENET = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])


def imagenet(pixels):
    return (pixels / 255 - IMAGENET[0]) / IMAGENET[1]


@pytest.mark.parametrize(
    ("family", "preprocessor", "normalize", "keeps_its_name"),
    [
        ("dinov2", None, imagenet, True),
        ("dinov2_with_registers", None, imagenet, True),
        ("dinov3_vit", None, imagenet, True),
        ("vit", None, lambda pixels: pixels / 127.5 - 1, False),
        ("vit", {"size": 224, "image_std": None}, lambda pixels: pixels / 127.5 - 1, False),
        ("vit", {"image_mean": 0.25, "image_std": 0.5}, lambda pixels: pixels / 127.5 - 0.5, True),
        ("vit", dict(zip(("image_mean", "image_std"), IMAGENET.tolist(), strict=True)), imagenet, True),
        ("dinov2", {"do_normalize": False}, lambda pixels: pixels / 255, False),
        ("dinov2", {"do_rescale": False, "image_mean": 100, "image_std": 50}, lambda pixels: pixels / 50 - 2, False),
        ("dinov3_vit", {"rescale_factor": 0.01, "do_normalize": False}, lambda pixels: pixels / 100, False),
    ],
)
def test_pixels_are_normalized_as_the_model_asks(tmp_path, cat, family, preprocessor, normalize, keeps_its_name):
    from transformers import AutoModel

    model = tiny_model(tmp_path, 0, family, preprocessor)
    pixels = torch.tensor(normalize(cat), dtype=torch.float32).permute(2, 0, 1)[None]
    options = {"interpolate_pos_encoding": True} if family == "vit" else {}
    with torch.inference_mode():
        token = AutoModel.from_pretrained(model)(pixels, **options).last_hidden_state[0, 0]
    found = deep.embedding(cat, patches=9, model=model, precision="float32")
    np.testing.assert_allclose(found, token / token.norm(), atol=1e-5)
    # Release 0.2.0 stored features under the bare name, also those that it normalized wrongly.
    bare = f"transformer {locate(model, None).revision[:12]}"
    assert (deep.features(cat, model=model).kind.name == bare) == keeps_its_name


@pytest.mark.parametrize(
    "preprocessor", [{"image_std": 0}, {"image_mean": [1, 2]}, {"image_mean": "half"}, {"rescale_factor": -1}]
)
def test_an_impossible_normalization_is_named(tmp_path, preprocessor):
    with pytest.raises(ValueError, match=f"is damaged: `{next(iter(preprocessor))}` cannot be"):
        locate(tiny_model(tmp_path, 0, "vit", preprocessor), None)


def test_the_default_model_stays_when_its_branch_moves(tmp_path):
    repository = tmp_path / "hub/models--facebook--dinov2-small"
    for commit in (DEFAULT_REVISION, "f" * 40):
        tiny_model(repository / "snapshots" / commit, 0)
    write(repository / "refs/main", "f" * 40)
    program = """if True:
        from sightgraph_plugins.deep.models import DEFAULT_MODEL, locate
        print(locate(DEFAULT_MODEL, None).revision, locate(DEFAULT_MODEL, "main").revision)"""
    done = python(tmp_path, "-c", program, HF_HUB_CACHE=str(tmp_path / "hub"), HF_HUB_OFFLINE="1")
    assert done.stdout.split() == [DEFAULT_REVISION, "f" * 40], done.stderr


def test_the_default_model_is_the_one_that_the_probe_of_cosegment_was_fitted_on(cat):
    with np.load(files("sightgraph_plugins.cosegment") / "foreground/judges-probed.npz") as judges:
        assert deep.features(cat).kind.name == judges["features"]


def test_a_cat_is_nearest_to_its_mirror_image(cat):
    same, other = (deep.embedding(image, patches=8) for image in (cat[:, ::-1], data.coffee()))
    assert deep.embedding(cat, patches=8) @ same > 0.8 > 0.3 > deep.embedding(cat, patches=8) @ other


def test_coarser_levels_are_averages_of_the_first(cat):
    pyramid = deep.features(cat[:, :112], per_octave=1, smallest=4)
    mean = pyramid.level(0).reshape(3, 2, 4, 2, -1).mean(axis=(1, 3))
    np.testing.assert_allclose(pyramid.level(1), mean / np.linalg.norm(mean, axis=2, keepdims=True), atol=0.01)


def test_a_huge_image_is_refused_at_once():
    with pytest.raises(ValueError, match="shrink the image"):
        deep.features(np.zeros((3000, 4000, 3), np.uint8))


def test_other_weights_in_the_same_folder_miss_the_cache_and_the_host_keeps_its_threads(tmp_path, cat, capsys):
    found, threads = [], torch.get_num_threads()
    for seed in (0, 0, 1):
        model = tiny_model(tmp_path / "model", seed)
        capsys.readouterr()
        with sightgraph.Engine(cache=tmp_path / "cache") as engine:
            run = engine.load(write(tmp_path / "graph.yaml", GRAPH)).stream(image=cat, model=model)
            found.append((run.results()["cells"].cells.tobytes(), run.summary.nodes["cells"].calls))
        assert capsys.readouterr() == ("", "")
    assert [calls for _, calls in found] == [1, 0, 1]
    assert found[0][0] == found[1][0] != found[2][0]
    assert torch.get_num_threads() == threads


def test_unsuitable_folders_are_explained_and_their_code_never_runs(tmp_path, cat):
    folder = tmp_path / "model"
    tiny_model(folder, 0)
    config = json.loads((folder / "config.json").read_text())
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(json.dumps(config | {"auto_map": {"AutoModel": "own.Model"}}))
    assert deep.features(cat, model=str(folder)).kind.channels == 16
    assert not (tmp_path / "ran").exists()
    for change, message in [({"num_hidden_layers": 2}, "do not fit"), ({"model_type": "bert"}, "is a `bert` model")]:
        (folder / "config.json").write_text(json.dumps(config | change))
        with pytest.raises(ValueError, match=message):
            deep.features(cat, model=str(folder))
    (folder / "config.json").write_text(json.dumps(config))
    shutil.move(folder / "model.safetensors", folder / "pytorch_model.bin")
    with pytest.raises(ValueError, match="Pickled weights"):
        locate(str(folder), None)
    with pytest.raises(ValueError, match="there is no folder"):
        locate(str(tmp_path / "absent"), None)


class EmptyHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("offline", "prelude", "message"),
    [
        ("0", "", "the hub has no model `facebook/dinov2-small`"),
        ("1", "", "connect to the network, or give a folder"),
        ("1", "sys.modules['torch'] = None", '-m pip install "sightgraph[deep]"'),
    ],
)
def test_a_model_that_cannot_be_had_stops_the_run_before_it_starts(tmp_path, monkeypatch, offline, prelude, message):
    write(tmp_path / "graph.yaml", GRAPH)
    (tmp_path / "a.png").write_bytes(b"")
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_OFFLINE", offline)
        program = f"import sys\n{prelude}\nfrom sightgraph._cli.commands import main\nmain()"
        done = python(tmp_path, "-c", program, "run", "graph.yaml", "image=a.png")
        hub.shutdown()
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr


def test_calls_that_wait_share_a_batch_and_get_their_own_results():
    batches, all_waiting = [], threading.Event()

    def run(batch):
        all_waiting.wait(5)
        batches.append(batch.shape)
        if batch.shape[1] == 3:
            raise MemoryError
        return -batch

    batcher, items = Batcher(run, 4), [np.full(1 + number % 2, number) for number in range(9)]
    with ThreadPoolExecutor(10) as pool:
        first = pool.submit(batcher, np.zeros(3))
        while not batcher._running.locked() or batcher._waiting:
            pass
        results = pool.map(batcher, items)
        while len(batcher._waiting) < len(items):
            pass
        all_waiting.set()
        assert [result.tolist() for result in results] == [(-item).tolist() for item in items]
    assert isinstance(first.exception(), MemoryError)
    assert sorted(batches) == [(4, 1), (4, 1), (4, 2), (4, 3)]
