"""What counts as a word, and which terms a model sees for it."""

import pytest

from sentjax.errors import UserError
from sentjax.text import Parsed, Status, TextSettings, Tokenizer, WordReader, find_words, fit_reader, units
from sentjax.text.corpus import tokenize
from sentjax.text.tokenizer import detect_kind

FORMAT_1 = {"symbols": False, "kana_runs": True}


def read(text, vocabulary=(), **options):
    return WordReader(Tokenizer(**options), vocabulary).read(text)


def spelt(text, spans):
    return [text[start:end] for start, end in spans]


def words(text, **options):
    return spelt(text, read(text, **options).spans)


def terms(text, **options):
    tokenizer = Tokenizer(**options)
    return [term for form in tokenizer.cut(text) for term in tokenizer.token(form).terms]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I didn't like it.<br /><br />Bad.Very", ["I", "didn't", "like", "it", "Bad", "Very"]),
        ('"Quoted" words&amp;more', ["Quoted", "words", "more"]),
        ("a <b and c> d <script>x", ["a", "b", "and", "c", "d", "script", "x"]),
        ("see https://example.org/a?b=1 and @bob_1 me@home", ["see", "and", "me", "home"]),
        ("cafe\u0301 10/10 3.50 1,000 👍🏽", ["cafe\u0301", "10", "10", "3.50", "1,000", "👍🏽"]),
        ("🇬🇧🇨🇳👨\u200d👩\u200d👧❤\ufe0f★½", ["🇬🇧", "🇨🇳", "👨\u200d👩\u200d👧", "❤\ufe0f", "★", "½"]),
        ("won\xadder\xadful don‘t col·legi ‘so’", ["won\xadder\xadful", "don‘t", "col·legi", "so"]),
        ("コーヒーがすき", ["コーヒー", "が", "す", "き"]),
        ("The food was 不错 today", ["The", "food", "was", "不错", "today"]),
        ("?! ... --", []),
    ],
)
def test_words_are_the_users_own_characters(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    "emoticon", [":)", ":(", ":-)))", ";)", ":'(", ">:(", ":D", ":-P", ":/", "(:", "<3", "</3", "&lt;3", "^_^", "T_T"]
)
def test_an_emoticon_is_one_word(emoticon):
    text = f"early {emoticon} again {emoticon}"
    assert words(text) == spelt(text, find_words(text).spans) == ["early", emoticon, "again", emoticon]
    assert len(terms(emoticon)) == 1


@pytest.mark.parametrize("text", ["note:(see below)", "re:Post", "1:3", "2<3", "<3.5", "(1999): so", "rated:***"])
def test_ordinary_punctuation_is_no_emoticon(text):
    assert all(word[0].isalnum() and word[-1].isalnum() for word in words(text))


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ({}, "DIDN’T don‘t donʼt didn&#39;t", ["didn't", "don't", "don't", "didn't"]),
        ({}, "Ｇｏｏｄ won\xadder\xadful", ["good", "wonderful"]),
        ({}, "3.50 :-))) ★ 不错", ["3", "50", ":)", "★", "不", "错"]),
        ({"kind": "treebank"}, "Didn't", ["did", "n't"]),
        ({"stem": True}, "frightening", ["frighten"]),
        ({"stop_words": ("the",)}, "The", []),
        ({"kind": "jieba"}, "喜欢", ["喜欢"]),
        ({"kind": "jieba", "characters": True}, "喜欢", ["喜", "欢"]),
        ({"kind": "jieba", "pos_tags": True, "stop_words": ("的",)}, "我的电影", ["我/r", "电影/n"]),
        (FORMAT_1, ":( :D <3 ★ とても", ["d", "3", "とても"]),
        (FORMAT_1 | {"punctuation": True}, ":( 3.5 ‘a", [":", "(", "3", ".", "5", "‘", "a"]),
    ],
)
def test_terms(options, text, expected):
    assert terms(text, **options) == expected


def test_a_model_that_learnt_an_emoticon_as_marks_hides_them_as_one_word():
    reading = read("early :(", ["early", ":", "("], punctuation=True, **FORMAT_1)
    assert reading.ids.tolist() == [2, 3, 4]
    assert reading.slots.tolist() == [[0, 1], [1, 3]]


def test_a_model_that_never_reads_a_mark_gives_it_no_word():
    reader = WordReader(Tokenizer(**FORMAT_1), [])
    reading = reader.read("Slow, but fine! :( ★ @bob", punctuation=True)
    assert spelt(reading.text, reading.spans) == ["Slow", "but", "fine"] and not reading.unscored


def test_a_new_run_that_reads_punctuation_scores_the_expressive_marks_and_the_rest_on_request():
    text = "@bob Good！<br />good, ★ $5 :( no?"
    reader = fit_reader(TextSettings(punctuation=True), [text])
    reading, fuller = reader.read(text), reader.read(text, punctuation=True)
    assert spelt(text, reading.spans) == ["@bob", "Good", "！", "good", "★", "$", "5", ":(", "no", "?"]
    assert spelt(text, fuller.spans)[4] == "," and len(fuller.spans) == len(fuller.ids)
    assert reading.unscored and not fuller.unscored


def test_a_model_that_reads_every_character_can_get_a_score_for_each():
    text = "@bob (Good!)<br />★ 不错, www.example.org"
    found, fuller = find_words(text), find_words(text, punctuation=True)
    assert spelt(text, found.spans) == ["@bob", "Good", "!", "★", "不错", "www.example.org"]
    assert "".join(spelt(text, fuller.spans)).replace(" ", "") == text.replace(" ", "")
    assert found.unscored and not fuller.unscored


def test_a_script_that_cannot_be_split_gets_a_note():
    assert "Thai" in read("หนังดีมาก ok").note and "Thai" in find_words("หนังดีมาก").note
    assert "kana" in read("とても", **FORMAT_1).note
    assert read("とても café").note is None


def test_a_raw_post_keeps_its_places():
    post = "回复@小明同学: 今天的iPhone发布会太棒了😀 http://t.cn/Rx1 不喜欢"
    assert words(post, kind="jieba") == ["回复", "今天", "的", "iPhone", "发布会", "太棒了", "😀", "不", "喜欢"]
    assert words("ok 我的电影", kind="jieba", pos_tags=True) == ["ok", "我", "的", "电影"]


def test_a_name_with_no_end_does_not_swallow_the_clause():
    assert "礼拜" in words("@新闻大连柳树地区一个礼拜停三次水，太气人", kind="jieba")


def test_tags_need_whole_chinese_words():
    with pytest.raises(UserError, match="jieba"):
        Tokenizer(pos_tags=True)


def test_no_real_word_collides_with_a_reserved_id():
    reading = read("pad <unk> a zebra", ["pad", "unk"], stop_words=("a",))
    assert reading.ids.tolist() == [2, 3, 1]
    assert reading.status.tolist() == [Status.KNOWN, Status.KNOWN, Status.DROPPED, Status.UNKNOWN]


@pytest.mark.parametrize(
    ("text", "familiar"), [("zebra good", True), ("zebra!", False), ("zebra :(", True), ("!", True), ("", False)]
)
def test_a_known_mark_does_not_make_a_foreign_text_familiar(text, familiar):
    assert read(text, ["good", "!", ":("], punctuation=True).familiar is familiar


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. Li paid 3.50. why?! No idea<br />Really。好", ["Mr. Li paid 3.50", "why?!", "No idea", "Really", "好"]),
        ("यह अच्छा है। वह बुरा है।", ["यह अच्छा है", "वह बुरा है"]),
        ("هل هو جيد؟ نعم", ["هل هو جيد؟", "نعم"]),
        ("Great! :) See www.example.org/?a=1 now\u2029Bye", ["Great! :)", "See www.example.org/?a=1 now", "Bye"]),
    ],
)
def test_sentences(text, expected):
    reading = read(text, punctuation=True)
    found = [text[reading.spans[first, 0] : reading.spans[end - 1, 1]] for first, end in units.sentences(reading)]
    assert found == expected


def test_a_reader_gives_further_inputs():
    reader = WordReader(Tokenizer("treebank"), [])
    assert reader.encode([Parsed("good , not bad", [0, 3, 2, 1])], ["tree"])["tree"][0][1:].tolist() == [4, 2]
    assert reader.encode(["It didn't. Ok so"], ["sentence_ends"])["sentence_ends"][0].tolist() == [0, 0, 1, 0, 1]


def test_the_tokenizer_follows_the_texts():
    assert detect_kind(["这部 movie 很好看", "ok"]) == "jieba"
    assert detect_kind(["Crouching Tiger (卧虎藏龙) is a fine film"]) == "nltk"
    assert detect_kind([Parsed("a film", [0, 1])]) == "treebank"


def test_a_corpus_is_cached_by_its_settings():
    texts = ["b a B running", "", "c b a runs"]
    assert tokenize(Tokenizer(), texts).vocabulary(10, 2) == ["b", "a"]
    assert tokenize(Tokenizer(stem=True), texts).vocabulary(10, 2) == ["b", "a", "run"]
    assert tokenize(Tokenizer(stop_words=("b",)), texts).vocabulary(10, 2) == ["a"]


def test_a_corpus_that_is_shared_among_workers_gets_the_same_ids(monkeypatch):
    texts = ["one more time", "", "time for two", "two and one"]
    monkeypatch.setattr("sentjax.text.corpus._WORTH_WORKERS", 0)
    monkeypatch.setattr("sentjax.text.corpus._TEXTS_A_JOB", 2)
    monkeypatch.setattr("sentjax.text.corpus._MOST_WORKERS", 1)
    encoded = tokenize(Tokenizer(), texts).encode(["one", "two", "time"])
    assert [ids.tolist() for ids in encoded] == [[2, 1, 4], [], [4, 1, 3], [3, 1, 2]]


def test_the_settings_say_which_of_them_have_no_effect():
    assert set(TextSettings().unread()) == {"keep_negations"}
    assert set(TextSettings(tokenizer="nltk", stop_words="english").unread()) == {"characters"}


@pytest.mark.parametrize(("punctuation", "terms"), [(False, ["dull", "film"]), (True, ["!", ",", "dull", "film"])])
def test_the_marks_of_a_parsed_text_are_read_with_punctuation(punctuation, terms):
    text = Parsed("dull , film !")
    reader = fit_reader(TextSettings(punctuation=punctuation), [text])
    assert sorted(reader.vocabulary) == terms and len(reader.read(text).ids) == len(terms)
