"""A release goes to a URL with its manifest last. The S3 server is rclone's, from conda-forge."""

import asyncio
import os
import socket
import subprocess
import time
from pathlib import Path

import fsspec
import platformdirs
import pytest
import rattler

from afcs_store.errors import AfcsError, UsageError
from afcs_store.export import check_export, export
from afcs_store.export.files.manifest import read_manifest
from tests.export.releases import contents
from tests.export.stores import Sample

KEY, SECRET = "tester", "only-for-this-test"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The URL of a server, and the folder in which it keeps its buckets."""
    prefix = platformdirs.user_cache_path("afcs") / "test-rclone"
    if not (prefix / "bin/rclone").exists():
        asyncio.run(install("rclone", prefix))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("s3")
    (folder / "bucket").mkdir()
    command = [prefix / "bin/rclone", "serve", "s3", folder, f"--addr=127.0.0.1:{port}"]
    command += [f"--auth-key={KEY},{SECRET}", f"--config={os.devnull}", "-q"]
    with subprocess.Popen(command) as process:
        try:
            while process.poll() is None and not is_open(port):
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}", folder
        finally:
            process.kill()


async def install(package, prefix):
    virtual = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=virtual)
    await rattler.install(records, prefix, show_progress=False)


def s3():
    """The client that exports use, since fsspec keeps one for each set of options."""
    return fsspec.filesystem("s3", use_listings_cache=False)


def is_open(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def bucket(server, monkeypatch):
    """The folder behind `s3://bucket`."""
    url, folder = server
    settings = {"endpoint_url": url, "key": KEY, "secret": SECRET}
    monkeypatch.setitem(fsspec.config.conf, "s3", settings)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield folder / "bucket"
    for name in s3().find("bucket"):
        s3().rm_file(name)


def test_a_url_gets_the_bytes_that_a_folder_gets(towns, bucket, out):
    manifest = export(towns.engine, "s3://bucket/corpus", shard_size=500, validation=0.4)
    assert list(Path().iterdir()) == []
    assert towns.run("SELECT folder FROM releases") == [("s3://bucket/corpus",)]
    assert export(towns.engine, out, shard_size=500, validation=0.4) == manifest
    assert contents(bucket / "corpus") == contents(out)


def test_a_url_keeps_its_options_and_loses_its_old_shards(towns, bucket, out):
    export(towns.engine, "s3://bucket/corpus", shard_size=500, validation=0.4)
    second = export(towns.engine, Path("s3://bucket/corpus"), format="parquet")
    assert second.options.validation == 0.4
    assert set(contents(bucket / "corpus")) == {"manifest.json", *(x.path for x in second.files)}
    towns.add("New", [Sample("Just in.")])
    assert export(towns.engine, out, since="s3://bucket/corpus").samples == 1


@pytest.mark.parametrize(("method", "calls"), [("put_file", 2), ("mv", 0), ("mv", 1), ("mv", 3)])
def test_a_manifest_means_a_whole_release_whenever_an_export_stops(
    towns, bucket, monkeypatch, method, calls
):
    first = export(towns.engine, "s3://bucket/corpus", validation=0.4)
    system = s3()
    working, left = getattr(system, method), iter(range(calls))

    def failing(*arguments):
        if next(left, None) is None:
            raise ConnectionError("the line is down")
        return working(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(system, method, failing)
        with pytest.raises(AfcsError, match="s3://bucket/corpus: the line is down"):
            export(towns.engine, "s3://bucket/corpus", format="parquet")
    is_untouched = method == "put_file" or calls == 0
    assert read_manifest(bucket / "corpus") == (first if is_untouched else None)
    if is_untouched:
        assert all((bucket / "corpus" / file.path).exists() for file in first.files)
    last = export(towns.engine, "s3://bucket/corpus", format="chat")
    assert last.options.validation == 0.4
    assert set(contents(bucket / "corpus")) == {"manifest.json", *(x.path for x in last.files)}


@pytest.mark.parametrize("name", ["notes.txt", "README.md", "manifest.json"])
def test_objects_that_afcs_did_not_write_are_kept(towns, bucket, name):
    export(towns.engine, "s3://bucket/corpus")
    s3().pipe_file(f"bucket/corpus/{name}", b"mine")
    before = contents(bucket)
    with pytest.raises(UsageError, match="which afcs did not write"):
        export(towns.engine, "s3://bucket/corpus")
    assert contents(bucket) == before


@pytest.mark.parametrize("url", ["s3://misspelt/corpus", "unknown://x/y", "s3://bucket/*"])
def test_a_url_that_cannot_be_written_is_refused_at_once(towns, bucket, url):
    with pytest.raises(AfcsError):
        check_export(towns.engine, url)
    assert [path.name for path in bucket.parent.iterdir()] == ["bucket"]
    assert list(Path().iterdir()) == []


def test_a_file_url_is_a_folder(towns, out):
    assert export(towns.engine, out.as_uri()) == read_manifest(out)
    assert export(towns.engine, Path(out.as_uri()), seed=1) == read_manifest(out)
