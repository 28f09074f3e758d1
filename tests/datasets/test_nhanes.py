import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pandas as pd
import pooch
import pyreadstat
import pytest

from thyrolib import InputError, datasets, intervals
from thyrolib.datasets import nhanes_files

CYCLE = nhanes_files.CYCLES[0]


@pytest.fixture
def people(shared, monkeypatch):
    monkeypatch.setenv("THYROLIB_DATA", str(shared("nhanes")))
    return datasets.load_nhanes()


@pytest.fixture
def good_file(tmp_path):
    person = range(CYCLE.last_person - 199, CYCLE.last_person + 1)
    rows = pd.DataFrame({"SEQN": person, "LBXCRP": [0.0, 1.5] * 100})
    pyreadstat.write_xport(rows, str(tmp_path / "made.xpt"), file_format_version=5)
    return (tmp_path / "made.xpt").read_bytes()


@pytest.fixture
def server(tmp_path, monkeypatch, good_file):
    """Stand in for the CDC on loopback, with a cache of the test's own."""
    state = SimpleNamespace(
        body=good_file, status=200, unsent=0, asked=[], cache=tmp_path / "cache"
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            self.send_response(state.status)
            self.send_header("Content-Length", str(len(state.body) + state.unsent))
            self.end_headers()
            self.wfile.write(state.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(nhanes_files, "BASE_URL", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setattr(pooch, "os_cache", lambda name: state.cache)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("THYROLIB_DATA", raising=False)
        yield state
        http.shutdown()


def read_crp():
    return nhanes_files.read_file("CRP", CYCLE, ["LBXCRP"])["LBXCRP"]


def cached(server):
    return [path for path in server.cache.rglob("*") if path.is_file()]


def test_downloads_once_quietly_and_reads_zero_as_zero(server, caplog, monkeypatch):
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    assert read_crp().tolist() == read_crp().tolist() == [0, 1.5] * 100
    assert server.asked == ["/2007/DataFiles/CRP_E.xpt"]
    assert caplog.text == ""


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda good: {"body": b"<html>Page not found</html>"}, "not a complete SAS"),
        (lambda good: {"body": b""}, "not a complete SAS"),
        (lambda good: {"body": good[:-7]}, "cut short"),
        (lambda good: {"body": good[:-800]}, "cut short"),
        (lambda good: {"body": good.replace(b"LBXCRP", b"LBXNEW")}, "lacks the column LBXCRP"),
        (lambda good: {"unsent": 800}, "could not be downloaded"),
        (lambda good: {"status": 404}, "could not be downloaded"),
    ],
)
def test_a_bad_download_is_named_and_not_kept(server, good_file, spoil, message):
    vars(server).update(spoil(good_file))
    with pytest.raises(InputError, match=message):
        read_crp()
    assert cached(server) == []
    vars(server).update(body=good_file, status=200, unsent=0)
    assert len(read_crp()) == 200


def test_a_damaged_cache_is_cleared(server, good_file):
    read_crp()
    cached(server)[0].write_bytes(good_file[:-800])
    with pytest.raises(InputError, match="cut short"):
        read_crp()
    assert len(read_crp()) == 200


def test_the_users_folder_is_never_changed_or_bypassed(server, good_file, tmp_path, monkeypatch):
    monkeypatch.setenv("THYROLIB_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"has no CRP_E\.xpt"):
        read_crp()
    (tmp_path / "CRP_E.xpt").write_bytes(good_file[:-800])
    with pytest.raises(InputError, match="cut short"):
        read_crp()
    assert (tmp_path / "CRP_E.xpt").exists()
    assert server.asked == []


def test_known_counts(people):
    assert people["person"].is_unique
    assert people["cycle"].value_counts(sort=False).tolist() == [6265, 2365, 1970]
    assert people[["on_thyroid_hormone", "on_antithyroid_drug"]].sum().tolist() == [585, 10]
    assert len(people.query("18 <= age <= 59 and not pregnant")) == 6085
    assert people.groupby("cycle")["crp"].count().gt(0).tolist() == [True, True, False]
    assert 2.2e8 < people["survey_weight"].sum() < 2.6e8


def test_columns_obey_their_identities(people):
    ratios = [
        people["mcv"] * people["rbc"] / 10 / people["hematocrit"],
        people["mchc"] * people["hematocrit"] / 100 / people["hemoglobin"],
        people["mch"] * people["rbc"] / 10 / people["hemoglobin"],
        (people["albumin"] + people["globulin"]) / people["total_protein"],
    ]
    assert [ratio.median() for ratio in ratios] == pytest.approx([1] * 4, abs=0.01)


def test_zhongs_rules_give_the_independently_computed_intervals(people):
    expected = {
        "tsh": (0.45, 3.6),
        "ft3": (2.7, 4.0),
        "ft4": (0.59, 1.05),
        "tt3": (84, 155),
        "tt4": (5.4, 10.8),
    }
    healthy = intervals.select_reference_set(
        people.query("not pregnant"),
        exclude=["serious_disease", "thyroid_disease", "on_thyroid_hormone"],
        tpoab_limit=9,
        tgab_limit=4,
        balance=False,
    ).people
    trimmed = intervals.remove_outliers(healthy, expected, by=[])
    for hormone, limits in expected.items():
        fit = intervals.estimate(trimmed[hormone], method="parametric")
        assert (fit.lower, fit.upper) == pytest.approx(limits, rel=0.03)
