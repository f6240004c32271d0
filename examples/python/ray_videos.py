"""Spreads a folder of videos over Ray Data, and writes each face of each frame to Parquet.

Needs `pip install "ray[data]" opencv-python`.
"""

import argparse
import os
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import lissom
import numpy as np

SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".webm"}
ROWS_PER_BLOCK = 1000


class TrackFaces:
    """One of Ray's actors. Its landmarker arrives pickled, and serves one video after another."""

    def __init__(self, landmarker: lissom.FaceLandmarker) -> None:
        self.landmarker = landmarker

    def __call__(self, batch: dict[str, Any]) -> Iterator[dict[str, Any]]:
        for path in batch["path"]:
            rows = self.track(str(path))
            while block := [row for _, row in zip(range(ROWS_PER_BLOCK), rows, strict=False)]:
                yield {column: np.array([row[column] for row in block]) for column in block[0]}

    def track(self, path: str) -> Iterator[dict[str, Any]]:
        self.landmarker.reset()
        video = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        if not video.isOpened():
            print(f"skipped {path}: it cannot be read as a video", file=sys.stderr)
        frame, time_us = 0, -1
        while (read := video.read())[0]:
            time_us = max(time_us + 1, round(1000 * video.get(cv2.CAP_PROP_POS_MSEC)))
            for face in self.landmarker.process(lissom.Image(read[1], "bgr"), time_us):
                yield {
                    "video": path,
                    "frame": frame,
                    "timestamp_us": time_us,
                    "face": face.id,
                    "landmarks": face.landmarks,
                }
            frame += 1


@contextmanager
def cluster(address: str | None, workers: int) -> Iterator[Any]:
    """Joins the cluster at `address`, or starts one here that uses only the loopback interface."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
        settings: dict[str, Any] = {"address": address}
        if address is None:
            # Without this, Ray finds its address by a route to a public DNS server, and listens
            # on it. The variable serves Linux too, and is read on import.
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
            # Even with statistics off, Ray asks the clouds' metadata services where it is, unless
            # its home folder has this file. It asks them about TPUs unless told there are none.
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            os.environ.update(PYTHONUSERBASE=site.getuserbase(), HOME=home)
            settings = {
                "address": "local",
                "num_cpus": workers + 1,  # One more, for the tasks that write.
                "resources": {"TPU": 0},
                "include_dashboard": False,
                "_temp_dir": home,
            }
        import ray

        ray.init(**settings)
        try:
            yield ray
        finally:
            ray.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder, searched at any depth")
    parser.add_argument("output", type=Path, help="a new folder for the Parquet files")
    parser.add_argument("--max-faces", type=int, default=1)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--address", help="of a cluster whose nodes all see both folders")
    arguments = parser.parse_args()

    files = sorted(arguments.videos.resolve().rglob("*"))
    paths = [{"path": str(file)} for file in files if file.suffix.lower() in SUFFIXES]
    if not paths:
        parser.error(f"there are no videos in {arguments.videos}")
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists already")
    if arguments.workers < 1:
        parser.error("--workers must be at least 1")
    workers = min(arguments.workers, len(paths))
    landmarker = lissom.FaceLandmarker(max_faces=arguments.max_faces)

    with cluster(arguments.address, workers) as ray:
        # Tracking needs a video's frames in order, so the unit of work is a whole video.
        ray.data.from_items(paths, override_num_blocks=len(paths)).map_batches(
            TrackFaces,
            fn_constructor_args=(landmarker,),
            batch_size=1,
            num_cpus=1,
            compute=ray.data.ActorPoolStrategy(size=workers),
        ).write_parquet(str(arguments.output.resolve()))


if __name__ == "__main__":
    main()
