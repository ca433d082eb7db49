import sentjax
from sentjax import models
from sentjax.text import Tokenizer, WordReader


def test_estimates_are_advised_only_for_a_job_that_repays_compiling_them():
    reader = WordReader(Tokenizer(), ["good", "bad", *map(str, range(100))])
    model = models.build("bilstm", vocab_size=reader.vocab_size, num_classes=2, embed_dim=8, hidden=8)
    variables = models.initialize(model)
    classifier = sentjax.assemble(model.apply, variables, reader, ["x", "y"])
    text = "good bad " * 500
    assert classifier.seconds([text]) is None
    assert classifier.seconds([text] * 100_000) > 10
