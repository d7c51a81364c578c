"""Dropout, batch norm, and each fast form of a layer against its plain one."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pointsure import Cloud, Segmenter
from pointsure.labels.channels import Channels
from pointsure.labels.grid import cell_means, cells
from pointsure.labels.nets.dense import DenseLayer
from pointsure.labels.nets.layers import drop, normalised
from pointsure.labels.nets.passes import DropoutMasks, Passes, mask_factors, point_keys
from pointsure.labels.nets.pointnets import pointnet2
from pointsure.labels.nets.pointnets.pointnet import BlockInputs, PointNet, PooledDense
from pointsure.labels.nets.voxel.backbone import Muon
from pointsure.labels.nets.voxel.mixing import HIDDEN, Blend
from pointsure.labels.nets.voxel.network import VoxelInputs, VoxelNet, graph_max, plain_graph_max
from pointsure.labels.nets.voxel.predictor import VoxelPredictor
from pointsure.labels.nets.voxel.pyramid import VoxelLayout, build_pyramid
from pointsure.labels.sampler import LogitSampler
from pointsure.labels.settings import SegmenterSettings
from pointsure.labels.training.fitting import new_backbone

BACKBONES = ["voxel", "pointnet", "pointnet2"]


def test_masks_differ_between_points_layers_and_draws():
    line_m = np.arange(2000)[:, None] * [0.001, 0, 0]
    ones, keys = torch.ones(2000, 128), point_keys(line_m)
    masked = drop(ones, DropoutMasks(keys, 0, 0.3), "con1", 0).numpy()
    assert np.unique(masked) == pytest.approx([0, 1 / 0.7])
    kept = masked > 0
    assert kept.mean(0) == pytest.approx(0.7, abs=0.05)
    others = [drop(ones, DropoutMasks(keys, 1 - layer, 0.3), "con1", layer) for layer in (0, 1)]
    for other in (np.roll(kept, 1, 0), np.roll(kept, 1, 1), *(o.numpy() > 0 for o in others)):
        assert (kept == other).mean() == pytest.approx(0.7**2 + 0.3**2, abs=0.01)


@pytest.mark.parametrize(
    ("config", "layers"), [("none", []), ("con1", [0, 1, 2, 3]), ("con2", [0, 2]), ("con3", [1])]
)
def test_each_configuration_drops_after_the_papers_layers(config, layers):
    masks, ones = DropoutMasks(np.arange(9), 0, 0.5), torch.ones(9, 16)
    assert [n for n in range(4) if (drop(ones, masks, config, n) == 0).any()] == layers


@pytest.mark.parametrize("backbone", BACKBONES)
def test_dropout_is_on_in_prediction_while_batch_norm_stays_frozen(backbone):
    sizes = {"voxel_m": 0.2, "block_m": 2, "block_points": 256, "samples": 2}
    settings = SegmenterSettings(backbone=backbone, **sizes).completed()
    weights = new_backbone(settings, Channels(()), 3, "cpu").net.weights()
    sampler = LogitSampler(settings, Channels(()), 3, None, weights)
    xyz_m = np.random.default_rng(0).random((200, 3))

    def logits(method):
        found = sampler.samples(xyz_m, np.empty((200, 0), np.float32), np.arange(200), method)
        return found.logits[found.samples.T]

    (plain,), (first, second) = logits("softmax"), logits("mc")
    assert (first != second).any(1).mean() > 0.9
    assert (first != plain).any(1).mean() > 0.9
    assert np.array_equal(logits("nsa")[0], first)
    # A batch norm that was not frozen would have moved by now.
    assert np.array_equal(logits("softmax")[0], plain)


@given(st.integers(0, 999), st.integers(0, 20), st.integers(1, 40), st.integers(1, 40))
def test_a_dense_layer_equals_its_twin_and_takes_each_row_alone(seed, size, inputs, outputs):
    rng = np.random.default_rng(seed)
    x, weight = rng.normal(size=(size, inputs)), rng.normal(size=(inputs, outputs))
    bias, masks = rng.normal(size=outputs), DropoutMasks(np.arange(size), seed, 0.3)
    layer = DenseLayer.of(weight, bias, relu=True)
    kept = mask_factors(0.3)[masks.starts(1)[:, None] + np.arange(outputs)]
    twin = np.maximum(x @ weight + bias, 0) * kept
    x = np.float32(x)
    assert layer(x, dropout=(masks, 1)) == pytest.approx(twin, abs=1e-4)
    assert np.array_equal(layer(x[1:]), layer(x)[1:])


@pytest.mark.parametrize(
    ("width", "dropout", "shapes"),
    [(64, "con1", "surfaces"), (10, "con3", "surfaces"), (16, "con1", "neighbourhoods")],
)
def test_the_voxel_predictor_gives_the_logits_of_the_network_that_learns(width, dropout, shapes):
    torch.manual_seed(0)
    layout = VoxelLayout(2, 1, shapes)
    net = VoxelNet(layout, 19, dropout, width).eval()
    for name, values in net.state_dict().items():
        if ".norm." in name and values.is_floating_point():
            values.uniform_(*(0.5, 1.5) if name.endswith(("weight", "var")) else (-0.3, 0.3))
    xyz_m = np.concatenate([_yard(seed).xyz for seed in (0, 1)])
    channels = np.random.default_rng(0).normal(size=(len(xyz_m), 2)).astype(np.float32)
    voxel, count = cells(xyz_m, 0.03)
    means = cell_means(xyz_m, voxel, count) / 0.03, cell_means(channels, voxel, count)
    pyramid, features = build_pyramid(*means, 0.03, layout)
    points = pyramid.point_inputs(voxel, xyz_m / 0.03, channels)
    with torch.no_grad():
        code = net.encode(VoxelInputs(features, pyramid, voxel, points))
        expected = net.decode(code, DropoutMasks(point_keys(xyz_m), 5, 0.2)).numpy()

    settings = SegmenterSettings(voxel_m=0.03, width=width, dropout=dropout)
    found, wanted = np.zeros_like(expected), np.arange(len(xyz_m)) % 5 > 0
    VoxelPredictor(settings, layout, 19, net.weights()).visit_logits(
        xyz_m, channels, wanted, Passes([5], 0.2), lambda rows, each: np.add.at(found, rows, *each)
    )
    assert np.allclose(found, expected * wanted[:, None], atol=1e-4 * expected.std())
    with pytest.raises(ValueError, match="wrong shape"):
        VoxelPredictor(settings, VoxelLayout(3, 1, shapes), 19, net.weights())


@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 12), st.sampled_from([16, 48]))
def test_blending_equals_its_twin(seed, size, inputs, width):
    rng = np.random.default_rng(seed)
    shapes = (inputs + 2, HIDDEN), (9, width), (size, 12, inputs)
    weight, table, differences = (rng.normal(size=shape) for shape in shapes)
    cells = rng.integers(0, 9, (size, 12))
    shares = np.exp(np.maximum(differences @ weight[:-2] + weight[-2], 0) @ weight[-1])
    twin = (table[cells] * shares[..., None]).sum(1) / shares.sum(1, keepdims=True)
    found = Blend(np.float32(weight))(np.float32(table), cells, np.float32(differences))
    assert found == pytest.approx(twin, abs=1e-3)


@given(st.integers(0, 999), st.integers(8, 200), st.integers(1, 40), st.booleans())
def test_fused_batch_norm_equals_its_twin_and_so_do_its_gradients(seed, size, width, relu):
    rng = np.random.default_rng(seed)
    x, gain, bias = rng.normal(30, 2, (size, width)), *rng.normal(size=(2, width))
    twin = (x - x.mean(0)) / np.sqrt(x.var(0) + 1e-5) * gain + bias
    results = []
    for kind in (torch.float32, torch.float64):  # PyTorch's own runs on the second.
        norm, given = torch.nn.BatchNorm1d(width, dtype=kind), torch.tensor(x, dtype=kind)
        norm.weight.data, norm.bias.data = (torch.tensor(v, dtype=kind) for v in (gain, bias))
        y = normalised(given.requires_grad_() * 1, norm, relu)
        assert y.detach().numpy() == pytest.approx(twin.clip(0) if relu else twin, abs=1e-3)
        gradients = torch.autograd.grad((y**3).sum(), [given, norm.weight, norm.bias])
        results.append([*gradients, norm.running_mean, norm.running_var])
    for fast, plain in zip(*results, strict=True):
        assert (fast - plain).abs().max() <= 1e-3 * (1 + plain.abs().max())


def _yard(seed):
    """Simulated ground, with posts and floating slabs."""
    rng = np.random.default_rng(seed)
    ground = rng.random((1500, 3)) * [4, 4, 0.01]
    posts = rng.random((700, 3)) * [0.05, 0.05, 0.7] + (rng.random((14, 3)) * [4, 4, 0]).repeat(
        50, 0
    )
    posts[:, 2] += 0.3
    slabs = rng.random((800, 3)) * [0.6, 0.6, 0.01] + np.array([0, 0, 1.3])
    slabs += (rng.random((8, 3)) * [3.4, 3.4, 0]).repeat(100, 0)
    codes = np.repeat([2, 5, 9], [1500, 700, 800])
    return Cloud(np.r_[ground, posts, slabs], {"classification": codes})


@pytest.mark.parametrize("backbone", BACKBONES)
def test_each_backbone_learns_a_simulated_scene(backbone):
    blocks = {
        "block_m": 1.0,
        "block_points": 128,
        "batch_size": 6,
        "samples": 4,
        "dropout_rate": 0.1,
    }
    settings = {"width": 16, "batch_size": 1} if backbone == "voxel" else blocks
    model = Segmenter(backbone=backbone, steps=50, holdout=0.1, **settings).fit(_yard(0))
    other = _yard(1)
    label, truth = model.predict(other).fields["label"], other.fields["classification"]
    assert min((label[truth == code] == code).mean() for code in (2, 5, 9)) > 0.7


def test_pointnet_has_its_real_size_and_shares_the_global_feature_exactly():
    torch.manual_seed(0)
    net = PointNet(9, 13, "con1").eval()
    assert 3.4e6 < sum(weight.numel() for weight in net.parameters()) < 3.7e6
    with torch.no_grad():
        code = net.encode(BlockInputs(np.random.default_rng(0).random((2, 32, 9), np.float32)))
        code.local, code.whole = code.local.float(), code.whole.float()
        plain = net.join(torch.cat([code.local, code.whole.repeat_interleave(32, 0)], 1))
        assert torch.allclose(net._joined(code), plain, atol=1e-5)


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="PyTorch has Muon from 2.9")
def test_muon_takes_the_steps_of_pytorchs():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in ((24, 9), (9, 24))]
    ours, theirs = ([each.clone() for each in start] for _ in range(2))
    optimisers = [
        Muon(ours, 0.2),
        torch.optim.Muon(theirs, weight_decay=0.2, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(5):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = other.grad = torch.randn_like(one)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.05
            optimiser.step()
    for first, one, other in zip(start, ours, theirs, strict=True):
        assert (one - other).norm() < 0.03 * (other - first).norm()


def test_the_pooled_layer_trains_as_the_plain_one():
    torch.manual_seed(0)
    layer, norm = PooledDense(6, 20).double(), torch.nn.BatchNorm1d(20).double()
    layer.norm.weight.data = torch.randn(20).double()  # Negative scales swap the winners.
    norm.load_state_dict(layer.norm.state_dict())
    x = torch.randn(3, 40, 6).double().requires_grad_()
    plain = norm(layer.linear(x.flatten(0, 1))).relu().view(3, 40, 20).amax(1)
    fast = layer(x)
    assert torch.allclose(fast, plain)
    assert torch.allclose(layer.norm.running_var, norm.running_var)
    for source in (x, layer.linear.weight):
        gradients = [
            torch.autograd.grad(y.square().sum(), source, retain_graph=True)[0]
            for y in (fast, plain)
        ]
        assert torch.allclose(*gradients)


@given(st.integers(0, 999), st.integers(1, 60), st.integers(1, 40))
def test_graph_max_equals_its_twin_and_so_do_its_gradients(seed, size, width):
    rng = np.random.default_rng(seed)
    values, edges = rng.normal(size=(size, width)), rng.normal(size=(size, 12, 7))
    weight, neighbours = rng.normal(size=(7, width)), rng.integers(0, size, (size, 12), np.int32)
    v, e, w = (torch.tensor(each, dtype=torch.float32) for each in (values, edges, weight))
    sources = [v.requires_grad_(), w.requires_grad_()]
    fast, plain = (f(v, torch.tensor(neighbours), e, w) for f in (graph_max, plain_graph_max))
    twin = (values[neighbours] + edges @ weight).max(1)
    assert fast.detach().numpy() == pytest.approx(twin, abs=1e-4)
    for pair in zip(
        *(torch.autograd.grad(y.sin().sum(), sources) for y in (fast, plain)), strict=True
    ):
        assert torch.allclose(*pair, atol=1e-3)


@given(st.integers(0, 999), st.lists(st.integers(1, 9), min_size=1), st.integers(1, 40))
def test_the_maxima_of_runs_equal_their_twin(seed, sizes, width):
    x = np.random.default_rng(seed).normal(size=(sum(sizes), width)).astype(np.float32)
    twin = [run.max(0) for run in np.split(x, np.cumsum(sizes)[:-1])]
    assert np.array_equal(pointnet2.run_maxima(torch.tensor(x), torch.tensor(sizes)), twin)


@given(st.integers(0, 999), st.integers(16, 90))
def test_grouping_equals_its_twin(seed, size):
    xyz = np.random.default_rng(seed).random((size, 3), np.float32)
    distance = np.linalg.norm(xyz[:, None].astype(float) - xyz, axis=2)
    taken = [0]
    while len(taken) < 8:
        taken.append(int(distance[taken].min(0).argmax()))
    groups = [np.flatnonzero(distance[centre] <= 0.3) for centre in taken]
    groups = [[*rows, *[rows[0]] * 6][:6] for rows in groups]
    points, centres = torch.tensor(xyz)[None], torch.tensor(xyz[taken])[None]
    assert pointnet2.farthest_points(points, 8)[0].tolist() == taken
    assert pointnet2.within_radius(points, centres, 0.3, 6).tolist() == [groups]
    nearest = pointnet2.nearest_three(points, centres)[0]
    assert np.array_equal(nearest, distance[:, taken].argsort(1)[:, :3])
