"""Writes timm_features.json, by running timm's own MobileNetV4 on seeded weights.

It needs `pip install --no-deps timm`.
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import torch
from seeded_weights import rgb_planes, seeded, summary

FEATURES = Path(__file__).with_name("timm_features.json")


def main():
    # timm imports torchvision, which this model does not use and which may not suit this PyTorch.
    for part in ("", ".ops", ".ops.misc", ".transforms", ".transforms.functional", ".datasets"):
        sys.modules[f"torchvision{part}"] = MagicMock(FrozenBatchNorm2d=type("Unused", (), {}))
    timm = import_module("timm")
    model = timm.create_model("mobilenetv4_conv_small").eval()
    model.load_state_dict({name: seeded(name, x.shape) for name, x in model.state_dict().items()})
    with torch.no_grad():
        stages = [model.bn1(model.conv_stem(rgb_planes()))]
        for block in model.blocks[:4]:
            stages.append(block(stages[-1]))
    rows = ",\n".join(json.dumps(np.round(summary(stage), 5).tolist()) for stage in stages)
    FEATURES.write_text(f'{{"timm": "{timm.__version__}", "stages": [\n{rows}\n]}}\n')


if __name__ == "__main__":
    main()
