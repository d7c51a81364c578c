"""The one place where a network is made in torch."""

from pointsure.labels.channels import Channels
from pointsure.labels.nets import runtime
from pointsure.labels.nets.pointnets.backbone import BlockBackbone
from pointsure.labels.nets.voxel.backbone import VoxelBackbone
from pointsure.labels.nets.voxel.pyramid import VoxelLayout
from pointsure.labels.settings import Device, SegmenterSettings


def new_backbone(
    settings: SegmenterSettings, channels: Channels, classes: int, device: Device, version: int
) -> VoxelBackbone | BlockBackbone:
    """Return an untrained backbone. Its seed alone decides its weights."""
    backbone: VoxelBackbone | BlockBackbone
    with runtime.torch.random.fork_rng(devices=[]):
        runtime.torch.default_generator.manual_seed(settings.seed)
        if settings.backbone == "voxel":
            backbone = VoxelBackbone(
                settings, VoxelLayout(channels.width, channels.lit_width, version), classes
            )
        else:
            backbone = BlockBackbone(settings, channels.width, classes)
    backbone.net.eval().to(runtime.choose_device(device))
    return backbone
