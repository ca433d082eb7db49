import numpy as np

from sentjax.batching import Economy, inference_batches


def test_a_few_short_texts_in_a_large_job_share_the_shape_of_longer_ones():
    lengths = [20] * 200 + [60] * 2000 + [250] * 4000
    batches = list(inference_batches(lengths, Economy()))
    assert {batch.size for batch in batches} == {64, 256}
    assert sorted(np.concatenate([batch.texts for batch in batches])) == list(range(len(lengths)))


def test_a_handful_of_texts_keep_their_own_shapes():
    assert [batch.size for batch in inference_batches([20, 60, 4000], Economy())] == [4096, 64, 32]
