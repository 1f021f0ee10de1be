"""Stands in for nvidia-smi."""

import os
from pathlib import Path


def install_cards(monkeypatch, count, mib):
    lines = "\n".join(f"{index}, GPU-{index}, {mib}, NVIDIA Card" for index in range(count))
    program = Path("bin/nvidia-smi").absolute()
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\necho '{lines}'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
