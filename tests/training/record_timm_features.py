"""Writes timm_features.json, by running timm's own MobileNetV4. It needs `pip install timm`."""

import json
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import torch

TRUNK = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
FEATURES = Path(__file__).with_name("timm_features.json")


def rgb_planes():
    return torch.from_numpy(np.random.RandomState(0).randn(1, 3, 96, 128).astype(np.float32))


def summary(features):
    """The mean and deviation of a stage, and 14 of its values from all over."""
    values = features.flatten()
    chosen = values[np.random.RandomState(0).randint(len(values), size=14)]
    return [values.mean().item(), values.std().item(), *chosen.tolist()]


def main():
    # timm imports torchvision, which this model does not use and which may not suit this PyTorch.
    for part in ("", ".ops", ".ops.misc", ".transforms", ".transforms.functional", ".datasets"):
        sys.modules[f"torchvision{part}"] = MagicMock(FrozenBatchNorm2d=type("Unused", (), {}))
    timm = import_module("timm")
    model = timm.create_model(f"hf-hub:{TRUNK}", pretrained=True).eval()
    with torch.no_grad():
        stages = [model.bn1(model.conv_stem(rgb_planes()))]
        for block in model.blocks[:4]:
            stages.append(block(stages[-1]))
    rows = ",\n".join(json.dumps(np.round(summary(stage), 5).tolist()) for stage in stages)
    FEATURES.write_text(f'{{"timm": "{timm.__version__}", "stages": [\n{rows}\n]}}\n')


if __name__ == "__main__":
    main()
