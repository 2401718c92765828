"""The first three or four stages of MobileNetV4-Conv-Small (Qin et al., 2024)."""

from torch import Tensor, nn

from helmsight.core.errors import InputError
from helmsight.training.layers import conv_block
from helmsight.training.pretrained import download_weights


class Bottleneck(nn.Module):
    """Universal inverted bottleneck. A kernel of 0 leaves that depthwise convolution out."""

    def __init__(
        self,
        inputs: int,
        hidden: int,
        outputs: int,
        first: int,
        middle: int,
        stride: int = 1,
        dilation: int = 1,
    ) -> None:
        super().__init__()
        self.parts = nn.Sequential()
        add = self.parts.add_module
        if first:
            add("dw_start", conv_block(inputs, inputs, first, groups=inputs, relu=False))
        add("pw_exp", conv_block(inputs, hidden, 1))
        if middle:
            add(
                "dw_mid",
                conv_block(hidden, hidden, middle, stride=stride, dilation=dilation, groups=hidden),
            )
        add("pw_proj", conv_block(hidden, outputs, 1, relu=False))
        self.residual = stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        changed: Tensor = self.parts(features)
        return features + changed if self.residual else changed


class MobileNetTrunk(nn.Module):
    """Features of 32, 64 and 96 channels at strides 4, 8 and 16; if `deep`, 128 at 32 too."""

    def __init__(self, dilations: tuple[int, int, int] = (1, 1, 1), *, deep: bool = False) -> None:
        super().__init__()
        self.stem = conv_block(3, 32, stride=2)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(conv_block(32, 32, stride=2), conv_block(32, 32, 1)),
                nn.Sequential(conv_block(32, 96, stride=2), conv_block(96, 64, 1)),
                nn.Sequential(
                    Bottleneck(64, 192, 96, 5, 5, stride=2),
                    *(Bottleneck(96, 192, 96, 0, 3, dilation=rate) for rate in (1, *dilations)),
                    Bottleneck(96, 384, 96, 3, 0),
                ),
            ]
        )
        if deep:
            last = zip((384, 512, 512), (5, 3, 3), dilations, strict=True)
            stage = nn.Sequential(
                Bottleneck(96, 576, 128, 3, 3, stride=2),
                Bottleneck(128, 512, 128, 5, 5),
                Bottleneck(128, 512, 128, 0, 5),
                *(Bottleneck(128, wide, 128, 0, size, dilation=rate) for wide, size, rate in last),
            )
            self.blocks.append(stage)

    def stages(self, image: Tensor) -> list[Tensor]:
        """The stem's features too."""
        stages = [self.stem(image)]
        for block in self.blocks:
            stages.append(block(stages[-1]))
        return stages

    def forward(self, image: Tensor) -> list[Tensor]:
        return self.stages(image)[1:]

    def freeze_costly_layers(self) -> None:
        """On a CPU, the gradients of the stem and the 5x5 kernels cost more than all others."""
        self.stem.requires_grad_(False)
        for weight in self.parameters():
            if weight.shape[2:] == (5, 5):
                weight.requires_grad_(False)

    def load_pretrained(self, repository: str) -> None:
        """Load timm's weights, reordering the stem for BGR input."""
        weights = download_weights(repository)
        try:
            weights["conv_stem.weight"] = weights["conv_stem.weight"].flip(1)
            self.load_state_dict({name: weights[timm_name(name)] for name in self.state_dict()})
        except (KeyError, RuntimeError) as error:
            raise InputError(
                f"{repository} is not a MobileNetV4-Conv-Small. "
                "Try timm/mobilenetv4_conv_small.e2400_r224_in1k."
            ) from error


def timm_name(name: str) -> str:
    """What timm calls this weight of the trunk."""
    block, layer, field = name.rsplit(".", 2)
    if block == "stem":
        return f"{'conv_stem' if layer == '0' else 'bn1'}.{field}"
    norm = "bn" if ".parts" in block else "bn1"
    return f"{block.replace('.parts', '')}.{'conv' if layer == '0' else norm}.{field}"
