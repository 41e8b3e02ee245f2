import json
import shutil
from pathlib import Path

import pytest

from reportgen.render import site_files as pages
from reportgen.results.store import read_report
from reportgen.site import versions
from reportgen.site.ownership import MANIFEST_FILE
from reportgen.site.writing import check_destination


def test_versions_keep_the_order_stored_with_a_diff_for_each_step(work, reports):
    for variant, tag in [("one", "1.10"), ("two", "1.9"), ("wide", "1.1")]:
        work.build(variant, tag=tag)
    work.build("one")
    files = work.contents("site/model")
    assert work.tags() == ["1.10", "1.9", "1.1"]
    assert sorted(name for name in files if "diffs/" in name) == [
        "diffs/1.1.html",
        "diffs/1.9.html",
    ]
    assert b"diffs/1.9.html" in files["history.html"] and b"history.html" in files["index.html"]
    assert read_report(work.site / "model/versions/1.9") == reports["two"]


def test_a_version_records_the_commit(repository):
    commit = repository.commit()
    repository.build(tag="v1")
    assert json.loads(repository.contents()["model/versions/v1/version.json"])["commit"] == commit


def test_a_tag_is_replaced_only_with_force_and_keeps_its_place(work, refusal, reports):
    work.build("wide", tag="v1")
    work.build("one", tag="v2")
    note = work.write("site/model/versions/v1/approval.txt", "mine")
    before = work.contents()
    assert "--force" in refusal(work.build, "two", tag="v1")
    assert work.contents() == before

    work.build("two", tag="v1", force=True)
    assert work.tags() == ["v1", "v2"]
    assert read_report(note.parent) == reports["two"]
    assert note.exists() and not (note.parent / "models/lasso.html").exists()
    assert work.contents()["model/diffs/v2.html"] != before["model/diffs/v2.html"]


@pytest.mark.parametrize(
    "tag", ["", ".", "..", "../x", "a/b", "a\\b", "-x", "v1.", "v\n", "x" * 101]
)
def test_a_tag_cannot_escape_its_folder(tmp_path, refusal, tag):
    assert "cannot be a tag" in refusal(check_destination, tmp_path, [Path("m.yml")], tag, True)


def test_tags_that_differ_only_in_case_are_refused(work, refusal):
    work.build(tag="v1")
    assert "letter case" in refusal(work.build, tag="V1")


def test_a_deleted_version_leaves_the_history(work):
    work.build("one", tag="v1")
    expected = work.contents()
    work.build("two", tag="v2")
    shutil.rmtree(work.site / "model/versions/v2")
    work.build("one")
    assert work.contents() == expected


@pytest.mark.parametrize("name", ["versions/v1/results.json", MANIFEST_FILE])
def test_a_newer_format_is_refused_and_left_alone(work, refusal, name):
    work.build(tag="v1")
    path = work.site / "model" / name
    path.write_bytes(path.read_bytes().replace(b'"format": 1', b'"format": 99'))
    before = work.contents()
    assert "Upgrade reportgen" in refusal(work.build, "two")
    assert work.contents() == before


def test_a_damaged_version_is_named_and_can_be_replaced(work, refusal, reports):
    work.build(tag="v1")
    damaged = work.write("site/model/versions/v1/results.json", "{")
    assert str(damaged) in refusal(work.build)
    work.build(tag="v1", force=True)
    assert read_report(damaged.parent) == reports["one"]


def test_a_new_version_opens_and_draws_only_the_diffs_that_end_at_it(work, monkeypatch):
    for tag in ("v1", "v2", "v3"):
        work.build(tag=tag)
    opened, drawn, draw = [], [], pages.diff_page

    def reading(folder):
        opened.append(folder.name)
        return read_report(folder)

    def drawing(diff, *arguments, **options):
        drawn.append((diff.old, diff.new))
        return draw(diff, *arguments, **options)

    monkeypatch.setattr(versions, "read_report", reading)
    monkeypatch.setattr(pages, "diff_page", drawing)
    work.build("two")
    work.build("two", tag="v4")
    assert opened == ["v3", "v2", "v1"] and drawn == [(old, "v4") for old in opened]
