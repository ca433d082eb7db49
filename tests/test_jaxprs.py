import jax
import jax.numpy as jnp
import numpy as np
import pytest

from sentjax.jaxprs import Equation, Scan, nested, walk


@jax.jit
def doubled(x):
    return 2 * x


def function(x):
    return jax.checkpoint(jnp.sin)(doubled(jax.nn.relu(x))) + np.float32([1, 2])


@pytest.mark.parametrize(("kept", "seen", "unseen"), [("nothing", "mul", "jit"), ("doubled", "jit", "mul")])
def test_a_walk_enters_every_call_but_those_kept_whole(kept, seen, unseen):
    x, names = np.float32([-1, 3]), []

    def equation(reached, inputs):
        names.append(reached.name)
        return reached.evaluate(inputs)

    (result,) = walk(jax.make_jaxpr(function)(x), [x], jnp.asarray, equation, lambda call: call.is_jit(kept))
    np.testing.assert_allclose(result, function(x))
    assert {seen, "max", "sin"} <= set(names) and unseen not in names


def test_an_input_that_is_used_twice_can_be_given_two_arrays():
    traced = jax.make_jaxpr(lambda x: x * x)(1.0)
    assert Equation(traced.eqns[0], traced.jaxpr).evaluate([2.0, 5.0]) == [10]


def test_the_parts_of_a_scan():
    def totals(scale, rows):
        return jax.lax.scan(lambda total, row: (total + scale * row, total), jnp.zeros(2), rows, reverse=True)

    traced = jax.make_jaxpr(totals)(np.ones(2), np.ones((5, 2)))
    scan = Scan.of(next(eqn for eqn in nested(traced.eqns) if eqn.primitive.name == "scan"))
    parts = scan.split(["scale", "start", "rows"])
    assert (scan.length, scan.reverse) == (5, True)
    assert (parts.consts, parts.carry, parts.rows) == (["scale"], ["start"], ["rows"])
    (carry,), (output,) = scan.step([jnp.full(2, 3.0)], [jnp.ones(2)], [jnp.full(2, 2.0)])
    np.testing.assert_array_equal([carry, output], [[7, 7], [1, 1]])
