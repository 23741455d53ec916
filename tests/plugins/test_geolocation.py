import json

import numpy as np
import PIL.Image
import pytest
from skimage import data

import sightgraph
from sightgraph import Location, Table
from sightgraph_plugins.exemplar.geolocation import density_mode, place_density, plot_density
from sightgraph_plugins.exemplar.geolocation.sphere import to_map, to_points
from sightgraph_plugins.image import resize
from support.files import python

PLACES = {"astronaut": (29, 95), "coffee": (48, 2), "rocket": (28, 80), "chelsea": None}


def voters(places, scores):
    latitudes, longitudes = np.transpose(places)
    return Table({"score": scores, "latitude": latitudes, "longitude": longitudes})


def metres(location, latitude, longitude):
    return np.linalg.norm(to_points(location.latitude, location.longitude) - to_points(latitude, longitude))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    for name, place in PLACES.items():
        exif = PIL.Image.Exif()
        if place:
            exif[0x8825] = {1: "N", 2: (place[0], 0, 0), 3: "W", 4: (place[1], 0, 0)}
        PIL.Image.fromarray(resize(getattr(data, name)(), longest=160)).save(tmp_path / f"photos/{name}.jpg", exif=exif)
    PIL.Image.fromarray(data.coffee()[20:-20:2, 30:-30:2]).save(tmp_path / "cup.png")
    return tmp_path


def run(folder, **inputs):
    inputs = {"query": folder / "cup.png", "collection": folder / "photos", **inputs}
    return sightgraph.Engine().load("geolocate").run(**inputs)


def test_the_mode_is_the_peak_of_the_density(random):
    places = random.normal((55, 13), 3e-4, (30, 2))
    density = place_density(voters(places, random.normal(size=30)))
    mode = density_mode(density)
    probes = np.vstack([np.zeros(2), random.uniform(-120, 120, (20_000, 2))])
    heights = density.votes(np.linalg.norm(probes[:, None] - to_map(density.points, mode), axis=2)).sum(axis=1)
    assert heights[0] >= heights.max() * (1 - 1e-4)


def test_good_matches_that_agree_outvote_a_slightly_better_one(random):
    paris, elsewhere = random.normal((48.85, 2.35), 1e-4, (6, 2)), random.uniform(-60, 60, (20, 2))
    matches = voters([(40.7, -74), *paris, *elsewhere], [1, *[0.9] * 6, *[0] * 20])
    assert metres(density_mode(place_density(matches)), 48.85, 2.35) < 30


@pytest.mark.parametrize(
    ("places", "expected"),
    [([(0, 179.9999), (0, -179.9999)], (0, 180)), ([(89.9999, 0), (89.9999, 180)], (90, 0)), ([(-5, 7)] * 2, (-5, 7))],
)
def test_the_date_line_the_pole_and_a_single_place(places, expected):
    density = place_density(voters(places, [1, 1]))
    mode = density_mode(density)
    assert metres(mode, *expected) < 0.5
    assert plot_density(density, mode, {"support": 1, "voters": 2, "photos": 2, "without_gps": 0}).std() > 0


def test_the_map_keeps_distance_and_bearing():
    degree = 111_195
    on_map = to_map(to_points([1, 0, 0], [30, 29, 150]), Location(0, 30))
    np.testing.assert_allclose(on_map, [[0, degree], [-degree, 0], [120 * degree, 0]], atol=20)


def test_photos_without_a_place_use_up_no_votes(folder):
    results = run(folder, query=folder / "photos/chelsea.jpg", count=2)
    assert len(set(results["matches"]["key"]) - {"chelsea"}) == results["summary"]["voters"] == 2


def test_the_command_reads_exif_and_counts_photos_without_it(folder):
    done = python(folder, "-m", "sightgraph", "run", "geolocate", "query=cup.png", "collection=photos", "--no-cache")
    assert done.returncode == 0, done.stderr
    assert json.loads((folder / "out/location/cup.geojson").read_text())["geometry"]["coordinates"] == [-2, 48]
    summary = json.loads((folder / "out/summary/cup.json").read_text())
    assert (summary["photos"], summary["without_gps"], summary["voters"]) == (4, 1, 3)
    assert "chelsea" not in (folder / "out/matches/cup.csv").read_text()
    assert (folder / "out/density/cup.png").exists()


def test_a_saved_index_holds_the_places(folder):
    graph = sightgraph.Engine().load("geolocate")
    saved = graph.run(collection=folder / "photos", only="index", output=folder / "saved")["index"]
    assert graph.run(query=folder / "cup.png", index=saved, only="location")["location"] == Location(48, -2)


def test_a_csv_takes_the_place_of_exif(folder):
    (folder / "places.csv").write_text("key,latitude,longitude\ncoffee,-33.9,151.2\nchelsea,51.5,-0.2\n")
    results = run(folder, locations=folder / "places.csv")
    assert (results["location"], results["summary"]["without_gps"]) == (Location(-33.9, 151.2), 2)


def test_a_collection_with_no_gps_is_named_as_the_cause(folder):
    with pytest.raises(sightgraph.SightgraphError, match="has a GPS position"):
        run(folder, collection=[folder / "photos/chelsea.jpg", folder / "cup.png"])
