import csv

import samples


def test_flipped_labels_come_first_with_their_columns_and_words(cli, tmp_path, quick_compiles):
    texts, labels = samples.corpus(200)
    flipped = {3, 50, 101, 198}
    other = {"negative": "positive", "positive": "negative"}
    given = [other[label] if row in flipped else label for row, label in enumerate(labels)]
    path = samples.write_csv(tmp_path / "reviews.csv", texts, given, row=[f"id{row}" for row in range(200)])
    status, _, err = cli("audit", f"--data={path}", "--top=4", f"--output={tmp_path / 'doubtful.csv'}")
    assert status == 0 and "of 200 labels" in err

    with (tmp_path / "doubtful.csv").open(encoding="utf-8-sig") as file:
        records = list(csv.DictReader(file))
    assert {record["input_row"] for record in records} == {f"id{row}" for row in flipped}
    for record in records:
        row = int(record["input_row"].removeprefix("id"))
        assert (record["text"], record["label"], int(record["row"])) == (texts[row], given[row], row + 2)
        assert record["suggested_label"] == labels[row]
        assert record["words"].split(", ")[0] in samples.CUES[labels[row]]
    doubts = [float(record["label_probability"]) for record in records]
    assert doubts == sorted(doubts)

    status, out, _ = cli("audit", f"--data={path}", "--top=1")
    assert status == 0 and out.startswith(f"row {records[0]['row']}\t") and out.count("\n") == 1
    assert cli("audit", f"--data={path}", f"--output={path}")[0] == 2
