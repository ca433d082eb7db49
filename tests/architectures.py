"""Networks assembled from stock Flax layers, and the plain loop that every occlusion engine must agree with."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from sentjax import models
from sentjax.attention import attention
from sentjax.jaxprs import nested

VOCABULARY, FEATURES, CLASSES = 23, 6, 3


def valid(x, n):
    return (jnp.arange(x.shape[1])[None, :] < n[:, None])[:, :, None]


def conv(x, taps, **options):
    return nn.Conv(FEATURES, (taps,), **options)(x)


def pool_by_reshape(x, size):
    x = jnp.pad(x, ((0, 0), (0, -x.shape[1] % size), (0, 0)))
    return x.reshape(len(x), -1, size, FEATURES)


def gate(x):
    values, gates = jnp.split(nn.Conv(2 * FEATURES, (3,))(x), 2, axis=-1)
    return values * nn.sigmoid(gates)


def scan_reverse(x):
    start = jnp.zeros((len(x), FEATURES), x.dtype)
    states = jax.lax.scan(lambda h, row: (jnp.tanh(0.8 * h + row),) * 2, start, x.swapaxes(0, 1), reverse=True)[1]
    return states.swapaxes(0, 1)


class Block(nn.Module):
    @nn.compact
    def __call__(self, x, _):
        return x + nn.relu(nn.Conv(FEATURES, (3,))(x)), x.mean(1)


def scanned(x, **options):
    blocks = nn.scan(Block, variable_axes={"params": 0}, split_rngs={"params": True}, length=3, **options)
    return blocks()(x, None)


def offsets(x):
    """[1, 1, queries, keys]."""
    return jnp.arange(x.shape[1])[None, None, :, None] - jnp.arange(x.shape[1])[None, None, None, :]


def attend(x, *masks):
    return x + nn.MultiHeadDotProductAttention(2)(x, mask=nn.combine_masks(*masks))


def keys_inside(x, n):
    return valid(x, n)[:, None, None, :, 0]


def heads(x):
    return [nn.DenseGeneral((2, FEATURES // 2))(x) for _ in range(3)]


def attend_by_hand(x):
    """Writes the mask the other way round, and from NumPy."""
    scores = jnp.einsum("bqd,bsd->bqs", nn.Dense(FEATURES)(x), x) / 4
    far = np.abs(np.subtract.outer(np.arange(x.shape[1]), np.arange(x.shape[1]) - 1)) > 2
    return nn.softmax(jnp.where(far[None], -jnp.inf, scores)) @ x


def lstm(x):
    return nn.RNN(nn.OptimizedLSTMCell(FEATURES, param_dtype=x.dtype))


def bidirectional(x, n=None):
    return nn.Dense(FEATURES)(nn.Bidirectional(lstm(x), lstm(x))(x, seq_lengths=n))


# Each maps features [B, L, D] and lengths [B] to features. A hidden word stays local through these.
LOCAL = {
    "conv": lambda x, n: nn.relu(conv(x, 5)),
    "conv_even": lambda x, n: nn.gelu(conv(x, 4)),
    "conv_pointwise": lambda x, n: conv(x, 1),
    "conv_long": lambda x, n: jnp.tanh(conv(x, 9)),
    "conv_causal": lambda x, n: conv(x, 3, padding="CAUSAL"),
    "conv_full": lambda x, n: conv(x, 3, padding=[(4, 2)]),
    "conv_valid": lambda x, n: conv(x, min(3, x.shape[1]), padding="VALID"),
    "conv_strided": lambda x, n: nn.elu(conv(x, 3, strides=2)),
    "conv_skipping": lambda x, n: conv(x, 2, strides=3),
    "conv_dilated": lambda x, n: nn.relu(conv(x, 3, kernel_dilation=3)),
    "conv_grouped": lambda x, n: conv(x, 3, feature_group_count=2, kernel_dilation=2),
    "conv_depthwise": lambda x, n: nn.silu(conv(x, 4, feature_group_count=FEATURES)),
    "conv_2d": lambda x, n: nn.Conv(2, (3, 3))(x[..., None]).sum(-1),
    "max_pool": lambda x, n: nn.max_pool(x, (2,), (2,), "SAME"),
    "max_pool_valid": lambda x, n: nn.max_pool(x, (min(3, x.shape[1]),), (2,)),
    "max_pool_2d": lambda x, n: nn.max_pool(x[..., None], (2, 2), (1, 1), "SAME")[..., 0],
    "avg_pool": lambda x, n: nn.avg_pool(x, (3,), (1,), "SAME", count_include_pad=False),
    "avg_pool_wide": lambda x, n: nn.avg_pool(x, (10,), (3,), "SAME"),
    "reshape_max": lambda x, n: pool_by_reshape(x, 2).max(2),
    "reshape_mean": lambda x, n: pool_by_reshape(x, 9).mean(2),
    "patches": lambda x, n: nn.Dense(FEATURES)(pool_by_reshape(x, 3).reshape(len(x), -1, 3 * FEATURES)),
    "branches": lambda x, n: nn.Dense(FEATURES)(jnp.concatenate([conv(x, 2), x, conv(x, 3, padding="CAUSAL")], -1)),
    "pooled_branches": lambda x, n: conv(x, 3, strides=2) + nn.max_pool(x, (2,), (2,), "SAME"),
    "stack": lambda x, n: jnp.stack([x, conv(x, 3)], axis=0).max(0),
    "residual": lambda x, n: x + conv(nn.relu(conv(x, 3)), 3, kernel_dilation=2),
    "gate": lambda x, n: gate(x),
    "layer_norm": lambda x, n: nn.LayerNorm(epsilon=0.1)(x),
    "rms_norm": lambda x, n: nn.RMSNorm(epsilon=0.1)(x),
    "batch_norm": lambda x, n: nn.BatchNorm(use_running_average=True)(x),
    "mask_multiply": lambda x, n: x * valid(x, n),
    "mask_where": lambda x, n: jnp.where(valid(x, n), x, 0.5),
    "positions": lambda x, n: x + jnp.sin(jnp.arange(x.shape[1]))[None, :, None],
    "softmax": lambda x, n: nn.softmax(x),
    "heads": lambda x, n: nn.DenseGeneral(FEATURES, (-2, -1))(x.reshape(*x.shape[:2], 2, -1)[..., ::-1]),
    "transposed": lambda x, n: jnp.einsum("ed,bdl->ble", jnp.eye(FEATURES) + 0.1, x.swapaxes(1, 2)),
    "outer": lambda x, n: jnp.einsum("bld,ble,ble->bld", x, jnp.tanh(x), nn.sigmoid(x)),
    "shift": lambda x, n: x - jnp.pad(x, ((0, 0), (2, 0), (0, 0)), constant_values=0.3)[:, :-2],
    "crop": lambda x, n: x[:, x.shape[1] // 4 : x.shape[1] - x.shape[1] // 4],
    "subsample": lambda x, n: jax.lax.slice_in_dim(x, min(1, x.shape[1] - 1), None, 2, axis=1),
    "start_token": lambda x, n: jnp.concatenate([jnp.ones_like(x, shape=(len(x), 1, FEATURES)), x], axis=1),
    "remat": lambda x, n: nn.remat(nn.Conv)(FEATURES, (3,))(x),
    "scanned": lambda x, n: scanned(x)[0],
    "flipped": lambda x, n: x + conv(x[:, ::-1], 2)[:, ::-1],
    "some_features": lambda x, n: x * jax.lax.dynamic_slice_in_dim(x, n[0] % 2, 1, axis=2),
    "sliding": lambda x, n: attend(x, abs(offsets(x)) <= 2),
    "sliding_padded": lambda x, n: attend(x, abs(offsets(x)) <= 2, keys_inside(x, n)),
    "sliding_by_hand": lambda x, n: attend_by_hand(x),
    "sliding_ours": lambda x, n: attention(*heads(x), valid(x, n)[..., 0], reach=1).reshape(x.shape),
}
# A hidden word reaches many positions through these, or no rule covers them.
GLOBAL = {
    "lstm": lambda x, n: lstm(x)(x),
    "gru_backward": lambda x, n: nn.RNN(nn.GRUCell(FEATURES, param_dtype=x.dtype), reverse=True, keep_order=True)(x),
    "scan_reverse": lambda x, n: scan_reverse(x),
    "sort": lambda x, n: jnp.sort(x, axis=1),
    "cumsum": lambda x, n: jnp.cumsum(x, axis=1) / x.shape[1],
    "roll": lambda x, n: jnp.roll(x, 3, axis=1),
    "flip": lambda x, n: x + x[:, ::-1],
    "self_attention": lambda x, n: x + nn.MultiHeadDotProductAttention(2)(x),
    "causal": lambda x, n: attend(x, offsets(x) >= 0, keys_inside(x, n)),
    "causal_ours": lambda x, n: attention(*heads(x), x[..., 0] > -1, causal=True).reshape(x.shape),
    "anticausal": lambda x, n: attend(x, offsets(x) <= 1),
    "bidirectional": lambda x, n: bidirectional(x),
    "bidirectional_padded": bidirectional,
    "scanned_outputs": lambda x, n: x + scanned(x, reverse=True)[1].sum(0)[:, None],
    "conv_circular": lambda x, n: conv(x, 3, padding="CIRCULAR"),
    "conv_transposed": lambda x, n: nn.ConvTranspose(FEATURES, (3,), (2,))(x),
    "squeeze_excite": lambda x, n: x * nn.sigmoid(nn.Dense(FEATURES)(x.mean(1, keepdims=True))),
    "two_strides": lambda x, n: x + jnp.pad(y := conv(x, 3, strides=2), ((0, 0), (0, x.shape[1] - y.shape[1]), (0, 0))),
    "cond": lambda x, n: jax.lax.cond(n[0] % 2 == 0, jnp.sin, jnp.cos, x),
}
LAYERS = LOCAL | GLOBAL


def attention_weights(x, n):
    return nn.softmax(jnp.where(valid(x, n), nn.Dense(1)(x), -1e9), axis=1)


def peaked_attention(x, n):
    """Unnormalised weights, of which one can dwarf the rest."""
    weights = jnp.exp(8 * jnp.tanh(nn.Dense(1)(x)))
    return (weights * x).sum(1) / weights.sum(1)


def deviation(x, n):
    count = jnp.maximum(n, 1)[:, None]
    mean = (x * valid(x, n)).sum(1) / count
    return jnp.sqrt(((x - mean[:, None]) ** 2 * valid(x, n)).sum(1) / count + 1e-2)


# Each maps features [B, L, D] and lengths [B] to a summary [B, F].
POOLS = {
    "max": lambda x, n: x.max(1, where=valid(x, n), initial=-9.0),
    "min": lambda x, n: x.min(1),
    "sum": lambda x, n: (x * valid(x, n)).sum(1) / 16,
    "mean": lambda x, n: x.mean(1),
    "all_axes": lambda x, n: x.max((1, 2))[:, None] + jnp.all(x > -1e3, axis=1),
    "flatten": lambda x, n: x.reshape(len(x), -1),
    "flatten_transposed": lambda x, n: x.swapaxes(1, 2).reshape(len(x), -1),
    "weighted": lambda x, n: jnp.einsum("l,bld->bd", jnp.cos(jnp.arange(x.shape[1])) / 16, x),
    "attention": lambda x, n: (attention_weights(x, n) * x).sum(1),
    "attention_einsum": lambda x, n: jnp.einsum("bl,bld->bd", attention_weights(x, n)[..., 0], x),
    "attention_peaked": peaked_attention,
    "gram": lambda x, n: jnp.einsum("bld,ble->bde", x, conv(x, 3)).reshape(len(x), -1) / x.shape[1],
    "first": lambda x, n: x[:, 0],
    "last": lambda x, n: jnp.take_along_axis(x, jnp.clip(n - 1, 0, x.shape[1] - 1)[:, None, None], axis=1)[:, 0],
    "last_by_index": lambda x, n: x[jnp.arange(len(x)), n - 1],
    "last_by_slice": lambda x, n: jax.lax.dynamic_index_in_dim(x, n[0] - 1, 1, keepdims=False) + x[:, -1],
    "logsumexp": lambda x, n: nn.logsumexp(8 * x, axis=1) / 8,
    "logsumexp_masked": lambda x, n: nn.logsumexp(jnp.where(valid(x, n + 1), x, -jnp.inf), axis=1),
    "variance": lambda x, n: jnp.var(x, axis=1, where=valid(x, n + 1)),
    "deviation": deviation,
}


class Network(nn.Module):
    """An embedding, then each tower's layers and pool, then a dense layer on each tower."""

    towers: tuple[tuple[str, ...], ...]

    @nn.compact
    def __call__(self, ids, lengths):
        embedded, logits = nn.Embed(VOCABULARY, FEATURES)(ids) * (ids != 0)[:, :, None], 0
        for *layers, pool in self.towers:
            x, n = embedded, lengths
            for name in layers:
                size, x = x.shape[1], LAYERS[name](x, n)
                n = -(-n * x.shape[1] // size)
            logits += nn.Dense(CLASSES)(POOLS[pool](x, n))
        return logits


class InSentences(nn.Module):
    """A model that reads sentence ends, given one after every fifth position."""

    model: nn.Module

    def __call__(self, ids, lengths):
        return self.model(ids, lengths, jnp.broadcast_to(jnp.arange(ids.shape[1]) % 5 == 4, ids.shape))


def small_model(name):
    """A built-in model, at a small size."""
    small = {"embed_dim": 8, "width": 8, "hidden": 8, "bits": 8}
    options = {key: value for key, value in small.items() if key in models.default_options(name)}
    model = models.build(name, vocab_size=VOCABULARY, num_classes=2, **options)
    return InSentences(model) if "sentence_ends" in models.LinenModel(model).inputs else model


def random_tower(rng):
    kinds = [GLOBAL if rng.random() < 0.1 else LOCAL for _ in range(rng.integers(2, 6))]
    return tuple(str(rng.choice(list(table))) for table in [*kinds, POOLS])


def random_variables(model, ids, lengths, seed=0):
    """Variables without zeros, which would hide mistakes, made without compiling anything."""
    rng = np.random.default_rng(seed)

    def fill(path, leaf):
        name = path[-1].key
        scale = np.prod(leaf.shape[:-1]) ** -0.5 if leaf.ndim > 1 and name != "embedding" else 0.5
        values = rng.normal(size=leaf.shape) * scale
        return (1 + np.abs(values) if name in ("var", "scale", "moments") else values).astype(np.float32)

    shapes = jax.eval_shape(model.init, jax.random.key(0), ids, lengths)
    return jax.tree.map_with_path(fill, {name: tree for name, tree in shapes.items() if name != "perturbations"})


def random_batch(lengths, size, seed=0):
    """Ids, of which some are already 0, and lengths."""
    lengths = np.array(lengths, np.int32)
    ids = np.random.default_rng(seed).integers(0, VOCABULARY, (len(lengths), size), dtype=np.int32)
    return ids * (np.arange(size) < lengths[:, None]), lengths


def variants_loop(apply, variables, ids, lengths, groups, fill, **inputs):
    """Logits and deltas [B, G, K, ...] by the definition: one float64 forward pass for each variant of each text.

    `groups[b][g]` are positions, and variant k gives each of them its entry k in `fill` [B, L, K].
    """
    with jax.enable_x64(True):
        forward = jax.jit(apply)
        variables = jax.tree.map(lambda leaf: jnp.asarray(leaf, np.float64), variables)
        logits, deltas = [], []
        for b, length in enumerate(lengths):
            keywords = {name: array[b : b + 1] for name, array in inputs.items()}

            def run(positions, k, b=b, length=length, keywords=keywords):
                changed, inside = ids[b].copy(), [position for position in positions if 0 <= position < length]
                changed[inside] = fill[b, inside, k]
                return np.asarray(forward(variables, changed[None], lengths[b : b + 1], **keywords))[0]

            logits.append(run([], 0))
            deltas.append([[logits[-1] - run(group, k) for k in range(fill.shape[2])] for group in groups[b]])
    return np.array(logits), np.array(deltas)


def loop(apply, variables, ids, lengths, spans=None, mask_id=0, **inputs):
    """Logits and deltas [B, G, ...] for hiding each span."""
    if spans is None:
        spans = [[(i, i + 1) for i in range(ids.shape[1])]] * len(ids)
    groups = [[range(start, stop) for start, stop in text] for text in spans]
    logits, deltas = variants_loop(apply, variables, ids, lengths, groups, np.full((*ids.shape, 1), mask_id), **inputs)
    return logits, deltas[:, :, 0]


def conditionals_in_loops(jaxpr):
    """XLA decides each of these on the host, which stalls an accelerator at every trip."""
    loops = [eqn for eqn in nested(jaxpr.eqns) if eqn.primitive.name in ("scan", "while")]
    return sum(eqn.primitive.name == "cond" for eqn in nested(loops))


def assert_exact(result, wanted):
    logits, deltas = wanted
    assert np.isfinite(deltas).all()
    tolerance = 1e-5 * max(1, np.abs(logits).max())
    np.testing.assert_allclose(result.logits, logits, rtol=0, atol=tolerance)
    np.testing.assert_allclose(result.deltas, deltas, rtol=0, atol=tolerance)
